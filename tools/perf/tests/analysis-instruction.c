// SPDX-License-Identifier: GPL-2.0
#include <elf.h>
#include <stdlib.h>
#include <string.h>
#include <linux/kernel.h>

#include "../../arch/x86/include/uapi/asm/perf_regs.h"
#include "analysis/symbols/instruction.h"
#include "sample.h"
#include "tests.h"

#define NOP 0x90
#define CODE(text, kind, code) { text, INSTRUCTION__##kind, code, sizeof(code) - 1 }

/* The bytes are those of GNU as. */
static const struct {
	const char *text;
	enum instruction_kind kind;
	const char *code;
	size_t size;
} cases[] = {
	CODE("mov (%rax),%rax", LOAD, "\x48\x8b\x00"),
	CODE("add 8(%rdi,%rcx,8),%rdx", LOAD, "\x48\x03\x54\xcf\x08"),
	CODE("cmp %eax,(%rdi)", LOAD, "\x39\x07"),
	CODE("cmpl $1,(%rdi)", LOAD, "\x83\x3f\x01"),
	CODE("movzbl (%rdi),%eax", LOAD, "\x0f\xb6\x07"),
	CODE("movq (%rdi),%xmm0", LOAD, "\xf3\x0f\x7e\x07"),
	CODE("vmovdqu (%rdi),%ymm0", LOAD, "\xc5\xfe\x6f\x07"),
	CODE("vfmadd231ps (%rdi),%ymm1,%ymm2", LOAD, "\xc4\xe2\x75\xb8\x17"),
	CODE("vmovups (%rdi),%zmm0", LOAD, "\x62\xf1\x7c\x48\x10\x07"),
	CODE("pop %rbx", LOAD, "\x5b"),
	CODE("mov %rax,(%rdi)", STORE, "\x48\x89\x07"),
	CODE("addl $1,(%rdi,%rax,4)", STORE, "\x83\x04\x87\x01"),
	CODE("xor %al,(%rdi)", STORE, "\x30\x07"),
	CODE("incq (%rdi)", STORE, "\x48\xff\x07"),
	CODE("movd %xmm0,(%rdi)", STORE, "\x66\x0f\x7e\x07"),
	CODE("vmovups %ymm0,(%rdi)", STORE, "\xc5\xfc\x11\x07"),
	CODE("vmovdqu64 %zmm0,(%rdi)", STORE, "\x62\xf1\xfe\x48\x7f\x07"),
	CODE("vextracti128 $1,%ymm0,(%rdi)", STORE, "\xc4\xe3\x7d\x39\x07\x01"),
	CODE("div %rcx", DIVIDE, "\x48\xf7\xf1"),
	CODE("idivl (%rdi)", DIVIDE, "\xf7\x3f"),
	CODE("divsd %xmm1,%xmm0", DIVIDE, "\xf2\x0f\x5e\xc1"),
	CODE("vdivps %ymm1,%ymm2,%ymm0", DIVIDE, "\xc5\xec\x5e\xc1"),
	CODE("sqrtsd %xmm1,%xmm0", DIVIDE, "\xf2\x0f\x51\xc1"),
	CODE("lock xadd %eax,(%rdi)", ATOMIC, "\xf0\x0f\xc1\x07"),
	CODE("lock incq (%rdi)", ATOMIC, "\xf0\x48\xff\x07"),
	CODE("xchg %eax,(%rdi)", ATOMIC, "\x87\x07"),
	CODE("mfence", ATOMIC, "\x0f\xae\xf0"),
	CODE("lea 8(%rdi),%rax", OTHER, "\x48\x8d\x47\x08"),
	CODE("nopl 0(%rax,%rax,1)", OTHER, "\x0f\x1f\x04\x00"),
	CODE("prefetcht0 (%rdi)", OTHER, "\x0f\x18\x0f"),
	CODE("mul %rcx", OTHER, "\x48\xf7\xe1"),
	CODE("xchg %ebx,%ecx", OTHER, "\x87\xd9"),
	CODE("call *%rax", AFTER_JUMP, "\xff\xd0"),
	CODE("jmp *(%rax)", AFTER_JUMP, "\xff\x20"),
	CODE("ret", AFTER_JUMP, "\xc3"),
	CODE("syscall", SYSCALL, "\x0f\x05"),
};

