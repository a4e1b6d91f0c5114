// SPDX-License-Identifier: GPL-2.0
#include "analysis/measure/probe.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>
#include <sys/ioctl.h>
#include <perf/cpumap.h>

#include "analysis/base/alloc.h"
#include "analysis/event/event-id.h"
#include "perf-sys.h"
#include "util/debug.h"
#include "util/event.h"
#include "util/evlist.h"
#include "util/evsel.h"
#include "util/parse-events.h"
#include "util/pmu.h"
#include "util/pmus.h"
#include "util/target.h"
#include "util/util.h"

static int open_attr(struct perf_event_attr attr, const struct perf_cpu_map *cpus, int group_fd,
		     const struct target *target)
{
	int cpu = target__has_cpu(target) ? perf_cpu_map__min(cpus).cpu : -1;

	/* Whoever may count anything may count user space, and perf falls back to that. */
	attr.exclude_user = 0;
	attr.exclude_kernel = 1;
	attr.exclude_hv = 1;
	attr.disabled = group_fd < 0;
	attr.sample_period = attr.precise_ip ? 1000003 : 0;
	attr.pinned = 0;
	attr.exclusive = 0;
	return sys_perf_event_open(&attr, cpu < 0 ? 0 : -1, cpu, group_fd, PERF_FLAG_FD_CLOEXEC);
}

static int try_open(const struct evsel *evsel, int group_fd, const struct target *target)
{
	return open_attr(evsel->core.attr, evsel->core.cpus, group_fd, target);
}

static struct perf_pmu *pmu_of(const struct event_id *id)
{
	struct perf_pmu *pmu = perf_pmus__find(*id->pmu ? id->pmu : "cpu");

	/* Arm's are named after the core. */
	if (!pmu && !*id->pmu)
		pmu = perf_pmus__scan_core(/*pmu=*/NULL);
	return pmu && perf_pmu__has_format(pmu, "event") ? pmu : NULL;
}

static struct perf_event_attr attr_of(const struct event_id *id, const struct perf_pmu *pmu)
{
	return (struct perf_event_attr){
		.size = sizeof(struct perf_event_attr),
		.type = id->type == PERF_TYPE_RAW ? pmu->type : id->type,
		.config = id->config,
		.config1 = id->config1,
	};
}

bool probe__group(const struct event_id *const *ids, int nr, int precise,
		  const struct target *target)
{
	struct perf_pmu *pmu = pmu_of(ids[0]);
	int *fds = must_alloc(nr, sizeof(*fds)), opened = 0;
	bool opens = pmu;

	for (int i = 0; opens && i < nr; i++) {
		struct perf_event_attr attr = attr_of(ids[i], pmu);

		/* perf_metrics take no counter, and only open in a group that slots leads. */
		if (event_id__is_perf_metric(ids[i]) && ids[0]->kind != EVENT__SLOTS)
			continue;
		attr.precise_ip = precise;
		fds[opened] = open_attr(attr, pmu->cpus, opened ? fds[0] : -1, target);
		opens = fds[opened] >= 0;
		opened += opens;
	}
	while (opened)
		close(fds[--opened]);
	free(fds);
	return opens;
}

static bool has_run(int leader)
{
	struct { u64 value, enabled, running; } count = {};

	if (ioctl(leader, PERF_EVENT_IOC_ENABLE, 0))
		return true;
	/* A pinned group that finds no counters reads as an empty file. */
	return read(leader, &count, sizeof(count)) && (count.running || !count.enabled);
}

bool probe__runs(const struct event_id *const *ids, int nr)
{
	struct perf_pmu *pmu = pmu_of(ids[0]);
	int *fds = must_alloc(nr, sizeof(*fds)), opened;
	bool runs;

	for (opened = 0; pmu && opened < nr; opened++) {
		struct perf_event_attr attr = attr_of(ids[opened], pmu);

		attr.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
		attr.exclude_kernel = 1;
		attr.exclude_hv = 1;
		attr.disabled = !opened;
		/* So that it need not wait for its turn behind others' events. */
		attr.pinned = !opened;
		fds[opened] = sys_perf_event_open(&attr, 0, -1, opened ? fds[0] : -1,
						  PERF_FLAG_FD_CLOEXEC);
		if (fds[opened] < 0)
			break;
	}
	runs = opened < nr || has_run(fds[0]);
	while (opened)
		close(fds[--opened]);
	free(fds);
	return runs;
}

