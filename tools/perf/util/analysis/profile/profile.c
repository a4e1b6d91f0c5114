// SPDX-License-Identifier: GPL-2.0
#include "analysis/profile/profile.h"

#include <linux/bits.h>
#include <linux/kernel.h>

#include "analysis/base/alloc.h"
#include "analysis/core/readings.h"
#include "analysis/path/path.h"
#include "analysis/symbols/stacks.h"
#include "analysis/trace/trace.h"
#include "evlist.h"

int profile__measure(struct profile *p, struct evsel *evsel)
{
	for (int i = 0; i < p->nr_measures; i++) {
		if (p->measures[i].evsel == evsel)
			return i;
	}
	array__add(p->measures, p->nr_measures)->evsel = evsel;
	return p->nr_measures - 1;
}

void profile_entry__keep(struct profile_entry *entry, unsigned int keys)
{
	if (!(keys & (BIT(SCOPE__COMM) | BIT(SCOPE__THREAD))))
		entry->comm = NULL;
	if (!(keys & BIT(SCOPE__THREAD)))
		entry->tid = 0;
	if (!(keys & BIT(SCOPE__CPU)))
		entry->cpu = 0;
	if (!(keys & BIT(SCOPE__CGROUP)))
		entry->cgroup = 0;
	if (!(keys & BIT(SCOPE__TIME)))
		entry->slice = 0;
}

void profile__add(struct profile *p, struct profile_entry entry)
{
	int known = p->nr_entries, at;
	struct profile_entry *sum;

	profile_entry__keep(&entry, p->keys);
	at = index__findnew(&p->index, p->entries, p->nr_entries, &entry, weight);
	if (at == known)
		return;
	sum = &p->entries[at];
	sum->weight += entry.weight;
	sum->squares += entry.squares;
	sum->samples += entry.samples;
	sum->waits += entry.waits;
	sum->longest = max(sum->longest, entry.longest);
}

static u64 slice_at(const struct profile *p, const struct trace *trace, u64 time)
{
	if (!(p->keys & BIT(SCOPE__TIME)) || time < trace->start)
		return 0;
	return (time - trace->start) / p->quantum;
}

static void set_thread(struct profile_entry *entry, const struct trace *trace, int thread)
{
	entry->comm = "[unknown]";
	if (thread < 0)
		return;
	entry->comm = trace->threads[thread].name ?: entry->comm;
	entry->tid = trace->threads[thread].tid;
}

/* Each slice of time gets its share of the part. What is counted stays in the first. */
static void add_slices(struct profile *p, const struct trace *trace, const struct part *part,
		       struct profile_entry entry)
{
	u64 last = slice_at(p, trace, part->end - 1), from = part->start;

	for (entry.slice = slice_at(p, trace, from); entry.slice < last; entry.slice++) {
		u64 until = trace->start + (entry.slice + 1) * p->quantum;
		struct profile_entry piece = entry;

		piece.weight = part->ns * (until - from) / (part->end - part->start);
		profile__add(p, piece);
		entry.weight -= piece.weight;
		entry.squares = 0;
		entry.samples = 0;
		entry.waits = 0;
		from = until;
	}
	profile__add(p, entry);
}

void profile__add_parts(struct profile *p, const struct trace *trace, const struct part *parts,
			int nr)
{
	int measure = profile__measure(p, NULL);

	for (int i = 0; i < nr; i++) {
		const struct part *part = &parts[i];
		struct profile_entry entry = {
			.cpu = part->cpu, .measure = measure, .stack = part->stack,
			.object = part->object, .command = part->command, .node = part->node,
			.flags = part->flags, .weight = part->ns, .samples = part->samples,
			.waits = part->waits,
		};

		set_thread(&entry, trace, part->thread);
		if (part->node >= WALL__BLOCKED)
			entry.cpu = -1;
		if (part->samples)
			entry.squares = part->ns * part->ns / part->samples;
		/* Of waits that were folded, only the mean is known. */
		if (part->waits > 1)
			entry.longest = part->ns / part->waits;
		else if (part->node >= WALL__BLOCKED)
			entry.longest = part->end - part->start;
		add_slices(p, trace, part, entry);
	}
}

void profile__add_counter(struct profile *p, const struct trace *trace, int counter)
{
	int measure = profile__measure(p, evlist__find_evsel(trace->counters, counter));

	for (int i = 0; i < trace->nr_events; i++) {
		const struct trace_entry *event = &trace->events[i];
		struct profile_entry entry = {
			.cpu = event->cpu, .measure = measure, .stack = event->stack,
			.weight = event->value, .squares = (double)event->value * event->value,
			.samples = 1,
		};

		if (event->type != TRACE__COUNTER || event->object != counter)
			continue;
		entry.slice = slice_at(p, trace, event->time);
		set_thread(&entry, trace, event->thread);
		profile__add(p, entry);
	}
}

void profile__rewrite(struct profile *p, bool (*rewrite)(struct profile_entry *entry, void *data),
		      void *data)
{
	struct profile old = *p;

	index__exit(&p->index);
	p->entries = NULL;
	p->nr_entries = 0;
	profile__for_each_entry(&old) {
		if (rewrite(entry, data))
			profile__add(p, *entry);
	}
	free(old.entries);
}

int profile__function(const struct profile *p, const struct profile_entry *entry)
{
	return stacks__function(p->stacks, entry->stack, entry->flags & PART__IN_CALL);
}

void profile__exit(struct profile *p)
{
	index__exit(&p->index);
	free(p->entries);
	free(p->measures);
}
