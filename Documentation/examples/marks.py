# SPDX-License-Identifier: GPL-2.0
import contextlib
import os
import time

marks = open(f"marker-{os.getpid()}.txt", "w", buffering=1)


@contextlib.contextmanager
def region(name):
    start = time.monotonic_ns()
    yield
    print(start, time.monotonic_ns(), name, file=marks)


time.sleep(0.2)
for _ in range(10):
    with region("step"):
        time.sleep(0.01)
