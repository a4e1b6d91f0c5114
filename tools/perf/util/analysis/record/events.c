// SPDX-License-Identifier: GPL-2.0
/*
 * The events that the recorder opens, and their buffers. They are not in an evlist: they live
 * beside that of the counts, and their attributes depend on how large a buffer this user got.
 */
#include <errno.h>
#include <sched.h>
#include <semaphore.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <api/fs/fs.h>
#include <internal/lib.h>

#include "analysis/record/internal.h"
#include "evlist.h"
#include "evsel.h"
#include "perf-sys.h"
#include "rlimit.h"

/*
 * A sample costs a guest some 15 microseconds. For the tree, 900 in two seconds put user time
 * within 3.5 points at worst, at two standard errors. Neither is in step with a round number.
 */
#define TREE_PERIOD		2237113
#define STACKS_PERIOD		1003009
/* About a millisecond of faults. */
#define FAULTS_PERIOD		499
/* A CPU fills 2 MiB in some 50 ms of nothing but switches. All buffers stay under 8 MiB ... */
#define MAX_BUFFER		(2UL << 20)
#define ALL_BUFFERS		(8UL << 20)
/* ... unless each has only what kernel.perf_event_mlock_kb allows by default. */
#define USUAL_BUFFER		(512UL << 10)
/* A buffer holds this many samples, for when perf has to wait for a CPU. */
#define SAMPLES_PER_BUFFER	128
#define MIN_STACK_COPY		1024
#define SWITCH_ROUNDS		300
/* PID_NS_INIT_INO, which older headers lack. */
#define FIRST_PID_NAMESPACE	0xeffffffcU

struct ring_event {
	struct perf_event_attr attr;
	int source;
	bool follows;			/* it is in the group of the event before it */
	struct perf_cpu_map *cpus;	/* optional: its PMU has only these */
};

static void unmap_rings(struct recorder *r)
{
	for (int i = 0; i < r->nr_rings; i++)
		perf_mmap__munmap(&r->rings[i].map);
}

static void close_from(struct recorder *r, int first)
{
	while (r->nr_opened > first)
		close(r->opened[--r->nr_opened].fd);
}

void events__close(struct recorder *r)
{
	unmap_rings(r);
	close_from(r, 0);
	r->nr_rings = 0;
}

/* On the last descriptors, one for each CPU. All are as large as this user may lock. */
static int map_rings(struct recorder *r)
{
	const struct opened *first = r->opened + r->nr_opened - r->nr_rings;
	size_t size = MAX_BUFFER;

	while (size > USUAL_BUFFER && (size + page_size) * r->nr_rings > ALL_BUFFERS)
		size /= 2;
	for (; size >= page_size; size /= 2) {
		struct perf_mmap_param how = { .prot = PROT_READ | PROT_WRITE, .mask = size - 1 };
		int nr = 0;

		for (; nr < r->nr_rings; nr++) {
			struct perf_mmap *map = &r->rings[nr].map;

			if (perf_mmap__mmap(map, &how, first[nr].fd, map->cpu))
				break;
			/* With one reference, libperf would unmap a buffer that it finds empty. */
			refcount_set(&map->refcnt, 2);
		}
		if (nr == r->nr_rings) {
			r->ring_size = size;
			return 0;
		}
		unmap_rings(r);
	}
	return -ENOMEM;
}

/* Returns its descriptor, or -errno. */
static int open_event(struct recorder *r, struct ring_event *e, int tid, struct ring *ring,
		      int leader)
{
	unsigned long flags = PERF_FLAG_FD_CLOEXEC | (r->setup.cgroup ? PERF_FLAG_PID_CGROUP : 0);
	enum rlimit_action action = NO_CHANGE;
	struct opened *opened;
	int fd;

	do {
		fd = sys_perf_event_open(&e->attr, tid, ring->map.cpu.cpu, leader, flags);
	} while (fd < 0 && errno == EMFILE && rlimit__increase_nofile(&action));
	if (fd < 0)
		return -errno;

	opened = array__add(r->opened, r->nr_opened);
	*opened = (struct opened){ .fd = fd, .source = e->source };
	if (!(e->attr.sample_type & PERF_SAMPLE_PERIOD))
		opened->period = e->attr.sample_period;
	if (ioctl(fd, PERF_EVENT_IOC_ID, &opened->id) ||
	    (r->ring_size && ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, ring->map.fd)))
		return -errno;
	return fd;
}

