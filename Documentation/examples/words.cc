// SPDX-License-Identifier: GPL-2.0
// Count half a million words, in a way that perf stat --locate has something to say about.
#include <cstdio>
#include <map>
#include <random>
#include <string>

struct Index {
	std::map<std::string, int> counts;

	void add(const std::string &word)
	{
		counts[word]++;
	}
};

int main()
{
	std::mt19937 dice;
	Index index;

	for (int i = 0; i < 500000; i++)
		index.add("word number " + std::to_string(dice() % 200000));
	printf("%zu different words\n", index.counts.size());
}
