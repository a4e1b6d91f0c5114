// SPDX-License-Identifier: GPL-2.0
/* Questions that only the kernel can answer, asked by opening events. */
#include <errno.h>
#include <unistd.h>
#include <sys/ioctl.h>
#include <perf/cpumap.h>

#include "analysis/base/alloc.h"
#include "analysis/measure/host.h"
#include "analysis/measure/planner.h"
#include "perf-sys.h"
#include "util/evlist.h"
#include "util/evsel.h"
#include "util/parse-events.h"
#include "util/pmu.h"
#include "util/pmus.h"
#include "util/target.h"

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
	return sys_perf_event_open(&attr, cpu < 0 ? 0 : -1, cpu, group_fd, PERF_FLAG_FD_CLOEXEC);
}

struct perf_pmu *probe__pmu(const struct event_id *id)
{
	struct perf_pmu *pmu = perf_pmus__find(*id->pmu ? id->pmu : "cpu");

	/* Arm's are named after the core. */
	return pmu || *id->pmu ? pmu : perf_pmus__scan_core(/*pmu=*/NULL);
}

static bool has_run(int leader)
{
	struct { u64 value, enabled, running; } count = {};

	if (ioctl(leader, PERF_EVENT_IOC_ENABLE, 0))
		return true;
	/* A pinned group that finds no counters reads as an empty file. */
	return read(leader, &count, sizeof(count)) && (count.running || !count.enabled);
}

/* Open and close a group. Returns 0 or an errno. With @runs, also try it on the counters. */
static int try_group(const struct event_id *const *ids, int nr, int precise,
		     const struct target *target, bool *runs)
{
	struct perf_pmu *pmu = probe__pmu(ids[0]);
	int fds[PLAN__MAX_GROUP], opened = 0, err = 0;

	if (!pmu || (ids[0]->type == PERF_TYPE_RAW && !perf_pmu__has_format(pmu, "event")))
		err = ENOENT;
	for (int i = 0; !err && i < nr; i++) {
		struct perf_event_attr attr = {
			.size = sizeof(attr), .type = ids[i]->type, .precise_ip = precise,
			.config = ids[i]->config, .config1 = ids[i]->config1,
			.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED |
				       PERF_FORMAT_TOTAL_TIME_RUNNING,
			/* So that it need not wait for its turn behind others' events. */
			.pinned = runs && !opened,
		};

		/* perf_metrics take no counter, and only open in a group that slots leads. */
		if (event_id__is_perf_metric(ids[i]) && ids[0]->kind != EVENT__SLOTS)
			continue;
		if (attr.type == PERF_TYPE_RAW)
			attr.type = pmu->type;
		else if (perf_pmus__supports_extended_type())
			attr.config |= (u64)pmu->type << PERF_PMU_TYPE_SHIFT;
		fds[opened] = open_attr(attr, pmu->cpus, opened ? fds[0] : -1, target);
		if (fds[opened] < 0)
			err = errno;
		else
			opened++;
	}
	if (runs && opened && !err)
		*runs = has_run(fds[0]);
	while (opened)
		close(fds[--opened]);
	return err;
}

bool probe__group(const struct event_id *const *ids, int nr, int precise,
		  const struct target *target)
{
	return !nr || !try_group(ids, nr, precise, target, /*runs=*/NULL);
}

bool probe__fits(const struct event_group *group, const struct target *target)
{
	struct event_group opening = {};

	if (probe__group(group->ids, group->nr, 0, target))
		return true;
	for (int i = 0; i < group->nr; i++) {
		if (!event_id__is_of_slots(group->ids[i]) &&
		    probe__group(&group->ids[i], 1, 0, target))
			opening.ids[opening.nr++] = group->ids[i];
	}
	return probe__group(opening.ids, opening.nr, 0, target);
}

bool probe__runs(const struct event_group *group)
{
	bool runs = true;

	try_group(group->ids, group->nr, 0, &(struct target){}, &runs);
	return runs;
}

int probe__cycles(const struct target *target)
{
	const struct event_id *cycles = &(struct event_id){
		.type = PERF_TYPE_HARDWARE, .config = PERF_COUNT_HW_CPU_CYCLES,
	};

	return try_group(&cycles, 1, 0, target, /*runs=*/NULL);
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
	struct evsel *evsel;
	int err = ENOENT;

	if (!evlist)
		out_of_memory();
	evlist__parse_quietly(evlist, event);
	/* A name can be that of an event on several kinds of core. */
	evlist__for_each_entry(evlist, evsel) {
		int fd;

		/* Those of other PMUs cannot leave the kernel out, and are taken on trust. */
		err = 0;
		if (!evsel->core.is_pmu_core && evsel->core.attr.type != PERF_TYPE_SOFTWARE)
			break;
		fd = open_attr(evsel->core.attr, evsel->core.cpus, -1, target);
		if (fd >= 0) {
			close(fd);
			break;
		}
		err = errno;
	}
	evlist__put(evlist);
	return err;
}

/*
 * Where there are no perf_metrics, their encodings can open and count nothing. The driver lists a
 * level's events together, so one stands for all.
 */
static bool is_listed(const struct event_id *id, struct perf_pmu *pmu)
{
	if (id->kind == EVENT__SLOTS)
		return perf_pmu__file_exists(pmu, "events/slots");
	if (id->kind >= EVENT__HEAVY_OPS)
		return perf_pmu__file_exists(pmu, "events/topdown-mem-bound");
	return perf_pmu__file_exists(pmu, "events/topdown-be-bound");
}

bool probe__usable(const struct plan *plan, const struct planned_event *event)
{
	const struct event_id *id = &event->id;
	struct event_id slots;
	const struct event_id *led[] = { &slots, id };
	char *text;
	int err;

	if (*event->pmu && !perf_pmus__find(event->pmu))
		return false;
	if (!plan__is_encoded(plan, id)) {
		text = plan__text(plan, event);
		err = probe__event(text, plan->target);
		free(text);
		return !err;
	}
	if (event_id__is_of_slots(id) && !(probe__pmu(id) && is_listed(id, probe__pmu(id))))
		return false;
	if (!plan->refused)
		return true;
	if (!event_id__is_perf_metric(id))
		return probe__group(&id, 1, 0, plan->target);
	event_id__parse(&slots, "slots", plan->model, id->pmu);
	return probe__group(led, 2, 0, plan->target);
}
