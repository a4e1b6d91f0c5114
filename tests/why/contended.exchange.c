// SPDX-License-Identifier: GPL-2.0
// clang -O2: a sum by compare and exchange. The twin adds up by itself, and then once to the sum.
#include "pair.h"

static long sum;
static int batch;

static void *add(void *thread)
{
	for (long i = 0, own = 0; i < 15000000; i++) {
		long old;

		own += i;
		if (i & batch)
			continue;
		old = __atomic_load_n(&sum, __ATOMIC_RELAXED);
		while (!__atomic_compare_exchange_n(&sum, &old, old + own, 0, __ATOMIC_RELAXED,
						    __ATOMIC_RELAXED))
			;
		own = 0;
	}
	return NULL;
}

int main(int argc, char **argv)
{
	batch = argc > 1 ? 0xfffff : 0;
	on_two_threads(add);
}
