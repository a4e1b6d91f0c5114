// SPDX-License-Identifier: GPL-2.0
/* The opcodes are those of tools/arch/x86/lib/x86-opcode-map.txt. */
#include "analysis/symbols/instruction.h"

#include <elf.h>
#include <linux/bits.h>
#include <linux/kernel.h>

#include "../../../../arch/x86/include/asm/insn.h"
#include "../../../../arch/x86/include/uapi/asm/perf_regs.h"
#include "analysis/base/alloc.h"
#include "analysis/base/index.h"
#include "analysis/symbols/stacks.h"
#include "intel-pt-decoder/intel-pt-insn-decoder.h"
#include "util/perf_regs.h"

/* No compiler makes a longer function: this is a symbol that has no size of its own. */
#define MAX_FUNCTION_SIZE	(4 << 20)

#define PREFIX_FS	0x64
#define PREFIX_GS	0x65
#define PREFIX_LOCK	0xf0
#define PREFIX_REPNE	0xf2
#define PREFIX_REP	0xf3

enum { MAP_ONE_BYTE, MAP_0F, MAP_0F38, MAP_0F3A };

/* Values of ModRM's reg field, as bits. */
#define ANY_REG		0xff
#define DIVISIONS	(BIT(6) | BIT(7))

/* The opcodes @first to @last of a @map, with one of @regs. An empty row ends a table. */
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
	{}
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
	{}
};

/* These have an address, and do not wait for what is there. */
static const struct opcodes no_access[] = {
	{ MAP_ONE_BYTE, 0x8d, 0x8d, ANY_REG },	/* lea */
	{ MAP_0F, 0x0d, 0x0d, ANY_REG },	/* prefetchw */
	{ MAP_0F, 0x18, 0x1f, ANY_REG },	/* prefetch, nop */
	{}
};

/* These leave nothing but flags. */
static const struct opcodes compares[] = {
	{ MAP_ONE_BYTE, 0x38, 0x3d, ANY_REG },	/* cmp */
	{ MAP_ONE_BYTE, 0x80, 0x83, BIT(7) },
	{ MAP_ONE_BYTE, 0x84, 0x85, ANY_REG },	/* test */
	{ MAP_ONE_BYTE, 0xa8, 0xa9, ANY_REG },
	{ MAP_ONE_BYTE, 0xf6, 0xf7, BIT(0) },
	{}
};

/* These add to a register, or subtract from it. */
static const struct opcodes steps[] = {
	{ MAP_ONE_BYTE, 0x01, 0x05, ANY_REG },
	{ MAP_ONE_BYTE, 0x29, 0x2d, ANY_REG },
	{ MAP_ONE_BYTE, 0x81, 0x83, BIT(0) | BIT(5) },
	{ MAP_ONE_BYTE, 0xff, 0xff, BIT(0) | BIT(1) },
	{}
};

/* These work in vector registers. */
static const struct opcodes vectors[] = {
	{ MAP_0F, 0x10, 0x17, ANY_REG },
	{ MAP_0F, 0x28, 0x2b, ANY_REG },
	{ MAP_0F, 0x51, 0x7f, ANY_REG },
	{ MAP_0F, 0xd0, 0xfe, ANY_REG },
	{ MAP_0F38, 0x00, 0xdf, ANY_REG },
	{ MAP_0F3A, 0x00, 0xdf, ANY_REG },
	{}
};

