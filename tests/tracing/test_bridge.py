"""The real bridge against the CUPTI double, through LTTng and Babeltrace2 to a report."""

import os
import shutil
import time
from pathlib import Path

from support import bridge, harness

DOUBLES = bridge.PROGRAMS / "double"
CUPTI_12, CUPTI_13 = DOUBLES / "cupti" / "libcupti.so.12", DOUBLES / "cupti" / "libcupti.so.13"
KERNEL, NOTICE = "cutide:kernel", "cutide:notice"


def duration(event):
    return event["end_ns"] - event["start_ns"]


class Records(bridge.DoubleCase):
    def test_a_program_is_reported_with_and_without_contexts(self):
        for contexts in ((), ("vpid", "vtid", "procname")):
            with self.subTest(contexts=contexts):
                self.record("push step h2d 8000 1000 kernel _Z3addPfi 5000 d2h 4000 2000 pop "
                            "graph 2 3 say hello exit 3", status=3, contexts=contexts)
                self.assertEqual((self.done.stdout, self.done.stderr), ("hello\n", ""))
                report = harness.report(self.trace)
                self.assertHas(report["quality"], complete=True, lost_events=0, untimed=0)
                device = report["devices"][0]
                self.assertHas(device, name="Test double", kernels=7, copies=2, compute_ns=5060,
                               copy_ns=3000, copy_hidden_ns=0)
                self.assertEqual([(t["src"], t["dst"], t["gb_per_s"]) for t in device["transfers"]],
                                 [("pinned", "device", 8), ("device", "pageable", 2)])
                # The range is libcutide's, so both libraries must agree on the process and clock.
                self.assertHas(harness.report(self.trace, "--range", "step")["devices"][0],
                               kernels=1, copies=2)

    def test_every_record_in_each_layout(self):
        for version, library, source, count, recording in (
                (18, CUPTI_12, "cupti 12.0/1", 1, 0), (22, CUPTI_12, "cupti 12.4", 1, 0),
                (24, CUPTI_13, "cupti 12.6", 1, 0), (26, CUPTI_13, "cupti 12.8", 3, 9),
                (28, CUPTI_13, "cupti 12.9", 3, 9), (130200, CUPTI_13, "cupti 13.2", 3, 9)):
            with self.subTest(source):
                self.record("until-on kernel add 700 sampler", "load", library,
                            env={"DOUBLE_CUPTI_VERSION": version})
                self.assertEqual(self.find(NOTICE), [])
                self.assertHas(self.find("cutide:process")[-1], source=source)
                self.assertHas(*self.find("cutide:copy", direction="h2d"), bytes=6000, count=count)
                self.assertHas(*self.find("cutide:event_record"), stream=7, cuda_event=5,
                               recording=recording)
                self.assertHas(*self.find("cutide:sync"), kind="event", stream=0, cuda_event=5,
                               recording=recording)
                self.check_fields_of_all_versions()

    def check_fields_of_all_versions(self):
        self.assertHas(*self.find(KERNEL), name="add", stream=7, grid_x=70000, grid_y=2, grid_z=3,
                       block_x=128, block_y=4, block_z=1, registers=40, shared_bytes=1024,
                       local_bytes=16)
        self.assertHas(*self.find("cutide:copy", direction="p2p"), device=1, peer_device=0,
                       bytes=4000)
        self.assertHas(*self.find("cutide:memset"), bytes=512, dst="device")
        self.assertHas(*self.find("cutide:allocation"), kind="allocate", memory="managed",
                       address=0x7f0000000000, bytes=65536)
        self.assertHas(*self.find("cutide:migration"), device=1, bytes=4096, direction="h2d",
                       cause="speculative")
        self.assertEqual([(f["side"], f["count"], duration(f)) for f in self.find("cutide:fault")],
                         [("gpu", 6, 100), ("cpu", 1, 0)])
        self.assertEqual([duration(e) for e in self.find("cutide:overhead", kind="compile")], [50])
        self.assertEqual([call["name"] for call in self.find("cutide:call")], [
            "cudaLaunchKernel", "cudaMemcpyAsync", "cudaMemcpyAsync", "cudaMemsetAsync",
            "cudaEventRecord", "cudaEventSynchronize", "cudaMalloc"])

    def test_the_process_and_its_devices(self):
        before = time.monotonic_ns()
        self.record("slow-context kernel add 100", env={"PMI_RANK": 5, "SLURM_PROCID": 6})
        self.assertHas(self.find("cutide:process")[0], program="cuda-double-host", rank="5",
                       host=os.uname().nodename)
        self.assertHas(self.find("cutide:device", device=1)[0], link="PCIe 4.0 x16",
                       uuid="f0f1f2f3-f4f5-f6f7-f8f9-fafbfcfdfeff", memory_bytes=40 << 30,
                       link_bytes_per_s=16 * 10**9 * 16 * 128 // 130 // 8,
                       memory_bytes_per_s=1555200000000, multiprocessors=108, copy_engines=3)
        self.assertHas(self.find("cutide:stream")[0], stream=7, kind="legacy")

        (start,), (end,) = self.find("cutide:process_start"), self.find("cutide:process_end")
        (call,), (kernel,) = self.find("cutide:call"), self.find(KERNEL)
        times = [before - 10**7, start["time_ns"], call["start_ns"], kernel["start_ns"],
                 end["time_ns"], time.monotonic_ns()]
        self.assertEqual(times, sorted(times))
        self.assertIs(self.events[-1], end)
        # The driver's start, and the 2 ms in which a call that is not traced created the context.
        startups = self.find("cutide:overhead", kind="startup", thread=call["thread"])
        self.assertEqual(len(startups), 2)
        self.assertGreaterEqual(max(map(duration, startups)), 2 * 10**6)

    def test_odd_kernel_names(self):
        long = "k" * 100000
        self.record("", "kernel", "", 10, "kernel", long, 10, "kernel", 'a"\n', 10)
        self.assertEqual(self.kernel_names(), ["(unnamed)", 'a"\n', long[:8184] + "...[cut]"])

    def test_dropped_records_are_counted(self):
        self.record("kernel add 100 drop 4 flushes 2 drop 3")
        self.assertHas(harness.report(self.trace)["quality"], complete=False, lost_events=7)

    def test_refused_unified_memory_is_only_noted(self):
        self.record("kernel add 100", env={"DOUBLE_NO_UNIFIED": 1})
        self.assertEqual({notice["kind"] for notice in self.find(NOTICE)}, {"no_unified"})
        self.assertEqual(self.done.stderr, "")
        self.assertTrue(harness.report(self.trace)["quality"]["complete"])


