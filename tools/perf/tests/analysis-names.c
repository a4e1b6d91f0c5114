// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <string.h>
#include <linux/kernel.h>

#include "analysis/base/names.h"
#include "debug.h"
#include "tests.h"

/* With no short name, it stays as it is. */
static const struct {
	const char *whole, *shortened;
} names[] = {
	{ "memcpy", NULL },
	{ "", NULL },
	{ "std::vector<int, std::allocator<int> >::push_back(int const&)",
	  "std::vector::push_back" },
	{ "Table<(3>2), void (*)(int)>::find[abi:cxx11](char) const", "Table::find" },
	{ "(anonymous namespace)::scan<long>", "(anonymous namespace)::scan" },
	{ "db::(anonymous namespace)::scan(int)", "db::(anonymous namespace)::scan" },
	{ "run(int)::{lambda(int)#1}::operator()(int) const", "run::{lambda#1}::operator()" },
	{ "std::operator<< <std::char_traits<char> >", "std::operator<<" },
	{ "Key<int>::operator<(Key<int> const&) const", "Key::operator<" },
	{ "Ptr<&Key::operator<>::operator->", "Ptr::operator->" },
	{ "cooperator<int>::run", "cooperator::run" },
	{ "operator new[](unsigned long)", "operator new[]" },
	{ "<alloc::vec::Vec<T,A> as core::ops::drop::Drop>::drop", "alloc::vec::Vec::drop" },
	{ "<<a::B<T> as c::D>::E as f::G<fn() -> u8>>::next", "a::B::E::next" },
	{ "<(A,B) as core::hash::Hash>::hash", "(A,B)::hash" },
	{ "<app::Tree<u8>>::insert::<u32>", "app::Tree::insert" },
	{ "core::slice::<impl [T]>::sort_by::{{closure}}", "core::slice::sort_by::{{closure}}" },
	{ "worker-7 <app::Job as app::Run>::run", "worker-7 app::Job::run" },
	{ "app::main::h0123456789abcdef", "app::main" },
	{ "main.(*Server).Run", NULL },
	{ "Ljava/lang/String;::<init>", NULL },
	{ "py::<module>:/srv/app.py", NULL },
	{ "JS:*<anonymous> app.js:3", NULL },
	{ "cut<std::pair<int, ", NULL },
	{ "<", NULL },
	{ "<>", NULL },
};

static int test__analysis_names(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	int status = TEST_OK;

	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		char *got = symbol_name__shorten(names[i].whole);

		if (strcmp(got, names[i].shortened ?: names[i].whole)) {
			pr_debug("'%s' became '%s'\n", names[i].whole, got);
			status = TEST_FAIL;
		}
		free(got);
	}
	return status;
}

DEFINE_SUITE("Stat analysis: short names", analysis_names);
