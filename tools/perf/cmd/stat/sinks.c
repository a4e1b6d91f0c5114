// SPDX-License-Identifier: GPL-2.0
#include "cmd/stat/sinks.h"

#include <stdlib.h>
#include <linux/kernel.h>
#include <linux/zalloc.h>

#include "analysis/base/alloc.h"
#include "analysis/core/result.h"
#include "analysis/export/export.h"
#include "analysis/svg/svg.h"
#include "cmd/stat/locate.h"
#include "cmd/stat/picture.h"
#include "cmd/stat/session.h"
#include "debug.h"

static const char *svg_file(const struct analysis_options *options)
{
	return options->svg;
}

static int svg_round(struct analysis_session *s, void *timeline)
{
	if (readings__is_interval(&s->view.result->readings))
		timeline__add(timeline, s->view.topdown);
	return 0;
}

static int svg_finish(struct analysis_session *s, void *timeline)
{
	struct picture picture = {
		.title = s->printer.command.title ?: "saved counts",
		.topdown = s->view.topdown,
		.wall = s->view.wall,
		.timeline = timeline,
	};

	if (s->locate || s->baseline.result)
		return analysis_session__tell(s, /*changes=*/NULL);
	return svg__write(s->options->svg, &picture);
}

static void svg_exit(void *timeline)
{
	timeline__exit(timeline);
}

static const char *firefox_file(const struct analysis_options *options)
{
	return options->firefox;
}

static const char *folded_file(const struct analysis_options *options)
{
	return options->folded;
}

static const struct recording *located(const struct analysis_session *s, const char *file)
{
	if (s->locate && s->locate->location.trace)
		return &s->locate->rec;
	pr_err("%s is not written, since --locate has no profile\n", file);
	return NULL;
}

static int firefox_finish(struct analysis_session *s, void *state __maybe_unused)
{
	const struct recording *rec = located(s, s->options->firefox);

	return rec ? firefox__write(s->options->firefox, s->printer.command.title, rec) : -1;
}

static int folded_finish(struct analysis_session *s, void *state __maybe_unused)
{
	const struct recording *rec = located(s, s->options->folded);

	return rec ? folded__write(s->options->folded, &rec->profile) : -1;
}

struct exporter {
	struct prometheus prometheus;
	bool after_interval;
};

static const char *prometheus_file(const struct analysis_options *options)
{
	return options->prometheus;
}

static int prometheus_round(struct analysis_session *s, void *state)
{
	struct exporter *exporter = state;
	bool interval = readings__is_interval(&s->view.result->readings);
	/* The counters already have the intervals that a summary is of. */
	bool summary = exporter->after_interval && !interval;

	exporter->after_interval = interval;
	return prometheus__write(&exporter->prometheus, s->options->prometheus, &s->view,
				 /*count=*/!summary);
}

static void prometheus_exit(void *state)
{
	struct exporter *exporter = state;

	prometheus__exit(&exporter->prometheus);
}

static int comparison_finish(struct analysis_session *s, void *state __maybe_unused)
{
	struct comparison comparison;

	if (!s->baseline.result || quiet)
		return 0;
	comparison__init(&comparison, &s->baseline, &s->view, &s->pairs, /*all=*/false);
	comparison__print(&comparison, s->baseline_name, &s->printer);
	comparison__exit(&comparison);
	if (analysis_session__prints_counts(s))
		return 0;
	/* A tree says more than its rows in the table do, but it is not the answer. */
	if (s->printer.format == PRINT__TEXT && s->printer.layout != LAYOUT__COUNTS)
		printer__view(&s->printer, &s->view);
	else
		printer__findings(&s->printer, &s->view);
	return 0;
}

static bool gate_wanted(const struct analysis_options *options)
{
	return options->nr_conditions;
}

