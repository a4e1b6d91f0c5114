// SPDX-License-Identifier: GPL-2.0
/* The events that the recorder opens. */
#include <errno.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>
#include <sys/stat.h>
#include <api/fs/fs.h>
#include <linux/kernel.h>
#include <linux/time64.h>

#include "analysis/base/alloc.h"
#include "analysis/record/internal.h"
#include "analysis/symbols/unwinder.h"
#include "evlist.h"
#include "evsel.h"
#include "perf-sys.h"

/*
 * A sample costs a guest some 15 microseconds. For the tree, 900 in two seconds put user time
 * within 3.5 points at worst, at two standard errors. Neither is in step with a round number.
 */
#define TREE_PERIOD		2237113
#define STACKS_PERIOD		1003009
/* About a millisecond of faults. */
#define FAULTS_PER_SAMPLE	499
/* A buffer holds this many samples, for when perf has to wait for a CPU. */
#define SAMPLES_PER_BUFFER	128
#define MIN_STACK_COPY		1024
#define SWITCH_ROUNDS		300
/* PID_NS_INIT_INO, which older headers lack. */
#define FIRST_PID_NAMESPACE	0xeffffffcU

/* Fill in what depends on the target. The first events of a workload wait for its exec(). */
static int open_all(struct recorder *r, struct ring_event *events, int nr)
{
	bool waits = r->setup.workload && !r->trace->nr_events;
	int *tids = NULL, nr_tids = 0, err;

	for (int i = 0; i < nr; i++) {
		events[i].attr.inherit = r->setup.inherit && !r->setup.cpus;
		events[i].attr.disabled = waits && !events[i].follows;
		events[i].attr.enable_on_exec = events[i].attr.disabled;
	}
	if (r->setup.cpus)
		*array__add(tids, nr_tids) = -1;
	else
		nr_tids = followed__list(r, &tids);
	err = rings__add(r->rings, events, nr, tids, nr_tids);
	free(tids);
	return err;
}

static void add_stack(const struct recorder *r, struct perf_event_attr *attr)
{
	if (!r->unwinder)
		return;
	attr->sample_type = PERF_SAMPLE_PERIOD | PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_REGS_USER |
			    PERF_SAMPLE_STACK_USER;
	attr->exclude_callchain_user = 1;
	attr->exclude_callchain_kernel = attr->exclude_kernel;
	attr->sample_regs_user = unwinder__registers();
	attr->sample_stack_user = max_t(u32, rings__size(r->rings) / SAMPLES_PER_BUFFER,
					MIN_STACK_COPY);
}

static struct ring_event software_event(u64 config, int source)
{
	return (struct ring_event){
		.attr = {
			.type = PERF_TYPE_SOFTWARE, .config = config,
			.exclude_kernel = 1, .exclude_hv = 1,
		},
		.source = source,
	};
}

static int open_tracking(struct recorder *r)
{
	struct ring_event event = software_event(PERF_COUNT_SW_DUMMY, SOURCE__TRACKING);

	event.attr.context_switch = !r->setup.cpus;
	event.attr.task = 1;
	event.attr.comm = 1;
	event.attr.comm_exec = 1;
	event.attr.mmap = !!r->unwinder;
	event.attr.mmap2 = event.attr.mmap;
	event.attr.mmap_data = event.attr.mmap;
	return open_all(r, &event, 1);
}

static int open_clock(struct recorder *r, bool kernel)
{
	struct ring_event event = software_event(PERF_COUNT_SW_CPU_CLOCK, SOURCE__CLOCK);

	event.attr.sample_period = r->trace->period;
	event.attr.exclude_kernel = !kernel;
	/* For when an interpreter's frames have to be read at once. */
	event.attr.wakeup_events = !!r->unwinder;
	add_stack(r, &event.attr);
	return open_all(r, &event, 1);
}

/* Where the kernel cannot be sampled, these show which code its time is for. */
static void open_faults(struct recorder *r)
{
	struct ring_event event = software_event(PERF_COUNT_SW_PAGE_FAULTS, SOURCE__FAULTS);

	event.attr.sample_period = FAULTS_PER_SAMPLE;
	add_stack(r, &event.attr);
	/* With the period in its samples, a software event would write one for every fault. */
	event.attr.sample_type &= ~PERF_SAMPLE_PERIOD;
	open_all(r, &event, 1);
}

