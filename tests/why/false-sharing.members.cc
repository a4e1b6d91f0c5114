// SPDX-License-Identifier: GPL-2.0
// clang++ -O2: two threads each raise their own member of one struct. The twin's is padded.
#include <atomic>

#include "pair.h"

template <int alignment> struct alignas(128) Statistics {
	alignas(alignment) std::atomic<long> sent;
	alignas(alignment) std::atomic<long> received;
};

template <int alignment> static void run()
{
	static Statistics<alignment> statistics;

	on_two_threads([](void *thread) -> void * {
		for (int i = 0; i < 25000000 && thread; i++)
			statistics.sent += 3;
		for (int i = 0; i < 25000000 && !thread; i++)
			statistics.received.exchange(i);
		return nullptr;
	});
}

int main(int argc, char **)
{
	argc > 1 ? run<128>() : run<8>();
}
