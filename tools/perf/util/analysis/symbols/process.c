// SPDX-License-Identifier: GPL-2.0
#include "analysis/symbols/walk.h"
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/uio.h>
#include <unistd.h>
#include <linux/kernel.h>
#include "analysis/base/alloc.h"
#include "analysis/symbols/owner.h"
#include "dso.h"
#include "map.h"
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
		process->word = min(process->word, range.binary->word);
	}
	if (language != LANGUAGE__NATIVE) {
		process->language = language;
		process->runtime.tried = !!process->runtime.binary;
	}
	/* Node and the JVM write a map even if they compile nothing. */
	if (!process->jit &&
	    (is_written || language == LANGUAGE__JAVASCRIPT || language == LANGUAGE__JAVA))
		process->jit = perf_map__binary(stacks, process->pid, language);
	if (process->jit)
		perf_map__look_again(process->jit, is_written);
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

bool walk__locate(const struct walk *walk, struct step *step)
{
	/* A return address may be in another line or function than its call. */
	u64 address = step->ip - !!step->slot;
	const struct code_range *range = range_before(walk->process, address);

	if (!range || address >= range->end)
		return false;
	step->binary = range->binary;
	step->address = address - range->start + range->offset;
	return true;
}

/* How far the loader has moved a binary from the addresses that objdump has. */
static u64 bias_of(const struct code_range *range)
{
	return range->start - range->offset - range->binary->code_shift;
}

u64 code_range__symbol(const struct code_range *range, const char *name, u64 *size)
{
	struct map *map = module__map(&range->binary->module);
	struct symbol *symbol;
	struct rb_node *node;

	if (!map)
		return 0;
	/* For a few names, this is quicker than sorting them all. A version may follow an '@'. */
	map__for_each_symbol(map, symbol, node) {
		if (symbol__match_symbol_name(symbol->name, name, SYMBOL_TAG_INCLUDE__DEFAULT_ONLY))
			continue;
		if (size)
			*size = symbol__size(symbol);
		return bias_of(range) + binary__address(range->binary, symbol->start);
	}
	return 0;
}

/* A binary's data follows its code. */
const char *process__variable(const struct process *process, u64 address)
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
	if (!symbol || symbol__type(symbol) != STT_OBJECT)
		return NULL;
	return binary__symbol_name(range->binary, symbol);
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

void walk__read_anew(struct walk *walk, const struct thread_sample *sample)
{
	walk->sample = sample;
	memset(walk->addresses, 0, sizeof(walk->addresses));
}

bool walk__read(struct walk *walk, u64 address, void *to, size_t size)
{
	u64 within = address % WALK_BLOCK_SIZE, block = address - within;
	int at = block / WALK_BLOCK_SIZE % WALK_NR_BLOCKS;
	const struct thread_sample *sample = walk->sample;

	if (sample && size <= sample->stack_size &&
	    address - walk->steps->sp <= sample->stack_size - size) {
		memcpy(to, sample->stack + (address - walk->steps->sp), size);
		return true;
	}
	if (!block)
		return false;
	if (within + size > WALK_BLOCK_SIZE)
		return process__read(walk->tid, address, to, size);
	if (walk->addresses[at] != block) {
		if (!process__read(walk->tid, block, walk->blocks[at], WALK_BLOCK_SIZE))
			return false;
		walk->addresses[at] = block;
	}
	memcpy(to, walk->blocks[at] + within, size);
	return true;
}

/* What is unwound here has the low bytes first. */
u64 walk__word(struct walk *walk, u64 address)
{
	u64 word = 0;

	return walk__read(walk, address, &word, walk->process->word) ? word : 0;
}

u64 walk__member(struct walk *walk, u64 object, int field)
{
	return object ? walk__word(walk, object + walk->process->runtime.fields[field]) : 0;
}
