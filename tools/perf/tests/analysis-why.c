// SPDX-License-Identifier: GPL-2.0
#include <elf.h>
#include <linux/kernel.h>
#include <linux/sizes.h>
#include <linux/time64.h>
#include <stdlib.h>
#include <string.h>

#include "analysis/base/alloc.h"
#include "analysis/probes/function.h"
#include "analysis/symbols/stacks.h"
#include "debug.h"
#include "tests.h"

/* The bursts are those of loops that are written out here as arithmetic on the number of a pass. */

#define NR_BURSTS	4
#define NR_SAMPLES	300
#define HEAP		0x7f0000000000ULL

static const struct caches caches = { .line = 64, .second = SZ_512K, .last = SZ_32M };

/* A number that looks random, and is the same for the same @n. */
static u64 noise(u64 n)
{
	for (int i = 0; i < 3; i++)
		n = (n ^ n >> 31) * 0x9e3779b97f4a7c15ULL + 1;
	return n >> 20;
}

static u64 coin(u64 i) { return noise(i) % 2; }
static u64 one_in_five(u64 i) { return !(noise(i) % 5); }
static u64 one_in_25(u64 i) { return !(noise(i) % 25); }
static u64 one_in_100(u64 i) { return !(noise(i) % 100); }
static u64 sorted(u64 i) { return i / 5000 % 2; }
static u64 ten_passes(u64 i) { return !!(i % 10); }
static u64 period_of_23(u64 i) { return noise(i % 23) % 2; }
static u64 period_of_300(u64 i) { return noise(i % 300) % 2; }
/* The second burst starts 7 passes after the first in this sequence, and no others meet. */
static u64 long_period(u64 i) { return noise(i < 100000000 ? i % 50000070 : i) % 2; }
static u64 four_targets(u64 i) { return noise(i) % 4 * 32; }
static u64 targets_in_turn(u64 i) { return i % 7 * 32; }
static u64 all_over(u64 i) { return HEAP + noise(i) % SZ_128M; }
static u64 beyond_second(u64 i) { return HEAP + noise(i) % SZ_4M; }
static u64 far_and_wide(u64 i) { return HEAP + noise(i) % (32ULL * SZ_1G); }
static u64 arenas(u64 i) { return HEAP + noise(~i) % 4 * SZ_64M + noise(i) % SZ_4M; }
static u64 small_arenas(u64 i) { return HEAP + noise(~i) % 4 * SZ_64M + noise(i) % SZ_64K; }
static u64 small(u64 i) { return HEAP + noise(i) % SZ_16K; }
static u64 few_and_far(u64 i) { return HEAP + noise(noise(i) % 2000) % SZ_128M; }
static u64 blocks(u64 i) { return HEAP + i / 4096 % 1024 * SZ_128K + noise(i) % SZ_128K; }
static u64 columns(u64 i) { return HEAP + i % 4096 * SZ_32K + i / 4096 % 4096 * 8; }
static u64 tiles(u64 i) { return i / 1024 % 128 * SZ_1M + i % 32 * SZ_32K + i / 32 % 32; }
static u64 bytes_in_order(u64 i) { return HEAP + i % SZ_128M; }
static u64 lines_in_order(u64 i) { return HEAP + i * 64 % SZ_128M; }

/* Bursts, and with @sampled single accesses, from all over a run of some 200 million passes. */
static void run(struct passes *passes, u64 (*loop)(u64), int nr_bursts, bool sampled)
{
	for (int b = 0; b < nr_bursts; b++) {
		struct burst *burst = array__add(passes->bursts, passes->nr_bursts);

		for (; burst->nr < MAX_PASSES; burst->nr++)
			burst->values[burst->nr] = loop(b * 50000077 + burst->nr);
	}
	for (int i = 0; sampled && i < NR_SAMPLES; i++)
		array__add(passes->accesses, passes->nr_accesses)->address = loop(i * 666667);
}

static bool check(const char *name, enum why why, const char *evidence, enum why expected,
		  const char *words)
{
	if (why == expected && (!words || strstr(evidence, words)))
		return true;
	pr_debug("%s: %s: %s\n", name, why__name(why) ?: "no cause", evidence ?: "");
	return false;
}

#define ROW(loop, why, words, ...) { #loop, loop, WHY__##why, words, __VA_ARGS__ }

