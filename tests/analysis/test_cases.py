"""Small traces with answers worked out by hand: the faults that users meet in GPU tracers."""

import itertools

from support import ctf
from support.ctf import call, copy, event, kernel, memset, range_begin, range_end, whole_range
from support.harness import cutide, main
from support.reports import ReportCase, named


def device(uuid, process=1, ordinal=0, **fields):
    return event("cutide:device", process, device=ordinal, uuid=uuid, name="H100", **fields)


class Failures(ReportCase):
    def test_the_suspect_among_kernels_that_lost_their_times(self):
        """A word is a call: `!` marks the one that returned the error, and a digit its stream.

        `all` waits for the device and `wait` for a stream. Each letter of another word is a kernel.
        """
        for words, suspect in (
                ("a a all b all!", "b"), ("a b all!", None), ("b b all!", "b"), ("all!", None),
                ("a all b c b all!", None), ("a b!", "b"), ("a all! b", "a"), ("a bc!", None),
                ("a wait b all!", "b"), ("a wait2 b all!", None), ("a2 a wait b all!", None)):
            events = [event("cutide:process", pid=1, source="cupti 13.0")]
            for number, word in enumerate(words.split(), 1):
                name, start, stream = word.rstrip("2!"), number * 100, 1 + ("2" in word)
                function, kind = {"all": ("cudaDeviceSynchronize", 3), "wait": (
                    "cudaStreamSynchronize", 2)}.get(name, ("cudaLaunchKernel", None))
                events.append(call(function, start, start + 10, number, result=700 * ("!" in word)))
                events += [event("cutide:sync", correlation=number, start_ns=start + 1, end_ns=start + 9,
                                 device=0, stream=stream, kind=kind)] if kind else [
                    kernel(0, 0, letter, stream=stream, correlation=number) for letter in name]
            with self.subTest(words):
                report = self.report(events)
                self.assertHas(report["processes"][0]["ending"], gpu_error=700, suspect=suspect)
                self.assertEqual("CUDA_LAUNCH_BLOCKING" in str(report["quality"]), suspect is None)

    def test_a_hang_on_each_of_two_devices_outlasts_the_exit(self):
        events = [event("cutide:process", pid=1, source="cupti 13.0"),
                  event("cutide:watermark", since_ns=1, time_ns=9000)]
        for number in (1, 2):
            events += [kernel(0, 0, f"hung{number}", device=number, correlation=number),
                       event("cutide:unfinished", correlation=number, device=number, stream=1,
                             since_ns=1000, time_ns=5000, name=f"hung{number}")]
        self.assertEqual([row["name"] for row in self.report(events)["processes"][0]["unfinished"]],
                         ["hung1", "hung2"])


