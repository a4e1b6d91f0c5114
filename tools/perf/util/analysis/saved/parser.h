/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_ANALYSIS_SAVED_PARSER_H
#define __PERF_ANALYSIS_SAVED_PARSER_H

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <linux/ctype.h>
#include <linux/kernel.h>
#include <linux/string.h>

#include "analysis/base/strings.h"
#include "analysis/saved/saved.h"

/* Between the files that turn lines into rows, and rows into rounds. */

#define DIGITS			"0123456789"
#define SAVED__NODE_LEN		64
#define SAVED__MAX_COLUMNS	160

#define SAVED_ROW__INIT ((struct saved_row){						\
	.timestamp = NAN, .scope = "", .unit = "", .cgroup = "", .noise = NAN,		\
	.running = NAN, .share = NAN, .utilized = NAN,					\
})

/* The objects that are open: a count or a result, and a count or a node in that result. */
struct saved_json {
	bool seen, has_counts;
	int depth;
	struct saved_object {
		struct saved_row row;
		char scope[512], label[512], unit[64], cgroup[512], count[64];
		char node[SAVED__NODE_LEN], metric[32], model[64];
		bool is_result;
	} objects[2];
};

/* What the header of a table of percentages said. */
struct saved_table {
	enum { TABLE__NONE, TABLE__COLUMNS, TABLE__TREE_CSV, TABLE__TREE_TEXT } layout;
	char sep[2], scope[128];
	bool percent;
	double timestamp;
	int nr;
	char keys[SAVED__MAX_COLUMNS][SAVED__NODE_LEN];
};

/* Set @name, @model and a @timestamp of NaN, and zero the rest. */
struct saved_parser {
	const char *name;
	const struct cpu_model *model;
	long line;
	bool unfinished;	/* the line has no newline, so it may be cut short */
	bool unused;		/* it looked like a count, and was not used */
	char error[256];	/* why it cannot be read */
	char gap[160];		/* the first thing that was left out */
	long nr_left_out;

	struct strings labels, scopes;
	struct saved_row *rows;
	int nr, room;
	int ready;			/* how many of the rows are whole rounds */
	struct saved_round finished;	/* the first of those rounds */

	/* Of the rows after those. */
	struct saved_facts facts;
	double timestamp;
	bool certain, has_shares;
	bool aligned;		/* one is text, with a metric or with the blanks for a unit */
	int unamended;		/* how many of the last may have their percentages further on */
	long row_line, mark_line;

	char decimal;		/* the mark that the file has shown so far: '.', ',' or 0 */
	char pmu[16];		/* the hybrid PMU that the last row named */
	char last_title[SAVED__NODE_LEN], last_key[SAVED__NODE_LEN];
	char sep[8];		/* of the last line of CSV */
	int nr_fields;
	char last_time[32];	/* its first field, if that is a time ... */
	double last_seconds;	/* ... and the value of that */
	char wrapped[256];	/* the last line, if its metric may go on in the next */
	bool in_text;		/* between a title and its elapsed time */
	bool after_row;		/* the last line was a count in text, or a metric of one */
	bool after_run;		/* only CPU times have followed the last elapsed time */
	bool unsure_label;	/* the last row's label is unknown, and ends its line */
	bool saw_metrics;	/* there was a line with a metric and no count */
	struct saved_json json;
	struct saved_table table;
};

/* line.c: drop colour codes and byte-order marks, and put ASCII for spaces. Returns the length. */
size_t saved__to_plain(char *line, size_t len);

/* Read a line, which it may change. Returns false if it is none of perf's, or cut short. */
bool saved_parser__line(struct saved_parser *parser, char *line, size_t len);

/* The layouts. Each returns true for a line of its own. */
bool saved_parser__text(struct saved_parser *parser, const char *line);
bool saved_parser__csv(struct saved_parser *parser, const char *sep, const char *line);
bool saved_parser__find_separator(struct saved_parser *parser, const char *line);
bool saved_parser__json(struct saved_parser *parser, char *line);
bool saved_parser__table(struct saved_parser *parser, const char *line);
bool saved_parser__node(struct saved_parser *parser, const char *line);

enum saved_break {
	SAVED__RUN_STARTS,
	SAVED__TEXT_STARTS,	/* and so any text before it was the workload's */
	SAVED__RUN_ENDS,
	SAVED__TABLE_STARTS,	/* a header, which between intervals starts nothing */
};

/* parser.c: where they hand in what they find. */
void saved_parser__add(struct saved_parser *parser, const struct saved_row *row);
void saved_parser__break(struct saved_parser *parser, enum saved_break what);
__printf(2, 3) void saved_parser__fail(struct saved_parser *parser, const char *format, ...);
void saved_parser__leave_out(struct saved_parser *parser, long line, const char *why);

/* Read @count into a row that is otherwise complete, and add it. */
bool saved_parser__count(struct saved_parser *parser, struct saved_row *row, const char *count);

/* Give the last rows the noise and share of @later, which text can put on a line of its own. */
void saved_parser__amend(struct saved_parser *parser, const struct saved_row *later);

/* Make the rows so far ready: at a pause, or at the end of the file. */
void saved_parser__end_round(struct saved_parser *parser);
void saved_parser__end(struct saved_parser *parser);
void saved_parser__exit(struct saved_parser *parser);

/* shares.c: write the tables' bare name for a node's title. @synonym: "frontend" will do. */
bool saved__node_name(char *key, const char *title, bool synonym);
void saved_parser__add_share(struct saved_parser *parser, const struct saved_row *place,
			     const char *key, double value);

/* If @title, such as "%  tma_retiring", is a node's, add @value as its share at @place. */
bool saved_parser__share(struct saved_parser *parser, const struct saved_row *place,
			 const char *title, const char *value, bool percent);

/* Remember the hybrid PMU that a label names, for the shares beside it and under it. */
void saved_parser__note_pmu(struct saved_parser *parser, const char *label);

enum number_kind {
	NUMBER__ANY,
	NUMBER__WHOLE,		/* a count of events: 1.234 is not a fraction */
	NUMBER__SMALL,		/* seconds or a percentage: 1.234 is not grouped */
};

/* The value of 1,234 where that could be either. */
#define NUMBER__AMBIGUOUS (-1)

/*
 * field.c: read a number as any locale or spreadsheet writes it: 1,234,567.89, 1.234.567,89,
 * 1 234 567, 1'234'567, 12,34,567 or 1.23457E+6. NaN if it is none. *@decimal is the decimal mark
 * so far, and learns from it.
 */
double saved__number(const char *text, enum number_kind kind, char *decimal);

/* Seconds or a percentage that say nothing of the file's decimal mark; or NaN. */
double saved__small(const char *text);

/* "25.1", "-0.0" or "25,1%?"; or NaN. */
double saved__percentage(const char *text);

/* A number of runs or of CPUs. */
int saved__int(const char *text);

/* Does it look like a number, if a malformed one? A count may also be <not counted> or the like. */
bool saved__is_number(const char *text);
bool saved__is_count(const char *text);

/* "S0-D0-C1", "N0" or another scope that is followed by its number of CPUs. */
bool saved__has_cpu_count(const char *scope);
bool saved__is_label(const char *text);
bool saved_parser__knows(const struct saved_parser *parser, const char *label);

/* With @next after it, is @word a unit, or the label and @next its cgroup? */
bool saved_parser__is_unit(const struct saved_parser *parser, const char *word, const char *next);

#endif /* __PERF_ANALYSIS_SAVED_PARSER_H */
