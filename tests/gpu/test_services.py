"""Programs that run on, on a real GPU: attach, duty cycle, snapshots, deaths, hangs and rivals."""

import importlib.util
import itertools
import os
import resource
import shutil
import sys
import tempfile
import time
import unittest
from pathlib import Path

from support import bridge, harness, lttng
from support.bridge import GPU_LEVEL

MS = 10**6
# For the bridge to notice a change of session and load CUPTI, and for its next flushes.
ATTACH_S, FLUSH_S = 1.5, 0.4


class Case(harness.TestCase):
    def setUp(self):
        super().setUp()
        self.daemon = lttng.shared_daemon()
        self.trace = self.folder / "trace"

    def tearDown(self):
        if "CUTIDE_TEST_KEEP" in os.environ:
            shutil.copytree(self.folder, Path(os.environ["CUTIDE_TEST_KEEP"], self.id()))

    def start_many(self, count, env=None):
        services = [bridge.Program(self, self.daemon, bridge.PROGRAMS / "service", env=env)
                    for _ in range(count)]
        self.assertEqual({service.listen() for service in services}, {"cudaSuccess"})
        return services

    def start(self, env=None):
        return self.start_many(1, env)[0]

    def do(self, service, *commands):
        for command in commands:
            self.assertEqual(service.ask(command), "cudaSuccess", command)

    def report(self, trace=None, complete=True):
        report = harness.report(trace or self.trace)
        self.assertEqual(report["quality"]["complete"], complete, report["quality"])
        self.assertEqual(report["quality"]["lost_events"], 0)
        return report

    def kernels(self, report):
        (device,) = report["devices"]
        self.assertTrue(device["name"] and device["uuid"])
        return {row["short_name"]: row["count"] for row in device["kernel_names"]}

    def snapshot(self, session, name):
        self.daemon.lttng("snapshot", "record", f"--session={session}", f"--name={name}")
        (folder,) = self.trace.glob(f"{name}-*")
        return folder


class Attach(Case):
    def test_sessions_come_and_go(self):
        service = self.start()
        self.do(service, "ticks 10")
        self.assertNotIn("libcupti", Path(f"/proc/{service.process.pid}/maps").read_text())
        for count in (100, 200, 300):
            with self.daemon.session(self.folder / str(count)):
                time.sleep(ATTACH_S)
                self.do(service, f"ticks {count}")
                time.sleep(FLUSH_S)
            self.do(service, "busy 300")
            report = self.report(self.folder / str(count))
            self.assertEqual(self.kernels(report), {"tick": count})
            self.assertHas(report["quality"], without_call=0, before_call=0)
            self.assertEqual([s["kind"] for s in report["devices"][0]["streams"]], ["non_blocking"])
        self.assertEqual(service.end(), (0, ""))

    def end_a_session_inside_calls(self, events, from_the_start):
        """Returns services that were each inside another kind of call as it ended."""
        scripts = [["busy 1600"], *(["linger 1600", call] for call in
                                    ("copy", "queue", "free", "load"))]
        services = [] if from_the_start else self.start_many(len(scripts))
        with self.daemon.session(tempfile.mkdtemp(dir=self.folder), events):
            services = services or self.start_many(len(scripts))
            time.sleep(FLUSH_S if from_the_start else ATTACH_S)
            for service, script in zip(services, scripts):
                service.tell("\n".join(script))
            time.sleep(FLUSH_S)
        for service, script in zip(services, scripts):
            self.assertEqual({service.listen() for _ in script}, {"cudaSuccess"})
        return services

    def test_all_is_traced_after_a_session_that_ended_inside_a_call(self):
        for first, from_the_start in itertools.product(("cutide*", GPU_LEVEL), (True, False)):
            with self.subTest(first=first, from_the_start=from_the_start):
                services = self.end_a_session_inside_calls(first, from_the_start)
                trace = tempfile.mkdtemp(dir=self.folder)
                with self.daemon.session(trace):
                    time.sleep(2 * FLUSH_S)
                    began_ns = time.monotonic_ns()
                    for service in services:
                        service.tell("ticks 50\nfree")
                    self.assertEqual({service.end() for service in services}, {(0, "")})
                events = lttng.events(trace)
                for name, each in ("kernel", 50), ("allocation", 2), ("sync", 2):
                    # What a lingering kernel held back may arrive as well.
                    ids = {(event["process"], event["correlation"])
                           for event in bridge.select(events, f"cutide:{name}")
                           if (event.get("time_ns") or event["start_ns"]) > began_ns}
                    self.assertEqual(len(ids), each * len(services), name)

    def test_stop_and_start_while_it_launches(self):
        service = self.start()
        with self.daemon.session(self.trace) as session:
            service.tell("busy 4000")
            for command in ("stop", "start"):
                time.sleep(1.2)
                self.daemon.lttng(command, session)
            self.assertEqual(service.end(), (0, ""))
        report = harness.report(self.trace)
        self.assertEqual(bridge.ending(report)["windows"], 2)
        self.assertGreater(report["devices"][0]["untraced_ns"], 1000 * MS)
        self.assertLess(report["devices"][0]["longest_gaps"][0]["duration_ns"], 500 * MS)


