# SPDX-License-Identifier: GPL-2.0
"""A file that is replaced or refused loses nothing, and a name stays text in every output."""
import json
import os
import re
import subprocess
from xml.etree import ElementTree

from rig import PERF, Case

# What each may replace.
OLD = {"--prometheus": "# HELP old\n", "--svg": "<svg ></svg>"}


class NothingIsLost(Case):
    def export(self, option, name, before=(), status=0):
        return self.call(*self.on("icelake", "icelake-steady"), *before, PERF, "stat", "--quiet", option, name,
                         "true", status=status)

    def test_what_a_link_leads_to_is_replaced(self):
        for option in OLD:
            self.call("sh", "-c", "rm -rf a b; mkdir a b; ln -s ../b/second a/first; ln -s file b/second")
            self.export(option, "a/first")
            target = self.dir / "b/file"
            target.write_text(OLD[option])
            with target.open() as reader:
                self.export(option, "a/first")
                self.assertEqual(reader.read(), OLD[option])
            self.assertTrue((self.dir / "a/first").is_symlink())
            self.assertIn("backend", target.read_text())

    def test_a_write_that_fails_leaves_the_old_file(self):
        (self.dir / "link").symlink_to("file")
        # The rig's log would not fit either.
        del self.env["REPLAY_LOG"]
        for option in OLD:
            self.write("file", OLD[option])
            self.export(option, "link", ("sh", "-c", "trap '' XFSZ; exec prlimit --fsize=200 \"$@\"", "sh"), 1)
            self.assertEqual((self.dir / "file").read_text(), OLD[option])
        self.assertEqual(list(self.dir.glob("*.tmp")), [])

    def test_owner_and_mode_stay(self):
        file = self.dir / self.write("file", OLD["--prometheus"])
        file.chmod(0o640)
        if os.getuid() == 0:
            os.chown(file, 65534, 65533)
        before = file.stat()
        self.export("--prometheus", "file")
        after = file.stat()
        self.assertEqual((after.st_uid, after.st_gid, after.st_mode), (before.st_uid, before.st_gid, before.st_mode))
        self.assertIn("backend", file.read_text())

    def test_a_read_only_file_is_refused(self):
        for option in OLD:
            (self.dir / "file").unlink(missing_ok=True)
            (self.dir / self.write("file", OLD[option])).chmod(0o444)
            self.assertIn("Permission denied", self.export(option, "file", status=1))
            self.assertEqual((self.dir / "file").read_text(), OLD[option])

    def test_a_forgotten_file_name_destroys_nothing(self):
        for command in ("stat --svg a true", "stat --prometheus a true", "stat record --svg a true",
                        "stat report --svg a b", "report --svg a", "diff --svg a b", "diff --svg a b b"):
            for name in "ab":
                self.write(name, "4000 cycles\n")
            self.assertIn("would replace a,", self.call(PERF, *command.split(), status=None))
            self.assertEqual((self.dir / "a").read_text(), "4000 cycles\n", command)

    def test_other_json_is_no_firefox_profile(self):
        self.write("api.json", '{"meta":{"page":1}}')
        self.assertIn("would replace", self.call(PERF, "report", "--firefox", "api.json", status=None))

    def test_temporary_files_of_the_same_pid(self):
        self.export("--prometheus", "file", ("sh", "-c", 'touch file.$$.tmp .perf-$$-0.tmp; exec "$@"', "sh"))
        self.assertIn("backend", (self.dir / "file").read_text())

    def test_standard_output_is_written_through(self):
        self.export("--svg", "/dev/stdout", ("sh", "-c", 'echo >file; ln file same; exec "$@" >file', "sh"))
        self.assertIn("<svg", (self.dir / "same").read_text())

    def test_a_refusal_leaves_the_output(self):
        self.write("a.txt", "4000 cycles\n")
        self.write("junk", "no counts here\n")
        for command in ("report -o keep missing a.txt", "report -o keep a.txt missing", "report -o keep junk",
                        "report -o keep a.txt --fail-if cylces>1", "report -o keep --compare a.txt",
                        "-o keep --baseline missing true"):
            self.write("keep", "kept\n" * 1000)
            self.call(PERF, "stat", *command.split(), status=None)
            self.assertEqual((self.dir / "keep").read_text(), "kept\n" * 1000, command)
        self.call(PERF, "stat", "report", "-o", "keep", "a.txt")
        self.assertEqual((self.dir / "keep").read_text(), self.call(PERF, "stat", "report", "a.txt"))

    def test_a_failed_export_ends_the_workload(self):
        for more, status in (([], 1), (["--fail-if", "seconds > 1e6"], 129)):
            (self.dir / "folder").mkdir()
            self.assertIn("Cannot write --prometheus", self.call(
                *self.on("icelake", "icelake-steady"), PERF, "stat", "-I20", "--prometheus=folder/out", *more,
                "sh", "-c", "mv folder gone$$; exec sleep 100", status=status, timeout=50))


