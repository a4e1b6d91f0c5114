// SPDX-License-Identifier: GPL-2.0
#include "analysis/core/shadow.h"

#include <math.h>
#include <string.h>
#include <linux/kernel.h>

#include "analysis/base/alloc.h"
#include "analysis/core/metrics.h"
#include "util/format.h"

#define SECOND_LINE	0x01	/* printed under the event's first metric */
#define PERCENT		0x02
#define PRECISE		0x04	/* three decimals */
#define NOT_ZERO	0x08	/* 0 means that the counter does not work */
#define STALL		0x10	/* coloured */
#define OR_RATE		0x20	/* if an operand is missing, show a rate instead */

#define FOUR		"(retiring + bad_spec + fe_bound + be_bound)"
#define SLOTS		"(" FOUR " if has_event(four) else slots)"
#define TOTAL		"(total * width)"
#define SPECULATED	"(issued - retired + recovery * width)"

/*
 * The first row for each line whose operands are all there applies. "self" is the event, and
 * the other names are in operand_kinds[]. @names are those of the same ratio in pmu-events.
 */
static const struct shadow_rule {
	enum event_kind kind;
	const char *formula, *unit, *names;
	unsigned int flags;
	int level;
} rules[] = {
	{ EVENT__CLOCK, "self / 1e9 / elapsed", "CPUs utilized", "CPUs_utilized",
	  PRECISE | NOT_ZERO, 0 },
	{ EVENT__CYCLES, "self / clock", "GHz", "cycles_frequency", PRECISE | NOT_ZERO, 0 },
	{ EVENT__INSTRUCTIONS, "self / cycles", "insn per cycle",
	  "insn_per_cycle;tma_info_thread_ipc;ipc", NOT_ZERO, 0 },
	{ EVENT__INSTRUCTIONS, "max(frontend, backend) / self", "stalled cycles per insn",
	  "stalled_cycles_per_instruction", SECOND_LINE | NOT_ZERO, 0 },
	{ EVENT__INSTRUCTIONS, "frontend / self", "stalled cycles per insn",
	  "stalled_cycles_per_instruction", SECOND_LINE | NOT_ZERO, 0 },
	{ EVENT__INSTRUCTIONS, "backend / self", "stalled cycles per insn",
	  "stalled_cycles_per_instruction", SECOND_LINE | NOT_ZERO, 0 },
	{ EVENT__FRONTEND_STALLS, "self / cycles", "frontend cycles idle", "frontend_cycles_idle",
	  PERCENT | NOT_ZERO | STALL, 0 },
	{ EVENT__BACKEND_STALLS, "self / cycles", "backend cycles idle", "backend_cycles_idle",
	  PERCENT | NOT_ZERO | STALL, 0 },
	{ EVENT__BRANCH_MISSES, "self / accesses", "of all branches",
	  "branch_miss_rate;branch_misprediction_ratio", PERCENT, 0 },
	{ EVENT__CACHE_MISSES, "self / accesses", "of all cache refs", "cache_miss_rate",
	  PERCENT, 0 },
	{ EVENT__L1D_MISSES, "self / accesses", "of all L1-dcache accesses", "l1d_miss_rate",
	  PERCENT, 0 },
	{ EVENT__L1I_MISSES, "self / accesses", "of all L1-icache accesses", "l1i_miss_rate",
	  PERCENT, 0 },
	{ EVENT__LLC_MISSES, "self / accesses", "of all LL-cache accesses", "llc_miss_rate",
	  PERCENT, 0 },
	{ EVENT__DTLB_MISSES, "self / accesses", "of all dTLB cache accesses", "dtlb_miss_rate",
	  PERCENT, 0 },
	{ EVENT__ITLB_MISSES, "self / accesses", "of all iTLB cache accesses", "itlb_miss_rate",
	  PERCENT, 0 },
	{ EVENT__RETIRING, "self / " SLOTS, "retiring", "retiring;tma_retiring", PERCENT, 1 },
	{ EVENT__BAD_SPEC, "self / " SLOTS, "bad speculation",
	  "bad_speculation;tma_bad_speculation", PERCENT, 1 },
	{ EVENT__FE_BOUND, "self / " SLOTS, "frontend bound", "frontend_bound;tma_frontend_bound",
	  PERCENT, 1 },
	{ EVENT__BE_BOUND, "self / " SLOTS, "backend bound", "backend_bound;tma_backend_bound",
	  PERCENT, 1 },
	{ EVENT__HEAVY_OPS, "self / " SLOTS, "Heavy Operations",
	  "heavy_operations;tma_heavy_operations", PERCENT, 2 },
	{ EVENT__HEAVY_OPS, "(retiring - self) / " SLOTS, "Light Operations",
	  "light_operations;tma_light_operations", PERCENT | SECOND_LINE, 2 },
	{ EVENT__BR_MISPREDICT, "self / " SLOTS, "Branch Mispredict",
	  "branch_mispredicts;tma_branch_mispredicts", PERCENT, 2 },
	{ EVENT__BR_MISPREDICT, "(bad_spec - self) / " SLOTS, "Machine Clears",
	  "machine_clears;tma_machine_clears", PERCENT | SECOND_LINE, 2 },
	{ EVENT__FETCH_LAT, "self / " SLOTS, "Fetch Latency", "fetch_latency;tma_fetch_latency",
	  PERCENT, 2 },
	{ EVENT__FETCH_LAT, "(fe_bound - self) / " SLOTS, "Fetch Bandwidth",
	  "fetch_bandwidth;tma_fetch_bandwidth", PERCENT | SECOND_LINE, 2 },
	{ EVENT__MEM_BOUND, "self / " SLOTS, "Memory Bound", "memory_bound;tma_memory_bound",
	  PERCENT, 2 },
	{ EVENT__MEM_BOUND, "(be_bound - self) / " SLOTS, "Core Bound", "core_bound;tma_core_bound",
	  PERCENT | SECOND_LINE, 2 },
	{ EVENT__FETCH_BUBBLES, "self / " TOTAL, "frontend bound",
	  "frontend_bound;tma_frontend_bound", PERCENT | OR_RATE, 1 },
	{ EVENT__SLOTS_RETIRED, "self / " TOTAL, "retiring", "retiring;tma_retiring",
	  PERCENT | OR_RATE, 1 },
	{ EVENT__SLOTS_ISSUED, SPECULATED " / " TOTAL, "bad speculation",
	  "bad_speculation;tma_bad_speculation", PERCENT | OR_RATE, 1 },
	{ EVENT__RECOVERY_CYCLES, "1 - (bubbles + issued + self * width) / " TOTAL, "backend bound",
	  "backend_bound;tma_backend_bound", PERCENT | OR_RATE, 1 },
};

