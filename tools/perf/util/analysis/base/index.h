/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_ANALYSIS_INDEX_H
#define __PERF_ANALYSIS_INDEX_H

#include <stddef.h>
#include <linux/types.h>

/**
 * struct index - Finds the elements of an array by their first bytes. A zeroed one is empty.
 * @slots: Open addressing: an element's place in the array plus 1, or 0.
 * @size: How many slots; a power of 2.
 *
 * It is asked once for each frame of each sample, and unlike a hashmap it allocates nothing for
 * an element.
 */
struct index {
	int *slots;
	size_t size;
};

int __index__find(struct index *index, const void *array, int nr, size_t size, const void *key,
		  size_t key_size);

/*
 * The place in @array of the element that starts as *@key does. If there is none, *@key is added
 * and @nr goes up. The key is all that comes before @member, and has no padding.
 */
#define index__findnew(index, array, nr, key, member) \
	__index__findnew(index, array, nr, key, offsetof(typeof(*__key), member))
/* Likewise where all of an element is its key. */
#define index__intern(index, array, nr, key) \
	__index__findnew(index, array, nr, key, sizeof(*__key))

#define __index__findnew(index, array, nr, key, key_size) ({			\
	__auto_type __items = &(array);						\
	__auto_type __key = (key);						\
	int *__nr = &(nr);							\
	int __found = __index__find(index, *__items, *__nr, sizeof(*__key), __key, key_size); \
										\
	if (__found == *__nr)							\
		*array__add(*__items, *__nr) = *__key;				\
	__found;								\
})

void index__exit(struct index *index);

static inline int __count_below(const char *items, int nr, size_t size, size_t offset, u64 limit)
{
	int low = 0;

	while (low < nr) {
		int middle = low + (nr - low) / 2;

		if (*(const u64 *)(items + middle * size + offset) < limit)
			low = middle + 1;
		else
			nr = middle;
	}
	return low;
}

/* How many of the @nr @items, which are sorted by the u64 @member, have that below @limit. */
#define count_below(items, nr, member, limit) ({				\
	__auto_type __items = (items);						\
										\
	__count_below((const char *)__items, nr, sizeof(*__items),		\
		      offsetof(typeof(*__items), member), limit);		\
})

#endif /* __PERF_ANALYSIS_INDEX_H */
