"""What blocks the host and what holds a stream, as CUDA defines them."""

import itertools

from support import ctf
from support.harness import main
from support.programs import MB, US, Program, at
from support.reports import ReportCase, named


class Blocking(ReportCase):
    def blocked_us(self, name, work):
        events = [ctf.call(name, *at((0, 100)), 1), work(*at((10, 90)))]
        return self.report(events)["processes"][0]["threads"][0]["blocked_ns"] / US

    def test_copies(self):
        for name, direction, src, dst, blocked in (
                ("cudaMemcpy", "d2d", "device", "device", 0),
                ("cuMemcpyDtoD", "d2d", "device", "device", 0),
                ("cudaMemcpyPeer", "p2p", "device", "device", 0),
                ("hipMemcpyWithStream", "d2d", "device", "device", 100),
                ("cudaMemcpy", "h2d", "pinned", "device", 100),
                ("cudaMemcpyAsync", "h2d", "pinned", "device", 0),
                ("cudaMemcpyAsync", "d2h", "device", "pageable", 100)):
            with self.subTest(name=name, direction=direction):
                self.assertEqual(blocked, self.blocked_us(name, lambda *times: ctf.copy(
                    *times, direction, src, dst, correlation=1)))

    def test_memsets(self):
        for name, memory, blocked in (("cudaMemset", "device", 0), ("cudaMemset", "pinned", 100),
                                      ("cuMemsetD8", "managed", 100),
                                      ("cudaMemsetAsync", "pinned", 0)):
            with self.subTest(name=name, memory=memory):
                self.assertEqual(blocked, self.blocked_us(name, lambda *times: ctf.memset(
                    *times, dst=ctf.MEMORIES.index(memory), correlation=1)))

    def test_a_copy_call_behind_kernels_is_waiting(self):
        program = Program()
        for number in range(10):
            program.launch((number, number + 1), (20 + 50 * number, 30 + 50 * number))
        program.copy((20, 600), (490, 590), MB, "d2h", wait=True)
        program.range("download", (15, 600))
        self.assertHas(self.report(program.events)["processes"][0]["wall"], kernel_ns=100 * US,
                       waiting_ns=9 * 40 * US, copy_ns=120 * US)
        self.assertHas(self.report(program.events, "--range=download")["processes"][0]["wall"],
                       waiting_ns=460 * US, copy_ns=120 * US)


class Polling(ReportCase):
    def program(self, wait, **options):
        """Five kernels of 2 ms, each awaited before the next is launched."""
        program = Program(**options)
        for start in range(0, 5 * 2020, 2020):
            program.launch((start, start + 5), (start + 10, start + 2010))
            wait(program, start)
        program.wait((5 * 2020, 5 * 2020 + 2))
        return self.report(program.events)

    @staticmethod
    def skip_ids(count):
        return lambda program, _: list(itertools.islice(program.ids, count))

    def test_polling_is_waiting_however_it_was_recorded(self):
        def queries(period):
            return lambda program, start: [program.call("cudaEventQuery", (time - 1, time))
                                           for time in range(start + 15, start + 2016, period)]
        for name, wait in (
                ("cudaStreamQuery loop", lambda program, start: program.call(
                    "cudaStreamQuery loop", (start + 6, start + 2015))),
                ("cudaEventQuery loop", queries(10)), ("cudaEventQuery loop", queries(500)),
                ("(polling, inferred)", self.skip_ids(2500))):
            with self.subTest(name):
                report = self.program(wait)
                [process] = report["processes"]
                self.assertEqual(named(process["calls"])[name]["count"], 5)
                self.assertGreater(process["host_and_gpu"]["waiting_ns"], 0.99 * 10000 * US)
                self.assertEqual(report["replay"]["compute_ns"], 10000 * US)

    def test_other_host_time_is_not(self):
        def glance(program, start):
            for time in range(start + 500, start + 600, 2):
                program.call("cudaEventQuery", (time, time + 1))
        for report in (self.program(glance), self.program(self.skip_ids(40)),
                       self.program(self.skip_ids(2500), source="kineto")):
            self.assertEqual(report["processes"][0]["host_and_gpu"]["waiting_ns"], 0)