static const struct shadow_rule of_cycles = {
	EVENT__OTHER, "self / cycles", "of cycles", "of_cycles", PERCENT, 0
};

static const struct shadow_rule rate = {
	EVENT__OTHER, "self * scale / clock * 1e9", "/sec", "per_second", PRECISE, 0
};

static const struct {
	const char *name;
	enum event_kind kind;
} operand_kinds[] = {
	{ "clock", EVENT__CLOCK }, { "cycles", EVENT__CYCLES }, { "slots", EVENT__SLOTS },
	{ "frontend", EVENT__FRONTEND_STALLS }, { "backend", EVENT__BACKEND_STALLS },
	{ "retiring", EVENT__RETIRING }, { "bad_spec", EVENT__BAD_SPEC },
	{ "fe_bound", EVENT__FE_BOUND }, { "be_bound", EVENT__BE_BOUND },
	{ "issued", EVENT__SLOTS_ISSUED }, { "retired", EVENT__SLOTS_RETIRED },
	{ "bubbles", EVENT__FETCH_BUBBLES }, { "recovery", EVENT__RECOVERY_CYCLES },
	{ "llc_loads", EVENT__LLC_LOADS },
};

struct binder {
	struct formula_names names;
	struct metrics *m;
	int event;
};

/* topdown-total-slots is a cycles event whose scale is the slots in a cycle. */
static bool is_total_slots(const struct stat_event *event)
{
	return (event->id.kind == EVENT__CYCLES || event->id.kind == EVENT__CORE_CYCLES) &&
	       event->scale != 1;
}

