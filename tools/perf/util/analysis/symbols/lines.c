// SPDX-License-Identifier: GPL-2.0
#include "analysis/symbols/lines.h"

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>
#include <linux/kernel.h>

#include "analysis/base/alloc.h"
#include "analysis/base/index.h"
#include "analysis/symbols/owner.h"
#include "dwarf-aux.h"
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

/* How much of a unit has been searched for functions. */
enum search { SEARCHED__NOTHING, SEARCHED__NAMESPACES, SEARCHED__ALL };

/* With -gsplit-dwarf, @die has the line table and @scopes, in a .dwo file, has the rest. */
struct unit {
	Dwarf_Die die, scopes;
	struct ranges functions;
	enum search searched;
	bool lacks_split_file;
};

struct line_tables {
	int fd;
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

static void ranges__sort(struct ranges *ranges)
{
	if (ranges->nr)
		qsort(ranges->items, ranges->nr, sizeof(*ranges->items), compare_ranges);
}

/* Every unit that uses a template claims the one copy that was kept, which is the first's. */
static struct range *ranges__find(const struct ranges *ranges, Dwarf_Addr addr)
{
	int at = count_below(ranges->items, ranges->nr, end, addr + 1);

	if (at == ranges->nr || ranges->items[at].start > addr)
		return NULL;
	return &ranges->items[at];
}

static void read_units(struct line_tables *tables)
{
	Dwarf_Die die, split;
	Dwarf_CU *cu = NULL;
	u8 type;

	while (!dwarf_get_units(tables->dwarf, cu, &cu, NULL, &type, &die, &split)) {
		struct unit unit = { .die = die, .scopes = die };

		if (type != DW_UT_compile && type != DW_UT_skeleton)
			continue;
		if (type == DW_UT_skeleton && split.addr)
			unit.scopes = split;
		unit.lacks_split_file = type == DW_UT_skeleton && !split.addr;
		ranges__add(&tables->ranges, &die, tables->nr_units);
		*array__add(tables->units, tables->nr_units) = unit;
	}
	ranges__sort(&tables->ranges);
}

struct line_tables *line_tables__open(const char *path)
{
	struct line_tables *tables = must_alloc(1, sizeof(*tables));

	tables->fd = open(path, O_RDONLY | O_CLOEXEC);
	if (tables->fd >= 0)
		tables->dwarf = dwarf_begin(tables->fd, DWARF_C_READ);
	if (tables->dwarf)
		read_units(tables);
	if (tables->ranges.nr)
		return tables;
	line_tables__close(tables);
	return NULL;
}

bool line_tables__lack_split_file(const struct line_tables *tables, u64 addr)
{
	const struct range *range = ranges__find(&tables->ranges, addr);

	return range && tables->units[range->unit].lacks_split_file;
}

void line_tables__close(struct line_tables *tables)
{
	if (!tables)
		return;
	for (int i = 0; i < tables->nr_units; i++)
		free(tables->units[i].functions.items);
	free(tables->units);
	free(tables->ranges.items);
	dwarf_end(tables->dwarf);
	if (tables->fd >= 0)
		close(tables->fd);
	free(tables);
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
	struct range *function = ranges__find(&unit->functions, addr);

	while (!function && unit->searched != SEARCHED__ALL) {
		unit->searched++;
		unit->functions.nr = 0;
		add_functions(unit, &unit->scopes, 0);
		ranges__sort(&unit->functions);
		function = ranges__find(&unit->functions, addr);
	}
	return function;
}

/* Move @scope to the call that is inlined in it at @addr, if there is one. */
static bool enter_inlined(Dwarf_Die *scope, Dwarf_Addr addr, int depth)
{
	Dwarf_Die die, inner;

	if (depth > MAX_NESTING || dwarf_child(scope, &die))
		return false;
	do {
		int tag = dwarf_tag(&die);
		bool found = false;

		inner = die;
		if (tag == DW_TAG_inlined_subroutine)
			found = dwarf_haspc(&die, addr) > 0;
		else if (tag == DW_TAG_lexical_block)
			found = enter_inlined(&inner, addr, depth + 1);
		if (found) {
			*scope = inner;
			return true;
		}
	} while (!dwarf_siblingof(&die, &die));
	return false;
}

static char *name_of(Dwarf_Die *die)
{
	const char *linkage = die_get_linkage_name(die), *name = dwarf_diename(die);
	char *demangled = linkage ? dso__demangle_sym(NULL, 0, linkage) : NULL;

	if (demangled || !name)
		return demangled;
	return must_strdup(name);
}

static void set_file(struct source_line *line, struct unit *unit, const char *file)
{
	const char *folder = cu_get_comp_dir(&unit->die);

	if (!file)
		return;
	/* libdw has put the unit's folder in front of some names, and not of others. */
	if (*file == '/' || !folder || *folder != '/')
		line->file = must_strdup(file);
	else
		line->file = must_printf("%s/%s", folder, file);
	path__simplify(line->file);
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

/* Line 0 is code that belongs to several, such as a hoisted load. The code before it is close. */
static Dwarf_Addr back_to_a_line(struct unit *unit, Dwarf_Addr addr, Dwarf_Addr start)
{
	for (;;) {
		Dwarf_Line *row = dwarf_getsrc_die(&unit->die, addr);
		Dwarf_Addr row_start;
		int number;

		if (!row || dwarf_lineno(row, &number) || number ||
		    dwarf_lineaddr(row, &row_start) || row_start <= start)
			return addr;
		addr = row_start - 1;
	}
}

int line_tables__find(struct line_tables *tables, u64 addr, struct source_line **lines)
{
	struct range *range = ranges__find(&tables->ranges, addr), *function;
	struct source_line *found = NULL, *line;
	int nr = 0;
	struct unit *unit;
	Dwarf_Die scope;
	Dwarf_Line *row;

	if (!range)
		return 0;
	unit = &tables->units[range->unit];
	function = find_function(unit, addr);
	if (function)
		addr = back_to_a_line(unit, addr, function->start);
	row = dwarf_getsrc_die(&unit->die, addr);
	if (!row)
		return 0;
	line = array__add(found, nr);
	if (function) {
		scope = function->die;
		line->function = name_of(&scope);
	}
	while (function && nr < MAX_NESTING && enter_inlined(&scope, addr, 0)) {
		set_file(line, unit, call_file(unit, &scope));
		line->line = max(die_get_call_lineno(&scope), 0);
		line = array__add(found, nr);
		line->function = name_of(&scope);
	}
	set_file(line, unit, dwarf_linesrc(row, NULL, NULL));
	dwarf_lineno(row, &line->line);
	*lines = must_alloc(nr, sizeof(**lines));
	for (int i = 0; i < nr; i++)
		(*lines)[i] = found[nr - 1 - i];
	free(found);
	return nr;
}
