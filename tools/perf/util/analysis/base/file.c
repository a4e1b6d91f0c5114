// SPDX-License-Identifier: GPL-2.0
#include "analysis/base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <internal/lib.h>

#include "analysis/base/alloc.h"

static bool same_inode(const struct stat *a, const struct stat *b)
{
	return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

static bool same_entry(const char *a, const char *b)
{
	char *left = must_strdup(a), *right = must_strdup(b);
	struct stat dirs[2];
	bool same = !strcmp(strrchr(a, '/') ? strrchr(a, '/') + 1 : a,
			    strrchr(b, '/') ? strrchr(b, '/') + 1 : b) &&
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

static int write_all(const char *path, int flags, const char *data, size_t size)
{
	int fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC | flags, 0666), err;

	if (fd < 0)
		return -1;
	err = writen(fd, data, size) < 0 ? errno : 0;
	if (close(fd) || err) {
		errno = err ?: errno;
		return -1;
	}
	return 0;
}

int file__replace(const char *path, const char *data, size_t size)
{
	struct stat info;
	bool exists = !lstat(path, &info);
	char *temporary;
	int status, err;

	/* Renaming would put a file in the place of a device or a link. */
	if (exists && !S_ISREG(info.st_mode))
		return write_all(path, O_TRUNC, data, size);
	temporary = must_printf("%s.%d.tmp", path, getpid());
	status = write_all(temporary, O_EXCL, data, size);
	if (!status && exists)
		status = chmod(temporary, info.st_mode & 0777);
	status = status ?: rename(temporary, path);
	err = errno;
	if (status && err != EEXIST)
		unlink(temporary);
	free(temporary);
	errno = err;
	return status;
}
