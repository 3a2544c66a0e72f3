"""src.cutide.kineto: the dialects of the PyTorch profiler, and files as users save them."""

import gzip
import random

from fixtures import (EPOCH_NS, PID, Digits, annotation, call, entry, events, gpu, kernel, kineto,
                      nsys, to_json, training_trace, work)
from support.harness import TestCase, babeltrace2, cutide, main, parse_json, report


def reordered(value, order):
    if isinstance(value, dict):
        return {key: reordered(value[key], order) for key in order(list(value))}
    if isinstance(value, list):
        return [reordered(item, order) for item in value]
    return value


class Events(TestCase):
    def read(self, entries, **header):
        return events(kineto(self.folder / "trace.json", entries, **header))

    def test_times_are_exact(self):
        cases = [("1712195495506161.288", "2.0", 1712195495506161288, 2000),
                 ("1712195495506161", "0", 1712195495506161000, 0),
                 ("4458676522690.655", "156.777", 4458676522690655, 156777),
                 ("1.7121954955061612e+15", "1e-3", 1712195495506161200, 1),
                 ("10.0004999", "0.0015", 10000, 2),
                 ("0.000001E9", "25E-1", 1000000, 2500),
                 ("7", "1e-99999999999999999999", 7000, 0)]
        found = self.read([kernel(Digits(ts), Digits(dur)) for ts, dur, _, _ in cases])
        self.assertEqual([(k["start_ns"], k["end_ns"] - k["start_ns"]) for k in found["kernel"]],
                         [case[2:] for case in cases])

    def test_missing_and_negative_times_are_untimed(self):
        entries = [kernel(5, None), kernel(None, 5), kernel(-5, 9), kernel(5, -1), kernel(10, 1)]
        found = report(kineto(self.folder / "trace.json", entries, baseTimeNanoseconds=EPOCH_NS))
        self.assertHas(found["quality"], untimed=4)
        self.assertHas(found["devices"][0], kernels=5, span_ns=1000)

    def test_process_and_devices(self):
        path = self.folder / "trace.json"
        path.write_text(to_json({**training_trace(), "host_name": "node7"}))
        found = events(path)
        self.assertHas(found["process"][0], pid=PID, program="python3", rank="3", host="node7",
                       source="kineto")
        self.assertHas(found["device"][0], name="Test GPU", memory_bytes=1 << 30, uuid="?")
        self.assertHas(found["time_base"][0], base_ns=EPOCH_NS + 1)
        self.assertHas(found["kernel"][0], grid_x=4, grid_y=2, block_x=128, correlation=12)
        self.assertEqual([(r["name"], r["kind"]) for r in found["range"]],
                         [("ProfilerStep#7", "step"), ("aten::mm", "operator")])

    def test_a_device_does_not_name_the_process(self):
        names = [{"ph": "M", "name": "process_name", "pid": pid, "args": {"name": name}}
                 for pid, name in ((17, "MTIA 17"), (PID, "service"), (-1, "CUPTI Overhead"))]
        self.assertHas(self.read([call(1, 2, 3), *names])["process"][0], program="service")

    def test_without_calls_the_profiler_may_not_have_watched_the_gpu(self):
        for other, doubt in (annotation("a", 1, 2), True), (call(1, 2, 3, "cudaMalloc"), False):
            [finding] = report(kineto(self.folder / "trace.json", [other]))["findings"]
            self.assertEqual("ProfilerActivity.CUDA" in finding["text"], doubt)

    def test_copy_names(self):
        cases = [("Memcpy HtoD (Pageable -> Device)", "h2d", "pageable", "device"),
                 ("Memcpy DtoH (Device Static -> Pinned)", "d2h", "device_static", "pinned"),
                 ("Memcpy HtoD (Host -> Device)", "h2d", "host", "device"),
                 ("Memcpy HtoA (Pinned -> Array)", "h2d", "pinned", "array"),
                 ("Memcpy DtoD (Managed -> Unknown)", "d2d", "managed", "unknown"),
                 ("CopyDeviceToHost", "d2h", "unknown", "unknown"),
                 ("Memcpy <unknown> (", "unknown", "unknown", "unknown")]
        found = self.read([gpu("gpu_memcpy", case[0], 1, 1) for case in cases])
        self.assertEqual([(c["direction"], c["src"], c["dst"], c["bytes"]) for c in found["copy"]],
                         [(*case[1:], 0) for case in cases])

    def test_peer_copy_is_on_its_source(self):
        peer = entry("gpu_memcpy", "Memcpy PtoP (Device -> Device)", 1, 1, fromDevice=2, inDevice=5,
                     toDevice=5, stream=9, bytes=4000)
        self.assertHas(self.read([peer])["copy"][0], device=2, peer_device=5, direction="p2p",
                       pulled=1)

    def test_bare_array_of_2020(self):
        path = self.folder / "trace.json"
        path.write_text(to_json([
            entry("Operator", "ProfilerStep#5", 1, 9, tid="4093687616"),
            entry("Runtime", "cudaMemcpyAsync", 2, 1, tid=4093687616, correlation=6),
            entry("Kernel", "k", 3, 1, 0, "stream 7", device=1),
            entry("Memcpy", "Memcpy HtoD (Pinned -> Device)", 4, 1, 0, "stream 7", device=1),
            entry("Memset", "Memset (Device)", 5, 1, 0, "stream 7", device=1, bytes=8)]))
        found = events(path)
        self.assertHas(found["range"][0], kind="step", thread=4093687616)
        self.assertHas(found["call"][0], thread=4093687616, correlation=6)
        self.assertHas(found["kernel"][0], device=1, stream=7)
        self.assertHas(found["memset"][0], bytes=8, dst="device")
        self.assertEqual(len(found["copy"]), 1)

    def test_only_the_category_makes_gpu_work(self):
        others = [gpu(category, "x", 1, 9, bytes="many", id=Digits("18446744073709551615"))
                  for category in ("gpu_user_annotation", "python_function", "overhead", "Trace")]
        found = self.read([*others, {**kernel(1, 1), "ph": "i"}, kernel(2, 1)])
        self.assertEqual(set(found), {"kernel", "name", "process", "process_end"})
        self.assertEqual(len(found["kernel"]), 1)

    def test_waits(self):
        wait = gpu("cuda_sync", "Stream Wait Event", 5, 1, stream=20, correlation=9,
                   wait_on_stream=7, wait_on_cuda_event_record_corr_id=8, wait_on_cuda_event_id=3)
        unknown = gpu("cuda_sync", "Event Sync", 7, 1, stream=-1, correlation=10, wait_on_stream=-1,
                      wait_on_cuda_event_record_corr_id=-1, wait_on_cuda_event_id=4)
        found = self.read([wait, wait, unknown])
        self.assertHas(found["sync"][0], kind="stream_waits_event", stream=20, recording=8)
        self.assertHas(found["sync"][2], kind="event", cuda_event=4, recording=0)
        self.assertEqual(len(found["event_record"]), 1)
        self.assertHas(found["event_record"][0], correlation=8, stream=7, cuda_event=3, recording=8)

    def test_odd_names_stay_text(self):
        names = ['a"b\\c', "", "a\0b", "x" * (1 << 20), "cudaStreamGetCaptureInfo_v2"]
        found = self.read([kernel(1, 1, name) for name in names[:-1]] + [call(1, 1, 1, names[-1])])
        self.assertEqual([k["name"] for k in found["kernel"]],
                         ['a"b\\c', "(unnamed)", "a?b", "x" * 8184 + "...[cut]"])
        self.assertHas(found["call"][0], name="cudaStreamGetCaptureInfo")

    def test_known_gaps_make_the_report_incomplete(self):
        cases = [("merges several processes", [call(1, 1, 1), call(2, 1, 1, pid=9)], {}),
                 ("ran out of GPU buffers", [kernel(1, 1)],
                  {"WARNING": ["WARNING: Exceeded max GPU buffer count (32 > 32)"]})]
        for words, entries, header in cases:
            with self.subTest(words):
                quality = report(kineto(self.folder / "t.json", entries, **header))["quality"]
                self.assertFalse(quality["complete"])
                self.assertIn(words, str(quality["notes"]))


