/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_ANALYSIS_SAVED_DIFF_H
#define __PERF_ANALYSIS_SAVED_DIFF_H

#include <stdbool.h>
#include <stddef.h>

/* Before and after, pasted as the '-' and '+' lines of a diff. */

/* Has the text counts on both kinds of line? */
bool saved__is_diff(const char *text);

/* The text of one side: its own lines and the common ones, with the other's left blank. */
char *saved__side_of_diff(const char *text, char sign);

#endif /* __PERF_ANALYSIS_SAVED_DIFF_H */
