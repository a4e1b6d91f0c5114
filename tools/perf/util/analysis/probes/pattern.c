// SPDX-License-Identifier: GPL-2.0
#include "analysis/probes/pattern.h"
#include <inttypes.h>
#include <linux/kernel.h>
#include <linux/sizes.h>
#include <linux/time64.h>
#include "analysis/base/alloc.h"

/* The outcomes at the start of a burst are only history for the others. */
#define WARM_UP			16
/* Fewer passes than this prove no cause, and fewer than a third of it rule none out. */
#define ENOUGH_PASSES		96
/* A miss costs some 18 cycles, so one pass in ten doubles the time of a short loop. */
#define OFTEN_MISSED		0.10
/* One in 25 doubles that of the shortest, and a few bursts may show half of the true rate. */
#define SELDOM_MISSED		0.015
/*
 * A CPU learns a sequence of thousands, which shows as bursts that overlap. Two of them do so by
 * chance even in a far longer one: of 150,000 outcomes, in one run of twelve.
 */
#define MANY_OVERLAP		3
/* A line from afar costs as much as dozens from nearby. */
#define OFTEN_NEW		0.15
/* Prefetchers keep up with shorter strides, unless memory itself does not. */
#define LONG_STRIDE		512
/* And with a few walks at once. */
#define MAX_STREAMS		8
/* A gap of this size, and this many times the usual, is between objects: malloc's arenas, say. */
#define OTHER_OBJECT		SZ_8M
#define UNUSUAL_GAP		8
/* Two threads that use a line within this time are taken to use it at once. */
#define SAME_PHASE		(100 * NSEC_PER_MSEC)

static int compare_values(const void *a, const void *b)
{
	return (*(const u64 *)a > *(const u64 *)b) - (*(const u64 *)a < *(const u64 *)b);
}

/* How many of the sorted @values are equal to the first. */
static int run_length(const u64 *values, int nr)
{
	int length = 1;

	while (length < nr && values[length] == values[0])
		length++;
	return length;
}

/* The most common of @values, which it sorts. */
static u64 mode_of(u64 *values, int nr, int *count)
{
	u64 mode = 0;

	qsort(values, nr, sizeof(*values), compare_values);
	*count = 0;
	for (int i = 0, length; i < nr; i += length) {
		length = run_length(values + i, nr - i);
		if (length > *count) {
			*count = length;
			mode = values[i];
		}
	}
	return mode;
}

/* What followed, anywhere else, the longest history like that of the outcome @at of @burst. */
static u64 predict(const struct passes *passes, const struct burst *burst, int at, int *longest)
{
	u64 outcome = 0;

	*longest = -1;
	for (int b = 0; b < passes->nr_bursts; b++) {
		const struct burst *other = &passes->bursts[b];

		for (int i = 0; i < other->nr && *longest < at; i++) {
			int same = 0;

			if (other == burst && i == at)
				continue;
			while (same < min(i, at) &&
			       other->values[i - same - 1] == burst->values[at - same - 1])
				same++;
			if (same > *longest) {
				*longest = same;
				outcome = other->values[i];
			}
		}
	}
	return outcome;
}

/* The misses of the best of three predictors: the usual outcome, the last one, and predict(). */
static int misses_in(const struct passes *passes, const struct burst *burst, int *overlapping)
{
	int nr = burst->nr - WARM_UP, usual, simple = 0, surprises = 0, recalled = 0, history;
	struct burst sorted = *burst;

	mode_of(sorted.values + WARM_UP, nr, &usual);
	for (int i = WARM_UP; i < burst->nr; i++)
		simple += burst->values[i] != burst->values[i - 1];
	simple = min(simple, nr - usual);

	for (int i = WARM_UP; simple && i < burst->nr; i++) {
		if (predict(passes, burst, i, &history) != burst->values[i])
			surprises++;
		/* At this rate of misses, so long a history has some 32 bits: it is no chance. */
		else if (burst->values[i] != burst->values[i - 1] && history * simple >= 16 * nr)
			recalled++;
	}
	*overlapping += recalled >= 2;
	return min(simple, surprises);
}

enum why passes__mispredict(const struct passes *passes, const char *what, char *evidence)
{
	int nr = 0, misses = 0, overlapping = 0;
	double rate;

