"""A re-timed trace says all that the raw one says."""

import json
import re
import socket
import struct
import sys

import drawing
from support import harness, lttng
from support.ctf import call, copy, discarded, event, kernel, lost_packets, write_trace

FOREIGN_METADATA = """/* CTF 1.8 */
typealias integer { size = 8; align = 8; signed = false; } := u8;
typealias integer { size = 64; align = 8; signed = false; } := u64;
trace { major = 1; minor = 8; byte_order = le; };
env { hostname = "elsewhere"; domain = "kernel"; tracer_major = 2; };
clock { name = slow; uuid = "0d4c4c6e-2f0b-4d0e-9a55-3c1f6f1a7b10"; description = "ticks in us";
  freq = 1000000; offset_s = 0; offset = 1; absolute = true; };
typealias integer { size = 64; align = 8; signed = false; map = clock.slow.value; } := time;
stream { event.header := struct { time timestamp; }; event.context := struct { u8 _width; };
  packet.context := struct { time timestamp_begin; time timestamp_end; u8 _cpu; }; };
event { name = "sched:odd"; loglevel = 4; context := struct { u8 _depth; };
  fields := struct {
    integer { size = 16; align = 8; signed = true; base = 16; } _small;
    floating_point { exp_dig = 8; mant_dig = 24; align = 8; } _single;
    floating_point { exp_dig = 11; mant_dig = 53; align = 8; } _double;
    enum : integer { size = 8; align = 8; signed = true; } { low = -2 ... 0, high = 1 } _level;
    variant <_level> { u8 low; string high; } _choice;
    u8 _by_context[stream.event.context._width];
    struct { u8 _count; u8 _items[_count]; } _rows[2];
  }; };
"""

PROGRAM = """
import ctypes, sys
cutide = ctypes.CDLL(sys.argv[1])
cutide.cutide_range_push(b"outer")
cutide.cutide_mark(b"here")
cutide.cutide_range_pop()
"""


def lines(trace, *options):
    return harness.run("babeltrace2", "--clock-seconds", "--no-delta", *options,
                       trace).stdout.splitlines()


def foreign_lines(trace):
    # In the timeline of a CTF 2 trace, an array has a field of its own for its length.
    return [re.sub(r"__\w+_len = \d+, ", "", line)
            for line in lines(trace, "--fields=loglevel,trace:domain,trace:hostname")
            if " cutide" not in line]


def details(trace, start, end):
    """A part of what stock babeltrace2 says of the trace's first stream."""
    text = harness.run("babeltrace2", trace, "-c", "sink.text.details").stdout
    # CTF 2 and 1.8 differ in these.
    text = re.sub(r"(?m)^ *(UID|Precision .cycles.): .*\n", "", text)
    return text.split(start, 1)[1].split(end, 1)[0]


def free_ports(count):
    servers = [socket.create_server(("127.0.0.1", 0)) for _ in range(count)]
    ports = [server.getsockname()[1] for server in servers]
    for server in servers:
        server.close()
    return ports


def listens(port):
    with socket.socket() as client:
        return client.connect_ex(("127.0.0.1", port)) == 0


