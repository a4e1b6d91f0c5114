// SPDX-License-Identifier: GPL-2.0
/* A pattern says what could be slow. It is the cause only if the samples are where that costs. */
#include <linux/kernel.h>

#include "analysis/base/alloc.h"
#include "analysis/probes/function.h"
#include "analysis/symbols/stacks.h"
#include "cacheline.h"
#include "env.h"
#include "header.h"

/* In instructions. */
#define LONGEST_SPIN 24

/* Move @i, from -1, through the loop that has instruction @at, but not the loops within that. */
static bool next_in_loop(const struct function *function, int at, int *i)
{
	const struct facts *own = &function->facts[at];

	for (*i = max(*i + 1, own->first); *i <= own->last; ++*i) {
		if (function->facts[*i].first == own->first &&
		    function->facts[*i].last == own->last)
			return true;
	}
	return false;
}

/* The @function at hand; and the samples and the accesses of all. @stacks gets the sentences. */
struct judge {
	struct function *function;
	int total;
	struct passes all;
	const struct caches *caches;
	struct stacks *stacks;
};

static void blame(struct judge *judge, int at, enum why why, const char *evidence)
{
	judge->function->facts[at].why = why;
	judge->function->facts[at].evidence = stacks__string(judge->stacks, evidence);
}

/* A miss that other work hides costs nothing: the samples have to pile up on those that miss. */
static bool stands_out(const struct function *function, int at)
{
	int samples = 0, missed = 0, length = 0;

	for (int i = -1; next_in_loop(function, at, &i);) {
		samples += function->facts[i].samples;
		if (function->facts[i].why == WHY__CACHE_MISSES)
			missed += function->facts[i].samples;
		length++;
	}
	return 6 * missed >= samples || function->facts[at].samples * length >= 4 * samples;
}

/* How the loop goes from one address of this access to the next. */
static void describe_walk(struct function *function, int at)
{
	const struct instruction *insns = function->insns.at;
	struct facts *facts = &function->facts[at];
	s64 low = insns[at].operand.offset, high = low;
	u32 inputs = instruction__inputs(&insns[at]);

	facts->accesses.is_stepped = true;
	facts->accesses.bytes_used = 0;
	for (int i = facts->first; i <= facts->last; i++) {
		if (insns[i].results & inputs && !insns[i].is_step)
			facts->accesses.is_stepped = false;
		if (!insns[i].has_address || instruction__inputs(&insns[i]) != inputs)
			continue;
		facts->accesses.bytes_used += insns[i].width;
		low = min_t(s64, low, insns[i].operand.offset);
		high = max_t(s64, high, insns[i].operand.offset);
	}
	facts->accesses.span = high - low;
}

static void judge_access(struct judge *judge, int at)
{
	struct facts *facts = &judge->function->facts[at];
	char evidence[EVIDENCE_SIZE];
	enum why shared, missed;

	describe_walk(judge->function, at);
	shared = passes__share(&facts->accesses, &judge->all, judge->caches, evidence);
	if (shared != WHY__UNKNOWN && shared != WHY__COMPUTING) {
		blame(judge, at, shared, evidence);
		return;
	}
	missed = passes__miss(&facts->accesses, judge->caches, evidence);
	if (missed == WHY__CACHE_MISSES)
		blame(judge, at, missed, evidence);
	facts->in_doubt = shared != WHY__COMPUTING || missed != WHY__COMPUTING;
}