/* The tracepoint has the numbers of the first pid namespace. */
static void open_waking(struct recorder *r)
{
	struct ring_event event = {
		.attr = {
			.type = PERF_TYPE_TRACEPOINT, .sample_period = 1,
			.sample_type = PERF_SAMPLE_RAW,
		},
		.source = SOURCE__WAKING,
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

static struct ring_event counter_event(const struct recorder *r, struct evsel *evsel)
{
	struct ring_event event = {
		.attr = evsel->core.attr,
		.source = evsel->core.idx,
		.follows = !evsel__is_group_leader(evsel),
		.cpus = evsel->core.pmu_cpus,
	};

	event.attr.exclude_kernel |= !r->trace->kernel_sampled;
	event.attr.exclude_hv |= !r->trace->kernel_sampled;
	event.attr.read_format = 0;
	add_stack(r, &event.attr);
	if (!event.attr.freq)
		event.attr.sample_type &= ~PERF_SAMPLE_PERIOD;
	return event;
}

int events__open_counter(struct recorder *r, struct evsel *evsel)
{
	struct ring_event event = counter_event(r, evsel);

	return open_all(r, &event, 1);
}

static void open_counters(struct recorder *r, struct evlist *counters)
{
	struct ring_event *events = NULL;
	struct evsel *evsel;
	int nr = 0;

	evlist__for_each_entry(counters, evsel)
		array__add(events, nr)[0] = counter_event(r, evsel);
	if (!open_all(r, events, nr))
		r->trace->counters = evlist__get(counters);
	free(events);
}

int events__open(struct recorder *r)
{
	struct trace *trace = r->trace;
	int err;

	r->rings = rings__new(r->setup.cpus, r->setup.cgroup);
	err = open_tracking(r);
	if (err)
		return err;

	trace->period = r->setup.period ?: (r->unwinder ? STACKS_PERIOD : TREE_PERIOD);
	trace->kernel_sampled = r->unwinder && !r->setup.user_only &&
				!open_clock(r, /*kernel=*/true);
	if (!trace->kernel_sampled)
		err = open_clock(r, /*kernel=*/false);
	if (err || !r->unwinder)
		return err;

	if (!r->setup.cpus && trace->kernel_sampled)
		open_waking(r);
	else if (!r->setup.cpus)
		open_faults(r);
	if (r->setup.counters)
		open_counters(r, r->setup.counters);
	return 0;
}

static void *echo(void *data)
{
	const int *pipes = data;
	char byte;

	while (read(pipes[0], &byte, 1) == 1 && write(pipes[3], &byte, 1) == 1)
		;
	/* A signal may end this early, and the other thread must not wait for ever. */
	close(pipes[3]);
	return NULL;
}

/* This thread's CPU time for leaving its CPU to another and getting it back. */
static s64 time_of_round(void)
{
	u64 start, end;
	pthread_t other;
	int pipes[4];
	char byte = 0;

	if (pipe(pipes) || pipe(pipes + 2) || pthread_create(&other, NULL, echo, pipes))
		return 0;
	start = clock__read(CLOCK_THREAD_CPUTIME_ID);
	for (int i = 0; i < SWITCH_ROUNDS; i++) {
		if (write(pipes[1], &byte, 1) != 1 || read(pipes[2], &byte, 1) != 1)
			break;
	}
	end = clock__read(CLOCK_THREAD_CPUTIME_ID);

	close(pipes[1]);
	pthread_join(other, NULL);
	close(pipes[0]);
	close(pipes[2]);
	return (end - start) / SWITCH_ROUNDS;
}

/* The clock's timer is set anew at each switch, which costs ten times as much in some guests. */
u64 events__switch_cost(void)
{
	struct ring_event clock = software_event(PERF_COUNT_SW_CPU_CLOCK, SOURCE__CLOCK);
	cpu_set_t allowed, one;
	s64 bare, watched = 0;
	int fd;

	if (sched_getaffinity(0, sizeof(allowed), &allowed))
		return 0;
	CPU_ZERO(&one);
	CPU_SET(sched_getcpu(), &one);
	sched_setaffinity(0, sizeof(one), &one);
	bare = time_of_round();

	clock.attr.size = sizeof(clock.attr);
	clock.attr.sample_period = STACKS_PERIOD;
	clock.attr.context_switch = 1;
	fd = sys_perf_event_open(&clock.attr, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);
	if (fd >= 0) {
		watched = time_of_round();
		close(fd);
	}
	sched_setaffinity(0, sizeof(allowed), &allowed);
	return max_t(s64, watched - bare, 0);
}
