// SPDX-License-Identifier: GPL-2.0
#include <glob.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <linux/string.h>
#include <linux/time64.h>

#include "analysis/base/alloc.h"
#include "analysis/core/call-tree.h"
#include "analysis/core/result.h"
#include "analysis/export/export.h"
#include "analysis/profile/recording.h"
#include "analysis/sites/location.h"
#include "analysis/svg/svg.h"
#include "analysis/tree/topdown.h"
#include "builtin.h"
#include "callchain.h"
#include "cmd/options/cmdline.h"
#include "cmd/samples/topdown.h"
#include "cmd/stat/session.h"
#include "debug.h"
#include "record.h"
#include "sort.h"
#include "symbol.h"
#include "util/session.h"

struct report_analysis {
	struct recording rec;
	struct grouping grouping;
	struct call_tree callers;
	bool needs_tree;	/* --topdown was typed, so to have no tree is an error */
};

/* The options of 'perf report' that bear on which samples there are, or on their names. */
#define READING_OPTIONS \
	"input;verbose;quiet;force;vmlinux;ignore-vmlinux;kallsyms;modules;symfs;header;" \
	"header-only;show-info;stats;tasks;mmaps;dump-raw-trace;disable-order;itrace;dsos;comms;" \
	"pid;tid;symbols;symbol-filter;hide-unresolved;cpu;time;switch-on;switch-off;" \
	"parallelism;demangle;demangle-kernel;addr2line;addr2line-style;full-source-path"
#define CHAIN_OPTIONS "max-stack;ignore-callees;inline;unwind-style;stitch-lbr"
#define TABLE_OPTIONS \
	"topdown;wall-clock;json;svg;td-level;td-top;td-all;cpu-model;smt;sort;stdio;stdio-color;" \
	"locate;children;parent;percent-limit;region;firefox;folded"

static bool has_effect(const struct report_analysis *a, const char *option)
{
	if (!strcmp(option, "call-graph"))
		return !analysis_options.json;
	if (analysis_options.wall_clock &&
	    name_list__has("cpu-model;smt;td-level;hide-unresolved", option))
		return false;
	/* A wait is charged to a caller, so its chain is always followed. */
	if (analysis_options.wall_clock && name_list__has("max-stack;unwind-style", option))
		return true;
	if (!strcmp(option, "time-quantum"))
		return a->grouping.keys & BIT(SCOPE__TIME);
	if (!strcmp(option, "exclude-other"))
		return parent_pattern != default_parent_pattern;
	return name_list__has(READING_OPTIONS ";" TABLE_OPTIONS, option) ||
	       (a->rec.chains && name_list__has(CHAIN_OPTIONS, option));
}

static void warn_of_ignored(const struct report_analysis *a, const char *typed)
{
	char *copy = must_strdup(typed), *rest = copy, *option;
	const char *tree = analysis_options.wall_clock ? "--wall-clock" : "--topdown";

	while ((option = strsep(&rest, ";"))) {
		if (*option && !has_effect(a, option))
			pr_warning("# --%s has no effect with %s\n", option,
				   strcmp(option, "call-graph") ? tree : "--json");
	}
	free(copy);
}

/* 'perf report' has callers and children on by default, and here they have to be asked for. */
static void choose_chains(struct report_analysis *a, const char *typed)
{
	struct recording *rec = &a->rec;
	bool shows_frames;

	a->grouping.children = name_list__has(typed, "children") && symbol_conf.cumulate_callchain;
	rec->with_callees = a->grouping.children;
	if (name_list__has(typed, "call-graph") && callchain_param.mode != CHAIN_NONE &&
	    !analysis_options.json)
		a->grouping.callers = &a->callers;
	shows_frames = analysis_options.svg || analysis_options.firefox ||
		       analysis_options.folded || a->grouping.callers;
	rec->chains = shows_frames || a->grouping.children ||
		      parent_pattern != default_parent_pattern;
	/* Line tables are slow to read. */
	if ((shows_frames && symbol_conf.inline_name) || a->grouping.keys & BIT(SCOPE__SRCLINE))
		rec->lines = LINES__ALL;
}

