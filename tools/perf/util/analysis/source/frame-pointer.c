// SPDX-License-Identifier: GPL-2.0
/*
 * On x86-64, a frame pointer points at the caller's, which the return address follows. A stack is
 * full of such pairs from calls that have ended, so the call has to be one of the function.
 */
#include <elf.h>
#include <string.h>
#include <sys/mman.h>

#include "addr_location.h"
#include "analysis/source/weigher.h"
#include "dso.h"
#include "map.h"
#include "maps.h"
#include "sample.h"
#include "symbol.h"
#include "thread.h"
#include "util/perf_regs.h"

#define CALL_RELATIVE	0xe8
#define GROUP_5		0xff
/* Of group 5, the reg field of the ModR/M byte that makes it a call. */
#define CALL_INDIRECT	2

enum call { CALL__NONE, CALL__POSSIBLE, CALL__CERTAIN };

/* Does the instruction that ends with these bytes, at @end, call the function of @spot? */
static enum call judge_call(const u8 *code, int size, u64 end, const struct map *from,
			    const struct spot *spot)
{
	s32 offset;

	memcpy(&offset, code + size - sizeof(offset), sizeof(offset));
	if (code[size - 1 - sizeof(offset)] == CALL_RELATIVE) {
		if (spot->sym && end + offset == map__unmap_ip(spot->map, spot->sym->start))
			return CALL__CERTAIN;
		/* Another file calls it through a PLT. */
		return !spot->sym || map__dso(from) != spot->dso ? CALL__POSSIBLE : CALL__NONE;
	}
	for (int at = 0; at < size - 1; at++) {
		if (code[at] == GROUP_5 && (code[at + 1] >> 3 & 7) == CALL_INDIRECT)
			return CALL__POSSIBLE;
	}
	return CALL__NONE;
}

static enum call call_before(struct thread *thread, u64 address, const struct spot *spot)
{
	enum call call = CALL__NONE;
	struct addr_location al;
	u8 code[7];

	addr_location__init(&al);
	if (thread__find_map(thread, PERF_RECORD_MISC_USER, address, &al) &&
	    map__prot(al.map) & PROT_EXEC &&
	    dso__data_read_addr(map__dso(al.map), al.map, maps__machine(thread__maps(thread)),
				address - sizeof(code), code, sizeof(code)) == sizeof(code))
		call = judge_call(code, sizeof(code), address, al.map, spot);
	addr_location__exit(&al);
	return call;
}

u64 sample__guess_frame_pointer(const struct perf_sample *sample, struct thread *thread,
				const struct spot *spot)
{
	const u64 *words = (const u64 *)sample->user_stack.data;
	size_t nr = sample->user_stack.size / sizeof(*words), at = 0;
	u64 sp, ip, possible = 0;

	if (!spot->map || !sample->user_regs ||
	    thread__e_machine(thread, /*machine=*/NULL, /*e_flags=*/NULL) != EM_X86_64 ||
	    perf_reg_value(&sp, sample->user_regs, perf_arch_reg_sp(EM_X86_64)))
		return 0;
	/* Its frame is above the address that its callee returns to. */
	ip = map__unmap_ip(spot->map, spot->addr);
	while (ip != sample->ip && at < nr && words[at] != ip + 1)
		at++;
	for (; at + 1 < nr; at++) {
		u64 frame = sp + at * sizeof(*words);
		enum call call = frame % 16 ? CALL__NONE : call_before(thread, words[at + 1], spot);

		if (call == CALL__CERTAIN)
			return frame;
		if (call == CALL__POSSIBLE && !possible)
			possible = frame;
	}
	return possible;
}
