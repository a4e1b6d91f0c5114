/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_ANALYSIS_RECORD_SOCKETS_H
#define __PERF_ANALYSIS_RECORD_SOCKETS_H

#include <linux/types.h>
#include <stdbool.h>

/* What another process's socket is connected to. It takes the right to trace that process. */

/**
 * struct socket_ends - The other end of a socket.
 * @name: Its address and port, or its path.
 * @peer: For a Unix socket, the process there; or 0.
 * @inode: Within this machine, that of the socket there; or 0.
 * @port: For TCP, that of this end.
 * @accepted: The other end is a client of this one.
 * @searched: All TCP sockets were gone through for @inode and @accepted.
 */
struct socket_ends {
	char name[128];
	int peer;
	u64 inode;
	unsigned int port;
	bool accepted, searched;
};

/* What is not known stays as it is. To @search is slow. */
void socket__read_ends(int pid, int fd, bool search, struct socket_ends *ends);

/* Does Nagle's algorithm hold a small write back, until the one before is acknowledged? */
bool socket__holds_back(int pid, int fd);

#endif /* __PERF_ANALYSIS_RECORD_SOCKETS_H */
