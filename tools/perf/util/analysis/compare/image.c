// SPDX-License-Identifier: GPL-2.0
#include "analysis/compare/image.h"

#include <elf.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>
#include <linux/ctype.h>
#include <linux/kernel.h>
#include <linux/string.h>

#include "../../../../arch/x86/include/asm/insn.h"
#include "analysis/base/alloc.h"
#include "analysis/base/index.h"
#include "analysis/symbols/stacks.h"
#include "dso.h"
#include "map.h"
#include "strlist.h"
#include "symbol.h"
#include "util/util.h"

/* A symbol that is larger than this has lost its size. */
#define MAX_FUNCTION_SIZE (16 << 20)
#define RUST_HASH_DIGITS	16
#define HEX_DIGITS		"0123456789abcdef"

#define FNV_BASIS		0xcbf29ce484222325ULL
#define FNV_PRIME		0x100000001b3ULL

/* Go and OCaml have dots in their names too, so only these words start a suffix. */
static char *find_clone(char *name)
{
	static const char * const words[] = {
		"cold", "constprop", "isra", "part", "clone", "lto_priv", "localalias", "llvm",
		"__uniq", "__part", "specialized", "argprom",
	};

	for (char *dot = strchr(name + !!*name, '.'); dot; dot = strchr(dot + 1, '.')) {
		size_t len = strcspn(dot + 1, ".])");

		for (size_t i = 0; i < ARRAY_SIZE(words); i++) {
			if (strlen(words[i]) == len && !strncmp(dot + 1, words[i], len))
				return dot;
		}
		/* A nested function, or a name that the linker's optimiser has seen twice. */
		if (len && !dot[1 + len] && strspn(dot + 1, "0123456789") == len)
			return dot;
	}
	return NULL;
}

/* The demangled "crate[1a2b3c4d5e6f7a8b]::f" of Rust's newer scheme. */
static void drop_crate_hashes(char *name)
{
	for (char *at = strchr(name, '['); at; at = strchr(at + 1, '[')) {
		size_t digits = strspn(at + 1, HEX_DIGITS);

		if (digits >= RUST_HASH_DIGITS / 2 && strstarts(at + 1 + digits, "]::"))
			memmove(at, at + digits + 2, strlen(at + digits + 2) + 1);
	}
}

char *function_name__bare(const char *name)
{
	const size_t hash_len = strlen("::h") + RUST_HASH_DIGITS;
	char *bare = must_strdup(name), *end = strchr(bare + !!*bare, '@');

	if (end && strcmp(end, "@plt"))
		*end = '\0';
	end = find_clone(bare);
	if (end)
		*end = '\0';
	if (end && str_ends_with(bare, " [clone "))
		end[-(int)strlen(" [clone ")] = '\0';
	if (strlen(bare) > hash_len) {
		end = bare + strlen(bare) - hash_len;
		if (strstarts(end, "::h") &&
		    strspn(end + strlen("::h"), HEX_DIGITS) == RUST_HASH_DIGITS)
			*end = '\0';
	}
	drop_crate_hashes(bare);
	return bare;
}

static u64 mix(u64 hash, const void *data, size_t size)
{
	for (const u8 *byte = data; size; size--)
		hash = (hash ^ *byte++) * FNV_PRIME;
	return hash;
}

static bool decode(struct insn *insn, const struct machine_code *code, size_t at)
{
	return !insn_decode(insn, code->bytes + at, min_t(size_t, code->size - at, MAX_INSN_SIZE),
			    code->machine == EM_X86_64 ? INSN_MODE_64 : INSN_MODE_32);
}

/* The opcode as the manual writes it, 0x0f84 for "0F 84"; or -1 for a vector instruction. */
static int opcode_of(const struct insn *insn)
{
	if (insn->vex_prefix.nbytes || insn->opcode.nbytes > 2)
		return -1;
	if (insn->opcode.nbytes == 2)
		return insn->opcode.bytes[0] << 8 | insn->opcode.bytes[1];
	return insn->opcode.bytes[0];
}

/* With F3, 90 is PAUSE; and with REX, an exchange. */
static bool is_padding(const struct insn *insn)
{
	if (opcode_of(insn) == 0x90)
		return !insn->rex_prefix.nbytes && insn->prefixes.bytes[0] != 0xf3;
	return opcode_of(insn) == 0x0f1f;
}

/* The opcode of a relative jump or call, the same for its short and its long form; or 0. */
static u8 jump_of(const struct insn *insn)
{
	int opcode = opcode_of(insn);

	if (opcode >= 0x0f80 && opcode <= 0x0f8f)
		return 0x70 | (opcode & 0xf);
	if (opcode == 0xeb)
		return 0xe9;
	if ((opcode >= 0x70 && opcode <= 0x7f) || (opcode >= 0xe0 && opcode <= 0xe3) ||
	    opcode == 0xe8 || opcode == 0xe9)
		return opcode;
	return 0;
}

