// SPDX-License-Identifier: GPL-2.0
#include "analysis/base/index.h"

#include <string.h>
#include <linux/hash.h>
#include <linux/zalloc.h>

#include "analysis/base/alloc.h"

static size_t first_slot(const struct index *index, const char *key, size_t key_size)
{
	u64 hash = 0;

	for (size_t at = 0; at < key_size; at += sizeof(u32)) {
		u32 word;

		memcpy(&word, key + at, sizeof(word));
		hash = (hash ^ word) * GOLDEN_RATIO_64;
	}
	return (hash >> 32) & (index->size - 1);
}

static int *find_slot(const struct index *index, const char *array, size_t size, const void *key,
		      size_t key_size)
{
	size_t at = first_slot(index, key, key_size);

	while (index->slots[at] && memcmp(array + (index->slots[at] - 1) * size, key, key_size))
		at = (at + 1) & (index->size - 1);
	return &index->slots[at];
}

int __index__find(struct index *index, const void *array, int nr, size_t size, const void *key,
		  size_t key_size)
{
	int *slot;

	if ((size_t)nr >= index->size / 2) {
		free(index->slots);
		index->size = 4 * (index->size ?: 16);
		index->slots = must_alloc(index->size, sizeof(*index->slots));
		for (int i = 0; i < nr; i++)
			*find_slot(index, array, size, array + i * size, key_size) = i + 1;
	}
	slot = find_slot(index, array, size, key, key_size);
	if (!*slot)
		*slot = nr + 1;
	return *slot - 1;
}

void index__exit(struct index *index)
{
	zfree(&index->slots);
	index->size = 0;
}
