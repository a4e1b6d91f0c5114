// SPDX-License-Identifier: GPL-2.0
/*
 * Preloaded into perf, this refuses one allocation: the first that the Nth place in the analysis
 * asks for. $STARVE is "N FROM TO", and the last two are where the code of alloc.c is in perf.
 * Once there is a file named "famine", it refuses all that they ask for.
 */
#include <dlfcn.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <sys/auxv.h>

#define MAX_PLACES 4096

void *__libc_calloc(size_t nr, size_t size);
void *__libc_realloc(void *old, size_t size);

static unsigned long from, to;
static int victim;

static void __attribute__((constructor)) start(void)
{
	Dl_info perf;

	if (sscanf(getenv("STARVE") ?: "", "%d %lu %lu", &victim, &from, &to) != 3 ||
	    !dladdr((void *)getauxval(AT_ENTRY), &perf))
		return;
	from += (unsigned long)perf.dli_fbase;
	to += (unsigned long)perf.dli_fbase;
	unsetenv("STARVE");
}

/* A frame starts with a pointer to its caller's, and then has its return address. */
static bool refuses(void **frame)
{
	static void *places[MAX_PLACES];
	static int nr;
	void *place;

	if ((unsigned long)frame[1] < from || (unsigned long)frame[1] >= to)
		return false;
	if (!access("famine", F_OK))
		return true;
	place = ((void **)frame[0])[1];
	for (int i = 0; i < nr; i++) {
		if (places[i] == place)
			return false;
	}
	places[nr++] = place;
	if (nr != victim)
		return false;
	close(creat("starved", 0644));
	return true;
}

void *calloc(size_t nr, size_t size)
{
	return refuses(__builtin_frame_address(0)) ? NULL : __libc_calloc(nr, size);
}

void *realloc(void *old, size_t size)
{
	return refuses(__builtin_frame_address(0)) ? NULL : __libc_realloc(old, size);
}

char *strdup(const char *text)
{
	return refuses(__builtin_frame_address(0)) ? NULL : strndup(text, strlen(text));
}

int __vasprintf_chk(char **text, int flag, const char *format, va_list args)
{
	return refuses(__builtin_frame_address(0)) ? -1 : vasprintf(text, format, args);
}
