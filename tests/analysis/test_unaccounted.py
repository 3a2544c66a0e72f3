"""Time in which issued work stood still is not idle time, in any view, and no advice claims it."""

from support import ctf, harness
from support.programs import MB, US, Program, at
from support.reports import ReportCase


def started():
    program = Program()
    program.add("cutide:process_start", time_ns=at([-10])[0])
    return program


def children(each_awaited=False):
    """20 kernels of 10 us. Each launches one of 1 ms, which no tracer sees."""
    program = started()
    for number in range(20):
        start = 1020 * number
        call = start if each_awaited else 5 * number
        program.launch((call, call + 4), (start + 5, start + 15))
        if each_awaited:
            program.wait((start + 5, start + 1018))
    return program


class Causes(ReportCase):
    def standstills(self, program):
        return {row["cause"]: row["time_ns"] / US
                for row in self.gpu(program.events)["standstills"]}

    def test_child_kernels(self):
        self.assertEqual(self.standstills(children()), {"unseen work": 19 * 1010})
        self.assertEqual(self.standstills(children(True)), {"unseen work": 19 * 1003})
        for program in children(), children(True):
            program.call("cuInit", (-10**6, -10))
            report = self.report(program.events)
            self.assertEqual(report["advice"], [])
            [finding] = [row for row in report["findings"] if row["finding"] != "detected-steps"]
            self.assertIn("child kernel", finding["text"])
            self.assertEqual(report["replay"]["verdict"], "inconclusive")
            self.assertTrue(report["quality"]["complete"])

    def test_a_copy_that_waits_for_work_from_before_the_trace(self):
        for direction, size in ("d2h", 256), ("h2d", MB):
            program = Program()
            program.launch((0, 5), (10, 15), stream=9)
            program.copy((20, 400020), (400010, 400015), size, direction, "pageable", wait=True)
            program.launch((400030, 400035), (400040, 410040))
            self.assertEqual(self.standstills(program), {"earlier work": 399990})
            report = self.report(program.events)
            self.assertHas(report["processes"][0]["wall"], waiting_ns=399990 * US, copy_ns=10 * US)
            self.assertEqual(report["advice"], [])
            self.assertEqual([row["finding"] for row in report["findings"]], ["unaccounted-time"])
            self.assertHas(report["replay"], unaccounted_ns=399990 * US)

    def test_a_late_start_on_a_free_gpu(self):
        program = started()
        for start, delay in (0, 5), (10000, 3000), (20000, 99):
            program.launch((start, start + 5), (start + 5 + delay, start + 50 + delay))
        self.assertEqual(self.standstills(program), {"another process": 3000})

    def test_before_the_first_work_it_is_in_the_replay_alone(self):
        program = Program()
        program.launch((0, 5), (8005, 9000))
        report = self.report(program.events)
        self.assertHas(report["devices"][0], idle_ns=0, unaccounted_ns=0)
        self.assertHas(report["replay"], unaccounted_ns=8000 * US, verdict="inconclusive")
        self.assertIn("from before the trace", report["replay"]["text"])

    def test_a_kernel_without_times(self):
        program = started()
        program.launch((0, 5), (10, 20))
        program.events.append(ctf.kernel(0, 0,
                                         correlation=program.call("cudaLaunchKernel", (30, 35))))
        program.launch((5000, 5005), (5010, 5020))
        self.assertEqual(self.standstills(program), {"missing work": 4980})


class Idle(ReportCase):
    def assertAllIdle(self, program):
        self.assertEqual({gpu["unaccounted_ns"] for gpu in self.report(program.events)["devices"]},
                         {0})

    def begin(self):
        program = started()
        program.launch((0, 5), (10, 20))
        return program

    def test_waiting_for_another_gpu(self):
        program = self.begin()
        program.launch((10, 15), (20, 5000), device=1, stream=2)
        program.stream_waits((15, 16), 1)
        program.launch((20, 25), (5005, 5100))
        self.assertAllIdle(program)

    def test_waiting_for_a_value(self):
        program = self.begin()
        program.call("cuStreamWaitValue32", (10, 12))
        program.launch((20, 25), (5005, 5100))
        self.assertAllIdle(program)

    def test_a_slow_launch_and_the_staging_of_a_copy(self):
        program = self.begin()
        program.launch((30, 9000), (9005, 9010))
        program.copy((9100, 20000), (10100, 19990), 100 * MB, host="pageable", wait=True)
        self.assertAllIdle(program)

    def test_a_copy_behind_the_driver(self):
        program = self.begin()
        program.copy((100, 9000), (8950, 8990), 100, wait=True)
        program.thread = 2
        program.call("cudaHostAlloc", (50, 8900))
        self.assertAllIdle(program)

    def test_a_clock_that_is_ahead(self):
        program = started()
        for start in range(0, 10000, 1000):
            program.launch((start, start + 5), (start + 410, start + 500))
            program.wait((start + 6, start + 105))
        self.assertAllIdle(program)

    def test_without_calls(self):
        self.assertHas(self.gpu([ctf.kernel(1, 2), ctf.kernel(10**9, 10**9 + 1)]), unaccounted_ns=0)


class Views(ReportCase):
    def test_text(self):
        text = self.text(children().events)
        self.assertIn("? unaccounted for 19.2 ms (99%)", text)
        self.assertRegex(text, r"· idle 0\n")
        self.assertRegex(text, r"all streams .?\?{20}")
        self.assertRegex(text, r"idle +unaccounted.*\n.* 0 +19.2 ms")

    def test_a_summary_draws_the_same(self):
        trace = self.trace(children().events)
        harness.cutide("report", trace, "--format=summary", "-o", self.folder / "summary")
        self.assertEqual(harness.cutide("merge", self.folder / "summary").stdout,
                         harness.cutide("report", trace).stdout)

    def test_a_window_counts_what_lies_between_its_work(self):
        self.assertHas(self.gpu(children().events, "--from=500us", "--to=3500us"),
                       unaccounted_ns=2 * 1010 * US)

    def test_top(self):
        trace = self.trace(children().events)
        lines = harness.cutide("top", trace, "--interval=5ms", "--format=json").stdout.splitlines()
        rows = [harness.parse_json(line) for line in lines]
        for kind in "interval", "total":
            self.assertEqual(sum(row["unaccounted_ns"] for row in rows if row["type"] == kind),
                             19 * 1010 * US)
        self.assertIn("unseen work", str([row for row in rows if row["type"] == "note"]))
        self.assertRegex(harness.cutide("top", trace, env={"COLUMNS": "80"}).stdout,
                         r"\ntotal +GPU 0 +1% .* 0% .* unaccounted\n")


if __name__ == "__main__":
    harness.main()