	for (int i = 0; i < passes->nr_bursts; i++) {
		if (passes->bursts[i].nr <= WARM_UP)
			continue;
		misses += misses_in(passes, &passes->bursts[i], &overlapping);
		nr += passes->bursts[i].nr - WARM_UP;
	}
	if (nr < ENOUGH_PASSES / 3)
		return WHY__UNKNOWN;
	rate = (double)misses / nr;
	if (rate <= SELDOM_MISSED)
		return WHY__COMPUTING;
	if (nr < ENOUGH_PASSES || rate < OFTEN_MISSED ||
	    overlapping >= min(passes->nr_bursts, MANY_OVERLAP))
		return WHY__UNKNOWN;
	scnprintf(evidence, EVIDENCE_SIZE,
		  "This %s went %s with no pattern: a predictor would miss %.0f%% of the time.",
		  what, *what == 'b' ? "either way" : "to its targets", 100 * rate);
	return WHY__MISPREDICTED;
}

struct size_text {
	char text[24];
};

static struct size_text size_text(double bytes)
{
	static const char * const units[] = { "bytes", "kB", "MB", "GB" };
	struct size_text size;
	size_t unit = 0;

	for (; bytes >= 1000 && unit + 1 < ARRAY_SIZE(units); unit++)
		bytes /= 1024;
	scnprintf(size.text, sizeof(size.text), bytes < 10 ? "%.2g %s" : "%.0f %s", bytes,
		  units[unit]);
	return size;
}

/* How much memory the @addresses are spread over; 0 if in fewer than @places. It sorts them. */
static u64 extent_of(u64 *addresses, int nr, int places)
{
	u64 extent, limit, next = OTHER_OBJECT;
	int left;

	qsort(addresses, nr, sizeof(*addresses), compare_values);
	do {
		int wide = 0;

		limit = next;
		extent = 0;
		left = places;
		for (int i = 1; i < nr; i++) {
			u64 gap = addresses[i] - addresses[i - 1];

			left -= gap >= SZ_4K;
			if (gap >= limit)
				continue;
			extent += gap;
			wide += gap >= SZ_4K;
		}
		next = UNUSUAL_GAP * extent / max(wide, 1);
	} while (next > limit);
	return left > 1 ? 0 : extent;
}

/* The addresses of an instruction, in figures. */
struct spread {
	/* How many the bursts have, and how many of those follow another. */
	int passes, steps;
	/* The most common step; how many are that one, and how many leave the last few lines. */
	s64 stride;
	int strides, jumps;
	/* Of all, and of one burst. A third of the bursts are wider, and those take the time. */
	u64 extent, burst_extent;
	/* How many lines were jumped to or sampled once, twice, and more often. */
	int seen[3];
};

static bool is_jump(const struct burst *burst, int at, u64 line)
{
	for (int i = max(at - 4, 0); i < at; i++) {
		if (llabs((s64)(burst->values[at] / line - burst->values[i] / line)) <= 1)
			return false;
	}
	return true;
}

static struct spread spread_of(const struct passes *passes, const struct caches *caches)
{
	int room = passes->nr_bursts * MAX_PASSES + passes->nr_accesses, nr = 0, nr_lines = 0;
	u64 *all = must_alloc(4 * room + 1, sizeof(*all));
	u64 *steps = all + room, *lines = steps + room, *extents = lines + room;
	struct spread spread = {};
	u64 line = caches->line;

	for (int b = 0; b < passes->nr_bursts; b++) {
		const struct burst *burst = &passes->bursts[b];
		int jumps = 0;

		for (int i = 0; i < burst->nr; i++) {
			all[nr++] = burst->values[i];
			if (i)
				steps[spread.steps++] = burst->values[i] - burst->values[i - 1];
			if (i && is_jump(burst, i, line))
				lines[nr_lines + jumps++] = burst->values[i] / line;
		}
		extents[b] = extent_of(all + nr - burst->nr, burst->nr, MAX_STREAMS);
		spread.jumps += jumps;
		/* A narrow one, as in the first rounds of a merge, says nothing of the others. */
		if (extents[b] > caches->second)
			nr_lines += jumps;
	}
	spread.passes = nr;
	for (int i = 0; i < passes->nr_accesses; i++) {
		all[nr++] = passes->accesses[i].address;
		if (!passes->accesses[i].in_burst)
			lines[nr_lines++] = passes->accesses[i].address / line;
	}
	spread.stride = mode_of(steps, spread.steps, &spread.strides);
	spread.extent = extent_of(all, nr, 1);
	qsort(extents, passes->nr_bursts, sizeof(*extents), compare_values);
	spread.burst_extent = extents[passes->nr_bursts * 2 / 3];
	qsort(lines, nr_lines, sizeof(*lines), compare_values);
	for (int i = 0, length; i < nr_lines; i += length) {
		length = run_length(lines + i, nr_lines - i);
		spread.seen[min(length, 3) - 1]++;
	}
	free(all);
	return spread;
}

