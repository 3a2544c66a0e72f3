"""`cutide top` with a session and a relay daemon of its own."""

import os
import pty
import re
import signal
import subprocess
import time
from pathlib import Path

import watching
from support import bridge, harness, lttng, views
from watching import DONE, WORK

LOOPBACK = "0100007F"


class Top(watching.Case):
    def setUp(self):
        super().setUp()
        self.scratch = self.folder / "tmp"
        self.scratch.mkdir()

    def top(self, *arguments, **options):
        return super().top(*arguments, env={"TMPDIR": self.scratch}, **options)

    def relays(self):
        """The pids of those that write below this test's folder."""
        found = []
        for path in Path("/proc").glob("[0-9]*/cmdline"):
            try:
                if f"lttng-relayd\0--output={self.scratch}".encode() in path.read_bytes():
                    found.append(int(path.parent.name))
            except OSError:
                pass
        return found

    def tearDown(self):
        lttng.wait_until(lambda: not self.relays() and not list(self.scratch.iterdir()) and
                         "<session>" not in self.home.lttng("--mi=xml", "list").stdout,
                         "the relay daemon, its folder and the session to go")

    def test_a_program_keeps_its_output_and_status(self):
        done = self.home.run(harness.CUTIDE, "top", "--", bridge.DOUBLE_HOST, *WORK, "say", "mine",
                             "exit", "3", env={"TMPDIR": self.scratch}, status=3)
        self.assertEqual(done.stdout, "mine\n")
        self.assertRegex(done.stderr, r"\ntotal +GPU 0 .* 4\.00 +2\.00 +3 +\S+%\n")

    def test_its_session_can_be_listed(self):
        view = self.top("--", bridge.DOUBLE_HOST, "flushes", "1", "read")
        view.wait_for()
        (name,) = re.findall(r"cutide-top-\d+", self.home.lttng("list").stdout)
        listing = self.home.lttng("list", name).stdout
        self.assertIn("cutide:migration", listing)
        self.assertNotIn("cutide:call", listing)
        view.process.stdin.close()
        view.process.wait()

    def test_pending_behind_a_long_kernel(self):
        view = self.top("--", bridge.DOUBLE_HOST, "flushes", "1", "start", "read", "finish")
        view.wait_for(state="pending")
        pending = view.wait_for(state="pending")
        relay, = self.relays()
        self.assertEqual({address for address, _ in lttng.listeners(relay)}, {LOOPBACK})
        view.tell()
        total, = view.finish()
        self.assertEqual([(line["state"], line["traced_ns"])
                          for line in view.select(start_ns=pending["start_ns"], device=total["device"])],
                         [("pending", None), ("measured", 200_000_000)])
        self.assertHas(total, state="measured", kernels=1, late=0)

    def test_ctrl_c_reaches_the_program_and_the_total_follows(self):
        view = self.top("--", bridge.DOUBLE_HOST, *WORK, "read")
        view.wait_until(lambda: any(line["copies"] for line in view.select()), "work")
        view.wait_for()
        os.killpg(view.process.pid, signal.SIGINT)
        self.assertHas(view.finish(-signal.SIGINT)[0], **DONE)

    def test_one_process_of_two(self):
        watched, other = (self.program("until-on", *WORK, "read") for _ in range(2))
        view = self.top(f"--pid={watched.pid}")
        view.wait_until(lambda: any(line["copies"] for line in view.select()), "work")
        os.killpg(view.process.pid, signal.SIGINT)
        self.assertHas(view.finish()[0], **DONE)
        self.assertEqual((watched.poll(), other.poll()), (None, None))

    def test_leaving_a_busy_process_is_no_loss(self):
        busy = self.program("steady", "60000")
        view = self.top(f"--pid={busy.pid}")
        view.wait_until(lambda: any(line["kernels"] for line in view.select()), "work")
        os.killpg(view.process.pid, signal.SIGINT)
        self.assertHas(view.finish()[0], state="measured", unknown_ns=0)

    def test_all_processes_and_one_that_dies(self):
        view = self.top()
        view.wait_for(state="not_traced")
        self.program(*WORK).wait()
        doomed = self.program(*WORK, "flushes", "2", "start", "say", "started", "read")
        doomed.stdout.readline()
        started_s = time.time()
        # An earlier interval may be pending too, for a process that is slow to start or end.
        pending = view.wait_for(state="pending")
        while views.start_s(pending) < started_s:
            pending = view.wait_for(state="pending")
        doomed.kill()
        view.wait_for(state="not_traced")
        self.assertEqual(view.select(start_ns=pending["start_ns"])[-1]["state"], "incomplete")
        self.assertIn(f"(pid {doomed.pid}): no longer reports", view.notes())
        view.process.terminate()
        self.assertHas(view.finish()[0], state="incomplete", kernels=6, copies=4)

    def test_the_time_between_windows_is_not_idle(self):
        view = self.top("--duty-cycle=200ms/1s", "--", bridge.DOUBLE_HOST, "steady", "3000")
        total, = view.finish()
        self.assertGreater(total["kernels"], 0)
        self.assertEqual(total["state"], "measured")
        self.assertLess(total["traced_ns"], (total["end_ns"] - total["start_ns"]) / 2)
        self.assertTrue(any(line["device"] for line in view.select(state="not_traced")))
        self.assertNotIn("no longer reports", view.notes())

    def test_the_program_outlives_the_relay(self):
        view = self.top("--", bridge.DOUBLE_HOST, "read", *WORK, "exit", "5")
        view.wait_for(state="measured")
        os.kill(self.relays()[0], signal.SIGKILL)
        view.wait_until(lambda: view.select("total"), "total")
        view.tell()
        view.finish(5)
        self.assertIn("relay daemon has gone", view.errors)

    def test_nothing_is_left_after_sigkill(self):
        view = self.top()
        view.wait_for()
        os.killpg(view.process.pid, signal.SIGKILL)
        view.finish(-signal.SIGKILL)

    def test_a_reader_that_leaves_ends_the_view(self):
        with self.home.popen(harness.CUTIDE, "top", "--interval=100ms", stdout=subprocess.PIPE,
                             stderr=subprocess.PIPE, env={"TMPDIR": self.scratch}) as process:
            process.stdout.readline()
            process.stdout.close()
            self.assertRegex(process.stderr.read(), r"\Acutide: watching .*\n\Z")
        self.assertEqual(process.returncode, -signal.SIGPIPE)

    def test_colour_only_on_a_terminal_that_wants_it(self):
        for refusal, coloured in (("", True), ("1", False)):
            ours, theirs = pty.openpty()
            harness.cutide("top", "--interval=1h", harness.TRACES / "vector-add-pinned",
                           stdout=theirs, env={"TERM": "xterm", "NO_COLOR": refusal})
            self.assertEqual(b"\x1b[" in os.read(ours, 65536), coloured)
            os.close(ours)
            os.close(theirs)

    def test_options_may_follow_a_trace_but_are_a_programs_own(self):
        trace = harness.TRACES / "vector-add-pinned"
        self.assertEqual(harness.cutide("top", "-f", "json", trace, "--interval", "4ms").stdout,
                         harness.cutide("top", "-f", "json", "--interval", "4ms", trace).stdout)
        done = self.home.run(harness.CUTIDE, "top", "echo", "--interval", "4ms",
                             env={"TMPDIR": self.scratch})
        self.assertEqual(done.stdout, "--interval 4ms\n")

    def test_wrong_usage(self):
        for words, cause in [
                ("--interval 1ms", "from 10ms"), ("--interval 5", "--interval takes"),
                ("--format csv", "text or json"), ("--pid 2147483647 -- true", "--pid goes with no"),
                ("--pid x", "number of one process"), ("--duty-cycle 1s/2s", "goes with a program"),
                ("http://127.0.0.1/", "URL is net://"), ("--buffer-size 1M .", "whoever records"),
                ("net://127.0.0.1:1/host/a/b --format csv", "text or json"),
                (". --absent", "Unknown option"), (". .", "one URL or trace")]:
            with self.subTest(words):
                self.assertIn(cause, self.home.run(harness.CUTIDE, "top", *words.split(),
                                                   status=2).stderr)


if __name__ == "__main__":
    bridge.require_bridge()
    harness.main()
