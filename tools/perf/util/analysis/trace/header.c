// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <stdlib.h>
#include <unistd.h>
#include <linux/kernel.h>

#include "analysis/base/alloc.h"
#include "analysis/base/secrets.h"
#include "analysis/trace/header.h"
#include "util/header.h"
#include "util/session.h"

/* What says which machine it was, and what the events are. */
static const int features[] = {
	HEADER_HOSTNAME, HEADER_OSRELEASE, HEADER_VERSION, HEADER_ARCH, HEADER_NRCPUS,
	HEADER_CPUDESC, HEADER_CPUID, HEADER_CMDLINE, HEADER_EVENT_DESC, HEADER_CPU_TOPOLOGY,
	HEADER_PMU_MAPPINGS, HEADER_SAMPLE_TIME, HEADER_HYBRID_TOPOLOGY,
};

/* perf_session__new() would read the kernel's symbols, and a header needs none. */
int recording_header__start(struct evlist *evlist, int fd)
{
	struct perf_session session = { .evlist = evlist };

	return perf_session__write_header(&session, evlist, fd, /*at_exit=*/false) ? -errno : 0;
}

int recording_header__finish(struct evlist *evlist, int fd, off_t start, int argc,
			     const char **argv)
{
	struct perf_session session = { .evlist = evlist };
	struct perf_header *header = &session.header;
	const char **masked = recording_header__mask(argc, argv);
	int err = 0;

	perf_env__init(&header->env);
	if (argc && perf_env__set_cmdline(&header->env, argc, masked))
		out_of_memory();
	for (size_t i = 0; i < ARRAY_SIZE(features); i++)
		perf_header__set_feat(header, features[i]);
	header->data_offset = start;
	header->data_size = lseek(fd, 0, SEEK_END) - start;
	if (perf_session__write_header(&session, evlist, fd, /*at_exit=*/true))
		err = -errno;
	/* perf leaves out a feature that it could not write, and says nothing. */
	else if (!perf_header__has_feat(header, HEADER_EVENT_DESC))
		err = -ENOSPC;
	perf_env__exit(&header->env);
	recording_header__free_words(masked);
	return err;
}

const char **recording_header__mask(int argc, const char **argv)
{
	return (const char **)secrets__mask_words(argc, argv);
}

void recording_header__free_words(const char **words)
{
	for (int i = 0; words && words[i]; i++)
		free((char *)words[i]);
	free(words);
}
