// SPDX-License-Identifier: GPL-2.0
/*
 * Marker files, as samply has them: marker-PID.txt or marker-PID-TID.txt, with a line
 * "START END NAME" for each instance of a region, in nanoseconds of CLOCK_MONOTONIC.
 */
#include <ctype.h>
#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <sys/stat.h>
#include <linux/string.h>

#include "analysis/record/internal.h"
#include "util/util.h"

/* 64 MB of them. */
#define MAX_MARKS	2097152
#define MAX_LINE	1024
#define MAX_BAD_LINES	3
/* The others are opened at the end, so that a program of many processes leaves perf descriptors. */
#define MAX_OPEN	128
/* Any later time is not of CLOCK_MONOTONIC: the epoch was 1.7e18 nanoseconds ago. */
#define MAX_TIME	BIT_ULL(60)

/* A @tid of 0 is none. */
struct marker_file {
	int pid, tid, fd;
	char *path;
	dev_t device;
	ino_t inode;
};

static bool parse_name(const char *name, struct marker_file *file)
{
	int end = 0;

	*file = (struct marker_file){ .fd = -1 };
	return sscanf(name, "marker-%9d%n-%9d%n", &file->pid, &end, &file->tid, &end) > 0 &&
	       !strcmp(name + end, ".txt");
}

/* Not a FIFO or a device, which could keep perf waiting or reading for ever. */
static int open_regular(const char *path)
{
	struct stat info;

	if (stat(path, &info) || !S_ISREG(info.st_mode))
		return -1;
	return open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
}

/* It takes @path over. Returns false if there is no such file. */
static bool add_file(struct recorder *r, struct marker_file file, char *path)
{
	struct stat info;
	bool found = !stat(path, &info) && S_ISREG(info.st_mode), is_new = found;

	for (int i = 0; is_new && i < r->nr_markers; i++)
		is_new = r->markers[i].device != info.st_dev || r->markers[i].inode != info.st_ino;
	if (!is_new) {
		free(path);
		return found;
	}
	if (r->nr_markers < MAX_OPEN)
		file.fd = open_regular(path);
	file.path = path;
	file.device = info.st_dev;
	file.inode = info.st_ino;
	*array__add(r->markers, r->nr_markers) = file;
	return true;
}

void markers__mapped(struct recorder *r, int pid, const char *path)
{
	struct marker_file file;

	if (!parse_name(perf_basename(path), &file))
		return;
	/* In a container, the name has the numbers of its own namespace. */
	if (file.pid != pid)
		file = (struct marker_file){ .pid = pid, .fd = -1 };
	if (r->nr_markers >= MAX_OPEN ||
	    !add_file(r, file, must_printf("/proc/%d/root%s", pid, path)))
		add_file(r, file, must_strdup(path));
	probes__be_brief(r->probes);
}

/* The last thread with these numbers, or -1. With a @tid of 0, any of the process. */
static int find_thread(const struct trace *trace, int pid, int tid)
{
	for (int i = trace->nr_threads - 1; i >= 0; i--) {
		if (trace->threads[i].pid == pid && (!tid || trace->threads[i].tid == tid))
			return i;
	}
	return -1;
}

static void add_folder(struct recorder *r, const char *folder)
{
	DIR *dir = opendir(folder);
	struct marker_file file;
	struct dirent *entry;

	if (!dir)
		return;
	while ((entry = readdir(dir))) {
		if (parse_name(entry->d_name, &file) && find_thread(r->trace, file.pid, 0) >= 0)
			add_file(r, file, must_printf("%s/%s", folder, entry->d_name));
	}
	closedir(dir);
}

/* Move *@at past a time and the blanks that have to follow it. */
static bool parse_time(char **at, u64 *time)
{
	size_t blanks;

	if (!isdigit((unsigned char)**at))
		return false;
	*time = strtoull(*at, at, 10);
	blanks = strspn(*at, " \t");
	*at += blanks;
	return blanks && *time <= MAX_TIME;
}

