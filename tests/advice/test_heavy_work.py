"""Advice for what dominates training and inference, on programs worked out by hand."""

from support import harness
from support.programs import MB, US, AdviceCase, Program

ADD = "void at::native::vectorized_elementwise_kernel<4, at::native::Add>(int)"
SUM = "void at::native::reduce_kernel<512, 1, at::native::Sum>(int)"
CAT = "void at::native::(anonymous namespace)::CatArrayBatchedCopy<float>(int)"
ALL_REDUCE = "ncclDevKernel_AllReduce_Sum"


def in_a_row(*kernels, process=1, **device):
    """Each launch takes 1, and the kernels run back to back from 1."""
    program, now = Program(process, **device), 1
    for number, (name, time) in enumerate(kernels):
        program.launch((number, number + 1), (now, now + time), name=name)
        now += time
    program.wait((len(kernels), now))
    return program


def findings(report):
    return {row["finding"]: row for row in report["findings"]}


class FuseKernels(AdviceCase):
    def test_each_run_keeps_its_longest(self):
        program = in_a_row((ADD, 30), (SUM, 50), (ADD, 20), ("gemm", 90), (ADD, 40), ("gemm", 90),
                           (CAT, 60), (ADD, 10), (ADD, 15))
        (row,) = self.report(program)["advice"]
        self.assertHas(row, rule="fuse-kernels", saving_ns=(30 + 20 + 10 + 15) * US, count=6,
                       at_most=True)
        self.assertIn("took 185 µs, in 2 runs", row["evidence"])
        self.assertIn("torch.compile", row["change"])

    def test_not_for_compiled_kernels_or_a_stray_pair(self):
        for kernels in ([("triton_poi_fused_add_0", 50)] * 6, [(ADD, 50)] * 2,
                        [("gemm<at::native::elementwise_kernel>", 50)] * 6):
            self.assertEqual(self.savings(in_a_row(*kernels)), {})

    def test_a_wait_ends_a_run(self):
        program = Program()
        for start in range(0, 600, 100):
            program.launch((start, start + 1), (start + 1, start + 100), name=ADD)
            program.wait((start + 1, start + 100))
        self.assertNotIn("fuse-kernels", self.savings(program))


class OverlapCommunication(AdviceCase):
    def test_it_hides_behind_longer_compute(self):
        (row,) = self.report(in_a_row(("k", 900), (ALL_REDUCE, 300)))["advice"]
        self.assertHas(row, rule="overlap-communication", saving_ns=300 * US, at_most=True)
        self.assertNotIn("send less", row["change"])

    def test_no_more_than_there_is_compute(self):
        (row,) = self.report(in_a_row(("k", 200), (ALL_REDUCE, 900)))["advice"]
        self.assertHas(row, rule="overlap-communication", saving_ns=200 * US)
        self.assertIn("only 200 µs of compute left", row["evidence"])
        self.assertIn("send less", row["change"])

    def test_not_if_it_is_hidden_or_alone(self):
        program = Program()
        program.launch((0, 1), (1, 1001))
        program.launch((1, 2), (2, 602), name=ALL_REDUCE, stream=2)
        program.wait((2, 1001))
        self.assertEqual(self.savings(program), {})
        self.assertEqual(self.savings(in_a_row((ALL_REDUCE, 900))), {})


class BalanceRanks(AdviceCase):
    def job(self, *compute_us):
        """Four steps, each of which ends 100 after the last rank has joined its collective."""
        programs = [in_a_row(*[("k", time), (ALL_REDUCE, max(compute_us) - time + 100)] * 4,
                             process=rank + 1) for rank, time in enumerate(compute_us)]
        return {row["rule"]: row for row in harness.report(self.trace(*programs))["advice"]}

    def test_what_the_late_rank_costs(self):
        row = self.job(1000, 1600, 1000)["balance-ranks"]
        self.assertHas(row, saving_ns=4 * 600 * US, at_most=True, count=4)

    def test_overlap_gets_no_credit_for_the_wait(self):
        self.assertHas(self.job(1000, 1600)["overlap-communication"], saving_ns=4 * 100 * US)

    def test_not_for_even_ranks(self):
        self.assertNotIn("balance-ranks", self.job(1000, 1000))


class RankByCause(AdviceCase):
    def test_a_graph_gets_no_credit_for_hiding_the_loader(self):
        """Each step loads for 2000, uploads, and launches 20 kernels of 150, one every 200."""
        program, now = Program(), 0
        for step in range(3):
            if step:
                program.range("DataLoader", (now, now + 2000))
                now += 2000
            program.copy((now, now + 10), (now + 10, now + 30), MB)
            now += 30
            for _ in range(20):
                program.launch((now, now + 10), (now + 10, now + 160))
                now += 200
            now -= 40
        rows = self.report(program)["advice"]
        self.assertEqual([row["rule"] for row in rows], ["feed-the-gpu", "use-graphs"])
        self.assertHas(rows[0], saving_ns=2 * 2000 * US)
        # The 19 gaps of 50 in each step, and the launch that the next step's upload waits for.
        self.assertAlmostEqual(rows[1]["saving_ns"] / US, 3 * 19 * 50, delta=50)
        self.assertIn("also hide 4.00 ms of waiting for input", rows[1]["text"])


class LargeKernels(AdviceCase):
    def finding(self, *kernels, **device):
        return findings(self.report(in_a_row(*kernels, **device))).get("large-kernels")

    def test_the_top_one_and_its_command(self):
        row = self.finding(("void ns::stencil<3>(float*)", 250), ("b", 300), ("c", 200),
                           ("void ns::stencil<3>(float*)", 250))
        self.assertIn("the top 2 have 80% of their time. The first, `stencil<3>`, has 50% of their "
                      "time, in 2 runs of 250 µs on average.", row["text"])
        self.assertEqual(row["command"], "ncu --set full -c 1 -k stencil PROGRAM")

    def test_templates_that_share_a_function(self):
        row = self.finding(("void run<float, Blur>(int)", 900), ("void run<float, Add>(int)", 100))
        self.assertIn("--kernel-name-base demangled -k regex:Blur ", row["command"])

    def test_no_ncu_for_another_maker(self):
        row = self.finding(("k", 900), source="PyTorch", name="AMD Instinct MI300X")
        self.assertIsNone(row["command"])

    def test_not_for_small_or_many(self):
        self.assertIsNone(self.finding(*[("k", 90)] * 5))
        self.assertIsNone(self.finding(*[(name, 500) for name in "abcdef"]))


class StepOnTheGpu(AdviceCase):
    def test_a_host_that_runs_ahead(self):
        program = Program()
        for step in range(4):
            program.range("step", (100 * step, 100 * step + 100), "step")
            program.launch((100 * step, 100 * step + 10), (10 + 256 * step, 266 + 256 * step))
        report = self.report(program)
        self.assertHas(report["processes"][0]["step_summary"], median_ns=100 * US,
                       gpu_median_ns=256 * US)
        self.assertIn("takes 256 µs on the GPU", findings(report)["host-runs-ahead"]["text"])

    def test_a_host_that_is_the_limit(self):
        program = Program()
        for step in range(4):
            program.range("step", (100 * step, 100 * step + 100), "step")
            program.launch((100 * step, 100 * step + 10), (100 * step + 10, 100 * step + 40))
        report = self.report(program)
        self.assertHas(report["processes"][0]["step_summary"], gpu_median_ns=30 * US)
        self.assertNotIn("host-runs-ahead", findings(report))


if __name__ == "__main__":
    harness.main()
