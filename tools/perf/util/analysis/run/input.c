// SPDX-License-Identifier: GPL-2.0
#include "analysis/run/input.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>
#include <internal/lib.h>
#include <linux/kernel.h>

#include "analysis/base/alloc.h"

/* What a pipe holds by default. */
#define PIPE_SIZE 65536

/* One descriptor. */
struct input {
	struct input *next;
	struct input *same;	/* an earlier one of the same pipe, which does the work for both */
	int fd, source;		/* its number, and what that was */
	off_t start;		/* for a file, the offset that it had; else -1 */
	int spool;		/* an unnamed file with all that was taken out of a pipe, or -1 */
	off_t kept;		/* the size of that */
	bool wanted, at_end;	/* a workload has read from the pipe; the pipe has no more */
	int error;		/* why it could not be kept, as an errno */
	pthread_t feeder;	/* fills this run's pipe */
	int pipe, stop;		/* its end of that, and an eventfd that ends it; or -1 */
	char buffer[PIPE_SIZE];
};

static void close_fd(int *fd)
{
	if (*fd >= 0)
		close(*fd);
	*fd = -1;
}

/* Another descriptor is read only by a command that names it, so that can have it as it was. */
static void leave_between_runs(struct input *input)
{
	int null = input->fd ? -1 : open("/dev/null", O_RDONLY | O_CLOEXEC);

	dup2(input->fd ? input->source : null, input->fd);
	close_fd(&null);
}

static bool is_same_file(int fd, int other)
{
	struct stat a, b;

	return !fstat(fd, &a) && !fstat(other, &b) && a.st_dev == b.st_dev && a.st_ino == b.st_ino;
}

static bool is_input(int fd, const int *inherited, int nr)
{
	int mode = fcntl(fd, F_GETFL) & (O_ACCMODE | O_PATH);
	struct stat info;

	if (fstat(fd, &info))
		return false;
	if (fd == STDIN_FILENO)
		return !S_ISCHR(info.st_mode) && !S_ISDIR(info.st_mode) && mode != O_WRONLY;
	if (S_ISREG(info.st_mode))
		return mode == O_RDONLY && lseek(fd, 0, SEEK_CUR) >= 0;
	/* A workload that has both ends of a pipe, as of make's jobserver, talks through it. */
	for (int i = 0; i < nr; i++) {
		if (fcntl(inherited[i], F_GETFL) & O_ACCMODE && is_same_file(fd, inherited[i]))
			return false;
	}
	return S_ISFIFO(info.st_mode) && mode == O_RDONLY;
}

