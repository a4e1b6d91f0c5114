// SPDX-License-Identifier: GPL-2.0
// clang++ -O2: std::sort() of random keys. The twin's are in order already.
#include <algorithm>
#include <vector>

#include "pair.h"

int main(int argc, char **)
{
	std::vector<unsigned> keys(50000);

	for (int round = 0; round < 130; round++) {
		for (size_t i = 0; i < keys.size(); i++)
			keys[i] = argc > 1 ? i : next_random();
		std::sort(keys.begin(), keys.end());
	}
	return keys[0] > keys[1];
}
