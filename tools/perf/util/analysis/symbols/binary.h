/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_ANALYSIS_SYMBOLS_BINARY_H
#define __PERF_ANALYSIS_SYMBOLS_BINARY_H

#include <sys/types.h>

#include "analysis/symbols/stacks.h"

/* What is behind a module and a frame. Only this folder includes it. */

struct cfi;
struct line_tables;
struct mapping;
struct symbol;

/* A loaded part of a file. @address is as objdump has it. */
struct segment {
	u64 address, offset, size;
};

/**
 * struct binary - A module, with its file and what has been read from that.
 * @module: What the other stages see.
 * @stacks: Which it belongs to.
 * @inode: Of the file that ran, or 0.
 * @fd: That very file, or -1. While it is open, no other can take its place.
 * @word: The size of its pointers.
 * @segments: In the order of their addresses.
 * @nr_segments: How many.
 * @code_shift: From an offset in its code to the address that objdump has.
 * @map: Has its symbols.
 * @lines: Its line tables, or NULL.
 * @cfi: Its call frame information, or NULL.
 * @is_live: It is from the program that is being recorded, not from a file of perf's.
 * @tried_file: @fd has been looked for.
 * @tried_lines: And so has @lines.
 * @jit: For a live MODULE__JIT.
 * @jit.pid: The process that writes the perf map.
 * @jit.inner_pid: What it calls itself, in its PID namespace.
 * @jit.started: When it started. An older map is another process's.
 * @jit.folder: Where it did, or NULL.
 * @jit.asked: Its own command line asks for a map.
 */
struct binary {
	struct module module;
	struct stacks *stacks;
	u64 inode;
	int fd, word;
	struct segment *segments;
	int nr_segments;
	u64 code_shift;
	struct map *map;
	struct line_tables *lines;
	struct cfi *cfi;
	bool is_live, tried_file, tried_lines;
	struct {
		int pid, inner_pid;
		time_t started;
		const char *folder;
		bool asked;
	} jit;
};

#define binary_of(of) ((struct binary *)(of))

/**
 * struct kept_frame - A frame that the stacks own.
 * @frame: What the other stages see.
 * @is_named: It has all the names that it will get.
 * @is_leaf: A stack ends with it.
 * @cost: For why.c: 1 more than its row in the table of costs, or 0 until that is known.
 */
struct kept_frame {
	struct frame frame;
	bool is_named, is_leaf;
	u8 cost;
};

#define kept_frame_of(of) ((struct kept_frame *)(of))

/* The binary like this one, which is added if it is new. Its strings are copied. */
struct binary *stacks__binary(struct stacks *stacks, const struct module *like, u64 inode);
/* Set up the binary of a mapping of a perf_session. */
struct binary *binary__of_map(struct stacks *stacks, struct map *map);
/* That of a file that the live process @pid has mapped, or of its vDSO. */
struct binary *binary__of_mapping(struct stacks *stacks, int pid, const struct mapping *mapping);
void binary__delete(struct binary *binary);

/* Open the file that ran, if need be. False if that is gone, or has been written to. */
bool binary__open(struct binary *binary);
/* Its line tables, or those of its file of debug information; or NULL. */
struct line_tables *binary__lines(struct binary *binary);
/* From an offset in the file to the address that objdump has, and back. */
u64 binary__address(const struct binary *binary, u64 offset);
u64 binary__offset(const struct binary *binary, u64 address);
/* A symbol's start and end are offsets. The names of a live binary's are still mangled. */
struct symbol *binary__symbol_at(struct binary *binary, u64 offset);
struct symbol *binary__symbol_named(struct binary *binary, const char *name);
/* Its name for a reader, which the caller frees; or NULL if that is the one it has. */
char *symbol__demangle(const struct symbol *symbol);

/* Name @nr of its frames, which are in the order of their addresses. */
void binary__name_frames(struct binary *binary, struct frame **frames, int nr, enum lines lines);
/* The first of such frames that is at @address or after it, or @nr. */
int frames__search(struct frame **frames, int nr, u64 address);

#endif /* __PERF_ANALYSIS_SYMBOLS_BINARY_H */
