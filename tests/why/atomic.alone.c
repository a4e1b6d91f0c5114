// SPDX-License-Identifier: GPL-2.0
// clang -O2: one thread with an atomic exchange. The twin stores.
#include "pair.h"

/* Not static, or clang would drop the stores, as nothing reads them. */
long progress;

int main(int argc, char **argv)
{
	for (long i = 0; i < 150000000 && argc == 1; i++)
		__atomic_store_n(&progress, i, __ATOMIC_SEQ_CST); // HERE
	for (long i = 0; i < 150000000 && argc > 1; i++)
		__atomic_store_n(&progress, i, __ATOMIC_RELEASE);
}
