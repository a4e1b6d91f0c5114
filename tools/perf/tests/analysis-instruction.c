// SPDX-License-Identifier: GPL-2.0
#include <string.h>
#include <linux/kernel.h>

#include "analysis/symbols/instruction.h"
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
		u64 offset = 1 + cases[i].size, expected = 1;
		enum instruction_kind kind;
		struct instructions insns;
		u8 code[32];

		if (cases[i].kind == INSTRUCTION__AFTER_JUMP)
			expected = offset;
		memset(code, NOP, sizeof(code));
		memcpy(code + 1, cases[i].code, cases[i].size);
		TEST_ASSERT_VAL("decode", !instructions__decode(&insns, code, sizeof(code), true));
		kind = instructions__waited_for(&insns, &offset);
		instructions__exit(&insns);
		TEST_ASSERT_VAL(cases[i].text, kind == cases[i].kind);
		TEST_ASSERT_VAL(cases[i].text, offset == expected);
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
		/* Inside an instruction, and past the end. */
		{ 3, 3, INSTRUCTION__OTHER },
		{ 13, 13, INSTRUCTION__OTHER },
	};
	struct instructions insns;
	bool right = true;

	TEST_ASSERT_VAL("decode", !instructions__decode(&insns, code, sizeof(code), true));
	for (size_t i = 0; i < ARRAY_SIZE(samples); i++) {
		u64 offset = samples[i].sampled;

		right &= instructions__waited_for(&insns, &offset) == samples[i].kind;
		right &= offset == samples[i].charged;
	}
	instructions__exit(&insns);
	return right ? TEST_OK : TEST_FAIL;
}

static struct test_case cases__analysis_instruction[] = {
	{ .name = "kinds", .desc = "Kinds", .run_case = test_kinds },
	{ .name = "flow", .desc = "Jumps and repeats", .run_case = test_flow },
	{}
};

struct test_suite suite__analysis_instruction = {
	.desc = "Stat analysis: the instruction before a sample",
	.test_cases = cases__analysis_instruction,
};