static int follow_thread(struct recorder *r, struct ring_event *events, int nr, int tid)
{
	for (struct ring *ring = r->rings; ring < r->rings + r->nr_rings; ring++) {
		int leader = -1;

		for (struct ring_event *e = events; e < events + nr; e++) {
			int fd;

			if (e->cpus && !perf_cpu_map__has(e->cpus, ring->map.cpu))
				continue;
			fd = open_event(r, e, tid, ring, e->follows ? leader : -1);
			if (fd < 0)
				return fd;
			if (!e->follows)
				leader = fd;
		}
	}
	return r->ring_size ? 0 : map_rings(r);
}

/* On the threads that are still there. The first events of a workload wait for its exec(). */
static int open_all(struct recorder *r, struct ring_event *events, int nr)
{
	int *tids = NULL, nr_tids = 0, first = r->nr_opened, err = -ESRCH;

	for (struct ring_event *e = events; e < events + nr; e++) {
		e->attr.size = sizeof(e->attr);
		e->attr.sample_type |= PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_TID | PERF_SAMPLE_TIME;
		e->attr.sample_id_all = 1;
		e->attr.use_clockid = 1;
		e->attr.clockid = CLOCK_MONOTONIC;
		e->attr.inherit = r->setup.inherit && !r->setup.cpus;
		e->attr.disabled = r->setup.workload && !r->trace->nr_events && !e->follows;
		e->attr.enable_on_exec = e->attr.disabled;
	}
	if (r->setup.cpus)
		*array__add(tids, nr_tids) = r->setup.cgroup ?: -1;
	else
		nr_tids = followed__list(r, &tids);
	for (int i = 0; r->nr_rings && i < nr_tids && (!err || err == -ESRCH); i++) {
		int status = follow_thread(r, events, nr, tids[i]);

		if (status != -ESRCH)
			err = status;
	}
	if (err)
		close_from(r, first);
	free(tids);
	return err;
}

/* With the period in its samples, a software event would write one each time that it counts. */
static void add_stack(const struct recorder *r, struct perf_event_attr *attr)
{
	attr->sample_type = PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
	if (attr->freq)
		attr->sample_type |= PERF_SAMPLE_PERIOD;
	attr->exclude_callchain_user = 1;
	attr->exclude_callchain_kernel = attr->exclude_kernel;
	attr->sample_regs_user = unwinder__registers();
	attr->sample_stack_user = max_t(u32, r->ring_size / SAMPLES_PER_BUFFER, MIN_STACK_COPY);
}

static struct perf_event_attr software_event(u64 config, u64 period)
{
	return (struct perf_event_attr){
		.size = sizeof(struct perf_event_attr), .type = PERF_TYPE_SOFTWARE,
		.config = config, .sample_period = period, .exclude_kernel = 1, .exclude_hv = 1,
	};
}

static int open_tracking(struct recorder *r)
{
	struct ring_event event = { .attr = software_event(PERF_COUNT_SW_DUMMY, 0) };

	event.attr.context_switch = !r->setup.cpus;
	event.attr.task = 1;
	event.attr.comm = 1;
	event.attr.comm_exec = 1;
	event.attr.mmap = !!r->unwinder;
	event.attr.mmap2 = event.attr.mmap;
	event.attr.mmap_data = event.attr.mmap;
	return open_all(r, &event, 1);
}

static int open_sampler(struct recorder *r, u64 config, u64 period, int source, bool kernel)
{
	struct ring_event event = { .attr = software_event(config, period), .source = source };

	event.attr.exclude_kernel = !kernel;
	/* For when an interpreter's frames have to be read at once. */
	event.attr.wakeup_events = r->unwinder && source == SOURCE__CLOCK;
	if (r->unwinder)
		add_stack(r, &event.attr);
	return open_all(r, &event, 1);
}

/* The tracepoint has the numbers of the first pid namespace. */
static void open_waking(struct recorder *r)
{
	struct ring_event event = {
		.attr.type = PERF_TYPE_TRACEPOINT, .attr.sample_period = 1,
		.attr.sample_type = PERF_SAMPLE_RAW, .source = SOURCE__WAKING,
	};
	char *path, *format, *id, *field;
	struct stat namespace;
	size_t size;

	if (!tracefs__mountpoint() || stat("/proc/self/ns/pid", &namespace) ||
	    namespace.st_ino != FIRST_PID_NAMESPACE)
		return;
	path = must_printf("%s/events/sched/sched_waking/format", tracefs__mountpoint());
	if (!filename__read_str(path, &format, &size)) {
		id = strstr(format, "ID: ");
		field = strstr(format, " pid;\toffset:");
		if (id && field) {
			event.attr.config = atoi(id + strlen("ID: "));
			r->wakee_offset = atoi(strchr(field, ':') + 1);
			open_all(r, &event, 1);
		}
		free(format);
	}
	free(path);
}

