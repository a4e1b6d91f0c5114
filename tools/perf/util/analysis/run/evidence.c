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

#include "analysis/run/runner.h"
#include "analysis/run/sides.h"
#include "analysis/run/usage.h"
#include "util/counts.h"
#include "util/evlist.h"
#include "util/evsel.h"
#include "util/stat.h"
#include "util/target.h"
#include "util/tool_pmu.h"
#include "util/util.h"

static const char no_row[] =
	"-a --per-thread has no row for a thread that starts after perf; leave --per-thread out";
static const char left_running[] =
	"the workload left processes running; have it wait for them, or start them in --setup";
static const char dropped[] =
	"the kernel drops the counters of a setuid, privileged or unreadable program; try -a";
static const char undercounted[] =
	"the counters missed much of the CPU time, as they do a setuid program's; try -a";
static const char unwaited[] =
	"the workload did not wait for a process, so the kernel left it out; is SIGCHLD ignored?";
static const char did_less[] =
	"a later run took under a quarter of the first one's CPU time, so it did other work; "
	"restore the start with --pre, or leave the first run out with --warmup 1";

/* Cold caches can cost the first run of any program this many seconds more. */
#define COLD_START 0.010

/* A task that has ended stays in /proc until its parent has seen to it. */
static bool is_running(int pid)
{
	char path[32], *stat, *name_end;
	bool running = false;
	size_t size;

	scnprintf(path, sizeof(path), "/proc/%d/stat", pid);
	if (filename__read_str(path, &stat, &size))
		return false;
	name_end = strrchr(stat, ')');
	running = name_end && name_end[1] && !strchr("ZX", name_end[2]);
	free(stat);
	return running;
}

bool experiment__target_has_ended(const struct experiment *e)
{
	struct perf_thread_map *threads = evlist__core(e->evlist)->threads;

	if (!target__has_task(e->target))
		return false;
	for (int i = 0; i < perf_thread_map__nr(threads); i++) {
		if (is_running(perf_thread_map__pid(threads, i)))
			return false;
	}
	return true;
}

bool experiment__is_timer(const struct experiment *e)
{
	if (!e->argv[0] || target__none(e->target))
		return false;
	return !strcmp(perf_basename(e->argv[0]), "sleep");
}

/* The CPU time for which an event was enabled; NaN if it is none of the kernel's. */
static double seconds_enabled(struct evsel *evsel)
{
	/* With -I, evsel->counts has only the last interval. */
	struct perf_counts *counts = evsel->prev_raw_counts ?: evsel->counts;
	int threads = perf_thread_map__nr(evsel->core.threads);
	double enabled = 0;

	if (!counts || !evsel->supported || evsel__is_tool(evsel))
		return NAN;
	for (int cpu = 0; cpu < evsel__nr_cpus(evsel); cpu++) {
		for (int thread = 0; thread < threads; thread++)
			enabled += perf_counts(counts, cpu, thread)->ena;
	}
	return enabled / 1e9;
}

static double seconds_counted(struct evlist *evlist)
{
	struct evsel *evsel;
	double most = NAN;

	evlist__for_each_entry(evlist, evsel)
		most = fmax(most, seconds_enabled(evsel));
	return most;
}

static double seconds_used(const struct experiment *e)
{
	const struct rusage *usage = &e->config->ru_data;

	return usage->ru_utime.tv_sec + usage->ru_utime.tv_usec / 1e6 +
	       usage->ru_stime.tv_sec + usage->ru_stime.tv_usec / 1e6;
}

static const char *flaw_of_window(const struct run *run, const struct experiment *e)
{
	bool has_length = e->argv[0] || e->config->timeout || e->config->times;
	bool timer_killed = e->config->timeout && run->outlived && run->status == 128 + SIGTERM;

	if (run->end != RUN__DONE && !(run->end == RUN__FAILED && timer_killed))
		return "the window broke off";
	if (run->signalled)
		return "a signal ended the window early";
	if (experiment__target_has_ended(e) && (has_length || !seconds_counted(e->evlist)))
		return "the process ended before the window did";
	return NULL;
}