class SameReport(harness.TestCase):
    def check(self, *raw, options=()):
        output = self.folder / f"retimed-{raw[0].name}"
        harness.cutide("timeline", *raw, "-o", output, *options)
        report = harness.report(*raw)
        self.assertEqual(harness.report(output), report)
        return output, report

    def test_random_traces(self):
        for seed in range(25):
            with self.subTest(seed=seed):
                raw = write_trace(self.folder / str(seed), drawing.random_events(seed),
                                  clock_offset_ns=seed * 71_928_653_000_000_001)
                output, _ = self.check(raw, options=["--memory=16K"] * (seed % 2))
                self.assertTrue(drawing.slices(lttng.events(output)))

    def test_losses_and_untimed_records(self):
        _, report = self.check(write_trace(self.folder / "raw", [
            kernel(1000, 2000), discarded(7), kernel(0, 0), copy(1500, 2500), lost_packets(2),
            copy(0, 0, bytes=4096), discarded(4), kernel(3000, 0)]))
        self.assertHas(report["quality"], complete=False, lost_events=11, untimed=3)

    def test_traces_on_two_clocks_are_drawn_in_one(self):
        output, _ = self.check(*(
            write_trace(self.folder / str(process), [kernel(100, 200, process=process)], offset_ns)
            for process, offset_ns in ((1, 7 * 10**9), (2, 5 * 10**9))))
        self.assertEqual(len(list(output.rglob("metadata"))), 2)
        (drawn,) = output.rglob("cutide_timeline")
        self.assertEqual([line.split()[0] for line in lines(drawn.parent) if ":begin" in line],
                         ["[5.000000100]", "[7.000000100]"])

    def test_an_import_whose_time_base_comes_last(self):
        raw = self.folder / "profile.json"
        raw.write_text(json.dumps({"schemaVersion": 1, "traceEvents": [
            {"ph": "X", "cat": "kernel", "name": name, "pid": 0, "tid": 7, "ts": start, "dur": 2,
             "args": {"device": 0, "stream": 7}} for name, start in (("late", 30), ("early", 10))],
            "baseTimeNanoseconds": 1_790_000_000_000_000_001}))
        events = lttng.events(self.check(raw)[0])
        starts = [1_790_000_000_000_010_001, 1_790_000_000_000_030_001]
        self.assertEqual([(box.name, box.start) for box in drawing.slices(events)],
                         list(zip(["early", "late"], starts)))
        self.assertEqual([e["timestamp"] for e in events if e["event"] == "cutide:kernel"], starts)
        self.assertEqual(events[0]["timestamp"], starts[0])

    def test_retiming_again_draws_nothing_twice(self):
        once, _ = self.check(write_trace(self.folder / "raw", drawing.random_events(1)))
        twice, _ = self.check(once)
        self.assertEqual(*([(box.group, box.row, box.name, box.start, box.end)
                            for box in drawing.slices(lttng.events(trace))]
                           for trace in (once, twice)))


class StockBabeltrace(harness.TestCase):
    def test_begin_and_end_cut_by_true_time(self):
        count = 10_000  # several packets
        raw = write_trace(self.folder / "raw", [
            kernel(100 * i, 100 * i + 50, correlation=i, at=10**7 - i) for i in range(count, 0, -1)])
        cut = "\n".join(lines(drawing.retime(raw), "--begin=0.000500000", "--end=0.000500160"))
        for name in ("cutide:kernel", "cutide_timeline:begin"):
            self.assertRegex(cut, f"{name}.*correlation = 5000,(?s:.)*{name}.*correlation = 5001,")
            self.assertEqual(cut.count(name), 2)

    def test_the_filter_runs_in_its_graph(self):
        raw = write_trace(self.folder / "raw", [kernel(100, 200), call("cudaMalloc", 10, 20)])
        version = harness.run("babeltrace2", "--version").stdout
        harness.babeltrace2(raw, "-c", "filter.cutide.retime", "-p", "memory=4096",
                            "-c", "sink.ctf.fs", "-p", f'path="{self.folder / "out"}"',
                            *["-p", 'ctf-version="1"'] * (" 2.0." not in version))
        self.assertEqual([box.name for box in drawing.slices(lttng.events(self.folder / "out"))],
                         ["cudaMalloc", "k"])

    def test_a_cut_input_is_refused(self):
        raw = write_trace(self.folder / "raw", [kernel(100, 200)])
        done = harness.babeltrace2(raw, "--begin=0.0", "-c", "filter.cutide.retime", status=1)
        self.assertIn("re-timing reads its input twice", " ".join(done.stderr.split()))

    def test_a_live_session_is_refused(self):
        daemon = lttng.shared_daemon()
        control, data, live = free_ports(3)
        with daemon.popen("lttng-relayd", f"--output={daemon.path / 'relayed'}", *(
                f"--{role}-port=tcp://127.0.0.1:{port}" for role, port in (
                    ("control", control), ("data", data), ("live", live)))) as relay:
            try:
                lttng.wait_until(lambda: listens(control) and listens(live), "the relay daemon")
                daemon.lttng("create", "live", "--live",
                             f"--set-url=net://127.0.0.1:{control}:{data}")
                daemon.lttng("enable-event", "--userspace", "cutide*")
                daemon.lttng("start")
                done = harness.babeltrace2(
                    "--input-format=lttng-live",
                    f"net://127.0.0.1:{live}/host/{socket.gethostname()}/live",
                    "-c", "filter.cutide.retime", status=1)
            finally:
                daemon.lttng("destroy", "live", status=None)
                relay.terminate()
        self.assertIn("as a live session", " ".join(done.stderr.split()))


