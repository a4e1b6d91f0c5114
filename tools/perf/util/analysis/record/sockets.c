// SPDX-License-Identifier: GPL-2.0
/* What another process's socket is connected to. */
#include <inttypes.h>
#include <limits.h>
#include <netdb.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <net/if.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <linux/kernel.h>
#include <linux/netlink.h>
#include <linux/sock_diag.h>
#include <linux/sockios.h>
#include <linux/time64.h>
#include <linux/unix_diag.h>

#include "analysis/record/proc.h"
#include "dwarf-regs.h"
#include "trace/beauty/syscalltbl.h"

union address {
	struct sockaddr any;
	struct sockaddr_in v4;
	struct sockaddr_in6 v6;
	struct sockaddr_un local;
};

static const char *net_class(int pid, char *text, size_t size)
{
	char *line;

	proc__read(pid, 0, "cgroup", text, size);
	line = strstr(text, "net_") ?: strchr(text, '\0');
	return strsep(&line, "\n");
}

/* In cgroup v1, a socket takes on the class and priority of whoever gets a descriptor for it. */
static int borrow(int pid, int fd)
{
	char theirs[4096], ours[4096];
	int process, copy;

	if (strcmp(net_class(pid, theirs, sizeof(theirs)), net_class(getpid(), ours, sizeof(ours))))
		return -1;

	process = syscall(syscalltbl__id(EM_HOST, "pidfd_open"), pid, 0);
	if (process < 0)
		return -1;
	copy = syscall(syscalltbl__id(EM_HOST, "pidfd_getfd"), process, fd, 0);
	close(process);
	return copy;
}

/* For the socket that has the ports the other way round, and one that listens on ours. */
static void search_table(int pid, const char *table, unsigned int other, struct socket_ends *ends)
{
	char line[PATH_MAX];
	FILE *in = fopen(proc__path(line, pid, 0, table), "re");
	unsigned int local, remote;
	u64 inode;

	if (!in)
		return;
	/* Listeners come first; see the kernel's proc_net_tcp.rst. */
	while (!ends->inode && fgets(line, sizeof(line), in)) {
		if (sscanf(line, "%*s %*[^:]:%x %*[^:]:%x %*s %*s %*s %*s %*s %*s %" SCNu64,
			   &local, &remote, &inode) != 3)
			continue;
		ends->accepted |= local == ends->port && !remote;
		if (local == other && remote == ends->port)
			ends->inode = inode;
	}
	fclose(in);
}

/* See sock_diag(7). */
static u64 unix_peer(u64 inode)
{
	struct {
		struct nlmsghdr header;
		struct unix_diag_req body;
	} request = {
		{ .nlmsg_len = sizeof(request), .nlmsg_type = SOCK_DIAG_BY_FAMILY,
		  .nlmsg_flags = NLM_F_REQUEST },
		{ .sdiag_family = AF_UNIX, .udiag_ino = inode, .udiag_show = UDIAG_SHOW_PEER,
		  .udiag_cookie = { UINT_MAX, UINT_MAX } },
	};
	struct {
		struct nlmsghdr header;
		struct unix_diag_msg body;
		struct nlattr attribute;
		u32 peer;
	} reply = {};
	int fd = socket(AF_NETLINK, SOCK_RAW | SOCK_CLOEXEC, NETLINK_SOCK_DIAG);

	if (fd < 0)
		return 0;
	if (send(fd, &request, sizeof(request), 0) < 0 ||
	    recv(fd, &reply, sizeof(reply), MSG_DONTWAIT) < 0 ||
	    reply.header.nlmsg_type != SOCK_DIAG_BY_FAMILY ||
	    reply.attribute.nla_type != UNIX_DIAG_PEER)
		reply.peer = 0;
	close(fd);
	return reply.peer;
}

static void read_unix(int socket, const union address *own, const union address *other,
		      struct socket_ends *ends)
{
	const char *path = *other->local.sun_path ? other->local.sun_path : own->local.sun_path;
	socklen_t size = sizeof(struct ucred);
	struct ucred peer;
	struct stat file;

	if (*path)
		scnprintf(ends->name, sizeof(ends->name), "%.*s", (int)sizeof(own->local.sun_path),
			  path);
	ends->accepted = *own->local.sun_path && !*other->local.sun_path;
	/* Of a pair without a path, that is only who made it. */
	if (*path && !getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &peer, &size))
		ends->peer = peer.pid;
	if (!fstat(socket, &file))
		ends->inode = unix_peer(file.st_ino);
}

void socket__read_ends(int pid, int fd, bool search, struct socket_ends *ends)
{
	char host[INET6_ADDRSTRLEN + IF_NAMESIZE], port[8];
	union address own = {}, other = {};
	socklen_t own_size = sizeof(own), size = sizeof(other);
	int socket = borrow(pid, fd);
	bool connected;

	if (socket < 0)
		return;
	connected = !getsockname(socket, &own.any, &own_size) &&
		    !getpeername(socket, &other.any, &size);
	if (connected && other.any.sa_family == AF_UNIX)
		read_unix(socket, &own, &other, ends);
	close(socket);
	if (!connected || other.any.sa_family == AF_UNIX ||
	    getnameinfo(&other.any, size, host, sizeof(host), port, sizeof(port),
			NI_NUMERICHOST | NI_NUMERICSERV))
		return;

	scnprintf(ends->name, sizeof(ends->name), strchr(host, ':') ? "[%s]:%s" : "%s:%s", host,
		  port);
	/* The port is at the same place in both families. */
	ends->port = ntohs(own.v4.sin_port);
	if (!search)
		return;
	search_table(pid, "net/tcp", atoi(port), ends);
	search_table(pid, "net/tcp6", atoi(port), ends);
}

static int tcp_option(int socket, int name)
{
	socklen_t size = sizeof(int);
	int value;

	return getsockopt(socket, IPPROTO_TCP, name, &value, &size) ? -1 : value;
}

s64 socket__silent_for(int pid, int fd)
{
	int socket = borrow(pid, fd), err;
	struct tcp_info info;
	socklen_t size = sizeof(info);

	if (socket < 0)
		return -1;
	err = getsockopt(socket, IPPROTO_TCP, TCP_INFO, &info, &size);
	close(socket);
	if (err || info.tcpi_state == TCP_LISTEN)
		return -1;
	/* The kernel starts that clock when the connection is made. */
	if (info.tcpi_state == TCP_SYN_SENT)
		return 0;
	return (s64)info.tcpi_last_data_sent * NSEC_PER_MSEC;
}

bool socket__holds_back(int pid, int fd)
{
	int socket = borrow(pid, fd), unsent = 0, queued = 0;
	bool held;

	if (socket < 0)
		return false;
	held = !ioctl(socket, SIOCOUTQNSD, &unsent) && !ioctl(socket, SIOCOUTQ, &queued) &&
	       unsent > 0 && queued > unsent && unsent < tcp_option(socket, TCP_MAXSEG) &&
	       !tcp_option(socket, TCP_NODELAY);
	close(socket);
	return held;
}
