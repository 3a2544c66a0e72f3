"""What the page holds, read without a browser."""

import random
import re

from support import harness
from support.ctf import call, copy, kernel, memset, whole_range
from support.reports import ReportCase
from traces import MAX_RECORDS, MS, ORIGIN, crowded, ranks, small


def data_of(page):
    [text] = re.findall(r'<script id="data" type="application/json">([^<]*)</script>', page)
    return harness.parse_json(text)


def bars_of(band):
    """The start and the end of each."""
    start = 0
    for step, duration in zip(band["bars"][::5], band["bars"][1::5]):
        start += step
        yield start, start + duration


class Data(ReportCase):
    def data(self, events, *arguments):
        return data_of(self.text(events, "--format=html", *arguments))

    def test_the_sink_writes_the_same_page(self):
        trace = self.trace(small())
        self.assertEqual(
            harness.babeltrace2(trace, "-c", "sink.cutide.report", "-p", "format=html").stdout,
            harness.cutide("report", trace, "--format=html").stdout)

    def test_every_figure_of_json_is_in_the_tables(self):
        [gpu] = self.report(small())["devices"]
        tables = {table["key"]: table for table in self.data(small())["tables"]}
        for key in "transfers", "kernel_names", "directions":
            names = [column["key"] for column in tables[key]["columns"]]
            self.assertEqual([dict(zip(names, (None if cell == "not traced" else cell
                                               for cell in row[1:])))
                              for row in tables[key]["rows"]], gpu[key])

    def test_full_detail_up_to_the_limit(self):
        self.assertHas(self.data(crowded(MAX_RECORDS))["timeline"], kept=MAX_RECORDS, least=0)

    def test_past_the_limit_a_window_has_full_detail(self):
        trace = self.trace(crowded(MAX_RECORDS + 1))
        whole, window = (
            data_of(harness.cutide("report", trace, "--format=html", *arguments).stdout)["timeline"]
            for arguments in ([], ["--from=1ms", "--to=2ms"]))
        self.assertHas(whole, records=MAX_RECORDS + 1, kept=1)
        self.assertEqual(list(bars_of(whole["bands"][1])), [(20 * MS, 25 * MS)])
        self.assertHas(window, least=0, all=[MS, 2 * MS - 300])
        self.assertEqual(list(bars_of(window["bands"][1])),
                         [(start, start + 100) for start in range(MS, 2 * MS, 400)])

    def test_bins_agree_with_a_count_of_every_nanosecond(self):
        chance, length = random.Random(4), 1_500_000
        running = {make: bytearray(length + 40) for make in (kernel, copy, memset)}
        events = [kernel(ORIGIN, ORIGIN)]
        for _ in range(MAX_RECORDS + 500):
            make, start = chance.choice(list(running)), int(length * chance.random() ** 2)
            duration = chance.randrange(40)
            running[make][start:start + duration] = b"\1" * duration
            events.append(make(ORIGIN + start, ORIGIN + start + duration, stream=start % 3))
        states = "".join("b" if k and c else "k" if k else "c" if c else "o" if m else " "
                         for k, c, m in zip(*running.values()))
        timeline = self.data(events)["timeline"]
        bins = timeline["bands"][0]["bins"]
        strips = {category["key"]: strip
                  for category, strip in zip(timeline["categories"], bins["strips"])}
        for key, state in ("compute-only", "k"), ("both", "b"), ("copy-only", "c"), ("other", "o"):
            self.assertGreater(len(strips[key]), 2000)
            for index, character in enumerate(strips[key]):
                start = bins["start"] + index * bins["width"]
                level = 32 * states.count(state, start, start + bins["width"]) / bins["width"]
                self.assertEqual(ord(character) - ord("^"), max(int(level + 0.5), level > 0))

    def test_endless_streams_and_threads_share_a_row(self):
        events = [each for i in range(1000) for each in (
            kernel(ORIGIN + i, ORIGIN + i + 1, stream=i),
            whole_range("r", ORIGIN + i, ORIGIN + i + 1, thread=i + 1))]
        bands = self.data(events)["timeline"]["bands"]
        self.assertLess(len(bands), 600)
        self.assertEqual(sum(len(band["bars"]) for band in bands), 5 * len(events))
        self.assertEqual([band["label"] for band in bands if "later" in band["label"]],
                         ["later streams", "ranges, later threads"])

    def test_long_names_and_huge_figures_stay_under_10_mb(self):
        hour = 3600 * 10**9
        names = [f"void k{i}<{'<' * 300}{'>' * 300}>(int)" for i in range(10_000)]
        events = [kernel(ORIGIN + i * hour, ORIGIN + (i + 1) * hour, name=name)
                  for i, name in enumerate(names)]
        events += [copy(ORIGIN + i * hour, ORIGIN + (i + 1) * hour, bytes=10**12, stream=2)
                   for i in range(MAX_RECORDS - len(names))]
        page = self.text(events, "--format=html")
        self.assertLess(len(page.encode()), 10_000_000)
        [kernels] = [table for table in data_of(page)["tables"] if table["key"] == "kernel_names"]
        self.assertEqual(kernels["total"], len(names))
        self.assertIn(len(kernels["rows"]), range(12, 2001))

    def test_gaps_calls_and_ranges_beside_huge_figures_stay_under_10_mb(self):
        hour = 3600 * 10**9
        events = []
        for i in range(MAX_RECORDS // 3):
            start = ORIGIN + 3 * i * hour
            events += [whole_range(f"{i % 10_000}{'<' * 300}", start, start + 3 * hour),
                       call("cudaMemcpyAsync", start + 1, start + hour, i + 1),
                       copy(start + hour, start + 2 * hour, bytes=10**12, correlation=i + 1)]
        self.assertLess(len(self.text(events, "--format=html").encode()), 10_000_000)

    def test_a_range_has_the_overlap_of_a_report_on_it(self):
        trace = harness.TRACES / "pipeline"
        for row in harness.report(trace)["processes"][0]["ranges"]:
            [device] = harness.report(trace, "--range", row["name"])["devices"]
            self.assertEqual(row["overlap_percent"], device["overlap_percent"])

    def test_a_cut_table_keeps_rows_of_every_device(self):
        [kernels] = [table for table in self.data(ranks(200))["tables"]
                     if table["key"] == "kernel_names"]
        self.assertHas(kernels, total=2400)
        self.assertEqual(len(kernels["rows"]), 2000)
        self.assertEqual({row[0] for row in kernels["rows"]}, set(range(200)))

    def test_times_at_the_end_of_the_clock(self):
        events = [kernel(1, 2), kernel(5, 2**62 - 2), kernel(2**62 - 9, 2**62 - 1, stream=2)]
        self.assertEqual(self.data(events)["timeline"]["gpu"], [0, 2**62 - 2])
        self.assertRegex(self.text(events), "stream 1 +█+\n")


if __name__ == "__main__":
    harness.main()
