// SPDX-License-Identifier: GPL-2.0
#include "analysis/run/input.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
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

/**
 * struct input - One descriptor; see input.h.
 * @next: The next one.
 * @same: An earlier one of the same pipe, which does the work for both; or NULL.
 * @fd: Its number.
 * @source: What that was.
 * @start: For a file, the offset that it had. Else -1.
 * @spool: An unnamed file with all that was taken out of a pipe, or -1.
 * @kept: How much that is.
 * @wanted: A workload has read from the pipe.
 * @at_end: The pipe has no more.
 * @error: Why it could not be kept, as an errno; or 0.
 * @pipe: The end of this run's pipe that @feeder writes to, or -1.
 * @stop: An eventfd that ends @feeder, or -1 if there is none.
 * @feeder: The thread that fills this run's pipe.
 * @buffer: Its buffer.
 */
struct input {
	struct input *next, *same;
	int fd, source;
	off_t start;
	int spool;
	off_t kept;
	bool wanted, at_end;
	int error, pipe, stop;
	pthread_t feeder;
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

/* Those that a child inherits, after standard error. Returns how many, and a list to free. */
static int list_inherited(int **fds)
{
	DIR *dir = opendir("/proc/self/fd");
	struct dirent *entry;
	int nr = 0;

	*fds = NULL;
	while (dir && (entry = readdir(dir))) {
		int fd = atoi(entry->d_name);

		if (fd > STDERR_FILENO && !fcntl(fd, F_GETFD))
			*array__add(*fds, nr) = fd;
	}
	if (dir)
		closedir(dir);
	return nr;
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
	int *fds, nr = list_inherited(&fds);

	for (int i = -1; i < nr; i++) {
		int fd = i < 0 ? STDIN_FILENO : fds[i];

		if (fd != except && is_input(fd, fds, nr))
			take_over(&list, fd);
	}
	free(fds);
	return list;
}

void input__delete(struct input *input)
{
	if (!input)
		return;
	input__end(input);
	input__delete(input->next);
	dup2(input->source, input->fd);
	close_fd(&input->source);
	close_fd(&input->spool);
	free(input);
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
