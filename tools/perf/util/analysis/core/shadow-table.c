// SPDX-License-Identifier: GPL-2.0
#include "analysis/core/shadow-table.h"

#include <math.h>
#include <string.h>
#include <linux/kernel.h>

#define SECOND_LINE	0x01	/* printed under the event's first metric */
#define PERCENT		0x02
#define PRECISE		0x04	/* three decimals */
#define NOT_ZERO	0x08	/* 0 means that the counter does not work */
#define STALL		0x10	/* coloured */
#define OR_RATE		0x20	/* if an operand is missing, show a rate instead */

/*
 * The first row for each line whose operands are all there applies. "self" is the event, and
 * the other names are in operands[].
 */
static const struct shadow_rule rules[] = {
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
	{ EVENT__RETIRING, "self / slots", "retiring", "retiring;tma_retiring", PERCENT, 1 },
	{ EVENT__BAD_SPEC, "self / slots", "bad speculation",
	  "bad_speculation;tma_bad_speculation", PERCENT, 1 },
	{ EVENT__FE_BOUND, "self / slots", "frontend bound", "frontend_bound;tma_frontend_bound",
	  PERCENT, 1 },
	{ EVENT__BE_BOUND, "self / slots", "backend bound", "backend_bound;tma_backend_bound",
	  PERCENT, 1 },
	{ EVENT__HEAVY_OPS, "self / slots", "Heavy Operations",
	  "heavy_operations;tma_heavy_operations", PERCENT, 2 },
	{ EVENT__HEAVY_OPS, "(retiring - self) / slots", "Light Operations",
	  "light_operations;tma_light_operations", PERCENT | SECOND_LINE, 2 },
	{ EVENT__BR_MISPREDICT, "self / slots", "Branch Mispredict",
	  "branch_mispredicts;tma_branch_mispredicts", PERCENT, 2 },
	{ EVENT__BR_MISPREDICT, "(bad_spec - self) / slots", "Machine Clears",
	  "machine_clears;tma_machine_clears", PERCENT | SECOND_LINE, 2 },
	{ EVENT__FETCH_LAT, "self / slots", "Fetch Latency", "fetch_latency;tma_fetch_latency",
	  PERCENT, 2 },
	{ EVENT__FETCH_LAT, "(fe_bound - self) / slots", "Fetch Bandwidth",
	  "fetch_bandwidth;tma_fetch_bandwidth", PERCENT | SECOND_LINE, 2 },
	{ EVENT__MEM_BOUND, "self / slots", "Memory Bound", "memory_bound;tma_memory_bound",
	  PERCENT, 2 },
	{ EVENT__MEM_BOUND, "(be_bound - self) / slots", "Core Bound", "core_bound;tma_core_bound",
	  PERCENT | SECOND_LINE, 2 },
	{ EVENT__FETCH_BUBBLES, "self / (total * width)", "frontend bound",
	  "frontend_bound;tma_frontend_bound", PERCENT | OR_RATE, 1 },
	{ EVENT__SLOTS_RETIRED, "self / (total * width)", "retiring", "retiring;tma_retiring",
	  PERCENT | OR_RATE, 1 },
	{ EVENT__SLOTS_ISSUED, "(issued - retired + recovery * width) / (total * width)",
	  "bad speculation", "bad_speculation;tma_bad_speculation", PERCENT | OR_RATE, 1 },
	{ EVENT__RECOVERY_CYCLES, "1 - (bubbles + issued + self * width) / (total * width)",
	  "backend bound", "backend_bound;tma_backend_bound", PERCENT | OR_RATE, 1 },
};

static const struct shadow_rule of_cycles = {
	EVENT__OTHER, "self / cycles", "of cycles", "of_cycles", PERCENT, 0
};

static const struct shadow_rule rate = {
	EVENT__OTHER, "self * scale / clock * 1e9", "/sec", "per_second", PRECISE, 0
};

/* A name of kind EVENT__OTHER has a case of its own in find_operand(). */
static const struct {
	const char *name;
	enum event_kind kind;
} operands[] = {
	{ "clock", EVENT__CLOCK }, { "cycles", EVENT__CYCLES },
	{ "frontend", EVENT__FRONTEND_STALLS }, { "backend", EVENT__BACKEND_STALLS },
	{ "retiring", EVENT__RETIRING }, { "bad_spec", EVENT__BAD_SPEC },
	{ "fe_bound", EVENT__FE_BOUND }, { "be_bound", EVENT__BE_BOUND },
	{ "issued", EVENT__SLOTS_ISSUED }, { "retired", EVENT__SLOTS_RETIRED },
	{ "bubbles", EVENT__FETCH_BUBBLES }, { "recovery", EVENT__RECOVERY_CYCLES },
	{ "self", EVENT__OTHER }, { "scale", EVENT__OTHER }, { "elapsed", EVENT__OTHER },
	{ "accesses", EVENT__OTHER }, { "slots", EVENT__OTHER },
	{ "total", EVENT__OTHER }, { "width", EVENT__OTHER },
};

struct search {
	const struct stat_event *events;
	int nr, self;
	enum cpu_vendor vendor;
};

