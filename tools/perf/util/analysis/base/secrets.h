/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_ANALYSIS_BASE_SECRETS_H
#define __PERF_ANALYSIS_BASE_SECRETS_H

/*
 * Command lines for files that are made to be sent. What is masked is the value of an option,
 * variable, header or URL parameter whose name says secret, and the credentials of a URL, also
 * inside the script of a shell:
 *
 *	db --password hunter2 API_KEY=abc	db --password *** API_KEY=***
 *	sh -c 'TOKEN=abc db --key abc'		sh -c TOKEN=*** db --key ***
 *
 * Without such a name, only those of a few programs are known, as in "mysql -phunter2".
 */

/* The words on one line, with spaces between them and no quotes added. The caller frees it. */
char *secrets__mask(int argc, const char * const *argv);

/* A copy of the words, for argv_free(). */
char **secrets__mask_words(int argc, const char * const *argv);

/* The same for a line as a shell reads it. The words that hold no secret stay as they are. */
char *secrets__mask_line(const char *line);

#endif /* __PERF_ANALYSIS_BASE_SECRETS_H */
