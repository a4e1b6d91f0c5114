// SPDX-License-Identifier: GPL-2.0
/* What a stack says of its time: whose it is, and which cost of the runtime. */
#include <stdlib.h>
#include <linux/kernel.h>

#include "analysis/base/names.h"
#include "analysis/symbols/binary.h"
#include "analysis/symbols/owner.h"

static const struct {
	const char *name, *category, *cure;
} whys[WHY__MAX] = {
	[WHY__MISPREDICTED] = { "mispredicted", "bad speculation",
		"Sort or group the data, or compute the result without a branch." },
	[WHY__CACHE_MISSES] = { "cache-misses", "backend bound",
		"Make the data smaller, or visit it in the order in which it lies in memory." },
	[WHY__FALSE_SHARING] = { "false-sharing", "backend bound",
		"Give each thread's data a cache line of its own." },
	[WHY__CONTENDED] = { "contended", "backend bound",
		"Give each thread a copy of its own, and combine them at the end." },
	[WHY__DIVIDE] = { "divide", "backend bound",
		"Divide by a constant or a power of two, or multiply by the reciprocal." },
	[WHY__ATOMIC] = { "atomic", "backend bound",
		"Add up in a local variable, and update the shared one less often." },
	[WHY__COMPUTING] = { "computing", NULL,
		"Do less work: a better algorithm, or vector instructions." },
	[WHY__SPINNING] = { "spinning", NULL,
		"Shorten what it waits for, or share the work out more evenly." },
	[WHY__GARBAGE_COLLECTION] = { "garbage-collection", NULL,
		"Make fewer objects, or let the heap grow more between collections." },
	[WHY__EXCEPTIONS] = { "exceptions", NULL,
		"Test for the common case, and throw only for the rare one." },
	[WHY__ALLOCATION] = { "allocation", NULL,
		"Reserve the room once, or use objects again." },
	[WHY__GIL] = { "gil", NULL,
		"Only one thread runs Python at a time: use processes." },
	[WHY__NAGLE] = { "nagle", NULL,
		"Send each message with one write, or set TCP_NODELAY." },
	[WHY__SYNCS] = { "syncs", NULL,
		"Sync once for many writes." },
	[WHY__SMALL_IO] = { "small-io", NULL,
		"Read and write through a buffer." },
	[WHY__AWAITING] = { "awaiting", NULL,
		"Start what is awaited together, rather than one after another." },
};

const char *why__name(enum why why)
{
	return whys[why].name;
}

const char *why__cure(enum why why)
{
	return whys[why].cure;
}

const char *why__category(enum why why)
{
	return whys[why].category;
}

/*
 * The first row that is on a stack counts: a collection allocates, and an allocation may collect.
 * With @callees, the function has to be calling one of those.
 */
static const struct cost {
	enum why why;
	const char *evidence;
	const char * const *functions;
	const char * const *callees;
	bool is_housekeeping, is_parked;
} costs[] = {
	{ WHY__GARBAGE_COLLECTION, "The garbage collector ran.",
	  .functions = ANY_OF("garbage collection", "gc_collect_main", "_PyGC_Collect",
			      "runtime.gcBgMarkWorker*", "runtime.gcAssistAlloc*",
			      "runtime.gcDrain*", "runtime.gcStart*", "runtime.gcMark*",
			      "runtime.bgsweep", "runtime.bgscavenge", "runtime.sweepone",
			      "runtime.wbBufFlush*", "v8::internal::Heap::CollectGarbage",
			      "v8::internal::Scavenger*", "v8::internal::Sweeper::*",
			      "v8::internal::*Mark*Collector::*", "v8::internal::*alMarking::*",
			      "v8::internal::ConcurrentMarking::*", "VM_G1*::doit",
			      "VM_GenCollect*::doit", "VM_Parallel*::doit", "VM_Serial*::doit",
			      "G1*Task*::work", "G1BatchedGangTask::*", "ScavengeRootsTask::work",
			      "VM_CollectForAllocation::*", "VM_GC_Operation::*") },
	{ WHY__EXCEPTIONS, "Exceptions were thrown and caught.",
	  .functions = ANY_OF("__cxa_throw", "__cxa_rethrow", "__cxa_*_exception", "__cxa_*_catch",
			      "_Unwind_*", "__gxx_personality*", "std::__throw_*",
			      "PyTraceBack_Here", "_PyErr_SetObject", "runtime.gopanic",
			      "v8::internal::Isolate::Throw*",
			      "v8::internal::Isolate::UnwindAndFindHandler",
			      "v8::internal::ErrorUtils::Construct", "*Throwable*ill?n?tack?race",
			      "*::fill_in_stack_trace", "OptoRuntime::handle_exception*") },
	{ WHY__GIL, "It waited for the interpreter's global lock.",
	  .functions = ANY_OF("take_gil") },
	{ WHY__AWAITING, "The program awaited: its event loop had nothing to run.",
	  .functions = ANY_OF("BaseEventLoop._run_once", "uv__io_poll"),
	  .callees = ANY_OF("*Selector*.select", "*epoll_*wait*", "syscall") },
	{ WHY__AWAITING, "Its goroutines were parked, and no thread's stack shows where.",
	  .functions = ANY_OF("runtime.stopm", "runtime.stoplockedm", "runtime.netpoll"),
	  .is_parked = true },
	{ WHY__AWAITING, "The JVM's own thread had nothing to do.",
	  .functions = ANY_OF("VMThread::wait_for_operation"), .is_parked = true },
	{ WHY__AWAITING, "This thread only does the runtime's regular chores.",
	  .functions = ANY_OF("runtime.sysmon", "runtime.templateThread", "WatcherThread::run",
			      "G1ServiceThread::run_service", "MonitorDeflationThread::*"),
	  .is_housekeeping = true },
	{ WHY__ALLOCATION, "Memory was allocated and freed.",
	  .functions = ANY_OF("malloc", "calloc", "realloc", "free", "cfree", "__libc_*alloc",
			      "__libc_free", "_int_malloc", "_int_free*", "posix_memalign",
			      "aligned_alloc", "operator new*", "operator delete*",
			      "__rust_*alloc*", "_PyObject_Malloc", "_PyObject_Free",
			      "PyObject_Malloc", "PyObject_Free", "runtime.mallocgc*",
			      "MemAllocator::allocate") },
	{ WHY__SPINNING, "It gave up the CPU again and again while it waited.",
	  .functions = ANY_OF("sched_yield", "__sched_yield", "runtime.osyield*",
			      "runtime.procyield*") },
};

