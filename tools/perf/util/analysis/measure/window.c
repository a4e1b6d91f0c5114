// SPDX-License-Identifier: GPL-2.0
#include "analysis/measure/window.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>
#include <linux/time64.h>
#include <linux/zalloc.h>
#include <perf/threadmap.h>

#include "analysis/base/alloc.h"
#include "analysis/measure/host.h"
#include "analysis/source/readings-evlist.h"
#include "counts.h"
#include "evlist.h"
#include "evsel.h"
#include "perf-sys.h"
#include "tool_pmu.h"

/* Five turns on the counters, at HZ=250. */
#define MIN_RUNNING (20.0 * NSEC_PER_MSEC)

struct entry {
	struct evsel *whole;	/* the run's own, if it has this event */
	struct evsel *added;
	struct count before;	/* of @whole: what it had when the window began */
	struct count now;	/* unscaled */
	double rate;		/* of any other, once it has been counted: for each of pace() */
	int *fds, nr_fds;
};

struct window {
	struct readings *r;
	struct evlist *run;
	struct entry *entries;
};

void window__prepare(struct evlist *evlist, struct target *target)
{
	bool kernel = probe__kernel();
	struct evsel *evsel;
	char unused[128];

	evlist__for_each_entry(evlist, evsel) {
		evsel->default_metricgroup = true;
		evsel->core.attr.exclude_kernel |= stat_config.all_user;
		evsel->core.attr.exclude_user |= stat_config.all_kernel;
		if (!kernel && evsel->core.is_pmu_core && !evsel->core.attr.exclude_kernel)
			evsel__fallback(evsel, target, EACCES, unused, sizeof(unused));
	}
}

struct window *window__new(struct readings *r, struct evlist *run)
{
	struct window *w = must_alloc(1, sizeof(*w));
	struct evsel *evsel;

	*w = (struct window){ r, run, must_alloc(r->nr_events, sizeof(*w->entries)) };
	evlist__for_each_entry(run, evsel) {
		struct event_id id;
		int event;

		evsel__identify(evsel, &r->model, /*env=*/NULL, &id);
		event = readings__find(r, &id, "");
		if (event >= 0 && evsel->supported && !evsel__is_tool(evsel))
			w->entries[event].whole = evsel;
	}
	return w;
}

static void close_all(struct window *w)
{
	for (struct entry *e = w->entries; e < w->entries + w->r->nr_events; e++) {
		while (e->nr_fds)
			close(e->fds[--e->nr_fds]);
		zfree(&e->fds);
	}
}

/* In the groups that were planned, less the events that are not wanted. */
static int open_thread(struct window *w, const bool *wanted, const char *pmu, int tid)
{
	int leader = -1, group = -1, nr = 0;

	for (int i = 0; i < w->r->nr_events; i++) {
		const struct stat_event *event = &w->r->events[i];
		struct perf_event_attr attr = event->evsel->core.attr;
		struct entry *e = &w->entries[i];
		int fd;

		if (!wanted[i] || e->whole || e->now.running || evsel__is_tool(event->evsel) ||
		    (event_id__is_core(&event->id) && strcmp(event->id.pmu, pmu)))
			continue;
		attr.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
		attr.inherit = !stat_config.no_inherit;
		attr.sample_period = 0;
		attr.disabled = 0;
		fd = sys_perf_event_open(&attr, tid, -1, event->group == group ? leader : -1,
					 PERF_FLAG_FD_CLOEXEC);
		if (fd < 0)
			return -errno;
		if (event->group != group)
			leader = fd;
		group = event->group;
		*array__add(e->fds, e->nr_fds) = fd;
		nr++;
	}
	return nr;
}

int window__open(struct window *w, const bool *wanted, const char *pmu, const int *tids,
		 int nr_tids)
{
	int result = -ESRCH;

	for (int i = 0; i < nr_tids; i++) {
		int nr = open_thread(w, wanted, pmu, tids[i]);

		if (nr == -ESRCH)
			continue;
		result = nr;
		if (nr <= 0)
			break;
	}
	if (result < 0)
		close_all(w);
	return result;
}

static void add_values(struct count *sum, const struct perf_counts_values *values)
{
	count__add(sum, &(struct count){ values->val, values->ena, values->run, 0, 0, 0 });
}

/* As builtin-stat.c does: the read of a leader loads the members of its group. */
static void read_run(struct evlist *run)
{
	struct evsel *evsel;

	evlist__for_each_entry(run, evsel) {
		if (!evsel->supported || evsel__is_tool(evsel))
			continue;
		for (int i = 0; i < perf_thread_map__nr(evsel->core.threads); i++) {
			if (!perf_counts__is_loaded(evsel->counts, 0, i))
				evsel__read_counter(evsel, 0, i);
			perf_counts__set_loaded(evsel->counts, 0, i, false);
		}
	}
}

