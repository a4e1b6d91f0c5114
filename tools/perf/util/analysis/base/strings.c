// SPDX-License-Identifier: GPL-2.0
#include "analysis/base/strings.h"

#include <linux/compiler.h>
#include <linux/err.h>
#include <stdlib.h>
#include <string.h>

#include "analysis/base/alloc.h"
#include "hashmap.h"

static size_t hash_text(long text, void *ctx __maybe_unused)
{
	return str_hash((const char *)text);
}

static bool equal_texts(long a, long b, void *ctx __maybe_unused)
{
	return !strcmp((const char *)a, (const char *)b);
}

struct hashmap *name_map__new(void)
{
	struct hashmap *map = hashmap__new(hash_text, equal_texts, /*ctx=*/NULL);

	if (IS_ERR(map))
		out_of_memory();
	return map;
}

const char *strings__add(struct strings *strings, const char *text)
{
	char *copy;

	if (!text)
		return NULL;
	if (!strings->all)
		strings->all = name_map__new();
	if (hashmap__find(strings->all, text, &copy))
		return copy;

	copy = must_strdup(text);
	if (hashmap__add(strings->all, copy, copy))
		out_of_memory();
	return copy;
}

void strings__exit(struct strings *strings)
{
	struct hashmap_entry *entry;
	size_t bucket;

	if (!strings->all)
		return;
	hashmap__for_each_entry(strings->all, entry, bucket)
		free(entry->pvalue);
	hashmap__free(strings->all);
	strings->all = NULL;
}
