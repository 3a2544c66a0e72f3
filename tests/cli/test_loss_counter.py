"""LTTng's counter of discarded events, which can step back for a packet."""

import subprocess

from support import harness
from support.ctf import discarded, kernel, write_trace

MS = 1_000_000


class StepsBack(harness.TestCase):
    def write(self, *changes):
        events = [kernel(0, MS)]
        for number, change in enumerate(changes, 1):
            events += [discarded(change), kernel(2 * number * MS, (2 * number + 1) * MS)]
        return write_trace(self.folder / "_".join(map(str, changes)), events)

    def lost(self, trace):
        return harness.report(trace)["quality"]["lost_events"]

    def test_the_highest_value_counts_in_every_view(self):
        for changes, lost in ((100, -100, 100, 23), 123), ((50, -30, 10, 40), 70), ((9, -9), 9):
            with self.subTest(changes):
                trace = self.write(*changes)
                self.assertEqual(self.lost(trace), lost)
                for options in "interval=1000000000", "interval=1000000000,replay=true":
                    lines = harness.babeltrace2(trace, "-c", "sink.cutide.report", "-p",
                                                f"format=json,{options}").stdout.splitlines()
                    self.assertEqual(harness.parse_json(lines[-1])["lost_events"], lost)

                drawn, perfetto = trace.with_suffix(".ctf"), trace.with_suffix(".pftrace")
                harness.cutide("timeline", trace, "-o", drawn)
                harness.cutide("timeline", trace, "-f", "perfetto", "-o", perfetto)
                self.assertEqual(self.lost(drawn), lost)
                self.assertIn(f"events lost: {lost}".encode(), perfetto.read_bytes())
                stock = harness.run("babeltrace2", drawn, stderr=subprocess.STDOUT).stdout
                self.assertIn(f'"events lost: {lost}"', stock)
                self.assertNotRegex(stock, r"discarded \d{4}")

    def test_each_stream_has_its_own(self):
        self.write(9, -9)
        self.write(5, 1)
        self.assertEqual(self.lost(self.folder), 15)


if __name__ == "__main__":
    harness.main()
