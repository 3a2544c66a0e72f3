"""Launches are held against their work: what was dropped is counted, and nothing else is."""

import random

from support import ctf
from support.harness import main
from support.programs import US, Program, at
from support.reports import ReportCase


def loop(dropped, wait="cudaStreamSynchronize", steps=10, **options):
    """Each step launches a kernel of 980 us, and waits for it."""
    program = Program(**options)
    for step in range(steps):
        start = 1000 * step
        if step in dropped:
            program.call("cudaLaunchKernel", (start, start + 5))
        else:
            program.launch((start, start + 5), (start + 10, start + 990))
        if wait:
            program.call(wait, (start + 6, start + 994))
    return program


class Case(ReportCase):
    def missing(self, program, *options):
        quality = self.report(program.events, *options)["quality"]
        self.assertEqual(quality["complete"], quality["launches_without_work"] == 0)
        return quality["launches_without_work"]


class Dropped(Case):
    def test_no_kernel_at_all(self):
        for wait in "cudaStreamSynchronize", None:
            events = loop(range(10), wait).events
            report = self.report(events)
            self.assertHas(report["quality"], complete=False, launches_without_work=10)
            self.assertIsNone(report["processes"][0]["wall"]["kernel_ns"])
            self.assertEqual([row["finding"] for row in report["findings"]], ["gpu-not-traced"])
            self.assertRegex(self.text(events), r"^INCOMPLETE: 10 launches without work")

    def test_the_gap_is_unaccounted_for_and_gets_no_advice(self):
        for wait in "cudaStreamSynchronize", "cudaDeviceSynchronize", "cudaEventSynchronize", None:
            with self.subTest(wait):
                report = self.report(loop(range(2, 8), wait).events)
                self.assertEqual(report["quality"]["launches_without_work"], 6)
                [gpu] = report["devices"]
                # From the first launch without work to the start of the next kernel.
                self.assertHas(gpu, idle_ns=6060 * US, unaccounted_ns=6010 * US)
                self.assertEqual([row["cause"] for row in gpu["standstills"]], ["missing work"])
                self.assertEqual(report["advice"], [])

    def test_first_and_last_kernels(self):
        self.assertEqual(self.missing(loop(range(3))), 3)
        self.assertEqual(self.missing(loop(range(4, 10))), 6)

    def test_launches_that_go_on_long_after_the_last_work(self):
        """No wait shows that they ran. Only those of the last 2 ms may be behind a long kernel."""
        self.assertEqual(self.missing(loop(range(8, 30), None, steps=30)), 20)
        self.assertEqual(self.missing(loop(range(8, 12), None, steps=12)), 0)

    def test_a_copy_call_behind_missing_work_is_waiting(self):
        events = loop(range(10), "cudaMemcpy").events
        self.assertHas(self.report(events)["processes"][0]["wall"], copy_ns=0, waiting_ns=9880 * US)

    def test_a_read_back_that_is_missing_too_shows_that_they_ran(self):
        for read_us, missing in (9900, 6), (3900, 0):
            program = Program(source="kineto")
            for number in range(10):
                call = (10 * number, 10 * number + 5)
                if number < 4:
                    program.launch(call, (10 + 1000 * number, 1000 + 1000 * number))
                else:
                    program.call("cudaLaunchKernel", call)
            program.call("cudaMemcpyAsync", (200, 200 + read_us))
            self.assertEqual(self.missing(program), missing)

    def test_a_copy_is_missing_if_its_stream_stood_still(self):
        for copy_us, missing in (5000, 3), (0, 0):
            program = loop([], steps=1, source="kineto")
            for start in range(1000, 19000, 6000):
                program.call("cudaMemcpyAsync", (start, start + 5))
                begin = start + 15 + copy_us
                program.launch((start + 6, start + 10), (begin, begin + 900))
                program.wait((start + 11, begin + 905))
            self.assertEqual(self.missing(program), missing)
            self.assertEqual([row["cause"] for row in self.gpu(program.events)["standstills"]],
                             ["missing work"] if missing else [])

    def test_a_copy_with_the_id_of_a_call_inside_is_not(self):
        program = loop([], steps=1, source="nsys")
        program.call("cudaMemcpyAsync", (1000, 1020))
        program.copy((1005, 1015), (9000, 9100), 1000)
        self.assertEqual(self.missing(program), 0)

    def test_nothing_is_predicted_from_the_rest(self):
        text = self.text(loop(range(2, 8)).events)
        self.assertIn("There is no advice", text)
        self.assertNotRegex(text, r"Perfect\s+overlap|The\s+host\s+waited")

    def test_a_stream_that_was_used_once_hides_nothing(self):
        for dropped in range(2, 8), range(4, 10):
            program = loop(dropped)
            program.launch((-100, -95), (-90, -80), stream=9)
            self.assertEqual(self.missing(program), 6)

    def test_idle_time_after_the_wait_stays_idle(self):
        program = loop([1], steps=2)
        program.launch((50000, 50005), (50010, 50020))
        self.assertHas(self.gpu(program.events), unaccounted_ns=994 * US)

    def test_a_graph_counts_once(self):
        program = loop([], steps=1)
        program.call("cudaGraphLaunch", (1000, 1010))
        program.wait((1010, 3000))
        self.assertEqual(self.missing(program), 1)

    def test_a_selection_has_its_own(self):
        program = loop([2, 5, 6])
        program.range("late", (4999, 10000))
        self.assertEqual(self.missing(program, "--range=late"), 2)
        self.assertEqual(self.missing(program, "--to=4ms"), 1)
        self.assertEqual(self.missing(program, "--from=7500us"), 0)

    def test_a_few_leave_the_advice(self):
        program = loop([50], steps=100)
        program.copy((100000, 120000), (100000, 120000), 10**7, host="pageable", wait=True)
        report = self.report(program.events)
        self.assertIn("pin-host-memory", [row["rule"] for row in report["advice"]])
        self.assertIn("incomplete", report["replay"]["text"])


