// SPDX-License-Identifier: GPL-2.0
#include "analysis/core/findings.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <linux/kernel.h>
#include <linux/zalloc.h>

#include "analysis/base/alloc.h"
#include "analysis/core/readings.h"

static const struct {
	const char *name;
	bool general;	/* it is about the run, so one example will do */
	const char *advice;
} checks[] = {
	[CHECK__COUNTER_RANGE] = {
		"counter-range", false,
		"A counter overflow, an erratum or a hypervisor's PMU is the likely cause. Measure again, and update the kernel and microcode if it persists."
	},
	[CHECK__MISS_RATIO] = {
		"miss-ratio", false,
		"On this CPU the two may not count the same accesses (prefetches, or another level). Use the CPU's own events from 'perf list'."
	},
	[CHECK__SLOTS_SUM] = {
		"slots-sum", true,
		"They were likely read outside a group led by slots, or too seldom. Group them as {slots,topdown-...} and try -I 1000."
	},
	[CHECK__LADDER] = {
		"ladder", false,
		"A higher mask cannot count more cycles; the likely cause is multiplexing over a changing workload. Try --no-multiplex."
	},
	[CHECK__NO_INSTRUCTIONS] = {
		"no-instructions", false,
		"Its counter was likely taken by a hypervisor or the firmware. Measure it alone to confirm."
	},
	[CHECK__NOT_COUNTED] = {
		"not-counted", true,
		"Its group likely never fitted, or the run ended before its turn. Try --no-multiplex, or turn the NMI watchdog off."
	},
	[CHECK__LOW_COVERAGE] = {
		"low-coverage", true,
		"There are more events than counters, and the rest is extrapolated. Try --no-multiplex, or fewer events."
	},
	[CHECK__MULTIPLEXED] = {
		"multiplexed", true,
		"The ratio holds only if the workload is steady. Try --no-multiplex."
	},
	[CHECK__SHORT_RUN] = {
		"short-run", true,
		"Start-up and perf's own work outweigh the rest. Measure for longer."
	},
	[CHECK__SMT_SIBLING] = {
		"smt-sibling", true,
		"The other thread of the core takes slots too. Measure both with -a --per-core, or keep it idle."
	},
	[CHECK__ALL_ZERO] = {
		"all-zero", true,
		"The group likely never ran, perf_metrics were read without slots, or a hypervisor hides the events. Check them with 'perf stat -v'."
	},
	[CHECK__LEVEL_SUM] = { "level-sum", true, "" },
	[CHECK__NODE_RANGE] = {
		"node-range", false,
		"Its events disagree, likely through multiplexing or an erratum. Try --no-multiplex."
	},
	[CHECK__OVERSHOOT] = {
		"overshoot", false,
		"It is an estimate that overshoots: the formula charges each event a full latency, and they overlap. Read it as large, not as a share."
	},
	[CHECK__UNCORRECTED] = {
		"uncorrected", true,
		"The shares are the hardware's own, which can be a point or two off. Collect the missing events to correct them."
	},
	[CHECK__RUN_VARIATION] = {
		"run-variation", true,
		"The workload is not repeatable, so ratios of events from different runs are off by as much. Fix its input, or let it multiplex."
	},
	[CHECK__REPEATED_LABEL] = {
		"repeated-label", false,
		"Give each event its own name=, or measure with this perf, which appends :c1, :c2 and so on."
	},
	[CHECK__LEFT_OUT] = { "left-out", true, "The result is of the rest." },
	[CHECK__SERVICE_CHANGED] = {
		"service-changed", true,
		"Nodes from different windows may not belong together. Use longer windows, with --timeout, or a steadier load."
	},
	[CHECK__MOSTLY_WAITING] = {
		"mostly-waiting", true,
		"The tree is only of the time on a CPU. Find out first what it waits for."
	},
	[CHECK__MOSTLY_KERNEL] = {
		"mostly-kernel", true,
		"The tree is mostly of the kernel's code: look at the system calls and page faults that cause it."
	},
	[CHECK__MOSTLY_IDLE] = {
		"mostly-idle", true,
		"The tree is of what little ran. Measure under load, or measure the program itself."
	},
	[CHECK__PHASES] = {
		"phases", true, "The whole is their mean, and may fit none. Look at each by itself."
	},
	[CHECK__FEW_SAMPLES] = {
		"few-samples", true, "A bottleneck is named only if its lead is beyond the errors."
	},
	[CHECK__LOST_SAMPLES] = {
		"lost-samples", true,
		"Events that lost more than others read too low. Record with a larger -m or a lower -F."
	},
	[CHECK__THROTTLED] = {
		"throttled", true,
		"A throttled event misses time, and reads too low. Record with a lower -F."
	},
	[CHECK__UNTIMED] = {
		"untimed", true,
		"They took turns, and samples do not say for how long. Record with 'perf record --topdown'."
	},
	[CHECK__UNSAMPLED] = {
		"unsampled", true,
		"It is that of tasks that ended between two samples, of the kernel, or of waits that /proc did not show. --sort comm says whose it is."
	},
	[CHECK__KERNEL_HIDDEN] = {
		"kernel-hidden", true,
		"To sample the kernel, record as root or set kernel.perf_event_paranoid to 1."
	},
	[CHECK__SHORT_TASKS] = {
		"short-tasks", true,
		"Rare events read too low, so no bottleneck is named. Record with -a, whose events never restart, or with a higher -F."
	},
	[CHECK__LOCK_CONTENTION] = {
		"lock-contention", true,
		"The tree has what the holder did meanwhile, and more threads will not help."
	},
	[CHECK__IDLE] = {
		"idle", true,
		"A service that does so is idle, not slow: measure it under load. If it had work to do, the other side held it up."
	},
	[CHECK__HIDDEN_WAITS] = {
		"hidden-waits", true,
		"That takes the right to trace it: its own user's if it is dumpable and kernel.yama.ptrace_scope allows, or else CAP_SYS_PTRACE."
	},
	[CHECK__NO_SWITCHES] = {
		"no-switches", true,
		"Records of switches would show both. They need kernel.perf_event_paranoid at 2 or less, or CAP_PERFMON; a seccomp filter that allows the call; and no set-user-ID program."
	},
	[CHECK__STOLEN_TIME] = {
		"stolen-time", true,
		"The host is short of CPUs, and the program may be faster on another."
	},
	[CHECK__LOST_SWITCHES] = {
		"lost-switches", true,
		"perf had no CPU or no room for them. Leave it a CPU, or raise kernel.perf_event_mlock_kb."
	},
	[CHECK__SERIAL] = {
		"serial", true, "More CPUs will not shorten that part: make it faster, or split it."
	},
	[CHECK__WAKER_GUESSED] = {
		"waker-guessed", true,
		"Measure again on a quieter machine, or as a user who may read the scheduler's tracepoints, such as root."
	},
	[CHECK__THINNED] = {
		"thinned", true,
		"Long waits are all there. Short ones and their counts are estimates from a part of the time."
	},
	[CHECK__PERTURBED] = {
		"perturbed", true,
		"It switches so often that the shares are partly perf's. Time it with plain 'perf stat', and hand over more work at each switch."
	},
	[CHECK__WITHHELD] = { "withheld", true, "" },
};

