// SPDX-License-Identifier: GPL-2.0
// clang -O2: plain counts, with the threads' bins interleaved. The twin has a block for each.
#include "pair.h"

static _Alignas(128) int bins[1024];
static int twin;

static void *count(void *thread)
{
	long first = (long)thread * (twin ? 512 : 1), step = twin ? 1 : 2;
	__u32 state = 1;

	for (int i = 0; i < 20000000; i++) {
		state = state * 1664525 + 1013904223;
		bins[first + (state >> 27) * step]++; // HERE
		KEEP_STORES();
	}
	return NULL;
}

int main(int argc, char **argv)
{
	twin = argc > 1;
	on_two_threads(count);
}
