// SPDX-License-Identifier: GPL-2.0
#include "cmd/samples/record-wall-clock.h"

#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <sys/eventfd.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>
#include <linux/stringify.h>
#include <linux/time64.h>

#include "analysis/base/alloc.h"
#include "analysis/measure/probe.h"
#include "analysis/source/ledger.h"
#include "analysis/wall/watch.h"
#include "callchain.h"
#include "cmd/options/options.h"
#include "cpumap.h"
#include "debug.h"
#include "evlist.h"
#include "evsel.h"
#include "parse-events.h"
#include "record.h"
#include "strbuf.h"

/* A prime. With the stacks, a second of CPU time makes 9 MB. */
#define USUAL_FREQUENCY		997
#define USUAL_STACK_SIZE	8192
/* About a millisecond of faults. */
#define FAULTS_PER_SAMPLE	997
/* A quarter of a second of samples, for when perf itself has to wait for a CPU. */
#define BUFFER_BYTES		(2 << 20)

struct wall_recorder {
	struct ledger ledger;
	struct wall_target target;
	struct wall_times totals;
	pthread_t thread;
	sem_t started;
	int stop, error;
	bool exited;
};

static int check_options(const struct record_opts *opts, bool switches_output)
{
	const char *option = NULL;

	if (target__has_cpu(&opts->target) && !target__has_task(&opts->target)) {
		pr_err("--wall-clock divides the time of a program: give a command, -p or -t, and no -a, -C or -u\n");
		return -1;
	}
	if (opts->use_clockid && opts->clockid != CLOCK_MONOTONIC) {
		pr_err("--wall-clock needs CLOCK_MONOTONIC: leave out -k\n");
		return -1;
	}
	if (opts->target.initial_delay)
		option = "--delay";
	if (opts->ctl_fd >= 0)
		option = "--control";
	if (opts->overwrite)
		option = "--overwrite";
	if (switches_output)
		option = "--switch-output";
	if (opts->sample_time_set && !opts->sample_time)
		option = "--no-timestamp";
	if (option)
		pr_err("--wall-clock cannot be used with %s: it matches the samples of a whole run with its waits\n",
		       option);
	return option ? -1 : 0;
}

static bool has_clock(struct evlist *evlist)
{
	struct evsel *evsel;

	evlist__for_each_entry(evlist, evsel) {
		if (evsel__is_clock(evsel))
			return true;
	}
	return false;
}

static u64 clock_period(const struct record_opts *opts)
{
	/* With --topdown, -c is in cycles. */
	if (opts->user_interval != ULLONG_MAX && !analysis_options.topdown)
		return opts->user_interval;
	if (opts->user_freq != UINT_MAX && opts->user_freq)
		return max(NSEC_PER_SEC / opts->user_freq, 1L);
	return NSEC_PER_SEC / USUAL_FREQUENCY;
}

static void enlarge_buffers(struct record_opts *opts)
{
	struct rlimit locked;

	if (opts->mmap_pages != UINT_MAX || getrlimit(RLIMIT_MEMLOCK, &locked))
		return;
	if (!geteuid() || locked.rlim_cur / 2 >= (u64)BUFFER_BYTES * cpu__max_cpu().cpu)
		opts->mmap_pages = BUFFER_BYTES / sysconf(_SC_PAGESIZE);
}

int record_wall_clock__add_events(struct evlist *evlist, struct record_opts *opts,
				  bool switches_output)
{
	const char *chains = "";
	struct strbuf events = STRBUF_INIT;
	int err;

	if (!analysis_options.wall_clock)
		return 0;
	if (check_options(opts, switches_output))
		return -1;
#ifdef HAVE_DWARF_UNWIND_SUPPORT
	if (!callchain_param.enabled)
		chains = ",call-graph=dwarf,stack-size=" __stringify(USUAL_STACK_SIZE);
#else
	if (!callchain_param.enabled)
		chains = ",call-graph=fp";
#endif
	if (!has_clock(evlist))
		strbuf_addf(&events, "cpu-clock/name=cpu-clock,period=%" PRIu64 "%s/,",
			    clock_period(opts), chains);
	/* Where the kernel cannot be sampled, these show which code its time is for. */
	if (!probe__kernel() || opts->all_user)
		strbuf_addf(&events, "page-faults/name=page-faults,period=%d%s/u,",
			    FAULTS_PER_SAMPLE, chains);
	strbuf_addstr(&events, "dummy/name=" LEDGER__WAITS "/u,dummy/name=" LEDGER__TIMES "/u");
	err = parse_event(evlist, events.buf);
	if (err)
		pr_err("--wall-clock cannot add its events: %s\n", events.buf);
	strbuf_release(&events);
	opts->use_clockid = true;
	opts->clockid = CLOCK_MONOTONIC;
	opts->sample_identifier = true;
	opts->sample_time = true;
	opts->sample_time_set = true;
	enlarge_buffers(opts);
	return err ? -1 : 0;
}

