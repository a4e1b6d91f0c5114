// SPDX-License-Identifier: GPL-2.0
/*
 * -j is an object to a line, and --td-format tree has such objects in its "counts". An object
 * with an "event" and a "counter-value" is a count; it inherits the place of the one it is in.
 * That takes only a scanner, which also copes with the decimal commas that make perf's JSON
 * invalid in some locales.
 */
#include <stdio.h>

#include "analysis/saved/parser.h"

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

/* The lines of a tree have nothing between two runs, but those of one run have the same time. */
static void set_seconds(struct saved_parser *parser, const struct saved_object *o, double seconds)
{
	struct saved_facts *facts = &parser->facts;

	if (o->is_result && facts->seconds &&
	    (facts->seconds != seconds || strcmp(facts->model, o->model)))
		saved_parser__break(parser, SAVED__RUN_ENDS);
	facts->seconds = seconds;
	if (o->is_result)
		strcpy(facts->model, o->model);
}

static void set_fact(struct saved_parser *parser, struct saved_object *o, const char *key,
		     const char *value)
{
	struct saved_facts *facts = &parser->facts;
	double number = fmax(saved__small(value), 0);

	if (!strcmp(key, "seconds"))
		set_seconds(parser, o, number);
	else if (!strcmp(key, "seconds-stderr"))
		facts->seconds_noise = number;
	else if (!strcmp(key, "user-seconds"))
		facts->user_seconds = number;
	else if (!strcmp(key, "system-seconds"))
		facts->system_seconds = number;
	else if (!strcmp(key, "peak-memory"))
		facts->peak_memory = number;
	else if (!strcmp(key, "runs"))
		facts->runs = saved__int(value);
	else if (!strcmp(key, "smt"))
		facts->smt = *value == 't' ? SMT__ON : SMT__OFF;
	else if (!strcmp(key, "samples") && parser->json.depth == 1)
		saved_parser__fail(parser,
				   "this is by function, from samples; give the recording to 'perf report' or 'perf diff'");
	else if (strstr(key, "  ") || !strcmp(key, "metric-unit"))
		parser->saw_metrics = true;
}

/* A percentage is a key of --metric-only, a metric beside a count, or a node of a tree. */
static void read_share(struct saved_parser *parser, struct saved_object *o, const char *key,
		       const char *value)
{
	if (!strcmp(key, "metric-value"))
		strlcpy(o->metric, value, sizeof(o->metric));
	else if (!strcmp(key, "name"))
		strlcpy(o->node, value, sizeof(o->node));
	else if (!strcmp(key, "pmu") || !strcmp(key, "metricgroup") || !strcmp(key, "event"))
		saved_parser__note_pmu(parser, value);
	else if (!strcmp(key, "metric-unit"))
		saved_parser__share(parser, &o->row, value, o->metric, !strchr(value, '_'));
	else if (!strcmp(key, "value") && !parser->json.has_counts)
		saved_parser__share(parser, &o->row, o->node, value, true);
	else if (strchr(key, ' ') || !strcmp(key, "retiring"))
		saved_parser__share(parser, &o->row, key, value, true);
}

static void set_key(struct saved_parser *parser, struct saved_object *o, const char *key,
		    const char *value)
{
	read_share(parser, o, key, value);
	o->is_result |= !strcmp(key, "cpu-model");
	if (!strcmp(key, "cpu-model"))
		strlcpy(o->model, strcmp(value, "null") ? value : "", sizeof(o->model));
	else if (!strcmp(key, "counter-value"))
		strlcpy(o->count, value, sizeof(o->count));
	else if (!strcmp(key, "event"))
		strlcpy(o->label, value, sizeof(o->label));
	else if (!strcmp(key, "unit"))
		strlcpy(o->unit, value, sizeof(o->unit));
	else if (!strcmp(key, "cgroup"))
		strlcpy(o->cgroup, value, sizeof(o->cgroup));
	else if (!strcmp(key, "event-runtime"))
		o->row.running = saved__small(value);
	else if (!strcmp(key, "pcnt-running"))
		o->row.share = saved__small(value);
	else if (!strcmp(key, "interval") || !strcmp(key, "timestamp"))
		o->row.timestamp = saved__small(value);
	else if (!strcmp(key, "variance"))
		o->row.noise = saved__small(value);
	else if (!strcmp(key, "metric-unit") && *o->count)
		o->row.utilized = strstarts(value, "CPUs") ? saved__small(o->metric) : NAN;
	else if (!strcmp(key, "verdict"))
		o->row.invalid = !strcmp(value, "invalid");
	else if (!strcmp(key, "cpu"))
		scnprintf(o->scope, sizeof(o->scope), "CPU%s", value);
	else if (name_list__has("scope;core;cache;cluster;die;socket;node;thread", key))
		strlcpy(o->scope, strcmp(value, scope_kind__name(SCOPE__ALL)) ? value : "",
			sizeof(o->scope));
	else if (name_list__has("counters;aggregate-number", key))
		o->row.nr_cpus = saved__int(value);
	else
		set_fact(parser, o, key, value);
}

/* The innermost open object; NULL if there is none, or it is too deep to matter. */
static struct saved_object *innermost(struct saved_json *json)
{
	if (!json->depth || json->depth > (int)ARRAY_SIZE(json->objects))
		return NULL;
	return &json->objects[json->depth - 1];
}

static void open_object(struct saved_json *json)
{
	const struct saved_object *outer = innermost(json);
	struct saved_object *o;

	json->depth++;
	o = innermost(json);
	if (!o)
		return;
	*o = (struct saved_object){ .row = SAVED_ROW__INIT };
	o->row.label = o->label;
	o->row.unit = o->unit;
	o->row.cgroup = o->cgroup;
	o->row.scope = o->scope;
	o->row.certain = true;
	if (outer) {
		o->row.timestamp = outer->row.timestamp;
		memcpy(o->scope, outer->scope, sizeof(o->scope));
		if (!json->has_counts)
			memcpy(o->cgroup, outer->cgroup, sizeof(o->cgroup));
	}
}

static void close_object(struct saved_parser *parser)
{
	struct saved_object *o = innermost(&parser->json);

	if (parser->json.depth)
		parser->json.depth--;
	if (o && *o->model)
		strcpy(parser->facts.model, o->model);
	if (!o || !*o->label || !*o->count)
		return;
	if (saved__is_count(o->count))
		saved_parser__count(parser, &o->row, o->count);
	else
		saved_parser__fail(parser, "'%.40s' is not a count of %.80s", o->count, o->label);
}

/* Read the value after a key, unless it is an array or object. False if the line ends in it. */
static bool read_value(struct saved_parser *parser, const char *key, char **at)
{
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
	if (value && innermost(&parser->json))
		set_key(parser, innermost(&parser->json), key, value);
	return value;
}

bool saved_parser__json(struct saved_parser *parser, char *line)
{
	struct saved_json *json = &parser->json;
	const char *first = line + strspn(line, "[ \t");

	/* After a tool such as jq, an object goes on over several lines. */
	if (*first != '{' && !(json->depth && *line && strchr("\"}]", *first ?: '"'))) {
		/* A workload has written in front of it, with no newline. */
		parser->unused |= !!strstr(line, "\"counter-value\"");
		return false;
	}
	json->seen = true;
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
