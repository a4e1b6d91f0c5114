// SPDX-License-Identifier: GPL-2.0
#include "analysis/tree/wall-clock.h"

#include <linux/kernel.h>
#include <linux/time64.h>

#include "analysis/base/alloc.h"
#include "analysis/core/result.h"

/* In percent of the elapsed time. A node under it is not worth anybody's day. */
#define THRESHOLD	10
/* In points: the shares are this accurate, so a smaller lead decides nothing. */
#define TOO_CLOSE	2.0

static const struct {
	const char *name;
	int parent;
	const char *description, *hint;
} nodes[WALL__NR_NODES] = {
	[WALL__RUNNING] = {
		"wall_running", -1, "Its threads were on a CPU.",
		"Do less work, or spread it over more threads."
	},
	[WALL__USER] = {
		"wall_user", WALL__RUNNING, "It ran its own code and that of its libraries.",
		"Find the hottest lines, and do less there or spread it over more threads."
	},
	[WALL__KERNEL] = {
		"wall_kernel", WALL__RUNNING,
		"The kernel worked for it: system calls, page faults, starting and ending processes.",
		"Make fewer and larger system calls, reuse memory instead of mapping it anew, and start fewer processes."
	},
	[WALL__RUNNABLE] = {
		"wall_runnable", -1, "Its threads were ready to run, and had no CPU.",
		"Other work has the CPUs. Move that or this elsewhere, allow it more CPUs, or raise its priority."
	},
	[WALL__THROTTLED] = {
		"wall_throttled", WALL__RUNNABLE, "Its cgroup had used up its quota of CPU time.",
		"Raise the container's CPU limit (cpu.max, or cpu.cfs_quota_us), or use less CPU time."
	},
	[WALL__BLOCKED] = {
		"wall_blocked", -1, "It waited for something other than its own threads.",
		"Find the calls that wait, and overlap them with other work."
	},
	[WALL__SLEEP] = {
		"wall_sleep", WALL__BLOCKED,
		"It waited for a timer: a sleep, or a wait that ran to its timeout.",
		"Wait for the event itself instead of polling for it, and shorten delays and back-offs."
	},
	[WALL__LOCK] = {
		"wall_lock", WALL__BLOCKED,
		"It waited for a lock or a semaphore that none of the measured threads released.",
		"Find who holds it (lslocks shows locks on files), and have it held for less time."
	},
	[WALL__DISK] = {
		"wall_disk", WALL__BLOCKED, "It waited for storage: reads, writes or fsync().",
		"Sync less often, as in one transaction for many writes; read ahead, and in larger pieces."
	},
	[WALL__PEER] = {
		"wall_peer", WALL__BLOCKED,
		"It waited for whoever is at the other end of a pipe, a socket or a terminal.",
		"Measure that other side. Make fewer round trips, or have several under way at once. If it waits there for requests, it is idle and not slow."
	},
};

const char *wall_clock__name(enum wall_time node)
{
	return nodes[node].name;
}

static int time_of(struct metrics *m, enum wall_time time)
{
	int event = readings__wall_event(m->r, time);

	if (event < 0)
		return metrics__operand(m, OPERAND__MISSING, -1, 1, wall_time__label(time));
	return metrics__operand(m, OPERAND__COUNT, event, 1, NULL);
}

static int share_of(struct metrics *m, enum wall_time time)
{
	struct formulas *f = &m->formulas;
	int whole, part = time_of(m, time);

	/* A sum of intervals has these two only from those that had samples enough. */
	if (time == WALL__USER || time == WALL__KERNEL) {
		whole = formulas__binary(f, EXPR_OP__ADD, time_of(m, WALL__USER),
					 time_of(m, WALL__KERNEL));
		part = formulas__binary(f, EXPR_OP__D_RATIO, part, whole);
		return formulas__binary(f, EXPR_OP__MUL, part, share_of(m, WALL__RUNNING));
	}
	whole = formulas__binary(f, EXPR_OP__ADD, time_of(m, WALL__RUNNING),
				 time_of(m, WALL__RUNNABLE));
	whole = formulas__binary(f, EXPR_OP__ADD, whole, time_of(m, WALL__BLOCKED));
	return formulas__binary(f, EXPR_OP__DIV, part, whole);
}

