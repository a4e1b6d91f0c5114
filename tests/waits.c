// SPDX-License-Identifier: GPL-2.0
/*
 * waits PHASE...
 *
 * Each phase is a function that spends its time in one way, and prints how many seconds it took.
 * A thread that waits for nothing is there throughout.
 */
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <time.h>
#include <unistd.h>
#include <sys/mman.h>

#define OWN_FRAME __attribute__((noipa, optimize("no-optimize-sibling-calls")))

static double now(clockid_t clock)
{
	struct timespec time;

	clock_gettime(clock, &time);
	return time.tv_sec + time.tv_nsec / 1e9;
}

static OWN_FRAME void *spin(void *unused)
{
	double end = now(CLOCK_THREAD_CPUTIME_ID) + 0.15;

	while (now(CLOCK_THREAD_CPUTIME_ID) < end) {
		for (int i = 0; i < 1000000; i++)
			asm volatile("");
	}
	return unused;
}

static OWN_FRAME void nap(int us)
{
	usleep(us);
}

/* These two have frames of one size, so only the return address tells their waits apart. */
static OWN_FRAME void often(void)
{
	for (int i = 0; i < 20; i++)
		nap(5000);
}

static OWN_FRAME void once(void)
{
	for (int i = 0; i < 1; i++)
		nap(250000);
}

static OWN_FRAME void touch(void)
{
	double end = now(CLOCK_THREAD_CPUTIME_ID) + 0.15;
	size_t size = 16 << 20;

	while (now(CLOCK_THREAD_CPUTIME_ID) < end) {
		char *pages = mmap(NULL, size, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

		madvise(pages, size, MADV_NOHUGEPAGE);
		for (size_t at = 0; at < size; at += 4096)
			pages[at] = 1;
		munmap(pages, size);
	}
}

static OWN_FRAME void compute(void)
{
	spin(NULL);
}

static OWN_FRAME void parallel(void)
{
	pthread_t threads[3];

	for (int i = 0; i < 3; i++)
		pthread_create(&threads[i], NULL, spin, NULL);
	for (int i = 0; i < 3; i++)
		pthread_join(threads[i], NULL);
}

static OWN_FRAME void *idle(void *unused)
{
	pause();
	return unused;
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*run)(void);
	} phases[] = {
		{ "often", often }, { "once", once }, { "touch", touch }, { "compute", compute },
		{ "parallel", parallel },
	};
	pthread_t thread;

	pthread_create(&thread, NULL, idle, NULL);
	for (int arg = 1; arg < argc; arg++) {
		for (size_t i = 0; i < sizeof(phases) / sizeof(*phases); i++) {
			double start = now(CLOCK_MONOTONIC);

			if (strcmp(argv[arg], phases[i].name))
				continue;
			phases[i].run();
			printf("%s %f\n", argv[arg], now(CLOCK_MONOTONIC) - start);
		}
	}
	return 0;
}
