// SPDX-License-Identifier: GPL-2.0
// gcc -O2: an atomic counter for each thread, side by side. The twin's are 128 bytes apart.
#include "pair.h"

static _Alignas(128) long tallies[32];
static int apart;

static void *count(void *thread)
{
	long *own = &tallies[(long)thread * apart];

	for (int i = 0; i < 25000000; i++)
		__atomic_fetch_add(own, 1, __ATOMIC_RELAXED); // HERE
	return NULL;
}

int main(int argc, char **argv)
{
	apart = argc > 1 ? 16 : 1;
	on_two_threads(count);
}