static int test_kinds(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		int at = 2, expected = 1 + (cases[i].kind == INSTRUCTION__AFTER_JUMP);
		enum instruction_kind kind;
		struct instructions insns;
		u8 code[32];

		memset(code, NOP, sizeof(code));
		memcpy(code + 1, cases[i].code, cases[i].size);
		instructions__decode(&insns, code, 1 + cases[i].size + 1, EM_X86_64);
		TEST_ASSERT_EQUAL(cases[i].text, insns.nr, 3);
		kind = instructions__waited_for(&insns, &at);
		free(insns.at);
		TEST_ASSERT_VAL(cases[i].text, kind == cases[i].kind);
		TEST_ASSERT_VAL(cases[i].text, at == expected);
	}
	return TEST_OK;
}

static int test_flow(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	static const u8 code[] = {
		0x8b, 0x17,		/*  0: mov (%rdi),%edx */
		0x48, 0x8b, 0x00,	/*  2: mov (%rax),%rax */
		0x83, 0xea, 0x01,	/*  5: sub $1,%edx */
		0x75, 0xf8,		/*  8: jne 2 */
		0xf3, 0xaa,		/* 10: rep stos */
		0xc3,			/* 12: ret */
		0x0f, 0x1f, 0x00,	/* 13: nopl (%rax) */
		0xc3,			/* 16: ret */
	};
	static const struct {
		u64 sampled, charged;
		enum instruction_kind kind;
	} samples[] = {
		{ 0, 0, INSTRUCTION__AFTER_JUMP },
		/* A load is above it, but so may the jump have been. */
		{ 2, 2, INSTRUCTION__AFTER_JUMP },
		{ 5, 2, INSTRUCTION__LOAD },
		{ 8, 5, INSTRUCTION__OTHER },
		{ 10, 10, INSTRUCTION__STORE },
		/* Not the padding above it. */
		{ 16, 16, INSTRUCTION__AFTER_JUMP },
	};
	struct instructions insns;
	bool right = true;

	instructions__decode(&insns, code, sizeof(code), EM_X86_64);
	for (size_t i = 0; i < ARRAY_SIZE(samples); i++) {
		int at = instructions__find(&insns, samples[i].sampled);

		right &= instructions__waited_for(&insns, &at) == samples[i].kind;
		right &= insns.at[at].offset == samples[i].charged;
	}
	right &= instructions__find(&insns, sizeof(code)) == -1;
	free(insns.at);
	return right ? TEST_OK : TEST_FAIL;
}

/* Each register holds a value of its own, and the function is at START. */
#define REG(name)	(0x1000ULL << PERF_REG_X86_##name)
#define START		0x400000
#define ACCESS(text, address, width, clobbers, code) \
	{ text, address, width, clobbers, code, sizeof(code) - 1 }

