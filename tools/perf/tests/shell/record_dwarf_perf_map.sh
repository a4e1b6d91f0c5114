#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# DWARF unwinding keeps a caller that has only a perf map

set -e -o pipefail

[ "$(uname -m)" = x86_64 ] || exit 2
perf check feature -q libdw-dwarf-unwind || exit 2

dir=$(mktemp -d /tmp/__perf_test.unwind.XXXXX)
trap 'rm -rf "$dir" "$map"' EXIT
cd "$dir"

cc -O1 -o prog -x c - <<'END' || exit 2
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

volatile long sink;

static void inner(void) { for (long i = 0; i < 50000000; i++) sink += i; }

int main(void)
{
	/* push %rax; call *%rdi; pop %rax; ret */
	void *code = memcpy(mmap(NULL, 5, PROT_READ | PROT_WRITE | PROT_EXEC,
				 MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), "\x50\xff\xd7\x58\xc3", 5);
	char map[32];

	sprintf(map, "/tmp/perf-%d.map", getpid());
	fprintf(fopen(map, "w"), "%lx 5 trampoline\n", (unsigned long)code);
	puts(map);
	((void (*)(void (*)(void)))code)(inner);
}
END

map=$(perf record -qN -o data -e cpu-clock:u -F 499 --call-graph dwarf ./prog) || exit 2
perf script -i data -F ip,sym >chains
grep -A1 -w inner chains | grep -cw trampoline
