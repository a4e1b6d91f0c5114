// SPDX-License-Identifier: GPL-2.0
/* When few threads ran. One that waits for a CPU counts too, as on a loaded machine. */
#include <math.h>

#include "analysis/path/timeline.h"
#include "analysis/symbols/stacks.h"

#define NR_SLICES	100
/* How many threads it uses is what it kept up for this many slices. */
#define SUSTAINED	8
/* Under this many threads are few, as is a quarter of those that it uses. */
#define FEW		1.5
/* Under this many, it waits: that is another matter. */
#define LEAST		0.5
#define MIN_PART	0.25
#define MIN_ELAPSED	(50 * NSEC_PER_MSEC)

/* Add a stretch of time to the mean of each slice. */
static void add_time(double *slices, const struct trace *trace, u64 start, u64 end, double weight)
{
	double width = (double)(trace->end - trace->start) / NR_SLICES;
	double from = (start - trace->start) / width, to = (end - trace->start) / width;

	for (int i = from; i < NR_SLICES && i < to; i++)
		slices[i] += weight * (fmin(to, i + 1) - fmax(from, i));
}

static double busy_part(const struct span *span)
{
	if (span->state == SPAN__BLOCKED || span->waker >= 0)
		return 0;
	return span->folded ? span->ran / fmax(span->end - span->start, 1) : 1;
}

static double sustained(const double *slices)
{
	double most = 0;

	for (int i = 0; i < NR_SLICES; i++) {
		int nr = 0;

		for (int k = 0; k < NR_SLICES; k++)
			nr += slices[k] >= slices[i];
		if (nr >= SUSTAINED)
			most = fmax(most, slices[i]);
	}
	return most;
}

/* Node, the JVM and Go start threads of their own, which the program has no use of. */
static bool has_runtime_threads(const struct stacks *stacks)
{
	for (int i = 0; i < stacks__nr_modules(stacks); i++) {
		enum language language = stacks__module(stacks, i)->language;

		if (language != LANGUAGE__NATIVE && language != LANGUAGE__PYTHON)
			return true;
	}
	return false;
}

void timeline__find_serial(const struct timeline *tl, double *ns)
{
	const struct trace *trace = tl->spans.trace;
	double busy[NR_SLICES] = {}, more[NR_SLICES] = {}, used, running = 0, most = 0, width;
	bool are_its_own = !has_runtime_threads(trace->stacks);
	int nr = 0, length = 0, longest = 0, end = 0;

	if (trace->end < trace->start + MIN_ELAPSED)
		return;
	for (int thread = 0; thread < tl->nr_threads; thread++) {
		const struct thread_spans *row = &tl->spans.threads[thread];

		/* A shell that waits for its child is not a thread that the program might use. */
		if (are_its_own && row->nr && tl->lives[thread].process != thread)
			add_time(more, trace, row->items->start, row->items[row->nr - 1].end, 1);
		for (int i = 0; i < row->nr; i++)
			add_time(busy, trace, row->items[i].start, row->items[i].end,
				 busy_part(&row->items[i]));
	}
	used = sustained(busy);
	for (int i = 0; i < NR_SLICES; i++) {
		double possible = round(fmax(used, 1 + more[i]));

		if (busy[i] < LEAST || busy[i] >= fmax(FEW, used / 4) ||
		    possible < busy[i] + 0.75) {
			length = 0;
			continue;
		}
		nr++;
		running += busy[i];
		most = fmax(most, possible);
		if (++length > longest) {
			longest = length;
			end = i + 1;
		}
	}
	if (nr < MIN_PART * NR_SLICES || longest < SUSTAINED)
		return;
	width = (double)(trace->end - trace->start) / NR_SLICES;
	ns[WALL__SERIAL] = nr * width;
	ns[WALL__SERIAL_START] = (end - longest) * width;
	ns[WALL__SERIAL_END] = end * width;
	ns[WALL__SERIAL_ON_CPU] = running * width;
	ns[WALL__SERIAL_THREADS] = most * nr * width;
}
