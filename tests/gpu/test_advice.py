"""On a real GPU, advice predicts from a slow program's trace how long the fixed program takes.

Calibrates, and for each pair records the slow variant, takes the top advice, and runs the fast
variant with the number of streams advised. Times are the programs' own, by the host's clock.
Traces are kept in the folder named by CUTIDE_TEST_KEEP, and those already there are not recorded
again, so that a machine without a GPU can judge them.
"""

import collections
import importlib.util
import os
import statistics
import sys
from pathlib import Path

from support import harness, lttng

WORKLOADS = harness.BUILD / "bin" / "cutide-workloads"
KEEP = os.environ.get("CUTIDE_TEST_KEEP")

# `command` takes the variant and the number of streams advised, if any.
Pair = collections.namedtuple("Pair", "name rule slow fast command unseen", defaults=[False])
Result = collections.namedtuple(
    "Result", "pair slow_ns replay_error top predicted_ns fast_ns error repeated")


def workload(rule, name, slow, fast, size, repeats):
    def command(variant, streams):
        return [WORKLOADS, name, "--json", f"--variant={variant}", f"--size={size}",
                f"--repeats={repeats}", *([f"--streams={streams}"] if streams else [])]
    return Pair(f"{name} {slow} {size}", rule, slow, fast, command)


def pytorch(rule, name, unseen=False):
    script = Path(__file__).with_name("advice_pairs.py")
    return Pair(f"PyTorch {name}", rule, "slow", "fast",
                lambda variant, _: [sys.executable, script, name, variant], unseen)


PAIRS = [
    workload("pin-host-memory", "vector-add", "pageable", "pinned", "8M", 20),
    workload("pin-host-memory", "vector-add", "pageable", "pinned", "128M", 3),
    workload("pin-host-memory", "async-pageable", "pageable", "pinned", "128M", 3),
    workload("pipeline-copies", "pipeline", "serial", "depth-first", "16M", 20),
    workload("pipeline-copies", "pipeline", "serial", "depth-first", "128M", 5),
    workload("pipeline-copies", "vector-add", "pinned", "pipelined", "64M", 10),
    workload("batch-small-copies", "small-copies", "many", "one", "1M", 50),
    workload("batch-small-copies", "small-copies", "many", "one", "16M", 50),
    workload("remove-sync", "stream-events", "device-sync", "events", "128M", 1),
    workload("leave-default-stream", "default-stream", "blocking", "non-blocking", "128M", 5),
    workload("use-graphs", "graph", "launches", "graph", "16K", 200),
    workload("prefetch-managed", "unified-memory", "on-demand", "prefetch", "32M", 5),
    workload("reuse-allocations", "memory-pool", "malloc", "pool", "32M", 100),
    workload("overlap-cpu-gpu", "cpu-and-gpu", "joined", "async", "128M", 5),
    pytorch("feed-the-gpu", "loader"),
    pytorch("pin-host-memory", "pinned_batches"),
]


def show(result):
    print(f"| {result.pair.name}{' †' * result.pair.unseen} | {result.slow_ns / 1e6:.2f} "
          f"| {result.replay_error:+.1%} | `{result.top}` | {result.predicted_ns / 1e6:.2f} "
          f"| {result.fast_ns / 1e6:.2f} | {result.error:+.1%} "
          f"| {'told again' if result.repeated else ''}"
          f"{'' if result.top == result.pair.rule else f' wanted `{result.pair.rule}`'} |", flush=True)


class Predictions(harness.TestCase):
    def run_variant(self, pair, variant, streams=None):
        """Returns the program's own time, and the report of its trace."""
        trace = self.kept / f"{pair.name} {variant}".replace(" ", "_")
        output = trace.with_suffix(".json")
        if not output.exists():
            output.write_text(lttng.shared_daemon().run(
                harness.CUTIDE, "record", "-o", trace, "--", *pair.command(variant, streams),
                env=self.environment).stdout, encoding="utf-8")
        printed = harness.parse_json(output.read_text(encoding="utf-8"))
        selection = [] if printed.get("whole_run") else [f"--range={variant}"]
        return printed["wall_ns"], harness.report(trace, *selection)

    def judge(self, pair):
        slow_ns, slow = self.run_variant(pair, pair.slow)
        top = (slow["advice"] or [{"rule": None, "predicted_ns": slow_ns, "streams": None}])[0]
        streams = top["streams"] if top["rule"] == pair.rule else None
        fast_ns, fast = self.run_variant(pair, pair.fast, streams)
        result = Result(pair, slow_ns, slow["replay"]["replayed_ns"] / slow_ns - 1, top["rule"],
                        top["predicted_ns"], fast_ns, top["predicted_ns"] / fast_ns - 1,
                        pair.rule in [row["rule"] for row in fast["advice"]])
        show(result)
        return result

    def test_predictions(self):
        self.kept = Path(KEEP or self.folder) / "advice"
        self.environment = {"CUTIDE_CALIBRATION": str(self.kept / "calibration")}
        if not (self.kept / "calibration").exists():
            print(harness.cutide("calibrate", env=self.environment).stdout)
        print("| Pair | Slow, ms | Replay | Top advice | Predicted, ms | Fast, ms | Error | Miss |\n"
              "|---|--:|--:|---|--:|--:|--:|---|")
        results = []
        for pair in PAIRS:
            with self.subTest(pair.name):
                if "PyTorch" in pair.name and not (RECORDED or importlib.util.find_spec("torch")):
                    self.skipTest("PyTorch is not installed")
                results.append(self.judge(pair))

        errors = [abs(result.error) for result in results]
        print(f"{len(results)} pairs: median error {statistics.median(errors):.1%}, worst "
              f"{max(errors):.1%}")
        misses = {
            "replay off by over 2%": [r.pair.name for r in results if abs(r.replay_error) > 0.02],
            "prediction off by over 25%": [r.pair.name for r in results if abs(r.error) > 0.25],
            "wrong top advice": [r.pair.name for r in results if r.top != r.pair.rule],
            "told to make the fix it has": [r.pair.name for r in results if r.repeated],
        }
        self.assertEqual({miss: names for miss, names in misses.items() if names}, {})
        self.assertLessEqual(statistics.median(errors), 0.10)


RECORDED = bool(KEEP) and (Path(KEEP) / "advice" / "calibration").exists()

if __name__ == "__main__":
    if not RECORDED:
        if not WORKLOADS.exists():
            harness.skip_all("cutide-workloads was not built")
        probe = harness.run(WORKLOADS, "first-program", status=None)
        if probe.returncode == harness.SKIPPED:
            harness.skip_all(f"no GPU: {probe.stdout.strip().splitlines()[-1].strip()}")
    harness.main()
