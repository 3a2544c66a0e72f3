"""Collectives, ranks and steps, on traces whose figures follow from arithmetic. Times are in us."""

import random

from fixtures import annotation, call, gpu, kernel, kineto
from support.harness import TestCase, cutide, main, report

US = 1000
ALL_REDUCE = "ncclDevKernel_AllReduce_Sum_f32_RING_LL(ncclDevKernelArgsStorage<4096ul>)"
GENERIC = "ncclDevKernel_Generic(ncclDevKernelArgsStorage<4096ul>)"


def findings(found):
    return {row["finding"]: row["text"] for row in found["findings"]}


class Collectives(TestCase):
    def rows(self, entries, *options):
        device, = report(kineto(self.folder / "t.json", entries), *options)["devices"]
        return {row["collective"]: row for row in device["collectives"]}

    def test_hidden_and_exposed(self):
        entries = [kernel(100, 100), kernel(150, 100, stream=8), kernel(200, 200, ALL_REDUCE),
                   kernel(300, 150, ALL_REDUCE), kernel(120, 10, "ncclKernel_Broadcast_RING_LL"),
                   gpu("gpu_memcpy", "Memcpy DtoD (Device -> Device)", 300, 100)]
        rows = self.rows(entries)
        self.assertEqual(list(rows), ["all_reduce", "broadcast"])
        self.assertHas(rows["all_reduce"], count=2, time_ns=250 * US, hidden_ns=50 * US,
                       exposed_ns=200 * US, hidden_percent=20, mean_ns=175 * US, max_ns=200 * US)
        self.assertHas(rows["broadcast"], hidden_ns=10 * US, exposed_ns=0)
        self.assertHas(self.rows(entries, "--from", "120us", "--to", "180us")["all_reduce"],
                       count=0, time_ns=60 * US, hidden_ns=30 * US, mean_ns=None)

    def test_the_launching_range_names_it_before_the_kernel_does(self):
        cases = [("nccl:_all_gather_base", "ncclKernel_SendRecv_RING_SIMPLE", "all_gather"),
                 ("nccl:reduce_scatter_tensor_coalesced", GENERIC, "reduce_scatter"),
                 ("ncclAllToAllv", GENERIC, "all_to_all"),
                 ("nccl:coalesced", "ncclDevKernel_SendRecv(x)", "send_recv"),
                 ("all_reduce the loss", "ncclDevKernel_Reduce_Sum_f32", "reduce"),
                 ("forward", GENERIC, "unknown")]
        for around, name, want in cases:
            with self.subTest(around):
                rows = self.rows([annotation(around, 1, 9), call(2, 1, 5),
                                  kernel(50, 1, name, correlation=5)])
                self.assertEqual(list(rows), [want])

    def test_against_sets_of_microseconds(self):
        pick = random.Random(3)
        names = {"compute": "k", "all_reduce": ALL_REDUCE, "unknown": GENERIC}
        busy, entries = {kind: set() for kind in names}, []
        for _ in range(300):
            kind = pick.choice(list(names))
            start, length = pick.randrange(1, 3000), pick.randrange(40)
            busy[kind].update(range(start, start + length))
            entries.append(kernel(start, length, names[kind]))
        rows = self.rows(entries)
        for kind in ("all_reduce", "unknown"):
            self.assertHas(rows[kind], hidden_ns=len(busy[kind] & busy["compute"]) * US,
                           exposed_ns=len(busy[kind] - busy["compute"]) * US)


class Ranks(TestCase):
    def job(self, compute_us, steps=(4, 4, 4), ranks=(0, 1, 2)):
        """Each step computes, then reduces until 100 us after the slowest rank has joined."""
        period = max(compute_us) + 100
        for i, (rank, own) in enumerate(zip(ranks, compute_us)):
            entries = []
            for step in range(steps[i]):
                start = 1 + step * period
                entries += [annotation(f"ProfilerStep#{step}", start, period), kernel(start, own),
                            kernel(start + own, period - own, ALL_REDUCE)]
            # The clocks of the hosts are hours apart, the slowest rank's being neither end.
            kineto(self.folder / f"{i}.json", entries, distributedInfo={"rank": rank},
                   host_name=f"node{i}", baseTimeNanoseconds=(i + 1) * 10**13)
        return report(self.folder)

    def test_the_straggler_is_the_one_waited_for(self):
        found = self.job([500, 900, 600])
        self.assertEqual([(r["rank"], r["host"], r["waiting_ns"], r["straggler"])
                          for r in found["ranks"]],
                         [("0", "node0", 1600 * US, False), ("1", "node1", 0, True),
                          ("2", "node2", 1200 * US, False)])
        self.assertHas(found["ranks"][0], compute_ns=2000 * US, exposed_ns=2000 * US,
                       step_ns=1000 * US)
        self.assertRegex(findings(found)["straggler"], r"rank 1.* sums to 1\.40 ms")
        self.assertIn("straggler", cutide("report", self.folder).stdout)

    def test_nobody_is_blamed_without_grounds(self):
        cases = [("no-straggler", {"compute_us": [900, 905, 901]}),
                 ("ranks-not-comparable", {"compute_us": [500, 900, 600], "ranks": (0, 0, 1)})]
        for finding, job in cases:
            with self.subTest(job):
                found = self.job(**job)
                self.assertIn(finding, findings(found))
                self.assertEqual([row["straggler"] for row in found["ranks"]], [False] * 3)

    def test_a_rank_with_fewer_steps_is_compared_in_those(self):
        found = self.job([500, 900, 600], steps=(3, 4, 4))
        self.assertEqual([(r["waiting_ns"], r["straggler"]) for r in found["ranks"]],
                         [(1200 * US, False), (0, True), (900 * US, False)])

    def test_one_collective_fewer_is_not_being_late(self):
        found = self.job([900, 900, 900], steps=(39, 40, 40))
        self.assertEqual([row["waiting_ns"] for row in found["ranks"]], [0, 0, 0])

    def test_ranks_may_wait_for_each_other_in_turn(self):
        for rank, (reduce_us, gather_us) in enumerate([(100, 500), (400, 100)]):
            entries = [kernel(1, reduce_us, ALL_REDUCE),
                       kernel(1000, gather_us, "ncclDevKernel_AllGather")]
            kineto(self.folder / f"{rank}.json", entries, distributedInfo={"rank": rank})
        found = report(self.folder)
        self.assertEqual([(r["waiting_ns"], r["straggler"]) for r in found["ranks"]],
                         [(400 * US, False), (300 * US, False)])
        self.assertIn("ranks-take-turns", findings(found))

    def test_one_rank_has_no_table(self):
        self.assertEqual(self.job([500])["ranks"], [])


