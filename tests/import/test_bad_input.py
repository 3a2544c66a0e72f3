"""Files that are cut off, foreign, malformed or past a limit."""

import gzip
import lzma
import re
import sqlite3
from contextlib import closing

from fixtures import (EPOCH_NS, Digits, gpu, kernel, kineto, nsys, refusal, to_json, training_trace,
                      work)
from support.harness import TestCase, babeltrace2, cutide, main, report


class BadInput(TestCase):
    def write(self, content, name="input"):
        path = self.folder / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path


class CutOff(BadInput):
    def test_json_keeps_the_whole_events(self):
        entries = [to_json(kernel(100 * i + 100, 10)) for i in range(3)]
        text = '{"traceEvents": [' + ",".join(entries) + '], "baseTimeNanoseconds": 17900000}'
        ends = [text.index(entry) + len(entry) for entry in entries]
        for cut in sorted({*range(17, len(text), 13), *ends, ends[0] - 1, len(text) - 1}):
            with self.subTest(cut=cut):
                found = report(self.write(text[:cut]))
                self.assertFalse(found["quality"]["complete"])
                self.assertIn("cut off", str(found["quality"]["notes"]))
                self.assertEqual(sum(device["compute_ns"] for device in found["devices"]),
                                 10_000 * sum(end <= cut for end in ends))

    def test_gzip_keeps_what_it_holds(self):
        packed = gzip.compress(to_json([kernel(i + 1, 1) for i in range(20_000)]).encode())
        for cut, least, most in [(len(packed) // 2, 9000, 11_000),
                                 (len(packed) - 3, 20_000, 20_000)]:
            found = report(self.write(packed[:cut]))
            self.assertFalse(found["quality"]["complete"])
            self.assertTrue(least <= found["devices"][0]["kernels"] <= most)

    def test_a_rank_cut_before_its_events_is_not_dropped(self):
        text = to_json(training_trace())
        self.write(text, "rank0")
        self.write(text[:text.index("traceEvents")], "rank1")
        self.assertFalse(report(self.folder)["quality"]["complete"])

    def test_damaged_gzip(self):
        packed = bytearray(gzip.compress(to_json([kernel(i + 1, 1) for i in range(9000)]).encode()))
        packed[-6] ^= 1
        self.assertIn("gzip data is damaged", refusal(self.write(bytes(packed))))

    def test_sqlite(self):
        whole = nsys(self.folder / "whole",
                     KERNEL=[work(i, i + 1) for i in range(999)]).read_bytes()
        self.assertIn("cut off or damaged", refusal(self.write(whole[:len(whole) // 2])))


class Foreign(BadInput):
    def test_each_gets_its_own_message(self):
        with closing(sqlite3.connect(self.folder / "other")) as database:
            database.execute("CREATE TABLE songs (title)")
        export = nsys(self.folder / "export", KERNEL=[work(1, 2)]).read_bytes()
        cases = [('{"name": "package"}', 'it has no "traceEvents"'),
                 ('{"traceEvents": [{"ph": "X", "cat": "v8"}]}', "no event has a category"),
                 ("[]", "no event has a category"),
                 ("[1]", "line 1, column 2: event 1 is not an object"),
                 (gzip.compress(b'{"a": 1}'), "not a PyTorch profiler trace"),
                 ('{"a":\n nan}', "line 2, column"),
                 ("", "is empty"),
                 (to_json(training_trace()).encode("utf-16"), "iconv -f UTF-16"),
                 ((self.folder / "other").read_bytes(), "not an Nsight Systems export"),
                 (gzip.compress(export), "gunzip"),
                 (lzma.compress(export), "unxz"),
                 ("NVIDIA Tegra Profiler Report 2025@3", "nsys export --type sqlite")]
        for content, words in cases:
            with self.subTest(words):
                path = self.write(content)
                self.assertIn(words, refusal(path))
                for source in ("kineto", "nsys"):
                    answer = babeltrace2("query", f"src.cutide.{source}", "babeltrace.support-info",
                                         "-p", f'input="{path}",type=file')
                    self.assertIn("weight: 0.0", answer.stdout)

    def test_a_source_named_outright_explains_too(self):
        path = self.write("NVIDIA Tegra Profiler Report 2025@3")
        cases = [("nsys", f'inputs=["{path}"]', "nsys export"),
                 ("kineto", f'inputs=["{path}"]', "not JSON"),
                 ("kineto", f'inputs=["{path}.gone"]', "No such file"),
                 ("kineto", "inputs=[1]", "array of paths"),
                 ("nsys", "inputs=[]", "array of paths")]
        for source, parameters, words in cases:
            with self.subTest(parameters):
                done = babeltrace2("-c", f"src.cutide.{source}", "-p", parameters, status=1)
                self.assertIn(words, " ".join(done.stderr.split()))


class Malformed(BadInput):
    def test_kineto_fields(self):
        cases = [(kernel("5", 1), '"ts" is a string, but must be a number'),
                 (kernel(5, [1]), '"dur" is an array, but must be a number'),
                 (kernel(5, 1, name=7), '"name" is a number, but must be a string'),
                 ({**kernel(5, 1), "cat": True}, '"cat" is a boolean'),
                 ({**kernel(5, 1), "args": []}, '"args" is an array'),
                 ({**kernel(5, 1), "args": {}}, '"device" is missing'),
                 (kernel(5, 1, device="cuda:0"), '"device" is a string'),
                 (kernel(5, 1, grid=[1, {}, 1]), '"grid[1]" is an object'),
                 (gpu("gpu_memcpy", "c", 5, 1, bytes=-1), '"bytes" is negative'),
                 (gpu("gpu_memcpy", "c", 5, 1, bytes=1.5), '"bytes" is not a whole number'),
                 (gpu("gpu_memcpy", "c", 5, 1, bytes=1 << 62), '"bytes" is too large'),
                 (kernel(Digits("9223372036854775.808"), 0), '"ts" overflows'),
                 (kernel(Digits("1e99999999999999999999"), 0), '"ts" overflows'),
                 (kernel(9 * 10**15, 10**15), '"dur" plus "ts" overflows')]
        for bad, words in cases:
            with self.subTest(words):
                path = self.write(f"[\n{to_json(kernel(1, 1))},\n{to_json(bad)}\n]")
                self.assertIn(f"line 3, column {len(to_json(bad))}: in event 2, which ends here, "
                              + words, refusal(path))

    def test_kineto_header(self):
        cases = [({"baseTimeNanoseconds": "soon"}, '"baseTimeNanoseconds" is a string'),
                 ({"baseTimeNanoseconds": (1 << 63) - 1000}, 'plus the latest "ts" overflows'),
                 ({"distributedInfo": {"rank": [0]}}, '"rank" is an array'),
                 ({"deviceProperties": [{"id": "a"}]}, 'in device 1, which ends here, "id" is'),
                 ({"deviceProperties": [{}] * 2000}, "limit of 1024")]
        for header, words in cases:
            with self.subTest(words):
                self.assertIn(words, refusal(kineto(self.folder / "t", [kernel(1, 1)], **header)))
        self.assertIn('"traceEvents" is an object', refusal(self.write('{"traceEvents": {}}')))

    def test_syntax_error_far_into_a_file(self):
        path = self.write("[\n" + f"{to_json(kernel(1, 1))},\n" * 5000 + '  {"ts": ,}]')
        self.assertIn("line 5002, column 10: it is not JSON", refusal(path))

    def test_a_rank_that_cannot_be_read_is_named(self):
        text = kineto(self.folder / "rank0.json", [kernel(1, 1)]).read_text()
        (self.folder / "notes.txt").write_text("")
        ranks = {"rank1.json": b"", "rank2.json": text.encode("utf-16"),
                 "rank3.json.bz2": b"BZh91AY&SY"}
        for name, content in ranks.items():
            (self.folder / name).write_bytes(content)
        warnings = cutide("report", self.folder).stderr
        self.assertEqual(re.findall(r"left out \S+/(\S+),", warnings), list(ranks))

    def test_a_broken_rank_fails_its_folder(self):
        kineto(self.folder / "rank0.json", [kernel(1, 1)])
        kineto(self.folder / "rank1.json", [kernel("1", 1)])
        self.assertIn("rank1.json", refusal(self.folder))

    def test_json_limits(self):
        def nested(levels):
            return f'[{to_json(kernel(1, 1))}, {{"a": {"[" * (levels - 2)}{"]" * (levels - 2)}}}]'
        self.assertHas(report(self.write(nested(128)))["devices"][0], kernels=1)
        self.assertIn("limit of 128 levels", refusal(self.write(nested(129))))
        self.assertIn("limit of 128 levels", refusal(self.write('{"a":' * 1_000_000)))

        self.assertHas(report(self.write(to_json([kernel(1, 1, "x" * (4 << 20))])))["devices"][0],
                       kernels=1)
        too_long = to_json([kernel(1, 1, "x" * ((4 << 20) + 1))])
        self.assertIn("limit of 4 MiB", refusal(self.write(too_long)))
        endless = gzip.compress(b'{"traceEvents": [{"name": "')
        endless += gzip.compress(b"x" * (1 << 20)) * 4096
        self.assertIn("limit of 4 MiB", refusal(self.write(endless)))

    def test_nsys_cells(self):
        cases = [(work("hunter2", 2), 'row 2: "start" must be a 64-bit integer'),
                 (work(1, 2.5), 'row 2: "end" must be a 64-bit integer'),
                 (work(1, (1 << 63) - EPOCH_NS), 'row 2: "end" overflows'),
                 (work(1, 2, demangledName="hunter2"), 'row 2: "demangledName" must be an integer'),
                 (work(1, 2, demangledName=1), "row 2: a string passes the limit of 4 MiB")]
        for i, (bad, words) in enumerate(cases):
            with self.subTest(words):
                message = refusal(nsys(self.folder / f"{i}", {1: "x" * (5 << 20)},
                                       KERNEL=[work(1, 2), bad]))
                self.assertIn("table CUPTI_ACTIVITY_KIND_KERNEL, " + words, message)
                self.assertNotIn("hunter2", message)
        self.assertIn('"bytes" is negative',
                      refusal(nsys(self.folder / "b", MEMCPY=[work(1, 2, bytes=-1)])))
        self.assertIn('has no column "end"',
                      refusal(nsys(self.folder / "c", KERNEL=[{"start": 1}])))

    def test_nsys_views_are_not_run(self):
        path = nsys(self.folder / "export", KERNEL=[work(1, 2, demangledName=1)])
        with closing(sqlite3.connect(path)) as database:
            database.executescript("""DROP TABLE StringIds;
                CREATE VIEW StringIds AS
                WITH RECURSIVE r(id) AS (SELECT 2 UNION ALL SELECT id + 1 FROM r)
                SELECT id, 'x' AS value FROM r""")
        self.assertIn("table CUPTI_ACTIVITY_KIND_KERNEL", refusal(path))


if __name__ == "__main__":
    main()
