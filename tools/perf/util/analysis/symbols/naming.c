// SPDX-License-Identifier: GPL-2.0
/* From a frame's address to its function, its line and its owner. */
#include <string.h>
#include <linux/kernel.h>
#include <linux/string.h>
#include <symbol/kallsyms.h>
#include "analysis/base/alloc.h"
#include "analysis/base/index.h"
#include "analysis/symbols/binary.h"
#include "analysis/symbols/owner.h"
#include "dso.h"
#include "map.h"
#include "symbol.h"

/* "bool less<T> [clone .isra.0]" becomes "less<T>". Only templates have their result's type. */
const char *module__bare_name(const struct module *module, const char *name)
{
	static const char * const suffixes[] = {
		" [clone ", ".isra.", ".part.", ".constprop.", ".lto_priv.", ".llvm.", ".cold",
		"@@", "@GLIBC",
	};
	struct stacks *stacks = binary_of(module)->stacks;
	const char *start = name, *bare;
	int depth = 0;
	char *copy;

	/* To Go, ".cold" is a function of that name. */
	if (!name || module->language == LANGUAGE__GO)
		return stacks__string(stacks, name);
	for (const char *at = name; *at && (depth || !strstarts(at, "operator")); at++) {
		/* An arrow, as in "call<fn() -> u32>", closes nothing. */
		if (strstarts(at, "->"))
			at++;
		else if (strchr("<([{", *at))
			depth++;
		else if (strchr(">)]}", *at))
			depth--;
		else if (*at == ' ' && !depth && at[1] != '[' && !strstarts(at, " const"))
			start = at + 1;
	}
	/* glibc's own aliases: "__GI___libc_write". */
	if (strstarts(start, "__GI_"))
		start += strlen("__GI") + strspn(start + strlen("__GI"), "_");
	if (start != name && strstarts(start, "libc_"))
		start += strlen("libc_");

	copy = must_strdup(start);
	for (size_t i = 0; i < ARRAY_SIZE(suffixes); i++) {
		char *suffix = strstr(copy, suffixes[i]);

		if (suffix)
			*suffix = '\0';
	}
	bare = stacks__string(stacks, copy);
	free(copy);
	return bare;
}

struct symbol *binary__symbol_at(struct binary *binary, u64 offset)
{
	struct map *map = module__map(&binary->module);

	return map ? map__find_symbol(map, offset) : NULL;
}

/* A live binary's are still mangled. */
const char *binary__symbol_name(struct binary *binary, const struct symbol *symbol)
{
	char *demangled = NULL;
	const char *name;

	if (binary->is_live)
		demangled = dso__demangle_sym(NULL, 0, symbol->name);
	name = module__bare_name(&binary->module, demangled ?: symbol->name);
	free(demangled);
	return name;
}

static void set_symbol(struct binary *binary, struct frame *frame)
{
	struct symbol *symbol = binary__symbol_at(binary, frame->address);

	if (symbol && binary->module.kind == MODULE__JIT) {
		perf_map__name_frame(binary, frame, symbol->name);
	} else if (symbol) {
		frame->symbol = binary__symbol_name(binary, symbol);
		frame->function = frame->symbol;
		frame->start = symbol->start;
	}
}

struct kernel_names {
	struct binary *binary;
	char (*names)[KSYM_NAME_LEN];
};

static int offer_symbol(void *data, const char *name, char type, u64 start)
{
	struct kernel_names *kernel = data;
	struct binary *binary = kernel->binary;
	int at = count_below(binary->unnamed, binary->nr_unnamed, address, start);

	if (at < binary->nr_unnamed && kallsyms__is_function(type) &&
	    start > binary->unnamed[at].frame->start) {
		binary->unnamed[at].frame->start = start;
		/* A module's name follows a tab. */
		scnprintf(kernel->names[at], KSYM_NAME_LEN, "%.*s", (int)strcspn(name, "\t"), name);
	}
	return 0;
}

/* One pass that keeps only the symbols of these frames takes half the time of loading them all. */
static void name_kernel_frames(struct binary *binary)
{
	struct kernel_names kernel = { binary, must_alloc(binary->nr_unnamed, KSYM_NAME_LEN) };
	const char *name = NULL;
	u64 start = 0;

	kallsyms__parse("/proc/kallsyms", &kernel, offer_symbol);
	for (int i = 0; i < binary->nr_unnamed; i++) {
		struct frame *frame = binary->unnamed[i].frame;

		if (frame->start) {
			name = module__bare_name(&binary->module, kernel.names[i]);
			start = frame->start;
		}
		frame->function = name;
		frame->symbol = name;
		frame->start = start;
	}
	free(kernel.names);
}

static bool wants_line(const struct frame *frame, enum lines lines)
{
	enum owner owner = frame->module->owner;

	if (lines != LINES__PROGRAM)
		return lines == LINES__ALL;
	return owner == OWNER__USER || (owner == OWNER__OTHERS && !kept_frame_of(frame)->is_caller);
}

static enum module_lack lack_of(struct binary *binary, bool has_names)
{
	const struct module *module = &binary->module;

	if (module->kind == MODULE__KERNEL || module->kind == MODULE__JIT)
		return has_names ? LACK__NOTHING : LACK__SYMBOLS;
	/* The vDSO has no file to lack, and an interpreter is seen through. */
	if (*module->path != '/' || module->language == LANGUAGE__PYTHON)
		return module->lacks == LACK__VERSION ? LACK__VERSION : LACK__NOTHING;
	if (!binary__open(binary))
		return LACK__FILE;
	if (binary->map && !dso__symsrc_filename(map__dso(binary->map)))
		return LACK__SYMBOLS;
	return module->lacks;
}

static int compare_addresses(const void *left, const void *right)
{
	const struct unnamed_frame *a = left, *b = right;

	return (a->address > b->address) - (a->address < b->address);
}

void binary__name_frames(struct binary *binary, enum lines lines)
{
	bool is_there = binary__open(binary), has_names = false;
	struct module *module = &binary->module;

	qsort(binary->unnamed, binary->nr_unnamed, sizeof(*binary->unnamed), compare_addresses);
	if (is_there || !binary->is_live) {
		for (int i = 0; i < binary->nr_unnamed; i++)
			set_symbol(binary, binary->unnamed[i].frame);
	} else if (module->kind == MODULE__KERNEL) {
		name_kernel_frames(binary);
	} else if (module->kind == MODULE__JIT) {
		perf_map__name_frames(binary);
	}
	/* Only now is the language of a JIT known, on which the owners depend. */
	for (int i = 0; i < binary->nr_unnamed; i++) {
		struct frame *frame = binary->unnamed[i].frame;

		frame->owner = owner__of_frame(frame, stacks__cwd(binary->stacks));
		has_names |= !!frame->function;
		if (!is_there || !wants_line(frame, lines) || lines__set(binary, frame))
			continue;
		if (!module->lacks && (!binary->lines || frame->owner == OWNER__USER))
			module->lacks = LACK__LINES;
	}
	module->lacks = lack_of(binary, has_names);
	binary->nr_unnamed = 0;
}
