// SPDX-License-Identifier: GPL-2.0
/* What a blocked thread waits for, from its system call and that call's arguments. */
#include <inttypes.h>
#include <limits.h>
#include <unistd.h>
#include <sys/select.h>
#include <linux/bitops.h>
#include <linux/futex.h>
#include <linux/string.h>

#include "analysis/record/internal.h"
#include "dwarf-regs.h"
#include "string2.h"
#include "trace/beauty/syscalltbl.h"

/* What the futex of a mutex with waiters holds in glibc and Rust; and in musl, with the flag. */
#define MUTEX_CONTENDED		2
#define MUSL_LOCKED		16
/* Of __owner in glibc's pthread_mutex_t. */
#define GLIBC_OWNER_OFFSET	8
/* A wait for more descriptors is not looked into, nor is an epoll in a process with many. */
#define MAX_POLLED		16
#define MAX_FD_TABLE		256

/* Where a blocked thread is. @nr is -1 for a page fault, and @sp is 0 if /proc hides all this. */
struct wait_call {
	long nr;
	u64 args[6], sp, ip;
};

enum form {
	PLAIN, READS, WRITES, SYNCS, LOCKS, MILLISECONDS, TIMESPEC, TIMEVAL, ON_CLOCK, FUTEX, FUTEX2
};

/* @arg is the descriptor or the timeout. The first row that matches counts. */
static const struct {
	const char *name;
	enum wait_kind kind;
	enum form form;
	int arg;
} calls[] = {
	{ "futex_waitv", WAIT__FUTEX, FUTEX2, 3 },
	{ "futex_wait", WAIT__FUTEX, FUTEX2, 4 },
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
	{ "recv*", WAIT__PEER, READS, 0 },
	{ "send*", WAIT__PEER, WRITES, 0 },
	{ "connect", WAIT__PEER, WRITES, 0 },
	{ "msg*", WAIT__PEER, PLAIN, 0 },
	{ "mq_timed*", WAIT__PEER, PLAIN, 0 },
	{ "flock", WAIT__FILE_LOCK, LOCKS, 0 },
	{ "fcntl*", WAIT__FILE_LOCK, LOCKS, 0 },
	{ "sem*op*", WAIT__FILE_LOCK, PLAIN, 0 },
	{ "f*sync", WAIT__DISK, SYNCS, 0 },
	{ "*sync*", WAIT__DISK, PLAIN, 0 },
	{ "io_*getevents*", WAIT__DISK, PLAIN, 0 },
	{ "pause", WAIT__SIGNAL, PLAIN, 0 },
	{ "rt_sigsuspend", WAIT__SIGNAL, PLAIN, 0 },
	{ "rt_sigtimedwait*", WAIT__SIGNAL, TIMESPEC, 2 },
};

/*
 * Where the call says nothing, or Yama hides it, the function that the kernel sleeps in may. It
 * does not say whether a futex or a poll has a timeout, so those have no row.
 */
static const struct {
	const char *name;
	enum wait_kind kind;
} channels[] = {
	{ "*nanosleep*", WAIT__SLEEP },
	{ "do_wait*", WAIT__CHILD },
	{ "kernel_clone", WAIT__CHILD },
	{ "*accept*", WAIT__ACCEPT },
	{ "*pipe_*", WAIT__PEER },
	{ "wait_for_partner", WAIT__PEER },
	{ "unix_*", WAIT__PEER },
	{ "sk_*wait*", WAIT__PEER },
	{ "__skb_wait*", WAIT__PEER },
	{ "wait_woken", WAIT__PEER },
	{ "*locks_lock*", WAIT__FILE_LOCK },
	{ "*sigsuspend*", WAIT__SIGNAL },
};

/* A sleep that no signal ends is also that of a lock in the kernel, or of RCU's grace period. */
static const char * const storage_channels[] = {
	"*io_schedule*", "*folio*", "*page_bit*", "*buffer*", "*bio*", "*blk*", "*writeback*",
	"*dirty*", "*commit*", "*transaction*", "*jbd2*", "ext4*", "xfs*", "xlog*", "*btrfs*",
	"f2fs*", "*nfs*", "rpc_*", "request_wait_answer", "*_dio_*", "rq_qos_wait", "*swap*",
	"wb_*", "do_get_write_access", "cv_*wait*", "p9_*",
};

/* A 32-bit program has other numbers for its calls, and other structures. */
static bool is_native(const struct wait_call *call)
{
	return sizeof(long) == 4 || call->sp > UINT_MAX || call->ip > UINT_MAX;
}

static const char *call_name(const struct wait_call *call)
{
	int machine = EM_HOST;

	if (!is_native(call) && machine == EM_X86_64)
		machine = EM_386;
	else if (!is_native(call) && machine == EM_AARCH64)
		machine = EM_ARM;
	return call->nr < 0 ? NULL : syscalltbl__name(machine, call->nr);
}

