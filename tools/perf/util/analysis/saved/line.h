/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_ANALYSIS_SAVED_LINE_H
#define __PERF_ANALYSIS_SAVED_LINE_H

#include "analysis/core/readings.h"
#include "analysis/saved/number.h"

/*
 * One line of saved 'perf stat' output. The layouts are those of stat-display.c from perf 3.x
 * on; see CSV FORMAT and JSON FORMAT in perf-stat(1). Any other line is passed over.
 */

/**
 * struct saved_row - One count. Its strings last until the next line.
 * @timestamp: The end of its interval, or NaN.
 * @scope: Such as "CPU3" or "S0-D0-C1", or empty.
 * @nr_cpus: The "ctrs" column, or 0.
 * @label: The event.
 * @unit: Or empty.
 * @cgroup: Or empty.
 * @value: As printed, so already scaled; NaN if it was not counted.
 * @has_fraction: It was printed with decimals.
 * @unsupported: It says <not supported>.
 * @invalid: This perf found it invalid, perhaps on one CPU of the sum.
 * @noise: The standard error of -r in percent, or NaN.
 * @running: Nanoseconds on a counter, or NaN.
 * @share: Percent of the time on a counter, or NaN.
 * @utilized: The "CPUs utilized" beside it, or NaN.
 * @certain: It is surely perf's, not a workload's line of the same shape.
 * @aligned: It is text, with a metric or with the blanks that perf leaves for a unit.
 * @mark: If not 0, @value took this for a thousands separator, and it may be the decimal mark.
 */
struct saved_row {
	double timestamp;
	const char *scope;
	int nr_cpus;
	const char *label, *unit, *cgroup;
	double value;
	bool has_fraction, unsupported, invalid;
	double noise, running, share, utilized;
	bool certain, aligned;
	char mark;
};

/* The label of a row that is no count but a sender's percentage: "%node" or "%node@pmu". */
#define SAVED__SHARE_PREFIX '%'

#define SAVED__NODE_LEN 64

/**
 * struct saved_facts - What a file says of a run, beside its counts.
 * @title: From "Performance counter stats for", or empty.
 * @model: Or empty.
 * @runs: Or 0.
 * @seconds: Or 0.
 * @seconds_noise: Or 0.
 * @user_seconds: Or 0.
 * @system_seconds: Or 0.
 * @peak_memory: Or 0.
 * @smt: The SMT state.
 * @started: It follows perf's "# started on", so it is from the start of a run.
 * @arm: Its shares are spelt as only Arm's are.
 */
struct saved_facts {
	char title[1024], model[64];
	int runs;
	double seconds, seconds_noise, user_seconds, system_seconds, peak_memory;
	enum smt_state smt;
	bool started, arm;
};

enum saved_break {
	SAVED__RUN_STARTS,
	SAVED__TEXT_STARTS,	/* and so any text before it was the workload's */
	SAVED__RUN_ENDS,
	SAVED__TABLE_STARTS,	/* a header, which between intervals starts nothing */
};

/**
 * struct saved_parser - Set the callbacks and @model, and zero the rest.
 * @row: Takes a count.
 * @amend: Takes the noise and share of the last count, which text can put on a later line.
 * @boundary: Takes the start or end of a run.
 * @model: To recognise labels by.
 * @facts: Of the current run.
 * @error: Why the last line cannot be read, or empty.
 * @saw_metrics: There was a line with a metric and no count.
 * @unused: The last line looked like a count, and was not used.
 * @pmu: The hybrid PMU that the last row named, or empty.
 * @last_title: The last metric's title.
 * @last_key: The node that it names, or empty.
 * @style: The file's decimal mark.
 * @sep: The separator of the last CSV line, or empty.
 * @nr_fields: How many fields it had.
 * @in_text: Between a title and its elapsed time.
 * @after_row: The last line was a count in text, or a metric of one.
 * @wrapped: That line, if it ended in a metric that may go on in the next; else empty.
 * @unfinished: The line has no newline, so it may be cut short.
 * @after_run: Only CPU times have followed the last elapsed time.
 * @unsure_label: The last row's label is unknown, and nothing came after it on its line.
 * @json: The line that json.c is reading.
 * @table: The header of the table that table.c is reading, or NULL.
 */
