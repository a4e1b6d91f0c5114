// SPDX-License-Identifier: GPL-2.0
#include "analysis/probes/probes.h"
#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>
#include <internal/lib.h>
#include <linux/hw_breakpoint.h>
#include <linux/kernel.h>
#include <linux/log2.h>
#include <linux/ring_buffer.h>
#include <linux/time64.h>
#include "analysis/base/alloc.h"
#include "analysis/probes/function.h"
#include "analysis/symbols/stacks.h"
#include "analysis/symbols/unwinder.h"
#include "analysis/trace/trace.h"
#include "debug.h"
#include "dwarf-regs.h"
#include "perf-sys.h"
#include "sample.h"
#include "util/perf_regs.h"

/* The probes' share of a short run, and all that they take of a long one. */
#define MAX_SHARE		0.045
#define MAX_TIME		(280.0 * NSEC_PER_MSEC)
#define BRIEF_BURST		(800 * NSEC_PER_USEC)
/* What a pass costs in a virtual machine, until it has been measured. */
#define USUAL_COST		(20 * NSEC_PER_USEC)
/* A longer time between two passes is the program's own, or that of its wait for a CPU. */
#define LONGEST_COST		(200 * NSEC_PER_USEC)
/* An instruction that has not run for so long is of another phase. */
#define PATIENCE		(20 * NSEC_PER_MSEC)
/* A burst is over once its thread has run for so many samples. */
#define MAX_WAIT		6
#define MAX_BURSTS		12
#define MAX_ACCESSES		512

/*
 * A burst of an instruction's outcomes, or else of its addresses. It is @set until @end, and its
 * thread has had @samples meanwhile. While its breakpoint is there, @page has what that records.
 */
struct probe {
	struct function *function;
	struct passes *passes;
	int at, wanted, samples, fd;
	bool of_outcomes;
	struct sighting sighting;
	u64 set, end;
	struct perf_event_mmap_page *page;
};

/* What a breakpoint records just before its instruction. */
struct pass {
	struct perf_event_header header;
	u64 time, abi, regs[];
};

#define PASS_SIZE	(sizeof(struct pass) + hweight64(unwinder__registers()) * sizeof(u64))
/* All passes fit, so the buffer never wraps. */
#define MAPPED_SIZE	(page_size + roundup_pow_of_two(MAX_PASSES * PASS_SIZE + page_size))

struct probes {
	struct trace *trace;
	struct unwinder *unwinder;
	enum probing probing;
	struct caches caches;
	struct code code;
	/* The samples: how many, the time of the first, and the last. */
	int samples;
	u64 first;
	struct trace_entry last;
	struct probe probe;
	/* The time that all passes took, and what one takes. */
	u64 spent, cost;
	/* When to look for a probe again; and up to when the numbers of threads are out of date. */
	u64 next_choice, finished;
	struct trace_entry *stalls;
	int nr_stalls;
};

static void remove_breakpoint(struct probe *probe)
{
	if (probe->page != MAP_FAILED)
		munmap(probe->page, MAPPED_SIZE);
	close(probe->fd);
	probe->page = NULL;
}

/*
 * It needs no privilege, sends no signal, and stops by itself whatever becomes of perf. Each burst
 * needs an event of its own: one that has used up its PERF_EVENT_IOC_REFRESH accepts another, and
 * then traps without end and records nothing. Returns 0 or an errno.
 */
static int set_breakpoint(struct probe *probe)
{
	struct perf_event_attr attr = {
		.type = PERF_TYPE_BREAKPOINT,
		.size = sizeof(attr),
		.bp_type = HW_BREAKPOINT_X,
		.bp_addr = probe->sighting.start + probe->function->insns.at[probe->at].offset,
		.bp_len = sizeof(long),
		.sample_period = 1,
		.sample_type = PERF_SAMPLE_TIME | PERF_SAMPLE_REGS_USER,
		.sample_regs_user = unwinder__registers(),
		.disabled = 1,
		.exclude_kernel = 1,
		.exclude_hv = 1,
		.use_clockid = 1,
		.clockid = CLOCK_MONOTONIC,
	};
	int err;

	probe->fd = sys_perf_event_open(&attr, probe->sighting.tid, -1, -1, PERF_FLAG_FD_CLOEXEC);
	if (probe->fd < 0)
		return errno;
	probe->page = mmap(NULL, MAPPED_SIZE, PROT_READ | PROT_WRITE, MAP_SHARED, probe->fd, 0);
	if (probe->page != MAP_FAILED && !ioctl(probe->fd, PERF_EVENT_IOC_REFRESH, probe->wanted))
		return 0;
	err = errno;
	remove_breakpoint(probe);
	return err;
}

