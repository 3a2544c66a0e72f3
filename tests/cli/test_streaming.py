"""`cutide record --url` and `--live`, with real relay daemons on the loopback interface."""

import signal
import socket
from pathlib import Path

from support import harness, lttng
from support.recorder import MARKER, RecordCase, marks, read_until, step

LOOPBACK = "0100007F"


class ToARelay(RecordCase):
    def setUp(self):
        super().setUp()
        self.relay = lttng.Relay(self.home, self.trace)
        self.addCleanup(self.relay.close)

    def words(self, *program, options=(), trace=None):
        return [harness.CUTIDE, "record", "--url", self.relay.url, *options, "--", *program]

    def test_each_kind_of_session_arrives_where_the_message_says(self):
        for name, options in ("plain", []), ("ring", ["--snapshot"]), ("live", ["--live"]):
            done = self.record("sh", "-c", f'"$0" {name}; exit 4', MARKER, options=options,
                               status=4, cwd=self.folder)
            [folder] = self.trace.glob(done.stderr.partition("the trace in ")[2].split()[0])
            self.assertEqual(marks(folder), [name])
        self.assertEqual(list(self.folder.iterdir()), [self.trace])

    def test_the_url_to_watch_says_what_it_assumes(self):
        self.assertRegex(self.record("true", options=["--live"]).stderr,
                         r"cutide top net://127.0.0.1/host/.*\n.*--live-port to be 5344")

    def test_a_relay_that_dies_does_not_harm_the_program(self):
        process = self.start("sh", "-c", '"$0" early pause flood=100000; exit 5', MARKER)
        self.relay.close()
        said = process.communicate("\n")[1]
        self.assertEqual(process.returncode, 5)
        self.assertIn("the trace may be incomplete", said)

    def test_without_a_relay_the_program_is_not_run(self):
        self.relay.close()
        for options in [], ["--snapshot"], ["--live"]:
            done = self.record("echo", "ran", options=options, status=1)
            self.assertEqual(done.stdout, "")
            self.assertIn("check that lttng-relayd runs", done.stderr)

    def test_wrong_usage(self):
        self.record("true", options=["-o", self.folder / "own"], status=2)
        for self.relay.url in "127.0.0.1", "file:///tmp", "net://", "net://127.0.0.1:port":
            self.assertIn("net://HOST", self.record("true", status=2).stderr)


class OwnRelay(RecordCase):
    def watchable(self):
        process = self.start(MARKER, "early", "pause", "watched", "pause", options=["--live"])
        url = read_until(process.stderr, "cutide top").split()[-1]
        [relay] = [int(status.parent.name) for status in Path("/proc").glob("[0-9]*/status")
                   if {"Name:\tlttng-relayd", f"PPid:\t{process.pid}"} <= lines_of(status)]
        return process, url, relay

    def test_it_serves_the_loopback_only_and_leaves_a_whole_trace(self):
        process, url, relay = self.watchable()
        self.assertEqual([address for address, _ in lttng.listeners(relay)], [LOOPBACK] * 3)
        self.assertIn(f"/host/{socket.gethostname()}/", url)
        viewer = self.spawn("stdbuf", "-oL", "babeltrace2", "-i", "lttng-live", url,
                            "--params=session-not-found-action=end")
        server = url.partition("/host/")[0]
        lttng.wait_until(lambda: "1 client" in harness.run("babeltrace2", "-i", "lttng-live",
                                                           server).stdout, "the viewer")
        step(process)
        read_until(viewer.stdout, "watched")
        self.assertIn("nothing lost", process.communicate("\n")[1].lower())
        self.assertEqual((viewer.wait(), process.returncode), (0, 0))
        self.assertEqual(marks(self.trace), ["early", "watched"])
        self.assertFalse(Path(f"/proc/{relay}").exists())

    def test_it_ends_when_cutide_is_killed(self):
        process, _, relay = self.watchable()
        process.send_signal(signal.SIGKILL)
        lttng.wait_until(lambda: list(self.trace.rglob("notices")), "the guard to finish")
        lttng.wait_until(lambda: not any(line.startswith("VmSize") for line in
                                         lines_of(Path(f"/proc/{relay}/status"))), "the relay")
        self.assertEqual(marks(self.trace), ["early"])


def lines_of(path):
    try:
        return set(path.read_text(errors="replace").splitlines())
    except OSError:
        return set()


if __name__ == "__main__":
    harness.main()
