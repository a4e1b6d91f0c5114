// SPDX-License-Identifier: GPL-2.0
// clang++ -O2: the nearest embedding, each dot product one chain of adds; the twin keeps eight.
#include "../pair.h"
#include <array>
#include <numeric>
#include <vector>

using Embedding = std::array<float, 768>;

static float dot(const Embedding &a, const Embedding &b)
{
	return std::inner_product(a.begin(), a.end(), b.begin(), 0.0f);
}

static float dot_in_lanes(const Embedding &a, const Embedding &b)
{
	float lanes[8] = {};

	for (size_t i = 0; i < a.size(); i += 8)
		for (size_t lane = 0; lane < 8; lane++)
			lanes[lane] += a[i + lane] * b[i + lane];
	return std::accumulate(lanes, lanes + 8, 0.0f);
}

template <float (*similarity)(const Embedding &, const Embedding &)>
static NOINLINE float best_match(const std::vector<Embedding> &index, const Embedding &query)
{
	float best = 0;

	for (const auto &candidate : index)
		best = std::max(best, similarity(candidate, query));
	return best;
}

int main(int argc, char **)
{
	std::vector<Embedding> index(64);
	double sum = 0;

	for (auto &embedding : index)
		for (auto &value : embedding)
			value = next_random() % 2001 / 1000.0f - 1;
	for (int i = 0; i < 9000; i++) {
		const auto &query = index[i % index.size()];

		sum += argc > 1 ? best_match<dot_in_lanes>(index, query)
				: best_match<dot>(index, query);
	}
	printf("%.0f\n", sum);
}
