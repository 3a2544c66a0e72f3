"""CUPTI starts and is finalized only in an idle moment. The double aborts at any other."""

from support import bridge, harness, lttng
from support.bridge import FLUSHED

WAYS = ("linking", "dlsym", "runtime")
CUPTI_12 = {"DOUBLE_CUPTI_VERSION": 28}
UNGATED = {"LD_PRELOAD": ""}


class Case(bridge.DoubleCase):
    def notes(self):
        return " ".join(harness.report(self.trace)["quality"]["notes"])


class Attaching(Case):
    def check_refused(self, before, after, reason):
        program = self.start(f"{before} say ready read sleep 700 kinds read {after}")
        program.listen()
        with self.daemon.session(self.trace):
            self.assertEqual(program.ask(), "untouched")
        self.assertEqual(program.end(), (0, ""))
        self.assertHas(harness.report(self.trace)["quality"], complete=False,
                       verdict="INCOMPLETE: GPU work not traced")
        self.assertIn(reason, self.notes())

    def test_not_beside_a_kernel_that_waits_for_the_host(self):
        self.check_refused("resident", "release", "the GPU did not become idle")

    def test_not_beside_one_in_a_context_of_the_program(self):
        self.check_refused("context 0 resident", "release", "the GPU did not become idle")

    def test_not_in_a_capture(self):
        self.check_refused("capture", "end-capture", "capturing a graph")

    def test_once_the_obstacle_has_gone(self):
        for before, after in (("resident", "release"), ("capture", "end-capture"),
                              ("", "context 600")):
            with self.subTest(after):
                self.trace = self.folder / after
                program = self.start(f"{before} say ready {'read sleep 500' if before else ''} "
                                     f"{after} until-on flushes 1 kernel late 100 {FLUSHED}")
                program.listen()
                with self.daemon.session(self.trace):
                    self.assertEqual(program.ask() if before else program.listen(), "flushed")
                self.assertEqual(program.end(), (0, ""))
                report = harness.report(self.trace)
                self.assertTrue(report["quality"]["complete"])
                self.assertHas(report["devices"][0], kernels=1)

    def test_no_launch_slips_in_while_a_busy_driver_makes_cupti_slow_to_start(self):
        program = self.start("say ready handshakes 4000 kinds", env={"DOUBLE_FREEZE_MS": 2600})
        program.listen()
        with self.daemon.session(self.trace):
            self.assertGreater(float(program.listen().split()[0]), 2500)
            self.assertRegex(program.listen(), "kernels .* on")
            self.assertEqual(program.end(), (0, ""))

    def test_in_a_program_that_never_lets_the_gpu_catch_up(self):
        program = self.start("queue 400 say ready queue 3000 kinds")
        program.listen()
        with self.daemon.session(self.trace):
            self.assertRegex(program.listen(), "kernels .* on")
            self.assertEqual(program.end(), (0, ""))

    def test_a_duty_cycle_learns_to_begin_early_enough_for_such_a_program(self):
        self.record("queue 9000", env={"CUTIDE_DUTY_CYCLE": "50ms/1s"})
        self.assertGreaterEqual(bridge.ending(harness.report(self.trace))["windows"], 3)

    def test_a_process_that_is_not_gated_starts_cupti_first_and_keeps_it(self):
        program = self.start(f"kinds resident until-on {FLUSHED} until-off release sleep 500 "
                             "finalizations", env=UNGATED)
        self.assertEqual(program.listen(), "off")
        with self.daemon.session(self.trace):
            program.listen()
        self.assertEqual(program.ask(), "0")
        self.assertEqual(program.end(), (0, ""))

    def test_cupti_12_starts_before_any_context_so_that_it_can_trace_graphs(self):
        program = self.start("replays 10 kinds until-on flushes 1 replays 50 " + FLUSHED,
                             env=CUPTI_12)
        self.assertEqual(program.listen(), "off")
        with self.daemon.session(self.trace):
            program.listen()
        self.assertEqual(program.end(), (0, ""))
        self.assertGreater(harness.report(self.trace)["devices"][0]["kernels"], 10)


