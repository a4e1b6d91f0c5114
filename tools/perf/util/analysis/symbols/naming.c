// SPDX-License-Identifier: GPL-2.0
/* From a frame's address to its function, its line and its owner. */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <linux/kernel.h>
#include <linux/string.h>
#include <symbol/kallsyms.h>

#include "analysis/base/alloc.h"
#include "analysis/symbols/binary.h"
#include "analysis/symbols/lines.h"
#include "analysis/symbols/owner.h"
#include "analysis/symbols/perf-map.h"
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

/* The C++ library takes a name such as "f" for a type, and makes "float" of it. */
char *symbol__demangle(const struct symbol *symbol)
{
	if (!name__matches(symbol->name, ANY_OF("_Z*", "_R*", "caml*")))
		return NULL;
	return dso__demangle_sym(NULL, 0, symbol->name);
}

static void set_symbol(struct binary *binary, struct frame *frame)
{
	struct symbol *symbol = binary__symbol_at(binary, frame->address);
	char *demangled = NULL;

	if (!symbol)
		return;
	if (binary->module.kind == MODULE__JIT) {
		perf_map__name_frame(binary, frame, symbol->name);
		return;
	}
	if (binary->is_live)
		demangled = symbol__demangle(symbol);
	frame->symbol = module__bare_name(&binary->module, demangled ?: symbol->name);
	frame->function = frame->symbol;
	frame->start = symbol->start;
	free(demangled);
}

/* -ffile-prefix-map leaves paths that start from where the program was built, often near it. */
static const char *find_source(const struct binary *binary, const char *file)
{
	const struct module *module = &binary->module;
	char *folder, *slash;

	if (!file || *file == '/' || module->owner != OWNER__USER)
		return stacks__string(binary->stacks, file);
	folder = must_strdup(module->path);
	for (int up = 0; up < 3 && *file != '/' && (slash = strrchr(folder, '/')); up++) {
		char *path;

		*slash = '\0';
		path = must_printf("%s/%s", folder, file);
		path__simplify(path);
		if (!access(path, F_OK))
			file = stacks__string(binary->stacks, path);
		free(path);
	}
	free(folder);
	return stacks__string(binary->stacks, file);
}

/* Give @frame its line, and a frame for each call that it was inlined into. */
static void set_lines(struct binary *binary, struct frame *frame)
{
	struct line_tables *tables = binary__lines(binary);
	u64 address = binary__address(binary, frame->address);
	const char *cwd = stacks__cwd(binary->stacks);
	const struct frame bare = *frame;
	struct source_line *lines = NULL;
	int nr = tables ? line_tables__find(tables, address, &lines) : 0;
	bool lacks_split_file = nr && line_tables__lack_split_file(tables, address);

	for (int i = 0; i < nr; i++) {
		if (i) {
			struct kept_frame *outer = must_alloc(1, sizeof(*outer));

			outer->frame = bare;
			frame->outer = &outer->frame;
			frame = &outer->frame;
		}
		if (i + 1 < nr || !bare.symbol)
			frame->function = module__bare_name(&binary->module, lines[i].function);
		frame->file = find_source(binary, lines[i].file);
		frame->line = frame->file ? lines[i].line : 0;
		frame->owner = owner__of_frame(frame, cwd);
		free(lines[i].function);
		free(lines[i].file);
	}
	free(lines);

	if (lacks_split_file)
		binary->module.lacks = LACK__SPLIT_FILE;
	else if (!nr && !binary->module.lacks && (!tables || bare.owner == OWNER__USER))
		binary->module.lacks = LACK__LINES;
	/* The line of a header that was inlined from nobody knows where would hide the function. */
	if (lacks_split_file && frame->owner < bare.owner)
		*frame = bare;
	/* Go's threads all wait in its assembly, whose lines tell a user nothing. */
	if (binary->module.language == LANGUAGE__GO && frame->owner == OWNER__RUNTIME &&
	    frame->file && name__matches(frame->file, ANY_OF("*.s")))
		*frame = bare;
}

/*
 * Is it in a short loop with x86's PAUSE? That finds the spinning in a stripped OpenMP library,
 * and leaves out a spin lock that was free.
 */
