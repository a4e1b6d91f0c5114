/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_ANALYSIS_SMALL_PARENT_H
#define __PERF_ANALYSIS_SMALL_PARENT_H

#include <sys/types.h>

/*
 * ru_maxrss includes what a process had before its exec(), which for a workload is a copy of
 * perf. So the child that perf forks execs perf anew, and that, before it has allocated anything,
 * makes the workload's process. CLONE_PARENT has the workload be perf's own child all the same.
 *
 *   perf --fork--> child --exec--> "perf-exec" --clone--> process --exec--> workload
 */

/* The argv[0] that has main() call small_parent__main(). */
#define SMALL_PARENT "perf-exec"

/*
 * In the forked child. It returns only if it fails. The pipes are evlist__prepare_workload()'s:
 * @ready is closed once the process exists, and a byte on @go lets it exec @argv.
 */
void small_parent__exec(const char * const *argv, int ready, int go);

int small_parent__main(int argc, const char **argv);

/* In perf. Returns the workload's pid, which is @child if that had to become the workload. */
pid_t small_parent__wait(pid_t child, int ready);

#endif /* __PERF_ANALYSIS_SMALL_PARENT_H */