/* A few lines may be scattered far. Then some are seen twice, as birthdays are in a small room. */
static bool has_many_lines(const struct spread *spread, u64 extent, const struct caches *caches)
{
	double once = spread->seen[0], twice = spread->seen[1], often = spread->seen[2];

	if (once < twice + often)
		return false;
	/* More popular lines than chance makes: the top of a tree, say, which stays cached. */
	if (often >= 4 * twice * twice / once + 2)
		return extent > 16 * caches->second;
	/* Chao's estimate of how many there are. */
	if (twice >= 4 && once * once / (2 * twice) * caches->line < 2 * caches->second)
		return false;
	return extent > 2 * caches->second;
}

/* The stride as the source has it, if that misses; or 0. */
static s64 missing_stride(const struct passes *passes, const struct spread *spread,
			  const struct caches *caches)
{
	s64 stride = llabs(spread->stride);
	s64 unrolled = passes->span < stride ? stride / (stride - passes->span) : 1;

	/* A walk that soon turns back is within a tile. An unrolled one uses all that it passes. */
	if (100 * (spread->steps - spread->strides) > unrolled * spread->steps ||
	    2 * passes->bytes_used > stride)
		return 0;
	stride /= unrolled;
	if (stride >= LONG_STRIDE)
		return spread->extent > 2 * caches->second ? stride : 0;
	return passes->is_stepped && spread->extent > caches->last / 2 ? stride : 0;
}

/* Samples of a walk in order climb, or fall, far more often than not. */
static bool samples_wander(const struct passes *passes)
{
	const struct access *last = passes->accesses;
	int steps = 0, up = 0;

	for (int i = 1; i < passes->nr_accesses; i++) {
		if (passes->accesses[i].tid != last->tid)
			continue;
		steps++;
		up += passes->accesses[i].address > last->address;
		last = &passes->accesses[i];
	}
	return !passes->is_stepped && steps >= 32 && up > 0.4 * steps && up < 0.6 * steps;
}

static enum why say_misses(const struct passes *passes, const struct spread *spread,
			   const struct caches *caches, const char *order, char *evidence)
{
	struct access last = {};
	bool beyond = spread->extent > caches->last * 3 / 4;
	char how_often[32] = "Each pass";

	if (passes->nr_accesses)
		last = passes->accesses[passes->nr_accesses - 1];
	if (!spread->passes)
		scnprintf(how_often, sizeof(how_often), "Each sample");
	else if (spread->jumps && spread->jumps < 0.9 * spread->steps)
		scnprintf(how_often, sizeof(how_often), "In %.0f%% of its passes it",
			  100.0 * spread->jumps / spread->steps);
	scnprintf(evidence, EVIDENCE_SIZE,
		  "%s %s a new cache line, %s, over %s of %.80s; the %s cache has %s.", how_often,
		  last.writes ? "writes" : "reads", order, size_text(spread->extent).text,
		  last.variable ?: "memory", beyond ? "last" : "second-level",
		  size_text(beyond ? caches->last : caches->second).text);
	return WHY__CACHE_MISSES;
}

enum why passes__miss(const struct passes *passes, const struct caches *caches, char *evidence)
{
	struct spread spread;
	char order[48];

