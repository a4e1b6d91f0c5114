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
 * A secret that has no such name, as in "mysql -phunter2", cannot be told from any other word.
 */

/* The words on one line, with spaces between them and no quotes added. The caller frees it. */
char *secrets__mask(int argc, const char * const *argv);

/* One of them, given the one before it or "". */
char *secrets__mask_word(const char *before, const char *word);

/* The same for a line as a shell reads it. The words that hold no secret stay as they are. */
char *secrets__mask_line(const char *line);

#endif /* __PERF_ANALYSIS_BASE_SECRETS_H */
