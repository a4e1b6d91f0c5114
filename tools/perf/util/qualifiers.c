// SPDX-License-Identifier: GPL-2.0
#include "qualifiers.h"

#include <errno.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <linux/bitops.h>
#include <linux/ctype.h>
#include <linux/kernel.h>

#include "util/evlist.h"
#include "util/evsel.h"
#include "util/parse-events.h"
#include "util/pmu.h"
#include "util/strbuf.h"
#include "util/tp_pmu.h"

/* The shifts are those of the x86 event-select register, Intel's and AMD's alike. */
static const struct {
	char letter;
	const char *term, *what;
	unsigned int shift, mask;
} fields[QUALIFIER__MAX] = {
	[QUALIFIER__UMASK] = { 'u', "umask", "unit mask", 8, 0xff },
	[QUALIFIER__CMASK] = { 'c', "cmask", "counter mask", 24, 0xff },
	[QUALIFIER__INV] = { 'i', "inv", "invert", 23, 1 },
	[QUALIFIER__EDGE] = { 'e', "edge", "edge", 18, 1 },
};

size_t qualifier__parse(const char *text, struct qualifier *qualifier)
{
	for (int field = 0; field < QUALIFIER__MAX; field++) {
		bool hex = field == QUALIFIER__UMASK;
		char *end;

		if (text[0] != fields[field].letter)
			continue;
		if (hex ? strncmp(text + 1, "0x", 2) || !isxdigit(text[3]) : !isdigit(text[1]))
			return 0;
		qualifier->field = field;
		qualifier->first = strtoull(text + 1, &end, hex ? 16 : 10);
		qualifier->last = qualifier->first;
		if (field == QUALIFIER__CMASK && end[0] == '-' && isdigit(end[1]))
			qualifier->last = strtoull(end + 1, &end, 10);
		return end - text;
	}
	return 0;
}

bool qualifier__is(const char *text)
{
	struct qualifier qualifier;
	size_t len = qualifier__parse(text, &qualifier);

	return len && (!text[len] || text[len] == ':' || isspace(text[len]));
}

static bool is_tracepoint(const char *event, const char *colon)
{
	char system[128], name[128];

	scnprintf(system, sizeof(system), "%.*s", (int)(colon - event), event);
	scnprintf(name, sizeof(name), "%.*s", (int)strcspn(colon + 1, ":"), colon + 1);
	return !strpbrk(system, ":/") && tp_pmu__id(system, name) >= 0;
}

const char *qualifiers__find(const char *event)
{
	/* A colon between the slashes belongs to a term. */
	const char *colon = strchr(strrchr(event, '/') ?: event, ':');

	while (colon && (!qualifier__is(colon + 1) || is_tracepoint(event, colon)))
		colon = strchr(colon + 1, ':');
	return colon;
}

void qualifiers__add(struct qualifiers *qualifiers, struct qualifier qualifier)
{
	if (qualifiers->nr < (int)ARRAY_SIZE(qualifiers->items))
		qualifiers->items[qualifiers->nr++] = qualifier;
}

static __printf(3, 4) int refuse(struct parse_events_error *error, const struct qualifier *q,
				 const char *format, ...)
{
	char text[128];
	va_list args;

	va_start(args, format);
	vscnprintf(text, sizeof(text), format, args);
	va_end(args);
	parse_events_error__handle(error, q->column, strdup(text), NULL);
	return -EINVAL;
}

static int set_field(struct evsel *evsel, const struct qualifier *q, unsigned long long value,
		     struct parse_events_error *error)
{
	struct perf_event_attr *attr = &evsel->core.attr;
	const char *term = fields[q->field].term, *what = fields[q->field].what;
	struct perf_pmu_format *format;
	__u64 bits;

	if (!evsel->pmu || !perf_pmu__has_format(evsel->pmu, term) ||
	    perf_pmu__format_type(evsel->pmu, term) != PERF_PMU_FORMAT_VALUE_CONFIG)
		return refuse(error, q, "this event has no %s field", what);
	if (attr->type != evsel->pmu->type)
		return refuse(error, q,
			      "a generic event has no %s field; use the CPU's name for it", what);
	bits = perf_pmu__format_bits(evsel->pmu, term);
	if (value >> hweight64(bits))
		return refuse(error, q, "%s too big, maximum is %llu", what,
			      (1ULL << hweight64(bits)) - 1);
	format = pmu_find_format(&evsel->pmu->format, term);
	perf_pmu__format_pack(format->bits, value, &attr->config, /*zero=*/true);
	evsel->alternate_hw_config = PERF_COUNT_HW_MAX;
	return 0;
}

/* Append a copy of the first @nr events, one for each PMU that has the event. */
static int clone_events(struct list_head *evsels, int nr)
{
	struct evsel *evsel, *first = NULL;

	__evlist__for_each_entry(evsels, evsel) {
		struct evsel *clone;

		if (!nr--)
			break;
		clone = evsel__clone(evsel);
		if (!clone)
			return -ENOMEM;
		evsel__set_leader(clone, clone);
		clone->first_wildcard_match = first;
		first = first ?: clone;
		list_add_tail(&clone->core.node, evsels);
	}
	return 0;
}

