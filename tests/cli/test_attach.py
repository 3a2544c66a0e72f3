"""Recordings that end before their program does: --pid and --duration."""

import os
import signal

from support import bridge, harness, lttng
from support.recorder import (MARKER, UNDER_ENV, RecordCase, kernels, marks, notes, read_until,
                              step, unshared)

HOST = bridge.DOUBLE_HOST


def turn(*words):
    """For the double: waits for a line, does that, and answers."""
    return ["read", *words, "say", "done"]


class AttachCase(RecordCase):
    def serve(self, *program, **settings):
        process = self.spawn(*UNDER_ENV, *program, **settings)
        self.assertEqual(process.stdout.readline(), "ready\n")
        return process

    def attach(self, pid, *options, trace=None, **settings):
        recorder = self.spawn(harness.CUTIDE, "record", "-o", trace or self.trace, f"--pid={pid}",
                              *options, **settings)
        read_until(recorder.stderr, "recording process")
        return recorder

    def finish(self, recorder, number=signal.SIGTERM):
        if number:
            recorder.send_signal(number)
        said = recorder.stderr.read()
        self.assertEqual(recorder.wait(), 0, said)
        return said


class Attach(AttachCase):
    def test_any_number_of_times_and_up_to_the_last_kernel(self):
        names = ["first", "second", "third"]
        service = self.serve(HOST, "say", "ready", *(word for name in names for word in (
            *turn("until-on", "flushes", 1, *["kernel", name, 1000] * 5),
            *turn("until-off", "kernel", "unseen", 1000))), "exit", 7)
        for name in names:
            recorder = self.attach(service.pid, trace=self.folder / name)
            step(service)
            said = self.finish(recorder)
            step(service)
            self.assertEqual(kernels(self.folder / name), {name: 5})
            self.assertTrue(harness.report(self.folder / name)["quality"]["complete"])
            self.assertIn(name, said)
            self.assertNotIn("had not delivered", said)
        self.assertEqual((service.wait(), service.stderr.read()), (7, ""))
        self.assertEqual(self.home.lttng("list-triggers").stdout, "")

    def test_children_old_and_new_but_no_bystander(self):
        work = '"$0" say ready read until-on kernel {} 1000 say done'
        parent = self.serve("sh", "-c", f"{work.format('old')}; {work.format('new')}; true", HOST)
        bystander = self.serve(HOST, "say", "ready", *turn("until-off", "kernel", "other", 1000),
                               "read")
        recorder = self.attach(parent.pid)
        self.assertEqual([step(parent), parent.stdout.readline()], ["done\n", "ready\n"])
        self.assertEqual(step(bystander), "done\n")
        step(parent)
        self.assertIn(f"process {parent.pid} has ended", self.finish(recorder, None))
        self.assertEqual(kernels(self.trace), {"old": 1, "new": 1})

    def test_a_worker_that_was_forked_after_its_parent_had_annotated(self):
        parent = self.serve(HOST, "workers", 1, "say", "ready",
                            *turn("until-on", "kernel", "forked", 1000), "read")
        recorder = self.attach(parent.pid)
        step(parent)
        self.assertNotIn("does not answer", self.finish(recorder))
        self.assertEqual(kernels(self.trace), {"forked": 1})

    def test_one_of_two_containers_whose_processes_both_have_pid_1(self):
        container = unshared("--pid --fork --kill-child")
        if not container:
            self.skipTest("cannot make a pid namespace")
        ours, other = (self.serve(HOST, "say", "ready", *turn(wait, "kernel", name, 1000), "read",
                                  under=container)
                       for wait, name in (("until-on", "ours"), ("until-off", "other")))
        recorder = self.attach(ours.pid)
        self.assertEqual([step(ours), step(other)], ["done\n"] * 2)
        self.assertNotIn("had not delivered", self.finish(recorder))
        self.assertEqual(kernels(self.trace), {"ours": 1})
        self.assertEqual(harness.report(self.trace)["processes"][0]["pid"], 1)

    def test_a_process_that_is_killed_meanwhile(self):
        service = self.serve(HOST, "say", "ready", "until-on", "flushes", 2, "raise", 9)
        self.assertIn("INCOMPLETE", self.finish(self.attach(service.pid), None))
        self.assertIn("it was killed", notes(self.trace))

    def test_a_duration(self):
        service = self.serve(HOST, "say", "ready", "until-on", "kernel", "seen", 1000,
                             "until-off", "say", "off", "read")
        self.finish(self.attach(service.pid, "--duration=2s"), None)
        self.assertEqual(service.stdout.readline(), "off\n")
        self.assertEqual((kernels(self.trace), service.poll()), ({"seen": 1}, None))

    def test_a_process_between_the_windows_of_its_duty_cycle_is_not_awaited(self):
        service = self.serve(HOST, "say", "ready", "read", env={"CUTIDE_DUTY_CYCLE": "1ms/1h"})
        said = self.finish(self.attach(service.pid, "--duration=500ms"), None)
        self.assertNotIn("had not delivered", said)
        self.assertIn("between two windows", said)

    def test_records_held_behind_a_running_kernel_are_missed_aloud(self):
        service = self.serve(HOST, "say", "ready", *turn("until-on", "start"), "read")
        recorder = self.attach(service.pid)
        step(service)
        self.assertIn("had not delivered", self.finish(recorder))
        self.assertFalse(harness.report(self.trace)["quality"]["complete"])

    def test_a_kernel_that_keeps_tracing_from_starting_is_not_called_no_work(self):
        service = self.serve(HOST, "resident", "say", "ready", "read")
        said = self.finish(self.attach(service.pid, "--duration=500ms"), None)
        self.assertIn("did not become idle", said)
        self.assertNotIn("nothing to do", said)

    def test_annotations_without_the_bridge(self):
        service = self.spawn(MARKER, "before", "pause", "during")
        service.stdout.readline()
        recorder = self.attach(service.pid)
        step(service)
        self.finish(recorder, None)
        self.assertEqual(marks(self.trace), ["during"])

    def test_refusals_leave_nothing(self):
        plain = self.spawn("sh", "-c", "echo ready; exec cat")
        plain.stdout.readline()
        gone = self.spawn("true")
        gone.wait()
        for words, status, phrase in [
                ([plain.pid], 1, 'eval "$(cutide env)"'), ([gone.pid], 1, "no process"),
                (["0"], 2, "number of one process"), (["1,2"], 2, "number of one process"),
                ([plain.pid, "true"], 2, "not both"), ([plain.pid, "--duration=10"], 2, "10s"),
                ([plain.pid, "--duty-cycle=1s/2s"], 2, "cutide env --duty-cycle"),
                ([plain.pid, "--blocking"], 2, "--blocking")]:
            done = self.home.run(harness.CUTIDE, "record", "-o", self.trace, "--pid", *words,
                                 status=status)
            self.assertIn(phrase, done.stderr)
            self.assertFalse(self.trace.exists())