class Detaching(Case):
    def test_it_waits_for_a_kernel_that_waits_for_the_host(self):
        with self.daemon.session(self.trace, bridge.GPU_LEVEL):
            program = self.start("resident say ready until-off sleep 600 finalizations release "
                                 "until-detached finalizations")
            program.listen()
        self.assertEqual([program.listen(), program.listen()], ["0", "1"])
        self.assertEqual(program.end(), (0, ""))

    def test_a_graph_runs_on_and_only_its_windows_are_recorded(self):
        # At first the resident kernel keeps CUPTI attached between the windows.
        self.record("until-on resident replays 900 release replays 1500 finalizations",
                    env={"CUTIDE_DUTY_CYCLE": "50ms/400ms"})
        self.assertGreaterEqual(int(self.done.stdout), 2)
        self.assertTrue(harness.report(self.trace)["quality"]["complete"])
        launches = len(self.find("cutide:call", name="cudaGraphLaunch"))
        self.assertAlmostEqual(len(self.find("cutide:kernel")), 2 * launches, delta=launches / 2)

    def test_a_graph_keeps_work_traced_while_a_detach_may_come(self):
        with self.daemon.session(self.trace, bridge.GPU_LEVEL):
            program = self.start("resident replays 10 say ready read sleep 600 kinds release")
            program.listen()
        self.assertIn("kernels", program.ask().split())

    def test_no_launch_slips_in_between_handshakes(self):
        for way in WAYS:
            with self.subTest(way):
                self.record(f"launch-by {way} handshakes 2500 finalizations",
                            env={"CUTIDE_DUTY_CYCLE": "50ms/400ms"})
                self.assertGreaterEqual(int(self.done.stdout.split()[1]), 2)
                ids = [kernel["correlation"] for kernel in self.find("cutide:kernel")]
                self.assertGreater(len(ids), 20)
                self.assertEqual(len(set(ids)), len(ids))

    def test_neither_it_nor_attaching_meets_the_loading_of_a_kernel(self):
        self.record("times 400 lazy-load 5 again finalizations",
                    env={"CUTIDE_DUTY_CYCLE": "50ms/400ms"})
        self.assertGreaterEqual(int(self.done.stdout), 2)

    def test_not_between_windows_that_follow_each_other_closely(self):
        self.record("steady 800 finalizations", env={"CUTIDE_DUTY_CYCLE": "50ms/150ms"})
        self.assertEqual(self.done.stdout, "0\n")

    def test_after_close_windows_only_if_they_were_few(self):
        for windows, state in (3, "detached"), (9, "off"):
            self.trace = self.folder / state
            with self.daemon.session(self.trace):
                program = self.start(f"times {windows} until-on until-off again say enough "
                                     "read sleep 600 kinds",
                                     env={"CUTIDE_DUTY_CYCLE": "150ms/300ms"})
                program.listen()
            self.assertEqual(program.ask(), state)
            self.assertEqual(program.end(), (0, ""))
            self.assertEqual("CUPTI stays attached" in self.notes(), state == "off")

    def test_no_window_closes_while_a_context_is_made(self):
        self.record("until-on context 500 until-detached kinds",
                    env={"CUTIDE_DUTY_CYCLE": "50ms/400ms"})
        self.assertEqual(self.done.stdout, "detached\n")

    def test_not_with_cupti_12(self):
        self.record("steady 1200 finalizations",
                    env={"CUTIDE_DUTY_CYCLE": "50ms/400ms", **CUPTI_12})
        self.assertEqual(self.done.stdout, "0\n")
        self.assertIn("only that of CUDA 13 can safely be detached", self.notes())

    def test_no_remark_on_cupti_12_in_a_program_that_is_traced_throughout(self):
        self.record("steady 500", env=CUPTI_12)
        self.assertNotIn("stays attached", self.notes())

    def test_not_after_another_tool_has_had_our_hooks(self):
        program = self.start("say cold until-on flushes 2 rival sleep 400 say taken read sleep 300 "
                             "rival-leave say left until-on flushes 2 say on read sleep 700 "
                             "finalizations")
        program.listen()
        with self.daemon.session(self.folder / "first"):
            program.listen()
        program.ask()
        with self.daemon.session(self.trace):
            program.listen()
        self.assertEqual(program.ask(), "0")
        self.assertIn("another tool has taken it over", self.notes())

    def test_no_remark_where_cupti_could_never_detach(self):
        self.record("times 9 until-on until-off again",
                    env={"CUTIDE_DUTY_CYCLE": "150ms/300ms", **UNGATED})
        self.assertNotIn("stays attached", self.notes())

    def test_not_from_under_another_tool(self):
        with self.daemon.session(self.trace, bridge.GPU_LEVEL):
            program = self.start("resident say ready until-off sleep 300 rival release sleep 500 "
                                 "kernel theirs 100 rival-count finalizations")
            program.listen()
        self.assertEqual([program.listen(), program.listen()], ["1", "0"])

    def test_only_until_cupti_has_leaked_128_mb(self):
        # Of 4 KiB each, these come to 33 MB.
        self.record("steady 4000 finalizations",
                    env={"CUTIDE_DUTY_CYCLE": "50ms/400ms", "DOUBLE_KEPT_BUFFERS": 8000})
        self.assertEqual(self.done.stdout, "3\n")
        self.assertIn("has reached the limit of 128 MB", self.notes())
        last = max(kernel["start_ns"] for kernel in self.find("cutide:kernel"))
        self.assertLess(lttng.events(self.trace, "cutide:process_end")[0]["time_ns"] - last, 10**9)


