// SPDX-License-Identifier: GPL-2.0
// gcc -O3: a sum of floats, each after the last. The twin has sixteen sums, in vectors.
#include "pair.h"

#define N 4096

static float values[N];

int main(int argc, char **argv)
{
	float sums[16] = {}, sum = 0;

	for (int i = 0; i < N; i++)
		values[i] = next_random() % 3 - 1.0;
	for (int round = 0; round < 100000; round++) {
		for (int i = 0; i < N && argc == 1; i++)
			sum += values[i]; // HERE
		for (int i = 0; i < N && argc > 1; i += 16) {
			for (int lane = 0; lane < 16; lane++)
				sums[lane] += values[i + lane];
		}
	}
	for (int lane = 0; lane < 16; lane++)
		sum += sums[lane];
	return sum == 1;
}