static bool spins(const struct frame *frame)
{
	u8 code[64];
	const int here = sizeof(code) / 2;

	if (module__read(frame->module, frame->address - here, code, sizeof(code)) != sizeof(code))
		return false;
	for (int jump = here - 1; jump < (int)sizeof(code) - 1; jump++) {
		int top = jump + 2 + (s8)code[jump + 1];
		bool is_short_jump = code[jump] >> 4 == 0x7 || code[jump] == 0xeb;

		if (is_short_jump && top >= 0 && top <= here && top < jump &&
		    memmem(code + top, jump - top, "\xf3\x90", 2))
			return true;
	}
	return false;
}

int frames__search(struct frame **frames, int nr, u64 address)
{
	int low = 0;

	while (low < nr) {
		int middle = low + (nr - low) / 2;

		if (frames[middle]->address < address)
			low = middle + 1;
		else
			nr = middle;
	}
	return low;
}

struct kernel_frames {
	struct frame **frames;
	int nr;
	char (*names)[KSYM_NAME_LEN];
};

static int offer_symbol(void *data, const char *name, char type, u64 start)
{
	struct kernel_frames *kernel = data;
	int at = frames__search(kernel->frames, kernel->nr, start);

	if (at < kernel->nr && kallsyms__is_function(type) && start > kernel->frames[at]->start) {
		kernel->frames[at]->start = start;
		/* A module's name follows a tab. */
		scnprintf(kernel->names[at], KSYM_NAME_LEN, "%.*s", (int)strcspn(name, "\t"), name);
	}
	return 0;
}

/* One pass that keeps only the symbols of these frames takes half the time of loading them all. */
static void name_kernel_frames(struct binary *binary, struct frame **frames, int nr)
{
	struct kernel_frames kernel = { frames, nr, must_alloc(nr, KSYM_NAME_LEN) };

	kallsyms__parse("/proc/kallsyms", &kernel, offer_symbol);
	for (int i = 0; i < nr; i++) {
		if (frames[i]->start) {
			frames[i]->symbol = module__bare_name(&binary->module, kernel.names[i]);
		} else if (i) {
			frames[i]->symbol = frames[i - 1]->symbol;
			frames[i]->start = frames[i - 1]->start;
		}
		frames[i]->function = frames[i]->symbol;
	}
	free(kernel.names);
}

static void name_file_frames(struct binary *binary, struct frame **frames, int nr, enum lines lines)
{
	struct module *module = &binary->module;
	bool is_there = binary__open(binary);

	for (int i = 0; i < nr && (is_there || !binary->is_live); i++) {
		struct frame *frame = frames[i];
		bool is_leaf = kept_frame_of(frame)->is_leaf;
		bool is_wanted = module->owner == OWNER__USER ||
				 (module->owner == OWNER__OTHERS && is_leaf);

		set_symbol(binary, frame);
		frame->owner = owner__of_frame(frame, stacks__cwd(binary->stacks));
		if (is_there && (lines == LINES__ALL || (lines == LINES__PROGRAM && is_wanted)))
			set_lines(binary, frame);
		if (is_leaf && module->owner == OWNER__RUNTIME && spins(frame))
			frame->why = WHY__SPINNING;
	}
	/* The vDSO has no file to lack, and an interpreter is seen through. */
	if (*module->path != '/' || module->language == LANGUAGE__PYTHON)
		module->lacks = module->lacks == LACK__VERSION ? LACK__VERSION : LACK__NOTHING;
	else if (!is_there)
		module->lacks = LACK__FILE;
	else if (binary->map && !dso__symsrc_filename(map__dso(binary->map)))
		module->lacks = LACK__SYMBOLS;
}

void binary__name_frames(struct binary *binary, struct frame **frames, int nr, enum lines lines)
{
	struct module *module = &binary->module;
	bool has_names = false;

	if (module->kind == MODULE__FILE)
		name_file_frames(binary, frames, nr, lines);
	else if (module->kind == MODULE__KERNEL && binary->is_live)
		name_kernel_frames(binary, frames, nr);
	else if (module->kind == MODULE__JIT && binary->is_live)
		perf_map__name_frames(binary, frames, nr);
	else
		for (int i = 0; i < nr; i++)
			set_symbol(binary, frames[i]);

	for (int i = 0; i < nr; i++) {
		frames[i]->owner = owner__of_frame(frames[i], stacks__cwd(binary->stacks));
		has_names |= !!frames[i]->function;
	}
	if (module->kind == MODULE__KERNEL || module->kind == MODULE__JIT)
		module->lacks = has_names ? LACK__NOTHING : LACK__SYMBOLS;
}
