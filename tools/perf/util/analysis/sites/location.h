/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_ANALYSIS_SITES_LOCATION_H
#define __PERF_ANALYSIS_SITES_LOCATION_H

#include "analysis/core/findings.h"
#include "analysis/path/path.h"
#include "analysis/profile/profile.h"
#include "analysis/sites/regions.h"

struct recording;

/*
 * The answer of --locate: what held the program up, which commands and lines that is, why they are
 * slow, and what stands in the way of saying more. It is complete before anything prints it.
 */

/* A finding about the sites. Its text is whole sentences, and may lead up to a shell command. */
struct location_note {
	const char *check;
	enum verdict verdict;
	char *text, *command;
};

/**
 * struct run_command - A command, or the calls of a program that differ only in their operands.
 * @text: With its arguments, as far as they are known; "..." stands for those that differ.
 * @object: The trace's object of the first.
 * @count: How often it was started.
 * @ns: Its time on the critical path.
 * @cpu_ns: Its CPU time, on the path or not.
 */
struct run_command {
	char *text;
	int object;
	long count;
	double ns, cpu_ns;
};

/**
 * struct run_commands - All of them.
 * @items: From the largest on the path down.
 * @nr: How many.
 * @first_alike: By the object of a trace's command: the @object of its item.
 */
struct run_commands {
	struct run_command *items;
	int nr, *first_alike;
};

/**
 * struct contended_lock - A mutex that the critical path waited for.
 * @object: The trace's.
 * @taken: Where threads waited for it, and for how long. They are not on the path themselves.
 * @held: Where its holder ran or waited, while the path waited for it.
 */
struct contended_lock {
	int object;
	struct sites taken, held;
};

#define LOCATION__MAX_SHOWN 5

/**
 * struct shown_sites - Sites, and those of them that matter and have samples enough.
 * @all: From the largest down.
 * @shown: Those that text shows. The wait for a CPU at one of these is not among them.
 * @queued: For each of those, that wait.
 * @nr_shown: How many.
 */
struct shown_sites {
	struct sites all;
	const struct site *shown[LOCATION__MAX_SHOWN];
	double queued[LOCATION__MAX_SHOWN];
	int nr_shown;
};

/**
 * struct location - A zeroed one has only what notes are added to it.
 * @trace: The evidence. It is not owned.
 * @spans: Those of the recording, as are the next two; NULL for whole CPUs.
 * @path: The critical path.
 * @profile: Of that.
 * @sites: Of that.
 * @off_path: What ran without holding the program up.
 * @cpu_ns: All the CPU time, which that is a part of.
 * @commands: The commands.
 * @nr_commands_shown: If it is several, how many of them matter; else 0.
 * @locks: The contended ones.
 * @nr_locks: How many.
 * @region: The one that all this is limited to, or NULL. It is not owned.
 * @regions: Those that the program marked, or its requests.
 * @likely: A why whose top-down category has most of the user time, by the evidence; or none.
 * @likely_percent: The part of the user time that has it.
 * @counted: The sites of the samples of @event.
 * @event: The event of a bottleneck of the counters' tree, if that was sampled too; or NULL.
 * @node: The node that it stands for. It is not owned.
 * @file: The recording, or NULL if there is none.
 * @notes: The findings.
 * @nr_notes: How many.
 */
struct location {
	const struct trace *trace;
	const struct spans *spans;
	const struct path *path;
	const struct profile *profile;
	struct shown_sites sites, off_path;
	double cpu_ns;
	struct run_commands commands;
	int nr_commands_shown;
	struct contended_lock *locks;
	int nr_locks;
	const char *region;
	struct regions regions;
	enum why likely;
	double likely_percent;
	struct shown_sites counted;
	char *event;
	const char *node;
	char *file;
	struct location_note *notes;
	int nr_notes;
};

/* Of a recording that has a trace and a profile of time, and that outlasts it. */
void location__init(struct location *location, const struct recording *rec);
/* Add the sites of one of the trace's counters, which is @event and stands for @node. */
void location__add_counter(struct location *location, int counter, const char *event,
			   const char *node);
void location__exit(struct location *location);

__printf(4, 5) struct location_note *location__note(struct location *location, const char *check,
						    enum verdict verdict, const char *format, ...);
/* Add to the findings of the same run what only the sites know, such as what ran alone. */
void location__explain(const struct location *location, struct findings *findings);
/* The text of the item that a trace's command is in, or NULL. */
const char *run_commands__text(const struct run_commands *commands, int object);

/* Steps of location__init(). */
void location__find_commands(struct location *location);
void location__add_notes(struct location *location);

/* What the shares are of: the elapsed time or, with no exit, the part of it that was not idle. */
static inline double location__elapsed(const struct location *location)
{
	return location->sites.all.weight ?: 1;
}

/* The name of a site's object or of a lock, for a reader; or NULL. The caller frees it. */
char *location__object(const struct location *location, int object);

/* With this many, no share has a standard error above 5 points. */
#define LOCATION__ENOUGH_SAMPLES 100

#endif /* __PERF_ANALYSIS_SITES_LOCATION_H */
