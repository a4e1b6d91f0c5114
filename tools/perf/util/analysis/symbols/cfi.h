/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_ANALYSIS_SYMBOLS_CFI_H
#define __PERF_ANALYSIS_SYMBOLS_CFI_H

#include <linux/compiler.h>
#include <linux/types.h>
#include <stdbool.h>
#include <stddef.h>

struct binary;
struct cfi;

/* A binary's call frame information (DWARF 5, section 6.4), reduced to what finds the caller. */

/* What a value is counted from. */
enum base {
	BASE__UNKNOWN,		/* something that is not followed, such as another register */
	BASE__NONE,		/* there is no such value: the frame is the outermost */
	BASE__SAME,		/* it is in a register */
	BASE__CFA,		/* the stack pointer before the call */
	BASE__SP,
	BASE__FP,
};

struct place {
	enum base base;
	int offset;
};

/**
 * struct rule - How to get from a frame to its caller.
 * @cfa: The CFA; or with @is_indirect, where a value is that @addend is added to.
 * @ip: Where the return address is.
 * @fp: Where the caller's frame pointer is.
 * @addend: See @cfa.
 * @is_indirect: See @cfa.
 * @is_signal: The caller was interrupted, so its address does not follow a call.
 */
struct rule {
	struct place cfa, ip, fp;
	int addend;
	bool is_indirect, is_signal;
};

#ifdef HAVE_LIBDW_SUPPORT

/* The rule at this offset in the file, which is worked out once. False if there is none. */
bool cfi__rule(struct binary *binary, u64 offset, struct rule *rule);
/* The offsets of the function at @offset. This needs no symbols. */
bool cfi__function_at(struct binary *binary, u64 offset, u64 *start, u64 *end);
void cfi__delete(struct cfi *cfi);

#else

static inline bool cfi__rule(struct binary *binary __maybe_unused, u64 offset __maybe_unused,
			     struct rule *rule __maybe_unused)
{
	return false;
}

static inline bool cfi__function_at(struct binary *binary __maybe_unused, u64 offset __maybe_unused,
				    u64 *start __maybe_unused, u64 *end __maybe_unused)
{
	return false;
}

static inline void cfi__delete(struct cfi *cfi __maybe_unused)
{
}

#endif /* HAVE_LIBDW_SUPPORT */

#endif /* __PERF_ANALYSIS_SYMBOLS_CFI_H */