struct probes *probes__new(struct trace *trace, struct unwinder *unwinder, enum probing probing)
{
	struct probes *probes = must_alloc(1, sizeof(*probes));

	probes->trace = trace;
	probes->code.stacks = trace->stacks;
	probes->unwinder = unwinder;
	probes->probing = probing;
	probes->caches = caches__read();
	probes->cost = USUAL_COST;
	return probes;
}

void probes__delete(struct probes *probes)
{
	if (!probes)
		return;
	if (probes->probe.page)
		remove_breakpoint(&probes->probe);
	code__exit(&probes->code);
	free(probes->stalls);
	free(probes);
}

void probes__be_brief(struct probes *probes)
{
	if (probes->probing == PROBING__FULL)
		probes->probing = PROBING__BRIEF;
}

static void add_access(struct probes *probes, struct function *function, int at,
		       const struct sighting *sighting, u64 address, bool in_burst)
{
	struct passes *passes = &function->facts[at].accesses;
	struct access *access;

	if (passes->nr_accesses == MAX_ACCESSES) {
		passes->nr_accesses /= 2;
		memcpy(passes->accesses, passes->accesses + passes->nr_accesses,
		       passes->nr_accesses * sizeof(*access));
	}
	access = array__add(passes->accesses, passes->nr_accesses);
	*access = (struct access){
		.address = address,
		.time = sighting->time,
		.pid = sighting->pid,
		.tid = sighting->tid,
		.writes = function__writes(function, at),
		.in_parallel = sighting->in_parallel,
		.in_burst = in_burst,
	};
	if (is_hot(function->facts[at].samples, probes->samples))
		access->variable = unwinder__variable(probes->unwinder, sighting->pid, address);
}

void probes__sample(struct probes *probes, const struct thread_sample *sample,
		    const struct trace_entry *event)
{
	struct regs_dump regs = { .mask = unwinder__registers(), .regs = (u64 *)sample->regs };
	const struct trace_entry *last = &probes->last;
	struct sighting sighting = {
		.time = sample->time,
		.pid = sample->pid,
		.tid = sample->tid,
		.thread = event->thread,
		.in_parallel = event->thread != last->thread && event->cpu != last->cpu &&
			       event->time < last->time + 2 * probes->trace->period,
	};
	struct place place = code__find(&probes->code, event->stack), call;
	struct function *function = place.function;
	struct probe *probe = &probes->probe;
	enum instruction_kind kind;
	struct facts *facts;
	u64 address;

	probes->last = *event;
	if (sample->tid == probe->sighting.tid && sample->time > probe->set &&
	    sample->time < probe->end) {
		probe->samples++;
		if (place.function == probe->function && place.at == probe->at)
			return;
	}
	if (!probes->samples++)
		probes->first = sample->time;
	if (!function || !sample->regs ||
	    perf_reg_value(&address, &regs, perf_arch_reg_ip(EM_HOST)))
		return;

	sighting.start = address - stacks__frame(probes->code.stacks, event->stack)->address +
			 function->start;
	kind = instructions__waited_for(&function->insns, &place.at);
	facts = place__count_sample(place, sample->time);
	if (facts) {
		facts->samples++;
		facts->sighting = sighting;
	}
	if (facts && kind != INSTRUCTION__AFTER_JUMP && function->insns.at[place.at].has_address &&
	    function__keeps_address(function, place.at) &&
	    instruction__address(&function->insns.at[place.at], &regs, sighting.start, &address))
		add_access(probes, function, place.at, &sighting, address, false);

	call = code__find_call(&probes->code, event->stack, place.at);
	facts = place__count_sample(call, sample->time);
	if (!facts)
		return;
	facts->entries++;
	sighting.start += call.function->start - function->start;
	/* Where another module is in this process, only a sample of its own says. */
	if (call.function->module == function->module)
		facts->sighting = sighting;
	else if (call.at + 1 < call.function->insns.nr)
		facts->sighting = facts[1].sighting;
}

/* Is it of this phase of the program, and of a thread that is still known? */
static bool is_recent(const struct probes *probes, u64 time, u64 now)
{
	return time > probes->finished && time + PATIENCE + 8 * probes->trace->period >= now;
}

