// SPDX-License-Identifier: GPL-2.0
/* The opcodes are those of tools/arch/x86/lib/x86-opcode-map.txt. */
#include "analysis/symbols/instruction.h"

#include <elf.h>
#include <errno.h>
#include <stdlib.h>
#include <linux/bits.h>
#include <linux/kernel.h>
#include <linux/zalloc.h>

#include "../../../../arch/x86/include/asm/insn.h"
#include "dso.h"
#include "intel-pt-decoder/intel-pt-insn-decoder.h"
#include "symbol.h"

#define MARK_KIND	0x07
#define MARK_START	BIT(3)
/* It can be reached other than from the instruction above it. */
#define MARK_ENTERED	BIT(4)
/* A string instruction with REP is interrupted midway, and keeps its own samples. */
#define MARK_REPEATS	BIT(5)

/* No compiler makes a longer function: this is a symbol that has no size of its own. */
#define MAX_FUNCTION_SIZE	(4 << 20)

#define PREFIX_LOCK	0xf0
#define PREFIX_REPNE	0xf2
#define PREFIX_REP	0xf3

enum { MAP_ONE_BYTE, MAP_0F, MAP_0F38, MAP_0F3A };

/* Values of ModRM's reg field, as bits. */
#define ANY_REG		0xff
#define DIVISIONS	(BIT(6) | BIT(7))

/* The opcodes @first to @last of a @map, with one of @regs. */
struct opcodes {
	u8 map, first, last, regs;
};

static const struct opcodes divides[] = {
	{ MAP_ONE_BYTE, 0xf6, 0xf7, DIVISIONS },	/* div, idiv */
	{ MAP_ONE_BYTE, 0xd8, 0xd8, DIVISIONS },	/* fdiv, fdivr */
	{ MAP_ONE_BYTE, 0xdc, 0xdc, DIVISIONS },
	{ MAP_ONE_BYTE, 0xde, 0xde, DIVISIONS },
	{ MAP_0F, 0x51, 0x51, ANY_REG },		/* sqrtps and its kin */
	{ MAP_0F, 0x5e, 0x5e, ANY_REG },		/* divps and its kin */
};

/* With an operand in memory, these write it. */
static const struct opcodes stores[] = {
	{ MAP_ONE_BYTE, 0x80, 0x83, ANY_REG & ~BIT(7) },	/* arithmetic, but not cmp */
	{ MAP_ONE_BYTE, 0x88, 0x89, ANY_REG },			/* mov */
	{ MAP_ONE_BYTE, 0xc0, 0xc1, ANY_REG },			/* shifts */
	{ MAP_ONE_BYTE, 0xc6, 0xc7, ANY_REG },			/* mov of a constant */
	{ MAP_ONE_BYTE, 0xd0, 0xd3, ANY_REG },			/* shifts */
	{ MAP_ONE_BYTE, 0xd9, 0xd9, BIT(2) | BIT(3) },		/* fst, fstp */
	{ MAP_ONE_BYTE, 0xdb, 0xdb, BIT(2) | BIT(3) | BIT(7) },	/* fist, fistp, fstp */
	{ MAP_ONE_BYTE, 0xdd, 0xdd, BIT(2) | BIT(3) },		/* fst, fstp */
	{ MAP_ONE_BYTE, 0xf6, 0xf7, BIT(2) | BIT(3) },		/* not, neg */
	{ MAP_ONE_BYTE, 0xfe, 0xff, BIT(0) | BIT(1) },		/* inc, dec */
	{ MAP_0F, 0x11, 0x11, ANY_REG },			/* movups, movss, movsd */
	{ MAP_0F, 0x13, 0x13, ANY_REG },			/* movlps */
	{ MAP_0F, 0x17, 0x17, ANY_REG },			/* movhps */
	{ MAP_0F, 0x29, 0x29, ANY_REG },			/* movaps */
	{ MAP_0F, 0x2b, 0x2b, ANY_REG },			/* movntps */
	{ MAP_0F, 0x7e, 0x7f, ANY_REG },			/* movd, movdqa, movdqu */
	{ MAP_0F, 0x90, 0x9f, ANY_REG },			/* setcc */
	{ MAP_0F, 0xab, 0xab, ANY_REG },			/* bts */
	{ MAP_0F, 0xb0, 0xb1, ANY_REG },			/* cmpxchg */
	{ MAP_0F, 0xb3, 0xb3, ANY_REG },			/* btr */
	{ MAP_0F, 0xc0, 0xc1, ANY_REG },			/* xadd */
	{ MAP_0F, 0xc3, 0xc3, ANY_REG },			/* movnti */
	{ MAP_0F, 0xd6, 0xd6, ANY_REG },			/* movq */
	{ MAP_0F, 0xe7, 0xe7, ANY_REG },			/* movntdq */
	{ MAP_0F38, 0x2e, 0x2f, ANY_REG },			/* vmaskmovps */
	{ MAP_0F38, 0x8a, 0x8b, ANY_REG },			/* vcompressps */
	{ MAP_0F38, 0x8e, 0x8e, ANY_REG },			/* vpmaskmovd */
	{ MAP_0F38, 0xa0, 0xa3, ANY_REG },			/* vpscatterdd and its kin */
	{ MAP_0F3A, 0x14, 0x17, ANY_REG },			/* pextrb and its kin */
	{ MAP_0F3A, 0x19, 0x19, ANY_REG },			/* vextractf128 */
	{ MAP_0F3A, 0x1b, 0x1b, ANY_REG },			/* vextractf32x8 */
	{ MAP_0F3A, 0x39, 0x39, ANY_REG },			/* vextracti128 */
	{ MAP_0F3A, 0x3b, 0x3b, ANY_REG },			/* vextracti32x8 */
};

