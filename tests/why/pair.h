/* SPDX-License-Identifier: GPL-2.0 */
/* What the pairs in C and C++ share. */
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#define NOINLINE __attribute__((noinline))
/* The compiler must have the value in a register here: it keeps a branch, and vectorizes nothing. */
#define KEEP(value) __asm__ volatile("" : "+r"(value))

static inline uint64_t next_random(void)
{
	static uint64_t state = 88172645463325252;

	state ^= state << 13;
	state ^= state >> 7;
	state ^= state << 17;
	return state;
}

/* Zeroed memory whose page faults are few, and over. */
static inline void *memory(size_t size)
{
	void *start = aligned_alloc(2 << 20, (size | ((2 << 20) - 1)) + 1);

	madvise(start, size, MADV_HUGEPAGE);
	return memset(start, 0, size);
}

/* Call @work with 0 and with 1, on two threads. */
static inline void on_two_threads(void *(*work)(void *))
{
	pthread_t other;

	pthread_create(&other, NULL, work, (void *)1);
	work(NULL);
	pthread_join(other, NULL);
}
