// SPDX-License-Identifier: GPL-2.0
#include "analysis/base/alloc.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "ui/ui.h"

/* What die() exits with in libsubcmd and git. 'git bisect run' stops at it, and does not guess. */
#define EXIT_FATAL 128

void out_of_memory(void)
{
	if (use_browser > 0)
		exit_browser(/*wait_for_ok=*/false);
	fputs("perf: out of memory\n", stderr);
	exit(EXIT_FATAL);
}

static void *checked(void *memory)
{
	if (!memory)
		out_of_memory();
	return memory;
}

void *must_alloc(size_t nr, size_t size)
{
	return checked(calloc(nr ?: 1, size));
}

char *must_strdup(const char *text)
{
	return checked(strdup(text));
}

char *must_printf(const char *format, ...)
{
	va_list args;
	char *text;

	va_start(args, format);
	if (vasprintf(&text, format, args) < 0)
		text = NULL;
	va_end(args);
	return checked(text);
}

FILE *must_memstream(char **text, size_t *size)
{
	return checked(open_memstream(text, size));
}

/* The capacity is implied: the next power of two. */
void *array__make_room(void *array, size_t nr, size_t size)
{
	if (!(nr & (nr - 1)))
		array = checked(realloc(array, (nr ? 2 * nr : 1) * size));
	memset((char *)array + nr * size, 0, size);
	return array;
}
