"""`copy-once`, `keep-on-device` and the rows of buffers, on programs worked out by hand."""

from support import harness
from support.programs import MB, US, AdviceCase, Program, at

HOST, OTHER_HOST, DEVICE = 0x10000000, 0x20000000, 0x70000000
CONTENT_CHECK, PINNED = 6, 2
RULES = {"copy-once", "keep-on-device"}


class Copier(Program):
    """Each thing begins when the last has ended. Stack N is line N of the file."""

    def __init__(self, file="main.cu"):
        super().__init__()
        self.now, self.line, self.rename, self.kernel = 0, 1, {}, "k"
        for line in range(1, 5):
            self.add("cutide:stack", stack_id=line, kind=int(file.endswith(".py")), line=line,
                     name="main", file=file)

    def call(self, name, times):
        correlation = super().call(self.rename.get(name, name), times)
        self.events[-1][1]["stack_id"] = self.line
        return correlation

    def take(self, time):
        self.now += time
        return self.now - time, self.now

    def describe(self, returned, direction, series, host_address, device_address=DEVICE):
        src, dst = (host_address, device_address)[::1 if direction == "h2d" else -1]
        self.add("cutide:addresses", thread=1, time_ns=at([returned])[0] - 1, series=series,
                 src_address=src, dst_address=dst)

    def check(self, returned, content, read, reread=None):
        self.add("cutide:content", thread=1, time_ns=at([returned])[0] - 1, content=content,
                 read_ns=at([read])[0], reread_ns=at([reread])[0] if reread else 0)

    def move(self, direction, series, content=None, address=HOST, size=10 * MB, checking=0,
             device_address=DEVICE, **fields):
        """A synchronous copy of pageable memory, which takes 1000 and then `checking`."""
        run = self.take(1000)
        check = self.take(checking)
        self.copy((run[0], self.now), run, size, direction, "pageable", **{"wait": True, **fields})
        self.describe(run[1], direction, series, address, device_address)
        if content:
            self.check(run[1], content, run[1])
        if checking:
            start, end = at(check)
            self.add("cutide:overhead", thread=1, start_ns=start, end_ns=end, kind=CONTENT_CHECK)

    def compute(self):
        """Takes 100."""
        call, run = self.take(10), self.take(90)
        self.launch(call, run, name=self.kernel)
        self.wait(run)


def uploads(*contents, **fields):
    program = Copier()
    for content in contents:
        program.line = 1
        program.move("h2d", 1, content, **fields)
        program.line = 2
        program.compute()
    return program


def trips(*contents, back_to=HOST, **fields):
    """Each step has the contents that go up and that come down."""
    program = Copier()
    for up, down in contents:
        program.move("h2d", 1, up, **fields)
        program.compute()
        program.move("d2h", 3, down, back_to, **{**fields, "device": 0})
    return program


class NeedlessCase(AdviceCase):
    def told(self, program):
        return RULES & {row["rule"] for row in self.report(program)["advice"]}


