// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <arpa/inet.h>
#include <sys/stat.h>
#include <linux/kernel.h>

#include "analysis/record/proc.h"
#include "debug.h"
#include "tests.h"

static int test_socket(void)
{
	struct sockaddr_in address = {
		.sin_family = AF_INET, .sin_addr = { htonl(INADDR_LOOPBACK) },
	};
	int listener = socket(AF_INET, SOCK_STREAM, 0), client = socket(AF_INET, SOCK_STREAM, 0);
	socklen_t size = sizeof(address);
	struct socket_ends ends = {};
	char expected[32];
	struct stat server;
	int accepted;

	TEST_ASSERT_VAL("connect", !bind(listener, (void *)&address, size) &&
			!listen(listener, 1) && !getsockname(listener, (void *)&address, &size) &&
			!connect(client, (void *)&address, size));
	accepted = accept(listener, NULL, NULL);
	TEST_ASSERT_VAL("accept", !fstat(accepted, &server));
	socket__read_ends(getpid(), client, /*search=*/true, &ends);
	TEST_ASSERT_VAL("nothing is written", !socket__holds_back(getpid(), client));
	close(accepted);
	close(client);
	close(listener);

	/* Kernels before 5.6, and some containers, lend no descriptors. */
	if (!*ends.name)
		return TEST_OK;
	scnprintf(expected, sizeof(expected), "127.0.0.1:%d", ntohs(address.sin_port));
	TEST_ASSERT_VAL("address", !strcmp(ends.name, expected));
	TEST_ASSERT_VAL("other end", ends.inode == server.st_ino);
	return TEST_OK;
}

static int test__analysis_proc(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	char *command = proc__command(getpid());
	bool has_test = command && strstr(command, " test");
	struct proc_stat stat;
	int pid, parent;

	free(command);
	TEST_ASSERT_VAL("words", has_test);
	TEST_ASSERT_VAL("state", proc__stat(getpid(), 0, &stat) && !stat.exiting);
	TEST_ASSERT_VAL("family", proc__family(getpid(), &pid, &parent));
	TEST_ASSERT_VAL("process", pid == getpid() && parent == getppid());
	return test_socket();
}

DEFINE_SUITE("Stat analysis: what /proc says of a process", analysis_proc);
