// SPDX-License-Identifier: GPL-2.0
#include "user-env.h"

#include <stdbool.h>
#include <stdlib.h>
#include <linux/kernel.h>

static const char * const names[] = { "DEBUGINFOD_URLS", "PATH", "PERF_BUILDID_DIR", "PREFIX" };

/* These point into the environment that the process started with, which setenv() leaves alone. */
static const char *values[ARRAY_SIZE(names)];
static bool saved;

void user_env__save(void)
{
	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		values[i] = getenv(names[i]);
	saved = true;
}

void user_env__restore(void)
{
	for (size_t i = 0; saved && i < ARRAY_SIZE(names); i++) {
		if (values[i])
			setenv(names[i], values[i], /*overwrite=*/1);
		else
			unsetenv(names[i]);
	}
}
