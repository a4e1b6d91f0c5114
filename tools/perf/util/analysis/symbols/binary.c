// SPDX-License-Identifier: GPL-2.0
#include "analysis/symbols/binary.h"
#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>
#include <linux/kernel.h>
#include <linux/time64.h>
#include "analysis/base/alloc.h"
#include "analysis/symbols/owner.h"
#include "analysis/symbols/unwinder.h"
#include "dso.h"
#include "map.h"
#include "namespaces.h"
#include "symbol.h"
#include "util/util.h"
#include "vdso.h"

#define FD_PATH_SIZE	48

/* A path to an open file that works for perf's children too, such as objdump. */
static const char *fd_path(int fd, char *path)
{
	snprintf(path, FD_PATH_SIZE, "/proc/%d/fd/%d", getpid(), fd);
	return path;
}

static u64 mtime_of(const struct stat *st)
{
	return st->st_mtim.tv_sec * NSEC_PER_SEC + st->st_mtim.tv_nsec;
}

/* A program that was built again since has other lines. */
static bool is_at(const struct module *module, const char *path)
{
	struct build_id id = {};
	struct stat st;

	if (stat(path, &st) || !S_ISREG(st.st_mode))
		return false;
	if (!module->build_id.size)
		return !module->mtime || mtime_of(&st) == module->mtime;
	return filename__read_build_id(path, &id) > 0 &&
	       !memcmp(id.data, module->build_id.data, min(id.size, module->build_id.size));
}

static int add_segment(u64 address, u64 size __maybe_unused, u64 offset, void *data)
{
	struct binary *binary = data;

	*array__add(binary->segments, binary->nr_segments) = (struct segment){ address, offset };
	return 0;
}

static int set_code_shift(u64 address, u64 size __maybe_unused, u64 offset, void *data)
{
	((struct binary *)data)->code_shift = address - offset;
	return 1;
}

static void take_file(struct binary *binary, int fd)
{
	char path[FD_PATH_SIZE];
	u8 class;

	binary->tried_file = true;
	binary->fd = fd;
	if (fd < 0)
		return;
	if (pread(fd, &class, 1, EI_CLASS) == 1 && class == ELFCLASS32)
		binary->word = sizeof(u32);
	file__read_maps(fd, /*exe=*/false, add_segment, binary, NULL);
	file__read_maps(fd, /*exe=*/true, set_code_shift, binary, NULL);
	if (filename__has_section(fd_path(fd, path), ".go.buildinfo"))
		binary->module.language = LANGUAGE__GO;
}

static struct dso *new_dso(const struct module *module, const char *path)
{
	struct dso *dso = dso__new(path);

	if (!dso)
		out_of_memory();
	if (module->build_id.size)
		dso__set_build_id(dso, &module->build_id);
	return dso;
}

/* Where it was, under --symfs; or in the build-id cache. */
static int find_file(const struct module *module)
{
	struct dso *dso = new_dso(module, module->path);
	char path[PATH_MAX];
	bool found;

	symbol__join_symfs(path, module->path);
	found = is_at(module, path) ||
		(dso__build_id_filename(dso, path, sizeof(path), false) && is_at(module, path));
	dso__put(dso);
	return found ? open(path, O_RDONLY | O_CLOEXEC) : -1;
}

bool binary__open(struct binary *binary)
{
	struct stat st;

	if (binary->module.kind != MODULE__FILE)
		return false;
	if (!binary->tried_file)
		take_file(binary, find_file(&binary->module));
	if (binary->fd < 0 || !binary->is_live || !binary->module.mtime)
		return binary->fd >= 0;
	/* cp writes over a file, where a linker makes a new one. */
	return !fstat(binary->fd, &st) && mtime_of(&st) == binary->module.mtime;
}

static struct module describe(struct stacks *stacks, const char *path)
{
	return (struct module){
		.kind = MODULE__FILE, .path = path, .name = perf_basename(path),
		.language = language__run_by(perf_basename(path)),
		.owner = owner__of_binary(path, stacks__cwd(stacks)),
	};
}

