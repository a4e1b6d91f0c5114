// SPDX-License-Identifier: GPL-2.0
// gcc -O2: each thread locks its own shard, but the locks are neighbours; the twin's are far apart.
#include "../pair.h"
#include <stdalign.h>

#define SHARDS 64
#define SLOTS 512

alignas(128) static pthread_spinlock_t locks[SHARDS];
alignas(128) static unsigned int shards[SHARDS][SLOTS];
static int spacing;

static NOINLINE void count_key(int shard, unsigned int key)
{
	pthread_spin_lock(&locks[shard]);
	shards[shard][key * 2654435761u >> 23]++;
	pthread_spin_unlock(&locks[shard]);
}

static void *ingest(void *worker)
{
	int shard = (long)worker * spacing;

	for (unsigned int key = 0; key < 15000000; key++)
		count_key(shard, key);
	return NULL;
}

int main(int argc, char **argv)
{
	spacing = argc > 1 ? 32 : 1;
	for (int i = 0; i < SHARDS; i++)
		pthread_spin_init(&locks[i], PTHREAD_PROCESS_PRIVATE);
	on_two_threads(ingest);
	printf("%u\n", shards[0][1] + shards[spacing][1]);
	return 0;
}
