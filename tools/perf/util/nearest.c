// SPDX-License-Identifier: GPL-2.0
#include "nearest.h"

#include <stdio.h>
#include <string.h>
#include <linux/ctype.h>
#include <linux/kernel.h>

#include "util/levenshtein.h"
#include "util/format.h"
#include "util/metricgroup.h"

static void to_lower(char *to, const char *from, size_t size)
{
	for (; *from && size > 1; size--)
		*to++ = tolower(*from++);
	*to = '\0';
}

static void offer_one(struct nearest *nearest, const char *name)
{
	char wanted[sizeof(nearest->best[0].name)], lower[sizeof(wanted)];
	int distance, at, limit;

	to_lower(wanted, nearest->wanted, sizeof(wanted));
	to_lower(lower, name, sizeof(lower));
	/* A third of its letters may be wrong; or it is only a part of the name. */
	limit = strlen(wanted) / 3 + 1;
	distance = levenshtein(wanted, lower, 1, 1, 1, 1);
	if (distance > limit && (strlen(wanted) < 3 || !strstr(lower, wanted)))
		return;
	for (at = 0; at < NEAREST__MAX && *nearest->best[at].name; at++) {
		if (!strcmp(nearest->best[at].name, name))
			return;
		if (distance < nearest->best[at].distance)
			break;
	}
	if (at == NEAREST__MAX)
		return;
	memmove(&nearest->best[at + 1], &nearest->best[at],
		(NEAREST__MAX - 1 - at) * sizeof(nearest->best[0]));
	scnprintf(nearest->best[at].name, sizeof(nearest->best[at].name), "%s", name);
	nearest->best[at].distance = distance;
}

void nearest__offer(struct nearest *nearest, const char *names)
{
	while (names && *names) {
		size_t len = strcspn(names, ";");
		char name[sizeof(nearest->best[0].name)];

		scnprintf(name, sizeof(name), "%.*s", (int)len, names);
		offer_one(nearest, name);
		names += len + !!names[len];
	}
}

void nearest__print(const struct nearest *nearest, FILE *out)
{
	for (int i = 0; i < NEAREST__MAX && *nearest->best[i].name; i++) {
		fputs(i ? ", " : " Did you mean: ", out);
		format__text(out, nearest->best[i].name);
	}
	fputs(*nearest->best[0].name ? "?\n" : "\n", out);
}

static int offer_metric(const struct pmu_metric *metric,
			const struct pmu_metrics_table *table __maybe_unused, void *nearest)
{
	nearest__offer(nearest, metric->metric_name);
	nearest__offer(nearest, metric->metric_group);
	return 0;
}

void nearest__print_metrics(const char *wanted, const struct pmu_metrics_table *table, FILE *out)
{
	struct nearest nearest = { .wanted = wanted };

	metricgroup__for_each_metric(table, offer_metric, &nearest);
	if (*nearest.best[0].name)
		nearest__print(&nearest, out);
}
