"""The ways from a symptom to its cause, in real Chromium."""

import json

from page_case import PageCase
from support import browser, harness
from support.browser import DOWN, ENTER
from support.ctf import MEMORIES, call, copy, event, instant, kernel, whole_range
from traces import MAX_RECORDS, MS, ORIGIN, US, crowded, ranks

STEPS_US = [3000, 1100, 1000, 900, 1050]
LONG_NAME = "void at::gemm<" + "float, " * 30 + "int>(int)"


def training(start_us=0):
    """Five steps. Each one's gemm runs while the host is in aten::relu, and then the GPU idles."""
    for n, length in enumerate(STEPS_US):
        def at(*times_us):
            return [ORIGIN + (start_us + time) * US for time in times_us]
        yield whole_range(f"ProfilerStep#{n}", *at(0, length), "step")
        yield whole_range("aten::linear", *at(10, 200), "operator")
        yield whole_range("aten::mm", *at(20, 190), "operator")
        yield call("cudaLaunchKernel", *at(50, 150), 3 * n + 1)
        yield kernel(*at(155, 400 + 20 * (n == 3)), LONG_NAME, correlation=3 * n + 1)
        yield whole_range("aten::relu", *at(250, 800), "operator")
        yield call("cudaMalloc", *at(430, 680), 3 * n + 2)
        yield call("cuLaunchKernel", *at(690, 700), 3 * n + 3)
        yield kernel(*at(702, 800), "relu", correlation=3 * n + 3)
        start_us += length


