/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_CMD_OPTIONS_CMDLINE_H
#define __PERF_CMD_OPTIONS_CMDLINE_H

struct command;
struct option;

/* Find the options and the workload in a command line of perf @name, whose table is @options. */
void command__from_words(struct command *command, int argc, const char * const *argv,
			 const char *name, const struct option *options);

/* The same, but @take gets each long name and value. Returns where the workload starts. */
int cmdline__read(int argc, const char * const *argv, const char *name,
		  const struct option *options,
		  void (*take)(void *data, const char *name, const char *value), void *data);

/* The long names of the typed options, each before a ';'; or NULL. The caller frees it. */
char *cmdline__option_names(int argc, const char * const *argv, const struct option *options);

#endif /* __PERF_CMD_OPTIONS_CMDLINE_H */
