"""What a CUDA call costs in instructions, on a real GPU, as sessions come and go."""

import json
import sys
import time

from support import bridge, harness, lttng

STEPPER = bridge.PROGRAMS / "stepper"
LEVELS = {"full": "cutide*", "gpu": ",".join(bridge.WORK)}
# For the bridge to notice a change of session and load CUPTI.
SWITCH_S = 1.0


class Cost(harness.TestCase):
    def setUp(self):
        super().setUp()
        self.daemon = lttng.shared_daemon()

    def start(self, *prefix):
        program = bridge.Program(self, self.daemon, *prefix, STEPPER)
        self.assertEqual(program.listen(), "cudaSuccess")
        return program

    def count(self, program, state):
        """For a launch and for three queries: all instructions, and those in CUPTI."""
        time.sleep(SWITCH_S)
        counts = json.loads(program.ask())
        print(f"{state:<44}{counts}", file=sys.stderr)
        return counts["launch"], counts["queries"]

    def test_with_no_session_calls_cost_what_they_do_untraced(self):
        launch, queries = self.count(self.start("env", "-u", "CUDA_INJECTION64_PATH"), "untraced")
        loaded_launch, loaded_queries = self.count(self.start(), "no session")
        self.assertAlmostEqual(loaded_launch[0], launch[0], delta=launch[0] / 100)
        self.assertEqual(loaded_queries, queries)

    def test_queries_never_enter_cupti(self):
        for first in LEVELS:
            with self.daemon.session(self.folder / first, LEVELS[first]):
                program = self.start()
                launch, queries = self.count(program, f"{first}, from the start")
                self.assertGreater(launch[1], 0)
                self.assertEqual(queries[1], 0)
            self.check_stopped(program, launch)
            for level, events in LEVELS.items():
                with self.daemon.session(self.folder / f"{first}-{level}", events):
                    launch, queries = self.count(program, f"{level}, attached")
                    self.assertEqual(queries[1], 0)
                self.check_stopped(program, launch)

    def check_stopped(self, program, traced_launch):
        launch, queries = self.count(program, "  after it")
        self.assertLess(launch[1], traced_launch[1])
        self.assertEqual(queries[1], 0)


if __name__ == "__main__":
    bridge.require_gpu()
    if not STEPPER.exists():
        harness.skip_all("instructions are counted on x86-64 only")
    harness.main()
