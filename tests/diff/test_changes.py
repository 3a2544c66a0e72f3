"""Comparisons with answers worked out by hand. Values of t are from printed tables."""

import math
import random
import statistics

from support import harness
from support.ctf import call, copy, discarded, event, kernel, whole_range
from support.diffs import MS, REGRESSION, DiffCase, diff, kernels, least_report, ranges, row


def process(number, pid, rank, program="train"):
    return [event("cutide:process", number, pid=pid, program=program, rank=str(rank))]


class Tables(DiffCase):
    def test_kernels_largest_change_first(self):
        found = self.compare(
            kernels([10], name="a") + kernels([10], 20, name="b") + kernels([3], 40, name="old"),
            kernels([11], name="a") + kernels([5], 20, name="b") + kernels([1, 1], 40, name="new"))
        self.assertEqual(
            [(row["name"], row["change_ns"], row["change_percent"], row["verdict"])
             for row in found["kernels"]],
            [("b", -5 * MS, -50, "unjudged"), ("old", -3 * MS, -100, "gone"),
             ("new", 2 * MS, None, "new"), ("a", MS, 10, "unjudged")])
        self.assertHas(row(found, "kernels", "new"), before_count=0, after_count=2)
        self.assertHas(row(found, "time", "wall"), before_ns=42 * MS, after_ns=41 * MS)
        self.assertHas(found["diff"], gate=None, complete=True, fail_above_percent=None)

    def test_overlap_and_bandwidth(self):
        found = self.compare([copy(100, 500, bytes=4000), kernel(500, 900)],
                             [copy(100, 300, bytes=5000), kernel(200, 600)])
        self.assertHas(row(found, "transfers", "h2d pinned to device"), change_ns=-200,
                       before_gb_per_s=10, after_gb_per_s=25, before_bytes=4000, after_bytes=5000)
        self.assertHas(row(found, "overlap", "copies hidden"), before_ns=0, after_ns=100,
                       before_percent=0, after_percent=50)
        self.assertHas(row(found, "overlap", "busy"), before_ns=800, after_ns=500)
        self.assertHas(row(found, "overlap", "compute"), verdict="equal")

    def test_what_one_side_does_not_trace_is_not_new(self):
        work = [kernel(1000, 2000)]
        found = self.compare(work, work + [call("cudaMalloc", 100, 400)])
        self.assertHas(row(found, "time", "allocation"), before_ns=None, after_ns=300,
                       change_ns=None, verdict="unjudged")

    def test_numbered_steps_are_one_range(self):
        def steps(first, ms):
            return [whole_range(f"ProfilerStep#{first + i}", (1 + i * ms) * MS,
                                (1 + (i + 1) * ms) * MS, kind="step") for i in range(4)]
        [step] = self.compare(steps(5, 10), steps(100, 12))["ranges"]
        self.assertHas(step, name="ProfilerStep", before_count=4, change_ns=8 * MS,
                       verdict="longer")

    def test_ranges_of_one_name_and_two_kinds_stay_apart(self):
        both = ranges("x", [9]) + ranges("x", [2], 20, kind="wait")
        self.assertEqual([(row["before_ns"], row["after_ns"])
                          for row in self.compare(both, both)["ranges"]],
                         [(9 * MS, 9 * MS), (2 * MS, 2 * MS)])

    def test_range_and_window(self):
        def run(ms):
            return [whole_range("part", MS, 2 * MS), call("cudaLaunchKernel", MS, MS + 9, 1),
                    kernel(2 * MS, (2 + ms) * MS, correlation=1), kernel(50 * MS, 57 * MS)]
        self.assertHas(row(self.compare(run(4), run(6), "--range=part"), "kernels", "k"),
                       before_ns=4 * MS, after_ns=6 * MS)
        self.assertHas(row(self.compare(run(4), run(6), "--from=5ms", "--to=50ms"), "kernels", "k"),
                       before_ns=2 * MS, after_ns=3 * MS)

    def test_text(self):
        before = self.trace(kernels([10] * 10, name="a\x1b[2J"))
        after = self.trace(kernels([11] * 10, name="a\x1b[2J"))
        text = harness.cutide("diff", before, after, "--fail-above=5%", status=REGRESSION).stdout
        self.assertTrue(text.startswith("REGRESSION above 5%."))
        self.assertIn("FAIL    GPU 0, busy: 100 ms → 110 ms, +10.0 ms (+10.0%); noise ±2.00 ms",
                      text)
        self.assertIn("a\\x1B[2J", text)
        self.assertIn("-10.0 ms (-9.1%)", harness.cutide("diff", after, before).stdout)

    def test_manual_names_every_field(self):
        work = [kernel(1, 9), copy(1, 9), whole_range("r", 1, 9, kind="step"),
                whole_range("o", 1, 9, kind="operator"), call("cudaFree", 1, 9, stack_id=1),
                event("cutide:stack", stack_id=1, name="main", file="app")]
        manual = (harness.SOURCE / "docs" / "diff.md").read_text(encoding="utf-8")
        for key, value in self.compare(work, work).items():
            for name in [key, *(value[0] if isinstance(value, list) else
                                value if isinstance(value, dict) else ())]:
                self.assertIn(f"`{name}`", manual)