/* 'perf stat --locate' takes a new name each time. Returns NULL for a pipe, or no file. */
static char *newest_recording(void)
{
	char *newest = NULL;
	u64 latest = 0;
	struct stat st;
	glob_t found;

	if ((!fstat(STDIN_FILENO, &st) && S_ISFIFO(st.st_mode)) ||
	    glob("perf*.data", 0, NULL, &found))
		return NULL;
	for (char **name = found.gl_pathv; *name; name++) {
		u64 time;

		if ((strcmp(*name, "perf.data") && !strstarts(*name, "perf-locate")) ||
		    stat(*name, &st))
			continue;
		time = st.st_mtim.tv_sec * NSEC_PER_SEC + st.st_mtim.tv_nsec;
		if (time < latest)
			continue;
		latest = time;
		free(newest);
		newest = must_strdup(*name);
	}
	globfree(&found);
	return newest;
}

int report_analysis__new(struct report_analysis **analysis, const char *typed, bool *use_stdio)
{
	struct analysis_options *options = &analysis_options;
	struct report_analysis *a;
	bool needs_tree = options->topdown || stat_config.topdown_level;
	unsigned int keys;
	char *unknown;

	options->wall_clock |= options->sites || options->region;
	if (options->topdown && options->wall_clock) {
		pr_err("--topdown and --wall-clock are a table each: give one at a time\n");
		return -1;
	}
	if (options->wall_clock)
		stat_config.topdown_level = 0;
	else
		options->topdown |= options->json || options->svg || options->td_all ||
				    options->td_top || needs_tree || *options->model.id ||
				    options->smt || options->firefox || options->folded;
	if (!options->topdown && !options->wall_clock)
		return 0;
	if (options->sites && !input_name)
		input_name = newest_recording();
	sort_order = sort_order ?: "dso,symbol";
	keys = sort_keys__parse(sort_order, &unknown);
	if (unknown)
		pr_err("%s cannot sort by '%s'; it takes symbol, srcline, dso, comm, pid, cgroup, cpu and time\n",
		       options->wall_clock ? "--wall-clock" : "--topdown", unknown);
	free(unknown);
	if (unknown ||
	    analysis_options__check(options, BIT_ULL(USES__REPORT) | BIT_ULL(USES__TASK)) ||
	    analysis_options__check_files(options, input_name ?: "perf.data", "/proc/self/fd/1"))
		return -1;
	a = must_alloc(1, sizeof(*a));
	a->needs_tree = needs_tree;
	a->grouping.keys = keys;
	a->rec.profile.keys = keys;
	if (options->firefox || options->folded)
		a->rec.profile.keys |= BIT(SCOPE__THREAD);
	a->rec.timeline = options->firefox && !(keys & BIT(SCOPE__TIME));
	a->rec.region = options->region;
	a->rec.model = options->model;
	a->rec.smt = options->smt;
	choose_chains(a, typed ?: "");
	warn_of_ignored(a, typed ?: "");
	*analysis = a;
	*use_stdio = true;
	symbol_conf.cumulate_callchain = false;
	symbol_conf.event_group = false;
	symbol_conf.report_hierarchy = false;
	return 0;
}

void report_analysis__delete(struct report_analysis *a)
{
	if (!a)
		return;
	call_tree__exit(&a->callers);
	recording__close(&a->rec);
	free(a);
}

struct recording *report_analysis__start(struct report_analysis *a, struct perf_session *session,
					 const char *symbol_filter, double min_percent)
{
	/* --json or --svg alone shows what the recording was made for. */
	if (!a->needs_tree && evlist__has_waits(session->evlist)) {
		analysis_options.wall_clock = true;
		analysis_options.topdown = false;
	}
	if (analysis_options.wall_clock)
		profile__measure(&a->rec.profile, NULL);
	a->rec.function = symbol_filter;
	a->grouping.min_percent = min_percent;
	recording__start(&a->rec, session);
	return &a->rec;
}

