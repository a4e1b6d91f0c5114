// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>
#include <internal/lib.h>
#include <linux/kernel.h>

#include "analysis/base/alloc.h"
#include "analysis/trace/codec.h"
#include "analysis/trace/file.h"
#include "analysis/trace/header.h"
#include "analysis/trace/trace.h"
#include "util/debug.h"
#include "util/evlist.h"
#include "util/evsel.h"
#include "util/sample.h"

void evsel__config_trace(struct evsel *evsel)
{
	struct perf_event_attr *attr = &evsel->core.attr;

	attr->sample_type = PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID |
			    PERF_SAMPLE_TIME | PERF_SAMPLE_CPU | PERF_SAMPLE_PERIOD;
	if (evsel__name_is(evsel, TRACE__BYTES))
		attr->sample_type |= PERF_SAMPLE_RAW;
	else
		attr->sample_type |= PERF_SAMPLE_CALLCHAIN;
	attr->sample_id_all = 1;
	attr->sample_regs_user = 0;
	attr->sample_regs_intr = 0;
	attr->sample_stack_user = 0;
	attr->branch_sample_type = 0;
	attr->exclude_callchain_user = 0;
	attr->exclude_callchain_kernel = 0;
	attr->defer_callchain = 0;
	evsel->sample_size = __evsel__sample_size(attr->sample_type);
	evsel__calc_id_pos(evsel);
}

static struct evsel *add_evsel(struct evlist *evlist, const char *name, struct perf_event_attr attr)
{
	struct evsel *evsel;

	attr.size = sizeof(attr);
	attr.read_format = 0;
	evsel = evsel__new(&attr);
	if (!evsel || perf_evsel__alloc_id(&evsel->core, /*ncpus=*/1, /*nthreads=*/1))
		out_of_memory();
	evsel->name = must_strdup(name);
	evsel__config_trace(evsel);
	evlist__add(evlist, evsel);
	evsel->core.id[evsel->core.ids++] = evlist__nr_entries(evlist);
	return evsel;
}

/* The clock is first, since trace__decode() has the counters start at 1. */
static void add_evsels(struct evlist *evlist, const struct trace *trace, struct trace_output *to)
{
	struct perf_event_attr attr = {
		.type = PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_CPU_CLOCK,
		.sample_period = trace->period, .exclude_kernel = !trace->kernel_sampled,
		.use_clockid = 1, .clockid = CLOCK_MONOTONIC,
	};
	struct evsel *counter;
	int nr = 0;

	to->clock = add_evsel(evlist, TRACE__CLOCK, attr);
	if (trace->counters) {
		evlist__for_each_entry(trace->counters, counter) {
			*array__add(to->counters, nr) = add_evsel(evlist, evsel__name(counter),
								  counter->core.attr);
		}
	}
	*array__add(to->counters, nr) = NULL;
	attr.config = PERF_COUNT_SW_DUMMY;
	attr.sample_period = 1;
	attr.exclude_kernel = 1;
	to->waits = add_evsel(evlist, TRACE__WAITS, attr);
	to->bytes = add_evsel(evlist, TRACE__BYTES, attr);
}

static int write_record(void *out, union perf_event *event)
{
	return fwrite(event, event->header.size, 1, out) ? 0 : -errno;
}

static int write_data(const struct trace *trace, struct trace_output *to, int fd)
{
	FILE *out = fdopen(dup(fd), "w");
	int err;

	if (!out)
		return -errno;
	to->write = write_record;
	to->data = out;
	err = trace__write_records(trace, to);
	if (fclose(out) && !err)
		err = -errno;
	return err;
}

int trace__write_file(const struct trace *trace, int fd, int argc, const char **argv)
{
	struct sigaction ignore = { .sa_handler = SIG_IGN }, old;
	struct evlist *evlist = evlist__new();
	struct trace_output output = {};
	int err;

	if (!evlist)
		out_of_memory();
	evlist__set_first_sample_time(evlist, trace->start);
	evlist__set_last_sample_time(evlist, trace->end);
	add_evsels(evlist, trace, &output);

	sigaction(SIGXFSZ, &ignore, &old);
	err = recording_header__start(evlist, fd);
	if (!err) {
		off_t start = lseek(fd, 0, SEEK_END);

		err = write_data(trace, &output, fd);
		if (!err)
			err = recording_header__finish(evlist, fd, start, argc, argv);
	}
	sigaction(SIGXFSZ, &old, NULL);

	free(output.counters);
	evlist__put(evlist);
	return err;
}

struct trace_reader {
	struct evlist *evlist;
	struct evsel *evsel;
	FILE *out;
	char *bytes;
	size_t size;
};

struct trace_reader *trace_reader__new(struct evlist *evlist)
{
	struct evsel *evsel;

	evlist__for_each_entry(evlist, evsel) {
		struct trace_reader *reader;

		if (!evsel__is_dummy_event(evsel) || !evsel__name_is(evsel, TRACE__BYTES) ||
		    !(evsel->core.attr.sample_type & PERF_SAMPLE_RAW))
			continue;
		reader = must_alloc(1, sizeof(*reader));
		reader->evlist = evlist__get(evlist);
		reader->evsel = evsel;
		reader->out = must_memstream(&reader->bytes, &reader->size);
		return reader;
	}
	return NULL;
}

void trace_reader__add(struct trace_reader *reader, const struct perf_sample *sample)
{
	if (sample->evsel == reader->evsel)
		fwrite(sample->raw_data, 1, sample->raw_size, reader->out);
}

struct trace *trace_reader__finish(struct trace_reader *reader)
{
	const char *problem;
	struct trace *trace;

	if (ferror(reader->out) || fclose(reader->out))
		out_of_memory();
	trace = trace__decode(reader->bytes, reader->size, evlist__nr_entries(reader->evlist),
			      &problem);
	if (trace) {
		trace->counters = reader->evlist;
	} else {
		pr_err("The trace in this recording %s, so its elapsed time cannot be divided\n",
		       problem);
		evlist__put(reader->evlist);
	}
	free(reader->bytes);
	free(reader);
	return trace;
}
