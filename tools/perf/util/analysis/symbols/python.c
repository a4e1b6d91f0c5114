// SPDX-License-Identifier: GPL-2.0
/* The frames of CPython 3.11 and later, with 64-bit pointers, from the memory of a live process. */
#include "analysis/symbols/walk.h"
#include <errno.h>
#include <limits.h>
#include <string.h>
#include <unistd.h>
#include <linux/kernel.h>
#include "analysis/base/alloc.h"
#include "analysis/symbols/owner.h"
#include "util/util.h"

#define MAX_FRAMES		2048
#define MAX_THREADS		4096
#define MAX_TABLE_SIZE		(4 << 20)
/* A frame may be popped and its place used again while it is read. */
#define NR_TRIES		8

/* The same in all versions: of PyVarObject, PyBytesObject and PyASCIIObject. */
#define OBJECT_SIZE		16
#define BYTES_DATA		32
#define STRING_STATE		32
/* A frame with an owner from this on is no call: it marks where C has entered the evaluator. */
#define OWNED_BY_C		3
#define OWNED_BY_GENERATOR	1
/* Of _Py_DebugOffsets. */
#define DEBUG_FREE_THREADED	16

enum field {
	RUNTIME_INTERPRETERS, INTERPRETER_NEXT, INTERPRETER_THREADS, INTERPRETER_GC, GC_COLLECTING,
	THREAD_NEXT, THREAD_ID, THREAD_FRAME,
	FRAME_PREVIOUS, FRAME_CODE, FRAME_INSTRUCTION, FRAME_OWNER,
	CODE_FILE, CODE_NAME, CODE_TABLE, CODE_FIRST_LINE, CODE_BYTES, ASCII_DATA,
	NR_DESCRIBED,
	/* Before 3.13, THREAD_FRAME is a _PyCFrame: 1 more than the frame's offset in that. */
	C_FRAME = NR_DESCRIBED,
	/* What a PyCompactUnicodeObject has more than a PyASCIIObject. */
	COMPACT_MORE,
	NR_FIELDS,
};

/*
 * From offsetof() with each version's Include/internal. With @is_described, these are the places
 * in _Py_DebugOffsets that have the offsets: that structure itself changes with each version.
 */
static const struct layout {
	int minor;
	bool is_described;
	u16 fields[NR_FIELDS];
} layouts[] = {
	{ 11, false, { 40, 0, 16, 648, 200,  8, 160, 56,  48, 32, 56, 69,
		       112, 128, 136, 72, 184, 48,  9, 24 } },
	{ 12, false, { 40, 0, 72, 112, 200,  8, 144, 56,  8, 0, 56, 70,
		       112, 128, 136, 68, 192, 40,  1, 16 } },
	{ 13, true,  { 40, 64, 72, 80, 576,  168, 200, 184,  232, 240, 248, 264,
		       280, 296, 304, 312, 344, 560,  0, 16 } },
	{ 14, true,  { 40, 64, 72, 88, 656,  192, 224, 208,  256, 264, 272, 288,
		       320, 336, 344, 352, 384, 640,  0, 16 } },
};

/* A code object. Its address may be used again, but hardly with all that comes before @module. */
struct python_code {
	u64 address, file, name, table, size, first_line;
	const struct module *module;
	const char *function;
	u8 *lines;
	size_t lines_size;
};

static bool set_layout(struct walk *walk, u64 state, u32 version)
{
	const struct layout *layout = layouts;

	while (version >> 16 != (3U << 8 | layout->minor)) {
		if (++layout == layouts + ARRAY_SIZE(layouts))
			return false;
	}
	/* Each thread of such a build has its own copy of the bytecode. */
	if (layout->minor >= 14 && walk__word(walk, state + DEBUG_FREE_THREADED))
		return false;
	for (int i = 0; i < NR_FIELDS; i++) {
		u32 *field = &walk->process->runtime.fields[i];

		*field = layout->fields[i];
		if (layout->is_described && i < NR_DESCRIBED)
			*field = walk__word(walk, state + *field);
	}
	return true;
}

