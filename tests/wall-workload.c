// SPDX-License-Identifier: GPL-2.0
/*
 * wall-workload MILLISECONDS [+HELPER | PHASE:MICROSECONDS]...
 *
 * Goes through its phases again and again, and prints where the main thread's time went, in
 * nanoseconds. That is from its own clocks, so it holds however loaded the machine is.
 *
 * wall-workload refuse COMMAND...
 *
 * Runs a command as a container would, with perf_event_open() refused.
 */
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <linux/filter.h>
#include <linux/seccomp.h>

#define COUNT(array) ((int)(sizeof(array) / sizeof(*(array))))

enum part { USER, KERNEL, RUNNABLE, SLEEP, LOCK, DISK, PEER, PARTS };

static const char * const names[PARTS] = {
	"user", "kernel", "runnable", "sleep", "lock", "disk", "peer"
};

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t never = PTHREAD_COND_INITIALIZER;
static sem_t asked, answered;
static atomic_int done;
static atomic_long beating;
static __thread int schedstat;

static long now(clockid_t clock)
{
	struct timespec time;

	clock_gettime(clock, &time);
	return time.tv_sec * 1000000000L + time.tv_nsec;
}

static long delay(void)
{
	char text[80] = "";

	schedstat = schedstat ?: open("/proc/thread-self/schedstat", O_RDONLY);
	if (pread(schedstat, text, sizeof(text) - 1, 0) <= 0)
		exit(2);
	return atol(strchr(text, ' '));
}

static void spin(long us)
{
	long end = now(CLOCK_MONOTONIC) + us * 1000;

	while (now(CLOCK_MONOTONIC) < end)
		;
}

static void nap(long us)
{
	usleep(us);
}

static void timed_futex(long us)
{
	long end = now(CLOCK_REALTIME) + us * 1000;
	struct timespec deadline = { end / 1000000000, end % 1000000000 };

	pthread_mutex_lock(&mutex);
	pthread_cond_timedwait(&never, &mutex, &deadline);
	pthread_mutex_unlock(&mutex);
}

static void timed_poll(long us)
{
	static struct pollfd fds[2];
	int ends[2];

	for (int i = 0; i < COUNT(fds); i++) {
		if (!fds[i].events && !pipe(ends))
			fds[i] = (struct pollfd){ ends[0], POLLIN, 0 };
	}
	poll(fds, COUNT(fds), us / 1000);
}

/* The test is at the other end, and answers after that long. */
static void ask_peer(long us)
{
	char answer;

	dprintf(STDOUT_FILENO, "%ld\n", us);
	if (read(STDIN_FILENO, &answer, 1) != 1)
		exit(2);
}

static void sync_file(long us)
{
	static int fd;

	fd = fd ?: open("synced", O_WRONLY | O_CREAT, 0666);
	if (pwrite(fd, &us, sizeof(us), 0) < 0 || fsync(fd))
		exit(2);
}

/* The test holds it. */
static void lock_file(long us)
{
	char answer;

	dprintf(STDOUT_FILENO, "%ld\n", us);
	if (flock(open("locked", O_RDONLY), LOCK_SH) || read(STDIN_FILENO, &answer, 1) != 1)
		exit(2);
}

