# SPDX-License-Identifier: GPL-2.0
"""Stacks and names from live native programs: hard frames, odd builds, and files that go away."""
import os
import shutil

from rig import PERF, Case, objects

# Each program spends its time on the line that is marked, and nowhere else. perf reads the stack
# of the live program, so that has to last until perf gets a turn on a busy machine.
PRELUDE = r"""
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>
#define NOINLINE __attribute__((noinline))
volatile int sink;
"""
SLEEPS = PRELUDE + r"""
NOINLINE void nap(void)
{
	usleep(500000); /* HERE */
	sink++;
}
int main(int argc, char **argv)
{
	nap();
	return argc > 1 && system(argv[1]);
}
"""
# 2,000 frames of 256 bytes are many times what a sample copies.
LIBRARY = r"""
#include <time.h>
volatile long work;
__attribute__((noinline)) void recurse(int depth)
{
	volatile char room[256];

	room[0] = 0;
	if (depth)
		recurse(depth - 1);
	else
		while (++work % 1000000 || clock() < CLOCKS_PER_SEC * 3 / 10) {}
	work += room[0];
}
"""
DEEP = PRELUDE + r"""
void recurse(int depth);
int main(void)
{
	recurse(2000); /* HERE */
	return sink;
}
"""
# The handler has no frame of the user's: it is the C library's sleep(), of SIGHUP's 1 second.
IN_HANDLER = PRELUDE + r"""
int main(void)
{
	signal(SIGHUP, (void (*)(int))sleep);
	raise(SIGHUP); /* HERE */
	return sink;
}
"""
# Thousands of short calls, and a few that take nearly all the time.
RARE_CALL = PRELUDE + r"""
static char buffer[16 << 20];
NOINLINE void slow(int fd)
{
	sink = read(fd, buffer, sizeof(buffer)); /* HERE */
}
int main(void)
{
	for (int i = 0, fd = open("/dev/urandom", O_RDONLY); i < 6; i++) {
		slow(fd);
		for (int k = 0; k < 2000; k++)
			sink = getppid();
	}
}
"""


def marked(source):
    return next(n for n, line in enumerate(source.splitlines(), 1) if "HERE" in line)


class Located(Case):
    """Runs --locate without privilege, as users do."""

    def setUp(self):
        super().setUp()
        self.needs_real_counters()
        self.user = []
        if not os.geteuid():
            self.dir.chmod(0o777)
            self.user = ["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"]
            self.env["HOME"] = str(self.dir)

    def locate(self, *command):
        perf = shutil.copy(PERF, self.dir) if self.user else PERF
        self.call(*self.user, perf, "stat", "--locate", "-j", "-o", "answer", "--", *command)
        return objects((self.dir / "answer").read_text())[-1]

    def first(self, answer, *nodes):
        """The largest site in these nodes. On a busy machine, waits for a CPU may be larger."""
        sites = [site for site in answer["sites"] if site["node"] in nodes]
        self.assertTrue(sites, answer["sites"])
        return sites[0]

    def assertAt(self, site, function, name, source):
        self.assertEqual((site["own-function"], os.path.basename(site["own-file"] or ""),
                          site["own-line"]), (function, name, marked(source)), site)


class Native(Located):
    def build(self, source, *flags):
        self.call("gcc", "-O2", "-g", "-w", "-o", "app", self.write("app.c", source), *flags)
        return "./app"

    def test_builds(self):
        for flags in (["-O0"], ["-static"], ["-no-pie", "-fno-plt"], ["-Wl,--build-id=none"],
                      ["-fno-asynchronous-unwind-tables"], [f"-ffile-prefix-map={self.dir}=src"]):
            with self.subTest(flags):
                site = self.first(self.locate(self.build(SLEEPS, *flags)), "wall_sleep")
                self.assertAt(site, "nap", "app.c", SLEEPS)

    def test_a_caller_far_up_the_stack(self):
        self.call("gcc", "-O2", "-shared", "-fPIC", "-o", "libdeep.so", self.write("deep.c", LIBRARY))
        answer = self.locate(self.build(DEEP, "./libdeep.so"))
        self.assertAt(self.first(answer, "wall_user"), "main", "app.c", DEEP)

    def test_through_a_signal_frame(self):
        site = self.first(self.locate(self.build(IN_HANDLER)), "wall_sleep")
        self.assertAt(site, "main", "app.c", IN_HANDLER)

    def test_the_rare_long_system_call(self):
        site = self.first(self.locate(self.build(RARE_CALL)), "wall_kernel")
        self.assertAt(site, "slow", "app.c", RARE_CALL)

    def test_a_program_that_is_replaced_keeps_its_lines(self):
        self.build("\n" * 50 + SLEEPS.replace("nap", "other"), "-Wl,--build-id=none")
        os.rename(self.dir / "app", self.dir / "new")
        answer = self.locate(self.build(SLEEPS, "-Wl,--build-id=none"), "mv -f new app")
        self.assertAt(self.first(answer, "wall_sleep"), "nap", "app.c", SLEEPS)

    def test_a_program_that_is_written_over_has_none(self):
        self.build("\n" * 50 + SLEEPS.replace("nap", "other"))
        os.rename(self.dir / "app", self.dir / "new")
        os.chmod(self.dir / self.build(SLEEPS), 0o777)
        site = self.first(self.locate("sh", "-c", "./app; cat new >app"), "wall_sleep")
        self.assertHas(site, {"own-function": None, "own-file": None})

    def test_a_missing_split_file_is_named(self):
        (self.dir / "vendor").mkdir()
        self.write("vendor/nap.h", "static inline void nap(void) { usleep(500000); sink++; }\n")
        self.build(PRELUDE + '#include "vendor/nap.h"\nint main(void) { nap(); }', "-gsplit-dwarf")
        for split in self.dir.glob("*.dwo"):
            split.unlink()
        answer = self.locate("./app")
        self.assertHas(self.first(answer, "wall_sleep"), {"own-function": "main", "own-line": None})
        self.assertIn(".dwo", str(answer["findings"]))
