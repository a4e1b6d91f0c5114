// SPDX-License-Identifier: GPL-2.0
#include "topdown-additions.h"

const struct topdown_addition * const topdown_additions[] = {
	topdown_arm,
	topdown_intel,
	NULL,
};

const struct topdown_synonym topdown_synonyms[] = {
	{ "retired_fraction", "retiring" },
	{ "slots_lost_misspeculation_fraction", "bad_speculation" },
	{ NULL, NULL },
};
