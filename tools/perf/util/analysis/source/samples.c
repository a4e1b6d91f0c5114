// SPDX-License-Identifier: GPL-2.0
#include "analysis/source/samples.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <linux/kernel.h>

#include "analysis/base/alloc.h"
#include "analysis/core/result.h"
#include "analysis/event/counters.h"
#include "analysis/event/event-evsel.h"
#include "analysis/source/recorded.h"
#include "callchain.h"
#include "cgroup.h"
#include "comm.h"
#include "dso.h"
#include "evlist.h"
#include "evsel.h"
#include "hashmap.h"
#include "hist.h"
#include "map.h"
#include "sort.h"
#include "strbuf.h"
#include "symbol.h"
#include "thread.h"
#include "util/session.h"

/*
 * N samples of an event that is sampled at random have a variance of N. Adding to it keeps the
 * error honest where N is small, and 0 samples no longer mean "exactly 0".
 */
#define EXTRA_SAMPLES	3
/* Fewer samples lost than this cannot move a share by a point. */
#define MAX_LOST	0.01

struct sample_entry {
	struct hist_entry *he;
	u64 cycles;
};

/* From the least telling to the most. */
static const struct {
	const char *key;
	enum scope_kind kind;
} sort_keys[] = {
	{ "cpu", SCOPE__CPU }, { "cgroup", SCOPE__CGROUP }, { "comm", SCOPE__COMM },
	{ "pid", SCOPE__THREAD }, { "dso", SCOPE__DSO }, { "symbol", SCOPE__FUNCTION },
	{ "srcline", SCOPE__SRCLINE },
};

/* The keys as bits. perf takes the start of a key for the key, and "c" and "s" for these. */
static unsigned int parse_keys(const char *sort, char **unknown)
{
	char *copy = must_strdup(sort), *rest = copy, *word;
	unsigned int keys = 0;

	while ((word = strsep(&rest, ", "))) {
		size_t i = 0;

		while (i < ARRAY_SIZE(sort_keys) &&
		       strncasecmp(sort_keys[i].key, word, strlen(word)))
			i++;
		if (i == ARRAY_SIZE(sort_keys) && unknown && !*unknown)
			*unknown = must_strdup(word);
		keys |= *word ? 1 << i : 0;
	}
	free(copy);
	return keys;
}

char *sort_keys__unknown(const char *sort)
{
	char *unknown = NULL;

	parse_keys(sort, &unknown);
	return unknown;
}

static const char *dso_of(const struct hist_entry *he)
{
	return he->ms.map ? dso__short_name(map__dso(he->ms.map)) : "[unknown]";
}

static void add_name(struct strbuf *name, struct hist_entry *he, enum scope_kind kind,
		     struct perf_env *env)
{
	const struct cgroup *cgroup = kind == SCOPE__CGROUP ? cgroup__find(env, he->cgroup) : NULL;

	if (name->len)
		strbuf_addch(name, ' ');
	if (kind == SCOPE__SRCLINE && !he->srcline)
		he->srcline = hist_entry__srcline(he);
	if (kind == SCOPE__CPU)
		strbuf_addf(name, "CPU%d", he->cpu);
	else if (kind == SCOPE__THREAD)
		strbuf_addf(name, "%s-%d", thread__comm_str(he->thread), thread__tid(he->thread));
	else if (kind == SCOPE__FUNCTION && !he->ms.sym)
		strbuf_addf(name, "%#llx", (unsigned long long)he->ip);
	else
		strbuf_addstr(name, kind == SCOPE__FUNCTION ? he->ms.sym->name :
				    kind == SCOPE__COMM ? comm__str(he->comm) :
				    kind == SCOPE__DSO ? dso_of(he) :
				    kind == SCOPE__SRCLINE ? he->srcline :
				    cgroup ? cgroup->name : "[unknown]");
}

static struct place place_of(struct hist_entry *he, unsigned int keys, struct perf_env *env)
{
	struct strbuf name = STRBUF_INIT;
	struct place place = {};

	for (size_t i = 0; i < ARRAY_SIZE(sort_keys); i++) {
		enum scope_kind kind = sort_keys[i].kind;

		if (!(keys & 1 << i))
			continue;
		place.kind = kind;
		if (!place.dso &&
		    (kind == SCOPE__DSO || kind == SCOPE__FUNCTION || kind == SCOPE__SRCLINE))
			place.dso = must_strdup(dso_of(he));
		/* The file of a function or a line has a field of its own. */
		if (kind != SCOPE__DSO || !(keys >> (i + 1)))
			add_name(&name, he, kind, env);
	}
	place.name = strbuf_detach(&name, NULL) ?: must_strdup("[unknown]");
	return place;
}

static struct sample_source *self(struct source *source)
{
	return container_of(source, struct sample_source, source);
}

static int event_of(const struct readings *r, const struct hist_entry *he)
{
	int event = 0;

	while (evsel__hists(r->events[event].evsel) != he->hists)
		event++;
	return event;
}

