// SPDX-License-Identifier: GPL-2.0
// clang++ -O2: a chase round a ring that fits the first cache. The twin skips eight at a time.
#include "pair.h"

static unsigned short next[4096], eighth[4096];

int main(int argc, char **)
{
	unsigned at = 0;

	for (int i = 0; i < 4096; i++)
		next[i] = (i * 1229 + 1) % 4096;
	for (int i = 0; i < 4096; i++)
		eighth[i] = next[next[next[next[next[next[next[next[i]]]]]]]];
	for (int i = 0; i < 240000000 && argc == 1; i++)
		at = next[at];
	for (int i = 0; i < 240000000 / 8 && argc > 1; i++)
		at = eighth[at];
	return at == 4096;
}
