// SPDX-License-Identifier: GPL-2.0
// gcc -O2: decode UTF-8 whose scripts are mixed; in the twin each comes in long runs.
#include "../pair.h"

#define CHARACTERS 200000

static unsigned char text[CHARACTERS * 3];
static unsigned short decoded[CHARACTERS];

static size_t encode(unsigned char *out, unsigned int c)
{
	if (c < 0x80) {
		out[0] = c;
		return 1;
	}
	if (c < 0x800) {
		out[0] = 0xc0 | c >> 6;
		out[1] = 0x80 | (c & 0x3f);
		return 2;
	}
	out[0] = 0xe0 | c >> 12;
	out[1] = 0x80 | (c >> 6 & 0x3f);
	out[2] = 0x80 | (c & 0x3f);
	return 3;
}

static NOINLINE size_t to_utf16(const unsigned char *in, const unsigned char *end,
				unsigned short *out)
{
	size_t n = 0;

	while (in < end) {
		if (in[0] < 0x80) {
			out[n++] = *in++;
		} else if (in[0] < 0xe0) {
			out[n++] = (in[0] & 0x1f) << 6 | (in[1] & 0x3f);
			in += 2;
		} else {
			out[n++] = (in[0] & 0x0f) << 12 | (in[1] & 0x3f) << 6 | (in[2] & 0x3f);
			in += 3;
		}
	}
	return n;
}

int main(int argc, char **argv)
{
	static const unsigned int alphabets[] = { 'a', 0x430, 0x3042 };
	size_t size = 0, sum = 0;

	for (int i = 0; i < CHARACTERS; i++) {
		int script = (argc > 1 ? i / 2000 : next_random()) % 3;

		size += encode(text + size, alphabets[script] + next_random() % 26);
	}
	for (int pass = 0; pass < 350; pass++)
		sum += to_utf16(text, text + size, decoded) + decoded[pass];
	printf("%zu\n", sum);
	return 0;
}