/* Returns NULL, or what is wrong. The name is left in @line. */
static const char *parse_line(char *line, struct trace_mark *mark)
{
	if (!parse_time(&line, &mark->start) || !parse_time(&line, &mark->end))
		return "is not \"START END NAME\" with whole nanoseconds of CLOCK_MONOTONIC";
	mark->name = line;
	if (!strcmp(mark->name, TRACE__ENABLED))
		return "has a name that perf keeps for itself";
	return mark->end < mark->start ? "ends before it starts" : NULL;
}

static __printf(2, 3) void complain(struct trace *trace, const char *format, ...)
{
	char text[NAME_MAX + 128];
	va_list args;

	va_start(args, format);
	vsnprintf(text, sizeof(text), format, args);
	va_end(args);
	trace__object(trace, (struct trace_object){ .name = text, .kind = OBJECT__BAD_MARK });
}

static bool is_outside(const struct trace *trace, const struct trace_mark *mark)
{
	return mark->end < trace->start || mark->start > trace->end;
}

static void read_marks(struct trace *trace, const struct marker_file *file, FILE *in, s64 offset)
{
	struct trace_mark mark = { .thread = -1, .pid = file->pid };
	const char *name = perf_basename(file->path);
	long nr_bad = 0, nr_outside = 0;
	int nr_before = trace->nr_marks;
	char line[MAX_LINE + 2];

	if (file->tid)
		mark.thread = find_thread(trace, file->pid, file->tid);
	/* Zeroes fill the rest of a file that is written through a map. */
	for (long number = 1; fgets(line, sizeof(line), in) && *line; number++) {
		bool too_long = strcspn(line, "\n") > MAX_LINE;
		const char *problem = too_long ? "is too long" : parse_line(strim(line), &mark);

		if (!too_long && !*strim(line))
			continue;
		while (too_long && fgets(line, sizeof(line), in))
			too_long = strcspn(line, "\n") > MAX_LINE;
		if (problem) {
			if (nr_bad++ < MAX_BAD_LINES)
				complain(trace, "Line %ld of %s %s", number, name, problem);
			continue;
		}
		if (is_outside(trace, &mark)) {
			mark.start -= offset;
			mark.end -= offset;
		}
		/* A service's file has the marks of its whole life. */
		if (is_outside(trace, &mark)) {
			nr_outside++;
			continue;
		}
		if (trace->nr_marks == MAX_MARKS) {
			complain(trace,
				 "%s is left out from line %ld on: a run has at most %d marks",
				 name, number, MAX_MARKS);
			break;
		}
		mark.name = stacks__string(trace->stacks, mark.name);
		mark.start = max(mark.start, trace->start);
		mark.end = min(mark.end, trace->end);
		*array__add(trace->marks, trace->nr_marks) = mark;
	}
	if (nr_bad > MAX_BAD_LINES)
		complain(trace, "%ld more lines of %s cannot be read", nr_bad - MAX_BAD_LINES,
			 name);
	if (nr_outside && trace->nr_marks == nr_before)
		complain(trace,
			 "No mark of %s is within the run: its times have to be nanoseconds of CLOCK_MONOTONIC",
			 name);
}

void markers__read(struct recorder *r)
{
	struct trace *trace = r->trace;
	char path[PATH_MAX];

	add_folder(r, ".");
	add_folder(r, getenv("TMPDIR") ?: "/tmp");
	/* A service has a working folder of its own. */
	if (trace->root < 0 && trace->nr_threads && !trace->whole_cpus)
		add_folder(r, proc__path(path, trace->threads->pid, 0, "cwd"));
	for (int i = 0; i < r->nr_markers; i++) {
		const struct marker_file *file = &r->markers[i];
		int fd = file->fd < 0 ? open_regular(file->path) : file->fd;
		FILE *in = fd < 0 ? NULL : fdopen(fd, "r");

		if (in) {
			read_marks(trace, file, in, r->clock_offset);
			fclose(in);
		} else {
			complain(trace, "%s cannot be opened: %m", perf_basename(file->path));
		}
		free(file->path);
	}
}
