// SPDX-License-Identifier: GPL-2.0
// gcc -O2: stores all over 64 MB. The twin's stay in one block of 128 kB at a time.
#include "pair.h"

#define N 8388608

int main(int argc, char **argv)
{
	long *table = memory(N * sizeof(*table));
	long mask = argc > 1 ? (1 << 14) - 1 : N - 1;

	for (long i = 0; i < 50000000; i++)
		table[((i >> 4) % N & ~mask) | (next_random() & mask)] = i; // HERE
	return table[1] == 1;
}
