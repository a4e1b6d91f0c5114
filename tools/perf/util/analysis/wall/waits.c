// SPDX-License-Identifier: GPL-2.0
/* What a blocked thread waits for, from its system call and that call's arguments. */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <sys/uio.h>
#include <api/fs/fs.h>
#include <linux/futex.h>
#include <linux/kernel.h>
#include <linux/time64.h>

#include "analysis/wall/proc.h"
#include "dwarf-regs.h"
#include "string2.h"
#include "trace/beauty/syscalltbl.h"

/* Descriptors are passed on and closed, so who has a pipe is looked up again after this long. */
#define PIPE_KNOWN_FOR	(250 * NSEC_PER_MSEC)
#define MAX_FDS		1024

/* What the futex of a mutex with waiters holds: in glibc and Rust; and in musl, or if robust. */
#define MUTEX_CONTENDED	2
#define MUTEX_WAITERS	0x80000000

enum form { PLAIN, READS, WRITES, MILLISECONDS, TIMESPEC, TIMEVAL, ON_CLOCK, FUTEX };

/* @arg is the descriptor or the timeout. Names that end in "_time64" are those of 32-bit ABIs. */
static const struct {
	const char *name;
	enum wait_kind kind;
	enum form form;
	int arg;
} calls[] = {
	{ "futex*", WAIT__FUTEX, FUTEX, 3 },
	{ "clock_nanosleep*", WAIT__SLEEP, ON_CLOCK, 2 },
	{ "nanosleep", WAIT__SLEEP, TIMESPEC, 0 },
	{ "read", WAIT__DISK, READS, 0 },
	{ "readv", WAIT__DISK, READS, 0 },
	{ "write*", WAIT__DISK, WRITES, 0 },
	{ "pread*", WAIT__DISK, READS, 0 },
	{ "pwrite*", WAIT__DISK, WRITES, 0 },
	{ "sendfile*", WAIT__DISK, WRITES, 0 },
	{ "epoll_pwait2", WAIT__POLL, TIMESPEC, 3 },
	{ "epoll_*wait", WAIT__POLL, MILLISECONDS, 3 },
	{ "poll", WAIT__POLL, MILLISECONDS, 2 },
	{ "ppoll*", WAIT__POLL, TIMESPEC, 2 },
	{ "pselect6*", WAIT__POLL, TIMESPEC, 4 },
	{ "*select", WAIT__POLL, TIMEVAL, 4 },
	{ "wait*", WAIT__CHILD, PLAIN, 0 },
	{ "clone*", WAIT__CHILD, PLAIN, 0 },
	{ "vfork", WAIT__CHILD, PLAIN, 0 },
	{ "accept*", WAIT__ACCEPT, PLAIN, 0 },
	{ "recv*", WAIT__PEER, PLAIN, 0 },
	{ "send*", WAIT__PEER, PLAIN, 0 },
	{ "connect", WAIT__PEER, PLAIN, 0 },
	{ "msg*", WAIT__PEER, PLAIN, 0 },
	{ "mq_timed*", WAIT__PEER, PLAIN, 0 },
	{ "flock", WAIT__FILE_LOCK, PLAIN, 0 },
	{ "fcntl*", WAIT__FILE_LOCK, PLAIN, 0 },
	{ "sem*op*", WAIT__FILE_LOCK, PLAIN, 0 },
	{ "*sync*", WAIT__DISK, PLAIN, 0 },
	{ "io_*getevents*", WAIT__DISK, PLAIN, 0 },
	{ "pause", WAIT__SIGNAL, PLAIN, 0 },
	{ "rt_sigsuspend", WAIT__SIGNAL, PLAIN, 0 },
	{ "rt_sigtimedwait*", WAIT__SIGNAL, TIMESPEC, 2 },
	/* These sleep as a disk's user does, but for another thread's hold on the address space. */
	{ "m*map*", WAIT__OTHER, PLAIN, 0 },
	{ "mprotect", WAIT__OTHER, PLAIN, 0 },
	{ "brk", WAIT__OTHER, PLAIN, 0 },
};

