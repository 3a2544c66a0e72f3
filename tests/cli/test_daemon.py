"""`cutide record` where no session daemon runs yet."""

import os
import signal
import subprocess

from support import harness, lttng
from support.recorder import MARKER, RecordCase, marks, node_home, notes


class NoDaemon(RecordCase):
    def make_home(self):
        home = lttng.Home()
        self.addCleanup(home.close)
        home.env["TMPDIR"] = str(home.path)
        return home

    def test_starts_one_that_holds_nothing_of_the_callers(self):
        reader, writer = os.pipe()
        self.addCleanup(os.close, reader)
        done = self.record(MARKER, "first", pass_fds=[writer], cwd=self.folder)
        os.close(writer)
        os.set_blocking(reader, False)
        self.assertEqual(os.read(reader, 1), b"")
        self.assertIn("started LTTng's session daemon", done.stderr)
        self.assertEqual(marks(self.trace), ["first"])
        self.assertNotEqual(os.getsid(self.home.daemon_pid()), os.getsid(0))

    def test_several_at_once_share_one(self):
        runs = [self.home.popen(*self.words(MARKER, name, trace=self.folder / name),
                                stderr=subprocess.PIPE) for name in "abc"]
        said = "".join(run.communicate()[1] for run in runs)
        self.assertEqual(said.count("started LTTng's session daemon"), 1)
        self.assertEqual([marks(self.folder / name) for name in "abc"], [["a"], ["b"], ["c"]])

    def test_the_daemon_outlives_the_recording_that_started_it(self):
        first = self.start(MARKER, "pause", trace=self.folder / "first")
        second = self.start(MARKER, "early", "pause", "late")
        first.communicate("\n")
        second.communicate("\n")
        self.assertEqual(marks(self.trace), ["early", "late"])

    def test_a_home_that_cannot_hold_the_sockets(self):
        self.home.path = node_home(self.home.path)
        deep = self.folder / ("long" * 30)
        deep.mkdir()
        for name, home in ("missing", self.folder / "no" / "home"), ("deep", deep):
            self.trace = self.folder / name
            self.record(MARKER, name, env={"LTTNG_HOME": home})
            self.assertEqual(marks(self.trace), [name])
        self.assertTrue(self.home.daemon_pid())
        self.home.env["LTTNG_HOME"] = str(self.home.path)

    def test_lttng_is_not_installed(self):
        done = self.record("echo", "ran", env={"LTTNG_SESSIOND_PATH": self.folder / "absent"},
                           status=1)
        self.assertIn("apt-get install lttng-tools", done.stderr)
        self.assertEqual((done.stdout, self.trace.exists()), ("", False))

    def test_a_daemon_that_ends_mid_run_does_not_harm_the_program(self):
        process = self.start("sh", "-c", '"$0" early pause late; exit 5', MARKER)
        os.kill(self.home.daemon_pid(), signal.SIGTERM)
        lttng.wait_until(lambda: not self.home.daemon_pid(), "the daemon to end")
        said = process.communicate("\n")[1]
        self.assertEqual(process.returncode, 5)
        self.assertIn("the trace may be incomplete", said)

    def test_a_daemon_that_is_killed_and_restarted_leaves_the_start_and_a_note(self):
        process = self.start("sh", "-c", '"$0" early pause late; exit 5', MARKER)
        lttng.wait_until(lambda: "early" in harness.run("babeltrace2", self.trace,
                                                        status=None).stdout, "the first event")
        os.kill(self.home.daemon_pid(), signal.SIGKILL)
        lttng.wait_until(lambda: not self.home.daemon_pid(), "the daemon to end")
        self.home.run(*self.words(MARKER, "other", trace=self.folder / "other"))
        said = process.communicate("\n")[1]
        self.assertEqual((process.returncode, marks(self.trace)), (5, ["early"]))
        self.assertIn("INCOMPLETE", said)
        self.assertIn("daemon died or was restarted", notes(self.trace))


if __name__ == "__main__":
    harness.main()
