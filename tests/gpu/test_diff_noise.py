"""On a real GPU, identical runs pass `cutide diff --fail-above 5`, and 10% more work does not.

Reports and comparisons are kept in the folder named by CUTIDE_TEST_KEEP, if it is set.
"""

import collections
import itertools
import os
import shutil
import time
from pathlib import Path

from support import harness, lttng
from support.diffs import REGRESSION

WORKLOADS = harness.BUILD / "bin" / "cutide-workloads"
# Eight kernels in each repeat, between two set-up copies.
WORKLOAD = [WORKLOADS, "concurrent-kernels", "--variant=one-stream"]
REPEATS = 10
PAIRS = 10
RECORDING_S = 18


class DiffNoise(harness.TestCase):
    def record(self, name, repeats):
        trace, report = self.folder / name, self.kept / f"{name}.json"
        lttng.shared_daemon().run(harness.CUTIDE, "record", "-o", trace, "--", *WORKLOAD,
                                  f"--repeats={repeats}")
        harness.cutide("report", trace, "--format=json", "-o", report)
        return report

    def gate(self, before, after):
        done = harness.cutide("diff", "--fail-above=5", "--format=json", before, after, status=None)
        self.assertIn(done.returncode, (0, REGRESSION), done.stderr)
        found = harness.parse_json(done.stdout)
        self.assertEqual(done.returncode == REGRESSION, found["diff"]["gate"] == "regression")
        return found

    def summarise(self, name, comparisons):
        """Prints what the comparisons found, and returns how many raised an alarm."""
        words = collections.Counter(found["diff"]["gate"] for found in comparisons)
        print(f"{name}: {dict(words)}")
        for table, figure in ("overlap", "busy"), ("time", "wall"):
            changes = [row["change_percent"] for found in comparisons for row in found[table]
                       if row["name"] == figure]
            print(f"  {figure} changed by {min(changes):+.2f}% to {max(changes):+.2f}%")
        return words["regression"]

    def test_identical_runs_pass_and_more_work_fails(self):
        self.kept = Path(os.environ.get("CUTIDE_TEST_KEEP") or self.folder) / "diff-noise"
        self.kept.mkdir(parents=True, exist_ok=True)
        deadline = time.monotonic() + RECORDING_S
        slower = self.record("slower", REPEATS + REPEATS // 10)
        # Ten pairs need eleven runs, and twenty if no two pairs are to share one.
        same = []
        while len(same) <= PAIRS or (len(same) < 2 * PAIRS and time.monotonic() < deadline):
            same.append(self.record(f"same-{len(same)}", REPEATS))

        false_alarms = self.summarise(
            f"all ordered pairs of {len(same)} identical runs",
            [self.gate(*pair) for pair in itertools.permutations(same, 2)])
        caught = self.summarise("each against 10% more work",
                                [self.gate(run, slower) for run in same])
        for name in "same-0", "slower":
            shutil.copytree(self.folder / name, self.kept / name, dirs_exist_ok=True)
        text = harness.cutide("diff", "--fail-above=5", "same-0", "slower", cwd=self.kept,
                              status=None)
        (self.kept / "slower.txt").write_text(text.stdout, encoding="utf-8")
        self.assertEqual((false_alarms, caught, text.returncode), (0, len(same), REGRESSION))


if __name__ == "__main__":
    if not WORKLOADS.exists():
        harness.skip_all("cutide-workloads was not built")
    probe = harness.run(*WORKLOAD, status=None)
    if probe.returncode == harness.SKIPPED:
        harness.skip_all(f"no GPU: {probe.stdout.strip().splitlines()[-1].strip()}")
    harness.main()
