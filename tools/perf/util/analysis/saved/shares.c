// SPDX-License-Identifier: GPL-2.0
/* Top-down percentages that someone else computed, where they stand beside or under a count. */
#include "analysis/core/metrics.h"
#include "analysis/saved/parser.h"

/* What perf 4.8 to 6.2, older toplev and our own table call a node. */
static const char * const synonyms[][2] = {
	{ "frontend", "frontend_bound" }, { "backend", "backend_bound" },
	{ "bad_spec", "bad_speculation" }, { "smt", "smt_contention" },
	{ "branch_mispredict", "branch_mispredicts" }, { "frontend_latency", "fetch_latency" },
	{ "frontend_bandwidth", "fetch_bandwidth" },
};

bool saved__node_name(char *key, const char *text, bool synonym)
{
	char plain[SAVED__NODE_LEN];
	const char *name;

	text += strspn(text, "% ");
	if (strstarts(text, "percent of "))
		text = strrchr(text, ' ') + 1;
	/* toplev gives the whole path. */
	event_name__normalize(plain, strrchr(text, '.') ? strrchr(text, '.') + 1 : text,
			      sizeof(plain));
	for (size_t len = strlen(plain); len && plain[len - 1] == '_'; len--)
		plain[len - 1] = '\0';
	name = node_name__bare(plain);
	for (size_t i = 0; i < ARRAY_SIZE(synonyms); i++) {
		if (!strcmp(name, synonyms[i][0]) && (synonym || strchr(name, '_')))
			name = synonyms[i][1];
	}
	strcpy(key, name);
	return node_name__domain(key);
}

void saved_parser__note_pmu(struct saved_parser *parser, const char *label)
{
	const char *pmu = strstr(label, "cpu_");

	*parser->pmu = '\0';
	if (pmu && (strstarts(pmu, "cpu_core") || strstarts(pmu, "cpu_atom")))
		strlcpy(parser->pmu, pmu, sizeof("cpu_core"));
}

void saved_parser__add_share(struct saved_parser *parser, const struct saved_row *place,
			     const char *key, double value)
{
	char label[SAVED__NODE_LEN + sizeof(parser->pmu) + 2] = "%";
	char *end = stpcpy(label + 1, key);
	struct saved_row row = {
		.label = label, .unit = "", .cgroup = place->cgroup, .scope = place->scope,
		.timestamp = place->timestamp, .value = value, .noise = NAN, .running = NAN,
		.share = place->share, .utilized = NAN, .nr_cpus = place->nr_cpus, .certain = true,
	};

	if (*parser->pmu)
		stpcpy(stpcpy(end, "@"), parser->pmu);
	saved_parser__add(parser, &row);
}

bool saved_parser__share(struct saved_parser *parser, const struct saved_row *place,
			 const char *name, const char *text, bool percent)
{
	char *key = parser->last_key;
	double value;

	/* The rows of an event's scopes follow each other, so one search does for them all. */
	if (strcmp(name, parser->last_title)) {
		strlcpy(parser->last_title, name, sizeof(parser->last_title));
		if (strchr(name, '/') || !saved__node_name(key, name, false))
			*key = '\0';
	}
	value = *key ? saved__percentage(text) : NAN;
	if (isnan(value))
		return false;
	/* Before 6.1, the tables' nodes were fractions, and had no unit. */
	if (!percent && !strchr(text, '%') && !strchr(name, '%') && !strstarts(name, "percent") &&
	    fabs(value) <= 1)
		value *= 100;
	parser->facts.arm |= strstarts(name, "percent of");
	saved_parser__add_share(parser, place, key, value);
	return true;
}
