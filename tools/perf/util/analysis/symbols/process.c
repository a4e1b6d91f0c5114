// SPDX-License-Identifier: GPL-2.0
#include "analysis/symbols/process.h"

#include <elf.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/uio.h>
#include <unistd.h>
#include <linux/kernel.h>

#include "analysis/base/alloc.h"
#include "analysis/base/index.h"
#include "analysis/symbols/owner.h"
#include "analysis/symbols/perf-map.h"
#include "analysis/symbols/unwinder.h"
#include "symbol.h"

/* The last range that starts at @address or before it, or NULL. */
static const struct code_range *range_before(const struct process *process, u64 address)
{
	int nr = count_below(process->ranges, process->nr_ranges, start, address + 1);

	return nr ? &process->ranges[nr - 1] : NULL;
}

static void insert(struct process *process, struct code_range added)
{
	struct code_range *ranges = must_alloc(process->nr_ranges + 2, sizeof(*ranges));
	const struct code_range *old = process->ranges;
	int nr = 0;

	for (int i = 0; i < process->nr_ranges && old[i].start < added.start; i++) {
		ranges[nr] = old[i];
		ranges[nr++].end = min(old[i].end, added.start);
	}
	/* A JIT maps its code in many small pieces. */
	if (nr && ranges[nr - 1].end == added.start && ranges[nr - 1].binary == added.binary &&
	    added.binary == process->jit)
		ranges[nr - 1].end = added.end;
	else
		ranges[nr++] = added;
	for (int i = 0; i < process->nr_ranges; i++) {
		if (old[i].end <= added.end)
			continue;
		ranges[nr] = old[i];
		ranges[nr].start = max(old[i].start, added.end);
		ranges[nr].offset += ranges[nr].start - old[i].start;
		nr++;
	}
	free(process->ranges);
	process->ranges = ranges;
	process->nr_ranges = nr;
}

void process__map(struct process *process, struct stacks *stacks, const struct mapping *mapping)
{
	static const char * const no_files[] = {
		"//*", "/memfd:*", "/dev/zero*", "/anon_hugepage*", "/SYSV*", NULL
	};
	struct code_range range = {
		mapping->start, mapping->start + mapping->size, mapping->offset, NULL
	};
	bool is_written = name__matches(mapping->path, no_files) ||
			  (*mapping->path != '/' && strcmp(mapping->path, "[vdso]"));
	enum language language = LANGUAGE__NATIVE;

	if (!mapping->is_code || !strcmp(mapping->path, "[vsyscall]"))
		return;
	if (!is_written) {
		range.binary = binary__of_mapping(stacks, process->pid, mapping);
		language = language__run_by(range.binary->module.name);
	}
	if (language != LANGUAGE__NATIVE) {
		process->language = language;
		process->runtime.tried = !!process->runtime.binary;
	}
	/* Node and the JVM write a map even if they compile nothing. */
	if (!process->jit &&
	    (is_written || language == LANGUAGE__JAVASCRIPT || language == LANGUAGE__JAVA))
		process->jit = perf_map__binary(stacks, process->pid, language);
	if (is_written) {
		range.binary = process->jit;
		range.offset = range.start;
	}
	insert(process, range);
}

void process__read_maps(struct process *process, struct stacks *stacks)
{
	char *line = must_printf("/proc/%d/maps", process->pid);
	size_t room = strlen(line) + 1;
	FILE *maps = fopen(line, "re");

	while (maps && getline(&line, &room, maps) > 0) {
		struct mapping mapping = {};
		char mode[5];
		int path = 0;
		u64 end;

		*strchrnul(line, '\n') = '\0';
		if (sscanf(line, "%" SCNx64 "-%" SCNx64 " %4s %" SCNx64 " %*s %" SCNu64 " %n",
			   &mapping.start, &end, mode, &mapping.offset, &mapping.inode, &path) != 5)
			continue;
		mapping.size = end - mapping.start;
		mapping.is_code = strchr(mode, 'x');
		mapping.path = line + path;
		process__map(process, stacks, &mapping);
	}
	if (maps)
		fclose(maps);
	free(line);
}

struct binary *process__resolve(const struct process *process, u64 *address)
{
	const struct code_range *range = range_before(process, *address);

	if (!range || *address >= range->end)
		return NULL;
	*address += range->offset - range->start;
	return range->binary;
}

