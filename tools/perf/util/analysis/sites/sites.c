// SPDX-License-Identifier: GPL-2.0
#include "analysis/sites/sites.h"

#include <inttypes.h>
#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <linux/kernel.h>
#include <linux/string.h>

#include "analysis/base/alloc.h"
#include "analysis/base/names.h"
#include "analysis/path/path.h"
#include "analysis/profile/profile.h"
#include "analysis/symbols/owner.h"
#include "analysis/symbols/stacks.h"
#include "analysis/trace/trace.h"
#include "strbuf.h"
#include "util/path.h"

/* A why is that of a site if it has this part of its time, and no other has more. */
#define MIN_WHY		0.4
#define MIN_COMMAND	0.8
/* The route follows the heaviest callee for this many calls, and then goes to the hottest leaf. */
#define NR_CALLEES	3

/* What sites are told apart by. It has no padding. */
struct site_key {
	const char *file, *function;
	const struct module *module, *client;
	int line, node, why, command;
};

/* One entry, in the terms of struct site. @value is what most_of() is sorting by. */
struct charge {
	struct site_key key;
	struct site site;
	unsigned long value;
};

/* Some charges of one site, side by side, and their sum. */
struct group {
	struct charge *first;
	int nr;
	double weight;
};

static const char * const causes[WALL__NR_NODES] = {
	[WALL__RUNNABLE] = "a CPU",
	[WALL__THROTTLED] = "its cgroup's quota",
	[WALL__BLOCKED] = "something unknown",
	[WALL__SLEEP] = "a timer",
	[WALL__LOCK] = "a lock",
	[WALL__DISK] = "the disk",
	[WALL__PEER] = "a pipe, socket or terminal",
};

/* Move @site out to the first stack in user space, if there is one. Returns why, or NULL. */
static const char *leave_kernel(const struct stacks *stacks, struct site *site)
{
	static const char page_fault[] = "a page fault", system_call[] = "a system call";
	const struct frame *frame;
	const char *cause = NULL;
	int at = site->stack;

	/* The outermost entry counts. */
	for (; at && stacks__frame(stacks, at)->owner == OWNER__KERNEL;
	     at = stacks__parent(stacks, at)) {
		const char *name = frame__symbol(stacks__frame(stacks, at));

		if (strstr(name, "page_fault"))
			cause = page_fault;
		else if (strcasestr(name, "syscall") || strstr(name, "system_call"))
			cause = system_call;
	}
	site->stack = at ?: site->stack;
	if (cause)
		return cause;
	frame = stacks__frame(stacks, site->stack);
	/* A stack that ends in a script or its interpreter may lack the frames that would tell. */
	if (frame->module->language == LANGUAGE__PYTHON)
		return NULL;
	/* With no samples in the kernel, its time is at a call, or at an access that faults. */
	if (frame->instruction == INSTRUCTION__SYSCALL)
		return system_call;
	if (frame->module->language == LANGUAGE__GO && frame->file)
		return name__matches(frame->file, ANY_OF("*_linux_*.s")) ? system_call : page_fault;
	if (frame->module->kind == MODULE__JIT ||
	    name__matches(frame__name(frame), ANY_OF("__mem*", "_int_malloc", "sysmalloc")))
		return page_fault;
	return frame->owner == OWNER__RUNTIME ? system_call : page_fault;
}

/* V8 makes calls through these. */
static bool is_glue(const struct frame *frame)
{
	return name__matches(frame__name(frame), ANY_OF("Builtins_Interpreter*", "Builtins_CEntry*",
							"Builtins_CallApi*"));
}

/* Above the user's own code only theirs is of interest: the rest starts programs and threads. */
static void find_route(const struct stacks *stacks, struct site *site)
{
	const struct frame *below = NULL;
	const char *last = NULL;
	int nr = 0;

	stacks__for_each_frame(stacks, site->stack) {
		const char *name = frame__name(at.frame);

		if (!last && at.frame == site->frame) {
			last = name;
			site->callee = site->own && below ? frame__name(below) : NULL;
		} else if (!last && below && is_glue(at.frame)) {
			continue;
		} else if (!last) {
			site->indirect |= site->own && below && frame__name(below) != name &&
					  frame__name(below) != frame__name(site->leaf);
			below = at.frame;
		} else if (nr == SITE__CALLERS || !strcmp(last, "main") ||
			   strstarts(name, "__libc_start")) {
			return;
		} else if (name != last && (!site->own || at.frame->owner == OWNER__USER)) {
			site->callers[nr++] = name;
			last = name;
		}
	}
}

