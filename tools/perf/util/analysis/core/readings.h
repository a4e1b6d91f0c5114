/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_ANALYSIS_READINGS_H
#define __PERF_ANALYSIS_READINGS_H

#include <stdbool.h>

#include "analysis/core/findings.h"
#include "analysis/event/cpu-model.h"
#include "analysis/event/stat-event.h"

struct perf_stat_config;

/*
 * The counts of one run or interval, with what is known of where they came from. Live counters,
 * perf.data and saved output all fill this, and nothing later knows which it was.
 */

/* What a result is about: the whole, a part of the machine, or a part of the program. */
enum scope_kind {
	SCOPE__ALL,
	SCOPE__CPU,
	SCOPE__THREAD,
	/* These come with a number of CPUs. */
	SCOPE__CORE,
	SCOPE__CACHE,
	SCOPE__CLUSTER,
	SCOPE__DIE,
	SCOPE__SOCKET,
	SCOPE__NODE,
	/* These are what samples are sorted by. */
	SCOPE__FUNCTION,
	SCOPE__DSO,
	SCOPE__COMM,
	SCOPE__SRCLINE,
	SCOPE__CGROUP,
	SCOPE__TIME,
	SCOPE__REST,	/* those that --td-top folded */
};

/**
 * struct place - A scope, or one of the sources that are added up into it.
 * @name: As printed: "all", "S0-D0-C1", "CPU5", "memcpy".
 * @kind: What it is.
 * @scope: The scope that a source belongs to.
 * @nr_cpus: How many CPUs it covers, or 0 if unknown.
 * @dso: For a function or a line, the file that it is in; else NULL.
 * @samples: How many fell in it, if it is of samples.
 * @size: What those stand for: cycles, nanoseconds, or else the first event that was sampled.
 */
struct place {
	char *name;
	enum scope_kind kind;
	int scope, nr_cpus;
	char *dso;
	long samples;
	double size;
};

/* The key that stat-display.c has for such a scope in JSON. */
const char *scope_kind__name(enum scope_kind kind);

struct place place__whole(void);

#define COUNT__SUSPECT	0x1
#define COUNT__INVALID	0x2
#define COUNT__PARTIAL	0x4	/* a sum or mean that lacks, or barely has, one of its parts */

/* A count that was scaled up from less of the time than this is a guess. */
#define COUNT__MIN_COVERAGE 0.10

/**
 * struct count - One event in one place.
 * @value: Scaled up for multiplexing, but not by the event's scale.
 * @enabled: Time enabled. 0 where the event was not opened, or its task never ran.
 * @running: Time on a counter.
 * @nr: How many counters were added up.
 * @flags: COUNT__*, from the checks.
 * @elsewhere: The part of @enabled that its task spent on another kind of core.
 */
struct count {
	double value, enabled, running;
	u32 nr, flags;
	float elsewhere;
};

enum smt_state { SMT__UNKNOWN, SMT__OFF, SMT__ON };

/* What the numbers are, which decides how they are checked. */
enum readings_kind {
	READINGS__COUNTS,
	READINGS__SAMPLES,	/* sums of periods, with a standard error each */
	READINGS__SHARES,	/* some of the events are of kind EVENT__SENT_SHARE */
};

enum round_kind {
	ROUND__RUN,
	ROUND__INTERVAL,
	ROUND__TOTAL,		/* a sum of intervals or a mean of runs, which has no sources */
};