static void read_entry(struct entry *e)
{
	struct perf_counts_values values = {};

	e->now = (struct count){
		.value = -e->before.value, .enabled = -e->before.enabled,
		.running = -e->before.running, .nr = 1,
	};
	for (int i = 0; e->whole && i < perf_thread_map__nr(e->whole->core.threads); i++)
		add_values(&e->now, perf_counts(e->whole->counts, 0, i));
	for (int i = 0; i < e->nr_fds; i++) {
		if (read(e->fds[i], &values, 3 * sizeof(u64)) > 0)
			add_values(&e->now, &values);
	}
}

/* Cycles in a nanosecond, as the clock's frequency may not stay what it was in the window. */
static double pace(const struct readings *r, int event)
{
	int cycles = readings__partner(r, event, EVENT__CYCLES);

	if (cycles < 0 || !event_id__is_core(&r->events[event].id))
		return 1;
	return r->counts[cycles].value / (r->counts[cycles].enabled ?: 1);
}

/* Give the events of the windows counts for as long as the run's own were enabled. */
static void extrapolate(struct window *w)
{
	struct readings *r = w->r;
	double enabled = 0;

	for (int i = 0; !enabled && i < r->nr_events; i++)
		enabled = w->entries[i].whole ? r->counts[i].enabled : 0;
	for (int i = 0; i < r->nr_events; i++) {
		const struct entry *e = &w->entries[i];

		if (!e->whole)
			r->counts[i] = (struct count){
				.value = e->rate * pace(r, i) * enabled, .enabled = enabled,
				.running = min(e->now.running, enabled), .nr = 1,
			};
	}
	r->seconds = enabled / NSEC_PER_SEC;
}

/* On a hybrid CPU it is enough that one kind of core has had the time. */
static bool has_had_time(const struct window *w, int cycles)
{
	const struct stat_event *events = w->r->events;

	for (int i = 0; i < w->r->nr_events; i++) {
		const struct entry *e = &w->entries[i];
		bool counts = e->whole && !strcmp(events[i].id.pmu, events[cycles].id.pmu);

		if ((counts || e->nr_fds) && e->now.running < MIN_RUNNING)
			return false;
		/* Most of the work is in threads that it was not opened on. */
		if (e->nr_fds && e->now.enabled < w->entries[cycles].now.enabled / 2)
			return false;
	}
	return true;
}

bool window__read(struct window *w)
{
	struct readings *r = w->r;
	bool enough = false;

	read_run(w->run);
	for (struct entry *e = w->entries; e < w->entries + r->nr_events; e++) {
		if (e->whole || e->nr_fds)
			read_entry(e);
	}
	for (int i = 0; i < r->nr_events; i++)
		enough |= r->events[i].id.kind == EVENT__CYCLES && w->entries[i].whole &&
			  has_had_time(w, i);
	if (!enough)
		return false;

	for (int i = 0; i < r->nr_events; i++) {
		struct entry *e = &w->entries[i];

		if (!e->whole)
			continue;
		r->counts[i] = e->now;
		r->counts[i].value *= e->now.enabled / (e->now.running ?: 1);
		count__add(&e->before, &e->now);
	}
	for (int i = 0; i < r->nr_events; i++) {
		struct entry *e = &w->entries[i];

		if (e->nr_fds)
			e->rate = e->now.value / e->now.running / (pace(r, i) ?: 1);
	}
	close_all(w);
	extrapolate(w);
	return true;
}

void window__forget(struct window *w)
{
	for (int i = 0; i < w->r->nr_events; i++) {
		if (!w->entries[i].whole)
			w->entries[i] = (struct entry){};
	}
	extrapolate(w);
}

void window__load_whole(struct window *w)
{
	for (int i = 0; i < w->r->nr_events; i++) {
		if (w->entries[i].whole)
			readings__load_evsel(w->r, i, w->entries[i].whole);
		else if (w->entries[i].nr_fds)
			w->entries[i].now.running = 0;
	}
	close_all(w);
	extrapolate(w);
}

bool window__add_events(struct window *w, struct evlist *run)
{
	bool any = false;

	for (int i = 0; i < w->r->nr_events; i++) {
		const struct count *count = &w->r->counts[i];
		struct entry *e = &w->entries[i];

		if (e->whole || !count->running)
			continue;
		e->added = evsel__clone(w->r->events[i].evsel);
		if (!e->added)
			out_of_memory();
		evsel__set_leader(e->added, e->added);
		e->added->core.nr_members = 0;
		e->added->default_metricgroup = true;
		e->added->supported = true;
		evlist__add(run, e->added);
		if (evsel__alloc_counts(e->added))
			out_of_memory();
		e->added->stats = must_alloc(1, sizeof(*e->added->stats));
		e->added->stats->aggr = must_alloc(1, sizeof(*e->added->stats->aggr));
		e->added->stats->nr_aggr = 1;
		e->added->stats->aggr->nr = 1;
		e->added->stats->aggr->counts = (struct perf_counts_values){
			.val = count->value + 0.5, .ena = count->enabled, .run = count->running,
		};
		any = true;
	}
	return any;
}

bool window__has(const struct window *w, const struct evsel *evsel)
{
	for (int i = 0; evsel && i < w->r->nr_events; i++) {
		if (w->entries[i].added == evsel)
			return true;
	}
	return false;
}
