// SPDX-License-Identifier: GPL-2.0
/* What the stall and top-down metrics take for granted of a counter. */
#include <sched.h>

#include "kselftest_harness.h"
#include "pmu.h"
#include "workloads.h"

/* Rungs that fit a Skylake thread's four counters with one to spare. */
#define NR_RUNGS	3
/* More than any of these CPUs has counters, so that they must take turns. */
#define NR_COPIES	12
/*
 * Turns are a tick long, 10 ms at most, so in two seconds each copy gets over 60. The workload
 * is steady but for frequency changes and interrupts, which a quarter more than covers.
 */
#define MULTIPLEXING_MS		2000
#define MULTIPLEXING_TOLERANCE	0.25

TEST(ladder_never_rises)
{
	const __u64 events[NR_RUNGS] = {
		DSB_UOPS | CMASK(1), DSB_UOPS | CMASK(2), DSB_UOPS | CMASK(3),
	};
	double rungs[NR_RUNGS];

	if (this_cpu()->obstacle)
		SKIP(return, "%s", this_cpu()->obstacle);
	ASSERT_EQ(0, count_group("retiring", events, NR_RUNGS, rungs));

	/* They are on for the same cycles, so no tolerance is needed. */
	for (int i = 1; i < NR_RUNGS; i++)
		EXPECT_LE(rungs[i], rungs[i - 1]);
}

TEST(counts_survive_fork)
{
	int inherited, own;
	pid_t child;

	if (this_cpu()->obstacle)
		SKIP(return, "%s", this_cpu()->obstacle);
	inherited = counter_open(STALLS_TOTAL, -1, true);
	own = counter_open(STALLS_TOTAL, -1, false);
	ASSERT_GE(inherited, 0);
	ASSERT_GE(own, 0);
	counter_enable(inherited, true);
	counter_enable(own, true);
	child = fork();
	ASSERT_GE(child, 0);
	if (!child) {
		workload_run(workload_find("core"), 1000);
		_exit(0);
	}
	ASSERT_EQ(child, waitpid(child, NULL, 0));

	/* The parent only forks and waits: milliseconds, against the child's second. */
	EXPECT_GT(counter_scaled(inherited), 4 * counter_scaled(own));
}

TEST(counts_survive_migration)
{
	__u64 before = 0;
	cpu_set_t allowed;
	int cycles, stalls, visited = 0;

	if (this_cpu()->obstacle)
		SKIP(return, "%s", this_cpu()->obstacle);
	ASSERT_EQ(0, sched_getaffinity(0, sizeof(allowed), &allowed));
	if (CPU_COUNT(&allowed) < 2)
		SKIP(return, "only one CPU to run on");
	cycles = counter_open(CYCLES, -1, false);
	stalls = counter_open(STALLS_TOTAL, cycles, false);
	ASSERT_GE(stalls, 0);

	for (int cpu = 0; cpu < CPU_SETSIZE && visited < 8; cpu++) {
		cpu_set_t one;

		if (!CPU_ISSET(cpu, &allowed))
			continue;
		visited++;
		CPU_ZERO(&one);
		CPU_SET(cpu, &one);
		counter_enable(cycles, true);
		ASSERT_EQ(0, sched_setaffinity(0, sizeof(one), &one));
		workload_run(workload_find("core"), 50);
		counter_enable(cycles, false);

		/* A count lost in the move would not grow; one taken twice would pass cycles. */
		EXPECT_GT(counter_read(stalls).value, before);
		before = counter_read(stalls).value;
		EXPECT_LE(before, counter_read(cycles).value);
	}
}

TEST(counts_survive_multiplexing)
{
	int fds[NR_COPIES];
	double mean = 0;

	if (this_cpu()->obstacle)
		SKIP(return, "%s", this_cpu()->obstacle);
	for (int i = 0; i < NR_COPIES; i++) {
		fds[i] = counter_open(STALLS_TOTAL, -1, false);
		ASSERT_GE(fds[i], 0);
	}
	for (int i = 0; i < NR_COPIES; i++)
		counter_enable(fds[i], true);
	workload_run(workload_find("core"), MULTIPLEXING_MS);
	for (int i = 0; i < NR_COPIES; i++)
		counter_enable(fds[i], false);

	for (int i = 0; i < NR_COPIES; i++)
		mean += counter_scaled(fds[i]) / NR_COPIES;
	ASSERT_GT(mean, 0);
	for (int i = 0; i < NR_COPIES; i++) {
		EXPECT_LT(counter_read(fds[i]).running, counter_read(fds[i]).enabled);
		EXPECT_GT(counter_scaled(fds[i]), mean * (1 - MULTIPLEXING_TOLERANCE));
		EXPECT_LT(counter_scaled(fds[i]), mean * (1 + MULTIPLEXING_TOLERANCE));
	}
}

int main(int argc, char **argv)
{
	return run_tests(test_harness_run, this_cpu()->obstacle, argc, argv);
}
