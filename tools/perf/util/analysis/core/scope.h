/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_ANALYSIS_SCOPE_H
#define __PERF_ANALYSIS_SCOPE_H

/* What a result is about: the whole, a part of the machine, or a part of the program. */
enum scope_kind {
	SCOPE__ALL,
	SCOPE__CPU,
	SCOPE__THREAD,
	/* These come with a number of CPUs. */
	SCOPE__CORE,
	SCOPE__CACHE,
	SCOPE__CLUSTER,
	SCOPE__DIE,
	SCOPE__SOCKET,
	SCOPE__NODE,
	/* These are what samples are sorted by. */
	SCOPE__FUNCTION,
	SCOPE__DSO,
	SCOPE__COMM,
	SCOPE__SRCLINE,
	SCOPE__CGROUP,
	SCOPE__TIME,
	SCOPE__REST,	/* those that --td-top folded */
};

/**
 * struct place - A scope, or one of the sources that are added up into it.
 * @name: As printed: "all", "S0-D0-C1", "CPU5", "memcpy".
 * @kind: What it is.
 * @scope: The scope that a source belongs to.
 * @nr_cpus: How many CPUs it covers, or 0 if unknown.
 * @dso: For a function or a line, the file that it is in; else NULL.
 * @samples: How many fell in it, if it is of samples.
 * @size: What those stand for: cycles, nanoseconds, or else the first event that was sampled.
 */
struct place {
	char *name;
	enum scope_kind kind;
	int scope, nr_cpus;
	char *dso;
	long samples;
	double size;
};

/* The key that stat-display.c has for such a scope in JSON. */
const char *scope_kind__name(enum scope_kind kind);

struct place place__whole(void);

#endif /* __PERF_ANALYSIS_SCOPE_H */
