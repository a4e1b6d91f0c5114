// SPDX-License-Identifier: GPL-2.0
/*
 * A server and its client, on a socket in the working folder.
 * Usage: stalling REQUESTS STALL_EVERY [marks]
 * One request in STALL_EVERY, or with 0 none, sleeps for 25 ms in rotate_log(). With "marks", each
 * is marked as "query". With REQUESTS negative, it only writes that many marks.
 */
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static long sink;

static long long now(void)
{
	struct timespec t;

	clock_gettime(CLOCK_MONOTONIC, &t);
	return t.tv_sec * 1000000000LL + t.tv_nsec;
}

static __attribute__((noipa)) void handle(long steps)
{
	while (steps--)
		asm volatile("" : "+m"(sink));
}

static __attribute__((noipa)) void rotate_log(void)
{
	usleep(25000);
	sink++;
}

static FILE *open_marks(int wanted)
{
	char name[64];

	snprintf(name, sizeof(name), "marker-%d.txt", getpid());
	return fopen(wanted ? name : "/dev/null", "w");
}

static void serve(int fd, long every, FILE *marks)
{
	char byte;

	for (long n = 1; read(fd, &byte, 1) == 1; n++) {
		long long start = now();

		handle(100000);
		if (every && n % every == every / 2)
			rotate_log();
		fprintf(marks, "%lld %lld query\n", start, now());
		if (write(fd, &byte, 1) != 1)
			exit(1);
	}
}

static void only_mark(long nr, FILE *marks)
{
	while (nr--) {
		long long start = now();

		handle(100);
		fprintf(marks, "%lld %lld query\n", start, now());
	}
}

int main(int argc, char **argv)
{
	struct sockaddr_un address = { AF_UNIX, "stalling.socket" };
	int listener = socket(AF_UNIX, SOCK_STREAM, 0), fd;
	long requests = atol(argv[1]);
	char byte = 0;

	if (requests < 0) {
		only_mark(-requests, open_marks(argc > 3));
		return 0;
	}
	unlink(address.sun_path);
	if (bind(listener, (void *)&address, sizeof(address)) || listen(listener, 1))
		return 1;
	if (!fork()) {
		serve(accept(listener, NULL, NULL), atol(argv[2]), open_marks(argc > 3));
		return 0;
	}
	/* As a service does, it waits for its first client. */
	usleep(50000);
	fd = socket(AF_UNIX, SOCK_STREAM, 0);
	if (connect(fd, (void *)&address, sizeof(address)))
		return 1;
	while (requests--) {
		usleep(1000);
		if (write(fd, &byte, 1) != 1 || read(fd, &byte, 1) != 1)
			return 1;
	}
	close(fd);
	wait(NULL);
	return 0;
}