class Flushing(bridge.DoubleCase):
    def test_a_kernel_that_outlasts_flushes_keeps_its_times_and_its_buffer(self):
        self.record("start flushes 4 kernel other 100 finish flushes 1")
        self.assertEqual(sorted(map(duration, self.find(KERNEL))), [100, 1000])
        self.assertEqual(self.find(NOTICE), [], "the silence was taken for another tool")

    def test_the_watermark_waits_for_records_that_are_held_back(self):
        self.record("kernel a 100 flushes 2 start kernel b 100 flushes 4 finish flushes 2")
        self.assertEqual(bridge.late_work(self.events), [])
        marks = [mark["time_ns"] for mark in self.find("cutide:watermark")]
        self.assertEqual(marks, sorted(marks))
        self.assertGreaterEqual(max(map(marks.count, marks)), 3)
        self.assertGreater(marks[-1], self.find(KERNEL, name="running")[0]["end_ns"])

    def test_the_watermark_allows_for_a_record_that_is_made_after_its_work(self):
        self.record("flushes 2 kernel a 100 start flushes 3 finish flushes 1",
                    events=f"{bridge.GPU_LEVEL},cutide:name,cutide:watermark")
        self.assertEqual(self.kernel_names(), ["a", "running"])
        self.assertEqual(bridge.late_work(self.events), [])

    def test_only_a_graph_may_give_many_kernels_one_call(self):
        self.record("graph 1 300 stuck 16")
        self.assertTrue(harness.report(self.trace)["quality"]["complete"])
        self.record("stuck 300")
        quality = harness.report(self.trace)["quality"]
        self.assertFalse(quality["complete"])
        self.assertIn("the id of one call", " ".join(quality["notes"]))

    def test_a_busy_gpu_holds_back_only_a_small_buffer(self):
        self.record("steady 1000 start flushes 2 raise 9", status=-9)
        marks = [mark["time_ns"] for mark in self.find("cutide:watermark")]
        starts = [kernel["start_ns"] for kernel in self.find(KERNEL)]
        # A buffer of the full size would take them all. One that fills in 50 ms takes at most 25.
        self.assertGreater(len(starts), 20)
        self.assertLess(max(mark["count"] for mark in self.find("cutide:watermark")), 64)
        self.assertGreater(marks[-1], starts[-1] - 10 * 10**6)


class Binding(bridge.DoubleCase):
    def test_an_unknown_version_is_declined(self):
        for version in (17, 140000):
            with self.subTest(version):
                self.record("kernel add 100 say hello", env={"DOUBLE_CUPTI_VERSION": version})
                self.assertEqual(self.done.stdout, "hello\n")
                self.assertEqual(self.find(KERNEL), [])
                self.check_one_warning(f"version {version}", "no_gpu")

    def test_where_cupti_is_found(self):
        # Any library will do as one that the program has loaded.
        bystander = harness.LIBDIR / "libcutide.so"
        for number, (library, folder, module) in enumerate((
                (CUPTI_13, "site-packages/nvidia/cu13/lib", "site-packages/torch/_C.so"),
                (CUPTI_12, "dist-packages/nvidia/cuda_cupti/lib", "dist-packages/jaxlib/xla.so"),
                (CUPTI_12, "conda/lib", "conda/lib/libcudart.so.12"),
                (CUPTI_13, "toolkit/extras/CUPTI/lib64", "libother.so"))):
            with self.subTest(folder):
                root = self.folder / str(number)
                for source, target in ((library, root / folder / library.name),
                                       (bystander, root / module)):
                    target.parent.mkdir(parents=True, exist_ok=True)
                    shutil.copy(source, target)
                self.record("kernel add 100", "load", root / module,
                            env={"CUDA_HOME": root / "toolkit"})
                self.assertEqual(self.kernel_names(), ["add"])

    def test_with_no_session_only_cupti_12_is_loaded(self):
        for library, loaded in (CUPTI_13, False), (CUPTI_12, True):
            with self.subTest(library.name):
                runtime = self.folder / library.name / library.name.replace("cupti", "cudart")
                runtime.parent.mkdir()
                shutil.copy(library, runtime.parent)
                shutil.copy(harness.LIBDIR / "libcutide.so", runtime)
                program = self.start(f"load {runtime} say ready read")
                program.listen()
                maps = Path(f"/proc/{program.process.pid}/maps").read_text()
                self.assertEqual(f"/{library.name}\n" in maps, loaded)


if __name__ == "__main__":
    bridge.require_bridge()
    harness.main()
