// SPDX-License-Identifier: GPL-2.0
#include "workloads.h"

#include <linux/types.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define LINE_SIZE	64
/* Far more than the part of a last-level cache that is near one core. */
#define CHASE_LINES	((1UL << 29) / LINE_SIZE)

static __u64 next_random(__u64 *state)
{
	*state ^= *state << 13;
	*state ^= *state >> 7;
	*state ^= *state << 17;
	return *state;
}

static struct line {
	struct line *next;
	char padding[LINE_SIZE - sizeof(void *)];
} *position;

/* Modulo a power of two, this generator visits every line once, in no order to prefetch by. */
static void link_lines(void)
{
	struct line *lines = malloc(CHASE_LINES * sizeof(*lines));

	if (!lines)
		abort();
	for (size_t i = 0; i < CHASE_LINES; i++)
		lines[i].next = &lines[(i * 1664525 + 1013904223) % CHASE_LINES];
	position = lines;
}

static void pointer_chase(void)
{
	for (int i = 0; i < 10000; i++)
		position = position->next;
}

#ifdef __x86_64__

/* Skylake's uop cache holds 18 uops for 32 bytes of code, which one-byte NOPs would overflow. */
#define LONG_NOP	"nopl 0x100(%%rax)\n"

/* 2 MiB with one jump to a line: far more than the instruction cache or the predictors hold. */
static void large_code(void)
{
	asm volatile(".rept 32768\n"
		     "jmp 1f\n"
		     ".balign 64\n"
		     "1:\n"
		     ".endr");
}

/* In assembly, or the compiler makes it a conditional move. */
static void random_branches(void)
{
	static __u64 state = 1;

	for (int i = 0; i < 2000; i++) {
		__u64 bits = next_random(&state);

		asm volatile(".rept 64\n"
			     "shr %0\n"
			     "jc 1f\n"
			     ".rept 3\n" LONG_NOP ".endr\n"
			     "1:\n"
			     ".endr" : "+r" (bits));
	}
}

static void dependent_divides(void)
{
	double value = 1.7;

	for (int i = 0; i < 10000; i++)
		asm volatile(".rept 16\n divsd %1, %0\n .endr" : "+x" (value) : "x" (1.0000001));
}

/* Nothing depends on anything, and the loop fits the uop cache. */
static void no_operations(void)
{
	for (int i = 0; i < 100000; i++)
		asm volatile(".rept 60\n nopl 0x0(%%rax,%%rax,1)\n .endr" ::);
}

/* Three functions with a bottleneck each, that take turns after some ten microseconds. */
static __attribute__((noipa)) void three_guess(void)
{
	static __u64 state = 1;

	for (int i = 0; i < 100; i++) {
		__u64 bits = state = state * 6364136223846793005 + 1442695040888963407;

		asm volatile(".rept 32\n shl %0\n jc 1f\n .rept 3\n" LONG_NOP ".endr\n 1:\n .endr"
			     : "+r" (bits));
	}
}

static __attribute__((noipa)) void three_divide(void)
{
	__u64 value = -1;

	for (int i = 0; i < 200; i++)
		asm volatile(".rept 8\n xor %%edx, %%edx\n div %1\n .endr"
			     : "+a" (value) : "r" (1UL) : "rdx");
}

static __attribute__((noipa)) void three_add(void)
{
	for (int i = 0; i < 5000; i++)
		asm volatile(".rept 8\n inc %%r8\n inc %%r9\n" LONG_NOP LONG_NOP ".endr"
			     ::: "r8", "r9");
}

#else

/* The same in C. */

#ifdef __riscv
#define JUMP		"j"
#else
#define JUMP		"b"
#endif

/* Not inlined, since a conditional branch may not reach across it. */
static __attribute__((noipa)) void large_code(void)
{
#if defined(__aarch64__) || defined(__powerpc__) || defined(__riscv)
	asm volatile(".rept 32768\n" JUMP " 1f\n .balign 64\n 1:\n .endr");
#else
	asm volatile(".rept 524288\n nop\n .endr");
#endif
}

static __always_inline void guess(int rounds)
{
	static __u64 state = 1;

	for (int i = 0; i < rounds; i++) {
		__u64 bits = next_random(&state);

#pragma GCC unroll 64
		for (int bit = 0; bit < 64; bit++) {
			if (bits >> bit & 1)
				asm volatile("nop");
		}
	}
}

static __always_inline void divide(int rounds)
{
	__u64 value = -1, one = 1;

	/* An empty asm statement keeps the compiler from knowing a value. */
	asm volatile("" : "+r" (one));
	for (int i = 0; i < rounds; i++) {
		value /= one;
		asm volatile("" : "+r" (value));
	}
}

static __always_inline void do_nothing(int rounds)
{
	for (int i = 0; i < rounds; i++)
		asm volatile(".rept 60\n nop\n .endr");
}

static void random_branches(void)
{
	guess(2000);
}

static void dependent_divides(void)
{
	divide(160000);
}

static void no_operations(void)
{
	do_nothing(100000);
}

static __attribute__((noipa)) void three_guess(void)
{
	guess(50);
}

static __attribute__((noipa)) void three_divide(void)
{
	divide(1600);
}

static __attribute__((noipa)) void three_add(void)
{
	do_nothing(2500);
}

#endif

static void three_functions(void)
{
	for (int i = 0; i < 30; i++) {
		three_guess();
		three_divide();
		three_add();
	}
}

const struct workload workloads[] = {
	{ "frontend", "frontend_bound frontend_stalled", NULL, large_code },
	{ "speculation", "bad_speculation slots_lost_misspeculation_fraction", NULL,
	  random_branches },
	{ "memory",
	  "memory_bound backend_bound_memory backend_bound_by_memory backend_mem_bound backend_memory resource_bound backend_bound backend_stalled",
	  link_lines, pointer_chase },
	{ "core",
	  "resource_bound core_bound backend_bound_cpu backend_bound_by_cpu backend_core_bound backend_core backend_bound backend_stalled",
	  NULL, dependent_divides },
	{ "retiring", "retiring retired_fraction", NULL, no_operations },
	{ "three", NULL, NULL, three_functions },
	{}
};

const struct workload *workload_find(const char *name)
{
	for (const struct workload *workload = workloads; workload->name; workload++) {
		if (strcmp(workload->name, name))
			continue;
		if (workload->prepare)
			workload->prepare();
		return workload;
	}
	return NULL;
}

void workload_run(const struct workload *workload, int milliseconds)
{
	clock_t end = clock() + milliseconds * (CLOCKS_PER_SEC / 1000);

	do {
		workload->step();
	} while (clock() < end);
}