/* The samples that a burst of this instruction might explain. */
static int at_stake(struct probes *probes, struct probe *probe)
{
	const struct function *function = probe->function;
	const struct facts *facts = &function->facts[probe->at];
	char evidence[EVIDENCE_SIZE];

	if (probe->of_outcomes)
		return function__landings(function, probe->at, &probe->sighting);
	probe->sighting = facts->sighting;
	if (!function->insns.at[probe->at].has_address || !is_hot(facts->samples, probes->samples))
		return 0;
	if (function__keeps_address(function, probe->at) &&
	    passes__miss(&facts->accesses, &probes->caches, evidence) == WHY__COMPUTING)
		return 0;
	return facts->samples;
}

/* The hottest instruction that still runs, unless it has had its turn. */
static bool choose(struct probes *probes, u64 now, struct probe *best)
{
	double most = 0;

	for (struct function *f = probes->code.functions; f; f = f->next) {
		if (!is_hot(f->samples, probes->samples) || !is_recent(probes, f->seen, now))
			continue;
		for (int i = 0; i < 2 * f->insns.nr; i++) {
			struct facts *facts = &f->facts[i / 2];
			struct probe probe;
			int samples, turn;

			if (i % 2 ? f->insns.at[i / 2].flow == FLOW__NEXT : !facts->samples)
				continue;
			probe = (struct probe){ .function = f, .at = i / 2, .of_outcomes = i % 2 };
			probe.passes = probe.of_outcomes ? &facts->outcomes : &facts->accesses;
			/* Ever longer pauses spread its bursts over a run of any length. */
			if (now - probe.passes->last_try < (now - probes->first) / 8)
				continue;
			samples = at_stake(probes, &probe);
			turn = probe.passes->tries + 1;
			if (!is_hot(samples, probes->samples) || samples <= most * turn * turn ||
			    !is_recent(probes, probe.sighting.time, now))
				continue;
			most = (double)samples / turn / turn;
			*best = probe;
			best->wanted = turn > 1 ? MAX_PASSES : MAX_PASSES / 2;
		}
	}
	return most > 0;
}

static void start_burst(struct probes *probes, struct probe *probe, u64 now)
{
	int err;

	if (probes->probing == PROBING__BRIEF)
		probe->wanted = min_t(u64, probe->wanted, BRIEF_BURST / probes->cost);
	probe->passes->last_try = now;
	probe->set = now;
	probe->end = UINT64_MAX;
	err = set_breakpoint(probe);
	if (!err)
		probes->probe = *probe;
	else if (err != ESRCH)
		probes->trace->no_probes = err;
}

/* The address or outcome of one pass. */
static bool value_of(const struct probe *probe, struct pass *pass, u64 *value)
{
	struct regs_dump regs = { .mask = unwinder__registers(), .regs = pass->regs };
	const struct instruction *insn = &probe->function->insns.at[probe->at];

	if (probe->of_outcomes && !insn->is_indirect) {
		*value = instruction__is_taken(insn, &regs);
		return true;
	}
	if (!instruction__address(insn, &regs, probe->sighting.start, value))
		return false;
	if (!probe->of_outcomes)
		return true;
	/* It is read a moment late, but tables of functions seldom change. */
	if (insn->has_address && !process__read(probe->sighting.tid, *value, value, sizeof(*value)))
		return false;
	*value -= probe->sighting.start;
	return true;
}

/* Note the time that passes at these @times took: as one stall while they follow closely. */
static void add_stalls(struct probes *probes, const u64 *times, int nr)
{
	u64 least = LONGEST_COST, sum = 0;
	struct trace_entry *stall = NULL;
	int close = 0;

	for (int i = 1; i < nr; i++)
		least = min(least, times[i] - times[i - 1]);
	for (int i = 0; i < nr; i++) {
		u64 cost = probes->cost;

		if (i && times[i] - times[i - 1] < min_t(u64, 4 * least, LONGEST_COST)) {
			cost = times[i] - times[i - 1];
			sum += cost;
			close++;
		} else {
			stall = array__add(probes->stalls, probes->nr_stalls);
			stall->type = TRACE__PROBED;
			stall->thread = probes->probe.sighting.thread;
			stall->cpu = -1;
		}
		stall->time = times[i];
		stall->value += cost;
		probes->spent += cost;
	}
	if (close >= 16)
		probes->cost = max_t(u64, sum / close, 1);
}

