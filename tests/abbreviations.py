# SPDX-License-Identifier: GPL-2.0
"""Which option a prefix means, going by the errors that name it. Nothing is ever run."""
import re
import subprocess

# No error names a negation, or an option whose value is optional.
UNNAMED = "some option"


def error(perf, *words):
    return subprocess.run([perf, *words], stdin=subprocess.DEVNULL, capture_output=True, text=True,
                          errors="replace").stderr


def long_options(perf, command):
    done = subprocess.run([perf, *command, "--list-opts"], capture_output=True, text=True)
    return set(done.stdout.split())


def meaning(perf, command, prefix):
    """The option's whole name; None if the prefix is unknown or ambiguous."""
    said = error(perf, *command, prefix, "--not-one", "--not-two")
    if "Ambiguous option" in said or f"unknown option `{prefix[2:]}'" in said:
        return None
    # Unless it took the next word for its value, it is given one that it does not want.
    words = [prefix + "=x", "--not-one"] if "`not-one'" in said else [prefix]
    named = re.search(r"option `(\S+)' (requires a|takes no) value", error(perf, *command, *words))
    return "--" + named[1] if named else UNNAMED
