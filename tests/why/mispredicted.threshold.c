// SPDX-License-Identifier: GPL-2.0
// gcc -O2: bytes above a threshold. The twin's are sorted.
#include "pair.h"

#define N 1000000

static unsigned char level[N];

int main(int argc, char **argv)
{
	long sum = 0;

	for (int i = 0; i < N; i++)
		level[i] = argc > 1 ? i * 256L / N : next_random();
	for (int round = 0; round < 100; round++) {
		for (int i = 0; i < N; i++) {
			if (level[i] > 127) { // HERE
				sum += level[i];
				KEEP(sum);
			}
		}
	}
	return !sum;
}
