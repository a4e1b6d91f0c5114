// SPDX-License-Identifier: GPL-2.0
/* Shapes for path_shapes.py, written without sight of the code that finds the path. */
#define _GNU_SOURCE
#include <err.h>
#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

/* A part keeps its frame: a call at its end would become a jump. */
#define PART __attribute__((noipa, optimize("no-optimize-sibling-calls")))
#define STEPS_PER_US 500

static const char *halved = "";
static cpu_set_t allowed;

static long scaled(const char *part, long us)
{
	return strcmp(part, halved) ? us : us / 2;
}

/* A fixed amount of work, which takes about @us microseconds, in the caller's own code. */
#define COMPUTE(us) do {							\
	unsigned long x = 1;								\
										\
	for (long n = scaled(__func__, us) * STEPS_PER_US; n; n--) {		\
		x = (x ^ x >> 29) * 0xbf58476d1ce4e5b9 + n;			\
		__asm__ volatile("" : "+r"(x));					\
	}									\
} while (0)

/* Move to the first or the second CPU: the scheduler may leave everything on one. */
static void use_cpu(int which)
{
	cpu_set_t one;

	which %= CPU_COUNT(&allowed);
	CPU_ZERO(&one);
	for (int cpu = 0; cpu < CPU_SETSIZE; cpu++) {
		if (CPU_ISSET(cpu, &allowed) && !which--)
			CPU_SET(cpu, &one);
	}
	sched_setaffinity(0, sizeof(one), &one);
}

static pid_t must_fork(void)
{
	pid_t pid = fork();

	if (pid < 0)
		err(1, "fork");
	return pid;
}

static void wait_for_children(void)
{
	while (wait(NULL) > 0)
		;
}

static void put(int fd, const void *data, ssize_t size)
{
	if (write(fd, data, size) != size)
		err(1, "write");
}

/* Returns 0 at the end of the input. */
static int get(int fd, char *data, ssize_t size)
{
	for (ssize_t got; size; data += got, size -= got) {
		got = read(fd, data, size);
		if (got <= 0)
			return 0;
	}
	return 1;
}

/* dump | compress | upload, as three processes: the one in the middle is the slowest. */

static PART void dump_table(void)
{
	COMPUTE(800);
}

static PART void compress_chunk(void)
{
	COMPUTE(4000);
}

static PART void upload_chunk(void)
{
	usleep(scaled(__func__, 1500));
}

static void backup(void)
{
	static char chunk[16384];
	int raw[2], packed[2];

	if (pipe(raw))
		err(1, "pipe");
	if (!must_fork()) {
		use_cpu(0);
		for (int i = 0; i < 100; i++) {
			dump_table();
			put(raw[1], chunk, sizeof(chunk));
		}
		_exit(0);
	}
	close(raw[1]);
	if (pipe(packed))
		err(1, "pipe");
	if (!must_fork()) {
		use_cpu(1);
		while (get(raw[0], chunk, sizeof(chunk))) {
			compress_chunk();
			put(packed[1], chunk, sizeof(chunk) / 4);
		}
		_exit(0);
	}
	close(packed[1]);
	if (!must_fork()) {
		use_cpu(0);
		while (get(packed[0], chunk, sizeof(chunk) / 4))
			upload_chunk();
		_exit(0);
	}
	wait_for_children();
}

/* A client and its server, which waits for storage, answers, and only then writes its log. */

static PART void build_query(void)
{
	COMPUTE(1200);
}

static PART void fetch_row(void)
{
	usleep(scaled(__func__, 2700));
}

static PART void format_log(void)
{
	COMPUTE(800);
}

static void lookup(void)
{
	char message[128] = {};
	int ends[2];

	if (socketpair(AF_UNIX, SOCK_STREAM, 0, ends))
		err(1, "socketpair");
	if (!must_fork()) {
		use_cpu(1);
		close(ends[0]);
		while (get(ends[1], message, sizeof(message))) {
			fetch_row();
			put(ends[1], message, sizeof(message));
			format_log();
		}
		_exit(0);
	}
	use_cpu(0);
	close(ends[1]);
	for (int i = 0; i < 100; i++) {
		build_query();
		put(ends[0], message, sizeof(message));
		if (!get(ends[0], message, sizeof(message)))
			errx(1, "no answer");
	}
	close(ends[0]);
	wait_for_children();
}

/* make -j2: the manual is made beside the objects and is done sooner; the link runs alone. */

