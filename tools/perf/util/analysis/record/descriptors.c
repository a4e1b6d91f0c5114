// SPDX-License-Identifier: GPL-2.0
/* What is behind the descriptor that a thread waits for. */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <unistd.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <linux/string.h>

#include "analysis/record/internal.h"

/* Descriptors are passed on and closed, so who has a pipe is looked up again after this long. */
#define KNOWN_FOR	(250 * NSEC_PER_MSEC)
/* One search looks at no more descriptors than this. */
#define MAX_FDS		2048
/* And only so many searches go over the whole machine. */
#define MAX_PEERS	32

/* Only the type, device and inode, and without asking a server of NFS or FUSE, which may hang. */
static int stat_cached(int dir, const char *path, struct stat *file)
{
#ifdef AT_STATX_DONT_SYNC
	struct statx info;

	if (!statx(dir, path, AT_STATX_DONT_SYNC, STATX_TYPE | STATX_INO, &info)) {
		file->st_mode = info.stx_mode;
		file->st_dev = makedev(info.stx_dev_major, info.stx_dev_minor);
		file->st_ino = info.stx_ino;
		return 0;
	}
	/* The C library stands in for an old kernel, but not for an old seccomp filter. */
	if (errno != EPERM)
		return -1;
#endif
	return fstatat(dir, path, file, 0);
}

/* The last of these processes that has @file open with this access, or 0; -1 if unknown. */
static int find_holder(const int *pids, int nr, const struct stat *file, mode_t access)
{
	int budget = MAX_FDS, found = 0;

	for (int i = nr - 1; i >= 0 && found <= 0; i--) {
		char path[PATH_MAX];
		DIR *dir = opendir(proc__path(path, pids[i], 0, "fd"));
		struct dirent *entry;
		struct stat open;

		if (!dir && errno != ENOENT)
			found = -1;
		while (dir && found <= 0 && --budget > 0 && (entry = readdir(dir))) {
			/* The link has the permissions that the descriptor was opened with. */
			if (!stat_cached(dirfd(dir), entry->d_name, &open) &&
			    open.st_ino == file->st_ino && open.st_dev == file->st_dev &&
			    !fstatat(dirfd(dir), entry->d_name, &open, AT_SYMLINK_NOFOLLOW) &&
			    open.st_mode & access)
				found = pids[i];
		}
		if (dir)
			closedir(dir);
		if (budget <= 0)
			return -1;
	}
	return found;
}

static int find_own_holder(struct recorder *r, int except, const struct stat *file, mode_t access)
{
	int *pids = NULL, nr = 0, found;
	struct live_thread *t;

	list_for_each_entry(t, &r->alive, node) {
		if (t->pid == t->tid && t->pid != except)
			*array__add(pids, nr) = t->pid;
	}
	found = find_holder(pids, nr, file, access);
	free(pids);
	return found;
}

/* Only to name it. The newest processes are the likeliest. */
static int find_any_holder(struct recorder *r, const struct stat *file, mode_t access)
{
	int *pids, nr, found;

	if (!r->unwinder || r->nr_peers++ >= MAX_PEERS)
		return 0;
	nr = proc__list(0, &pids);
	found = find_holder(pids, nr, file, access);
	free(pids);
	return max(found, 0);
}

static int add_peer(struct recorder *r, struct trace_object object)
{
	char name[PROC__NAME_SIZE], text[PATH_MAX];

	if (r->unwinder && object.peer && proc__name(object.peer, 0, name)) {
		scnprintf(text, sizeof(text), "%s (%s, pid %d)", object.name, name, object.peer);
		object.name = text;
	}
	return trace__object(r->trace, object);
}

static void describe_pipe(struct recorder *r, struct known_file *known, const struct stat *pipe,
			  const char *path, bool reads)
{
	mode_t other_end = reads ? 0200 : 0400;
	int peer = find_holder(&known->pid, 1, pipe, other_end);

	/* If it has both ends itself, so may any process that it is related to. */
	known->kind = WAIT__PEER;
	if (!peer) {
		peer = find_own_holder(r, known->pid, pipe, other_end);
		if (peer >= 0)
			known->kind = peer ? WAIT__OWN_PIPE : WAIT__OUTSIDE;
	}
	if (known->kind == WAIT__OUTSIDE)
		peer = find_any_holder(r, pipe, other_end);
	known->object = add_peer(r, (struct trace_object){
		.name = *path == '/' ? path : "a pipe", .id = pipe->st_ino, .kind = OBJECT__PIPE,
		.peer = max(peer, 0),
	});
}

static void describe_socket(struct recorder *r, struct known_file *known, const struct stat *socket,
			    int fd, bool reads)
{
	struct socket_ends ends = { .name = "a socket" };
	struct stat other = *socket;

	known->kind = WAIT__PEER;
	if (r->unwinder)
		socket__read_ends(known->pid, fd, r->nr_peers < MAX_PEERS, &ends);
	other.st_ino = ends.inode;
	if (ends.inode)
		ends.peer = max(find_own_holder(r, 0, &other, 0600), 0) ?:
			    find_any_holder(r, &other, 0600) ?: ends.peer;
	/* Its port was searched for. */
	r->nr_peers += ends.port && r->nr_peers < MAX_PEERS;
	if (ends.accepted)
		r->served_port = ends.port;
	/* A service that reads from a client waits for a request, as it would in a poll. */
	if (reads && !r->setup.workload &&
	    (ends.accepted || (ends.port && ends.port == r->served_port)))
		known->kind = WAIT__POLL;
	known->object = add_peer(r, (struct trace_object){
		.name = ends.name, .kind = OBJECT__SOCKET, .peer = ends.peer,
	});
}

