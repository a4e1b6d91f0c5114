// SPDX-License-Identifier: GPL-2.0
/*
 * Programs whose parts can each be scaled. A part is a function.
 *
 *	shapes				prints each shape, and after it its parts
 *	shapes SHAPE [PART]		runs it for about 0.4 seconds, with that part cut by half
 */
#define _GNU_SOURCE
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <sys/socket.h>
#include <sys/wait.h>

static const char *halved = "";

#define SCALED(us) ((us) / (strcmp(halved, __func__) ? 1 : 2))

/* A multiplication and an addition in a chain take about a nanosecond. */
#define WORK(name)								\
	static __attribute__((noipa)) void name(long us)			\
	{									\
		unsigned long x = __LINE__;					\
										\
		for (long i = 1000 * SCALED(us); i; i--) {			\
			x = x * 6364136223846793005UL + 1;			\
			__asm__ volatile("" : "+r"(x));				\
		}								\
	}

WORK(parse)
WORK(transform)
WORK(store)

static __attribute__((noipa)) void fetch(long us)
{
	usleep(SCALED(us));
	__asm__ volatile("");
}

static cpu_set_t allowed;

/* Some schedulers would leave two busy threads on one CPU. */
static cpu_set_t only_cpu(int number)
{
	cpu_set_t one;

	number %= CPU_COUNT(&allowed);
	CPU_ZERO(&one);
	for (int cpu = 0; !CPU_COUNT(&one); cpu++) {
		if (CPU_ISSET(cpu, &allowed) && !number--)
			CPU_SET(cpu, &one);
	}
	return one;
}

static void move_to(pid_t pid, int number)
{
	cpu_set_t one = only_cpu(number);

	sched_setaffinity(pid, sizeof(one), &one);
}

static void *start_thread(void *run)
{
	((void (*)(void))run)();
	return NULL;
}

static void together(void (*first)(void), void (*second)(void))
{
	cpu_set_t one = only_cpu(1);
	pthread_t thread;

	if (pthread_create(&thread, NULL, start_thread, second))
		exit(2);
	pthread_setaffinity_np(thread, sizeof(one), &one);
	first();
	pthread_join(thread, NULL);
}

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t not_empty = PTHREAD_COND_INITIALIZER, not_full = PTHREAD_COND_INITIALIZER;
static pthread_barrier_t barrier;
static atomic_int done;
static int queued, ends[2][2];

#define ROUNDS	200
#define DEPTH	4

static void move_queue(int step, int blocks_at, pthread_cond_t *waits, pthread_cond_t *signals)
{
	pthread_mutex_lock(&mutex);
	while (queued == blocks_at)
		pthread_cond_wait(waits, &mutex);
	queued += step;
	pthread_mutex_unlock(&mutex);
	pthread_cond_signal(signals);
}

static void fetch_and_put(void)
{
	for (int i = 0; i < ROUNDS; i++) {
		fetch(2000);
		move_queue(1, DEPTH, &not_full, &not_empty);
	}
}

static void parse_and_put(void)
{
	for (int i = 0; i < ROUNDS; i++) {
		parse(300);
		move_queue(1, DEPTH, &not_full, &not_empty);
	}
}

static void take_and_transform(void)
{
	for (int i = 0; i < ROUNDS; i++) {
		move_queue(-1, 0, &not_empty, &not_full);
		transform(1000);
	}
}

static void slow_producer(void)
{
	together(fetch_and_put, take_and_transform);
}

static void slow_consumer(void)
{
	together(parse_and_put, take_and_transform);
}

static void use_lock(void)
{
	for (int i = 0; i < ROUNDS; i++) {
		parse(400);
		pthread_mutex_lock(&mutex);
		store(1000);
		pthread_mutex_unlock(&mutex);
	}
}

static void lock(void)
{
	together(use_lock, use_lock);
}

static void light_steps(void)
{
	for (int i = 0; i < ROUNDS; i++) {
		parse(700);
		pthread_barrier_wait(&barrier);
	}
}

static void heavy_steps(void)
{
	for (int i = 0; i < ROUNDS; i++) {
		transform(2000);
		pthread_barrier_wait(&barrier);
	}
}

