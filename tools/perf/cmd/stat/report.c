// SPDX-License-Identifier: GPL-2.0
#include "cmd/stat/report.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>
#include <linux/bits.h>
#include <linux/kernel.h>

#include "analysis/base/alloc.h"
#include "analysis/base/file.h"
#include "analysis/core/result.h"
#include "analysis/measure/plan.h"
#include "analysis/print/display.h"
#include "analysis/saved/source.h"
#include "analysis/source/evlist-source.h"
#include "analysis/tree/topdown.h"
#include "cmd/options/cmdline.h"
#include "cmd/stat/session.h"
#include "debug.h"
#include "env.h"
#include "strbuf.h"
#include "target.h"
#include "util/format.h"

static struct {
	struct analysis_session session;
	struct saved_source saved;
	struct evlist_source recorded;
	struct source *source;
	struct timespec *ts;
	enum aggr_mode aggr_mode;
	int results, status;	/* of the results before the one in hand */
	bool told, has_shares;
} report;

/* Where no level was asked for, the counts have chosen it, and what is out of sight is no loss. */
static bool is_wanted(const struct analysis_session *s, int metric)
{
	struct topdown_row row;

	if (s->reader.request.level || !s->view.topdown)
		return true;
	row = s->view.topdown->worst;
	for (int node = 0; node < row.tree->nr_nodes; node++) {
		if (row.tree->nodes[node].metric == metric)
			return topdown__is_shown(row.tree, node, row.scope);
	}
	return s->view.result->metrics.items[metric].level <= 1;
}

static bool lacks_events(const struct analysis_session *s)
{
	const struct metrics *m = &s->view.result->metrics;

	for (int i = 0; i < m->nr; i++) {
		const struct metric *metric = &m->items[i];

		if (!is_wanted(s, i))
			continue;
		for (int j = 0; j < metric->nr_operands; j++) {
			const char *missing = m->operands[metric->operands[j]].missing;

			if (metric->uncorrected || (missing && *missing != '#'))
				return true;
		}
	}
	return false;
}

/* Say which metrics need events that the file lacks, and how to collect them. */
static void print_collect_command(struct analysis_session *s)
{
	const struct metrics *m = &s->view.result->metrics;
	const struct readings *r = m->r;
	bool text = s->printer.format == PRINT__TEXT;
	bool system_wide = r->siblings_measured && r->whole_cores;
	const char *example = system_wide ? " sleep 10" : " ./your-command";
	const char *prefix = text ? "" : "#";
	struct plan plan = {
		.model = &r->model, .smt = r->smt != SMT__OFF, .watchdog = true, .kernel = true,
		.core_wide = r->smt == SMT__OFF || system_wide, .system_wide = system_wide,
		.general = s->view.topdown && s->view.topdown->trees->binder.general,
	};
	struct request request = s->reader.request;
	FILE *out = text ? s->printer.out : stderr;
	struct strbuf words = STRBUF_INIT;
	char *events;

	if (!lacks_events(s) || quiet || (!*r->model.id && request.topdown))
		return;
	for (int i = 0; i < m->nr; i++) {
		if (m->items[i].origin == METRIC__TABLE && metric__lacks(m, &m->items[i]))
			fprintf(out, "%s Left out %s: no %s\n", prefix, m->items[i].name,
				metric__lacks(m, &m->items[i]));
	}
	request.level = s->view.topdown ? s->view.topdown->level : 0;
	events = plan__events(&plan, &request);
	format__shell(&words, events);
	fprintf(out,
		"%s Events are missing. Any perf collects them all with:\n%s  perf stat -e%s%s -o counts.txt --%s\n%s",
		prefix, prefix, words.buf, system_wide ? " -a" : "",
		s->printer.command.workload ?: example, text ? "\n" : "");
	strbuf_release(&words);
	free(events);
}

static void note_sent_figures(const struct view *view)
{
	const struct metrics *m = &view->result->metrics;

	for (int i = 0; m->r->kind == READINGS__SHARES && i < m->nr && !report.told; i++) {
		report.told = metrics__value(m, i, 0)->flags & VALUE__SENT;
		if (report.told)
			pr_warning("# %s: percentages that no counts give are the sender's own figures; only their ranges and sums are checked\n",
				   report.saved.name);
	}
}

/* Without --topdown, the sender's shares are shown only where the counts give them too. */
static void point_to_shares(const struct analysis_session *s)
{
	const struct metrics *m = &s->view.result->metrics;

	for (int i = 0; i < m->nr; i++) {
		if (m->items[i].level)
			return;
	}
	if (report.has_shares && s->printer.format == PRINT__TEXT && !quiet)
		fprintf(s->printer.out, " It also has top-down shares, which --topdown shows.\n\n");
}

static void print_view(struct analysis_session *s)
{
	struct printer counts = s->printer;

	note_sent_figures(&s->view);
	if (counts.format == PRINT__TEXT && !readings__is_interval(&s->view.result->readings))
		printer__title(&s->printer, s->view.result);
	printer__view(&s->printer, &s->view);
	if (s->reader.request.metrics && counts.layout != LAYOUT__COUNTS &&
	    counts.format == PRINT__TEXT)
		print_count_rows(&counts, s->view.result);
}

