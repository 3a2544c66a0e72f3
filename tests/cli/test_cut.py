"""Traces that end in the middle of a packet."""

import os
import shutil
import struct

from support import harness, lttng
from support.recorder import MARKER, RecordCase, notes

COUNT = 3000
ONE_CPU = ["taskset", "-c", min(os.sched_getaffinity(0))]


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def reported_marks(trace, **settings):
    return sum(row["count"] for process in harness.report(trace, **settings)["processes"]
               for row in process["marks"])


class Cut(RecordCase):
    def setUp(self):
        super().setUp()
        with self.home.session(self.trace, channel=["--subbuf-size=16K", "--num-subbuf=16"]):
            self.home.run(*ONE_CPU, MARKER, f"flood={COUNT}")
        self.stream = max(self.trace.rglob("gpu_*[0-9]"), key=lambda path: path.stat().st_size)
        self.whole = self.stream.read_bytes()

    def test_every_event_before_the_cut_is_reported(self):
        first_packet = struct.unpack_from("<Q", self.whole, 56)[0] // 8
        event_end = self.whole.index(b"flood\0", first_packet + 5000) + 6
        scratch = self.folder / "scratch"
        scratch.mkdir()
        for size in (1000, first_packet - 1, first_packet, first_packet + 2, first_packet + 60,
                     first_packet + 84, event_end - 1, event_end, event_end + 1, event_end + 9,
                     len(self.whole) - 1):
            with self.subTest(size=size):
                self.stream.write_bytes(self.whole[:size])
                before = contents(self.trace)
                self.assertEqual(reported_marks(self.trace, env={"TMPDIR": str(scratch)}),
                                 self.whole[:size].count(b"flood\0"))
                quality = harness.report(self.trace)["quality"]
                self.assertFalse(quality["complete"])
                self.assertIn(f"{self.stream.name} is cut off", "".join(quality["notes"]))
                self.assertTrue(contents(self.trace) == before)
                self.assertEqual(list(scratch.iterdir()), [])

    def test_zeros_that_a_crash_left(self):
        self.stream.write_bytes(self.whole + bytes(8192))
        self.assertEqual(reported_marks(self.trace), COUNT)
        self.assertIn("is cut off", notes(self.trace))

    def test_a_cut_before_any_event(self):
        self.stream.write_bytes(self.whole[:90])
        self.assertIn("cut off before its first event",
                      harness.cutide("report", self.trace, status=1).stderr)

    def test_timeline_and_diff_without_the_index_from_a_relative_path(self):
        shutil.copytree(self.trace, self.folder / "whole")
        shutil.rmtree(self.stream.parent / "index")
        self.stream.write_bytes(self.whole[:20001])
        for form in "ctf", "perfetto":
            done = harness.cutide("timeline", "trace", "-f", form, "-o", form, cwd=self.folder)
            self.assertIn("is cut off", done.stderr)
        self.assertEqual(len(lttng.events(self.folder / "ctf", "cutide_app:mark")),
                         self.whole[:20001].count(b"flood\0"))
        self.assertIn("is cut off", notes(self.folder / "ctf"))
        done = harness.cutide("diff", "whole", "trace", cwd=self.folder, status=None)
        self.assertIn("incomplete", (done.stdout + done.stderr).lower())


if __name__ == "__main__":
    harness.take_whole_stacks()
    harness.main()
