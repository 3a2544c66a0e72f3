"""The bridge on a real GPU, under plain lttng commands."""

import importlib.util
import json
import os
import shutil
import sys
import unittest
from pathlib import Path

from support import bridge, harness, lttng
from support.bridge import select

HERE = Path(__file__).parent


def needs(package):
    return unittest.skipUnless(importlib.util.find_spec(package), f"{package} is not installed")


def duration(event):
    return event["end_ns"] - event["start_ns"]


class Bridge(harness.TestCase):
    def record(self, *command):
        self.trace = self.folder / "trace"
        daemon = lttng.shared_daemon()
        with daemon.session(self.trace):
            done = daemon.run(*command, env={**bridge.ENVIRONMENT, "HOME": self.folder,
                                             "USER": "test"})
        self.events = lttng.events(self.trace)
        if "CUTIDE_TEST_KEEP" in os.environ:
            shutil.copytree(self.trace, Path(os.environ["CUTIDE_TEST_KEEP"], self.id()))
        return done

    def check_nothing_is_missing(self):
        report = harness.report(self.trace)
        self.assertHas(report["quality"], complete=True, lost_events=0, untimed=0)
        self.assertEqual(bridge.late_work(self.events), [])
        self.assertHas(bridge.ending(report), how="exit", windows=1, untraced_ns=0)
        calls = {call["correlation"]: call for call in select(self.events, "cutide:call")}
        work = select(self.events, *bridge.WORK)
        self.assertTrue(work)
        self.assertEqual([w for w in work if w["correlation"] not in calls], [])
        self.assertEqual([w for w in work if w["start_ns"] < calls[w["correlation"]]["start_ns"]],
                         [])

    def test_every_kind_of_record(self):
        truth = json.loads(self.record(bridge.PROGRAMS / "every-record").stdout)
        self.check_nothing_is_missing()

        copies = select(self.events, "cutide:copy")
        by_size = {copy["bytes"]: copy for copy in copies}
        self.assertEqual([(by_size[size]["src"], by_size[size]["dst"])
                          for size in (1001, 1002, 1003, 1004, 1005, 1024)],
                         [("pageable", "device"), ("device", "pageable"), ("pinned", "device"),
                          ("device", "pinned"), ("device", "device"), ("pageable", "array")])
        self.assertEqual([copy["bytes"] for copy in copies if copy["graph"]], [3001] * 4)
        kernels = select(self.events, "cutide:kernel")
        self.assertEqual(len(kernels), 15)
        self.assertEqual([kernel["grid_x"] for kernel in kernels].count(5), 1, "after the reset")

        longest = max(kernels, key=duration)
        self.assertAlmostEqual(duration(longest) / truth["kernel_ns"], 1, delta=0.02)
        self.assertAlmostEqual(duration(by_size[256 << 20]) / truth["copy_ns"], 1, delta=0.02)

        startups = [e for e in select(self.events, "cutide:overhead") if e["kind"] == "startup"]
        for call, parts in (("first_call", 2), ("after_reset", 1)):
            start, end = truth[call]
            self.assertEqual(sum(start <= e["start_ns"] < end for e in startups), parts, call)

        if not select(self.events, "cutide:notice"):
            moved = [e for e in select(self.events, "cutide:migration") if e["direction"] == "h2d"]
            self.assertEqual(sum(e["bytes"] for e in moved), 2 * (8 << 20))

    @needs("torch")
    def test_pytorch_agrees_with_its_own_profiler(self):
        traced = self.record(sys.executable, HERE / "train.py", "--nvtx")
        self.check_nothing_is_missing()
        profile = self.folder / "profile.json"
        profiled = harness.run(sys.executable, HERE / "train.py", "--profile", profile)
        self.assertEqual(traced.stdout.split()[:2], profiled.stdout.split()[:2])

        ranges = select(self.events, "cutide_app:range_begin")
        self.assertEqual([r["name"] for r in ranges].count("forward"), 12)
        start = next(r["timestamp"] for r in ranges if r["name"] == "train")
        categories = [e.get("cat") for e in json.loads(profile.read_text())["traceEvents"]]
        for ours, theirs in zip(bridge.WORK, ("kernel", "gpu_memcpy", "gpu_memset")):
            count = sum(e["start_ns"] >= start for e in select(self.events, ours))
            self.assertEqual(count, categories.count(theirs), ours)

    @needs("jax")
    def test_jax(self):
        self.assertRegex(self.record(sys.executable, HERE / "descend.py").stdout, "^gpu loss")
        self.check_nothing_is_missing()


if __name__ == "__main__":
    bridge.require_gpu()
    harness.main()
