/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_ANALYSIS_LOCATION_H
#define __PERF_ANALYSIS_LOCATION_H

#include <linux/compiler.h>

#include "analysis/core/findings.h"
#include "analysis/sites/sites.h"

/* The answer of --locate: the sites of what it followed, and what stands in the way of more. */

/**
 * struct location_note - A finding about the sites, with its cause and cure.
 * @check: Its name, such as "few-samples".
 * @verdict: As in struct finding.
 * @text: Whole sentences.
 * @command: A shell command that the text leads up to, or NULL.
 */
struct location_note {
	const char *check;
	enum verdict verdict;
	char *text, *command;
};

/**
 * struct own_function - The sites of one function, added up.
 * @frame: That of the largest of them.
 * @weight: The sum.
 */
struct own_function {
	const struct code_frame *frame;
	double weight;
};

/**
 * struct location - A zeroed one is empty.
 * @node: The node that the samples stand for, or NULL. Not owned.
 * @why_few: If a longer run would give no more samples, what to say instead. Not owned.
 * @event: What was sampled.
 * @heading: A sentence that says both.
 * @file: The recording, or NULL if there is none.
 * @sites: All of them.
 * @nr_shown: How many of the first of those matter, and have samples enough to be named.
 * @functions: Those that matter, from the largest down.
 * @nr_functions: How many.
 * @notes: The findings.
 * @nr_notes: How many.
 */
struct location {
	const char *node, *why_few;
	char *event, *heading, *file;
	struct sites sites;
	int nr_shown;
	struct own_function *functions;
	int nr_functions;
	struct location_note *notes;
	int nr_notes;
};

__printf(4, 5) struct location_note *location__note(struct location *location, const char *check,
						    enum verdict verdict, const char *format, ...);

/* Finish the sites, once the hits have been added; choose what to show, and add the notes. */
void location__finish(struct location *location);
void location__exit(struct location *location);

/* The frame that a site is named after: the user's, if it has one. */
static inline const struct code_frame *site__frame(const struct site *site)
{
	return site->own ?: site->leaf;
}

/* Did one kind of instruction have most of its samples? */
static inline bool site__names_instruction(const struct site *site)
{
	return instruction_kind__name(site->instruction) && !site->cause &&
	       site->instruction_weight >= site->weight / 2;
}

/* "main > add > std::map::operator[] > ... > memcmp [libc.so.6]", or NULL. The caller frees it. */
char *site__route(const struct site *site);

/* What most of its samples waited for, as a sentence without its stop; or NULL. Likewise. */
char *site__evidence(const struct site *site);

#endif /* __PERF_ANALYSIS_LOCATION_H */
