/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_ANALYSIS_BASE_STRINGS_H
#define __PERF_ANALYSIS_BASE_STRINGS_H

struct hashmap;

/* A map whose keys are strings that the caller keeps, for hashmap__free(). */
struct hashmap *name_map__new(void);

/* Strings that are stored once, so that equal ones are one pointer. A zeroed one is empty. */
struct strings {
	struct hashmap *all;
};

/* A copy of @text that lasts as long as @strings. NULL stays NULL. */
const char *strings__add(struct strings *strings, const char *text);
void strings__exit(struct strings *strings);

#endif /* __PERF_ANALYSIS_BASE_STRINGS_H */
