// SPDX-License-Identifier: GPL-2.0
/* The sampled run of --locate. */
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <linux/time64.h>

#include "analysis/base/alloc.h"
#include "analysis/base/file.h"
#include "cmd/stat/live-state.h"
#include "cmd/stat/locate.h"
#include "cmd/stat/sinks.h"
#include "debug.h"
#include "pmu.h"
#include "pmus.h"
#include "target.h"

/*
 * Optimised code has no frame pointers, so each sample has a copy of the stack: 16 MB for a second
 * of CPU time. The frequency is prime, to keep out of step with the program's own timers.
 */
#define CALL_GRAPH		"--call-graph=dwarf,16384"
#define FREQUENCY		"freq=997"
/* For --topdown the frequency is that of a 3 GHz CPU, which leaves room for 6 GHz. */
#define TOPDOWN_CALL_GRAPH	"--call-graph=dwarf,8192"
#define TOPDOWN_FREQUENCY	"--freq=1100"
/* Both sample at about 4 kHz. Frame pointers lead at least from the kernel to who entered it. */
#define FLAT_CLOCK		"--event=cpu-clock/name=cpu-clock,period=250007,call-graph=fp/"
#define FLAT_TOPDOWN_FREQUENCY	"--freq=16000"

struct words {
	char **items;
	int nr;
};

static char **words__next(struct words *words)
{
	return array__add(words->items, words->nr);
}

#define words__add(words, ...) (*words__next(words) = must_printf(__VA_ARGS__))

static void words__exit(struct words *words)
{
	for (int i = 0; i < words->nr; i++)
		free(words->items[i]);
	free(words->items);
}

/* Intel's tables give each event a period, which only a term of its PMU overrides, and not -F. */
static void add_event(struct words *words, const char *event)
{
	const char *slash = strrchr(event, '/'), *colon = strchrnul(event, ':');
	struct perf_pmu *cpu = perf_pmus__find("cpu");
	char *name = must_printf("%.*s", (int)(colon - event), event);

	if (slash)
		words__add(words, "--event=%.*s," FREQUENCY "%s", (int)(slash - event), event,
			   slash);
	else if (cpu && perf_pmu__have_event(cpu, name))
		words__add(words, "--event=cpu/%s," FREQUENCY "/%s", name, *colon ? colon + 1 : "");
	else
		words__add(words, "--event=%s", event);
	free(name);
}

static void add_events(struct words *words, const struct sampling *sampling)
{
	if (sampling->wall_clock) {
		words__add(words, "--wall-clock");
		if (sampling->flat)
			words__add(words, FLAT_CLOCK);
		else
			words__add(words, CALL_GRAPH);
		if (sampling->frequency)
			words__add(words, "--count=%ld", NSEC_PER_SEC / sampling->frequency);
	} else if (sampling->topdown && sampling->flat) {
		words__add(words, "--topdown");
		words__add(words, FLAT_TOPDOWN_FREQUENCY);
	} else if (sampling->topdown) {
		words__add(words, "--topdown");
		words__add(words, TOPDOWN_CALL_GRAPH);
		words__add(words, TOPDOWN_FREQUENCY);
	} else {
		add_event(words, sampling->event);
		words__add(words, CALL_GRAPH);
		words__add(words, "--" FREQUENCY);
	}
	if (sampling->cgroup && *sampling->cgroup) {
		words__add(words, "--all-cpus");
		words__add(words, "--cgroup=%s", sampling->cgroup);
	}
}

static void add_control(struct words *words)
{
	/* Those of "fifo:" were opened with O_CLOEXEC. */
	fcntl(stat_config.ctl_fd, F_SETFD, 0);
	if (stat_config.ctl_fd_ack < 0) {
		words__add(words, "--control=fd:%d", stat_config.ctl_fd);
		return;
	}
	fcntl(stat_config.ctl_fd_ack, F_SETFD, 0);
	words__add(words, "--control=fd:%d,%d", stat_config.ctl_fd, stat_config.ctl_fd_ack);
}

static void add_experiment(struct words *words, const struct target *target)
{
	if (target->system_wide)
		words__add(words, "--all-cpus");
	if (target->cpu_list)
		words__add(words, "--cpu=%s", target->cpu_list);
	if (target->pid)
		words__add(words, "--pid=%s", target->pid);
	else if (target->tid)
		words__add(words, "--tid=%s", target->tid);
	if (target->initial_delay)
		words__add(words, "--delay=%d", target->initial_delay);
	if (stat_config.no_inherit)
		words__add(words, "--no-inherit");
	if (stat_config.all_user)
		words__add(words, "--all-user");
	if (stat_config.all_kernel)
		words__add(words, "--all-kernel");
	if (stat_config.ctl_fd >= 0)
		add_control(words);
}

enum run_end locate__record(struct live *live, const struct sampling *sampling, const char *file,
			    const char * const *argv)
{
	struct words words = {};
	enum run_end end;

	if (verbose <= 0)
		words__add(&words, "--quiet");
	/* The thread that follows BPF programs takes up to a second to end. */
	words__add(&words, "--no-bpf-event");
	add_events(&words, sampling);
	add_experiment(&words, live->command.target);
	*words__next(&words) = NULL;
	/* From 3.12, Python then puts its functions on the stack and names them in a perf map. */
	setenv("PYTHONPERFSUPPORT", "1", /*overwrite=*/0);
	if (live->command.sync)
		sync();
	end = runner__record(live->command.runner, file, (const char * const *)words.items, argv);
	words__exit(&words);
	return end;
}

static bool is_an_output(const struct analysis_session *s, const char *name)
{
	const char *file;

	for (int i = 0; (file = sinks__file(s->options, i)); i++) {
		if (file__same(file, name))
			return true;
	}
	return false;
}

char *locate__new_file(const struct analysis_session *s)
{
	for (int i = 1;; i++) {
		char *name = i == 1 ? must_strdup("perf-locate.data") :
				      must_printf("perf-locate-%d.data", i);
		int fd = -1, err = EEXIST;

		if (!is_an_output(s, name)) {
			fd = open(name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
			err = errno;
		}
		if (fd >= 0) {
			close(fd);
			return name;
		}
		if (err != EEXIST) {
			pr_err("--locate cannot write its recording, %s: %s. Run it from a folder that you can write in.\n",
			       name, strerror(err));
			free(name);
			return NULL;
		}
		free(name);
	}
}