static int test_branches(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	static const struct {
		const char *name;
		u64 (*loop)(u64 i);
		enum why why;
		const char *words;
		/* The best predictor misses all but the likeliest outcome. */
		int percent;
	} rows[] = {
		ROW(coin, MISPREDICTED, "no pattern", 50),
		ROW(one_in_five, MISPREDICTED, "no pattern", 20),
		ROW(four_targets, MISPREDICTED, "no pattern", 75),
		ROW(long_period, MISPREDICTED, "no pattern", 0),
		ROW(one_in_100, COMPUTING, NULL, 0),
		ROW(sorted, COMPUTING, NULL, 0),
		ROW(ten_passes, COMPUTING, NULL, 0),
		ROW(period_of_23, COMPUTING, NULL, 0),
		ROW(targets_in_turn, COMPUTING, NULL, 0),
		ROW(period_of_300, UNKNOWN, NULL, 0),
	};
	bool right = true;

	for (size_t i = 0; i < ARRAY_SIZE(rows); i++) {
		char evidence[EVIDENCE_SIZE] = "";
		struct passes passes = {};

		run(&passes, rows[i].loop, NR_BURSTS, false);
		right &= check(rows[i].name, passes__mispredict(&passes, "branch", evidence),
			       evidence, rows[i].why, rows[i].words);
		/* 450 outcomes give 2.4 points of deviation, and the best of three errs low. */
		if (right && rows[i].percent)
			right = abs(atoi(strpbrk(evidence, "123456789")) - rows[i].percent) <= 10;
		free(passes.bursts);
	}
	return right ? TEST_OK : TEST_FAIL;
}

static int test_caches(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	static const struct {
		const char *name;
		u64 (*loop)(u64 i);
		enum why why;
		const char *words;
		int nr_bursts, bytes_used;
		bool is_stepped;
	} rows[] = {
		ROW(all_over, CACHE_MISSES, "no order, over 128 MB of memory; the last cache",
		    NR_BURSTS, 8, false),
		ROW(all_over, CACHE_MISSES, "that no probe saw", 0, 8, false),
		ROW(beyond_second, CACHE_MISSES, "level cache has 512 kB", NR_BURSTS, 8, false),
		ROW(far_and_wide, CACHE_MISSES, "over 32 GB", NR_BURSTS, 8, false),
		ROW(arenas, CACHE_MISSES, "over 16 MB of memory; the second", NR_BURSTS, 8, false),
		ROW(small_arenas, COMPUTING, NULL, NR_BURSTS, 8, false),
		ROW(columns, CACHE_MISSES, "32 kB apart", NR_BURSTS, 8, true),
		ROW(lines_in_order, CACHE_MISSES, "64 bytes apart", NR_BURSTS, 8, true),
		/* A loop that is unrolled over whole lines; and a list whose nodes are in order. */
		ROW(lines_in_order, UNKNOWN, NULL, NR_BURSTS, 64, true),
		ROW(lines_in_order, UNKNOWN, NULL, NR_BURSTS, 8, false),
		ROW(small, COMPUTING, NULL, NR_BURSTS, 8, false),
		ROW(bytes_in_order, COMPUTING, NULL, NR_BURSTS, 8, true),
		ROW(bytes_in_order, UNKNOWN, NULL, 0, 8, false),
		ROW(few_and_far, UNKNOWN, NULL, NR_BURSTS, 8, false),
		ROW(blocks, UNKNOWN, NULL, NR_BURSTS, 8, false),
		ROW(tiles, UNKNOWN, NULL, NR_BURSTS, 8, true),
	};
	bool right = true;

	for (size_t i = 0; i < ARRAY_SIZE(rows); i++) {
		struct passes passes = {
			.is_stepped = rows[i].is_stepped,
			.bytes_used = rows[i].bytes_used,
		};
		char evidence[EVIDENCE_SIZE] = "";

		run(&passes, rows[i].loop, rows[i].nr_bursts, true);
		right &= check(rows[i].name, passes__miss(&passes, &caches, evidence), evidence,
			       rows[i].why, rows[i].words);
		free(passes.bursts);
		free(passes.accesses);
	}
	return right ? TEST_OK : TEST_FAIL;
}

static int test_sharing(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	/* What the second thread does; the first is at byte 0. */
	static const struct {
		const char *name;
		int byte, pid;
		bool writes, in_parallel;
		enum why why;
		const char *words;
	} rows[] = {
		{ "neighbours", 8, 0, true, true, WHY__FALSE_SHARING,
		  "write bytes 0 and 8 of one cache line of tallies" },
		{ "one counter", 0, 0, true, true, WHY__CONTENDED, "the same bytes of tallies" },
		{ "padded", 64, 0, true, true, WHY__COMPUTING, NULL },
		{ "on one CPU", 8, 0, true, false, WHY__COMPUTING, NULL },
		{ "after a fork", 0, 1, true, true, WHY__COMPUTING, NULL },
		{ "only read", 8, 0, false, true, WHY__UNKNOWN, NULL },
	};
	struct access accesses[40];
	struct passes passes = { .accesses = accesses, .nr_accesses = ARRAY_SIZE(accesses) };
	bool right = true;

	for (size_t i = 0; i < ARRAY_SIZE(rows); i++) {
		char evidence[EVIDENCE_SIZE] = "";

		for (int a = 0; a < passes.nr_accesses; a++) {
			accesses[a] = (struct access){
				.address = HEAP + a % 2 * rows[i].byte,
				.time = a * NSEC_PER_MSEC,
				.variable = "tallies",
				.pid = a % 2 * rows[i].pid,
				.tid = a % 2,
				.writes = rows[i].writes,
				.in_parallel = rows[i].in_parallel,
			};
		}
		right &= check(rows[i].name, passes__share(&passes, &passes, &caches, evidence),
			       evidence, rows[i].why, rows[i].words);
	}
	return right ? TEST_OK : TEST_FAIL;
}

