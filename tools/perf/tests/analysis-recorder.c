// SPDX-License-Identifier: GPL-2.0
#include <poll.h>
#include <signal.h>
#include <unistd.h>
#include <sys/wait.h>
#include <linux/time64.h>
#include <perf/threadmap.h>

#include "analysis/record/recorder.h"
#include "analysis/trace/trace.h"
#include "debug.h"
#include "tests.h"
#include "thread_map.h"

#define TIMEOUT_MS	60000
#define MAX_LOOKS	500

static const struct trace_entry *find_poll(const struct trace *trace)
{
	for (int i = 0; i < trace->nr_events; i++) {
		if (trace->events[i].type == TRACE__POLL && trace->events[i].kind == WAIT__SLEEP)
			return &trace->events[i];
	}
	return NULL;
}

/* A poll of no descriptor is a sleep, and the recorder has to find that out from /proc. */
static int test__analysis_recorder(struct test_suite *test __maybe_unused,
				   int subtest __maybe_unused)
{
	struct recorder_setup setup = { .inherit = true };
	struct recorder *recorder;
	pid_t child = fork();
	bool kept = false;
	u64 left = 0;

	if (!child)
		_exit(poll(NULL, 0, TIMEOUT_MS));
	TEST_ASSERT_VAL("fork", child > 0);
	setup.threads = thread_map__new_by_pid(child);
	recorder = setup.threads ? recorder__start(&setup) : NULL;

	for (int look = 0; recorder && !kept && look < MAX_LOOKS; look++) {
		const struct trace *trace = recorder__hold(recorder);
		const struct trace_entry *wait = find_poll(trace);

		/* It is polled once, so the next interval has to begin with that poll. */
		if (wait && left)
			kept = true;
		else if (wait && trace->threads[wait->thread].pid == child)
			left = wait->value - wait->time;
		recorder__resume(recorder);
		usleep(10 * USEC_PER_MSEC);
	}
	if (recorder)
		trace__delete(recorder__stop(recorder, /*exited=*/false));
	kill(child, SIGKILL);
	waitpid(child, NULL, 0);
	perf_thread_map__put(setup.threads);

	TEST_ASSERT_VAL("deadline", left > TIMEOUT_MS / 2 * (u64)NSEC_PER_MSEC &&
			left <= TIMEOUT_MS * (u64)NSEC_PER_MSEC);
	TEST_ASSERT_VAL("next interval", kept);
	return TEST_OK;
}

DEFINE_SUITE("Stat analysis: recording a wait", analysis_recorder);
