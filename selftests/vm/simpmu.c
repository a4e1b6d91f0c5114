// SPDX-License-Identifier: GPL-2.0
/*
 * A simulated Intel PMU register file, for a kernel under software emulation.
 *
 * Booting with simpmu=skylake or simpmu=icelake puts it behind the paravirt
 * CPUID, MSR and RDPMC operations, so the real driver runs on it unchanged.
 * Counters advance with the TSC at a fixed rate for each encoding; an encoding
 * that is not listed counts nothing. The registers follow the Intel SDM,
 * volume 3B, "Architectural Performance Monitoring".
 *
 * A task that has the name of one of the selftests' workloads counts as that
 * workload should. To see the tests fail, two encodings can be swapped.
 *
 * Once the workload's functions have been written to /proc/simpmu, counters
 * advance on a timer instead, at the rates of the function that it interrupts,
 * and an overflow calls the driver's handler with the interrupted registers.
 * So there is no skid.
 */
#include <linux/hrtimer.h>
#include <linux/init.h>
#include <linux/percpu.h>
#include <linux/proc_fs.h>
#include <linux/sched.h>
#include <linux/seq_file.h>
#include <linux/string.h>
#include <linux/uaccess.h>
#include <asm/irq_regs.h>
#include <asm/msr.h>
#include <asm/paravirt.h>
#include <asm/perf_event.h>

#include <arch/x86/events/perf_event.h>

#define QUANTUM		1000	/* cycles; rates are per quantum */
#define TICK_NS		100000
#define QUANTA_A_TICK	10
#define NR_FUNCTIONS	3
#define MAX_GENERAL	8
#define MAX_FIXED	4
#define COUNTER_BITS	48
#define COUNTER_MASK	GENMASK_ULL(COUNTER_BITS - 1, 0)
#define SELECTOR_MASK	(X86_RAW_EVENT_MASK | ARCH_PERFMON_EVENTSEL_ANY)
#define CMASK(n)	((u64)(n) << 24)

#define CPUID1_ECX_PDCM		BIT(15)
#define CPUID10_EDX_NO_ANY	BIT(15)
#define CAP_FULL_WIDTH_WRITE	BIT(13)
#define CAP_PERF_METRICS	BIT(15)

/* Retiring 25 %, bad speculation 10 %, frontend 40 %, backend 25 %, in 255ths. */
#define LEVEL1_METRICS	(64 | 25 << 8 | 102 << 16 | 64ULL << 24)

struct model {
	const char *name;
	unsigned int version, nr_general, nr_fixed, width;
	u64 capabilities;
};

static const struct model models[] = {
	{ "skylake", 4, 4, 3, 4, CAP_FULL_WIDTH_WRITE },
	{ "icelake", 5, 8, 4, 5, CAP_FULL_WIDTH_WRITE | CAP_PERF_METRICS },
};

/* On a 4-wide core these make the same level 1 as LEVEL1_METRICS. */
static const struct {
	u64 selector;
	unsigned int rate;
} rates[] = {
	{ 0x003c, QUANTUM },			/* cpu_clk_unhalted.thread */
	{ 0x013c, 10 },				/* cpu_clk_unhalted.ref_xclk */
	{ 0x023c, 10 },				/* cpu_clk_unhalted.one_thread_active */
	{ 0x0300, 800 },			/* cpu_clk_unhalted.ref_tsc */
	{ 0x00c0, 900 },			/* inst_retired.any */
	{ 0x00c4, 200 },			/* br_inst_retired.all_branches */
	{ 0x00c5, 2 },				/* br_misp_retired.all_branches */
	{ 0x019c, 1600 },			/* idq_uops_not_delivered.core */
	{ 0x02c2, 1000 },			/* uops_retired.retire_slots */
	{ 0x010e, 1200 },			/* uops_issued.any */
	{ 0x010d, 50 },				/* int_misc.recovery_cycles */
	{ 0x04a3 | CMASK(4), 450 },		/* cycle_activity.stalls_total */
	{ 0x0879 | CMASK(1), 600 },		/* idq.dsb_uops */
	{ 0x0879 | CMASK(2), 400 },
	{ 0x0879 | CMASK(3), 200 },
	{ 0x0879 | CMASK(4), 100 },
};

#define FRONTEND_STALL_RATE 300

/* Where each function is in the workload's text, and its level 1 in percent. */
static struct function {
	unsigned long start, size;
	unsigned int frontend, speculation, backend, retiring;
} functions[NR_FUNCTIONS];