class Reports(TestCase):
    def setUp(self):
        super().setUp()
        self.text = to_json(training_trace(), indent=1)
        self.path = self.folder / "trace.json"
        self.path.write_text(self.text)

    def test_figures(self):
        found = report(self.path)
        self.assertHas(found["quality"], complete=True, untimed=0)
        self.assertHas(found["devices"][0], name="Test GPU", kernels=1, copies=1, memsets=1,
                       span_ns=100_000, busy_ns=60_000, compute_ns=50_000, copy_hidden_ns=10_000)
        self.assertHas(found["devices"][0]["transfers"][0], direction="h2d", src="pinned",
                       bytes=400_000, gb_per_s=20)

    def test_stock_babeltrace2_finds_the_source(self):
        done = babeltrace2(self.path, "-c", "sink.cutide.report", "-p", "format=json")
        self.assertEqual(parse_json(done.stdout), report(self.path))

    def test_the_timeline_reads_the_file_twice(self):
        cutide("timeline", self.path, "-o", self.folder / "timeline")
        self.assertEqual(report(self.folder / "timeline")["devices"], report(self.path)["devices"])

    def test_beside_an_export(self):
        nsys(self.folder / "export", KERNEL=[work(1, 8)])
        done = babeltrace2(self.folder, "-c", "sink.cutide.report", "-p", "format=json")
        self.assertEqual([device["compute_ns"] for device in parse_json(done.stdout)["devices"]],
                         [50_000, 7])
        self.assertEqual(done.stderr, "")

    def test_how_a_file_is_saved_changes_nothing(self):
        document, text = training_trace(), self.text.encode()
        shuffle = random.Random(5).sample
        forms = {
            "gzip.json": gzip.compress(text),
            "two members.gz": gzip.compress(text[:99]) + gzip.compress(text[99:]),
            "plain.json.gz": text,
            "no extension": text,
            "looks like.sqlite": text,
            "mark": b"\xef\xbb\xbf" + text,
            "mark in gzip": gzip.compress(b"\xef\xbb\xbf" + text),
            "crlf": text.replace(b"\n", b"\r\n") + b"\r\n\r\n",
            "one line": to_json(document, separators=(",", ":"), ensure_ascii=False).encode(),
            "wide": to_json(document, indent="\t" * 9000).encode(),
            "sorted": to_json(document, sort_keys=True).encode(),
            "reversed": to_json(reordered(document, reversed)).encode(),
            "shuffled": to_json(reordered(document,
                                          lambda keys: shuffle(keys, len(keys)))).encode(),
            "long preface": to_json({"notes": ["x" * 1000] * 3000, **document}).encode(),
        }
        want_events, want_report = events(self.path), report(self.path)
        for name, content in forms.items():
            with self.subTest(name):
                (self.folder / name).write_bytes(content)
                self.assertEqual(events(self.folder / name), want_events)
                self.assertEqual(report(self.folder / name), want_report)

    def test_ranks_keep_their_own_gpu_0(self):
        ranks = self.folder / "ranks"
        ranks.mkdir()
        for rank in range(3):
            kineto(ranks / f"{9 - rank}.json", [annotation("a", 1, 1), kernel(100, 86)],
                   distributedInfo={"rank": rank})
        self.assertEqual([device["compute_ns"] for device in report(ranks)["devices"]],
                         [86_000] * 3)

    def test_process_ids_follow_content(self):
        first = kineto(self.folder / "a", [kernel(1, 1)])
        second = kineto(self.folder / "b", [kernel(2, 1)])
        twin = kineto(self.folder / "c", [kernel(1, 1)], host_name="other")
        ids = [events(path)["process"][0]["process"] for path in (first, second, twin)]
        self.assertEqual((ids[0] == ids[1], ids[0] == ids[2]), (False, True))
        self.assertEqual(len({row["process"] for row in events(first, second, twin)["process"]}), 3)

    def test_a_folder_may_hold_other_files(self):
        want = report(self.path)
        (self.folder / "report.json").write_text(to_json(want))
        (self.folder / "chrome.json").write_text('{"traceEvents": [{"ph": "X", "cat": "v8"}]}')
        (self.folder / "list.json").write_text("[1, 2]")
        (self.folder / "log.txt").write_text("[rank0] {loss: 1.5\n")
        (self.folder / "empty").touch()
        (self.folder / "run.nsys-rep").write_text("NVIDIA Tegra Profiler Report 2025")
        self.assertEqual(report(self.folder), want)
        self.assertEqual(events(self.folder), events(self.path))


if __name__ == "__main__":
    main()
