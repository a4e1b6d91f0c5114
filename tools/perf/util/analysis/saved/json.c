// SPDX-License-Identifier: GPL-2.0
/*
 * -j is an object to a line, and --td-format tree has such objects in its "counts". An object
 * with an "event" and a "counter-value" is a count; it inherits the place of the one it is in.
 * That takes only a scanner, which also copes with the decimal commas that make perf's JSON
 * invalid in some locales.
 */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <linux/ctype.h>
#include <linux/kernel.h>
#include <linux/string.h>

#include "analysis/base/alloc.h"
#include "analysis/saved/line.h"

#define MAX_DEPTH	2
#define MAX_TEXT	512

struct object {
	struct saved_row row;
	char scope[MAX_TEXT], label[MAX_TEXT], unit[64], cgroup[MAX_TEXT], count[64];
	char node[64], metric[32], model[sizeof(((struct saved_facts *)NULL)->model)];
	bool is_result;
};

struct saved_json {
	int depth;
	bool has_counts;
	struct object objects[MAX_DEPTH];
};

/* Unescape the string that *@at is the quote of, in place. NULL if it does not end. */
static char *read_string(char **at)
{
	char *start = *at + 1, *to = start, *from = start;

	while (*from != '"') {
		unsigned int code;
		int len = 0;

		if (!*from || (*from == '\\' && !from[1]))
			return NULL;
		if (from[0] == '\\' && from[1] == 'u' &&
		    sscanf(from + 2, "%4x%n", &code, &len) == 1) {
			*to++ = code && code < 0x80 ? code : '?';
			from += 2 + len;
		} else {
			from += *from == '\\';
			*to++ = *from++;
		}
	}
	*at = from + 1;
	*to = '\0';
	return start;
}

static void set_fact(struct saved_parser *parser, const char *key, const char *value)
{
	struct saved_facts *facts = &parser->facts;

	if (!strcmp(key, "seconds"))
		facts->seconds = fmax(saved_parser__small(parser, value, false), 0);
	else if (!strcmp(key, "seconds-stderr"))
		facts->seconds_noise = fmax(saved_parser__small(parser, value, false), 0);
	else if (!strcmp(key, "user-seconds"))
		facts->user_seconds = fmax(saved_parser__small(parser, value, false), 0);
	else if (!strcmp(key, "system-seconds"))
		facts->system_seconds = fmax(saved_parser__small(parser, value, false), 0);
	else if (!strcmp(key, "peak-memory"))
		facts->peak_memory = strtoull(value, NULL, 10);
	else if (!strcmp(key, "runs"))
		facts->runs = min(strtoul(value, NULL, 10), 1UL << 20);
	else if (!strcmp(key, "smt"))
		facts->smt = *value == 't' ? SMT__ON : SMT__OFF;
	else if (strstr(key, "  ") || !strcmp(key, "metric-unit"))
		parser->saw_metrics = true;
}

/* The lines of a tree have nothing between two runs, but those of one run have the same time. */
static void set_result(struct saved_parser *parser, const struct object *o, const char *value)
{
	double seconds = fmax(saved_parser__small(parser, value, false), 0);
	struct saved_facts *facts = &parser->facts;

	if (facts->seconds && (facts->seconds != seconds || strcmp(facts->model, o->model)))
		parser->boundary(parser, SAVED__RUN_ENDS);
	facts->seconds = seconds;
	strcpy(facts->model, o->model);
}

/* A percentage is a key of --metric-only, a metric beside a count, or a node of a tree. */
static void read_share(struct saved_parser *parser, struct object *o, const char *key,
		       const char *value)
{
	o->row.scope = o->scope;
	o->row.cgroup = o->cgroup;
	if (!strcmp(key, "metric-value"))
		strlcpy(o->metric, value, sizeof(o->metric));
	else if (!strcmp(key, "name"))
		strlcpy(o->node, value, sizeof(o->node));
	else if (!strcmp(key, "pmu") || !strcmp(key, "metricgroup") || !strcmp(key, "event"))
		saved_parser__note_pmu(parser, value);
	else if (!strcmp(key, "metric-unit"))
		saved_parser__share(parser, &o->row, value, o->metric, !strchr(value, '_'));
	else if (!strcmp(key, "value") && !parser->json->has_counts)
		saved_parser__share(parser, &o->row, o->node, value, true);
	else if (strchr(key, ' ') || !strcmp(key, "retiring"))
		saved_parser__share(parser, &o->row, key, value, true);
}

