# SPDX-License-Identifier: GPL-2.0
"""The scripts that work on the series itself."""
import re
import shutil

from rig import TOP, Case

SERIES = (TOP / "patches/series").read_text().split()


class Series(Case):
    def kernel(self):
        """A tree with just the files that the series changes."""
        self.call("git", "clone", "-q", "-b", "base", "-c", "advice.detachedHead=false",
                  TOP / "build/stage", "linux")
        shutil.copy(TOP / "build/pristine/Makefile", self.dir / "linux")
        return self.dir / "linux"

    def test_rebase_merges(self):
        smt = self.kernel() / "tools/perf/util/smt.c"
        smt.write_text("/* moved down */\n" * 50 + smt.read_text())
        self.call(TOP / "scripts/rebase", "linux", "out")
        self.assertEqual((self.dir / "out/series").read_text().split(), SERIES)

    def test_rebase_names_the_conflict(self):
        smt = self.kernel() / "tools/perf/util/smt.c"
        smt.write_text(smt.read_text().replace("if (!system_wide)", "if (system_wide == 0)"))
        self.assertRegex(self.call(TOP / "scripts/rebase", "linux", "out", status=1),
                         r"\d-perf-smt-.*patch conflicts in: tools/perf/util/smt.c")

    def test_bisect_lands_on_a_feature(self):
        """Each command passes until the feature is there."""
        for command, patch in (
                ("! perf stat -e task-clock true 2>&1 | grep 'CPUs utilized'", "Print-shadow-metrics"),
                ("! perf stat --list-opts | grep -e --drilldown", "Add-drilldown"),
                ("! perf report --list-opts | grep -e --topdown", "perf-report-Add-topdown")):
            self.assertRegex(self.call(TOP / "scripts/bisect", "sh", "-c", command, timeout=3000),
                             rf"First bad patch: \S*{patch}")

    def test_no_patch_is_too_long_to_review(self):
        for name in SERIES:
            files = re.split(r"(?m)^diff --git ", (TOP / "patches" / name).read_text())
            added = sum(len(re.findall(r"(?m)^\+(?!\+\+ b/).", file)) for file in files
                        if re.match(r"a/\S+\.[ch] ", file))
            self.assertLess(added, 900, name)

    def test_the_core_is_short(self):
        last = self.call("bash", "-c", f". {TOP}/scripts/lib.sh; core_commit").strip()
        log = self.call("git", "-C", TOP / "build/stage", "log", "--numstat", "--format=%H",
                        f"base..{last}")
        self.assertLessEqual(len(re.findall(r"(?m)^[0-9a-f]{40}$", log)), 10)
        self.assertLessEqual(sum(map(int, re.findall(r"(?m)^(\d+)\t", log))), 3000)

    def test_mail(self):
        self.call(TOP / "scripts/mail", "out")
        folders = sorted((self.dir / "out").iterdir())
        sizes = [len(list(folder.iterdir())) - 1 for folder in folders]
        posted = [name for name in SERIES
                  if "This is not to be sent" in " ".join((TOP / "patches" / name).read_text().split())]
        self.assertTrue(posted)
        self.assertEqual(sum(sizes), len(SERIES) - len(posted))
        self.assertLessEqual(max(sizes), 15)
        for folder, size in zip(folders, sizes):
            self.assertRegex((folder / "0000-cover-letter.patch").read_text(),
                             rf"(?s)\[(RFC )?PATCH 0+/{size}\] perf.*To: .*linux-perf-users.*base-commit: v7\.3")
        self.assertIn("x86@kernel.org", next(folders[0].glob("0001*")).read_text())
        rfcs = ["[RFC " in (folder / "0000-cover-letter.patch").read_text() for folder in folders]
        self.assertEqual(set(rfcs), {True, False})
        linux = self.kernel()
        for folder in (folder for folder, rfc in zip(folders, rfcs) if not rfc):
            self.assertNotIn("prerequisite", (folder / "0000-cover-letter.patch").read_text())
            self.call("git", "-C", linux, "reset", "-q", "--hard", "base")
            self.call("git", "-C", linux, "apply", "--index", *sorted(folder.iterdir())[1:])

    def test_messages_are_for_their_reader(self):
        for name in SERIES:
            message = (TOP / "patches" / name).read_text().partition("\n---\n")[0]
            self.assertNotRegex(message, r"test's last command|unknown option|/tmp/|(?m:^  \$ report )", name)

    def test_refresh_folds_each_hunk_into_its_own_patch(self):
        for name in ("scripts", "patches", "tools", "selftests", "Documentation"):
            shutil.copytree(TOP / name, self.dir / name)
        (self.dir / "build").mkdir()
        (self.dir / "build/pristine").symlink_to(TOP / "build/pristine")
        options = self.dir / "tools/perf/cmd/options/options.c"
        options.write_text(options.read_text().replace("exit with 1 if it holds", "AAAA")
                           .replace("compare with this shell command", "BBBB"))
        with open(self.dir / "tools/perf/util/nearest.c", "a") as owned:
            owned.write("/* CCCC */\n")
        self.call("scripts/refresh")
        for mark, patch in (("AAAA", "Add-fail-if"), ("BBBB", "against"), ("CCCC", "Suggest-names")):
            (name,) = [name for name in SERIES
                       if re.search(f"(?m)^\\+.*{mark}", (self.dir / "patches" / name).read_text())]
            self.assertIn(patch, name)

    def test_bad_kernel_source_is_named(self):
        self.env["KERNEL_SRC"] = str(self.dir)
        self.assertIn("is not a kernel tree", self.call(TOP / "scripts/unpack", status=1))