class Overlap(ReportCase):
    def test_union_is_not_a_sum(self):
        gpu = self.gpu([kernel(100, 200, stream=1), kernel(150, 250, stream=2),
                        copy(100, 250, stream=3)])
        self.assertHas(gpu, compute_ns=150, copy_hidden_ns=150, overlap_percent=100,
                       kernel_sum_ns=200, concurrent_kernels_ns=50, peak_concurrent_kernels=2)

    def test_breakdown(self):
        gpu = self.gpu([kernel(100, 200), copy(200, 450), kernel(500, 600)])
        self.assertHas(gpu, compute_only_ns=200, copy_only_ns=250, copy_hidden_ns=0, idle_ns=50)

    def test_rate_of_concurrent_copies(self):
        [row] = self.gpu([copy(100, 200), copy(100, 300)])["transfers"]
        self.assertHas(row, count=2, bytes=2000, time_ns=200, gb_per_s=10, max_gb_per_s=10,
                       min_gb_per_s=5)

    def test_untimed_records_count_but_take_no_time(self):
        found = self.report([kernel(1000, 2000), kernel(0, 0), copy(1500, 2500),
                             copy(0, 0, bytes=4096), kernel(3000, 0)], clock_offset_ns=10**18)
        [gpu] = found["devices"]
        self.assertHas(gpu, kernels=3, copies=2, span_ns=1500, copy_hidden_ns=500)
        self.assertHas(gpu["transfers"][0], bytes=5096, gb_per_s=1.0)
        self.assertHas(found["quality"], untimed=3, complete=False)

    def test_zero_length_is_timed(self):
        events = [kernel(100, 200), kernel(150, 150), copy(400, 400, "d2h", bytes=8)]
        found = self.report(events)
        self.assertHas(found["devices"][0], kernels=2, compute_ns=100, span_ns=300)
        self.assertHas(found["devices"][0]["transfers"][0], bytes=8, gb_per_s=None)
        self.assertHas(found["quality"], untimed=0, complete=True)
        self.assertNotRegex(self.text(events), r"\b(inf|nan)\b")

    def test_epoch_times_are_exact(self):
        base = 1798216325000000000
        gpu = self.gpu([kernel(base + 100700, base + 100900), copy(base + 100900, base + 100901)])
        self.assertHas(gpu, compute_ns=200, copy_ns=1, copy_hidden_ns=0)

    def test_kernels_of_one_stream_may_overlap(self):
        gpu = self.gpu([kernel(100, 300), kernel(250, 400)])
        self.assertHas(gpu, busy_ns=300)
        self.assertHas(gpu["streams"][0], busy_ns=300, busy_percent=100)

    def test_peer_copy_counts_once(self):
        found = self.report([device("a"), device("b", ordinal=1),
                             copy(100, 200, "p2p", "device", bytes=4000, peer_device=1)])
        [row] = [row for gpu in found["devices"] for row in gpu["transfers"]]
        self.assertHas(row, direction="p2p", bytes=4000, gb_per_s=40, link_percent=None)
        self.assertEqual(found["devices"][0]["id"], 0)

    def test_communication_is_not_compute(self):
        gpu = self.gpu([kernel(100, 300, "_Z21ncclDevKernel_Generic4Args"), kernel(250, 400),
                        kernel(500, 510, "nccl_like_but_mine"), memset(400, 420)])
        self.assertHas(gpu, comm_ns=200, compute_ns=160, comm_hidden_ns=50, other_ns=170,
                       comm_only_ns=150, memset_only_ns=20)

    def test_prefetch_is_a_copy_and_a_fault_is_not(self):
        def migration(start, end, cause):
            return event("cutide:migration", start_ns=start, end_ns=end, bytes=4096, direction=1,
                         cause=cause)
        found = self.report([kernel(100, 300), migration(50, 150, 1), migration(200, 250, 2)])
        self.assertHas(found["devices"][0], copies=1, copy_ns=100, copy_hidden_ns=50)


class Bandwidth(ReportCase):
    def test_share_of_link_and_sizes(self):
        gpu = self.gpu([device("a", link_bytes_per_s=50 * 10**9), copy(100, 200, bytes=2000),
                        copy(300, 400, bytes=3000), copy(500, 510, bytes=4),
                        copy(600, 700, "d2d", "device", bytes=10**6)])
        self.assertAlmostEqual(gpu["transfers"][0]["link_percent"], 100 * 5004 / 210 / 50)
        self.assertIsNone(gpu["transfers"][1]["link_percent"])
        self.assertEqual([(row["min_bytes"], row["max_bytes"], row["count"], row["gb_per_s"])
                          for row in gpu["transfer_sizes"]],
                         [(4, 4, 1, 0.4), (2000, 3000, 2, 25), (10**6, 10**6, 1, 10000)])

    def test_batch_counts_each_copy(self):
        gpu = self.gpu([copy(100, 200, bytes=4000, count=4)])
        self.assertHas(gpu["transfer_sizes"][0], count=4, bytes=4000, max_bytes=1000, gb_per_s=40)
        self.assertEqual(gpu["copies"], 4)

    def test_unknown_size_is_not_traced(self):
        events = [copy(100, 200, bytes=0)]
        self.assertHas(self.gpu(events)["transfers"][0], bytes=None, gb_per_s=None, time_ns=100)
        self.assertRegex(self.text(events), r"pinned +device +1 +not traced")

    def test_absurd_values_do_not_overflow(self):
        found = self.report([copy(1, 2**62 - 1, bytes=2**64 - 1)] * 3 + [kernel(1, 2**62 - 1)] * 3
                            + [kernel(2**63, 2**64 - 1), event("cutide:copy", direction=200, src=99)])
        self.assertEqual(found["quality"]["untimed"], 2)
        self.assertHas(found["devices"][0], kernels=4, copies=4, span_ns=2**62 - 2)


