// SPDX-License-Identifier: GPL-2.0
#include "interval-stream.h"

#include <errno.h>
#include <limits.h>
#include <poll.h>
#include <stdio.h>
#include <unistd.h>

#include "color.h"

#define PATIENCE_MS 200

static struct {
	FILE *stream, *output;
	const atomic_int *ending;
	char buffer[1 << 20];
} state;

static ssize_t write_out(void *cookie __maybe_unused, const char *data, size_t size)
{
	struct pollfd reader = { .fd = fileno(state.output), .events = POLLOUT };

	for (size_t left = size; left;) {
		bool ending = *state.ending;
		ssize_t len;

		if (ending && !poll(&reader, 1, PATIENCE_MS))
			break;
		len = write(reader.fd, data, ending && left > PIPE_BUF ? PIPE_BUF : left);
		/* The caller checks its own stream for errors, so let it meet this one. */
		if (len < 0 && errno != EINTR) {
			fwrite(data, 1, left, state.output);
			fflush(state.output);
			break;
		}
		data += len < 0 ? 0 : len;
		left -= len < 0 ? 0 : len;
	}
	return size;
}

FILE *interval_stream(FILE *output, const atomic_int *ending)
{
	fflush(output);
	if (!state.stream) {
		/* The first stream that is printed to decides whether there are colours. */
		color_fprintf(output, "", "%s", "");
		state.stream =
			fopencookie(NULL, "w", (cookie_io_functions_t){ .write = write_out });
		if (state.stream)
			setvbuf(state.stream, state.buffer, _IOFBF, sizeof(state.buffer));
	}
	state.output = output;
	state.ending = ending;
	return state.stream ?: output;
}
