// SPDX-License-Identifier: GPL-2.0
/*
 * The methods that the JVM's interpreter runs, which no perf map can name. HotSpot describes its
 * structures for debuggers: see src/hotspot/share/runtime/vmStructs.hpp of OpenJDK.
 */
#include "analysis/symbols/walk.h"
#include <string.h>
#include <linux/kernel.h>
#include "analysis/base/alloc.h"
#include "analysis/symbols/owner.h"

/* interpreter_frame_method_offset in frame_x86.hpp and frame_aarch64.hpp. */
#define FRAME_METHOD	(-3 * (int)sizeof(u64))
#define MAX_NAME	512

struct struct_entry {
	u64 type, field, field_type, is_static, offset, address;
};

struct type_entry {
	u64 type, base, flags[2], size;
};

enum field {
	QUEUE_START, QUEUE_SIZE, METHOD_CONSTANT, CONSTANT_POOL, CONSTANT_NAME, POOL_CLASS,
	CLASS_NAME, SYMBOL_LENGTH, SYMBOL_BODY,
	INTERPRETER_CODE,
	POOL_SIZE,
};

static const char * const members[][2] = {
	[QUEUE_START] = { "StubQueue", "_stub_buffer" },
	[QUEUE_SIZE] = { "StubQueue", "_buffer_limit" },
	[METHOD_CONSTANT] = { "Method", "_constMethod" },
	[CONSTANT_POOL] = { "ConstMethod", "_constants" },
	[CONSTANT_NAME] = { "ConstMethod", "_name_index" },
	[POOL_CLASS] = { "ConstantPool", "_pool_holder" },
	[CLASS_NAME] = { "Klass", "_name" },
	[SYMBOL_LENGTH] = { "Symbol", "_length" },
	[SYMBOL_BODY] = { "Symbol", "_body" },
	[INTERPRETER_CODE] = { "AbstractInterpreter", "_code" },
};

struct java_method {
	u64 pid, address;
	struct frame frame;
};

static bool is_text(struct walk *walk, u64 address, const char *text)
{
	size_t size = strlen(text) + 1;
	char there[32];

	return walk__read(walk, address, there, size) && !memcmp(there, text, size);
}

static void read_layout(struct walk *walk, const struct code_range *jvm)
{
	u64 structs = walk__word(walk, code_range__symbol(jvm, "gHotSpotVMStructs", NULL));
	u64 types = walk__word(walk, code_range__symbol(jvm, "gHotSpotVMTypes", NULL));
	struct process *process = walk->process;
	struct struct_entry entry;
	struct type_entry type;
	size_t found = 0;

	for (; walk__read(walk, structs, &entry, sizeof(entry)) && entry.type;
	     structs += sizeof(entry)) {
		for (size_t field = 0; field < ARRAY_SIZE(members); field++) {
			if (!is_text(walk, entry.type, members[field][0]) ||
			    !is_text(walk, entry.field, members[field][1]))
				continue;
			process->runtime.fields[field] = entry.offset;
			if (field == INTERPRETER_CODE)
				process->runtime.state = entry.address;
			found++;
		}
	}
	if (found != ARRAY_SIZE(members))
		return;
	for (; walk__read(walk, types, &type, sizeof(type)) && type.type; types += sizeof(type)) {
		if (is_text(walk, type.type, "ConstantPool")) {
			process->runtime.fields[POOL_SIZE] = type.size;
			process->runtime.binary = jvm->binary;
		}
	}
}

static bool is_interpreter(struct walk *walk, u64 ip)
{
	struct process *process = walk->process;

	for (int i = 0; i < process->nr_ranges && !process->runtime.tried; i++) {
		if (process->ranges[i].binary == process->jit ||
		    process->ranges[i].binary->module.language != LANGUAGE__JAVA)
			continue;
		read_layout(walk, &process->ranges[i]);
		process->runtime.tried = true;
	}
	/* The interpreter is written when the JVM starts, and then cut to size. */
	if (process->runtime.binary && (!process->runtime.start || !walk->nr_methods)) {
		u64 queue = walk__word(walk, process->runtime.state);

		process->runtime.start = walk__member(walk, queue, QUEUE_START);
		process->runtime.end = process->runtime.start +
				       (u32)walk__member(walk, queue, QUEUE_SIZE);
	}
	return ip >= process->runtime.start && ip < process->runtime.end;
}

static bool read_symbol(struct walk *walk, u64 symbol, char *text)
{
	u64 length = (u16)walk__member(walk, symbol, SYMBOL_LENGTH);

	if (!length || length >= MAX_NAME ||
	    !walk__read(walk, symbol + walk->process->runtime.fields[SYMBOL_BODY], text, length))
		return false;
	text[length] = '\0';
	for (; length--; text++) {
		if ((u8)*text < ' ')
			return false;
		*text = *text == '/' ? '.' : *text;
	}
	return true;
}

/* While a frame is being made, it has no method yet. Then one of these steps fails. */
static void read_method(struct walk *walk, u64 method, struct frame *frame)
{
	u64 constant = walk__member(walk, method, METHOD_CONSTANT);
	u64 pool = walk__member(walk, constant, CONSTANT_POOL);
	u64 class = walk__member(walk, pool, POOL_CLASS);
	u64 entry = pool + walk->process->runtime.fields[POOL_SIZE] +
		    (u16)walk__member(walk, constant, CONSTANT_NAME) * sizeof(u64);
	char class_name[MAX_NAME], name[MAX_NAME], both[2 * MAX_NAME];

	if (!read_symbol(walk, walk__member(walk, class, CLASS_NAME), class_name) ||
	    !read_symbol(walk, walk__word(walk, entry), name))
		return;
	snprintf(both, sizeof(both), "%s.%s", class_name, name);
	frame->function = stacks__string(walk->stacks, both);
	frame->symbol = frame->function;
	frame->file = java__file_of(walk->stacks, both);
	frame->module = &walk->process->jit->module;
	frame->address = walk->process->runtime.start;
	frame->owner = owner__of_frame(frame, stacks__cwd(walk->stacks));
}

int hotspot__stack(struct walk *walk, int parent, const struct step *step)
{
	struct java_method key = { .pid = walk->process->pid };
	int nr = walk->nr_methods, at;
	struct frame *frame;

	if (step->binary != walk->process->jit || !is_interpreter(walk, step->ip))
		return 0;
	key.address = walk__word(walk, step->fp + FRAME_METHOD);
	at = index__findnew(&walk->method_index, walk->methods, walk->nr_methods, &key, frame);
	frame = &walk->methods[at].frame;
	if (at == nr)
		read_method(walk, key.address, frame);
	return frame->function ? stacks__add_frame(walk->stacks, parent, frame) : 0;
}