class Devices(ReportCase):
    def three_processes(self, uuids, hosts="hhh"):
        return self.report(itertools.chain.from_iterable(
            [event("cutide:process", process, pid=1, host=host), device(uuid, process),
             kernel(100, 186, stream=17, process=process)]
            for process, uuid, host in zip((1, 2, 3), uuids, hosts)))["devices"]

    def test_three_uuids_are_three_devices(self):
        devices = self.three_processes("abc")
        self.assertEqual([gpu["compute_ns"] for gpu in devices], [86] * 3)
        self.assertEqual(len({gpu["label"] for gpu in devices}), 3)

    def test_one_uuid_is_one_device(self):
        [gpu] = self.three_processes("aaa")
        self.assertHas(gpu, compute_ns=86, kernels=3)
        self.assertEqual(len(gpu["streams"]), 3)

    def test_hosts_and_unidentified_devices_stay_apart(self):
        self.assertEqual(len(self.three_processes("aaa", hosts="xyz")), 3)
        self.assertEqual(len(self.three_processes("???")), 3)

    def test_time_base_may_come_last(self):
        [gpu] = self.report([device("a"), device("a", 2), kernel(1100, 1200),
                             copy(150, 250, process=2),
                             event("cutide:time_base", 2, base_ns=1000)])["devices"]
        self.assertHas(gpu, span_ns=150, copy_hidden_ns=50)


class Calls(ReportCase):
    def test_work_on_another_clock_is_untimed(self):
        late, early = 5 * 10**14, 4 * 10**14
        found = self.report([call("cudaLaunchKernel", late, late + 10, 1),
                             kernel(early, early + 50, correlation=1),
                             call("cudaLaunchKernel", late + 100, late + 110, 2),
                             kernel(late + 120, late + 200, correlation=2)])
        self.assertHas(found["devices"][0], span_ns=80, kernels=2)
        self.assertEqual(found["processes"][0]["wall"]["wall_ns"], 200)
        self.assertEqual(found["quality"]["untimed"], 1)
        self.assertIn("clock", " ".join(found["quality"]["notes"]))

    def test_work_slightly_before_its_call_is_flagged(self):
        quality = self.report([call("cudaLaunchKernel", 100, 110, 1),
                               kernel(95, 200, correlation=1), kernel(300, 400)])["quality"]
        self.assertHas(quality, before_call=1, without_call=1, untimed=0)

    def test_wrapped_ids_go_to_the_nearest_call(self):
        [process] = self.report([
            whole_range("first", 50, 150), call("cudaLaunchKernel", 100, 110, 7),
            kernel(120, 130, correlation=7), whole_range("second", 10**12, 10**12 + 100),
            call("cudaLaunchKernel", 10**12 + 10, 10**12 + 20, 7),
            kernel(10**12 + 5, 10**12 + 35, correlation=7)])["processes"]
        self.assertEqual({row["name"]: row["gpu_ns"] for row in process["ranges"]},
                         {"first": 10, "second": 30})

    def test_wall_time_and_blocking(self):
        found = self.report([
            event("cutide:process_start", time_ns=1000), call("cudaMalloc", 1100, 1500, 1),
            event("cutide:overhead", thread=1, start_ns=1110, end_ns=1460, kind=1),
            call("cudaMemcpyAsync", 1500, 1700, 2), copy(1550, 1720, src="pageable", correlation=2),
            call("cudaMemcpyAsync", 1700, 1705, 3), copy(1720, 1730, correlation=3),
            call("cudaLaunchKernel", 1705, 1710, 4), call("cuLaunchKernel", 1706, 1709, 4),
            kernel(1730, 1750, correlation=4), call("cudaDeviceSynchronize", 1740, 1760, 5),
            event("cutide:process_end", time_ns=2000)])
        [process] = found["processes"]
        self.assertHas(process["wall"], wall_ns=1000, startup_ns=350, allocation_ns=50, copy_ns=230,
                       kernel_ns=20, other_ns=350)
        self.assertHas(process["threads"][0], calls=5, startup_ns=350, blocked_ns=270)
        self.assertEqual({row["name"]: row["blocked_ns"] for row in process["calls"]},
                         {"cudaMalloc": 50, "cudaMemcpyAsync": 200, "cudaLaunchKernel": 0,
                          "cudaDeviceSynchronize": 20})
        self.assertHas(process["host_and_gpu"], gpu_busy_ns=200, waiting_ns=160, both_ns=40)
        self.assertHas(found["devices"][0]["launch_delay"], count=3, median_ns=25, max_ns=50,
                       idle_count=1, idle_median_ns=50)
        self.assertIn("too-small-for-gpu", [row["finding"] for row in found["findings"]])

    def test_work_that_repays_the_gpu(self):
        found = self.report([copy(100, 200), kernel(200, 300)])
        self.assertNotIn("too-small-for-gpu", [row["finding"] for row in found["findings"]])

    def test_gap_names_its_range(self):
        short = [whole_range("blip", start, start + 1) for start in range(1000, 1100)]
        gpu = self.gpu([whole_range("epoch", 1, 2000), kernel(100, 200),
                        whole_range("load", 190, 900), call("cudaMalloc", 900, 1000), *short,
                        kernel(1200, 1300)])
        self.assertEqual(gpu["longest_gaps"], [{"start_ns": 100, "duration_ns": 1000, "range": "load",
                                                "host": "outside CUDA", "host_percent": 90}])

    def test_without_calls_the_host_is_not_traced(self):
        found = self.report([kernel(100, 200), kernel(300, 400)])
        self.assertHas(found["processes"][0]["wall"], startup_ns=None, allocation_ns=None)
        self.assertIsNone(found["processes"][0]["host_and_gpu"]["waiting_ns"])
        self.assertEqual(found["devices"][0]["idle_causes"][0]["host"], "not traced")