/* Why the loop that has this instruction does nothing but wait; or NULL. */
static const char *spins(const struct function *function, int at)
{
	const struct instruction *insns = function->insns.at;
	const struct facts *facts = &function->facts[at];
	bool pauses = insns[at].is_pause, works = false;
	u32 inputs = 0, results = 0;
	int loads = 0;

	if (insns[facts->last].target != facts->first || facts->last - facts->first > LONGEST_SPIN)
		return NULL;
	for (int i = facts->first; i <= facts->last; i++) {
		/* A lock that is free is taken in a loop whose pause never runs. */
		pauses |= insns[i].is_pause && 4 * function->facts[i].samples >= facts->samples;
		results |= insns[i].results;
		if (insns[i].flow == FLOW__CALL || insns[i].is_indirect || insns[i].width > 8) {
			works = true;
		} else if (insns[i].kind == INSTRUCTION__LOAD && insns[i].has_address) {
			inputs |= instruction__inputs(&insns[i]);
			loads++;
		} else if (!insns[i].is_idle && insns[i].flow == FLOW__NEXT) {
			works = true;
		}
	}
	if (pauses)
		return "This loop pauses the CPU, while it waits for another thread.";
	if (loads && !works && !(inputs & results))
		return "This loop only reads the same memory, until another thread changes it.";
	return NULL;
}

static void judge_instruction(struct judge *judge, int at)
{
	const struct instruction *insn = &judge->function->insns.at[at];
	struct facts *facts = &judge->function->facts[at];
	const char *spinning = spins(judge->function, at);

	if (spinning) {
		blame(judge, at, WHY__SPINNING, spinning);
		return;
	}
	/* A push, or a local variable, has no address to speak of. A string may be of any size. */
	facts->in_doubt = insn->has_address || insn->repeats || insn->kind == INSTRUCTION__SYSCALL;
	if (insn->has_address && is_hot(facts->samples, judge->total))
		judge_access(judge, at);
	facts->why = function__why(judge->function, at, &facts->evidence);
}

/*
 * A branch that seldom runs may lead into a hot loop, and one that follows from an earlier branch
 * looks random by itself. If it is the branch that costs, samples land on each side that it is
 * mispredicted to: any but one that it mostly takes.
 */
static bool lands_on_both_sides(const struct function *function, int at, int landings)
{
	const struct passes *outcomes = &function->facts[at].outcomes;
	int passes[2] = {};

	for (int b = 0; b < outcomes->nr_bursts; b++) {
		for (int i = 0; i < outcomes->bursts[b].nr; i++)
			passes[!!outcomes->bursts[b].values[i]]++;
	}
	for (int taken = 0; taken < 2; taken++) {
		int side = taken ? function->insns.at[at].target : at + 1;

		if (passes[taken] < 2 * passes[!taken] &&
		    8 * function__landings_at(function, side) < landings)
			return false;
	}
	return true;
}

/* Of the samples that were reached, those that have no cause of their own. */
static int unexplained(const struct reached *reached, const struct function *function, int limit)
{
	int samples = 0;

	for (int i = 0; i < reached->nr && reached->distance[i] < limit; i++) {
		const struct facts *facts = &function->facts[reached->at[i]];

		samples += facts->entries;
		if (!facts->why || facts->why == WHY__MISPREDICTED)
			samples += facts->samples;
	}
	return samples;
}

static void judge_branch(struct judge *judge, int at)
{
	struct function *function = judge->function;
	const struct instruction *insn = &function->insns.at[at];
	const char *what = insn->flow == FLOW__CALL ? "call" : "jump";
	struct facts *own = &function->facts[at];
	char evidence[EVIDENCE_SIZE];
	struct reached shadow;
	int landings;
	enum why why;

	why = passes__mispredict(&own->outcomes, insn->is_indirect ? what : "branch", evidence);
	if (why == WHY__COMPUTING)
		return;
	function__reach(function, at, SHADOW, &shadow);
	landings = unexplained(&shadow, function, LANDING);
	/* It may miss too seldom to be the cause, and still too often to be ruled out. */
	for (int i = -1; next_in_loop(function, at, &i);)
		function->facts[i].in_doubt |= why == WHY__MISPREDICTED ||
					       5 * landings > judge->total;
	if (own->why || !is_hot(landings, judge->total) ||
	    8 * landings < unexplained(&shadow, function, SHADOW) ||
	    (!insn->is_indirect && !lands_on_both_sides(function, at, landings)))
		why = WHY__UNKNOWN;
	if (why)
		blame(judge, at, why, evidence);
	for (int i = 0; i < shadow.nr; i++) {
		struct facts *facts = &function->facts[shadow.at[i]];

		if (shadow.distance[i] < LANDING && at >= facts->first && at <= facts->last)
			facts->in_doubt = true;
		if (why && (!facts->why || shadow.at[i] == at) &&
		    (facts->branch < 0 || shadow.distance[i] < facts->distance)) {
			facts->branch = at;
			facts->distance = shadow.distance[i];
		}
	}
}

