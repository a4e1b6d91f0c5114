// SPDX-License-Identifier: GPL-2.0
// g++ -O2: virtual calls on shapes of three kinds. The twin's are grouped by kind.
#include <vector>

#include "pair.h"

// Bursts that overlap by chance look like a sequence that the CPU has learnt. Here that is rare.
#define N 1200000

struct Shape {
	virtual long area(long size) const = 0;
};

template <int factor> struct Polygon : Shape {
	long area(long size) const override { return size * size * factor; }
};

static NOINLINE long total(const std::vector<const Shape *> &shapes)
{
	long sum = 0, size = 0;

	for (const Shape *shape : shapes)
		sum += shape->area(size++); // HERE
	return sum;
}

int main(int argc, char **)
{
	const Shape *kinds[] = { new Polygon<2>, new Polygon<3>, new Polygon<5> };
	std::vector<const Shape *> shapes;
	long sum = 0;

	for (int i = 0; i < N; i++)
		shapes.push_back(kinds[argc > 1 ? i / (N / 3) : next_random() % 3]);
	for (int round = 0; round < 40; round++) {
		sum += total(shapes);
		std::swap(shapes[0], shapes[1]);
	}
	return !sum;
}
