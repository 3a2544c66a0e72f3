"""CUPTI comes and goes in a running program, on a real GPU, and harms nothing.

CUTIDE_TEST_SOAK sets the soak's cycles. CUTIDE_TEST_CUPTI lists further libcupti files for it,
with colons between them.
"""

import json
import os
import sys
import time

from support import bridge, harness, lttng
from support.recorder import RecordCase

STAYER = bridge.PROGRAMS / "stayer"
CYCLE = {"CUTIDE_DUTY_CYCLE": "20ms/350ms"}
LONGEST_MS = 100
# It detaches CUPTI between any two windows.
HASTY_BRIDGE = bridge.PROGRAMS / "libhasty-bridge.so"
# After some hundreds of cycles a process reaches the limit of CUPTI's leak.
LIFE_S = 20
MIX = "launch copy replay recapture"


class Case(RecordCase):
    def start_many(self, mode, settings):
        programs = [bridge.Program(self, self.home, STAYER, *mode.split(), env=env)
                    for env in settings]
        self.assertEqual({program.listen() for program in programs}, {"ready"})
        return programs

    def start(self, mode, env=None):
        return self.start_many(mode, [env])[0]

    def finish(self, program, longest_ms=LONGEST_MS):
        result = json.loads(program.ask())
        print(self.id().rpartition(".")[2], result, file=sys.stderr)
        self.assertEqual(program.end(), (0, ""))
        self.assertEqual(result["wrong"], 0)
        self.assertGreater(result["rounds"], 0)
        self.assertLess(result["longest_ms"], longest_ms)
        self.assertLess(result["grown_kib"] * 1024, 128e6)
        return result["finalizations"]

    def attach(self, program, duration="500ms"):
        self.trace = self.folder / str(time.monotonic_ns())
        self.home.run(harness.CUTIDE, "record", "-o", self.trace, "--pid", program.process.pid,
                      "--duration", duration)
        time.sleep(0.5)
        return harness.report(self.trace)

    def cycle(self, mode, duration_s, longest_ms=LONGEST_MS, **session):
        program = self.start(mode, CYCLE)
        with self.home.session(self.trace, **session):
            time.sleep(duration_s)
            return self.finish(program, longest_ms)

    def check_traced(self, report):
        self.assertHas(report["quality"], complete=True, before_call=0)
        (device,) = report["devices"]
        self.assertGreater(device["kernels"], 100)
        # A launch under way as tracing begins or ends may lack its call.
        self.assertLess(report["quality"]["without_call"], device["kernels"] / 20)


class Waiting(Case):
    def test_attaching_beside_a_resident_kernel(self):
        program = self.start("resident")
        quality = self.attach(program)["quality"]
        self.assertEqual(self.finish(program), 0)
        self.assertIn("not traced", quality["verdict"])
        self.assertIn("did not become idle", " ".join(quality["notes"]))

    def test_windows_beside_a_resident_kernel(self):
        self.assertEqual(self.cycle("resident", 1.5), 0)

    def test_the_end_of_a_session_beside_a_resident_kernel(self):
        with self.home.session(self.trace, bridge.GPU_LEVEL):
            program = self.start("resident")
        time.sleep(1)
        self.finish(program)

    def test_attaching_beside_a_resident_kernel_without_the_gate(self):
        program = self.start("resident", {"LD_PRELOAD": ""})
        with self.home.session(self.trace):
            time.sleep(1)
            self.finish(program)
        self.assertGreater(len(lttng.events(self.trace, "cutide:copy")), 100)

    def test_attaching_to_handshakes(self):
        program = self.start("handshakes")
        for _ in range(2):
            self.check_traced(self.attach(program))
        self.assertEqual(self.finish(program), 2)

    def test_windows_in_handshakes(self):
        self.assertGreaterEqual(self.cycle("handshakes", 3), 6)
        self.check_traced(harness.report(self.trace))

    def test_attaching_to_handshakes_with_unified_memory(self):
        program = self.start("managed")
        self.check_traced(self.attach(program))
        time.sleep(5.5)
        self.assertEqual(self.finish(program), 1)


class Busy(Case):
    def test_attaching_to_a_program_that_never_waits_for_the_gpu(self):
        program = self.start("queue")
        time.sleep(0.5)
        self.check_traced(self.attach(program, "2s"))
        self.finish(program)

    def test_windows_beside_threads_and_graphs(self):
        self.assertGreaterEqual(self.cycle(MIX, 3), 5)
        self.check_traced(harness.report(self.trace))
        kernels = lttng.events(self.trace, "cutide:kernel")
        ids = [kernel["correlation"] for kernel in kernels if not kernel["graph"]]
        self.assertEqual(len(set(ids)), len(ids))
        last_ns = max(kernel["start_ns"] for kernel in kernels)
        self.assertTrue(any(kernel["graph"] for kernel in kernels
                            if kernel["start_ns"] > last_ns - 10**9))

    def test_a_graph_from_a_session_still_runs_after_it(self):
        with self.home.session(self.trace, bridge.GPU_LEVEL):
            program = self.start("replay")
        time.sleep(1)
        self.assertEqual(self.finish(program), 1)

    def test_windows_as_contexts_come_and_go(self):
        for mode in "launch contexts", "resets":
            # Making a context takes that long by itself.
            self.cycle(mode, 4, longest_ms=2000, create=["--snapshot"])


class Soak(Case):
    def test_many_cycles(self):
        wanted = int(os.environ.get("CUTIDE_TEST_SOAK", 100))
        libraries = ["", *filter(None, os.environ.get("CUTIDE_TEST_CUPTI", "").split(":"))]
        counts = dict.fromkeys(libraries, 0)
        with self.home.session(self.trace, create=["--snapshot"]):
            while sum(counts.values()) < wanted:
                programs = self.start_many(f"{MIX} 1000", [
                    {"CUDA_INJECTION64_PATH": HASTY_BRIDGE, "CUTIDE_DUTY_CYCLE": cycle,
                     "LD_PRELOAD": f"{bridge.PRELOAD['LD_PRELOAD']} {library}"}
                    for library in libraries for cycle in ("30ms/60ms", "30ms/67ms")])
                time.sleep(LIFE_S)
                for number, program in enumerate(programs):
                    # The processes take turns on the GPU, so a call may wait for the others.
                    cycles = self.finish(program, longest_ms=2000)
                    self.assertGreater(cycles, LIFE_S)
                    counts[libraries[number // 2]] += cycles
                print("cycles:", counts, file=sys.stderr)


if __name__ == "__main__":
    bridge.require_gpu()
    harness.main()
