# SPDX-License-Identifier: GPL-2.0
"""The manual's commands give the output that it shows; see Documentation/testing.md."""
import re

from rig import PERF, TOP, Case, unwrapped

PAGES = [TOP / "README.md", *sorted((TOP / "Documentation").glob("*.md"))]


class Manual(Case):
    def check_block(self, block, varies):
        def masked(text):
            # An ordinary user counts user space only.
            text = text.replace("page-faults:u", "page-faults")
            return re.sub(r"[\d.]+" if varies else r"[\d.]+(?= seconds| CPUs utilized)", "N", unwrapped(text))

        for command, shown in re.findall(r"(?m)^\$ (.*)\n((?:(?!\$ ).*\n)*)", block):
            output = masked(self.call("sh", "-c", command))
            for line in map(masked, shown.splitlines()):
                self.assertIn(line, output, command)
                output = output[output.index(line) + len(line):]

    def test_console_blocks(self):
        self.needs_real_counters()
        (self.dir / "build").mkdir()
        (self.dir / "build/perf").symlink_to(PERF)
        for name in ("selftests", "tests", "Documentation"):
            (self.dir / name).symlink_to(TOP / name)
        self.env.update(PATH=f"{self.dir}/build:{self.env['PATH']}", REPLAY_QUIET="",
                        HOME=str(self.dir))
        for page in PAGES:
            for varies, block in re.findall(r"(?ms)^```console( varies)?\n(.*?)^```", page.read_text()):
                with self.subTest(block.partition("\n")[0]):
                    self.check_block(block, varies)

    def test_links_targets_and_scripts_exist(self):
        for page in PAGES:
            text = page.read_text()
            for path, anchor in re.findall(r"\]\(([^)#]*)#?([^)]*)\)", text):
                target = page.parent / (path or page.name)
                self.assertTrue(target.exists(), path)
                if anchor:
                    headings = re.findall(r"(?m)^#+ (.*)", target.read_text().lower())
                    anchors = [re.sub(r"[^\w -]", "", heading).replace(" ", "-") for heading in headings]
                    self.assertIn(anchor, anchors, page.name)
            for path in re.findall(r"(?<![\w/])scripts/[\w-]+", text):
                self.assertTrue((TOP / path).exists(), path)
            targets = set(re.findall(r"(?m)(?:^|`)make ([a-z-]{3,})", text))
            self.assertLessEqual(targets, set((TOP / "Makefile").read_text().split()))

    def test_every_check_and_option_is_described(self):
        source = TOP / "tools/perf"
        checks = re.findall(r'"([a-z-]+)", (?:true|false),',
                            (source / "util/analysis/core/findings.c").read_text())
        self.assertCountEqual(checks, re.findall(r"(?m)^\| `([a-z-]+)` \|.*\|.*\|.*\|$",
                                                 (TOP / "Documentation/findings.md").read_text()))
        for table, options in re.findall(r"(?s)struct option (\w+)\[\] = (.*?)\n};",
                                         (source / "cmd/options/options.c").read_text()):
            command = table.partition("_topdown")[0] if "_topdown" in table else "stat"
            man = (TOP / f"build/linux/tools/perf/Documentation/perf-{command}.txt").read_text()
            for option in re.findall(r'OPT_[A-Z]+\(0, "([a-z-]+)"', options):
                self.assertRegex(man, f"(?m)^--{option}\\b.*::$")

    def test_make_run(self):
        self.needs_real_counters()
        self.env["HOME"] = str(self.dir)
        self.assertRegex(self.call(TOP / "scripts/demo"), r"(?s)49.76% frontend cycles idle.*:c1 +# +64.35%.*"
                         r"tma_frontend_bound +7.4.*wall_user.*words.cc:13 in Index::add")
