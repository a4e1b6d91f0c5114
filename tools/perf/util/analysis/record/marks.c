// SPDX-License-Identifier: GPL-2.0
#include <ctype.h>
#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <linux/bits.h>
#include <linux/kernel.h>

#include "analysis/base/alloc.h"
#include "analysis/record/marks.h"
#include "analysis/symbols/stacks.h"
#include "analysis/trace/trace.h"
#include "util/path.h"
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

/* Digits, of which there must be one at least. Returns their end, or NULL. */
static const char *parse_number(const char *text, u64 most, u64 *number)
{
	const char *at = text;

	for (*number = 0; isdigit((unsigned char)*at); at++) {
		*number = *number * 10 + *at - '0';
		if (*number > most)
			return NULL;
	}
	return at > text ? at : NULL;
}

static bool parse_name(const char *name, struct marker_file *file)
{
	u64 pid, tid = 0;

	if (strncmp(name, "marker-", strlen("marker-")))
		return false;
	name = parse_number(name + strlen("marker-"), INT_MAX, &pid);
	if (name && *name == '-')
		name = parse_number(name + 1, INT_MAX, &tid);
	*file = (struct marker_file){ .pid = pid, .tid = tid, .fd = -1 };
	return name && !strcmp(name, ".txt");
}

/* Not a FIFO or a device, which could keep perf waiting or reading for ever. */
static int open_regular(const char *path)
{
	return is_regular_file(path) ? open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC) : -1;
}

/* Returns false if there is no such file. */
static bool add_file(struct marker_files *files, struct marker_file file, const char *path)
{
	struct stat info;

	if (stat(path, &info) || !S_ISREG(info.st_mode))
		return false;
	for (int i = 0; i < files->nr; i++) {
		if (files->items[i].device == info.st_dev && files->items[i].inode == info.st_ino)
			return true;
	}
	if (files->nr < MAX_OPEN)
		file.fd = open_regular(path);
	file.path = must_strdup(path);
	file.device = info.st_dev;
	file.inode = info.st_ino;
	*array__add(files->items, files->nr) = file;
	return true;
}

bool marker_files__mapped(struct marker_files *files, int pid, const char *path)
{
	struct marker_file file;
	char *in_root;

	if (!parse_name(perf_basename(path), &file))
		return false;
	/* In a container, the name has the numbers of its own namespace. */
	if (file.pid != pid)
		file = (struct marker_file){ .pid = pid, .fd = -1 };
	in_root = must_printf("/proc/%d/root%s", pid, path);
	if (files->nr >= MAX_OPEN || !add_file(files, file, in_root))
		add_file(files, file, path);
	free(in_root);
	return true;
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

static void add_folder(struct marker_files *files, const struct trace *trace, const char *folder)
{
	DIR *dir = opendir(folder);
	struct dirent *entry;

	while (dir && (entry = readdir(dir))) {
		struct marker_file file;
		char *path;

		if (!parse_name(entry->d_name, &file) || find_thread(trace, file.pid, 0) < 0)
			continue;
		path = must_printf("%s/%s", folder, entry->d_name);
		add_file(files, file, path);
		free(path);
	}
	if (dir)
		closedir(dir);
}

/* Returns NULL, or what is wrong. The name is left in @line. */
static const char *parse_line(char *line, struct trace_mark *mark)
{
	const char *at = parse_number(line, MAX_TIME, &mark->start);
	char *end = line + strlen(line);

	while (end > line && isspace((unsigned char)end[-1]))
		*--end = '\0';
	if (at && isblank((unsigned char)*at))
		at = parse_number(at + strspn(at, " \t"), MAX_TIME, &mark->end);
	else
		at = NULL;
	if (!at || !isblank((unsigned char)*at))
		return "is not \"START END NAME\" with whole nanoseconds of CLOCK_MONOTONIC";
	mark->name = at + strspn(at, " \t");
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

/* False at the end, and at the zeroes that fill the rest of a file written through a map. */
static bool read_line(FILE *in, char *line, bool *too_long)
{
	int len = 0, c;

	*too_long = false;
	while ((c = getc_unlocked(in)) > 0 && c != '\n') {
		if (len < MAX_LINE)
			line[len++] = c;
		else
			*too_long = true;
	}
	if (!c)
		ungetc(c, in);
	line[len] = '\0';
	return len || c == '\n';
}

static bool is_outside(const struct trace *trace, const struct trace_mark *mark)
{
	return mark->end < trace->start || mark->start > trace->end;
}

static void read_marks(struct trace *trace, const struct marker_file *file, FILE *in,
		       s64 offset)
{
	struct trace_mark mark = { .thread = -1, .pid = file->pid };
	const char *name = perf_basename(file->path), *last = "";
	long nr_bad = 0, nr_outside = 0;
	int nr_before = trace->nr_marks;
	char line[MAX_LINE + 1];
	bool too_long;

	if (file->tid)
		mark.thread = find_thread(trace, file->pid, file->tid);
	for (long number = 1; read_line(in, line, &too_long); number++) {
		const char *problem = too_long ? "is too long" : parse_line(line, &mark);

		if (!*line)
			continue;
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
		if (strcmp(mark.name, last))
			last = stacks__string(trace->stacks, mark.name);
		mark.name = last;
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

void marker_files__read(struct marker_files *files, struct trace *trace)
{
	if (trace) {
		add_folder(files, trace, ".");
		add_folder(files, trace, getenv("TMPDIR") ?: "/tmp");
	}
	/* A service has a working folder of its own. */
	if (trace && trace->root < 0 && trace->nr_threads && !trace->whole_cpus) {
		char *folder = must_printf("/proc/%d/cwd", trace->threads->pid);

		add_folder(files, trace, folder);
		free(folder);
	}
	for (int i = 0; i < files->nr; i++) {
		struct marker_file *file = &files->items[i];
		int fd = file->fd < 0 ? open_regular(file->path) : file->fd;
		FILE *in = fd < 0 ? NULL : fdopen(fd, "r");

		if (trace && in)
			read_marks(trace, file, in, files->offset);
		else if (trace)
			complain(trace, "%s cannot be opened: %m", perf_basename(file->path));
		if (in)
			fclose(in);
		free(file->path);
	}
	free(files->items);
	*files = (struct marker_files){};
}
