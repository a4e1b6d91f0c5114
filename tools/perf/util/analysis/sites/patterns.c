// SPDX-License-Identifier: GPL-2.0
/* The well-known reasons for a wait or for time in the kernel. */
#include <stdlib.h>
#include <string.h>
#include <linux/kernel.h>
#include <linux/time64.h>

#include "analysis/base/alloc.h"
#include "analysis/sites/sites.h"
#include "analysis/symbols/stacks.h"
#include "analysis/trace/trace.h"

/* Linux delays an acknowledgment by TCP_DELACK_MIN, 40 ms, or more. */
#define MIN_DELAYED_ACK	(30 * NSEC_PER_MSEC)
#define MANY_SYNCS	50
/* A call costs as much as copying a kilobyte or so, and this many take a noticeable time. */
#define MANY_CALLS	50000
#define FEW_BYTES	128

static char *nagle(const struct site *site, const struct trace *trace)
{
	if (trace->objects[site->object].kind != OBJECT__HELD_BACK ||
	    site->longest < MIN_DELAYED_ACK)
		return NULL;
	return must_printf("%s",
			   "A small write was held back until the peer acknowledged the one before, and the peer puts that off for 40 ms.");
}

static char *syncs(const struct site *site, const struct trace *trace)
{
	if (trace->objects[site->object].kind != OBJECT__SYNC || site->waits < MANY_SYNCS)
		return NULL;
	return must_printf("It flushes the file again and again, and waited for that %ld times.",
			   site->waits);
}

/* The counts are those of the last look in /proc, and are by thread, not by line. */
static char *small_calls(const struct site *site, const struct trace *trace)
{
	const char *name = site->leaf ? frame__name(site->leaf) : "";
	bool reads = strstr(name, "read") && !strstr(name, "thread");
	u64 calls = 0, bytes = 0;

	if (site->node != WALL__KERNEL || (!reads && !strstr(name, "write")))
		return NULL;
	for (int i = 0; i < trace->nr_threads; i++) {
		const struct trace_thread *t = &trace->threads[i];

		calls += reads ? t->nr_reads : t->nr_writes;
		bytes += reads ? t->bytes_read : t->bytes_written;
	}
	if (calls < MANY_CALLS || bytes / calls > FEW_BYTES)
		return NULL;
	return must_printf("The program made at least %llu %s, of %.0f byte%s on average.",
			   (unsigned long long)calls, reads ? "reads" : "writes",
			   (double)bytes / calls, 2 * bytes / calls == 2 ? "" : "s");
}

static const struct {
	enum why why;
	char *(*evidence)(const struct site *site, const struct trace *trace);
} patterns[] = {
	{ WHY__NAGLE, nagle },
	{ WHY__SYNCS, syncs },
	{ WHY__SMALL_IO, small_calls },
};

void site__find_pattern(struct site *site, const struct trace *trace)
{
	for (size_t i = 0; i < ARRAY_SIZE(patterns) && !site->why; i++) {
		char *evidence = patterns[i].evidence(site, trace);

		if (evidence) {
			site->why = patterns[i].why;
			site->evidence = stacks__string(trace->stacks, evidence);
		}
		free(evidence);
	}
}