class DutyCycle(Case):
    def test_the_report_covers_the_windows(self):
        with self.daemon.session(self.trace):
            service = self.start({"CUTIDE_DUTY_CYCLE": "100ms/500ms"})
            self.do(service, "busy 4000")
            self.assertEqual(service.end(), (0, ""))
        report = harness.report(self.trace)
        self.assertHas(report["quality"], lost_events=0, before_call=0)
        # A launch under way as a window opens or closes may lack its call.
        self.assertLess(report["quality"]["without_call"], 12)
        self.assertIn(bridge.ending(report)["windows"], range(6, 13))
        (device,) = report["devices"]
        self.assertLess(device["span_ns"], 1000 * MS)
        self.assertGreater(device["untraced_ns"], 2000 * MS)
        self.assertGreater(device["busy_ns"], device["idle_ns"])

    def test_switching_often_under_a_flood_of_launches_harms_nothing(self):
        for events in "cutide*", f"{GPU_LEVEL},cutide:name,cutide:device,cutide:notice":
            self.trace = Path(tempfile.mkdtemp(dir=self.folder))
            with self.subTest(events), \
                    self.daemon.session(self.trace, events, create=["--snapshot"]) as session:
                service = self.start({"CUTIDE_DUTY_CYCLE": "20ms/40ms"})
                self.do(service, "ticks 500000")
                self.assertEqual(service.end(), (0, ""))
                report = harness.report(self.snapshot(session, "end"))
                self.assertEqual(list(self.kernels(report)), ["tick"])
                self.assertNotIn("the id of one call", " ".join(report["quality"]["notes"]))

    def test_windows_that_open_while_cuda_starts_harm_nothing(self):
        with self.daemon.session(self.trace):
            for _ in range(3):
                services = [bridge.Program(self, self.daemon, bridge.PROGRAMS / "service",
                                           env={"CUTIDE_DUTY_CYCLE": f"30ms/{period_ms}ms"})
                            for period_ms in range(100, 300, 50)]
                for service in services:
                    service.tell("busy 50")
                self.assertEqual({service.end() for service in services}, {(0, "")})


@unittest.skipUnless((bridge.PROGRAMS / "stepper").exists(), "it single-steps on x86-64 only")
class Races(Case):
    def test_flushes_and_windows_harm_no_thread_that_lingers_inside_cupti(self):
        with self.daemon.session(self.trace):
            steppers = [bridge.Program(self, self.daemon, bridge.PROGRAMS / "stepper",
                                       env={"CUTIDE_DUTY_CYCLE": cycle})
                        for cycle in 4 * ("", "70ms/150ms")]
            for stepper in steppers:
                stepper.tell(5 * "\n")
            self.assertEqual({stepper.end() for stepper in steppers}, {(0, "")})
        launches = bridge.select(lttng.events(self.trace), "cutide:kernel")
        self.assertGreaterEqual(len({kernel["process"] for kernel in launches}), 4)


class Snapshots(Case):
    def test_a_snapshot_of_a_flood_stands_alone(self):
        with self.daemon.session(self.trace, create=["--snapshot"],
                                 channel=("--subbuf-size=256K", "--num-subbuf=4")) as session:
            service = self.start()
            self.do(service, "ticks 300000")
            report = harness.report(self.snapshot(session, "flood"))
        self.assertIn(self.kernels(report)["tick"], range(1000, 300000))
        self.assertEqual([s["kind"] for s in report["devices"][0]["streams"]], ["non_blocking"])

    def test_a_long_kernel_is_named_while_it_runs_and_keeps_its_time(self):
        with self.daemon.session(self.trace, create=["--snapshot"]) as session:
            service = self.start()
            self.do(service, "ticks 7", "linger 3000", "ticks 500")
            time.sleep(1.5)
            during = self.snapshot(session, "during")
            self.do(service, "wait")
            self.assertEqual(service.end(), (0, ""))
            after = self.report(self.snapshot(session, "after"))
        (process,) = harness.report(during)["processes"]
        self.assertEqual([kernel["name"] for kernel in process["unfinished"]],
                         ["linger(unsigned long long)"])
        self.assertEqual(self.kernels(after), {"linger": 1, "tick": 507})
        self.assertEqual(after["processes"][0]["unfinished"], [])
        self.assertAlmostEqual(after["devices"][0]["kernel_names"][0]["total_ns"], 3000 * MS,
                               delta=60 * MS)