static const char *flaw_of_workload(const struct run *run, const struct experiment *e)
{
	if (run->outlived && e->config->times)
		return "the workload outlasted --interval-count, so its end was not counted";
	if (run->outlived && e->config->timeout)
		return "--timeout cut the workload short";
	if (run->outlived)
		return "the counting stopped before the workload did";
	if (run->end != RUN__DONE)
		return "the workload failed";
	if (target__has_per_thread(e->target))
		return no_row;
	return NULL;
}

static const char *flaw_of(const struct run *run, const struct experiment *e)
{
	if (!run->started)
		return "the workload or its events could not be started";
	if (!run->counted)
		return "the run ended before -D or --control enabled the events";
	if (!e->argv[0] || experiment__is_timer(e))
		return flaw_of_window(run, e);
	return flaw_of_workload(run, e);
}

/* begin_new_exec() drops the events of a task whose program makes it undumpable. */
static bool drops_counters(const char *file)
{
	struct statvfs mount;
	struct stat info;

	if (stat(file, &info))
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
static bool is_undercounted(const struct run *run, const struct experiment *e)
{
	const struct rusage *usage = &e->config->ru_data;
	double user = usage->ru_utime.tv_sec + usage->ru_utime.tv_usec / 1e6;
	double system = usage->ru_stime.tv_sec + usage->ru_stime.tv_usec / 1e6;
	double counted = run->clock_seconds ?: seconds_counted(e->evlist);

	/* With these, the user has asked for a part. */
	if (e->config->no_inherit)
		return false;
	if ((e->target->initial_delay || e->config->ctl_fd >= 0) && !run->clock_seconds)
		return false;
	if (user > 1.2 * counted + 0.005 + 0.0005 * usage->ru_nvcsw)
		return true;
	return user + system > 3 * counted + 0.010;
}

/*
 * The resource usage lacks the children of a process that ignores SIGCHLD. The clock runs in those
 * too, but also while the CPU is taken away, which is known to a tick or two and only for the whole
 * machine; and the two draw the line between tasks a few microseconds apart.
 */
static bool is_unwaited(const struct run *run, const struct experiment *e)
{
	const struct rusage *usage = &e->config->ru_data;
	double used = seconds_used(e), switches = usage->ru_nvcsw + usage->ru_nivcsw;
	double slack = run->stolen_seconds + 0.02 * used + 0.00001 * switches;

	return run->clock_seconds > used + 0.020 + fmin(slack, used + 0.010);
}

void evidence__add_run(struct evidence *evidence, const struct run *run, const struct experiment *e)
{
	const char *flaw = flaw_of(run, e);
	char *program;

	evidence->parts++;
	if (flaw) {
		evidence->flaw = evidence->flaw ?: flaw;
		return;
	}
	evidence->whole++;
	evidence->left_children |= run->left_children;
	if (is_unwaited(run, e))
		evidence->unwaited++;
	if (!target__none(e->target))
		return;
	evidence->has_usage = true;
	evidence->unseen_faults = fmax(evidence->unseen_faults,
				       usage__unseen_faults(&e->config->ru_data, e->evlist));
	program = find_program(e->argv[0]);
	if (program && drops_counters(program))
		evidence->dropped = true;
	free(program);
	if (is_undercounted(run, e))
		evidence->undercounted++;
}

const char *evidence__add_repeat(struct evidence *evidence, bool side, const struct experiment *e)
{
	double *first = &evidence->first_seconds[side], used = seconds_used(e);

	if (!*first)
		*first = used;
	if (evidence->flaw || used >= *first / 4 || used >= *first - COLD_START)
		return NULL;
	evidence->flaw = did_less;
	return did_less;
}

void evidence__add_file(struct evidence *evidence)
{
	evidence->parts++;
	evidence->whole++;
}

const char *evidence__lack(const struct evidence *evidence)
{
	if (evidence->parts && evidence->whole == evidence->parts && !evidence->flaw)
		return NULL;
	return evidence->flaw ?: "nothing was measured";
}

const char *evidence__unseen(const struct evidence *evidence, bool counted)
{
	if (evidence->left_children)
		return left_running;
	if (!counted)
		return evidence->unwaited * 4 > evidence->parts ? unwaited : NULL;
	if (evidence->dropped)
		return dropped;
	/* A hypervisor can take that much time from one run, but not from a quarter of many. */
	if (evidence->undercounted * 4 > evidence->parts)
		return undercounted;
	return NULL;
}
