// SPDX-License-Identifier: GPL-2.0
/* After src/types/profile.ts and docs-developer/CHANGELOG-formats.md of the Firefox Profiler. */
#include <locale.h>
#include <stdlib.h>
#include <linux/kernel.h>
#include <linux/time64.h>

#include "analysis/base/alloc.h"
#include "analysis/base/file.h"
#include "analysis/export/firefox-tables.h"
#include "analysis/export/firefox.h"
#include "analysis/profile/recording.h"
#include "analysis/trace/trace.h"
#include "util/evsel.h"
#include "util/format.h"

/* The first in which the threads share their tables. */
#define VERSION		60
/* Of a marker that has a start and an end. */
#define PHASE_INTERVAL	"1"

/* The nodes of the tree, and then these. The grey one is the profiler's default. */
enum { CATEGORY__OTHER = WALL__NR_NODES, CATEGORY__OFF_PATH, CATEGORY__REGION, CATEGORY__MAX };

static const char * const categories[CATEGORY__MAX][2] = {
	[WALL__RUNNING] = { "Running", "green" },
	[WALL__USER] = { "User", "green" },
	[WALL__KERNEL] = { "Kernel", "orange" },
	[WALL__RUNNABLE] = { "Waiting for a CPU", "yellow" },
	[WALL__THROTTLED] = { "Throttled", "yellow" },
	[WALL__BLOCKED] = { "Blocked", "brown" },
	[WALL__SLEEP] = { "Timer", "lightblue" },
	[WALL__LOCK] = { "Lock", "red" },
	[WALL__DISK] = { "Disk", "magenta" },
	[WALL__PEER] = { "Peer", "blue" },
	[CATEGORY__OTHER] = { "Other", "grey" },
	[CATEGORY__OFF_PATH] = { "Off the critical path", "darkgrey" },
	[CATEGORY__REGION] = { "Region", "purple" },
};

/* With no entry, it only says that the thread did nothing in that slice. */
struct sample {
	int tid, stack;
	u64 slice;
	double weight;
	const struct profile_entry *entry;
};

struct marker {
	int tid, name;
	const struct trace_mark *mark;
};

struct firefox {
	FILE *out;
	const struct profile *profile;
	const struct trace *trace;
	struct firefox_tables *tables;
	struct sample *samples;
	struct marker *markers;
	struct trace_thread *threads;
	int nr_samples, nr_markers;
	bool is_time;
};

static void add_samples(struct firefox *f, const struct profile *profile, bool off_path)
{
	profile__for_each_entry(profile) {
		int category = off_path ? CATEGORY__OFF_PATH : entry->node;

		if (entry->measure)
			continue;
		*array__add(f->samples, f->nr_samples) = (struct sample){
			.tid = entry->tid, .slice = entry->slice, .entry = entry,
			.stack = firefox_tables__stack(f->tables, profile__function(profile, entry),
						       category),
			.weight = off_path ? 0 : entry->weight / (f->is_time ? NSEC_PER_MSEC : 1),
		};
	}
}

/* A mark of a whole process goes to its main thread. Each marker's thread gets a track. */
static void add_markers(struct firefox *f, const struct trace *trace)
{
	for (int i = 0; i < trace->nr_marks; i++) {
		const struct trace_mark *m = &trace->marks[i];
		int tid = m->thread >= 0 ? trace->threads[m->thread].tid : m->pid;

		if (!tid && trace->nr_threads)
			tid = trace->threads->tid;
		if (!f->nr_markers || f->markers[f->nr_markers - 1].tid != tid)
			*array__add(f->samples, f->nr_samples) = (struct sample){
				.tid = tid, .stack = -1,
			};
		*array__add(f->markers, f->nr_markers) = (struct marker){
			tid, firefox_tables__string(f->tables, m->name), m,
		};
	}
}

static int compare_samples(const void *left, const void *right)
{
	const struct sample *a = left, *b = right;

	if (a->tid != b->tid)
		return a->tid < b->tid ? -1 : 1;
	if (a->slice != b->slice)
		return a->slice < b->slice ? -1 : 1;
	return a->stack - b->stack;
}

static int compare_markers(const void *left, const void *right)
{
	const struct marker *a = left, *b = right;

	if (a->tid != b->tid)
		return a->tid < b->tid ? -1 : 1;
	return (a->mark->start > b->mark->start) - (a->mark->start < b->mark->start);
}