static void set_key(struct saved_parser *parser, struct object *o, const char *key,
		    const char *value)
{
	read_share(parser, o, key, value);
	o->is_result |= !strcmp(key, "cpu-model");
	if (!strcmp(key, "cpu-model"))
		strlcpy(o->model, strcmp(value, "null") ? value : "", sizeof(o->model));
	else if (!strcmp(key, "seconds") && o->is_result)
		set_result(parser, o, value);
	else if (!strcmp(key, "counter-value"))
		strlcpy(o->count, value, sizeof(o->count));
	else if (!strcmp(key, "event"))
		strlcpy(o->label, value, sizeof(o->label));
	else if (!strcmp(key, "unit"))
		strlcpy(o->unit, value, sizeof(o->unit));
	else if (!strcmp(key, "event-runtime"))
		o->row.running = saved_parser__small(parser, value, false);
	else if (!strcmp(key, "pcnt-running"))
		o->row.share = saved_parser__small(parser, value, false);
	else if (!strcmp(key, "interval") || !strcmp(key, "timestamp"))
		o->row.timestamp = saved_parser__small(parser, value, false);
	else if (!strcmp(key, "cpu"))
		scnprintf(o->scope, sizeof(o->scope), "CPU%s", value);
	else if (!strcmp(key, "variance"))
		o->row.noise = saved_parser__small(parser, value, false);
	else if (!strcmp(key, "metric-value"))
		o->row.utilized = saved_parser__small(parser, value, false);
	else if (!strcmp(key, "metric-unit") && *o->count)
		o->row.utilized = strstarts(value, "CPUs") ? o->row.utilized : NAN;
	else if (!strcmp(key, "cgroup"))
		strlcpy(o->cgroup, value, sizeof(o->cgroup));
	else if (!strcmp(key, "samples") && parser->json->depth == 1)
		strcpy(parser->error,
		       "this is by function, from samples; give the recording to 'perf report' or 'perf diff'");
	else if (!strcmp(key, "verdict"))
		o->row.invalid = !strcmp(value, "invalid");
	else if (name_list__has("scope;core;cache;cluster;die;socket;node;thread", key))
		strlcpy(o->scope, strcmp(value, scope_kind__name(SCOPE__ALL)) ? value : "",
			sizeof(o->scope));
	else if (name_list__has("counters;aggregate-number", key))
		o->row.nr_cpus = min(strtoul(value, NULL, 10), 1UL << 20);
	else
		set_fact(parser, key, value);
}

static void open_object(struct saved_json *json)
{
	struct object *o;

	if (json->depth++ >= MAX_DEPTH)
		return;
	o = &json->objects[json->depth - 1];
	o->row = (struct saved_row)SAVED_ROW__INIT;
	o->is_result = false;
	*o->scope = *o->label = *o->unit = *o->cgroup = *o->count = *o->node = *o->metric = '\0';
	if (json->depth > 1) {
		o->row.timestamp = o[-1].row.timestamp;
		strcpy(o->scope, o[-1].scope);
		if (!json->has_counts)
			strcpy(o->cgroup, o[-1].cgroup);
	}
}

static void close_object(struct saved_parser *parser)
{
	struct saved_json *json = parser->json;
	struct object *o;

	if (!json->depth || json->depth-- > MAX_DEPTH)
		return;
	o = &json->objects[json->depth];
	if (o->is_result && *o->model)
		strcpy(parser->facts.model, o->model);
	if (!*o->label || !*o->count)
		return;
	o->row.scope = o->scope;
	o->row.label = o->label;
	o->row.unit = o->unit;
	o->row.cgroup = o->cgroup;
	o->row.certain = true;
	if (saved__is_count(o->count))
		saved_parser__finish(parser, &o->row, o->count);
	else
		scnprintf(parser->error, sizeof(parser->error), "'%.40s' is not a count of %.80s",
			  o->count, o->label);
}

/* Read the value after a key, unless it is an array or object. False if the line ends in it. */
static bool read_value(struct saved_parser *parser, const char *key, char **at)
{
	struct saved_json *json = parser->json;
	char bare[64], *value = bare;
	size_t len = 0;

	*at += strspn(*at, " \t:");
	if (**at == '"') {
		value = read_string(at);
	} else {
		while (isalnum((*at)[len]) || ((*at)[len] && strchr(".+-", (*at)[len])) ||
		       ((*at)[len] == ',' && isdigit((*at)[len + 1])))
			len++;
		scnprintf(bare, sizeof(bare), "%.*s", (int)len, *at);
		*at += len;
	}
	if (value && json->depth && json->depth <= MAX_DEPTH)
		set_key(parser, &json->objects[json->depth - 1], key, value);
	return value;
}

bool saved_parser__json(struct saved_parser *parser, char *line)
{
	struct saved_json *json = parser->json;
	const char *first = line + strspn(line, "[ \t");

	/* After a tool such as jq, an object goes on over several lines. */
	if (*first != '{' && !(json && json->depth && *line && strchr("\"}]", *first ?: '"')))
		return false;
	json = json ?: must_alloc(1, sizeof(*json));
	parser->json = json;
	/* A line that was cut off, or a workload's, must not swallow those after it. */
	if (*first == '{' && first[1]) {
		json->depth = 0;
		json->has_counts = strstr(first, "\"counts\": [") &&
				   !strstr(first, "senders-figure");
	} else if (!json->depth) {
		json->has_counts = true;
	}
	for (char *at = line; *at && !*parser->error;) {
		if (*at == '"') {
			const char *key = read_string(&at);

			if (!key || (*skip_spaces(at) == ':' && !read_value(parser, key, &at))) {
				parser->unused |= json->depth && *json->objects->count;
				json->depth = 0;
				return false;
			}
			continue;
		}
		if (*at == '{')
			open_object(json);
		else if (*at == '}')
			close_object(parser);
		at++;
	}
	if (*first == '{' && first[1] && json->depth &&
	    (*json->objects->count || json->has_counts)) {
		parser->unused = true;
		json->depth = 0;
		return false;
	}
	return !parser->unfinished || !json->depth;
}
