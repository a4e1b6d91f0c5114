// SPDX-License-Identifier: GPL-2.0
// clang -O2: a hash of 4 MB, a byte at a time. The twin takes eight.
#include "pair.h"

#define N (4 << 20)

int main(int argc, char **argv)
{
	unsigned char *bytes = memory(N);
	__u64 hash = 1, *words = (__u64 *)bytes;

	for (int round = 0; round < 75; round++) {
		for (int i = 0; i < N && argc == 1; i++)
			hash = (hash ^ bytes[i]) * 1099511628211; // HERE
		for (int i = 0; i < N / 8 && argc > 1; i++)
			hash = (hash ^ words[i]) * 1099511628211;
		bytes[round] = hash;
	}
	return !hash;
}
