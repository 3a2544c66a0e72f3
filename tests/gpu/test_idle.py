"""CUPTI comes and goes in a running program, on a real GPU, and harms nothing.

CUTIDE_TEST_SOAK sets the soak's cycles. CUTIDE_TEST_OTHER_CUDA adds a release to `Staying`, as
PROGRAM:LIBRARY: stayer.cu built with that toolkit, and its libcupti.
"""

import json
import os
import re
import select
import sys
import time
import unittest
from pathlib import Path

from support import bridge, harness, lttng
from support.recorder import RecordCase

STAYER = bridge.PROGRAMS / "stayer"
PRELOAD = bridge.PRELOAD["LD_PRELOAD"]
CYCLE = {"CUTIDE_DUTY_CYCLE": "20ms/350ms"}
LONGEST_MS = 100
# It detaches CUPTI between any two windows.
HASTY_BRIDGE = bridge.PROGRAMS / "libhasty-bridge.so"
# After some hundreds of cycles a process reaches the limit of CUPTI's leak.
LIFE_S = 20
PERIODS_MS = 59, 61, 67, 71, 79, 83
MIX = "launch copy replay recapture"
# A use of freed memory is then likely to crash: large blocks are unmapped, and others overwritten.
UNFORGIVING_MALLOC = {"MALLOC_MMAP_THRESHOLD_": "131072", "MALLOC_PERTURB_": "165"}
OTHER_CUDA = os.environ.get("CUTIDE_TEST_OTHER_CUDA")
RELEASES = [(STAYER, ""), *([OTHER_CUDA.split(":")] if OTHER_CUDA else [])]


def private_bytes(program):
    status = Path(f"/proc/{program.process.pid}/status").read_text()
    return 1024 * int(re.search(r"RssAnon:\s*(\d+)", status)[1])


class Case(RecordCase):
    def start(self, mode, env=None):
        program = bridge.Program(self, self.home, STAYER, *mode.split(), env=env)
        self.assertEqual(program.listen(), "ready")
        return program

    def await_line(self, program, limit_s=10):
        self.assertTrue(select.select([program.process.stdout], [], [], limit_s)[0], "it hangs")
        return program.listen()

    def finish(self, program, longest_ms=LONGEST_MS):
        if program.process.poll() is not None:
            self.fail(f"it ended early: {program.end()}")
        program.tell()
        result = json.loads(self.await_line(program))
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


class HeldBack(Case):
    """With half of its 256 MiB held back, the bridge makes no probe calls in an idle program."""

    # stayer's own: two that load the kernels, and the one that waits.
    OTHER_KERNELS = 3

    def record_idling(self, job):
        with self.home.session(self.trace, channel=("--blocking-timeout=inf",)):
            program = self.start(job, {"LTTNG_UST_ALLOW_BLOCKING": 1})
            time.sleep(2)
            self.assertGreater(private_bytes(program), 128 << 20)
            self.finish(program, longest_ms=10000)
        report = harness.report(self.trace)
        self.assertNotIn("another tool", " ".join(report["quality"]["notes"]))
        return report["devices"][0]["kernels"] - self.OTHER_KERNELS, report["quality"]

    def test_all_arrives_in_the_end(self):
        kernels, quality = self.record_idling("backlog")
        self.assertEqual(kernels, 800000)
        self.assertHas(quality, complete=True)

    def test_what_does_not_fit_is_counted(self):
        kernels, quality = self.record_idling("overflow")
        self.assertLess(kernels, 1600000)
        # The calls that launched the lost kernels are lost too, one for each thousand.
        self.assertIn(kernels + quality["lost_events"] - 1600000, range(1600))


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

    def test_a_detach_after_close_windows(self):
        program = self.start("launch copy", {"CUTIDE_DUTY_CYCLE": "100ms/250ms",
                                             **UNFORGIVING_MALLOC})
        with self.home.session(self.trace):
            time.sleep(0.6)
        time.sleep(1)
        self.assertEqual(self.finish(program), 1)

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
    def start_hasty(self, period_ms, *words, window_ms=30, **env):
        return bridge.Program(self, self.home, *words, env={
            "CUDA_INJECTION64_PATH": HASTY_BRIDGE,
            "CUTIDE_DUTY_CYCLE": f"{window_ms}ms/{period_ms}ms", **env})

    @unittest.skipUnless("CUTIDE_TEST_SOAK" in os.environ, "it takes two minutes")
    def test_the_leak_ends_below_its_limit(self):
        stayer = self.start_hasty(67, STAYER, *MIX.split(), 1000, window_ms=15)
        torch = self.start_hasty(67, sys.executable, Path(__file__).with_name("profiled.py"),
                                 window_ms=15)
        programs = {"stayer": stayer, "PyTorch": torch}
        self.assertEqual({program.listen() for program in programs.values()}, {"ready"})
        torch.ask("multiply")
        before = {name: private_bytes(program) for name, program in programs.items()}
        sizes = [before]
        with self.home.session(self.trace, "cutide:notice"), \
                self.home.session(self.folder / "ring", create=["--snapshot"]):
            while len(sizes) == 1 or any(sizes[-1][key] > sizes[-2][key] + 1e6 for key in before):
                end = time.monotonic() + 10
                while time.monotonic() < end:
                    torch.ask("multiply")
                    torch.ask("run")
                    time.sleep(0.005)
                sizes.append({name: private_bytes(program) for name, program in programs.items()})
                grown = {name: sizes[-1][name] - before[name] for name in programs}
                print("grown by", grown, file=sys.stderr)
                self.assertLess(max(grown.values()), 128e6)
            self.finish(stayer, longest_ms=2000)
        reasons = {notice["process"]: notice["text"].partition(": ")[2]
                   for notice in lttng.events(self.trace, "cutide:notice")
                   if "CUPTI stays attached" in notice["text"]}
        print(reasons, file=sys.stderr)
        self.assertEqual(len(reasons), len(programs))
        # Now and then one has had to stay earlier, for another reason.
        self.assertLessEqual(sum("reached the limit" not in text for text in reasons.values()), 1)

    def test_cycles_beside_threads_that_pass_no_gate(self):
        """CUPTI soon has to stay attached in these, so they are started anew."""
        cycles, end = 0, time.monotonic() + (60 if "CUTIDE_TEST_SOAK" in os.environ else 5)
        with self.home.session(self.trace, create=["--snapshot"]):
            while time.monotonic() < end:
                programs = [self.start_hasty(period_ms, STAYER, "launch", "queries", 1000,
                                             **UNFORGIVING_MALLOC) for period_ms in PERIODS_MS[:4]]
                self.assertEqual({program.listen() for program in programs}, {"ready"})
                time.sleep(4)
                for program in programs:
                    with self.subTest():
                        cycles += self.finish(program, longest_ms=2000)
        print("cycles:", cycles, file=sys.stderr)
        self.assertGreater(cycles, 0)

    def test_many_cycles(self):
        cycles = 0
        with self.home.session(self.trace, create=["--snapshot"]):
            while cycles < int(os.environ.get("CUTIDE_TEST_SOAK", 100)):
                programs = [self.start_hasty(period_ms, STAYER, *MIX.split(), 1000,
                                             **UNFORGIVING_MALLOC) for period_ms in PERIODS_MS]
                self.assertEqual({program.listen() for program in programs}, {"ready"})
                time.sleep(LIFE_S)
                before = cycles
                for program in programs:
                    # The processes take turns on the GPU, so a call may wait for the others.
                    with self.subTest():
                        cycles += self.finish(program, longest_ms=2000)
                print("cycles:", cycles, file=sys.stderr)
                self.assertGreater(cycles - before, LIFE_S)