int events__open_counters(struct recorder *r, struct evlist *counters)
{
	struct ring_event *events = NULL;
	struct evsel *evsel;
	int nr = 0, err = 0;

	evlist__for_each_entry(counters, evsel) {
		struct ring_event *e = array__add(events, nr);

		*e = (struct ring_event){
			evsel->core.attr, evsel->core.idx, !evsel__is_group_leader(evsel),
			evsel->core.pmu_cpus,
		};
		e->attr.exclude_kernel |= !r->trace->kernel_sampled;
		e->attr.exclude_hv |= !r->trace->kernel_sampled;
		e->attr.read_format = 0;
		add_stack(r, &e->attr);
	}
	if (nr)
		err = open_all(r, events, nr);
	if (!err)
		r->trace->counters = evlist__get(counters);
	free(events);
	return err;
}

int events__open(struct recorder *r)
{
	struct perf_cpu_map *cpus = perf_cpu_map__get(r->setup.cpus) ?:
				    perf_cpu_map__new_online_cpus();
	u64 period = r->setup.period ?: (r->unwinder ? STACKS_PERIOD : TREE_PERIOD);
	bool kernel = r->unwinder && !r->setup.user_only;
	int err;

	for (int i = 0; cpus && i < (int)perf_cpu_map__nr(cpus); i++)
		array__add(r->rings, r->nr_rings)->map.cpu = perf_cpu_map__cpu(cpus, i);
	perf_cpu_map__put(cpus);
	r->pending = must_alloc(r->nr_rings, sizeof(*r->pending));
	err = open_tracking(r);
	if (err)
		return err;

	kernel = kernel && !open_sampler(r, PERF_COUNT_SW_CPU_CLOCK, period, SOURCE__CLOCK, true);
	if (!kernel)
		err = open_sampler(r, PERF_COUNT_SW_CPU_CLOCK, period, SOURCE__CLOCK, false);
	r->trace->period = period;
	r->trace->kernel_sampled = kernel;
	if (err || !r->unwinder)
		return err;

	/* Where the kernel cannot be sampled, faults show which code its time is for. */
	if (!r->setup.cpus && !kernel)
		open_sampler(r, PERF_COUNT_SW_PAGE_FAULTS, FAULTS_PERIOD, SOURCE__FAULTS, false);
	else if (!r->setup.cpus)
		open_waking(r);
	if (r->setup.counters)
		events__open_counters(r, r->setup.counters);
	return 0;
}

static void *echo(void *data)
{
	sem_t *turns = data;

	for (int i = 0; i < SWITCH_ROUNDS; i++) {
		while (sem_wait(&turns[1]))
			;
		sem_post(&turns[0]);
	}
	return NULL;
}

/* This thread's CPU time for leaving its CPU to another and getting it back. */
static s64 time_of_round(void)
{
	pthread_t other;
	sem_t turns[2];
	u64 took;

	if (sem_init(&turns[0], 0, 0) || sem_init(&turns[1], 0, 0) ||
	    pthread_create(&other, NULL, echo, turns))
		return 0;
	took = clock__read(CLOCK_THREAD_CPUTIME_ID);
	for (int i = 0; i < SWITCH_ROUNDS; i++) {
		sem_post(&turns[1]);
		/* A signal may end it early. */
		while (sem_wait(&turns[0]))
			;
	}
	took = clock__read(CLOCK_THREAD_CPUTIME_ID) - took;
	pthread_join(other, NULL);
	return took / SWITCH_ROUNDS;
}

/* The clock's timer is set anew at each switch, which costs ten times as much in some guests. */
u64 events__switch_cost(void)
{
	struct perf_event_attr clock = software_event(PERF_COUNT_SW_CPU_CLOCK, STACKS_PERIOD);
	cpu_set_t allowed, one;
	s64 bare, watched = 0;
	int fd;

	if (sched_getaffinity(0, sizeof(allowed), &allowed))
		return 0;
	CPU_ZERO(&one);
	CPU_SET(sched_getcpu(), &one);
	sched_setaffinity(0, sizeof(one), &one);
	bare = time_of_round();

	clock.context_switch = 1;
	fd = sys_perf_event_open(&clock, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);
	if (fd >= 0) {
		watched = time_of_round();
		close(fd);
	}
	sched_setaffinity(0, sizeof(allowed), &allowed);
	return max_t(s64, watched - bare, 0);
}
