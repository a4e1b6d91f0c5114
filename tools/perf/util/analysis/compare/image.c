// SPDX-License-Identifier: GPL-2.0
#include "analysis/compare/image.h"

#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <linux/ctype.h>
#include <linux/kernel.h>
#include <linux/string.h>

#include "analysis/base/alloc.h"
#include "analysis/compare/digest.h"
#include "dso.h"
#include "map.h"
#include "strlist.h"
#include "symbol.h"
#include "util/util.h"

/* A symbol that is larger than this has lost its size. */
#define MAX_FUNCTION_SIZE (16 << 20)

const struct image_symbol *image__symbol_at(const struct image *b, u64 offset)
{
	int low = 0, high = b->nr_symbols;

	while (low < high) {
		int middle = (low + high) / 2;

		if (b->symbols[middle].start <= offset)
			low = middle + 1;
		else
			high = middle;
	}
	return low && offset < b->symbols[low - 1].end ? &b->symbols[low - 1] : NULL;
}

/* How many symbols have this name. @first gets where they start in @by_name. */
static int find_name(const struct image *b, const char *name, int *first)
{
	int low = 0, high = b->nr_symbols;

	while (low < high) {
		int middle = (low + high) / 2;

		if (strcmp(b->by_name[middle]->name, name) < 0)
			low = middle + 1;
		else
			high = middle;
	}
	while (high < b->nr_symbols && !strcmp(b->by_name[high]->name, name))
		high++;
	*first = low;
	return high - low;
}

bool image__has(const struct image *b, const char *name, const char *source)
{
	int first, nr = find_name(b, name, &first);

	for (int i = first; i < first + nr; i++) {
		if (!source || !strcmp(b->by_name[i]->source, source))
			return true;
	}
	return false;
}

bool image__has_several(const struct image *b, const char *name)
{
	int first, nr = find_name(b, name, &first);

	return nr && strcmp(b->by_name[first]->source, b->by_name[first + nr - 1]->source);
}

#ifdef HAVE_LIBELF_SUPPORT
/* Rust and LTO name their units anew in each build, and none of those ends as a source does. */
static const char *add_source(struct image *b, const char *path)
{
	const char *name = perf_basename(path);
	const char *dot = strrchr(name, '.');
	struct str_node *node;
	char *source;

	if (!dot || !isalpha(dot[1]) || strlen(dot) > strlen(".cpp") || !strcmp(dot, ".o"))
		return "";
	source = must_strdup(name);
	for (int nr = 2; strlist__has_entry(b->sources, source); nr++) {
		free(source);
		source = must_printf("%s #%d", name, nr);
	}
	strlist__add(b->sources, source);
	node = strlist__find(b->sources, source);
	free(source);
	return node ? node->s : "";
}

/* The local symbols of each object follow one of type STT_FILE. perf keeps none of those. */
static void read_sources(struct image *b, struct map *map, Elf *elf)
{
	u64 bias = map__rip_2objdump(map, b->symbols->start) - b->symbols->start;
	const char *source = "";
	Elf_Data *data = NULL;
	Elf_Scn *scn = NULL;
	GElf_Shdr shdr;
	GElf_Sym sym;

	while (!data && (scn = elf_nextscn(elf, scn))) {
		if (gelf_getshdr(scn, &shdr) && shdr.sh_type == SHT_SYMTAB)
			data = elf_getdata(scn, NULL);
	}
	for (u32 i = 0; data && i < shdr.sh_info && gelf_getsym(data, i, &sym); i++) {
		const struct image_symbol *symbol = image__symbol_at(b, sym.st_value - bias);

		if (GELF_ST_TYPE(sym.st_info) == STT_FILE)
			source = add_source(b, elf_strptr(elf, shdr.sh_link, sym.st_name) ?: "");
		else if (GELF_ST_TYPE(sym.st_info) == STT_FUNC && symbol)
			b->symbols[symbol - b->symbols].source = source;
	}
}

