// SPDX-License-Identifier: GPL-2.0
// clang++ -O2: look-ups in an unordered_map. The twin asks for the same few hundred keys.
#include <unordered_map>

#include "pair.h"

int main(int argc, char **)
{
	const long size = 1 << 20, mask = argc > 1 ? 255 : size - 1;
	std::unordered_map<long, long> table(size);
	long sum = 0;

	for (long key = 0; key < size; key++)
		table[key] = key;
	for (long i = 0; i < 2500000; i++)
		sum += table.find(((next_random() + sum) & mask) * 4099 % size)->second;
	return !sum;
}