/* Yama hides the system call of what is not perf's own child, but not the kernel's function. */
static const struct {
	const char *name;
	enum wait_kind kind;
} channels[] = {
	{ "*nanosleep*", WAIT__SLEEP },
	{ "*futex*", WAIT__FUTEX },
	{ "do_wait*", WAIT__CHILD },
	{ "*poll*", WAIT__POLL },
	{ "*select*", WAIT__POLL },
	{ "*accept*", WAIT__ACCEPT },
	{ "*pipe*", WAIT__PEER },
	{ "wait_for_partner", WAIT__PEER },
	{ "unix_*", WAIT__PEER },
	{ "sk_*wait*", WAIT__PEER },
	{ "__skb_wait*", WAIT__PEER },
	{ "wait_woken", WAIT__PEER },
	{ "*locks_lock*", WAIT__FILE_LOCK },
	{ "*sigsuspend*", WAIT__SIGNAL },
};

void program__add(struct program *program, int pid)
{
	for (int i = 0; i < program->nr_pids; i++) {
		if (program->pids[i] == pid)
			return;
	}
	if (program->nr_pids < PROGRAM__MAX_PIDS)
		program->pids[program->nr_pids++] = pid;
	else
		program->nr_unlisted++;
}

void program__remove(struct program *program, int pid)
{
	for (int i = 0; i < program->nr_pids; i++) {
		if (program->pids[i] == pid) {
			program->pids[i] = program->pids[--program->nr_pids];
			return;
		}
	}
	program->nr_unlisted = max(program->nr_unlisted - 1, 0);
}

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

/* Does the process have @pipe open with this access? Each look takes one from @budget. */
static bool has_end(int pid, const struct stat *pipe, mode_t access, int *budget)
{
	char path[PATH_MAX];
	struct dirent *entry;
	bool found = false;
	DIR *dir;

	scnprintf(path, sizeof(path), "%s/%d/fd", procfs__mountpoint(), pid);
	dir = opendir(path);
	if (!dir) {
		if (errno != ENOENT)
			*budget = 0;
		return false;
	}
	while (!found && --*budget > 0 && (entry = readdir(dir))) {
		struct stat file;

		/* The link has the permissions that the descriptor was opened with. */
		found = !fstatat(dirfd(dir), entry->d_name, &file, AT_SYMLINK_NOFOLLOW) &&
			S_ISLNK(file.st_mode) && file.st_mode & access &&
			!stat_cached(dirfd(dir), entry->d_name, &file) &&
			file.st_ino == pipe->st_ino && file.st_dev == pipe->st_dev;
	}
	closedir(dir);
	return found;
}

static enum wait_kind find_other_end(const struct program *program, int pid,
				     const struct stat *pipe, mode_t access)
{
	int budget = MAX_FDS;

	/* If it has both ends itself, so may any process that it is related to. */
	if (has_end(pid, pipe, access, &budget))
		return WAIT__PEER;
	for (int i = program->nr_pids - 1; i >= 0 && budget > 0; i--) {
		if (program->pids[i] != pid && has_end(program->pids[i], pipe, access, &budget))
			return WAIT__OWN_PIPE;
	}
	return budget > 0 && !program->nr_unlisted ? WAIT__OUTSIDE : WAIT__PEER;
}

static enum wait_kind kind_of_pipe(struct program *program, int pid, const struct stat *pipe,
				   bool reads)
{
	struct known_pipe *known = &program->pipes[(2 * pipe->st_ino + reads) % PROGRAM__MAX_PIPES];
	u64 now = proc__now();

	if (known->inode != pipe->st_ino || known->pid != pid || now - known->time > PIPE_KNOWN_FOR)
		*known = (struct known_pipe){
			.inode = pipe->st_ino, .pid = pid, .time = now,
			.kind = find_other_end(program, pid, pipe, reads ? 0200 : 0400),
		};
	return known->kind;
}

