/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_ANALYSIS_ALLOC_H
#define __PERF_ANALYSIS_ALLOC_H

#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <linux/compiler.h>

/* Half a result is of no use. This restores the terminal, says so, and ends the command. */
void __noreturn out_of_memory(void);

/* These call that, and never return NULL. */
void *must_alloc(size_t nr, size_t size);
char *must_strdup(const char *text);
char *must_printf(const char *format, ...) __printf(1, 2);
FILE *must_memstream(char **text, size_t *size);
void *array__make_room(void *array, size_t nr, size_t size);

/* Add a zeroed element to @array, which has @nr, and return its address. */
#define array__add(array, nr) ({						\
	__auto_type __array = &(array);						\
	int __at = (nr)++;							\
										\
	*__array = array__make_room(*__array, __at, sizeof(**__array));		\
	*__array + __at;							\
})

#endif /* __PERF_ANALYSIS_ALLOC_H */