/* Those of them with which scalar code too moves, clears and masks whole registers. */
static const struct opcodes vector_moves[] = {
	{ MAP_0F, 0x28, 0x29, ANY_REG },
	{ MAP_0F, 0x54, 0x57, ANY_REG },
	{ MAP_0F, 0x6e, 0x6f, ANY_REG },
	{ MAP_0F, 0x7e, 0x7e, ANY_REG },
	{ MAP_0F, 0xef, 0xef, ANY_REG },
	{}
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

static bool is_among(struct operation op, const struct opcodes *table)
{
	for (int i = 0; table[i].regs; i++) {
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
	return is_among(op, stores);
}

static enum instruction_kind kind_of(struct insn *insn, struct operation op)
{
	bool exchange = is(op, MAP_ONE_BYTE, 0x86, 0x87) && op.in_memory;
	bool mfence = is(op, MAP_0F, 0xae, 0xae) && op.reg == 6 && !op.in_memory;

	if (has_prefix(insn, PREFIX_LOCK) || exchange || mfence)
		return INSTRUCTION__ATOMIC;
	if (is_among(op, divides))
		return INSTRUCTION__DIVIDE;
	/* movs, stos and push; then the other string instructions, and pop. */
	if (is(op, MAP_ONE_BYTE, 0xa4, 0xa5) || is(op, MAP_ONE_BYTE, 0xaa, 0xab) ||
	    is(op, MAP_ONE_BYTE, 0x50, 0x57))
		return INSTRUCTION__STORE;
	if (is_string(op) || is(op, MAP_ONE_BYTE, 0x58, 0x5f))
		return INSTRUCTION__LOAD;
	if (!op.in_memory || is_among(op, no_access))
		return INSTRUCTION__OTHER;
	if (writes_operand(insn, op))
		return INSTRUCTION__STORE;
	return INSTRUCTION__LOAD;
}

/* From the number in an instruction to perf's. */
static int register_of(int low_bits, bool extended)
{
	static const u8 first_eight[] = {
		PERF_REG_X86_AX, PERF_REG_X86_CX, PERF_REG_X86_DX, PERF_REG_X86_BX,
		PERF_REG_X86_SP, PERF_REG_X86_BP, PERF_REG_X86_SI, PERF_REG_X86_DI,
	};

	return extended ? PERF_REG_X86_R8 + low_bits : first_eight[low_bits];
}

/* The bits R, X and B, where a REX prefix has them. VEX and EVEX have them inverted. */
static u8 rex_of(const struct insn *insn)
{
	u8 inverted = ~insn->vex_prefix.bytes[1];

	if (!insn->vex_prefix.nbytes)
		return insn->rex_prefix.bytes[0];
	return (inverted >> 5) & (insn->vex_prefix.nbytes == 2 ? 4 : 7);
}

/* How many bytes it works on, as far as that tells vectors from scalars. */
static int width_of(struct insn *insn, struct operation op)
{
	/* movss, addsd and so on; and the odd ones among the fused multiplications. */
	if (is(op, MAP_0F, 0x10, 0x5f) && insn_last_prefix_id(insn) >= INAT_PFX_REPE)
		return sizeof(u64);
	if (is(op, MAP_0F38, 0x98, 0xbf) && (op.opcode & 9) == 9)
		return sizeof(u64);
	if (!is_among(op, vectors) || (is_among(op, vector_moves) && !op.in_memory))
		return sizeof(u64);
	if (insn_is_evex(insn))
		return 16 << ((insn->vex_prefix.bytes[3] >> 5) & 3);
	if (insn->vex_prefix.nbytes)
		return X86_VEX_L(insn->vex_prefix.bytes[insn->vex_prefix.nbytes - 1]) ? 32 : 16;
	return 16;
}

static void decode_operand(struct instruction *to, struct insn *insn, struct operation op)
{
	int rm = X86_MODRM_RM(insn->modrm.value), sib = insn->sib.value;
	bool gathers = is(op, MAP_0F38, 0x90, 0x93) || is(op, MAP_0F38, 0xa0, 0xa3);
	struct operand *operand = &to->operand;
	u8 rex = rex_of(insn);

	*operand = (struct operand){ insn->displacement.value, NO_REGISTER, NO_REGISTER, 0 };
	/* A sample has neither the segments' bases, nor the registers of vectors and of APX. */
	if (!insn->modrm.nbytes || insn->addr_bytes != 8 || gathers || insn_is_rex2(insn) ||
	    has_prefix(insn, PREFIX_FS) || has_prefix(insn, PREFIX_GS))
		return;
	/* EVEX scales a short displacement by a size that differs from opcode to opcode. */
	if (insn_is_evex(insn) && insn->displacement.nbytes == 1)
		operand->offset = 0;
	to->has_address = op.in_memory;
	if (insn_rip_relative(insn)) {
		operand->base = FUNCTION_START;
		operand->offset += to->offset + insn->length;
	} else if (!insn->sib.nbytes) {
		operand->base = register_of(rm, X86_REX_B(rex));
	} else {
		if (X86_SIB_BASE(sib) != 5 || X86_MODRM_MOD(insn->modrm.value))
			operand->base = register_of(X86_SIB_BASE(sib), X86_REX_B(rex));
		if (X86_SIB_INDEX(sib) != 4 || X86_REX_X(rex))
			operand->index = register_of(X86_SIB_INDEX(sib), X86_REX_X(rex));
		operand->shift = X86_SIB_SCALE(sib);
	}
}

/* The registers that it writes. That is exact for the common ones, and errs towards more. */
static u32 results_of(const struct instruction *decoded, struct insn *insn, struct operation op)
{
	u32 reg = BIT(register_of(op.reg, X86_REX_R(rex_of(insn))));
	u32 implied = BIT(PERF_REG_X86_AX) | BIT(PERF_REG_X86_DX);
	u32 rm = 0;

	if (decoded->is_idle || decoded->flow != FLOW__NEXT || is_among(op, vectors))
		return 0;
	if (!insn->modrm.nbytes && op.opcode < 0x40)
		return BIT(PERF_REG_X86_AX);
	if (!insn->modrm.nbytes)
		return implied | BIT(register_of(op.opcode % 8, X86_REX_B(rex_of(insn))));
	if (!op.in_memory)
		rm = BIT(register_of(X86_MODRM_RM(insn->modrm.value), X86_REX_B(rex_of(insn))));
	/* mul and div; then cmpxchg; then xchg and xadd. */
	if (is(op, MAP_ONE_BYTE, 0xf6, 0xf7) && op.reg >= 4)
		return implied;
	if (is(op, MAP_0F, 0xb0, 0xb1))
		return rm | BIT(PERF_REG_X86_AX);
	if (is(op, MAP_ONE_BYTE, 0x86, 0x87) || is(op, MAP_0F, 0xc0, 0xc1))
		return rm | reg;
	return writes_operand(insn, op) ? rm : reg;
}

static enum flow flow_of(const struct intel_pt_insn *flow)
{
	if (flow->branch == INTEL_PT_BR_NO_BRANCH || flow->op == INTEL_PT_OP_SYSCALL)
		return FLOW__NEXT;
	if (flow->branch == INTEL_PT_BR_CONDITIONAL)
		return FLOW__BRANCH;
	if (flow->op == INTEL_PT_OP_JMP)
		return FLOW__JUMP;
	return flow->op == INTEL_PT_OP_CALL ? FLOW__CALL : FLOW__RETURN;
}

static void decode(struct instruction *to, struct insn *insn, const struct intel_pt_insn *flow)
{
	struct operation op = operation_of(insn);
	bool is_nop = is(op, MAP_ONE_BYTE, 0x90, 0x90) || is(op, MAP_0F, 0x1f, 0x1f);

	to->flow = flow_of(flow);
	to->kind = flow->op == INTEL_PT_OP_SYSCALL ? INSTRUCTION__SYSCALL : kind_of(insn, op);
	to->width = width_of(insn, op);
	to->condition = flow->op == INTEL_PT_OP_JCC && op.opcode != 0xe3 ? op.opcode % 16 : -1;
	to->is_indirect = is(op, MAP_ONE_BYTE, 0xff, 0xff) && (op.reg == 2 || op.reg == 4);
	to->repeats = is_string(op) &&
		      (has_prefix(insn, PREFIX_REP) || has_prefix(insn, PREFIX_REPNE));
	to->is_pause = is_nop && has_prefix(insn, PREFIX_REP);
	to->is_idle = is_nop || is_among(op, compares);
	decode_operand(to, insn, op);
	to->results = results_of(to, insn, op);
	if (is(op, MAP_ONE_BYTE, 0x8d, 0x8d))
		to->is_step = to->results & instruction__inputs(to);
	else
		to->is_step = is_among(op, steps) && !op.in_memory;
	if (to->kind == INSTRUCTION__OTHER)
		to->has_address = false;
	/* An offset, until all are decoded. */
	to->target = -1;
	if (flow->branch == INTEL_PT_BR_CONDITIONAL || flow->branch == INTEL_PT_BR_UNCONDITIONAL)
		to->target = to->offset + insn->length + flow->rel;
}

int instructions__find(const struct instructions *insns, u64 offset)
{
	if (offset >= insns->size)
		return -1;
	return count_below(insns->at, insns->nr, offset, offset + 1) - 1;
}

static void link_jumps(struct instructions *insns)
{
	bool falls_in = true;

	for (int i = 0; i < insns->nr; i++) {
		struct instruction *insn = &insns->at[i];

		if (insn->target >= 0)
			insn->target = instructions__find(insns, insn->target);
		if (insn->target >= 0)
			insns->at[insn->target].is_entered = true;
	}
	for (int i = 0; i < insns->nr; i++) {
		struct instruction *insn = &insns->at[i];

		/* Padding, after which nothing but a jump comes in. */
		if (!falls_in && !insn->is_entered && insn->is_idle && !insn->is_pause &&
		    i + 1 < insns->nr && insn[1].offset % 8 == 0)
			continue;
		insn->is_case = !falls_in && !insn->is_entered;
		if (!i || !falls_in || insn[-1].flow != FLOW__NEXT)
			insn->is_entered = true;
		falls_in = insn->flow != FLOW__JUMP && insn->flow != FLOW__RETURN;
	}
}

void instructions__decode(struct instructions *insns, const u8 *code, size_t size, u16 machine)
{
	enum insn_mode mode = machine == EM_X86_64 ? INSN_MODE_64 : INSN_MODE_32;

	*insns = (struct instructions){};
	if (machine != EM_X86_64 && machine != EM_386)
		return;
	while (insns->size < size) {
		int left = min_t(size_t, size - insns->size, MAX_INSN_SIZE);
		struct intel_pt_insn flow;
		struct instruction *added;
		struct insn insn;

		if (insn_decode(&insn, code + insns->size, left, mode) ||
		    intel_pt_get_insn(code + insns->size, left, machine == EM_X86_64, &flow))
			break;
		added = array__add(insns->at, insns->nr);
		added->offset = insns->size;
		decode(added, &insn, &flow);
		insns->size += insn.length;
	}
	link_jumps(insns);
}

void instructions__read(struct instructions *insns, const struct module *module, u64 start, u64 end)
{
	size_t size = end - start > MAX_FUNCTION_SIZE ? 0 : end - start;
	u8 *code = must_alloc(size + 1, 1);
	/* Both classes have the machine at the same place. */
	Elf32_Ehdr header = {};

	module__read(module, 0, &header, sizeof(header));
	size = module__read(module, start, code, size);
	instructions__decode(insns, code, size, header.e_machine);
	free(code);
}

enum instruction_kind instructions__waited_for(const struct instructions *insns, int *at)
{
	if (insns->at[*at].repeats)
		return insns->at[*at].kind;
	if (insns->at[*at].is_entered)
		return INSTRUCTION__AFTER_JUMP;
	return insns->at[--*at].kind;
}

u32 instruction__inputs(const struct instruction *insn)
{
	u32 inputs = 0;

	if (insn->operand.base >= 0)
		inputs |= BIT(insn->operand.base);
	if (insn->operand.index >= 0)
		inputs |= BIT(insn->operand.index);
	return inputs;
}

bool instruction__address(const struct instruction *insn, struct regs_dump *regs, u64 start,
			  u64 *address)
{
	const struct operand *operand = &insn->operand;
	u64 base = operand->base == FUNCTION_START ? start : 0, index = 0;

	if (operand->base >= 0 && perf_reg_value(&base, regs, operand->base))
		return false;
	if (operand->index >= 0 && perf_reg_value(&index, regs, operand->index))
		return false;
	*address = base + (index << operand->shift) + operand->offset;
	return insn->has_address || (insn->is_indirect && operand->base >= 0);
}

bool instruction__is_taken(const struct instruction *insn, struct regs_dump *regs)
{
	enum { CARRY = BIT(0), PARITY = BIT(2), ZERO = BIT(6), SIGN = BIT(7), OVERFLOW = BIT(11) };
	/* No flag of the CPU's: the sign differs from the overflow. */
	enum { LESS = BIT(30) };
	/* jo, jb, je, jbe, js, jp, jl and jle. Each is followed by its opposite. */
	static const int taken_on[] = {
		OVERFLOW, CARRY, ZERO, CARRY | ZERO, SIGN, PARITY, LESS, LESS | ZERO,
	};
	u64 flags = 0;

	perf_reg_value(&flags, regs, PERF_REG_X86_FLAGS);
	if (!(flags & SIGN) != !(flags & OVERFLOW))
		flags |= LESS;
	return !!(flags & taken_on[insn->condition / 2]) != insn->condition % 2;
}
