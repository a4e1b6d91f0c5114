// SPDX-License-Identifier: GPL-2.0
// clang -O2: a global matrix by columns. The twin goes by rows.
#include "pair.h"

#define N 2048

static int matrix[N][N];

int main(int argc, char **argv)
{
	int sum = 0;

	memset(matrix, argc, sizeof(matrix));
	for (int round = 0; round < 16; round++) {
		for (int i = 0; i < N && argc > 1; i++) {
			for (int j = 0; j < N; j++)
				sum += matrix[i][j];
		}
		for (int i = 0; i < N && argc == 1; i++) {
			for (int j = 0; j < N; j++)
				sum += matrix[j][i]; // HERE
		}
		KEEP(sum);
	}
	return sum == 1;
}
