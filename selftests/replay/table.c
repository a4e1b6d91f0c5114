// SPDX-License-Identifier: GPL-2.0
/*
 * A file of counts has rows and settings. '#' starts a comment.
 *
 * A row is "EVENT VALUE [CONDITION...]", and the last one that matches applies.
 *
 *   EVENT      a raw encoding such as 0x3c; hw:N, sw:N or cache:0xN for a generic event
 *   VALUE      the scaled count of one run or interval on one CPU, or "unsupported"
 *   CONDITION  cpu=N, run=N, interval=N, pmu=TYPE, config1=N, only=u or only=k; and
 *              running=PERCENT, to multiplex it
 *
 * A setting is a name and a number. The default is in brackets.
 *
 *   seconds      the enabled time of one read [1]
 *   other        what an event with no row counts in a cycle [0]
 *   counters     general counters: more events multiplex, and a larger group is refused [no limit]
 *   watchdog     1 if the NMI watchdog has the cycles counter: a group that needs it never runs [0]
 *   paranoid     an unprivileged user under this perf_event_paranoid [-1]
 *   stall-width  the kernel maps the stall events, for this width [none]
 *   pebs         0 if precise events are refused, as in a guest [1]
 *   files        the limit on open counters [none]
 *   rough        a seed: ignore the rows, and simulate a workload. These go with it:
 *     width, threads                    slots a cycle [4]; the task's threads [1]
 *     asleep, sibling, e-cores, kernel  the part of the time that is so [0]
 *     idle                              the part of the CPUs that are nearly idle [0]
 */
#include "table.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "constraints.h"

static struct table table = { .seconds = 1, .paranoid = -1, .pebs = 1, .width = 4, .threads = 1 };

static const struct {
	const char *name;
	int *whole;
	double *fraction;
} settings[] = {
	{ "seconds", NULL, &table.seconds }, { "other", NULL, &table.other },
	{ "counters", &table.counters, NULL }, { "paranoid", &table.paranoid, NULL },
	{ "watchdog", &table.watchdog, NULL }, { "stall-width", &table.stall_width, NULL },
	{ "pebs", &table.pebs, NULL }, { "files", &table.files, NULL },
	{ "rough", &table.rough, NULL }, { "width", &table.width, NULL },
	{ "threads", &table.threads, NULL }, { "asleep", NULL, &table.asleep },
	{ "sibling", NULL, &table.sibling }, { "e-cores", NULL, &table.e_cores },
	{ "idle", NULL, &table.idle }, { "kernel", NULL, &table.kernel },
};

static void refuse(const char *word)
{
	fprintf(stderr, "replay: %s: cannot make sense of '%s'\n", getenv("REPLAY_COUNTS"), word);
	_exit(2);
}

static __u64 number(const char *word)
{
	char *end;
	__u64 value = strtoull(word ?: "", &end, 0);

	if (word && (*end == 'e' || *end == '.'))
		value = strtod(word, &end);
	if (!word || end == word || *end)
		refuse(word ?: "the end of a line");
	return value;
}

static void read_condition(struct row *row, char *word)
{
	char *value = strchr(word, '=');

	if (!value)
		refuse(word);
	*value++ = '\0';
	if (!strcmp(word, "running"))
		row->running = atof(value);
	else if (!strcmp(word, "only"))
		row->level = *value;
	else if (!strcmp(word, "config1"))
		row->config1 = number(value);
	else if (!strcmp(word, "pmu"))
		row->pmu = number(value);
	else if (!strcmp(word, "cpu"))
		row->cpu = number(value);
	else if (!strcmp(word, "run"))
		row->run = number(value);
	else if (!strcmp(word, "interval"))
		row->interval = number(value);
	else
		refuse(word);
}

static void read_row(const char *key, const char *value, char *rest)
{
	struct row row = {
		.type = !strncmp(key, "sw:", 3) ? PERF_TYPE_SOFTWARE :
			!strncmp(key, "cache:", 6) ? PERF_TYPE_HW_CACHE : PERF_TYPE_RAW,
		.config = number(strchr(key, ':') ? strchr(key, ':') + 1 : key),
		.config1 = ANY, .pmu = ANY, .cpu = ANY, .run = ANY, .interval = ANY, .running = ANY,
		.unsupported = value && !strcmp(value, "unsupported"),
	};
	char *word;

	if (!strncmp(key, "hw:", 3))
		row.config = generic_encoding(row.config);
	row.value = row.unsupported ? 0 : number(value);
	while ((word = strtok_r(NULL, " \t\n", &rest)))
		read_condition(&row, word);
	table.rows = realloc(table.rows, (table.nr + 1) * sizeof(row));
	if (!table.rows)
		abort();
	table.rows[table.nr++] = row;
}

static bool read_setting(const char *key, const char *value)
{
	for (size_t i = 0; i < sizeof(settings) / sizeof(*settings); i++) {
		if (strcmp(key, settings[i].name))
			continue;
		if (settings[i].whole)
			*settings[i].whole = number(value);
		else
			*settings[i].fraction = atof(value ?: "");
		return true;
	}
	return false;
}

static void read_lines(FILE *file)
{
	char *line = NULL;
	size_t size;

	while (file && getline(&line, &size, file) > 0) {
		char *rest, *key, *value;

		line[strcspn(line, "#")] = '\0';
		key = strtok_r(line, " \t\n", &rest);
		value = key ? strtok_r(NULL, " \t\n", &rest) : NULL;
		if (!key || !strcmp(key, "cpuid") || !strcmp(key, "smt"))
			continue;
		if (!read_setting(key, value))
			read_row(key, value, rest);
	}
	free(line);
	if (file)
		fclose(file);
}

const struct table *table__get(void)
{
	static bool loaded;

	if (!loaded) {
		char *first = getenv("REPLAY_SETTINGS");

		loaded = true;
		if (first && *first)
			read_lines(fmemopen(first, strlen(first), "r"));
		read_lines(fopen(getenv("REPLAY_COUNTS") ?: "", "re"));
	}
	return &table;
}

static bool agrees(long condition, long actual)
{
	return condition == ANY || condition == actual;
}

const struct row *table__find(const struct row *wanted)
{
	for (int i = table__get()->nr - 1; i >= 0; i--) {
		const struct row *row = &table.rows[i];

		if (row->config == wanted->config && row->type == wanted->type &&
		    agrees(row->config1, wanted->config1) && agrees(row->pmu, wanted->pmu) &&
		    agrees(row->cpu, wanted->cpu) && agrees(row->run, wanted->run) &&
		    (wanted->interval == ANY || agrees(row->interval, wanted->interval)) &&
		    (!row->level || row->level == wanted->level))
			return row;
	}
	return NULL;
}