static const struct {
	const char *text;
	u64 address;
	int width;
	bool clobbers;
	const char *code;
	size_t size;
} accesses[] = {
	ACCESS("mov (%rax),%rax", REG(AX), 8, true, "\x48\x8b\x00"),
	ACCESS("mov %rax,(%rax)", REG(AX), 8, false, "\x48\x89\x00"),
	ACCESS("cmp (%rcx),%ecx", REG(CX), 8, false, "\x3b\x09"),
	ACCESS("add -8(%rdi,%rcx,8),%rdx", REG(DI) + 8 * REG(CX) - 8, 8, false,
	       "\x48\x03\x54\xcf\xf8"),
	ACCESS("mov (%r13,%r12,2),%r12", REG(R13) + 2 * REG(R12), 8, true, "\x4f\x8b\x64\x65\x00"),
	ACCESS("mov 64(,%rbx,4),%eax", 4 * REG(BX) + 64, 8, false, "\x8b\x04\x9d\x40\0\0\0"),
	ACCESS("mov 8(%rsp),%eax", REG(SP) + 8, 8, false, "\x8b\x44\x24\x08"),
	ACCESS("incl 16(%rip)", START + 6 + 16, 8, false, "\xff\x05\x10\0\0\0"),
	ACCESS("addsd (%rax),%xmm0", REG(AX), 8, false, "\xf2\x0f\x58\x00"),
	ACCESS("movdqu (%rsi),%xmm0", REG(SI), 16, false, "\xf3\x0f\x6f\x06"),
	ACCESS("vmovdqu (%r8,%r9),%ymm0", REG(R8) + REG(R9), 32, false, "\xc4\x81\x7e\x6f\x04\x08"),
	ACCESS("vmovups (%rdi),%zmm0", REG(DI), 64, false, "\x62\xf1\x7c\x48\x10\x07"),
	ACCESS("call *8(%rax)", REG(AX) + 8, 8, false, "\xff\x50\x08"),
	ACCESS("jmp *%r12", REG(R12), 8, false, "\x41\xff\xe4"),
	ACCESS("mov %fs:40,%rax", 0, 8, false, "\x64\x48\x8b\x04\x25\x28\0\0\0"),
};

static int test_addresses(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	u64 values[PERF_REG_X86_64_MAX];
	struct regs_dump regs = { .mask = (1 << PERF_REG_X86_64_MAX) - 1, .regs = values };

	for (int i = 0; i < PERF_REG_X86_64_MAX; i++)
		values[i] = 0x1000ULL << i;
	for (size_t i = 0; i < ARRAY_SIZE(accesses); i++) {
		struct instructions insns;
		struct instruction insn;
		u64 address;

		instructions__decode(&insns, (const u8 *)accesses[i].code, accesses[i].size,
				     EM_X86_64);
		TEST_ASSERT_EQUAL(accesses[i].text, insns.nr, 1);
		insn = *insns.at;
		free(insns.at);
		if (!instruction__address(&insn, &regs, START, &address))
			address = 0;
		TEST_ASSERT_VAL(accesses[i].text, address == accesses[i].address);
		TEST_ASSERT_EQUAL(accesses[i].text, insn.width, accesses[i].width);
		TEST_ASSERT_EQUAL(accesses[i].text, !!(insn.results & instruction__inputs(&insn)),
				  accesses[i].clobbers);
	}
	return TEST_OK;
}

static int test_conditions(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	/* The flags after a cmp of bytes, and which of jo (0x70) to jg (0x7f) are then taken. */
	static const struct {
		const char *text;
		u64 flags;
		const char *taken;
	} compared[] = {
		{ "1 with 1", 0x044, "-y-yy-y--yy--yy-" },
		{ "1 with 2", 0x085, "-yy--yy-y-y-y-y-" },
		{ "2 with 1", 0x000, "-y-y-y-y-y-y-y-y" },
		{ "-128 with 1", 0x800, "y--y-y-y-y-yy-y-" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(compared) * 16; i++) {
		u64 flags = compared[i / 16].flags;
		struct regs_dump regs = { .mask = 1 << PERF_REG_X86_FLAGS, .regs = &flags };
		u8 code[] = { 0x70 + i % 16, 0 };
		struct instructions insns;
		bool taken;

		instructions__decode(&insns, code, sizeof(code), EM_X86_64);
		taken = instruction__is_taken(insns.at, &regs);
		free(insns.at);
		TEST_ASSERT_VAL(compared[i / 16].text,
				taken == (compared[i / 16].taken[i % 16] == 'y'));
	}
	return TEST_OK;
}

static struct test_case cases__analysis_instruction[] = {
	{ .name = "kinds", .desc = "Kinds", .run_case = test_kinds },
	{ .name = "flow", .desc = "Jumps and repeats", .run_case = test_flow },
	{ .name = "addresses", .desc = "Addresses", .run_case = test_addresses },
	{ .name = "conditions", .desc = "Conditions", .run_case = test_conditions },
	{}
};

struct test_suite suite__analysis_instruction = {
	.desc = "Stat analysis: the instruction before a sample",
	.test_cases = cases__analysis_instruction,
};
