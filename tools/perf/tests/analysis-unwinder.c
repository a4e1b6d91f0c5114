// SPDX-License-Identifier: GPL-2.0
/* A child stands still in calls that are known, so that nothing here depends on timing. */
#include <alloca.h>
#include <elf.h>
#include <inttypes.h>
#include <limits.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>
#include <linux/compiler.h>
#include <linux/kernel.h>

#include "analysis/symbols/walk.h"
#include "debug.h"
#include "tests.h"

#define NR_ROUNDS	5
/* The places of SP and IP among the registers of x86-64, and how many those are. */
enum { SP = 7, IP = 8, NR_REGS = 18 };
enum { SYSCALL_READ = 0, SYSCALL_PAUSE = 34 };

/* AddressSanitizer would give these functions large frames of no fixed size. */
#define __unchecked	__attribute__((no_sanitize_address))
#define STACK_SIZE	(64 << 10)

/* Something to do after each call, or it would be a jump. */
static int nr_returns;

static noinline __unchecked void innermost_call(void)
{
	pause();
	WRITE_ONCE(nr_returns, nr_returns + 1);
}

/* Only the frame pointer says where this one's caller is, and /proc does not show that. */
static noinline __unchecked void call_with_alloca(void)
{
	char *room = alloca(READ_ONCE(nr_returns) + 300);

	memset(room, 0, 300);
	asm volatile("" : : "r" (room) : "memory");
	innermost_call();
	WRITE_ONCE(nr_returns, nr_returns + 1);
}

static noinline __unchecked void recursive_call(int rounds)
{
	if (rounds > 1)
		recursive_call(rounds - 1);
	else
		call_with_alloca();
	WRITE_ONCE(nr_returns, nr_returns + 1);
}

/* It is unwound in a read(), and then goes on to its calls. */
static noinline __unchecked int child_main(void *data)
{
	const int *go = data;
	char byte;

	prctl(PR_SET_PDEATHSIG, SIGKILL);
	close(go[1]);
	recursive_call(NR_ROUNDS + syscall(SYSCALL_READ, go[0], &byte, 1));
	return nr_returns;
}

struct child {
	int pid;
	u64 regs[NR_REGS];
	struct stacks *stacks;
	struct unwinder *unwinder;
};

static void child__kill(struct child *child)
{
	if (child->pid > 0 && !kill(child->pid, SIGKILL))
		waitpid(child->pid, NULL, 0);
}

/* Until it is in the system call @number. */
static bool child__wait_for(struct child *child, int number)
{
	char text[256];
	int in;

	while (process__file(child->pid, "syscall", text, sizeof(text))) {
		if (sscanf(text, "%d %*s %*s %*s %*s %*s %*s %" SCNx64 " %" SCNx64, &in,
			   &child->regs[SP], &child->regs[IP]) == 3 && in == number)
			return true;
		usleep(1000);
	}
	return false;
}

static int child__stack(struct child *child)
{
	return unwinder__waiting(child->unwinder, child->pid, child->pid, child->regs[SP],
				 child->regs[IP]);
}

/* It has a stack of its own, so that it does not matter how the rest of perf was compiled. */
static bool child__start(struct child *child)
{
	static char stack[STACK_SIZE] __aligned(16);
	const int host = EM_HOST;
	int go[2];
	bool seen;

	if (host != EM_X86_64 || !LINE_TABLES__SUPPORTED || pipe(go))
		return false;
	child->pid = clone(child_main, stack + sizeof(stack), SIGCHLD, go);
	seen = child->pid > 0 && child__wait_for(child, SYSCALL_READ);
	if (seen)
		child__stack(child);
	close(go[0]);
	close(go[1]);
	return seen && child__wait_for(child, SYSCALL_PAUSE);
}

/* The functions of this file on @stack, by their first letters; and "!" if it is cut. */
static bool has_calls(struct child *child, int stack, const char *expected)
{
	char found[32] = "", *end = found;

	stacks__name(child->stacks);
	stacks__for_each_frame(child->stacks, stack) {
		const char *name = frame__name(at.frame);

		pr_debug("%s\n", name);
		if ((!strcmp(name, "innermost_call") || !strcmp(name, "call_with_alloca") ||
		     !strcmp(name, "recursive_call")) && end < found + sizeof(found) - 2)
			*end++ = *name;
	}
	if (stacks__is_cut(child->stacks, stack))
		*end = '!';
	return !strcmp(found, expected);
}

static int check_waiting(struct child *child)
{
	TEST_ASSERT_VAL("its calls", has_calls(child, child__stack(child), "icrrrrr"));
	return TEST_OK;
}

static int check_in_kernel(struct child *child)
{
	int stack = unwinder__in_kernel(child->unwinder, child->pid, child->pid);

	TEST_ASSERT_VAL("its calls", has_calls(child, stack, "icrrrrr"));
	TEST_ASSERT_VAL("the system call", strstr(frame__name(stacks__frame(child->stacks, stack)),
						  "pause"));
	return TEST_OK;
}

/* The copy ends in the room of call_with_alloca(). */
static int check_short_copy(struct child *child)
{
	u8 copy[256];
	struct thread_sample sample = {
		.pid = child->pid, .tid = child->pid, .time = 1, .regs = child->regs, .stack = copy,
		.stack_size = sizeof(copy),
	};
	const int bp = 6;

	child->regs[bp] = ~0ULL;
	TEST_ASSERT_VAL("copy", process__read(child->pid, child->regs[SP], copy, sizeof(copy)));
	TEST_ASSERT_VAL("from the live stack",
			has_calls(child, unwinder__sample(child->unwinder, &sample), "icrrrrr"));
	child__kill(child);
	child->pid = 0;
	TEST_ASSERT_VAL("from the sample before",
			has_calls(child, unwinder__sample(child->unwinder, &sample), "icrrrrr"));
	sample.tid = INT_MAX;
	TEST_ASSERT_VAL("from neither",
			has_calls(child, unwinder__sample(child->unwinder, &sample), "ic!"));
	return TEST_OK;
}

static int test__child(struct test_suite *test __maybe_unused, int subtest)
{
	static int (* const checks[])(struct child *) = {
		check_waiting, check_in_kernel, check_short_copy,
	};
	struct child child = {};
	int result = TEST_SKIP;

	child.stacks = stacks__new(LINES__NONE);
	child.unwinder = unwinder__new(child.stacks);
	if (child__start(&child))
		result = checks[subtest](&child);
	child__kill(&child);
	unwinder__delete(child.unwinder);
	stacks__delete(child.stacks);
	return result;
}

static struct test_case tests__analysis_unwinder[] = {
	TEST_CASE_REASON("A thread that waits", child, "needs x86-64, libdw and ptrace access"),
	TEST_CASE_REASON("A thread in the kernel", child, "needs x86-64, libdw and ptrace access"),
	TEST_CASE_REASON("Beyond a sample's copy", child, "needs x86-64, libdw and ptrace access"),
	{ .name = NULL, }
};

struct test_suite suite__analysis_unwinder = {
	.desc = "Stat analysis: unwinding",
	.test_cases = tests__analysis_unwinder,
};
