// SPDX-License-Identifier: GPL-2.0
#include "workloads.h"

#include <linux/types.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <time.h>

#ifdef __x86_64__
/* Skylake's uop cache holds 18 uops for 32 bytes of code, which one-byte NOPs would overflow. */
#define NOP	"nopl 0x100(%%rax)"
#else
#define NOP	"nop"
#endif

#if defined(__aarch64__) || defined(__powerpc__)
#define JUMP	"b 1f"
#elif defined(__x86_64__)
#define JUMP	"jmp 1f"
#elif defined(__riscv)
#define JUMP	"j 1f"
#else
#define JUMP	NOP
#endif

/* 2 MiB with one jump to a line: far more than the instruction cache or the predictors hold. */
static void large_code(void)
{
	asm volatile(".rept 32768\n" JUMP "\n .balign 64\n 1:\n .endr");
}

/* A volatile asm statement cannot become a conditional move, so this stays a branch. */
static void random_branches(void)
{
	static __u64 seed = 1;
	__u64 state = seed;

	for (int i = 0; i < 3000; i++) {
		state ^= state << 13;
		state ^= state >> 7;
		state ^= state << 17;
		if (state & 1)
			asm volatile(NOP ::);
	}
	seed = state;
}

/* Of doubles: that is one uop of 13 cycles, where Skylake divides integers in microcode. */
static void dependent_divides(void)
{
	static double value = 1.7;

	for (int i = 0; i < 3000; i++)
		value = 3.1 / value;
	asm volatile("" :: "m" (value));
}

/* The NOPs fill slots that the ALUs cannot. Alone they would be stalls: they never execute. */
static void independent_adds(void)
{
	long a = 0, b = 0, c = 0, d = 0, step = 1;

	/* Some cores add a constant while they rename, without executing anything. */
	asm volatile("" : "+r" (step));
#pragma GCC unroll 8
	for (int i = 0; i < 16000; i++) {
		a += step;
		b += step;
		c += step;
		d += step;
		asm volatile(".rept 4\n" NOP "\n .endr" : "+r" (a), "+r" (b), "+r" (c), "+r" (d));
	}
}

#define LINE_SIZE	64
/* Far more than the part of a last-level cache that is near one core. */
#define CHASE_LINES	((1UL << 29) / LINE_SIZE)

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
	for (int i = 0; i < 1000; i++)
		position = position->next;
}

/* Three functions with a bottleneck each, that take turns after some ten microseconds. */
static void three_functions(void)
{
	void (*steps[])(void) = { random_branches, dependent_divides, independent_adds };

	/* Now no compiler knows what is called, so none can inline it. */
	asm volatile("" : "+m" (steps));
	for (int i = 0; i < 3; i++)
		steps[i]();
}

const struct workload workloads[] = {
	{ .name = "frontend", .step = large_code },
	{ .name = "speculation", .step = random_branches },
	{ .name = "core", .step = dependent_divides },
	{ .name = "retiring", .step = independent_adds },
	{ .name = "memory", .step = pointer_chase, .prepare = link_lines },
	{ .name = "three", .step = three_functions },
	{}
};

const struct workload *workload_find(const char *name)
{
	for (const struct workload *workload = workloads; workload->name; workload++) {
		if (strcmp(workload->name, name))
			continue;
		if (workload->prepare)
			workload->prepare();
		prctl(PR_SET_NAME, name);
		return workload;
	}
	return NULL;
}

void workload_run(const struct workload *workload, int milliseconds)
{
	clock_t end = clock() + milliseconds * (CLOCKS_PER_SEC / 1000);

	/* Reading the clock is a system call, which should be a small part of the time. */
	do {
		for (int i = 0; i < 30; i++)
			workload->step();
	} while (clock() < end);
}
