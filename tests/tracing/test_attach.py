"""CUPTI follows the sessions that come and go while a program runs."""

from support import bridge, harness, lttng
from support.bridge import FLUSHED, GPU_LEVEL

# Without the gate, the bridge never finalizes CUPTI.
STAYING = {"LD_PRELOAD": ""}


class Attach(bridge.DoubleCase):
    def test_cupti_is_untouched_until_a_session_and_detached_after_each(self):
        program = self.start("sleep 250 kernel before 100 kinds " + 3 * (
            f"until-on flushes 1 kernel during 100 {FLUSHED} until-detached kernel after 100 kinds "))
        self.assertEqual(program.listen(), "untouched")
        for number in range(3):
            with self.daemon.session(self.folder / str(number)):
                program.listen()
            self.assertEqual(program.ask(), "detached")
            self.events = lttng.events(self.folder / str(number))
            self.assertEqual(self.kernel_names(), ["during"])
            report = harness.report(self.folder / str(number))
            self.assertHas(report["quality"], verdict="nothing lost while tracing was on",
                           without_call=0)
            self.assertHas(report["devices"][0], name="Test double", kernels=1)
            self.assertHas(bridge.ending(report), how="excerpt", windows=1)
            self.assertIsNone(report["processes"][0]["wall"]["startup_ns"])
        self.assertEqual(program.end(), (0, ""))

    def test_an_attached_session_traces_paging_if_the_program_has_used_unified_memory(self):
        for words, traced in ("", False), ("managed", True):
            self.trace = self.folder / str(traced)
            program = self.start(f"{words} say cold until-on flushes 2 sampler {FLUSHED}"
                                 "until-detached kinds")
            program.listen()
            with self.daemon.session(self.trace):
                program.listen()
            self.assertEqual(program.ask(), "detached")
            self.events = lttng.events(self.trace)
            self.assertEqual(bool(self.find("cutide:migration")), traced)
            self.assertFalse(self.find("cutide:notice", kind="no_unified"))

    def test_an_attached_session_says_that_it_missed_the_first_use_of_unified_memory(self):
        program = self.start(f"say cold until-on flushes 2 managed sleep 300 {FLUSHED}")
        program.listen()
        with self.daemon.session(self.trace):
            program.listen()
        self.events = lttng.events(self.trace)
        self.assertTrue(self.find("cutide:notice", kind="no_unified"))

    def test_paging_is_not_traced_at_the_gpu_level(self):
        self.record("kernel add 100 sampler", events=f"{GPU_LEVEL},cutide:notice")
        self.assertHas(self.find("cutide:notice")[0], kind="no_unified")

    def test_a_duty_cycle_starts_cupti_only_for_its_windows(self):
        self.record("kinds", env={"CUTIDE_DUTY_CYCLE": "1ms/10h"})
        self.assertEqual(self.done.stdout, "untouched\n")

    def test_a_session_for_another_program_leaves_cupti_alone(self):
        with self.daemon.session(self.folder / "other", where="run == 7"):
            program = self.start("sleep 350 kinds until-on say on until-detached kinds",
                                 env={"CUTIDE_RUN": 8})
            self.assertEqual(program.listen(), "untouched")
            with self.daemon.session(self.trace, where="run == 8"):
                program.listen()
            self.assertEqual(program.listen(), "detached")

    def test_cupti_records_only_what_is_enabled(self):
        with self.daemon.session(self.trace, events=GPU_LEVEL) as session:
            program = self.start("until-on kinds " + 3 * "read flushes 3 kinds ")
            self.assertEqual(program.listen(), "copies memsets kernels on")
            for command, event, kinds in (
                    ("enable-event", "cutide:call", "copies memsets kernels calls on"),
                    ("disable-event", "cutide:copy", "memsets kernels calls on"),
                    ("enable-event", "cutide:allocation", "memsets kernels allocations calls on")):
                self.daemon.lttng(command, "-u", "-s", session, "-c", "gpu", event)
                self.assertEqual(program.ask(), kinds)

    def test_cupti_stays_out_of_queries_while_it_records_all_else(self):
        self.record("kernel add 100 flushes 3 kinds queries")
        self.assertEqual(self.done.stdout, "copies memsets kernels overheads unified events waits "
                                           "allocations calls on\nfree\n")

    def test_cupti_stays_out_of_queries_at_the_gpu_level_however_it_starts(self):
        script = "say cold " + 2 * "until-on flushes 1 queries until-off sleep 50 queries "
        for name, env in ("attached", {}), ("cycled", {"CUTIDE_DUTY_CYCLE": "300ms/600ms"}):
            with self.subTest(name):
                program = self.start(script + "kinds", env={**STAYING, **env})
                program.listen()
                for number in range(2):
                    with self.daemon.session(self.folder / f"{name}{number}", events=GPU_LEVEL):
                        self.assertEqual(program.listen(), "free")
                    self.assertEqual(program.listen(), "free")
                self.assertEqual(program.listen(), "off")

    def test_no_hook_outlives_cupti_beside_a_thread_that_passes_no_gate(self):
        words = 2 * "until-on flushes 2 say on until-detached kinds "
        with self.daemon.session(self.trace):
            program = self.start(words, env={"DOUBLE_BUSY_THREAD": "removed"})
            program.listen()
        self.assertEqual(program.listen(), "detached")
        with self.daemon.session(self.folder / "late"):
            program.listen()
        self.assertEqual(program.listen(), "detached")
        self.assertEqual(program.end(), (0, ""))

    def test_cupti_stays_once_a_thread_has_left_a_call_just_as_its_hook_was_set(self):
        program = self.start(f"say cold until-on flushes 2 kernel add 100 {FLUSHED}"
                             "until-off sleep 600 kinds", env={"DOUBLE_BUSY_THREAD": "set"})
        program.listen()
        with self.daemon.session(self.trace):
            program.listen()
        self.assertEqual(program.ask(), "off")
        self.assertEqual(program.end(), (0, ""))
        quality = harness.report(self.trace)["quality"]
        self.assertTrue(quality["complete"])
        self.assertIn("CUPTI stays attached", " ".join(quality["notes"]))

    def test_no_hook_is_taken_from_under_a_running_program(self):
        with self.daemon.session(self.trace):
            program = self.start("flushes 3 say on until-off sleep 50 kinds queries", env=STAYING)
            program.listen()
        self.assertEqual([program.listen(), program.listen()], ["unified on", "free"])

        program = self.start("say cold until-on flushes 2 say on until-off sleep 50 kinds",
                             env=STAYING)
        program.listen()
        with self.daemon.session(self.folder / "late", events=f"{GPU_LEVEL},cutide:call"):
            program.listen()
        self.assertEqual(program.listen(), "off")

    def test_a_session_that_leaves_out_copies_is_not_complete(self):
        self.record("flushes 3 kernel add 100 h2d 8 100",
                    events="cutide:kernel,cutide:name,cutide:notice")
        quality = harness.report(self.trace)["quality"]
        self.assertFalse(quality["complete"])
        self.assertIn("cutide:copy", " ".join(quality["notes"]))


if __name__ == "__main__":
    bridge.require_bridge()
    harness.main()
