// SPDX-License-Identifier: GPL-2.0
#include "analysis/record/quota.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <api/fs/fs.h>
#include <linux/kernel.h>
#include <linux/string.h>
#include <linux/time64.h>

#include "analysis/base/alloc.h"
#include "analysis/record/proc.h"

/* A quota may be set on a cgroup that had none. */
#define LOOK_AGAIN_AFTER (250 * NSEC_PER_MSEC)

static u64 read_throttled(const char *path)
{
	char *text, *v1, *v2;
	size_t size;
	u64 ns = 0;

	if (filename__read_str(path, &text, &size))
		return 0;
	v1 = strstr(text, "\nthrottled_time ");
	v2 = strstr(text, "\nthrottled_usec ");
	if (v1)
		ns = strtoull(strchr(v1, ' '), NULL, 10);
	else if (v2)
		ns = strtoull(strchr(v2, ' '), NULL, 10) * NSEC_PER_USEC;
	free(text);
	return ns;
}

/* No quota is "-1" in v1, and "max" in v2. */
static bool has_quota(const char *folder)
{
	static const char * const files[] = { "cpu.max", "cpu.cfs_quota_us" };
	char path[PATH_MAX];
	int quota = 0;

	for (size_t i = 0; i < ARRAY_SIZE(files) && quota <= 0; i++) {
		scnprintf(path, sizeof(path), "%s/%s", folder, files[i]);
		filename__read_int(path, &quota);
	}
	return quota > 0;
}

/* Lines are "ID:CONTROLLERS:PATH". If none of v1 has "cpu", it is v2's, which lists none. */
static const char *find_cgroup(char *text)
{
	const char *unified = NULL;
	char *line, *name;

	while ((line = strsep(&text, "\n"))) {
		char *controllers;

		strsep(&line, ":");
		controllers = strsep(&line, ":");
		if (line && !*controllers)
			unified = line;
		while (line && (name = strsep(&controllers, ","))) {
			if (!strcmp(name, "cpu"))
				return line;
		}
	}
	return unified;
}

/* In a container, the mount may be of the cgroup itself: the way up then ends there. */
static void add_levels(struct quota *quota, const char *cgroup)
{
	char mount[PATH_MAX], *folder, *slash;

	if (cgroupfs_find_mountpoint(mount, sizeof(mount), "cpu"))
		return;
	folder = must_printf("%s%s", mount, strcmp(cgroup, "/") ? cgroup : "");
	do {
		if (quota->nr_levels < QUOTA__MAX_LEVELS && has_quota(folder)) {
			char *stat = must_printf("%s/cpu.stat", folder);

			quota->levels[quota->nr_levels].stat = stat;
			quota->levels[quota->nr_levels++].throttled = read_throttled(stat);
		}
		slash = strrchr(folder + strlen(mount), '/');
		if (slash)
			*slash = '\0';
	} while (slash);
	free(folder);
}

void quota__follow(struct quota *quota, int pid, int tid)
{
	u64 now = proc__now();
	const char *cgroup;
	char text[4096];

	if (!proc__read(pid, tid, "cgroup", text, sizeof(text)))
		return;
	cgroup = find_cgroup(text);
	if (!cgroup)
		return;
	if (quota->cgroup && !strcmp(quota->cgroup, cgroup) &&
	    (quota->nr_levels || now - quota->found_at < LOOK_AGAIN_AFTER))
		return;
	quota__exit(quota);
	quota->cgroup = must_strdup(cgroup);
	quota->found_at = now;
	add_levels(quota, cgroup);
}

u64 quota__throttled(struct quota *quota)
{
	u64 most = 0;

	for (int i = 0; i < quota->nr_levels; i++) {
		u64 throttled = read_throttled(quota->levels[i].stat);

		if (throttled <= quota->levels[i].throttled)
			continue;
		most = max(most, throttled - quota->levels[i].throttled);
		quota->levels[i].throttled = throttled;
	}
	return most;
}

void quota__exit(struct quota *quota)
{
	while (quota->nr_levels)
		free(quota->levels[--quota->nr_levels].stat);
	free(quota->cgroup);
	quota->cgroup = NULL;
}
