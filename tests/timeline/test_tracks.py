"""What a re-timed trace draws: rows, lanes, kinds, device activity and copy rates."""

import drawing
from support import harness, lttng
from support.ctf import (call, copy, discarded, event, instant, kernel, memset, range_begin,
                         range_end, whole_range, write_trace)


class Tracks(harness.TestCase):
    def draw(self, events, **options):
        return lttng.events(drawing.retime(write_trace(self.folder / "raw", events, **options)))

    def boxes(self, events):
        return [(box.row, box.name, box.start, box.end)
                for box in drawing.slices(self.draw(events))]

    def test_late_records_are_drawn_at_their_true_times_with_their_names(self):
        events = self.draw([
            kernel(300, 400, "_Z3addPfi", stream=7, correlation=2, at=9000),
            copy(100, 250, "d2h", "device", "pageable", stream=8, bytes=4096),
            call("cudaLaunchKernel", 280, 290, 2, thread=41),
            event("cutide_app:thread", thread=41, name="worker", pid=40, program="app")])
        boxes = drawing.slices(events)
        self.assertEqual([box.row for box in boxes], ["stream 8", "thread 41 (worker)", "stream 7"])
        transfer, launch, work = map(vars, boxes)
        self.assertHas(transfer, group="GPU 0", kind="d2h", start=100, end=250,
                       name="copy d2h, device to pageable", bytes=4096, issued_ns=0)
        self.assertHas(launch, group="app", kind="call", start=280,
                       end=290, name="cudaLaunchKernel", correlation=2)
        self.assertHas(work, kind="kernel", name="add(float*, int)", start=300,
                       end=400, issued_ns=280)

    def test_a_standstill_is_not_idle_and_a_pulled_copy_is_in_its_stream(self):
        events = self.draw([
            call("cudaLaunchKernel", 10, 20, 1), kernel(100, 200, correlation=1, device=1),
            call("cudaLaunchKernel", 30, 40, 2), kernel(10**6, 10**6 + 100, correlation=2, device=1),
            copy(10**6 + 100, 10**6 + 150, "p2p", "device", peer_device=1)])
        self.assertEqual(drawing.activity_ns(events), {
            ("GPU 1", "compute_only"): 200, ("GPU 1", "unaccounted"): 10**6 - 200,
            ("GPU 1", "copy_only"): 50, ("GPU 0", "copy_only"): 50})
        self.assertEqual([(box.group, box.row) for box in drawing.slices(events) if box.kind == "p2p"],
                         [("GPU 1", "stream 1")])

    def test_an_empty_record_begins_before_it_ends_and_is_no_activity(self):
        events = self.draw([kernel(100, 200), kernel(150, 150), copy(400, 400, "d2h", bytes=8)])
        self.assertEqual([(box.row, box.start, box.end, box.duration_ns)
                          for box in drawing.slices(events)],
                         [("stream 1", 100, 200, 100), ("stream 1, lane 2", 150, 151, 0),
                          ("stream 1", 400, 401, 0)])
        self.assertEqual(drawing.activity_ns(events), {("GPU 0", "compute_only"): 100})
        (transfer,) = drawing.drawn(events, "transfer")
        self.assertHas(transfer, timestamp=400, bytes_per_s=0, total_bytes=8)

    def test_kernels_that_overlap_in_one_stream_keep_their_own_ends(self):
        self.assertEqual(
            self.boxes([kernel(100, 300, "x"), kernel(250, 400, "y"), kernel(300, 350, "z")]),
            [("stream 1", "x", 100, 300), ("stream 1, lane 2", "y", 250, 400),
             ("stream 1", "z", 300, 350)])

    def test_a_thread_nests_what_fits_and_moves_aside_what_crosses(self):
        boxes = drawing.slices(self.draw([
            range_begin("A", 100, 1), range_end(300, 1, thread=2), whole_range("B", 200, 400),
            call("cudaDeviceSynchronize", 210, 300, 1), call("cuCtxGetDevice", 220, 230, 2)]))
        self.assertEqual([(box.row, box.depth, box.kind, box.start, box.end) for box in boxes],
                         [("thread 1", 0, "range", 100, 300),
                          ("thread 1, lane 2", 0, "range", 200, 400),
                          ("thread 1", 1, "blocking_call", 210, 300),
                          ("thread 1", 2, "blocking_call", 220, 230)])

    def test_what_passes_the_limit_of_lanes_is_a_mark_and_still_activity(self):
        events = self.draw([kernel(100 + i, 1000 + i) for i in range(70)])
        self.assertEqual(len(drawing.slices(events)), 64)
        self.assertEqual([(mark["cause"], mark["duration_ns"])
                          for mark in drawing.drawn(events, "mark")], [("crowded", 900)] * 6)
        self.assertEqual(drawing.activity_ns(events), {("GPU 0", "compute_only"): 969})

    def test_activity_has_each_state_and_no_gap_between_touching_work(self):
        events = self.draw([kernel(100, 200), kernel(200, 300), copy(250, 400, stream=2),
                            memset(380, 450, stream=3), kernel(500, 600, "ncclKernel_AllReduce")])
        self.assertEqual([(e["timestamp"], e["state"]) for e in drawing.drawn(events, "activity")],
                         [(100, "compute_only"), (250, "both"), (300, "copy_only"), (400, "other"),
                          (450, "idle"), (500, "comm_only"), (600, "idle")])

    def test_rates_of_copies_in_one_direction_add(self):
        events = self.draw([copy(100, 200), copy(100, 300, stream=2), copy(150, 250, "d2h")])
        self.assertEqual([(e["timestamp"], e["row"], e["bytes_per_s"] // 10**9, e["total_bytes"])
                          for e in drawing.drawn(events, "transfer")],
                         [(100, "GPU 0 h2d", 15, 0), (150, "GPU 0 d2h", 10, 0),
                          (200, "GPU 0 h2d", 5, 1000), (250, "GPU 0 d2h", 0, 1000),
                          (300, "GPU 0 h2d", 0, 2000)])

    def test_processes_that_share_a_device_have_rows_of_their_own(self):
        boxes = drawing.slices(self.draw([item for process in (1, 2) for item in (
            event("cutide:process", process, pid=process, program=f"app{process}"),
            event("cutide:device", process, device=0, uuid="GPU-1"),
            kernel(100, 186, stream=17, process=process))]))
        self.assertCountEqual([(box.group, box.row) for box in boxes],
                              [("GPU 0", "stream 17 of app1"), ("GPU 0", "stream 17 of app2")])

    def test_untimed_records_marks_and_losses_are_marks(self):
        events = self.draw([kernel(1000, 2000), discarded(12), kernel(0, 0, "cut off"),
                            instant("mark", 1500, name="here", kind=0)])
        self.assertEqual([(e["timestamp"], e["cause"], e["name"])
                          for e in drawing.drawn(events, "mark")],
                         [(1000, "loss", "events lost: 12"), (1000, "untimed", "cut off"),
                          (1500, "instant", "here")])

    def test_a_record_on_the_wrong_clock_does_not_stretch_the_trace(self):
        start = 5 * 10**14
        events = self.draw([call("cudaLaunchKernel", start, start + 10, 1),
                            kernel(4 * 10**14, 4 * 10**14 + 5, correlation=1),
                            kernel(start + 20, start + 30)])
        self.assertEqual((events[0]["timestamp"], events[-1]["timestamp"]), (start, start + 30))

    def test_an_empty_name_does_not_take_an_earlier_one(self):
        events = self.draw([edge for i in range(1, 201) for edge in (
            range_begin("stale" if i <= 100 else "", 10 * i, i), range_end(10 * i + 5, i))])
        expected = ["stale"] * 100 + ["(unnamed)"] * 100
        self.assertEqual([box.name for box in drawing.slices(events)], expected)
        self.assertEqual([e["name"] for e in events if e["event"] == "cutide_app:range_begin"],
                         expected)

    def test_hostile_names_stay_text_that_trace_compass_accepts(self):
        plain = ['a"b\\c', "k<int, 2>", "</script>", "=1+1"]
        names = [*plain, "two\nlines", "\x1b[31m", "a\u2192\U0001F600", "\udcff", "\1" * 5000]
        raw = write_trace(self.folder / "raw", [
            *(kernel(10 * i + 10, 10 * i + 15, name) for i, name in enumerate(names)),
            event("cutide_app:thread", thread=1, name="\u00c5\nb"),
            range_begin("x" * 2**20, 500, 1), range_end(600, 1)])
        harness.cutide("timeline", raw, "--format=perfetto", "-o", self.folder / "perfetto")
        exact = [box for box in drawing.read_perfetto(self.folder / "perfetto").slices
                 if box.row != "activity"]
        self.assertEqual([box.name for box in exact[:9]], [*names[:7], r"\xFF", names[8]])
        self.assertEqual(exact[9].row, "thread 1 (\u00c5 b)")

        escaped = drawing.slices(lttng.events(drawing.retime(raw)))
        self.assertEqual([box.name for box in escaped[:8]],
                         [*plain, r"two\u000Alines", r"\u001B[31m", r"a\u2192\U0001F600", r"\xFF"])
        self.assertEqual(escaped[9].row, r"thread 1 (\u00C5 b)")
        for box in (exact[9], escaped[8], escaped[9]):
            self.assertTrue(box.name.endswith("...[cut]"))
            self.assertIn(len(box.name), range(8100, 8300))

    def test_a_name_that_reads_as_an_address_gets_a_space(self):
        events = self.draw([kernel(1, 2, "add"), kernel(3, 4, "-12"), kernel(5, 6, "adds")])
        self.assertEqual([box.name for box in drawing.slices(events)], ["add ", "-12 ", "adds"])

    def test_activity_of_random_traces_is_what_a_count_of_each_nanosecond_gives(self):
        for seed in range(5):
            with self.subTest(seed=seed):
                raw = write_trace(self.folder / str(seed), drawing.random_events(seed))
                events = lttng.events(drawing.retime(raw))
                expected = {}
                work = [box for box in drawing.slices(events) if box.row.startswith("stream")]
                for device in {box.group for box in work}:
                    def cover(*kinds, group=device):
                        return {ns for box in work if box.group == group and box.kind in kinds
                                for ns in range(box.start, box.start + box.duration_ns)}
                    compute, copying = cover("kernel"), cover("h2d", "d2h")
                    for state, times in (
                            ("compute_only", compute - copying), ("copy_only", copying - compute),
                            ("both", compute & copying),
                            ("comm_only", cover("communication") - compute - copying),
                            ("other", cover("memset") - cover("communication") - compute
                             - copying)):
                        expected[device, state] = len(times)
                totals = drawing.activity_ns(events)
                self.assertEqual({key: totals.get(key, 0) for key in expected}, expected)


if __name__ == "__main__":
    harness.main()
