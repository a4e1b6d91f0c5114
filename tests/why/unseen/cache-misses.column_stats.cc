// SPDX-License-Identifier: GPL-2.0
// g++ -O2: the sum of squares of each column of a table stored by rows; the twin goes row by row.
#include "../pair.h"
#include <vector>

class Table {
public:
	Table(size_t rows, size_t columns)
		: rows(rows), columns(columns),
		  cells(static_cast<float *>(memory(rows * columns * sizeof(float)))) {}
	float &operator()(size_t row, size_t column) { return cells[row * columns + column]; }
	const size_t rows, columns;

private:
	float *cells;
};

static NOINLINE void norms_by_column(Table &table, std::vector<double> &norms)
{
	for (size_t column = 0; column < table.columns; column++)
		for (size_t row = 0; row < table.rows; row++)
			norms[column] += table(row, column) * table(row, column);
}

static NOINLINE void norms_by_row(Table &table, std::vector<double> &norms)
{
	for (size_t row = 0; row < table.rows; row++)
		for (size_t column = 0; column < table.columns; column++)
			norms[column] += table(row, column) * table(row, column);
}

int main(int argc, char **)
{
	Table table(16384, 1024);
	std::vector<double> norms(table.columns);

	for (size_t row = 0; row < table.rows; row++)
		for (int i = 0; i < 32; i++)
			table(row, next_random() % table.columns) = i;
	for (int pass = 0; pass < 3; pass++)
		(argc > 1 ? norms_by_row : norms_by_column)(table, norms);
	printf("%g\n", norms[7]);
}
