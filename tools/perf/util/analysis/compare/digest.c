// SPDX-License-Identifier: GPL-2.0
#include "analysis/compare/image.h"

#include <elf.h>
#include <string.h>
#include <linux/kernel.h>
#include <linux/string.h>

#include "../../../../arch/x86/include/asm/insn.h"
#include "analysis/base/alloc.h"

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