const char *verdict__name(enum verdict verdict)
{
	static const char * const names[] = { "ok", "suspect", "invalid", "unavailable" };

	return names[verdict];
}

const char *check__name(enum check check)
{
	return checks[check].name;
}

/* With by_scope, like findings come in a burst; a longer search would be quadratic in CPUs. */
#define MAX_SEARCH 4096

static bool finding__is_like(const struct finding *a, const struct finding *b)
{
	return a->check == b->check && a->verdict == b->verdict &&
	       (checks[a->check].general || (a->event == b->event && a->metric == b->metric)) &&
	       !strcmp(a->cgroup ?: "", b->cgroup ?: "");
}

struct finding *findings__add(struct findings *findings, struct finding finding)
{
	int stop = findings->by_scope ? max(0, findings->nr - MAX_SEARCH) : 0;
	struct finding *added;

	for (int i = findings->nr - 1; i >= stop; i--) {
		struct finding *other = &findings->items[i];

		if ((findings->by_scope && other->scope != finding.scope) ||
		    !finding__is_like(other, &finding))
			continue;
		if (other->where != finding.where || other->event != finding.event)
			other->more++;
		return NULL;
	}
	added = array__add(findings->items, findings->nr);
	*added = finding;
	return added;
}

void findings__report(struct findings *findings, enum check check, enum verdict verdict,
		      const char *format, ...)
{
	struct finding *finding = findings__add(findings, (struct finding){
		.check = check, .verdict = verdict, .event = -1, .metric = -1, .scope = -1,
		.where = scope_kind__name(SCOPE__ALL),
	});
	char text[512];
	va_list args;

	if (!finding)
		return;
	va_start(args, format);
	vscnprintf(text, sizeof(text), format, args);
	va_end(args);
	finding->text = must_strdup(text);
}

void findings__next(struct findings *findings)
{
	while (findings->nr)
		free(findings->items[--findings->nr].text);
}

void findings__exit(struct findings *findings)
{
	findings__next(findings);
	zfree(&findings->items);
}

char *finding__message(const struct finding *finding, bool can_rerun)
{
	const char *advice = checks[finding->check].advice;
	const char *rerun = can_rerun ? NULL : strstr(advice, "Try --no-multiplex");
	char more[48] = "";

	if (finding->more)
		scnprintf(more, sizeof(more), " (and %d more like it)", finding->more);
	return must_printf("%s%s.%s%.*s%s", finding->text, more, *advice ? " " : "",
			   (int)(rerun ? (size_t)(rerun - advice) : strlen(advice)), advice,
			   rerun ? "Count fewer events at a time." : "");
}
