// SPDX-License-Identifier: GPL-2.0
// gcc -O2: a chase through 64 MB. The twin's nodes are linked in their order.
#include "pair.h"

#define N 1048576

struct node {
	struct node *next;
	long payload[7];
};

int main(int argc, char **argv)
{
	struct node *nodes = memory(N * sizeof(*nodes)), *at = nodes;

	/* A congruential generator of full period. */
	for (long i = 0; i < N; i++)
		nodes[i].next = &nodes[(argc > 1 ? i + 1 : i * 1664525 + 1013904223) % N];
	for (int i = 0; i < 3500000; i++)
		at = at->next; // HERE
	return !at;
}
