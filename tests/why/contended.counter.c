// SPDX-License-Identifier: GPL-2.0
// gcc -O2: one atomic counter for both threads. The twin has one for each.
#include "pair.h"

static _Alignas(128) long requests[32];
static int apart;

static void *count(void *thread)
{
	long *counter = &requests[(long)thread * apart];

	for (int i = 0; i < 25000000; i++)
		__atomic_fetch_add(counter, 1, __ATOMIC_RELAXED); // HERE
	return NULL;
}

int main(int argc, char **argv)
{
	apart = argc > 1 ? 16 : 0;
	on_two_threads(count);
}
