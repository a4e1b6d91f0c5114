/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_ANALYSIS_GATE_H
#define __PERF_ANALYSIS_GATE_H

#include <stdbool.h>

struct comparison;
struct evidence;
struct side;

/* --fail-if. The exit statuses are those that 'git bisect run' reads. */
enum gate_status {
	GATE__GOOD = 0,
	GATE__BAD = 1,
	GATE__CANNOT_TELL = 125,
	GATE__MISTAKE = 129,
};

/**
 * struct condition - Such as "tma_frontend_bound > 20%" or "instructions > +3%".
 * @text: As typed.
 * @name: What it is about.
 * @above: It holds above @limit, not below.
 * @or_equal: And at it.
 * @change: It has a sign: it is about the change from the baseline.
 * @percent: It has a percent sign.
 * @limit: The number.
 */
struct condition {
	const char *text, *name;
	bool above, or_equal, change, percent;
	double limit;
};

/* Returns NULL, or what is wrong with @text. */
const char *condition__parse(struct condition *condition, const char *text);

/* Before there are values: does it name something in @side, and suit it? Says why not. */
enum gate_status condition__check(const struct condition *c, const struct side *side, bool report);

/**
 * struct ruling - What the conditions come to.
 * @status: GATE__GOOD only with evidence that all was measured, and if all that they name was
 *          read, valid and tested.
 * @undecided: It is GATE__CANNOT_TELL for no other reason than too few runs.
 * @reason: Why it is not good. If it is: the test that came closest to its limit, and how close.
 * @margin: If it is good, how far that test was from its limit.
 * @doubt: What speaks against it, whatever it is; or empty.
 */
struct ruling {
	enum gate_status status;
	bool undecided;
	char reason[640], doubt[256];
	double margin;
};

struct ruling conditions__test(const struct condition *conditions, int nr,
			       const struct comparison *comparison,
			       const struct evidence *evidence);

#endif /* __PERF_ANALYSIS_GATE_H */
