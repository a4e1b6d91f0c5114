// SPDX-License-Identifier: GPL-2.0
#include "analysis/base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <regex.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>
#include <internal/lib.h>
#include <linux/magic.h>

#include "analysis/base/alloc.h"
#include "debug.h"

/* As the kernel's MAXSYMLINKS. */
#define MAX_LINKS	40
#define MAX_TEMPORARIES	1000

/* The path of @name in the folder that @path is in. The caller frees it. */
static char *beside(const char *path, const char *name)
{
	const char *slash = strrchr(path, '/');

	if (!slash || *name == '/')
		return must_strdup(name);
	return must_printf("%.*s/%s", (int)(slash - path), path, name);
}

static bool is_in_proc(const char *path)
{
	char *folder = beside(path, ".");
	struct statfs info;
	bool found = !statfs(folder, &info) && info.f_type == PROC_SUPER_MAGIC;

	free(folder);
	return found;
}

/* Where links lead, even if nothing is there yet. It stops at /proc's, which are to open files. */
static char *follow_links(const char *path)
{
	char *at = must_strdup(path), target[PATH_MAX];

	for (int i = 0; i < MAX_LINKS; i++) {
		ssize_t len = readlink(at, target, sizeof(target) - 1);
		char *next;

		if (len < 0 || is_in_proc(at))
			break;
		target[len] = '\0';
		next = beside(at, target);
		free(at);
		at = next;
	}
	return at;
}