static int find_total_slots(const struct readings *r, int event)
{
	const struct stat_event *self = &r->events[event];

	for (int i = 0; i < r->nr_events; i++) {
		const struct stat_event *other = &r->events[i];

		if (is_total_slots(other) && other->id.exclude == self->id.exclude &&
		    !strcmp(other->cgroup, self->cgroup))
			return i;
	}
	return -1;
}

static int resolve(struct formula_names *names, enum expr_op op, const char *id)
{
	struct binder *b = container_of(names, struct binder, names);
	const struct readings *r = b->m->r;
	struct formulas *f = &b->m->formulas;
	int event = -1;

	if (op == EXPR_OP__HAS_EVENT) {
		bool all = true;

		for (int kind = EVENT__RETIRING; kind <= EVENT__BE_BOUND; kind++)
			all &= readings__partner(r, b->event, kind) >= 0;
		return formulas__constant(f, all);
	}
	if (!strcmp(id, "elapsed"))
		return metrics__operand(b->m, OPERAND__ELAPSED, -1, 1, NULL);
	if (!strcmp(id, "scale"))
		return formulas__constant(f, r->events[b->event].scale);
	/* POWER's "LLC-loads" are the hits. */
	if (!strcmp(id, "accesses") && r->model.vendor == CPU_VENDOR__POWER &&
	    r->events[b->event].id.kind == EVENT__LLC_MISSES)
		return formulas__binary(f, EXPR_OP__ADD, resolve(names, op, "llc_loads"),
					resolve(names, op, "self"));
	if (!strcmp(id, "self"))
		event = b->event;
	else if (!strcmp(id, "accesses"))
		event = readings__partner(r, b->event, r->events[b->event].id.kind - 1);
	else if (!strcmp(id, "total") || !strcmp(id, "width"))
		event = find_total_slots(r, b->event);
	if (event >= 0 && !strcmp(id, "width"))
		return formulas__constant(f, r->events[event].scale);
	for (size_t i = 0; i < ARRAY_SIZE(operand_kinds); i++) {
		if (!strcmp(id, operand_kinds[i].name))
			event = readings__partner(r, b->event, operand_kinds[i].kind);
	}
	return event < 0 ? metrics__operand(b->m, OPERAND__MISSING, -1, 1, id) :
			   metrics__operand(b->m, OPERAND__COUNT, event, 1, NULL);
}

static bool is_shown(const struct metrics *m, const struct shadow_rule *rule,
		     const struct stat_event *event)
{
	for (int i = 0; i < m->nr; i++) {
		const struct metric *other = &m->items[i];

		if (other->origin == METRIC__TABLE && !other->hidden &&
		    name_list__has(rule->names, other->name) &&
		    other->exclude == event->id.exclude && !strcmp(other->pmu, event->id.pmu))
			return true;
	}
	return false;
}

