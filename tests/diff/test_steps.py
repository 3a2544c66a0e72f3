"""Comparisons of runs that have steps. The answers are worked out by hand."""

import random

from support import harness
from support.ctf import call, copy, kernel, whole_range
from support.diffs import MS, REGRESSION, DiffCase, diff, kernels, ranges, row


def stepped(lengths_ms, gpu_ms=0.5, launches=1, name="k"):
    """A step of each length, which launches kernels that run for gpu_ms in all."""
    events, now, each = [], MS, round(gpu_ms * MS / launches)
    for number, ms in enumerate(lengths_ms):
        events.append(whole_range(f"ProfilerStep#{number}", now, now + round(ms * MS), kind="step"))
        for i in range(launches):
            correlation, start = number * launches + i + 1, now + 100 + i * each
            events += [call("cudaLaunchKernel", start - 50, start - 40, correlation),
                       kernel(start, start + each, name=name, correlation=correlation)]
        now += round(ms * MS)
    return events


def stalling(count, every, stall_ms, ms=1):
    return [stall_ms if i % every == every - 1 else ms for i in range(count)]


class Steps(DiffCase):
    def gate_of(self, before, after, **options):
        return self.gate([self.trace(stepped(ms, **options)) for ms in before],
                         [self.trace(stepped(ms, **options)) for ms in after])

    def test_gate(self):
        for name, before, after, word in [
                ("every 11th step stalls", [1] * 110, stalling(110, 11, 101), "regression"),
                ("three long stalls at odd places", [1] * 30,
                 [1] * 4 + [90] + [1] * 9 + [60, 1, 1, 120] + [1] * 12, "regression"),
                ("a short stall in every 10th step", [10] * 40, stalling(40, 10, 20, 10),
                 "regression"),
                ("two short stalls by chance", [10] * 40,
                 [10] * 7 + [30] + [10] * 20 + [35] + [10] * 11, "unsure"),
                ("one stray delay", [10] * 40, [10] * 20 + [25] + [10] * 19, "pass"),
                ("warm-up is slower", [10] * 40, [90, 40] + [10] * 38, "unsure"),
                ("a long slow start is no warm-up", [10] * 60, [40] * 25 + [10] * 35, "regression"),
                ("two stalls add over half", [10] * 40,
                 [10] * 7 + [130] + [10] * 20 + [135] + [10] * 11, "regression"),
                ("two steps, three times as long", [10] * 2, [30] * 2, "regression"),
                ("one step, a little longer", [30], [45], "unsure"),
                ("slower beside stray delays", [160, 122, 123, 118, 127, 207],
                 [159, 149, 149, 152, 153, 156], "regression"),
                ("stalls are smoothed away", stalling(40, 4, 100, 10), [15] * 40, "pass"),
                ("more steps of the same", [10] * 20, [10] * 30, "pass"),
                ("half the steps in the same time", [10] * 20, [20] * 10, "regression"),
                ("short steps add up", [0.6] * 500, [0.66] * 500, "regression")]:
            with self.subTest(name):
                self.assertEqual(self.gate_of([before], [after]), word)

    def test_the_step_leads(self):
        before, after = (self.trace(stepped(ms)) for ms in ([1] * 110, stalling(110, 11, 100)))
        text = harness.cutide("diff", before, after).stdout
        self.assertTrue(text.startswith("A step took 1.00 ms and now takes 10.0 ms"), text)
        found = diff(before, after)
        self.assertHas(row(found, "steps", "step"), before_ns=MS, after_ns=10 * MS)
        self.assertHas(row(found, "steps", "step without stalls"), change_ns=0, after_count=100)

    def test_steps_that_overlap_by_rounding_all_count(self):
        for over_ns in 1, 1000:
            events = [whole_range(f"ProfilerStep#{i}", i * MS, (i + 1) * MS + over_ns, kind="step")
                      for i in range(1, 11)]
            [process] = harness.report(self.trace(events))["processes"]
            self.assertEqual(process["step_summary"]["count"], 10)

    def test_a_step_that_only_queues_lasts_as_long_as_its_work(self):
        def queued(ms):
            return [event for i in range(5) for event in (
                whole_range(f"ProfilerStep#{i}", MS + i * 1000, MS + i * 1000 + 900, kind="step"),
                call("cudaLaunchKernel", MS + i * 1000, MS + i * 1000 + 10, i + 1),
                kernel((2 + i * ms) * MS, (2 + (i + 1) * ms) * MS, correlation=i + 1))]
        self.assertHas(row(self.compare(queued(10), queued(12)), "steps", "step"),
                       before_ns=10 * MS, after_ns=12 * MS, verdict="longer")

    def test_two_runs_a_side_pool_their_steps(self):
        before = [[124, 127, 126, 116], [122, 123, 118, 127]]
        self.assertEqual(self.gate_of(before, [[174, 177, 181, 176], [149, 152, 153, 156]]),
                         "regression")
        self.assertEqual(self.gate_of(before, [[174, 177, 181, 176], [121, 125, 122, 124]]),
                         "unsure")

    def test_no_margin_is_wider_than_its_figure(self):
        before, after = ([self.trace(kernels([ms])) for ms in side] for side in ([8, 8], [9, 12]))
        self.assertHas(row(diff(*before, "--vs", *after), "time", "wall"), noise_ns=None,
                       verdict="unjudged")

    def test_runs_of_different_lengths_compare_by_step(self):
        setup = [copy(100 + 10 * i, 105 + 10 * i) for i in range(50)]
        found = self.compare(stepped([10] * 20, 4) + setup, stepped([20] * 10, 4) + setup)
        self.assertEqual(found["diff"]["scaled_to_steps"], 20)
        self.assertHas(row(found, "kernels", "k"), before_ns=80 * MS, after_ns=80 * MS)
        self.assertHas(found["transfers"][0], before_count=50, after_count=50, verdict="equal")
        self.assertHas(row(found, "overlap", "busy"), verdict="unjudged", gate=None)
        self.assertEqual(self.gate([self.trace(stepped([10] * 20, 4))],
                                   [self.trace(stepped([10] * 10, 5))]), "regression")

    def test_less_work_is_not_shorter(self):
        found = self.compare(kernels([10] * 20), kernels([10] * 10) + ranges("idle", [200]))
        self.assertHas(row(found, "kernels", "k"), verdict="fewer")
        self.assertHas(row(found, "overlap", "busy"), verdict="fewer")
        self.assertHas(row(self.compare(kernels([10] * 20), kernels([5] * 10)), "kernels", "k"),
                       verdict="shorter")

    def test_ten_times_slower_without_any_step(self):
        def spaced(gap_ms, start_ms=1):
            return [kernel((start_ms + i * gap_ms) * MS, (start_ms + i * gap_ms + 1) * MS)
                    for i in range(20)] + ranges("main", [start_ms + 20 * gap_ms])
        for name, before, after in [("between kernels", spaced(2), spaced(20)),
                                    ("before them", spaced(2), spaced(2, 400)),
                                    ("after a long import", spaced(2, 900), spaced(20, 900))]:
            with self.subTest(name):
                self.assertEqual(self.gate([self.trace(before)], [self.trace(after)]), "regression")

    def test_simulated_rates(self):
        chance = random.Random(3)

        def run(host_ms):
            drift = chance.gauss(1, 0.007)
            return self.trace(stepped([
                (chance.uniform(100, 500) if step == 0 else 0)
                + (chance.uniform(5, 50) if chance.random() < 0.02 else 0)
                + host_ms + chance.lognormvariate(0, 0.2) + drift * chance.gauss(9, 0.2)
                for step in range(50)]))

        def alarms(trials, runs, host_ms):
            count = sum(self.gate([run(0) for _ in range(runs)],
                                  [run(host_ms) for _ in range(runs)]) == "regression"
                        for _ in range(trials))
            print(f"{runs} and {runs} runs, {host_ms} ms slower: {count} alarms in {trials}")
            return count
        self.assertEqual(alarms(100, 1, 0), 0)
        self.assertEqual(alarms(50, 2, 0), 0)
        self.assertGreaterEqual(alarms(50, 1, 1), 46)


