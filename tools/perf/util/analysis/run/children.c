// SPDX-License-Identifier: GPL-2.0
#include "analysis/run/children.h"

#include <dirent.h>
#include <signal.h>
#include <spawn.h>
#include <stdatomic.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>
#include <linux/kernel.h>
#include <linux/time64.h>

#include "analysis/base/alloc.h"
#include "util/intlist.h"
#include "util/time-utils.h"

/* For what is about to end too, such as the reader of a process substitution. */
#define ORPHANS_GRACE_MS	100
/* From SIGTERM to SIGKILL. */
#define FAMILY_GRACE_MS		2000
/* What a shell exits with if it cannot run a command. */
#define EXIT_NOT_RUN		127

/* It is the process that is a subreaper, so there is only one of these. */
static struct {
	atomic_bool adopting;
	struct rusage usage;		/* the sum of those that have been reaped */
	struct intlist *earlier;	/* the children that perf had before the run */
} orphans;

bool child__is_alive(pid_t pid)
{
	siginfo_t info = {};

	return pid > 0 && !waitid(P_PID, pid, &info, WEXITED | WNOHANG | WNOWAIT) && !info.si_pid;
}

/* A child that has ended and is not reaped; 0 if none has; -1 if there are no children. */
static pid_t ended_child(void)
{
	siginfo_t info = {};

	return waitid(P_ALL, 0, &info, WEXITED | WNOHANG | WNOWAIT) ?: info.si_pid;
}

/* Those that are alive, and not in the optional @except. Not all kernels have "children". */
static struct intlist *list_children(struct intlist *except)
{
	DIR *dir = ended_child() < 0 ? NULL : opendir("/proc");
	struct intlist *pids = intlist__new(NULL);
	struct dirent *entry;

	if (!pids)
		out_of_memory();
	if (!dir)
		return pids;
	while ((entry = readdir(dir))) {
		pid_t pid = atoi(entry->d_name);

		if (child__is_alive(pid) && !(except && intlist__has_entry(except, pid)))
			intlist__add(pids, pid);
	}
	closedir(dir);
	return pids;
}

void orphans__adopt(void)
{
	if (prctl(PR_SET_CHILD_SUBREAPER, 1))
		return;
	orphans.earlier = list_children(NULL);
	/* What has ended by now is not the workload's. */
	while (waitpid(-1, NULL, WNOHANG) > 0)
		;
	orphans.usage = (struct rusage){};
	orphans.adopting = true;
}

/* As the kernel adds a child's to its parent's. */
static void add_usage(struct rusage *sum, const struct rusage *usage)
{
	timeradd(&sum->ru_utime, &usage->ru_utime, &sum->ru_utime);
	timeradd(&sum->ru_stime, &usage->ru_stime, &sum->ru_stime);
	sum->ru_maxrss = max(sum->ru_maxrss, usage->ru_maxrss);
	sum->ru_minflt += usage->ru_minflt;
	sum->ru_majflt += usage->ru_majflt;
	sum->ru_nvcsw += usage->ru_nvcsw;
	sum->ru_nivcsw += usage->ru_nivcsw;
}

static bool reap(pid_t which)
{
	struct rusage usage;
	pid_t pid = wait4(which, NULL, WNOHANG, &usage);

	if (pid > 0 && !intlist__has_entry(orphans.earlier, pid))
		add_usage(&orphans.usage, &usage);
	return pid > 0;
}

void orphans__reap(pid_t workload)
{
	pid_t pid;

	while (orphans.adopting && (pid = ended_child()) > 0 && pid != workload)
		reap(pid);
}

static bool has_orphans(void)
{
	struct intlist *adopted;
	bool found;

	while (reap(-1))
		;
	if (intlist__empty(orphans.earlier))
		return ended_child() >= 0;
	adopted = list_children(orphans.earlier);
	/* One that has ended meanwhile is not in the list. */
	found = !intlist__empty(adopted) || reap(-1);
	intlist__delete(adopted);
	return found;
}

bool orphans__release(struct rusage *usage, bool look)
{
	u64 deadline = rdclock() + ORPHANS_GRACE_MS * NSEC_PER_MSEC;
	bool left;

	/* From here on the handler of SIGCHLD leaves the sum alone. */
	if (!atomic_exchange(&orphans.adopting, false))
		return false;
	while ((left = look && has_orphans()) && rdclock() < deadline)
		usleep(USEC_PER_MSEC);
	/* What --pre, --post and --setup leave behind is not the workload's. */
	prctl(PR_SET_CHILD_SUBREAPER, 0);
	intlist__delete(orphans.earlier);
	add_usage(usage, &orphans.usage);
	return left;
}

/* A process group would keep them from the terminal, so perf adopts each as its parent ends. */
void child__end(pid_t pid, int *status, struct rusage *usage)
{
	u64 deadline = rdclock() + FAMILY_GRACE_MS * NSEC_PER_MSEC;
	struct intlist *others = list_children(NULL), *told = list_children(NULL);
	bool found;

	prctl(PR_SET_CHILD_SUBREAPER, 1);
	if (child__is_alive(pid))
		kill(pid, SIGTERM);
	do {
		struct intlist *children = list_children(NULL);
		pid_t ended = ended_child();
		struct int_node *child;

		/* The children of one that ended during the search may have been passed by. */
		found = ended > 0;
		if (ended == pid)
			wait4(pid, status, WNOHANG, usage);
		else if (found)
			waitpid(ended, NULL, WNOHANG);
		intlist__for_each_entry(child, children) {
			if ((pid_t)child->i != pid && intlist__has_entry(others, child->i))
				continue;
			found = true;
			if (rdclock() > deadline)
				kill(child->i, SIGKILL);
			else if (!intlist__add(told, child->i))
				kill(child->i, SIGTERM);
		}
		intlist__delete(children);
		usleep(USEC_PER_MSEC);
	} while (found && rdclock() < deadline + NSEC_PER_SEC);
	prctl(PR_SET_CHILD_SUBREAPER, 0);
	intlist__delete(others);
	intlist__delete(told);
}

static int wait_for(pid_t pid, const sigset_t *signals)
{
	int status;
	pid_t ended;

	while (!(ended = waitpid(pid, &status, WNOHANG))) {
		/* Another thread may take the SIGCHLD. */
		int signo = sigtimedwait(signals, NULL, &(struct timespec){ .tv_sec = 1 });

		if (signo > 0 && signo != SIGCHLD) {
			child__end(pid, NULL, NULL);
			/* It ends perf, or reaches its handler, once it is unblocked. */
			raise(signo);
			return 128 + signo;
		}
	}
	if (ended < 0)
		return EXIT_NOT_RUN;
	return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}

int run_shell(const char *command)
{
	static const int awaited[] = { SIGCHLD, SIGINT, SIGTERM, SIGHUP };
	const char * const argv[] = { "sh", "-c", command, NULL };
	int status = EXIT_NOT_RUN;
	struct sigaction action;
	posix_spawnattr_t attr;
	sigset_t signals, old;
	pid_t pid;

	sigemptyset(&signals);
	for (size_t i = 0; i < ARRAY_SIZE(awaited); i++) {
		/* Under nohup, or in the background of a script, a signal is no reason to end. */
		if (!sigaction(awaited[i], NULL, &action) && action.sa_handler != SIG_IGN)
			sigaddset(&signals, awaited[i]);
	}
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