void record_wall_clock__config(struct evlist *evlist)
{
	struct evsel *evsel;

	evlist__for_each_entry(evlist, evsel) {
		if (analysis_options.wall_clock &&
		    (evsel__name_is(evsel, LEDGER__TIMES) || evsel__name_is(evsel, LEDGER__WAITS)))
			evsel__config_ledger(evsel);
	}
}

static void *watch_thread(void *data)
{
	struct wall_recorder *r = data;
	struct wall_watch *watch = wall_watch__start(&r->target);
	struct pollfd fds[] = { { r->stop, POLLIN, 0 }, { -1, POLLIN, 0 } };

	r->error = watch ? 0 : errno;
	sem_post(&r->started);
	if (!watch)
		return NULL;
	fds[1].fd = wall_watch__fd(watch);
	while (!fds->revents) {
		poll(fds, ARRAY_SIZE(fds), -1);
		wall_watch__step(watch);
	}
	wall_watch__cut(watch, r->exited, &r->totals);
	wall_watch__stop(watch);
	return NULL;
}

/* The signals are for the main thread. Returns an errno. */
static int start_thread(struct wall_recorder *r)
{
	sigset_t all, old;
	int err;

	sem_init(&r->started, 0, 0);
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &old);
	err = pthread_create(&r->thread, NULL, watch_thread, r);
	if (!err)
		sem_wait(&r->started);
	pthread_sigmask(SIG_SETMASK, &old, NULL);
	if (!err && r->error)
		pthread_join(r->thread, NULL);
	return err ?: r->error;
}

int wall_recorder__start(struct wall_recorder **recorder, struct evlist *evlist,
			 const struct record_opts *opts)
{
	struct wall_recorder *r;
	int err;

	if (!analysis_options.wall_clock)
		return 0;
	r = must_alloc(1, sizeof(*r));
	r->ledger.stack_size = 2 * USUAL_STACK_SIZE;
	if (callchain_param.enabled && callchain_param.record_mode == CALLCHAIN_DWARF)
		r->ledger.stack_size = callchain_param.dump_size;
	r->target = (struct wall_target){
		.only_threads = !!opts->target.tid && !opts->target.pid,
		.inherit = !opts->no_inherit, .no_clock = true,
		.polled = ledger__polled, .charge = ledger__charge, .data = &r->ledger,
	};
	if (target__has_task(&opts->target))
		r->target.threads = evlist__core(evlist)->threads;
	else
		r->target.workload = evlist__workload_pid(evlist);
	r->stop = eventfd(0, EFD_CLOEXEC);
	err = r->stop < 0 ? errno : start_thread(r);
	if (!err) {
		*recorder = r;
		return 0;
	}
	pr_err("--wall-clock cannot watch the program's threads: %s\n", strerror(err));
	close(r->stop);
	free(r);
	return -1;
}

int wall_recorder__finish(struct wall_recorder *r, bool exited, struct evlist *evlist,
			  const struct perf_tool *tool, perf_event__handler_t write)
{
	int err;

	if (!r)
		return 0;
	r->exited = exited;
	eventfd_write(r->stop, 1);
	pthread_join(r->thread, NULL);
	close(r->stop);
	if (r->totals.ns[WALL__POLLED] > 0)
		pr_warning("--wall-clock could not follow the switches of the threads, so their waits are missing\n");
	err = ledger__write(&r->ledger, &r->totals, evlist, tool, write);
	ledger__exit(&r->ledger);
	free(r);
	return err ? -1 : 0;
}