/* A struct timespec, or a struct timeval, which is laid out alike; 0 if there is none. */
static u64 peek_time(int tid, u64 address, bool wide, enum form form)
{
	long unit = form == TIMEVAL ? NSEC_PER_USEC : 1;
	u32 narrow[2];
	u64 time[2];

	if (!address || !process__read(tid, address, time, wide ? sizeof(time) : sizeof(narrow)))
		return 0;
	if (!wide) {
		memcpy(narrow, time, sizeof(narrow));
		time[0] = narrow[0];
		time[1] = narrow[1];
	}
	if (time[0] >= UINT_MAX)
		return 0;
	return time[0] * NSEC_PER_SEC + (u64)(u32)time[1] * unit;
}

/* The poll's value is a time on this clock of the thread's. */
static void set_deadline(const struct live_thread *t, struct answer *poll, clockid_t clock)
{
	u64 *time = &poll->event.value;

	poll->relative = false;
	if (!*time)
		return;
	if (clock == CLOCK_MONOTONIC)
		*time -= proc__clock_offset(t->pid);
	else if (clock__read(clock))
		*time += proc__now() - clock__read(clock);
	else
		*time = 0;
}

static bool is_other_thread(struct recorder *r, const struct live_thread *t, u32 tid)
{
	return tid != (u32)t->tid && followed__find(r, tid);
}

/*
 * The value alone does not tell: musl's joins and conditions wait for 2 as well, but each on a
 * futex of its own, and the counter of glibc's conditions passes 2 only once.
 */
static bool is_mutex(struct recorder *r, const struct live_thread *t, u64 address, u32 value)
{
	struct known_futex *known = &r->futexes[address / sizeof(u32) % (KNOWN_FUTEXES - 1)];
	u32 owner = value & FUTEX_TID_MASK;

	if (value & FUTEX_WAITERS)
		return owner == MUSL_LOCKED || is_other_thread(r, t, owner);

	if (known->address != address || known->pid != t->pid)
		*known = (struct known_futex){ .address = address, .pid = t->pid, .tid = t->tid };
	else if (known->tid == t->tid)
		known->again = true;
	else
		known->shared = true;
	known->counts |= value != MUTEX_CONTENDED;
	if (value != MUTEX_CONTENDED)
		return false;

	if (known->again && known->shared && !known->counts)
		known->is_mutex = true;
	if (!known->is_mutex &&
	    process__read(t->tid, address + GLIBC_OWNER_OFFSET, &owner, sizeof(owner)))
		known->is_mutex = is_other_thread(r, t, owner);
	return known->is_mutex;
}

static void describe_futex(struct recorder *r, const struct live_thread *t, const u64 *args,
			   struct answer *poll)
{
	int command = args[1] & FUTEX_CMD_MASK;
	struct trace_object lock = { .id = args[0], .kind = OBJECT__LOCK };

	if (command == FUTEX_LOCK_PI || command == FUTEX_LOCK_PI2 ||
	    is_mutex(r, t, args[0], args[2]))
		poll->event.kind = WAIT__MUTEX;
	/* The GIL is a condition and a mutex, with a futex each. */
	if (r->unwinder && unwinder__is_gil(r->unwinder, t->pid, args[0])) {
		poll->event.kind = WAIT__GIL;
		lock.name = TRACE__GIL;
		lock.id = t->pid;
	} else if (r->unwinder) {
		lock.name = unwinder__variable(r->unwinder, t->pid, args[0]);
	}
	poll->event.object = trace__object(r->trace, lock);

	if (command == FUTEX_LOCK_PI || args[1] & FUTEX_CLOCK_REALTIME)
		set_deadline(t, poll, CLOCK_REALTIME);
	else if (command != FUTEX_WAIT)
		set_deadline(t, poll, CLOCK_MONOTONIC);
}

/* These two fill in up to MAX_POLLED descriptors. They return how many, or 0 if there are more. */
static int list_selected(const struct live_thread *t, const u64 *args, struct pollfd *fds)
{
	static const short events[] = { POLLIN, POLLOUT };
	int limit = args[0], nr = 0;
	fd_set set;

	for (size_t i = 0; limit > 0 && limit <= FD_SETSIZE && i < ARRAY_SIZE(events); i++) {
		FD_ZERO(&set);
		if (args[1 + i] &&
		    !process__read(t->tid, args[1 + i], &set, BITS_TO_LONGS(limit) * sizeof(long)))
			return 0;
		for (int fd = 0; fd < limit; fd++) {
			if (!FD_ISSET(fd, &set))
				continue;
			if (nr == MAX_POLLED)
				return 0;
			fds[nr++] = (struct pollfd){ .fd = fd, .events = events[i] };
		}
	}
	return nr;
}

