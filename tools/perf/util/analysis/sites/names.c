// SPDX-License-Identifier: GPL-2.0
/* What a reader is told that a site is called, and how it is reached. */
#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

#include "analysis/base/names.h"
#include "analysis/sites/sites.h"
#include "analysis/symbols/owner.h"
#include "analysis/symbols/stacks.h"
#include "strbuf.h"

static void add_function(struct strbuf *text, const char *before, const char *name)
{
	char *shown = symbol_name__shorten(name);

	strbuf_addf(text, "%s%s", text->len ? before : "", shown);
	free(shown);
}

char *site__name(const struct site *site)
{
	const struct frame *frame = site->frame;
	struct strbuf text = STRBUF_INIT;
	char cwd[PATH_MAX];

	if (!getcwd(cwd, sizeof(cwd)))
		*cwd = '\0';
	if (!site->own && site->why == WHY__GARBAGE_COLLECTION) {
		strbuf_addstr(&text, "(the garbage collector)");
	} else if (!frame) {
		strbuf_addstr(&text, "(no sample)");
	} else {
		if (site->own && frame->file)
			strbuf_addstr(&text, path__below(frame->file, cwd));
		if (site->own && frame->line)
			strbuf_addf(&text, ":%d", frame->line);
		add_function(&text, " in ", frame->function ?: "(no symbol)");
		if (!(site->own && frame->file) && frame->module->kind != MODULE__JIT)
			strbuf_addf(&text, " [%s]", frame->module->name);
	}
	return strbuf_detach(&text, NULL);
}

char *site__route(const struct site *site)
{
	const struct frame *frame = site->frame, *leaf = site->leaf;
	struct strbuf text = STRBUF_INIT;

	if (!site->callers[0] && !site->callee)
		return NULL;
	for (int i = SITE__CALLERS - 1; i >= 0; i--) {
		if (site->callers[i])
			add_function(&text, " > ", site->callers[i]);
	}
	add_function(&text, " > ", frame__name(frame));
	if (!site->callee)
		return strbuf_detach(&text, NULL);

	add_function(&text, " > ", site->callee);
	if (site->indirect)
		strbuf_addstr(&text, " > ...");
	if (frame__name(leaf) != site->callee)
		add_function(&text, " > ", frame__name(leaf));
	if (leaf->function && leaf->module != frame->module && leaf->module->kind == MODULE__FILE)
		strbuf_addf(&text, " [%s]", leaf->module->name);
	return strbuf_detach(&text, NULL);
}