static void end_burst(struct probes *probes)
{
	struct probe *probe = &probes->probe;
	struct function *function = probe->function;
	struct passes *passes = probe->passes;
	struct burst burst = {};
	u64 times[MAX_PASSES];
	struct pass *pass;
	bool whole = true;

	ioctl(probe->fd, PERF_EVENT_IOC_DISABLE, 0);
	for (u64 at = 0; at < ring_buffer_read_head(probe->page); at += pass->header.size) {
		pass = (void *)probe->page + page_size + at;
		if (pass->header.type != PERF_RECORD_SAMPLE || pass->header.size != PASS_SIZE ||
		    burst.nr == MAX_PASSES)
			continue;
		times[burst.nr] = pass->time;
		whole &= value_of(probe, pass, &burst.values[burst.nr++]);
	}
	remove_breakpoint(probe);
	/* On a busy machine the thread may not have run at all, which says nothing of this code. */
	passes->tries += burst.nr || probe->samples;
	add_stalls(probes, times, burst.nr);
	probe->end = burst.nr ? times[burst.nr - 1] + probes->cost : probe->set;
	pr_debug2("probe: %d %s at %s+%#" PRIx64 ", %" PRIu64 " ns each\n", burst.nr,
		  probe->of_outcomes ? "outcomes" : "addresses", function->module->name,
		  function->start + function->insns.at[probe->at].offset, probes->cost);
	if (!burst.nr)
		return;
	probes->next_choice = 0;
	/* An empty burst says that it does run. */
	if (!whole)
		burst.nr = 0;
	if (passes->nr_bursts < MAX_BURSTS)
		*array__add(passes->bursts, passes->nr_bursts) = burst;
	else
		passes->bursts[passes->tries % MAX_BURSTS] = burst;
	if (probe->of_outcomes || function__keeps_address(function, probe->at))
		return;
	for (int i = 0; i < burst.nr; i += 16)
		add_access(probes, function, probe->at, &probe->sighting, burst.values[i], true);
}

u64 probes__step(struct probes *probes, u64 now)
{
	double run = now - probes->first;
	/* What they may have taken by now: that share at first, and then less and less. */
	double allowed = MAX_TIME * run / (run + MAX_TIME / MAX_SHARE);
	struct probe probe;

	if (probes->probe.page) {
		if (ring_buffer_read_head(probes->probe.page) < probes->probe.wanted * PASS_SIZE &&
		    probes->probe.samples < MAX_WAIT && now < probes->probe.set + PATIENCE)
			return 2 * NSEC_PER_MSEC;
		end_burst(probes);
	}
	if (probes->probing == PROBING__NONE || probes->trace->no_probes ||
	    !is_recent(probes, probes->last.time, now))
		return 0;
	if (probes->spent + MAX_PASSES * probes->cost > allowed)
		return PATIENCE / 4;
	if (now < probes->next_choice)
		return probes->next_choice - now;
	/* Choosing takes time, so only a burst that has seen something is followed at once. */
	probes->next_choice = now + PATIENCE / 2;
	if (!choose(probes, now, &probe))
		return PATIENCE / 2;
	start_burst(probes, &probe, now);
	return 2 * NSEC_PER_MSEC;
}

void probes__finish(struct probes *probes)
{
	struct trace *trace = probes->trace;
	struct trace_entry *events = trace->events;
	int *moved = must_alloc(stacks__nr(trace->stacks) + 1, sizeof(*moved));
	int nr = trace->nr_events, next = 0;

	if (probes->probe.page)
		end_burst(probes);
	functions__judge(probes->code.functions, probes->samples, &probes->caches, trace->stacks);
	trace->events = NULL;
	trace->nr_events = 0;
	for (int i = 0; i < nr; i++) {
		struct trace_entry *event = &events[i];
		const struct trace_entry *stall;

		while (next < probes->nr_stalls && probes->stalls[next].time < event->time)
			trace__add(trace, &probes->stalls[next++]);
		stall = next < probes->nr_stalls ? &probes->stalls[next] : NULL;
		if (event->type == TRACE__SAMPLE && stall && stall->thread == event->thread &&
		    event->time > stall->time - stall->value)
			continue;
		if (event->type == TRACE__SAMPLE && event->kind == SAMPLE__USER) {
			if (!moved[event->stack])
				moved[event->stack] = code__blame(&probes->code, event->stack);
			event->stack = moved[event->stack];
		}
		trace__add(trace, event);
	}
	for (; next < probes->nr_stalls && probes->stalls[next].time <= trace->end; next++)
		trace__add(trace, &probes->stalls[next]);
	probes->nr_stalls = 0;
	probes->finished = probes->last.time;
	stacks__name(trace->stacks);
	free(moved);
	free(events);
}