/* Without a build ID in the recording, only the inode says that a file is the one that ran. */
static bool is_another_file(struct dso *dso)
{
	const struct dso_id *id = dso__id(dso);
	struct stat st;

	if (dso__header_build_id(dso) || !id->mmap2_valid || !id->ino || *symbol_conf.symfs)
		return false;
	return nsinfo__stat(dso__long_name(dso), &st, dso__nsinfo(dso)) || st.st_ino != id->ino;
}

struct binary *binary__of_map(struct stacks *stacks, struct map *map)
{
	struct dso *dso = map__dso(map);
	/* perf reads the vDSO from a temporary file. */
	const char *path = dso__is_vdso(dso) ? dso__short_name(dso) : dso__long_name(dso);
	struct module like = describe(stacks, path);
	struct binary *binary;

	if (dso__kernel(dso)) {
		like.kind = MODULE__KERNEL;
		like.name = dso__short_name(dso);
		like.owner = OWNER__KERNEL;
	} else if (is_perf_pid_map_name(path)) {
		like.kind = MODULE__JIT;
		like.name = "[JIT]";
		like.owner = OWNER__USER;
	} else if (is_another_file(dso)) {
		like.lacks = LACK__FILE;
	}
	if (dso__has_build_id(dso) && !like.lacks)
		build_id__init(&like.build_id, dso__bid(dso)->data, dso__bid(dso)->size);
	binary = binary_of(stacks__add_module(stacks, &like));
	dso__put(binary->dso);
	binary->dso = dso__get(dso);
	if (like.lacks)
		binary->tried_file = true;
	else if (!binary->map)
		binary->map = map__get(map);
	binary__open(binary);
	return binary;
}

/* Processes of one word size have the same vDSO. This one may have exited, but perf has not. */
static int copy_vdso(int pid, const struct mapping *mapping)
{
	unsigned long own = getauxval(AT_SYSINFO_EHDR);
	void *copy = must_alloc(1, mapping->size);
	bool is_like_own = own && (mapping->start > UINT_MAX) == (sizeof(long) > sizeof(u32));
	int fd = -1;

	if (is_like_own || process__read(pid, mapping->start, copy, mapping->size))
		fd = memfd_create("vdso", MFD_CLOEXEC);
	if (fd >= 0 && write(fd, is_like_own ? (void *)own : copy, mapping->size) < 0) {
		close(fd);
		fd = -1;
	}
	free(copy);
	return fd;
}

/* In the process's own root; or here, if it has exited; or by its links, if it was deleted. */
static int open_mapped(int pid, const struct mapping *mapping, const char *path)
{
	char *places[4] = {
		must_printf("/proc/%d/root%s", pid, path),
		must_strdup(path),
		must_printf("/proc/%d/exe", pid),
		must_printf("/proc/%d/map_files/%llx-%llx", pid, (unsigned long long)mapping->start,
			    (unsigned long long)(mapping->start + mapping->size)),
	};
	struct stat st;
	int fd = -1;

	/* Not by the device too: on btrfs and overlayfs, stat() gives another. */
	for (size_t i = 0; i < ARRAY_SIZE(places); i++) {
		if (fd < 0 && !stat(places[i], &st) && S_ISREG(st.st_mode) &&
		    (!mapping->inode || st.st_ino == mapping->inode))
			fd = open(places[i], O_RDONLY | O_CLOEXEC);
		free(places[i]);
	}
	return fd;
}

struct binary *binary__of_mapping(struct stacks *stacks, int pid, const struct mapping *mapping)
{
	bool is_vdso = is_vdso_map(mapping->path);
	u64 inode = is_vdso ? mapping->start > UINT_MAX : mapping->inode;
	char path[PATH_MAX], own[FD_PATH_SIZE];
	struct binary *binary;
	struct module like;
	struct stat st;
	int fd;