/* How far the loader has moved a binary from the addresses that objdump has. */
static u64 bias_of(const struct code_range *range)
{
	return range->start - range->offset - range->binary->code_shift;
}

u64 code_range__symbol(const struct code_range *range, const char *name, u64 *size)
{
	struct symbol *symbol = binary__symbol_named(range->binary, name);

	if (!symbol)
		return 0;
	if (size)
		*size = symbol__size(symbol);
	return bias_of(range) + binary__address(range->binary, symbol->start);
}

/* A binary's data follows its code. */
struct symbol *process__variable(const struct process *process, u64 address)
{
	const u64 max_data_size = 1ULL << 32;
	const struct code_range *range = range_before(process, address);
	struct symbol *symbol;

	if (!range || range->binary == process->jit || address - range->end > max_data_size)
		return NULL;
	/* Those of Node or the JVM would tell a user nothing, and take long to load. */
	if (language__run_by(range->binary->module.name) != LANGUAGE__NATIVE)
		return NULL;
	symbol = binary__symbol_at(range->binary,
				   binary__offset(range->binary, address - bias_of(range)));
	return symbol && symbol__type(symbol) == STT_OBJECT ? symbol : NULL;
}

bool process__read(int pid, u64 address, void *to, size_t size)
{
	struct iovec here = { to, size }, there = { (void *)(unsigned long)address, size };

	return process_vm_readv(pid, &here, 1, &there, 1, 0) == (ssize_t)size;
}

size_t process__file(int pid, const char *name, char *text, size_t size)
{
	ssize_t got = 0;
	char path[64];
	int fd;

	snprintf(path, sizeof(path), "/proc/%d/%s", pid, name);
	fd = open(path, O_RDONLY | O_CLOEXEC);
	if (fd >= 0) {
		got = read(fd, text, size - 1);
		close(fd);
	}
	got = got > 0 ? got : 0;
	text[got] = '\0';
	return got;
}

u64 process__stat_field(int pid, int number)
{
	char text[1024], *at;

	process__file(pid, "stat", text, sizeof(text));
	/* The second field is the name, which may have anything in it. */
	at = strrchr(text, ')');
	for (int field = 2; at && field < number; field++)
		at = strchr(at + 1, ' ');
	return at ? strtoull(at, NULL, 10) : 0;
}

int process__inner_id(int tid)
{
	char text[4096], *line;

	process__file(tid, "status", text, sizeof(text));
	line = strstr(text, "\nNSpid:\t");
	if (!line)
		return tid;
	*strchrnul(line + 1, '\n') = '\0';
	return atoi(strrchr(line, '\t'));
}

bool process__is_blocked(int tid, u64 *argument)
{
	char text[256];

	process__file(tid, "syscall", text, sizeof(text));
	return sscanf(text, "%*d %" SCNx64, argument) == 1;
}

void memory__reset(struct memory *memory, int pid, u64 start, const void *copy, size_t size)
{
	memory->pid = pid;
	memory->start = start;
	memory->copy = copy;
	memory->size = size;
	memset(memory->addresses, 0, sizeof(memory->addresses));
}

bool memory__read(struct memory *memory, u64 address, void *to, size_t size)
{
	u64 within = address % MEMORY__BLOCK_SIZE, block = address - within;
	int at = block / MEMORY__BLOCK_SIZE % MEMORY__NR_BLOCKS;

	if (memory->copy && size <= memory->size &&
	    address - memory->start <= memory->size - size) {
		memcpy(to, memory->copy + (address - memory->start), size);
		return true;
	}
	if (!block)
		return false;
	if (within + size > MEMORY__BLOCK_SIZE)
		return process__read(memory->pid, address, to, size);
	if (memory->addresses[at] != block) {
		if (!process__read(memory->pid, block, memory->blocks[at], MEMORY__BLOCK_SIZE))
			return false;
		memory->addresses[at] = block;
	}
	memcpy(to, memory->blocks[at] + within, size);
	return true;
}

u64 memory__number(struct memory *memory, u64 address, int size)
{
	union { u16 small; u32 middle; u64 large; } number;

	if (!memory__read(memory, address, &number, size))
		return 0;
	if (size == sizeof(u16))
		return number.small;
	return size == sizeof(u32) ? number.middle : number.large;
}