static const struct {
	const char *name;
	struct function shares;
} tasks[] = {
	{ "frontend", { .frontend = 85, .speculation = 3, .backend = 5, .retiring = 7 } },
	{ "speculation", { .frontend = 25, .speculation = 45, .backend = 10, .retiring = 20 } },
	{ "core", { .frontend = 2, .speculation = 1, .backend = 90, .retiring = 7 } },
	{ "retiring", { .frontend = 4, .speculation = 1, .backend = 10, .retiring = 85 } },
};

static u64 swapped[2];
static int nr_functions;
static DEFINE_PER_CPU(struct hrtimer, tick);

struct registers {
	u64 select[MAX_GENERAL], general[MAX_GENERAL], fixed[MAX_FIXED];
	u64 offcore[2], frontend;
	u64 fixed_ctrl, global_ctrl, status, quanta;
};

static const struct model *model;
static struct pv_cpu_ops native;
static DEFINE_PER_CPU(struct registers, registers);
static u64 programmed[64];

static unsigned int rate_of(u64 selector)
{
	selector &= X86_RAW_EVENT_MASK;
	if (selector == (0x019c | CMASK(model->width)))
		return FRONTEND_STALL_RATE;
	for (int i = 0; i < ARRAY_SIZE(rates); i++) {
		if (rates[i].selector == selector)
			return rates[i].rate;
	}
	return 0;
}

static const struct function *this_task(void)
{
	for (int i = 0; i < ARRAY_SIZE(tasks); i++) {
		if (!strcmp(current->comm, tasks[i].name))
			return &tasks[i].shares;
	}
	return NULL;
}

/* In one of the functions or tasks; or with NULL, anywhere else. */
static unsigned int rate_in(const struct function *f, u64 selector)
{
	unsigned int percent = model->width * QUANTUM / 100;

	selector &= X86_RAW_EVENT_MASK;
	if (selector == swapped[0] || selector == swapped[1])
		selector ^= swapped[0] ^ swapped[1];
	/* Most slots that the frontend leaves empty are in cycles that it leaves all empty. */
	if (f && selector == (0x019c | CMASK(model->width)))
		return f->frontend * QUANTUM / 100 * 9 / 10;

	switch (selector) {
	case 0x019c | CMASK(1):
		return f ? f->frontend * QUANTUM / 100 * 11 / 10 : 0;
	case 0x04a3 | CMASK(4):
		return f ? (f->frontend + f->backend) * QUANTUM / 100 * 9 / 10 : rate_of(selector);
	case 0x0400:	/* slots, on either kind of counter */
	case 0x01a4:
		return 100 * percent;
	case 0x019c:
		return f ? f->frontend * percent : rate_of(selector);
	case 0x02a4:
		return (f ? f->backend : 25) * percent;
	case 0x02c2:
		return f ? f->retiring * percent : rate_of(selector);
	case 0x010e:
		return f ? (f->retiring + f->speculation) * percent : rate_of(selector);
	case 0x010d:
		return f ? 0 : rate_of(selector);
	}
	return rate_of(selector);
}

/* Byte n is the event 0x8000 + (n << 8). */
static u64 perf_metrics(void)
{
	const struct function *f = this_task();
	u8 bytes[4];

	if (!f)
		return LEVEL1_METRICS;
	bytes[0] = DIV_ROUND_CLOSEST(f->retiring * 255, 100);
	bytes[1] = DIV_ROUND_CLOSEST(f->speculation * 255, 100);
	bytes[2] = DIV_ROUND_CLOSEST(f->frontend * 255, 100);
	bytes[3] = DIV_ROUND_CLOSEST(f->backend * 255, 100);
	if (swapped[0] >> 12 == 8)
		swap(bytes[swapped[0] >> 8 & 3], bytes[swapped[1] >> 8 & 3]);
	return bytes[0] | bytes[1] << 8 | bytes[2] << 16 | (u64)bytes[3] << 24;
}

static void count(struct registers *r, u64 *counter, int bit, bool interrupts, u64 events)
{
	if (!(r->global_ctrl & BIT_ULL(bit)))
		return;
	*counter = (*counter & COUNTER_MASK) + events;
	if (*counter > COUNTER_MASK && interrupts)
		r->status |= BIT_ULL(bit);
}

static void count_all(struct registers *r, u64 quanta, const struct function *f, bool user)
{
	static const u64 fixed_events[MAX_FIXED] = { 0x00c0, 0x003c, 0x0300, 0x0400 };

	for (int i = 0; i < model->nr_general; i++) {
		if (r->select[i] & ARCH_PERFMON_EVENTSEL_ENABLE &&
		    r->select[i] & (user ? ARCH_PERFMON_EVENTSEL_USR : ARCH_PERFMON_EVENTSEL_OS))
			count(r, &r->general[i], i, r->select[i] & ARCH_PERFMON_EVENTSEL_INT,
			      quanta * rate_in(f, r->select[i]));
	}
	for (int i = 0; i < model->nr_fixed; i++) {
		u64 bits = r->fixed_ctrl >> i * INTEL_FIXED_BITS_STRIDE;

		if (bits & (user ? INTEL_FIXED_0_USER : INTEL_FIXED_0_KERNEL))
			count(r, &r->fixed[i], INTEL_PMC_IDX_FIXED + i,
			      bits & INTEL_FIXED_0_ENABLE_PMI,
			      quanta * rate_in(f, fixed_events[i]));
	}
}