static enum wait_kind kind_of_other(const struct stat *file, const char *path)
{
	if (S_ISCHR(file->st_mode))
		return WAIT__OUTSIDE;
	if (*path == '/')
		return WAIT__DISK;
	if (strstr(path, "timerfd"))
		return WAIT__SLEEP;
	if (strstr(path, "pidfd"))
		return WAIT__CHILD;
	return strstr(path, "signalfd") ? WAIT__SIGNAL : WAIT__PEER;
}

/* The other end of a socket has no process until that has accepted it. */
static bool is_stale(const struct recorder *r, const struct known_file *known, bool is_pipe,
		     u64 now)
{
	if (is_pipe)
		return now - known->time > KNOWN_FOR;
	return r->unwinder && r->nr_peers < MAX_PEERS / 2 && !r->trace->objects[known->object].peer;
}

void descriptor__describe(struct recorder *r, const struct live_thread *t, int fd,
			  enum file_use use, struct trace_entry *poll)
{
	char link[PATH_MAX], path[PATH_MAX];
	struct known_file *known;
	struct stat file;

	scnprintf(link, sizeof(link), "%s/%d", proc__path(path, t->tid, 0, "fd"), fd);
	memset(path, 0, sizeof(path));
	poll->kind = WAIT__UNKNOWN;
	if (stat_cached(AT_FDCWD, link, &file) || readlink(link, path, sizeof(path) - 1) < 0)
		return;
	if (!S_ISFIFO(file.st_mode) && !S_ISSOCK(file.st_mode)) {
		poll->kind = kind_of_other(&file, path);
		if (r->unwinder && *path == '/')
			poll->object = trace__object(r->trace, (struct trace_object){
				.name = path,
				.kind = use == FILE__SYNCS ? OBJECT__SYNC : OBJECT__FILE,
			});
		return;
	}

	known = &r->files[(2 * file.st_ino + (use == FILE__READS) + 2 * t->pid) % KNOWN_FILES];
	if (known->inode != file.st_ino || known->pid != t->pid ||
	    is_stale(r, known, S_ISFIFO(file.st_mode), poll->time)) {
		*known = (struct known_file){ file.st_ino, poll->time, t->pid, 0, 0 };
		if (S_ISFIFO(file.st_mode))
			describe_pipe(r, known, &file, path, use == FILE__READS);
		else
			describe_socket(r, known, &file, fd, use == FILE__READS);
	}
	poll->kind = known->kind;
	poll->object = known->object;

	if (r->unwinder && S_ISSOCK(file.st_mode) && use == FILE__READS &&
	    socket__holds_back(t->pid, fd)) {
		struct trace_object held = r->trace->objects[known->object];

		held.kind = OBJECT__HELD_BACK;
		poll->object = trace__object(r->trace, held);
	}
}

/*
 * What a process keeps to wake itself, from a signal handler or another thread, is passed over.
 * If it polls no other pipe or socket, it is its own peer.
 */
void descriptors__describe(struct recorder *r, const struct live_thread *t,
			   const struct pollfd *fds, int nr, struct trace_entry *poll)
{
	struct trace_object pipe = {}, self = { .kind = OBJECT__PIPE };

	for (int i = 0; i < nr; i++) {
		struct trace_entry one = { .time = poll->time };
		char link[PATH_MAX], path[PATH_MAX], name[32] = "";
		const struct trace_object *object;
		bool is_socket;

		if (fds[i].fd < 0)
			continue;
		scnprintf(link, sizeof(link), "%s/%d", proc__path(path, t->tid, 0, "fd"),
			  fds[i].fd);
		if (readlink(link, name, sizeof(name) - 1) < 0)
			return;
		/* A service's sockets lead to its clients. Node has a pair to each child. */
		is_socket = strstarts(name, "socket:");
		if (is_socket && !r->setup.workload)
			return;
		if (!strcmp(name, "anon_inode:[eventfd]")) {
			self.peer = t->pid;
			continue;
		}
		descriptor__describe(r, t, fds[i].fd,
				     fds[i].events & POLLIN ? FILE__READS : FILE__WRITES, &one);
		object = &r->trace->objects[one.object];
		if (object->peer == t->pid) {
			self.peer = t->pid;
			continue;
		}
		if (one.kind == WAIT__SIGNAL || one.kind == WAIT__CHILD)
			continue;
		if (is_socket ? !followed__find(r, object->peer) : one.kind != WAIT__OWN_PIPE)
			return;
		if (!pipe.kind)
			pipe = *object;
		else if (pipe.peer != object->peer)
			pipe = (struct trace_object){ .name = "pipes", .kind = OBJECT__PIPE };
	}
	if (!pipe.kind && self.peer)
		poll->object = trace__object(r->trace, self);
	if (!pipe.kind)
		return;
	if (nr > 1)
		pipe.id = 0;
	if (pipe.kind == OBJECT__PIPE)
		poll->kind = WAIT__OWN_PIPE;
	poll->object = trace__object(r->trace, pipe);
}
