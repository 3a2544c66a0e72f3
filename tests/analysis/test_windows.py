"""Time when tracing was off, in random traces against sets of single nanoseconds."""

import random

from support import ctf, harness
from support.reports import ReportCase


def watermark(since, time, **fields):
    return ctf.event("cutide:watermark", since_ns=since, time_ns=time, **fields)


def traced(process=1):
    return [ctf.event("cutide:process", process=process, pid=process, source="cupti 13.0"),
            ctf.event("cutide:device", process=process, device=0, uuid="same")]


def instants(spans):
    return {time for start, end in spans for time in range(start, end)}


def extent(spans):
    return set(range(min(start for start, _ in spans), max(end for _, end in spans)))


def runs(times):
    """The sets of consecutive times."""
    found = []
    for time in sorted(times):
        if not found or time - 1 not in found[-1]:
            found.append(set())
        found[-1].add(time)
    return found


class Process:
    def __init__(self, rng, number):
        def spans(count, longest):
            starts = [rng.randrange(100, 500) for _ in range(count)]
            return [(start, start + rng.randint(1, longest)) for start in starts]

        self.kernels, self.mallocs, self.cpu_work = spans(8, 15), spans(1, 60), spans(2, 150)
        edges = sorted(rng.sample(range(90, 560), 9))
        self.windows = rng.sample(list(zip(edges, edges[1:])), rng.randint(1, 8))
        self.life = extent(self.kernels + self.mallocs + self.cpu_work + self.windows)
        self.off = self.life - instants(self.windows)
        self.events = [
            *traced(number), *(watermark(*span, process=number) for span in self.windows),
            *(ctf.kernel(*span, process=number) for span in self.kernels),
            *(ctf.call("cudaMalloc", *span, process=number) for span in self.mallocs),
            *(ctf.whole_range("work", *span, "cpu_work", thread=thread, process=number)
              for thread, span in enumerate(self.cpu_work, 2))]


class Windows(ReportCase):
    def test_random_windows_in_any_order(self):
        for seed in range(40):
            rng = random.Random(seed)
            processes = [Process(rng, number) for number in range(1, rng.randint(2, 3))]
            events = [event for process in processes for event in process.events]
            rng.shuffle(events)
            with self.subTest(seed):
                report = self.report(events)
                self.check_device(*report["devices"], processes)
                for row, process in zip(report["processes"], processes):
                    self.check_process(row, process)

    def check_device(self, gpu, processes):
        kernels = [span for process in processes for span in process.kernels]
        busy, off = instants(kernels), set().union(*(process.off for process in processes))
        gaps = runs(extent(kernels) - busy)
        idle = sorted((len(gap) for gap in gaps if not gap & off), reverse=True)
        self.assertHas(gpu, busy_ns=len(busy), idle_ns=sum(idle), span_ns=len(busy) + sum(idle),
                       untraced_ns=sum(len(gap) for gap in gaps if gap & off),
                       busy_outside_ns=len(busy & off))
        self.assertEqual(sum(row["time_ns"] for row in gpu["idle_causes"]), sum(idle))
        self.assertEqual([row["duration_ns"] for row in gpu["longest_gaps"]], idle[:5])

    def check_process(self, row, process):
        busy, seen = instants(process.kernels), instants(process.kernels + process.mallocs)
        self.assertHas(row["wall"], wall_ns=len(process.life - process.off | seen),
                       other_ns=len(process.life - process.off - seen))
        self.assertHas(row["ending"], windows=len(runs(instants(process.windows))),
                       untraced_ns=len(process.off))
        self.assertHas(row["host_and_gpu"],
                       cpu_work_ns=len(instants(process.cpu_work) - (process.off - busy)) or None)

    def test_a_watermark_whose_work_is_missing_vouches_for_nothing(self):
        kernels = [ctf.kernel(start, start + 10, batch=start // 100) for start in (110, 150, 210, 250, 310)]
        marks = [watermark(100, 200, batch=1, count=2), watermark(200, 300, batch=2, count=2),
                 watermark(300, 400, batch=3, count=1)]
        self.assertHas(self.gpu(marks + kernels), idle_ns=160, untraced_ns=0)
        del kernels[3]
        self.assertHas(self.gpu(marks + kernels), idle_ns=30, untraced_ns=140)

    def test_work_outside_the_windows_is_said_to_raise_the_shares(self):
        kernels = [ctf.kernel(start, start + 50) for start in range(1000, 3000, 100)]
        for marks, sentence in (([watermark(1000, 2000)], "it was busy for 50% of the time"),
                                ([watermark(100, 900)], "its idle time is unknown")):
            text = " ".join(self.text([*traced(), *marks, *kernels]).split())
            self.assertIn(sentence, text)
            self.assertIn("look busier", text)
        self.assertNotIn("busier", self.text([*traced(), watermark(1000, 3000), *kernels]))

    PAUSED = [*traced(), watermark(1000, 2000), watermark(9000, 10000),
              *(event for number, start in enumerate((1100, 1300, 1500, 9100, 9300), 1) for event in (
                  ctf.call("cudaLaunchKernel", start - 50, start - 40, number),
                  ctf.kernel(start, start + 100, correlation=number),
                  ctf.whole_range("step", start - 60, start + (900 if number == 3 else 110), "step")))]

    def test_steps_and_advice_leave_the_pause_out(self):
        report = self.report(self.PAUSED)
        self.assertHas(report["processes"][0]["step_summary"], count=4, max_ns=170)
        self.assertLess(report["replay"]["measured_ns"], 2000)

    def test_timelines_tell_the_pause_from_idle_time(self):
        text = self.text(self.PAUSED)
        self.assertIn("without 7.50 µs that was not traced", " ".join(text.split()))
        self.assertRegex(text, r"all streams .*[^/]/{40,}[^/]")
        self.assertIn("/ not traced", text)

        retimed = self.folder / "retimed"
        harness.cutide("timeline", self.trace(self.PAUSED), "-o", retimed)
        shown = harness.run("babeltrace2", "--clock-cycles", retimed).stdout
        self.assertRegex(shown, r'\[0*2000\].*"not_traced"')
        self.assertHas(*harness.report(retimed)["devices"], idle_ns=300, untraced_ns=7500)


if __name__ == "__main__":
    harness.main()