/* The program may be a stub that loads libpython. */
static void try_interpreter(struct walk *walk, const struct code_range *range)
{
	struct process *process = walk->process;
	u64 size = 0, version, state, first;
	u64 evaluator = code_range__symbol(range, "_PyEval_EvalFrameDefault", &size);

	if (!evaluator) {
		if (code_range__symbol(range, "PyEval_EvalFrameEx", NULL))
			range->binary->module.lacks = LACK__VERSION;
		return;
	}
	state = code_range__symbol(range, "_PyRuntime", &process->runtime.state_size);
	version = code_range__symbol(range, "Py_Version", NULL);
	if (version) {
		version = walk__word(walk, version);
		/* Its memory may not be read, or the loader has yet to map all of it. */
		if (!version || !walk__read(walk, state, &first, sizeof(first))) {
			process->runtime.tried = errno == EPERM;
			return;
		}
	}
	if (range->binary->word != sizeof(u64) || !set_layout(walk, state, version)) {
		range->binary->module.lacks = LACK__VERSION;
		return;
	}
	process->runtime.binary = range->binary;
	process->runtime.state = state;
	process->runtime.start = evaluator;
	process->runtime.end = evaluator + size;
}

bool python__is_ready(struct walk *walk)
{
	struct process *process = walk->process;

	if (process->language != LANGUAGE__PYTHON)
		return false;
	if (process->runtime.tried)
		return process->runtime.binary;
	process->runtime.tried = true;
	for (int i = 0; i < process->nr_ranges && !process->runtime.binary; i++) {
		if (process->ranges[i].binary->module.language == LANGUAGE__PYTHON)
			try_interpreter(walk, &process->ranges[i]);
	}
	return process->runtime.binary;
}

/* Its cold part, and the handlers that it jumps to, are known by the call that led there. */
static bool is_evaluator(struct walk *walk, const struct step *step, const struct step *caller)
{
	struct step evaluator = { .ip = walk->process->runtime.start };

	if (step->binary != walk->process->runtime.binary)
		return false;
	if (step->ip >= evaluator.ip && step->ip < walk->process->runtime.end)
		return true;
	return walk__locate(walk, &evaluator) &&
	       calls__judge(walk, caller, &evaluator) == CALL__CERTAIN;
}

int python__steps_below(struct walk *walk)
{
	struct step *steps = walk->steps;

	for (int nr = 0; python__is_ready(walk) && nr < MAX_STEPS - 2; nr++) {
		enum outcome outcome = walk__step_out(walk, &steps[nr], &steps[nr + 1]);

		if (outcome == OUTCOME__OUTERMOST)
			break;
		if (outcome == OUTCOME__LOST) {
			/* What was unwound is all below the evaluator, wherever that is. */
			steps[nr + 1] = (struct step){};
			steps[nr + 2].sp = ~0ULL;
			return nr + 1;
		}
		if (is_evaluator(walk, &steps[nr], &steps[nr + 1]))
			return nr;
	}
	return -1;
}

/* It is a member of _PyRuntime, or of the main interpreter in that. Other locks are allocated. */
bool python__is_gil(const struct process *process, u64 address)
{
	return address - process->runtime.state < process->runtime.state_size;
}

/* Append a character as UTF-8. Python keeps the bytes of a path that are not as lone surrogates. */
static char *put_character(char *to, u32 code)
{
	int more = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);

	if (!more || (code >= 0xdc80 && code <= 0xdcff)) {
		*to++ = code;
		return to;
	}
	*to++ = 0xff80 >> more | code >> 6 * more;
	while (more--)
		*to++ = 0x80 | (code >> 6 * more & 0x3f);
	return to;
}

static bool read_string(struct walk *walk, u64 string, char *text, size_t room)
{
	const u32 *fields = walk->process->runtime.fields;
	u64 length = walk__word(walk, string + OBJECT_SIZE), data = string + fields[ASCII_DATA];
	/* Its bit fields are interned:2, kind:3, compact:1 and ascii:1. */
	u32 state = walk__word(walk, string + STRING_STATE);
	u32 width = state >> 2 & 7;

	if (!(state & 1 << 5) || (width != 1 && width != 2 && width != 4) || length >= room / 4)
		return false;
	if (!(state & 1 << 6))
		data += fields[COMPACT_MORE];
	for (u64 i = 0; i < length; i++) {
		u32 code = 0;

		if (!walk__read(walk, data + i * width, &code, width))
			return false;
		text = put_character(text, code);
	}
	*text = '\0';
	return length;
}

