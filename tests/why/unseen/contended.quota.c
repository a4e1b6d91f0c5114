// SPDX-License-Identifier: GPL-2.0
// clang -O2: two threads charge one quota by compare-and-swap; the twin gives each a half.
#include "../pair.h"
#include <stdalign.h>
#include <stdatomic.h>
#include <stdbool.h>

struct quota {
	alignas(128) atomic_long left;
};

static struct quota quotas[2];
static long admitted[2];
static bool split;

static NOINLINE bool charge(struct quota *quota, long bytes)
{
	long left = atomic_load_explicit(&quota->left, memory_order_relaxed);

	do {
		if (left < bytes)
			return false;
	} while (!atomic_compare_exchange_weak(&quota->left, &left, left - bytes));
	return true;
}

static void *upload(void *argument)
{
	long worker = (long)argument, n = 0;
	struct quota *quota = &quotas[split ? worker : 0];

	while (charge(quota, 64 + (n & 127)))
		n++;
	admitted[worker] = n;
	return NULL;
}

int main(int argc, char **argv)
{
	const long budget = 4000000000;

	split = argc > 1;
	quotas[0].left = split ? budget / 2 : budget;
	quotas[1].left = budget - quotas[0].left;
	on_two_threads(upload);
	printf("%ld\n", admitted[0] + admitted[1]);
	return 0;
}
