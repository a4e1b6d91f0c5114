# SPDX-License-Identifier: GPL-2.0
# The entry points. README.md and Documentation/series.md say what each is for.

export KERNEL_SRC KERNEL_CACHE JOBS TOPLEV
PREFIX ?= /usr/local
# Where --help looks before it opens the distribution's page.
MANUALS = $(CURDIR)/build/man:$(PREFIX)/lib/perf-topdown/man:/usr/lib/perf-topdown/man

.NOTPARALLEL:
.PHONY: all core unpatched run quick test test-replay test-vm test-sanitize test-fuzz test-install lint \
	check-series bench refresh tree import mail install uninstall deb clean

all:
	@scripts/deps build
	@scripts/deps --lost features
	@scripts/apply
	@scripts/build-perf "$(CURDIR)/build/linux" patched JEVENTS_ARCH=all \
		mandir="$(MANUALS)" $(PERF_FLAGS)
	@scripts/build-help
	@ln -sf obj/patched/perf build/perf

core:
	@scripts/deps build
	@scripts/build-core $(PERF_FLAGS)

unpatched:
	@scripts/deps build
	@scripts/unpack
	@scripts/build-perf "$(CURDIR)/build/pristine" unpatched
	@ln -sf obj/unpatched/perf build/perf-unpatched

run:
	@scripts/deps --install build features
	@$(MAKE) --no-print-directory all
	@scripts/demo

quick: all
	@scripts/quick

test:
	@scripts/test replay vm install sanitize fuzz $(ALSO)

test-replay test-vm test-sanitize test-fuzz test-install:
	@scripts/test $(@:test-%=%)

lint:
	@scripts/test lint

check-series:
	@scripts/test series

bench: all unpatched
	@scripts/bench $(BENCH)

refresh tree import mail:
	@scripts/$@

install: all
	@scripts/install "$(DESTDIR)" "$(PREFIX)"

uninstall:
	@scripts/install --remove "$(DESTDIR)" "$(PREFIX)"

deb: all
	@scripts/deb

# The downloaded kernel and any work in build/tree are kept.
clean:
	@[ ! -d build ] || find build -mindepth 1 -maxdepth 1 ! -name cache ! -name tree -exec rm -rf {} +
