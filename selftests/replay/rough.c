// SPDX-License-Identifier: GPL-2.0
/*
 * The rough mode: no table of counts, but a seeded workload that is simulated tick by tick. It has
 * phases, threads and sleep, and may share its core or move between kinds of core. Groups take
 * turns as in the kernel, and each starts a little late. The true shares go to $REPLAY_TRUTH.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "constraints.h"
#include "counter.h"

#define TICK_NS		4e6	/* perf_event_mux_interval_ms at HZ=250 */
#define GHZ		3.0
#define XCLK_GHZ	0.024
#define NR_PHASES	3
#define MAX_SKEW_NS	10e3
#define IDLE_NS		2e3	/* of each tick, on a CPU that is nearly idle */
#define MAX_EVENTS	512

enum { FRONTEND, SPECULATION, BACKEND, RETIRING, NR_SHARES };

struct slice {
	const double *shares;
	double ns, cycles, slots, alone;
	bool atom;
};

/* By kind of core: the time on it, and the slots of each share. */
static struct {
	double ns, slots[NR_SHARES];
} truth[2];

/* splitmix64 of the seed and three numbers, from 0 to 1. */
static double chance(long a, long b, long c)
{
	__u64 x = table__get()->rough;

	for (int i = 0; i < 3; i++) {
		x += 0x9e3779b97f4a7c15 + (i == 0 ? a : i == 1 ? b : c);
		x = (x ^ x >> 30) * 0xbf58476d1ce4e5b9;
		x = (x ^ x >> 27) * 0x94d049bb133111eb;
		x ^= x >> 31;
	}
	return (x >> 11) / 0x1p53;
}

/* The phases of a program are variations on one mix, and an E-core has a mix of its own. */
static void choose_shares(double *shares, int phase, bool atom)
{
	double sum = 0;

	for (int i = 0; i < NR_SHARES; i++) {
		double base = chance(1, atom, i);

		shares[i] = (0.03 + base * base) * (0.4 + 1.2 * chance(2, phase, i));
		sum += shares[i];
	}
	for (int i = 0; i < NR_SHARES; i++)
		shares[i] /= sum;
}

static double amd_count(__u64 config, const struct slice *s)
{
	switch (config) {
	case 0x76: return s->cycles;
	case 0x1000001a0: return s->slots * s->shares[FRONTEND];
	case 0x100001ea0: return s->slots * s->shares[BACKEND];
	case 0x1000060a0: return s->cycles * table__get()->width - s->slots;
	case 0x7aa: return s->slots * (s->shares[RETIRING] + s->shares[SPECULATION]);
	case 0xc1: return s->slots * s->shares[RETIRING];
	default: return s->cycles * table__get()->other;
	}
}

static double arm_count(__u64 config, const struct slice *s)
{
	switch (config) {
	case ARM_CYCLES: return s->cycles;
	case 0x08: return s->slots * s->shares[RETIRING] * 0.9;
	case 0x23: return s->cycles * s->shares[FRONTEND];
	case 0x24: return s->cycles * s->shares[BACKEND];
	case 0x3a: return s->slots * s->shares[RETIRING];
	case 0x3b: return s->slots * (s->shares[RETIRING] + s->shares[SPECULATION]);
	case 0x3d: return s->slots * s->shares[BACKEND];
	case 0x3e: return s->slots * s->shares[FRONTEND];
	case 0x3f: return s->slots * (s->shares[FRONTEND] + s->shares[BACKEND]);
	/* The corrections: br_mis_pred and stall_frontend_flush. */
	case 0x10: case 0x8162: return 0;
	default: return s->cycles * table__get()->other;
	}
}

/* What an event counts in a slice of time, by the definitions of the formulas. */
static double count_of(const struct row *key, const struct slice *s)
{
	static const int parents[] = { RETIRING, SPECULATION, FRONTEND, BACKEND };
	/* A quarter of bad speculation is recovery from it. */
	double recovery = s->slots * s->shares[SPECULATION] / 4;

	if (key->type == MSR_TYPE)
		return s->ns * TSC_HZ / 1e9;
	if (key->type == PERF_TYPE_SOFTWARE)
		return key->config <= PERF_COUNT_SW_TASK_CLOCK ? s->ns : 0;
	if (is_arm())
		return arm_count(key->config, s) * (key->level == 'k' ? table__get()->kernel : 1);
	if (key->level == 'k')
		return key->config == (is_amd() ? 0x76 : 0x3c) ? s->cycles * table__get()->kernel :
								 0;
	if (key->config == 0xc0)
		return s->slots * s->shares[RETIRING] * 0.9;
	if (is_amd())
		return amd_count(key->config, s);
	switch (key->config) {
	case 0x3c: return s->cycles;
	case 0x3c | ANY_THREAD: return s->cycles * (1 + s->alone);
	case 0x300: return s->cycles * TSC_HZ / 1e9 / GHZ;
	case 0x13c: return s->cycles * XCLK_GHZ / GHZ;
	case 0x23c: return s->cycles * XCLK_GHZ / GHZ * s->alone;
	case SLOTS: case 0x1a4: return s->slots;
	case 0x8000: case 0x2c2: case 0xc2: return s->slots * s->shares[RETIRING];
	case 0x8100: case 0x73: return s->slots * s->shares[SPECULATION];
	case 0x8200: case 0x19c: case 0x71: return s->slots * s->shares[FRONTEND];
	case 0x8300: case 0x2a4: case 0x74: return s->slots * s->shares[BACKEND];
	case 0x10e: return s->slots * (s->shares[RETIRING] + s->shares[SPECULATION]) - recovery;
	case 0x10d: case 0x100030d: return recovery / table__get()->width;
	case 0x10d | ANY_THREAD: case 0x100030d | ANY_THREAD:
		/* A task's sibling adds as much only while it runs. Every CPU of -a is busy. */
		return (key->cpu < 0 ? 2 - s->alone : 2) * recovery / table__get()->width;
	/* The corrections, and the halves of level 2. */
	case 0x100d: case 0x10ad: case 0x104010d: return 0;
	case 0x8400 ... 0x8700: return s->slots * s->shares[parents[key->config >> 8 & 3]] / 2;
	default: return s->cycles * table__get()->other;
	}
}