class Deaths(Case):
    def test_sigkill_loses_at_most_200_ms_of_a_busy_gpu(self):
        with self.daemon.session(self.trace):
            service = self.start()
            service.tell("busy 5000")
            time.sleep(1.5)
            killed_ns = time.monotonic_ns()
            service.kill()
        self.assertHas(bridge.ending(self.report(complete=False)), how="cut-off")
        events = lttng.events(self.trace)
        self.assertEqual(bridge.late_work(events), [])
        lost_ns = killed_ns - max(e["end_ns"] for e in bridge.select(events, "cutide:kernel"))
        print(f"the last {lost_ns / MS:.0f} ms are missing", file=sys.stderr)
        self.assertLess(lost_ns, 200 * MS)

    def test_a_crash_loses_nothing(self):
        with self.daemon.session(self.trace):
            service = self.start()
            self.do(service, "ticks 5", "reset", "ticks 6")
            service.tell("crash")
            self.assertEqual(service.end(), (-11, ""))
        report = self.report(complete=False)
        self.assertHas(bridge.ending(report), how="signal", signal=11, device_resets=1, windows=1)
        self.assertEqual(self.kernels(report), {"tick": 11})

    def test_a_failed_kernel_is_named(self):
        with self.daemon.session(self.trace):
            service = self.start()
            self.do(service, "ticks 5")
            self.assertEqual(service.ask("fail"), "cudaErrorAssert")
            self.assertEqual(service.end()[0], 0)
        self.assertHas(bridge.ending(harness.report(self.trace)), how="exit", gpu_error=710,
                       suspect="refuse(bool)")


class Sharing(Case):
    def test_two_processes_on_one_gpu(self):
        with self.daemon.session(self.trace):
            services = [self.start({"RANK": rank}) for rank in (0, 1)]
            for service, count in zip(services, (3000, 4000)):
                service.tell(f"ticks {count}\nbusy 300")
            self.assertEqual({service.end() for service in services}, {(0, "")})
        report = self.report()
        self.assertEqual(self.kernels(report)["tick"], 7000)
        self.assertEqual([p["label"] for p in report["processes"]],
                         ["service (rank 0)", "service (rank 1)"])
        self.assertHas(report["quality"], without_call=0)
        self.assertHas(report["devices"][0], untraced_ns=0)


@unittest.skipUnless(importlib.util.find_spec("torch"), "PyTorch is not installed")
class Profiler(Case):
    ALL = "200 200"

    def start_pytorch(self):
        program = bridge.Program(self, self.daemon, sys.executable,
                                 Path(__file__).with_name("profiled.py"),
                                 env={"HOME": self.folder, "USER": "test"})
        self.assertEqual(program.listen(), "ready")
        return program

    def trace_a_run(self, program):
        with self.daemon.session(self.trace):
            time.sleep(ATTACH_S)
            program.ask("run")
            time.sleep(FLUSH_S)
        time.sleep(FLUSH_S)
        return harness.report(self.trace)

    def test_it_works_with_no_session_and_is_not_disturbed_by_a_later_one(self):
        program = self.start_pytorch()
        self.assertEqual(program.ask("profile"), self.ALL)
        report = self.trace_a_run(program)
        # Whether the profiler lets go of CUPTI depends on PyTorch's version and settings.
        self.assertEqual([device["kernels"] for device in report["devices"]],
                         [100] if report["quality"]["complete"] else [])
        self.assertEqual(program.ask("profile"), self.ALL)

    def test_it_works_after_a_session(self):
        program = self.start_pytorch()
        report = self.trace_a_run(program)
        self.assertHas(report["quality"], complete=True, without_call=0)
        self.assertHas(*report["devices"], kernels=100)
        self.assertEqual(program.ask("profile"), self.ALL)

    def test_a_late_start_gets_the_calls_of_runtime_and_driver(self):
        program = self.start_pytorch()
        with self.daemon.session(self.trace):
            time.sleep(ATTACH_S)
            program.ask("multiply")
            time.sleep(FLUSH_S)
        self.assertHas(self.report()["quality"], without_call=0)
        calls = bridge.select(lttng.events(self.trace), "cutide:call")
        self.assertEqual({call["name"].startswith("cuda") for call in calls}, {True, False})

    def test_it_wins_during_a_session(self):
        with self.daemon.session(self.trace):
            program = self.start_pytorch()
            time.sleep(FLUSH_S)
            self.assertEqual(program.ask("profile"), self.ALL)
            status, errors = program.end()
        self.assertEqual((status, errors.count("cutide: warning")), (0, 1), errors)
        self.assertIn("another tool", " ".join(self.report(complete=False)["quality"]["notes"]))

    def test_it_wins_during_a_late_session_without_calls(self):
        program = self.start_pytorch()
        with self.daemon.session(self.trace, f"{GPU_LEVEL},cutide:notice"):
            time.sleep(ATTACH_S)
            self.assertEqual(program.ask("profile"), self.ALL)
            self.assertEqual(program.end()[0], 0)
        self.assertIn("another tool", " ".join(self.report(complete=False)["quality"]["notes"]))


if __name__ == "__main__":
    bridge.require_gpu()
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    harness.main()
