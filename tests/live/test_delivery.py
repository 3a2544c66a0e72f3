"""What a live view says while records are held back, late, lost or never come."""

import made_up
from made_up import MS, Process, Work, clock
from support import harness


class Delivery(harness.TestCase):
    def view(self, *event_lists, parameters=""):
        trace = made_up.write(self.folder / "trace", *event_lists)
        lines = made_up.lines(trace, f'interval="1s",replay=true{parameters}')
        self.notes = " ".join(line["text"] for line in lines if line["type"] == "note")
        self.rows = [line for line in lines if line["type"] == "interval"]
        self.totals = [line for line in lines if line["type"] == "total"]
        self.final = {row["start_ns"] // 10**9: row for row in self.rows}

    def states(self, uuid="GPU-a"):
        return [(row["start_ns"] // 10**9, row["state"]) for row in self.rows
                if row["device"] and row["device"]["uuid"] == uuid]

    def test_pending_behind_a_long_kernel(self):
        works = [Work("compute", 1500, 4500), Work("h2d", 2100, 2200, 10**9)]
        self.view(Process().start(0).flush(0, 5000, works).end(5000).events)
        self.assertEqual(self.states(), [
            (0, "measured"), (1, "pending"), (2, "pending"), (1, "measured"), (2, "measured"),
            (3, "measured"), (4, "measured")])
        self.assertHas(self.rows[2], idle_ns=None, compute_ns=None, directions=[])
        self.assertHas(self.final[2], idle_ns=0, compute_ns=1000 * MS, overlap_percent=100)

    def test_one_process_holds_back_only_the_devices_that_it_sees(self):
        steady = [Work("compute", start, start + 10, device=device)
                  for start in range(0, 4000, 100) for device in (0, 1)]
        self.view(Process(1).start(0).flush(0, 4000, [Work("compute", 500, 3900)]).end(4000).events,
                  Process(2, ("GPU-a", "GPU-b")).start(0).flush(0, 4000, steady).end(4000).events)
        self.assertIn((1, "pending"), self.states("GPU-a"))
        self.assertEqual(self.states("GPU-b"), [(second, "measured") for second in range(4)])

    def test_a_device_that_is_only_seen_is_left_out(self):
        self.view(Process(1, ("GPU-a", "GPU-b")).start(0)
                  .flush(0, 2000, [Work("compute", 10, 20)]).end(2000).events)
        self.assertEqual(self.states("GPU-b"), [])
        self.assertEqual(len(self.totals), 1)

    def test_time_without_a_process_is_not_traced(self):
        self.view(clock(0, 6000),
                  Process().start(2500).flush(2500, 3500, [Work("compute", 2600, 2700)]).end(3500).events)
        self.assertEqual([(row["state"], bool(row["device"])) for row in self.rows], [
            ("not_traced", False), ("not_traced", False), ("measured", True), ("measured", True),
            ("not_traced", True), ("not_traced", True)])
        self.assertHas(self.final[2], traced_ns=500 * MS, idle_ns=400 * MS)
        self.assertHas(self.final[4], idle_ns=None)
        self.assertHas(self.totals[0], traced_ns=1000 * MS, idle_ns=900 * MS)

    def test_a_process_that_dies_behind_a_kernel(self):
        self.view(clock(0, 8000), Process().start(0).flush(0, 2400, [Work("compute", 1200, 9000)]).events)
        self.assertEqual([self.final[second]["state"] for second in range(4)],
                         ["measured", "incomplete", "incomplete", "not_traced"])
        self.assertHas(self.totals[0], state="incomplete", idle_ns=1200 * MS, unknown_ns=1300 * MS)
        self.assertIn("train (pid 101): no longer reports", self.notes)

    def test_late_records_enter_the_total(self):
        works = [Work("compute", start, start + 100) for start in range(0, 7000, 200)]
        late = [Work("h2d", 1050, 6500, 5450 * MS), Work("compute", 1100, 1150)]
        suspended = Process(2).start(0).flush(0, 1000)
        for work in late:
            suspended.deliver(6600, work)
        self.view(Process(1).start(0).flush(0, 7000, works).end(7000).events,
                  suspended.flush(6600, 7000).end(7000).events)
        self.assertHas(self.final[3], copy_ns=0)
        self.assertHas(self.totals[0], late=2,
                       **made_up.reference(works + late, set(range(7000)), 0, 7000))
        self.assertIn("2 records came too late", self.notes)

    def test_waiting_ends_where_memory_does(self):
        works = [Work("h2d", start, start + 5, 1000) for start in range(0, 9000, 10)]
        self.view(Process(1).start(0).flush(0, 9000, [Work("compute", 500, 8500)]).end(9000).events,
                  Process(2).start(0).flush(0, 9000, works).end(9000).events,
                  parameters=",memory=32000")
        self.assertIn("too many records wait", self.notes)
        for second in range(1, 8):
            self.assertHas(self.final[second], idle_ns=0, copy_ns=500 * MS)
        self.assertHas(self.final[1], state="incomplete")
        self.assertHas(self.totals[0], state="incomplete", kernels=1, copies=900, late=1)
        self.assertLessEqual(self.totals[0]["idle_ns"], 500 * MS)

    def test_lost_records_are_not_idle_time(self):
        process = Process().start(0).flush(0, 1400).say(1500, "lost", count=5)
        events = process.flush(1500, 4000).end(4000).events
        events.append(("discarded", {"count": 7, "at": made_up.ns(3500) + 1}))
        self.view(events)
        self.assertHas(self.final[1], state="incomplete", unknown_ns=100 * MS, idle_ns=900 * MS)
        self.assertEqual([self.final[second]["state"] for second in (0, 2, 3)],
                         ["measured", "measured", "incomplete"])
        self.assertHas(self.totals[0], lost_events=12)
        self.assertIn("5 events were lost", self.notes)

    def test_a_record_without_times_is_counted(self):
        process = Process().start(0).flush(0, 500).say(600, "kernel", start_ns=0, end_ns=0)
        self.view(process.end(600).events)
        self.assertHas(self.totals[0], kernels=1, compute_ns=0, unknown_ns=100 * MS)

    def test_joining_in_mid_flight(self):
        """The first records come before the definitions, and one was missed."""
        works = [Work("compute", 120, 140), Work("compute", 150, 190), Work("comm", 300, 400)]
        process = Process()
        process.marked = 100
        process.flush(200, 900, works).define(950).flush(1000, 2000).end(2000)
        self.view(process.events[1:])
        self.assertEqual(self.states(), [(0, "incomplete"), (1, "measured")])
        self.assertHas(self.final[0], traced_ns=900 * MS, unknown_ns=60 * MS, kernels=2,
                       comm_ns=100 * MS)

    def test_windows_count_from_their_first_work(self):
        """Before it, work that was launched in the pause may have run unseen."""
        process = Process().define(0).say(0, "notice", kind=4, text="a duty cycle")
        process.window(0, 300, [Work("compute", 100, 150)]).window(4000, 4300)
        process.window(6000, 6300, [Work("compute", 6050, 6100), Work("compute", 6200, 6250)])
        self.view(clock(0, 9000), process.events)
        self.assertEqual([state for _, state in self.states()],
                         ["measured"] + ["not_traced"] * 5 + ["measured"] + ["not_traced"] * 2)
        self.assertEqual(self.notes, "")
        for total in self.totals[0], made_up.lines(self.folder / "trace", 'interval="1s"')[-1]:
            self.assertHas(total, state="measured", traced_ns=450 * MS, idle_ns=300 * MS)

    def test_an_idle_process_that_was_attached_to(self):
        self.view(Process().define(0).window(0, 5000).end(5000).events)
        self.assertEqual([state for _, state in self.states()], ["not_traced"] * 3 + ["measured"] * 2)

    def test_records_that_follow_a_crash(self):
        process = Process().start(0).flush(0, 900).say(990, "process_end", time_ns=made_up.ns(990),
                                                       kind=2, code=11)
        self.view(clock(0, 5000), process.deliver(1200, Work("compute", 950, 960)).watermark(1200).events)
        self.assertHas(self.final[0], state="measured", kernels=1, late=0)
        self.assertEqual(self.notes, "train (pid 101): died of signal 11")

    def test_the_kernel_that_holds_records_back_is_named_once(self):
        process = Process().start(0).flush(0, 3000, [Work("compute", 100, 9000)])
        for at in (1000, 2000):
            process.say(at, "unfinished", correlation=7, name="_Z4spinv")
        self.view(process.events)
        self.assertEqual(self.notes.count("records wait behind the kernel spin()"), 1)

    def test_the_end_of_the_input_while_records_are_held(self):
        self.view(Process().start(0).flush(0, 3000, [Work("compute", 1000, 9000)]).events)
        self.assertHas(self.totals[0], state="incomplete", idle_ns=1000 * MS, unknown_ns=2000 * MS)
        self.assertIn("CUPTI still held the records of its last 2.00 s", self.notes)

    def test_a_process_that_cannot_be_traced(self):
        process = Process().start(0)
        for at in (0, 1000):
            process.say(at, "notice", kind=2, text="another tool holds CUPTI")
        self.view(clock(0, 2000), process.events)
        self.assertEqual({row["state"] for row in self.rows + self.totals}, {"not_traced"})
        self.assertEqual(self.notes, "train (pid 101): another tool holds CUPTI")

    def test_devices_of_one_number_get_labels_that_differ(self):
        self.view(*(Process(number, (uuid,), host=host).start(0)
                    .flush(0, 100, [Work("compute", 1, 2)]).end(100).events
                    for number, uuid, host in [(1, "GPU-a", "x"), (2, "GPU-b", "x"), (3, "GPU-a", "y")]))
        self.assertEqual([total["device"]["label"] for total in self.totals],
                         ["GPU 0", "GPU 0 (pid 102)", "GPU 0 (y)"])


class Text(harness.TestCase):
    def setUp(self):
        super().setUp()
        works = [Work("compute", 0, 600), Work("h2d", 300, 700, 4 * 10**9), Work("compute", 1200, 3000)]
        self.trace = made_up.write(
            self.folder / "trace", clock(0, 5000),
            Process().start(0).flush(0, 3000, works).end(3000).events,
            Process(2, ("GPU-b",), "a\x1b[2J\nb\udcff", "far\x1b-" * 20).start(0).flush(0, 100).events)

    def text(self, width):
        return made_up.sink(self.trace, 'interval="1s",replay=true',
                            env={"COLUMNS": str(width), "TZ": "UTC-2"}).stdout

    def test_at_80_columns(self):
        lines = [line for line in self.text(80).splitlines() if " GPU 0  " in line]
        self.assertEqual(lines[0].split(), "03:00:00 GPU 0 60% 40% 30% 75% 10.0 - 100%".split())
        self.assertEqual([line.split()[3] for line in lines],
                         ["60%", "pending", "80%", "100%", "not", "not", "80%"])
        self.assertTrue(lines[2].endswith("was pending"))

    def test_fits_and_has_no_control_codes(self):
        for width in (40, 57, 80, 200):
            text = self.text(width)
            self.assertLessEqual(max(map(len, text.splitlines())), width)
            self.assertNotIn("\x1b", text)
            self.assertEqual("p2p GB/s" in text, width == 200)


if __name__ == "__main__":
    harness.main()
