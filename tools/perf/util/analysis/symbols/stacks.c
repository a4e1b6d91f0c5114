// SPDX-License-Identifier: GPL-2.0
#include "analysis/symbols/binary.h"
#include <limits.h>
#include <string.h>
#include <unistd.h>
#include "analysis/base/alloc.h"
#include "analysis/base/index.h"
#include "analysis/base/strings.h"
#include "dso.h"
#include "map.h"
#include "symbol.h"

#define CUT_NAME	"[stack cut]"

/* Recursion makes new stacks without end. From this depth or number on, its repeats are dropped. */
#define PLAIN_DEPTH	128
#define PLAIN_STACKS	500000
/* And from these on, a stack is cut. */
#define MAX_DEPTH	256
#define MAX_STACKS	2000000

struct stack {
	int parent, frame;
	bool is_cut;
	u16 depth;
};

/* A frame that came with its names has its @function here: a line of a script may have two. */
struct known_frame {
	u64 address;
	const struct module *module;
	const char *function;
	struct kept_frame *kept;
};

struct stacks {
	enum lines lines;
	const char *cwd;
	struct strings strings;
	struct binary **binaries;
	struct known_frame *frames;
	struct stack *all;
	int nr_binaries, nr_frames, nr;
	struct index frame_index, index;
};

struct stacks *stacks__new(enum lines lines)
{
	struct stacks *stacks = must_alloc(1, sizeof(*stacks));
	struct stack empty = { .frame = -1 };
	char cwd[PATH_MAX];

	symbol__elf_init();
	stacks->lines = lines;
	stacks->cwd = stacks__string(stacks, getcwd(cwd, sizeof(cwd)) ?: "/");
	index__findnew(&stacks->index, stacks->all, stacks->nr, &empty, is_cut);
	return stacks;
}

void stacks__delete(struct stacks *stacks)
{
	if (!stacks)
		return;
	for (int i = 0; i < stacks->nr_frames; i++) {
		for (struct kept_frame *kept = stacks->frames[i].kept, *outer; kept; kept = outer) {
			outer = kept_frame_of(kept->frame.outer);
			free(kept);
		}
	}
	for (int i = 0; i < stacks->nr_binaries; i++)
		binary__delete(stacks->binaries[i]);
	index__exit(&stacks->frame_index);
	index__exit(&stacks->index);
	strings__exit(&stacks->strings);
	free(stacks->binaries);
	free(stacks->frames);
	free(stacks->all);
	free(stacks);
}

const char *stacks__string(struct stacks *stacks, const char *text)
{
	return strings__add(&stacks->strings, text);
}

const char *stacks__cwd(const struct stacks *stacks)
{
	return stacks->cwd;
}

const struct module *stacks__add_module(struct stacks *stacks, const struct module *like)
{
	const char *path = stacks__string(stacks, like->path ?: like->name ?: "[unknown]");
	const struct build_id *id = &like->build_id;
	struct binary *binary;
	struct module *module;
	char *label;

	for (int i = 0; i < stacks->nr_binaries; i++) {
		module = &stacks->binaries[i]->module;
		if (module->path == path && module->kind == like->kind &&
		    module->mtime == like->mtime && module->build_id.size == id->size &&
		    !memcmp(module->build_id.data, id->data, id->size))
			return module;
	}
	binary = must_alloc(1, sizeof(*binary));
	*binary = (struct binary){ .module = *like, .stacks = stacks, .fd = -1 };
	binary->word = sizeof(long);
	module = &binary->module;
	module->path = path;
	module->name = stacks__string(stacks, like->name ?: path);
	label = must_printf(*module->name == '[' ? "%s" : "[%s]", module->name);
	module->label = stacks__string(stacks, label);
	free(label);
	module->number = stacks->nr_binaries;
	*array__add(stacks->binaries, stacks->nr_binaries) = binary;
	return module;
}

const struct module *stacks__module_of_map(struct stacks *stacks, struct map *map)
{
	static const struct module none = { .kind = MODULE__NONE, .owner = OWNER__RUNTIME };
	const struct dso *dso = map ? map__dso(map) : NULL;

	if (!dso)
		return stacks__add_module(stacks, &none);
	for (int i = 0; i < stacks->nr_binaries; i++) {
		if (RC_CHK_EQUAL(stacks->binaries[i]->dso, dso))
			return &stacks->binaries[i]->module;
	}
	return &binary__of_map(stacks, map)->module;
}

int stacks__nr_modules(const struct stacks *stacks)
{
	return stacks->nr_binaries;
}