class CopyOnce(NeedlessCase):
    def test_all_uploads_but_the_first_go(self):
        first, second, *_ = self.report(uploads(None, 5, 5, None, 5))["advice"]
        self.assertHas(first, rule="copy-once", saving_ns=4000 * US, count=4, bytes=40 * MB,
                       site="main.cu:1", at_most=False)
        self.assertIn("3 of them checked", first["evidence"])
        self.assertEqual(second["rule"], "pin-host-memory")

    def test_it_needs_two_checks_and_none_that_differs(self):
        for contents in ([None] * 4, [None, 5, None, None], [None, 5, 6, 5], [None, 5, 5, 5, 6]):
            with self.subTest(contents):
                self.assertFalse(self.told(uploads(*contents)))

    def test_a_change_in_a_later_segment_counts_for_the_first(self):
        self.assertFalse(self.told(uploads(None, 5, 5, *[None] * 6000, 6)))

    def test_a_change_outside_the_window_counts(self):
        report = self.report(uploads(None, 5, 5, 5, 6), "--to=4ms")
        self.assertNotIn("copy-once", [row["rule"] for row in report["advice"]])

    def test_the_same_data_for_another_device_is_no_repeat(self):
        program = Copier()
        program.add("cutide:device", device=1)
        for device in 0, 1:
            program.move("h2d", 1, 5, device=device)
            program.compute()
        self.assertFalse(self.told(program))

    def test_the_time_of_the_checks_is_left_out(self):
        report = self.report(uploads(5, 5, 5, checking=700))
        self.assertHas(report["replay"], measured_ns=3300 * US, replayed_ns=3300 * US)
        self.assertEqual({row["rule"]: row["saving_ns"] / US for row in report["advice"]},
                         self.savings(uploads(5, 5, 5)))

    def test_a_frameworks_wait_goes_with_its_copy_and_the_programs_own_stays(self):
        for line_of_wait, saving in (1, 2 * (1000 + 30 + 20)), (3, 2 * 1000):
            program = Copier()
            for _ in range(3):
                program.line = 1
                program.move("h2d", 1, 5, wait=False)
                program.take(30)
                program.line = line_of_wait
                program.wait(program.take(20), stream=1)
                program.line = 2
                program.compute()
            with self.subTest(line_of_wait):
                self.assertEqual(self.savings(program)["copy-once"], saving)

    def advise_staged(self, allocated_at, copied_at, steps=5, host=1500):
        """The host takes that long before each upload of 8 MB, of which staging would be 1000.

        The copy takes 210 with its call. The program's wait for it stays, as a call of 10.
        """
        program = Copier("loop.py")
        program.line = allocated_at
        program.memory("cudaHostAlloc", program.take(10), 8 * MB, address=HOST, memory=PINNED)
        for _ in range(steps):
            program.take(host)
            program.line, call, run = copied_at, program.take(10), program.take(200)
            program.copy(call, run, 8 * MB)
            program.describe(call[1], "h2d", 1, HOST)
            program.check(call[1], 5, call[1])
            program.line = 2
            program.wait(run)
            program.compute()
        return {row["rule"]: row for row in self.report(program)["advice"]}

    def staged(self, *lines, **options):
        return self.advise_staged(*lines, **options).get("copy-once")

    def test_what_a_slow_host_may_need_for_staging_is_no_slow_input(self):
        # At 2 GB/s it takes 4000.
        self.assertNotIn("feed-the-gpu", self.advise_staged(1, 1, steps=20, host=4500))
        self.assertIn("feed-the-gpu", self.advise_staged(1, 1, steps=20, host=5500))

    def test_a_frameworks_staging_goes_too(self):
        self.assertHas(self.staged(1, 1), saving_ns=4 * 1200 * US, site="loop.py:1")
        self.assertHas(self.staged(3, 1), saving_ns=4 * 200 * US, site="loop.py:1")

    def test_a_copy_with_no_stack_needs_four_checks_and_gets_the_line_of_its_launch(self):
        self.assertIsNone(self.staged(0, 0, steps=3))
        row = self.staged(0, 0)
        self.assertHas(row, saving_ns=4 * 1200 * US, site="loop.py:2")
        self.assertIn("All of that is for loop.py:2", row["evidence"])

    def test_an_asynchronous_upload_counts_only_if_its_source_was_ready(self):
        for ahead, reread, told in [(None, False, True), ("kernel", False, False),
                                    ("kernel", True, True), ("download", True, False),
                                    ("host function", True, False)]:
            program = Copier()
            for _ in range(3):
                first, second, rest, run = (program.take(time) for time in (10, 10, 480, 1000))
                before = first[1], rest[1]
                if ahead == "kernel":
                    program.launch(first, before)
                elif ahead == "download":
                    program.copy(first, before, MB, "d2h")
                elif ahead:
                    program.add("cutide:host_function", device=0, stream=1,
                                correlation=program.call("cudaLaunchHostFunc", first),
                                start_ns=at(before)[0], end_ns=at(before)[1])
                program.copy(second, run, 10 * MB)
                program.describe(second[1], "h2d", 1, HOST)
                program.check(second[1], 5, second[1], reread and run[1])
                program.wait((second[1], run[1]))
                program.compute()
            with self.subTest((ahead, reread)):
                self.assertEqual(bool(self.told(program)), told)


