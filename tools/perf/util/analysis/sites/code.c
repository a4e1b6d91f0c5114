// SPDX-License-Identifier: GPL-2.0
#include "analysis/sites/code.h"

#include <limits.h>
#include <string.h>
#include <unistd.h>
#include <linux/kernel.h>
#include <linux/string.h>

#include "analysis/base/alloc.h"
#include "analysis/sites/lines.h"
#include "analysis/sites/own-code.h"
#include "analysis/source/profile.h"
#include "dso.h"
#include "hashmap.h"
#include "map.h"
#include "symbol.h"
#include "vdso.h"

static size_t hash_number(long key, void *ctx __maybe_unused)
{
	return key;
}

static bool equal_numbers(long a, long b, void *ctx __maybe_unused)
{
	return a == b;
}

static size_t hash_string(long key, void *ctx __maybe_unused)
{
	return str_hash((const char *)key);
}

static bool equal_strings(long a, long b, void *ctx __maybe_unused)
{
	return !strcmp((const char *)a, (const char *)b);
}

static struct hashmap *new_map(hashmap_hash_fn hash, hashmap_equal_fn equal)
{
	struct hashmap *map = must_alloc(1, sizeof(*map));

	hashmap__init(map, hash, equal, NULL);
	return map;
}

/* With its values. */
static void delete_map(struct hashmap *map)
{
	struct hashmap_entry *entry;
	size_t bucket;

	if (!map)
		return;
	hashmap__for_each_entry(map, entry, bucket)
		free(entry->pvalue);
	hashmap__free(map);
}

const char *code__string(struct code *code, const char *text)
{
	char *copy;

	if (!text)
		return NULL;
	if (!code->strings)
		code->strings = new_map(hash_string, equal_strings);
	if (!hashmap__find(code->strings, text, &copy)) {
		copy = must_strdup(text);
		hashmap__add(code->strings, copy, copy);
	}
	return copy;
}

static const char *path_of(struct dso *dso)
{
	if (!dso)
		return "[unknown]";
	/* perf reads the vDSO from a temporary file. */
	if (dso__is_vdso(dso))
		return dso__short_name(dso);
	return dso__long_name(dso);
}

static struct binary *find_binary(struct code *code, struct dso *dso)
{
	const char *path = code__string(code, path_of(dso));
	struct build_id id = {};
	struct binary *binary;
	char name[PATH_MAX];

	if (dso && dso__has_build_id(dso))
		build_id__init(&id, dso__bid(dso)->data, dso__bid(dso)->size);
	for (int i = 0; i < code->nr_binaries; i++) {
		binary = code->binaries[i];
		if (binary->path == path && !memcmp(binary->id.data, id.data, sizeof(id.data)))
			return binary;
	}
	if (!code->cwd)
		code->cwd = must_strdup(getcwd(name, sizeof(name)) ?: "/");
	binary = must_alloc(1, sizeof(*binary));
	*array__add(code->binaries, code->nr_binaries) = binary;
	binary->path = path;
	binary->name = path;
	binary->id = id;
	binary->jit = is_perf_pid_map_name(path);
	binary->addresses = new_map(hash_number, equal_numbers);
	binary->functions = new_map(hash_number, equal_numbers);
	if (dso) {
		binary->name = code__string(code, binary->jit ? "[JIT]" : dso__short_name(dso));
		binary->own = !dso__kernel(dso) && own_code__binary(path, code->cwd);
		binary->debug_file =
			code__string(code, dso__build_id_filename(dso, name, sizeof(name), true));
	}
	binary->label = binary->name;
	if (*binary->name != '[') {
		scnprintf(name, sizeof(name), "[%s]", binary->name);
		binary->label = code__string(code, name);
	}
	return binary;
}

bool binary__is_python(const struct binary *binary)
{
	return strstarts(binary->name, "python") || strstarts(binary->name, "libpython");
}

/* A relative path is a distribution's, unless it leads to a file from here. */
static bool is_own_source(struct code *code, const char *file)
{
	char *path;
	bool own;

	if (*file == '/')
		return own_code__source(file, code->cwd);
	path = must_printf("%s/%s", code->cwd, file);
	own = !access(path, F_OK) && own_code__source(path, code->cwd);
	free(path);
	return own;
}