static enum wait_kind kind_of_file(struct program *program, const struct wall_event *poll, int fd,
				   bool reads)
{
	char path[PATH_MAX], name[64] = "";
	struct stat file;

	scnprintf(path, sizeof(path), "%s/%d/fd/%d", procfs__mountpoint(), poll->tid, fd);
	if (stat_cached(AT_FDCWD, path, &file))
		return WAIT__UNKNOWN;
	if (S_ISFIFO(file.st_mode))
		return kind_of_pipe(program, poll->pid, &file, reads);
	if (S_ISSOCK(file.st_mode))
		return WAIT__PEER;
	if (S_ISCHR(file.st_mode))
		return WAIT__OUTSIDE;
	if (readlink(path, name, sizeof(name) - 1) < 0 || *name == '/')
		return WAIT__DISK;
	if (strstr(name, "timerfd"))
		return WAIT__SLEEP;
	if (strstr(name, "pidfd"))
		return WAIT__CHILD;
	return strstr(name, "signalfd") ? WAIT__SIGNAL : WAIT__PEER;
}

static bool peek(int tid, u64 address, void *to, size_t size)
{
	struct iovec local = { to, size }, remote = { (void *)(uintptr_t)address, size };

	return process_vm_readv(tid, &local, 1, &remote, 1, 0) == (ssize_t)size;
}

/* A struct timespec, or a struct timeval, which is laid out alike; 0 if there is none. */
static u64 peek_time(int tid, u64 address, enum form form)
{
	long unit = form == TIMEVAL ? NSEC_PER_USEC : 1;
	struct timespec time;

	if (!address || !peek(tid, address, &time, sizeof(time)) || time.tv_sec < 0 ||
	    time.tv_sec >= UINT_MAX)
		return 0;
	return (u64)time.tv_sec * NSEC_PER_SEC + time.tv_nsec * unit;
}

static void set_deadline(struct wall_event *poll, clockid_t clock, u64 time)
{
	struct timespec now;

	poll->flags = 0;
	poll->value = 0;
	if (time && !clock_gettime(clock, &now))
		poll->value = proc__now() + time - ((u64)now.tv_sec * NSEC_PER_SEC + now.tv_nsec);
}

static void describe_futex(struct program *program, struct wall_event *poll, const u64 *args)
{
	int command = args[1] & FUTEX_CMD_MASK;
	u32 value = args[2];
	bool mutex = command == FUTEX_LOCK_PI;

	if (command == FUTEX_WAIT) {
		mutex = value == MUTEX_CONTENDED || (value & MUTEX_WAITERS && value != UINT_MAX);
	} else if (value == MUTEX_CONTENDED) {
		/* A condition's counter passes 2 as well, but not again for the same thread. */
		u64 *last = &program->futexes[poll->tid % PROGRAM__MAX_FUTEXES];

		mutex |= *last == (args[0] ^ poll->tid);
		*last = args[0] ^ poll->tid;
	}
	if (mutex)
		poll->kind = WAIT__MUTEX;
	if (command == FUTEX_LOCK_PI || args[1] & FUTEX_CLOCK_REALTIME)
		set_deadline(poll, CLOCK_REALTIME, poll->value);
	else if (command != FUTEX_WAIT)
		set_deadline(poll, CLOCK_MONOTONIC, poll->value);
}

/* With no descriptor a poll is a sleep, and with one it waits for what a read of that would. */
static void describe_poll(struct program *program, struct wall_event *poll, const char *name,
			  const u64 *args)
{
	bool selects = strstr(name, "select");
	int nr = args[selects ? 0 : 1];
	struct pollfd only;

	if (*name == 'e')
		return;
	if (!nr || (selects && !args[1] && !args[2] && !args[3]))
		poll->kind = poll->value ? WAIT__SLEEP : WAIT__SIGNAL;
	else if (!selects && nr == 1 && peek(poll->tid, args[0], &only, sizeof(only)))
		poll->kind = kind_of_file(program, poll, only.fd, only.events & POLLIN);
	/* The socket may be one that it listens on. */
	if (poll->kind == WAIT__PEER || poll->kind == WAIT__UNKNOWN)
		poll->kind = WAIT__POLL;
}

