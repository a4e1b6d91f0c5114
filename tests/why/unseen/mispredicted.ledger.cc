// SPDX-License-Identifier: GPL-2.0
// clang++ -O2: post a ledger's entries by a virtual call; the twin has them grouped by kind.
#include "../pair.h"
#include <memory>
#include <vector>

struct Books {
	long cash = 0, fees = 0, tax = 0, owed = 0;
};

struct Entry {
	long cents = next_random() % 10000;
	virtual ~Entry() = default;
	virtual void post(Books &books) const = 0;
};

struct Sale : Entry {
	void post(Books &books) const override { books.cash += cents; }
};

struct Fee : Entry {
	void post(Books &books) const override { books.fees += cents + 30; }
};

struct Tax : Entry {
	void post(Books &books) const override { books.tax += cents >> 3; }
};

struct Refund : Entry {
	void post(Books &books) const override { books.owed -= cents; }
};

static std::unique_ptr<Entry> make_entry(int kind)
{
	switch (kind) {
	case 0: return std::make_unique<Sale>();
	case 1: return std::make_unique<Fee>();
	case 2: return std::make_unique<Tax>();
	default: return std::make_unique<Refund>();
	}
}

static NOINLINE void replay(const std::vector<std::unique_ptr<Entry>> &ledger, Books &books)
{
	for (const auto &entry : ledger)
		entry->post(books);
}

int main(int argc, char **)
{
	const int entries = 40000;
	std::vector<std::unique_ptr<Entry>> ledger;
	Books books;

	for (int i = 0; i < entries; i++)
		ledger.push_back(make_entry(argc > 1 ? i * 4 / entries : next_random() % 4));
	for (int pass = 0; pass < 1000; pass++)
		replay(ledger, books);
	printf("%ld\n", books.cash + books.fees + books.tax + books.owed);
}