static void print_margins(const struct analysis_session *s)
{
	struct comparison comparison;

	comparison__init(&comparison, &s->baseline, &s->view, &s->pairs, /*all=*/false);
	for (int i = 0; i < s->options->nr_conditions; i++) {
		struct ruling ruling = conditions__test(&s->options->conditions[i], 1, &comparison,
							&s->evidence);

		fprintf(stderr, "# Passed %s\n", ruling.reason);
	}
	comparison__exit(&comparison);
}

static int gate_finish(struct analysis_session *s, void *state __maybe_unused)
{
	struct ruling ruling = analysis_session__rule(s);

	/* The verdict comes last, also where the counts go to standard error. */
	fflush(s->printer.out);
	if (ruling.status == GATE__GOOD && !quiet)
		print_margins(s);
	if (*ruling.doubt && ruling.status != GATE__CANNOT_TELL)
		fprintf(stderr, "# %s, but %s\n", ruling.status ? "It holds" : "Passed",
			ruling.doubt);
	if (ruling.status)
		fprintf(stderr, "# %s %s\n",
			ruling.status == GATE__BAD ? "Failed" : "Cannot tell whether",
			ruling.reason);
	return ruling.status;
}

/* The gate is last: no row after it is finished once a condition holds. */
static const struct sink sinks[] = {
	{
		.file = svg_file,
		.state_size = sizeof(struct timeline),
		.round = svg_round,
		.finish = svg_finish,
		.exit = svg_exit,
	},
	{
		.file = prometheus_file,
		.state_size = sizeof(struct exporter),
		.round = prometheus_round,
		.exit = prometheus_exit,
	},
	{ .file = firefox_file, .finish = firefox_finish },
	{ .file = folded_file, .finish = folded_finish },
	{ .wanted = analysis_options__compare, .finish = comparison_finish },
	{ .wanted = gate_wanted, .finish = gate_finish },
};

static bool is_wanted(const struct sink *sink, const struct analysis_options *options)
{
	if (sink->file)
		return sink->file(options);
	return sink->wanted(options);
}

static void *state_of(struct analysis_session *s, size_t sink)
{
	if (!s->sink_states)
		s->sink_states = must_alloc(ARRAY_SIZE(sinks), sizeof(*s->sink_states));
	if (!s->sink_states[sink] && sinks[sink].state_size)
		s->sink_states[sink] = must_alloc(1, sinks[sink].state_size);
	return s->sink_states[sink];
}

bool sinks__any(const struct analysis_options *options)
{
	for (size_t i = 0; i < ARRAY_SIZE(sinks); i++) {
		if (is_wanted(&sinks[i], options))
			return true;
	}
	return false;
}

const char *sinks__file(const struct analysis_options *options, int n)
{
	for (size_t i = 0; i < ARRAY_SIZE(sinks); i++) {
		if (!sinks[i].file || !sinks[i].file(options))
			continue;
		if (!n)
			return sinks[i].file(options);
		n--;
	}
	return NULL;
}

void sinks__round(struct analysis_session *s)
{
	for (size_t i = 0; i < ARRAY_SIZE(sinks) && !s->failed; i++) {
		if (sinks[i].round && is_wanted(&sinks[i], s->options))
			s->failed = sinks[i].round(s, state_of(s, i));
	}
}

int sinks__finish(struct analysis_session *s)
{
	int status = s->failed ? -1 : 0;

	for (size_t i = 0; i < ARRAY_SIZE(sinks) && !status; i++) {
		if (sinks[i].finish && is_wanted(&sinks[i], s->options))
			status = sinks[i].finish(s, state_of(s, i));
	}
	if (status < 0)
		return analysis_session__write_failure(s);
	return status;
}

void sinks__exit(struct analysis_session *s)
{
	for (size_t i = 0; s->sink_states && i < ARRAY_SIZE(sinks); i++) {
		if (s->sink_states[i] && sinks[i].exit)
			sinks[i].exit(s->sink_states[i]);
		free(s->sink_states[i]);
	}
	zfree(&s->sink_states);
}