class Disabling(Case):
    """The double aborts if kernels are disabled while a graph is launched or a kernel is loaded."""

    def test_windows_close_between_launches_of_a_graph(self):
        for launch_ms in 5, 100:
            with self.subTest(launch_ms):
                self.trace = self.folder / str(launch_ms)
                self.record(f"times {3500 // launch_ms} slow-replay {launch_ms} again "
                            "until-off kinds", env={"CUTIDE_DUTY_CYCLE": "50ms/200ms"})
                self.assertEqual(self.done.stdout, "off\n")
                self.assertGreaterEqual(bridge.ending(harness.report(self.trace))["windows"], 8)

    def test_a_session_ends_once_a_long_launch_has_returned(self):
        with self.daemon.session(self.trace, bridge.GPU_LEVEL):
            program = self.start("say ready slow-replay 2500 until-detached kinds")
            program.listen()
        self.assertEqual(program.listen(), "detached")
        self.assertEqual(program.end(), (0, ""))

    def test_early_releases_keep_work_traced_and_only_windows_are_recorded(self):
        for version, env in (28, {}), (130000, {}), (28, UNGATED):
            with self.subTest(version=version, env=env):
                self.trace = self.folder / f"{version}-{len(env)}"
                self.record("times 200 slow-replay 10 again", env={
                    "CUTIDE_DUTY_CYCLE": "50ms/200ms", "DOUBLE_CUPTI_VERSION": version, **env})
                self.assertTrue(harness.report(self.trace)["quality"]["complete"])
                # Each launch has two kernels, and a quarter of the time lies in windows.
                self.assertAlmostEqual(len(self.find("cutide:kernel")), 110, delta=60)

    def test_cupti_12_beside_the_loading_of_kernels_that_no_gate_sees(self):
        self.record("times 200 private-load 10 kernel add 100 again",
                    env={"CUTIDE_DUTY_CYCLE": "50ms/200ms", **CUPTI_12})
        self.assertTrue(harness.report(self.trace)["quality"]["complete"])
        self.assertAlmostEqual(len(self.find("cutide:kernel")), 55, delta=30)


class Switching(Case):
    def test_not_while_a_kernel_is_loaded(self):
        for name, env in ("12", CUPTI_12), ("13", {}):
            with self.subTest(name):
                self.trace = self.folder / name
                self.record("times 200 lazy-load 5 again",
                            env={"CUTIDE_DUTY_CYCLE": "50ms/150ms", **env})
                self.assertGreaterEqual(bridge.ending(harness.report(self.trace))["windows"], 5)

    def test_not_on_while_a_launch_does_not_return_and_the_report_says_so(self):
        program = self.start("replay-aside 60000 sleep 50 say ready read handshakes 1000",
                             env=CUPTI_12)
        program.listen()
        with self.daemon.session(self.trace):
            program.ask()
        self.assertEqual(harness.report(self.trace)["quality"]["verdict"],
                         "INCOMPLETE: GPU work not traced")
        self.assertIn("one of the program's did not return", self.notes())

    def test_it_then_tries_ever_more_rarely(self):
        program = self.start("replay-aside 60000 sleep 50 say ready read count-holds 6000",
                             env=CUPTI_12)
        program.listen()
        with self.daemon.session(self.trace):
            holds = int(program.ask())
        # A try at each poll would make 60.
        self.assertIn(holds, range(1, 21))

    def test_it_does_not_wait_for_the_loader_while_it_holds_up_the_thread_that_has_it(self):
        program = self.start("say ready in-loader handshakes 3000", env=CUPTI_12)
        program.listen()
        with self.daemon.session(self.trace):
            longest_ms = float(program.listen().split()[0])
        # The gate lets a call go on after 2 s or more, as the way out of a deadlock.
        self.assertLess(longest_ms, 1900)

    def test_a_remark_if_cupti_12_could_not_be_set_up_for_graphs(self):
        self.record("rival-leave replays 600", "subscribe",
                    env={**CUPTI_12, "CUTIDE_DUTY_CYCLE": "100ms/200ms", "DOUBLE_NO_WIPE": 1})
        self.assertIn("could not be given pinned buffers", self.notes())


