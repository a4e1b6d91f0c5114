// SPDX-License-Identifier: GPL-2.0
/*
 * The kernel's side of perf_event_open(), answered from a table of counts, for LD_PRELOAD under
 * an unmodified perf. Each read of a counter adds its row once more, so a row is the count of a
 * run or of one interval. It refuses what the x86 driver refuses, and multiplexes.
 */
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "constraints.h"
#include "counter.h"

#define FIRST_FD	0x1000000	/* above any real one, so that no limit on files applies */
#define MAX_CPUS	4096
#define MAX_GROUP	128
#define MAX_SAMPLERS	4096

/* The function that we stand in front of. */
#define REAL(name) ({							\
	static void *real;						\
									\
	(typeof(name) *)(real ?: (real = dlsym(RTLD_NEXT, #name)));	\
})

struct counter *counters;
int nr_counters;
static int runs, nr_open;
/* By the descriptor of a timer that stands for an event: that event's counts a nanosecond. */
static double sampler_rates[MAX_SAMPLERS];
/* In the rough mode, how far the clock is ahead: each run takes the table's seconds. */
static double seconds_ahead;
/* Per CPU, with -1 first: general counters wanted, and fixed ones by kind. */
static int general_wanted[MAX_CPUS + 1], fixed_wanted[MAX_CPUS + 1][4];

static void count_run(void)
{
	runs++;
}

static void __attribute__((constructor)) start(void)
{
	pthread_atfork(NULL, count_run, NULL);
}

static struct counter *counter_of(int fd)
{
	return fd >= FIRST_FD && fd - FIRST_FD < nr_counters ? &counters[fd - FIRST_FD] : NULL;
}

static struct row key_of(const struct perf_event_attr *attr, int cpu)
{
	bool generic = attr->type == PERF_TYPE_HARDWARE || attr->type == PERF_TYPE_HW_CACHE;
	struct row key = {
		.type = attr->type, .config = attr->config, .config1 = attr->config1,
		.pmu = generic ? attr->config >> PERF_PMU_TYPE_SHIFT ?: PERF_TYPE_RAW : attr->type,
		.cpu = cpu, .run = runs, .interval = ANY,
		.level = attr->exclude_user ? 'k' : attr->exclude_kernel ? 'u' : 0,
	};

	if (generic)
		key.config &= PERF_HW_EVENT_MASK;
	if (attr->type == PERF_TYPE_HARDWARE)
		key.config = generic_encoding(key.config);
	if (attr->type == PERF_TYPE_HARDWARE ||
	    (attr->type >= PERF_TYPE_MAX && attr->type < MSR_TYPE))
		key.type = PERF_TYPE_RAW;
	return key;
}

/* As validate_group(), which knows nothing of the watchdog. */
static bool group_fits(int leader, const struct row *key)
{
	const struct row *keys[MAX_GROUP] = { key };
	int nr = 1;

	for (int at = leader; at && nr < MAX_GROUP; at = counters[at].next)
		keys[nr++] = &counters[at].key;
	return events_fit(keys, nr, false);
}

/* The driver takes a group that needs the watchdog's counter, and then never schedules it. */
static bool can_run(const struct counter *leader)
{
	const struct row *keys[MAX_GROUP] = { &leader->key };
	int nr = 1;

	for (int at = leader->next; at && nr < MAX_GROUP; at = counters[at].next)
		keys[nr++] = &counters[at].key;
	return !table__get()->watchdog || events_fit(keys, nr, true);
}

static int refusal(const struct perf_event_attr *attr, const struct row *key, int pid, int leader)
{
	const struct table *table = table__get();
	const struct row *row = table__find(key);

	if (table->paranoid > 2 || (table->paranoid > 1 && !attr->exclude_kernel) ||
	    (table->paranoid > 0 && (pid == -1 || (is_core(key) && key->config & ANY_THREAD))))
		return -EACCES;
	if ((row && row->unsupported) || (key->type == PERF_TYPE_RAW && !key->config) ||
	    (key->type == PERF_TYPE_HW_CACHE && !row) || (is_core(key) && table->counters < 0))
		return -ENOENT;
	if (table->files && nr_open >= table->files)
		return -EMFILE;
	if (is_core(key) && attr->precise_ip && !table->pebs)
		return -EOPNOTSUPP;
	if (key->type == MSR_TYPE && (attr->exclude_kernel || attr->exclude_user))
		return -EINVAL;
	if (is_perf_metric(key) && (!leader || counters[leader].key.config != SLOTS))
		return -EINVAL;
	return leader && !group_fits(leader, key) ? -EINVAL : 0;
}

static void log_open(const struct perf_event_attr *attr, const struct counter *c, int err)
{
	FILE *log = getenv("REPLAY_LOG") ? fopen(getenv("REPLAY_LOG"), "ae") : NULL;

	if (!log)
		return;
	fprintf(log,
		"run=%d type=%u config=%#llx config1=%#llx level=%c precise=%u cpu=%d leader=%#lx errno=%d freq=%u\n",
		runs, attr->type, attr->config, attr->config1, c->key.level ?: '-',
		attr->precise_ip, c->key.cpu,
		c->leader ? (unsigned long)counters[c->leader].key.config : 0, err, attr->freq);
	fclose(log);
}

/* What an event with no row counts in a run or interval. */
static __u64 default_step(const struct row *key)
{
	const struct table *table = table__get();
	struct row cycles = *key;
	const struct row *row;

	if (key->type == MSR_TYPE)
		return table->seconds * TSC_HZ;
	if (key->type == PERF_TYPE_SOFTWARE)
		return key->config <= PERF_COUNT_SW_TASK_CLOCK ? table->seconds * 1e9 : 0;
	cycles.config = generic_encoding(PERF_COUNT_HW_CPU_CYCLES);
	cycles.config1 = 0;
	row = table__find(&cycles);
	return row ? row->value * table->other : 0;
}

static void claim(struct counter *c, int change)
{
	if (c->fixed)
		fixed_wanted[c->key.cpu + 1][fixed_counter(&c->key)] += change;
	general_wanted[c->key.cpu + 1] += c->general * change;
	c->open = change > 0;
	nr_open += change;
}

/* An event that samples is a real timer, which fires as often as the table's count would. */
static long open_sampler(struct perf_event_attr attr, const struct counter *c, int pid,
			 int group_fd)
{
	long real_cpus = sysconf(_SC_NPROCESSORS_ONLN);
	bool counts = c->key.cpu < real_cpus && c->step;
	long fd;

	if (!attr.freq && c->step)
		attr.sample_period *= table__get()->seconds * 1e9 / c->step;
	if (is_core(&c->key) || c->key.cpu >= real_cpus)
		attr.config = counts ? PERF_COUNT_SW_CPU_CLOCK : PERF_COUNT_SW_DUMMY;
	/* A made-up CPU stands on a real one, whose records must not come twice. */
	if (c->key.cpu >= real_cpus) {
		attr.context_switch = 0;
		attr.task = 0;
		attr.comm = 0;
		attr.mmap = 0;
		attr.mmap2 = 0;
		attr.mmap_data = 0;
	}
	attr.type = PERF_TYPE_SOFTWARE;
	attr.config1 = 0;
	attr.precise_ip = 0;
	/* The table says who may sample the kernel, but the real kernel has the last word. */
	attr.exclude_kernel |= getuid() != 0;
	fd = REAL(syscall)(SYS_perf_event_open, &attr, pid,
			   c->key.cpu < 0 ? -1 : c->key.cpu % real_cpus, group_fd,
			   PERF_FLAG_FD_CLOEXEC);
	if (fd >= 0 && fd < MAX_SAMPLERS && is_core(&c->key) &&
	    !(attr.read_format & PERF_FORMAT_GROUP))
		sampler_rates[fd] = c->step / (table__get()->seconds * 1e9);
	return fd;
}

static long open_counter(const struct perf_event_attr *attr, int pid, int cpu, int group_fd)
{
	struct counter c = { .key = key_of(attr, cpu), .read_format = attr->read_format };
	int fixed = fixed_counter(&c.key), err;

	/* perf tries a group on itself before it starts the workload, which that is no part of. */
	c.trial = !pid && attr->pinned;
	c.leader = counter_of(group_fd) ? group_fd - FIRST_FD : 0;
	err = cpu >= MAX_CPUS ? EINVAL : -refusal(attr, &c.key, pid, c.leader);
	log_open(attr, &c, err);
	if (err) {
		errno = err;
		return -1;
	}
	/* A gate holds a bare task-clock against the workload's resource usage, which is real. */
	if (attr->type == PERF_TYPE_SOFTWARE && attr->enable_on_exec && !attr->read_format &&
	    !attr->sample_type)
		return REAL(syscall)(SYS_perf_event_open, attr, pid, cpu, -1, PERF_FLAG_FD_CLOEXEC);
	c.row = table__find(&c.key);
	c.varies = c.row && c.row->interval != ANY;
	c.step = c.row ? c.row->value : default_step(&c.key);
	if (attr->sample_type & PERF_SAMPLE_IP || attr->use_clockid)
		return open_sampler(*attr, &c, pid, group_fd);
	c.fixed = fixed >= 0 && !fixed_wanted[cpu + 1][fixed] &&
		  !(fixed == FIXED_CYCLES && table__get()->watchdog);
	c.general = is_core(&c.key) && !c.fixed && !is_perf_metric(&c.key);
	claim(&c, 1);

	/* Index 0 stays unused, to mean "none". */
	nr_counters += !nr_counters;
	if (!(nr_counters & (nr_counters - 1)))
		counters = realloc(counters, 2 * nr_counters * sizeof(*counters));
	if (!counters)
		abort();
	for (int at = c.leader; at; at = counters[at].next) {
		if (!counters[at].next) {
			counters[at].next = nr_counters;
			break;
		}
	}
	counters[nr_counters] = c;
	return FIRST_FD + nr_counters++;
}

long syscall(long number, ...)
{
	long args[6];
	va_list list;
	const struct perf_event_attr *attr;

	va_start(list, number);
	for (int i = 0; i < 6; i++)
		args[i] = va_arg(list, long);
	va_end(list);
	attr = (const struct perf_event_attr *)args[0];
	if (number == SYS_perf_event_open && attr->type != PERF_TYPE_TRACEPOINT &&
	    attr->type != PERF_TYPE_BREAKPOINT)
		return open_counter(attr, args[1], args[2], args[3]);
	return REAL(syscall)(number, args[0], args[1], args[2], args[3], args[4], args[5]);
}

/* The part of the time that the group of @leader is on the counters. */
static double share_of(const struct counter *leader)
{
	int limit = table__get()->counters, wanted = general_wanted[leader->key.cpu + 1];
	bool general = false;

	if (!can_run(leader))
		return 0;
	for (const struct counter *c = leader; c; c = c->next ? &counters[c->next] : NULL) {
		if (c->row && c->row->running != ANY)
			return c->row->running / 100;
		general |= c->general;
	}
	return general && limit && wanted > limit ? (double)limit / wanted : 1;
}

static __u64 advance(struct counter *c, double share)
{
	if (table__get()->rough)
		return c->exact;
	if (c->varies) {
		const struct row *row;

		c->key.interval = c->key.interval == ANY ? 1 : c->key.interval + 1;
		row = table__find(&c->key);
		c->step = row ? row->value : 0;
	}
	c->value += share == 1 ? c->step : (__u64)(c->step * share + 0.5);
	return c->value;
}

static ssize_t read_counter(struct counter *c, __u64 *out, size_t size)
{
	bool group = c->read_format & PERF_FORMAT_GROUP;
	double share = share_of(c->leader ? &counters[c->leader] : c);
	__u64 data[3 + 3 * 64], *at = data + 1;

	if (!table__get()->rough || c->trial) {
		c->enabled += table__get()->seconds * 1e9;
		c->running += table__get()->seconds * 1e9 * share;
	} else if (++c->reads > c->rounds) {
		rough__simulate(c);
	}
	data[0] = group ? 0 : advance(c, share);
	if (c->read_format & PERF_FORMAT_TOTAL_TIME_ENABLED)
		*at++ = c->enabled;
	if (c->read_format & PERF_FORMAT_TOTAL_TIME_RUNNING)
		*at++ = c->running;
	for (struct counter *m = c; m;
	     m = group && m->next && data[0] < 64 ? &counters[m->next] : NULL) {
		if (!m->open)
			continue;
		if (group) {
			data[0]++;
			*at++ = advance(m, share);
		}
		if (c->read_format & PERF_FORMAT_ID)
			*at++ = m - counters;
		if (c->read_format & PERF_FORMAT_LOST)
			*at++ = 0;
	}
	if (size < (at - data) * sizeof(*data)) {
		errno = ENOSPC;
		return -1;
	}
	memcpy(out, data, (at - data) * sizeof(*data));
	return (at - data) * sizeof(*data);
}

ssize_t read(int fd, void *buffer, size_t size)
{
	ssize_t got;

	if (counter_of(fd))
		return read_counter(counter_of(fd), buffer, size);
	got = REAL(read)(fd, buffer, size);
	if (got >= (ssize_t)sizeof(__u64) && fd < MAX_SAMPLERS && sampler_rates[fd])
		*(__u64 *)buffer *= sampler_rates[fd];
	return got;
}

int ioctl(int fd, unsigned long request, ...)
{
	va_list list;
	void *arg;

	va_start(list, request);
	arg = va_arg(list, void *);
	va_end(list);
	if (!counter_of(fd))
		return REAL(ioctl)(fd, request, arg);
	if (request == PERF_EVENT_IOC_ID)
		*(__u64 *)arg = fd - FIRST_FD;
	return 0;
}

int close(int fd)
{
	if (fd >= 0 && fd < MAX_SAMPLERS)
		sampler_rates[fd] = 0;
	if (!counter_of(fd))
		return REAL(close)(fd);
	if (counter_of(fd)->open)
		claim(counter_of(fd), -1);
	/* Or a long series of runs would look like a leak of perf's. */
	if (!nr_open)
		nr_counters = 0;
	return 0;
}

pid_t wait4(pid_t pid, int *status, int options, struct rusage *usage)
{
	pid_t ended = REAL(wait4)(pid, status, options, usage);

	/* With -I, perf also asks while the workload is still running. */
	if (ended > 0 && nr_open && table__get()->rough)
		seconds_ahead += table__get()->seconds;
	return ended;
}

int clock_gettime(clockid_t clock, struct timespec *time)
{
	int err = REAL(clock_gettime)(clock, time);
	long long ns = time->tv_nsec + (clock == CLOCK_MONOTONIC ? seconds_ahead * 1e9 : 0);

	time->tv_sec += ns / 1000000000;
	time->tv_nsec = ns % 1000000000;
	return err;
}

/* 'perf record --threads' binds a thread to each CPU, and most of those are made up. */
int pthread_attr_setaffinity_np(pthread_attr_t *attr, size_t size, const cpu_set_t *cpus)
{
	(void)attr;
	(void)size;
	(void)cpus;
	return 0;
}

/* The two sysctls that perf asks about. PROCFS_PATH would hide the processes as well. */
int open64(const char *path, int flags, ...)
{
	bool watchdog = !strcmp(path, "/proc/sys/kernel/nmi_watchdog");
	va_list list;
	int mode, fd;

	va_start(list, flags);
	mode = va_arg(list, int);
	va_end(list);
	if (!watchdog && strcmp(path, "/proc/sys/kernel/perf_event_paranoid"))
		return REAL(open64)(path, flags, mode);
	fd = memfd_create("sysctl", MFD_CLOEXEC);
	dprintf(fd, "%d\n", watchdog ? table__get()->watchdog : table__get()->paranoid);
	lseek(fd, 0, SEEK_SET);
	return fd;
}