static int take_round(struct reader *reader, struct view *view)
{
	struct analysis_session *s = &report.session;
	struct command *command = &s->printer.command;
	struct perf_env *env = report.recorded.env;
	struct target none = {};

	if (!env && *report.saved.round.facts.title)
		command__from_title(command, report.saved.round.facts.title);
	if (!env && !command->title)
		command->title = must_printf("'%s'", report.saved.name);
	printer__problem(&s->printer, view);
	analysis_session__round(s);
	if (quiet || analysis_options__compare(s->options) ||
	    (reader->tally && !readings__is_interval(&view->result->readings)))
		return 0;
	if (env && s->printer.layout == LAYOUT__COUNTS && !reader->request.metrics) {
		evlist__print_result(report.recorded.evlist, view->result, &stat_config, &none,
				     report.ts, env->nr_cmdline, env->cmdline_argv);
		printer__beneath(&s->printer, view);
	} else {
		print_view(s);
	}
	return 0;
}

/* Print, compare and test a result whose view is at its total, or at its last round. */
static int conclude(struct analysis_session *s)
{
	bool many = s->view.result->readings.nr_scopes > 1;
	int status = 0;

	if (s->view.tally.runs > 1)
		pr_warning("# %s: this is the mean of %d runs; --compare compares the first with the last\n",
			   report.saved.name, s->view.tally.runs);
	if (analysis_options__compare(s->options))
		status = analysis_session__prepare_gate(s, many ? AGGR_UNSET : report.aggr_mode,
							/*report=*/true);
	if (status)
		return status;
	if (s->reader.tally && analysis_session__prints_counts(s))
		print_view(s);
	print_collect_command(s);
	point_to_shares(s);
	return analysis_session__finish(s);
}

/* Another result follows the one in hand. */
static int take_result(struct reader *reader __maybe_unused, struct view *view)
{
	struct analysis_session *s = &report.session;

	if (s->options->compare) {
		if (!report.results++) {
			s->baseline = *view;
			*view = (struct view){};
		} else if (*view->gap) {
			view__note_gap(&s->baseline, "%s", view->gap);
		}
		return 0;
	}
	if (!report.results++)
		pr_warning("# %s has results that differ in their command, events or CPU; they are reported apart\n",
			   report.saved.name);
	view__note_gap(view, "%s has several different results", report.saved.name);
	report.status = conclude(s) ?: report.status;
	return 0;
}

static int open_output(struct analysis_session *s)
{
	static char buffer[1 << 16];
	const char *name = s->options->output;

	if (name && strcmp(name, "-"))
		s->printer.out = file__open_output(name);
	else
		s->printer.out = fdopen(STDERR_FILENO, "w");
	if (!s->printer.out) {
		pr_err("Cannot write %s: %m\n", name ?: "to standard error");
		return -1;
	}
	setvbuf(s->printer.out, buffer, _IOFBF, sizeof(buffer));
	stat_config.output = s->printer.out;
	return 0;
}

/* Set the session up for the options as they are now. */
static void start_session(void)
{
	struct analysis_session *s = &report.session;
	struct analysis_options *options = &analysis_options;
	FILE *out = s->printer.out;

	analysis_session__init(s, options, &stat_config, /*flat=*/false);
	s->printer.out = out;
	s->reader.request.metrics = options->metrics;
	s->reader.request.shadows &= !options->topdown || options->metrics ||
				     analysis_options__compare(options);
	s->reader.tally = analysis_options__compare(options) || stat_config.summary;
	s->reader.round = take_round;
	s->reader.result = take_result;
	if (options->compare)
		s->baseline_name = must_strdup("the first result");
}

static int read_saved(int fd, const char *name, enum aggr_mode aggr_mode)
{
	struct analysis_session *s = &report.session;
	struct analysis_options *options = s->options;
	struct saved_source *saved = &report.saved;
	struct saved_contents has;
	int status;

	*saved = (struct saved_source){
		.name = name, .model = options->model, .smt = options->smt,
	};
	saved_source__open(saved, fd, &s->reader);
	report.source = &saved->source;
	status = saved_source__peek(saved, &has);
	/* A diff is a comparison, and percentages with no counts can only be a tree. */
	options->compare |= saved->round.side && !options->baseline;
	report.has_shares = has.shares;
	options->topdown |= has.shares && has.shares == saved->round.nr;
	if (has.wall_times) {
		options->wall_clock = true;
		options->topdown &= has.wall_times + has.clocks < saved->round.nr;
	}
	start_session();
	saved->runs_apart = options->compare;
	saved->aggr_mode = analysis_options__compare(options) ? report.aggr_mode : aggr_mode;
	if (!status && analysis_options__check_signs(options, "--compare"))
		status = -EINVAL;
	if (!status)
		status = source__read(report.source, &s->reader, &s->view);
	status = analysis__report_end(status);
	saved_source__close(saved);
	return status;
}