/* With every other cause ruled out for nearly all of a hot loop's samples, it is the work. */
static void judge_loop(struct judge *judge, int at)
{
	struct function *function = judge->function;
	const struct instruction *insns = function->insns.at;
	int samples = 0, others = 0;
	bool is_scalar = true;
	char evidence[EVIDENCE_SIZE];

	if (function->facts[at].last - function->facts[at].first >= LONGEST_LOOP)
		return;
	for (int i = -1; next_in_loop(function, at, &i);) {
		struct facts *facts = &function->facts[i];

		/* After a call or a return, the cause may be in another function. */
		if (facts->why || facts->branch >= 0 || (i && insns[i - 1].flow == FLOW__CALL) ||
		    (i < LANDING && insns[facts->last].target != facts->first))
			facts->in_doubt = true;
		samples += facts->samples;
		others += facts->in_doubt ? facts->samples : 0;
		is_scalar &= insns[i].width <= sizeof(u64);
	}
	if (!is_hot(samples / 5, judge->total) || 4 * others > samples)
		return;
	scnprintf(evidence, sizeof(evidence),
		  "Its branches are predictable and its data come from the cache%s.",
		  is_scalar ? "; the code is scalar" : "");
	for (int i = -1; next_in_loop(function, at, &i);) {
		if (!function->facts[i].why && function->facts[i].branch < 0)
			blame(judge, i, WHY__COMPUTING, evidence);
	}
}

static void judge_function(struct judge *judge)
{
	struct facts *facts = judge->function->facts;
	int nr = judge->function->insns.nr;

	for (int i = 0; i < nr; i++) {
		blame(judge, i, WHY__UNKNOWN, NULL);
		facts[i].branch = -1;
		if (facts[i].samples)
			judge_instruction(judge, i);
	}
	for (int i = 0; i < nr; i++) {
		if (facts[i].why == WHY__CACHE_MISSES && !stands_out(judge->function, i))
			blame(judge, i, WHY__UNKNOWN, NULL);
	}
	for (int i = 0; i < nr; i++) {
		if (function__landings(judge->function, i, NULL))
			judge_branch(judge, i);
	}
	for (int i = 0; i < nr; i++) {
		if (facts[i].samples && !facts[i].why)
			judge_loop(judge, i);
	}
}

void functions__judge(struct function *functions, int total, const struct caches *caches,
		      struct stacks *stacks)
{
	struct judge judge = { .total = total, .caches = caches, .stacks = stacks };

	for (const struct function *function = functions; function; function = function->next) {
		for (int i = 0; function->facts && i < function->insns.nr; i++) {
			const struct passes *own = &function->facts[i].accesses;

			for (int a = 0; a < own->nr_accesses; a++) {
				if (own->accesses[a].in_parallel)
					*array__add(judge.all.accesses, judge.all.nr_accesses) =
						own->accesses[a];
			}
		}
	}
	for (judge.function = functions; judge.function; judge.function = judge.function->next) {
		if (judge.function->facts)
			judge_function(&judge);
	}
	free(judge.all.accesses);
}

struct caches caches__read(void)
{
	struct caches caches = { .line = cacheline_size() ?: DEFAULT_CACHELINE_SIZE };
	struct cpu_cache_level levels[MAX_CACHE_LVL];
	u32 nr = 0;

	build_caches_for_cpu(0, levels, &nr);
	for (u32 i = 0; i < nr; i++) {
		/* sysfs has it as "512K". */
		u64 size = strtoull(levels[i].size, NULL, 10) * 1024;

		if (levels[i].level == 2)
			caches.second = size;
		caches.last = max(caches.last, size);
		cpu_cache_level__free(&levels[i]);
	}
	return caches;
}
