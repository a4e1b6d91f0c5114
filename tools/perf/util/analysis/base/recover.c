// SPDX-License-Identifier: GPL-2.0
#include "analysis/base/recover.h"

#include <stdlib.h>

#include "debug.h"

/* What die() exits with in git, and what makes 'git bisect run' stop instead of guess. */
#define EXIT_FATAL 128

static __thread struct recovery *innermost;

bool recovery__begin(struct recovery *recovery, bool *flag)
{
	recovery->result = -ENOMEM;
	if (READ_ONCE(*flag))
		return false;
	recovery->flag = flag;
	recovery->outer = innermost;
	innermost = recovery;
	return true;
}

void recovery__end(struct recovery *recovery)
{
	innermost = recovery->outer;
}

void out_of_memory(void)
{
	pr_err("perf: out of memory\n");
	if (!innermost)
		exit(EXIT_FATAL);
	WRITE_ONCE(*innermost->flag, true);
	longjmp(innermost->place, 1);
}