/* These have an address, and do not wait for what is there. */
static const struct opcodes no_access[] = {
	{ MAP_ONE_BYTE, 0x8d, 0x8d, ANY_REG },	/* lea */
	{ MAP_0F, 0x0d, 0x0d, ANY_REG },	/* prefetchw */
	{ MAP_0F, 0x18, 0x1f, ANY_REG },	/* prefetch, nop */
};

/* An opcode, however it was encoded. */
struct operation {
	u8 map, opcode, reg;
	bool in_memory;
};

static struct operation operation_of(struct insn *insn)
{
	struct operation op = {
		.opcode = insn->opcode.bytes[insn->opcode.nbytes - 1],
		.reg = X86_MODRM_REG(insn->modrm.value),
		.in_memory = insn->modrm.nbytes && X86_MODRM_MOD(insn->modrm.value) != 3,
	};

	if (insn_is_rex2(insn))
		op.map = insn_rex2_m_bit(insn) ? MAP_0F : MAP_ONE_BYTE;
	else if (insn->vex_prefix.nbytes)
		op.map = insn_vex_m_bits(insn);
	else if (insn->opcode.nbytes == 3)
		op.map = insn->opcode.bytes[1] == 0x38 ? MAP_0F38 : MAP_0F3A;
	else if (insn->opcode.nbytes == 2)
		op.map = MAP_0F;
	return op;
}

static bool is_among(struct operation op, const struct opcodes *table, size_t nr)
{
	for (size_t i = 0; i < nr; i++) {
		if (op.map == table[i].map && op.opcode >= table[i].first &&
		    op.opcode <= table[i].last && table[i].regs & BIT(op.reg))
			return true;
	}
	return false;
}

static bool is(struct operation op, u8 map, u8 first, u8 last)
{
	return op.map == map && op.opcode >= first && op.opcode <= last;
}

static bool has_prefix(const struct insn *insn, u8 prefix)
{
	for (size_t i = 0; i < ARRAY_SIZE(insn->prefixes.bytes); i++) {
		if (insn->prefixes.bytes[i] == prefix)
			return true;
	}
	return false;
}

static bool is_string(struct operation op)
{
	return is(op, MAP_ONE_BYTE, 0xa4, 0xa7) || is(op, MAP_ONE_BYTE, 0xaa, 0xaf);
}

static bool writes_operand(struct insn *insn, struct operation op)
{
	/* add, or, adc, sbb, and, sub and xor are eight apart, and each starts with "Eb,Gb". */
	if (is(op, MAP_ONE_BYTE, 0x00, 0x37))
		return op.opcode % 8 < 2;
	/* With F3, this one is the movq that loads. */
	if (is(op, MAP_0F, 0x7e, 0x7e) && insn_last_prefix_id(insn) == INAT_PFX_REPE)
		return false;
	return is_among(op, stores, ARRAY_SIZE(stores));
}

static enum instruction_kind kind_of(struct insn *insn, struct operation op)
{
	bool exchange = is(op, MAP_ONE_BYTE, 0x86, 0x87) && op.in_memory;
	bool mfence = is(op, MAP_0F, 0xae, 0xae) && op.reg == 6 && !op.in_memory;

