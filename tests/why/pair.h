/* SPDX-License-Identifier: GPL-2.0 */
/* What the pairs in C and C++ share. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <pthread.h>
#include <sched.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <linux/types.h>

/* NOINLINE comes from the command line. With the value in a register, a branch stays a branch. */
#define KEEP(value) ({ __asm__ volatile("" : "+r"(value)); })
/* And with this, a store stays a store. */
#define KEEP_STORES() ({ __asm__ volatile("" ::: "memory"); })

static inline __u64 next_random(void)
{
	static __u64 state = 88172645463325252;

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

/* Call @work with 0 and with 1, on two CPUs: the scheduler may leave both threads on one. */
static inline void on_two_threads(void *(*work)(void *))
{
	cpu_set_t allowed, one;
	pthread_t threads[2];
	int cpu = 0;

	sched_getaffinity(0, sizeof(allowed), &allowed);
	for (long i = 0; i < 2; i++) {
		while (!CPU_ISSET(cpu % CPU_SETSIZE, &allowed))
			cpu++;
		CPU_ZERO(&one);
		CPU_SET(cpu % CPU_SETSIZE, &one);
		cpu++;
		sched_setaffinity(0, sizeof(one), &one);
		pthread_create(&threads[i], NULL, work, (void *)i);
	}
	pthread_join(threads[0], NULL);
	pthread_join(threads[1], NULL);
}