class Subscribing(Case):
    BUSY = {"DOUBLE_BUSY_THREAD": "subscribed"}

    def test_no_search_for_another_tool_ends_under_a_thread_that_is_in_a_hook(self):
        program = self.start("say cold until-on flushes 10 say done", env=self.BUSY)
        program.listen()
        with self.daemon.session(self.trace, bridge.GPU_LEVEL):
            self.assertEqual(program.listen(), "done")
            self.assertEqual(program.end(), (0, ""))

    def test_nor_does_a_capture(self):
        for release in {}, CUPTI_12:
            with self.subTest(release):
                self.record("kernel k 1000 times 200 capture queue 1 end-capture again say done",
                            env={**self.BUSY, **release})
                self.assertEqual(self.done.stdout, "done\n")

    def test_a_profiler_can_start_as_soon_as_a_capture_has_ended(self):
        self.record("capture queue 5 end-capture rival say subscribed")
        self.assertEqual(self.done.stdout, "subscribed\n")

    def test_or_soon_if_it_never_ends(self):
        self.record("capture queue 5 flushes 2 rival say subscribed")
        self.assertEqual(self.done.stdout, "subscribed\n")


class Retaining(Case):
    def check_only_windows(self, script, cycle):
        self.record(script, env={"CUTIDE_DUTY_CYCLE": cycle, **CUPTI_12})
        launches = len(self.find("cutide:call", name="cudaGraphLaunch"))
        self.assertGreater(launches, 100)
        self.assertAlmostEqual(len(self.find("cutide:kernel")), 2 * launches, delta=launches / 4)

    def test_work_between_windows_is_left_out_though_a_kernel_held_it_back_over_many(self):
        self.check_only_windows("replays 100 until-on start replays 1900 finish sleep 300",
                                "50ms/200ms")

    def test_work_between_windows_is_left_out_though_its_ids_wrap(self):
        self.check_only_windows(f"replays 100 until-on replays 450 times 2 skip-ids {2**30 + 1} "
                                "replays 400 again", "200ms/2s")

    def test_a_session_gets_its_work_after_another_tool_has_come_and_gone_unseen(self):
        with self.daemon.session(self.folder / "first"):
            program = self.start(f"replays 50 {FLUSHED} replays 500 rival rival-leave say left "
                                 "read sleep 500 steady 300 sleep 300 say done", env=CUPTI_12)
            program.listen()
        program.ask()
        with self.daemon.session(self.trace):
            program.ask()
        self.assertGreater(len(lttng.events(self.trace, "cutide:kernel")), 50)


class Gate(harness.TestCase):
    def test_it_does_not_change_what_dlsym_finds(self):
        command = bridge.PROGRAMS / "look-up", bridge.PROGRAMS / "liblook-up-library.so"
        plain = harness.run(*command).stdout
        self.assertIn("look_up: " + str(command[1]), plain)
        self.assertEqual(harness.run(*command, env=bridge.PRELOAD).stdout, plain)

    def call_gated(self, job):
        program = bridge.PROGRAMS / "call-gated"
        if not program.exists():
            self.skipTest("it is for x86-64")
        return harness.run(program, bridge.PROGRAMS / "libcall-gated-library.so", job,
                           env=bridge.PRELOAD).stdout

    def test_it_counts_each_call_and_leaves_the_callers_frame_alone(self):
        # Under way during the call and after it, and returned.
        self.assertEqual(self.call_gated("count").splitlines(),
                         ["1 0 1", "1 0 2", "1 0 3", "1 0 4"])

    def test_no_launch_slips_through_as_it_closes(self):
        closings, slips = map(int, self.call_gated("close").split())
        self.assertGreater(closings, 0)
        self.assertEqual(slips, 0)

    def test_it_needs_no_version_of_the_c_library(self):
        self.assertNotIn("Version needs",
                         harness.run("readelf", "--version-info", bridge.GATE).stdout)


if __name__ == "__main__":
    bridge.require_bridge()
    harness.main()