	if (has_prefix(insn, PREFIX_LOCK) || exchange || mfence)
		return INSTRUCTION__ATOMIC;
	if (is_among(op, divides, ARRAY_SIZE(divides)))
		return INSTRUCTION__DIVIDE;
	/* movs, stos and push; then the other string instructions, and pop. */
	if (is(op, MAP_ONE_BYTE, 0xa4, 0xa5) || is(op, MAP_ONE_BYTE, 0xaa, 0xab) ||
	    is(op, MAP_ONE_BYTE, 0x50, 0x57))
		return INSTRUCTION__STORE;
	if (is_string(op) || is(op, MAP_ONE_BYTE, 0x58, 0x5f))
		return INSTRUCTION__LOAD;
	if (!op.in_memory || is_among(op, no_access, ARRAY_SIZE(no_access)))
		return INSTRUCTION__OTHER;
	if (writes_operand(insn, op))
		return INSTRUCTION__STORE;
	return INSTRUCTION__LOAD;
}

static void mark_entered(struct instructions *insns, u64 offset)
{
	if (offset < insns->size)
		insns->marks[offset] |= MARK_ENTERED;
}

int instructions__decode(struct instructions *insns, const u8 *code, size_t size, bool is_64_bit)
{
	enum insn_mode mode = is_64_bit ? INSN_MODE_64 : INSN_MODE_32;
	struct intel_pt_insn flow;
	struct insn insn;

	insns->marks = calloc(size ?: 1, 1);
	insns->size = insns->marks ? size : 0;
	if (!insns->marks)
		return -ENOMEM;
	mark_entered(insns, 0);
	for (size_t at = 0; at < size; at += insn.length) {
		int left = min_t(size_t, size - at, MAX_INSN_SIZE);
		struct operation op;

		if (insn_decode(&insn, code + at, left, mode) ||
		    intel_pt_get_insn(code + at, left, is_64_bit, &flow))
			break;
		op = operation_of(&insn);
		insns->marks[at] |= MARK_START;
		if (is_string(op) &&
		    (has_prefix(&insn, PREFIX_REP) || has_prefix(&insn, PREFIX_REPNE)))
			insns->marks[at] |= MARK_REPEATS;
		if (flow.op == INTEL_PT_OP_SYSCALL)
			insns->marks[at] |= INSTRUCTION__SYSCALL;
		else if (flow.branch == INTEL_PT_BR_NO_BRANCH)
			insns->marks[at] |= kind_of(&insn, op);
		else
			mark_entered(insns, at + insn.length);
		if (flow.branch == INTEL_PT_BR_CONDITIONAL ||
		    flow.branch == INTEL_PT_BR_UNCONDITIONAL)
			mark_entered(insns, at + insn.length + flow.rel);
	}
	return 0;
}

int instructions__read(struct instructions *insns, struct dso *dso, const struct symbol *sym)
{
	size_t size = symbol__size(sym);
	u16 machine;
	int err = 0;
	u8 *code;

	*insns = (struct instructions){};
	if (dso__kernel(dso) || is_perf_pid_map_name(dso__long_name(dso)) || !size ||
	    size > MAX_FUNCTION_SIZE)
		return 0;
	machine = dso__e_machine(dso, /*machine=*/NULL, /*e_flags=*/NULL);
	if (machine != EM_X86_64 && machine != EM_386)
		return 0;
	code = malloc(size);
	if (!code)
		return -ENOMEM;
	if (dso__data_read_offset(dso, /*machine=*/NULL, sym->start, code, size) == (ssize_t)size)
		err = instructions__decode(insns, code, size, machine == EM_X86_64);
	free(code);
	return err;
}

void instructions__exit(struct instructions *insns)
{
	zfree(&insns->marks);
	insns->size = 0;
}

enum instruction_kind instructions__waited_for(const struct instructions *insns, u64 *offset)
{
	u8 mark = *offset < insns->size ? insns->marks[*offset] : 0;

	if (!(mark & MARK_START))
		return INSTRUCTION__OTHER;
	if (mark & MARK_REPEATS)
		return mark & MARK_KIND;
	if (mark & MARK_ENTERED)
		return INSTRUCTION__AFTER_JUMP;
	do {
		mark = insns->marks[--*offset];
	} while (!(mark & MARK_START));
	return mark & MARK_KIND;
}

const char *instruction_kind__name(enum instruction_kind kind)
{
	static const char * const names[INSTRUCTION__NR_KINDS] = {
		[INSTRUCTION__LOAD] = "load",
		[INSTRUCTION__STORE] = "store",
		[INSTRUCTION__DIVIDE] = "divide",
		[INSTRUCTION__ATOMIC] = "atomic",
		[INSTRUCTION__AFTER_JUMP] = "after-jump",
	};

	return names[kind];
}