/* 0: movzbl (%rdi),%eax; test %al,%al; js 5; inc %edx; inc %ebx; 5: inc %rdi; dec %ecx; jne 0 */
#define FILTER	"\x0f\xb6\x07\x84\xc0\x78\x04\xff\xc2\xff\xc3\x48\xff\xc7\xff\xc9\x75\xee"
/* 0: mov (%rdi),%eax; test %eax,%eax; je 0 */
#define REREAD	"\x8b\x07\x85\xc0\x74\xfa"
/* The same, unrolled once. */
#define TWICE	"\x8b\x07\x85\xc0\x75\x06\x8b\x07\x85\xc0\x74\xf4"
/* 0: mov (%rdi),%rdi; test %rdi,%rdi; jne 0 */
#define CHASE	"\x48\x8b\x3f\x48\x85\xff\x75\xf8"
/* 0: pause; dec %ecx; jne 0 */
#define PAUSE	"\xf3\x90\xff\xc9\x75\xfa"

static int test_loops(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	/* Instruction 0 has the @addresses, 2 the @outcomes, and the loop's own branch is taken. */
	static const struct {
		const char *name, *code;
		u64 (*addresses)(u64 i), (*outcomes)(u64 i);
		int samples[8], at;
		enum why why;
	} rows[] = {
		{ "random", FILTER, small, coin, { 20, 5, 0, 40, 0, 35 }, 2, WHY__MISPREDICTED },
		{ "no landing", FILTER, small, coin, { 50, 45, 0, 3, 0, 2 }, 2, WHY__UNKNOWN },
		{ "one side", FILTER, small, coin, { 20, 5, 0, 0, 0, 75 }, 2, WHY__UNKNOWN },
		{ "sorted", FILTER, small, sorted, { 20, 5, 0, 40, 0, 35 }, 3, WHY__COMPUTING },
		{ "seldom", FILTER, small, one_in_25, { 68, 10, 0, 11, 0, 11 }, 0, WHY__UNKNOWN },
		{ "unseen", FILTER, small, NULL, { 20, 5, 0, 40, 0, 35 }, 3, WHY__UNKNOWN },
		{ "both", FILTER, all_over, coin, { 80, 0, 0, 10, 0, 10 }, 0, WHY__CACHE_MISSES },
		{ "hidden", FILTER, all_over, sorted, { 5, 5, 0, 50, 0, 40 }, 0, WHY__COMPUTING },
		{ "reread", REREAD, NULL, NULL, { 100 }, 0, WHY__SPINNING },
		{ "twice", TWICE, NULL, NULL, { 100 }, 0, WHY__SPINNING },
		{ "chase", CHASE, NULL, NULL, { 100 }, 0, WHY__UNKNOWN },
		{ "pause", PAUSE, NULL, NULL, { 90, 10 }, 1, WHY__SPINNING },
	};
	struct stacks *stacks = stacks__new(LINES__NONE);
	bool right = true;

	for (size_t i = 0; i < ARRAY_SIZE(rows); i++) {
		struct function function = {};
		const char *evidence;
		enum why why;

		instructions__decode(&function.insns, (const u8 *)rows[i].code,
				     strlen(rows[i].code), EM_X86_64);
		function__watch(&function);
		for (int at = 0; at < function.insns.nr; at++)
			function.facts[at].samples = rows[i].samples[at];
		run(&function.facts[function.insns.nr - 1].outcomes, sorted, 1, false);
		if (rows[i].addresses)
			run(&function.facts[0].accesses, rows[i].addresses, NR_BURSTS, true);
		if (rows[i].outcomes)
			run(&function.facts[2].outcomes, rows[i].outcomes, NR_BURSTS, false);
		functions__judge(&function, 100, &caches, stacks);
		why = function__why(&function, rows[i].at, &evidence);
		right &= check(rows[i].name, why, evidence, rows[i].why, NULL);
		/* It takes over the samples of both successors. */
		if (why == WHY__MISPREDICTED)
			right &= function.facts[3].branch == 2 && function.facts[5].branch == 2;
		function__exit(&function);
	}
	stacks__delete(stacks);
	return right ? TEST_OK : TEST_FAIL;
}

static struct test_case cases__analysis_why[] = {
	{ .name = "branches", .desc = "Outcomes of a branch", .run_case = test_branches },
	{ .name = "caches", .desc = "Addresses of an access", .run_case = test_caches },
	{ .name = "sharing", .desc = "Lines that threads share", .run_case = test_sharing },
	{ .name = "loops", .desc = "Where the samples are", .run_case = test_loops },
	{}
};

struct test_suite suite__analysis_why = {
	.desc = "Stat analysis: why an instruction is slow",
	.test_cases = cases__analysis_why,
};