const struct module *stacks__module(const struct stacks *stacks, int number)
{
	return &stacks->binaries[number]->module;
}

static struct kept_frame *copy_frame(struct stacks *stacks, const struct frame *frame)
{
	struct kept_frame *kept = must_alloc(1, sizeof(*kept));

	kept->frame = *frame;
	kept->frame.function = stacks__string(stacks, frame->function);
	kept->frame.symbol = stacks__string(stacks, frame->symbol);
	kept->frame.file = stacks__string(stacks, frame->file);
	kept->frame.evidence = stacks__string(stacks, frame->evidence);
	if (frame->outer)
		kept->frame.outer = &copy_frame(stacks, frame->outer)->frame;
	return kept;
}

static int add(struct stacks *stacks, int parent, const struct frame *frame, bool is_named)
{
	struct known_frame known = {
		frame->address, frame->module, stacks__string(stacks, frame->function), NULL
	};
	struct stack stack = {};
	int plain = stacks->nr < PLAIN_STACKS ? PLAIN_DEPTH : 0;

	stack.frame = index__findnew(&stacks->frame_index, stacks->frames, stacks->nr_frames,
				     &known, kept);
	if (!stacks->frames[stack.frame].kept) {
		struct kept_frame *kept = copy_frame(stacks, frame);
		struct binary *binary = binary_of(frame->module);

		stacks->frames[stack.frame].kept = kept;
		if (!is_named)
			*array__add(binary->unnamed, binary->nr_unnamed) =
				(struct unnamed_frame){ frame->address, &kept->frame };
	}
	/* Every call in the stack that is left did happen. */
	for (int at = parent; stacks->all[at].depth > plain; at = stacks->all[at].parent) {
		if (stacks->all[at].frame == stack.frame)
			return at;
	}
	if (parent && (stacks->all[parent].depth >= MAX_DEPTH || stacks->nr >= MAX_STACKS))
		parent = stacks__add_cut(stacks);

	stack.parent = parent;
	stack.depth = stacks->all[parent].depth + 1;
	stack.is_cut = stacks->all[parent].is_cut ||
		       (known.function && !strcmp(known.function, CUT_NAME));
	if (parent)
		kept_frame_of(stacks__frame(stacks, parent))->is_caller = true;
	return index__findnew(&stacks->index, stacks->all, stacks->nr, &stack, is_cut);
}

int stacks__add(struct stacks *stacks, int parent, const struct module *module, u64 address)
{
	struct frame frame = { .module = module, .address = address, .owner = module->owner };

	return add(stacks, parent, &frame, /*is_named=*/false);
}

int stacks__add_frame(struct stacks *stacks, int parent, const struct frame *frame)
{
	return add(stacks, parent, frame, /*is_named=*/true);
}

int stacks__add_cut(struct stacks *stacks)
{
	struct frame cut = {
		.module = stacks__module_of_map(stacks, NULL),
		.function = CUT_NAME,
		.symbol = CUT_NAME,
		.owner = OWNER__RUNTIME,
	};

	return stacks__add_frame(stacks, 0, &cut);
}

void stacks__name(struct stacks *stacks)
{
	for (int i = 0; i < stacks->nr_binaries; i++) {
		if (stacks->binaries[i]->nr_unnamed)
			binary__name_frames(stacks->binaries[i], stacks->lines);
	}
}

int stacks__nr(const struct stacks *stacks)
{
	return stacks->nr;
}

int stacks__parent(const struct stacks *stacks, int stack)
{
	return stacks->all[stack].parent;
}

struct frame *stacks__frame(const struct stacks *stacks, int stack)
{
	return stack ? &stacks->frames[stacks->all[stack].frame].kept->frame : NULL;
}

struct frame_cursor stacks__cursor(const struct stacks *stacks, int stack)
{
	return (struct frame_cursor){ stacks, stack, stacks__frame(stacks, stack) };
}

void frame_cursor__next(struct frame_cursor *cursor)
{
	cursor->frame = cursor->frame->outer;
	if (!cursor->frame)
		*cursor = stacks__cursor(cursor->stacks,
					 stacks__parent(cursor->stacks, cursor->stack));
}

bool stacks__is_cut(const struct stacks *stacks, int stack)
{
	return stacks->all[stack].is_cut;
}

const char *frame__name(const struct frame *frame)
{
	return frame->function ?: frame->module->label;
}

const char *frame__symbol(const struct frame *frame)
{
	return frame->symbol ?: frame->module->label;
}
