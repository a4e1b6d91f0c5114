// SPDX-License-Identifier: GPL-2.0
#include <stdio.h>
#include <unistd.h>

#include "analysis/saved/saved.h"
#include "debug.h"
#include "tests.h"

static int test__analysis_rounds(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	const struct cpu_model model = {};
	struct saved_round round;
	struct saved_file *file;
	int fds[2];

	TEST_ASSERT_VAL("no pipe", !pipe(fds));
	for (int i = 1; i <= 3; i++) {
		dprintf(fds[1], "> %d.000000000  %d,000,000  cycles\n", i, i);
		dprintf(fds[1], "> 3 files are left\n");
		dprintf(fds[1], "> %d.000000000  5,000,000  instructions\n", i);
	}
	close(fds[1]);
	file = saved_file__new(fds[0], "pipe", &model);
	for (int i = 1; i <= 3; i++) {
		TEST_ASSERT_EQUAL("an interval", saved_file__next(file, &round), 1);
		TEST_ASSERT_EQUAL("its rows", round.nr, 2);
		TEST_ASSERT_VAL("its count", round.timestamp == i && round.rows->value == i * 1e6);
	}
	TEST_ASSERT_EQUAL("the end", saved_file__next(file, &round), 0);
	saved_file__delete(file);
	close(fds[0]);
	return TEST_OK;
}

DEFINE_SUITE("Stat analysis: quoted intervals", analysis_rounds);
