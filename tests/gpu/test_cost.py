"""What a CUDA call costs in instructions, on a real GPU, as sessions come and go."""

import json
import sys
import time

from support import bridge, harness, lttng

STEPPER = bridge.PROGRAMS / "stepper"
LEVELS = {"full": "cutide*", "gpu": bridge.GPU_LEVEL}
# For the bridge to notice a change of session and load CUPTI.
SWITCH_S = 1.5
UNTRACED = "env", "-u", "CUDA_INJECTION64_PATH", "-u", "LD_PRELOAD"


class Cost(harness.TestCase):
    def setUp(self):
        super().setUp()
        self.daemon = lttng.shared_daemon()

    def start(self, *prefix):
        program = bridge.Program(self, self.daemon, *prefix, STEPPER)
        self.assertEqual(program.listen(), "cudaSuccess")
        return program

    def count(self, program, state):
        """For a launch and for two queries: all instructions, and those in CUPTI."""
        time.sleep(SWITCH_S)
        counts = json.loads(program.ask())
        print(f"{state:<44}{counts}", file=sys.stderr)
        return counts["launch"], counts["queries"]

    def test_with_no_session_calls_cost_what_they_do_untraced(self):
        launch, queries = self.count(self.start(*UNTRACED), "untraced")
        loaded_launch, loaded_queries = self.count(self.start(), "no session")
        # The gate's fast path.
        self.assertAlmostEqual(loaded_launch[0], launch[0], delta=60)
        self.assertEqual(loaded_queries, queries)
        self.count(self.start("env", "-u", "LD_PRELOAD"), "no session and no gate")

    def test_queries_do_not_enter_cupti_in_a_program_that_is_traced_from_its_start(self):
        for level, events in LEVELS.items():
            with self.daemon.session(self.folder / level, events):
                program = self.start()
                traced, queries = self.count(program, f"{level}, from the start")
                self.assertEqual(queries[1], 0)
            stopped, queries = self.count(program, "  after it")
            self.assertLess(stopped[1], traced[1])
            self.assertEqual(queries[1], 0)

    def test_calls_do_not_enter_cupti_after_a_later_session(self):
        for level, events in LEVELS.items():
            program = self.start()
            with self.daemon.session(self.folder / level, events):
                traced, during = self.count(program, f"{level}, attached")
            stopped, after = self.count(program, "  after it")
            self.assertGreater(traced[1], 0)
            self.assertEqual((stopped[1], after[1]), (0, 0))
            if level == "gpu":
                self.assertEqual(during[1], 0)


if __name__ == "__main__":
    bridge.require_gpu()
    if not STEPPER.exists():
        harness.skip_all("instructions are counted on x86-64 only")
    harness.main()