static PART void compile_unit(void)
{
	COMPUTE(25000);
}

static PART void render_manual(void)
{
	COMPUTE(90000);
}

static PART void link_program(void)
{
	COMPUTE(250000);
}

static pid_t start_job(void (*job)(void), int cpu)
{
	pid_t pid = must_fork();

	if (!pid) {
		use_cpu(cpu);
		job();
		_exit(0);
	}
	return pid;
}

static void release(void)
{
	use_cpu(0);
	start_job(render_manual, 1);
	for (int i = 0; i < 6; i++)
		waitpid(start_job(compile_unit, 0), NULL, 0);
	start_job(link_program, 0);
	wait_for_children();
}

/* A simulation: two uneven halves meet at a barrier, and one thread then merges them. */

#define STEPS 50

static pthread_barrier_t step_done;

static PART void solve_ocean(void)
{
	COMPUTE(6000);
}

static PART void solve_land(void)
{
	COMPUTE(2500);
}

static PART void merge_borders(void)
{
	COMPUTE(2000);
}

static void *ocean_thread(void *unused)
{
	use_cpu(1);
	for (int i = 0; i < STEPS; i++) {
		solve_ocean();
		pthread_barrier_wait(&step_done);
		pthread_barrier_wait(&step_done);
	}
	return NULL;
}

static void climate(void)
{
	pthread_t ocean;

	pthread_barrier_init(&step_done, NULL, 2);
	pthread_create(&ocean, NULL, ocean_thread, NULL);
	use_cpu(0);
	for (int i = 0; i < STEPS; i++) {
		solve_land();
		pthread_barrier_wait(&step_done);
		merge_borders();
		pthread_barrier_wait(&step_done);
	}
	pthread_join(ocean, NULL);
}

/* Three threads with short queues between them: the last uses no CPU, and holds up the others. */

#define FRAMES 100

struct queue {
	sem_t room, items;
};

static struct queue decoded, filtered;

static void queue_init(struct queue *queue)
{
	sem_init(&queue->room, 0, 3);
	sem_init(&queue->items, 0, 0);
}

static void down(sem_t *semaphore)
{
	while (sem_wait(semaphore))
		;
}

static void push(struct queue *queue)
{
	down(&queue->room);
	sem_post(&queue->items);
}

static void pop(struct queue *queue)
{
	down(&queue->items);
	sem_post(&queue->room);
}

static PART void decode_frame(void)
{
	COMPUTE(1500);
}

static PART void filter_frame(void)
{
	COMPUTE(2300);
}

static PART void send_frame(void)
{
	usleep(scaled(__func__, 4000));
}

static void *filter_thread(void *unused)
{
	use_cpu(1);
	for (int i = 0; i < FRAMES; i++) {
		pop(&decoded);
		filter_frame();
		push(&filtered);
	}
	return NULL;
}

static void *send_thread(void *unused)
{
	for (int i = 0; i < FRAMES; i++) {
		pop(&filtered);
		send_frame();
	}
	return NULL;
}

static void transcode(void)
{
	pthread_t filter, sender;

	queue_init(&decoded);
	queue_init(&filtered);
	use_cpu(0);
	pthread_create(&filter, NULL, filter_thread, NULL);
	pthread_create(&sender, NULL, send_thread, NULL);
	for (int i = 0; i < FRAMES; i++) {
		decode_frame();
		push(&decoded);
	}
	pthread_join(filter, NULL);
	pthread_join(sender, NULL);
}

static const struct shape {
	const char *name;
	void (*run)(void);
	const char *parts;
} shapes[] = {
	{ "backup", backup, "dump_table compress_chunk upload_chunk" },
	{ "lookup", lookup, "build_query fetch_row format_log" },
	{ "release", release, "compile_unit render_manual link_program" },
	{ "climate", climate, "solve_ocean solve_land merge_borders" },
	{ "transcode", transcode, "decode_frame filter_frame send_frame" },
	{}
};

int main(int argc, char **argv)
{
	sched_getaffinity(0, sizeof(allowed), &allowed);
	if (argc > 2)
		halved = argv[2];
	for (const struct shape *shape = shapes; shape->name; shape++) {
		if (argc == 1) {
			printf("%s %s\n", shape->name, shape->parts);
		} else if (!strcmp(argv[1], shape->name)) {
			shape->run();
			return 0;
		}
	}
	if (argc > 1)
		errx(2, "no shape is called %s", argv[1]);
	return 0;
}
