// SPDX-License-Identifier: GPL-2.0
/* After src/types/profile.ts and docs-developer/CHANGELOG-formats.md of the Firefox Profiler. */
#include <math.h>
#include <string.h>
#include <linux/time64.h>

#include "analysis/base/alloc.h"
#include "analysis/base/file.h"
#include "analysis/export/export.h"
#include "analysis/profile/samples.h"
#include "analysis/symbols/stacks.h"
#include "analysis/trace/trace.h"
#include "util/evsel.h"
#include "util/format.h"

/* The first in which the threads share their tables. */
#define VERSION		60
#define MAX_COLUMNS	9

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

/* The tables that the threads share, and then those that each has. */
enum { SOURCES, RESOURCES, FUNCTIONS, FRAMES, STACKS, NR_SHARED, SAMPLES = NR_SHARED, MARKERS };

/*
 * After a column's "=" comes a format for the next value of each row, or the JSON that all rows
 * have. Without one, the next value is an index, and -1 is null.
 */
static const struct {
	const char *name, *columns[MAX_COLUMNS + 1];
} layouts[] = {
	{ "sources", { "filename", "uuid=null" } },
	{ "resourceTable", { "name", "lib=null", "host=null", "type=0" } },
	{ "funcTable", { "name", "resource", "source", "isJS=false", "relevantForJS=false",
			 "lineNumber=null", "columnNumber=null" } },
	{ "frameTable", { "func", "line", "inlineDepth", "category", "address=-1", "subcategory=0",
			  "nativeSymbol=null", "column=null", "innerWindowID=0" } },
	{ "stackTable", { "prefix", "frame" } },
	{ "samples", { "time=%.3f", "weight=%.12g", "stack" } },
	/* Phase 1 is that of a marker that has a start and an end. */
	{ "markers", { "startTime=%.6f", "endTime=%.6f", "name", "phase=1", "category",
		       "data={\"type\":\"Region\"}" } },
};

/* Of a sample. Until it is printed, its time is its slice of the profile. */
enum { TIME, WEIGHT, STACK };

struct row {
	double values[4];
};

struct table {
	struct row *rows;
	int nr;
	struct index index;
};

/* It is named after its @last sample. Without a trace, its process is not known. */
struct track {
	int tid, pid;
	const char *name, *command;
	struct row last;
	struct table samples, markers;
};

/* @callers has, for each of our stacks, its row as a caller plus 1; or 0 until it is needed. */
struct firefox {
	const struct recording *rec;
	bool is_time;
	struct table tables[NR_SHARED];
	const char **strings;
	struct track *tracks;
	int nr_strings, nr_tracks, *callers;
	struct index string_index, track_index;
};

static int find_string(struct firefox *f, const char *text)
{
	return index__intern(&f->string_index, f->strings, f->nr_strings, &text);
}

static int find(struct table *table, struct row row)
{
	return index__intern(&table->index, table->rows, table->nr, &row);
}

static int find_named(struct firefox *f, int table, const char *name)
{
	return name ? find(&f->tables[table], (struct row){ { find_string(f, name) } }) : -1;
}

static struct track *find_track(struct firefox *f, int tid)
{
	struct track key = { .tid = tid, .pid = tid };
	int at = index__findnew(&f->track_index, f->tracks, f->nr_tracks, &key, pid);

	return &f->tracks[at];
}

static int add_frame(struct firefox *f, int prefix, const struct frame *frame, int category)
{
	int name = find_string(f, frame__label(frame)), depth = 0, row;
	int resource = find_named(f, RESOURCES, frame->module->name);
	int source = find_named(f, SOURCES, frame->file);

	for (const struct frame *outer = frame->outer; outer; outer = outer->outer)
		depth++;
	if (frame->outer)
		prefix = add_frame(f, prefix, frame->outer, -1);
	row = find(&f->tables[FUNCTIONS], (struct row){ { name, resource, source } });
	row = find(&f->tables[FRAMES], (struct row){ { row, frame->line ?: -1, depth, category } });
	return find(&f->tables[STACKS], (struct row){ { prefix, row } });
}

/* Its innermost frame has the category. A row has to come after its prefix. */
static int add_stack(struct firefox *f, int stack, int category)
{
	static const struct module nowhere = { .name = "[unknown]" };
	static const struct frame unknown = { .module = &nowhere, .function = "[unknown]" };
	const struct stacks *stacks = f->rec->profile.stacks;
	int *missing = NULL, nr = 0, at, prefix;

	if (!stack)
		return add_frame(f, -1, &unknown, category);
	for (at = stack; (at = stacks__parent(stacks, at)) && !f->callers[at];)
		*array__add(missing, nr) = at;
	prefix = f->callers[at] - 1;
	while (nr--) {
		prefix = add_frame(f, prefix, stacks__frame(stacks, missing[nr]), -1);
		f->callers[missing[nr]] = prefix + 1;
	}
	free(missing);
	return add_frame(f, prefix, stacks__frame(stacks, stack), category);
}

