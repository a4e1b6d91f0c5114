// SPDX-License-Identifier: GPL-2.0
/*
 * From an address to its line, and those of the calls that it was inlined into.
 *
 * srcline.c does that too, but walks a whole unit for each address, and finds no unit in what
 * clang wrote. Here a unit is walked once, and only if an address falls in it, so the size of
 * the debug information hardly matters. Nothing is fetched from a debuginfod server.
 */
#include <dwarf.h>
#include <elfutils/libdw.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>
#include <linux/kernel.h>
#include "analysis/base/alloc.h"
#include "analysis/base/index.h"
#include "analysis/symbols/binary.h"
#include "analysis/symbols/owner.h"
#include "dso.h"
#include "dwarf-aux.h"
#include "map.h"
#include "symbol.h"

/* Deeper than any compiler nests, and shallow enough for the stack if the file is corrupt. */
#define MAX_NESTING	256

/* Addresses, and the function or the unit that has them. */
struct range {
	Dwarf_Addr start, end;
	Dwarf_Die die;
	int unit;
};

struct ranges {
	struct range *items;
	int nr;
};

/* With -gsplit-dwarf, @die has the line table and @scopes, if its .dwo file is there, the rest. */
struct unit {
	Dwarf_Die die, scopes;
	struct ranges functions;
	enum { SEARCHED__NOTHING, SEARCHED__NAMESPACES, SEARCHED__ALL } searched;
};

struct line_tables {
	Dwarf *dwarf;
	struct unit *units;
	int nr_units;
	struct ranges ranges;
};

static void ranges__add(struct ranges *ranges, Dwarf_Die *die, int unit)
{
	Dwarf_Addr base, start, end;
	ptrdiff_t at = 0;

	while ((at = dwarf_ranges(die, at, &base, &start, &end)) > 0) {
		/* The linker leaves what it has discarded at 0. */
		if (start && start < end)
			*array__add(ranges->items, ranges->nr) =
				(struct range){ start, end, *die, unit };
	}
}

static int compare_ranges(const void *left, const void *right)
{
	const struct range *a = left, *b = right;

	if (a->start != b->start)
		return a->start < b->start ? -1 : 1;
	return a->unit - b->unit;
}

/* Every unit that uses a template claims the one copy that was kept, which is the first's. */
static struct range *ranges__find(const struct ranges *ranges, Dwarf_Addr addr)
{
	int at = count_below(ranges->items, ranges->nr, end, addr + 1);

	if (at == ranges->nr || ranges->items[at].start > addr)
		return NULL;
	return &ranges->items[at];
}

void lines__delete(struct line_tables *tables)
{
	if (!tables)
		return;
	for (int i = 0; i < tables->nr_units; i++)
		free(tables->units[i].functions.items);
	free(tables->units);
	free(tables->ranges.items);
	dwarf_end(tables->dwarf);
	free(tables);
}

/* NULL if the file has none. libdw needs @fd only to begin. */
static struct line_tables *read_tables(int fd)
{
	struct line_tables *tables = must_alloc(1, sizeof(*tables));
	Dwarf_Die die, split;
	Dwarf_CU *cu = NULL;
	u8 type;

	tables->dwarf = dwarf_begin(fd, DWARF_C_READ);
	while (!dwarf_get_units(tables->dwarf, cu, &cu, NULL, &type, &die, &split)) {
		if (type != DW_UT_compile && type != DW_UT_skeleton)
			continue;
		ranges__add(&tables->ranges, &die, tables->nr_units);
		*array__add(tables->units, tables->nr_units) =
			(struct unit){ .die = die, .scopes = type == DW_UT_skeleton ? split : die };
	}
	if (!tables->ranges.nr) {
		lines__delete(tables);
		return NULL;
	}
	qsort(tables->ranges.items, tables->ranges.nr, sizeof(struct range), compare_ranges);
	return tables;
}

/* If there is a separate file of debug information, that is where perf has found the symbols. */
static struct line_tables *tables_of(struct binary *binary)
{
	const char *path = dso__symsrc_filename(map__dso(binary->map));
	int fd;

	if (binary->tried_lines)
		return binary->lines;
	binary->tried_lines = true;
	binary->lines = read_tables(binary->fd);
	fd = path && !binary->lines ? open(path, O_RDONLY | O_CLOEXEC) : -1;
	if (fd >= 0) {
		binary->lines = read_tables(fd);
		close(fd);
	}
	return binary->lines;
}

static void add_functions(struct unit *unit, Dwarf_Die *parent, int depth)
{
	Dwarf_Die die;

	if (depth > MAX_NESTING || dwarf_child(parent, &die))
		return;
	do {
		int tag = dwarf_tag(&die);

		if (tag == DW_TAG_subprogram)
			ranges__add(&unit->functions, &die, 0);
		if (tag == DW_TAG_namespace || unit->searched == SEARCHED__ALL)
			add_functions(unit, &die, depth + 1);
	} while (!dwarf_siblingof(&die, &die));
}

/* Search the namespaces first. Types and functions are most of a unit, and seldom define any. */
static struct range *find_function(struct unit *unit, Dwarf_Addr addr)
{
	struct ranges *all = &unit->functions;

