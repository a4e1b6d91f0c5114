// SPDX-License-Identifier: GPL-2.0
/* A binary's call frame information (DWARF 5, section 6.4), reduced to what finds the caller. */
#include <dwarf.h>
#include <elfutils/libdw.h>
#include <gelf.h>
#include <string.h>
#include <linux/kernel.h>
#include "analysis/base/alloc.h"
#include "analysis/base/index.h"
#include "analysis/symbols/binary.h"
#include "symbol.h"

/* DWARF's numbers for the stack and frame pointers, from each architecture's psABI. */
static const struct numbers {
	int machine;
	unsigned int sp, fp;
} architectures[] = {
	{ EM_X86_64, 7, 6 }, { EM_386, 4, 5 }, { EM_AARCH64, 31, 29 },
};

struct known_rule {
	u64 offset;
	struct rule rule;
};

/* A row of .eh_frame_hdr: a function and its FDE, both from the start of that section. */
struct fde_row {
	s32 start, fde;
};

struct cfi {
	Elf *elf;
	Dwarf *dwarf;
	Dwarf_CFI *eh_frame;
	bool has_debug_frame;
	const struct numbers *numbers;
	const struct fde_row *rows;
	int nr_rows;
	u64 rows_base;
	struct known_rule *rules;
	int nr_rules;
	struct index index;
};

/* See "The .eh_frame_hdr section" of the LSB. All linkers choose these encodings. */
static void read_rows(struct cfi *cfi, Elf_Scn *section, const GElf_Shdr *header)
{
	static const u8 usual[] = {
		1, DW_EH_PE_pcrel | DW_EH_PE_sdata4, DW_EH_PE_udata4,
		DW_EH_PE_datarel | DW_EH_PE_sdata4,
	};
	Elf_Data *data = section ? elf_rawdata(section, NULL) : NULL;
	const size_t rows_at = sizeof(usual) + 2 * sizeof(u32);

	if (!data || !data->d_buf || data->d_size < rows_at ||
	    memcmp(data->d_buf, usual, sizeof(usual)))
		return;
	cfi->rows = data->d_buf + rows_at;
	cfi->nr_rows = min_t(size_t, ((u32 *)cfi->rows)[-1],
			     (data->d_size - rows_at) / sizeof(*cfi->rows));
	cfi->rows_base = header->sh_addr;
}

static struct cfi *cfi_of(struct binary *binary)
{
	struct cfi *cfi = binary->cfi;
	GElf_Shdr section;
	GElf_Ehdr header;

	if (cfi)
		return cfi;
	cfi = must_alloc(1, sizeof(*cfi));
	binary->cfi = cfi;
	/* It is read and not mapped, or a file that is cut short would end perf with SIGBUS. */
	if (binary__open(binary))
		cfi->elf = elf_begin(binary->fd, ELF_C_READ, NULL);
	if (!cfi->elf || !gelf_getehdr(cfi->elf, &header))
		return cfi;
	for (size_t i = 0; i < ARRAY_SIZE(architectures); i++) {
		if (architectures[i].machine == header.e_machine)
			cfi->numbers = &architectures[i];
	}
	cfi->eh_frame = dwarf_getcfi_elf(cfi->elf);
	/* Go's is slow to decompress, and says nothing of the frame pointers that Go keeps. */
	if (binary->module.language != LANGUAGE__GO)
		cfi->has_debug_frame =
			elf_section_by_name(cfi->elf, &header, &section, ".debug_frame", NULL);
	read_rows(cfi, elf_section_by_name(cfi->elf, &header, &section, ".eh_frame_hdr", NULL),
		  &section);
	return cfi;
}

void cfi__delete(struct cfi *cfi)
{
	if (!cfi)
		return;
	if (cfi->eh_frame)
		dwarf_cfi_end(cfi->eh_frame);
	dwarf_end(cfi->dwarf);
	elf_end(cfi->elf);
	index__exit(&cfi->index);
	free(cfi->rules);
	free(cfi);
}

/* An operation that adds a number to a register. */
static struct place place_of(const struct cfi *cfi, const Dwarf_Op *op)
{
	bool is_long = op->atom == DW_OP_bregx;
	Dwarf_Word reg = is_long ? op->number : (Dwarf_Word)op->atom - DW_OP_breg0;
	struct place place = { BASE__UNKNOWN, is_long ? op->number2 : op->number };

	if (reg == cfi->numbers->sp)
		place.base = BASE__SP;
	else if (reg == cfi->numbers->fp)
		place.base = BASE__FP;
	return place;
}

