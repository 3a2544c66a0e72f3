"""Timelines of traces that were recorded on an H100."""

import drawing
from support import harness, lttng

WORK = ("kernel", "h2d", "d2h")


def overlap_ns(boxes, kinds, other_kinds):
    return sum(max(0, min(a.end, b.end) - max(a.start, b.start))
               for a in boxes if a.kind in kinds for b in boxes if b.kind in other_kinds)


class Recorded(harness.TestCase):
    def convert(self, name, *options):
        output = self.folder / f"{name}{len(options)}"
        harness.cutide("timeline", harness.TRACES / name, "-o", output, *options)
        return output

    def test_reports_stay_the_same_and_activity_is_their_breakdown(self):
        names = sorted(path.name for path in harness.TRACES.iterdir() if path.is_dir())
        self.assertTrue(names)
        for name in names:
            with self.subTest(trace=name):
                output, report = self.convert(name), harness.report(harness.TRACES / name)
                self.assertEqual(harness.report(output), report)
                events = lttng.events(output)
                self.assertTrue(drawing.slices(events))
                drawn = drawing.activity_ns(events)
                for device in report["devices"]:
                    def total(*states, label=device["label"], totals=drawn):
                        return sum(totals.get((label, state), 0) for state in states)
                    self.assertHas(device, compute_ns=total("compute_only", "both"),
                                   copy_ns=total("copy_only", "both"), copy_hidden_ns=total("both"),
                                   busy_ns=total("compute_only", "copy_only", "both", "comm_only",
                                                 "other"))

    def test_serial_and_pipelined_differ_in_trace_compass(self):
        serial, pipelined = (lttng.events(self.convert(f"vector-add-{variant}"))
                             for variant in ("pinned", "pipelined"))
        self.check_rows(drawing.slices(serial), drawing.slices(pipelined))
        self.assertNotIn(("GPU 0", "both"), drawing.activity_ns(serial))
        self.assertIn(("GPU 0", "both"), drawing.activity_ns(pipelined))
        self.check_bandwidth(*([(e["timestamp"], e["row"], e["bytes_per_s"])
                                for e in drawing.drawn(events, "transfer")]
                               for events in (serial, pipelined)))

    def test_serial_and_pipelined_differ_in_perfetto(self):
        serial, pipelined = traces = [
            drawing.read_perfetto(self.convert(f"vector-add-{variant}", "--format=perfetto"))
            for variant in ("pinned", "pipelined")]
        self.check_rows(serial.slices, pipelined.slices)
        self.assertEqual([any(box.name == "both" for box in trace.slices) for trace in traces],
                         [False, True])
        self.check_bandwidth(*(sorted((time, row, rate) for row, values in trace.counters.items()
                                      for time, rate in values) for trace in traces))
        for trace in traces:
            self.assertEqual([target for _, target in trace.arrows if target.kind in WORK],
                             [box for box in trace.slices if box.kind in WORK])

    def check_rows(self, serial, pipelined):
        self.assertEqual([len({box.row for box in boxes if box.kind == "kernel"})
                          for boxes in (serial, pipelined)], [1, 8])
        for pair in ((["kernel"], ["h2d", "d2h"]), (["h2d"], ["d2h"])):
            self.assertEqual(overlap_ns(serial, *pair), 0)
            self.assertGreater(overlap_ns(pipelined, *pair), 0)

    def check_bandwidth(self, serial, pipelined):
        """Only the pipelined run ever copies both ways at once."""
        for changes, directions in ((serial, 1), (pipelined, 2)):
            rates, most = {}, 0
            for _, row, rate in changes:
                rates[row] = rate
                most = max(most, sum(map(bool, rates.values())))
            self.assertEqual(most, directions)


if __name__ == "__main__":
    harness.main()