static int list_epolled(const struct live_thread *t, int epoll, struct pollfd *fds)
{
	char name[32], text[128 * (MAX_POLLED + 2)], *at;
	int nr = 0;

	/* The kernel prints the whole list, however little is read, and locks it meanwhile. */
	proc__read(t->pid, t->tid, "status", text, sizeof(text));
	at = strstr(text, "\nFDSize:");
	if (!at || atoi(at + strlen("\nFDSize:")) > MAX_FD_TABLE)
		return 0;
	scnprintf(name, sizeof(name), "fdinfo/%d", epoll);
	proc__read(t->pid, t->tid, name, text, sizeof(text));
	for (at = strstr(text, "tfd:"); at; at = strstr(at + 1, "tfd:")) {
		unsigned int events;

		if (nr == MAX_POLLED || sscanf(at, "tfd: %d events: %x", &fds[nr].fd, &events) != 2)
			return 0;
		fds[nr++].events = events;
	}
	return nr;
}

static bool is_named(const struct live_thread *t, int fd, const char *prefix)
{
	char link[PATH_MAX], path[PATH_MAX], name[32] = "";

	scnprintf(link, sizeof(link), "%s/%d", proc__path(path, t->tid, 0, "fd"), fd);
	return readlink(link, name, sizeof(name) - 1) > 0 && strstarts(name, prefix);
}

/* An event loop may keep its timeout in a timerfd. */
static void take_timers(const struct live_thread *t, const struct pollfd *fds, int nr,
			struct answer *poll)
{
	u64 timeout = poll->event.value;

	for (int i = 0; i < nr; i++) {
		char name[32], text[256], *at;
		u64 seconds, ns;

		if (!is_named(t, fds[i].fd, "anon_inode:[timerfd]"))
			continue;
		scnprintf(name, sizeof(name), "fdinfo/%d", fds[i].fd);
		proc__read(t->pid, t->tid, name, text, sizeof(text));
		at = strstr(text, "it_value:");
		if (!at || sscanf(at, "it_value: (%" SCNu64 ", %" SCNu64, &seconds, &ns) != 2)
			continue;
		ns += min_t(u64, seconds, UINT_MAX) * NSEC_PER_SEC;
		if (!ns || (timeout && ns >= timeout))
			continue;
		timeout = ns;
		poll->event.value = poll->event.time + ns;
		poll->relative = false;
	}
}

/* A request that is still unanswered went out before the last wait, and a new one just now. */
static bool polls_again(const struct live_thread *t, const struct pollfd *fds, int nr, u64 now)
{
	bool again = false;

	for (int i = 0; i < nr; i++) {
		s64 silence;

		if (!is_named(t, fds[i].fd, "socket:"))
			continue;
		silence = socket__silent_for(t->pid, fds[i].fd);
		if (silence >= 0 && (u64)silence < now - (t->polled_since + t->since) / 2)
			return false;
		again |= silence >= 0;
	}
	return again;
}

/* With no descriptor a poll is a sleep, and with one it waits for what a read of that would. */
static void describe_poll(struct recorder *r, const struct live_thread *t, const char *name,
			  const u64 *args, struct answer *answer)
{
	struct trace_entry *poll = &answer->event;
	bool selects = strstr(name, "select");
	int nr = args[selects ? 0 : 1], listed = 0;
	struct pollfd fds[MAX_POLLED];

	if (*name == 'e') {
		listed = list_epolled(t, args[0], fds);
		descriptors__describe(r, t, fds, listed, poll);
	} else if (!nr || (selects && !args[1] && !args[2] && !args[3])) {
		poll->kind = poll->value ? WAIT__SLEEP : WAIT__SIGNAL;
	} else if (selects) {
		listed = list_selected(t, args, fds);
		descriptors__describe(r, t, fds, listed, poll);
	} else if (nr > 0 && nr <= MAX_POLLED &&
		   process__read(t->tid, args[0], fds, nr * sizeof(*fds))) {
		listed = nr;
		if (nr > 1)
			descriptors__describe(r, t, fds, nr, poll);
		else
			descriptor__describe(r, t, fds->fd,
					     fds->events & POLLIN ? FILE__READS : FILE__WRITES,
					     poll);
	}

	/* The socket may be one that it listens on. */
	if (poll->kind == WAIT__PEER || poll->kind == WAIT__UNKNOWN)
		poll->kind = WAIT__POLL;
	if (poll->kind != WAIT__SLEEP)
		take_timers(t, fds, listed, answer);
	if (poll->kind == WAIT__POLL && poll->value && r->setup.workload && !r->trace->polled &&
	    polls_again(t, fds, listed, poll->time))
		poll->kind = WAIT__POLL_AGAIN;
}

