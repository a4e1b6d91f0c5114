// SPDX-License-Identifier: GPL-2.0
#include "analysis/record/proc.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>
#include <api/fs/fs.h>
#include <linux/kernel.h>
#include <linux/time64.h>

#include "analysis/base/alloc.h"

/* As in include/linux/sched.h. */
#define PF_EXITING	0x4
/* More of a command line than this is of no use to a reader. */
#define MAX_COMMAND	4096

s64 proc__clock_offset(int pid)
{
	long long seconds, ns;
	char text[128];

	if (!proc__read(pid, 0, "timens_offsets", text, sizeof(text)) ||
	    sscanf(text, "monotonic %lld %lld", &seconds, &ns) != 2)
		return 0;
	return seconds * NSEC_PER_SEC + ns;
}

u64 clock__read(clockid_t clock)
{
	struct timespec time;

	if (clock_gettime(clock, &time))
		return 0;
	return (u64)time.tv_sec * NSEC_PER_SEC + time.tv_nsec;
}

u64 proc__now(void)
{
	static bool has_offset;
	static s64 offset;

	if (!has_offset)
		offset = proc__clock_offset(getpid());
	has_offset = true;
	return clock__read(CLOCK_MONOTONIC) - offset;
}

/* There are thousands of these a second, so it allocates nothing and reads once. */
static bool read_text(const char *path, char *text, size_t size)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC), error;
	ssize_t len;

	if (fd < 0)
		return false;
	len = read(fd, text, size - 1);
	error = errno;
	close(fd);
	errno = error;
	if (len < 0)
		return false;
	text[len] = '\0';
	return true;
}

bool proc__read(int pid, int tid, const char *name, char *text, size_t size)
{
	char path[PATH_MAX];

	if (tid)
		scnprintf(path, sizeof(path), "%s/%d/task/%d/%s", procfs__mountpoint(), pid, tid,
			  name);
	else
		scnprintf(path, sizeof(path), "%s/%d/%s", procfs__mountpoint(), pid, name);
	return read_text(path, text, size);
}

bool proc__stat(int pid, int tid, struct proc_stat *stat)
{
	/* The numbers that proc_pid_stat(5) gives the fields. */
	enum { STATE = 3, FLAGS = 9, UTIME = 14, STIME, PROCESSOR = 39 };
	u64 fields[PROCESSOR + 1] = {};
	char text[1024], *at;

	if (!proc__read(pid, tid, "stat", text, sizeof(text)))
		return false;
	/* The name before it may have anything in it. */
	at = strrchr(text, ')');
	if (!at || strlen(at) < 3)
		return false;
	stat->state = at[2];
	at += 3;
	for (int i = STATE + 1; i <= PROCESSOR; i++)
		fields[i] = strtoull(at, &at, 10);
	stat->exiting = fields[FLAGS] & PF_EXITING;
	stat->cpu = fields[PROCESSOR];
	stat->user = fields[UTIME];
	stat->system = fields[STIME];
	return true;
}

bool proc__schedstat(int pid, int tid, struct proc_schedstat *stat)
{
	char text[80];

	/* A kernel that does not keep them has zeroes. */
	return proc__read(pid, tid, "schedstat", text, sizeof(text)) &&
	       sscanf(text, "%" SCNu64 " %" SCNu64 " %" SCNu64, &stat->run, &stat->delay,
		      &stat->turns) == 3 && stat->turns;
}

bool proc__family(int tid, int *pid, int *parent)
{
	char text[512], *process, *above;

	if (!proc__read(tid, 0, "status", text, sizeof(text)))
		return false;
	process = strstr(text, "\nTgid:");
	above = strstr(text, "\nPPid:");
	if (!process || !above)
		return false;
	*pid = atoi(process + strlen("\nTgid:"));
	*parent = atoi(above + strlen("\nPPid:"));
	return true;
}

bool proc__io(int pid, int tid, struct proc_io *io)
{
	char text[256];

	return proc__read(pid, tid, "io", text, sizeof(text)) &&
	       sscanf(text, "rchar: %" SCNu64 " wchar: %" SCNu64 " syscr: %" SCNu64
		      " syscw: %" SCNu64, &io->bytes_read, &io->bytes_written, &io->nr_reads,
		      &io->nr_writes) == 4;
}

bool proc__name(int pid, int tid, char *name)
{
	if (!proc__read(pid, tid, "comm", name, PROC__NAME_SIZE) || !*name)
		return false;
	/* The newline. */
	name[strlen(name) - 1] = '\0';
	return true;
}

const char **proc__command(int pid)
{
	char path[PATH_MAX], text[MAX_COMMAND], *copy;
	const char **words;
	int fd, nr = 0;
	ssize_t len;

	scnprintf(path, sizeof(path), "%s/%d/cmdline", procfs__mountpoint(), pid);
	fd = open(path, O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return NULL;
	len = read(fd, text, sizeof(text));
	close(fd);
	/* A server that sets its title pads it with zeroes. */
	while (len > 0 && !text[len - 1])
		len--;
	if (len <= 0)
		return NULL;

	for (int i = 0; i < len; i++)
		nr += !text[i];
	words = must_alloc(1, (nr + 2) * sizeof(*words) + len + 1);
	copy = memcpy(words + nr + 2, text, len);
	for (int i = 0; i <= nr; i++) {
		words[i] = copy;
		copy += strlen(copy) + 1;
	}
	return words;
}

int proc__list(int pid, int **numbers)
{
	struct dirent *entry;
	char path[PATH_MAX];
	int nr = 0;
	DIR *dir;

	*numbers = NULL;
	scnprintf(path, sizeof(path), "%s/%d/task", procfs__mountpoint(), pid);
	dir = opendir(pid ? path : procfs__mountpoint());
	if (!dir)
		return 0;
	while ((entry = readdir(dir))) {
		if (atoi(entry->d_name))
			*array__add(*numbers, nr) = atoi(entry->d_name);
	}
	closedir(dir);
	return nr;
}

int proc__newest(void)
{
	char path[PATH_MAX], text[128];

	scnprintf(path, sizeof(path), "%s/loadavg", procfs__mountpoint());
	if (!read_text(path, text, sizeof(text)) || !strrchr(text, ' '))
		return 0;
	return atoi(strrchr(text, ' '));
}

bool proc__steal(u64 *busy, u64 *stolen)
{
	enum { USER, NICE, SYSTEM, IDLE, IOWAIT, IRQ, SOFTIRQ, STEAL };
	char path[PATH_MAX], text[256], *at = text + strlen("cpu");
	u64 ticks[STEAL + 1];

	scnprintf(path, sizeof(path), "%s/stat", procfs__mountpoint());
	if (!read_text(path, text, sizeof(text)) || strncmp(text, "cpu ", 4))
		return false;
	for (int i = 0; i <= STEAL; i++)
		ticks[i] = strtoull(at, &at, 10);
	*busy = ticks[USER] + ticks[NICE] + ticks[SYSTEM] + ticks[IRQ] + ticks[SOFTIRQ];
	*stolen = ticks[STEAL];
	return true;
}
