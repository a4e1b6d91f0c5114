// SPDX-License-Identifier: GPL-2.0
/* From a label to an event_id, by the tables alone: the counts may be another machine's. */
#include <stdlib.h>
#include <string.h>
#include <linux/ctype.h>
#include <linux/kernel.h>
#include <linux/string.h>

#include "analysis/event/cpu-model.h"
#include "analysis/event/event-id.h"
#include "pmu-events/pmu-events.h"
#include "qualifiers.h"

#define LABEL_LEN 512

/* Terms of the core PMUs' sysfs formats. Some fields continue in the high half of config. */
static const struct {
	const char *name;
	u8 shift, bits, high_shift;
} formats[] = {
	{ "event", 0, 8, 32 }, { "umask", 8, 8, 40 }, { "edge", 18, 1, 0 }, { "pc", 19, 1, 0 },
	{ "any", 21, 1, 0 }, { "inv", 23, 1, 0 }, { "cmask", 24, 8, 0 }, { "in_tx", 32, 1, 0 },
	{ "in_tx_cp", 33, 1, 0 }, { "eq", 36, 1, 0 },
};

/*
 * The Intel driver's sysfs aliases, the name= labels that Intel's tools give them, and the
 * architectural events, which need no --cpu-model.
 */
static const struct {
	const char *names;
	u64 config;
} aliases[] = {
	{ "slots;topdown_slots", 0x0400 },
	{ "topdown_retiring;perf_metrics_retiring", 0x8000 },
	{ "topdown_bad_spec;perf_metrics_bad_speculation", 0x8100 },
	{ "topdown_fe_bound;perf_metrics_frontend_bound", 0x8200 },
	{ "topdown_be_bound;perf_metrics_backend_bound", 0x8300 },
	{ "topdown_heavy_ops;perf_metrics_heavy_operations", 0x8400 },
	{ "topdown_br_mispredict;perf_metrics_branch_mispredicts", 0x8500 },
	{ "topdown_fetch_lat;perf_metrics_fetch_latency", 0x8600 },
	{ "topdown_mem_bound;perf_metrics_memory_bound", 0x8700 },
	{ "topdown_slots_issued", 0x010e },
	{ "topdown_slots_retired", 0x02c2 },
	{ "topdown_fetch_bubbles", 0x019c },
	{ "topdown_recovery_bubbles", 0x010d },
	{ "topdown_total_slots;cpu_clk_unhalted_thread;cpu_clk_unhalted_thread_p", 0x003c },
	{ "cpu_clk_unhalted_ref_tsc", 0x0300 },
	{ "inst_retired_any;inst_retired_any_p", 0x00c0 },
	{ "br_inst_retired_all_branches", 0x00c4 },
	{ "br_misp_retired_all_branches", 0x00c5 },
};

struct parser {
	struct event_id *id;
	const struct cpu_model *model;
	enum label_match match;
};

void event_name__normalize(char *dest, const char *name, size_t size)
{
	for (; *name && size > 1; name++, size--)
		*dest++ = isalnum(*name) || !isascii(*name) ? tolower(*name) : '_';
	*dest = '\0';
}

static bool set_term(struct parser *p, const char *name, u64 value)
{
	struct event_id *id = p->id;

	if (strstarts(name, "legacy-"))
		id->type = strstr(name, "cache") ? PERF_TYPE_HW_CACHE : PERF_TYPE_HARDWARE;
	if (strstarts(name, "legacy-") || !strcmp(name, "config") ||
	    (p->model->vendor >= CPU_VENDOR__ARM && !strcmp(name, "event"))) {
		id->config = value;
		return true;
	}
	for (size_t i = 0; i < ARRAY_SIZE(formats); i++) {
		u64 mask = (1ULL << formats[i].bits) - 1;

		if (*formats[i].name != *name || strcmp(formats[i].name, name))
			continue;
		/* perf ORs a term into an alias's value, and so must we. */
		id->config |= (value & mask) << formats[i].shift;
		if (formats[i].high_shift)
			id->config |= (value >> formats[i].bits & 0xff) << formats[i].high_shift;
		return true;
	}
	if (name_list__has("period;name;freq;metric-id;percore;cpu", name))
		return true;
	id->config1 = value;
	return name_list__has("config1;offcore_rsp;ldlat;frontend;snoop_rsp", name);
}

