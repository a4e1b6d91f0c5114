// SPDX-License-Identifier: GPL-2.0
#include "analysis/base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <regex.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <internal/lib.h>
#include <linux/string.h>

#include "analysis/base/alloc.h"
#include "debug.h"

static bool same_inode(const struct stat *a, const struct stat *b)
{
	return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

static const char *last_part(const char *path)
{
	const char *slash = strrchr(path, '/');

	return slash ? slash + 1 : path;
}

/* The path of @name in the folder that @path is in. The caller frees it. */
static char *beside(const char *path, const char *name)
{
	return must_printf("%.*s%s", (int)(last_part(path) - path), path, name);
}

static bool same_entry(const char *a, const char *b)
{
	char *left = beside(a, "."), *right = beside(b, ".");
	struct stat folders[2];
	bool same = !strcmp(last_part(a), last_part(b)) && !stat(left, &folders[0]) &&
		    !stat(right, &folders[1]) && same_inode(&folders[0], &folders[1]);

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

/* Put a new file, with the owner and mode of @old, in its place. Returns 0 or -errno. */
static int write_and_rename(const char *path, const struct stat *old, const char *data, size_t size)
{
	char *temporary = beside(path, ".perf-XXXXXX.tmp");
	int fd = mkostemps(temporary, strlen(".tmp"), O_CLOEXEC), err = 0;

	if (fd < 0 || fchown(fd, old->st_uid, old->st_gid) || fchmod(fd, old->st_mode & 0777) ||
	    writen(fd, data, size) < 0)
		err = -errno;
	if (fd >= 0 && close(fd) && !err)
		err = -errno;
	if (!err && rename(temporary, path))
		err = -errno;
	if (err && fd >= 0)
		unlink(temporary);
	free(temporary);
	return err;
}

/* @fd is what the kernel opened, by its rules on following links, and @target may be its name. */
static int replace(int fd, const char *target, const char *data, size_t size)
{
	struct stat old, found;
	int err = -EPERM;

	if (fstat(fd, &old))
		return -errno;
	if (!S_ISREG(old.st_mode))
		return writen(fd, data, size) < 0 ? -errno : 0;
	/* open() allows root anything. */
	if (!(old.st_mode & 0222))
		return -EACCES;
	if (target && !lstat(target, &found) && same_inode(&old, &found))
		err = write_and_rename(target, &old, data, size);
	/* It may be another user's file, in a folder that we cannot write, or a mount point. */
	if (err != -EPERM && err != -EINVAL && err != -EACCES && err != -EROFS && err != -EBUSY)
		return err;
	/* A reader may see half of it, but a full disk leaves the old contents. */
	if (size && fallocate(fd, FALLOC_FL_KEEP_SIZE, 0, size) && errno != EOPNOTSUPP)
		return -errno;
	return ftruncate(fd, size) || writen(fd, data, size) < 0 ? -errno : 0;
}

static int write_whole(const char *path, const char *data, size_t size)
{
	struct stat info;
	char *target = NULL;
	int fd, err;

	if (lstat(path, &info)) {
		mode_t mask = umask(0);

		umask(mask);
		info = (struct stat){ .st_uid = -1, .st_gid = -1, .st_mode = 0666 & ~mask };
		return write_and_rename(path, &info, data, size);
	}
	fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0666);
	if (fd < 0)
		return -errno;
	/* These lead to an open file, whose owner would not see a new one. */
	if (!strstarts(path, "/dev/std") && !strstarts(path, "/dev/fd/") &&
	    !strstarts(path, "/proc/"))
		target = realpath(path, NULL);
	err = replace(fd, target, data, size);
	if (close(fd) && !err)
		err = -errno;
	free(target);
	return err;
}

/* @start is a regular expression for how such a file starts. */
static const struct {
	const char *option, *name, *start;
} exports[] = {
	[EXPORT__SVG] = { "--svg", "an SVG picture", "^(<[?!][^>]*>|[ \t\r\n])*<svg[ \t\r\n>]" },
	[EXPORT__PROMETHEUS] = { "--prometheus", "a Prometheus file", "^# (HELP|TYPE) " },
	[EXPORT__FIREFOX] = { "--firefox", "a Firefox profile",
			      "^[{]\"meta\":[{]\"preprocessedProfileVersion\":" },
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

static int cannot_write(const char *path, enum export_kind kind)
{
	pr_err("Cannot write %s %s: %m\n", exports[kind].option, path);
	return -1;
}

int file__export(const char *path, enum export_kind kind, const char *data, size_t size)
{
	if (file__check_export(path, kind))
		return -1;
	errno = -write_whole(path, data, size);
	return errno ? cannot_write(path, kind) : 0;
}

FILE *file__start_export(const char *path, enum export_kind kind)
{
	FILE *out;

	if (file__check_export(path, kind))
		return NULL;
	out = fopen(path, "we");
	if (!out)
		cannot_write(path, kind);
	return out;
}

int file__end_export(FILE *out, const char *path, enum export_kind kind)
{
	bool failed = ferror(out);

	return fclose(out) || failed ? cannot_write(path, kind) : 0;
}

static ssize_t empty_and_write(void *cookie, const char *data, size_t size)
{
	int fd = (long)cookie;

	if (!lseek(fd, 0, SEEK_CUR) && ftruncate(fd, 0))
		return 0;
	return writen(fd, data, size) < 0 ? 0 : size;
}

static int close_cookie(void *cookie)
{
	return close((long)cookie);
}

FILE *file__open_output(const char *path)
{
	cookie_io_functions_t calls = { .write = empty_and_write, .close = close_cookie };
	long fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0666);
	struct stat info;

	if (fd < 0)
		return NULL;
	if (!fstat(fd, &info) && (!S_ISREG(info.st_mode) || !info.st_size))
		return fdopen(fd, "w");
	return fopencookie((void *)fd, "w", calls);
}
