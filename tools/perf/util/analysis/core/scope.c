// SPDX-License-Identifier: GPL-2.0
#include "analysis/core/scope.h"

#include "analysis/base/alloc.h"

const char *scope_kind__name(enum scope_kind kind)
{
	static const char * const names[] = {
		"all", "cpu", "thread", "core", "cache", "cluster", "die", "socket", "node",
		"function", "dso", "comm", "srcline", "cgroup", "time", "rest",
	};

	return names[kind];
}

struct place place__whole(void)
{
	return (struct place){ .name = must_strdup(scope_kind__name(SCOPE__ALL)) };
}