static void add_node(struct topdown_tree *tree, struct metrics *m, enum wall_time time)
{
	struct metric metric = {
		.origin = METRIC__WALL,
		.name = must_strdup(nodes[time].name),
		.unit = must_strdup("%"),
		.title = must_printf("%%  %s", nodes[time].name),
		.scale = 100,
		.value = share_of(m, time),
		.event = -1,
		.percent = true,
		.level = nodes[time].parent < 0 ? 1 : 2,
		.domain = "time",
		.pmu = "",
		.cgroup = "",
	};
	struct topdown_node *node = array__add(tree->nodes, tree->nr_nodes);

	metric.threshold = formulas__binary(&m->formulas, EXPR_OP__GT, metric.value,
					    formulas__constant(&m->formulas, THRESHOLD / 100.0));
	node->metric = metrics__add(m, metric);
	node->parent = nodes[time].parent;
	node->description = nodes[time].description;
	node->has_children = node->parent < 0;
	node->lacks = metric__lacks(m, &m->items[node->metric]);
}

struct topdown *wall_clock__new(struct stat_result *result)
{
	struct topdown_tree tree = { .binder = { .m = &result->metrics, .pmu = "", .cgroup = "" } };
	struct topdown *wall;

	if (readings__wall_event(&result->readings, WALL__RUNNING) < 0)
		return NULL;
	tree.outcomes = must_alloc(result->readings.nr_scopes + 1, sizeof(*tree.outcomes));
	for (int time = 0; time < WALL__NR_NODES; time++)
		add_node(&tree, &result->metrics, time);
	wall = must_alloc(1, sizeof(*wall));
	*wall = (struct topdown){ .result = result, .level = 2 };
	*array__add(wall->trees, wall->nr_trees) = tree;
	return wall;
}

/* The node with the most time among a parent's children, leaving out @except; or -1. */
static int largest(const double *ns, int parent, int except)
{
	int most = -1;

	for (int node = 0; node < WALL__NR_NODES; node++) {
		if (nodes[node].parent != parent || node == except || !(ns[node] > 0))
			continue;
		if (most < 0 || ns[node] > ns[most])
			most = node;
	}
	return most;
}

static void choose(struct topdown_outcome *outcome, const double *ns, int node, double elapsed)
{
	int second = largest(ns, nodes[node].parent, node);

	outcome->bottleneck = node;
	if (outcome->runner_up < 0 && second >= 0 &&
	    ns[node] - ns[second] < elapsed * TOO_CLOSE / 100)
		outcome->runner_up = second;
}

static void find_bottleneck(const struct wall_times *times, struct topdown_outcome *outcome)
{
	double elapsed = wall_times__elapsed(times), rest;
	struct wall_times own = *times;
	int node, child;

	/* Threads that queue behind each other would not, if they had less to run. */
	own.ns[WALL__RUNNING] += fmax(times->ns[WALL__QUEUED], 0);
	own.ns[WALL__RUNNABLE] -= fmax(times->ns[WALL__QUEUED], 0);
	node = largest(own.ns, -1, -1);
	if (node < 0 || (node == WALL__BLOCKED && wall_times__are_idle(times)))
		return;
	choose(outcome, own.ns, node, elapsed);

	/* A child has to be larger than what no child explains. */
	child = largest(own.ns, node, -1);
	rest = fmin(own.ns[node], times->ns[node]);
	for (int i = 0; i < WALL__NR_NODES; i++) {
		if (nodes[i].parent == node)
			rest -= fmax(own.ns[i], 0);
	}
	if (child >= 0 && own.ns[child] >= rest)
		choose(outcome, own.ns, child, elapsed);
}

/* With records of more than this part of the time lost, a share may be off by over 5 points. */
#define MAX_LOST 0.05

static enum verdict lost_verdict(const struct wall_times *times)
{
	if (times->ns[WALL__LOST] > MAX_LOST * wall_times__elapsed(times))
		return VERDICT__SUSPECT;
	return VERDICT__OK;
}

