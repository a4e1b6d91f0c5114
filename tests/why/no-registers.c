// SPDX-License-Identifier: GPL-2.0
/* Run a command with all four debug registers taken, as they may be under a debugger. */
#include <linux/hw_breakpoint.h>
#include <linux/perf_event.h>
#include <sys/syscall.h>
#include <unistd.h>

int main(int argc, char **argv)
{
	struct perf_event_attr attr = {
		.type = PERF_TYPE_BREAKPOINT, .size = sizeof(attr), .bp_type = HW_BREAKPOINT_X,
		.bp_addr = 4096, .bp_len = sizeof(long), .exclude_kernel = 1, .exclude_hv = 1,
	};

	while (syscall(SYS_perf_event_open, &attr, 0, -1, -1, 0) >= 0)
		;
	return execvp(argv[1], argv + 1);
}