/* False if an operand is missing. */
static bool try_rule(struct metrics *m, int index, const struct shadow_rule *rule)
{
	struct binder binder = { .names.resolve = resolve, .m = m, .event = index };
	const struct stat_event *event = &m->r->events[index];
	int node = formulas__compile(&m->formulas, rule->formula, &binder.names);

	for (int i = formulas__inputs(&m->formulas, node, false, m->scratch, NULL); i--;) {
		if (metrics__lacks(m, m->scratch[i]))
			return false;
	}
	if (!is_shown(m, rule, event))
		metrics__add(m, (struct metric){
			.origin = METRIC__SHADOW,
			.name = must_printf("%.*s", (int)strcspn(rule->names, ";"), rule->names),
			.unit = must_strdup(rule->unit),
			.scale = rule->flags & PERCENT ? 100 : 1,
			.value = node,
			.threshold = FORMULA__NONE,
			.event = index,
			.key = rule,
			.percent = rule->flags & PERCENT,
			.level = rule->level,
			.domain = rule->level ? "slots" : NULL,
			.pmu = event->id.pmu,
			.cgroup = event->cgroup,
			.exclude = event->id.exclude,
		});
	return true;
}

void metrics__add_shadows(struct metrics *m)
{
	for (int index = 0; index < m->r->nr_events; index++) {
		const struct stat_event *event = &m->r->events[index];
		bool done[2] = {}, any_other = true;

		if (!event->typed || !event->supported || event->id.kind == EVENT__DURATION ||
		    event->id.kind == EVENT__CPU_TIME)
			continue;
		for (size_t i = 0; i < ARRAY_SIZE(rules) && !is_total_slots(event); i++) {
			bool *line = &done[rules[i].flags & SECOND_LINE];

			if (rules[i].kind != event->id.kind || *line)
				continue;
			*line = try_rule(m, index, &rules[i]);
			any_other &= !*line && rules[i].flags & OR_RATE;
		}
		if (any_other)
			try_rule(m, index, event->id.cmask && !event->id.edge ? &of_cycles : &rate);
	}
}

bool shadow__is_rate(const struct metric *metric)
{
	return metric->key == &rate;
}

static struct metric_text shadow__text(const struct metric *metric, double value)
{
	static const char * const rate_units[] = { "/sec", "K/sec", "M/sec", "G/sec" };
	const struct shadow_rule *rule = metric->key;
	struct metric_text text = {
		.value = !value && rule->flags & NOT_ZERO ? NAN : value,
		.decimals = rule->flags & PRECISE ? 3 : 2,
		.unit = rule->unit,
		.format = rule->flags & PRECISE ? "%8.3f" : "%7.2f ",
	};

	if (rule->flags & PERCENT)
		text.format = "%7.2f%%";
	for (size_t i = 1; rule == &rate && text.value >= 1000 && i < ARRAY_SIZE(rate_units); i++) {
		text.value /= 1000;
		text.unit = rate_units[i];
	}
	/* The thresholds of commit d3d1e86da07b, which first analysed the stall counts. */
	if (rule->flags & STALL) {
		if (value > 75)
			text.color = METRIC_THRESHOLD_BAD;
		else if (value > 50)
			text.color = METRIC_THRESHOLD_NEARLY_BAD;
		else if (value > 20)
			text.color = METRIC_THRESHOLD_LESS_GOOD;
	}
	return text;
}

struct metric_text metric__text(const struct metric *metric, const struct metric_value *value,
				bool for_reader)
{
	static const char * const formats[] = {
		"%8.0f", "%8.1f", "%8.2f", "%8.3f", "%8.4f", "%8.5f", "%8.6f",
	};
	enum metric_threshold_classify color = METRIC_THRESHOLD_UNKNOWN;
	int decimals;

	if (metric->origin == METRIC__SHADOW)
		return shadow__text(metric, value->value);
	/* Programs have always had one decimal if the title starts with a unit, else two. */
	decimals = *metric->title == *metric->name && !*metric->unit ? 2 : 1;
	if (for_reader && !metric->percent)
		decimals = format__decimals(value->value, decimals);
	if (value->over >= 0)
		color = value->over ? METRIC_THRESHOLD_BAD : METRIC_THRESHOLD_GOOD;
	return (struct metric_text){
		value->value, decimals, metric->title, formats[decimals], color,
	};
}
