# SPDX-License-Identifier: GPL-2.0
# The simulated PMU, for tests only. It has to be in place before the PMU driver starts, so it
# cannot be a module: scripts/build-vm links this folder into a kernel tree.
obj-y += selftests/vm/simpmu.o
ccflags-y += -Werror -I$(srctree)
