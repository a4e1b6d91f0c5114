// SPDX-License-Identifier: GPL-2.0
/*
 * These events are not in an evlist: they live beside that of the counts, which is opened anew for
 * each pass and has no buffers. Their few kinds of record have one layout, and there may be a
 * million a second, so they are read here and not by evsel__parse_sample().
 */
#include "analysis/wall/switches.h"

#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <internal/lib.h>
#include <linux/kernel.h>
#include <linux/perf_event.h>
#include <linux/ring_buffer.h>
#include <perf/cpumap.h>
#include <perf/threadmap.h>

#include "analysis/base/alloc.h"
#include "analysis/wall/watch.h"
#include "perf-sys.h"
#include "rlimit.h"

/* A CPU fills 2 MiB in some 50 ms of nothing but switches. All buffers stay under 8 MiB ... */
#define MAX_BUFFER	(2UL << 20)
#define ALL_BUFFERS	(8UL << 20)
/* ... unless each has only what kernel.perf_event_mlock_kb allows by default. */
#define USUAL_BUFFER	(512UL << 10)

/* Every record ends in this; a sample is nothing else. */
struct sample_id {
	u32 pid, tid;
	u64 time;
};

struct task_record {
	struct perf_event_header header;
	u32 pid, ppid, tid, ptid;
};

struct ring {
	int cpu, fd;
	struct perf_event_mmap_page *page;
	u64 head, tail;
	struct wall_event next;
	bool is_pending;		/* @next has yet to be taken */
};

struct switches {
	struct ring *rings, **pending;
	int nr_rings, nr_pending;
	int *fds, nr_fds;
	size_t size;
	u64 period;
};

static int open_event(struct switches *s, struct perf_event_attr *attr, int tid, int cpu)
{
	enum rlimit_action action = NO_CHANGE;
	int fd;

	do {
		fd = sys_perf_event_open(attr, tid, cpu, -1, PERF_FLAG_FD_CLOEXEC);
	} while (fd < 0 && errno == EMFILE && rlimit__increase_nofile(&action));
	if (fd >= 0)
		*array__add(s->fds, s->nr_fds) = fd;
	return fd;
}

static void unmap_rings(struct switches *s)
{
	for (int i = 0; i < s->nr_rings; i++) {
		if (s->rings[i].page)
			munmap(s->rings[i].page, s->size + page_size);
		s->rings[i].page = NULL;
	}
}

/* All of one size, the largest that this user may lock. */
static int map_rings(struct switches *s)
{
	s->size = MAX_BUFFER;
	while (s->size > USUAL_BUFFER && (s->size + page_size) * s->nr_rings > ALL_BUFFERS)
		s->size /= 2;
	for (; s->size >= page_size; s->size /= 2) {
		int nr = 0;

		for (; nr < s->nr_rings; nr++) {
			void *page = mmap(NULL, s->size + page_size, PROT_READ | PROT_WRITE,
					  MAP_SHARED, s->rings[nr].fd, 0);

			if (page == MAP_FAILED)
				break;
			s->rings[nr].page = page;
		}
		if (nr == s->nr_rings)
			return 0;
		unmap_rings(s);
	}
	return -1;
}

/* The first thread's events have the buffers, and the others write to those. */
static int follow_thread(struct switches *s, struct perf_event_attr *attr, int tid)
{
	bool first = !s->rings->page;

	for (struct ring *ring = s->rings; ring && ring < s->rings + s->nr_rings; ring++) {
		int fd = open_event(s, attr, tid, ring->cpu);

		if (fd < 0)
			return errno == ESRCH ? 0 : -1;
		if (first)
			ring->fd = fd;
		else if (ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, ring->fd))
			return -1;
	}
	return first ? map_rings(s) : 0;
}

struct switches *switches__open(const struct wall_target *target, u64 period)
{
	struct perf_event_attr attr = {
		.type = PERF_TYPE_SOFTWARE,
		.size = sizeof(attr),
		.config = period ? PERF_COUNT_SW_CPU_CLOCK : PERF_COUNT_SW_DUMMY,
		.sample_period = period,
		.sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_TIME,
		.sample_id_all = 1,
		.use_clockid = 1,
		.clockid = CLOCK_MONOTONIC,
		.exclude_kernel = 1,
		.exclude_hv = 1,
		.context_switch = 1,
		.task = 1,
		.inherit = target->inherit,
		.comm = !!target->workload,
		.disabled = !!target->workload,
		.enable_on_exec = !!target->workload,
	};
	struct perf_cpu_map *cpus = perf_cpu_map__new_online_cpus();
	struct switches *s = must_alloc(1, sizeof(*s));
	int nr = target->workload ? 1 : perf_thread_map__nr(target->threads), error = ESRCH;
	struct perf_cpu cpu;
	unsigned int idx;

