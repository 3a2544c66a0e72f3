"""`cutide enable` on sessions that plain lttng commands made."""

import socket

from support import harness, lttng
from support.recorder import MARKER, RecordCase, marks

THEIRS = "lttng_ust_statedump:end"
TINY = ["--subbuf-size=4K", "--num-subbuf=2"]


class Enable(RecordCase):
    def enable(self, *words, **settings):
        return self.home.run(harness.CUTIDE, "enable", *words, **settings)

    def check_burst(self):
        self.assertEqual(marks(self.trace), ["flood"] * 20000)
        self.assertTrue(lttng.events(self.trace, THEIRS))
        self.assertHas(harness.report(self.trace)["quality"], lost_events=0, lost_packets=0)

    def test_a_burst_pushes_out_none_of_their_events(self):
        for buffers in "--buffers-uid", "--buffers-pid":
            self.trace = self.folder / buffers
            with self.home.session(self.trace, THEIRS, channel=[*TINY, buffers],
                                   start=False) as name:
                self.enable(name, "--buffer-size=2M")
                self.assertIn("already", self.enable(name).stderr)
                self.home.lttng("start", name)
                self.home.run(MARKER, "flood=20000")
            self.check_burst()

    def test_a_snapshot_session(self):
        with self.home.session(self.trace, THEIRS, channel=TINY, start=False,
                               create=["--snapshot"]) as name:
            self.enable(name, "--buffer-size=2M")
            self.home.lttng("start", name)
            self.home.run(MARKER, "flood=20000")
            self.home.lttng("snapshot", "record", f"--session={name}")
        self.check_burst()

    def test_a_started_session_is_followed_by_one_of_ours(self):
        def wait_for_ours(running):
            lttng.wait_until(lambda: f"<enabled>{running}" in self.home.lttng(
                "--mi=xml", "list", f"{name}-cutide").stdout.partition("<domains>")[0],
                "our session to follow")
        with self.home.session(self.trace, THEIRS, channel=TINY) as name:
            self.enable(name, "--buffer-size=2M")
            self.assertIn("already", self.enable(name).stderr)
            self.home.run(MARKER, "flood=10000")
            self.home.lttng("stop", name)
            wait_for_ours("false")
            self.home.run(MARKER, "unseen")
            self.home.lttng("start", name)
            wait_for_ours("true")
            self.home.run(MARKER, "flood=10000")
        lttng.wait_until(lambda: self.sessions() == 0, "our session to end")
        self.check_burst()

    def test_refusals(self):
        self.assertIn("lttng list", self.enable("absent", status=1).stderr)
        self.enable(status=2)
        with self.home.session(self.folder / "all", "*", start=False) as name:
            self.assertIn("each twice", self.enable(name, status=1).stderr)
        with self.home.session(self.folder / "ring", THEIRS, create=["--snapshot"]) as name:
            self.assertIn("before `lttng start`", self.enable(name, status=1).stderr)

    def test_a_relay_that_is_down_is_no_reason_to_restart_the_daemon(self):
        with socket.socket() as control, socket.socket() as data:
            for closed in control, data:
                closed.bind(("127.0.0.1", 0))
            url = f"net://127.0.0.1:{control.getsockname()[1]}:{data.getsockname()[1]}"
            self.home.lttng("create", "remote", f"--set-url={url}")
            said = self.enable("remote", status=1).stderr
            self.home.lttng("destroy", "remote", status=None)
            done = self.home.run(harness.CUTIDE, "record", "--url", url, "true", status=1)
            for text in said, done.stderr:
                self.assertIn("relay", text)
                self.assertNotIn("kill", text)

    def test_a_session_that_takes_all_but_ours(self):
        with self.home.session(self.trace, THEIRS, start=False) as name:
            self.home.lttng("enable-event", "-u", "-s", name, "-c", "gpu", "*", "--exclude=cutide*")
            self.enable(name)
            self.home.lttng("start", name)
            self.home.run(MARKER, "once")
        self.assertEqual(marks(self.trace), ["once"])


if __name__ == "__main__":
    harness.main()