static int draw(struct report_analysis *a, const struct analysis_session *s)
{
	struct call_tree stacks = {};
	struct picture picture = {
		.title = s->printer.command.title ?: "the recording", .stacks = &stacks,
	};
	struct grouping bars = { .keys = a->grouping.keys, .fold = !analysis_options.td_all,
				 .min_percent = a->grouping.min_percent };
	const struct request *request = &s->reader.request;
	struct view view = {};
	int status;

	if (!recording__has_chains(&a->rec) && !request->topdown && !request->wall_clock) {
		pr_err("Cannot write --svg %s: the samples have no call chains. Record with -g\n",
		       analysis_options.svg);
		return -1;
	}
	if (recording__has_chains(&a->rec))
		status = recording__stacks(&a->rec, request, bars.min_percent, &stacks, &view);
	else
		status = recording__view(&a->rec, request, &bars, &view);
	picture.topdown = view.topdown;
	if (!status)
		status = svg__write(analysis_options.svg, &picture);
	view__exit(&view);
	call_tree__exit(&stacks);
	return status;
}

/* Without the events of a tree, print the ratios of those that there are. */
static int print_ratios_instead(struct report_analysis *a, struct analysis_session *s)
{
	struct request *request = &s->reader.request;
	struct view view = {};
	int status;

	*request = (struct request){ .shadows = true, .lenient = true };
	status = recording__view(&a->rec, request, &a->grouping, &view);
	if (!status)
		print_ratios(&s->printer, &view);
	view__exit(&view);
	return status;
}

static int print_wall_clock_of(struct report_analysis *a, struct analysis_session *s)
{
	struct location location = { .trace = a->rec.trace };

	if (s->printer.format == PRINT__TEXT) {
		print_wall_functions(&s->printer, &s->view);
		if (a->rec.spans)
			regions__init(&location.regions, a->rec.spans, a->rec.region);
		print_regions(&s->printer, &location);
		location__exit(&location);
	} else {
		printer__view(&s->printer, &s->view);
	}
	if (analysis_options.svg && draw(a, s))
		return -1;
	if (!a->rec.has_waits)
		advise_on_waits(&s->printer.command,
				"The recording has running time only, and no waits.");
	return 0;
}

/* An option that has left a part of the time out of the profile; or NULL. */
static const char *filter_in_use(const struct recording *rec)
{
	const struct {
		const char *name;
		bool used;
	} filters[] = {
		{ "--comms", symbol_conf.comm_list },	{ "--pid", symbol_conf.pid_list },
		{ "--tid", symbol_conf.tid_list },	{ "--dsos", symbol_conf.dso_list },
		{ "--symbols", symbol_conf.sym_list },	{ "--symbol-filter", rec->function },
		{ "--cpu", rec->filter.cpus },		{ "--time", rec->filter.nr_times },
		{ "--parent", parent_pattern != default_parent_pattern },
	};

	for (size_t i = 0; i < ARRAY_SIZE(filters); i++) {
		if (filters[i].used)
			return filters[i].name;
	}
	return NULL;
}

