/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_ANALYSIS_SYMBOLS_BINARY_H
#define __PERF_ANALYSIS_SYMBOLS_BINARY_H

#include <sys/types.h>
#include <linux/compiler.h>
#include "analysis/symbols/stacks.h"

/* What is behind a module and a frame. Only this folder includes it. */

struct mapping;
struct symbol;

/* A loaded part of a file. @address is as objdump has it. */
struct segment {
	u64 address, offset;
};

struct unnamed_frame {
	u64 address;
	struct frame *frame;
};

/* A module, with its file and what has been read from that. */
struct binary {
	struct module module;
	struct stacks *stacks;
	/* It is from the program that is being recorded, not from a file of perf's. */
	bool is_live;
	/* What a perf_session last had for it, or NULL. */
	struct dso *dso;
	/* The very file that ran, or -1. While it is open, no other can take its place. */
	int fd;
	u64 inode;
	/* The size of its pointers. */
	int word;
	struct segment *segments;
	struct unnamed_frame *unnamed;
	int nr_segments, nr_unnamed;
	/* From an offset in its code to the address that objdump has. */
	u64 code_shift;
	/* Each is read when it is first needed. The map has the symbols. */
	struct map *map;
	struct line_tables *lines;
	struct cfi *cfi;
	bool tried_file, tried_lines;
	/* The process that writes a live MODULE__JIT. @unasked: it was not told to by the user. */
	struct {
		int pid, inner_pid;
		time_t started;
		const char *folder, *path;
		bool seen_arguments, unasked, log_sought;
	} jit;
};

/* A frame that the stacks own. @cost is 1 more than its row in why.c, or 0 until that is known. */
struct kept_frame {
	struct frame frame;
	bool is_caller;
	u8 cost;
};

#define binary_of(of)		((struct binary *)(of))
#define kept_frame_of(of)	((struct kept_frame *)(of))

/* binary.c. That of a mapping of a perf_session; and that of a live process's file or vDSO. */
struct binary *binary__of_map(struct stacks *stacks, struct map *map);
struct binary *binary__of_mapping(struct stacks *stacks, int pid, const struct mapping *mapping);
void binary__delete(struct binary *binary);
/* Open the file that ran, if need be. False if that is gone, or has been written to. */
bool binary__open(struct binary *binary);
/* From an offset in the file to the address that objdump has, and back. */
u64 binary__address(const struct binary *binary, u64 offset);
u64 binary__offset(const struct binary *binary, u64 address);

/* naming.c. A symbol's start and end are offsets. The stacks own its name. */
struct symbol *binary__symbol_at(struct binary *binary, u64 offset);
const char *binary__symbol_name(struct binary *binary, const struct symbol *symbol);
void binary__name_frames(struct binary *binary, enum lines lines);

/* runtimes.c. The module of the code that the live process @pid writes. */
struct binary *perf_map__binary(struct stacks *stacks, int pid, enum language language);
/* Read its map for its unnamed frames, which are in the order of their addresses. */
void perf_map__name_frames(struct binary *binary);
void perf_map__name_frame(struct binary *binary, struct frame *frame, const char *name);
/* At each mapping of its process. Removes a log that only the switches of runtimes.h made. */
void perf_map__look_again(struct binary *map, bool has_code);
/* The file that a Java class is in by convention: "app/Hot.java" for "app.Hot$1.run". */
const char *java__file_of(struct stacks *stacks, const char *method);

/* What a value in call frame information is counted from. */
enum base {
	BASE__UNKNOWN,		/* something that is not followed, such as another register */
	BASE__NONE,		/* there is no such value: the frame is the outermost */
	BASE__SAME,		/* it is in a register */
	BASE__CFA,		/* the stack pointer before the call */
	BASE__SP,
	BASE__FP,
};

struct place {
	enum base base;
	int offset;
};

/*
 * How to get from a frame to its caller: the CFA, and where the return address and the caller's
 * frame pointer are. With @is_indirect, the CFA is @addend more than what is at @cfa. With
 * @is_signal the caller was interrupted, so its address does not follow a call.
 */
struct rule {
	struct place cfa, ip, fp;
	int addend;
	bool is_indirect, is_signal, from_cfi;
};

#ifdef HAVE_LIBDW_SUPPORT
/* The rule at this offset in the file, which is worked out once; or zeros. */
struct rule cfi__rule(struct binary *binary, u64 offset);
/* The offsets of the function at @offset. This needs no symbols. */
bool cfi__function_at(struct binary *binary, u64 offset, u64 *start, u64 *end);
void cfi__delete(struct cfi *cfi);
/* Give @frame its line, and a frame for each call that it was inlined into; or return false. */
bool lines__set(struct binary *binary, struct frame *frame);
void lines__delete(struct line_tables *tables);
#else
static inline struct rule cfi__rule(struct binary *binary __maybe_unused, u64 offset __maybe_unused)
{
	return (struct rule){};
}

static inline bool cfi__function_at(struct binary *binary __maybe_unused, u64 offset __maybe_unused,
				    u64 *start __maybe_unused, u64 *end __maybe_unused)
{
	return false;
}

static inline bool lines__set(struct binary *binary __maybe_unused,
			      struct frame *frame __maybe_unused)
{
	return false;
}

static inline void cfi__delete(struct cfi *cfi __maybe_unused) {}
static inline void lines__delete(struct line_tables *tables __maybe_unused) {}
#endif /* HAVE_LIBDW_SUPPORT */

#endif /* __PERF_ANALYSIS_SYMBOLS_BINARY_H */