/* Put one mask in place of the range in a label that is the event as typed. */
static int name_rung(struct evsel *evsel, unsigned long long mask)
{
	struct qualifier range;
	char *name;

	if (!evsel->name)
		return 0;
	for (char *at = strchr(evsel->name, ':'); at; at = strchr(at + 1, ':')) {
		size_t len = qualifier__parse(at + 1, &range);

		if (!len || range.first == range.last)
			continue;
		if (asprintf(&name, "%.*s:c%llu%s", (int)(at - evsel->name), evsel->name, mask,
			     at + 1 + len) < 0)
			return -ENOMEM;
		free(evsel->name);
		evsel->name = name;
		break;
	}
	return 0;
}

static int expand_range(struct list_head *evsels, const struct qualifier *range, int nr,
			struct parse_events_error *error)
{
	struct evsel *evsel;
	int i = 0, err = 0;

	for (unsigned long long mask = range->first; !err && mask < range->last; mask++)
		err = clone_events(evsels, nr);
	__evlist__for_each_entry(evsels, evsel) {
		unsigned long long mask = range->first + i++ / nr;

		if (!err)
			err = set_field(evsel, range, mask, error);
		if (!err)
			err = name_rung(evsel, mask);
	}
	return err;
}

int qualifiers__apply(const struct qualifiers *qualifiers, struct list_head *evsels,
		      struct parse_events_error *error)
{
	const struct qualifier *range = NULL;
	unsigned int seen = 0;
	struct evsel *evsel;
	int nr = 0;

	for (int i = 0; i < qualifiers->nr; i++) {
		const struct qualifier *q = &qualifiers->items[i];

		if (seen & BIT(q->field))
			return refuse(error, q, "%s given twice", fields[q->field].what);
		if (q->first > q->last)
			return refuse(error, q, "a range of counter masks goes from low to high");
		seen |= BIT(q->field);
		if (q->first != q->last)
			range = q;
		nr = 0;
		__evlist__for_each_entry(evsels, evsel) {
			if (set_field(evsel, q, q->last, error))
				return -EINVAL;
			/* Keep the label as typed, unless it has to tell hybrid PMUs apart. */
			evsel->use_config_name |= !evsel__is_hybrid(evsel);
			nr++;
		}
	}
	return range ? expand_range(evsels, range, nr, error) : 0;
}

static u64 field_bits(int field)
{
	return (u64)fields[field].mask << fields[field].shift;
}

/* AMD's event codes go on in bits 32 to 35. */
#define EVENT_CODE	0xf000000ffULL

/* The bits in which other events of the same label and event code differ from @evsel. */
static u64 differing_bits(struct evlist *evlist, struct evsel *evsel)
{
	const struct perf_event_attr *attr = &evsel->core.attr;
	const char *label = evsel__name(evsel);
	struct evsel *other;
	u64 bits = 0;

	if (attr->type != PERF_TYPE_RAW &&
	    !(evsel->pmu && evsel->pmu->is_core && perf_pmu__has_format(evsel->pmu, "cmask") &&
	      attr->type == evsel->pmu->type))
		return 0;
	evlist__for_each_entry(evlist, other) {
		u64 differing = other->core.attr.config ^ attr->config;

		if (other->core.attr.type == attr->type && differing && !(differing & EVENT_CODE) &&
		    !strcmp(other->name ?: evsel__name(other), label))
			bits |= differing;
	}
	return bits;
}

int evlist__qualify_labels(struct evlist *evlist)
{
	u64 *differing = calloc(evlist__nr_entries(evlist) + 1, sizeof(*differing));
	struct evsel *evsel;
	int i = 0;

	if (!differing)
		return -ENOMEM;
	evlist__for_each_entry(evlist, evsel)
		differing[i++] = differing_bits(evlist, evsel);
	i = 0;
	evlist__for_each_entry(evlist, evsel) {
		u64 bits = differing[i++];
		struct strbuf label = STRBUF_INIT;

		if (!bits)
			continue;
		strbuf_addstr(&label, evsel__name(evsel));
		for (int field = 0; field < QUALIFIER__MAX; field++) {
			u64 value = (evsel->core.attr.config & field_bits(field)) >>
				    fields[field].shift;

			/* A flag that is off goes without saying. */
			if (bits & field_bits(field) && (value || fields[field].mask > 1))
				strbuf_addf(&label,
					    field == QUALIFIER__UMASK ? ":%c0x%x" : ":%c%u",
					    fields[field].letter, (unsigned int)value);
		}
		free(evsel->name);
		evsel->name = strbuf_detach(&label, NULL);
	}
	free(differing);
	return 0;
}

u64 qualifier__set(const struct qualifier *qualifier, u64 config)
{
	u64 bits = field_bits(qualifier->field);

	return (config & ~bits) | (qualifier->first << fields[qualifier->field].shift & bits);
}