class Steps(TestCase):
    def process(self, entries, *options):
        self.found = report(kineto(self.folder / "t.json", entries), *options)
        return self.found["processes"][0]

    @staticmethod
    def loop(name, durations, gpu_us=lambda step: 5, lag=0):
        entries, start = [], 10
        for step, duration in enumerate(durations):
            entries += [annotation(name.format(step), start, duration),
                        call(start + 1, 1, step + 1),
                        kernel(start + 2 + lag, gpu_us(step), correlation=step + 1)]
            start += duration
        return entries

    def test_a_step_owns_what_any_thread_launched_in_it(self):
        process = self.process([
            annotation("ProfilerStep#4", 100, 100), annotation("ProfilerStep#5", 200, 100),
            call(110, 1, 1), call(120, 1, 2, tid=99), call(130, 1, 3, "cudaMemcpyAsync"),
            call(210, 1, 4),
            kernel(250, 40, correlation=1), kernel(280, 30, ALL_REDUCE, correlation=2),
            gpu("gpu_memcpy", "Memcpy HtoD (Pinned -> Device)", 400, 5, correlation=3, bytes=64),
            kernel(500, 7, correlation=4)])
        self.assertHas(process["step_summary"], name="ProfilerStep", count=2, outliers=0)
        self.assertHas(process["steps"][0], name="ProfilerStep#4", start_ns=-150 * US,
                       time_ns=100 * US,
                       gpu_ns=65 * US, compute_ns=40 * US, comm_ns=30 * US, exposed_ns=20 * US,
                       kernels=2, copies=1, bytes=64)
        self.assertHas(process["steps"][1], number=2, gpu_ns=7 * US, kernels=1)

    def test_outliers(self):
        cases = [("steady", [100, 101, 99, 100, 120], {}),
                 ("one slow", [100, 101, 300, 99, 100], {3: "time"}),
                 ("three steps", [100, 100, 130], {3: "time"}),
                 ("two steps", [100, 900], {}),
                 ("noisy", [50, 100, 150, 70, 130, 200], {})]
        for name, durations, want in cases:
            with self.subTest(name):
                steps = self.process(self.loop("ProfilerStep#{}", durations))["steps"]
                self.assertEqual({s["number"]: s["outlier"] for s in steps if s["outlier"]}, want)
                self.assertEqual("outlier-steps" in findings(self.found), bool(want))
        steps = self.process(self.loop("ProfilerStep#{}", [100] * 5, lambda step: 50
                                       if step == 3 else 5))
        self.assertHas(steps["steps"][0], number=4, outlier="gpu")

    def test_a_repeated_range_stands_in(self):
        entries = self.loop("iteration {}", [100] * 12)
        entries += [annotation("train", 1, 2000),
                    *(annotation("epoch", 10 + 400 * i, 401) for i in range(3))]
        entries += [annotation("forward", 11 + 100 * i, 40) for i in range(12)]
        entries += [annotation("poll", 10 * i + 1, 10, tid=99) for i in range(200, 700)]
        entries += [call(60, 1, 99, tid=77), kernel(70, 1, correlation=99)]
        process = self.process(entries)
        self.assertHas(process["step_summary"], name="iteration", count=12, median_ns=100 * US)
        self.assertEqual([step["kernels"] for step in process["steps"]], [2] + [1] * 11)
        self.assertHas(self.process(entries, "--range", "forward")["step_summary"], name="forward")
        self.assertIsNone(self.process(self.loop("twice", [100, 100]))["step_summary"])

    def test_a_small_part_of_a_loop_is_no_step(self):
        entries = []
        for i in range(1, 9):
            entries += [annotation("optimizer", 100 * i, 10), call(100 * i + 1, 1, i),
                        kernel(100 * i + 5, 1, correlation=i)]
        self.assertIsNone(self.process(entries)["step_summary"])

    def test_concurrent_ranges_keep_their_own_work(self):
        entries = []
        for thread in (1, 2, 3):
            entries += [annotation("request", thread, 100, tid=thread),
                        call(50, 1, thread, tid=thread),
                        kernel(60, thread, correlation=thread)]
        self.assertEqual(sorted((s["number"], s["gpu_ns"]) for s in self.process(entries)["steps"]),
                         [(1, US), (2, 2 * US), (3, 3 * US)])

    def test_a_long_run_lists_its_first_and_its_slowest(self):
        durations = [100] * 5000
        durations[4321] = 777
        process = self.process(self.loop("ProfilerStep#{}", durations, lag=200_000))
        self.assertHas(process["step_summary"], count=5000, listed=1100, outliers=1,
                       max_ns=777 * US)
        self.assertHas(process["steps"][0], name="ProfilerStep#4321", outlier="time")
        self.assertEqual({step["gpu_ns"] for step in process["steps"]}, {5 * US})


if __name__ == "__main__":
    main()