	s->period = period;
	if (cpus) {
		perf_cpu_map__for_each_cpu(cpu, idx, cpus)
			array__add(s->rings, s->nr_rings)->cpu = cpu.cpu;
		perf_cpu_map__put(cpus);
	}
	s->pending = must_alloc(s->nr_rings, sizeof(*s->pending));
	for (int i = 0; s->nr_rings && i < nr && error == ESRCH; i++) {
		if (follow_thread(s, &attr,
				  target->workload ?: perf_thread_map__pid(target->threads, i)))
			error = errno;
	}
	if (s->nr_rings && s->rings->page && error == ESRCH)
		return s;
	switches__close(s);
	errno = error;
	return NULL;
}

void switches__close(struct switches *s)
{
	if (!s)
		return;
	unmap_rings(s);
	while (s->nr_fds)
		close(s->fds[--s->nr_fds]);
	free(s->fds);
	free(s->rings);
	free(s->pending);
	free(s);
}

/* Records are made of 8-byte words, so a word is never split by the end of the buffer. */
static void copy_words(const struct switches *s, const struct ring *ring, u64 from, void *to,
		       size_t size)
{
	const char *data = (const char *)ring->page + page_size;

	for (size_t i = 0; i < size; i += sizeof(u64))
		memcpy((char *)to + i, data + ((from + i) & (s->size - 1)), sizeof(u64));
}

/* False if the record is of no use. */
static bool decode(struct switches *s, struct ring *ring, const struct perf_event_header *header)
{
	struct wall_event *event = &ring->next;
	u64 last = event->time;
	struct task_record task;
	struct sample_id id;

	copy_words(s, ring, ring->tail + header->size - sizeof(id), &id, sizeof(id));
	*event = (struct wall_event){
		.time = id.time, .pid = id.pid, .tid = id.tid, .cpu = ring->cpu,
	};
	switch (header->type) {
	case PERF_RECORD_SWITCH:
		event->type = WALL_EVENT__SWITCH_IN;
		if (header->misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT)
			event->type = WALL_EVENT__PREEMPTED;
		else if (header->misc & PERF_RECORD_MISC_SWITCH_OUT)
			event->type = WALL_EVENT__BLOCKED;
		return true;
	case PERF_RECORD_SAMPLE:
		event->type = WALL_EVENT__SAMPLE;
		event->value = s->period;
		return true;
	case PERF_RECORD_FORK:
	case PERF_RECORD_EXIT:
		copy_words(s, ring, ring->tail, &task, sizeof(task));
		event->type = WALL_EVENT__EXIT;
		if (header->type == PERF_RECORD_FORK)
			event->type = WALL_EVENT__FORK;
		event->pid = task.pid;
		event->tid = task.tid;
		event->value = task.ptid;
		return true;
	case PERF_RECORD_COMM:
		event->type = WALL_EVENT__FOUND;
		event->value = 1;
		return true;
	case PERF_RECORD_LOST:
		event->type = WALL_EVENT__LOST;
		event->value = last ? id.time - last : 0;
		return true;
	default:
		return false;
	}
}

static bool read_next(struct switches *s, struct ring *ring)
{
	bool found = false;

	while (!found && ring->tail < ring->head) {
		struct perf_event_header header;

		copy_words(s, ring, ring->tail, &header, sizeof(header));
		found = decode(s, ring, &header);
		ring->tail += header.size;
	}
	return found;
}

void switches__refresh(struct switches *s)
{
	for (struct ring *ring = s->rings; ring && ring < s->rings + s->nr_rings; ring++) {
		ring_buffer_write_tail(ring->page, ring->tail);
		ring->head = ring_buffer_read_head(ring->page);
		if (!ring->is_pending && read_next(s, ring)) {
			ring->is_pending = true;
			s->pending[s->nr_pending++] = ring;
		}
	}
}

bool switches__next(struct switches *s, u64 until, struct wall_event *event)
{
	struct ring *ring;
	int first = 0;

	for (int i = 1; i < s->nr_pending; i++) {
		if (s->pending[i]->next.time < s->pending[first]->next.time)
			first = i;
	}
	if (!s->nr_pending || s->pending[first]->next.time > until)
		return false;
	ring = s->pending[first];
	*event = ring->next;
	ring->is_pending = read_next(s, ring);
	if (!ring->is_pending)
		s->pending[first] = s->pending[--s->nr_pending];
	return true;
}

bool switches__ended(const struct switches *s)
{
	struct pollfd event = { .fd = s->rings->fd };

	return poll(&event, 1, 0) > 0 && event.revents & POLLHUP;
}
