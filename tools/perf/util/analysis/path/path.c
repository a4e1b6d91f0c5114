// SPDX-License-Identifier: GPL-2.0
/* Chooses the intervals of a path, and sums its parts. */
#include <math.h>
#include <string.h>

#include "analysis/path/timeline.h"

/* Samples that leave user time a larger standard error, as a part of the whole, say nothing. */
#define MAX_ERROR	0.06
/* If running is no more than this part of the time, any split of it is near enough. */
#define SMALL_SHARE	0.10
/* With more than this part of the time in hidden waits, no cause can be said to have none. */
#define MAX_HIDDEN	0.05

/* Give @part of the time of each part in the node @from to @to, and the rest to @rest. */
static void split_node(struct path *path, int from, double part, int to, int rest)
{
	for (int i = path->nr_parts - 1; i >= 0; i--) {
		struct part copy = path->parts[i];

		if (copy.node != from)
			continue;
		path->parts[i].node = part < 1 ? rest : to;
		if (part <= 0 || part >= 1)
			continue;
		copy.node = to;
		copy.ns *= part;
		path->parts[i].ns -= copy.ns;
		*array__add(path->parts, path->nr_parts) = copy;
	}
}

/* The part of the running time without a sample that is user time; NaN if too little is known. */
static double user_part(const struct path *path, const struct trace *trace)
{
	double ns[WALL__NR_NODES] = {}, elapsed = 0, sampled = 0, nr = 0, share, part, likely;

	for (int i = 0; i < path->nr_parts; i++) {
		const struct part *p = &path->parts[i];

		ns[p->node] += p->ns;
		elapsed += p->ns;
		/* What follows an exit record is kernel time with no sample. */
		if (p->node == WALL__USER ||
		    (p->node == WALL__KERNEL && (p->samples || p->stack))) {
			sampled += p->ns;
			nr += p->samples;
		}
	}
	share = (sampled + ns[WALL__RUNNING]) / elapsed;
	if (!trace->period || (sampled < ns[WALL__RUNNING] && share > SMALL_SHARE))
		return NAN;
	part = sampled ? ns[WALL__USER] / sampled : 0;
	/* Laplace's rule: a few samples that all agree are no proof. */
	likely = (part * nr + 1) / (nr + 2);
	return share * sqrt(likely * (1 - likely) / (nr + 1)) > MAX_ERROR ? NAN : part;
}

static void sum_parts(struct path *path, const struct timeline *tl)
{
	double *ns = path->times.ns, user = user_part(path, tl->spans.trace);

	if (!isnan(user))
		split_node(path, WALL__RUNNING, user, WALL__USER, WALL__KERNEL);
	if (tl->throttled)
		split_node(path, WALL__RUNNABLE, tl->throttled, WALL__THROTTLED, WALL__RUNNABLE);
	for (int i = 0; i < path->nr_parts; i++) {
		const struct part *part = &path->parts[i];

		ns[part->node] += part->ns;
		ns[WALL__IDLE] += part->flags & PART__IDLE ? part->ns : 0;
		ns[WALL__SATURATED] += part->flags & PART__QUEUED ? part->ns : 0;
		ns[WALL__GUESSED] += part->flags & PART__GUESSED ? part->ns : 0;
	}
	ns[WALL__RUNNING] += ns[WALL__USER] + ns[WALL__KERNEL];
	ns[WALL__RUNNABLE] += ns[WALL__THROTTLED];
	for (int cause = WALL__SLEEP; cause < WALL__NR_NODES; cause++)
		ns[WALL__BLOCKED] += ns[cause];
	if (isnan(user)) {
		ns[WALL__USER] = NAN;
		ns[WALL__KERNEL] = NAN;
	}
	for (int cause = WALL__SLEEP; cause < WALL__NR_NODES; cause++) {
		if (ns[WALL__HIDDEN] > MAX_HIDDEN * wall_times__elapsed(&path->times) &&
		    ns[cause] < MAX_HIDDEN * ns[WALL__HIDDEN])
			ns[cause] = NAN;
	}
}

/* /proc does not say who had a CPU when: take what ran there off the path to be in the way. */
static double estimate_queued(const struct path *path, int nr_cpus)
{
	struct {
		double waited, ran;
	} *cpus = must_alloc(nr_cpus + 1, sizeof(*cpus));
	double ns = 0;

	for (int i = 0; i < path->nr_parts; i++) {
		if (path->parts[i].node == WALL__RUNNABLE)
			cpus[path->parts[i].cpu + 1].waited += path->parts[i].ns;
	}
	for (int i = 0; i < path->nr_off_path; i++)
		cpus[path->off_path[i].cpu + 1].ran += path->off_path[i].ns;
	for (int cpu = 0; cpu <= nr_cpus; cpu++)
		ns += fmin(cpus[cpu].waited, cpus[cpu].ran);
	free(cpus);
	return ns;
}