/* The row of a frame's function, or the one after the last. */
static size_t row_of(const struct frame *frame)
{
	struct kept_frame *kept = kept_frame_of(frame);
	size_t row = 0;

	if (!frame->function || frame->owner == OWNER__KERNEL)
		return ARRAY_SIZE(costs);
	if (!kept->cost) {
		char *name = symbol_name__shorten(frame->function);

		while (row < ARRAY_SIZE(costs) && !name__matches(name, costs[row].functions))
			row++;
		kept->cost = row + 1;
		free(name);
	}
	return kept->cost - 1;
}

/* Code that was made from a string, such as a dataclass's methods, is in a file like "<string>". */
static bool is_own_line(const struct frame *frame)
{
	if (frame->owner != OWNER__USER || (frame->file && *frame->file == '<'))
		return false;
	return frame->line || frame->module->kind == MODULE__JIT ||
	       frame->module->language == LANGUAGE__JAVA;
}

/* The cost that lies between @stack and the user's nearest line, and the stack of its frame. */
static const struct cost *cost_of(const struct stacks *stacks, int stack, int *where)
{
	size_t best = ARRAY_SIZE(costs);
	const char *callee = "";

	stacks__for_each_frame(stacks, stack) {
		size_t row;

		if (is_own_line(at.frame))
			break;
		row = row_of(at.frame);
		if (row < best &&
		    (!costs[row].callees || name__matches(callee, costs[row].callees))) {
			best = row;
			*where = at.stack;
		}
		/* The frames beyond are left over from the goroutine that it ran last. */
		if (row < ARRAY_SIZE(costs) && costs[row].is_parked)
			break;
		callee = frame__name(at.frame);
	}
	return best < ARRAY_SIZE(costs) ? &costs[best] : NULL;
}

enum why stacks__why(const struct stacks *stacks, int stack, const char **evidence)
{
	const struct frame *frame = stacks__frame(stacks, stack);
	const struct cost *cost;
	const char *ignored;
	int where;

	evidence = evidence ?: &ignored;
	cost = cost_of(stacks, stack, &where);
	if (cost) {
		*evidence = cost->evidence;
		return cost->why;
	}
	*evidence = frame ? frame->evidence : NULL;
	return frame ? frame->why : WHY__UNKNOWN;
}

bool stacks__is_housekeeping(const struct stacks *stacks, int stack)
{
	int where;
	const struct cost *cost = cost_of(stacks, stack, &where);

	return cost && cost->is_housekeeping;
}

bool stacks__is_parked(const struct stacks *stacks, int stack)
{
	int where;
	const struct cost *cost = cost_of(stacks, stack, &where);

	return cost && cost->is_parked;
}

/* The stack of the idle event loop or scheduler on @stack, or 0. */
static int idle_loop(const struct stacks *stacks, int stack)
{
	int where = 0;
	const struct cost *cost = cost_of(stacks, stack, &where);

	return cost && cost->why == WHY__AWAITING ? where : 0;
}

const struct frame *stacks__own(const struct stacks *stacks, int stack)
{
	const struct frame *nearest = NULL;

	if (idle_loop(stacks, stack))
		return NULL;
	stacks__for_each_frame(stacks, stack) {
		if (is_own_line(at.frame))
			return at.frame;
		if (!nearest && at.frame->owner == OWNER__USER)
			nearest = at.frame;
	}
	return nearest;
}

/* A library's template is the user's if their code was inlined into it. */
static enum owner owner_at(const struct stacks *stacks, int stack)
{
	enum owner owner = OWNER__KERNEL;

	for (const struct frame *frame = stacks__frame(stacks, stack); frame; frame = frame->outer)
		owner = max(owner, frame->owner);
	return owner;
}

static bool is_interpreted(const struct frame *frame)
{
	return frame->file &&
	       (frame->module->kind == MODULE__SCRIPT || frame->module->kind == MODULE__JIT);
}

int stacks__function(const struct stacks *stacks, int stack, bool in_call)
{
	int found = in_call ? idle_loop(stacks, stack) : 0;

	if (found)
		return found;
	for (int at = stack; at; at = stacks__parent(stacks, at)) {
		enum owner owner = owner_at(stacks, at);
		bool is_script = is_interpreted(stacks__frame(stacks, at));

		if (!in_call && (is_script || owner != OWNER__RUNTIME))
			return is_script ? at : stack;
		if (owner > OWNER__RUNTIME)
			return at;
		if (in_call && owner == OWNER__RUNTIME && !found)
			found = at;
	}
	return found ?: stack;
}
