// SPDX-License-Identifier: GPL-2.0
#include "analysis/run/runner.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>
#include <linux/kernel.h>
#include <linux/perf_event.h>
#include <linux/time64.h>

#include "analysis/base/alloc.h"
#include "analysis/run/input.h"
#include "perf-sys.h"
#include "util/evlist.h"
#include "util/time-utils.h"
#include "dwarf-regs.h"
#include "trace/beauty/syscalltbl.h"

/* For what is about to end too, such as the reader of a process substitution. */
#define CHILDREN_GRACE_MS 100
/* From SIGTERM to SIGKILL. */
#define FAMILY_GRACE_MS 2000

/* It is the process that is a subreaper, and has children, not one runner. */
static struct {
	atomic_bool minding;
	struct rusage orphans;	/* the sum of those that have been reaped */
	pid_t *earlier;		/* the children that perf had before the run */
	int nr_earlier;
} reaper;

void runner__reserve_standard_fds(void)
{
	int fd;

	do {
		fd = open("/dev/null", O_RDWR | O_CLOEXEC);
	} while (fd >= 0 && fd <= STDERR_FILENO);
	if (fd >= 0)
		close(fd);
}

void runner__exit(struct runner *runner)
{
	input__delete(runner->input);
	runner->input = NULL;
}

static bool is_alive(pid_t pid)
{
	siginfo_t info = {};

	return pid > 0 && !waitid(P_PID, pid, &info, WEXITED | WNOHANG | WNOWAIT) && !info.si_pid;
}

static bool has_children(void)
{
	siginfo_t info;

	return !waitid(P_ALL, 0, &info, WEXITED | WNOHANG | WNOWAIT);
}

/* Returns how many are alive, and in @pids a list to free. Not all kernels have "children". */
static int list_children(pid_t **pids)
{
	DIR *dir = has_children() ? opendir("/proc") : NULL;
	struct dirent *entry;
	int nr = 0;

	*pids = NULL;
	if (!dir)
		return 0;
	while ((entry = readdir(dir))) {
		if (is_alive(atoi(entry->d_name)))
			*array__add(*pids, nr) = atoi(entry->d_name);
	}
	closedir(dir);
	return nr;
}

int runner__begin(struct runner *runner)
{
	runner->run = (struct run){ .pid = -1 };
	runner->run.error = -input__begin(runner->input);
	if (runner->run.error)
		return -1;
	if (runner->watcher && runner->watcher->begin)
		runner->watcher->begin(runner->watcher);
	if (runner->mind_children && !prctl(PR_SET_CHILD_SUBREAPER, 1)) {
		reaper.nr_earlier = list_children(&reaper.earlier);
		/* What has ended by now is not the workload's. */
		while (waitpid(-1, NULL, WNOHANG) > 0)
			;
		reaper.orphans = (struct rusage){};
		reaper.minding = true;
	}
	return 0;
}

static bool is_among(pid_t pid, const pid_t *pids, int nr)
{
	for (int i = 0; i < nr; i++) {
		if (pids[i] == pid)
			return true;
	}
	return false;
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

	if (pid > 0 && !is_among(pid, reaper.earlier, reaper.nr_earlier))
		add_usage(&reaper.orphans, &usage);
	return pid > 0;
}

void runner__reap(struct runner *runner)
{
	while (reaper.minding && runner->run.started) {
		siginfo_t info = {};

		if (waitid(P_ALL, 0, &info, WEXITED | WNOHANG | WNOWAIT) || !info.si_pid ||
		    info.si_pid == runner->run.pid)
			break;
		reap(info.si_pid);
	}
}

/* Has perf a child that it did not have before the run? */
static bool has_adopted(void)
{
	pid_t *pids;
	int nr, known = 0;

	while (reap(-1))
		;
	if (!reaper.nr_earlier)
		return has_children();
	nr = list_children(&pids);
	for (int i = 0; i < nr; i++)
		known += is_among(pids[i], reaper.earlier, reaper.nr_earlier);
	free(pids);
	/* One that has ended meanwhile is not in the list. */
	return nr > known || reap(-1);
}

static void look_for_children(struct runner *runner)
{
	u64 deadline = rdclock() + CHILDREN_GRACE_MS * NSEC_PER_MSEC;
	struct run *run = &runner->run;

	/* From here on the handler of SIGCHLD leaves the sum alone. */
	reaper.minding = false;
	while (run->started && !run->outlived) {
		run->left_children = has_adopted();
		if (!run->left_children || rdclock() >= deadline)
			break;
		usleep(USEC_PER_MSEC);
	}
	/* What --pre, --post and --setup leave behind is not the workload's. */
	prctl(PR_SET_CHILD_SUBREAPER, 0);
	free(reaper.earlier);
	add_usage(runner->usage, &reaper.orphans);
}

/* A process group would keep them from the terminal, so perf adopts each as its parent ends. */
void runner__end_family(pid_t pid)
{
	u64 deadline = rdclock() + FAMILY_GRACE_MS * NSEC_PER_MSEC;
	pid_t *others, *told = NULL, *pids;
	int nr_others = list_children(&others), nr_told = 0;
	bool found;

	prctl(PR_SET_CHILD_SUBREAPER, 1);
	do {
		int nr = list_children(&pids);

		/* The children of one that ended during the search may have been passed by. */
		found = waitpid(-1, NULL, WNOHANG) > 0;
		for (int i = 0; i < nr; i++) {
			if (pids[i] != pid && is_among(pids[i], others, nr_others))
				continue;
			found = true;
			if (rdclock() > deadline) {
				kill(pids[i], SIGKILL);
			} else if (!is_among(pids[i], told, nr_told)) {
				*array__add(told, nr_told) = pids[i];
				kill(pids[i], SIGTERM);
			}
		}
		free(pids);
		usleep(USEC_PER_MSEC);
	} while (found && rdclock() < deadline + NSEC_PER_SEC);
	prctl(PR_SET_CHILD_SUBREAPER, 0);
	free(others);
	free(told);
}