/* By time, and then by stack or by the name of a marker. */
static int compare_rows(const void *left, const void *right)
{
	const double *a = left, *b = right;

	if (a[TIME] != b[TIME])
		return a[TIME] < b[TIME] ? -1 : 1;
	return a[STACK] - b[STACK];
}

static void add_samples(struct firefox *f, const struct profile *profile, bool off_path)
{
	profile__for_each_entry(profile) {
		struct row sample = { { entry->slice } };
		struct track *track;

		if (entry->measure)
			continue;
		if (!off_path)
			sample.values[WEIGHT] = entry->weight / (f->is_time ? NSEC_PER_MSEC : 1);
		sample.values[STACK] = add_stack(f, profile__function(profile, entry),
						 off_path ? CATEGORY__OFF_PATH : entry->node);
		track = find_track(f, entry->tid);
		*array__add(track->samples.rows, track->samples.nr) = sample;
		if (compare_rows(&sample, &track->last) < 0)
			continue;
		track->last = sample;
		track->name = entry->comm;
		if (f->rec->trace)
			track->command = f->rec->trace->objects[entry->command].name;
	}
}

/* It only says that the thread did nothing in that slice. */
static void add_empty_sample(struct table *samples, double slice)
{
	*array__add(samples->rows, samples->nr) = (struct row){ { slice, 0, -1 } };
}

/* A mark of a whole process goes to its main thread. */
static void add_marker(struct firefox *f, const struct trace *trace, const struct trace_mark *m)
{
	int tid = m->thread >= 0 ? trace->threads[m->thread].tid : m->pid;
	struct track *track = find_track(f, !tid && trace->nr_threads ? trace->threads->tid : tid);

	if (!track->markers.nr)
		add_empty_sample(&track->samples, 0);
	*array__add(track->markers.rows, track->markers.nr) = (struct row){ {
		(s64)(m->start - trace->start) / 1e6, (s64)(m->end - trace->start) / 1e6,
		find_string(f, m->name), CATEGORY__REGION,
	} };
}

/*
 * A sample is drawn until half way to the next, so both ends of a gap get an empty one. The samples
 * of one slice are spread over it.
 */
static void place_samples(struct table *t, double quantum)
{
	qsort(t->rows, t->nr, sizeof(*t->rows), compare_rows);
	for (int i = 1, nr = t->nr; i < nr; i++) {
		double first = t->rows[i - 1].values[TIME] + 1, last = t->rows[i].values[TIME] - 1;

		if (first <= last)
			add_empty_sample(t, first);
		if (first < last)
			add_empty_sample(t, last);
	}
	qsort(t->rows, t->nr, sizeof(*t->rows), compare_rows);
	for (int first = 0, end = 0; first < t->nr; first = end) {
		double slice = t->rows[first].values[TIME];

		while (end < t->nr && t->rows[end].values[TIME] == slice)
			end++;
		for (int i = first; i < end; i++)
			t->rows[i].values[TIME] =
				quantum * (slice + (double)(i - first) / (end - first));
	}
}

/* @members come before the columns. */
static void print_table(FILE *out, const struct table *t, int kind, const char *members)
{
	int next = 0;

	fprintf(out, ",%s\"%s\":{\"length\":%d%s", kind < NR_SHARED ? "\n" : "", layouts[kind].name,
		t->nr, members);
	for (const char * const *column = layouts[kind].columns; *column; column++) {
		const char *json = strchr(*column, '=');

		fprintf(out, ",\"%.*s\":[", (int)strcspn(*column, "="), *column);
		for (int i = 0; i < t->nr; i++) {
			const double *value = t->rows[i].values + next;

			if (i)
				putc_unlocked(',', out);
			if (!json)
				format__number(out, *value < 0 ? NAN : *value, 0, "null");
			else if (json[1] == '%')
				fprintf(out, json + 1, *value);
			else
				fputs_unlocked(json + 1, out);
		}
		fputc(']', out);
		next += !json || json[1] == '%';
	}
	fputc('}', out);
}