/* The entry after @he among those of its scope, which start and end with @first. */
static struct hist_entry *next_of_scope(struct hist_entry *he, const struct hist_entry *first)
{
	he = list_entry(he->pairs.node.next, struct hist_entry, pairs.node);
	return he == first ? NULL : he;
}

static int compare_entries(const void *left, const void *right)
{
	const struct sample_entry *a = left, *b = right;

	return (a->cycles < b->cycles) - (a->cycles > b->cycles) ?:
	       (a->he->ip > b->he->ip) - (a->he->ip < b->he->ip);
}

/* Pair the events' entries as 'perf diff' does, and make each set a scope, hottest first. */
static void add_scopes(struct sample_source *s, struct readings *r)
{
	struct hists *leader = evsel__hists(r->events->evsel);
	unsigned int keys = parse_keys(s->sort, NULL);
	struct rb_root_cached *root;
	int nr = 0;

	for (int i = 1; i < r->nr_events; i++) {
		hists__match(leader, evsel__hists(r->events[i].evsel));
		hists__link(leader, evsel__hists(r->events[i].evsel));
	}
	root = hists__has(leader, need_collapse) ? &leader->entries_collapsed : leader->entries_in;
	for (struct rb_node *node = rb_first_cached(root); node; node = rb_next(node)) {
		struct sample_entry entry = { rb_entry(node, struct hist_entry, rb_node_in), 0 };
		bool any = false;

		for (struct hist_entry *he = entry.he; he; he = next_of_scope(he, entry.he)) {
			any |= !he->filtered && he->stat.nr_events;
			if (r->events[event_of(r, he)].id.kind == EVENT__CYCLES)
				entry.cycles += he->stat.period;
		}
		if (any)
			*array__add(s->entries, nr) = entry;
	}
	if (nr)
		qsort(s->entries, nr, sizeof(*s->entries), compare_entries);
	*array__add(r->scopes, r->nr_scopes) = place__whole();
	for (int i = 0; i < nr; i++)
		*array__add(r->scopes, r->nr_scopes) =
			place_of(s->entries[i].he, keys, perf_session__env(s->session));
}

/* Where a PMU has several groups and each has cycles, those say how long each was counted for. */
static void find_denominators(struct readings *r)
{
	for (int i = 0; i < r->nr_events; i++) {
		struct stat_event *event = &r->events[i];
		int own = readings__partner(r, i, EVENT__CYCLES), others = 0;

		for (int j = 0; j < r->nr_events; j++)
			others += r->events[j].id.kind == EVENT__CYCLES && j != own &&
				  r->events[j].id.exclude == event->id.exclude &&
				  !strcmp(r->events[j].id.pmu, event->id.pmu);
		if (others && own >= 0 && r->events[own].group == event->group)
			event->per = own;
	}
}

static int describe(struct source *source, struct stat_result *result,
		    struct request *request __maybe_unused)
{
	struct sample_source *s = self(source);
	struct perf_env *env = perf_session__env(s->session);
	struct readings *r = &result->readings;
	struct evsel *evsel;

	r->kind = READINGS__SAMPLES;
	r->model = s->model;
	r->smt = s->smt;
	readings__describe_machine(r, env);
	r->whole_cores = r->smt == SMT__OFF;
	evlist__for_each_entry(s->session->evlist, evsel) {
		struct stat_event *event;
		struct event_id id;

		evsel__identify(evsel, &r->model, env, &id);
		if (!event_id__is_core(&id))
			continue;
		event = readings__add_event(r, evsel__name(evsel), "", "");
		event->id = id;
		event->evsel = evsel;
		event->group = evsel__leader(evsel)->core.idx;
		event->supported = true;
	}
	find_denominators(r);
	if (r->nr_events)
		add_scopes(s, r);
	else
		*array__add(r->scopes, r->nr_scopes) = place__whole();
	readings__alloc(r);
	return 0;
}

/* More events than counters, and nothing that says for how long each had one. */
static bool is_untimed(const struct readings *r, const char *pmu)
{
	const struct event_id **ids = must_alloc(r->nr_events, sizeof(*ids));
	struct counters counters = { &r->model, r->smt != SMT__OFF, false };
	bool timed = true, one_group = true;
	int nr = 0, group = -1;

	for (int i = 0; i < r->nr_events; i++) {
		if (strcmp(r->events[i].id.pmu, pmu))
			continue;
		timed &= r->events[i].per >= 0;
		one_group &= !nr || r->events[i].group == group;
		group = r->events[i].group;
		ids[nr++] = &r->events[i].id;
	}
	timed |= one_group || counters__fit(&counters, ids, nr);
	free(ids);
	return !timed;
}

static double lost_samples(const struct sample_source *s)
{
	const struct events_stats *stats = evlist__stats(s->session->evlist);

	return max(stats->total_lost, stats->total_lost_samples);
}

static u32 throttles(const struct sample_source *s)
{
	return evlist__stats(s->session->evlist)->nr_events[PERF_RECORD_THROTTLE];
}

static size_t pointer_hash(long key, void *ctx __maybe_unused)
{
	return key;
}

