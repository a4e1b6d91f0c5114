/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_ANALYSIS_FINDINGS_H
#define __PERF_ANALYSIS_FINDINGS_H

#include <stdbool.h>
#include <linux/compiler.h>

/* From best to worst. Nothing from VERDICT__INVALID on has a value. */
enum verdict {
	VERDICT__OK,
	VERDICT__SUSPECT,
	VERDICT__INVALID,
	VERDICT__UNAVAILABLE,
};

enum check {
	CHECK__COUNTER_RANGE,
	CHECK__MISS_RATIO,
	CHECK__SLOTS_SUM,
	CHECK__LADDER,
	CHECK__NO_INSTRUCTIONS,
	CHECK__NOT_COUNTED,
	CHECK__LOW_COVERAGE,
	CHECK__MULTIPLEXED,
	CHECK__SHORT_RUN,
	CHECK__SMT_SIBLING,
	CHECK__ALL_ZERO,
	CHECK__LEVEL_SUM,
	CHECK__NODE_RANGE,
	CHECK__OVERSHOOT,
	CHECK__UNCORRECTED,
	CHECK__RUN_VARIATION,
	CHECK__REPEATED_LABEL,
	CHECK__LEFT_OUT,
	CHECK__SERVICE_CHANGED,
	CHECK__MOSTLY_WAITING,
	CHECK__MOSTLY_KERNEL,
	CHECK__MOSTLY_IDLE,
	CHECK__PHASES,
	CHECK__FEW_SAMPLES,
	CHECK__LOST_SAMPLES,
	CHECK__THROTTLED,
	CHECK__UNTIMED,
	CHECK__SHORT_TASKS,
	CHECK__UNSAMPLED,
	CHECK__KERNEL_HIDDEN,
	CHECK__LOCK_CONTENTION,
	CHECK__IDLE,
	CHECK__HIDDEN_WAITS,
	CHECK__NO_SWITCHES,
	CHECK__STOLEN_TIME,
	CHECK__LOST_SWITCHES,
	CHECK__SERIAL,
	CHECK__WAKER_GUESSED,
	CHECK__THINNED,
	CHECK__PERTURBED,
	CHECK__WITHHELD,
};

/**
 * struct finding - A reason to doubt a number.
 * @check: What noticed.
 * @verdict: How bad it is. With VERDICT__OK, the numbers stand but may be beside the point.
 * @event: The event at fault, or -1.
 * @metric: The metric at fault, or -1.
 * @scope: The scope it bears on, or -1 for all.
 * @where: The name of the CPU or other place.
 * @cgroup: The cgroup that it bears on, or NULL.
 * @text: What was counted and the bound it broke.
 * @more: How many like it were merged into it.
 */
struct finding {
	enum check check;
	enum verdict verdict;
	int event, metric, scope;
	const char *where, *cgroup;
	char *text;
	int more;
};

/**
 * struct findings - Those of a run or interval. A zeroed one is empty.
 * @items: The findings.
 * @nr: How many.
 * @by_scope: Keep each scope's own. Otherwise like ones merge.
 */
struct findings {
	struct finding *items;
	int nr;
	bool by_scope;
};

const char *verdict__name(enum verdict verdict);
const char *check__name(enum check check);

/*
 * Add a finding, and return it for the caller to give it a @text; or NULL if it was merged, so
 * that no time goes into words that nobody reads.
 */
struct finding *findings__add(struct findings *findings, struct finding finding);

/* Add one that is about the whole result. */
__printf(4, 5) void findings__report(struct findings *findings, enum check check,
				     enum verdict verdict, const char *format, ...);

/* Start on the next interval or run. */
void findings__next(struct findings *findings);
void findings__exit(struct findings *findings);

/* The text, the likely cause and what to try: reruns only with @can_rerun. The caller frees it. */
char *finding__message(const struct finding *finding, bool can_rerun);

#endif /* __PERF_ANALYSIS_FINDINGS_H */