/* Below a line of the user's, only their own modules matter. Without one, theirs come first. */
static const struct module *find_lacking(const struct stacks *stacks, const struct site *site)
{
	stacks__for_each_frame(stacks, site->stack) {
		if (at.frame == site->own && at.frame->line)
			return NULL;
		if (at.frame->module->lacks == LACK__VERSION ||
		    (at.frame->module->owner == OWNER__USER && at.frame->module->lacks &&
		     !at.frame->line))
			return at.frame->module;
	}
	if (site->frame->file || !site->frame->module->lacks)
		return NULL;
	return site->frame->module;
}

static struct site_key key_of(const struct site *site)
{
	struct site_key key = { .node = site->node };
	const struct frame *frame = site->frame;

	/* A collector's threads are one site, whatever they are doing. */
	if (!site->own && site->why == WHY__GARBAGE_COLLECTION) {
		key.why = site->why;
	} else if (site->own && (frame->line || frame->module->kind == MODULE__JIT)) {
		key.file = frame->file;
		key.line = frame->line;
		key.function = frame->function;
	} else if (frame) {
		/* A stub is no function to name where all the others have no name. */
		if (frame->function && !str_ends_with(frame->function, "@plt"))
			key.function = frame->function;
		/* Each process has a module for its JIT. */
		if (frame->module->kind != MODULE__JIT)
			key.module = frame->module;
		key.client = site->client;
	}
	/* Where nothing has a name, only these tell one piece of work from another. */
	if (!key.function && !key.file && !key.why) {
		key.command = site->command;
		key.why = site->why < WHY__DIVIDE ? site->why : WHY__UNKNOWN;
		/* A wait for a CPU goes with the instruction that it held up. */
		if (frame && site->node == WALL__RUNNABLE && site->leaf->why < WHY__DIVIDE)
			key.why = site->leaf->why;
	}
	return key;
}

static const struct module *client_of(const struct stacks *stacks, int stack)
{
	int caller = stacks__function(stacks, stack, /*in_call=*/true);
	const struct frame *frame = stacks__frame(stacks, caller);

	return frame->owner > OWNER__RUNTIME && frame->module->kind == MODULE__FILE ?
	       frame->module : NULL;
}

static struct site site_of(struct stacks *stacks, const struct profile_entry *entry)
{
	struct site site = {
		.stack = entry->stack, .node = entry->node, .cause = causes[entry->node],
		.object = entry->object, .command = entry->command, .flags = entry->flags,
		.weight = entry->weight, .samples = entry->samples, .waits = entry->waits,
		.longest = entry->longest,
	};
	const char *entered;

	if (!site.stack)
		return site;
	entered = leave_kernel(stacks, &site);
	if (site.node == WALL__KERNEL)
		site.cause = entered;
	site.own = stacks__own(stacks, site.stack);
	site.leaf = stacks__frame(stacks, site.stack);
	site.why = stacks__why(stacks, site.stack, &site.evidence);
	if (site.node == WALL__USER)
		site.instruction = site.leaf->instruction;
	/* What an instruction does in user space is not why it waits, or faults. */
	else if (site.why <= WHY__COMPUTING)
		site.why = WHY__UNKNOWN;
	/* What is inlined in another's function matters only under a user's line. */
	while (!site.own && site.leaf->outer)
		site.leaf = site.leaf->outer;
	site.frame = site.own ?: site.leaf;
	if (!site.own && site.leaf->owner == OWNER__RUNTIME && site.leaf->function)
		site.client = client_of(stacks, site.stack);
	return site;
}

static int compare_values(const void *left, const void *right)
{
	const struct charge *a = left, *b = right;

	if (a->value != b->value)
		return a->value < b->value ? -1 : 1;
	return a->site.stack - b->site.stack;
}

/* The heaviest part of a group that has one value. With @known, any other value comes before 0. */
static struct group heaviest(struct group all, bool known)
{
	struct group best = {}, next = {};

	qsort(all.first, all.nr, sizeof(*all.first), compare_values);
	for (struct charge *c = all.first; c < all.first + all.nr; c++) {
		if (!next.nr || c->value != next.first->value)
			next = (struct group){ .first = c };
		next.nr++;
		next.weight += c->site.weight;
		if (next.weight > best.weight || (known && !best.first->value))
			best = next;
	}
	return best;
}

/* Narrow a group down to those that agree in an expression of the site "s". */
#define most_of(all, known, expression) ({				\
	struct group __all = (all);					\
									\
	for (int __i = 0; __i < __all.nr; __i++) {			\
		const struct site *s = &__all.first[__i].site;		\
									\
		__all.first[__i].value = (unsigned long)(expression);	\
	}								\
	heaviest(__all, known);						\
})