static bool pointer_equal(long key1, long key2, void *ctx __maybe_unused)
{
	return key1 == key2;
}

static void link_frames(struct sample_source *s, const struct readings *r)
{
	struct hashmap scopes;

	hashmap__init(&scopes, pointer_hash, pointer_equal, NULL);
	for (long scope = 1; scope < r->nr_scopes; scope++) {
		if (r->scopes[scope].kind == SCOPE__FUNCTION && s->entries[scope - 1].he->ms.sym)
			hashmap__add(&scopes, s->entries[scope - 1].he->ms.sym, scope);
	}
	for (int i = 1; i < s->stacks.nr; i++) {
		long scope;

		if (hashmap__find(&scopes, s->stacks.frames[i].symbol, &scope))
			s->stacks.frames[i].scope = scope;
	}
	hashmap__clear(&scopes);
}

/* Each count has been given its period, and its noise the number of its samples. */
static void finish_counts(struct readings *r, int event, u32 flags)
{
	const struct perf_event_attr *attr = &r->events[event].evsel->core.attr;
	double *noise = r->noise + (size_t)event * r->nr_scopes;
	double usual = noise[0] ? readings__count(r, event, 0)->value / noise[0] :
		       attr->freq ? 0 : attr->sample_period;

	for (int scope = 0; scope < r->nr_scopes; scope++) {
		struct count *count = readings__count(r, event, scope);

		*count = (struct count){ count->value, 1, 1, 1, flags, 0 };
		noise[scope] = (noise[scope] ? count->value / noise[scope] : usual) *
			       sqrt(noise[scope] + EXTRA_SAMPLES);
	}
}

static void load(struct source *source, struct view *view)
{
	struct sample_source *s = self(source);
	struct readings *r = &view->result->readings;

	r->noise = must_alloc(readings__size(r), sizeof(*r->noise));
	for (int scope = 1; scope < r->nr_scopes; scope++) {
		struct hist_entry *first = s->entries[scope - 1].he;

		for (struct hist_entry *he = first; he; he = next_of_scope(he, first)) {
			size_t whole = (size_t)event_of(r, he) * r->nr_scopes;

			for (int i = 0; i < 2 && !he->filtered; i++) {
				r->counts[whole + i * scope].value += he->stat.period;
				r->noise[whole + i * scope] += he->stat.nr_events;
				r->scopes[i * scope].samples += he->stat.nr_events;
			}
		}
	}
	for (int event = 0; event < r->nr_events; event++)
		finish_counts(r, event,
			      is_untimed(r, r->events[event].id.pmu) || throttles(s) ||
			      lost_samples(s) > r->scopes->samples * MAX_LOST ? COUNT__SUSPECT : 0);
	link_frames(s, r);
}

static void report(struct source *source, struct view *view)
{
	struct findings *findings = &view->result->findings;
	const struct readings *r = &view->result->readings;
	const struct sample_source *s = self(source);

	for (int event = 0; event < r->nr_events; event++) {
		if (is_untimed(r, r->events[event].id.pmu))
			findings__report(findings, CHECK__UNTIMED, VERDICT__SUSPECT,
					 "the recording has more events than the CPU has counters");
	}
	if (lost_samples(s))
		findings__report(findings, CHECK__LOST_SAMPLES,
				 lost_samples(s) > r->scopes->samples * MAX_LOST ?
					 VERDICT__SUSPECT :
					 VERDICT__OK,
				 "%.0f samples were lost, beside the %ld that were kept",
				 lost_samples(s), r->scopes->samples);
	if (throttles(s))
		findings__report(findings, CHECK__THROTTLED, VERDICT__SUSPECT,
				 "the kernel throttled sampling %u times", throttles(s));
}

static int next(struct source *source, struct view *view __maybe_unused)
{
	bool read = self(source)->read;

	self(source)->read = true;
	return read ? SOURCE__END : SOURCE__NEXT;
}

void sample_source__init(struct sample_source *s)
{
	s->source = (struct source){
		.next = next, .describe = describe, .load = load, .report = report,
	};
}

void sample_source__exit(struct sample_source *s)
{
	stacks__exit(&s->stacks);
	free(s->entries);
}

void sample_source__add_stack(struct sample_source *s, const struct perf_sample *sample,
			      struct callchain_cursor *cursor)
{
	struct callchain_cursor_node *node;
	struct event_id id;
	int frame;

	evsel__identify(sample->evsel, &s->model, perf_session__env(s->session), &id);
	if (id.kind != EVENT__CYCLES)
		return;
	frame = stacks__enter(&s->stacks, -1, NULL, scope_kind__name(SCOPE__ALL), sample->period);
	callchain_cursor_commit(cursor);
	for (; (node = callchain_cursor_current(cursor)); callchain_cursor_advance(cursor)) {
		/* A chain often ends in a frame that is none. */
		if (node->ms.sym || frame)
			frame = stacks__enter(&s->stacks, frame, node->ms.sym,
					      node->ms.sym ? node->ms.sym->name : "[unknown]",
					      sample->period);
	}
}