int analysis__report_arguments(const char **input, int argc, const char **argv)
{
	if (argc > 2 || (argc && *input) || (argc == 2 && analysis_options.baseline)) {
		pr_err("'%s' is one file too many: give FILE, or BEFORE and AFTER, in place of -i and --baseline\n",
		       argv[argc - 1]);
		return GATE__MISTAKE;
	}
	if (argc == 2)
		analysis_options.baseline = argv[0];
	if (argc)
		*input = argv[argc - 1];
	return 0;
}

int analysis__report(const char **input, enum aggr_mode aggr_mode, const char *output)
{
	struct analysis_session *s = &report.session;
	struct analysis_options *options = &analysis_options;
	int fd;

	options->output = options->output ?: output;
	options->topdown |= stat_config.topdown_level;
	/* The default separator is a blank, and is set even without -x. */
	stat_config.csv_output |= strcmp(stat_config.csv_sep, " ");
	if (!strcmp(stat_config.csv_sep, "\\t"))
		stat_config.csv_sep = "\t";
	stat_config.big_num &= !stat_config.csv_output;
	if (stat_config.csv_output && stat_config.json_output) {
		pr_err("cannot use both --field-separator and --json-output\n");
		return GATE__MISTAKE;
	}
	if (analysis_options__check(options, BIT_ULL(USES__REPORT) | BIT_ULL(USES__COMMAND)) ||
	    analysis_options__check_files(options, *input, options->output))
		return GATE__MISTAKE;
	start_session();
	if (options->td_events)
		return analysis_session__print_events(s, (struct plan){ .model = &options->model },
						      aggr_mode == AGGR_CORE);
	report.aggr_mode = aggr_mode == AGGR_UNSET ? AGGR_GLOBAL : aggr_mode;

	fd = strcmp(*input, "-") ? open(*input, O_RDONLY | O_CLOEXEC) : STDIN_FILENO;
	if (fd < 0)
		pr_err("Cannot read %s: %m\n", *input);
	if (fd < 0 || open_output(s))
		return analysis_session__write_failure(s);
	if (!fd__is_perf_data(fd))
		return read_saved(fd, fd == STDIN_FILENO ? "standard input" : *input, aggr_mode);
	report.saved.name = *input;
	if (options->wall_clock) {
		pr_err("%s is a perf.data, and those of 'perf stat' have no times of the wall clock. For one of 'perf record', use 'perf report --wall-clock'.\n",
		       *input);
		return GATE__MISTAKE;
	}
	/* A named pipe cannot be opened a second time. */
	if (fd != STDIN_FILENO && lseek(fd, 0, SEEK_CUR) < 0 && dup2(fd, STDIN_FILENO) >= 0)
		*input = "-";
	if (fd != STDIN_FILENO)
		close(fd);
	return analysis_options__check_signs(options, "--compare") ?: ANALYSIS__PERF_DATA;
}

int analysis__report_round(struct evlist *evlist, struct perf_env *env, struct timespec *ts,
			   const struct option *stat_options)
{
	struct analysis_session *s = &report.session;
	int status;

	if (!report.source) {
		evlist_source__init(&report.recorded, evlist, &stat_config, env);
		report.recorded.model = s->options->model;
		report.recorded.smt = s->options->smt;
		report.source = &report.recorded.source;
		command__from_words(&s->printer.command, env->nr_cmdline, env->cmdline_argv, "stat",
				    stat_options);
		s->printer.host = env->hostname;
	}
	report.ts = ts;
	evlist_source__offer(&report.recorded, ts);
	status = source__read(report.source, &s->reader, &s->view);
	report.status = status == -EINVAL ? status : 0;
	return status;
}

static int status_without_result(int err)
{
	if (!report.session.options->nr_conditions)
		return err ? EXIT_FAILURE : 0;
	/* perf_session__process_events() has errors of its own, so the round's is kept apart. */
	if (report.recorded.env)
		err = report.status;
	return report.source && err == -EINVAL ? GATE__MISTAKE : GATE__CANNOT_TELL;
}

int analysis__report_end(int status)
{
	struct analysis_session *s = &report.session;

	printer__problem(&s->printer, &s->view);
	if (!status && !report.source) {
		pr_err("%s has no counts. If 'perf record' wrote it, read it with 'perf report'\n",
		       report.saved.name);
		status = -1;
	}
	if (!status && s->options->compare && !s->baseline.result) {
		pr_err("%s has one result, and --compare needs two\n", report.saved.name);
		status = -1;
	}
	if (status || !s->view.result) {
		status = status_without_result(status);
	} else {
		s->evidence.parts++;
		if (s->reader.tally)
			view__total(&s->view);
		if (report.results && !s->options->compare)
			view__note_gap(&s->view, "%s has several different results",
				       report.saved.name);
		status = conclude(s) ?: report.status;
	}
	status = analysis_session__flush(s, s->printer.out) ?: status;
	analysis_session__exit(s);
	return status;
}
