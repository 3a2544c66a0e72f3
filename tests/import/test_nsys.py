"""src.cutide.nsys: the tables of Nsight Systems exports."""

import sqlite3
from contextlib import closing

from fixtures import EPOCH_NS, PID, events, global_id, host, nsys, work
from support.harness import TestCase, babeltrace2, cutide, main, report

GPUS = [{"id": 1, "cuDevice": 0, "name": "First", "uuid": "aa", "smCount": 82, "isDiscrete": 1},
        {"id": 0, "cuDevice": 1, "name": "Second", "uuid": "bb", "smCount": 10, "isDiscrete": 1}]


class Nsys(TestCase):
    def export(self, strings=None, name="export.sqlite", **tables):
        return nsys(self.folder / name, strings, **tables)

    def test_kernels_and_calls(self):
        found = events(self.export(
            {1: "saxpy(float *)", 2: "saxpy", 3: "cudaLaunchKernel_v7000", 4: "cudaLaunchKernel"},
            KERNEL=[work(100, 300, correlationId=5, demangledName=1, shortName=2, gridX=9,
                         staticSharedMemory=16, dynamicSharedMemory=32),
                    work(0, 0, shortName=2)],
            RUNTIME=[host(-20, 60, correlationId=5, nameId=3, eventClass=0),
                     host(-21, 61, correlationId=5, nameId=4, eventClass=67)],
            PROCESSES=[{"globalPid": global_id(), "name": "./build/saxpy"},
                       {"globalPid": global_id(1), "name": "init"}],
            TARGET_INFO_CUDA_STREAM=[{"hwId": 0, "vmId": 1, "processId": PID, "streamId": 7,
                                      "flag": 2, "priority": 4294967291}]))
        self.assertHas(found["kernel"][0], start_ns=EPOCH_NS + 100, end_ns=EPOCH_NS + 300,
                       name="saxpy(float *)", grid_x=9, shared_bytes=48, correlation=5)
        self.assertHas(found["kernel"][1], start_ns=0, end_ns=0, name="saxpy")
        self.assertEqual([(c["name"], c["thread"], c["start_ns"]) for c in found["call"]],
                         [("cudaLaunchKernel", PID, EPOCH_NS - 20)])
        self.assertEqual([(p["program"], p["pid"]) for p in found["process"]], [("saxpy", PID)])
        self.assertHas(found["stream"][0], stream=7, kind="non_blocking", priority=-5)

    def test_copies(self):
        found = events(self.export(MEMCPY=[
            work(1, 2, bytes=8, copyKind=1, srcKind=0, dstKind=2),
            work(1, 2, bytes=8, copyKind=4, srcKind=3, dstKind=1, copyCount=3),
            work(1, 2, bytes=8, copyKind=10, srcKind=2, dstKind=2, srcDeviceId=3, dstDeviceId=0),
            work(1, 2, bytes=8, copyKind=99, srcKind=7),
            work(1, 2, bytes=4096, copyKind=12, migrationCause=2)]))
        self.assertEqual(
            [(c["direction"], c["src"], c["dst"], c["device"], c["count"]) for c in found["copy"]],
            [("h2d", "pageable", "device", 0, 1), ("d2h", "array", "pinned", 0, 3),
             ("p2p", "device", "device", 3, 1), ("unknown", "unknown", "unknown", 0, 1)])
        self.assertHas(found["migration"][0], direction="d2h", cause="fault", bytes=4096)

    def test_waits_faults_and_allocations(self):
        found = events(self.export(
            SYNCHRONIZATION=[work(1, 2, syncType=2, eventId=6, eventSyncId=40)],
            CUDA_EVENT=[work(0, 0, correlationId=3, eventId=6, eventSyncId=40)],
            OVERHEAD=[host(1, 2, overheadType=8)],
            CUDA_UM_GPU_PAGE_FAULT_EVENTS=[work(1, 2, numberOfPageFaults=17)],
            CUDA_UM_CPU_PAGE_FAULT_EVENTS=[{"start": 4, "globalPid": global_id()}],
            CUDA_GPU_MEMORY_USAGE_EVENTS=[work(5, None, bytes=64, memKind=2,
                                               memoryOperationType=1)]))
        self.assertHas(found["sync"][0], kind="stream_waits_event", cuda_event=6, recording=40)
        self.assertHas(found["event_record"][0], correlation=3, cuda_event=6, recording=40)
        self.assertHas(found["overhead"][0], kind="queue_full")
        self.assertEqual([(f["side"], f["count"]) for f in found["fault"]],
                         [("gpu", 17), ("cpu", 1)])
        self.assertHas(found["allocation"][0], time_ns=EPOCH_NS + 5, kind="free", memory="device")

    def test_nvtx(self):
        texts = ["load, then decode", "aten::mm, seq = 7, op_id = 12", "aten::mm, op_id = 13",
                 "forward, op_id = 14", "ProfilerStep#2, op_id = 15"]
        found = events(self.export({1: "registered"}, NVTX_EVENTS=[
            *(host(1, 2, eventType=59, text=text) for text in texts),
            host(1, 2, eventType=60, textId=1), host(1, None, eventType=59, text="open"),
            host(1, None, eventType=75, text="domain"),
            host(1, None, eventType=39, text="MPI Rank 5")]))
        self.assertEqual([(r["name"], r["kind"]) for r in found["range"]],
                         [("load, then decode", "range"), ("aten::mm", "operator"),
                          ("aten::mm", "operator"), ("forward", "range"),
                          ("ProfilerStep#2", "step"),
                          ("registered", "range")])
        self.assertHas(found["process"][0], rank="5")
        self.assertIn("never ended", found["notice"][0]["text"])

    def test_which_processes_share_a_device(self):
        kernels = [work(100, 200, pid=1), work(150, 300, pid=2)]
        apart = [{"pid": 1, "cudaId": 0, "gpuId": 0}, {"pid": 2, "cudaId": 0, "gpuId": 1}]
        cases = [("mapped apart", {"TARGET_INFO_GPU": GPUS, "TARGET_INFO_CUDA_DEVICE": apart},
                  [("Second", 100), ("First", 150)]),
                 ("by ordinal", {"TARGET_INFO_GPU": GPUS}, [("First", 200)]),
                 ("undescribed", {}, [(None, 200)])]
        for name, tables, want in cases:
            with self.subTest(name):
                found = report(self.export(name=name, KERNEL=kernels, **tables))
                self.assertEqual([(d["name"], d["compute_ns"]) for d in found["devices"]], want)
                self.assertEqual("taken to share" in str(found["quality"]), len(want) == 1)

    def test_files_share_a_device_only_by_uuid(self):
        for name, uuid in [("a", "aa"), ("b", "aa"), ("c", "cc")]:
            self.export(name=name, KERNEL=[work(100, 186, pid=ord(name))],
                        TARGET_INFO_GPU=[{**GPUS[0], "uuid": uuid}])
        self.assertEqual(sorted((d["kernels"], d["compute_ns"])
                                for d in report(self.folder)["devices"]),
                         [(1, 86), (2, 86)])

    def test_graphs_traced_whole_are_not_passed_off_as_idle(self):
        found = report(self.export(KERNEL=[work(1, 2)], GRAPH_TRACE=[work(5, 900)]))
        self.assertHas(found["devices"][0], busy_ns=896, idle_ns=3)
        quality = found["quality"]
        self.assertFalse(quality["complete"])
        self.assertIn("--cuda-graph-trace=node", str(quality["notes"]))

    def test_no_activity(self):
        self.assertEqual(report(self.export())["devices"], [])

    def test_the_environment_stays_private(self):
        secret = "TOKEN=hunter2"
        path = self.export(
            {1: "k", 2: secret}, KERNEL=[work(1, 2, demangledName=1)],
            PROCESSES=[{"globalPid": global_id(), "name": f"/home/hunter2/train --{secret}"}],
            META_DATA_CAPTURE=[{"name": "PROCESS_0:ENVIRONMENT_VARIABLE", "value": secret}],
            META_DATA_EXPORT=[{"name": "EXPORT_USER", "value": secret}],
            TARGET_INFO_SYSTEM_ENV=[{"name": "DeviceEnvironment", "value": secret}],
            ProcessStreams=[{"globalPid": global_id(), "contentId": 2}])
        outputs = [babeltrace2(path, "-c", "sink.text.details")]
        outputs += [cutide("report", path, "--format", name) for name in ("text", "json", "csv")]
        for done in outputs:
            self.assertIn("train", done.stdout)
            self.assertNotIn("hunter2", done.stdout + done.stderr)

    def test_the_file_is_only_read(self):
        path = self.export(name="a b?mode=rw#%41.json", KERNEL=[work(1, 2)])
        with closing(sqlite3.connect(path)) as database:
            database.execute("PRAGMA journal_mode = WAL")
        before = path.read_bytes()
        self.assertHas(report(path)["devices"][0], kernels=1)
        self.assertEqual((list(self.folder.iterdir()), path.read_bytes()), ([path], before))


if __name__ == "__main__":
    main()
