// SPDX-License-Identifier: GPL-2.0
/* The 'perf record' that the runner starts by itself. */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <spawn.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>
#include <linux/kernel.h>
#include <linux/time64.h>

#include "analysis/base/alloc.h"
#include "analysis/run/input.h"
#include "analysis/run/runner.h"
#include "util/event.h"
#include "util/header.h"
#include "util/time-utils.h"

/* What a shell exits with if it cannot run a command. */
#define EXIT_NOT_RUN	127

/**
 * struct time_limit - --timeout for a recording. What 'perf record' takes to start does not count.
 * @file: The recording.
 * @offset: How far it has been read, or 0.
 * @deadline: By rdclock(), or ULLONG_MAX without --timeout. It is 0 until the workload has started.
 */
struct time_limit {
	const char *file;
	u64 offset, deadline;
};

/* 'perf record' writes FINISHED_INIT when it has let the workload go, and any delay is over. */
static bool has_started(struct time_limit *limit)
{
	int fd = open(limit->file, O_RDONLY | O_CLOEXEC);
	struct perf_event_header event = {};
	struct perf_file_header header;

	if (fd < 0)
		return false;
	if (!limit->offset && read(fd, &header, sizeof(header)) == sizeof(header))
		limit->offset = header.data.offset;
	while (limit->offset && event.type != PERF_RECORD_FINISHED_INIT &&
	       pread(fd, &event, sizeof(event), limit->offset) == sizeof(event) && event.size)
		limit->offset += event.size;
	close(fd);
	return event.type == PERF_RECORD_FINISHED_INIT;
}

/* Nanoseconds until it is time to ask again; 0 if the time is up. */
static u64 time_left(const struct runner *runner, struct time_limit *limit)
{
	u64 now = rdclock();

	if (!limit->deadline) {
		if (!has_started(limit))
			return 2 * NSEC_PER_MSEC;
		input__hold_pauses(runner->input, false);
		limit->deadline = ULLONG_MAX;
		if (runner->timeout)
			limit->deadline = now + (u64)runner->timeout * NSEC_PER_MSEC;
	}
	return limit->deadline - min(now, limit->deadline);
}

static int wait_for(struct runner *runner, pid_t pid, struct time_limit *limit)
{
	/* Wake up this often, in case a signal came just before the sleep. */
	const u64 patience = 100 * NSEC_PER_MSEC;
	bool told = false;
	sigset_t child, old;
	int status;
	pid_t ended;

	sigemptyset(&child);
	sigaddset(&child, SIGCHLD);
	sigprocmask(SIG_BLOCK, &child, &old);
	while (!(ended = waitpid(pid, &status, WNOHANG))) {
		u64 left = limit && !told ? time_left(runner, limit) : patience;

		/* Ctrl-C reaches the child by itself, but a signal sent to perf does not. */
		if (!left || (*runner->interrupted && !told)) {
			kill(pid, SIGTERM);
			told = true;
		}
		sigtimedwait(&child, NULL, &(struct timespec){ .tv_nsec = min(left, patience) });
	}
	sigprocmask(SIG_SETMASK, &old, NULL);
	if (ended < 0)
		return EXIT_NOT_RUN;
	/* It ran for as long as it was meant to. */
	if (told && !*runner->interrupted && WIFSIGNALED(status) && WTERMSIG(status) == SIGTERM)
		return 0;
	if (WIFSIGNALED(status))
		return 128 + WTERMSIG(status);
	return WEXITSTATUS(status);
}

static int run_child(struct runner *runner, const char *path, const char * const *argv,
		     struct time_limit *limit)
{
	pid_t pid;

	if (*runner->interrupted)
		return 128 + *runner->interrupted;
	fflush(NULL);
	if (posix_spawn(&pid, path, NULL, NULL, (char * const *)argv, environ))
		return EXIT_NOT_RUN;
	return wait_for(runner, pid, limit);
}

static void add_words(const char ***argv, int *argc, const char * const *words)
{
	for (; words && *words; words++)
		*array__add(*argv, *argc) = *words;
}

static int run_recorder(struct runner *runner, const char *file, const char * const *options,
			const char * const *workload)
{
	struct time_limit limit = { .file = file };
	const char **argv = NULL;
	int argc = 0, status;

	add_words(&argv, &argc, (const char *[]){ "perf", "record", "-o", file, NULL });
	add_words(&argv, &argc, options);
	*array__add(argv, argc) = "--";
	add_words(&argv, &argc, workload);
	*array__add(argv, argc) = NULL;
	status = run_child(runner, "/proc/self/exe", argv, &limit);
	free(argv);
	return status;
}

/* Returns as run_perf_stat() does. */
static int record(struct runner *runner, const char *file, const char * const *options,
		  const char * const *workload)
{
	struct stat info;
	int status = 0;

	if (runner->pre)
		status = runner__shell(runner->pre);
	if (status)
		return status;
	input__hold_pauses(runner->input, true);
	if (input__begin(runner->input))
		return -1;
	status = run_recorder(runner, file, options, workload);
	input__end(runner->input);
	input__hold_pauses(runner->input, false);

	/* The status may be the workload's, but nothing is written until the events are open. */
	runner->run.started = !stat(file, &info) && info.st_size;
	if (!runner->run.started)
		return -1;
	if (!status && runner->post)
		status = runner__shell(runner->post);
	return status;
}

enum run_end runner__record(struct runner *runner, const char *file, const char * const *options,
			    const char * const *workload)
{
	int fd = open(file, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);

	if (fd < 0) {
		runner->run = (struct run){ .end = RUN__FAILED, .status = 1, .error = errno };
		return RUN__FAILED;
	}
	close(fd);
	runner->run = (struct run){};
	return runner__finish(runner, record(runner, file, options, workload));
}
