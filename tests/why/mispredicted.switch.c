// SPDX-License-Identifier: GPL-2.0
// gcc -O2: an interpreter's switch. The twin's program is a short loop.
#include "pair.h"

#define N 500000

static unsigned char program[N];

static NOINLINE long run(long a, long b)
{
	for (int i = 0; i < N; i++) {
		switch (program[i]) { // HERE
		case 0:
			a += b;
			break;
		case 1:
			b ^= a;
			break;
		case 2:
			a >>= 1;
			break;
		case 3:
			b += 7;
			break;
		case 4:
			a -= i;
			break;
		case 5:
			b *= 3;
			break;
		}
	}
	return a + b;
}

int main(int argc, char **argv)
{
	long sum = 0;

	for (int i = 0; i < N; i++)
		program[i] = argc > 1 ? i % 6 : next_random() % 6;
	for (int round = 0; round < 90; round++)
		sum += run(sum, round);
	return !sum;
}
