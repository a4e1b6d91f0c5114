// SPDX-License-Identifier: GPL-2.0
#include "analysis/run/evidence.h"

#include <math.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/xattr.h>
#include <unistd.h>
#include <api/fs/fs.h>
#include <linux/kernel.h>
#include <perf/threadmap.h>

#include "analysis/run/sides.h"
#include "perf-sys.h"
#include "util/counts.h"
#include "util/evlist.h"
#include "util/evsel.h"
#include "util/stat.h"
#include "util/target.h"
#include "util/tool_pmu.h"
#include "util/util.h"

static const char dropped[] =
	"the kernel drops the counters of a setuid, privileged or unreadable program; try -a";

/* Cold caches can cost the first run of any program this many seconds more. */
#define COLD_START 0.010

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

void run__start_clock(struct run *run)
{
	struct perf_event_attr attr = {
		.type = PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_TASK_CLOCK,
		.size = sizeof(attr),
		.disabled = 1, .enable_on_exec = 1, .inherit = 1, .exclude_kernel = 1,
	};

	run->clock = sys_perf_event_open(&attr, run->pid, -1, -1, PERF_FLAG_FD_CLOEXEC);
	run->stolen_seconds = -stolen_so_far();
}

void run__stop_clock(struct run *run)
{
	u64 nsecs;

	if (run->clock <= 0)
		return;
	if (read(run->clock, &nsecs, sizeof(nsecs)) == sizeof(nsecs))
		run->clock_seconds = nsecs / 1e9;
	run->stolen_seconds += stolen_so_far();
	close(run->clock);
	run->clock = 0;
}

bool target__is_timed_by(const struct target *target, const char * const *argv)
{
	return argv[0] && !target__none(target) && !strcmp(perf_basename(argv[0]), "sleep");
}

bool target__has_ended(const struct target *target, struct evlist *evlist)
{
	struct perf_thread_map *threads = evlist__core(evlist)->threads;
	bool ended = target__has_task(target);

	for (int i = 0; ended && i < perf_thread_map__nr(threads); i++) {
		char path[32], *stat, *name_end;
		size_t size;

		scnprintf(path, sizeof(path), "/proc/%d/stat", perf_thread_map__pid(threads, i));
		if (filename__read_str(path, &stat, &size))
			continue;
		/* A task that has ended stays in /proc until its parent has seen to it. */
		name_end = strrchr(stat, ')');
		ended = !name_end || !name_end[1] || strchr("ZX", name_end[2]);
		free(stat);
	}
	return ended;
}

static long usage__count(const struct rusage *usage, unsigned long long config)
{
	switch (config) {
	case PERF_COUNT_SW_PAGE_FAULTS:
		return usage->ru_minflt + usage->ru_majflt;
	case PERF_COUNT_SW_PAGE_FAULTS_MIN:
		return usage->ru_minflt;
	case PERF_COUNT_SW_PAGE_FAULTS_MAJ:
		return usage->ru_majflt;
	case PERF_COUNT_SW_CONTEXT_SWITCHES:
		return usage->ru_nvcsw + usage->ru_nivcsw;
	default:
		return -1;
	}
}

bool usage__has(unsigned int type, unsigned long long config)
{
	return type == PERF_TYPE_SOFTWARE && usage__count(&(struct rusage){}, config) >= 0;
}

void usage__amend(const struct rusage *usage, struct evlist *evlist)
{
	struct evsel *evsel;

	evlist__for_each_entry(evlist, evsel) {
		struct perf_event_attr *attr = &evsel->core.attr;
		struct perf_counts_values *count;
		char *suffix;

		if (!evsel->fallenback_eacces || !usage__has(attr->type, attr->config))
			continue;
		/* The counter also has the faults that end in a signal. */
		count = perf_counts(evsel->counts, 0, 0);
		count->val = max_t(u64, count->val, usage__count(usage, attr->config));
		/* Undo evsel__fallback(), which the next run will do again. */
		suffix = strrchr(evsel->name, 'u');
		suffix[suffix[-1] == ':' ? -1 : 0] = '\0';
		attr->exclude_kernel = 0;
		attr->exclude_hv = 0;
		evsel->fallenback_eacces = false;
	}
}

/* With -I, evsel->counts has only the last interval. */
static struct perf_counts *counts_of_run(struct evsel *evsel)
{
	return evsel->prev_raw_counts ?: evsel->counts;
}

/* The most CPU time for which one of the kernel's events was enabled; NaN if there is none. */
static double seconds_counted(struct evlist *evlist)
{
	struct evsel *evsel;
	double most = NAN;

	evlist__for_each_entry(evlist, evsel) {
		int threads = perf_thread_map__nr(evsel->core.threads);
		double enabled = 0;

		if (!counts_of_run(evsel) || !evsel->supported || evsel__is_tool(evsel))
			continue;
		for (int i = 0; i < evsel__nr_cpus(evsel) * threads; i++)
			enabled += perf_counts(counts_of_run(evsel), i / threads, i % threads)->ena;
		most = fmax(most, enabled / 1e9);
	}
	return most;
}

static const char *flaw_of_window(const struct run *run)
{
	bool has_length = run->argv[0] || run->config->timeout || run->config->times;
	bool timer_killed = run->config->timeout && run->outlived && run->status == 128 + SIGTERM;

	if (run->status && !timer_killed)
		return "the window broke off";
	if (run->signalled)
		return "a signal ended the window early";
	if (target__has_ended(run->target, run->evlist) &&
	    (has_length || !seconds_counted(run->evlist)))
		return "the process ended before the window did";
	return NULL;
}

