# SPDX-License-Identifier: GPL-2.0
"""make install, make uninstall and make deb."""
import shutil

from rig import TOP, Case


class Installed(Case):
    def files(self):
        return sorted(str(file.relative_to(self.dir / "root"))
                      for file in (self.dir / "root").rglob("*") if file.is_file())

    def check(self, prefix):
        """It works outside the checkout, and has no file of the distribution's perf."""
        root = self.dir / "root" / prefix
        perf = root / "bin/perf-topdown"
        self.assertEqual([file for file in self.files() if "perf-topdown" not in file], [])
        self.assertRegex(self.call(perf, "version"), r"7\.3.*topdown")
        self.assertRegex(self.stat("icelakex", "icelakex-speculation", "--topdown", perf=perf),
                         r"tma_bad_speculation +28.7%.*<==")
        self.assertIn("drilldown", (root / "share/man/man1/perf-topdown-stat.1").read_text())
        self.assertIn("topdown", (root / "lib/perf-topdown/man/man1/perf-report.1").read_text())
        self.assertRegex(self.call(perf, "version", "--build-options"),
                         r"(?s) dwarf: \[ on.* libnuma: \[ on.* libslang: \[ on.* zstd: \[ on")
        self.assertIn("perf_stat:stalls_test",
                      self.call(root / "lib/perf-topdown/selftests/run_kselftest.sh", "-l"))
        self.env["PATH"] = f"{root}/bin:{self.env['PATH']}"
        offered = self.call("bash", "-c", f". '{root}'/share/bash-completion/*/perf-topdown;"
                            "complete -p perf-topdown; COMP_WORDS=(perf-topdown stat --td-);"
                            "COMP_LINE=${COMP_WORDS[*]} COMP_POINT=23 COMP_CWORD=2; _perf;"
                            "echo ${COMPREPLY[*]}")
        self.assertLessEqual({"--td-all", "--td-events", "--td-format"}, set(offered.split()))

    def test_install_and_uninstall(self):
        options = ("-C", TOP, f"DESTDIR={self.dir}/root", "PREFIX=/opt/tools")
        self.call("make", "install", *options)
        self.check("opt/tools")
        self.call("make", "uninstall", *options)
        self.assertEqual(self.files(), [])

    def test_help_is_our_own(self):
        self.env["MANPAGER"] = "cat"
        self.assertIn("--drilldown", self.call(TOP / "build/perf", "stat", "--help"))

    def test_package(self):
        if not shutil.which("dpkg-deb"):
            self.skipTest("not a Debian system")
        self.call("make", "-C", TOP, "deb")
        (package,) = (TOP / "build").glob("perf-topdown_*.deb")
        self.assertIn("libtraceevent", self.call("dpkg-deb", "-f", package, "Depends"))
        self.call("dpkg-deb", "-x", package, "root")
        self.check("usr")
