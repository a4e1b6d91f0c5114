// SPDX-License-Identifier: GPL-2.0
// gcc -O2: a frame's CRC, bit by bit; the twin takes a byte at a time from a table.
#include "../pair.h"

static unsigned char frame[1500];
static unsigned int table[256];

static inline unsigned int shift_byte(unsigned int crc)
{
	for (int bit = 0; bit < 8; bit++)
		crc = crc >> 1 ^ (0xedb88320 & -(crc & 1));
	return crc;
}

static NOINLINE unsigned int crc_bitwise(unsigned int crc, const unsigned char *data, size_t size)
{
	while (size--)
		crc = shift_byte(crc ^ *data++);
	return crc;
}

static NOINLINE unsigned int crc_by_table(unsigned int crc, const unsigned char *data, size_t size)
{
	while (size--)
		crc = crc >> 8 ^ table[(crc ^ *data++) & 0xff];
	return crc;
}

int main(int argc, char **argv)
{
	unsigned int crc = ~0u;

	for (int i = 0; i < 256; i++)
		table[i] = shift_byte(i);
	for (size_t i = 0; i < sizeof(frame); i++)
		frame[i] = next_random();
	for (int i = 0; i < 26000; i++)
		crc = (argc > 1 ? crc_by_table : crc_bitwise)(crc, frame, sizeof(frame));
	printf("%08x\n", ~crc);
	return 0;
}
