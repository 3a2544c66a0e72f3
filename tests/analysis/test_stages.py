"""The program behind the benchmark `stages` does the work that it is timed for."""

from support import harness

TRACE = harness.TRACES / "pipeline"


def count(stage):
    metadata, = TRACE.rglob("metadata")
    return int(harness.run(harness.BUILD / "tests" / "report-stages", stage,
                           metadata.parent).stdout)


class Stages(harness.TestCase):
    def test_each_stage_goes_through_the_whole_trace(self):
        lines = harness.babeltrace2(TRACE).stdout.splitlines()
        self.assertGreater(count("read"), len(lines))
        self.assertEqual(count("fetch"), len(lines))
        calls_and_work = sum(f" cutide:{name}: " in line
                             for line in lines for name in ("call", "kernel", "copy"))
        self.assertGreater(calls_and_work, 0)
        self.assertIn(count("order"), range(calls_and_work, len(lines)))


if __name__ == "__main__":
    harness.main()