/* What 'perf stat --locate' says of a run, from its recording. */
static int print_sites(struct recording *rec, struct analysis_session *s)
{
	/* Whole CPUs have no elapsed time, and so no tree. */
	struct request request = { .wall_clock = rec->spans, .by_scope = true };
	struct readings *r = view__renew(&s->view);
	struct location location = {};
	int status = 0;

	if (!rec->trace) {
		advise_on_waits(&s->printer.command,
				"The recording has no trace to find the sites in.");
		return -1;
	}
	if (rec->spans && filter_in_use(rec)) {
		pr_err("%s cannot be used with --locate, which divides all of the elapsed time. Use --wall-clock instead of --locate, or choose a --region.\n",
		       filter_in_use(rec));
		return -1;
	}
	readings__add_wall_times(r);
	*array__add(r->scopes, r->nr_scopes) = place__whole();
	readings__alloc(r);
	readings__set_wall_times(r, /*scope=*/0, &rec->path.times);
	r->seconds = wall_times__elapsed(&rec->path.times) / NSEC_PER_SEC;
	if (view__prepare(&s->view, &request))
		return -1;
	view__finish(&s->view, /*means=*/false);

	location__init(&location, rec);
	location__explain(&location, &s->view.result->findings);
	s->recording = rec;
	s->printer.layout = LAYOUT__TREE;
	s->printer.location = &location;
	s->printer.locates = true;
	if (rec->spans)
		printer__view(&s->printer, &s->view);
	analysis_session__print_sites(s);
	if (s->options->svg)
		status = analysis_session__tell(s, /*changes=*/NULL);
	s->printer.location = NULL;
	location__exit(&location);
	return status;
}

static int print_all(struct report_analysis *a, struct analysis_session *s)
{
	struct perf_session *session = a->rec.session;
	const struct command *command = &s->printer.command;
	const struct readings *r;
	int status = 0;

	if (analysis_options.sites)
		return print_sites(&a->rec, s);
	if (advise_on_keys(&a->rec, command) ||
	    recording__view(&a->rec, &s->reader.request, &a->grouping, &s->view))
		return -1;
	r = &s->view.result->readings;
	if (a->rec.timeless) {
		advise_on_waits(command, "The recording has neither a clock nor cycles.");
		return -1;
	}
	if (!r->scopes->samples && !r->scopes->size && !(r->nr_events && r->counts->value)) {
		pr_err("There are no samples: the run was too short, or the filters leave none.\n");
		return -1;
	}
	if (analysis_options.wall_clock)
		return print_wall_clock_of(a, s);
	if (view__has_level(&s->view, 1))
		printer__view(&s->printer, &s->view);
	else
		status = print_ratios_instead(a, s);
	if (!status && analysis_options.svg)
		status = draw(a, s);
	/* Whoever only asks for an export misses no tree. */
	if (!a->needs_tree && (analysis_options.firefox || analysis_options.folded))
		return status;
	if (advise_on_events(session, command, &s->view) && a->needs_tree)
		return -1;
	return status;
}

int report_analysis__print(struct report_analysis *a)
{
	struct perf_session *session = a->rec.session;
	struct perf_env *env = perf_session__env(session);
	struct perf_stat_config config = {
		.json_output = analysis_options.json, .topdown_level = stat_config.topdown_level,
		.no_shadow_metrics = true,
	};
	struct analysis_session s = {};
	int status;

	analysis_session__init(&s, &analysis_options, &config, /*flat=*/false);
	s.printer.out = stdout;
	s.printer.layout = LAYOUT__FUNCTIONS;
	s.printer.can_rerun = false;
	s.printer.host = env->hostname;
	s.reader.request.by_scope = analysis_options.json;
	s.reader.request.lenient = true;
	s.printer.callers = a->grouping.callers;
	s.printer.min_callers = callchain_param.min_percent;
	a->grouping.fold = !analysis_options.json && !analysis_options.td_all;
	if (a->grouping.children && !recording__has_chains(&a->rec))
		pr_warning("# --children has no effect: the samples have no callers. Record with -g\n");
	command__from_words(&s.printer.command, env->nr_cmdline, env->cmdline_argv, "record",
			    record_options);
	status = print_all(a, &s);
	if (!status && analysis_options.firefox)
		status = firefox__write(analysis_options.firefox, s.printer.command.title, &a->rec);
	if (!status && analysis_options.folded)
		status = folded__write(analysis_options.folded, &a->rec.profile);
	analysis_session__exit(&s);
	return status ? EXIT_FAILURE : 0;
}