static const char *call_name(const struct wall_call *call, bool *native)
{
	int machine = EM_HOST;

	/* A 32-bit program has other numbers for its calls, and other structures. */
	*native = sizeof(long) == 4 || call->sp > UINT_MAX || call->ip > UINT_MAX;
	if (!*native && machine == EM_X86_64)
		machine = EM_386;
	else if (!*native && machine == EM_AARCH64)
		machine = EM_ARM;
	return call->nr < 0 ? NULL : syscalltbl__name(machine, call->nr);
}

/* False if the call is none that the table has. */
static bool describe_call(struct program *program, struct wall_event *poll,
			  const struct wall_call *call)
{
	bool native;
	const char *name = call_name(call, &native);
	size_t i = 0;
	u64 arg;

	while (name && i < ARRAY_SIZE(calls) && !strglobmatch(name, calls[i].name))
		i++;
	if (!name || i == ARRAY_SIZE(calls))
		return false;
	arg = call->args[calls[i].arg];
	poll->kind = calls[i].kind;
	poll->flags = WALL_EVENT__RELATIVE;
	if (calls[i].form == READS || calls[i].form == WRITES)
		poll->kind = kind_of_file(program, poll, arg, calls[i].form == READS);
	else if (calls[i].form == MILLISECONDS)
		poll->value = (u64)max((int)arg, 0) * NSEC_PER_MSEC;
	else if (calls[i].form != PLAIN && native && !strglobmatch(name, "futex_wait*"))
		poll->value = peek_time(poll->tid, arg, calls[i].form);

	if (calls[i].form == ON_CLOCK && call->args[1] & TIMER_ABSTIME)
		set_deadline(poll, call->args[0], poll->value);
	else if (calls[i].form == FUTEX && !strglobmatch(name, "futex_wait*"))
		describe_futex(program, poll, call->args);
	else if (calls[i].kind == WAIT__POLL)
		describe_poll(program, poll, name, call->args);
	return true;
}

/* From the thread's state and the function that it sleeps in. */
static bool describe_sleep(struct wall_event *poll, enum wait_kind otherwise)
{
	struct proc_stat stat;
	char channel[128];

	if (!proc__stat(poll->pid, poll->tid, &stat) || strchr("RZX", stat.state))
		return false;
	poll->kind = otherwise;
	if (stat.state == 'D')
		poll->kind = WAIT__DISK;
	if (stat.state != 'S' ||
	    !proc__read(poll->pid, poll->tid, "wchan", channel, sizeof(channel)))
		return true;
	for (size_t i = 0; i < ARRAY_SIZE(channels) && poll->kind == otherwise; i++) {
		if (strglobmatch(channel, channels[i].name))
			poll->kind = channels[i].kind;
	}
	return true;
}

bool program__poll(struct program *program, struct wall_event *poll, struct wall_call *call)
{
	char text[256], *at = text;
	struct proc_stat stat;
	bool stopped = proc__stat(poll->pid, poll->tid, &stat) && strchr("Tt", stat.state);

	*call = (struct wall_call){};
	if (!proc__read(poll->pid, poll->tid, "syscall", text, sizeof(text)))
		return describe_sleep(poll, WAIT__HIDDEN);
	if (*text == 'r')
		return false;
	call->nr = strtol(at, &at, 10);
	for (size_t i = 0; call->nr >= 0 && i < ARRAY_SIZE(call->args); i++)
		call->args[i] = strtoull(at, &at, 16);
	call->sp = strtoull(at, &at, 16);
	call->ip = strtoull(at, &at, 16);
	/* A stopped thread still shows the call that it was in. */
	if (!stopped && describe_call(program, poll, call))
		return poll->kind != WAIT__UNKNOWN;
	return describe_sleep(poll, WAIT__OTHER);
}
