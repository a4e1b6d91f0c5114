/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_ANALYSIS_TRACE_HEADER_H
#define __PERF_ANALYSIS_TRACE_HEADER_H

#include <sys/types.h>

struct evlist;

/* The header of a recording that no perf_session is writing. Each int is 0 or -errno. */

/* Write what comes before the records of @evlist to @fd, which is empty. */
int recording_header__start(struct evlist *evlist, int fd);
/* The records, which began at @start, are written. Add the machine and the masked command. */
int recording_header__finish(struct evlist *evlist, int fd, off_t start, int argc,
			     const char **argv);

/* These words with their secrets masked, and NULL after them. */
const char **recording_header__mask(int argc, const char **argv);
void recording_header__free_words(const char **words);

#endif /* __PERF_ANALYSIS_TRACE_HEADER_H */
