// SPDX-License-Identifier: GPL-2.0
/* The shell commands of --setup, --pre and --post. */
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "analysis/run/runner.h"

/* What a shell exits with if it cannot run a command. */
#define EXIT_NOT_RUN	127

/* Under nohup, or in the background of a script, one of them is no reason to end. */
static void add_ending(sigset_t *set, int signo)
{
	struct sigaction action;

	if (!sigaction(signo, NULL, &action) && action.sa_handler != SIG_IGN)
		sigaddset(set, signo);
}

static int wait_for(pid_t pid, const sigset_t *signals)
{
	int status;
	pid_t ended;

	while (!(ended = waitpid(pid, &status, WNOHANG))) {
		/* Another thread may take the SIGCHLD. */
		int signo = sigtimedwait(signals, NULL, &(struct timespec){ .tv_sec = 1 });

		if (signo > 0 && signo != SIGCHLD) {
			runner__end_family(pid);
			/* It ends perf, or reaches its handler, once it is unblocked. */
			raise(signo);
			return 128 + signo;
		}
	}
	if (ended < 0)
		return EXIT_NOT_RUN;
	return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}

int runner__shell(const char *command)
{
	const char * const argv[] = { "sh", "-c", command, NULL };
	int status = EXIT_NOT_RUN;
	posix_spawnattr_t attr;
	sigset_t signals, old;
	pid_t pid;

	sigemptyset(&signals);
	sigaddset(&signals, SIGCHLD);
	add_ending(&signals, SIGINT);
	add_ending(&signals, SIGTERM);
	add_ending(&signals, SIGHUP);
	fflush(NULL);
	sigprocmask(SIG_BLOCK, &signals, &old);
	posix_spawnattr_init(&attr);
	posix_spawnattr_setsigmask(&attr, &old);
	posix_spawnattr_setflags(&attr, POSIX_SPAWN_SETSIGMASK);
	if (!posix_spawn(&pid, "/bin/sh", NULL, &attr, (char * const *)argv, environ))
		status = wait_for(pid, &signals);
	posix_spawnattr_destroy(&attr);
	sigprocmask(SIG_SETMASK, &old, NULL);
	return status;
}
