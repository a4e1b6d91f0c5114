// SPDX-License-Identifier: GPL-2.0
// g++ -O2: each request copies one shared_ptr; in the twin each thread has its own configuration.
#include "../pair.h"
#include <memory>

struct alignas(128) Config {
	long limit = 900, surcharge = 3;
};

struct Request {
	std::shared_ptr<const Config> config;
	long size;
};

static std::shared_ptr<const Config> configs[2];
static long totals[2];

static NOINLINE long price(const Request &request)
{
	return std::min(request.size, request.config->limit) + request.config->surcharge;
}

static void *serve(void *argument)
{
	long worker = (long)argument, total = 0;

	for (long i = 0; i < 8000000; i++)
		total += price(Request{configs[worker], i & 1023});
	totals[worker] = total;
	return nullptr;
}

int main(int argc, char **)
{
	configs[0] = std::make_shared<Config>();
	configs[1] = argc > 1 ? std::make_shared<Config>() : configs[0];
	on_two_threads(serve);
	printf("%ld\n", totals[0] + totals[1]);
}
