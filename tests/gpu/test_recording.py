"""`cutide record` on a service and on ranks, with a real GPU."""

import os
import shutil
import signal
import time

from support import bridge, harness, lttng
from support.recorder import UNDER_ENV, RecordCase, kernels, notes, read_until, slurm, step

TICKER = bridge.PROGRAMS / "ticker"
ASKED = 100


class Services(RecordCase):
    def begin(self, *words, **settings):
        """Returns the process that was started, and the ticker's pid."""
        process = self.spawn(*words, **settings)
        return process, int(process.stdout.readline())

    def ticks(self, trace):
        """The first and the last, between which none may be missing or twice."""
        launches = bridge.select(lttng.events(trace), "cutide:kernel")
        numbers = sorted(kernel["grid_x"] for kernel in launches if kernel["name"] == "tick")
        self.assertEqual(numbers, list(range(numbers[0], numbers[-1] + 1)))
        return numbers[0], numbers[-1]

    def test_attach_twice_and_once_more_until_a_signal(self):
        service, pid = self.begin(*UNDER_ENV, TICKER)
        last = 0
        for name, options in ("one", ["--duration=1s"]), ("two", ["--duration=1s"]), ("three", []):
            trace = self.folder / name
            recorder = self.spawn(harness.CUTIDE, "record", "-o", trace, f"--pid={pid}", *options)
            read_until(recorder.stderr, "recording process")
            time.sleep(0.7)
            asked_at = int(step(service))
            if not options:
                recorder.send_signal(signal.SIGTERM)
            said = recorder.stderr.read()
            self.assertEqual(recorder.wait(), 0, said)

            report = harness.report(trace)
            self.assertTrue(report["quality"]["complete"], (name, report["quality"]))
            self.assertEqual(kernels(trace)["asked"], ASKED)
            self.assertTrue(report["devices"][0]["uuid"])
            before, (first, last) = last, self.ticks(trace)
            self.assertTrue(before < first <= asked_at <= last, (before, first, asked_at, last))
            print(f"{name}: ticks {first} to {last} in {report['devices'][0]['span_ns']} ns")
        self.assertEqual((service.communicate(), service.returncode), (("", ""), 0))

    def test_a_child_without_the_environment_makes_the_report_incomplete(self):
        holds = bridge.PROGRAMS / "holds"
        self.record("sh", "-c", '"$0"; env -i LD_LIBRARY_PATH="$LD_LIBRARY_PATH" "$0"', holds)
        self.assertFalse(harness.report(self.trace)["quality"]["complete"])

    def test_a_snapshot_after_sigkill(self):
        recorder, pid = self.begin(*self.words(TICKER, options=["--snapshot", "--buffer-size=1M"]))
        time.sleep(3)
        asked_at = int(step(recorder))
        time.sleep(0.25)
        killed_ns = time.monotonic_ns()
        os.kill(pid, signal.SIGKILL)
        self.assertIn("SIGKILL", recorder.stderr.read())
        self.assertEqual(recorder.wait(), -signal.SIGKILL)

        found = kernels(self.trace)
        self.assertEqual((sorted(found), found["asked"]), (["asked", "tick"], ASKED))
        self.assertTrue(harness.report(self.trace)["devices"][0]["uuid"])
        self.assertIn("died of SIGKILL", notes(self.trace))
        launches = lttng.events(self.trace, "cutide:kernel")
        self.assertGreater(max(kernel["grid_x"] for kernel in launches), asked_at)
        print(f"snapshot: {found['tick']} ticks, of which the last ended "
              f"{killed_ns - max(kernel['end_ns'] for kernel in launches)} ns before the kill")

    def test_the_gpu_level(self):
        recorder, _ = self.begin(*self.words(TICKER, options=["--level=gpu"]))
        asked_at = int(step(recorder))
        recorder.communicate()
        first, last = self.ticks(self.trace)
        self.assertEqual((first, last >= asked_at), (1, True))
        self.assertEqual(kernels(self.trace), {"tick": last, "asked": ASKED})
        report = harness.report(self.trace)
        self.assertEqual((report["quality"]["complete"], report["devices"][0]["copies"]),
                         (True, last))
        self.assertEqual(lttng.events(self.trace, "cutide:call"), [])

    def test_lttngs_descriptors_lie_far_above_the_programs(self):
        for name, under in ("preloaded", []), ("loaded-by-the-driver", ["env", "LD_PRELOAD="]):
            recorder, pid = self.begin(*self.words(*under, TICKER, trace=self.folder / name))
            step(recorder)
            folder = f"/proc/{pid}/fd"
            numbers = [int(entry) for entry in os.listdir(folder)
                       if "shm-ust-consumer" in os.readlink(f"{folder}/{entry}")]
            recorder.communicate()
            self.assertGreater(min(numbers), 512)
            self.assertTrue(harness.report(self.folder / name)["quality"]["complete"])

    def test_two_ranks_on_one_gpu(self):
        tasks = [self.spawn(*self.words(TICKER), env=slurm(rank, 2)) for rank in range(2)]
        for task in tasks:
            task.stdout.readline()
            step(task)
        for task in tasks:
            task.communicate()
        report = harness.report(self.trace)
        self.assertEqual([process["rank"] for process in report["processes"]], ["0", "1"])
        self.assertEqual((len(report["devices"]), report["quality"]["complete"]), (1, True))
        self.assertEqual(kernels(self.trace)["asked"], 2 * ASKED)


if __name__ == "__main__":
    bridge.require_bridge()
    if not shutil.which("nvidia-smi") or harness.run("nvidia-smi", "-L", status=None).returncode:
        harness.skip_all("there is no NVIDIA GPU")
    if harness.SANITIZER_RUNTIME:
        harness.skip_all("the CUDA driver cannot load a library built with AddressSanitizer")
    harness.main()