static struct place saved_at(const struct cfi *cfi, Dwarf_Frame *frame, int reg)
{
	Dwarf_Op room[3], *ops;
	size_t nr;

	if (dwarf_frame_register(frame, reg, room, &ops, &nr))
		return (struct place){ BASE__UNKNOWN, 0 };
	if (!nr)
		return (struct place){ ops ? BASE__NONE : BASE__SAME, 0 };
	if (ops[0].atom == DW_OP_call_frame_cfa) {
		if (nr == 1)
			return (struct place){ BASE__CFA, 0 };
		ops++;
		nr--;
	}
	if (nr > 1)
		return (struct place){ BASE__UNKNOWN, 0 };
	/* vfork() keeps its return address in a register, as the child uses the stack. */
	if (ops->atom == DW_OP_regx && reg != (int)cfi->numbers->fp)
		return (struct place){ BASE__SAME, 0 };
	if (ops->atom == DW_OP_plus_uconst)
		return (struct place){ BASE__CFA, ops->number };
	return place_of(cfi, ops);
}

/* Expressions are for signal frames, for stacks that were aligned, and for PLTs. */
static void read_cfa(const struct cfi *cfi, const Dwarf_Op *ops, size_t nr, u64 address, int word,
		     struct rule *rule)
{
	rule->cfa = place_of(cfi, ops);
	if (nr == 1)
		return;
	rule->is_indirect = ops[1].atom == DW_OP_deref;
	if (rule->is_indirect && nr == 3 && ops[2].atom == DW_OP_plus_uconst)
		rule->addend = ops[2].number;
	else if (nr == 9 && ops[2].atom == DW_OP_lit15 && ops[5].atom == DW_OP_ge)
		rule->cfa.offset += (int)(address & 15) >= ops[4].atom - DW_OP_lit0 ? word : 0;
	else if (!rule->is_indirect || nr > 2)
		rule->cfa.base = BASE__UNKNOWN;
}

static void read_rule(struct binary *binary, u64 address, struct rule *rule)
{
	struct cfi *cfi = binary->cfi;
	Dwarf_Frame *frame = NULL;
	Dwarf_Op *ops;
	size_t nr;
	int ip;

	if (dwarf_cfi_addrframe(cfi->eh_frame, address, &frame) && cfi->has_debug_frame) {
		if (!cfi->dwarf)
			cfi->dwarf = dwarf_begin_elf(cfi->elf, DWARF_C_READ, NULL);
		dwarf_cfi_addrframe(dwarf_getcfi(cfi->dwarf), address, &frame);
	}
	if (!frame)
		return;
	rule->from_cfi = true;
	ip = dwarf_frame_info(frame, NULL, NULL, &rule->is_signal);
	if (!dwarf_frame_cfa(frame, &ops, &nr) && nr)
		read_cfa(cfi, ops, nr, address, binary->word, rule);
	rule->ip = saved_at(cfi, frame, ip);
	rule->fp = saved_at(cfi, frame, cfi->numbers->fp);
	free(frame);
}

struct rule cfi__rule(struct binary *binary, u64 offset)
{
	struct cfi *cfi = cfi_of(binary);
	struct known_rule key = { .offset = offset };
	int nr = cfi->nr_rules, at;

	if (!cfi->numbers)
		return key.rule;
	at = index__findnew(&cfi->index, cfi->rules, cfi->nr_rules, &key, rule);
	if (at == nr)
		read_rule(binary, binary__address(binary, offset), &cfi->rules[at].rule);
	return cfi->rules[at].rule;
}

bool cfi__function_at(struct binary *binary, u64 offset, u64 *start, u64 *end)
{
	const struct cfi *cfi = cfi_of(binary);
	s64 wanted = binary__address(binary, offset) - cfi->rows_base;
	struct { u32 length, cie, start, size; } fde;
	int low = 0, high = cfi->nr_rows;

	while (low < high) {
		int middle = low + (high - low) / 2;

		if (cfi->rows[middle].start <= wanted)
			low = middle + 1;
		else
			high = middle;
	}
	if (!low || module__read(&binary->module,
				 binary__offset(binary, cfi->rows_base + cfi->rows[low - 1].fde),
				 &fde, sizeof(fde)) != sizeof(fde))
		return false;
	*start = offset - (wanted - cfi->rows[low - 1].start);
	*end = *start + fde.size;
	return offset < *end;
}