/* topdown-total-slots is a cycles event whose scale is the slots in a cycle. */
static bool is_total_slots(const struct stat_event *event)
{
	return (event->id.kind == EVENT__CYCLES || event->id.kind == EVENT__CORE_CYCLES) &&
	       event->scale != 1;
}

static int find_total_slots(const struct search *s)
{
	const struct stat_event *self = &s->events[s->self];

	for (int i = 0; i < s->nr; i++) {
		const struct stat_event *other = &s->events[i];

		if (is_total_slots(other) && other->supported &&
		    other->id.exclude == self->id.exclude && !strcmp(other->cgroup, self->cgroup))
			return i;
	}
	return -1;
}

static bool add_event(struct shadow_operand *operand, int event)
{
	operand->events[operand->nr_events++] = event;
	return event >= 0;
}

static bool add_partner(const struct search *s, struct shadow_operand *operand,
			enum event_kind kind)
{
	return add_event(operand, stat_events__partner(s->events, s->nr, s->self, kind));
}

/* The four parts of level 1 are rounded, so shares of their sum are the ones that add up. */
static bool find_slots(const struct search *s, struct shadow_operand *operand)
{
	for (int kind = EVENT__RETIRING; kind <= EVENT__BE_BOUND; kind++) {
		if (!add_partner(s, operand, kind)) {
			operand->nr_events = 0;
			return add_partner(s, operand, EVENT__SLOTS);
		}
	}
	return true;
}

static bool find_accesses(const struct search *s, struct shadow_operand *operand)
{
	enum event_kind misses = s->events[s->self].id.kind;

	if (!add_partner(s, operand, misses - 1))
		return false;
	/* POWER's "LLC-loads" are the hits. */
	if (s->vendor == CPU_VENDOR__POWER && misses == EVENT__LLC_MISSES)
		add_event(operand, s->self);
	return true;
}

static bool find_operand(const struct search *s, struct shadow_operand *operand,
			 enum event_kind kind)
{
	const char *name = operand->name;

	if (kind != EVENT__OTHER)
		return add_partner(s, operand, kind);
	if (!strcmp(name, "self"))
		return add_event(operand, s->self);
	if (!strcmp(name, "accesses"))
		return find_accesses(s, operand);
	if (!strcmp(name, "slots"))
		return find_slots(s, operand);
	if (!strcmp(name, "total"))
		return add_event(operand, find_total_slots(s));
	if (!strcmp(name, "elapsed")) {
		operand->elapsed = true;
	} else {
		int scaled = !strcmp(name, "width") ? find_total_slots(s) : s->self;

		if (scaled < 0)
			return false;
		operand->constant = s->events[scaled].scale;
	}
	return true;
}

/* False if an operand is missing. No name in operands[] is a part of another. */
static bool try_rule(const struct search *s, const struct shadow_rule *rule, struct shadow *shadow)
{
	*shadow = (struct shadow){ .rule = rule };
	for (size_t i = 0; i < ARRAY_SIZE(operands); i++) {
		struct shadow_operand operand = { .name = operands[i].name };

		if (!strstr(rule->formula, operand.name))
			continue;
		if (!find_operand(s, &operand, operands[i].kind))
			return false;
		shadow->operands[shadow->nr_operands++] = operand;
	}
	return true;
}

int shadows__find(const struct stat_event *events, int nr, int event, enum cpu_vendor vendor,
		  struct shadow found[SHADOW__MAX_LINES])
{
	const struct search s = { events, nr, event, vendor };
	const struct event_id *id = &events[event].id;
	bool done[SHADOW__MAX_LINES] = {}, any_other = true;
	int nr_found = 0;

	if (!events[event].supported || id->kind == EVENT__DURATION || id->kind == EVENT__CPU_TIME)
		return 0;
	for (size_t i = 0; i < ARRAY_SIZE(rules) && !is_total_slots(&events[event]); i++) {
		bool *line = &done[rules[i].flags & SECOND_LINE];

		if (rules[i].kind != id->kind || *line)
			continue;
		*line = try_rule(&s, &rules[i], &found[nr_found]);
		nr_found += *line;
		any_other &= !*line && rules[i].flags & OR_RATE;
	}
	if (any_other && try_rule(&s, id->cmask && !id->edge ? &of_cycles : &rate, &found[0]))
		return 1;
	return nr_found;
}

bool shadow_rule__is_percent(const struct shadow_rule *rule)
{
	return rule->flags & PERCENT;
}

bool shadow_rule__is_rate(const struct shadow_rule *rule)
{
	return rule == &rate;
}

struct metric_text shadow_rule__text(const struct shadow_rule *rule, double value)
{
	static const char * const rate_units[] = { "/sec", "K/sec", "M/sec", "G/sec" };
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

bool shadow__stall_text(const char *name, double ratio, struct metric_text *text)
{
	for (const struct shadow_rule *rule = rules; rule < rules + ARRAY_SIZE(rules); rule++) {
		if (strcmp(rule->names, name) || !(rule->flags & (STALL | SECOND_LINE)))
			continue;
		*text = shadow_rule__text(rule, rule->flags & PERCENT ? 100 * ratio : ratio);
		return true;
	}
	return false;
}