/* pip puts a few lines that call a package beside the interpreter, or in a folder like these. */
static bool is_launcher(const char *path)
{
	char *python;
	bool found;

	if (!name__matches(path, ANY_OF("/*bin/*")))
		return false;
	python = must_printf("%.*s/python3", (int)(strrchr(path, '/') - path), path);
	found = !access(python, F_OK) || name__matches(python, ANY_OF("*local/bin/python3"));
	free(python);
	return found;
}

static void read_code(struct walk *walk, struct python_code *code)
{
	struct module script = { .kind = MODULE__SCRIPT, .language = LANGUAGE__PYTHON };
	char path[PATH_MAX], name[PATH_MAX];

	code->lines_size = walk__word(walk, code->table + OBJECT_SIZE);
	if (code->lines_size > MAX_TABLE_SIZE ||
	    !read_string(walk, code->file, path, sizeof(path)) ||
	    !read_string(walk, code->name, name, sizeof(name)))
		return;
	free(code->lines);
	code->lines = must_alloc(code->lines_size, 1);
	if (!walk__read(walk, code->table + BYTES_DATA, code->lines, code->lines_size))
		return;
	path__simplify(path);
	script.path = path;
	script.name = perf_basename(path);
	script.owner = owner__of_source(path, stacks__cwd(walk->stacks));
	if (script.owner == OWNER__USER && is_launcher(path))
		script.owner = OWNER__OTHERS;
	code->module = stacks__add_module(walk->stacks, &script);
	code->function = stacks__string(walk->stacks, name);
}

/* The place of the code object at @address in the walk's, or -1 if it is none. */
static int find_code(struct walk *walk, u64 address)
{
	struct python_code key = {
		.address = address,
		.file = walk__member(walk, address, CODE_FILE),
		.name = walk__member(walk, address, CODE_NAME),
		.table = walk__member(walk, address, CODE_TABLE),
		.size = walk__word(walk, address + OBJECT_SIZE) * sizeof(u16),
		.first_line = (u32)walk__member(walk, address, CODE_FIRST_LINE),
	};
	int at;

	if (!key.file || !key.name || !key.table || key.size > MAX_TABLE_SIZE)
		return -1;
	at = index__findnew(&walk->code_index, walk->codes, walk->nr_codes, &key, module);
	if (!walk->codes[at].module)
		read_code(walk, &walk->codes[at]);
	return walk->codes[at].module ? at : -1;
}

void python__forget(struct walk *walk)
{
	for (int i = 0; i < walk->nr_codes; i++)
		free(walk->codes[i].lines);
	free(walk->codes);
	index__exit(&walk->code_index);
}

/* See "The locations table" in CPython's InternalDocs/code_objects.md. */
int python__line(const u8 *table, size_t size, int first_line, s64 offset)
{
	enum { ONE_LINE = 10, NO_COLUMN = 13, LONG_FORM = 14 };
	s64 line = first_line;

	for (size_t at = 0; at < size && offset >= 0; at++) {
		int form = table[at] >> 3 & 15;
		u64 change = 0;

		/* Only the first byte of an entry has its top bit set. */
		if (!(table[at] & 0x80))
			continue;
		offset -= ((table[at] & 7) + 1) * (int)sizeof(u16);
		if (form >= ONE_LINE && form < NO_COLUMN)
			line += form - ONE_LINE;
		if (form != NO_COLUMN && form != LONG_FORM)
			continue;
		for (int shift = 0; shift < 32 && ++at < size; shift += 6) {
			change |= (u64)(table[at] & 63) << shift;
			if (!(table[at] & 64))
				break;
		}
		line += change & 1 ? -(s64)(change >> 1) : (s64)(change >> 1);
	}
	return line > 0 && line <= INT_MAX ? line : first_line;
}