class ForeignEvents(harness.TestCase):
    def test_fields_of_every_type_and_another_clock(self):
        foreign = self.folder / "raw" / "kernel"
        foreign.mkdir(parents=True)
        (foreign / "metadata").write_text(FOREIGN_METADATA)
        (foreign / "cpu0").write_bytes(
            struct.pack("<QQB", 0, 4, 3) +
            struct.pack("<QBBhfdb", 1, 2, 9, -5, 1.5, -2.25, -1) + bytes([7, 1, 2, 1, 8, 0]) +
            struct.pack("<QBBhfdb", 3, 0, 0, 255, 0, 1e300, 1) + b"up\0" + bytes([2, 4, 5, 1, 6]))
        write_trace(self.folder / "raw" / "ust", [kernel(1500, 3500, at=9000)])
        output = drawing.retime(self.folder / "raw")
        self.assertEqual(len(foreign_lines(output)), 2)
        # A length that lies inside an array is written a second time.
        self.assertEqual([re.sub(r"_*items_len = \d, ", "", line) for line in foreign_lines(output)],
                         foreign_lines(self.folder / "raw"))
        self.assertEqual([line.split()[2] for line in lines(output)
                          if "odd" in line or ":begin" in line or ":end" in line],
                         ["cutide_timeline:begin:", "sched:odd:", "cutide_timeline:end:",
                          "sched:odd:"])
        (twin,) = (path.parent for path in output.rglob("cpu0"))
        self.assertEqual(*(details(trace, "Default clock class:", "Event common context")
                           for trace in (twin, foreign)))

    def test_an_empty_string_stays_empty(self):
        raw = write_trace(self.folder / "raw", [
            kernel(1, 2), *[event("my:note", text="stale")] * 100, *[event("my:note", text="")] * 100])
        # Babeltrace 2.0 cannot print an empty string, so the bytes are counted.
        self.assertEqual((drawing.retime(raw) / "stream").read_bytes().count(b"stale"), 100)

    def test_a_real_session_keeps_its_events_contexts_environment_and_clock(self):
        daemon, raw = lttng.shared_daemon(), self.folder / "raw"
        preload = {"LD_PRELOAD": harness.SANITIZER_RUNTIME, "ASAN_OPTIONS": "detect_leaks=0"}
        with daemon.session(raw, events="*", contexts=("vtid", "procname")):
            daemon.run(sys.executable, "-c", PROGRAM, harness.LIBDIR / "libcutide.so",
                       env=preload if harness.SANITIZER_RUNTIME else {})
        output = drawing.retime(raw)
        self.assertRegex("\n".join(foreign_lines(raw)), "cpu_id.*vtid.*procname.*build_id = ")
        self.assertEqual(foreign_lines(output), foreign_lines(raw))
        for part in (("Environment (", "Stream (ID"), ("Default clock class:", "Packet context")):
            self.assertEqual(details(output, *part).splitlines()[:6],
                             details(raw, *part).splitlines()[:6])
        self.assertIn("tracer_name: lttng-ust", details(output, "Environment (", "Stream (ID"))
        times = {e["event"]: e["timestamp"] for e in lttng.events(raw)}
        self.assertEqual([(box.name, box.start, box.end)
                          for box in drawing.slices(lttng.events(output))],
                         [("outer", times["cutide_app:range_begin"], times["cutide_app:range_end"])])
        self.assertEqual(harness.report(output), harness.report(raw))


if __name__ == "__main__":
    harness.main()
