"""What other profilers say beside their events: warnings, domains, payloads and other devices."""

import struct

from fixtures import entry, global_id, host, kernel, kineto, nsys, work
from support.harness import TestCase, main, report

NOT_ALL = "Not all CUDA events might have been collected."


def notes(found):
    return " ".join(found["quality"]["notes"])


def diagnostic(text, severity=2, pid=4321):
    return {"severity": severity, "text": text, "globalPid": global_id(pid)}


class Nsight(TestCase):
    def export(self, **tables):
        path = self.folder / f"{len(list(self.folder.iterdir()))}.sqlite"
        return nsys(path, {1: "cuLaunchKernelEx", 2: "ncclDevKernel_Generic", 3: "MPI"},
                    **{"KERNEL": [work(10, 20)], **tables})

    def test_warnings_are_notes(self):
        found = report(self.export(DIAGNOSTIC_EVENT=[
            diagnostic("Profiling has started.", 1),
            diagnostic("Driver version (13.2) is not supported."),
            diagnostic("Cannot open /home/alice/work/cache.bin", 3),
            diagnostic("No CUDA events collected. Does the process use CUDA?", pid=5),
            diagnostic(NOT_ALL, pid=5)]))
        self.assertEqual([note.partition("Nsight Systems warned: ")[2]
                          for note in found["quality"]["notes"] if "warned" in note],
                         ["Cannot open cache.bin", "Driver version (13.2) is not supported."])
        self.assertTrue(found["quality"]["complete"])

    def test_a_doubt_about_gpu_work_is_not_nothing_lost(self):
        noise = [diagnostic(f"Warning {n}") for n in range(100)]
        found = report(self.export(DIAGNOSTIC_EVENT=[*noise, *[diagnostic(NOT_ALL)] * 3]))
        self.assertEqual(found["quality"]["verdict"], "INCOMPLETE: GPU work may be missing")
        self.assertEqual(notes(found).count(NOT_ALL), 1)

    def test_ranges_carry_their_domain(self):
        rows = [host(1, 5, eventType=59, text="send", domainId=1),
                host(6, 9, eventType=59, text="send", domainId=0),
                host(1, 3, pid=5, eventType=60, text="send", domainId=1),
                host(0, None, eventType=75, textId=3, domainId=1),
                host(0, None, pid=5, eventType=75, text="mine", domainId=1)]
        path = self.export(NVTX_EVENTS=rows)
        self.assertEqual([[row["name"] for row in process["ranges"]]
                          for process in report(path)["processes"]],
                         [["mine:send"], ["MPI:send", "send"]])

    def test_nccl_payloads_give_sizes(self):
        def payload(schema, *values):
            return struct.pack("<4I2Q2Q", 1, 0, schema, 0, 16, 48, *values)
        members = [(20, "NCCL communicator ID", None), (20, "No. of ranks", 8),
                   (21, "NCCL communicator ID", None), (21, "Message size [bytes]", 8)]
        calls = [("ncclCommInitRank", payload(20, 2**63 + 5, 4)),
                 ("ncclAllGather", payload(21, 2**63 + 5, 1000)), ("ncclAllReduce", b"short")]
        found = report(self.export(
            NVTX_PAYLOAD_SCHEMA_ENTRIES=[{"domainId": 1, "schemaId": schema, "name": name,
                                          "offset": offset} for schema, name, offset in members],
            NVTX_EVENTS=[host(1, None, eventType=75, text="NCCL", domainId=1)] + [
                host(10 * n + 10, 10 * n + 15, eventType=59, text=name, domainId=1, binaryData=data)
                for n, (name, data) in enumerate(calls)],
            RUNTIME=[host(10 * n + 11, 10 * n + 12, nameId=1, correlationId=n) for n in (1, 2)],
            KERNEL=[work(1000 * n, 1000 * n + 300 // n, demangledName=2, correlationId=n)
                    for n in (1, 2)]))
        gather, reduce = found["devices"][0]["collectives"]
        self.assertHas(gather, collective="all_gather", bytes=4000, group_size=4, bus_gb_per_s=10)
        self.assertHas(reduce, collective="all_reduce", bytes=None)

    def test_one_export_has_one_clock(self):
        both = [work(10, 20), work(10, 20, pid=5, deviceId=1)]
        self.assertNotIn("clocks", notes(report(self.export(KERNEL=both))))
        self.export(KERNEL=[work(11, 20, pid=6, deviceId=2)])
        self.assertIn("different clocks", notes(report(self.folder)))


class OtherDevices(TestCase):
    def test_they_are_named(self):
        cases = [("MTIA", [entry("mtia_ccp_events", "job", 5, 5)], "GPU work not traced"),
                 ("HPU", [entry("hpu_op", "job", 5, 5)], "GPU work not traced"),
                 ("XPU", [entry("xpu_runtime", "urEnqueueKernelLaunch", 1, 1), kernel(5, 5)],
                  "part of the run is missing")]
        for name, entries, shortfall in cases:
            with self.subTest(name):
                found = report(kineto(self.folder / "t.json", entries))
                self.assertIn(name, notes(found))
                self.assertEqual(found["quality"]["verdict"], f"INCOMPLETE: {shortfall}")


if __name__ == "__main__":
    main()
