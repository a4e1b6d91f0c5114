// SPDX-License-Identifier: GPL-2.0
// clang++ -O2: one histogram of atomic bins. The twin has one for each thread.
#include <atomic>

#include "pair.h"

alignas(128) static std::atomic<int> bins[2][32];
static bool twin;

static void *count(void *thread)
{
	std::atomic<int> *own = bins[twin && thread];
	uint32_t state = (long)thread;

	for (int i = 0; i < 20000000; i++) {
		state = state * 1664525 + 1013904223;
		own[state >> 28]++;
	}
	return nullptr;
}

int main(int argc, char **)
{
	twin = argc > 1;
	on_two_threads(count);
}