/* The name of what is @depth calls below the site's own frame, as a value for most_of(). */
static unsigned long called_at(const struct stacks *stacks, const struct site *site, int depth)
{
	const char *below[NR_CALLEES] = {};

	stacks__for_each_frame(stacks, site->stack) {
		if (at.frame == site->frame)
			break;
		if (is_glue(at.frame))
			continue;
		memmove(below + 1, below, sizeof(below) - sizeof(*below));
		below[0] = frame__name(at.frame);
	}
	return (unsigned long)below[depth];
}

/* Its leaf, its route and its callers are those of one stack, which did happen. */
static struct site make_site(struct stacks *stacks, struct group all)
{
	static const int flags[] = { PART__QUEUED, PART__HOLDING, PART__SPUN_FOR };
	/* Time without a stack is in one site with the time in code that has no name. */
	struct group most = most_of(all, /*known=*/false, !!s->leaf);
	struct site site;

	if (most.first->site.leaf) {
		most = most_of(most, /*known=*/false, s->command);
		for (int depth = 0; most.first->site.own && depth < NR_CALLEES; depth++)
			most = most_of(most, /*known=*/false, called_at(stacks, s, depth));
		most = most_of(most, /*known=*/false, s->leaf->module);
		most = most_of(most, /*known=*/false, s->leaf->function);
		most = most_of(most, /*known=*/false, s->leaf->line);
		most = most_of(most, /*known=*/false, stacks__parent(stacks, s->stack));
		most = most_of(most, /*known=*/false, s->stack);
	}
	site = most.first->site;
	find_route(stacks, &site);
	site.lacking = site.leaf ? find_lacking(stacks, &site) : NULL;

	site.weight = all.weight;
	site.samples = 0;
	site.waits = 0;
	for (const struct charge *c = all.first; c < all.first + all.nr; c++) {
		site.samples += c->site.samples;
		site.waits += c->site.waits;
		site.longest = max(site.longest, c->site.longest);
	}
	/* The path may have only a piece of a wait, and not the one that counts it. */
	if (site__waits(&site) && site.longest)
		site.waits = fmax(site.waits, ceil(site.weight / site.longest - 0.01));
	site.flags = 0;
	for (size_t i = 0; i < ARRAY_SIZE(flags); i++) {
		if (most_of(all, /*known=*/false, s->flags & flags[i]).first->value)
			site.flags |= flags[i];
	}

	most = most_of(all, /*known=*/true, s->why);
	site.why = most.weight >= MIN_WHY * all.weight ? most.first->site.why : WHY__UNKNOWN;
	most = most_of(most, /*known=*/true, s->evidence);
	site.evidence = site.why ? most.first->site.evidence : NULL;
	site.cause = most_of(all, /*known=*/false, s->cause).first->site.cause;
	most = most_of(all, /*known=*/false, s->command);
	site.command = most.weight >= MIN_COMMAND * all.weight ? most.first->site.command : 0;
	most = most_of(all, /*known=*/true, s->object);
	site.object = most.weight >= MIN_WHY * all.weight ? most.first->site.object : 0;
	most = most_of(all, /*known=*/false, s->instruction);
	site.instruction = most.first->site.instruction;
	site.instruction_weight = most.weight;
	return site;
}

/* The lines of a file follow each other, in their order. */
static int compare_keys(const void *left, const void *right)
{
	const struct site_key *a = left, *b = right;

	return memcmp(&a->file, &b->file, sizeof(a->file)) ?: a->line - b->line ?:
	       memcmp(a, b, sizeof(*a));
}

static int compare_sites(const void *left, const void *right)
{
	const struct site *a = left, *b = right;

	if (a->weight != b->weight)
		return a->weight > b->weight ? -1 : 1;
	return a->stack - b->stack ?: (int)a->node - (int)b->node;
}

/* A source file that has been read up to line @number. */
struct source {
	const char *path;
	FILE *in;
	char *line;
	size_t size;
	int number;
};

static void source__exit(struct source *source)
{
	if (source->in)
		fclose(source->in);
	free(source->line);
}

/* Within one file, the numbers must not go down. */
static const char *source__go_to(struct source *source, const char *path, int number)
{
	if (path != source->path) {
		source__exit(source);
		*source = (struct source){ .path = path };
		source->in = is_regular_file(path) ? fopen(path, "re") : NULL;
	}
	while (source->in && source->number < number &&
	       getline(&source->line, &source->size, source->in) > 0)
		source->number++;
	return source->line && source->number == number ? strim(source->line) : NULL;
}

