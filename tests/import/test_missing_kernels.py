"""Launches are held against their work in imported traces too, file by file."""

from fixtures import annotation, call, kernel, kineto
from support import harness


def steps(first, dropped=()):
    """Ten steps of 1 ms, each with one kernel. Steps and correlation ids count on from `first`."""
    for number in range(first, first + 10):
        start = 1000 * number
        yield annotation(f"ProfilerStep#{number}", start, 1000)
        yield call(start, 5, 2 * number)
        yield call(start + 6, 988, 2 * number + 1, "cudaStreamSynchronize")
        if number - first not in dropped:
            yield kernel(start + 10, 980, correlation=2 * number)


class MissingKernels(harness.TestCase):
    def test_dropped_records(self):
        for dropped in (), range(2, 8), range(10):
            report = harness.report(kineto(self.folder / "trace.json", list(steps(1, dropped))))
            self.assertHas(report["quality"], launches_without_work=len(dropped),
                           complete=not dropped)

    def test_each_cycle_has_an_end_of_its_own(self):
        """The later cycle's work proves nothing of what was queued when the earlier one ended."""
        for early, late in "ab", "ba":
            queued = [call(11000, 5, 30), call(11010, 5, 31)]
            kineto(self.folder / f"{early}.json", [*steps(1, [3]), *queued])
            kineto(self.folder / f"{late}.json", list(steps(100, [0, 9])))
            report = harness.report(self.folder)
            self.assertEqual(len(report["processes"]), 1)
            self.assertEqual(report["quality"]["launches_without_work"], 3)
            self.assertEqual(report["devices"][0]["unaccounted_ns"], 1010_000)


if __name__ == "__main__":
    harness.main()