class NotMissing(Case):
    def captured(self, before, after):
        program = Program()
        for name in before:
            program.call(name, (0, 5))
        for start in range(10, 210, 10):
            program.thread = 1 + (start > 100)
            program.call("cudaLaunchKernel", (start, start + 5))
        program.thread = 1
        for name in after:
            program.call(name, (220, 225))
        program.call("cudaMalloc", (230, 1030))
        program.launch((1040, 1045), (1050, 1055))
        program.wait((1046, 1060))
        return program

    def test_captured(self):
        for before, after in ((["cudaStreamBeginCapture"], ["cudaStreamEndCapture"]),
                              (["hipStreamBeginCapture"], ["hipStreamEndCapture"]),
                              ([], ["cuStreamEndCapture"]),
                              ([], ["cudaGraphInstantiateWithFlags"])):
            with self.subTest(after):
                report = self.report(self.captured(before, after).events)
                self.assertHas(report["quality"], complete=True, launches_without_work=0)
                self.assertEqual(report["findings"], [])
        self.assertEqual(self.missing(self.captured([], [])), 20)

    def test_a_capture_excuses_only_its_own_launches(self):
        program = self.captured(["cudaStreamBeginCapture"], ["cudaStreamEndCapture"])
        program.call("cudaLaunchKernel", (2000, 2005))
        program.call("cudaGraphInstantiate", (2010, 2020))
        program.wait((2020, 3000))
        self.assertEqual(self.missing(program), 1)

    def test_failed(self):
        program = loop([], steps=2)
        program.events.append(ctf.call("cudaLaunchKernel", *at((2000, 2005)), next(program.ids),
                                       result=9))
        program.wait((2010, 2020))
        self.assertEqual(self.missing(program), 0)

    def test_calls_that_need_leave_no_record(self):
        program = loop([], steps=1)
        for start, name in enumerate(("cudaMemsetAsync", "cudaMemcpyAsync", "cudaLaunchHostFunc")):
            program.call(name, (1000 + 10 * start, 1005 + 10 * start))
        program.wait((1050, 1060))
        self.assertEqual(self.missing(program), 0)

    def test_still_queued(self):
        program = Program()
        program.launch((0, 5), (10, 5000))
        for start in range(10, 100, 10):
            program.call("cudaLaunchKernel", (start, start + 5))
        program.call("cudaEventSynchronize", (100, 5005))
        self.assertEqual(self.missing(program), 0)
        program.launch((5010, 5015), (5020, 5100), stream=2)
        program.wait((5020, 5105), stream=2)
        self.assertEqual(self.missing(program), 0)
        program.wait((5110, 9000))
        self.assertEqual(self.missing(program), 9)

    def test_the_work_may_have_the_id_of_a_call_inside(self):
        program = Program()
        for start in 0, 1000:
            program.call("cudaLaunchKernel", (start, start + 8))
            inner = program.call("cuLaunchKernel", (start + 1, start + 7))
            program.events.append(ctf.kernel(*at((start + 10, start + 90)), correlation=inner))
            program.wait((start + 10, start + 95))
        self.assertEqual(self.missing(program), 0)
        self.assertHas(self.gpu(program.events), unaccounted_ns=0)

    def test_kernels_without_ids(self):
        program = loop(range(10))
        program.events += [ctf.kernel(*at((start + 10, start + 990)))
                           for start in range(0, 10000, 1000)]
        self.assertEqual(self.missing(program), 0)

    def test_a_recorded_graph_may_hold_no_gpu_work(self):
        program = loop([], steps=1)
        program.call("cudaGraphLaunch", (1000, 1010))
        program.wait((1010, 3000))
        since, until = at((-2000, 4000))
        program.add("cutide:watermark", since_ns=since, time_ns=until, batch=1, count=0)
        self.assertEqual(self.missing(program), 0)

    def test_only_launches_that_ended_inside_a_window_are_judged(self):
        program = loop([0, 3, 5, 6, 7])
        for batch, window in enumerate(((-500, 5500), (6900, 10000)), 1):
            since, until = at(window)
            program.add("cutide:watermark", since_ns=since, time_ns=until, batch=batch, count=0)
        self.assertEqual(self.missing(program), 1)


