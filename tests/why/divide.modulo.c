// SPDX-License-Identifier: GPL-2.0
// gcc -O2: a remainder by a power of two that the compiler does not know. The twin masks.
#include "pair.h"

int main(int argc, char **argv)
{
	__u64 size = 1024, slot = 1;

	KEEP(size);
	for (__u64 i = 0; i < 70000000 && argc == 1; i++)
		slot = (slot + (i << 32) + i) % size; // HERE
	for (__u64 i = 0; i < 70000000 && argc > 1; i++)
		slot = (slot + (i << 32) + i) & (size - 1);
	return slot == size;
}