class Staying(Case):
    """CUPTI stays attached for long, in each release, and so reuses its device buffers."""

    def start_all(self, kinds, **env):
        programs = [bridge.Program(self, self.home, stayer, *jobs.split(),
                                   env={"LD_PRELOAD": f"{preload} {library}".strip(), **env})
                    for stayer, library in RELEASES for preload, jobs in kinds]
        self.assertEqual({self.await_line(program, 20) for program in programs}, {"ready"})
        return programs

    def check_for(self, duration_s, programs):
        with self.home.session(self.trace, create=["--snapshot"]):
            time.sleep(duration_s)
            for program in programs:
                with self.subTest(program.process.args[-7:]):
                    size = private_bytes(program)
                    print("size:", size, file=sys.stderr)
                    self.assertEqual(self.finish(program, longest_ms=2000), 0)
                    # Behind a record that is never completed, up to 256 MiB of others pile up.
                    self.assertLess(size, 90e6)

    def test_a_late_session_beside_graphs_in_several_streams(self):
        self.check_for(10, self.start_all([(PRELOAD, "launch copy replay replay replay 50")]))

    def test_close_windows(self):
        programs = self.start_all([(PRELOAD, f"{MIX} 300"), (PRELOAD, f"{MIX} recapture 300"),
                                   (PRELOAD, "replay edit 300"), (PRELOAD, "launch copy 300"),
                                   ("", "replay 300")], CUTIDE_DUTY_CYCLE="10ms/29ms")
        self.check_for(90 if "CUTIDE_TEST_SOAK" in os.environ else 5, programs)

    def test_captures_beside_threads_in_hooks(self):
        """For the stacks of a graph's nodes, the bridge subscribes to CUPTI each time anew."""
        with self.home.session(self.trace, create=["--snapshot"]):
            programs = self.start_all([(PRELOAD, "instantiate launch queries"),
                                       (PRELOAD, "instantiate instantiate launch queries")],
                                      **UNFORGIVING_MALLOC)
            time.sleep(30 if "CUTIDE_TEST_SOAK" in os.environ else 5)
            for program in programs:
                with self.subTest(program.process.args[-5:]):
                    self.finish(program, longest_ms=2000)

    def test_windows_while_programs_start(self):
        """They then load their kernels, with a lock of the driver that CUPTI may need too."""
        with self.home.session(self.trace, create=["--snapshot"]):
            for _ in range(40 if "CUTIDE_TEST_SOAK" in os.environ else 5):
                for program in self.start_all(2 * [(PRELOAD, f"{MIX} 1000")],
                                              CUTIDE_DUTY_CYCLE="3ms/7ms"):
                    program.tell()
                    self.assertEqual(json.loads(self.await_line(program))["wrong"], 0)


if __name__ == "__main__":
    bridge.require_gpu()
    harness.main()
