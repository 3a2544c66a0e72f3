"""Traces of parts of a run: stops and starts, duty cycles, chunks and snapshots."""

import time

from support import bridge, harness, lttng
from support.bridge import FLUSHED

MS = 10**6


class Excerpts(bridge.DoubleCase):
    def check_stands_alone(self, trace, *names):
        report = harness.report(trace)
        self.assertHas(report["quality"], complete=True, lost_events=0)
        (device,) = report["devices"]
        self.assertEqual(device["name"], "Test double")
        self.assertEqual([stream["kind"] for stream in device["streams"]], ["legacy"])
        self.assertEqual(sorted(row["name"] for row in device["kernel_names"]), sorted(names))
        self.assertHas(report["processes"][0], program="cuda-double-host")
        return report

    def check_gaps_left_out(self, trace, report, off_ns, count):
        """The `count` longest gaps between kernels, and no others, are left out."""
        kernels = sorted((k["start_ns"], k["end_ns"]) for k in lttng.events(trace, "cutide:kernel"))
        gaps = sorted(after[0] - before[1] for before, after in zip(kernels, kernels[1:]))
        self.assertGreater(sum(gaps[-count:]), off_ns)
        self.assertHas(report["devices"][0], untraced_ns=sum(gaps[-count:]),
                       idle_ns=sum(gaps[:-count]), span_ns=sum(gaps[:-count]) + len(kernels) * MS)

    def test_time_between_stop_and_start_is_not_idle(self):
        # The bridge does not see the stop while another session keeps the events enabled.
        for name, watcher in (("alone", "nothing:*"), ("beside", "cutide*")):
            trace = self.folder / name
            with self.subTest(watcher), self.daemon.session(self.folder / "other", events=watcher):
                with self.daemon.session(trace) as session:
                    program = self.start(f"steady 100 {FLUSHED} kernel unseen 100 sleep 700 say off "
                                         f"read until-on flushes 2 steady 100")
                    program.listen()
                    self.daemon.lttng("stop", session)
                    stopped = time.monotonic_ns()
                    program.ask()
                    off_ns = time.monotonic_ns() - stopped
                    self.daemon.lttng("start", session)
                    program.tell()
                    self.assertEqual(program.end(), (0, ""))
                report = self.check_stands_alone(trace, "steady")
                self.check_gaps_left_out(trace, report, off_ns, 1)
                self.assertHas(bridge.ending(report), how="exit", windows=2)

    def test_a_range_that_ends_while_tracing_is_off_owns_no_later_work(self):
        with self.daemon.session(self.trace) as session:
            program = self.start(f"push train push old kernel a 100 {FLUSHED} pop say off read "
                                 "until-on flushes 2 push new kernel b 100 pop pop")
            program.listen()
            self.daemon.lttng("stop", session)
            program.ask()
            self.daemon.lttng("start", session)
            self.assertEqual(program.end(), (0, ""))
        for name, kernels in (("train", 2), ("old", 1), ("new", 1)):
            report = harness.report(self.trace, "--range", name)
            self.assertHas(*report["devices"], kernels=kernels)
        self.assertHas(report["quality"], unmatched_edges=1)

    def test_a_duty_cycle_traces_the_start_of_each_period(self):
        window = "until-off until-on push kept steady 30 pop until-off sleep 20 push dropped pop "
        self.record("until-on " + 3 * window + "until-detached kinds", env={"CUTIDE_DUTY_CYCLE": "0.4s/1s"})
        self.assertEqual(self.done.stdout, "detached\n")
        report = self.check_stands_alone(self.trace, "steady")
        self.check_gaps_left_out(self.trace, report, 1200 * MS, 2)
        (process,) = report["processes"]
        self.assertEqual([(row["name"], row["count"]) for row in process["ranges"]], [("kept", 3)])
        # One more comes if the first had closed before the program looked.
        marks = [mark for mark in self.find("cutide:watermark") if mark["since_ns"] < mark["time_ns"]]
        windows = 1 + round((max(mark["time_ns"] for mark in marks) -
                             min(mark["since_ns"] for mark in marks)) / 1e9)
        self.assertIn(windows, (4, 5))
        self.assertEqual(process["ending"]["windows"], windows)
        self.assertLess(process["wall"]["wall_ns"], windows * 600 * MS)
        self.assertLess(report["selection"]["origin_ns"] % 10**9, 400 * MS)
        self.assertIn("duty cycle of 0.4s/1s", " ".join(report["quality"]["notes"]))

    def test_a_run_between_two_windows_is_not_said_to_have_no_gpu_work(self):
        self.record("kernel unseen 100", env={"CUTIDE_DUTY_CYCLE": "1ms/1h"})
        report = harness.report(self.trace)
        self.assertHas(bridge.ending(report), how="exit", windows=0)
        self.assertHas(report["quality"], verdict="nothing lost while tracing was on")
        self.assertEqual([row["finding"] for row in report["findings"]], ["gpu-not-traced"])

    def test_nor_is_one_whose_windows_saw_none(self):
        self.record("until-on until-off sleep 20 kernel unseen 100 until-on flushes 2",
                    env={"CUTIDE_DUTY_CYCLE": "0.4s/2s"})
        (finding,) = harness.report(self.trace)["findings"]
        self.assertHas(finding, finding="no-gpu-activity")
        self.assertIn("while tracing was on", finding["text"])

    def test_a_wrong_duty_cycle_traces_nothing(self):
        for setting in ("100ms", "2s/1s", "0ms/1s", "-1s/2s", "10/100", "1s/2s/3s", "1s/1e9s"):
            with self.subTest(setting):
                self.record("kernel add 100 kinds", env={"CUTIDE_DUTY_CYCLE": setting})
                self.assertEqual(self.done.stdout, "untouched\n")
                self.check_one_warning(f"CUTIDE_DUTY_CYCLE is `{setting}`", "no_gpu")

    def test_each_rotated_chunk_stands_alone(self):
        with self.daemon.session(self.trace) as session:
            program = self.start(4 * f"kernel add 100 {FLUSHED}")
            for _ in range(4):
                program.listen()
                self.daemon.lttng("rotate", session)
                program.tell()
            program.end()
        chunks = sorted((self.trace / "archives").iterdir(),
                        key=lambda chunk: int(chunk.name.rpartition("-")[2]))
        for chunk in chunks[1:4]:
            self.check_stands_alone(chunk, "add")
        self.assertHas(harness.report(self.trace)["devices"][0], kernels=4, untraced_ns=0)

    def test_a_second_session_stands_alone(self):
        with self.daemon.session(self.folder / "first"):
            program = self.start(2 * f"kernel add 100 {FLUSHED}")
            program.listen()
            with self.daemon.session(self.trace):
                program.ask()
        self.check_stands_alone(self.trace, "add")

    def test_a_snapshot_of_a_flood_stands_alone(self):
        with self.daemon.session(self.trace, create=["--snapshot"],
                                 channel=("--subbuf-size=128K", "--num-subbuf=4")) as session:
            program = self.start(f"graph 3000 100 {FLUSHED}")
            program.listen()
            self.daemon.lttng("snapshot", "record", f"--session={session}")
        report = harness.report(self.trace)
        (device,) = report["devices"]
        self.assertLess(1000, device["kernels"])
        self.assertLess(device["kernels"], 300000)
        self.assertEqual((device["name"], device["kernel_names"][0]["name"],
                          device["streams"][0]["kind"]), ("Test double", "node", "legacy"))


if __name__ == "__main__":
    bridge.require_bridge()
    harness.main()
