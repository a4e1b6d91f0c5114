/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_CMD_BROWSE_ANNOTATE_H
#define __PERF_CMD_BROWSE_ANNOTATE_H

#include <linux/types.h>

#include "cmd/browse/state.h"

struct annotated_source;
struct map;
struct symbol;

/* Top-down in an annotation: a heading with shares, and a column for the bottleneck. */

/**
 * struct sampled_address - The samples at one address of a function.
 * @offset: From the start of the function.
 * @weights: The samples.
 * @blamed: The offset of the instruction that they are charged to.
 * @note: What to say of that instruction, or NULL.
 */
struct sampled_address {
	u64 offset;
	struct hist_weights *weights;
	u64 blamed;
	const char *note;
};

/**
 * struct sampled_function - Those of a function.
 * @sym: The function.
 * @map: One of its mappings.
 * @addresses: In the order of their offsets.
 * @nr: How many.
 */
struct sampled_function {
	struct symbol *sym;
	struct map *map;
	struct sampled_address *addresses;
	int nr;
};

/* Keep a sample at @addr in @sym. Call it with the lock held. 0 or -ENOMEM. */
int browse__add_address(struct map *map, struct symbol *sym, u64 addr, int kind, double period);
void browse__forget_addresses(void);

/* For annotate_opts.add_column. */
void browse__annotate(struct symbol *sym);

/* Write a table of the shares of a function, and of its loops and lines with enough samples. */
void sampled_function__print_shares(struct sampled_function *f, struct annotated_source *src,
				    FILE *out);

#endif /* __PERF_CMD_BROWSE_ANNOTATE_H */
