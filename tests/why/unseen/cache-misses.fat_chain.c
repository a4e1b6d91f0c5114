// SPDX-License-Identifier: GPL-2.0
// clang -O2: read files by following their chains of blocks; the twin's disk is defragmented.
#include "../pair.h"

#define BLOCKS 0x200000
#define FILES 64
#define END (~0u)

struct block {
	unsigned int next;
	unsigned int used;
	char data[56];
};

static NOINLINE unsigned long file_size(const struct block *disk, unsigned int first)
{
	unsigned long size = 0;

	for (unsigned int at = first; at != END; at = disk[at].next)
		size += disk[at].used;
	return size;
}

static unsigned int place(unsigned int n, int fragmented)
{
	if (fragmented) {
		/* Each step can be undone, so that no two blocks get one place. */
		n = n * 0x9e3779b1u % BLOCKS;
		n ^= n >> 11;
		n = n * 0x85ebca6bu % BLOCKS;
		n ^= n >> 9;
	}
	return n;
}

int main(int argc, char **argv)
{
	struct block *disk = memory(BLOCKS * sizeof(*disk));
	const unsigned int each = BLOCKS / FILES;
	int fragmented = argc == 1;
	unsigned long total = 0;

	for (unsigned int n = 0; n < BLOCKS; n++) {
		struct block *block = &disk[place(n, fragmented)];

		block->next = (n + 1) % each ? place(n + 1, fragmented) : END;
		block->used = 40 + n % 16;
	}
	for (int i = 0; i < 100; i++)
		total += file_size(disk, place(i % FILES * each, fragmented));
	printf("%lu\n", total);
	return 0;
}
