"""LTTng's counter of discarded events, which can step back for a packet."""

import os
import shutil
import subprocess

from support import bridge, harness, lttng

COUNTER = slice(72, 80)


class StepsBack(harness.TestCase):
    def record(self, name, *counters):
        """A real trace, whose busy stream has those values from its second packet on."""
        trace, daemon = self.folder / name, lttng.shared_daemon()
        with daemon.session(trace, channel=["--subbuf-size=16K", "--num-subbuf=64"]):
            daemon.run("taskset", "-c", min(os.sched_getaffinity(0)), bridge.DOUBLE_HOST, "graph",
                       1000, 1, env=bridge.ENVIRONMENT)
        stream = max(trace.rglob("gpu_*[0-9]"), key=lambda path: path.stat().st_size)
        packets = lttng.packets(stream)
        self.assertGreater(len(packets), len(counters) + 1)
        for number, packet in enumerate(packets[1:]):
            packet[COUNTER] = counters[min(number, len(counters) - 1)].to_bytes(8, "little")
        stream.write_bytes(b"".join(packets))
        shutil.rmtree(stream.parent / "index")
        return trace

    def lost(self, trace):
        return harness.report(trace)["quality"]["lost_events"]

    def test_the_highest_value_counts_in_every_view(self):
        for counters, lost in ((100, 0, 100, 123), 123), ((50, 20, 30, 70), 70), ((9, 0), 9):
            with self.subTest(counters):
                trace = self.record(str(lost), *counters)
                self.assertEqual(self.lost(trace), lost)
                lines = harness.cutide("top", "--format=json", trace).stdout.splitlines()
                self.assertEqual(harness.parse_json(lines[-1])["lost_events"], lost)

                drawn, perfetto = trace.with_suffix(".ctf"), trace.with_suffix(".pftrace")
                harness.cutide("timeline", trace, "-o", drawn)
                harness.cutide("timeline", trace, "-f", "perfetto", "-o", perfetto)
                self.assertEqual(self.lost(drawn), lost)
                self.assertIn(f"events lost: {lost}".encode(), perfetto.read_bytes())
                stock = harness.run("babeltrace2", drawn, stderr=subprocess.STDOUT).stdout
                self.assertIn(f'"events lost: {lost}"', stock)
                self.assertNotRegex(stock, r"discarded \d{4}")

    def test_in_stock_babeltrace(self):
        if lttng.release("babeltrace2") >= (2, 1):
            self.skipTest("it does not tell a component of a step back")
        trace = self.record("trace", 100, 0, 100, 123)
        for options in "interval=1000000000", "interval=1000000000,replay=true":
            lines = harness.babeltrace2(trace, "-c", "sink.cutide.report", "-p",
                                        f"format=json,{options}").stdout.splitlines()
            self.assertEqual(harness.parse_json(lines[-1])["lost_events"], 123)

    def test_each_stream_has_its_own(self):
        self.record("a", 9, 0)
        self.record("b", 5, 6)
        self.assertEqual(self.lost(self.folder), 15)


if __name__ == "__main__":
    bridge.require_bridge()
    harness.main()
