"""The GPU benchmark's machinery, which needs no GPU. No speed is asserted."""

import contextlib
import io
import re
import sys
from types import SimpleNamespace

from support import harness

BENCHMARKS = harness.SOURCE / "tests" / "benchmarks"
sys.path.insert(0, str(BENCHMARKS))

from overhead import contests, tools, turns, verdicts


def contender(*processes):
    made = turns.Contender("made up", None, [], 1)
    made.runners = [SimpleNamespace(times_ns=times_ns) for times_ns in processes]
    return made


def verdict(*contenders):
    with contextlib.redirect_stdout(io.StringIO()) as printed:
        verdicts.judge("it", contests.share_of_added, contenders, 0.5, "{:.0%}")
    return printed.getvalue()


class Benchmark(harness.TestCase):
    def test_annotations_are_all_measured_and_judged(self):
        printed = harness.run(sys.executable, BENCHMARKS / "gpu.py", "annotations",
                              "--processes=1", "--rounds=2").stdout
        self.assertEqual(len(re.findall(r"^(holds|MISSED) ", printed, re.M)), 6, printed)

    def test_verdicts(self):
        untraced, slow, fast = contender([10, 10]), contender([50, 50]), contender([30, 30])
        self.assertRegex(verdict(contender([14, 18]), untraced, slow, fast),
                         r"^holds +it: 30% \(90% interval 20% to 40%\)")
        self.assertRegex(verdict(contender([22, 22]), untraced, slow, fast), r"^MISSED +it: 60%")
        self.assertIn("20% to 60%, across the target",
                      verdict(contender([14, 14], [22, 22]), untraced, slow, fast))
        self.assertEqual(verdict(untraced, untraced, None), "not measured: it\n")

    def test_a_tool_that_traced_nothing_gets_no_figure(self):
        program = [contests.ANNOTATION_LOOPS, "mark", "on"]
        idle = turns.Contender("cutide", tools.Cutide(), program, 10)
        with contextlib.ExitStack() as cleanup:
            runner = turns.Runner(self.folder, idle.tool.command(self.folder, program, cleanup))
            cleanup.callback(runner.stop)
            idle.runners.append(runner)
            runner.wait_until_ready()
            turns.race([idle], 2)
            runner.release()
            idle.attempt(idle.tool.check, 20)
        self.assertEqual(len(idle.times_ns()), 2)
        self.assertIn("it traced 0 launches", idle.failure)
        self.assertEqual(verdict(idle, idle, idle), "not measured: it\n")


if __name__ == "__main__":
    harness.main()