const char *source__read_line(struct stacks *stacks, const char *path, int number)
{
	struct source source = {};
	const char *text = stacks__string(stacks, source__go_to(&source, path, number));

	source__exit(&source);
	return text;
}

/* Each source file is read once: one of 200,000 lines may have a thousand sites. */
static void add_sites(struct sites *sites, struct charge *charges, int nr,
		      const struct trace *trace)
{
	struct source source = {};

	qsort(charges, nr, sizeof(*charges), compare_keys);
	for (struct charge *c = charges; c < charges + nr;) {
		struct site *site = array__add(sites->items, sites->nr);
		struct group all = { .first = c };
		struct site_key key = c->key;

		for (; c < charges + nr && !compare_keys(c, &key); c++, all.nr++)
			all.weight += c->site.weight;
		*site = make_site(trace->stacks, all);
		site__find_pattern(site, trace);
		if (key.file)
			site->text = stacks__string(trace->stacks,
						    source__go_to(&source, key.file, key.line));
		sites->weight += site->weight;
		sites->node_weights[site->node] += site->weight;
		sites->samples += site->samples;
	}
	source__exit(&source);
	qsort(sites->items, sites->nr, sizeof(*sites->items), compare_sites);
}

void sites__init(struct sites *sites, const struct profile *profile, const struct trace *trace,
		 const int *commands)
{
	struct charge *charges = NULL;
	int nr = 0;

	profile__for_each_entry(profile) {
		struct site site = site_of(trace->stacks, entry);

		if (commands)
			site.command = commands[site.command];
		if (site.weight > 0 && !(site.flags & PART__IDLE))
			*array__add(charges, nr) = (struct charge){ key_of(&site), site, 0 };
	}
	*sites = (struct sites){};
	if (nr)
		add_sites(sites, charges, nr, trace);
	free(charges);
}

bool site__is_at(const struct site *site, const struct site *other)
{
	struct site_key a = key_of(site), b = key_of(other);

	a.node = b.node;
	return !compare_keys(&a, &b);
}

const struct site *sites__find(const struct sites *sites, const struct site *like)
{
	for (int i = 0; i < sites->nr; i++) {
		if (sites->items[i].node == like->node && site__is_at(&sites->items[i], like))
			return &sites->items[i];
	}
	return NULL;
}

void sites__exit(struct sites *sites)
{
	free(sites->items);
}

static void add_function(struct strbuf *text, const char *before, const char *name)
{
	char *shown = symbol_name__shorten(name);

	strbuf_addf(text, "%s%s", text->len ? before : "", shown);
	free(shown);
}

char *site__name(const struct site *site)
{
	const struct frame *frame = site->frame;
	struct strbuf text = STRBUF_INIT;
	char cwd[PATH_MAX];

	if (!getcwd(cwd, sizeof(cwd)))
		*cwd = '\0';
	if (!site->own && site->why == WHY__GARBAGE_COLLECTION) {
		strbuf_addstr(&text, "(the garbage collector)");
	} else if (!frame) {
		strbuf_addstr(&text, "(no sample)");
	} else {
		if (site->own && frame->file)
			strbuf_addstr(&text, path__below(frame->file, cwd));
		if (site->own && frame->line)
			strbuf_addf(&text, ":%d", frame->line);
		add_function(&text, " in ", frame->function ?: "(no symbol)");
		/* Beside the rest of its file, this is a site of its own. */
		if (!frame->function && key_of(site).why)
			strbuf_addf(&text, " at %#" PRIx64, frame->address);
		if (!(site->own && frame->file) && frame->module->kind != MODULE__JIT)
			strbuf_addf(&text, " [%s]", frame->module->name);
	}
	return strbuf_detach(&text, NULL);
}

char *site__route(const struct site *site)
{
	const struct frame *frame = site->frame, *leaf = site->leaf;
	struct strbuf text = STRBUF_INIT;

	if (!site->callers[0] && !site->callee)
		return NULL;
	for (int i = SITE__CALLERS - 1; i >= 0; i--) {
		if (site->callers[i])
			add_function(&text, " > ", site->callers[i]);
	}
	add_function(&text, " > ", frame__name(frame));
	if (!site->callee)
		return strbuf_detach(&text, NULL);

	add_function(&text, " > ", site->callee);
	if (site->indirect)
		strbuf_addstr(&text, " > ...");
	if (frame__name(leaf) != site->callee)
		add_function(&text, " > ", frame__name(leaf));
	if (leaf->function && leaf->module != frame->module && leaf->module->kind == MODULE__FILE)
		strbuf_addf(&text, " [%s]", leaf->module->name);
	return strbuf_detach(&text, NULL);
}