class NoDaemonYet(AttachCase):
    def make_home(self):
        home = lttng.Home()
        self.addCleanup(home.close)
        return home

    def test_one_is_started_where_the_process_looks_for_it_and_its_death_is_told(self):
        service = self.serve(HOST, "say", "ready",
                             *turn("until-on", "kernel", "seen", 1000, "flushes", 2),
                             "read", "exit", 7)
        recorder = self.attach(service.pid, env={"LTTNG_HOME": self.folder / "elsewhere"})
        step(service)
        os.kill(self.home.daemon_pid(), signal.SIGTERM)
        lttng.wait_until(lambda: not self.home.daemon_pid(), "the daemon to end")
        self.finish(recorder, None)
        step(service)
        self.assertEqual((kernels(self.trace), service.wait()), ({"seen": 1}, 7))
        self.assertIn("daemon died", notes(self.trace))


class Launched(RecordCase):
    def test_the_report_comes_after_the_duration_and_the_program_runs_on(self):
        process = self.start(HOST, "kernel", "seen", 1000, "say", "ready",
                             *turn("until-off", "kernel", "unseen", 1000), "read",
                             options=["--duration=2s"])
        self.assertIn("runs on untraced", read_until(process.stderr, "for the whole report"))
        self.assertEqual((self.sessions(), step(process)), (0, "done\n"))
        process.terminate()
        self.assertEqual((process.wait(), kernels(self.trace)), (-signal.SIGTERM, {"seen": 1}))

    def test_a_program_that_ends_sooner(self):
        self.record(HOST, "kernel", "seen", 1000, "exit", 3, options=["--duration=1h"], status=3)
        self.assertEqual(kernels(self.trace), {"seen": 1})


if __name__ == "__main__":
    bridge.require_bridge()
    harness.main()
