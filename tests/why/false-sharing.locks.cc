// SPDX-License-Identifier: GPL-2.0
// g++ -O2: a spin lock for each thread, in one line of the heap. The twin's are apart.
#include "pair.h"

static pthread_spinlock_t *locks;
static int apart;

static void *work(void *thread)
{
	pthread_spinlock_t *own = &locks[(long)thread * apart];

	pthread_spin_init(own, 0);
	for (int i = 0; i < 20000000; i++) {
		pthread_spin_lock(own);
		pthread_spin_unlock(own);
	}
	return nullptr;
}

int main(int argc, char **)
{
	locks = (pthread_spinlock_t *)memory(4096);
	apart = argc > 1 ? 64 : 1;
	on_two_threads(work);
}
