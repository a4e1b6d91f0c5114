// SPDX-License-Identifier: GPL-2.0
#include "analysis/base/progress.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <unistd.h>
#include <linux/time64.h>

#include "debug.h"
#include "time-utils.h"

#define QUIET_NS	(2ULL * NSEC_PER_SEC)
#define REDRAW_NS	(100ULL * NSEC_PER_MSEC)

void progress__start(struct progress *progress)
{
	*progress = (struct progress){};
	if (!quiet && verbose <= 0 && isatty(STDERR_FILENO))
		progress->start = rdclock();
}

void progress__show(struct progress *progress, u64 done, u64 total, const char *steps)
{
	u64 now = progress->start ? rdclock() : 0;
	double left;

	if (!done || done >= total || now - progress->start < QUIET_NS ||
	    now - progress->last < REDRAW_NS)
		return;
	left = ceil((now - progress->start) / 1e9 * (total - done) / done);
	progress__clear(progress);
	progress->last = now;
	progress->width = fprintf(stderr, "# %" PRIu64 " of %" PRIu64 " %s, about %.0f %s left ",
				  done, total, steps, left < 120 ? left : left / 60,
				  left < 120 ? "s" : "min");
}

void progress__clear(struct progress *progress)
{
	if (progress->width > 0)
		fprintf(stderr, "\r%*s\r", progress->width, "");
	progress->width = 0;
}