/* Of the elapsed time or the CPU time, whichever is more: threads bear the cost side by side. */
#define MAX_OVERHEAD 0.10

/* By how much recording slowed the program, as a part of what it would have taken. */
static double slowdown(const struct wall_times *times)
{
	double whole = fmax(wall_times__elapsed(times), times->ns[WALL__ON_CPU]);

	return times->ns[WALL__OVERHEAD] / fmax(whole - times->ns[WALL__OVERHEAD], whole / 10);
}

bool wall_times__are_perturbed(const struct wall_times *times)
{
	return slowdown(times) > MAX_OVERHEAD;
}

void wall_clock__judge(const struct topdown_tree *tree, int scope)
{
	struct topdown_outcome *outcome = &tree->outcomes[scope];
	struct wall_times times;
	double elapsed;

	readings__get_wall_times(tree->binder.m->r, scope, &times);
	elapsed = wall_times__elapsed(&times);
	for (int node = 0; node < tree->nr_nodes; node++) {
		struct metric_value *value = topdown__value(tree, node, scope);

		value->verdict = value->verdict ?: lost_verdict(&times);
		if (!value->verdict && wall_times__are_perturbed(&times))
			value->verdict = VERDICT__SUSPECT;
	}
	*outcome = (struct topdown_outcome){
		.verdict = topdown__value(tree, WALL__RUNNING, scope)->verdict,
		.bottleneck = -1, .runner_up = -1, .rest = NAN,
		.cycles = elapsed, .instructions = NAN, .slots = NAN, .time = 1,
		.cpus_utilized = times.ns[WALL__ON_CPU] / elapsed, .ghz = NAN, .kernel = NAN,
	};
	if (outcome->verdict < VERDICT__INVALID)
		find_bottleneck(&times, outcome);
}

/* A mutex matters from this mean number of waiters, and from this many for each thread that ran. */
#define MIN_WAITERS	0.1
/* Less than this part of the elapsed time is not worth a note. */
#define MIN_NOTED	0.05
/* With more than this part, the bottleneck may hang on it. */
#define MIN_GUESSED	0.25

/* @lock is WALL__ON_MUTEX or WALL__ON_GIL. */
static bool contends(const struct wall_times *times, enum wall_time lock)
{
	return times->ns[lock] >
	       MIN_WAITERS * fmax(wall_times__elapsed(times), times->ns[WALL__ON_CPU]);
}

/* If it mostly waits, or its threads queue for a lock, that is why few of them run. */
static bool is_serial(const struct wall_times *times)
{
	return times->ns[WALL__SERIAL] > 0 && !contends(times, WALL__ON_MUTEX) &&
	       !contends(times, WALL__ON_GIL) &&
	       times->ns[WALL__BLOCKED] < wall_times__elapsed(times) / 2;
}

