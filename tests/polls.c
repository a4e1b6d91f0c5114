// SPDX-License-Identifier: GPL-2.0
/*
 * polls poll|ppoll|select|epoll child|thread
 *
 * It waits in that call for a pipe from its child and a pipe to itself. The child, or a thread,
 * sleeps and then writes. The child does so in the middle of work, so no switch gives it away.
 */
#define _GNU_SOURCE
#include <poll.h>
#include <pthread.h>
#include <string.h>
#include <time.h>
#include <unistd.h>
#include <sys/epoll.h>
#include <sys/select.h>

static int from_child[2], to_itself[2];

static void work(void)
{
	for (clock_t end = clock() + CLOCKS_PER_SEC / 200; clock() < end;)
		;
}

static void *wake(void *unused)
{
	usleep(150000);
	if (write(to_itself[1], "", 1) != 1)
		_exit(2);
	return unused;
}

static int wait_in(const char *call)
{
	struct pollfd fds[] = { { to_itself[0], POLLIN }, { from_child[0], POLLIN } };
	struct epoll_event event = { .events = EPOLLIN };
	int epoll = epoll_create1(0);
	fd_set set;

	FD_ZERO(&set);
	for (int i = 0; i < 2; i++) {
		FD_SET(fds[i].fd, &set);
		epoll_ctl(epoll, EPOLL_CTL_ADD, fds[i].fd, &event);
	}
	if (!strcmp(call, "poll"))
		return poll(fds, 2, -1);
	if (!strcmp(call, "ppoll"))
		return ppoll(fds, 2, NULL, NULL);
	if (!strcmp(call, "select"))
		return select(epoll, &set, NULL, NULL, NULL);
	return epoll_wait(epoll, &event, 1, -1);
}

int main(int argc, char **argv)
{
	pthread_t thread;

	if (argc != 3 || pipe(from_child) || pipe(to_itself))
		return 2;
	if (!fork()) {
		if (strcmp(argv[2], "child"))
			return usleep(300000);
		usleep(150000);
		work();
		if (write(from_child[1], "", 1) != 1)
			return 2;
		work();
		return 0;
	}
	close(from_child[1]);
	if (!strcmp(argv[2], "thread"))
		pthread_create(&thread, NULL, wake, NULL);
	return wait_in(argv[1]) < 1;
}
