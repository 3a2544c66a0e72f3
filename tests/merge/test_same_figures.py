"""Summaries, merged in any order and grouping, against one pass over all of their traces."""

import json
import lzma
import random
import re

from clusters import merged, one_pass, summarise, write_cluster, write_host
from support import ctf
from support.harness import SOURCE, TRACES, TestCase, cutide, main

PUBLIC = SOURCE.parent / "shared" / "traces"
FORMATS = [["--format=json"], ["--format=text"], ["--format=text", "--top=0"], ["--format=csv"]]


class SameFigures(TestCase):
    def summaries(self, traces, *options):
        return [summarise([trace], self.folder / f"{number}.summary", *options)
                for number, trace in enumerate(traces)]

    def check(self, traces, *options, formats=FORMATS[:2], order=random.Random(1)):
        summaries = self.summaries(traces, *options)
        for form in formats:
            order.shuffle(summaries)
            self.assertEqual(merged(*summaries, *form), one_pass(*traces, *options, *form))
        return summaries

    def test_random_jobs(self):
        for seed in range(16):
            with self.subTest(seed):
                self.check(write_cluster(self.folder / str(seed), seed),
                           formats=[FORMATS[0], FORMATS[1 + seed % 3]])

    def test_selections(self):
        window = ["--from=4ms", "--to=30ms", f"--origin={10**18 + 10**9}"]
        for seed in range(100, 106):
            with self.subTest(seed):
                self.check(write_cluster(self.folder / str(seed), seed),
                           *(["--range=forward"], window, ["--range=step 1", *window])[seed % 3])

    def test_what_if(self):
        for seed in range(3):
            with self.subTest(seed):
                self.check(write_cluster(self.folder / str(seed), seed),
                           "--what-if=kernel:*=3x+host=2x", "--what-if=host=free")

    def test_merges_merge(self):
        traces = write_cluster(self.folder / "job", 5, hosts=5)
        summaries = self.summaries(traces)
        halves = [self.folder / "a", self.folder / "b"]
        merged(*summaries[::2], "--format=summary", "-o", halves[0])
        summarise(traces[1::2], halves[1])
        for form in FORMATS:
            self.assertEqual(merged(*halves, *form), one_pass(*traces, *form))

    def test_recordings(self):
        for trace in sorted(TRACES.iterdir()):
            with self.subTest(trace.name):
                self.check([trace])

    def test_a_recording_beside_an_import(self):
        self.check([TRACES / "pytorch-loop", SOURCE / "tests" / "import" / "pytorch-loop.json.gz"])

    def test_published_traces(self):
        if not PUBLIC.is_dir():
            self.skipTest(f"the public traces are not in {PUBLIC}")
        self.check(sorted(PUBLIC.glob("kineto/*rank*")))
        for packed in PUBLIC.glob("nsys/*.xz"):
            (self.folder / packed.stem).write_bytes(lzma.decompress(packed.read_bytes()))
        self.check([*self.folder.glob("*.sqlite"), *PUBLIC.glob("kineto/h100*")])

    def test_hosts_with_little_to_tell(self):
        traces = write_cluster(self.folder / "job", 3, hosts=2)
        traces += [write_host(self.folder / "foreign", [("other:event", {"x": 1}), ctf.discarded(7),
                                                        ("other:event", {"x": 2})], "foreign"),
                   write_host(self.folder / "early", [ctf.whole_range("only here", 5, 9)], "early")]
        self.check(traces)
        self.check(traces, "--range=only here")

    def test_many_streams_on_two_hosts(self):
        self.check([write_host(self.folder / host, [
            ctf.kernel(10 + 7 * n, 20 + 9 * n, stream=n, process=process) for n in range(300)
        ], host) for process, host in enumerate("ab", 1)], formats=FORMATS[1:3])

    def test_names_past_their_limit(self):
        self.check([write_host(self.folder / host, [
            ctf.instant("mark", 10 + n, name=f"request {n}", process=process) for n in range(21_000)
        ], host) for process, host in enumerate("ab", 1)], formats=FORMATS[:1])

    def test_the_page_has_the_same_tables(self):
        def data(page):
            return json.loads(re.search(r'<script[^>]*application/json[^>]*>(.*?)</script>', page,
                                        re.S)[1])

        traces = write_cluster(self.folder / "job", 2, hosts=3)
        whole = data(one_pass(*traces, "--format=html"))
        parts = data(merged(*self.summaries(traces), "--format=html"))
        drawn, sketched = whole.pop("timeline"), parts.pop("timeline")
        self.assertEqual(parts, whole)
        self.assertEqual(sketched["gpu"], drawn["gpu"])
        self.assertEqual([band["owner"] for band in sketched["bands"] if band["kind"] == "device"],
                         list(range(len(whole["devices"]))))

    def test_the_random_jobs_fill_every_table(self):
        filled = set()
        for seed in range(8):
            lines = one_pass(*write_cluster(self.folder / str(seed), seed), "--format=csv",
                             "--what-if=host=2x")
            filled.update(line.partition(",")[0] for line in lines.splitlines())
        refusal = cutide("report", self.folder, "--format=csv", "--table=?", status=2).stderr
        tables = set(re.search("choose from: (.*)", refusal)[1].split())
        self.assertGreater(len(tables), 30)
        self.assertEqual(tables - filled, set(), "teach clusters.py to fill these")


if __name__ == "__main__":
    main()
