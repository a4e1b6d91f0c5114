// SPDX-License-Identifier: GPL-2.0
/*
 * Usage: unruly PAGES|- [stop|trap|detach|late|spin|fail|die]...
 * Misbehave in those ways, and take a page fault in each of PAGES pages. With "-", standard input
 * says how many.
 */
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static char **ways;

static bool has(const char *way)
{
	for (char **word = ways; *word; word++) {
		if (!strcmp(*word, way))
			return true;
	}
	return false;
}

static void leave(int signo)
{
	_exit(0);
}

static void stop_and_continue(void)
{
	pid_t self = getpid(), helper = fork();

	while (!helper && getppid() == self) {
		usleep(10000);
		kill(self, SIGCONT);
	}
	if (!helper)
		_exit(0);
	raise(SIGSTOP);
	kill(helper, SIGKILL);
	waitpid(helper, NULL, 0);
}

int main(int argc, char **argv)
{
	long pages = atol(argv[1]), size = sysconf(_SC_PAGESIZE);
	char *memory;

	ways = argv + 2;
	if (!strcmp(argv[1], "-") && scanf("%ld", &pages) != 1)
		pages = 1;
	if (has("trap"))
		signal(SIGTERM, leave);
	if (has("stop"))
		stop_and_continue();
	if (has("detach") && fork())
		return 0;
	if (has("late") || has("detach"))
		usleep(150000);
	while (has("spin") && clock() < CLOCKS_PER_SEC / 10)
		;
	memory = mmap(NULL, pages * size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS,
		      -1, 0);
	madvise(memory, pages * size, MADV_NOHUGEPAGE);
	for (long i = 0; i < pages; i++)
		memory[i * size] = 1;
	if (has("die"))
		raise(SIGKILL);
	return has("fail");
}