static u64 mix_operands(u64 hash, const struct insn *insn, const struct machine_code *code)
{
	size_t constants = insn->displacement.nbytes + insn->immediate1.nbytes +
			   insn->immediate2.nbytes;
	s32 displacement = insn->displacement.value;
	u32 immediate = insn->immediate1.value;

	if (insn->x86_64 && insn->modrm.nbytes && X86_MODRM_MOD(insn->modrm.value) == 0 &&
	    X86_MODRM_RM(insn->modrm.value) == 5)
		displacement = 0;
	if (code->fixed_start && displacement >= (s64)code->fixed_start)
		displacement = 0;
	/* Not those of the zeroed data: that can be so large that any count would pass for one. */
	if (immediate >= code->fixed_start && immediate < code->fixed_end)
		immediate = 0;
	hash = mix(hash, insn->kaddr, insn->length - constants);
	hash = mix(hash, &displacement, sizeof(displacement));
	hash = mix(hash, &immediate, sizeof(immediate));
	return mix(hash, &insn->immediate2.value, sizeof(insn->immediate2.value));
}

/* By byte, how many instructions other than padding start before it. NULL if one is none. */
static u32 *number_instructions(const struct machine_code *code)
{
	u32 *numbers = must_alloc(code->size, sizeof(*numbers)), nr = 0;
	struct insn insn;

	for (size_t at = 0; at < code->size; at += insn.length) {
		if (!decode(&insn, code, at)) {
			free(numbers);
			return NULL;
		}
		numbers[at] = nr;
		nr += !is_padding(&insn);
	}
	return numbers;
}

u64 machine_code__digest(const struct machine_code *code)
{
	u64 hash = FNV_BASIS;
	struct insn insn;
	u32 *numbers;

	if (code->machine != EM_X86_64 && code->machine != EM_386)
		return mix(hash, code->bytes, code->size);
	numbers = number_instructions(code);
	if (!numbers)
		return 0;
	for (size_t at = 0; at < code->size && decode(&insn, code, at); at += insn.length) {
		u64 target = (u64)at + insn.length + insn.immediate.value;
		u8 jump = jump_of(&insn);
		const char *name;

		if (is_padding(&insn))
			continue;
		if (!jump) {
			hash = mix_operands(hash, &insn, code);
			continue;
		}
		hash = mix(hash, &jump, sizeof(jump));
		if (target < code->size) {
			hash = mix(hash, &numbers[target], sizeof(*numbers));
			continue;
		}
		name = code->name_at(code->data, code->start + target) ?: "";
		hash = mix(hash, name, strlen(name));
	}
	free(numbers);
	return hash;
}

