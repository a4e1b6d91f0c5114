// SPDX-License-Identifier: GPL-2.0
/* A libFuzzer target: any bytes, as a saved file, through the readers and the whole analysis. */
#include <sys/mman.h>
#include <unistd.h>

#include "analysis/core/result.h"
#include "analysis/print/print.h"
#include "analysis/saved/source.h"
#include "analysis/tree/view.h"

int LLVMFuzzerTestOneInput(const __u8 *data, size_t size);

static struct printer printer = { .sep = "," };

static int print_round(struct reader *reader, struct view *view)
{
	printer.layout = view->topdown ? LAYOUT__TREE : LAYOUT__COUNTS;
	printer__view(&printer, view);
	return 0;
}

int LLVMFuzzerTestOneInput(const __u8 *data, size_t size)
{
	static const enum aggr_mode modes[] = { AGGR_UNSET, AGGR_GLOBAL, AGGR_CORE, AGGR_SOCKET };
	/* The length chooses the options, so that any saved file will do as a seed. */
	struct reader reader = {
		.request = { .topdown = size % 5 < 2, .level = 1, .shadows = true },
		.tally = size % 11 < 3,
		.round = print_round,
		.result = print_round,
	};
	struct saved_source saved = {
		.name = "input",
		.aggr_mode = size % 7 < 4 ? modes[size % 7] : AGGR_UNSET,
	};
	int fd = memfd_create("input", 0);
	FILE *out = printer.out ?: fopen("/dev/null", "w");
	struct view view = {};

	if (pwrite(fd, data, size, 0) != size)
		__builtin_trap();
	/* Inferring the model tries them all, which is too slow to do for every input. */
	if (size % 64)
		cpu_model__init(&saved.model, size % 2 ? "skylake" : "alderlake");
	printer = (struct printer){ .out = out, .sep = ",", .format = size % 3 };
	saved_source__open(&saved, fd, &reader);
	if (!source__read(&saved.source, &reader, &view) && view.result && reader.tally) {
		view__total(&view);
		print_round(&reader, &view);
	}
	view__exit(&view);
	printer__exit(&printer);
	saved_source__close(&saved);
	close(fd);
	return 0;
}