/* The headers in tools/ have the numbers of only a few calls, and this is none of them. */
static int open_pidfd(pid_t pid)
{
	return syscall(syscalltbl__id(EM_HOST, "pidfd_open"), pid, 0);
}

static int open_clock(pid_t pid)
{
	struct perf_event_attr attr = {
		.type = PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_TASK_CLOCK,
		.size = sizeof(attr),
		.disabled = 1, .enable_on_exec = 1, .inherit = 1, .exclude_kernel = 1,
	};

	return sys_perf_event_open(&attr, pid, -1, -1, PERF_FLAG_FD_CLOEXEC);
}

static double stolen_so_far(void)
{
	FILE *file = fopen("/proc/stat", "re");
	unsigned long long irq, softirq, steal;
	double ticks = NAN;

	if (!file)
		return NAN;
	if (fscanf(file, "cpu %*u %*u %*u %*u %*u %llu %llu %llu", &irq, &softirq, &steal) == 3)
		ticks = irq + softirq + steal;
	fclose(file);
	return ticks / sysconf(_SC_CLK_TCK);
}

static void read_clock(struct runner *runner)
{
	u64 nsecs;

	if (read(runner->clock, &nsecs, sizeof(nsecs)) == sizeof(nsecs))
		runner->run.clock_seconds = nsecs / 1e9;
	runner->run.stolen_seconds += stolen_so_far();
	close(runner->clock);
	runner->clock = 0;
}

int runner__release(struct runner *runner, pid_t pid)
{
	runner->run.pid = pid;
	if (runner->watcher) {
		if (runner->watcher->start(runner->watcher, pid))
			return -1;
		runner->watching = true;
		runner->pidfd = open_pidfd(pid);
	}
	if (runner->own_clock) {
		runner->clock = open_clock(pid);
		runner->run.stolen_seconds = -stolen_so_far();
	}
	runner->run.started = true;
	return 0;
}

void runner__enable(struct runner *runner, bool enabled)
{
	if (enabled && (runner->run.pid < 0 || is_alive(runner->run.pid)))
		runner->run.counted = true;
	if (runner->watching && runner->watcher->enable)
		runner->watcher->enable(runner->watcher, enabled);
}

int runner__poll(struct runner *runner, struct evlist *evlist, int timeout_ms)
{
	struct run_watcher *watcher = runner->watcher;
	u64 now = rdclock(), deadline = now + (u64)timeout_ms * NSEC_PER_MSEC;
	int control = -1;

	if (!runner->watching || !watcher->tick)
		return evlist__poll(evlist, timeout_ms);
	if (evlist__ctlfd_initialized(evlist))
		control = evlist__ctl_fd_fd(evlist);
	do {
		struct pollfd fds[] = { { control, POLLIN, 0 }, { runner->pidfd, POLLIN, 0 } };
		int left = DIV_ROUND_UP(deadline - now, NSEC_PER_MSEC);
		int ready = poll(fds, ARRAY_SIZE(fds), min(left, watcher->tick_ms));

		watcher->tick(watcher);
		if (ready < 0 || *runner->interrupted) {
			errno = EINTR;
			return -1;
		}
		/* With no pidfd, the signal of its end may have come during the tick. */
		if (fds[1].revents ||
		    (runner->pidfd < 0 && runner->run.pid > 0 && !is_alive(runner->run.pid)))
			return 0;
		if (fds[0].revents)
			return evlist__poll(evlist, 0);
		now = rdclock();
	} while (now < deadline);
	return 0;
}

void runner__stop(struct runner *runner, bool signalled)
{
	struct run *run = &runner->run;

	run->outlived |= is_alive(run->pid);
	run->signalled |= signalled && (run->pid < 0 || run->outlived);
}

static void end_watcher(struct runner *runner)
{
	if (!runner->watching)
		return;
	runner->watching = false;
	if (runner->pidfd >= 0)
		close(runner->pidfd);
	if (runner->watcher->end)
		runner->watcher->end(runner->watcher);
}

void runner__end(struct runner *runner)
{
	end_watcher(runner);
	if (reaper.minding)
		look_for_children(runner);
	if (runner->clock > 0)
		read_clock(runner);
}

/* run_perf_stat() negates 128 and a signal. */
static int exit_status_of(int status)
{
	if (status == -1)
		return 255;
	return abs(status);
}

enum run_end runner__finish(struct runner *runner, int status)
{
	struct run *run = &runner->run;

	runner__end(runner);
	run->error = -input__end(runner->input);
	run->status = exit_status_of(status);
	if (*runner->interrupted) {
		run->end = RUN__INTERRUPTED;
		run->status = 128 + *runner->interrupted;
	} else if (run->error) {
		run->end = RUN__NO_INPUT;
		run->status = EXIT_FAILURE;
	} else if (status == -1 && !run->started) {
		run->end = RUN__REFUSED;
	} else if (status) {
		run->end = RUN__FAILED;
	} else {
		run->end = RUN__DONE;
	}
	return run->end;
}
