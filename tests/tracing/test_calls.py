"""Which calls a trace holds: waits by polling, host functions, and all that CUDA's headers name."""

import re
import unittest
from fnmatch import fnmatchcase
from pathlib import Path

from support import bridge, harness

MS = 10**6
LOOP = "cudaStreamQuery loop"


def cache_entry(name):
    cache = (harness.BUILD / "CMakeCache.txt").read_text()
    return re.search(rf"^{name}:\w+=(.*)$", cache, re.MULTILINE)[1]


def installed_calls():
    """The symbols of each API for which CUPTI has a number, as in cuMemcpyHtoDAsync_v2_ptsz."""
    folder = Path(cache_entry("CUTIDE_CUPTI_INCLUDE_DIR"))
    return {api: set(re.findall(r"_TRACE_CBID__*(cu\w+)",
                                (folder / f"cupti_{api}_cbid.h").read_text()))
            for api in ("driver", "runtime")}


def stem(symbol):
    return re.sub("^cu(da)?", "", symbol).partition("_")[0]


def matches(name, patterns):
    return any(fnmatchcase(name, pattern) for pattern in patterns)


class Headers(unittest.TestCase):
    def setUp(self):
        self.calls = installed_calls()
        self.stems = {stem(symbol) for symbols in self.calls.values() for symbol in symbols}
        source = (harness.SOURCE / "tracepoints" / "cupti" / "traced_calls.h").read_text()
        self.traced = re.findall(r'"([\w*]+)",', source)

    def test_each_call_is_traced_or_listed_as_harmless(self):
        listed = Path(__file__).with_name("harmless_calls.txt").read_text()
        harmless = re.sub("#.*", "", listed).split()
        self.assertGreater(len(self.stems), 400)
        self.assertEqual(sorted(name for name in self.stems
                                if not matches(name, self.traced + harmless)), [],
                         "add these to traced_calls.h, or to harmless_calls.txt")

    def test_what_holds_a_stream_or_the_host_is_traced(self):
        for name in ("StreamQuery EventQuery LaunchHostFunc StreamAddCallback CtxRecordEvent "
                     "CtxWaitEvent GreenCtxRecordEvent GreenCtxWaitEvent StreamBatchMemOp "
                     "LibraryLoadData LibraryLoadFromFile GraphExecUpdate StreamAttachMemAsync "
                     "WaitExternalSemaphoresAsync SignalExternalSemaphoresAsync "
                     "MemBatchDecompressAsync").split():
            self.assertTrue(matches(name, self.traced), name)

    def test_each_call_that_could_undo_an_idle_moment_is_gated(self):
        must = ["Launch*", "GraphLaunch", "Memcpy*", "Memset*", "StreamWait*", "*CtxWait*", "Wait*",
                "StreamAddCallback", "StreamBatchMemOp", "StreamBegin*", "StreamEnd*", "CtxCreate",
                "CtxDestroy", "DevicePrimaryCtxRe*", "GetProcAddress",
                # These may load a kernel.
                "Library[ELU]*", "LibraryGet[GMU]*", "LibraryGetKernel", "Module[ELU]*",
                "ModuleGetFunction", "ModuleGetGlobal", "Kernel?et[ACFP]*", "Func?et[ACP]*",
                "FuncLoad", "Occupancy*", "GraphAddKernelNode", "GraphAddNode",
                "Graph*KernelNodeSetParams", "GraphNodeSetParams"]
        exports = harness.run("nm", "--dynamic", "--defined-only", "--format=just-symbols",
                              bridge.GATE).stdout.split()
        # The symbols to which a program that is built today binds, with either default stream.
        header = Path(cache_entry("CUDAToolkit_BIN_DIR")).parent / "include" / "cuda.h"
        bound = set()
        for flags in [], ["-DCUDA_API_PER_THREAD_DEFAULT_STREAM"]:
            text = harness.run("cc", "-E", "-P", *flags, header).stdout
            bound |= set(re.findall(r"(?m)^CUresult (cu\w+) *\(", text))
        needed = {symbol for symbol in bound if matches(stem(symbol), must)}
        self.assertIn("cuLaunchKernel_ptsz", needed)
        self.assertEqual(sorted(needed - set(exports)), [], "add these to gated_calls.h")


class Polling(bridge.DoubleCase):
    def loops(self):
        return [call["end_ns"] - call["start_ns"] for call in self.find("cutide:call", name=LOOP)]

    def test_a_loop_is_one_call_that_waits_for_its_stream(self):
        self.record("kernel add 100 poll 101 20")
        (call,) = self.find("cutide:call", name=LOOP)
        (sync,) = self.find("cutide:sync", correlation=call["correlation"])
        self.assertHas(sync, kind="stream", stream=7)
        self.assertEqual(call["result"], 0)
        self.assertGreaterEqual(call["end_ns"], sync["end_ns"])
        self.assertGreaterEqual(call["start_ns"], self.find("cutide:kernel")[0]["end_ns"])
        self.assertEqual(len(self.find("cutide:call")), 2)

    def test_it_lasts_from_the_first_query(self):
        # On a busy machine the program may be paused, and then rightly has a shorter loop.
        self.record(10 * "poll 11 100 ")
        self.assertEqual(len(self.loops()), 10)
        self.assertGreater(max(self.loops()), MS)

    def test_a_query_that_succeeds_at_once_is_no_loop(self):
        self.record("poll 1 0 poll 1 0")
        self.assertEqual(self.loops(), [])

    def test_time_between_rare_queries_is_not_polling(self):
        self.record("poll 3 200000")
        (duration_ns,) = self.loops()
        self.assertLess(duration_ns, 200 * MS)


class HostFunctions(bridge.DoubleCase):
    def test_one_has_its_call_its_stream_and_its_times(self):
        self.record("host-function 30 host-function 0")
        self.assertEqual(self.done.stdout, "ran\nran\n")
        calls = self.find("cutide:call", name="cudaLaunchHostFunc")
        first, second = self.find("cutide:host_function", stream=7, device=0)
        self.assertEqual([first["correlation"], second["correlation"]],
                         [call["correlation"] for call in calls])
        self.assertGreaterEqual(first["end_ns"] - first["start_ns"], 30 * MS)
        self.assertLess(calls[0]["start_ns"], first["start_ns"])
        self.assertLess(first["end_ns"], second["start_ns"])
        self.assertTrue(harness.report(self.trace)["quality"]["complete"])

    def test_one_in_a_capture_is_left_alone(self):
        self.record("capture host-function 0 end-capture")
        self.assertEqual((self.done.stdout, self.find("cutide:host_function")), ("ran\n", []))


if __name__ == "__main__":
    bridge.require_bridge()
    harness.main()
