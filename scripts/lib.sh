# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2034
# Paths and helpers that the scripts share. Sourced, not run.

top=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
build=$top/build
pristine=$build/pristine	# the unpacked kernel, never written to
stage=$build/stage		# git: the series, on just the files that it touches
linux=$build/linux		# hard links to pristine, plus the series and the plain sources
pages=(stat record report list config)	# the man pages that the series changes
selftest_dir=tools/testing/selftests/perf_stat
jobs=${JOBS:-$(nproc)}
# What a build or a checker starts with. Beside live tests, it takes only a CPU that they leave idle.
yield=(${BESIDE_TESTS:+chrt --idle 0})
# For the many builds that only show that something compiles and runs. -gtoggle turns the debug
# information off; -g0 would be overridden by the -g that perf adds after it.
quick_build=(DEBUG=1 EXTRA_CFLAGS=-gtoggle NO_LIBBPF=1 NO_SLANG=1)

# The kernel's makefiles must not inherit our make's variables, nor leave files in the source.
unset MAKEFLAGS MAKELEVEL MFLAGS DESTDIR PREFIX
export PYTHONDONTWRITEBYTECODE=1
if [ -d /usr/lib/ccache ]; then
	export PATH=/usr/lib/ccache:$PATH CCACHE_BASEDIR=$build CCACHE_NOHASHDIR=1 CCACHE_DEPEND=1
fi

die() {
	echo "$(basename "$0"): $*" >&2
	exit 1
}

say() {
	echo "  $*" >&2
}

# git with no user settings, so that what it writes is the same everywhere.
plain_git() {
	GIT_CONFIG_GLOBAL=/dev/null GIT_CONFIG_NOSYSTEM=1 \
		git -c user.name=series -c user.email=series@localhost \
		-c init.defaultBranch=topdown -c gc.auto=0 "$@"
}

kernel_version() {
	awk '/^(VERSION|PATCHLEVEL|SUBLEVEL) =/ { v = v s $3; s = "." } END { print v }' "$1/Makefile"
}

series_patches() {
	sed "s|^|$top/patches/|" "$top/patches/series"
}

# The commit of build/stage that has this subject.
commit_of() {
	git -C "$stage" log --format='%H %s' base..HEAD |
		awk -v subject="$1" 'substr($0, 42) == subject { print $1; found = 1 } END { exit !found }' ||
		die "no patch has the subject '$1'"
}

# The range of commits that a cover letter is for: from its first patch to the next letter's.
range_of() {
	local next end=HEAD

	next=$(printf '%s\n' "$top"/patches/covers/*.txt | grep -A1 -xF "$1" | sed 1d)
	[ -z "$next" ] || end=$(commit_of "$(sed -n 's/^First patch: //p' "$next")")~
	echo "$(commit_of "$(sed -n 's/^First patch: //p' "$1")")~..$end"
}

is_rfc() {
	grep -q '^Subject: \[RFC\]' "$1"
}

# Fixes that someone else has posted are here only because the base lacks them.
is_not_to_send() {
	grep -q '^Subject: \[NOT TO BE SENT\]' "$1"
}

# The last commit of the first series.
core_commit() {
	local range

	range=$(range_of "$top/patches/covers/01-core.txt")
	git -C "$stage" rev-parse "${range#*..}"
}

# The commits that one names with 'This needs "subject".', and those that they need.
needs_of() {
	local subject commit

	git -C "$stage" log -1 --format=%b "$1" | tr '\n' ' ' | { grep -o 'This needs "[^"]*"' || true; } |
		cut -d'"' -f2 | while read -r subject; do
		commit=$(commit_of "$subject")
		needs_of "$commit"
		echo "$commit"
	done
}

# Sort commits as the series has them, each once.
in_series_order() {
	grep -xFf /dev/stdin <(git -C "$stage" rev-list --reverse base..HEAD) || true
}

# Prints "path here<TAB>path in the kernel" for every file that the series adds.
plain_sources() (
	cd "$top" || exit
	find tools Documentation -type f \( -path 'tools/*' -o -name '*.rst' \) | sed 's/.*/&\t&/'
	find selftests -maxdepth 1 -type f | sed "s|selftests/\(.*\)|&\t$selftest_dir/\1|"
)

# put SOURCE DEST: copy if different. DEST may be a hard link to pristine, so unlink it first.
put() {
	if ! cmp -s "$1" "$2" || [ "$(stat -c %a "$1")" != "$(stat -c %a "$2")" ]; then
		mkdir -p "$(dirname "$2")"
		cp --remove-destination --preserve=mode "$1" "$2"
	fi
}

# link_tree DIR: a cheap copy of pristine, made again only when pristine changes.
link_tree() {
	cmp -s "$pristine/.source" "$1/.source" && return
	rm -rf "$1" "$1.tmp"
	cp -al "$pristine/" "$1.tmp"
	mv "$1.tmp" "$1"
}

# checkpatch.pl asks get_maintainer.pl whether each file is obsolete, which is half of its time.
# This root lacks that script, and lint checks that once for all files.
run_checkpatch() {
	local root=$build/checkpatch-root

	if [ ! -d "$root" ]; then
		mkdir -p "$root.tmp/scripts"
		find "$pristine/" -mindepth 1 -maxdepth 1 ! -name scripts -exec ln -sft "$root.tmp" {} +
		ln -sf "$pristine/scripts/spdxcheck.py" "$root.tmp/scripts"
		mv "$root.tmp" "$root"
	fi
	"${yield[@]}" "$pristine/scripts/checkpatch.pl" --strict --terse --root="$root" "$@" 2>/dev/null
}

# The compiler's warnings are errors already; this catches those of flex, bison and the linker.
no_warnings() {
	! grep -E '(^|: )warning:' "$build/obj/$1.log"
}

# check NAME command...: run one check, showing its output only if it fails, and note the result.
check() {
	local name=$1 output result=ok
	shift
	output=$(set -o pipefail; "$@" 2>&1 | tr -d '\0') || result=FAIL
	{
		printf '%-4s %s\n' $result "$name"
		[ $result = ok ] || tail -n 60 <<<"$output" | sed 's/^/    /'
	} | tee -a "${RESULTS:-/dev/null}"
}
