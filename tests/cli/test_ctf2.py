"""Traces in CTF 2, which LTTng writes from 2.15 on and Babeltrace reads from 2.1 on."""

import json
import struct
import unittest

from support import bridge, harness, lttng
from support.recorder import RecordCase, kernels, notes

READS_CTF_2 = lttng.release("babeltrace2") >= (2, 1)
WRITES_CTF_2 = lttng.release("lttng") >= (2, 15)


def integer(*roles):
    return {"type": "fixed-length-unsigned-integer", "length": 64, "byte-order": "little-endian",
            **({"roles": roles} if roles else {})}


def structure(**members):
    return {"type": "structure", "member-classes": [{"name": name, "field-class": kind}
                                                    for name, kind in members.items()]}


def write_trace(folder, host="one", process=1, packets=False):
    """A kernel from 1000 to 3000, and another provider's event with the types that 1.8 lacks."""
    size = {"origin": "event-record-payload", "path": ["size"]}
    text = "".join(f"\x1e{json.dumps(fragment, indent=2)}\n" for fragment in [
        {"type": "preamble", "version": 2},
        {"type": "trace-class", "environment": {"hostname": host}},
        {"type": "clock-class", "id": "c", "frequency": 10**9, "origin": "unix-epoch"},
        {"type": "data-stream-class", "default-clock-class-id": "c",
         "packet-context-field-class": structure(begin=integer("default-clock-timestamp"),
                                                 end=integer("packet-end-default-clock-timestamp")),
         "event-record-header-field-class": structure(id=integer("event-record-class-id"),
                                                      time=integer("default-clock-timestamp"))},
        {"type": "event-record-class", "id": 0, "name": "cutide:kernel",
         "payload-field-class": structure(process=integer(), start_ns=integer(), end_ns=integer())},
        {"type": "event-record-class", "id": 1, "name": "other:odd",
         "payload-field-class": structure(
             size=integer(),
             blob={"type": "dynamic-length-blob", "length-field-location": size},
             items={"type": "dynamic-length-array", "length-field-location": size,
                    "element-field-class": integer()},
             maybe={"type": "optional", "selector-field-location": size,
                    "selector-field-ranges": [[2, 2]], "field-class": integer()},
             choice={"type": "variant", "selector-field-location": size, "options": [
                 {"selector-field-ranges": [[0, 1]], "field-class": integer()},
                 {"selector-field-ranges": [[2, 9]],
                  "field-class": {"type": "null-terminated-string"}}]})}]).encode()
    if packets:
        bits = (44 + len(text)) * 8
        text = struct.pack("<I16x3I3x2B3xI", 0x75D11D57, 0, bits, bits, 2, 0, 44 * 8) + text
    folder.mkdir(parents=True)
    (folder / "metadata").write_bytes(text)
    (folder / "stream").write_bytes(
        struct.pack("<7Q", 0, 9000, 0, 4000, process, 1000, 3000)
        + struct.pack("<3Q2B3Q", 1, 5000, 2, 7, 8, 11, 12, 13) + b"text\0")
    return folder


@unittest.skipIf(READS_CTF_2, "this Babeltrace reads CTF 2")
class WithAnOldBabeltrace(harness.TestCase):
    def test_every_command_says_what_is_needed(self):
        for packets in False, True:
            trace = write_trace(self.folder / str(packets) / "ust", packets=packets).parent
            for words in (["report"], ["top"], ["diff", trace],
                          ["timeline", "-o", self.folder / "out"]):
                said = harness.cutide(*words, trace, status=1).stderr
                self.assertRegex(said, "is in CTF 2, which needs Babeltrace 2.1.*ctf-1.8")
                self.assertNotIn("damaged", said)


@unittest.skipUnless(READS_CTF_2, "this Babeltrace does not read CTF 2")
class MadeUp(harness.TestCase):
    def test_both_timelines_and_the_one_for_trace_compass_is_ctf_1_8(self):
        trace, drawn = write_trace(self.folder / "raw"), self.folder / "drawn"
        harness.cutide("timeline", trace, "-o", drawn)
        self.assertEqual(harness.report(drawn)["devices"], harness.report(trace)["devices"])
        self.assertEqual(harness.report(trace)["devices"][0]["compute_ns"], 2000)
        (metadata,) = drawn.rglob("metadata")
        self.assertTrue(metadata.read_text().startswith("/* CTF 1.8 */"))
        self.assertRegex(harness.run("babeltrace2", drawn).stdout,
                         r'other:odd.*\[0\] = 7, \[1\] = 8.*\[0\] = 11, \[1\] = 12.*13.*"text"')
        harness.cutide("timeline", trace, "-f", "perfetto", "-o", self.folder / "perfetto")
        self.assertIn(b"compute_only", (self.folder / "perfetto").read_bytes())

    def test_the_filter_in_stock_babeltrace(self):
        trace = write_trace(self.folder / "raw")
        harness.babeltrace2(trace, "-c", "filter.cutide.retime", "-c", "sink.ctf.fs", "-p",
                            f'path="{self.folder}/drawn"')
        self.assertRegex(harness.run("babeltrace2", self.folder / "drawn").stdout,
                         r'(?s)cutide_timeline:begin.*other:odd.*"text"')

    def test_hosts_in_several_jobs_and_beside_an_import(self):
        for number, host in enumerate(("one", "two"), 1):
            write_trace(self.folder / host, host, number)
        split = harness.report("--jobs=2", self.folder)
        self.assertEqual(len(split["processes"]), 2)
        self.assertEqual(split, harness.report("--jobs=1", self.folder))
        imported = harness.SOURCE / "tests" / "import" / "pytorch-loop.json.gz"
        self.assertEqual(len(harness.report("--jobs=1", self.folder, imported)["processes"]), 3)


@unittest.skipUnless(READS_CTF_2 and WRITES_CTF_2 and bridge.BRIDGE.exists(),
                     "this needs LTTng 2.15, Babeltrace 2.1 and the bridge")
class Recorded(RecordCase):
    def is_ctf_2(self):
        return b'"preamble"' in next(self.trace.rglob("metadata")).read_bytes()

    def test_record_writes_ctf_1_8(self):
        self.record(bridge.DOUBLE_HOST, "kernel", "a", 1000)
        self.assertFalse(self.is_ctf_2())

    def test_a_cut_trace_of_the_users_own_session(self):
        with self.home.session(self.trace, channel=["--subbuf-size=64K", "--num-subbuf=16"]):
            self.home.run(bridge.DOUBLE_HOST, "graph", 3000, 1, env=bridge.ENVIRONMENT)
        self.assertTrue(self.is_ctf_2())
        self.assertEqual(kernels(self.trace), {"node": 3000})
        stream = max(self.trace.rglob("gpu_*[0-9]"), key=lambda path: path.stat().st_size)
        stream.write_bytes(stream.read_bytes()[:100001])
        self.assertIn("is cut off", notes(self.trace))
        harness.cutide("timeline", self.trace, "-o", self.folder / "drawn")
        self.assertEqual(len(lttng.events(self.folder / "drawn", "cutide:kernel")),
                         kernels(self.trace)["node"])


if __name__ == "__main__":
    harness.main()
