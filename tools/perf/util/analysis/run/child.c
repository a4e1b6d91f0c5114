// SPDX-License-Identifier: GPL-2.0
/* The children that the runner starts by itself: shell commands, and 'perf record'. */
#include <errno.h>
#include <fcntl.h>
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

/* What a shell exits with if it cannot run a command, and timeout(1) if the time ran out. */
#define EXIT_NOT_RUN	127
#define EXIT_TIMED_OUT	124

static int wait_for(struct runner *runner, pid_t pid)
{
	/* For a signal that comes just before the sleep. */
	const struct timespec patience = { .tv_nsec = 100 * NSEC_PER_MSEC };
	bool told = false;
	sigset_t child, old;
	int status;
	pid_t ended;

	sigemptyset(&child);
	sigaddset(&child, SIGCHLD);
	sigprocmask(SIG_BLOCK, &child, &old);
	while (!(ended = waitpid(pid, &status, WNOHANG))) {
		/* Ctrl-C reaches the child by itself, but a signal sent to perf does not. */
		if (*runner->interrupted && !told) {
			kill(pid, SIGTERM);
			told = true;
		}
		sigtimedwait(&child, NULL, &patience);
	}
	sigprocmask(SIG_SETMASK, &old, NULL);
	if (ended < 0)
		return EXIT_NOT_RUN;
	if (WIFSIGNALED(status))
		return 128 + WTERMSIG(status);
	return WEXITSTATUS(status);
}

static int run_child(struct runner *runner, const char *path, const char * const *argv)
{
	pid_t pid;

	if (*runner->interrupted)
		return 128 + *runner->interrupted;
	fflush(NULL);
	if (posix_spawn(&pid, path, NULL, NULL, (char * const *)argv, environ))
		return EXIT_NOT_RUN;
	return wait_for(runner, pid);
}

int runner__shell(struct runner *runner, const char *command)
{
	return run_child(runner, "/bin/sh", (const char *[]){ "sh", "-c", command, NULL });
}

static void add_words(const char ***argv, int *argc, const char * const *words)
{
	for (; words && *words; words++)
		*array__add(*argv, *argc) = *words;
}

static int run_recorder(struct runner *runner, const char *file, const char * const *options,
			const char * const *workload)
{
	char *seconds = must_printf("%u.%03u", runner->timeout / 1000, runner->timeout % 1000);
	bool has_workload = workload && *workload;
	const char **argv = NULL;
	int argc = 0, status;

	add_words(&argv, &argc, (const char *[]){ "perf", "record", "-o", file, NULL });
	add_words(&argv, &argc, options);
	*array__add(argv, argc) = "--";
	if (runner->timeout && has_workload)
		add_words(&argv, &argc, (const char *[]){ "timeout", seconds, NULL });
	else if (runner->timeout)
		add_words(&argv, &argc, (const char *[]){ "sleep", seconds, NULL });
	add_words(&argv, &argc, workload);
	*array__add(argv, argc) = NULL;
	status = run_child(runner, "/proc/self/exe", argv);
	free(argv);
	free(seconds);
	if (runner->timeout && status == EXIT_TIMED_OUT)
		return 0;
	return status;
}

/* Returns as run_perf_stat() does. */
static int record(struct runner *runner, const char *file, const char * const *options,
		  const char * const *workload)
{
	struct stat info;
	int status = 0;

	if (runner->pre)
		status = runner__shell(runner, runner->pre);
	if (status)
		return status;
	if (input__begin(runner->input))
		return -1;
	status = run_recorder(runner, file, options, workload);
	input__end(runner->input);

	/* The status may be the workload's, but nothing is written until the events are open. */
	runner->run.started = !stat(file, &info) && info.st_size;
	if (!runner->run.started)
		return -1;
	if (!status && runner->post)
		status = runner__shell(runner, runner->post);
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
