"""Writes the first inputs of the fuzzer: FOLDER/kineto and FOLDER/nsys are a corpus each."""

import gzip
import sys
from pathlib import Path

from fixtures import PID, call, entry, global_id, gpu, host, nsys, to_json, training_trace, work
from jobs import described


def write_kineto(folder):
    trace = training_trace()
    trace["traceEvents"] += [
        gpu("cuda_sync", "Stream Wait Event", 1015, 1, correlation=13, wait_on_stream=8,
            wait_on_cuda_event_record_corr_id=11, wait_on_cuda_event_id=3),
        gpu("kernel", "ncclDevKernel_AllReduce_Sum_f32_RING_LL", 1040, 70, correlation=12),
        entry("gpu_memcpy", "Memcpy PtoP (Device -> Device)", 1, 1, fromDevice=1, toDevice=0),
        {"ph": "M", "name": "thread_name", "tid": "12", "args": {"name": "thread 12 (python)"}}]
    trace.update(host_name="node", WARNING=["Exceeded max GPU buffer count"])
    (folder / "object").write_text(to_json(trace))
    (folder / "array").write_text(to_json(trace["traceEvents"]))
    extremes = [entry("user_annotation", "loop", 3 * 10**15 * i, 3 * 10**15) for i in range(3)]
    for i in range(3):
        extremes += [call(3 * 10**15 * i, 9, i + 1),
                     gpu("kernel", "ncclKernel_Send", 3 * 10**15 * i, 3 * 10**15, i % 2,
                         correlation=i + 1)]
    (folder / "extremes").write_text(to_json(extremes))
    ranks = []
    for i in range(12):
        ranks += [call(1000 * (i // 2), 1, i + 1),
                  entry("user_annotation", f"ProfilerStep#{i}", 1000 * i, 900),
                  gpu("kernel", "ncclKernel_X", 1000 * (i // 2) + 90 * (i % 2), 99 - 90 * (i % 2),
                      i % 2, correlation=i + 1, **described("allreduce", 1000))]
    (folder / "ranks").write_text(to_json(ranks))
    (folder / "invalid").write_text(to_json(trace).replace('"n/a"', "inf").replace("400000", "")
                                    .replace("aten::mm", 'a"b\\c').replace("node", "C:\\x"))
    (folder / "gzip").write_bytes(gzip.compress(to_json(trace).encode()))


def write_nsys(folder):
    strings = {1: "ncclKernel_SendRecv", 2: "cudaLaunchKernel_v7000"}
    nsys(folder / "activities", strings,
         KERNEL=[work(100, 300, correlationId=5, demangledName=1), work(1 << 60, 1 << 61, pid=9)],
         MEMCPY=[work(1, 2, bytes=1 << 40, copyKind=kind, srcKind=1, srcDeviceId=1,
                      migrationCause=1)
                 for kind in (1, 10, 11)],
         MEMSET=[work(5, 9, bytes=8, memKind=2)],
         RUNTIME=[host(20, 60, correlationId=5, nameId=2, eventClass=0)],
         SYNCHRONIZATION=[work(1, 2, syncType=2, eventId=6)],
         NVTX_EVENTS=[host(10, 90, eventType=59, text="ProfilerStep#1, seq = 1"),
                      host(1, None, eventType=39, text="MPI Rank 5"),
                      host(1, None, eventType=75, text="NCCL", domainId=1),
                      host(15, 70, eventType=59, text="ncclSend", domainId=1,
                           binaryData=bytes(32) + b"\1" * 16)],
         NVTX_PAYLOAD_SCHEMA_ENTRIES=[{"domainId": 1, "schemaId": 0, "offset": 8,
                                       "name": "Message size [bytes]"}],
         DIAGNOSTIC_EVENT=[{"severity": 2, "text": "Not all CUDA events in /a/b collected"}])
    nsys(folder / "definitions", strings, KERNEL=[work(1, 2), work(1, 2, pid=9)],
         PROCESSES=[{"globalPid": global_id(), "name": "a/b c"}],
         ThreadNames=[{"globalTid": global_id(PID, 3), "nameId": 1}],
         TARGET_INFO_GPU=[{"id": 1, "cuDevice": 0, "name": "GPU", "uuid": "aa"}],
         TARGET_INFO_CUDA_DEVICE=[{"pid": 9, "cudaId": 0, "gpuId": 1}],
         TARGET_INFO_CUDA_STREAM=[{"vmId": 1, "processId": PID, "streamId": 7, "flag": 2}])


if __name__ == "__main__":
    for name, write in (("kineto", write_kineto), ("nsys", write_nsys)):
        corpus = Path(sys.argv[1], name)
        corpus.mkdir(parents=True)
        write(corpus)
