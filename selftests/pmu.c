// SPDX-License-Identifier: GPL-2.0
#include "pmu.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "kselftest.h"
#include "workloads.h"

#ifdef __x86_64__
#include <cpuid.h>

/* The family 6 models of intel_pmu_map_stall_events(), as in asm/intel-family.h. */
static int width_of(unsigned int model)
{
	switch (model) {
	case 0x4e: case 0x5e: case 0x55: case 0x8e: case 0x9e: case 0xa5: case 0xa6:
		return 4;	/* Skylake to Comet Lake */
	case 0x6a: case 0x6c: case 0x7d: case 0x7e: case 0x8c: case 0x8d: case 0xa7:
		return 5;	/* Ice Lake to Rocket Lake */
	case 0x8f: case 0xcf: case 0xad: case 0xae:
		return 6;	/* Sapphire, Emerald and Granite Rapids */
	}
	return 0;
}

static void identify(struct cpu *cpu)
{
	unsigned int eax, unused, name[4] = {}, family, model;

	__cpuid(0, eax, name[0], name[2], name[1]);
	__cpuid(1, eax, unused, unused, unused);
	family = (eax >> 8 & 0xf) + (eax >> 20 & 0xff);
	model = (eax >> 4 & 0xf) | (eax >> 12 & 0xf0);
	if (!strcmp((char *)name, "GenuineIntel") && family == 6)
		cpu->width = width_of(model);
}
#else
static void identify(struct cpu *cpu)
{
}
#endif

const struct cpu *this_cpu(void)
{
	static struct cpu cpu;
	static bool known;
	int fd;

	if (known)
		return &cpu;
	known = true;
	identify(&cpu);
	fd = counter_open(GENERIC | PERF_COUNT_HW_CPU_CYCLES, -1, false);
	if (fd >= 0)
		close(fd);
	else if (errno == EACCES || errno == EPERM)
		cpu.no_counters = "not allowed to count: see kernel.perf_event_paranoid";
	else
		cpu.no_counters = "no PMU, as in most virtual machines";
	cpu.obstacle = cpu.no_counters;
	if (!cpu.width)
		cpu.obstacle = "not a Skylake, Ice Lake or Sapphire Rapids family CPU";
	return &cpu;
}

int run_tests(int (*run)(int argc, char **argv), const char *obstacle, int argc, char **argv)
{
	int status = -1;

	/* The harness does not return. */
	if (!obstacle || !fork())
		return run(argc, argv);
	wait(&status);
	return status ? KSFT_FAIL : KSFT_SKIP;
}

int counter_open(__u64 event, int leader, bool inherit)
{
	struct perf_event_attr attr = {
		.type = event & GENERIC ? PERF_TYPE_HARDWARE : PERF_TYPE_RAW,
		.size = sizeof(attr),
		.config = event & ~GENERIC,
		.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING,
		.disabled = leader < 0,
		.inherit = inherit,
		.exclude_kernel = 1,
		.exclude_hv = 1,
	};

	return syscall(SYS_perf_event_open, &attr, 0, -1, leader, 0);
}

void counter_enable(int leader, bool on)
{
	ioctl(leader, on ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE, 0);
}

struct reading counter_read(int fd)
{
	struct reading reading;

	if (read(fd, &reading, sizeof(reading)) != sizeof(reading))
		memset(&reading, 0, sizeof(reading));
	return reading;
}

double counter_scaled(int fd)
{
	struct reading reading = counter_read(fd);

	return reading.running ? (double)reading.value * reading.enabled / reading.running : 0;
}

int count_group(const char *name, const __u64 *events, int nr, double *ratios)
{
	const struct workload *workload = workload_find(name);
	int fds[MAX_GROUP] = {};

	for (int i = 0; i < nr; i++) {
		fds[i] = counter_open(events[i], i ? fds[0] : -1, false);
		if (fds[i] < 0)
			return -errno;
	}
	counter_enable(fds[0], true);
	workload_run(workload, 200);
	counter_enable(fds[0], false);
	for (int i = 0; i < nr; i++)
		ratios[i] = counter_scaled(fds[i]) / counter_scaled(fds[0]);
	return 0;
}