class Links(PageCase):
    def details(self):
        return " ".join(self.browser.text("#details").split())

    def view(self):
        return self.browser.text("#view")

    def step_point(self, label, time_us):
        """In the step that the page opens on, which has a margin of 3%."""
        return self.point(label, (time_us / 1050 + 0.03) / 1.06)

    def solid(self, label, time_us, y):
        pixels = self.painted(label, y)
        return pixels[int(len(pixels) * (time_us / 1050 + 0.03) / 1.06)] is not None

    def back(self, act):
        self.browser.value("void (window.popped = new Promise(done => "
                           "addEventListener('popstate', () => done(), {once: true})))")
        act()
        self.browser.value("window.popped")
        self.browser.settle()

    def follow(self, table, number=1):
        self.browser.click(f"#table-{table} tbody tr:nth-child({number}) .link")
        top, bottom = self.browser.value(
            "(box => [box.top, box.bottom])(part('#bands').getBoundingClientRect())")
        self.assertTrue(top < 900 and bottom > 0)
        return self.details()

    def test_it_opens_on_the_median_step_with_ranges_above_the_gpu(self):
        self.open(self.trace(training()))
        self.assertEqual(self.view(), "1.11 ms in view")
        self.assertIn("ProfilerStep#4", self.hover("ranges, thread 1", 0.5))
        self.assertEqual(self.browser.texts(".band"), [
            "ranges, thread 1", "all streams", "stream 1", "operators, thread 1",
            "calls, thread 1"])
        self.browser.click("#show-all")
        self.browser.click("#show-step")
        self.assertEqual(self.view(), "1.11 ms in view")

    def test_work_names_and_highlights_what_launched_it(self):
        self.open(self.trace(training()))
        self.assertTrue(self.solid("operators, thread 1", 300, 3))
        self.browser.mouse(self.step_point("stream 1", 300), "down", "up")
        self.assertEqual(self.browser.text("#chain"), "launched by ProfilerStep#4 › aten::linear "
                         "› aten::mm › cudaLaunchKernel")
        self.assertEqual([self.solid("operators, thread 1", 100, 3),
                          self.solid("operators, thread 1", 100, 23),
                          self.solid("operators, thread 1", 300, 3),
                          self.solid("calls, thread 1", 100, 5),
                          self.solid("calls, thread 1", 500, 5)], [True, True, False, True, False])
        self.browser.click("#chain .link:nth-of-type(2)")
        self.assertRegex(self.details(), "^aten::linear .* its work 1 record, 245 µs summed")
        self.back(lambda: self.browser.click("#back"))
        self.assertRegex(self.details(), "^gemm<")
        self.assertEqual(self.view(), "1.11 ms in view")

    def test_to_the_call_and_back_by_keys(self):
        self.open(self.trace(training()))
        self.browser.value("part('#bands').focus()")
        self.browser.press(DOWN * 3)
        start = self.details()
        self.assertRegex(start, "^gemm<")
        self.browser.press("c")
        self.assertRegex(self.details(), "^cudaLaunchKernel .* called in ProfilerStep#4")
        self.assertEqual(self.view(), "250 µs in view")
        self.browser.press("c")
        self.assertRegex(self.details(), "^gemm<.* launched by ProfilerStep#4")
        for _ in range(2):
            self.back(lambda: self.browser.press("b"))
        self.browser.press("b")
        self.assertEqual((self.details(), self.view()), (start, "1.11 ms in view"))

    def test_a_stack_and_its_site(self):
        def entry(category, name, ts, dur, **args):
            return dict(ph="X", cat=category, name=name, pid=7, tid=7, ts=ts, dur=dur, args=args)
        trace = self.folder / "trace.json"
        trace.write_text(json.dumps({"schemaVersion": 1, "traceEvents": [
            entry("python_function", "train.py(50): main", 100, 900),
            entry("python_function", "train.py(10): step", 110, 100),
            entry("cuda_runtime", "cudaLaunchKernel", 120, 10, correlation=1),
            entry("kernel", "gemm", 135, 400, correlation=1, device=0, stream=7)]}))
        self.open(trace)
        self.assertRegex(self.follow("sites"), r"^gemm .* from step \(train.py:10\)$")
        self.browser.click("#stack summary")
        self.assertEqual(self.browser.texts("#stack li"),
                         ["step (train.py:10)", "main (train.py:50)"])

    def test_a_branch_of_the_call_tree(self):
        def entry(category, name, ts, dur, **args):
            return dict(ph="X", cat=category, name=name, pid=7, tid=7, ts=ts, dur=dur, args=args)
        events = [entry("kernel", "stray", 5000, 7, correlation=9, device=0, stream=7)]
        for n, (caller, length) in enumerate([("a", 400), ("b", 30)], 1):
            events += [
                entry("python_function", f"train.py({n}): {caller}", 1000 * n, 900),
                entry("python_function", "train.py(10): step", 1000 * n + 10, 100),
                entry("cuda_runtime", "cudaLaunchKernel", 1000 * n + 20, 10, correlation=n),
                entry("kernel", "gemm", 1000 * n + 35, length, correlation=n, device=0, stream=7)]
        trace = self.folder / "trace.json"
        trace.write_text(json.dumps({"schemaVersion": 1, "traceEvents": events}))
        self.open(trace)
        self.assertEqual(self.lengths("call_tree"), [n * US for n in (400, 400, 30, 30, 7)])

    def test_a_gap_gives_its_length_and_cause(self):
        self.open(self.trace(training()))
        for row in "all streams", "stream 1":
            self.browser.mouse(self.step_point(row, 500))
            self.assertRegex(self.tip(), "^idle duration 302 µs .* host was allocating, for 82% of "
                             "it in range aten::relu$")

    def test_a_gap_that_is_unaccounted_for_is_not_called_idle(self):
        self.open(self.trace([
            call("cudaLaunchKernel", 10, 20, 1), kernel(100, MS, correlation=1),
            call("cudaLaunchKernel", 30, 40, 2), kernel(9 * MS, 10 * MS, correlation=2)]))
        self.assertRegex(self.hover("all streams", 0.5),
                         "^unaccounted for duration 8.00 ms .* likely cause unseen work")

    def test_rows_lead_to_their_longest_instance(self):
        self.open(self.trace(training()))
        self.assertRegex(self.follow("kernel_names"), "duration 265 µs .* ProfilerStep#3")
        self.assertRegex(self.follow("longest_gaps"), "^idle .* duration 2.35 ms")
        self.assertRegex(self.follow("steps", 2), "^ProfilerStep#1 .* duration 1.10 ms")
        self.browser.value("document.querySelector('#table-calls .link').focus()")
        self.browser.press(ENTER)
        self.assertRegex(self.details(), "^cudaMalloc .* duration 250 µs")

    def lengths(self, table):
        """Of the bar that each row leads to; None where it has no link."""
        return self.browser.value("""[...document.querySelectorAll(arguments[0])]
            .map(line => {
                line.querySelector(".link")?.click();
                const bar = line.querySelector(".link") && pageAddress.timeline.selected.bar;
                return bar && bar.end - bar.start;
            })""", f"#table-{table} tbody tr")

    def test_rows_of_what_was_declared(self):
        def label(name, memory, time):
            return instant("label", time, name=name, memory=MEMORIES.index(memory))

        def allocate(number, start, end, memory):
            return [call("cudaMalloc", start, end, number),
                    event("cutide:allocation", correlation=number, time_ns=end, device=0, kind=0,
                          memory=MEMORIES.index(memory), address=number, bytes=8)]
        self.open(self.trace([
            *allocate(11, 10, 15, "device"), *allocate(12, 20, 27, "device"),
            *allocate(13, 30, 41, "pinned"),
            label("input", "registered", 90), call("cudaMemcpyAsync", 100, 110, 1),
            copy(200, 300, correlation=1, bytes=4000),
            call("cudaMemcpyAsync", 120, 130, 2), copy(300, 500, correlation=2, bytes=1000),
            label("table", "shared", 135),
            instant("traffic", 136, memory=MEMORIES.index("shared"), bytes=600),
            call("cudaLaunchKernel", 140, 150, 3), kernel(500, 560, correlation=3),
            call("cudaLaunchKernel", 160, 170, 4), kernel(600, 900, correlation=4),
            instant("spin", 950, duration_ns=20, name="flag"),
            call("cudaLaunchKernel", 960, 970, 5), kernel(980, 1480, correlation=5)]))
        for table, lengths in {"allocations": [7, 11], "buffers": [60, 100], "spin": [300],
                               "memory_types": [60, 100, 200], "handshakes": [300],
                               "launch_delay": [300]}.items():
            self.assertEqual(sorted(self.lengths(table)), lengths, table)

    def test_collectives_and_the_fix_for_a_straggler(self):
        events = []
        for rank, compute in enumerate((1000, 1600)):
            process = rank + 1
            events += [event("cutide:process", process, program="p", rank=str(rank), pid=process),
                       event("cutide:device", process, device=0, uuid=f"GPU-{rank}")]
            for n, name in enumerate(["AllReduce", "AllGather"] * 2):
                start, middle, end = (ORIGIN + (2000 * n + time) * US
                                      for time in (0, compute, 1700 + 10 * n))
                for number, work in enumerate(
                        [(start, middle), (middle, end, f"ncclDevKernel_{name}")], 2 * n + 1):
                    events += [call("cudaLaunchKernel", work[0] - 9, work[0] - 1, number,
                                    process=process),
                               kernel(*work, correlation=number, process=process)]
                events.append(whole_range("step", start - 10, end, "step", process=process))
        self.open(self.trace(events))
        self.assertEqual(sorted(self.lengths("collectives")),
                         [120 * US, 130 * US, 720 * US, 730 * US])
        self.assertEqual(sorted(self.lengths("matched_collectives")), [720 * US, 730 * US])
        self.browser.value("pageAddress.timeline.mark(null)")
        self.browser.value("[...document.querySelectorAll('.advice')].find(each => "
                           "each.innerText.includes('Balance')).querySelector('.link').click()")
        self.assertRegex(self.details(), "^ncclDevKernel_AllGather.* duration 730 µs")

    def test_a_lesser_cause_leads_to_the_gap_with_the_most_of_it(self):
        self.open(self.trace([kernel(100, 200), call("cudaMalloc", 210, 220),
                              kernel(900, 1000), call("cudaMalloc", 1010, 1040),
                              kernel(1200, 1300)]))
        self.assertEqual(self.lengths("idle_causes"), [700, 200])

    def test_kernels_whose_names_differ_only_past_the_cut(self):
        self.open(self.trace([kernel(100, 200, "k" * 1500 + "a"),
                              kernel(200, 250, "k" * 1500 + "b")]))
        self.assertEqual(self.lengths("kernel_names"), [100, 50])

    def test_detected_steps(self):
        self.open(self.trace([each for n, start in enumerate(range(0, 9000, 1000)) for each in (
            call("cudaLaunchKernel", ORIGIN + start * US, ORIGIN + (start + 5) * US, 2 * n + 1),
            kernel(ORIGIN + (start + 10) * US, ORIGIN + (start + 490) * US, correlation=2 * n + 1),
            kernel(ORIGIN + (start + 490) * US, ORIGIN + (start + 495) * US, "other",
                   correlation=2 * n + 1),
            call("cudaDeviceSynchronize", ORIGIN + (start + 20) * US, ORIGIN + (start + 500) * US,
                 2 * n + 2))]))
        self.assertEqual(self.view(), "1.06 ms in view")
        self.follow("steps")
        self.assertEqual(self.view(), "530 µs in view")
        self.follow("step_summary")
        self.assertEqual(self.view(), "1.06 ms in view")

    def test_no_link_of_a_recording_leads_nowhere(self):
        for name in "pytorch-loop", "unified-memory", "handshake":
            self.open(harness.TRACES / name)
            self.assertEqual(self.browser.value("""[...document.querySelectorAll(
                ".advice .link, .tables tr:nth-child(-n+4) .link")].filter(link => {
                    link.click();
                    return !pageAddress.timeline.selected && !link.closest("[id^=table-step]");
                }).map(link => link.closest("details").id || link.parentNode.innerText)"""), [])

    def test_a_fix_leads_to_its_longest_instance(self):
        trace = harness.TRACES / "vector-add-pageable"
        self.open(trace, "--range=pageable")
        found = harness.report(trace, "--range=pageable")
        [fix] = [fix for fix in found["advice"] if fix["rule"] == "pin-host-memory"]
        self.browser.value("[...document.querySelectorAll('.advice')].find(each => "
                           "each.innerText.includes(arguments[0])).querySelector('.link').click()",
                           fix["title"])
        self.assertRegex(self.details(), "^copy .*pageable")
        self.assertEqual(
            self.browser.value("(({bar}) => bar.end - bar.start)(pageAddress.timeline.selected)"),
            max(row["max_ns"] for row in found["devices"][0]["transfers"]))

    def test_a_summarised_page_names_a_call_that_it_does_not_draw(self):
        self.open(self.trace([
            *crowded(MAX_RECORDS), call("cudaGraphLaunch", ORIGIN + 10, ORIGIN + 20, 1),
            kernel(ORIGIN + 30, ORIGIN + 9 * MS, "big", stream=2, correlation=1)]))
        self.assertIn("launched by cudaGraphLaunch (not drawn", self.follow("kernel_names", 2))
        self.assertIn("too short to be drawn", self.follow("kernel_names", 1))

    def test_the_address_keeps_view_selection_and_search(self):
        def state():
            return [self.details(), *map(self.browser.text, ("#view", "#axis", "#matches"))]
        self.open(self.trace(training()))
        self.browser.click("#search")
        self.browser.press("relu" + ENTER)
        self.browser.click("#zoom-in")
        before = state()
        address = self.browser.value("""new Promise(done => setInterval(() =>
            location.hash === pageAddress.fragment() && done(location.href), 20))""")
        for url in "about:blank", address:
            self.browser.send("/url", url=url)
        self.pages.append(self.pages[0])
        self.browser.settle()
        self.assertEqual(state(), [*before[:3], "10 matches, 3.24 ms summed"])
        self.assertIn("aten::relu", before[0])
        self.back(lambda: self.browser.value("location.hash = 'from=9&to=x&select=99.-1'"))
        self.assertEqual((self.details(), self.view()), ("", "1.11 ms in view"))

    def test_search_unfolds_the_first_gpu_and_points_at_the_match(self):
        self.open(self.trace(ranks(3)))
        self.browser.click("#search")
        self.browser.press("k4" + ENTER)
        _, y = self.point("stream 0", 0)
        self.assertAlmostEqual(self.browser.value("part('#tooltip').getBoundingClientRect().top"),
                               y + 18, delta=2)
        self.assertLess(self.browser.value("part('#table-ranks').offsetTop"),
                        self.browser.value("part('#timeline').offsetTop"))

    def test_starts_differ_and_headings_have_no_units(self):
        self.open(self.trace([kernel(ORIGIN, ORIGIN + 1), *training(10_700_000)]))
        self.browser.click("#table-steps [name=allColumns]")
        self.assertEqual(self.browser.texts("#table-steps td.instant"),
                         ["10.7000 s", "10.7030 s", "10.7041 s", "10.7051 s", "10.7060 s"])
        self.browser.click("#table-ranges [name=allColumns]")
        self.assertIn("median", self.browser.texts("#table-ranges th"))
        self.assertNotIn("_", self.browser.text(".tables th"))
        self.assertNotIn(".md", self.browser.text(".tables .hint"))

    def test_ranges_show_their_overlap(self):
        self.open(self.trace([each for n, name in enumerate(("serial", "piped")) for each in (
            whole_range(name, 1000 * n + 10, 1000 * n + 900 - n),
            call("cudaMemcpyAsync", 1000 * n + 20, 1000 * n + 30, 2 * n + 1),
            copy(1000 * n + 100, 1000 * n + 500, correlation=2 * n + 1),
            call("cudaLaunchKernel", 1000 * n + 40, 1000 * n + 50, 2 * n + 2),
            kernel(700 * n + 500, 1000 * n + 800, stream=2, correlation=2 * n + 2))]))
        self.assertEqual(self.browser.texts("#table-ranges .percent"), ["overlap", "0%", "75%"])

    def test_a_phone_has_an_axis_and_a_name_beside_its_figures(self):
        self.browser.resize(390, 800)
        self.open(self.trace([event("cutide:process", program="train"), kernel(ORIGIN, ORIGIN + 1),
                              *training(10_700_000)]))
        for _ in range(6):
            self.assertGreater(len(self.browser.texts("#axis span")), 1)
            self.browser.click("#zoom-in")
        self.assertLessEqual(self.browser.value("document.documentElement.scrollWidth"), 390)
        name, figure = self.browser.value("""(scroller => {
            scroller.scrollLeft = scroller.scrollWidth;
            return ["td.names", "td:last-child"].map(
                cell => scroller.querySelector(cell).getBoundingClientRect());
        })(part("#table-kernel_names .scroller"))""")
        self.assertTrue(0 <= name["left"] < name["right"] <= figure["left"] < 390, (name, figure))


if __name__ == "__main__":
    browser.require("chromium", "chromedriver")
    harness.main()
