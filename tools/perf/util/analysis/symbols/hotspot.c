// SPDX-License-Identifier: GPL-2.0
/*
 * The methods that the JVM's interpreter runs, which no perf map can name. HotSpot describes its
 * structures for debuggers: see src/hotspot/share/runtime/vmStructs.hpp of OpenJDK.
 */
#include "analysis/symbols/walk.h"

#include <elf.h>
#include <stdio.h>
#include <string.h>
#include <linux/kernel.h>

#include "analysis/base/alloc.h"
#include "analysis/symbols/owner.h"
#include "analysis/symbols/perf-map.h"

/* interpreter_frame_method_offset in frame_x86.hpp and frame_aarch64.hpp. */
#define FRAME_METHOD	(-3 * (int)sizeof(u64))
#define MAX_ENTRIES	4096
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
	const char *name, *file;
};

static u64 pointer_at(struct walk *walk, u64 address)
{
	return memory__number(&walk->memory, address, sizeof(u64));
}

static u64 member(struct walk *walk, u64 object, enum field field, int size)
{
	u64 address = object + walk->process->runtime.fields[field];

	return object ? memory__number(&walk->memory, address, size) : 0;
}

static bool is_text(struct walk *walk, u64 address, const char *text)
{
	size_t size = strlen(text) + 1;
	char there[32];

	return memory__read(&walk->memory, address, there, size) && !memcmp(there, text, size);
}

static void read_layout(struct walk *walk, const struct code_range *jvm)
{
	u64 structs = pointer_at(walk, code_range__symbol(jvm, "gHotSpotVMStructs", NULL));
	u64 types = pointer_at(walk, code_range__symbol(jvm, "gHotSpotVMTypes", NULL));
	struct process *process = walk->process;
	struct struct_entry entry;
	struct type_entry type;
	size_t found = 0;

	for (int i = 0; i < MAX_ENTRIES; i++, structs += sizeof(entry)) {
		if (!memory__read(&walk->memory, structs, &entry, sizeof(entry)) || !entry.type)
			break;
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
	for (int i = 0; i < MAX_ENTRIES; i++, types += sizeof(type)) {
		if (!memory__read(&walk->memory, types, &type, sizeof(type)) || !type.type)
			break;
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
		u64 queue = pointer_at(walk, process->runtime.state);

		process->runtime.start = member(walk, queue, QUEUE_START, sizeof(u64));
		process->runtime.end = process->runtime.start +
				       member(walk, queue, QUEUE_SIZE, sizeof(u32));
	}
	return ip >= process->runtime.start && ip < process->runtime.end;
}

static bool read_symbol(struct walk *walk, u64 symbol, char *text)
{
	u64 length = member(walk, symbol, SYMBOL_LENGTH, sizeof(u16));

	if (!length || length >= MAX_NAME ||
	    !memory__read(&walk->memory, symbol + walk->process->runtime.fields[SYMBOL_BODY], text,
			  length))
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
static void read_method(struct walk *walk, struct java_method *method)
{
	u64 constant = member(walk, method->address, METHOD_CONSTANT, sizeof(u64));
	u64 pool = member(walk, constant, CONSTANT_POOL, sizeof(u64));
	u64 class = member(walk, pool, POOL_CLASS, sizeof(u64));
	u64 entry = pool + walk->process->runtime.fields[POOL_SIZE] +
		    member(walk, constant, CONSTANT_NAME, sizeof(u16)) * sizeof(u64);
	char class_name[MAX_NAME], name[MAX_NAME], both[2 * MAX_NAME];

	if (!read_symbol(walk, member(walk, class, CLASS_NAME, sizeof(u64)), class_name) ||
	    !read_symbol(walk, pointer_at(walk, entry), name))
		return;
	snprintf(both, sizeof(both), "%s.%s", class_name, name);
	method->name = stacks__string(walk->stacks, both);
	method->file = java__file_of(walk->stacks, both);
}

int hotspot__stack(struct walk *walk, int parent, const struct step *step)
{
	struct java_method key = { .pid = walk->process->pid };
	struct frame frame = { .module = &step->binary->module };
	int nr = walk->nr_methods, at;

	if (step->binary != walk->process->jit || !is_interpreter(walk, step->ip))
		return 0;
	key.address = pointer_at(walk, step->fp + FRAME_METHOD);
	at = index__findnew(&walk->method_index, walk->methods, walk->nr_methods, &key, name);
	if (at == nr)
		read_method(walk, &walk->methods[at]);
	if (!walk->methods[at].name)
		return 0;
	frame.address = walk->process->runtime.start;
	frame.function = walk->methods[at].name;
	frame.symbol = frame.function;
	frame.file = walk->methods[at].file;
	frame.owner = owner__of_frame(&frame, stacks__cwd(walk->stacks));
	return stacks__add_frame(walk->stacks, parent, &frame);
}
