"""Views of a live session that was made with plain lttng commands."""

import os
import signal

import watching
from support import bridge, harness, lttng
from watching import DONE, WORK


class Session(watching.Case):
    def setUp(self):
        super().setUp()
        self.relay = lttng.Relay(self.home, self.folder / "relay")
        self.addCleanup(self.relay.close)
        self.address = f"net://127.0.0.1:{self.relay.live_port}"

    def start(self, *channel):
        name = self.id().rpartition(".")[2]
        self.url = f"{self.address}/host/{os.uname().nodename}/{name}"
        target = ("--userspace", f"--session={name}")
        self.home.lttng("create", name, "--live=100000", f"--set-url={self.relay.url}")
        self.addCleanup(self.home.lttng, "destroy", name, status=None)
        self.home.lttng("enable-channel", *target, *channel, "gpu")
        self.home.lttng("enable-event", *target, "--channel=gpu", "cutide*")
        self.home.lttng("start", name)
        # The first process makes the streams, whose beacons tell a viewer the time.
        self.program().wait()
        return name

    def stock(self, *words):
        env = {"LD_PRELOAD": harness.SANITIZER_RUNTIME or "", "ASAN_OPTIONS": "detect_leaks=0"}
        return self.view("babeltrace2", f"--plugin-path={harness.PLUGINS}", "-i", "lttng-live",
                         self.url, *words, env=env)

    def work_once(self, view):
        view.wait_for()
        self.program(*WORK).wait()
        view.wait_until(lambda: sum(line["copies"] or 0 for line in view.select()) == 2, "work")

    def test_stock_babeltrace2_shows_intervals_and_the_total_on_ctrl_c(self):
        self.start()
        view = self.stock("-c", "sink.cutide.report", "-p", "format=json")
        self.work_once(view)
        self.assertEqual(view.select("total"), [])
        view.process.send_signal(signal.SIGINT)
        total, = view.finish(None)
        self.assertHas(total, **DONE)
        self.assertEqual(view.select()[0]["end_ns"], 10**9)

    def test_the_whole_report_on_ctrl_c(self):
        self.start()
        view = self.stock("-c", "sink.cutide.report", "-p", "format=json,interval=0")
        # It shows no sign of having attached, so the program works until well after.
        self.program("steady", "3000").wait()
        view.process.send_signal(signal.SIGINT)
        view.finish(None)
        self.assertGreater(harness.parse_json("".join(view.others))["devices"][0]["kernels"], 0)

    def test_retiming_is_refused(self):
        self.start()
        view = self.stock("-c", "filter.cutide.retime", "-o", "dummy")
        view.finish(1)
        self.assertIn("cannot be read again, as a live session", " ".join(view.errors.split()))

    def test_ctrl_c_behind_a_long_kernel(self):
        self.start()
        view = self.top(self.url)
        self.work_once(view)
        self.program("start", "read")
        view.wait_for(state="pending")
        view.process.send_signal(signal.SIGINT)
        total, = view.finish()
        self.assertHas(total, state="incomplete", **DONE)
        self.assertIn("CUPTI still held", view.notes())

    def test_a_stopped_session_is_not_traced_and_a_destroyed_one_ends(self):
        name = self.start()
        view = self.top(self.url)
        view.wait_for()
        program = self.program("read", "until-on", *WORK, "read")
        view.wait_for(state="measured")
        self.home.lttng("stop", name)
        view.wait_for(state="not_traced")
        self.home.lttng("start", name)
        print(file=program.stdin, flush=True)
        view.wait_until(lambda: any(line["copies"] for line in view.select()), "work")
        self.home.lttng("destroy", name)
        self.assertHas(view.finish()[0], **DONE)

    def test_a_relay_that_goes_away(self):
        self.start()
        view = self.top(self.url)
        self.work_once(view)
        self.relay.close()
        self.assertHas(view.finish(1)[0], **DONE)
        self.assertIn("relay daemon has gone", view.errors)

    def test_lost_events_are_counted(self):
        name = self.start("--subbuf-size=4096", "--num-subbuf=2")
        view = self.top(self.url)
        view.wait_for()
        program = self.program(*("graph 100 500 flushes 3".split() * 3), "flushes", "5")
        program.wait()
        view.wait_for(state="not_traced")
        self.home.lttng("destroy", name)
        total, = view.finish()
        self.assertEqual(total["state"], "incomplete")
        self.assertLess(total["kernels"], 150_000)
        self.assertGreaterEqual(total["kernels"] + total["lost_events"], 150_000)

    def test_a_wrong_url_lists_the_sessions(self):
        self.start()
        for url in (self.address, self.url + "x"):
            self.assertIn(f"cutide top {self.url}\n", harness.cutide("top", url, status=1).stderr)
        self.relay.close()
        done = harness.cutide("top", self.url, status=1)
        self.assertIn("Check that lttng-relayd runs there", done.stderr)
        self.assertEqual(done.stdout, "")


if __name__ == "__main__":
    bridge.require_bridge()
    harness.main()
