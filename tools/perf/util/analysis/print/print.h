/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_ANALYSIS_PRINT_H
#define __PERF_ANALYSIS_PRINT_H

#include <stdbool.h>
#include <stdio.h>

#include "analysis/core/findings.h"
#include "analysis/print/command.h"

struct comparison;
struct place;
struct readings;
struct call_tree;
struct stat_result;
struct topdown;
struct topdown_row;
struct view;

/* The printers. Each reads a finished result, and computes nothing but its layout. */

enum print_format { PRINT__TEXT, PRINT__CSV, PRINT__JSON };
enum layout { LAYOUT__COUNTS, LAYOUT__TREE, LAYOUT__FLAT, LAYOUT__FUNCTIONS };

/**
 * struct printer - Where and how to print, and what has been printed.
 * @out: The stream.
 * @format: The format.
 * @layout: The layout.
 * @sep: CSV's separator.
 * @all: Hide no node and fold no row.
 * @no_counts: Leave the counts out of tree JSON.
 * @can_rerun: The command would take --no-multiplex.
 * @no_precise: The machine refuses precise events.
 * @locates: The code will be found without a further command.
 * @columns: If not 0, redraw a terminal this wide for each interval.
 * @host: The machine's name, or NULL.
 * @time: The wall clock at the end of the round, or 0.
 * @command: What was measured.
 * @callers: Optional, for samples: see struct grouping.
 * @min_callers: Show only those that are this many percent of the whole.
 * @location: Optional: what --locate found, for the line of tree JSON that it is about.
 * @location_printed: It has been put there.
 * @rows: How many rows have been printed since the last header.
 * @problem: The last enum view_problem that was explained, so that each is only once.
 * @shown: The findings that were printed for earlier intervals.
 */
struct printer {
	FILE *out;
	enum print_format format;
	enum layout layout;
	const char *sep;
	bool all, no_counts, can_rerun, no_precise, locates;
	int columns;
	const char *host;
	double time;
	struct command command;
	const struct call_tree *callers;
	double min_callers;
	const struct location *location;
	bool location_printed;
	int rows;
	unsigned int problem;
	struct findings shown;
};

/* The lines of a redrawn terminal that are not rows: headers, folded rows and findings. */
#define PRINT__KEPT_FINDINGS	3
#define PRINT__SCREEN_MARGIN	(5 + PRINT__KEPT_FINDINGS)

#define PRINT__RECORD_SLEEPS " record -e context-switches -c 1 -g"

void printer__exit(struct printer *p);

/* Print a view in the printer's layout and format. */
void printer__view(struct printer *p, const struct view *view);

/* Explain the view's problem on standard error, if it has one that has not been explained yet. */
void printer__problem(struct printer *p, const struct view *view);

/* Explain that the CPU is unknown, with the names there are. */
void print_model_needed(const char *problem);

/* What goes under counts, whoever printed them: ladders and findings. */
void printer__beneath(struct printer *p, const struct view *view);

/* The line " Performance counter stats for ...". */
void printer__title(const struct printer *p, const struct stat_result *result);

/*
 * Start a row as stat-display.c does, with its time, scope and, if not empty, @cgroup; or, with
 * @scope -1, start the header. Returns true if that took no field.
 */
bool printer__prefix(const struct printer *p, const struct readings *r, int scope,
		     const char *cgroup);

/* Under text, or as "#" lines on standard error. A doubt of many intervals is printed once. */
void printer__findings(struct printer *p, const struct view *view);

/* A finding's text, cause and cure, as this command can follow it. The caller frees it. */
char *printer__message(const struct printer *p, const struct finding *finding);

/* A bar of @width characters for @percent. */
void printer__bar(const struct printer *p, double percent, int width);

/* A result beside its baseline, which is called @baseline. */
void comparison__print(const struct comparison *comparison, const char *baseline,
		       struct printer *p);

/* The formats, each in a file of its own. */
void print_counts(struct printer *p, const struct view *view);
void print_flat(struct printer *p, const struct view *view);
void print_tree_text(struct printer *p, const struct view *view);
void print_tree_csv(struct printer *p, const struct view *view);
void print_tree_json(struct printer *p, const struct view *view);
void print_functions(struct printer *p, const struct view *view);
void print_ratios(struct printer *p, const struct view *view);
void print_wall_functions(struct printer *p, const struct view *view);

/* Counts and their metrics, with nothing beneath them. */
void print_count_rows(const struct printer *p, const struct stat_result *result);

/* For the tables of samples: the end of a row, without its newline; and the lines under it. */
void print_place(const struct printer *p, const struct place *place);
void print_callers(const struct printer *p, int scope);

/* The parts of a tree in text. */
void print_tree(const struct printer *p, const struct topdown_row *row);
void print_table(struct printer *p, const struct topdown *topdown);
void print_causes(const struct printer *p, const struct topdown_row *row);

/* What to look at under a node: the values there are, their names in JSON, and what to count. */
bool row__has_leads(const struct topdown_row *row, int node);
void print_leads(const struct printer *p, const struct topdown_row *row, int node, int name_width);
void print_leads_json(const struct printer *p, const struct topdown_row *row, int node);
void print_lead_names(const struct printer *p, const struct topdown_row *row, int node);
void print_advice(const struct printer *p, const struct topdown *topdown);

/* The same for the tree of elapsed time; and an interval of it, under that of the counters. */
void print_wall_clock(const struct printer *p, const struct topdown *wall);
void print_wall_clock_line(const struct printer *p, const struct topdown *wall);

/* With @counted, the counters' advice follows instead of its own if this returns true. */
bool print_wall_clock_advice(const struct printer *p, const struct topdown *wall, bool counted);

/* What tells a row from the others: its scope, PMU and cgroup. */
const char *row__label(const struct topdown_row *row, char *buf, size_t size);
const char *row__color(const struct topdown_row *row, int node);
/* The bare name of its bottleneck, "none" or "unknown". */
const char *row__bottleneck(const struct topdown_row *row);

/* A short title for a column of level 1. */
const char *node_name__title(const char *name);

/* The keys of one count in JSON, as -j has them and the reader of saved output takes them. */
void stat_result__print_json_count(const struct stat_result *result, int event, int scope,
				   FILE *out);

/* For each event that was counted at several counter masks, its distribution. */
void stat_result__print_ladders(const struct stat_result *result, const struct printer *p);

#endif /* __PERF_ANALYSIS_PRINT_H */