static bool same_inode(const struct stat *a, const struct stat *b)
{
	return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

static const char *last_part(const char *path)
{
	const char *slash = strrchr(path, '/');

	return slash ? slash + 1 : path;
}

static bool same_entry(const char *a, const char *b)
{
	char *left = follow_links(a), *right = follow_links(b);
	struct stat dirs[2];
	bool same = !strcmp(last_part(left), last_part(right)) &&
		    !stat(dirname(left), &dirs[0]) && !stat(dirname(right), &dirs[1]) &&
		    same_inode(&dirs[0], &dirs[1]);

	free(left);
	free(right);
	return same;
}

static bool identify(const char *path, struct stat *info)
{
	return !(strcmp(path, "-") ? stat(path, info) : fstat(STDIN_FILENO, info));
}

bool file__same(const char *a, const char *b)
{
	struct stat left, right;

	if (!a || !b)
		return false;
	if (!identify(a, &left))
		return same_entry(a, b);
	return identify(b, &right) && S_ISREG(left.st_mode) && same_inode(&left, &right);
}

/* These return 0 or a negative errno. */
static int write_and_close(int fd, const char *data, size_t size)
{
	int err = writen(fd, data, size) < 0 ? -errno : 0;

	if (close(fd) && !err)
		err = -errno;
	return err;
}

static int write_stream(const char *path, const char *data, size_t size)
{
	int fd = open(path, O_WRONLY | O_TRUNC | O_CLOEXEC);

	return fd < 0 ? -errno : write_and_close(fd, data, size);
}

/* A reader may see half of it, but a full disk leaves the old contents. */
static int write_in_place(const char *path, const char *data, size_t size)
{
	int fd = open(path, O_WRONLY | O_CLOEXEC), err = 0;

	if (fd < 0)
		return -errno;
	if (size && fallocate(fd, FALLOC_FL_KEEP_SIZE, 0, size) && errno != EOPNOTSUPP)
		err = -errno;
	else if (ftruncate(fd, size))
		err = -errno;
	if (!err)
		return write_and_close(fd, data, size);
	close(fd);
	return err;
}

/* A perf that was killed may have left one, and in a container each has the same pid. */
static int open_temporary(const char *path, mode_t mode, char **temporary)
{
	for (int i = 0;; i++) {
		char *name = must_printf(".perf-%d-%d.tmp", getpid(), i);
		int fd;

		*temporary = beside(path, name);
		free(name);
		fd = open(*temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
		if (fd >= 0)
			return fd;
		if (errno != EEXIST || i == MAX_TEMPORARIES)
			return -errno;
		free(*temporary);
	}
}

/* @old is what is there now, whose owner and mode the new file gets; or NULL. */
static int write_and_rename(const char *path, const struct stat *old, const char *data, size_t size)
{
	char *temporary;
	int fd = open_temporary(path, old ? 0600 : 0666, &temporary), err;

	if (fd < 0) {
		free(temporary);
		return fd;
	}
	if (old && (fchown(fd, old->st_uid, old->st_gid) || fchmod(fd, old->st_mode & 0777))) {
		err = -errno;
		close(fd);
	} else {
		err = write_and_close(fd, data, size);
	}
	if (!err && rename(temporary, path))
		err = -errno;
	if (err)
		unlink(temporary);
	free(temporary);
	return err;
}

/*
 * @target was found by hand, and a link may have changed since. So it is used only if the kernel,
 * with its rules on following links, gets to the same file through @path.
 */
static int replace(const char *path, const char *target, const char *data, size_t size)
{
	bool linked = strcmp(path, target);
	struct stat old, found;
	int err;

	if (linked && stat(path, &old) && errno == ENOENT) {
		int fd = open(path, O_WRONLY | O_CREAT | O_NONBLOCK | O_CLOEXEC, 0666);

		if (fd < 0)
			return -errno;
		close(fd);
	}
	if (stat(path, &old))
		return errno == ENOENT ? write_and_rename(path, NULL, data, size) : -errno;
	if (!S_ISREG(old.st_mode) || is_in_proc(target))
		return write_stream(path, data, size);
	/* rename() does not look at the file's mode, and access() allows root anything. */
	if (!(old.st_mode & 0222) || access(path, W_OK))
		return -EACCES;
	if (linked && (lstat(target, &found) || !same_inode(&old, &found)))
		return write_in_place(path, data, size);
	err = write_and_rename(target, &old, data, size);
	/* It is another user's file, in a folder that we cannot write, or a mount point. */
	if (err == -EPERM || err == -EINVAL || err == -EACCES || err == -EROFS || err == -EBUSY)
		return write_in_place(path, data, size);
	return err;
}

int file__replace(const char *path, const char *data, size_t size)
{
	char *target = follow_links(path);
	int err = replace(path, target, data, size);

	free(target);
	errno = -err;
	return err ? -1 : 0;
}

/* @start is a regular expression for how such a file starts. */
static const struct {
	const char *option, *name, *start;
} exports[] = {
	[EXPORT__SVG] = { "--svg", "an SVG picture", "^(<[?!][^>]*>|[ \t\r\n])*<svg[ \t\r\n>]" },
	[EXPORT__PROMETHEUS] = { "--prometheus", "a Prometheus file", "^# (HELP|TYPE) " },
	[EXPORT__FIREFOX] = { "--firefox", "a Firefox profile", "^[{][ \t\r\n]*\"meta\"" },
	[EXPORT__FOLDED] = { "--folded", "a file of folded stacks",
			     "^([^\n;]+ [0-9]+\n)*[^\n]+;[^\n]+ [0-9]+\n" },
};

/* Enough for the first line of any of them. */
#define START_SIZE	65536

static bool is_export(const char *path, enum export_kind kind)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	char *start = must_alloc(START_SIZE + 1, 1);
	bool found = false;
	regex_t pattern;

	if (fd >= 0 && read(fd, start, START_SIZE) > 0 &&
	    !regcomp(&pattern, exports[kind].start, REG_EXTENDED | REG_NOSUB)) {
		found = !regexec(&pattern, start, 0, NULL, 0);
		regfree(&pattern);
	}
	if (fd >= 0)
		close(fd);
	free(start);
	return found;
}

int file__check_export(const char *path, enum export_kind kind)
{
	struct stat info;

	if (!path || stat(path, &info))
		return 0;
	if (!S_ISBLK(info.st_mode) &&
	    (!S_ISREG(info.st_mode) || !info.st_size || is_export(path, kind)))
		return 0;
	pr_err("%s would replace %s, which is not %s. Give %s a file name of its own, or remove that file.\n",
	       exports[kind].option, path, exports[kind].name, exports[kind].option);
	return -1;
}

int file__export(const char *path, enum export_kind kind, const char *data, size_t size)
{
	if (file__check_export(path, kind))
		return -1;
	if (!file__replace(path, data, size))
		return 0;
	pr_err("Cannot write %s %s: %m\n", exports[kind].option, path);
	return -1;
}

FILE *file__start_export(const char *path, enum export_kind kind)
{
	FILE *out;

	if (file__check_export(path, kind))
		return NULL;
	out = fopen(path, "we");
	if (!out)
		pr_err("Cannot write %s %s: %m\n", exports[kind].option, path);
	return out;
}

int file__end_export(FILE *out, const char *path, enum export_kind kind)
{
	bool failed = ferror(out);

	if (!fclose(out) && !failed)
		return 0;
	pr_err("Cannot write %s %s: %m\n", exports[kind].option, path);
	return -1;
}

struct late_file {
	int fd;
	bool emptied;
};

static ssize_t late_file__write(void *cookie, const char *data, size_t size)
{
	struct late_file *file = cookie;

	if (!file->emptied && ftruncate(file->fd, 0))
		return 0;
	file->emptied = true;
	return writen(file->fd, data, size) < 0 ? 0 : size;
}

static int late_file__close(void *cookie)
{
	struct late_file *file = cookie;
	int status = close(file->fd);

	free(file);
	return status;
}

FILE *file__open_output(const char *path)
{
	cookie_io_functions_t calls = { .write = late_file__write, .close = late_file__close };
	int fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0666);
	struct late_file *file;
	struct stat info;

	if (fd < 0)
		return NULL;
	if (!fstat(fd, &info) && (!S_ISREG(info.st_mode) || !info.st_size))
		return fdopen(fd, "w");
	file = must_alloc(1, sizeof(*file));
	file->fd = fd;
	return fopencookie(file, "w", calls);
}
