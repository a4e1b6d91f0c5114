/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_ANALYSIS_COMPARE_IMAGE_H
#define __PERF_ANALYSIS_COMPARE_IMAGE_H

#include "analysis/symbols/frame.h"

struct stacks;

/* What a comparison has to know of a module beyond its samples: its functions and their code. */

enum image_state {
	IMAGE__NO_FILE,		/* only its frames have names, as for the kernel or a script */
	IMAGE__SYMBOLS,
	IMAGE__STRIPPED,	/* it has at most the names that it exports */
	IMAGE__GONE,		/* neither its path nor the build-id cache has that build */
	IMAGE__REWRITTEN,	/* it is newer than a recording that lacks its build id */
};

/**
 * struct image_symbol - A function, or a clone or part of one.
 * @name: Without what the compiler added.
 * @source: For a static function, the name of its source file, with a number if that is not the
 *          first of its name. Else empty.
 * @start: Its offset in the file.
 * @end: See @start.
 * @is_clone: The compiler had added something.
 */
struct image_symbol {
	const char *name, *source;
	u64 start, end;
	bool is_clone;
};

/**
 * struct image - The functions of a module.
 * @module: The module.
 * @state: What can be read of it.
 * @symbols: By address.
 * @by_name: The same, by name and then by source.
 * @nr_symbols: How many.
 */
struct image {
	const struct module *module;
	enum image_state state;
	struct image_symbol *symbols, **by_name;
	int nr_symbols;
};

/* @module is one of @stacks, which get the strings. */
void image__init(struct image *image, struct stacks *stacks, const struct module *module);
void image__exit(struct image *image);

/* The name by which a function is the same in another build. It belongs to @stacks. */
const char *function_name__lasting(struct stacks *stacks, const char *name);

/* The symbol that has this offset in it, or NULL. */
const struct image_symbol *image__symbol_at(const struct image *image, u64 offset);
/* Has it a function of this name; and, unless @source is NULL, from that source? */
bool image__has(const struct image *image, const char *name, const char *source);
/* Has it functions of this name from several sources? */
bool image__has_several(const struct image *image, const char *name);

/**
 * struct body - The instructions of a function, with those of its clones.
 * @digest: See machine_code__digest(); 0 if they cannot be read.
 * @callees: The names of the functions that they call or jump to. The caller frees the array.
 * @nr_callees: How many.
 */
struct body {
	u64 digest;
	const char **callees;
	int nr_callees;
};

/* @source is as for image__has(). */
struct body image__read_body(const struct image *image, const char *name, const char *source);

#endif /* __PERF_ANALYSIS_COMPARE_IMAGE_H */
