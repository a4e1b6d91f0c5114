/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_ANALYSIS_QUALIFIERS_H
#define __PERF_ANALYSIS_QUALIFIERS_H

#include <stdbool.h>
#include <stddef.h>
#include <linux/types.h>

struct evlist;
struct list_head;
struct parse_events_error;

/*
 * Qualifiers are the suffixes that Intel's metric files put on an event: ":c2" for the counter
 * mask, ":i1" invert, ":e1" edge and ":u0x8" unit mask. ":c1-6" is a range of masks.
 */
enum qualifier_field {
	QUALIFIER__UMASK,
	QUALIFIER__CMASK,
	QUALIFIER__INV,
	QUALIFIER__EDGE,
	QUALIFIER__MAX,
};

/**
 * struct qualifier - One suffix.
 * @field: What it sets.
 * @first: The value.
 * @last: The end of a range, or @first.
 * @column: Where it is in the list of events.
 */
struct qualifier {
	enum qualifier_field field;
	unsigned long long first, last;
	int column;
};

/* Those of one event. There is room for one too many, so that it can be pointed at. */
struct qualifiers {
	struct qualifier items[QUALIFIER__MAX + 1];
	int nr;
};

void qualifiers__add(struct qualifiers *qualifiers, struct qualifier qualifier);

/* Read the qualifier that @text, "c2:u" say, starts with. Returns its length, or 0. */
size_t qualifier__parse(const char *text, struct qualifier *qualifier);

/* An x86 event's @config, with the field set. */
u64 qualifier__set(const struct qualifier *qualifier, u64 config);

/* Is all of @text, up to a colon or its end, one qualifier? */
bool qualifier__is(const char *text);

/* The colon before the first qualifier of @event, or NULL. A tracepoint "sys:c1" has none. */
const char *qualifiers__find(const char *event);

/**
 * qualifiers__apply() - Set the fields that an event's qualifiers name, and expand a range.
 * @qualifiers: The qualifiers.
 * @evsels: What the event parsed to without them, one for each PMU that has it.
 * @error: Gets what is wrong, and where.
 *
 * Return: 0 or a negative errno.
 */
int qualifiers__apply(const struct qualifiers *qualifiers, struct list_head *evsels,
		      struct parse_events_error *error);

/* Tell apart events that share a label, by appending the fields in which they differ. */
int evlist__qualify_labels(struct evlist *evlist);

#endif /* __PERF_ANALYSIS_QUALIFIERS_H */