static void take_over(struct input **list, int fd)
{
	struct input *input = must_alloc(1, sizeof(*input));

	input->fd = fd;
	input->source = fcntl(fd, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
	input->error = input->source < 0 ? errno : 0;
	input->start = lseek(fd, 0, SEEK_CUR);
	input->spool = -1;
	input->pipe = -1;
	input->stop = -1;
	for (; *list; list = &(*list)->next) {
		if (!input->same && input->start < 0 && is_same_file(fd, (*list)->source))
			input->same = *list;
	}
	*list = input;
	leave_between_runs(input);
}

struct input *input__new(int except)
{
	struct input *list = NULL;
	DIR *dir = opendir("/proc/self/fd");
	int *fds = NULL, nr = 0;
	struct dirent *entry;

	*array__add(fds, nr) = STDIN_FILENO;
	while (dir && (entry = readdir(dir))) {
		int fd = atoi(entry->d_name);

		/* Without FD_CLOEXEC, a child inherits it. */
		if (fd > STDERR_FILENO && !fcntl(fd, F_GETFD))
			*array__add(fds, nr) = fd;
	}
	if (dir)
		closedir(dir);
	for (int i = 0; i < nr; i++) {
		if (fds[i] != except && is_input(fds[i], fds + 1, nr - 1))
			take_over(&list, fds[i]);
	}
	free(fds);
	return list;
}

/* False if the run ended first. */
static bool wait_for(struct input *input, int fd, short events)
{
	struct pollfd fds[] = { { input->stop, POLLIN, 0 }, { fd, events, 0 } };

	while (poll(fds, ARRAY_SIZE(fds), -1) < 0 && errno == EINTR)
		;
	return !fds[0].revents;
}

static ssize_t note_end(struct input *input, ssize_t len)
{
	input->at_end = !len || (len < 0 && errno != EAGAIN);
	return max_t(ssize_t, len, 0);
}

/* Show the workload the first bytes, and leave them in the source. Returns how many. */
static ssize_t peek(struct input *input)
{
	ssize_t len = recv(input->source, input->buffer, PIPE_BUF, MSG_PEEK | MSG_DONTWAIT);

	if (len > 0)
		len = write(input->pipe, input->buffer, len);
	else if (len < 0 && errno == ENOTSOCK)
		len = tee(input->source, input->pipe, PIPE_BUF, SPLICE_F_NONBLOCK);
	return note_end(input, len);
}

/* Move what the source has to the spool. */
static void take(struct input *input)
{
	ssize_t len = note_end(input, read(input->source, input->buffer, sizeof(input->buffer)));
	const char *folder = getenv("TMPDIR") ?: "/tmp";

	if (input->spool < 0)
		input->spool = open(folder, O_TMPFILE | O_RDWR | O_CLOEXEC, 0600);
	if (input->spool < 0)
		input->spool = memfd_create("perf-input", MFD_CLOEXEC);
	if (input->spool < 0 || writen(input->spool, input->buffer, len) < 0)
		input->error = errno;
	else
		input->kept += len;
}

/* Pass on some of the spool, from @offset on. Returns how much. */
static ssize_t pass_on(struct input *input, off_t offset)
{
	size_t size = min_t(off_t, input->kept - offset, sizeof(input->buffer));
	ssize_t len = pread(input->spool, input->buffer, size, offset);

	if (len > 0)
		len = write(input->pipe, input->buffer, len);
	if (len < 0 && errno != EAGAIN)
		input->error = errno;
	return max_t(ssize_t, len, 0);
}

static void *feed(void *data)
{
	struct input *input = data;
	off_t fed = 0;

	while (!input->error && wait_for(input, input->pipe, POLLOUT)) {
		/* The pipe had room for one write, so it has room again only if that was read. */
		if (fed && !input->wanted) {
			input->wanted = true;
			fcntl(input->pipe, F_SETPIPE_SZ, PIPE_SIZE);
		}
		if (fed < input->kept)
			fed += pass_on(input, fed);
		else if (input->at_end || !wait_for(input, input->source, POLLIN))
			break;
		else if (input->wanted)
			take(input);
		else
			fed = peek(input);
	}
	close_fd(&input->pipe);
	return NULL;
}

static int start_feeder(struct input *input)
{
	sigset_t all, old;
	int ends[2], err;

	if (pipe2(ends, O_CLOEXEC))
		return errno;
	dup2(ends[0], input->fd);
	close(ends[0]);
	input->pipe = ends[1];
	fcntl(input->pipe, F_SETFL, O_NONBLOCK);
	if (!input->wanted)
		fcntl(input->pipe, F_SETPIPE_SZ, PIPE_BUF);
	input->stop = eventfd(0, EFD_CLOEXEC);
	if (input->stop < 0)
		return errno;

	/* Signals have to interrupt the main thread. */
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &old);
	err = pthread_create(&input->feeder, NULL, feed, input);
	pthread_sigmask(SIG_SETMASK, &old, NULL);
	if (err)
		close_fd(&input->stop);
	return err;
}

int input__begin(struct input *input)
{
	if (!input)
		return 0;
	if (input->error)
		return -input->error;
	if (input->same)
		dup2(input->same->fd, input->fd);
	else if (input->start < 0)
		input->error = start_feeder(input);
	else if (lseek(input->source, input->start, SEEK_SET) < 0 ||
		 dup2(input->source, input->fd) < 0)
		input->error = errno;
	return -input->error ?: input__begin(input->next);
}

int input__end(struct input *input)
{
	if (!input)
		return 0;
	if (input->stop >= 0) {
		eventfd_write(input->stop, 1);
		pthread_join(input->feeder, NULL);
	}
	close_fd(&input->stop);
	close_fd(&input->pipe);
	leave_between_runs(input);
	return input__end(input->next) ?: -input->error;
}