/**
 * struct readings - See above. Arrays of counts are indexed by event, then by place.
 * @kind: What the numbers are.
 * @round: What stretch of time they are of.
 * @model: The CPU.
 * @events: The events.
 * @nr_events: How many.
 * @scopes: What results are given for.
 * @nr_scopes: How many.
 * @sources: What is checked, so that a sum cannot hide a bad count. May be @scopes.
 * @nr_sources: How many.
 * @counts: By scope.
 * @source_counts: By source. May be @counts.
 * @rest: By event, the counts of one more scope, SCOPE__REST, that follows the others.
 * @noise: By scope, the standard error of a mean of runs or of samples. NULL if there is none.
 * @seconds: Elapsed time, or NaN.
 * @seconds_noise: Its standard error.
 * @user_seconds: CPU time of the workload, or NaN.
 * @system_seconds: Likewise.
 * @peak_memory: The most that any one of its processes had resident, in bytes; or NaN.
 * @timestamp: The end of the interval; NaN for any other round.
 * @runs: How many runs the counts are the mean of; 0 if there were several but it is not said.
 * @smt: Whether cores ran two threads.
 * @on_host: This is the machine that counted, so its sysfs can be asked.
 * @timed: @enabled and @running are nanoseconds, and not just in the right ratio.
 * @per_task: Counters followed a task.
 * @siblings_measured: No CPU was measured without the other thread of its core.
 * @whole_cores: Nor does a scope hold one without the other.
 */
struct readings {
	enum readings_kind kind;
	enum round_kind round;
	struct cpu_model model;
	struct stat_event *events;
	int nr_events;
	struct place *scopes;
	int nr_scopes;
	struct place *sources;
	int nr_sources;
	struct count *counts, *source_counts, *rest;
	double *noise;
	double seconds, seconds_noise, user_seconds, system_seconds, peak_memory, timestamp;
	int runs;
	enum smt_state smt;
	bool on_host, timed, per_task, siblings_measured, whole_cores;
};

static inline struct count *readings__count(const struct readings *r, int event, int scope)
{
	if (scope == r->nr_scopes)
		return &r->rest[event];
	return &r->counts[(size_t)event * r->nr_scopes + scope];
}

static inline bool readings__is_interval(const struct readings *r)
{
	return r->round == ROUND__INTERVAL;
}

static inline struct count *readings__source(const struct readings *r, int event, int source)
{
	return &r->source_counts[(size_t)event * r->nr_sources + source];
}

static inline size_t readings__size(const struct readings *r)
{
	return (size_t)r->nr_events * r->nr_scopes;
}

static inline enum verdict count__verdict(const struct count *count)
{
	if (count->flags & COUNT__INVALID)
		return VERDICT__INVALID;
	if (!count->running)
		return VERDICT__UNAVAILABLE;
	return count->flags & COUNT__SUSPECT ? VERDICT__SUSPECT : VERDICT__OK;
}

/* The part of its enabled time that it was counted for. */
static inline double count__share(const struct count *count)
{
	return count->running < count->enabled ? count->running / count->enabled : 1;
}

/* The same, of the time in which it could have counted. */
static inline double count__coverage(const struct count *count)
{
	double possible = count->enabled * (1 - count->elsewhere);

	return count->running < possible * 0.9999 ? count->running / possible : 1;
}

static inline void count__add(struct count *sum, const struct count *count)
{
	sum->value += count->value;
	sum->enabled += count->enabled;
	sum->running += count->running;
	sum->nr += count->nr;
	sum->flags |= count->flags;
}

void readings__init(struct readings *r);
void readings__exit(struct readings *r);
struct stat_event *readings__add_event(struct readings *r, const char *label, const char *unit,
				       const char *cgroup);

/* Say that the counts are of the interval that ends at @timestamp or, with NaN, of a run. */
void readings__set_round(struct readings *r, double timestamp);

/* Describe this machine, and how much of it @config measures. */
void readings__describe_host(struct readings *r, const struct perf_stat_config *config);

/* Allocate the counts once events and places are known. With no sources, the scopes are. */
void readings__alloc(struct readings *r);

static inline int readings__partner(const struct readings *r, int event, enum event_kind kind)
{
	return stat_events__partner(r->events, r->nr_events, event, kind);
}

/* The first event that is @id, a supported one if there is one; or -1. */
int readings__find(const struct readings *r, const struct event_id *id, const char *cgroup);

/* What to call an event in a finding: the table's name for a bare encoding. It sets @errata too. */
const char *stat_event__name(struct stat_event *event, const struct cpu_model *model);

#endif /* __PERF_ANALYSIS_READINGS_H */
