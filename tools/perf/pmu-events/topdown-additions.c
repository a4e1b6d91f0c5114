// SPDX-License-Identifier: GPL-2.0
#include "topdown-additions.h"

const struct topdown_addition * const topdown_additions[] = {
	topdown_arm,
	topdown_intel,
	topdown_stalls,
	topdown_second_stage,
	NULL,
};

const struct topdown_synonym topdown_synonyms[] = {
	{ "retired_fraction", "retiring" },
	{ "slots_lost_misspeculation_fraction", "bad_speculation" },
	{ "frontend_stalled", "frontend_bound" },
	{ "backend_stalled", "backend_bound" },
	{ NULL, NULL },
};