const struct image_symbol *image__symbol_at(const struct image *b, u64 offset)
{
	int nr = count_below(b->symbols, b->nr_symbols, start, offset + 1);

	return nr && offset < b->symbols[nr - 1].end ? &b->symbols[nr - 1] : NULL;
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
static const char *name_source(struct stacks *stacks, struct strlist *seen, const char *path)
{
	const char *name = perf_basename(path), *dot = strrchr(name, '.'), *source = name;

	if (!dot || !isalpha(dot[1]) || strlen(dot) > strlen(".cpp") || !strcmp(dot, ".o"))
		return "";
	for (int nr = 2; strlist__has_entry(seen, source); nr++) {
		char *numbered = must_printf("%s #%d", name, nr);

		source = stacks__string(stacks, numbered);
		free(numbered);
	}
	strlist__add(seen, source);
	return stacks__string(stacks, source);
}

/* The local symbols of each object follow one of type STT_FILE. perf keeps none of those. */
static void read_sources(struct image *b, struct stacks *stacks, struct map *map)
{
	u64 bias = map__rip_2objdump(map, b->symbols->start) - b->symbols->start;
	int fd = open(dso__symsrc_filename(map__dso(map)), O_RDONLY | O_CLOEXEC);
	Elf *elf = elf_begin(fd, PERF_ELF_C_READ_MMAP, NULL);
	struct strlist *seen = strlist__new(NULL, NULL);
	const char *source = "";
	Elf_Data *data = NULL;
	Elf_Scn *scn = NULL;
	GElf_Shdr shdr;
	GElf_Sym sym;

	while (elf && seen && !data && (scn = elf_nextscn(elf, scn))) {
		if (gelf_getshdr(scn, &shdr) && shdr.sh_type == SHT_SYMTAB)
			data = elf_getdata(scn, NULL);
	}
	for (u32 i = 0; data && i < shdr.sh_info && gelf_getsym(data, i, &sym); i++) {
		const struct image_symbol *symbol = image__symbol_at(b, sym.st_value - bias);

		if (GELF_ST_TYPE(sym.st_info) == STT_FILE)
			source = name_source(stacks, seen,
					     elf_strptr(elf, shdr.sh_link, sym.st_name) ?: "");
		else if (GELF_ST_TYPE(sym.st_info) == STT_FUNC && symbol)
			b->symbols[symbol - b->symbols].source = source;
	}
	strlist__delete(seen);
	elf_end(elf);
	if (fd >= 0)
		close(fd);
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

const char *function_name__lasting(struct stacks *stacks, const char *name)
{
	char *bare = function_name__bare(name);

	name = stacks__string(stacks, bare);
	free(bare);
	return name;
}

void image__init(struct image *b, struct stacks *stacks, const struct module *module)
{
	bool is_file = module->kind == MODULE__FILE && *module->path == '/';
	struct map *map = is_file && module->lacks != LACK__FILE ? module__map(module) : NULL;
	struct rb_node *node;
	struct symbol *sym;

	*b = (struct image){ .module = module };
	if (is_file && module->lacks == LACK__FILE)
		b->state = IMAGE__GONE;
	else if (is_file && module->lacks == LACK__SYMBOLS)
		b->state = IMAGE__STRIPPED;
	else if (map && dso__symsrc_filename(map__dso(map)))
		b->state = IMAGE__SYMBOLS;
	if (!map)
		return;
	map__for_each_symbol(map, sym, node) {
		const char *name = function_name__lasting(stacks, sym->name);

		*array__add(b->symbols, b->nr_symbols) = (struct image_symbol){
			module__bare_name(module, name), "", sym->start, sym->end,
			strcmp(name, sym->name),
		};
	}
#ifdef HAVE_LIBELF_SUPPORT
	if (b->state == IMAGE__SYMBOLS && b->nr_symbols)
		read_sources(b, stacks, map);
#endif
	b->by_name = must_alloc(b->nr_symbols, sizeof(*b->by_name));
	for (int i = 0; i < b->nr_symbols; i++)
		b->by_name[i] = &b->symbols[i];
	qsort(b->by_name, b->nr_symbols, sizeof(*b->by_name), compare_symbols);
	return_clones(b);
	qsort(b->by_name, b->nr_symbols, sizeof(*b->by_name), compare_symbols);
}

void image__exit(struct image *b)
{
	free(b->symbols);
	free(b->by_name);
}

static const char *note_callee(void *data, u64 offset)
{
	struct body *body = data;
	const struct image_symbol *symbol = image__symbol_at(body->image, offset);

	if (!symbol)
		return NULL;
	*array__add(body->callees, body->nr_callees) = symbol->name;
	return symbol->name;
}

/* What kind of code it is and, unless it is position independent, where it is loaded. */
static void read_header(const struct module *module, struct machine_code *code)
{
	Elf64_Ehdr header = {};
	Elf64_Phdr segment;

	module__read(module, 0, &header, sizeof(header));
	code->machine = header.e_machine;
	if (header.e_type != ET_EXEC || header.e_ident[EI_CLASS] != ELFCLASS64)
		return;
	for (int i = 0; i < header.e_phnum; i++) {
		u64 at = header.e_phoff + i * sizeof(segment);

		if (module__read(module, at, &segment, sizeof(segment)) != sizeof(segment) ||
		    segment.p_type != PT_LOAD)
			continue;
		code->fixed_start = code->fixed_start ?: segment.p_vaddr;
		code->fixed_end = segment.p_vaddr + segment.p_filesz;
	}
}

static u64 read_digest(struct body *body, const struct image_symbol *symbol)
{
	struct machine_code code = {
		.size = symbol->end - symbol->start, .start = symbol->start,
		.name_at = note_callee, .data = body,
	};
	u64 digest = 0;
	u8 *bytes;

	if (!code.size || code.size > MAX_FUNCTION_SIZE)
		return 0;
	bytes = must_alloc(code.size, 1);
	code.bytes = bytes;
	read_header(body->image->module, &code);
	if (module__read(body->image->module, code.start, bytes, code.size) == code.size)
		digest = machine_code__digest(&code);
	free(bytes);
	return digest;
}

struct body image__read_body(const struct image *b, const char *name, const char *source)
{
	int first, nr = find_name(b, name, &first);
	struct body body = { .image = b };

	for (int i = first; i < first + nr && b->state != IMAGE__REWRITTEN; i++) {
		u64 digest;

		if (source && strcmp(b->by_name[i]->source, source))
			continue;
		digest = read_digest(&body, b->by_name[i]);
		/* A sum, because clones come in any order. */
		body.digest = digest ? body.digest + digest : 0;
		if (!digest)
			break;
	}
	return body;
}