static void uneven_barrier(void)
{
	pthread_barrier_init(&barrier, NULL, 2);
	together(light_steps, heavy_steps);
}

static void work_and_say_so(void)
{
	transform(400000);
	done = 1;
}

static void poll_for_it(void)
{
	while (!done)
		fetch(5000);
}

static void poller(void)
{
	together(poll_for_it, work_and_say_so);
}

static void fetch_and_stop(void)
{
	/* Long enough that a sanitized perf on a busy machine misses only the first few. */
	for (int i = 0; i < 120; i++)
		fetch(10000);
	done = 1;
}

static void work_until_stopped(void)
{
	while (!done)
		transform(100);
}

static void background(void)
{
	together(fetch_and_stop, work_until_stopped);
}

static char block[16384];

static void send_to(int fd, size_t size)
{
	if (write(fd, block, size) != (ssize_t)size)
		exit(2);
}

static void receive(int fd, size_t size)
{
	for (ssize_t got; size; size -= got) {
		got = read(fd, block, size);
		if (got <= 0)
			exit(2);
	}
}

static int is_child(int cpu)
{
	pid_t pid = fork();

	if (pid > 0)
		move_to(pid, cpu);
	return !pid;
}

static void wait_for_all(void)
{
	while (wait(NULL) > 0)
		;
}

static void pipeline(void)
{
	if (pipe(ends[0]) || pipe(ends[1]))
		exit(2);
	for (int stage = 0; stage < 3; stage++) {
		if (!is_child(stage))
			continue;
		for (int i = 0; i < 2; i++) {
			if (stage != i + 1)
				close(ends[i][0]);
			if (stage != i)
				close(ends[i][1]);
		}
		for (int i = 0; i < ROUNDS; i++) {
			if (stage)
				receive(ends[stage - 1][0], sizeof(block));
			if (stage == 0)
				parse(400);
			else if (stage == 1)
				transform(2000);
			else
				store(400);
			if (stage < 2)
				send_to(ends[stage][1], sizeof(block));
		}
		exit(0);
	}
	for (int i = 0; i < 4; i++)
		close(ends[i / 2][i % 2]);
	wait_for_all();
}

/* One step alone, and then a long job beside a short one. */
static void build(void)
{
	if (is_child(0)) {
		parse(250000);
		exit(0);
	}
	wait_for_all();
	if (is_child(0)) {
		store(60000);
		exit(0);
	}
	if (is_child(1)) {
		transform(150000);
		exit(0);
	}
	wait_for_all();
}

/* The server answers first, and stores while the client goes on. */
static void client_and_server(void)
{
	if (socketpair(AF_UNIX, SOCK_STREAM, 0, ends[0]))
		exit(2);
	if (is_child(1)) {
		close(ends[0][0]);
		for (int i = 0; i < ROUNDS; i++) {
			receive(ends[0][1], 1);
			transform(1400);
			send_to(ends[0][1], 1);
			store(400);
		}
		exit(0);
	}
	close(ends[0][1]);
	for (int i = 0; i < ROUNDS; i++) {
		parse(600);
		send_to(ends[0][0], 1);
		receive(ends[0][0], 1);
	}
	wait_for_all();
}

static const struct {
	const char *name, *parts;
	void (*run)(void);
} shapes[] = {
	{ "slow-producer", "fetch transform", slow_producer },
	{ "slow-consumer", "parse transform", slow_consumer },
	{ "lock", "parse store", lock },
	{ "barrier", "parse transform", uneven_barrier },
	{ "poller", "fetch transform", poller },
	{ "background", "fetch transform", background },
	{ "pipeline", "parse transform store", pipeline },
	{ "build", "parse transform store", build },
	{ "client-server", "parse transform store", client_and_server },
};

int main(int argc, char **argv)
{
	sched_getaffinity(0, sizeof(allowed), &allowed);
	move_to(0, 0);
	if (argc > 2)
		halved = argv[2];
	for (size_t i = 0; i < sizeof(shapes) / sizeof(*shapes); i++) {
		if (argc < 2) {
			printf("%s %s\n", shapes[i].name, shapes[i].parts);
		} else if (!strcmp(argv[1], shapes[i].name)) {
			shapes[i].run();
			return 0;
		}
	}
	return argc < 2 ? 0 : 2;
}
