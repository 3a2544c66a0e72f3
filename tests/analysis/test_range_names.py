"""--range takes the names that the report prints, and globs. Outlier steps are told truly."""

from support import harness
from support.ctf import call, kernel, whole_range, write_trace

MS = 10**6


def launching(*ranges, kind="range"):
    """Each (name, length, kernel's length) in turn, in ms."""
    events, now = [], MS
    for correlation, (name, ms, gpu_ms) in enumerate(ranges, 1):
        events += [whole_range(name, now, now + ms * MS, kind=kind),
                   call("cudaLaunchKernel", now + 10, now + 20, correlation),
                   kernel(now + 100, now + 100 + gpu_ms * MS, correlation=correlation)]
        now += ms * MS
    return events


class RangeNames(harness.TestCase):
    def test_names_and_globs(self):
        trace = write_trace(self.folder / "t", launching(
            ("ProfilerStep#1", 999, 1), ("ProfilerStep#2", 999, 2), ("conv", 999, 4),
            ("conv1", 999, 8), ("a*", 999, 16), ("ab", 999, 32), ("two\nlines", 999, 64),
            ("a name that is cut short", 999, 128)))
        for wanted, ms in [("ProfilerStep", 3), ("ProfilerStep#2", 2), ("Prof*", 3), ("conv", 4),
                           ("conv*", 12), ("conv?", 8), ("a*", 16), (r"two\nlines", 64),
                           ("a name that…", 128), ("*", 255)]:
            with self.subTest(wanted):
                [device] = harness.report(trace, f"--range={wanted}")["devices"]
                self.assertEqual(device["compute_ns"], ms * MS)
        self.assertIn("no range named `x*`",
                      harness.cutide("report", trace, "--range=x*", status=1).stderr)

    def test_an_outlier_is_unusual_in_the_right_way(self):
        def finding(name, last):
            steps = [(f"s#{i}", 10, 5) for i in range(4)] + [("s#4", *last)]
            found = harness.report(write_trace(self.folder / name, launching(*steps, kind="step")))
            [text] = (row["text"] for row in found["findings"] if row["finding"] == "outlier-steps")
            return text
        text = finding("gpu", (9, 8))
        self.assertIn("has an unusually high GPU time", text)
        self.assertRegex(text, r"busy for 8.00 ms, against a median of 5.0\d ms")
        self.assertNotIn("long", text)
        self.assertIn("is unusually long. Number 5 (s#4) took 30.0 ms", finding("time", (30, 5)))


if __name__ == "__main__":
    harness.main()
