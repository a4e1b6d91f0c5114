// SPDX-License-Identifier: GPL-2.0
/* Opening a recording for a command that has no session of its own. */
#include <errno.h>
#include <linux/err.h>
#include <linux/kernel.h>

#include "addr_location.h"
#include "analysis/base/alloc.h"
#include "analysis/profile/reader.h"
#include "callchain.h"
#include "data.h"
#include "event.h"
#include "header.h"
#include "symbol.h"
#include "tool.h"
#include "util/auxtrace.h"
#include "util/session.h"

struct recording_file {
	struct perf_tool tool;
	struct perf_data data;
	struct itrace_synth_opts itrace;
	struct recording *rec;
};

static int process_read(const struct perf_tool *tool, union perf_event *event,
			struct perf_sample *sample, struct machine *machine __maybe_unused)
{
	recording__see(container_of(tool, struct recording_file, tool)->rec, event, sample);
	return 0;
}

static int process_sample(const struct perf_tool *tool, union perf_event *event,
			  struct perf_sample *sample, struct machine *machine)
{
	struct recording *rec = container_of(tool, struct recording_file, tool)->rec;
	struct addr_location al;
	int err;

	recording__see(rec, event, sample);
	if (rec->reader->trace)
		return 0;
	addr_location__init(&al);
	err = machine__resolve(machine, &al, sample);
	if (!err)
		err = recording__add(rec, sample, &al);
	addr_location__exit(&al);
	return err;
}

static void init_tool(struct perf_tool *tool)
{
	perf_tool__init(tool, /*ordered_events=*/true);
	tool->sample = process_sample;
	tool->read = process_read;
	tool->mmap = perf_event__process_mmap;
	tool->mmap2 = perf_event__process_mmap2;
	tool->comm = perf_event__process_comm;
	tool->namespaces = perf_event__process_namespaces;
	tool->cgroup = perf_event__process_cgroup;
	tool->exit = perf_event__process_exit;
	tool->fork = perf_event__process_fork;
	tool->attr = perf_event__process_attr;
	tool->event_update = perf_event__process_event_update;
	tool->feature = perf_event__process_feature;
	tool->build_id = perf_event__process_build_id;
	tool->id_index = perf_event__process_id_index;
	tool->ordering_requires_timestamps = true;
	/* What was lost is a finding of the view. */
	tool->no_warn = true;
}

int recording__read(struct recording *rec, const char *path)
{
	struct recording_file *file = must_alloc(1, sizeof(*file));
	struct perf_session *session;

	rec->file = file;
	file->rec = rec;
	file->data = (struct perf_data){
		.path = path, .mode = PERF_DATA_MODE_READ, .force = symbol_conf.force,
	};
	init_tool(&file->tool);
	session = perf_session__new(&file->data, &file->tool);
	if (IS_ERR(session))
		return PTR_ERR(session);
	session->itrace_synth_opts = &file->itrace;
	recording__start(rec, session);
	if (zstd_init(&session->zstd_data, 0) < 0 || symbol__init(perf_session__env(session)) < 0)
		return -EINVAL;
	return perf_session__process_events(session) ?: recording__finish(rec);
}

void recording_file__delete(struct recording_file *file)
{
	if (file && file->rec->session) {
		/* The last chain that was resolved holds on to the session's threads and maps. */
		struct callchain_cursor *cursor = get_tls_callchain_cursor();

		if (cursor)
			callchain_cursor_reset(cursor);
		zstd_fini(&file->rec->session->zstd_data);
		perf_session__delete(file->rec->session);
	}
	free(file);
}