static void read_addresses(struct image *b, struct map *map __maybe_unused, Elf *elf)
{
	GElf_Ehdr ehdr;
	GElf_Phdr phdr;

	if (!gelf_getehdr(elf, &ehdr))
		return;
	b->machine = ehdr.e_machine;
	for (int i = 0; ehdr.e_type == ET_EXEC && gelf_getphdr(elf, i, &phdr); i++) {
		if (phdr.p_type != PT_LOAD)
			continue;
		b->fixed_start = b->fixed_start ?: phdr.p_vaddr;
		b->fixed_end = phdr.p_vaddr + phdr.p_filesz;
	}
}

static void with_elf(struct image *b, struct map *map, const char *path,
		     void (*read)(struct image *b, struct map *map, Elf *elf))
{
	int fd = path ? open(path, O_RDONLY | O_CLOEXEC) : -1;
	Elf *elf;

	if (fd < 0)
		return;
	elf = elf_begin(fd, PERF_ELF_C_READ_MMAP, NULL);
	if (elf)
		read(b, map, elf);
	elf_end(elf);
	close(fd);
}

static void read_elf(struct image *b, struct map *map)
{
	b->sources = strlist__new(NULL, NULL);
	if (b->sources && b->nr_symbols)
		with_elf(b, map, dso__symsrc_filename(map__dso(map)), read_sources);
	with_elf(b, map, b->code, read_addresses);
}
#else
static void read_elf(struct image *b __maybe_unused, struct map *map __maybe_unused)
{
}
#endif

static int compare_symbols(const void *left, const void *right)
{
	const struct image_symbol *a = *(void * const *)left, *b = *(void * const *)right;

	return strcmp(a->name, b->name) ?: strcmp(a->source, b->source) ?:
	       a->is_clone - b->is_clone;
}

/* The clone of a global function is a local symbol. Clear its source, so that they are one. */
static void return_clones(struct image *b)
{
	const struct image_symbol *global = NULL, *original = NULL;

	for (int i = 0; i < b->nr_symbols; i++) {
		struct image_symbol *symbol = b->by_name[i];

		if (!symbol->is_clone)
			original = symbol;
		if (!*symbol->source)
			global = symbol;
		if (symbol->is_clone && global && !strcmp(global->name, symbol->name) &&
		    !(original && !strcmp(original->source, symbol->source) &&
		      !strcmp(original->name, symbol->name)))
			symbol->source = "";
	}
}

static void read_symbols(struct image *b, struct map *map)
{
	struct rb_node *node;
	struct symbol *sym;

	dso__for_each_symbol(map__dso(map), sym, node) {
		char *name = function_name__bare(sym->name);

		*array__add(b->symbols, b->nr_symbols) = (struct image_symbol){
			name, "", sym->start, sym->end, strcmp(name, sym->name),
		};
	}
	read_elf(b, map);
	b->by_name = must_alloc(b->nr_symbols, sizeof(*b->by_name));
	for (int i = 0; i < b->nr_symbols; i++)
		b->by_name[i] = &b->symbols[i];
	qsort(b->by_name, b->nr_symbols, sizeof(*b->by_name), compare_symbols);
	return_clones(b);
	qsort(b->by_name, b->nr_symbols, sizeof(*b->by_name), compare_symbols);
}

/* dso__data_read_offset() would also read from a later build that has taken the path. */
static char *find_code(struct dso *dso)
{
	struct build_id found = {};
	char path[PATH_MAX];

	if (dso__build_id_filename(dso, path, sizeof(path), /*is_debug=*/false) &&
	    !access(path, R_OK))
		return must_strdup(path);
	__symbol__join_symfs(path, sizeof(path), dso__long_name(dso));
	if (access(path, R_OK))
		return NULL;
	if (dso__has_build_id(dso) &&
	    (filename__read_build_id(path, &found) <= 0 || !dso__build_id_equal(dso, &found)))
		return NULL;
	return must_strdup(path);
}

