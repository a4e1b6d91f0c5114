// SPDX-License-Identifier: GPL-2.0
// g++ -O2: both threads copy one shared_ptr. In the twin each has its own.
#include <memory>

#include "pair.h"

struct Settings {
	long value[64];
};

static std::shared_ptr<Settings> settings[2];

static NOINLINE long use(std::shared_ptr<Settings> copy)
{
	return copy->value[32];
}

static void *work(void *thread)
{
	long sum = 0;

	for (int i = 0; i < 12000000; i++)
		sum += use(settings[(long)thread]);
	return (void *)sum;
}

int main(int argc, char **)
{
	settings[0] = std::make_shared<Settings>();
	settings[1] = argc > 1 ? std::make_shared<Settings>() : settings[0];
	on_two_threads(work);
}
