// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>
#include <linux/string.h>
#include <linux/time64.h>

#include "analysis/base/alloc.h"
#include "analysis/base/secrets.h"
#include "analysis/export/perf-data.h"
#include "analysis/measure/host.h"
#include "analysis/record/recorder.h"
#include "analysis/symbols/runtimes.h"
#include "analysis/trace/file.h"
#include "analysis/trace/trace.h"
#include "cmd/options/options.h"
#include "cmd/samples/topdown.h"
#include "util/copyfile.h"
#include "util/data.h"
#include "util/debug.h"
#include "util/evlist.h"
#include "util/evsel.h"
#include "util/parse-events.h"
#include "util/record.h"

/* The kernel raises a shorter period of a clock to this, and does not say so. */
#define MIN_PERIOD	(10 * NSEC_PER_USEC)

/*
 * The events of the trace are opened as dummies, for their ids. With no others, nothing is written
 * to the disk until the end: the header waits in memory, and a new file is not there meanwhile.
 */
struct wall_recorder {
	struct evlist *evlist;
	struct record_opts *opts;
	struct perf_data *data;
	struct recorder *recorder;
	struct trace_output output;
	const struct perf_tool *tool;
	perf_event__handler_t write;
	char **words;
	bool enabled, new_file, staged;
	/* While the output is staged: the file, or -1 if it is yet to be made. */
	int file;
};

static int check_options(const struct record_opts *opts, bool switches_output)
{
	const char *option = NULL;

	if (target__has_cpu(&opts->target) && !target__has_task(&opts->target)) {
		pr_err("--wall-clock divides the time of a program: give a command, -p or -t, and no -a, -C or -u\n");
		return -1;
	}
	if (probe__event("dummy:u", &(struct target){})) {
		pr_err("perf record needs perf_event_open(), which kernel.perf_event_paranoid above 2 or a seccomp filter forbids here. 'perf stat --locate' records what /proc shows\n");
		return -1;
	}
	if (opts->use_clockid && opts->clockid != CLOCK_MONOTONIC) {
		pr_err("--wall-clock needs CLOCK_MONOTONIC: leave out -k\n");
		return -1;
	}
	if (opts->overwrite)
		option = "--overwrite";
	if (switches_output)
		option = "--switch-output";
	if (opts->sample_time_set && !opts->sample_time)
		option = "--no-timestamp";
	if (option)
		pr_err("--wall-clock cannot be used with %s: it matches the samples of a whole run with its waits\n",
		       option);
	return option ? -1 : 0;
}

static struct evsel *add_dummy(struct evlist *evlist, const char *name)
{
	char *event = must_printf("dummy/name=%s/u", name);

	if (parse_event(evlist, event))
		out_of_memory();
	free(event);
	return evlist__last(evlist);
}

int wall_recorder__new(struct wall_recorder **recorder, struct evlist *evlist,
		       struct record_opts *opts, struct perf_data *data, bool switches_output,
		       const char **argv)
{
	struct wall_recorder *r;
	bool has_clock = false;
	struct evsel *evsel;
	struct stat info;

	if (!analysis_options.wall_clock)
		return 0;
	if (check_options(opts, switches_output))
		return -1;

	r = must_alloc(1, sizeof(*r));
	*r = (struct wall_recorder){ .evlist = evlist, .opts = opts, .data = data };
	/* perf moves a file with data away. An empty one stays, and may be open elsewhere. */
	r->new_file = lstat(data->path ?: "perf.data", &info) ||
		      (S_ISREG(info.st_mode) && info.st_size);
	r->output.shared = evlist__nr_entries(evlist);
	evlist__for_each_entry(evlist, evsel)
		has_clock |= evsel__is_clock(evsel);
	if (!has_clock)
		r->output.clock = add_dummy(evlist, TRACE__CLOCK);
	r->output.waits = add_dummy(evlist, TRACE__WAITS);
	r->output.bytes = add_dummy(evlist, TRACE__BYTES);

	opts->use_clockid = true;
	opts->clockid = CLOCK_MONOTONIC;
	opts->sample_identifier = true;
	opts->sample_time = true;
	opts->sample_time_set = true;
	if (!r->output.shared) {
		opts->synth = PERF_SYNTH_TASK;
		/* The memory that a user may lock is left to the recorder. */
		opts->mmap_pages = 1;
	}
	if (!target__has_task(&opts->target))
		runtimes__set_switches(argv);
	*recorder = r;
	return 0;
}

const char **wall_recorder__mask(struct wall_recorder *r, int argc, const char **argv)
{
	if (!r)
		return argv;
	r->words = secrets__mask_words(argc, argv);
	return (const char **)r->words;
}

void wall_recorder__config(struct wall_recorder *r)
{
	struct evsel *evsel;

	if (!r)
		return;
	evlist__for_each_entry(r->evlist, evsel) {
		struct perf_event_attr *attr = &evsel->core.attr;

		if (evsel == r->output.clock || evsel == r->output.waits ||
		    evsel == r->output.bytes)
			evsel__config_trace(evsel);
		if (r->output.shared)
			continue;
		attr->mmap = 0;
		attr->mmap2 = 0;
		attr->mmap_data = 0;
		attr->comm = 0;
		attr->task = 0;
		attr->ksymbol = 0;
		attr->bpf_event = 0;
	}
}