struct saved_parser {
	void (*row)(struct saved_parser *parser, const struct saved_row *row);
	void (*amend)(struct saved_parser *parser, double noise, double share);
	void (*boundary)(struct saved_parser *parser, enum saved_break what);
	const struct cpu_model *model;
	struct saved_facts facts;
	char error[256];
	bool saw_metrics, unused;
	char pmu[16];
	char last_title[SAVED__NODE_LEN], last_key[SAVED__NODE_LEN];
	struct number_style style;
	char sep[8];
	int nr_fields;
	char wrapped[256];
	bool in_text, after_row, unfinished, after_run, unsure_label;
	struct saved_json *json;
	struct saved_table *table;
};

/*
 * Drop colour codes and byte-order marks, and put ASCII for the spaces that locales group by.
 * Returns the new length.
 */
size_t saved__to_plain(char *line, size_t len);

/* Read a line, which it may change. Returns false if it is none of perf's, or cut short. */
bool saved_parser__line(struct saved_parser *parser, char *line, size_t len);
void saved_parser__exit(struct saved_parser *parser);

/* For the readers of the three formats, each of which returns true for a line of its own. */
bool saved_parser__text(struct saved_parser *parser, const char *line);
bool saved_parser__csv(struct saved_parser *parser, const char *line, size_t len);
bool saved_parser__find_separator(struct saved_parser *parser, const char *line, size_t len);
bool saved_parser__json(struct saved_parser *parser, char *line);

/* Top-down percentages in layouts with no counts: columns, toplev's, and our own trees. */
bool saved_parser__table(struct saved_parser *parser, const char *line);
bool saved_parser__node(struct saved_parser *parser, const char *line);
bool saved_parser__arm_tool(struct saved_parser *parser, const char *line);

/* If @name, such as "%  tma_retiring", is a node's, pass on @value as its share at @place. */
bool saved_parser__share(struct saved_parser *parser, const struct saved_row *place,
			 const char *name, const char *value, bool percent);

/* The same for each "# 25.1 %  tma_retiring" in what follows a row's first '#'. */
bool saved_parser__comment(struct saved_parser *parser, const struct saved_row *place,
			   const char *comment);

/* Remember the hybrid PMU that a label names, for the shares beside it and under it. */
void saved_parser__note_pmu(struct saved_parser *parser, const char *label);

/* The length of the quoting, of mail or of a commit message, that a line starts with. */
size_t saved__quoting(const char *line);

#define SAVED_ROW__INIT {								\
	.timestamp = NAN, .scope = "", .unit = "", .cgroup = "", .noise = NAN,		\
	.running = NAN, .share = NAN, .utilized = NAN,					\
}

/* A number, <not counted> or <not supported>. */
bool saved__is_count(const char *text);

/* "S0-D0-C1", "N0" or another scope that is followed by its number of CPUs. */
bool saved__has_cpu_count(const char *scope);
bool saved__is_label(const char *text);
bool saved_parser__knows(const struct saved_parser *parser, const char *label);

/* With @next after it, is @word a unit, or the label and @next its cgroup? */
bool saved_parser__is_unit(const struct saved_parser *parser, const char *word, const char *next);

/* Seconds or a percentage, or NaN. @learn: its decimal mark is the file's. */
double saved_parser__small(struct saved_parser *parser, const char *text, bool learn);

/* Read @count into a row that is otherwise complete, and pass it on. */
bool saved_parser__finish(struct saved_parser *parser, struct saved_row *row, const char *count);

#endif /* __PERF_ANALYSIS_SAVED_LINE_H */
