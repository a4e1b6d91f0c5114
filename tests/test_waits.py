# SPDX-License-Identifier: GPL-2.0
"""What a wait is taken for, live, where its system call alone would mislead."""
import ctypes
import errno
import socket
import sys
import threading
import time

from rig import PERF, TOP, Case, objects

PIDFD_GETFD = 438
# It asks twice on one connection, and waits in slices of a tenth of a second.
CLIENT = """import select, socket, sys
peer = socket.create_connection(("127.0.0.1", int(sys.argv[1])))
for pauses in 0, int(sys.argv[2]):
    for _ in range(pauses):
        select.select([peer], [], [], 0.1)
    peer.send(b"?")
    while not select.select([peer], [], [], 0.1)[0]:
        pass
    peer.recv(1)
"""


class Waits(Case):
    def setUp(self):
        super().setUp()
        self.needs_real_counters()
        self.call("gcc", "-O1", "-pthread", "-D_GNU_SOURCE", "-o", "futexes", TOP / "tests/futexes.c")

    def measure(self, *command, before=()):
        (line,) = objects(self.call(*before, PERF, "stat", "--wall-clock", "-j", *command))
        return ({node["name"]: node["value"] for node in line["wall-clock"]},
                [finding["check"] for finding in line["findings"]])

    def test_a_futex_of_a_mutexs_value_need_not_be_one(self):
        for case in ("two", "flag"):
            self.assertNotIn("lock-contention", self.measure("./futexes", case)[1], case)

    def test_a_wait_that_runs_to_its_timeout_is_a_sleep_in_any_call(self):
        for case in ("plain", "waitv", "restart"):
            shares = self.measure("./futexes", case)[0]
            self.assertGreater(shares["wall_sleep"], 0.8 * shares["wall_blocked"], (case, shares))

    def test_a_timerfd_among_other_descriptors_is_a_timeout(self):
        self.write("timer.c", """#include <poll.h>
#include <sys/eventfd.h>
#include <sys/timerfd.h>
int main(void) {
    struct pollfd fds[] = {{eventfd(0, 0), POLLIN}, {timerfd_create(CLOCK_MONOTONIC, 0), POLLIN}};
    timerfd_settime(fds[1].fd, 0, &(struct itimerspec){.it_value = {1, 0}}, 0);
    return poll(fds, 2, -1) != 1;
}""")
        self.call("gcc", "-o", "timer", "timer.c")
        shares = self.measure("./timer")[0]
        self.assertGreater(shares["wall_sleep"], 0.8 * shares["wall_blocked"], shares)

    def test_timeouts_are_the_peers_if_a_request_is_unanswered(self):
        ctypes.CDLL(None, use_errno=True).syscall(PIDFD_GETFD, -1, 0, 0)
        if ctypes.get_errno() != errno.EBADF:
            self.skipTest("pidfd_getfd() is refused")

        def serve(server, delay):
            with server.accept()[0] as client:
                while client.recv(1):
                    time.sleep(delay)
                    client.send(b"!")

        for delay, pauses, node in (0.55, 0, "wall_peer"), (0.05, 15, "wall_sleep"):
            with self.subTest(node), socket.create_server(("127.0.0.1", 0)) as server:
                threading.Thread(target=serve, args=(server, delay), daemon=True).start()
                shares = self.measure(sys.executable, "-c", CLIENT, server.getsockname()[1], pauses)[0]
                # One answer may come just as a slice ends, and then its slices stay timeouts.
                self.assertGreater(shares[node], 0.3 * shares["wall_blocked"], shares)

    def test_a_wait_in_the_kernel_that_is_for_no_storage_is_not_the_disks(self):
        self.write("watch.c", """#include <sys/inotify.h>
#include <unistd.h>
int main(void) {
    for (int i = 0; i < 20; i++) {
        int fd = inotify_init();
        inotify_add_watch(fd, ".", IN_CREATE);
        close(fd);
    }
}""")
        self.call("sh", "-c", "gcc -o watch watch.c && ./watch")
        self.assertLess(self.measure("./watch")[0]["wall_disk"], 10)

    def test_a_wait_for_several_descriptors_is_followed_to_a_writer_that_runs_on(self):
        self.call("gcc", "-O1", "-pthread", "-o", "polls", TOP / "tests/polls.c")
        for call in ("poll", "ppoll", "select", "epoll"):
            for writer in ("child", "thread"):
                with self.subTest(call=call, writer=writer):
                    shares = self.measure("./polls", call, writer)[0]
                    self.assertLess(shares["wall_peer"], 0.3 * shares["wall_blocked"], shares)

    def test_a_cause_that_yama_hides_is_unknown_and_passes_no_gate(self):
        self.call("gcc", "-O1", "-shared", "-fPIC", "-D_GNU_SOURCE", "-DAS_YAMA", "-o", "yama.so",
                  TOP / "tests/futexes.c")
        hidden = ["env", f"LD_PRELOAD={self.dir}/yama.so",
                  f"ASAN_OPTIONS={self.env.get('ASAN_OPTIONS', '')}:verify_asan_link_order=0"]
        shares, checks = self.measure("./futexes", "plain", before=hidden)
        self.assertEqual((shares["wall_sleep"], shares["wall_lock"]), (None, None))
        self.assertIn("hidden-waits", checks)
        self.call(*hidden, PERF, "stat", "--fail-if", "wall_sleep > 50%", "./futexes", "plain", status=125)