static u64 clock_period(const struct record_opts *opts)
{
	/* With --topdown, -c is in cycles. */
	if (opts->user_interval != ULLONG_MAX && opts->user_interval && !analysis_options.topdown)
		return max_t(u64, opts->user_interval, MIN_PERIOD);
	if (opts->user_freq != UINT_MAX && opts->user_freq)
		return max(NSEC_PER_SEC / opts->user_freq, MIN_PERIOD);
	return 0;
}

static void stage_output(struct wall_recorder *r)
{
	int fd = perf_data__fd(r->data), memory = memfd_create("perf.data", MFD_CLOEXEC);

	if (memory < 0)
		return;
	r->file = -1;
	if (!r->new_file || unlink(r->data->path))
		r->file = fcntl(fd, F_DUPFD_CLOEXEC, 0);
	dup3(memory, fd, O_CLOEXEC);
	close(memory);
	r->staged = true;
}

/* The workload may have made a file of that name. An earlier recording may be the .old by now. */
static void keep_as_old(const char *path)
{
	char *old = must_printf("%s.old", path);

	for (int i = 2; !access(old, F_OK); i++) {
		free(old);
		old = must_printf("%s.old.%d", path, i);
	}
	if (!rename(path, old))
		pr_warning("The workload made %s, which is now %s\n", path, old);
	free(old);
}

static int unstage_output(struct wall_recorder *r)
{
	int fd = perf_data__fd(r->data), err;
	off_t size = lseek(fd, 0, SEEK_END);

	if (r->file < 0) {
		keep_as_old(r->data->path);
		r->file = open(r->data->path, O_CREAT | O_EXCL | O_RDWR | O_CLOEXEC, 0600);
		r->new_file = r->file >= 0;
	}
	err = r->file < 0 || (size && copyfile_offset(fd, 0, r->file, 0, size)) ||
	      lseek(r->file, size, SEEK_SET) < 0 || dup3(r->file, fd, O_CLOEXEC) < 0;
	if (err)
		pr_err("Cannot write %s: %m\n", r->data->path);
	if (r->file >= 0)
		close(r->file);
	return err ? -1 : 0;
}

int wall_recorder__start(struct wall_recorder *r)
{
	struct recorder_setup setup = { .stacks = true, .probing = PROBING__FULL };
	const struct target *target;

	if (!r)
		return 0;
	target = &r->opts->target;
	setup.only_threads = target->tid && !target->pid;
	setup.inherit = !r->opts->no_inherit;
	setup.user_only = r->opts->all_user;
	setup.period = clock_period(r->opts);
	if (target__has_task(target)) {
		setup.threads = evlist__core(r->evlist)->threads;
		setup.probing = PROBING__BRIEF;
	} else {
		setup.workload = evlist__workload_pid(r->evlist);
		runtimes__unset_switches();
	}
	r->recorder = recorder__start(&setup);
	if (!r->recorder) {
		pr_err("--wall-clock cannot watch the program's threads: %m\n");
		return -1;
	}
	r->enabled = true;
	evlist__set_enabled(r->evlist, !target->initial_delay);
	wall_recorder__follow(r);

	/* From here on, the attributes are only for the header. */
	if (r->output.clock)
		r->output.clock->core.attr.config = PERF_COUNT_SW_CPU_CLOCK;
	/* The workload has been forked, so it keeps its own disposition. */
	signal(SIGXFSZ, SIG_IGN);
	if (setup.workload && !r->output.shared && !r->data->is_pipe && !r->data->is_dir)
		stage_output(r);
	return 0;
}

void wall_recorder__follow(struct wall_recorder *r)
{
	if (!r || r->enabled == evlist__enabled(r->evlist))
		return;
	r->enabled = !r->enabled;
	recorder__enable(r->recorder, r->enabled);
}

static int write_record(void *recorder, union perf_event *event)
{
	struct wall_recorder *r = recorder;

	return r->write(r->tool, event, NULL, NULL);
}

int wall_recorder__finish(struct wall_recorder *r, bool exited, const struct perf_tool *tool,
			  perf_event__handler_t write)
{
	struct trace *trace;
	int err;

	if (!r || !r->recorder)
		return 0;
	trace = recorder__stop(r->recorder, exited && !target__has_task(&r->opts->target));
	if (!target__has_task(&r->opts->target))
		runtimes__clean_up(trace->stacks);
	if (r->output.clock) {
		struct perf_event_attr *attr = &r->output.clock->core.attr;

		attr->exclude_kernel = !trace->kernel_sampled;
		attr->freq = 0;
		attr->sample_period = trace->period;
	}
	r->tool = tool;
	r->write = write;
	r->output.write = write_record;
	r->output.data = r;
	err = (r->staged && unstage_output(r)) || trace__write_records(trace, &r->output);
	if (err && r->staged && r->new_file)
		unlink(r->data->path);
	trace__delete(trace);
	return err ? -1 : 0;
}

void wall_recorder__delete(struct wall_recorder *r)
{
	if (r && r->words)
		argv_free(r->words);
	free(r);
}
