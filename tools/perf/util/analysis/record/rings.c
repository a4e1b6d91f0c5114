// SPDX-License-Identifier: GPL-2.0
#include "analysis/record/rings.h"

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
#include <linux/ring_buffer.h>
#include <perf/cpumap.h>

#include "analysis/base/alloc.h"
#include "analysis/base/index.h"
#include "perf-sys.h"
#include "rlimit.h"

/* A CPU fills 2 MiB in some 50 ms of nothing but switches. All buffers stay under 8 MiB ... */
#define MAX_BUFFER	(2UL << 20)
#define ALL_BUFFERS	(8UL << 20)
/* ... unless each has only what kernel.perf_event_mlock_kb allows by default. */
#define USUAL_BUFFER	(512UL << 10)

/* In words. A sample has these after its header, in one order; other records end in them. */
enum { SAMPLE_ID = 1, SAMPLE_TID, SAMPLE_TIME, SAMPLE_FIELDS };
enum { TRAILER_TID = -3, TRAILER_TIME };

struct ring {
	int cpu, fd;
	struct perf_event_mmap_page *page;
	u64 head, tail;
	u64 time, time_before;		/* of the record at @tail */
	bool is_pending;
};

struct event_of_id {
	u64 id;
	long event;
};

struct rings {
	struct ring *rings, **pending;
	int nr_rings, nr_pending;
	int cgroup;
	size_t size;
	int *fds, nr_fds;
	struct ring_event *events;
	int nr_events;
	struct event_of_id *ids;
	int nr_ids;
	struct index index;
	u64 copy[(UINT16_MAX + 1) / sizeof(u64)];
};

struct rings *rings__new(struct perf_cpu_map *cpus, int cgroup)
{
	struct rings *r = must_alloc(1, sizeof(*r));
	struct perf_cpu cpu;
	unsigned int idx;

	cpus = cpus ? perf_cpu_map__get(cpus) : perf_cpu_map__new_online_cpus();
	if (cpus) {
		perf_cpu_map__for_each_cpu(cpu, idx, cpus)
			array__add(r->rings, r->nr_rings)->cpu = cpu.cpu;
		perf_cpu_map__put(cpus);
	}
	r->pending = must_alloc(r->nr_rings, sizeof(*r->pending));
	r->cgroup = cgroup;
	return r;
}

static void unmap_rings(struct rings *r)
{
	for (int i = 0; i < r->nr_rings; i++) {
		if (r->rings[i].page)
			munmap(r->rings[i].page, r->size + page_size);
		r->rings[i].page = NULL;
	}
}

static void close_from(struct rings *r, int first)
{
	while (r->nr_fds > first)
		close(r->fds[--r->nr_fds]);
}

void rings__delete(struct rings *r)
{
	if (!r)
		return;
	unmap_rings(r);
	close_from(r, 0);
	index__exit(&r->index);
	free(r->ids);
	free(r->events);
	free(r->fds);
	free(r->rings);
	free(r->pending);
	free(r);
}

/* All of one size, the largest that this user may lock. */
static int map_rings(struct rings *r)
{
	r->size = MAX_BUFFER;
	while (r->size > USUAL_BUFFER && (r->size + page_size) * r->nr_rings > ALL_BUFFERS)
		r->size /= 2;

	for (; r->size >= page_size; r->size /= 2) {
		int nr = 0;

		for (; nr < r->nr_rings; nr++) {
			void *page = mmap(NULL, r->size + page_size, PROT_READ | PROT_WRITE,
					  MAP_SHARED, r->rings[nr].fd, 0);

			if (page == MAP_FAILED)
				break;
			r->rings[nr].page = page;
		}
		if (nr == r->nr_rings)
			return 0;
		unmap_rings(r);
	}
	r->size = 0;
	return -ENOMEM;
}

static int open_event(struct rings *r, int event, int tid, int cpu, int leader)
{
	unsigned long flags = PERF_FLAG_FD_CLOEXEC | (r->cgroup ? PERF_FLAG_PID_CGROUP : 0);
	enum rlimit_action action = NO_CHANGE;
	struct event_of_id id = { .event = event };
	int fd;

	do {
		fd = sys_perf_event_open(&r->events[event].attr, r->cgroup ?: tid, cpu, leader,
					 flags);
	} while (fd < 0 && errno == EMFILE && rlimit__increase_nofile(&action));
	if (fd < 0)
		return -errno;

	*array__add(r->fds, r->nr_fds) = fd;
	if (ioctl(fd, PERF_EVENT_IOC_ID, &id.id))
		return -errno;
	index__findnew(&r->index, r->ids, r->nr_ids, &id, event);
	return fd;
}

