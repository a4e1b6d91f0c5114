/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_ANALYSIS_SHADOW_TABLE_H
#define __PERF_ANALYSIS_SHADOW_TABLE_H

#include <stdbool.h>

#include "analysis/event/cpu-model.h"
#include "analysis/event/stat-event.h"
#include "util/stat.h"

/*
 * Shadow metrics are the ratios printed beside the events that the user asked for. Which of them
 * an event has follows from the list of events alone. Each is a formula, in the grammar of expr.y,
 * whose operands are counts of those events.
 */

#define SHADOW__MAX_LINES	2
#define SHADOW__MAX_OPERANDS	6

/**
 * struct shadow_rule - A row of the table.
 * @kind: The events that it is for.
 * @formula: Its value.
 * @unit: What is printed after the value.
 * @names: Those of the same ratio in pmu-events, separated by ';'.
 * @flags: How it is printed.
 * @level: Its level in top-down, or 0.
 */
struct shadow_rule {
	enum event_kind kind;
	const char *formula, *unit, *names;
	unsigned int flags;
	int level;
};

/**
 * struct shadow_operand - What a name in a formula stands for.
 * @name: The name.
 * @events: It is the sum of these events' counts, ...
 * @nr_events: ... if there are any;
 * @elapsed: or the elapsed time in seconds;
 * @constant: or else this.
 */
struct shadow_operand {
	const char *name;
	int events[4], nr_events;
	bool elapsed;
	double constant;
};

/* A rule, and where its operands are. */
struct shadow {
	const struct shadow_rule *rule;
	struct shadow_operand operands[SHADOW__MAX_OPERANDS];
	int nr_operands;
};

/* Find the shadow metrics of @events[@event], one for each line. Returns how many. */
int shadows__find(const struct stat_event *events, int nr, int event, enum cpu_vendor vendor,
		  struct shadow found[SHADOW__MAX_LINES]);

/* Is its formula a fraction, to be printed as a percentage? */
bool shadow_rule__is_percent(const struct shadow_rule *rule);

/* Is it only the event's count over time? */
bool shadow_rule__is_rate(const struct shadow_rule *rule);

/**
 * struct metric_text - A metric's value, as it is printed.
 * @value: In @unit; NaN if there is nothing to print.
 * @decimals: How many to print.
 * @unit: Such as "M/sec" or "of all branches".
 * @format: For printf(), with the percent sign if it has one.
 * @color: How alarming it is.
 */
struct metric_text {
	double value;
	int decimals;
	const char *unit, *format;
	enum metric_threshold_classify color;
};

/* @value is that of the formula, times 100 for a percentage. */
struct metric_text shadow_rule__text(const struct shadow_rule *rule, double value);

/* If @name is one of the default run's three metrics of stalls, word it as -e does. */
bool shadow__stall_text(const char *name, double ratio, struct metric_text *text);

#endif /* __PERF_ANALYSIS_SHADOW_TABLE_H */
