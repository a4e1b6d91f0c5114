// SPDX-License-Identifier: GPL-2.0
/* --locate: sample the bottleneck with 'perf record', and show the top of 'perf report'. */
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>
#include <linux/string.h>
#include <linux/stringify.h>
#include <subcmd/run-command.h>

#include "analysis/base/alloc.h"
#include "analysis/base/format.h"
#include "analysis/tree/sampling-event.h"
#include "debug.h"
#include "live-state.h"
#include "strbuf.h"
#include "target.h"

#define TOP_LINES	5
#define REPORT		"\"$0\" report 2>/dev/null -q -i %s --sort %s"

/*
 * Run a shell command, in which "$0" is this perf. Keeps up to @lines of what it prints in @out.
 */
static int run_shell(const char *line, struct strbuf *out, int lines)
{
	char *perf = realpath("/proc/self/exe", NULL), *text = NULL;
	struct child_process child = {
		.argv = (const char *[]){ "sh", "-c", line, perf, NULL },
		.out = out ? -1 : 0,
	};
	int status = perf ? start_command(&child) : -1;
	FILE *in = !status && out ? fdopen(child.out, "r") : NULL;
	size_t size;

	while (in && getline(&text, &size, in) > 0) {
		if (*strim(text) && lines-- > 0)
			strbuf_addf(out, " %s\n", text);
	}
	if (in)
		fclose(in);
	free(text);
	status = status ?: finish_command(&child);
	free(perf);
	return status;
}

static int sample(struct live *live, const char *event, const char *file)
{
	const struct topdown_tree *tree = live->session.view.topdown->worst.tree;
	const struct command *command = &live->session.printer.command;
	struct strbuf line = STRBUF_INIT;
	int status;

	strbuf_addf(&line, "\"$0\" record -q -o %s %s", file, event ? "-e" : "--topdown");
	if (event)
		format__shell(&line, event);
	if (event && *tree->binder.cgroup) {
		strbuf_addstr(&line, " -G");
		format__shell(&line, tree->binder.cgroup);
	}
	strbuf_addf(&line, "%s%s%s --", command->target ?: "",
		    stat_config.all_user ? " --all-user" : "",
		    stat_config.all_kernel ? " --all-kernel" : "");
	if (stat_config.timeout)
		strbuf_addf(&line, " %s %d.%03d", command->workload ? "timeout" : "sleep",
			    stat_config.timeout / 1000, stat_config.timeout % 1000);
	/* 124 is how timeout(1) says that it did its job. */
	strbuf_addf(&line, "%s || [ $? = 124 ]", command->workload ?: "");
	status = (live->command.pre && run_shell(live->command.pre, NULL, 0)) ||
		 run_shell(line.buf, NULL, 0) ||
		 (live->command.post && run_shell(live->command.post, NULL, 0));
	strbuf_release(&line);
	return status;
}

/* With a @model, the recording is one of --topdown. */
static int read_top(struct strbuf *out, const char *file, const char *model, const char *key)
{
	char *line = model ? must_printf(REPORT " --td-top %d --cpu-model '%s' | sed '/^$/q'",
					 file, key, TOP_LINES, model) :
			     must_printf(REPORT " --stdio", file, key);
	int status;

	/* The table has a header, and rows for the whole and for the rest. */
	status = run_shell(line, out, TOP_LINES + (model ? 5 : 0));
	free(line);
	return status;
}

static int print_tops(FILE *out, const char *file, const char *model)
{
	struct strbuf functions = STRBUF_INIT, lines = STRBUF_INIT;
	int status = read_top(&functions, file, model, "sym") ?:
		     read_top(&lines, file, model, "srcline");

	if (functions.len)
		fprintf(out, " Functions:\n%s\n Lines:\n%s\n", functions.buf, lines.buf ?: "");
	else if (!status)
		fputs(" There are no samples: the event is too rare or the run too short.\n\n",
		      out);
	strbuf_release(&functions);
	strbuf_release(&lines);
	return status;
}

/* Never over an earlier recording. */
static char *unused_name(void)
{
	char *name = must_strdup("perf-locate.data");

	for (int i = 2; !access(name, F_OK); i++) {
		free(name);
		name = must_printf("perf-locate-%d.data", i);
	}
	return name;
}

int locate__run(struct live *live)
{
	const struct printer *p = &live->session.printer;
	const struct topdown_row *worst = &live->session.view.topdown->worst;
	int bottleneck = row__outcome(worst)->bottleneck, node, status = -1;
	FILE *out = p->format == PRINT__TEXT ? p->out : stderr;
	struct strbuf event = STRBUF_INIT;
	char *file = unused_name();

	fflush(p->out);
	node = topdown__sampling_event(worst->tree, bottleneck, !p->no_precise, &event);
	status = sample(live, node < 0 ? NULL : event.buf, file);
	if (status && node >= 0 && str_ends_with(event.buf, "pp")) {
		fprintf(out, " %s could not be sampled precisely, so lines may be a little late.\n",
			event.buf);
		strbuf_release(&event);
		unlink(file);
		node = topdown__sampling_event(worst->tree, bottleneck, false, &event);
		status = sample(live, node < 0 ? NULL : event.buf, file);
	}
	if (status)
		pr_err("--locate: 'perf record' or the workload failed, so there is only the tree\n");
	else if (node < 0)
		fputs(" No event stands for the bottleneck, so all of level 1 was sampled.\n\n",
		      out);
	else
		fprintf(out, " Sampled %s, the event of %s%s.\n\n", event.buf,
			topdown__metric(worst->tree, node)->name,
			node == bottleneck ? "" : ", the nearest ancestor that has one");
	status = status ?: print_tops(out, file, node < 0 ? live->host.model.id : NULL);
	if (!access(file, F_OK))
		fprintf(out, " The recording is in %s.\n\n", file);
	strbuf_release(&event);
	free(file);
	return status ? analysis_session__write_failure(&live->session) : 0;
}
