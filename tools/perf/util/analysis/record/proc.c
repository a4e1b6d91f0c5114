// SPDX-License-Identifier: GPL-2.0
#include "analysis/record/proc.h"

#include <dirent.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <string.h>
#include <unistd.h>
#include <api/fs/fs.h>
#include <linux/kernel.h>
#include <linux/time64.h>

#include "analysis/base/alloc.h"
#include "analysis/base/secrets.h"

/* As in include/linux/sched.h. */
#define PF_EXITING	0x4
/* More of a command line than this is of no use to a reader. */
#define MAX_COMMAND	4096
/* If perf lost its CPU during a read, nobody knows what time the text is of. */
#define MAX_READ	(250 * NSEC_PER_USEC)
#define MAX_TRIES	3

u64 clock__read(clockid_t clock)
{
	struct timespec time;

	if (clock_gettime(clock, &time))
		return 0;
	return (u64)time.tv_sec * NSEC_PER_SEC + time.tv_nsec;
}

s64 proc__clock_offset(int pid)
{
	long long seconds, ns;
	char text[128];

	proc__read(pid, 0, "timens_offsets", text, sizeof(text));
	if (sscanf(text, "monotonic %lld %lld", &seconds, &ns) != 2)
		return 0;
	return seconds * NSEC_PER_SEC + ns;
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

char *proc__path(char *path, int pid, int tid, const char *name)
{
	if (tid)
		scnprintf(path, PATH_MAX, "%s/%d/task/%d/%s", procfs__mountpoint(), pid, tid, name);
	else if (pid)
		scnprintf(path, PATH_MAX, "%s/%d/%s", procfs__mountpoint(), pid, name);
	else
		scnprintf(path, PATH_MAX, "%s/%s", procfs__mountpoint(), name);
	return path;
}

/* There are thousands of these a second, so it allocates nothing and reads once. */
static size_t read_text(const char *path, char *text, size_t size)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	ssize_t len = 0;

	if (fd >= 0) {
		len = max_t(ssize_t, read(fd, text, size - 1), 0);
		close(fd);
	}
	text[len] = '\0';
	return len;
}

size_t proc__read(int pid, int tid, const char *name, char *text, size_t size)
{
	char path[PATH_MAX];

	return read_text(proc__path(path, pid, tid, name), text, size);
}

u64 proc__read_timed(int pid, int tid, const char *name, char *text, size_t size)
{
	for (int tries = 1;; tries++) {
		u64 start = proc__now(), end;

		proc__read(pid, tid, name, text, size);
		end = proc__now();
		if (end - start <= MAX_READ || tries == MAX_TRIES)
			return end;
	}
}

int proc__list(int pid, int **numbers)
{
	char path[PATH_MAX];
	DIR *dir = opendir(proc__path(path, pid, 0, pid ? "task" : ""));
	struct dirent *entry;
	int nr = 0;

	*numbers = NULL;
	if (!dir)
		return 0;
	while ((entry = readdir(dir))) {
		if (atoi(entry->d_name))
			*array__add(*numbers, nr) = atoi(entry->d_name);
	}
	closedir(dir);
	return nr;
}

bool proc__stat(int pid, int tid, struct proc_stat *stat)
{
	/* The numbers that proc_pid_stat(5) gives the fields. */
	enum { STATE = 3, FLAGS = 9, UTIME = 14, STIME, PROCESSOR = 39 };
	u64 fields[PROCESSOR + 1];
	char text[1024], *at;

	proc__read(pid, tid, "stat", text, sizeof(text));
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

	stat->time = proc__read_timed(pid, tid, "schedstat", text, sizeof(text));
	/* A kernel that does not keep them has zeroes. */
	return sscanf(text, "%" SCNu64 " %" SCNu64 " %" SCNu64, &stat->run, &stat->delay,
		      &stat->turns) == 3 && stat->turns;
}

static u64 number_after(const char *text, const char *key)
{
	const char *at = strstr(text, key);

	return at ? strtoull(at + strlen(key), NULL, 10) : 0;
}

bool proc__family(int tid, int *pid, int *parent)
{
	char text[512];

	proc__read(tid, 0, "status", text, sizeof(text));
	*pid = number_after(text, "\nTgid:");
	*parent = number_after(text, "\nPPid:");
	return *pid;
}

bool proc__name(int pid, int tid, char *name)
{
	size_t len = proc__read(pid, tid, "comm", name, PROC__NAME_SIZE);

	/* The newline. */
	if (len)
		name[len - 1] = '\0';
	return len;
}

char *proc__command(int pid)
{
	char text[MAX_COMMAND + 1], *line;
	size_t len = proc__read(pid, 0, "cmdline", text, sizeof(text));
	const char **words = NULL;
	int nr = 0;

	/* A server that sets its title pads it with zeroes. */
	while (len && !text[len - 1])
		len--;
	for (size_t at = 0; at < len; at += strlen(text + at) + 1)
		*array__add(words, nr) = text + at;
	line = nr ? secrets__mask(nr, words) : NULL;
	free(words);
	return line;
}

/* Lines are "ID:CONTROLLERS:PATH". If none of v1 has "cpu", it is v2's, which lists none. */
char *proc__cgroup(int pid, int tid)
{
	char text[4096], mount[PATH_MAX], *rest = text, *line, *name, *found = NULL;

	proc__read(pid, tid, "cgroup", text, sizeof(text));
	while ((line = strsep(&rest, "\n")) && strsep(&line, ":") && line) {
		char *controllers = strsep(&line, ":");

		while ((name = strsep(&controllers, ","))) {
			if (!strcmp(name, "cpu") || (!*name && !found))
				found = line;
		}
	}
	if (!found || cgroupfs_find_mountpoint(mount, sizeof(mount), "cpu"))
		return NULL;
	return must_printf("%s%s", mount, strcmp(found, "/") ? found : "");
}

/* In a container, the mount may be of the cgroup itself, and the folders below it are missing. */
u64 cgroup__throttled(const char *cgroup)
{
	char path[PATH_MAX], text[1024];
	u64 ns = 0;

	for (int len = cgroup ? strlen(cgroup) : 0; len; len--) {
		if (cgroup[len] && cgroup[len] != '/')
			continue;
		scnprintf(path, sizeof(path), "%.*s/cpu.stat", len, cgroup);
		read_text(path, text, sizeof(text));
		/* Of v1, and of v2. */
		ns += number_after(text, "\nthrottled_time ");
		ns += number_after(text, "\nthrottled_usec ") * NSEC_PER_USEC;
	}
	return ns;
}
