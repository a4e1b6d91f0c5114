/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_ANALYSIS_PRINT_H
#define __PERF_ANALYSIS_PRINT_H

#include <stdbool.h>
#include <stdio.h>
#include <linux/compiler.h>

#include "analysis/core/findings.h"
#include "analysis/print/command.h"

struct call_tree;
struct comparison;
struct fields;
struct function_diff;
struct location;
struct readings;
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

/* What the bottleneck means, what usually helps, and the commands to run next. */
void printer__advice(const struct printer *p, const struct view *view);

/* Counts and their metrics, with nothing beneath them. */
void print_count_rows(const struct printer *p, const struct stat_result *result);

/* The tables of samples that have no top-down tree: of their ratios, and of elapsed time. */
void print_ratios(struct printer *p, const struct view *view);
void print_wall_functions(struct printer *p, const struct view *view);

/* The answer of --locate: as text, only its regions as text, and as a line of JSON of its own. */
void print_location(const struct printer *p, const struct location *location);
void print_regions(const struct printer *p, const struct location *location);
void print_location_line(const struct printer *p, const struct location *location);

/* A result beside its baseline, which is called @baseline. */
void comparison__print(const struct comparison *comparison, const char *baseline,
		       const struct printer *p);

/* A comparison by function. With @top, only that many get a row of their own. */
void function_diff__print(const struct function_diff *diff, const struct printer *p, int top);
/* Its answer, in a sentence that the caller frees. */
char *function_diff__verdict(const struct function_diff *diff);

/* One of its amounts, with the unit: "1.90 G" or "15.2 ms". */
struct amount {
	char text[32];
};

struct amount function_diff__amount(const struct function_diff *diff, double value, bool sign);

const char *row__color(const struct topdown_row *row, int node);
/* The bare name of its bottleneck, "none" or "unknown". */
const char *row__bottleneck(const struct topdown_row *row);
/* A short title for a column of level 1. */
const char *node_name__title(const char *name);
/* What usually helps against the top-down node of this name, or NULL. */
const char *node_name__hint(const char *name);

/* A line, and a paragraph as format__wrap() has it. Any bytes of a name are safe in them. */
__printf(2, 3) void fprint_line(FILE *out, const char *format, ...);
__printf(4, 5) void fprint_wrapped(FILE *out, const char *first, const char *rest,
				   const char *format, ...);

/* The rest is what the printers share. */

/* A paragraph under text, or else a "#" line on standard error. */
__printf(2, 3) void printer__note(const struct printer *p, const char *format, ...);

/* Cut the middle out of a long one: a method, like a compiler's source file, is at the end. */
char *name__elide(char *name);

/* A space, and a name that is padded to @width. */
void fprint_column(FILE *out, const char *text, int width);

/* A bar of @width characters for @percent. */
void printer__bar(const struct printer *p, double percent, int width);

/* The formats. */
void print_counts(struct printer *p, const struct view *view);
void print_flat(struct printer *p, const struct view *view);
void print_tree_text(struct printer *p, const struct view *view);
void print_tree_csv(struct printer *p, const struct view *view);
void print_tree_json(struct printer *p, const struct view *view);
void print_functions(struct printer *p, const struct view *view);

/* What tells a row from the others: its scope, PMU and cgroup. */
const char *row__label(const struct topdown_row *row, char buf[static 256]);

/* Level 1 of many scopes or intervals, a row each. */
void print_table(struct printer *p, const struct topdown *topdown);

/* The keys of one count in JSON, as -j has them and the reader of saved output takes them. */
void print_json_count(FILE *out, const struct readings *r, int event, int scope);

/* For each event that was counted at several counter masks, its distribution. */
void print_ladders(const struct printer *p, const struct readings *r);

/* A location in JSON: its members, and its items for a list of findings. */
void fields__location(struct fields *f, const struct location *location);
void fields__location_notes(struct fields *f, const struct location *location);

#endif /* __PERF_ANALYSIS_PRINT_H */