/* Bring this CPU's counters up to now, as if all were user time. Interrupts are off. */
static struct registers *advance(void)
{
	struct registers *r = raw_cpu_ptr(&registers);
	u64 now = rdtsc() / QUANTUM;

	if (nr_functions < NR_FUNCTIONS) {
		count_all(r, now - r->quanta, this_task(), true);
		r->status = 0;
	}
	r->quanta = now;
	return r;
}

static enum hrtimer_restart simpmu_tick(struct hrtimer *timer)
{
	struct registers *r = raw_cpu_ptr(&registers);
	struct pt_regs *regs = get_irq_regs();
	const struct function *in = NULL;

	for (int i = 0; regs && user_mode(regs) && i < NR_FUNCTIONS; i++) {
		if (regs->ip - current->mm->start_code - functions[i].start < functions[i].size)
			in = &functions[i];
	}
	if (regs)
		count_all(r, QUANTA_A_TICK, in, user_mode(regs));
	if (regs && r->status)
		x86_pmu.handle_irq(regs);
	/* From its end, so that a slow emulator still leaves the workload some time. */
	hrtimer_set_expires(timer, ktime_add_ns(ktime_get(), TICK_NS));
	return HRTIMER_RESTART;
}

static void start_tick(void *unused)
{
	hrtimer_setup(this_cpu_ptr(&tick), simpmu_tick, CLOCK_MONOTONIC,
		      HRTIMER_MODE_REL_PINNED_HARD);
	hrtimer_start(this_cpu_ptr(&tick), TICK_NS, HRTIMER_MODE_REL_PINNED_HARD);
}

static u64 *find_register(struct registers *r, u32 msr)
{
	if (msr - MSR_ARCH_PERFMON_EVENTSEL0 < model->nr_general)
		return &r->select[msr - MSR_ARCH_PERFMON_EVENTSEL0];
	if (msr - MSR_ARCH_PERFMON_PERFCTR0 < model->nr_general)
		return &r->general[msr - MSR_ARCH_PERFMON_PERFCTR0];
	if (msr - MSR_IA32_PMC0 < model->nr_general)
		return &r->general[msr - MSR_IA32_PMC0];
	if (msr - MSR_CORE_PERF_FIXED_CTR0 < model->nr_fixed)
		return &r->fixed[msr - MSR_CORE_PERF_FIXED_CTR0];
	if (msr - MSR_OFFCORE_RSP_0 < ARRAY_SIZE(r->offcore))
		return &r->offcore[msr - MSR_OFFCORE_RSP_0];
	if (msr == MSR_PEBS_FRONTEND)
		return &r->frontend;
	if (msr == MSR_CORE_PERF_FIXED_CTR_CTRL)
		return &r->fixed_ctrl;
	if (msr == MSR_CORE_PERF_GLOBAL_CTRL)
		return &r->global_ctrl;
	return NULL;
}

static void note_selector(u64 selector)
{
	for (int i = 0; i < ARRAY_SIZE(programmed); i++) {
		u64 old = cmpxchg(&programmed[i], 0, selector);

		if (!old || old == selector)
			return;
	}
}

static bool sim_read(u32 msr, u64 *val)
{
	u64 *reg = find_register(raw_cpu_ptr(&registers), msr);
	unsigned long flags;

	if (msr == MSR_IA32_PERF_CAPABILITIES) {
		*val = model->capabilities;
	} else if (msr == MSR_PERF_METRICS) {
		*val = perf_metrics();
	} else if (msr == MSR_CORE_PERF_GLOBAL_STATUS) {
		*val = raw_cpu_ptr(&registers)->status;
	} else if (reg) {
		local_irq_save(flags);
		*val = *find_register(advance(), msr);
		local_irq_restore(flags);
		if (msr != MSR_CORE_PERF_GLOBAL_CTRL)
			*val &= COUNTER_MASK;
	} else {
		return false;
	}
	return true;
}