static enum ownership ownership_of(struct code *code, const struct code_frame *frame)
{
	if (!frame->binary->own)
		return OWN__NOT;
	if (frame->file && !is_own_source(code, frame->file))
		return OWN__NOT;
	if (frame->file)
		return frame->line ? OWN__LINE : OWN__FUNCTION;
	if (!frame->function || !own_code__function(frame->function, code->cwd))
		return OWN__NOT;
	return frame->binary->jit ? OWN__LINE : OWN__FUNCTION;
}

/* "bool less<T> [clone .isra.0]" becomes "less<T>". Only templates have their result's type. */
static const char *bare_name(struct code *code, const char *name)
{
	static const char * const suffixes[] = {
		" [clone ", ".isra.", ".part.", ".constprop.", ".lto_priv.", ".llvm.", ".cold",
		"@GLIBC", "@@",
	};
	const char *start = name, *bare;
	int depth = 0;
	char *copy;

	if (!name)
		return NULL;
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
	bare = code__string(code, copy);
	free(copy);
	return bare;
}

static struct code_frame *look_up(struct code *code, struct binary *binary,
				  const struct spot *spot, bool with_lines)
{
	struct source_line *lines = NULL;
	struct code_frame *frames;
	int nr = 0;

	if (with_lines && !binary->opened) {
		binary->tables = line_tables__open(spot->dso);
		binary->opened = true;
	}
	if (with_lines && binary->tables)
		nr = line_tables__find(binary->tables, map__rip_2objdump(spot->map, spot->addr),
				       &lines);
	if (!nr)
		array__add(lines, nr);
	frames = must_alloc(nr, sizeof(*frames));
	for (int i = 0; i < nr; i++) {
		const char *function = lines[i].function;

		if (i + 1 < nr)
			frames[i].outer = &frames[i + 1];
		else if (spot->sym)
			function = spot->sym->name;
		if (binary->jit)
			frames[i].function = code__string(code, function);
		else
			frames[i].function = bare_name(code, function);
		frames[i].file = code__string(code, lines[i].file);
		if (lines[i].file)
			frames[i].line = lines[i].line;
		frames[i].binary = binary;
		frames[i].own = ownership_of(code, &frames[i]);
		free(lines[i].function);
		free(lines[i].file);
	}
	free(lines);
	return frames;
}

const struct code_frame *code__frame(struct code *code, const struct spot *spot, bool leaf)
{
	struct binary *binary = find_binary(code, spot->dso);
	bool with_lines = spot->map && !binary->jit && !dso__kernel(spot->dso) &&
			  (leaf || binary->own);
	long key = spot->addr * 2 + with_lines;
	struct code_frame *frames;

	if (!hashmap__find(binary->addresses, key, &frames)) {
		frames = look_up(code, binary, spot, with_lines);
		hashmap__add(binary->addresses, key, frames);
	}
	return frames;
}

enum instruction_kind code__waited_for(struct code *code, struct spot *spot)
{
	struct binary *binary = find_binary(code, spot->dso);
	enum instruction_kind kind;
	struct instructions *insns;
	u64 offset;

	if (!spot->sym)
		return INSTRUCTION__OTHER;
	if (!hashmap__find(binary->functions, (long)spot->sym->start, &insns)) {
		insns = must_alloc(1, sizeof(*insns));
		instructions__read(insns, spot->dso, spot->sym);
		hashmap__add(binary->functions, (long)spot->sym->start, insns);
	}
	offset = spot->addr - spot->sym->start;
	kind = instructions__waited_for(insns, &offset);
	spot->addr = spot->sym->start + offset;
	return kind;
}

void code__exit(struct code *code)
{
	for (int i = 0; i < code->nr_binaries; i++) {
		struct binary *binary = code->binaries[i];
		struct hashmap_entry *entry;
		size_t bucket;

		hashmap__for_each_entry(binary->functions, entry, bucket)
			instructions__exit(entry->pvalue);
		delete_map(binary->functions);
		delete_map(binary->addresses);
		line_tables__close(binary->tables);
		free(binary);
	}
	delete_map(code->strings);
	free(code->binaries);
	free(code->cwd);
	memset(code, 0, sizeof(*code));
}