static int compare_threads(const void *left, const void *right)
{
	const struct trace_thread *a = left, *b = right;

	return (a->tid > b->tid) - (a->tid < b->tid);
}

/* A sample is drawn until half way to the next, so both ends of a gap get an empty one. */
static void sort_samples(struct firefox *f)
{
	int nr = f->nr_samples;

	if (!nr)
		return;
	qsort(f->samples, nr, sizeof(*f->samples), compare_samples);
	for (int i = 1; i < nr; i++) {
		struct sample gap = { .tid = f->samples[i].tid, .stack = -1 };
		u64 first = f->samples[i - 1].slice + 1, next = f->samples[i].slice;

		if (f->samples[i - 1].tid != gap.tid || first >= next)
			continue;
		gap.slice = first;
		*array__add(f->samples, f->nr_samples) = gap;
		gap.slice = next - 1;
		if (gap.slice > first)
			*array__add(f->samples, f->nr_samples) = gap;
	}
	qsort(f->samples, f->nr_samples, sizeof(*f->samples), compare_samples);
}

/* The samples of one slice are spread over it. */
static void print_times(const struct firefox *f, const struct sample *samples, int nr)
{
	double quantum = (double)f->profile->quantum / NSEC_PER_MSEC;

	for (int first = 0, end = 0; first < nr; first = end) {
		while (end < nr && samples[end].slice == samples[first].slice)
			end++;
		for (int i = first; i < end; i++)
			fprintf(f->out, "%s%.3f", i ? "," : "",
				quantum * (samples[i].slice + (double)(i - first) / (end - first)));
	}
}

static void print_samples(const struct firefox *f, const struct sample *samples, int nr)
{
	fprintf(f->out, "\"samples\":{\"length\":%d,\"weightType\":\"%s\",\"time\":[", nr,
		f->is_time ? "tracing-ms" : "samples");
	print_times(f, samples, nr);
	fputs("],\"weight\":[", f->out);
	for (int i = 0; i < nr; i++)
		fprintf(f->out, "%s%.12g", i ? "," : "", samples[i].weight);
	fputc(']', f->out);
	firefox__column(f->out, "stack", &samples->stack, sizeof(*samples), nr);
	fputc('}', f->out);
}

static void print_markers(const struct firefox *f, int first, int nr)
{
	const struct marker none = {}, *markers = nr ? &f->markers[first] : &none;
	char category[16];

	fprintf(f->out, ",\"markers\":{\"length\":%d", nr);
	for (int ends = 0; ends < 2; ends++) {
		fprintf(f->out, ",\"%s\":[", ends ? "endTime" : "startTime");
		for (int i = 0; i < nr; i++) {
			const struct trace_mark *mark = markers[i].mark;
			s64 ns = (ends ? mark->end : mark->start) - f->trace->start;

			fprintf(f->out, "%s%.6f", i ? "," : "", (double)ns / NSEC_PER_MSEC);
		}
		fputc(']', f->out);
	}
	scnprintf(category, sizeof(category), "%d", CATEGORY__REGION);
	firefox__column(f->out, "name", &markers->name, sizeof(*markers), nr);
	firefox__constant(f->out, "phase", PHASE_INTERVAL, nr);
	firefox__constant(f->out, "category", category, nr);
	firefox__constant(f->out, "data", "{\"type\":\"Region\"}", nr);
	fputc('}', f->out);
}

/* It is named after the last command that it ran. Without a trace, its process is not known. */
static void print_names(const struct firefox *f, const struct sample *samples, int nr)
{
	struct trace_thread key = { .pid = samples->tid, .tid = samples->tid }, *thread = NULL;
	const char *name, *command = NULL;

	if (f->threads)
		thread = bsearch(&key, f->threads, f->trace->nr_threads, sizeof(key),
				 compare_threads);
	thread = thread ?: &key;
	name = thread->name;
	for (int i = 0; i < nr; i++) {
		if (samples[i].entry)
			name = samples[i].entry->comm;
		if (samples[i].entry && f->trace)
			command = f->trace->objects[samples[i].entry->command].name;
	}
	name = name ?: "[unknown]";
	fprintf(f->out, "\"pid\":\"%d\",\"tid\":%d,\"isMainThread\":%s,\"name\":", thread->pid,
		thread->tid, thread->pid == thread->tid ? "true" : "false");
	format__json(f->out, name);
	fputs(",\"processName\":", f->out);
	format__json(f->out, command ?: name);
}