static bool is_with(const struct counter *c, const struct counter *other)
{
	return other->open && other->key.cpu == c->key.cpu;
}

/* As the kernel does: take groups in turn from @first, until one does not fit. */
static void schedule(const int *leaders, int nr, int first, bool atom, bool *on)
{
	const struct row *keys[MAX_EVENTS];
	bool full = false;
	int used = 0;

	for (int i = 0; i < nr; i++) {
		int at = (first + i) % nr, with = used;
		const struct row *key = &counters[leaders[at]].key;

		on[at] = !is_core(key);
		if (on[at] || full || (key->pmu == ATOM_TYPE ? !atom : atom))
			continue;
		for (int m = leaders[at]; m; m = counters[m].next)
			keys[with++] = &counters[m].key;
		on[at] = events_fit(keys, with, table__get()->watchdog);
		full = !on[at];
		used = on[at] ? with : used;
	}
}

static struct slice slice_of(int cpu, bool atom_cpu, long who, long tick, double *shares)
{
	const struct table *t = table__get();
	long stretch = tick / (2 + (long)(40 * chance(3, 0, 0)));
	struct slice s = { .shares = shares, .ns = TICK_NS };
	double busy = TICK_NS;

	s.atom = cpu < 0 ? chance(4, who, tick / 5) < t->e_cores : atom_cpu;
	s.alone = cpu >= 0 ? !t->sibling : chance(5, who, stretch) >= t->sibling;
	if (cpu < 0 && chance(6, who, tick / 3) < t->asleep)
		s.ns = 0;
	if (cpu > 0 && chance(7, who, 0) < t->idle)
		busy = IDLE_NS * chance(8, who, tick);
	choose_shares(shares, NR_PHASES * chance(9, who, stretch), s.atom);
	s.cycles = (s.ns ? busy : 0) * GHZ;
	s.slots = s.cycles * (s.atom ? 5 : t->width * (1 + s.alone) / 2);
	return s;
}

static void run_thread(const int *leaders, int nr, long who, long start)
{
	int cpu = counters[*leaders].key.cpu, turn = nr * chance(10, who, start);
	bool on[MAX_EVENTS], atom_cpu = false;

	for (int i = 0; i < nr; i++)
		atom_cpu |= counters[leaders[i]].key.pmu == ATOM_TYPE;
	for (long tick = start; tick < start + table__get()->seconds * 1e9 / TICK_NS; tick++) {
		double shares[NR_SHARES];
		struct slice s = slice_of(cpu, atom_cpu, who, tick, shares);

		truth[s.atom].ns += s.cycles / GHZ;
		for (int i = 0; i < NR_SHARES; i++)
			truth[s.atom].slots[i] += s.slots * shares[i];
		/* Only events of the PMU that it is on rotate. */
		while (s.ns && (!is_core(&counters[leaders[++turn % nr]].key) ||
				(counters[leaders[turn % nr]].key.pmu == ATOM_TYPE) != s.atom) &&
		       turn < (tick - start + 2) * nr)
			;
		schedule(leaders, nr, turn, s.atom, on);
		for (int i = 0; i < nr; i++) {
			/* A group that is enabled early also counts perf enabling the others. */
			double skew = tick ? 0 : MAX_SKEW_NS * GHZ * chance(11, who, i);
			struct slice own = s;

			own.cycles += s.ns ? skew : 0;
			own.slots *= s.cycles ? own.cycles / s.cycles : 0;
			for (int m = leaders[i]; m; m = counters[m].next) {
				counters[m].enabled += s.ns;
				counters[m].running += on[i] * s.ns;
				counters[m].exact += on[i] * count_of(&counters[m].key, &own);
			}
		}
	}
}

void rough__simulate(const struct counter *c)
{
	int leaders[MAX_EVENTS], nr = 0, round = c->rounds;
	int threads = c->key.cpu < 0 ? table__get()->threads : 1;

	for (int i = 1; i < nr_counters && nr < MAX_EVENTS; i++) {
		counters[i].rounds += is_with(c, &counters[i]);
		if (is_with(c, &counters[i]) && !counters[i].leader)
			leaders[nr++] = i;
	}
	for (int thread = 0; thread < threads; thread++)
		run_thread(leaders, nr, (c->key.cpu + 1) * 1000L + thread,
			   round * table__get()->seconds * 1e9 / TICK_NS);
}

static void __attribute__((destructor)) tell_the_truth(void)
{
	FILE *file = truth[0].ns + truth[1].ns ? fopen(getenv("REPLAY_TRUTH") ?: "", "we") : NULL;

	for (int atom = 0; file && atom < 2; atom++)
		fprintf(file, "%f %f %f %f %f\n", truth[atom].ns, truth[atom].slots[FRONTEND],
			truth[atom].slots[SPECULATION], truth[atom].slots[BACKEND],
			truth[atom].slots[RETIRING]);
	if (file)
		fclose(file);
}
