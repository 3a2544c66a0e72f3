"""Windows, ranges, steps and names in a timeline, on traces worked out by hand."""

import re

import drawing
from support import ctf, harness, lttng
from support.ctf import call, kernel, whole_range
from support.reports import ReportCase

US = 1000
ORIGIN = 1_000_000 * US


def loop():
    """After a second of start-up, five steps of 90 µs. Each one's kernel ends in the next."""
    yield call("cuInit", 1000, ORIGIN - 500 * US)
    for n in range(5):
        start = ORIGIN + (100 * n - 50) * US
        yield whole_range(f"batch {n}", start, start + 90 * US)
        yield call("cudaLaunchKernel", start + 10 * US, start + 20 * US, n + 1)
        yield kernel(start + 50 * US, start + 120 * US, f"k{n}", correlation=n + 1)


class Parts(ReportCase):
    def events(self, events, *options):
        return lttng.events(drawing.retime(self.trace(events), *options))

    def boxes(self, events):
        return [(box.name, (box.start - ORIGIN) // US, (box.end - ORIGIN) // US)
                for box in drawing.slices(events, cut=True)]

    def steps(self, events):
        return [(event["number"], (event["timestamp"] - ORIGIN) // US)
                for event in drawing.drawn(events, "step")]

    def test_a_window_cuts_boxes_and_is_all_of_the_trace(self):
        events = self.events([*loop(), ctf.event("other:event", value=1)],
                             "--from=130us", "--to=210us")
        self.assertEqual(self.boxes(events), [
            ("batch 1", 130, 140), ("k1", 130, 170), ("batch 2", 150, 210),
            ("cudaLaunchKernel", 160, 170), ("k2", 200, 210)])
        self.assertEqual(self.steps(events), [(2, 130), (0, 140), (3, 150), (0, 210)])
        self.assertEqual((events[0]["timestamp"], events[-1]["timestamp"]),
                         (ORIGIN + 130 * US, ORIGIN + 210 * US))
        self.assertEqual(drawing.activity_ns(events),
                         {("GPU 0", "compute_only"): 50 * US, ("GPU 0", "idle"): 30 * US})

    def test_a_range_reaches_to_the_end_of_its_work_and_hides_nothing(self):
        expected = [("k1", 150, 170), ("batch 2", 150, 240), ("cudaLaunchKernel", 160, 170),
                    ("k2", 200, 270), ("batch 3", 250, 270), ("cudaLaunchKernel", 260, 270)]
        self.assertEqual(self.boxes(self.events(loop(), "--range=batch 2")), expected)
        path = self.folder / "part.pftrace"
        harness.cutide("timeline", self.trace(loop()), "--range=batch 2", "-f", "perfetto",
                       "-o", path)
        self.assertEqual([(box.name, (box.start - ORIGIN) // US, (box.end - ORIGIN) // US)
                          for box in drawing.read_perfetto(path).slices if box.row != "activity"],
                         expected)

    def test_any_window_nests_and_stays_inside_itself(self):
        for seed in range(5):
            events = self.events(drawing.random_events(seed), "--from=1us", "--to=2us")
            self.assertTrue(drawing.slices(events, cut=True))
            self.assertLessEqual(events[-1]["timestamp"] - events[0]["timestamp"], 1000)

    def test_it_says_where_the_work_begins_and_how_to_see_a_step(self):
        done = harness.cutide("timeline", self.trace(loop()), "-o", self.folder / "whole")
        self.assertIn("the GPU's work begins 1.00 s into the trace", done.stderr)
        options = re.search(r"for step 3 alone, (.*)", done.stderr)[1].split()
        self.assertEqual(options, ["--from", "150us", "--to", "271us"])
        self.assertEqual(self.steps(lttng.events(self.folder / "whole"))[::2],
                         [(n + 1, 100 * n - 50) for n in range(5)])

    def test_detected_steps_are_drawn_and_offered(self):
        starts = range(10**9, 10**9 + 600_000, 100_000)
        events = [each for n, start in enumerate(starts) for each in (
            call("cudaLaunchKernel", start, start + 5000, 2 * n + 1),
            kernel(start + 10_000, start + 40_000, correlation=2 * n + 1),
            call("cudaDeviceSynchronize", start + 20_000, start + 50_000, 2 * n + 2))]
        done = harness.cutide("timeline", self.trace([call("cuInit", 1000, 2000), *events]),
                              "-o", self.folder / "whole")
        self.assertIn("for step 4 alone, --from 240us --to 34", done.stderr)
        found = self.steps(lttng.events(self.folder / "whole"))
        self.assertEqual([number for number, _ in found], [1, 0, 2, 0, 3, 0, 4, 0, 5, 0, 6, 0])
        self.assertEqual([time - found[0][1] for _, time in found[1::2]],
                         [50 + 100 * n for n in range(6)])

    def test_an_empty_part_is_refused(self):
        trace = self.trace(loop())
        for option, status, words in (("--range=absent", 1, "it has `batch 0`"),
                                      ("--from=1h", 1, "nothing that takes time"),
                                      ("--to=soon", 2, "`to`")):
            done = harness.cutide("timeline", trace, option, "-o", self.folder / "part",
                                  status=status)
            self.assertIn(words, done.stderr)
            self.assertFalse((self.folder / "part").exists())

    def test_names_are_short_and_distinct_and_streams_sort_by_number(self):
        long = "k<" + "float, " * 20
        boxes = drawing.slices(self.events([
            kernel(10, 20, "void ns::gemm<int>(int*)", stream=7),
            kernel(20, 30, f"void {long}1>()", stream=23),
            kernel(30, 40, f"void {long}2>()", stream=203)]))
        self.assertEqual([box.short_name for box in sorted(boxes, key=lambda box: box.row)],
                         ["gemm<int>", long[:60] + "...", long[:60] + "... (2)"])


if __name__ == "__main__":
    harness.main()
