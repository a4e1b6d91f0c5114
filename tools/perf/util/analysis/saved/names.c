// SPDX-License-Identifier: GPL-2.0
#include "analysis/saved/names.h"

#include <stdlib.h>
#include <string.h>
#include <linux/kernel.h>

#include "analysis/base/alloc.h"
#include "analysis/saved/saved.h"

static size_t name_hash(long key, void *ctx)
{
	const struct saved_name *name = &((struct saved_names *)ctx)->items[key];

	return str_hash(name->text) ^ str_hash(name->cgroup);
}

static bool name_is(const struct saved_name *name, const char *text, const char *cgroup)
{
	return !strcmp(name->text, text) && !strcmp(name->cgroup, cgroup);
}

static bool name_equal(long key1, long key2, void *ctx)
{
	const struct saved_name *items = ((struct saved_names *)ctx)->items;

	return name_is(&items[key1], items[key2].text, items[key2].cgroup);
}

void saved_names__init(struct saved_names *names)
{
	hashmap__init(&names->index, name_hash, name_equal, names);
}

int saved_names__find(struct saved_names *names, const char *text, const char *unit,
		      const char *cgroup)
{
	struct saved_name *added;
	long at;

	/* Rows come in the same order every time: this name again, or the next. */
	for (at = names->last; at < min(names->last + 2, names->nr); at++) {
		if (name_is(&names->items[at], text, cgroup))
			goto found;
	}
	added = array__add(names->items, names->nr);
	*added = (struct saved_name){ (char *)text, NULL, (char *)cgroup };
	if (hashmap__find(&names->index, names->nr - 1, &at)) {
		names->nr--;
	} else {
		*added = (struct saved_name){
			must_strdup(text), must_strdup(unit), must_strdup(cgroup)
		};
		at = names->nr - 1;
		hashmap_insert(&names->index, at, at, HASHMAP_ADD, NULL, NULL);
	}
found:
	names->last = at;
	return at;
}

void saved_names__exit(struct saved_names *names)
{
	for (int i = 0; i < names->nr; i++) {
		free(names->items[i].text);
		free(names->items[i].unit);
		free(names->items[i].cgroup);
	}
	free(names->items);
	hashmap__clear(&names->index);
}
