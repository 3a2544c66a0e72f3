"""Polling, host functions and NCCL's ranges, on a real GPU."""

import importlib.util
import socket
import sys
import unittest
from pathlib import Path

from support import bridge, harness, lttng
from support.bridge import select
from support.recorder import RecordCase

MS = 10**6


class Holds(RecordCase):
    def test_polling_and_what_holds_a_stream(self):
        self.assertEqual(self.record(bridge.PROGRAMS / "holds").stdout.split("\n")[0], "5 naps")
        self.assertHas(harness.report(self.trace)["quality"], complete=True)
        events = lttng.events(self.trace)
        calls = {call["correlation"]: call for call in select(events, "cutide:call")}
        waits = {sync["correlation"]: sync for sync in select(events, "cutide:sync")}
        kernels = sorted(select(events, "cutide:kernel"), key=lambda kernel: kernel["start_ns"])
        self.assertLessEqual({"cuStreamBatchMemOp", "cuLibraryLoadData", "cudaGraphExecUpdate"},
                             {call["name"] for call in calls.values()})

        loops = sorted((call for call in calls.values() if call["name"].endswith(" loop")),
                       key=lambda call: call["start_ns"])
        self.assertEqual([(call["name"], waits[call["correlation"]]["kind"]) for call in loops],
                         [("cudaStreamQuery loop", "stream"), ("cuEventQuery loop", "event")])
        for loop, kernel in zip(loops, kernels):
            self.assertAlmostEqual(loop["start_ns"], kernel["start_ns"], delta=5 * MS)
            self.assertAlmostEqual(loop["end_ns"], kernel["end_ns"], delta=5 * MS)

        functions = select(events, "cutide:host_function")
        self.assertEqual([calls[function["correlation"]]["name"] for function in functions],
                         ["cudaLaunchHostFunc", "cuLaunchHostFunc", "cudaStreamAddCallback"])
        for function in functions:
            self.assertHas(function, stream=kernels[2]["stream"], device=kernels[2]["device"])
            self.assertGreaterEqual(function["end_ns"] - function["start_ns"], 2 * MS)
            self.assertLess(kernels[2]["start_ns"], function["start_ns"])
            self.assertLess(function["end_ns"], kernels[3]["end_ns"])


@unittest.skipUnless(importlib.util.find_spec("torch"), "PyTorch is not installed")
class Nccl(RecordCase):
    def test_two_ranks_under_torchrun(self):
        with socket.create_server(("127.0.0.1", 0)) as free:
            port = free.getsockname()[1]
        self.record(sys.executable, "-m", "torch.distributed.run", "--nproc-per-node=2",
                    "--master-addr=127.0.0.1", f"--master-port={port}",
                    Path(__file__).with_name("ranks.py"),
                    env={"HOME": self.folder, "USER": "test"})
        self.assertHas(harness.report(self.trace)["quality"], complete=True, unmatched_edges=0)
        events = lttng.events(self.trace)
        names = [event["name"] for event in select(events, "cutide_app:range_begin")]
        self.assertEqual(sum(name.startswith("NCCL:ncclCommInitRank") for name in names), 2)
        collectives = select(events, "cutide_app:collective")
        self.assertEqual(len({event["communicator"] for event in collectives}), 1)
        one_rank = [("all_gather", 2 << 20, 1, 2), *(("all_reduce", 1 << 20, sequence, 2)
                                                     for sequence in range(2, 12))]
        self.assertEqual(sorted((e["kind"], e["bytes"], e["sequence"], e["group_size"])
                                for e in collectives), sorted(2 * one_rank))


if __name__ == "__main__":
    bridge.require_gpu()
    harness.main()
