/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_ANALYSIS_WALL_STATE_H
#define __PERF_ANALYSIS_WALL_STATE_H

#include <linux/list.h>

#include "analysis/wall/engine.h"
#include "hashmap.h"

/*
 * What the files of the engine share. "Stalled" time is that in which no thread could run; its
 * running total is the axis along which waits are measured.
 */

enum thread_state { THREAD__NEW, THREAD__RUNNING, THREAD__READY, THREAD__BLOCKED, THREAD__GONE };

/* Stalled time has the kind of a wait, or one of these. */
enum {
	STALL__WAKING = WAIT__MAX,	/* a wake-up was on its way to another CPU */
	STALL__TEARDOWN,		/* a process was being taken apart, after its exit record */
	STALL__MAX,
};

/* A stretch of stalled time; and in a chain, the index of the one before it, plus 1. */
struct stall {
	struct wall_stretch stretch;
	int kind, before;
};

/**
 * struct chain - The waits that led up to a thread, along its wake-ups.
 * @ns: By kind. They add up to @stalled.
 * @stalled: The stalled time when the thread last could run.
 * @last: If stretches are wanted, the index of the last of them, plus 1.
 */
struct chain {
	double ns[STALL__MAX], stalled;
	int last;
};

/* Waits of like length, that were or were not ended by a thread nearby, tend to have one cause. */
#define WAIT_LENGTHS 8

struct wait_examples {
	u64 cookies[2][WAIT_LENGTHS];
	u8 kinds[2][WAIT_LENGTHS];
};

/**
 * struct wait - The wait that a thread is in, or was in last.
 * @start: When it blocked.
 * @woken: When it could run again, or 0.
 * @deadline: When it times out, or 0.
 * @cookie: Of its poll.
 * @first_stall: The number of the first stall in it.
 * @kind: WAIT__UNKNOWN unless it was polled.
 * @measured: @woken is from schedstat, and not just when it got a CPU.
 * @unresolved: It has yet to be charged.
 */
struct wait {
	u64 start, woken, deadline, cookie, first_stall;
	enum wait_kind kind;
	bool measured, unresolved;
};

struct wall_thread {
	int pid, tid, parent_pid;

	/* As of the last event that was added; see wakes.c. */
	struct {
		enum thread_state state;
		u64 since, blocked_at, deadline;
		u64 entry;		/* the number of its FORK or FOUND in the queue, plus 1 */
		u64 last_open;		/* likewise, of its last switch-in with no wake-up yet */
		s64 delay;		/* how much of schedstat's delay is accounted for */
		bool has_delay, wants_delay, sleeps;
		struct list_head question;
	} ahead;

	/* As of the engine's own time, which is behind. */
	enum thread_state state;
	int cpu;
	u64 since;
	double share_at;		/* the engine's @share at @since */
	u64 busy_at;			/* that of its CPU */
	u64 runs[2][2];			/* its last two times on a CPU, the latest first */
	u64 on_cpu, cpus_seen, unsampled;
	double sampled_share;
	struct wait wait;
	struct chain chain;
	struct wait_examples examples;
	u64 timer_length;		/* of its last wait, if that was for a timer */
	u8 timers;			/* how many of those it has had in a row */
	u8 outside;			/* likewise, waits for a peer that no thread was near */
	bool timed_out, woken_inside;	/* its last futex or poll; its last wait for a peer */
	bool reaped;			/* its exit has woken its parent */
	struct list_head recent, gone;
};

/* Events wait here until schedstat has said when their threads were woken. */
struct backlog {
	struct entry *entries;
	u64 head, tail, latest;
	struct wake *wakes;
	int nr_wakes;
};

/* The stalls that a wait may yet lay claim to, and the sums of those before them; see cover.c. */
#define COVER_RANKS 11

struct cover {
	struct stall *stalls;
	u8 *ranks;
	u64 head, tail;
	struct { u64 from, to; } painted[COVER_RANKS];
	double ns[STALL__MAX];
	struct stall *settled;
	int nr_settled;
};

struct wall_cpu {
	struct wall_thread *thread;
	u64 busy, since;
};

#define THREAD_CACHE 64

struct wall_engine {
	struct wall_setup setup;
	struct hashmap threads;
	struct wall_thread *cached[THREAD_CACHE];	/* some of those, by their numbers */
	struct list_head questions[2];	/* the threads that lead their processes, and the others */
	struct backlog backlog;

	u64 now, cut_at;
	int nr_running, nr_ready, nr_alive, nr_gone, nr_cuts;
	long nr_reads;			/* that a peer has ended since the last cut */
	double share;			/* what a thread that could always run would have got */
	double stalled;
	struct list_head recent;	/* threads, the last to get or leave a CPU first */
	struct list_head gone;		/* those of them that have exited, in that order */
	struct wall_cpu *cpus;
	int nr_cpus;
	struct wall_times times;
	double unsampled;		/* the running time that no sample could fall in */

	/* Since the cgroup was last seen to be throttled. */
	struct {
		double ready;
		u64 cpus;
		int threads;
	} quota;

	struct wait_examples examples;
	bool has_mutex;			/* some poll has found one */
	struct stall *links;
	int nr_links;
	struct wall_thread last_exit;	/* of the root's threads */
	struct cover cover;
};

/* engine.c: take an event in its turn; and a wake-up, with the CPU that the thread then got. */
void wall_engine__apply(struct wall_engine *e, struct wall_thread *t,
			const struct wall_event *event);
void wall_engine__wake(struct wall_engine *e, struct wall_thread *t, u64 time, int cpu);
void wall_engine__divide(struct wall_engine *e, u64 time, bool follow, struct wall_times *times);
void wall_engine__forget(struct wall_engine *e, struct wall_thread *t);

/* chain.c: charge the wait of a thread that got a CPU; note an exit; charge the root's teardown. */
void chain__end_wait(struct wall_engine *e, struct wall_thread *t);
void chain__exit(struct wall_engine *e, struct wall_thread *t);
void chain__end_run(struct wall_engine *e);

/* cover.c: add a stall; claim those of a wait that has ended, or the last @ns; settle them all. */
void cover__add(struct wall_engine *e, u64 start, u64 end);
void cover__claim(struct cover *cover, const struct wall_thread *t, int kind);
void cover__claim_last(struct cover *cover, const struct wall_thread *t, int kind, double ns);
void cover__settle(struct wall_engine *e);
void cover__exit(struct cover *cover);

#endif /* __PERF_ANALYSIS_WALL_STATE_H */
