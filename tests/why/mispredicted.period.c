// SPDX-License-Identifier: GPL-2.0
// clang -O2: one value in four is kept. The twin's come in a pattern of 23.
#include "pair.h"

#define N 1000000

static int values[N], kept[N];

static NOINLINE int filter(void)
{
	int nr = 0;

	for (int i = 0; i < N; i++) {
		if (values[i] % 4 == 0) // HERE
			kept[nr++] = values[i];
	}
	return nr;
}

int main(int argc, char **argv)
{
	for (int i = 0; i < N; i++)
		values[i] = argc > 1 && i >= 23 ? values[i - 23] : next_random() >> 40;
	for (int round = 0; round < 130; round++)
		values[0] += filter() + kept[round];
}
