// SPDX-License-Identifier: GPL-2.0
/*
 * The percentages of Arm's topdown-tool. It has had two layouts:
 *
 *   Backend Bound.... 54.92% slots
 *   | Backend Bound | 54.92 | % |
 *
 * The second is drawn with box characters, which saved__to_plain() has made bars.
 */
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <linux/kernel.h>
#include <linux/string.h>

#include "analysis/saved/line.h"
#include "analysis/saved/shares.h"

/* "CPU Neoverse V2 metrics" */
static bool read_heading(struct saved_parser *parser, const char *line)
{
	struct cpu_model model;
	char core[8], name[32];
	int end = 0;

	if (sscanf(line, "CPU Neoverse %7s metrics%n", core, &end) != 1 || !end)
		return false;
	parser->boundary(parser, SAVED__TABLE_STARTS);
	scnprintf(name, sizeof(name), "neoverse-%s", core);
	if (cpu_model__init(&model, name))
		strlcpy(parser->facts.model, name, sizeof(parser->facts.model));
	return true;
}

bool saved_parser__arm_tool(struct saved_parser *parser, const char *line)
{
	struct saved_row place = SAVED_ROW__INIT;
	char title[SAVED__NODE_LEN], key[SAVED__NODE_LEN], number[16], unit[2];
	double value;

	if (read_heading(parser, line))
		return true;
	if (sscanf(line, "%63[A-Za-z ]%*[.| ]%15[-0-9.,]%*[| ]%1[%]", title, number, unit) != 3 &&
	    sscanf(line, "%63[A-Za-z ]%*[.| ]%15[-0-9.,]%1[%]", title, number, unit) != 3)
		return false;
	value = saved__percentage(parser, number);
	if (isnan(value) || !saved__node_name(key, title, /*synonym=*/false))
		return false;
	parser->facts.arm = true;
	saved_parser__emit_share(parser, &place, key, value);
	return true;
}