static bool parse_terms(struct parser *p, const char *terms, bool names_allowed);

static bool use_entry(struct parser *p, const struct pmu_event *entry)
{
	if (!strcmp(entry->pmu, "software"))
		p->id->type = PERF_TYPE_SOFTWARE;
	else if (strcmp(entry->pmu, "default_core") && !strstarts(entry->pmu, "cpu"))
		return false;
	return parse_terms(p, entry->event, false);
}

/* The number of one of Arm's common events, or -1. */
static int find_pmuv3_event(const struct cpu_model *model, const char *name)
{
	for (int i = 0; model->vendor == CPU_VENDOR__ARM && i < NR_PMUV3_EVENTS; i++) {
		if (!strcmp(name, pmuv3_events[i]))
			return i;
	}
	return -1;
}

static bool parse_name(struct parser *p, const char *name)
{
	char plain[LABEL_LEN], *end;
	struct pmu_event entry;
	u64 config;

	/* Arm's "slots" is a tool event, and is in the common table. */
	if (strcmp(name, "slots") && cpu_model__find_event(p->model, p->id->pmu, name, &entry))
		return use_entry(p, &entry);
	config = strtoull(name + 1, &end, 16);
	if (*name == 'r' && isxdigit(name[1]) && !*end) {
		p->id->config |= config;
		return true;
	}

	if (find_pmuv3_event(p->model, name) >= 0) {
		p->id->config = find_pmuv3_event(p->model, name);
		return true;
	}

	event_name__normalize(plain, name, sizeof(plain));
	if (!strcmp(plain, name) && strchr(name, '_'))
		p->match = LABEL__NICKNAME;
	for (size_t i = 0; p->model->vendor == CPU_VENDOR__INTEL && i < ARRAY_SIZE(aliases); i++) {
		if (name_list__has(aliases[i].names, plain)) {
			p->id->config |= event_id__topdown_config(p->id, p->model,
								  aliases[i].config);
			return true;
		}
	}
	/* uops_issued_any is uops_issued.any, and branch_misses is branch-misses. */
	for (char *dot = strchr(plain, '_'); dot; dot = strchr(dot + 1, '_')) {
		*dot = '.';
		if (cpu_model__find_event(p->model, p->id->pmu, plain, &entry))
			return use_entry(p, &entry);
		*dot = '_';
	}
	strreplace(plain, '_', '-');
	return cpu_model__find_event(p->model, p->id->pmu, plain, &entry) && use_entry(p, &entry);
}

static bool parse_terms(struct parser *p, const char *terms, bool names_allowed)
{
	char copy[LABEL_LEN], *rest = copy, *term;

	strlcpy(copy, terms, sizeof(copy));
	while ((term = strsep(&rest, ","))) {
		char *value = strchr(term, '=');

		if (value)
			*value++ = '\0';
		if (!*term || (!value && names_allowed && parse_name(p, term)))
			continue;
		if (!set_term(p, term, value ? strtoull(value, NULL, 0) : 1))
			return false;
	}
	return true;
}

/* Read what follows the name. False if it is not all modifiers and qualifiers. */
static bool parse_suffixes(struct event_id *id, const char *text)
{
	u8 levels = 0, machines = 0;

	while (*text) {
		struct qualifier qualifier;
		char lower[32];
		size_t len;

		event_name__normalize(lower, text, sizeof(lower));
		len = qualifier__parse(lower, &qualifier);
		if (len)
			id->config = qualifier__set(&qualifier, id->config);
		else if (*text == 'u' || *text == 'U')
			levels |= EVENT_EXCLUDE_USER;
		else if (*text == 'k' || *text == 'K')
			levels |= EVENT_EXCLUDE_KERNEL;
		else if (*text == 'h')
			levels |= 0x80;
		else if (*text == 'G' || *text == 'H')
			machines |= *text == 'G' ? EVENT_EXCLUDE_GUEST : EVENT_EXCLUDE_HOST;
		else if (*text == 'I')
			id->exclude |= EVENT_EXCLUDE_IDLE;
		else if (!strchr(":pPSDWebX", *text))
			return false;
		text += len ?: 1;
	}
	/* Naming one of a set excludes the others. */
	if (levels)
		id->exclude |= ~levels & (EVENT_EXCLUDE_USER | EVENT_EXCLUDE_KERNEL);
	if (machines)
		id->exclude |= ~machines & (EVENT_EXCLUDE_GUEST | EVENT_EXCLUDE_HOST);
	return true;
}