	while (unit->scopes.addr && unit->searched != SEARCHED__ALL && !ranges__find(all, addr)) {
		unit->searched++;
		all->nr = 0;
		add_functions(unit, &unit->scopes, 0);
		if (all->nr)
			qsort(all->items, all->nr, sizeof(*all->items), compare_ranges);
	}
	return ranges__find(all, addr);
}

static int match_inlined(Dwarf_Die *die, void *addr)
{
	int tag = dwarf_tag(die);

	if (tag == DW_TAG_inlined_subroutine && dwarf_haspc(die, *(Dwarf_Addr *)addr) > 0)
		return DIE_FIND_CB_END;
	return tag == DW_TAG_lexical_block ? DIE_FIND_CB_CONTINUE : DIE_FIND_CB_SIBLING;
}

static void set_function(struct frame *frame, Dwarf_Die *die)
{
	const char *linkage = die_get_linkage_name(die);
	char *demangled = linkage ? dso__demangle_sym(NULL, 0, linkage) : NULL;

	frame->function = module__bare_name(frame->module, demangled ?: dwarf_diename(die));
	free(demangled);
}

/* -ffile-prefix-map leaves paths that start from where the program was built, often near it. */
static const char *find_source(const struct module *module, const char *file)
{
	struct stacks *stacks = binary_of(module)->stacks;
	const char *slash = module->path + strlen(module->path);

	for (int up = 0; up < 3 && *file != '/' && module->owner == OWNER__USER; up++) {
		char *path;

		slash = memrchr(module->path, '/', slash - module->path);
		if (!slash)
			break;
		path = must_printf("%.*s/%s", (int)(slash - module->path), module->path, file);
		path__simplify(path);
		if (!access(path, F_OK))
			file = stacks__string(stacks, path);
		free(path);
	}
	return stacks__string(stacks, file);
}

static void set_line(struct frame *frame, struct unit *unit, const char *file, int line)
{
	const char *folder = cu_get_comp_dir(&unit->die);

	if (file) {
		/* libdw has put the unit's folder in front of some names, and not of others. */
		bool is_below = *file != '/' && folder && *folder == '/';
		char *path = is_below ? must_printf("%s/%s", folder, file) : must_strdup(file);

		path__simplify(path);
		frame->file = find_source(frame->module, path);
		frame->line = max(line, 0);
		free(path);
	}
	frame->owner = owner__of_frame(frame, stacks__cwd(binary_of(frame->module)->stacks));
}

/* die_get_call_file() looks in the unit that declared the function: with LTO, another one. */
static const char *call_file(struct unit *unit, Dwarf_Die *call)
{
	Dwarf_Attribute attr;
	Dwarf_Files *files;
	Dwarf_Word index;

	if (dwarf_formudata(dwarf_attr(call, DW_AT_call_file, &attr), &index) ||
	    dwarf_getsrcfiles(&unit->die, &files, NULL))
		return NULL;
	return dwarf_filesrc(files, index, NULL, NULL);
}

/* Make @frame the innermost call that is inlined at @addr in the function @scope. */
static void add_inlined(struct frame *frame, struct unit *unit, Dwarf_Die scope, Dwarf_Addr addr)
{
	Dwarf_Die call;

	if (!frame->symbol)
		set_function(frame, &scope);
	for (; die_find_child(&scope, match_inlined, &addr, &call); scope = call) {
		struct kept_frame *outer = must_alloc(1, sizeof(*outer));

		outer->frame = *frame;
		set_line(&outer->frame, unit, call_file(unit, &call), die_get_call_lineno(&call));
		frame->outer = &outer->frame;
		set_function(frame, &call);
	}
}

bool lines__set(struct binary *binary, struct frame *frame)
{
	Dwarf_Addr addr = binary__address(binary, frame->address), start;
	struct range *range = tables_of(binary) ? ranges__find(&binary->lines->ranges, addr) : NULL;
	struct unit *unit = range ? &binary->lines->units[range->unit] : NULL;
	struct range *function = unit ? find_function(unit, addr) : NULL;
	Dwarf_Line *row = unit ? dwarf_getsrc_die(&unit->die, addr) : NULL;
	const struct frame bare = *frame;
	int line = 0;

	/* Line 0 is code of several lines, such as a hoisted load. The code before it is close. */
	while (row && !dwarf_lineno(row, &line) && !line && function &&
	       !dwarf_lineaddr(row, &start) && start > function->start) {
		addr = start - 1;
		row = dwarf_getsrc_die(&unit->die, addr);
	}
	if (!row)
		return false;
	if (function)
		add_inlined(frame, unit, function->die, addr);
	set_line(frame, unit, dwarf_linesrc(row, NULL, NULL), line);

	if (!unit->scopes.addr)
		binary->module.lacks = LACK__SPLIT_FILE;
	/* The line of a header that was inlined from nobody knows where would hide the function. */
	if (!unit->scopes.addr && frame->owner < bare.owner)
		*frame = bare;
	/* Go's threads all wait in its assembly, whose lines tell a user nothing. */
	if (binary->module.language == LANGUAGE__GO && frame->owner == OWNER__RUNTIME &&
	    !frame->outer && frame->file && name__matches(frame->file, ANY_OF("*.s")))
		*frame = bare;
	return true;
}