class Ranges(ReportCase):
    def ranges(self, events, *options):
        return named(self.report(events, *options)["processes"][0]["ranges"])

    def test_range_owns_a_graph(self):
        found = self.report([kernel(300, 400, correlation=5), kernel(400, 450, correlation=5),
                             copy(450, 500, correlation=5), range_begin("replay", 100, 1),
                             call("cudaGraphLaunch", 110, 120, 5), range_end(130, 1)])
        [process] = found["processes"]
        self.assertHas(process["ranges"][0], kernels=2, copies=1, gpu_ns=200, time_ns=30)
        self.assertEqual([(row["name"], row["count"]) for row in process["calls"]],
                         [("cudaGraphLaunch", 1)])

    def test_range_may_end_on_another_thread(self):
        rows = self.ranges([range_begin("A", 100, 1), range_begin("B", 200, 2),
                            range_end(300, 1, thread=2), range_end(400, 2)])
        self.assertEqual([rows[name]["time_ns"] for name in "AB"], [200, 200])

    def test_unmatched_edges(self):
        events = [range_end(100, 1), range_begin("open", 150, 2), kernel(200, 300)]
        found = self.report(events)
        self.assertHas(found["devices"][0], compute_ns=100, name=None, uuid=None)
        self.assertEqual(found["quality"]["unmatched_edges"], 2)
        self.assertIn("unidentified", self.text(events))

    def test_empty_name_is_not_the_previous_one(self):
        events = [edge for i in range(1, 201) for edge in (
            range_begin("stale" if i <= 100 else "", 10 * i, i), range_end(10 * i + 5, i))]
        self.assertEqual({name: row["count"] for name, row in self.ranges(events).items()},
                         {"stale": 100, "(unnamed)": 100})

    def test_recursion_counts_work_once(self):
        rows = self.ranges([whole_range("f", 100, 200), whole_range("f", 110, 190),
                            call("cudaLaunchKernel", 120, 130, 1), kernel(140, 150, correlation=1)])
        self.assertHas(rows["f"], count=2, time_ns=100, kernels=1)

    def test_step_owns_other_threads_and_a_range_does_not(self):
        events = [whole_range("step", 100, 200, "step"), whole_range("mine", 100, 200),
                  call("cudaLaunchKernel", 120, 130, 1, thread=2), kernel(140, 150, correlation=1)]
        self.assertEqual({name: row["kernels"] for name, row in self.ranges(events).items()},
                         {"step": 1, "mine": 0})
        self.assertIn("Other threads made 1 launch",
                      " ".join(self.report(events, "--range=mine")["quality"]["notes"]))

    def test_main_thread_ranges_own_the_backward_pass(self):
        events = [event("cutide:process", pid=7, program="python"),
                  event("cutide:thread", thread=8, name="pt_autograd_0"),
                  event("cutide:thread", thread=9, name="worker"),
                  range_begin("backward", 100, 1, thread=7), range_end(300, 1, thread=7),
                  range_begin("hook", 140, 2, thread=8), range_end(160, 2, thread=8)]
        for number, (thread, start) in enumerate([(8, 110), (8, 150), (9, 200), (8, 400)], 1):
            events += [call("cudaLaunchKernel", start, start + 5, number, thread),
                       kernel(start + 10, start + 20, correlation=number)]
        ranges = named(self.report(events)["processes"][0]["ranges"])
        self.assertEqual((ranges["backward"]["kernels"], ranges["hook"]["kernels"]), (2, 1))
        self.assertHas(self.gpu(events, "--range=backward"), kernels=2)

    def test_a_name_from_the_program_beats_the_system_name(self):
        names = [event("cutide:thread", thread=1, name="system"),
                 event("cutide_app:thread", thread=1, name="chosen")]
        for order in itertools.permutations(names):
            [process] = self.report([*order, call("cudaMalloc", 1, 2)])["processes"]
            self.assertHas(process["threads"][0], name="chosen")

    def test_nesting_past_the_limit_is_said(self):
        found = self.report([whole_range(f"r{i}", 100 + i, 1000 - i) for i in range(300)])
        self.assertEqual(len(found["processes"][0]["ranges"]), 300)
        self.assertIn("44 ranges are nested over 256", " ".join(found["quality"]["notes"]))

    def test_unknown_range_lists_the_known(self):
        trace = self.trace([whole_range("train", 100, 200)])
        self.assertRegex(cutide("report", "--range=trian", trace, status=1).stderr,
                         "no range named `trian`.*`train`")