class TextStaysText(Case):
    # At most 15 bytes each: a terminal's escapes, U+FFFE, a surrogate, an overlong form, a cut character.
    NAMES = (b"\x1b[2J\x07\xc2\x9b<&\"", b"\xef\xbf\xbe\xed\xa0\x80\xe0\x80\x80\xff", "€€€€€".encode()[:14])

    def output(self, *command):
        done = subprocess.run(command, cwd=self.dir, env=self.env, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
        self.assertIn(done.returncode, (0, 1), done.stdout)
        return self.checked(done.stdout)

    def checked(self, data):
        text = data.decode()
        self.assertNotRegex(text, "[\x00-\x08\x0b-\x1f\x7f-\x9f\ufffe]")
        for line in text.splitlines():
            if line.startswith("{"):
                json.loads(line)
        return text

    def test_the_names_of_threads(self):
        pids = []
        for name in self.NAMES:
            os.symlink(b"/bin/sh", bytes(self.dir) + b"/" + name)
            task = subprocess.Popen([b"./" + name, "-c", "echo; read -r _"], cwd=self.dir, stdin=subprocess.PIPE,
                                    stdout=subprocess.PIPE)
            self.addCleanup(task.communicate)
            task.stdout.readline()
            pids.append(str(task.pid))
        start = (*self.on("icelake", "icelake-steady"), PERF, "stat", "--per-thread", "-p", ",".join(pids))
        for layout in (["-ecycles"], ["--topdown", "--svg=out.svg", "--prometheus=out.prom"],
                       ["--topdown", "--td-format=tree"], ["--topdown", "--td-format=flat"],
                       ["-ecycles", "--fail-if", "cycles > 1"]):
            for form in ([], ["-x,"], ["-j"]):
                with self.subTest([*layout, *form]):
                    self.assertIn("[2J", self.output(*start, *layout, *form, "true"))
        ElementTree.fromstring(self.checked((self.dir / "out.svg").read_bytes()))
        self.assertIn("?[2J?", self.checked((self.dir / "out.prom").read_bytes()))

    def test_names_in_saved_output(self):
        text = self.stat("icelake", "icelake-steady", "--topdown", "-j", "--td-format=tree", "--per-thread",
                         "-p", os.getpid()).encode()
        (self.dir / "saved").write_bytes(b"".join(
            re.sub(rb'"scope": "[^"]*', b'"scope": "%s-%d' % (name.replace(b'"', b""), 100 + at), text)
            for at, name in enumerate(self.NAMES)))
        for layout in ([], ["--topdown", "--svg=out.svg", "--prometheus=out.prom"],
                       ["--topdown", "--td-format=tree"], ["--topdown", "--td-format=flat"]):
            for form in ([], ["-x,"], ["-j"]):
                with self.subTest([*layout, *form]):
                    self.assertIn("€€€€?", self.output(PERF, "stat", "report", "saved", *layout, *form))
        ElementTree.fromstring(self.checked((self.dir / "out.svg").read_bytes()))
        self.assertIn("€€€€?", self.checked((self.dir / "out.prom").read_bytes()))

    def test_a_printed_command_still_runs(self):
        word = b"".join(self.NAMES)
        text = self.output(*self.on("icelake", "icelake-steady"), PERF, "stat", "--topdown", "true", word)
        quoted = re.search(r"perf stat .* -- true (.*)", text)[1]
        self.assertEqual(subprocess.check_output(["sh", "-c", f"printf %s {quoted}"]), word)

    def test_a_long_title_is_cut_between_characters(self):
        for padding in ("", "a", "aa"):
            self.stat("icelake", "icelake-steady", "--svg=out.svg", workload=("true", padding + "€" * 60))
            self.assertRegex((self.dir / "out.svg").read_text(), "€ on ")