/* What is known only of the whole run, of which the intervals are taken to have had their part. */
static void add_totals(const struct draft *draft)
{
	const struct timeline *tl = draft->tl;
	const struct trace *trace = tl->spans.trace;
	double *ns = draft->path->times.ns, elapsed = wall_times__elapsed(&draft->path->times);
	double part = 0;

	for (int i = 0; i < draft->nr_intervals; i++)
		part += draft->intervals[i].end - draft->intervals[i].start;
	part /= fmax(trace->end - trace->start, 1);
	ns[WALL__ON_MUTEX] = tl->on_mutex * part;
	ns[WALL__ON_GIL] = tl->on_gil * part;
	ns[WALL__LOST] = tl->lost * part;
	ns[WALL__OVERHEAD] = trace->overhead * part;
	ns[WALL__STOLEN] = ns[WALL__RUNNING] * trace->stolen;
	ns[WALL__QUEUED] = trace->polled ? estimate_queued(draft->path, tl->nr_cpus) : 0;
	ns[WALL__POLLED] = trace->polled ? elapsed : 0;
	ns[WALL__THINNED] = trace->thinned ? elapsed : 0;
	ns[WALL__BUSY] = draft->path->busy ? elapsed : 0;
}

/* A thread of the mark's process had to run to read the clock, at its end and at its start. */
static int thread_of(const struct timeline *tl, const struct trace_mark *mark)
{
	int found = timeline__process(tl, mark->pid);

	if (mark->thread >= 0 || !mark->pid)
		return mark->thread;
	for (int i = 0; i < tl->nr_lanes; i++) {
		const struct lane *lane = &tl->lanes[i];
		int nr = count_below(lane->runs, lane->nr, start, mark->end + 1);
		const struct lane_run *run = nr ? &lane->runs[nr - 1] : NULL;
		const struct span *first;

		if (!run || run->end < mark->end ||
		    tl->spans.trace->threads[run->thread].pid != mark->pid)
			continue;
		found = run->thread;
		first = spans__before(&tl->spans, found, mark->start + 1);
		if (first && first->state == SPAN__RUNNING && run->start > mark->start)
			break;
	}
	return found;
}

static int latest_first(const void *a, const void *b)
{
	const struct trace_mark *x = a, *y = b;

	if (x->end != y->end)
		return x->end < y->end ? 1 : -1;
	return (x->start > y->start) - (x->start < y->start);
}

/* Where marks overlap, the time is that of the one that ends last. */
static void make_intervals(struct draft *draft, const struct trace_mark *marks, int nr)
{
	const struct trace *trace = draft->tl->spans.trace;
	u64 until = trace->end;

	draft->intervals = must_alloc(nr, sizeof(*marks));
	if (nr)
		memcpy(draft->intervals, marks, nr * sizeof(*marks));
	qsort(draft->intervals, nr, sizeof(*marks), latest_first);
	for (int i = 0; i < nr; i++) {
		struct trace_mark mark = draft->intervals[i];

		mark.thread = thread_of(draft->tl, &mark);
		mark.start = max(mark.start, trace->start);
		mark.end = min(mark.end, until);
		if (mark.start >= mark.end || (mark.thread < 0 && mark.pid))
			continue;
		until = mark.start;
		draft->intervals[draft->nr_intervals++] = mark;
	}
}

void path__init_marks(struct path *path, const struct spans *spans, const struct trace_mark *marks,
		      int nr)
{
	struct draft draft = { .tl = spans__timeline(spans), .path = path };
	const struct trace *trace = spans->trace;

	*path = (struct path){};
	make_intervals(&draft, marks, nr);
	for (int i = 0; i < draft.nr_intervals; i++)
		path->busy |= draft.intervals[i].thread < 0 && (!trace->exited || trace->root < 0);
	for (int i = 0; path->busy && i < draft.nr_intervals; i++)
		draft__share(&draft, draft.intervals[i].start, draft.intervals[i].end);
	if (!path->busy)
		draft__walk(&draft);
	draft__divide(&draft);
	sum_parts(path, draft.tl);
	add_totals(&draft);
	free(draft.intervals);
}

void path__init(struct path *path, const struct spans *spans)
{
	struct trace_mark *marks, whole = { .end = spans->trace->end, .thread = -1 };
	int nr = trace__enabled(spans->trace, &marks);

	path__init_marks(path, spans, marks ?: &whole, nr ?: 1);
	if (!nr && !path->busy)
		timeline__find_serial(spans__timeline(spans), path->times.ns);
	free(marks);
}

void path__exit(struct path *path)
{
	free(path->parts);
	free(path->off_path);
	*path = (struct path){};
}
