"""`cutide timeline --format perfetto`."""

from collections import Counter

import drawing
from support import harness, lttng
from support.ctf import call, copy, discarded, event, instant, kernel, whole_range, write_trace


class Perfetto(harness.TestCase):
    def convert(self, raw, *options):
        output = raw.with_suffix(".pftrace")
        done = harness.cutide("timeline", raw, "--format", "perfetto", "-o", output, *options)
        self.assertIn("ui.perfetto.dev", done.stderr)
        return drawing.read_perfetto(output)

    def draw(self, events, **options):
        return self.convert(write_trace(self.folder / "raw", events, **options))

    def test_no_track_is_deeper_than_the_255_levels_that_perfetto_holds(self):
        spans = [(1000 + i, 5000 - i) for i in range(300)]
        trace = self.draw([whole_range("r", *span) for span in spans]
                          + [instant("mark", 3000, name="takes a level", kind=0)])
        self.assertEqual(sorted((box.start, box.end) for box in trace.slices), spans)
        self.assertEqual(Counter(box.row for box in trace.slices),
                         {"thread 1": 254, "thread 1, lane 2": 46})

    def test_times_are_exact_on_the_epoch_clock(self):
        base = 1798216325000000000
        trace = self.draw([kernel(100700, 100900), copy(100900, 100901)], clock_offset_ns=base)
        self.assertEqual([(box.group, box.row, box.name, box.start - base, box.end - base)
                          for box in trace.slices],
                         [("GPU 0", "stream 1", "k", 100700, 100900),
                          ("GPU 0", "activity", "compute_only", 100700, 100900),
                          ("GPU 0", "stream 1", "copy h2d, pinned to device", 100900, 100901),
                          ("GPU 0", "activity", "copy_only", 100900, 100901)])

    def test_each_piece_of_a_graph_has_an_arrow_from_the_launch(self):
        trace = self.draw([kernel(200, 300, "a", correlation=5), kernel(300, 400, "b", correlation=5),
                           copy(250, 350, stream=2, correlation=5), kernel(500, 600, "no call"),
                           call("cudaGraphLaunch", 100, 150, 5)])
        self.assertEqual([(source.name, target.start) for source, target in trace.arrows],
                         [("cudaGraphLaunch", start) for start in (200, 250, 300)])

    def test_calls_that_begin_together_keep_their_own_arrows(self):
        trace = self.draw([item for process in (1, 2) for thread in (1, 2) for item in (
            call(f"launch {process} {thread}", 100, 150, thread, thread, process=process),
            kernel(200, 300, f"work {process} {thread}", stream=thread, correlation=thread,
                   process=process))])
        self.assertCountEqual([(source.name, target.name) for source, target in trace.arrows],
                              [(f"launch {p} {t}", f"work {p} {t}") for p in (1, 2) for t in (1, 2)])

    def test_a_prefetch_has_an_arrow_without_a_correlation_id(self):
        trace = self.draw([call("cudaMemPrefetchAsync", 100, 150, 9),
                           event("cutide:migration", start_ns=120, end_ns=300, direction=1, cause=1)])
        self.assertEqual([(source.name, target.name) for source, target in trace.arrows],
                         [("cudaMemPrefetchAsync", "prefetch h2d")])

    def test_a_call_and_its_work_have_their_stack(self):
        trace = self.draw([
            event("cutide:stack", stack_id=1, kind=1, name="main", file="a.py", line=9),
            event("cutide:stack", stack_id=2, caller_id=1, kind=1, name="f", file="b.py", line=4),
            call("cudaLaunchKernel", 100, 150, 1, stack_id=2), kernel(200, 300, correlation=1)])
        for box in trace.arrows[0]:
            self.assertHas(box.arguments, site="b.py:4", stack="f (b.py:4) < main (a.py:9)")

    def test_no_arrow_points_back_in_time(self):
        trace = self.draw([call("cudaLaunchKernel", 100, 150, 1), kernel(90, 300, correlation=1)])
        self.assertEqual(trace.arrows, [])

    def test_counters_and_arguments_of_copies(self):
        trace = self.draw([copy(100, 200), copy(100, 300, stream=2)])
        self.assertEqual(trace.counters, {"GPU 0 h2d (GB/s)": [(100, 15), (200, 5), (300, 0)]})
        self.assertEqual([box.arguments for box in trace.slices if box.row == "stream 2"],
                         [{"bytes": 1000, "gb_per_s": 5}])

    def test_losses_and_untimed_records_are_instants(self):
        trace = self.draw([kernel(100, 200), discarded(3), kernel(0, 0, "cut off")])
        self.assertEqual([(mark.kind, mark.name) for mark in trace.instants],
                         [("loss", "events lost: 3"), ("untimed", "cut off")])

    def test_random_traces_have_the_slices_of_the_ctf_format_even_when_sorted_on_disk(self):
        for seed in range(5):
            with self.subTest(seed=seed):
                raw = write_trace(self.folder / str(seed), drawing.random_events(seed))
                trace = self.convert(raw, "--memory=16K")
                boxes = drawing.slices(lttng.events(drawing.retime(raw)))
                self.assertEqual(
                    *([(box.group, box.row, box.name, box.start, box.end)
                       for box in found if box.row != "activity"]
                      for found in (trace.slices, boxes)))
                self.assertEqual([(source.start, target.start) for source, target in trace.arrows],
                                 [(box.issued_ns, box.start) for box in boxes if box.issued_ns])


if __name__ == "__main__":
    harness.main()