static int follow_thread(struct rings *r, int first, int tid)
{
	for (int i = 0; i < r->nr_rings; i++) {
		struct ring *ring = &r->rings[i];
		int leader = -1;

		for (int event = first; event < r->nr_events; event++) {
			const struct ring_event *e = &r->events[event];
			int fd;

			if (e->cpus && !perf_cpu_map__has(e->cpus, (struct perf_cpu){ ring->cpu }))
				continue;
			fd = open_event(r, event, tid, ring->cpu, e->follows ? leader : -1);
			if (fd < 0)
				return fd;
			if (!e->follows)
				leader = fd;
			if (!r->size)
				ring->fd = fd;
			else if (ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, ring->fd))
				return -errno;
		}
	}
	return r->size ? 0 : map_rings(r);
}

int rings__add(struct rings *r, const struct ring_event *events, int nr_events, const int *tids,
	       int nr_tids)
{
	int first = r->nr_events, first_fd = r->nr_fds, err = -ESRCH;

	for (int i = 0; i < nr_events; i++) {
		struct ring_event *e = array__add(r->events, r->nr_events);

		*e = events[i];
		e->attr.size = sizeof(e->attr);
		e->attr.sample_type |= PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_TID | PERF_SAMPLE_TIME;
		e->attr.sample_id_all = 1;
		e->attr.use_clockid = 1;
		e->attr.clockid = CLOCK_MONOTONIC;
	}

	for (int i = 0; r->nr_rings && i < nr_tids; i++) {
		int status = follow_thread(r, first, tids[i]);

		if (status && status != -ESRCH) {
			close_from(r, first_fd);
			return status;
		}
		if (!status)
			err = 0;
	}
	return err;
}

size_t rings__size(const struct rings *r)
{
	return r->size;
}

void rings__add_fds(const struct rings *r, struct pollfd **fds, int *nr)
{
	for (int i = 0; i < r->nr_rings; i++)
		*array__add(*fds, *nr) = (struct pollfd){ r->rings[i].fd, POLLIN, 0 };
}

/* Records are made of 8-byte words, so a word is never split by the end of the buffer. */
static const void *word_at(const struct rings *r, const struct ring *ring, long word)
{
	return (char *)ring->page + page_size + ((ring->tail + word * sizeof(u64)) & (r->size - 1));
}

static bool peek(const struct rings *r, struct ring *ring)
{
	const struct perf_event_header *header = word_at(r, ring, 0);
	long word = SAMPLE_TIME;

	if (ring->tail == ring->head)
		return false;
	if (header->type != PERF_RECORD_SAMPLE)
		word = header->size / sizeof(u64) + TRAILER_TIME;
	ring->time_before = ring->time;
	ring->time = *(const u64 *)word_at(r, ring, word);
	return true;
}

void rings__refresh(struct rings *r)
{
	for (int i = 0; i < r->nr_rings; i++) {
		struct ring *ring = &r->rings[i];

		ring_buffer_write_tail(ring->page, ring->tail);
		ring->head = ring_buffer_read_head(ring->page);
		if (!ring->is_pending && peek(r, ring)) {
			ring->is_pending = true;
			r->pending[r->nr_pending++] = ring;
		}
	}
}

static void take(struct rings *r, struct ring *ring, struct ring_record *record)
{
	const struct perf_event_header *header = word_at(r, ring, 0);
	size_t room = r->size - (ring->tail & (r->size - 1));
	const u64 *words = (const u64 *)header;
	const u32 *thread;

	if (header->size > room) {
		memcpy(r->copy, header, room);
		memcpy((char *)r->copy + room, (char *)ring->page + page_size, header->size - room);
		words = r->copy;
	}
	*record = (struct ring_record){
		.header = (const void *)words, .time = ring->time, .since = ring->time_before,
		.cpu = ring->cpu,
	};
	thread = (const u32 *)(words + header->size / sizeof(u64) + TRAILER_TID);
	if (header->type == PERF_RECORD_SAMPLE) {
		struct event_of_id id = { .id = words[SAMPLE_ID] };
		int at = index__findnew(&r->index, r->ids, r->nr_ids, &id, event);

		record->event = &r->events[r->ids[at].event];
		record->fields = words + SAMPLE_FIELDS;
		thread = (const u32 *)(words + SAMPLE_TID);
	}
	record->pid = thread[0];
	record->tid = thread[1];
	ring->tail += header->size;
}

bool rings__next(struct rings *r, u64 until, struct ring_record *record)
{
	struct ring *ring;
	int first = 0;

	for (int i = 1; i < r->nr_pending; i++) {
		if (r->pending[i]->time < r->pending[first]->time)
			first = i;
	}
	if (!r->nr_pending || r->pending[first]->time > until)
		return false;

	ring = r->pending[first];
	ring_buffer_write_tail(ring->page, ring->tail);
	take(r, ring, record);
	ring->is_pending = peek(r, ring);
	if (!ring->is_pending)
		r->pending[first] = r->pending[--r->nr_pending];
	return true;
}
