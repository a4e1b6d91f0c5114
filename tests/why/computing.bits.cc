// SPDX-License-Identifier: GPL-2.0
// g++ -O2: bits counted one by one. The twin counts them all at once.
#include "pair.h"

static NOINLINE int one_by_one(uint64_t word)
{
	int count = 0;

	for (int bit = 0; bit < 64; bit++)
		count += word >> bit & 1;
	return count;
}

int main(int argc, char **)
{
	long sum = 0;

	for (int i = 0; i < 10000000; i++)
		sum += argc > 1 ? __builtin_popcountl(next_random()) : one_by_one(next_random());
	return !sum;
}
