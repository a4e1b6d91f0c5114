/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_CMD_OPTIONS_HELP_H
#define __PERF_CMD_OPTIONS_HELP_H

#include <subcmd/parse-options.h>

/*
 * How -h lists our options. The table that an option is in decides which abbreviations it gets, so
 * that cannot also go by its job. These entries may stand in any table, and the parser skips them.
 * A name that a command does not have is left out, and so is a job that has no options left.
 */

#define OPT_JOB(title, names)	{ .type = OPTION_GROUP, .help = (title), .argh = (names) }

/* For options that are parsed only to be refused with a reason. */
#define OPT_UNLISTED(names)	OPT_JOB(NULL, names)

/* What 'perf stat report' and 'perf stat record' cannot do; see rules.c. */
#define NOT_FOR_STAT_REPORT OPT_UNLISTED("against,warmup,setup,locate")
#define NOT_FOR_STAT_RECORD \
	OPT_UNLISTED("against,warmup,locate,wall-clock,drilldown,no-multiplex," \
		     "region,firefox,folded")

/* The last parents: of 'perf stat', and of the commands that take or read samples. */
extern const struct option stat_jobs[];
extern const struct option sample_jobs[];

#endif /* __PERF_CMD_OPTIONS_HELP_H */