class Matching(DiffCase):
    def test_ranks_match_whatever_their_pids_and_devices(self):
        def job(*ranks):
            return [record for number, (rank, pid, device, ms) in enumerate(ranks, 1)
                    for record in process(number, pid, rank)
                    + kernels([ms], process=number, device=device)]
        found = self.compare(job((0, 11, 0, 10), (1, 12, 1, 20)),
                             job((1, 70, 4, 25), (0, 99, 5, 10)))
        self.assertEqual(
            [(row["before_label"], row["after_label"], row["change_ns"])
             for row in found["kernels"]],
            [("GPU 1 (rank 1)", "GPU 4 (rank 1)", 5 * MS), ("GPU 0 (rank 0)", "GPU 5 (rank 0)", 0)])

        found = self.compare(job((0, 11, 0, 10), (1, 12, 0, 20), (2, 13, 0, 30)),
                             job((0, 21, 0, 10), (2, 23, 1, 30)))
        self.assertEqual(
            [(row["before_label"], row["verdict"]) for row in found["kernels"]],
            [("GPU 0 (rank 1)", "gone"), ("GPU 0 (rank 0)", "equal"), ("GPU 0 (rank 2)", "equal")])
        self.assertIn("has 3 processes and 3 GPUs", found["diff"]["notes"][0])

    def test_renamed_program_on_another_gpu(self):
        def run(program, model, ms):
            return (process(1, ms, 0, program) + kernels([ms])
                    + [event("cutide:device", device=0, uuid=model, name=model)])
        found = self.compare(run("old", "A100", 10), run("new", "H100", 5))
        self.assertHas(row(found, "time", "kernels"), before_label="old", after_label="new",
                       change_ns=-5 * MS)
        self.assertIn("The GPU was A100 before, and H100 after.", found["diff"]["notes"])