class Quality(ReportCase):
    def test_losses_are_counted_on_the_first_line(self):
        events = [kernel(100, 200), ctf.discarded(7), kernel(200, 300), ctf.lost_packets(2),
                  event("cutide:lost", count=5, reason="full")]
        self.assertHas(self.report(events)["quality"], complete=False, lost_events=12,
                       lost_packets=2)
        self.assertRegex(self.text(events).splitlines()[0], "INCOMPLETE.*12 events lost")

    def test_process_without_an_end_is_incomplete(self):
        events = [event("cutide:process", source="cupti 13.0"), kernel(100, 200)]
        self.assertFalse(self.report(events)["quality"]["complete"])
        ended = self.report(events + [event("cutide:process_end", time_ns=300)])
        self.assertTrue(ended["quality"]["complete"])

    def test_annotations_only(self):
        text = self.text([range_begin("setup", 100, 1), range_end(200, 1)])
        self.assertIn("no GPU activity", text)
        self.assertNotRegex(text, r"\b0%|nan")

    def test_rival_tool_is_not_idle(self):
        events = [event("cutide:process", source="cupti 13.0"),
                  event("cutide:notice", kind=2, text="another tool holds CUPTI"),
                  range_begin("work", 100, 1), range_end(200, 1)]
        self.assertIsNone(self.report(events)["processes"][0]["wall"]["kernel_ns"])
        self.assertIn("not traced", self.text(events).splitlines()[0])
        self.assertNotIn("idle", self.text(events))


if __name__ == "__main__":
    main()