	if (!caches->second)
		return WHY__UNKNOWN;
	spread = spread_of(passes, caches);
	/* A burst is over too soon to show how far a walk goes. */
	if (passes->nr_accesses >= 6 && passes->nr_bursts != 1 && spread.extent <= caches->second)
		return WHY__COMPUTING;
	if (!spread.passes && spread.extent > caches->last && samples_wander(passes) &&
	    has_many_lines(&spread, spread.extent, caches))
		return say_misses(passes, &spread, caches, "in an order that no probe saw",
				  evidence);
	if (spread.passes < ENOUGH_PASSES)
		return WHY__UNKNOWN;
	if (2 * spread.strides > spread.steps && (u64)llabs(spread.stride) >= caches->line) {
		s64 stride = missing_stride(passes, &spread, caches);

		if (!stride)
			return WHY__UNKNOWN;
		scnprintf(order, sizeof(order), "%s apart", size_text(stride).text);
		return say_misses(passes, &spread, caches, order, evidence);
	}
	if (spread.jumps >= OFTEN_NEW * spread.steps &&
	    has_many_lines(&spread, spread.burst_extent, caches))
		return say_misses(passes, &spread, caches, "in no order", evidence);
	/* In order, and slow enough for the prefetcher: a word a pass, or half from memory. */
	if (spread.strides >= 0.9 * spread.steps &&
	    llabs(spread.stride) <= (spread.extent > caches->last / 2 ? 4 : 8))
		return WHY__COMPUTING;
	return WHY__UNKNOWN;
}

/* Another thread's access to the line of @own; by choice with a write, and to the same bytes. */
static const struct access *rival_of(const struct access *own, const struct passes *all, u64 line)
{
	const struct access *rival = NULL;

	for (int i = 0; i < all->nr_accesses; i++) {
		const struct access *other = &all->accesses[i];
		bool writes = own->writes || other->writes;

		if (other->address / line != own->address / line || other->pid != own->pid ||
		    other->tid == own->tid || !other->in_parallel ||
		    llabs((s64)(other->time - own->time)) > SAME_PHASE)
			continue;
		if (writes && other->address == own->address)
			return other;
		if (writes || !rival)
			rival = other;
	}
	return rival;
}

static void say_shared(const struct access *a, const struct access *b, u64 line, char *evidence)
{
	const char *verb = a->writes && b->writes ? "write" : "write and read";
	char object[EVIDENCE_SIZE / 2] = "";

	if (a->writes == b->writes ? a->address > b->address : b->writes) {
		say_shared(b, a, line, evidence);
		return;
	}
	if (a->variable && b->variable && a->variable != b->variable)
		scnprintf(object, sizeof(object), ", in %.50s and %.50s", a->variable, b->variable);
	else if (a->variable)
		scnprintf(object, sizeof(object), " of %.80s", a->variable);
	if (a->address == b->address)
		scnprintf(evidence, EVIDENCE_SIZE, "Two threads %s the same bytes%s at once.", verb,
			  object);
	else
		scnprintf(evidence, EVIDENCE_SIZE,
			  "Two threads %s bytes %" PRIu64 " and %" PRIu64 " of one cache line%s.",
			  verb, a->address % line, b->address % line, object);
}

enum why passes__share(const struct passes *passes, const struct passes *all,
		       const struct caches *caches, char *evidence)
{
	int in_parallel = 0, met = 0, written = 0, same = 0;
	const struct access *example[2] = {};

	for (int i = 0; i < passes->nr_accesses; i++) {
		const struct access *own = &passes->accesses[i], *rival;

		if (!own->in_parallel)
			continue;
		in_parallel++;
		rival = rival_of(own, all, caches->line);
		met += !!rival;
		if (!rival || !(own->writes || rival->writes))
			continue;
		written++;
		/* If both write other bytes of the line, such as a lock, padding is no cure. */
		if (rival->address != own->address) {
			const struct access *third = rival_of(rival, all, caches->line);

			if (third && third->address == rival->address && rival->writes)
				own = third;
		}
		if (!same || rival->address == own->address) {
			example[0] = own;
			example[1] = rival;
		}
		same += rival->address == own->address;
	}
	if (!met)
		return WHY__COMPUTING;
	/* It has to meet another mostly when they run at once; on a busy machine that is rare. */
	if (written < 5 || 2 * written < in_parallel || 20 * in_parallel < passes->nr_accesses)
		return WHY__UNKNOWN;
	/* Threads that share some counters may well meet a few times, and never at the same one. */
	if (same ? 5 * same < written : written < 12)
		return WHY__UNKNOWN;
	say_shared(example[0], example[1], caches->line, evidence);
	return same ? WHY__CONTENDED : WHY__FALSE_SHARING;
}
