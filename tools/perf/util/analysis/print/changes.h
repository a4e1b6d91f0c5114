/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_ANALYSIS_PRINT_CHANGES_H
#define __PERF_ANALYSIS_PRINT_CHANGES_H

#include <stdbool.h>

struct function_change;
struct function_diff;
struct printer;

/* A comparison by function, in words and rows. */

/* The answer, in a sentence that the caller frees. */
char *function_diff__verdict(const struct function_diff *diff);

/* What tells a function from the others. The caller frees it too. */
char *function_diff__label(const struct function_diff *diff, const struct function_change *row);

/* Write an amount with its unit, as "1.90 G" or "15.2 ms", to @buf. */
const char *function_diff__amount(const struct function_diff *diff, double amount, bool sign,
				  char buf[static 32]);

/* With @top, only that many functions get a row of their own. */
void function_diff__print(const struct function_diff *diff, struct printer *p, int top);

#endif /* __PERF_ANALYSIS_PRINT_CHANGES_H */
