// SPDX-License-Identifier: GPL-2.0
/*
 * Waits that are easily taken for a lock. Usage: futexes CASE. Each takes about 0.4 seconds.
 * Built as a library, it hides /proc/PID/syscall as Yama does.
 */
#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <time.h>
#include <unistd.h>
#include <sys/syscall.h>

#define WAIT_NS		400000000
#define FUTEX_WAIT	0
#define FUTEX_WAKE	1
#define FUTEX_WAITV	449
#define FUTEX_32	2

static int word;

#ifdef AS_YAMA
int open64(const char *path, int flags, int mode)
{
	int (*real)(const char *path, int flags, int mode) = dlsym(RTLD_NEXT, "open64");

	if (!strstr(path, "/syscall"))
		return real(path, flags, mode);
	errno = EPERM;
	return -1;
}
#endif

static void *work_then_wake(void *unused)
{
	while (clock() < WAIT_NS / 1000)
		;
	word = 0;
	syscall(SYS_futex, &word, FUTEX_WAKE, 1);
	return NULL;
}

/* musl's joins and conditions wait for 2, and a C++ future for 0x80000000. */
static void wait_for_value(int value)
{
	pthread_t worker;

	word = value;
	pthread_create(&worker, NULL, work_then_wake, NULL);
	syscall(SYS_futex, &word, FUTEX_WAIT, value, NULL);
	pthread_join(worker, NULL);
}

static void time_out(void)
{
	syscall(SYS_futex, &word, FUTEX_WAIT, 0, &(struct timespec){ .tv_nsec = WAIT_NS });
}

static void time_out_in_waitv(void)
{
	unsigned long long waiter[] = { 0, (unsigned long)&word, FUTEX_32 };
	struct timespec until;

	clock_gettime(CLOCK_MONOTONIC, &until);
	until.tv_sec += (until.tv_nsec + WAIT_NS) / 1000000000;
	until.tv_nsec = (until.tv_nsec + WAIT_NS) % 1000000000;
	/* It came with Linux 5.16. */
	if (syscall(FUTEX_WAITV, waiter, 1, 0, &until, CLOCK_MONOTONIC) && errno != ETIMEDOUT)
		time_out();
}

/* After a stop, the kernel goes on with the wait in restart_syscall(). */
static void time_out_after_stop(void)
{
	if (fork()) {
		time_out();
		return;
	}
	usleep(20000);
	kill(getppid(), SIGSTOP);
	usleep(2000);
	kill(getppid(), SIGCONT);
}

int main(int argc, char **argv)
{
	if (!strcmp(argv[1], "two"))
		wait_for_value(2);
	else if (!strcmp(argv[1], "flag"))
		wait_for_value(0x80000000);
	else if (!strcmp(argv[1], "waitv"))
		time_out_in_waitv();
	else if (!strcmp(argv[1], "restart"))
		time_out_after_stop();
	else
		time_out();
	return 0;
}
