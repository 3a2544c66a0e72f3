"""Figures per interval, against a naive reference and against the whole report."""

import random

import made_up
from made_up import MS, Process, Work
from support import ctf, harness


class Figures(harness.TestCase):
    def two_processes(self, seed):
        """They share two devices, which they number differently."""
        rng = random.Random(seed)
        first = made_up.random_works(rng, 60, 0, 5000, devices=2)
        second = made_up.random_works(rng, 60, 2000, 7000, devices=2)
        trace = made_up.write(
            self.folder / str(seed),
            Process(1, ("GPU-a", "GPU-b")).start(0).flush(0, 5000, first).end(5001).events,
            Process(2, ("GPU-b", "GPU-a")).start(2000).flush(2000, 7000, second).end(7001).events)
        works = {uuid: [work for work in first if work.device == index] +
                       [work for work in second if work.device != index]
                 for index, uuid in enumerate(("GPU-a", "GPU-b"))}
        return trace, works

    def check(self, lines, works, origin, end):
        traced = set(range(origin, end))
        for uuid, mine in works.items():
            rows = [line for line in lines if line["type"] != "note" and line["state"] != "pending"
                    and line["device"]["uuid"] == uuid]
            self.assertEqual([row["type"] for row in rows[-2:]], ["interval", "total"])
            edges = [edge for row in rows[:-1] for edge in (row["start_ns"], row["end_ns"])]
            self.assertLessEqual(edges[0], (min(work.start for work in mine) - origin) * MS)
            self.assertEqual(edges[-1], (end - origin) * MS)
            self.assertEqual(edges[1:-1:2], edges[2::2])
            for row in rows:
                times = (origin + row[key] // MS for key in ("start_ns", "end_ns"))
                self.assertHas(row, state="measured", late=0,
                               **made_up.reference(mine, traced, *times))

    def test_as_delivered(self):
        for seed, interval in enumerate(["1s", "250ms", "3s", "1s", "100ms", "1h"]):
            with self.subTest(seed=seed):
                trace, works = self.two_processes(seed)
                self.check(made_up.lines(trace, f'interval="{interval}",replay=true'), works, 0,
                           7001)

    def test_stored(self):
        for seed, interval in enumerate(["1s", "37ms", "1h"]):
            with self.subTest(seed=seed):
                trace, works = self.two_processes(seed)
                origin = min(work.start for mine in works.values() for work in mine)
                self.check(made_up.lines(trace, f'interval="{interval}"'), works, origin, 7001)

    def test_totals_of_more_records_than_are_kept(self):
        works = [Work(kind, start, start + 3, 1000) for start in range(0, 6000, 5)
                 for kind in ("compute", "h2d")[:1 + start % 2]]
        trace = made_up.write(self.folder / "trace",
                              Process().start(0).flush(0, 6000, works).end(6001).events)
        self.check(made_up.lines(trace, 'interval="1s",replay=true,memory=12800'),
                   {"GPU-a": works}, 0, 6001)

    def test_a_recording_agrees_with_windows_of_the_report(self):
        trace = harness.TRACES / "pytorch-loop"
        *rows, total = made_up.lines(trace, 'interval="40ms"')
        busiest = sorted(rows, key=lambda row: row["busy_ns"])[-3:]
        for row, window in [(total, ())] + [
                (row, (f"--from={row['start_ns']}ns", f"--to={row['end_ns']}ns")) for row in busiest]:
            device, = harness.report(trace, *window)["devices"]
            self.assertGreater(row["busy_ns"], 0)
            self.assertHas(row, **{key: device[key] for key in (
                "kernels", "copies", "memsets", "busy_ns", "compute_ns", "copy_ns",
                "copy_hidden_ns")})

    def test_an_import(self):
        source = harness.SOURCE / "tests" / "import" / "pytorch-loop.json.gz"
        device, = harness.report(source)["devices"]
        self.assertHas(made_up.lines(source, 'interval="10ms"')[-1], kernels=device["kernels"],
                       busy_ns=device["busy_ns"])

    def test_a_long_time_without_processes_is_one_line(self):
        trace = ctf.write_trace(self.folder / "trace", [
            ctf.event("cutide:device", process=process, device=0, uuid="GPU-a")
            for process in (1, 2)] + [ctf.kernel(0, MS), ctf.kernel(10**15, 10**15 + MS, process=2)])
        self.assertEqual([(row["state"], row["end_ns"])
                          for row in made_up.lines(trace, 'interval="1ms"')[:-1]],
                         [("measured", MS), ("not_traced", 10**15), ("measured", 10**15 + MS)])

    def test_a_stored_trace_with_losses_has_no_idle_time(self):
        trace = ctf.write_trace(self.folder / "trace", [
            ctf.kernel(0, MS), ctf.discarded(7), ctf.kernel(3 * MS, 4 * MS)])
        self.assertHas(made_up.lines(trace, 'interval="1ms"')[-1], state="incomplete", idle_ns=0,
                       unknown_ns=2 * MS, lost_events=7)

    def test_gaps_that_no_watermark_vouches_for_are_in_doubt(self):
        process = made_up.Process().start(0).flush(100, 100)
        for start in range(100, 200, 10):
            process.deliver(210, made_up.Work("compute", start, start + 5))
        lines = made_up.lines(made_up.write(self.folder / "trace", process.events), 'interval="1s"')
        self.assertHas(lines[-1], state="incomplete", busy_ns=50 * MS, unknown_ns=45 * MS)
        self.assertIn("has no end", " ".join(line.get("text", "") for line in lines))

    def test_a_notice_of_something_missing_is_shown_and_marks_the_total(self):
        process = made_up.Process().start(0).flush(100, 300, [made_up.Work("compute", 10, 20)])
        process.say(310, "notice", kind=1, text="a file is cut off").end(400)
        trace = made_up.write(self.folder / "trace", process.events)
        for parameters in 'interval="1s"', 'interval="1s",replay=yes':
            lines = made_up.lines(trace, parameters)
            self.assertHas(lines[-1], state="incomplete", unknown_ns=0)
            self.assertIn("a file is cut off", " ".join(line.get("text", "") for line in lines))

    def test_top_takes_a_file_or_a_folder_for_a_trace(self):
        (self.folder / "sh").symlink_to(harness.TRACES / "pipeline")
        for trace in "sh", harness.SOURCE / "tests" / "import" / "pytorch-loop.json.gz":
            self.assertIn("\ntotal", harness.cutide("top", trace, cwd=self.folder).stdout)

    def test_too_many_intervals(self):
        trace = ctf.write_trace(self.folder / "long", [ctf.kernel(100, 200), ctf.kernel(300, 10**17)])
        self.assertIn("longer interval", harness.cutide("top", trace, status=1).stderr)

    def test_wrong_parameters(self):
        trace = ctf.write_trace(self.folder / "trace", [ctf.kernel(0, MS)])
        for parameters, cause in [
                ('interval="1s",format=csv', "formats text and json"),
                ('interval="1s",range="step"', "not with `range`"),
                ('interval="5ns"', "from 10ms"), ('interval="1ms",replay=true', "from 10ms"),
                ('interval="soon"', "a time with a unit"), ("replay=true", "needs an `interval`"),
                ('interval="1s",replay=1', "true or false"),
                ('interval="1s",output="/dev/full"', "No space left")]:
            with self.subTest(parameters):
                done = made_up.sink(trace, parameters, status=1)
                self.assertIn(cause, " ".join(done.stderr.split()))


if __name__ == "__main__":
    harness.main()