static const char *flaw_of(const struct run *run)
{
	if (!run->started)
		return "the workload or its events could not be started";
	if (!run->counted)
		return "the run ended before -D or --control enabled the events";
	if (!run->argv[0] || target__is_timed_by(run->target, run->argv))
		return flaw_of_window(run);
	if (run->outlived && run->config->times)
		return "the workload outlasted --interval-count, so its end was not counted";
	if (run->outlived && run->config->timeout)
		return "--timeout cut the workload short";
	if (run->outlived)
		return "the counting stopped before the workload did";
	if (run->status)
		return "the workload failed";
	if (target__has_per_thread(run->target))
		return "-a --per-thread has no row for a thread that starts after perf; "
		       "leave --per-thread out";
	return NULL;
}

/* begin_new_exec() drops the events of a task whose program makes it undumpable. */
static bool drops_counters(const char *file)
{
	struct statvfs mount;
	struct stat info;

	if (!file || stat(file, &info))
		return false;
	if (access(file, R_OK))
		return true;
	if (prctl(PR_GET_NO_NEW_PRIVS, 0, 0, 0, 0) > 0 ||
	    (!statvfs(file, &mount) && mount.f_flag & ST_NOSUID))
		return false;
	if (info.st_mode & S_ISUID && info.st_uid != getuid())
		return true;
	if (info.st_mode & S_ISGID && info.st_mode & 0010 && info.st_gid != getgid())
		return true;
	return geteuid() && getxattr(file, "security.capability", NULL, 0) > 0;
}

/*
 * Such a program may also be one that the workload starts, and then only its CPU time shows it.
 * The counters never have all of that: they start inside exec() and stop before exit() frees the
 * memory. Freeing costs about as much as fork() did, at most. It is system time, except in a
 * process that no tick fell in; so allow for each voluntary switch, of which every exit is one.
 */
static bool is_undercounted(const struct run *run)
{
	double counted = run->clock_seconds ?: seconds_counted(run->evlist);

	/* With these, the user has asked for a part. */
	if (run->config->no_inherit ||
	    ((run->target->initial_delay || run->config->ctl_fd >= 0) && !run->clock_seconds))
		return false;
	if (run->user_seconds > 1.2 * counted + 0.005 + 0.0005 * run->config->ru_data.ru_nvcsw)
		return true;
	return run->user_seconds + run->system_seconds > 3 * counted + 0.010;
}

/*
 * The resource usage lacks the children of a process that ignores SIGCHLD. The clock runs in those
 * too, but also while the CPU is taken away, which is known to a tick or two and only for the whole
 * machine; and the two draw the line between tasks a few microseconds apart.
 */
static bool is_unwaited(const struct run *run)
{
	double switches = usage__count(&run->config->ru_data, PERF_COUNT_SW_CONTEXT_SWITCHES);
	double used = run->user_seconds + run->system_seconds;
	double slack = run->stolen_seconds + 0.02 * used + 0.00001 * switches;

	return run->clock_seconds > used + 0.020 + fmin(slack, used + 0.010);
}

void evidence__add_run(struct evidence *evidence, const struct run *run)
{
	struct evsel *evsel;
	char *program;

	evidence->parts++;
	evidence->flaw = evidence->flaw ?: flaw_of(run);
	evidence->left_children |= run->left_children;
	evidence->unwaited += is_unwaited(run);
	if (evidence->flaw || !target__none(run->target))
		return;
	evidence->has_usage = true;
	evidence->undercounted += is_undercounted(run);
	program = find_program(run->argv[0]);
	evidence->dropped |= drops_counters(program);
	free(program);
	evlist__for_each_entry(run->evlist, evsel) {
		const struct perf_event_attr *attr = &evsel->core.attr;
		double all = usage__count(&run->config->ru_data, attr->config);

		if (evsel->fallenback_eacces && usage__has(attr->type, attr->config) &&
		    attr->config != PERF_COUNT_SW_CONTEXT_SWITCHES)
			evidence->unseen_faults =
				fmax(evidence->unseen_faults,
				     all - perf_counts(counts_of_run(evsel), 0, 0)->val);
	}
}

bool evidence__add_repeat(struct evidence *evidence, bool side, const struct run *run)
{
	double *first = &evidence->first_seconds[side];
	double used = run->user_seconds + run->system_seconds;

	*first = *first ?: used;
	if (evidence->flaw || used >= *first / 4 || used >= *first - COLD_START)
		return true;
	evidence->flaw =
		"a later run took under a quarter of the first one's CPU time, so it did other work; "
		"restore the start with --pre, or leave the first run out with --warmup 1";
	return false;
}

const char *evidence__lack(const struct evidence *evidence)
{
	return evidence->parts ? evidence->flaw : "nothing was measured";
}

const char *evidence__unseen(const struct evidence *evidence, bool counted)
{
	if (evidence->left_children)
		return "the workload left processes running; "
		       "have it wait for them, or start them in --setup";
	if (counted && evidence->dropped)
		return dropped;
	/* A hypervisor can take that much time from one run, but not from a quarter of many. */
	if (counted && evidence->undercounted * 4 > evidence->parts)
		return "the counters missed much of the CPU time, as they do a setuid program's; "
		       "try -a";
	if (!counted && evidence->unwaited * 4 > evidence->parts)
		return "the workload did not wait for a process, so the kernel left it out; "
		       "is SIGCHLD ignored?";
	return NULL;
}
