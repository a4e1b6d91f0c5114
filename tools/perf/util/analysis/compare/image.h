/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_ANALYSIS_IMAGE_H
#define __PERF_ANALYSIS_IMAGE_H

#include <stdbool.h>
#include <time.h>
#include <linux/types.h>

#include "build-id.h"

struct map;

/* What a comparison has to know of a program or library, once its recording has been closed. */

enum image_state {
	IMAGE__NO_FILE,	/* the kernel, or what a JIT wrote: it has only names */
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
	char *name;
	const char *source;
	u64 start, end;
	bool is_clone;
};

/**
 * struct image - A program or library.
 * @name: The last part of @path.
 * @path: Where it was when it ran.
 * @build_id: Its size is 0 if it has none.
 * @state: What can be read of it.
 * @code: The file that has its instructions now, or NULL.
 * @machine: EM_X86_64 and the like.
 * @fixed_start: As in struct machine_code.
 * @fixed_end: As in struct machine_code.
 * @symbols: By address.
 * @by_name: The same, by name and then by source.
 * @nr_symbols: How many.
 * @sources: Private: the strings of the sources.
 */
struct image {
	char *name, *path;
	struct build_id build_id;
	enum image_state state;
	char *code;
	u16 machine;
	u64 fixed_start, fixed_end;
	struct image_symbol *symbols, **by_name;
	int nr_symbols;
	struct strlist *sources;
};

/**
 * image__init() - Read what there is to know of a program or library.
 * @image: Gets it.
 * @map: One of its mappings; NULL for addresses that were in none.
 * @recorded: When the recording ended, or 0.
 * @has_ids: The recording has build ids. Otherwise perf takes that of the file as it is now.
 */
void image__init(struct image *image, struct map *map, time_t recorded, bool has_ids);
void image__exit(struct image *image);

/* Is it what @map maps, in this or in another recording? */
bool image__is(const struct image *image, struct map *map);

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

#endif /* __PERF_ANALYSIS_IMAGE_H */
