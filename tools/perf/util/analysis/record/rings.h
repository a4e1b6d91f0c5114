/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_ANALYSIS_RECORD_RINGS_H
#define __PERF_ANALYSIS_RECORD_RINGS_H

#include <linux/perf_event.h>
#include <linux/types.h>
#include <stdbool.h>
#include <stddef.h>

struct perf_cpu_map;
struct pollfd;

/*
 * One buffer for each CPU, which all events write to, read in the order of time.
 *
 * These events are not in an evlist: they live beside that of the counts, and their attributes
 * depend on how large a buffer this user got. There may be a million records a second.
 */
struct rings;

/**
 * struct ring_event - An event to open.
 * @attr: Its clock, its identifier and the first of its sample's fields are set for it.
 * @source: What its samples are to be known by.
 * @follows: It is in the group of the event before it.
 * @cpus: Optional: its PMU has only these.
 */
struct ring_event {
	struct perf_event_attr attr;
	int source;
	bool follows;
	struct perf_cpu_map *cpus;
};

/**
 * struct ring_record - What the kernel wrote. It lasts until the next is taken.
 * @header: The record.
 * @fields: For a sample, what follows its time.
 * @event: For a sample, its event.
 * @time: When.
 * @since: The time of that CPU's record before.
 * @pid: The process that was running.
 * @tid: The thread.
 * @cpu: Where.
 */
struct ring_record {
	const struct perf_event_header *header;
	const u64 *fields;
	const struct ring_event *event;
	u64 time, since;
	int pid, tid, cpu;
};

/* On @cpus, or with NULL on all. With a @cgroup's descriptor, thread -1 stands for that. */
struct rings *rings__new(struct perf_cpu_map *cpus, int cgroup);
void rings__delete(struct rings *rings);

/* Open events on the threads that are still there. The first gets the buffers. 0 or -errno. */
int rings__add(struct rings *rings, const struct ring_event *events, int nr_events,
	       const int *tids, int nr_tids);
/* Of each buffer, in bytes. */
size_t rings__size(const struct rings *rings);
/* Add descriptors to an array that become readable at a wake-up, or when a buffer is half full. */
void rings__add_fds(const struct rings *rings, struct pollfd **fds, int *nr);

/* See what the kernel has written, and give it back the room of what has been read. */
void rings__refresh(struct rings *rings);
/* Take the next record, if there is one from before @until. */
bool rings__next(struct rings *rings, u64 until, struct ring_record *record);

#endif /* __PERF_ANALYSIS_RECORD_RINGS_H */