class Noise(DiffCase):
    def busy_of_runs(self, before_ms, after_ms):
        before, after = ([self.save(least_report(ms * MS)) for ms in side]
                         for side in (before_ms, after_ms))
        return row(diff(*before, "--vs", *after), "overlap", "busy")

    def assertNoise(self, found, ms):
        self.assertAlmostEqual(found["noise_ns"], ms * MS, delta=ms * MS * 0.0005)

    def test_runs(self):
        for name, before, after, noise_ms, verdict in [
                ("equal spreads", [98, 100, 102], [108, 110, 112], 4.604 * (8 / 3)**0.5, "longer"),
                ("one after", [98, 100, 102], [120], 9.925 * 2 * (4 / 3)**0.5, "noise"),
                ("one before", [200], [97, 101, 101, 101], 5.841 * 2 * 1.25**0.5, "shorter"),
                ("Welch: 2.04 degrees", [99, 100, 101], [100, 110, 120],
                 9.925 * (101 / 3)**0.5, "noise"),
                ("one degree", [100, 100], [109, 111], 63.657, "noise"),
                ("five degrees", [100] * 6, [109, 111] * 3, 4.032 * 0.2**0.5, "longer")]:
            with self.subTest(name):
                found = self.busy_of_runs(before, after)
                self.assertNoise(found, noise_ms)
                self.assertHas(found, verdict=verdict, evidence="runs")

    def test_gated_figures_share_the_risk(self):
        before, after = ([self.trace(kernels([ms])) for ms in side]
                         for side in ([98, 100, 102], [108, 110, 112]))
        self.assertNoise(row(diff(*before, "--vs", *after), "overlap", "busy"),
                         5.598 * (8 / 3)**0.5)

    def test_repeats(self):
        # Each total has the variance 5 × 2.5, so the change has 25, with 8 degrees of freedom.
        found = self.compare(kernels([8, 9, 10, 11, 12]), kernels([12, 13, 14, 15, 16]))
        for figure in row(found, "overlap", "busy"), row(found, "kernels", "k"):
            self.assertNoise(figure, 3.355 * 5)
            self.assertHas(figure, change_ns=20 * MS, verdict="longer", evidence="repeats")

    def test_three_runs_pool_their_repeats(self):
        # The variance is 25 / 4 + 12.5, with 18.75² / (2 × 3.125² / 4 + 12.5² / 4) = 8 degrees.
        runs = [self.trace(kernels([8, 9, 10, 11, 12])) for _ in range(3)]
        self.assertNoise(row(diff(*runs[:2], "--vs", runs[2]), "kernels", "k"), 3.355 * 18.75**0.5)

    def test_repeats_never_prove_a_small_change(self):
        self.assertHas(row(self.compare(kernels([10] * 50), kernels([10.1] * 50)), "kernels", "k"),
                       noise_ns=10 * MS, verdict="noise")

    def test_typical_duration_leaves_out_warm_up(self):
        [found] = harness.report(self.trace(ranges("step", [500, *range(1, 10)])))["processes"]
        # 2 to 9 are kept. With the ends moved to 2 and 9, the squares sum to 66.5.
        self.assertHas(found["ranges"][0], typical_ns=5.5 * MS,
                       typical_error_ns=round(math.sqrt(66.5 / (8 * 7)) * MS))

    def test_spreads_against_a_naive_reference(self):
        chance = random.Random(1)
        for count in 2, 4, 5, 11, 1000:
            times = [round(chance.lognormvariate(13, 0.5)) for _ in range(count)]
            durations = [ns / MS for ns in times]
            found = harness.report(self.trace(kernels(durations) + ranges("r", durations)))
            self.assertAlmostEqual(found["devices"][0]["kernel_names"][0]["stddev_ns"],
                                   statistics.stdev(times), delta=1)
            cut = math.ceil(count / 10) if count >= 5 else 0
            kept = sorted(times)[cut:count - cut]
            error = math.sqrt(statistics.pvariance(kept + [kept[0], kept[-1]] * cut) * count
                              / (len(kept) * (len(kept) - 1)))
            [typical] = found["processes"][0]["ranges"]
            self.assertAlmostEqual(typical["typical_ns"] / statistics.mean(kept), 1, delta=0.008)
            self.assertAlmostEqual(typical["typical_error_ns"] / error, 1, delta=0.01)