/* False if the call is none that the table has. */
static bool describe_call(struct recorder *r, const struct live_thread *t, const char *name,
			  const struct wait_call *call, struct answer *poll)
{
	bool wide = (sizeof(long) == 8 && is_native(call)) || str_ends_with(name, "_time64");
	struct trace_entry *event = &poll->event;
	enum form form;
	size_t i = 0;
	u64 arg;

	while (i < ARRAY_SIZE(calls) && !strglobmatch(name, calls[i].name))
		i++;
	if (i == ARRAY_SIZE(calls))
		return false;

	form = calls[i].form;
	arg = call->args[calls[i].arg];
	event->kind = calls[i].kind;
	poll->relative = true;
	if (form == READS || form == WRITES) {
		descriptor__describe(r, t, arg, form == READS ? FILE__READS : FILE__WRITES, event);
	} else if (form == SYNCS || form == LOCKS) {
		descriptor__describe(r, t, arg, form == SYNCS ? FILE__SYNCS : FILE__WRITES, event);
		event->kind = calls[i].kind;
	} else if (form == MILLISECONDS) {
		event->value = (u64)max_t(int, arg, 0) * NSEC_PER_MSEC;
	} else if (form != PLAIN) {
		event->value = peek_time(t->tid, arg, wide || form == FUTEX2, form);
	}

	if (form == ON_CLOCK && call->args[1] & TIMER_ABSTIME)
		set_deadline(t, poll, call->args[0]);
	else if (form == FUTEX2)
		set_deadline(t, poll, call->args[calls[i].arg + 1]);
	else if (form == FUTEX)
		describe_futex(r, t, call->args, poll);
	else if (calls[i].kind == WAIT__POLL)
		describe_poll(r, t, name, call->args, poll);
	return true;
}

static enum wait_kind kind_of_channel(const char *channel, char state, enum wait_kind otherwise)
{
	for (size_t i = 0; state == 'D' && i < ARRAY_SIZE(storage_channels); i++) {
		if (strglobmatch(channel, storage_channels[i]))
			return WAIT__DISK;
	}
	for (size_t i = 0; i < ARRAY_SIZE(channels); i++) {
		if (strglobmatch(channel, channels[i].name))
			return channels[i].kind;
	}
	return otherwise;
}

/* Returns when that was, or 0 if the thread runs. */
static u64 read_call(const struct live_thread *t, struct wait_call *call)
{
	char text[256], *at = text;
	u64 time = proc__read_timed(t->pid, t->tid, "syscall", text, sizeof(text));

	*call = (struct wait_call){ .nr = *text ? strtol(at, &at, 10) : -1 };
	for (size_t i = 0; call->nr >= 0 && i < ARRAY_SIZE(call->args); i++)
		call->args[i] = strtoull(at, &at, 16);
	call->sp = strtoull(at, &at, 16);
	call->ip = strtoull(at, &at, 16);
	return *text == 'r' ? 0 : time;
}

/* False if it does not wait. */
static bool describe(struct recorder *r, const struct live_thread *t, const struct wait_call *call,
		     struct answer *poll)
{
	const char *name = call_name(call);
	char channel[128];
	struct proc_stat stat;

	if (!proc__stat(t->pid, t->tid, &stat) || strchr("ZX", stat.state))
		return false;
	/* A stopped thread still shows the call that it was in. */
	poll->event.kind = WAIT__OTHER;
	if (strchr("Tt", stat.state))
		return true;
	if (name && describe_call(r, t, name, call, poll))
		return poll->event.kind != WAIT__UNKNOWN;
	if (stat.state == 'R')
		return false;

	proc__read(t->pid, t->tid, "wchan", channel, sizeof(channel));
	poll->event.kind = kind_of_channel(channel, stat.state,
					   call->sp ? WAIT__OTHER : WAIT__HIDDEN);
	/* Only a futex with a timeout is restarted like this, and how much is left is not shown. */
	if (name && !strcmp(name, "restart_syscall") && strstr(channel, "futex"))
		poll->event.kind = WAIT__TIMEOUT;
	return true;
}

struct answer *live_thread__poll(struct recorder *r, struct live_thread *t)
{
	struct answer poll = { .event = { .type = TRACE__POLL, .cpu = -1 }, .tid = t->tid };
	struct wait_call call, again;

	poll.event.time = read_call(t, &call);
	if (!poll.event.time || !describe(r, t, &call, &poll))
		return NULL;
	/* Its stack is read as it stands, which is right only if the thread stays where it is. */
	if (r->unwinder && call.sp) {
		int stack = unwinder__waiting(r->unwinder, t->pid, t->tid, call.sp, call.ip);

		if (read_call(t, &again) && again.sp == call.sp && again.ip == call.ip)
			poll.event.stack = stack;
	}
	t->polled_since = t->since;
	*array__add(r->answers, r->nr_answers) = poll;
	return &r->answers[r->nr_answers - 1];
}
