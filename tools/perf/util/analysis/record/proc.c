// SPDX-License-Identifier: GPL-2.0
#include "analysis/record/proc.h"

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

/* As in include/linux/sched.h. */
#define PF_EXITING 0x4

u64 proc__now(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (u64)now.tv_sec * NSEC_PER_SEC + now.tv_nsec;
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
	enum { STATE = 3, FLAGS = 9, UTIME = 14, STIME, CUTIME, CSTIME, PROCESSOR = 39 };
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
	stat->user = fields[UTIME] + fields[CUTIME];
	stat->system = fields[STIME] + fields[CSTIME];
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

int proc__process_of(int tid)
{
	char text[512], *line;

	if (!proc__read(tid, 0, "status", text, sizeof(text)))
		return 0;
	line = strstr(text, "\nTgid:");
	return line ? atoi(line + strlen("\nTgid:")) : 0;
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
