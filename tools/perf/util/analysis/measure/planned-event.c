// SPDX-License-Identifier: GPL-2.0
#include "analysis/measure/planned-event.h"

#include <stdlib.h>
#include <string.h>
#include <linux/ctype.h>
#include <linux/kernel.h>
#include <linux/string.h>

#include "analysis/base/alloc.h"
#include "analysis/event/cpu-model.h"
#include "strbuf.h"

bool planned_event__is_encoded(const struct planned_event *event)
{
	return event->id.type == PERF_TYPE_RAW && event->model->vendor <= CPU_VENDOR__AMD;
}

/* Slots and the perf_metrics are known by the names that the driver gives them. */
static bool is_spelled_in_terms(const struct planned_event *event)
{
	return planned_event__is_encoded(event) && event->id.kind != EVENT__SLOTS &&
	       !event_id__is_perf_metric(&event->id);
}

struct perf_event_attr planned_event__attr(const struct planned_event *event)
{
	const struct event_id *id = &event->id;
	bool kernel_only = id->exclude & EVENT_EXCLUDE_USER;

	return (struct perf_event_attr){
		.size = sizeof(struct perf_event_attr),
		.type = PERF_TYPE_RAW,
		.config = id->config,
		.config1 = id->config1,
		.sample_period = event->period,
		.exclude_user = kernel_only,
		.exclude_kernel = id->exclude && !kernel_only,
		.exclude_hv = !!id->exclude,
	};
}

static const char *modifier(const struct event_id *id)
{
	if (!id->exclude)
		return "";
	return id->exclude & EVENT_EXCLUDE_USER ? "k" : "u";
}

char *planned_event__label(const struct planned_event *event)
{
	const struct event_id *id = &event->id;
	const char *name = event->name, *at = strchr(name, '@'), *base = at ? at + 1 : name;
	size_t len = strcspn(base, ",@:");
	struct strbuf label = STRBUF_INIT;
	struct event_id parsed;

	/* On a hybrid CPU, a label would hide the PMU. */
	if (!is_spelled_in_terms(event) || *id->pmu)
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
	event_id__parse(&parsed, label.buf, event->model, "");
	if (event_id__equal(&parsed, id) && !strchr(label.buf, '='))
		return strbuf_detach(&label, NULL);
	strbuf_release(&label);
	return NULL;
}

static char *spell_in_terms(const struct planned_event *event)
{
	static const struct {
		const char *term;
		u64 bit;
	} flags[] = {
		{ "edge", EVENT_X86_EDGE }, { "any", EVENT_X86_ANY }, { "inv", EVENT_X86_INV },
		{ "in_tx", 1ULL << 32 }, { "in_tx_cp", 1ULL << 33 }, { "eq", 1ULL << 36 },
	};
	const struct event_id *id = &event->id;
	bool amd = event->model->vendor == CPU_VENDOR__AMD;
	unsigned int umask = (id->config >> 8 & 0xff) | (id->config >> 32 & 0xff00);
	unsigned int code = id->config & 0xff;
	char *label = planned_event__label(event);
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

static char *spell(const struct planned_event *event)
{
	char *name;

	if (is_spelled_in_terms(event))
		return spell_in_terms(event);
	if (event->id.kind == EVENT__SLOTS && *event->pmu)
		return must_printf("%s/slots/", event->pmu);
	if (event->id.kind == EVENT__SLOTS)
		return must_strdup("slots");
	if (event_id__is_perf_metric(&event->id) && *event->pmu && !strchr(event->name, '@'))
		return must_printf("%s/%s/", event->pmu, event->name);
	name = must_strdup(event->name);
	strreplace(name, '@', '/');
	return name;
}

char *planned_event__text(const struct planned_event *event)
{
	char *text = spell(event), *end = strrchr(text, '/'), *sampled;
	unsigned long long period = event->period;

	if (!period)
		return text;
	if (end)
		sampled = must_printf("%.*s,period=%llu%s", (int)(end - text), text, period, end);
	else
		sampled = must_printf("%s/period=%llu/", text, period);
	free(text);
	return sampled;
}

int planned_event__group_size(const struct planned_event *first, int nr)
{
	int size = 1;

	while (first->group != PLANNED__NO_GROUP && size < nr && first[size].group == first->group)
		size++;
	return size;
}

void planned_events__write(const struct planned_event *events, int nr, struct strbuf *text)
{
	for (int at = 0, size; at < nr; at += size) {
		bool grouped = events[at].group != PLANNED__NO_GROUP;

		size = planned_event__group_size(&events[at], nr - at);
		for (int i = 0; i < size; i++) {
			char *event = planned_event__text(&events[at + i]);

			strbuf_addf(text, "%s%s%s", text->len ? "," : "", grouped && !i ? "{" : "",
				    event);
			free(event);
		}
		/* A weak group that the kernel refuses after all is counted event by event. */
		if (grouped)
			strbuf_addstr(text, events[at].period ? "}" : "}:W");
	}
}