static void fault(long us)
{
	long end = now(CLOCK_MONOTONIC) + us * 1000, size = 1 << 20;

	while (now(CLOCK_MONOTONIC) < end) {
		char *pages = mmap(NULL, size, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

		for (long at = 0; at < size; at += 4096)
			pages[at] = 1;
		munmap(pages, size);
	}
}

static void hold_mutex(long us)
{
	pthread_mutex_lock(&mutex);
	spin(us);
	pthread_mutex_unlock(&mutex);
}

static const struct {
	const char *name;
	void (*run)(long us);
	enum part on_cpu, blocked;
} phases[] = {
	{ "spin", spin, USER, SLEEP },
	{ "fault", fault, KERNEL, DISK },
	{ "sleep", nap, KERNEL, SLEEP },
	{ "futex", timed_futex, KERNEL, SLEEP },
	{ "poll", timed_poll, KERNEL, SLEEP },
	{ "peer", ask_peer, KERNEL, PEER },
	{ "fsync", sync_file, KERNEL, DISK },
	{ "flock", lock_file, KERNEL, LOCK },
	{ "mutex", hold_mutex, USER, LOCK },
};

/* On a loaded machine it waits for a CPU, and that is the program's time too. */
static void *heartbeat(void *unused)
{
	while (!done) {
		usleep(10000);
		beating = now(CLOCK_THREAD_CPUTIME_ID) + delay();
	}
	return unused;
}

static void *idler(void *unused)
{
	sem_wait(&asked);
	return unused;
}

static void *listener(void *unused)
{
	char byte;

	while (read(STDIN_FILENO, &byte, 1) > 0)
		;
	return unused;
}

static void *spinner(void *unused)
{
	while (!done)
		spin(100);
	return unused;
}

static void *contender(void *unused)
{
	while (!done)
		hold_mutex(500);
	return unused;
}

static const struct {
	const char *name;
	void *(*run)(void *unused);
	int joined;
} helpers[] = {
	{ "+heartbeat", heartbeat, 0 }, { "+joined-heartbeat", heartbeat, 1 },
	{ "+idler", idler, 0 }, { "+listener", listener, 0 }, { "+spinner", spinner, 1 },
	{ "+contender", contender, 1 },
};

static long parts[PARTS];

static void run_phase(const char *word)
{
	static long wall, cpu, queued;

	if (!wall) {
		queued = delay();
		cpu = now(CLOCK_THREAD_CPUTIME_ID);
		wall = now(CLOCK_MONOTONIC);
	}
	for (int i = 0; i < COUNT(phases); i++) {
		long ran, waited, passed;

		if (strncmp(word, phases[i].name, strlen(phases[i].name)))
			continue;
		phases[i].run(atol(strchr(word, ':') + 1));
		ran = now(CLOCK_THREAD_CPUTIME_ID) - cpu;
		waited = delay() - queued;
		passed = now(CLOCK_MONOTONIC) - wall;
		parts[RUNNABLE] += waited;
		/* What never blocks was on a CPU for the rest, even if the hypervisor had that. */
		if (phases[i].run == spin || phases[i].run == fault) {
			parts[phases[i].on_cpu] += passed - waited;
		} else {
			parts[phases[i].on_cpu] += ran;
			parts[phases[i].blocked] += passed - waited - ran;
		}
		cpu += ran;
		queued += waited;
		wall += passed;
	}
}

static void *run_phases(void *data)
{
	char **argv = data;
	long end = now(CLOCK_MONOTONIC) + atol(argv[1]) * 1000000;

	do {
		for (char **word = argv + 2; *word; word++)
			run_phase(*word);
	} while (now(CLOCK_MONOTONIC) < end);
	sem_post(&answered);
	return NULL;
}

static int refuse(char **command)
{
	struct sock_filter code[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_perf_event_open, 0, 1),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
	};
	struct sock_fprog filter = { COUNT(code), code };

	if (!prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) &&
	    !prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter))
		execvp(*command, command);
	return 2;
}

int main(int argc, char **argv)
{
	pthread_t thread, joined[16];
	int nr_joined = 0, in_worker = 0;
	pthread_attr_t small;

	if (!strcmp(argv[1], "refuse"))
		return refuse(argv + 2);
	pthread_attr_init(&small);
	pthread_attr_setstacksize(&small, 1 << 17);
	/* Each is a mapping of its own, and there may be 10,000. */
	pthread_attr_setguardsize(&small, 0);
	sem_init(&asked, 0, 0);
	sem_init(&answered, 0, 0);
	for (int i = 2; i < argc; i++) {
		in_worker |= !strcmp(argv[i], "+worker");
		for (int h = 0; h < COUNT(helpers); h++) {
			size_t len = strlen(helpers[h].name);

			if (strncmp(argv[i], helpers[h].name, len))
				continue;
			for (int n = argv[i][len] ? atoi(argv[i] + len + 1) : 1; n; n--) {
				if (pthread_create(&thread, &small, helpers[h].run, NULL))
					return 2;
				if (helpers[h].joined && nr_joined < COUNT(joined))
					joined[nr_joined++] = thread;
			}
		}
	}
	if (in_worker)
		pthread_create(&thread, NULL, run_phases, argv);
	else
		run_phases(argv);
	sem_wait(&answered);
	done = 1;
	while (nr_joined)
		pthread_join(joined[--nr_joined], NULL);
	for (int i = 0; i < PARTS; i++)
		printf("%s=%ld ", names[i], parts[i]);
	printf("beating=%ld\n", (long)beating);
	return 0;
}