	snprintf(path, sizeof(path), "%s", mapping->path);
	if (name__matches(path, ANY_OF("* (deleted)")))
		*strrchr(path, ' ') = '\0';
	for (int i = 0; i < stacks__nr_modules(stacks); i++) {
		binary = binary_of(stacks__module(stacks, i));
		if (binary->inode == inode && !strcmp(binary->module.path, path) &&
		    binary->fd >= 0 && binary__open(binary))
			return binary;
	}

	like = describe(stacks, path);
	fd = is_vdso ? copy_vdso(pid, mapping) : open_mapped(pid, mapping, path);
	if (fd >= 0 && !is_vdso && !fstat(fd, &st))
		like.mtime = mtime_of(&st);
	if (fd >= 0)
		filename__read_build_id(fd_path(fd, own), &like.build_id);
	binary = binary_of(stacks__add_module(stacks, &like));
	binary->inode = inode;
	binary->is_live = true;
	/* Leave descriptors for the recorder. Such a file is looked for if a frame is in it. */
	if (fd >= 0 && (binary->fd >= 0 || fd > sysconf(_SC_OPEN_MAX) / 2))
		close(fd);
	else if (binary->fd < 0)
		take_file(binary, fd);
	return binary;
}

void binary__delete(struct binary *binary)
{
	cfi__delete(binary->cfi);
	lines__delete(binary->lines);
	map__put(binary->map);
	dso__put(binary->dso);
	if (binary->fd >= 0)
		close(binary->fd);
	free(binary->segments);
	free(binary->unnamed);
	free(binary);
}

struct map *module__map(const struct module *module)
{
	struct binary *binary = binary_of(module);
	bool demangle = symbol_conf.demangle;
	char own[FD_PATH_SIZE];
	struct dso *dso;

	if (binary->map || !binary__open(binary))
		return binary->map;
	/* Its path may lead to a file of debug information, which only a build ID can vouch for. */
	if (!binary->is_live || (module->build_id.size && is_at(module, module->path)))
		dso = new_dso(module, module->path);
	else
		dso = new_dso(module, fd_path(binary->fd, own));
	dso__set_short_name(dso, must_strdup(module->name), /*name_allocated=*/true);
	binary->map = map__new2(0, dso);
	dso__put(dso);
	if (!binary->map)
		out_of_memory();
	map__set_end(binary->map, ~0ULL);

	/* Demangling is most of the time that loading takes, and few of the names are needed. */
	symbol_conf.demangle = demangle && !binary->is_live;
	map__load(binary->map);
	symbol_conf.demangle = demangle;
	return binary->map;
}

/* What lies beyond the end of a segment's part of the file is its .bss. */
u64 binary__address(const struct binary *binary, u64 offset)
{
	for (int i = binary->nr_segments - 1; i >= 0; i--) {
		if (binary->segments[i].offset <= offset)
			return offset - binary->segments[i].offset + binary->segments[i].address;
	}
	return offset;
}

u64 binary__offset(const struct binary *binary, u64 address)
{
	for (int i = binary->nr_segments - 1; i >= 0; i--) {
		if (binary->segments[i].address <= address)
			return address - binary->segments[i].address + binary->segments[i].offset;
	}
	return address;
}

size_t module__read(const struct module *module, u64 address, void *to, size_t size)
{
	struct binary *binary = binary_of(module);
	ssize_t got = binary__open(binary) ? pread(binary->fd, to, size, address) : 0;

	return got > 0 ? got : 0;
}

bool module__function_at(const struct module *module, u64 address, u64 *start, u64 *end)
{
	struct binary *binary = binary_of(module);
	struct symbol *symbol;

	if (cfi__function_at(binary, address, start, end))
		return true;
	/* V8's builtins have no call frame information, and Node's symbols take long to load. */
	if (module->kind != MODULE__FILE || module->language == LANGUAGE__JAVASCRIPT)
		return false;
	symbol = binary__symbol_at(binary, address);
	if (!symbol)
		return false;
	*start = symbol->start;
	*end = symbol->end;
	return true;
}
