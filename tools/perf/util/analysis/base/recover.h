/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_ANALYSIS_RECOVER_H
#define __PERF_ANALYSIS_RECOVER_H

#include <errno.h>
#include <setjmp.h>
#include <stdbool.h>
#include <linux/compiler.h>

/*
 * Half a result is of no use, so the analysis does not test each allocation (see alloc.h). Code
 * that has other work to do, or a terminal to restore, calls into it through recover():
 *
 *	err = recover(&state->out_of_memory, profile__add(&state->profile, sample, al));
 *
 * That is the value of the call, or -ENOMEM if memory ran out in it. What the call was building is
 * then half made, and must be neither used nor freed. So the flag is set, and later calls with that
 * flag return -ENOMEM without being made. The call must not allocate while it holds a lock.
 */
#define recover(flag, call) ({						\
	struct recovery __recovery;					\
									\
	if (recovery__begin(&__recovery, flag)) {			\
		if (!setjmp(__recovery.place))				\
			__recovery.result = (call);			\
		recovery__end(&__recovery);				\
	}								\
	__recovery.result;						\
})

struct recovery {
	jmp_buf place;
	struct recovery *outer;
	bool *flag;
	int result;
};

bool recovery__begin(struct recovery *recovery, bool *flag);
void recovery__end(struct recovery *recovery);

/* Say so, and return from the thread's innermost recover(). Outside of any, end the command. */
void __noreturn out_of_memory(void);

#endif /* __PERF_ANALYSIS_RECOVER_H */