/* Take the PMU from "cpu_core/…/", or the rest of "cycles [cpu_core]". False if not a core's. */
static bool parse_pmu(struct event_id *id, const char *pmu)
{
	if (strstarts(pmu, "cpu_")) {
		scnprintf(id->pmu, sizeof(id->pmu), "%.*s", (int)strcspn(pmu, "]"), pmu);
		return true;
	}
	return name_list__has("cpu;cpum_cf;default_core;software", pmu) || strstarts(pmu, "armv");
}

enum label_match event_id__parse(struct event_id *id, const char *label,
				 const struct cpu_model *model, const char *pmu)
{
	struct parser p = { id, model, LABEL__EXACT };
	char typed[LABEL_LEN], text[LABEL_LEN], *body = text, *end, *bracket;
	const char *suffixes;
	bool core = true;

	*id = (struct event_id){ .type = PERF_TYPE_RAW };
	strlcpy(id->pmu, pmu, sizeof(id->pmu));
	strlcpy(typed, label, sizeof(typed));
	bracket = strstr(typed, " [");
	if (bracket) {
		*bracket = '\0';
		parse_pmu(id, bracket + 2);
	}
	strreplace(typed, '@', '/');
	strlcpy(text, typed, sizeof(text));
	for (char *c = text; *c; c++)
		*c = tolower(*c);

	end = strchr(text, '/');
	if (end && strchr(end + 1, '/')) {
		struct pmu_event entry;

		*end = '\0';
		if (strcmp(text, "cpu") && (cpu_model__find_event(model, id->pmu, text, &entry) ||
					    find_pmuv3_event(model, text) >= 0)) {
			*end = ',';	/* cycles/period=1/ */
		} else {
			core = parse_pmu(id, text);
			body = end + 1;
		}
		end = strrchr(end + 1, '/');
	} else {
		end = strchrnul(text, ':');
	}
	suffixes = typed + (end - text) + !!*end;
	*end = '\0';

	if (!core || !*body || !parse_terms(&p, body, true) || !parse_suffixes(id, suffixes)) {
		*id = (struct event_id){ .type = EVENT_TYPE_NAMED };
		p.match = LABEL__UNKNOWN;
		if (!parse_suffixes(id, suffixes) || (body != text && strchr(body, '='))) {
			id->config = 0;
			body = typed;
		}
		event_name__normalize(id->name, body, sizeof(id->name));
	}
	if (!event_id__is_core(id))
		id->pmu[0] = '\0';
	event_id__classify(id, model);
	return p.match;
}

struct search {
	const struct event_id *id;
	const struct cpu_model *model;
	struct pmu_event *entry;
	bool found;
};

static int match_entry(const struct pmu_event *entry,
		       const struct pmu_events_table *table __maybe_unused, void *data)
{
	struct search *search = data;
	struct event_id id = { .type = PERF_TYPE_RAW, .exclude = search->id->exclude };
	struct parser p = { &id, search->model, LABEL__EXACT };

	strcpy(id.pmu, search->id->pmu);
	if (!entry->name || entry->deprecated || !cpu_model__pmu_matches(entry->pmu, id.pmu) ||
	    !use_entry(&p, entry) || (id.config ^ search->id->config) & 0xff)
		return 0;
	event_id__classify(&id, search->model);
	if (event_id__equal(&id, search->id) &&
	    (!search->found || strlen(entry->name) < strlen(search->entry->name))) {
		*search->entry = *entry;
		search->found = true;
	}
	return 0;
}

bool event_id__find_entry(const struct event_id *id, const struct cpu_model *model,
			  struct pmu_event *entry)
{
	struct search search = { id, model, entry, false };

	if (model->events && id->type == PERF_TYPE_RAW)
		pmu_events_table__for_each_event(model->events, NULL, match_entry, &search);
	return search.found;
}