static bool sim_write(u32 msr, u64 val)
{
	unsigned long flags;

	if (msr == MSR_CORE_PERF_GLOBAL_OVF_CTRL)
		raw_cpu_ptr(&registers)->status &= ~val;
	if (!find_register(raw_cpu_ptr(&registers), msr))
		return msr == MSR_PERF_METRICS || msr == MSR_CORE_PERF_GLOBAL_OVF_CTRL;
	if (msr - MSR_ARCH_PERFMON_EVENTSEL0 < MAX_GENERAL && val & ARCH_PERFMON_EVENTSEL_ENABLE)
		note_selector(val & SELECTOR_MASK);
	local_irq_save(flags);
	*find_register(advance(), msr) = val;
	local_irq_restore(flags);
	return true;
}

static u64 sim_read_msr(u32 msr)
{
	u64 val;

	return sim_read(msr, &val) ? val : native.read_msr(msr);
}

static int sim_read_msr_safe(u32 msr, u64 *val)
{
	return sim_read(msr, val) ? 0 : native.read_msr_safe(msr, val);
}

static void sim_write_msr(u32 msr, u64 val)
{
	if (!sim_write(msr, val))
		native.write_msr(msr, val);
}

static int sim_write_msr_safe(u32 msr, u64 val)
{
	return sim_write(msr, val) ? 0 : native.write_msr_safe(msr, val);
}

static u64 sim_read_pmc(int counter)
{
	if (counter & INTEL_PMC_FIXED_RDPMC_METRICS)
		return sim_read_msr(MSR_PERF_METRICS);
	if (counter & INTEL_PMC_FIXED_RDPMC_BASE)
		return sim_read_msr(MSR_CORE_PERF_FIXED_CTR0 + (counter & 0xff));
	return sim_read_msr(MSR_IA32_PMC0 + counter);
}

static void sim_cpuid(unsigned int *eax, unsigned int *ebx, unsigned int *ecx, unsigned int *edx)
{
	unsigned int leaf = *eax;

	native.cpuid(eax, ebx, ecx, edx);
	if (leaf == 1)
		*ecx |= CPUID1_ECX_PDCM;
	if (leaf != 0xa)
		return;
	*eax = model->version | model->nr_general << 8 | COUNTER_BITS << 16 |
	       ARCH_PERFMON_EVENTS_COUNT << 24;
	*ebx = 0;
	*ecx = model->version >= 5 ? BIT(model->nr_fixed) - 1 : 0;
	*edx = model->nr_fixed | COUNTER_BITS << 5 | (model->version >= 5 ? CPUID10_EDX_NO_ANY : 0);
}

static int __init simpmu_setup(char *name)
{
	for (int i = 0; name && i < ARRAY_SIZE(models); i++) {
		if (!strcmp(name, models[i].name))
			model = &models[i];
	}
	if (!model)
		return -EINVAL;
	native = pv_ops.cpu;
	pv_ops.cpu.cpuid = sim_cpuid;
	pv_ops.cpu.read_msr = sim_read_msr;
	pv_ops.cpu.read_msr_safe = sim_read_msr_safe;
	pv_ops.cpu.write_msr = sim_write_msr;
	pv_ops.cpu.write_msr_safe = sim_write_msr_safe;
	pv_ops.cpu.read_pmc = sim_read_pmc;
	return 0;
}
early_param("simpmu", simpmu_setup);

/* /proc/simpmu lists the event selectors that the driver has enabled. */
static int simpmu_show(struct seq_file *file, void *unused)
{
	for (int i = 0; i < ARRAY_SIZE(programmed) && programmed[i]; i++)
		seq_printf(file, "%#llx\n", programmed[i]);
	return 0;
}

/* A write is "swap" and two encodings; or a function's offset, its size, and its four shares. */
static ssize_t simpmu_write(struct file *file, const char __user *text, size_t len, loff_t *pos)
{
	struct function *f = &functions[nr_functions];
	char line[64] = "";

	if (len >= sizeof(line) || copy_from_user(line, text, len))
		return -EINVAL;
	if (sscanf(line, "swap %llx %llx", &swapped[0], &swapped[1]) == 2)
		return len;
	if (nr_functions == NR_FUNCTIONS ||
	    sscanf(line, "%lx %lx %u %u %u %u", &f->start, &f->size, &f->frontend, &f->speculation,
		   &f->backend, &f->retiring) != 6)
		return -EINVAL;
	if (++nr_functions == NR_FUNCTIONS)
		on_each_cpu(start_tick, NULL, true);
	return len;
}

static int simpmu_open(struct inode *inode, struct file *file)
{
	return single_open(file, simpmu_show, NULL);
}

static const struct proc_ops simpmu_ops = {
	.proc_open = simpmu_open,
	.proc_read = seq_read,
	.proc_write = simpmu_write,
	.proc_release = single_release,
};

static int __init simpmu_init(void)
{
	return proc_create("simpmu", 0644, NULL, &simpmu_ops) ? 0 : -ENOMEM;
}
late_initcall(simpmu_init);
