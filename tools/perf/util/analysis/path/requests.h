/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_ANALYSIS_PATH_REQUESTS_H
#define __PERF_ANALYSIS_PATH_REQUESTS_H

#include <stdbool.h>

struct spans;
struct trace_mark;

/*
 * A service needs no marks: a thread's time between two waits for work is one request. A wait for
 * another party that is deeper in the stack than the usual one is part of the request.
 */

#define REQUESTS__NAME "request"

/*
 * Give *@marks the requests, for the caller to free, and return how many. A command that ran to its
 * end has them only in the processes that accept connections, and their children; but with @any, if
 * there are no such processes, in all.
 */
int spans__find_requests(const struct spans *spans, bool any, struct trace_mark **marks);

#endif /* __PERF_ANALYSIS_PATH_REQUESTS_H */