void wall_clock__report(struct stat_result *result)
{
	struct findings *findings = &result->findings;
	struct wall_times times;
	const double *ns = times.ns;
	double elapsed;

	readings__get_wall_times(&result->readings, 0, &times);
	elapsed = wall_times__elapsed(&times);
	if (contends(&times, WALL__ON_GIL))
		findings__report(findings, CHECK__LOCK_CONTENTION, VERDICT__OK,
				 "on average %.1f of its threads waited for the interpreter's global lock, while %.1f ran. Use processes instead",
				 ns[WALL__ON_GIL] / elapsed, ns[WALL__ON_CPU] / elapsed);
	else if (contends(&times, WALL__ON_MUTEX))
		findings__report(findings, CHECK__LOCK_CONTENTION, VERDICT__OK,
				 "on average %.1f of its threads waited for a mutex that another held, while %.1f ran. Hold it for less time, or split it",
				 ns[WALL__ON_MUTEX] / elapsed, ns[WALL__ON_CPU] / elapsed);
	if (is_serial(&times))
		findings__report(findings, CHECK__SERIAL, VERDICT__OK,
				 "for %.0f %% of the time, and longest from %.2f to %.2f seconds, %.1f of a possible %.0f threads ran",
				 100 * fmin(ns[WALL__SERIAL] / elapsed, 1),
				 ns[WALL__SERIAL_START] / NSEC_PER_SEC,
				 ns[WALL__SERIAL_END] / NSEC_PER_SEC,
				 ns[WALL__SERIAL_ON_CPU] / ns[WALL__SERIAL],
				 ns[WALL__SERIAL_THREADS] / ns[WALL__SERIAL]);
	if (ns[WALL__GUESSED] > MIN_GUESSED * elapsed && !(ns[WALL__POLLED] > 0))
		findings__report(findings, CHECK__WAKER_GUESSED, VERDICT__OK,
				 "%.0f %% of the time is charged by a guess at which thread woke which",
				 100 * ns[WALL__GUESSED] / elapsed);
	if (ns[WALL__THINNED] > 0)
		findings__report(findings, CHECK__THINNED, VERDICT__OK,
				 "it had more switches or samples than perf keeps");
	if (wall_times__are_perturbed(&times))
		findings__report(findings, CHECK__PERTURBED, VERDICT__SUSPECT,
				 "to record its switches slowed it by about %.0f %%",
				 100 * slowdown(&times));
	if (wall_times__are_idle(&times))
		findings__report(findings, CHECK__IDLE, VERDICT__OK,
				 "for %.0f %% of the time it waited for requests or input",
				 100 * ns[WALL__IDLE] / elapsed);
	if (ns[WALL__HIDDEN] > MIN_NOTED * elapsed)
		findings__report(findings, CHECK__HIDDEN_WAITS, VERDICT__OK,
				 "for %.0f %% of the time, /proc would not say what it waited for",
				 100 * ns[WALL__HIDDEN] / elapsed);
	if (ns[WALL__POLLED] > 0)
		findings__report(findings, CHECK__NO_SWITCHES, VERDICT__OK,
				 "perf could not follow its switches, so these are estimates from /proc, which misses short threads and who wakes whom");
	if (ns[WALL__STOLEN] > MIN_NOTED * elapsed)
		findings__report(findings, CHECK__STOLEN_TIME, VERDICT__OK,
				 "the hypervisor took about %.0f %% of the elapsed time, which counts as running",
				 100 * ns[WALL__STOLEN] / elapsed);
	if (ns[WALL__LOST] > 0)
		findings__report(findings, CHECK__LOST_SWITCHES, lost_verdict(&times),
				 "records of switches were lost for %.1f %% of the time",
				 100 * fmin(ns[WALL__LOST] / elapsed, 1));
}

enum wall_queue wall_times__queue(const struct wall_times *times)
{
	double saturated = fmax(times->ns[WALL__SATURATED], 0);
	double waiting = times->ns[WALL__RUNNABLE] - times->ns[WALL__THROTTLED] + saturated;

	if (!(waiting > wall_times__elapsed(times) * THRESHOLD / 100) ||
	    isnan(times->ns[WALL__QUEUED]))
		return WALL_QUEUE__NONE;
	if (times->ns[WALL__QUEUED] + saturated > waiting / 2)
		return WALL_QUEUE__OWN;
	return WALL_QUEUE__OTHERS;
}

/* The one place where advice is chosen, so that it never goes against a finding. */
const char *wall_clock__hint(const struct wall_times *times, enum wall_time node, bool no_locks)
{
	if (node != WALL__RUNNING && node != WALL__USER)
		return nodes[node].hint;
	if (contends(times, WALL__ON_GIL))
		return "The interpreter runs one thread at a time: do less, or use processes.";
	if (contends(times, WALL__ON_MUTEX) && no_locks)
		return "Find the hottest lines, and do less there. The lock hardly holds it up.";
	if (contends(times, WALL__ON_MUTEX))
		return "Find the lines that run while the lock is held, and do less there.";
	if (wall_times__queue(times) == WALL_QUEUE__OWN)
		return "Find the hottest lines, and do less there; or give it more CPUs.";
	if (is_serial(times))
		return "Find what runs alone, and do less there or divide it among the threads.";
	return nodes[node].hint;
}