/* Of a forked child, 3.11.0 and 3.11.1 have the one thread under its parent's number. */
static u64 find_thread(struct walk *walk)
{
	u64 interpreter = walk__member(walk, walk->process->runtime.state, RUNTIME_INTERPRETERS);
	u64 id = process__inner_id(walk->tid), found = 0, last = 0;

	for (int nr = 0; interpreter && nr < MAX_THREADS; nr++) {
		u64 thread = walk__member(walk, interpreter, INTERPRETER_THREADS);

		/* A new thread's state comes first, and at first has the number of its maker. */
		while (thread && nr++ < MAX_THREADS) {
			if (walk__member(walk, thread, THREAD_ID) == id)
				found = thread;
			last = thread;
			thread = walk__member(walk, thread, THREAD_NEXT);
		}
		interpreter = walk__member(walk, interpreter, INTERPRETER_NEXT);
	}
	if (!found && walk->tid == walk->process->pid)
		return last;
	return found;
}

/* Returns the stack, 0 if there is no frame, or -1 if what was read is torn. */
static int read_frames(struct walk *walk, u64 thread)
{
	const u32 *fields = walk->process->runtime.fields;
	struct { int code, line; } calls[MAX_FRAMES];
	u64 frame = walk__member(walk, thread, THREAD_FRAME);
	int nr = 0, depth = 0, stack = 0, owner = 0;

	walk->entry = fields[C_FRAME] ? frame : 0;
	if (frame && fields[C_FRAME])
		frame = walk__word(walk, frame + fields[C_FRAME] - 1);
	for (; frame && depth++ < MAX_FRAMES; frame = walk__member(walk, frame, FRAME_PREVIOUS)) {
		/* From 3.14 on, the lowest bit of a reference is a flag. */
		u64 address = walk__member(walk, frame, FRAME_CODE) & ~1ULL;
		s64 offset = walk__member(walk, frame, FRAME_INSTRUCTION) - address;
		const struct python_code *code;

		owner = (u8)walk__member(walk, frame, FRAME_OWNER);
		if (owner >= OWNED_BY_C) {
			walk->entry = walk->entry ?: frame;
			continue;
		}
		calls[nr].code = find_code(walk, address);
		if (calls[nr].code < 0)
			return -1;
		code = &walk->codes[calls[nr].code];
		offset -= fields[CODE_BYTES];
		/* Before 3.13 it is the last instruction, so at the start one before the first. */
		if (offset < -(s64)sizeof(u16) || offset > (s64)code->size)
			return -1;
		/* The interpreter's own shims have no lines. */
		if (code->first_line)
			calls[nr++].line = python__line(code->lines, code->lines_size,
							code->first_line, offset);
	}
	/* A generator that has yielded since has no caller. */
	if (frame)
		stack = stacks__add_cut(walk->stacks);
	else if (owner == OWNED_BY_GENERATOR)
		return -1;
	while (nr--) {
		const struct python_code *code = &walk->codes[calls[nr].code];

		stack = stacks__add_frame(walk->stacks, stack, &(struct frame){
			.module = code->module, .address = calls[nr].line,
			.function = code->function, .symbol = code->function,
			.start = code->first_line, .file = code->module->path,
			.line = calls[nr].line, .owner = code->module->owner,
		});
	}
	return stack;
}

/* A stripped interpreter has no symbol for its collector, but it has a flag. */
static bool is_collecting(struct walk *walk)
{
	u64 interpreter = walk__member(walk, walk->process->runtime.state, RUNTIME_INTERPRETERS);
	u64 collector = interpreter + walk->process->runtime.fields[INTERPRETER_GC];

	return (u32)walk__member(walk, collector, GC_COLLECTING) == 1;
}

int python__stack(struct walk *walk, bool is_running)
{
	const struct frame collector = {
		.module = &walk->process->runtime.binary->module, .owner = OWNER__RUNTIME,
		.function = "garbage collection", .symbol = "garbage collection",
	};
	u64 *state = &walk->thread->script;
	int stack = -1;

	for (int i = 0; i < NR_TRIES && stack < 0; i++) {
		walk__read_anew(walk, NULL);
		if (walk__member(walk, *state, THREAD_ID) != (u64)walk->tid)
			*state = find_thread(walk);
		stack = read_frames(walk, *state);
	}
	if (stack <= 0) {
		*state = 0;
		return 0;
	}
	if (is_running && is_collecting(walk))
		return stacks__add_frame(walk->stacks, stack, &collector);
	return stack;
}
