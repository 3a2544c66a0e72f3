"""Beside root's session daemon, which Debian starts. Ours runs in a mount namespace of its own."""

import grp
import os
import re
import signal
import subprocess
import sys
from pathlib import Path

from support import bridge, harness, lttng
from support.recorder import MARKER, kernels, marks, step, unshared
from test_attach import HOST, AttachCase, turn

ROOTS = Path("/var/run/lttng")
RESTART = "sudo systemctl restart lttng-sessiond"


class User(lttng.Home):
    def __init__(self, groups):
        super().__init__()
        self.env["TMPDIR"] = str(self.path)
        self.groups = groups

    def command(self, *words, env=None):
        return [self.groups if word == "--clear-groups" else word
                for word in super().command(*words, env=env)]


class BesideRoots:
    """The tests for each kind of user. The test's user may write to any socket."""

    uses_roots = False

    def make_home(self):
        harness.run("lttng-sessiond", "--background", "--no-kernel",
                    env={"LTTNG_HOME": str(self.folder)}, stdin=subprocess.DEVNULL,
                    stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        self.roots = int((ROOTS / "lttng-sessiond.pid").read_text())
        self.addCleanup(self.end_roots, signal.SIGTERM)
        # Root's daemon writes a trace as the user, but without that user's capabilities.
        os.chown(self.folder, lttng.NOBODY, lttng.NOBODY)
        home = User(self.groups())
        self.addCleanup(home.close)
        return home

    def groups(self):
        try:
            return f"--groups={grp.getgrnam('tracing').gr_gid}"
        except KeyError:
            self.skipTest("there is no group `tracing`")

    def end_roots(self, number):
        if lttng.is_running(self.roots):
            os.kill(self.roots, number)
        lttng.wait_until(lambda: not lttng.is_running(self.roots), "root's daemon to end")

    def test_each_event_is_recorded_once(self):
        self.record(MARKER, "once")
        self.assertEqual(marks(self.trace), ["once"])
        self.assertEqual(self.home.daemon_pid() is None, self.uses_roots)

    def attach_and_finish(self, *work):
        service = self.serve(HOST, "say", "ready", *turn("until-on", *work), "read")
        recorder = self.attach(service.pid)
        step(service)
        return self.finish(recorder)

    def test_an_attached_process_is_heard_to_deliver(self):
        self.assertNotIn("had not delivered", self.attach_and_finish("kernel", "seen", 1000))
        self.assertEqual(kernels(self.trace), {"seen": 1})
        self.assertTrue(harness.report(self.trace)["quality"]["complete"])

    def test_one_that_holds_records_back_is_not(self):
        self.assertIn("had not delivered", self.attach_and_finish("start"))

    def test_the_remedy_is_for_the_daemon_that_is_stuck(self):
        self.home.run(*self.words(MARKER, "first", trace=self.folder / "first"))
        stuck = self.roots if self.uses_roots else self.home.daemon_pid()
        os.kill(stuck, signal.SIGSTOP)
        try:
            said = self.record("true", env={"CUTIDE_LTTNG_TIMEOUT": 1}, status=1).stderr
        finally:
            os.kill(stuck, signal.SIGCONT)
        self.assertIn(RESTART if self.uses_roots else f"kill -KILL {stuck}",
                      re.sub(r"\s+", " ", said))
        # The daemon wakes to the request for a session first, and then to those that end it.
        lttng.wait_until(lambda: self.sessions() == 0, "the session to be destroyed")


class Outsider(BesideRoots, AttachCase):
    def groups(self):
        return "--clear-groups"


class Member(BesideRoots, AttachCase):
    uses_roots = True


class MemberAfterRootsWasKilled(BesideRoots, AttachCase):
    def setUp(self):
        super().setUp()
        self.end_roots(signal.SIGKILL)
        self.assertTrue((ROOTS / "client-lttng-sessiond").exists())


def enter_namespace():
    hide = 'mount -t tmpfs none "$0" && mount -t tmpfs none /dev/shm'
    words = os.geteuid() == 0 and unshared(
        "--mount", ["sh", "-c", hide, ROOTS if ROOTS.exists() else ROOTS.parent])
    if not words:
        harness.skip_all("it takes root, and the right to make a mount namespace")
    os.execvpe(words[0], [*words, sys.executable, *sys.argv],
               {**os.environ, "CUTIDE_TEST_UNSHARED": "1"})


if __name__ == "__main__":
    bridge.require_bridge()
    if "CUTIDE_TEST_UNSHARED" not in os.environ:
        enter_namespace()
    harness.main()