int probe__cycles(const struct target *target)
{
	struct perf_pmu *pmu = perf_pmus__scan_core(/*pmu=*/NULL);
	struct perf_event_attr attr = {
		.size = sizeof(attr), .type = PERF_TYPE_HARDWARE,
		.config = PERF_COUNT_HW_CPU_CYCLES,
	};
	const int unknown_event = ENOENT;
	int fd;

	if (!pmu)
		return unknown_event;
	if (perf_pmus__supports_extended_type())
		attr.config |= (u64)pmu->type << PERF_PMU_TYPE_SHIFT;
	fd = open_attr(attr, pmu->cpus, -1, target);
	if (fd < 0)
		return errno;
	close(fd);
	return 0;
}

bool probe__kernel(void)
{
	struct perf_event_attr attr = {
		.size = sizeof(attr), .type = PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_DUMMY,
		.disabled = 1,
	};
	int fd = sys_perf_event_open(&attr, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);

	if (fd < 0)
		return false;
	close(fd);
	return true;
}

int evlist__parse_quietly(struct evlist *evlist, const char *events)
{
	struct parse_events_error error;
	int err;

	parse_events_error__init(&error);
	err = __parse_events(evlist, events, /*pmu_filter=*/NULL, /*cputype_filter=*/false, &error,
			     /*fake_pmu=*/false, /*warn_if_reordered=*/false, /*fake_tp=*/false);
	parse_events_error__exit(&error);
	return err;
}

int probe__event(const char *event, const struct target *target)
{
	struct evlist *evlist = evlist__new();
	int err = ENOENT, leader = -1;
	struct evsel *evsel;

	if (evlist && !evlist__parse_quietly(evlist, event)) {
		/* The parser puts slots before a perf_metrics event, to lead it. */
		evlist__for_each_entry(evlist, evsel) {
			int fd;

			if (!evsel->core.is_pmu_core) {
				err = 0;
				break;
			}
			fd = try_open(evsel, evsel__is_group_leader(evsel) ? -1 : leader, target);
			err = fd < 0 ? errno : 0;
			if (fd >= 0 && leader < 0 && evsel->core.nr_members > 1) {
				leader = fd;
			} else if (fd >= 0) {
				close(fd);
				break;
			}
		}
	}
	if (leader >= 0)
		close(leader);
	evlist__put(evlist);
	return err;
}

bool probe__fits(struct evsel **evsels, int nr, const struct target *target)
{
	int *fds = must_alloc(nr, sizeof(*fds)), opened = 0;
	bool fits = true;

	for (int i = 0; fits && i < nr; i++) {
		int fd = try_open(evsels[i], opened ? fds[0] : -1, target);

		if (fd >= 0) {
			fds[opened++] = fd;
		} else if (opened && (errno == EINVAL || errno == ENOSPC)) {
			/* If the event opens on its own, it is the group that does not fit. */
			fd = try_open(evsels[i], -1, target);
			fits = fd < 0;
			if (fd >= 0)
				close(fd);
		}
	}
	while (opened)
		close(fds[--opened]);
	free(fds);
	return fits;
}

void probe__explain(int err, const struct target *target)
{
	if (err == EACCES || err == EPERM)
		pr_err("Top-down needs hardware counters, and you may not use them%s: kernel.perf_event_paranoid is %d.\n"
		       "Run as root or with CAP_PERFMON, or: sudo sysctl kernel.perf_event_paranoid=%d\n",
		       target__has_cpu(target) ? " on whole CPUs" : "", perf_event_paranoid(),
		       target__has_cpu(target) ? 0 : 2);
	else
		pr_err("Top-down needs hardware counters, and this machine has no PMU: most likely it is a virtual machine that hides it (kernel.perf_event_paranoid is not the cause).\n"
		       "Turn on its virtual PMU or use bare metal; or analyse counts from another machine: perf stat report --topdown -i FILE\n");
}