static void print_track(FILE *out, const struct firefox *f, struct track *track, double quantum)
{
	const char *name = track->name ?: "[unknown]";

	place_samples(&track->samples, quantum);
	if (track->markers.nr)
		qsort(track->markers.rows, track->markers.nr, sizeof(struct row), compare_rows);
	fprintf(out, "\n{\"pid\":\"%d\",\"tid\":%d,\"isMainThread\":%s,\"name\":", track->pid,
		track->tid, track->pid == track->tid ? "true" : "false");
	format__json(out, name);
	fputs(",\"processName\":", out);
	format__json(out, track->command ?: name);
	fprintf(out,
		",\"processType\":\"default\",\"processStartupTime\":0,\"processShutdownTime\":null,\"registerTime\":0,\"unregisterTime\":null,\"pausedRanges\":[],\"showMarkersInTimeline\":true");
	print_table(out, &track->samples, SAMPLES,
		    f->is_time ? ",\"weightType\":\"tracing-ms\"" : ",\"weightType\":\"samples\"");
	print_table(out, &track->markers, MARKERS, "");
	fputc('}', out);
}

static int compare_tracks(const void *left, const void *right)
{
	const struct track *a = left, *b = right;

	return (a->tid > b->tid) - (a->tid < b->tid);
}

static void print_profile(FILE *out, struct firefox *f, const char *title)
{
	double quantum = (double)f->rec->profile.quantum / NSEC_PER_MSEC;

	fprintf(out,
		"{\"meta\":{\"preprocessedProfileVersion\":%d,\"version\":33,\"interval\":%g,\"startTime\":0,\"processType\":0,\"stackwalk\":1,\"symbolicated\":true,\"symbolicationNotSupported\":true,\"sourceCodeIsNotOnSearchfox\":true,\"importedFrom\":\"perf\",\"product\":",
		VERSION, quantum);
	format__json(out, title);
	fprintf(out,
		",\"markerSchema\":[{\"name\":\"Region\",\"fields\":[],\"display\":[\"marker-chart\",\"marker-table\",\"timeline-overview\"]}],\"categories\":[");
	for (int i = 0; i < CATEGORY__MAX; i++)
		fprintf(out, "%s{\"name\":\"%s\",\"color\":\"%s\",\"subcategories\":[\"Other\"]}",
			i ? "," : "", categories[i][0], categories[i][1]);
	fprintf(out,
		"]},\n\"libs\":[],\"shared\":{\"nativeSymbols\":{\"length\":0,\"libIndex\":[],\"address\":[],\"name\":[],\"functionSize\":[]},\"stringArray\":[");
	for (int i = 0; i < f->nr_strings; i++) {
		fputs(i ? "," : "", out);
		format__json(out, f->strings[i]);
	}
	fputc(']', out);
	for (int i = 0; i < NR_SHARED; i++)
		print_table(out, &f->tables[i], i, "");
	fputs("},\n\"threads\":[", out);
	if (f->nr_tracks)
		qsort(f->tracks, f->nr_tracks, sizeof(*f->tracks), compare_tracks);
	for (int i = 0, nr = 0; i < f->nr_tracks; i++) {
		if (!f->tracks[i].samples.nr)
			continue;
		fputs(nr++ ? "," : "", out);
		print_track(out, f, &f->tracks[i], quantum);
	}
	fputs("]}\n", out);
}

int firefox__write(const char *file, const char *title, const struct recording *rec)
{
	FILE *out = file__start_export(file, EXPORT__FIREFOX);
	const struct profile *profile = &rec->profile;
	const struct trace *trace = rec->trace;
	struct profile off_path = {
		.stacks = profile->stacks, .keys = profile->keys, .quantum = profile->quantum,
	};
	struct firefox f = { .rec = rec };
	locale_t locale;

	if (!out)
		return -1;
	f.is_time = profile__is_time(profile) ||
		    (profile->nr_measures && evsel__is_clock(profile->measures->evsel));
	f.callers = must_alloc(stacks__nr(profile->stacks), sizeof(*f.callers));
	for (int i = 0; trace && i < trace->nr_threads; i++) {
		struct track *track = find_track(&f, trace->threads[i].tid);

		track->pid = trace->threads[i].pid;
		track->name = trace->threads[i].name;
	}
	add_samples(&f, profile, /*off_path=*/false);
	if (trace)
		profile__add_parts(&off_path, trace, rec->path.off_path, rec->path.nr_off_path);
	add_samples(&f, &off_path, /*off_path=*/true);
	for (int i = 0; trace && i < trace->nr_marks; i++)
		add_marker(&f, trace, &trace->marks[i]);

	locale = format__use_c_locale();
	print_profile(out, &f, title ?: "perf");
	uselocale(locale);

	for (int i = 0; i < NR_SHARED; i++) {
		free(f.tables[i].rows);
		index__exit(&f.tables[i].index);
	}
	for (int i = 0; i < f.nr_tracks; i++) {
		free(f.tracks[i].samples.rows);
		free(f.tracks[i].markers.rows);
	}
	free(f.tracks);
	free(f.strings);
	free(f.callers);
	index__exit(&f.string_index);
	index__exit(&f.track_index);
	profile__exit(&off_path);
	return file__end_export(out, file, EXPORT__FIREFOX);
}