/* A JIT's map is named for its process, which is another in each run. */
static const char *path_of(struct map *map)
{
	if (!map)
		return "[unknown]";
	if (is_perf_pid_map_name(dso__long_name(map__dso(map))))
		return "[JIT]";
	if (dso__kernel(map__dso(map)))
		return dso__short_name(map__dso(map));
	return dso__long_name(map__dso(map));
}

bool image__is(const struct image *b, struct map *map)
{
	return !strcmp(b->path, path_of(map)) &&
	       (!b->build_id.size || dso__build_id_equal(map__dso(map), &b->build_id));
}

void image__init(struct image *b, struct map *map, time_t recorded, bool has_ids)
{
	const char *path = path_of(map);
	struct stat file;
	struct dso *dso;

	*b = (struct image){ .path = must_strdup(path), .name = must_strdup(perf_basename(path)) };
	if (*path != '/' || is_anon_memory(path))
		return;
	dso = map__dso(map);
	if (dso__has_build_id(dso))
		b->build_id = *dso__bid(dso);
	b->code = find_code(dso);
	map__load(map);
	read_symbols(b, map);
	if (!b->code && !b->nr_symbols)
		b->state = IMAGE__GONE;
	else if (!dso__symsrc_filename(dso))
		b->state = IMAGE__STRIPPED;
	else if (!(has_ids && b->build_id.size) && recorded && !stat(path, &file) &&
		 file.st_mtime > recorded)
		b->state = IMAGE__REWRITTEN;
	else
		b->state = IMAGE__SYMBOLS;
}

void image__exit(struct image *b)
{
	while (b->nr_symbols)
		free(b->symbols[--b->nr_symbols].name);
	free(b->symbols);
	free(b->by_name);
	strlist__delete(b->sources);
	free(b->name);
	free(b->path);
	free(b->code);
}

struct body_reader {
	const struct image *image;
	struct body body;
};

static const char *note_callee(void *data, u64 offset)
{
	struct body_reader *reader = data;
	const struct image_symbol *symbol = image__symbol_at(reader->image, offset);

	if (!symbol)
		return NULL;
	*array__add(reader->body.callees, reader->body.nr_callees) = symbol->name;
	return symbol->name;
}

static u64 read_digest(struct body_reader *reader, int fd, const struct image_symbol *symbol)
{
	const struct image *b = reader->image;
	struct machine_code code = {
		.size = symbol->end - symbol->start, .start = symbol->start, .machine = b->machine,
		.fixed_start = b->fixed_start, .fixed_end = b->fixed_end,
		.name_at = note_callee, .data = reader,
	};
	u64 digest = 0;
	u8 *bytes;

	if (!code.size || code.size > MAX_FUNCTION_SIZE)
		return 0;
	bytes = must_alloc(code.size, 1);
	code.bytes = bytes;
	if (pread(fd, bytes, code.size, code.start) == (ssize_t)code.size)
		digest = machine_code__digest(&code);
	free(bytes);
	return digest;
}

struct body image__read_body(const struct image *b, const char *name, const char *source)
{
	int fd = b->code && b->state != IMAGE__REWRITTEN ? open(b->code, O_RDONLY | O_CLOEXEC) : -1;
	int first, nr = find_name(b, name, &first);
	struct body_reader reader = { .image = b };
	bool whole = true;

	if (fd < 0)
		return reader.body;
	for (int i = first; i < first + nr; i++) {
		u64 digest;

		if (source && strcmp(b->by_name[i]->source, source))
			continue;
		digest = read_digest(&reader, fd, b->by_name[i]);
		whole &= !!digest;
		/* A sum, because clones come in any order. */
		reader.body.digest += digest;
	}
	close(fd);
	if (!whole)
		reader.body.digest = 0;
	return reader.body;
}
