// SPDX-License-Identifier: GPL-2.0
#include "analysis/probes/breakpoint.h"

#include <errno.h>
#include <internal/lib.h>
#include <linux/bitops.h>
#include <linux/hw_breakpoint.h>
#include <linux/log2.h>
#include <linux/perf_event.h>
#include <linux/ring_buffer.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#include "analysis/symbols/instruction.h"
#include "perf-sys.h"
#include "sample.h"

struct pass {
	struct perf_event_header header;
	u64 time, abi, regs[];
};

static size_t pass_size(void)
{
	return sizeof(struct pass) + hweight64(instruction__registers()) * sizeof(u64);
}

/* All passes fit, so the buffer never wraps. */
static size_t mapped_size(void)
{
	return page_size + roundup_pow_of_two(MAX_PASSES * pass_size() + page_size);
}

/*
 * Each burst needs an event of its own: one that has used up its PERF_EVENT_IOC_REFRESH accepts
 * another, and then traps without end and records nothing.
 */
int breakpoint__set(struct breakpoint *breakpoint, int tid, u64 address, int passes)
{
	struct perf_event_attr attr = {
		.type = PERF_TYPE_BREAKPOINT,
		.size = sizeof(attr),
		.bp_type = HW_BREAKPOINT_X,
		.bp_addr = address,
		.bp_len = sizeof(long),
		.sample_period = 1,
		.sample_type = PERF_SAMPLE_TIME | PERF_SAMPLE_REGS_USER,
		.sample_regs_user = instruction__registers(),
		.disabled = 1,
		.exclude_kernel = 1,
		.exclude_hv = 1,
		.use_clockid = 1,
		.clockid = CLOCK_MONOTONIC,
	};
	int fd = sys_perf_event_open(&attr, tid, -1, -1, PERF_FLAG_FD_CLOEXEC), err;
	void *page;

	if (fd < 0)
		return -errno;
	page = mmap(NULL, mapped_size(), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	if (page != MAP_FAILED && !ioctl(fd, PERF_EVENT_IOC_REFRESH, passes)) {
		*breakpoint = (struct breakpoint){ .fd = fd, .page = page };
		return 0;
	}
	err = -errno;
	if (page != MAP_FAILED)
		munmap(page, mapped_size());
	close(fd);
	return err;
}

bool breakpoint__has(const struct breakpoint *breakpoint, int passes)
{
	return ring_buffer_read_head(breakpoint->page) >= passes * pass_size();
}

void breakpoint__stop(struct breakpoint *breakpoint)
{
	ioctl(breakpoint->fd, PERF_EVENT_IOC_DISABLE, 0);
}

bool breakpoint__next(struct breakpoint *breakpoint, u64 *time, struct regs_dump *regs)
{
	while (breakpoint->read < ring_buffer_read_head(breakpoint->page)) {
		struct pass *pass = (void *)breakpoint->page + page_size + breakpoint->read;

		breakpoint->read += pass->header.size;
		if (pass->header.type != PERF_RECORD_SAMPLE || pass->header.size != pass_size())
			continue;
		*time = pass->time;
		*regs = (struct regs_dump){ .mask = instruction__registers(), .regs = pass->regs };
		return true;
	}
	return false;
}

void breakpoint__remove(struct breakpoint *breakpoint)
{
	munmap(breakpoint->page, mapped_size());
	close(breakpoint->fd);
	breakpoint->page = NULL;
}