class Formats(DiffCase):
    def test_operators(self):
        def run(ms):
            return [whole_range("aten::linear", MS - 100, 2 * MS, kind="operator"),
                    whole_range("aten::mm", MS, 2 * MS, kind="operator"),
                    call("cudaLaunchKernel", MS + 5, MS + 9, 1),
                    kernel(2 * MS, (2 + ms) * MS, correlation=1)]
        found = self.compare(run(4), run(6))
        self.assertHas(row(found, "operators", "aten::mm"),
                       before_ns=4 * MS, after_ns=6 * MS, before_host_ns=MS, after_count=1)
        self.assertHas(row(found, "operators", "aten::linear"),
                       before_ns=0, after_ns=0, before_host_ns=100)

    def test_markdown_keeps_names_as_text(self):
        name = "a|b <img src=x> [x](y) `c` @team"
        before, after = (self.trace(stepped([ms] * 10, ms / 2, name=name)) for ms in (10, 12))
        text = harness.cutide("diff", before, after, "--format=markdown", "--fail-above=5",
                              status=REGRESSION).stdout
        self.assertTrue(text.startswith("**REGRESSION above 5%. A step took 10.0 ms"), text)
        self.assertIn("\n- **FAIL** process, step: 10.0 ms → 12.0 ms", text)
        self.assertIn("| step | 10.0 ms | 12.0 ms | +2.00 ms (+20.0%) |", text)
        self.assertIn(r"| a\|b \<img src=x\> \[x\](y) \`c\` @&#8288;team | 50.0 ms |", text)


if __name__ == "__main__":
    harness.main()
