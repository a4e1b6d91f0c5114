// SPDX-License-Identifier: GPL-2.0
/* The events of a plan, as -e takes them. */
#include <string.h>
#include <linux/ctype.h>
#include <linux/string.h>

#include "analysis/base/alloc.h"
#include "analysis/measure/planner.h"
#include "util/strbuf.h"

bool plan__is_encoded(const struct plan *plan, const struct event_id *id)
{
	return id->type == PERF_TYPE_RAW && plan->model->vendor <= CPU_VENDOR__AMD;
}

static const char *modifier(const struct event_id *id)
{
	if (!id->exclude)
		return "";
	return id->exclude & EVENT_EXCLUDE_USER ? "k" : "u";
}

char *plan__label(const struct plan *plan, const struct planned_event *event)
{
	const struct event_id *id = &event->id;
	const char *name = event->name, *at = strchr(name, '@'), *base = at ? at + 1 : name;
	size_t len = strcspn(base, ",@:");
	struct strbuf label = STRBUF_INIT;
	struct event_id parsed;

	/* On a hybrid CPU, a label would hide the PMU. */
	if (!plan__is_encoded(plan, id) || event_id__is_of_slots(id) || *id->pmu)
		return NULL;
	strbuf_add(&label, base, len);
	for (size_t i = 0; i < label.len; i++)
		label.buf[i] = tolower(label.buf[i]);
	if (!name[len] && !at)
		return strbuf_detach(&label, NULL);

	if (strstr(name, "umask="))
		strbuf_addf(&label, ":u0x%x", (unsigned int)(id->config >> 8 & 0xff));
	if (strstr(name, "cmask="))
		strbuf_addf(&label, ":c%d", id->cmask);
	if (strstr(name, ",inv"))
		strbuf_addstr(&label, ":i1");
	if (strstr(name, ",edge"))
		strbuf_addstr(&label, ":e1");
	if (id->exclude)
		strbuf_addf(&label, ":%s", modifier(id));
	event_id__parse(&parsed, label.buf, plan->model, "");
	if (event_id__equal(&parsed, id) && !strchr(label.buf, '='))
		return strbuf_detach(&label, NULL);
	strbuf_release(&label);
	return NULL;
}

static char *spell_in_terms(const struct plan *plan, const struct planned_event *event)
{
	static const struct {
		const char *term;
		u64 bit;
	} flags[] = {
		{ "edge", EVENT_X86_EDGE }, { "any", EVENT_X86_ANY }, { "inv", EVENT_X86_INV },
		{ "in_tx", 1ULL << 32 }, { "in_tx_cp", 1ULL << 33 }, { "eq", 1ULL << 36 },
	};
	const struct event_id *id = &event->id;
	bool amd = plan->model->vendor == CPU_VENDOR__AMD;
	unsigned int umask = (id->config >> 8 & 0xff) | (id->config >> 32 & 0xff00);
	unsigned int code = id->config & 0xff;
	char *label = plan__label(plan, event);
	struct strbuf text = STRBUF_INIT;

	/* AMD's event code goes on where Intel has flags. */
	if (amd)
		code |= id->config >> 24 & 0xf00;
	strbuf_addf(&text, "%s/event=%#x", *event->pmu ? event->pmu : "cpu", code);
	if (umask)
		strbuf_addf(&text, ",umask=%#x", umask);
	if (id->cmask)
		strbuf_addf(&text, ",cmask=%d", id->cmask);
	for (size_t i = 0; i < ARRAY_SIZE(flags); i++) {
		if (id->config & flags[i].bit && !(amd && flags[i].bit >> 32))
			strbuf_addf(&text, ",%s=1", flags[i].term);
	}
	if (id->config1)
		strbuf_addf(&text, ",config1=%#llx", (unsigned long long)id->config1);
	if (label)
		strbuf_addf(&text, ",name=%s", label);
	strbuf_addf(&text, "/%s", modifier(id));
	free(label);
	return strbuf_detach(&text, NULL);
}

char *plan__text(const struct plan *plan, const struct planned_event *event)
{
	const char *name = event->id.kind == EVENT__SLOTS ? "slots" : event->name;
	/* These are known by the names that the driver gives them. */
	bool of_slots = event_id__is_of_slots(&event->id);
	unsigned long long period = event->period;
	char *text, *end, *sampled;

	if (plan__is_encoded(plan, &event->id) && !of_slots)
		text = spell_in_terms(plan, event);
	else if (of_slots && *event->pmu && !strchr(name, '@'))
		text = must_printf("%s/%s/", event->pmu, name);
	else
		text = must_strdup(name);
	strreplace(text, '@', '/');
	if (!period)
		return text;
	end = strrchr(text, '/');
	if (end)
		sampled = must_printf("%.*s,period=%llu%s", (int)(end - text), text, period, end);
	else
		sampled = must_printf("%s/period=%llu/", text, period);
	free(text);
	return sampled;
}

void plan__write(const struct plan *plan, const struct event_group *group, struct strbuf *text)
{
	for (int i = 0; i < group->nr; i++) {
		char *event = plan__text(plan, group__event(group, i));

		strbuf_addf(text, "%s%s%s", text->len ? "," : "", group->alone || i ? "" : "{",
			    event);
		free(event);
	}
	/* A weak group that the kernel refuses after all is counted event by event. */
	if (!group->alone)
		strbuf_addstr(text, plan->period ? "}" : "}:W");
}