class KeepOnDevice(NeedlessCase):
    def test_only_the_first_upload_and_the_last_download_stay(self):
        report = self.report(trips((None, None), (None, 5), (5, None), *[(None, None)] * 5))
        self.assertHas(report["advice"][0], rule="keep-on-device", saving_ns=14000 * US, count=14,
                       bytes=140 * MB)
        self.assertIn("2 of them checked", report["advice"][0]["evidence"])
        self.assertNotIn("too-small-for-gpu", [row["finding"] for row in report["findings"]])

    def test_a_helper_thread_that_makes_room_for_a_download_is_no_slow_input(self):
        for host, fed in (3000, False), (7000, True):
            program = Copier("loop.py")
            for step in range(1, 21):
                program.line = 0
                program.move("h2d", 1, step)
                program.line = 2
                program.compute()
                program.take(host)
                program.line = 0
                program.move("d2h", 3, step + 1)
            rules = [row["rule"] for row in self.report(program)["advice"]]
            self.assertIn("keep-on-device", rules)
            self.assertEqual("feed-the-gpu" in rules, fed, rules)

    def test_needed_copies_still_make_the_work_too_small(self):
        report = self.report(trips((None, None), (None, 5), (6, None), (None, None)))
        self.assertIn("too-small-for-gpu", [row["finding"] for row in report["findings"]])

    def test_one_trip_that_differs_spoils_it(self):
        for contents in ([(1, 2), (2, 3), (3, 4), (9, 5)], [(1, 2), (9, 3), (3, 4), (4, 5)],
                         [(1, 2), (None, None), (2, 3)]):
            with self.subTest(contents):
                self.assertFalse(self.told(trips(*contents)))

    def test_constant_data_that_goes_both_ways_is_told_once(self):
        self.assertEqual(self.told(trips(*[(5, 5)] * 4)), {"keep-on-device"})

    def test_equal_bytes_elsewhere_must_vary(self):
        self.assertEqual(self.told(trips((1, 2), (2, 3), (3, 4), back_to=OTHER_HOST)),
                         {"keep-on-device"})
        self.assertEqual(self.told(trips(*[(5, 5)] * 4, back_to=OTHER_HOST)), {"copy-once"})

    def test_a_flag_that_stays_the_same_makes_no_round_trip(self):
        self.assertEqual(self.told(trips(*[(5, 5)] * 4, size=4)), {"copy-once"})

    def test_data_on_its_way_to_another_device_makes_none(self):
        program = trips((1, 2), (2, 3), (3, 4), device=1)
        program.add("cutide:device", device=1)
        self.assertFalse(self.told(program))

    def test_a_download_that_was_read_before_it_ended_shows_nothing(self):
        for early, told in (0, {"keep-on-device"}), (500, set()):
            program = Copier()
            for step in range(1, 4):
                program.move("h2d", 1, step)
                program.compute()
                call, run = program.take(10), program.take(1000)
                program.copy(call, run, 10 * MB, "d2h")
                program.describe(call[1], "d2h", 3, HOST)
                program.check(call[1], step + 1, run[1] - early)
                program.wait(run)
            with self.subTest(early):
                self.assertEqual(self.told(program), told)

    def test_numba_also_saves_its_allocations_and_its_own_time(self):
        program = Copier("loop.py")
        program.kernel = "cudapy::__main__::diffuse"
        program.rename = {"cudaMemcpy": "cuMemcpyDtoH", "cudaMemcpyAsync": "cuMemcpyHtoDAsync"}
        for step in range(1, 5):
            address = DEVICE + step * 16 * MB
            program.memory("cuMemAlloc_v2", program.take(200), 10 * MB, address=address)
            program.take(50)
            program.move("h2d", 1, step, device_address=address, wait=False)
            program.compute()
            program.move("d2h", 3, step + 1, device_address=address)
            program.wait(program.take(20), stream=1)
            program.memory("cuMemFree_v2", program.take(300), 10 * MB, address=address)
        program.compute()
        row = self.report(program)["advice"][0]
        self.assertHas(row, rule="keep-on-device", site="loop.py:1",
                       saving_ns=3 * (200 + 50 + 1000 + 1000 + 20 + 300) * US)
        self.assertIn("cuda.to_device()", row["change"])


class Buffers(AdviceCase):
    def test_pinning_is_charged_once_for_each_byte(self):
        for addresses, size in [([HOST] * 4, 10), ([HOST, OTHER_HOST] * 2, 20),
                                ([HOST, HOST + 5 * MB] * 2, 15)]:
            program = Copier()
            # A MB takes 10.
            program.calibrate(pinned_h2d=50 * 10**9, pin_one_gib=round(2**30 / 100))
            for address in addresses:
                program.move("h2d", 1, address=address)
            with self.subTest(addresses):
                [row] = self.report(program)["advice"]
                self.assertAlmostEqual(row["setup_ns"], size * 10 * US, delta=1)

    def test_rows_need_no_label(self):
        program = Copier()
        for _ in range(2):
            program.line = 1
            program.memory("cudaMalloc", program.take(10), 64 * MB, address=DEVICE)
            program.line = 2
            program.move("h2d", 1)
            program.move("h2d", 1, device_address=DEVICE + 10 * MB)
            program.line = 3
            program.move("d2h", 3, address=OTHER_HOST, size=MB)
            program.memory("cudaFree", program.take(10), 64 * MB, address=DEVICE)
        [process] = self.report(program)["processes"]
        keys = ("memory size_bytes buffers address allocated_at first_copied_at copies read_bytes "
                "written_bytes").split()
        self.assertEqual([[row[key] for key in keys] for row in process["copied_buffers"]], [
            ["device", 64 * MB, 2, hex(DEVICE), "main.cu:1", "main.cu:2", 6, 2 * MB, 40 * MB],
            ["pageable", 10 * MB, 1, hex(HOST), None, "main.cu:2", 4, 40 * MB, 0],
            ["pageable", MB, 1, hex(OTHER_HOST), None, "main.cu:3", 2, 0, 2 * MB]])


if __name__ == "__main__":
    harness.main()