class HostFunctions(ReportCase):
    def program(self, function_us=None, gap_us=1100, name="cudaLaunchHostFunc"):
        program = Program()
        for number in range(10):
            start = 10 + number * (1000 + gap_us)
            program.launch((10 * number, 10 * number + 4), (start, start + 1000))
            correlation = program.call(name, (10 * number + 5, 10 * number + 8))
            if function_us:
                began, ended = at((start + 1050, start + 1050 + function_us))
                program.add("cutide:host_function", correlation=correlation, start_ns=began,
                            end_ns=ended, device=0, stream=1)
        program.wait((100, 10 + 10 * (1000 + gap_us)))
        return program

    def test_they_are_named_as_what_holds_the_stream(self):
        for program in (self.program(), self.program(name="cudaStreamAddCallback"),
                        self.program(function_us=1000)):
            report = self.report(program.events)
            self.assertHas(report["devices"][0], idle_ns=9900 * US, unaccounted_ns=0)
            self.assertEqual(report["devices"][0]["standstills"], [
                {"cause": "host functions", "count": 9, "time_ns": 9900 * US,
                 "unaccounted": False}])
            self.assertEqual([row["finding"] for row in report["findings"]], ["host-functions"])
            self.assertHas(report["replay"], host_function_ns=11000 * US, compute_ns=10000 * US,
                           verdict="inconclusive")
            self.assertNotIn("replay takes", report["replay"]["text"])

    def asleep(self, resume_us):
        """Each step is a kernel of 1000 and a function of 9000, and then no call for a time."""
        program = Program()
        for start in range(0, 20 * (10100 + resume_us), 10100 + resume_us):
            program.launch((start, start + 4), (start + 10, start + 1010))
            began, ended = at((start + 1100, start + 10100))
            program.add("cutide:host_function", start_ns=began, end_ns=ended, device=0, stream=1,
                        correlation=program.call("cudaLaunchHostFunc", (start + 5, start + 8)))
        return self.report(program.events)

    def test_also_if_a_thread_sleeps_until_they_end(self):
        report = self.asleep(resume_us=50)
        self.assertEqual(report["devices"][0]["standstills"], [
            {"cause": "host functions", "count": 19, "time_ns": 19 * 9000 * US,
             "unaccounted": False}])
        self.assertEqual([row["finding"] for row in report["findings"]], ["host-functions"])
        self.assertHas(report["replay"], host_function_ns=19 * 9000 * US)
        self.assertEqual(report["advice"], [])

    def test_not_if_the_program_goes_on_much_later(self):
        self.assertEqual(self.asleep(resume_us=5000)["devices"][0]["standstills"], [])

    def test_a_short_one_does_not_explain_a_long_gap(self):
        self.assertHas(self.gpu(self.program(function_us=10, gap_us=5000).events),
                       unaccounted_ns=45000 * US)


class PeerCopies(ReportCase):
    def devices(self, *more, **fields):
        """GPU 1 runs a kernel, reads from GPU 0 in the same stream, and runs another."""
        return self.report([
            ctf.kernel(100, 200, device=1, stream=5), ctf.kernel(300, 400, device=1, stream=5),
            ctf.copy(200, 300, "p2p", "device", bytes=4000, peer_device=1, **fields),
            *more])["devices"]

    def test_a_pulled_copy_stays_with_the_gpu_that_ran_it(self):
        for fields in {"stream": 5}, {"stream": 6, "pulled": 1}:
            source, runner = self.devices(**fields)
            self.assertHas(runner, busy_ns=300, idle_ns=0, copy_only_ns=100, copy_ns=0,
                           transfers=[])
            self.assertHas({row["stream"]: row for row in runner["streams"]}[fields["stream"]],
                           copies=1, bytes=4000)
            self.assertHas(source, copies=1, copy_ns=100, streams=[])
            self.assertHas(source["transfers"][0], direction="p2p", bytes=4000)

    def test_a_pushed_copy_does_not(self):
        for more, stream in ([], 6), ([ctf.kernel(50, 60, stream=5)], 5):
            source, other = self.devices(*more, stream=stream)
            self.assertHas(other, busy_ns=200, idle_ns=100)
            self.assertHas(source["streams"][0], copies=1)


if __name__ == "__main__":
    main()