static void print_threads(const struct firefox *f)
{
	int first_marker = 0, end_marker = 0;

	for (int first = 0, end = 0; first < f->nr_samples; first = end) {
		int tid = f->samples[first].tid;

		while (end < f->nr_samples && f->samples[end].tid == tid)
			end++;
		while (end_marker < f->nr_markers && f->markers[end_marker].tid == tid)
			end_marker++;
		fputs(first ? ",\n{" : "\n{", f->out);
		print_names(f, f->samples + first, end - first);
		fputs(",\"processType\":\"default\",\"processStartupTime\":0,", f->out);
		fputs("\"processShutdownTime\":null,\"registerTime\":0,", f->out);
		fputs("\"unregisterTime\":null,", f->out);
		fputs("\"pausedRanges\":[],\"showMarkersInTimeline\":true,", f->out);
		print_samples(f, f->samples + first, end - first);
		print_markers(f, first_marker, end_marker - first_marker);
		fputc('}', f->out);
		first_marker = end_marker;
	}
}

static void print_meta(const struct firefox *f, const char *title)
{
	fprintf(f->out,
		"{\"meta\":{\"preprocessedProfileVersion\":%d,\"version\":33,\"interval\":%g,\"startTime\":0,\"processType\":0,\"stackwalk\":1,\"symbolicated\":true,\"symbolicationNotSupported\":true,\"sourceCodeIsNotOnSearchfox\":true,\"importedFrom\":\"perf\",\"product\":",
		VERSION, (double)f->profile->quantum / NSEC_PER_MSEC);
	format__json(f->out, title);
	fputs(",\"markerSchema\":[{\"name\":\"Region\",\"fields\":[],\"display\":", f->out);
	fputs("[\"marker-chart\",\"marker-table\",\"timeline-overview\"]}],", f->out);
	fputs("\"categories\":[", f->out);
	for (int i = 0; i < CATEGORY__MAX; i++)
		fprintf(f->out,
			"%s{\"name\":\"%s\",\"color\":\"%s\",\"subcategories\":[\"Other\"]}",
			i ? "," : "", categories[i][0], categories[i][1]);
	fputs("]},\n\"libs\":[],", f->out);
}

int firefox__write(const char *file, const char *title, const struct recording *rec)
{
	const struct profile *profile = &rec->profile;
	const struct trace *trace = rec->trace;
	struct profile off_path = {
		.stacks = profile->stacks, .keys = profile->keys, .quantum = profile->quantum,
	};
	struct firefox f = { .profile = profile, .trace = trace };
	locale_t locale;

	f.out = file__start_export(file, EXPORT__FIREFOX);
	if (!f.out)
		return -1;
	f.is_time = profile__is_time(profile) ||
		    (profile->nr_measures && evsel__is_clock(profile->measures->evsel));
	f.tables = firefox_tables__new(profile->stacks);
	add_samples(&f, profile, /*off_path=*/false);
	if (trace) {
		profile__add_parts(&off_path, trace, rec->path.off_path, rec->path.nr_off_path);
		add_samples(&f, &off_path, /*off_path=*/true);
		add_markers(&f, trace);
		f.threads = must_alloc(trace->nr_threads, sizeof(*f.threads));
		for (int i = 0; i < trace->nr_threads; i++)
			f.threads[i] = trace->threads[i];
		qsort(f.threads, trace->nr_threads, sizeof(*f.threads), compare_threads);
	}
	sort_samples(&f);
	if (f.nr_markers)
		qsort(f.markers, f.nr_markers, sizeof(*f.markers), compare_markers);

	locale = format__use_c_locale();
	print_meta(&f, title ?: "perf");
	firefox_tables__print(f.tables, f.out);
	fputs(",\n\"threads\":[", f.out);
	print_threads(&f);
	fputs("]}\n", f.out);
	uselocale(locale);

	firefox_tables__delete(f.tables);
	profile__exit(&off_path);
	free(f.samples);
	free(f.markers);
	free(f.threads);
	return file__end_export(f.out, file, EXPORT__FIREFOX);
}
