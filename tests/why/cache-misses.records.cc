// SPDX-License-Identifier: GPL-2.0
// g++ -O2: one member of records of 128 bytes. The twin has it in an array of its own.
#include "pair.h"

struct Record {
	long price;
	char description[120];
};

struct Price {
	long price;
};

template <typename T> static NOINLINE long total(int nr)
{
	T *items = (T *)memory(nr * sizeof(T));
	long sum = 0;

	for (int round = 0; round < 130; round++) {
		for (int i = 0; i < nr; i++)
			sum += items[i].price; // HERE
		items[round].price = sum;
	}
	return sum;
}

int main(int argc, char **)
{
	return argc > 1 ? total<Price>(700000) : total<Record>(700000);
}