def simulate(draw):
    """Calls and GPU ops of a sound run on two GPUs, in which all work starts as soon as it may."""
    calls, ops, now = [], [], 0
    streams = [(device, 10 * device + number) for device in range(draw.randint(1, 2))
               for number in range(1, draw.randint(2, 4))]
    free = dict.fromkeys(streams, 0)
    for _ in range(300):
        now += draw.choice([1, 1, 20, 400, 3000])
        stream, action = draw.choice(streams), draw.random()
        if action < 0.75:
            name, end = "cudaLaunchKernel", now + 5
            start = max(end + 3, free[stream] + 2)
            free[stream] = start + draw.choice([2, 50, 3000])
            ops.append((start, free[stream], *stream, len(calls) + 1))
        elif action < 0.85:
            name, end = "cudaStreamWaitEvent", now + 2
            free[stream] = max(free[stream], free[draw.choice(streams)])
        elif action < 0.95:
            name, end = "cudaStreamSynchronize", max(now, free[stream]) + 8
        else:
            name, end = "cudaDeviceSynchronize", 8 + max(
                now, *(free[other] for other in streams if other[0] == stream[0]))
        calls.append((name, now, end, len(calls) + 1))
        now = end
    return calls, ops


class Simulated(Case):
    def events(self, calls, ops):
        return Program().events + [
            ctf.call(name, *at((start, end)), number) for name, start, end, number in calls] + [
            ctf.kernel(*at((start, end)), device=device, stream=stream, correlation=number)
            for start, end, device, stream, number in ops]

    def test_a_sound_run_that_is_cut_anywhere_lacks_nothing(self):
        for seed in range(100):
            draw = random.Random(seed)
            calls, ops = simulate(draw)
            first, last = sorted(draw.sample(range(calls[-1][2]), 2))
            kept = [op for op in ops if op[0] >= first and op[1] <= last]
            if len(kept) < 10:
                continue
            report = self.report(self.events(
                [call for call in calls if call[1] >= first and call[2] <= last], kept))
            self.assertEqual(report["quality"]["launches_without_work"], 0, seed)
            # Only an op that the cut left out can have run unseen.
            cut = sum(op[1] - op[0] + 10 for op in ops
                      if op[0] < first < op[1] or op[0] < last < op[1])
            for gpu in report["devices"]:
                self.assertLessEqual(gpu["unaccounted_ns"], cut * US, seed)

    def test_each_dropped_kernel_is_counted(self):
        for seed in range(20):
            draw = random.Random(seed)
            calls, ops = simulate(draw)
            kept = [op for number, op in enumerate(ops) if number > 150 or draw.random() < 0.8]
            report = self.report(self.events(calls, kept))
            self.assertEqual(report["quality"]["launches_without_work"], len(ops) - len(kept), seed)
            for gpu in report["devices"]:
                self.assertLessEqual(gpu["unaccounted_ns"], gpu["idle_ns"], seed)


if __name__ == "__main__":
    main()