class Gate(DiffCase):
    def test_single_runs(self):
        steady = kernels([10] * 20)

        def upload(ms):
            return [copy(300 * MS, (300 + ms) * MS, src="pageable")]

        def started(ms):
            return [call("cuInit", MS, ms * MS)] + kernels([10] * 20, 1000)

        def stepped(*parts_ms, first_ms=0):
            return (kernels([1] * 20) + ranges("step", [first_ms + sum(parts_ms)]
                                               + [sum(parts_ms)] * 19)
                    + [record for number, ms in enumerate(parts_ms)
                       for record in ranges(f"part {number}", [ms] * 20, thread=2 + number)])

        for name, before, after, word in [
                ("10% longer kernels", steady, kernels([11] * 20), "regression"),
                ("10% more kernels", steady, kernels([10] * 22), "regression"),
                ("exactly the limit", steady, kernels([10.5] * 20), "pass"),
                ("faster", steady, kernels([5] * 20), "pass"),
                ("within noise", kernels([5, 15] * 3), kernels([6, 16] * 3), "unsure"),
                ("slow start-up", started(200), started(900), "pass"),
                ("a tiny kernel triples", steady + kernels([0.01], 300, name="init"),
                 steady + kernels([0.03], 300, name="init"), "pass"),
                ("the only kernel is tiny", kernels([0.01]), kernels([0.03]), "pass"),
                ("the only kernel is small", kernels([0.5]), kernels([1]), "unsure"),
                ("the only kernel is long", kernels([50]), kernels([55]), "regression"),
                ("a fused kernel replaces it", steady, kernels([9] * 20, name="fused"), "pass"),
                ("a slower kernel replaces it", steady, kernels([12] * 20, name="b"), "regression"),
                ("a set-up copy wavers", steady + upload(30), steady + upload(55), "unsure"),
                ("a set-up copy is new", steady, steady + upload(55), "regression"),
                ("overlap is lost", steady + kernels([10] * 20, name="b", stream=2),
                 steady + kernels([10] * 20, 201, name="b"), "regression"),
                ("the host slows each step", stepped(6, 4), stepped(7, 4), "regression"),
                ("work moves inside the step", stepped(6, 4), stepped(8, 2), "pass"),
                ("only warm-up is slower", stepped(10), stepped(10, first_ms=400), "unsure"),
                ("a slower step despite warm-up", stepped(10, first_ms=400), stepped(11),
                 "regression"),
                ("a small range doubles", steady + ranges("log", [1] * 20),
                 steady + ranges("log", [2] * 20), "pass")]:
            with self.subTest(name):
                self.assertEqual(self.gate([self.trace(before)], [self.trace(after)]), word)

    def test_host_time_needs_several_runs(self):
        before, after = ([self.trace(kernels([10]) + ranges("main", [ms])) for ms in side]
                         for side in ([99, 100, 101], [149, 150, 151]))
        self.assertEqual(self.gate(before, after), "regression")
        self.assertEqual(self.gate(before, after, limit=60), "pass")
        text = " ".join(harness.cutide("diff", before[0], after[0], "--fail-above=5").stdout.split())
        self.assertTrue(text.startswith("No regression shown"))
        self.assertIn("Nothing repeats, so there is no way to judge noise", text)

    def test_incomplete_input_comes_first_and_passes_no_gate(self):
        whole = self.trace(kernels([10] * 5))
        lossy = self.trace(kernels([10]) + [discarded(7)] + kernels([10], 20))
        first, rest = harness.cutide("diff", whole, lossy).stdout.split("\n", 1)
        self.assertTrue(first.startswith("INCOMPLETE"))
        self.assertIn("7 events lost", " ".join(rest.split()))
        done = harness.cutide("diff", whole, lossy, "--fail-above=5", status=1)
        self.assertIn("--allow-incomplete", done.stderr)
        found = diff(lossy, whole, "--fail-above=5", "--allow-incomplete", status=REGRESSION)
        self.assertFalse(found["diff"]["complete"])

    def test_run_without_gpu_work_passes_no_gate(self):
        done = harness.cutide("diff", self.trace(kernels([10])), self.trace(ranges("main", [1])),
                              "--fail-above=5", status=1)
        self.assertIn("nothing to judge", done.stderr)


if __name__ == "__main__":
    harness.main()
