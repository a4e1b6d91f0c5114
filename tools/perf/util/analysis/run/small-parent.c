// SPDX-License-Identifier: GPL-2.0
#include "analysis/run/small-parent.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>
#include <internal/lib.h>

/* execvp() may copy the list of arguments to the stack. What it does not touch costs nothing. */
#define STACK_SIZE (8 << 20)
/* SMALL_PARENT, and the two file descriptors. */
#define OWN_WORDS 3

/* libc is called through pointers: lazy binding would add a megabyte to the workload's peak. */
struct launch {
	const char **argv;
	int ready, go;
	sigset_t held;
	int (*sigprocmask)(int how, const sigset_t *set, sigset_t *old);
	int (*close)(int fd);
	ssize_t (*read)(int fd, void *buffer, size_t size);
	int (*execvp)(const char *file, char * const *argv);
};

/* These wait until the workload is let go, or perf would open its events on a dead process. */
static void signals_to_hold(sigset_t *set)
{
	sigemptyset(set);
	sigaddset(set, SIGINT);
	sigaddset(set, SIGTERM);
}

void small_parent__exec(const char * const *argv, int ready, int go)
{
	char fds[2][16];
	const char **words;
	sigset_t held, old;
	int argc = 0;

	while (argv[argc])
		argc++;
	words = calloc(OWN_WORDS + argc + 1, sizeof(*words));
	if (!words)
		return;
	snprintf(fds[0], sizeof(fds[0]), "%d", ready);
	snprintf(fds[1], sizeof(fds[1]), "%d", go);
	words[0] = SMALL_PARENT;
	words[1] = fds[0];
	words[2] = fds[1];
	memcpy(words + OWN_WORDS, argv, argc * sizeof(*argv));
	signals_to_hold(&held);
	sigprocmask(SIG_BLOCK, &held, &old);
	execv("/proc/self/exe", (char **)words);
	sigprocmask(SIG_SETMASK, &old, NULL);
	free(words);
}

/* As the child in evlist__prepare_workload() does. */
static int become_workload(void *data)
{
	const struct launch *launch = data;
	union sigval error;
	char byte;

	launch->close(launch->ready);
	if (launch->read(launch->go, &byte, 1) != 1)
		return 0;
	launch->sigprocmask(SIG_UNBLOCK, &launch->held, NULL);
	launch->execvp(launch->argv[0], (char **)launch->argv);
	error.sival_int = errno;
	sigqueue(getppid(), SIGUSR1, error);
	return -1;
}

/*
 * A fault on code maps the whole folio that the page cache has it in, which can be a megabyte of
 * perf. It stops at the ends of a mapping, and any advice makes these pages one of their own.
 */
static void set_code_apart(void)
{
	unsigned long page = getpagesize();

	madvise((void *)((unsigned long)become_workload & ~(page - 1)), 2 * page, MADV_RANDOM);
}

int small_parent__main(int argc, const char **argv)
{
	struct launch launch;
	pid_t pid = -1;
	char *stack;

	if (argc <= OWN_WORDS)
		return EXIT_FAILURE;
	launch = (struct launch){
		.argv = argv + OWN_WORDS, .ready = atoi(argv[1]), .go = atoi(argv[2]),
		.sigprocmask = sigprocmask, .close = close, .read = read, .execvp = execvp,
	};
	signals_to_hold(&launch.held);
	fcntl(launch.go, F_SETFD, FD_CLOEXEC);
	prctl(PR_SET_NAME, SMALL_PARENT);
	set_code_apart();
	stack = mmap(NULL, STACK_SIZE, PROT_READ | PROT_WRITE,
		     MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK, -1, 0);
	/* From the middle, whichever way stacks grow. */
	if (stack != MAP_FAILED)
		pid = clone(become_workload, stack + STACK_SIZE / 2, CLONE_PARENT | SIGCHLD,
			    &launch);
	if (pid < 0)
		_exit(become_workload(&launch));
	_exit(writen(launch.ready, &pid, sizeof(pid)) < 0);
}

pid_t small_parent__wait(pid_t child, int ready)
{
	pid_t pid;

	if (readn(ready, &pid, sizeof(pid)) != sizeof(pid))
		return child;
	waitpid(child, NULL, 0);
	return pid;
}
