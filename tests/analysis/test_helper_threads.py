"""Which ranges own the work of other threads, and the self time of operators."""

from support.ctf import call, copy, event, kernel, whole_range
from support.harness import main
from support.reports import ReportCase, named

MAIN, OTHER = 7, 8


def launch(number, thread, start, length, process=1):
    return [call("cudaLaunchKernel", start, start + 1, number, thread, process=process),
            kernel(start + 2, start + 2 + length, correlation=number, process=process)]


def job(name="train_step", thread_name=None, process=1, pid=MAIN):
    """The range's thread launches 100 ns of work, and another 200 while the range is open."""
    events = [event("cutide:process", process, pid=pid, program="python"),
              whole_range(name, 100, 1000, thread=pid, process=process),
              *launch(1, pid, 110, 100, process), *launch(2, OTHER, 300, 200, process)]
    if thread_name:
        events.append(event("cutide:thread", process, thread=OTHER, name=thread_name))
    return events


class Helpers(ReportCase):
    def row(self, events, name="train_step"):
        self.found = self.report(events)
        return named(self.found["processes"][0]["ranges"])[name]

    def assertOwns(self, events, name="train_step", gpu_ns=300):
        self.assertHas(self.row(events, name), gpu_ns=gpu_ns, partial=False)

    def test_an_unknown_thread_makes_the_range_partial(self):
        for thread_name in None, "worker":
            self.assertHas(self.row(job(thread_name=thread_name)), gpu_ns=100, partial=True,
                           other_threads_gpu_ns=200)
        self.assertIn("While `train_step` was open", " ".join(self.found["quality"]["notes"]))
        self.assertRegex(self.text(job()), r"train_step .* yes +200 ns")

    def test_a_framework_thread_by_its_name(self):
        for thread_name in "pt_autograd_0", "py_xla_execute":
            self.assertOwns(job(thread_name=thread_name))

    def test_each_process_has_its_own_names(self):
        found = self.report(job(process=1, pid=9) + job(thread_name="pt_autograd_0", process=2))
        self.assertEqual([(process["pid"], process["ranges"][0]["gpu_ns"])
                          for process in found["processes"]], [(MAIN, 300), (9, 100)])

    def test_by_its_operators(self):
        for operator in "autograd::engine::evaluate_function: MmBackward0", "ReluBackward1":
            self.assertOwns(job() + [whole_range(operator, 290, 400, "operator", OTHER)])
        self.assertTrue(self.row(job() + [whole_range("aten::mm", 290, 400, "operator", OTHER)])
                        ["partial"])

    def test_by_a_range_called_backward(self):
        self.assertOwns(job("## backward ##", "python"), "## backward ##")
        self.assertOwns(job() + [whole_range("bwd", 200, 900, thread=MAIN)])
        busy_before = job("backward") + launch(3, OTHER, 10, 5)
        self.assertHas(self.row(busy_before, "backward"), gpu_ns=100, partial=True)

    def test_the_thread_that_trains_need_not_be_the_main_one(self):
        self.assertOwns(job(thread_name="pt_autograd_0", pid=9)[1:]
                        + [event("cutide:process", pid=MAIN)])

    def test_copies_count_too(self):
        events = job()[:-2] + [call("cuMemcpyHtoDAsync", 300, 301, 2, OTHER),
                               copy(310, 510, correlation=2)]
        self.assertHas(self.row(events), copies=0, partial=True, other_threads_gpu_ns=200)
        self.assertIn("Other threads made 1 copy",
                      " ".join(self.report(events, "--range=train_step")["quality"]["notes"]))
        self.assertOwns(events + [event("cutide:thread", thread=OTHER, name="py_xla_execute")])

    def test_work_with_a_range_of_its_own_is_nobody_elses(self):
        events = job() + [whole_range("prefetch", 50, 2000, thread=OTHER)]
        self.assertOwns(events, gpu_ns=100)
        self.assertOwns(events, "prefetch", 200)
        self.assertTrue(self.row(job() + [whole_range("NCCL:ncclSend", 290, 400, thread=OTHER)])
                        ["partial"])

    def test_the_main_thread_helps_no_other(self):
        self.assertOwns([event("cutide:process", pid=MAIN), *launch(1, MAIN, 110, 100),
                         whole_range("log", 100, 1000, thread=OTHER)], "log", 0)


class SelfTime(ReportCase):
    def operators(self, ranges, launches):
        events = [whole_range(name, start, end, "operator") for name, start, end in ranges]
        for number, (start, length) in enumerate(launches, 1):
            events += [call("cudaLaunchKernel", start, start + 1, number),
                       kernel(1000 * number, 1000 * number + length, correlation=number)]
        return [(row["name"], row["self_ns"], row["self_gpu_ns"], row["gpu_ns"])
                for row in self.report(events)["processes"][0]["operators"]]

    def test_one_convolution_fills_one_row(self):
        ranges = [("conv2d", 100, 200), ("convolution", 105, 195), ("cudnn", 110, 150),
                  ("add_", 160, 170), ("relu", 300, 310)]
        self.assertEqual(self.operators(ranges, [(120, 500), (161, 30), (301, 70)]),
                         [("cudnn", 40, 500, 500), ("relu", 10, 70, 70), ("add_", 10, 30, 30),
                          ("convolution", 40, 0, 530), ("conv2d", 10, 0, 530)])

    def test_an_operator_inside_itself(self):
        ranges = [("copy_", 100, 200), ("to", 110, 190), ("copy_", 120, 180)]
        self.assertEqual(self.operators(ranges, [(130, 500), (185, 7)]),
                         [("copy_", 80, 500, 507), ("to", 20, 7, 507)])


if __name__ == "__main__":
    main()
