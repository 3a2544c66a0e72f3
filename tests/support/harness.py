"""Finds the built programs and runs them as a user would."""

import json
import os
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

SOURCE = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("CUTIDE_TEST_BUILD", SOURCE / "build"))
LIBDIR = BUILD / os.environ.get("CUTIDE_TEST_LIBDIR", "lib")
CUTIDE = BUILD / "bin" / "cutide"
PLUGINS = LIBDIR / "babeltrace2" / "plugins"
TRACES = SOURCE / "tests" / "traces"
SANITIZER_RUNTIME = os.environ.get("CUTIDE_TEST_PRELOAD")
SKIPPED = 77


def run(*command, status=0, env=None, timeout=120, **options):
    """Runs a command and checks its exit status, unless `status` is None."""
    options.setdefault("stdout", subprocess.PIPE)
    options.setdefault("stderr", subprocess.PIPE)
    options.setdefault("encoding", "utf-8")
    done = subprocess.run([str(word) for word in command], env={**os.environ, **(env or {})},
                          timeout=timeout, check=False, **options)
    if status is not None and done.returncode != status:
        raise AssertionError(f"{done.args} exited {done.returncode}, not {status}:\n{done.stderr}")
    return done


def cutide(*arguments, **options):
    return run(CUTIDE, *arguments, **options)


def babeltrace2(*arguments, env=None, **options):
    """Stock babeltrace2, with our plugin on its path."""
    env = dict(env or {})
    if SANITIZER_RUNTIME:
        # Leaks are checked through `cutide`; these would be babeltrace2's own.
        env.update(LD_PRELOAD=SANITIZER_RUNTIME, ASAN_OPTIONS="detect_leaks=0")
    return run("babeltrace2", f"--plugin-path={PLUGINS}", *arguments, env=env, **options)


def take_whole_stacks():
    """Slows the leak check, but its entry in leaks.supp for cut streams needs them."""
    os.environ["LSAN_OPTIONS"] = os.environ.get("LSAN_OPTIONS", "") + ":fast_unwind_on_malloc=0"


def parse_json(text):
    """Parses strictly: NaN and Infinity are not JSON."""
    def refuse(word):
        raise AssertionError(f"{word} is not JSON")
    return json.loads(text, parse_constant=refuse)


def report(*arguments, **options):
    """The JSON report of `cutide report`."""
    done = cutide("report", "--format", "json", *arguments, **options)
    assert "-CRITICAL **" not in (done.stderr or ""), done.stderr
    return parse_json(done.stdout)


def skip_all(reason):
    """Ends the script so that CTest lists it as skipped."""
    print(f"skipped: {reason}")
    sys.exit(SKIPPED)


class TestCase(unittest.TestCase):
    """Gives each test an empty folder, `self.folder`."""

    maxDiff = None

    def setUp(self):
        folder = tempfile.TemporaryDirectory(prefix="cutide-test-")
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def assertHas(self, row, **expected):
        """Checks the named fields of a row, and no others."""
        self.assertEqual({key: row[key] for key in expected}, expected, row)


main = unittest.main
