"""What a trace lacks although LTTng counts no loss: work, processes and ranks."""

import os
import shutil
import socket

from support import bridge, harness, lttng
from support.recorder import RecordCase, kernels, notes, shortfall, slurm, step

HOST = bridge.DOUBLE_HOST
CLOSER = bridge.PROGRAMS / "cli" / "closer"
WORK = [HOST, "kernel", "work", 1000]
FIRST = '"$0" kernel first 1000; '
CPUS = sorted(os.sched_getaffinity(0))


class Case(RecordCase):
    def check_incomplete(self, pattern):
        """In the report that `record` saved, and in any later one."""
        saved = harness.parse_json((self.trace / "report.json").read_text(encoding="utf-8"))
        self.assertFalse(saved["quality"]["complete"])
        self.assertRegex(shortfall(self.trace), pattern)

    def check_complete(self):
        self.assertHas(harness.report(self.trace)["quality"], complete=True, verdict="nothing lost")


class Work(Case):
    def test_a_process_counts_what_it_wrote(self):
        self.record(HOST, *"graph 10 3 h2d 8 100 d2h 8 100".split())
        (end,) = lttng.events(self.trace, "cutide:process_end")
        self.assertEqual(end["work"], 32)
        self.assertEqual(bridge.ending(harness.report(self.trace))["lost_work"], 0)
        self.check_complete()

    def test_a_session_that_takes_only_the_work_proves_nothing(self):
        with self.home.session(self.trace, events=f"{bridge.GPU_LEVEL},cutide:name"):
            self.home.run(HOST, "graph", 10, 3, env=bridge.ENVIRONMENT)
        timeline = self.folder / "timeline"
        harness.cutide("timeline", self.trace, "-o", timeline)
        for trace in self.trace, timeline:
            self.assertRegex(shortfall(trace), r"(?s)work may be missing.*Enable all of `cutide\*`")

    def test_a_packet_that_has_gone_without_a_sign(self):
        with self.home.session(self.trace, events=f"cutide:process*,{bridge.GPU_LEVEL}",
                               channel=["--subbuf-size=16K", "--num-subbuf=64"]):
            self.home.run("taskset", "-c", CPUS[0], HOST, "graph", 2000, 1,
                          env={**bridge.ENVIRONMENT, "CUTIDE_RUN": 1})
        stream = max(self.trace.rglob("gpu_*[0-9]"), key=lambda path: path.stat().st_size)
        packets = lttng.packets(stream)
        del packets[len(packets) // 2]
        for number, packet in enumerate(packets):
            packet[64:72] = number.to_bytes(8, "little")
        stream.write_bytes(b"".join(packets))
        shutil.rmtree(stream.parent / "index")
        lost = 2000 - len(lttng.events(self.trace, "cutide:kernel"))
        self.assertGreater(lost, 0)
        self.assertIn(f"{lost} GPU operations lost", shortfall(self.trace))

    def test_the_session_is_stopped_for_a_while(self):
        process = self.start(HOST, *"""kernel a 1000 flushes 2 say ready read until-off
                                       kernel b 1000 say done read until-on
                                       kernel c 1000""".split())
        name = self.session_name()
        self.home.lttng("stop", name)
        step(process)
        self.home.lttng("start", name)
        process.communicate("\n")
        self.assertEqual(kernels(self.trace), {"a": 1, "c": 1})
        self.assertEqual(harness.report(self.trace)["quality"]["verdict"],
                         "nothing lost while tracing was on")

    def test_the_session_is_stopped_for_good(self):
        process = self.start("sh", "-c", FIRST + "echo ready; read -r line", HOST)
        self.home.lttng("stop", self.session_name())
        process.communicate("\n")
        self.check_incomplete("the session was stopped")

    def test_lttng_clear(self):
        for name, script in (("within", 'exec "$0" kernel a 1000 flushes 2 say ready read "$@"'),
                             ("between", FIRST + 'echo ready; read -r line; "$0" "$@"')):
            with self.subTest(name):
                self.trace = self.folder / name
                process = self.start("sh", "-c", script, *WORK)
                self.home.lttng("clear", self.session_name())
                process.communicate("\n")
                self.assertEqual(kernels(self.trace), {"work": 1})
                self.check_incomplete("lttng clear")

    def test_lttng_clear_in_the_users_own_session(self):
        with self.home.session(self.trace) as name:
            self.home.run(HOST, "kernel", "first", 1000, env=bridge.ENVIRONMENT)
            self.home.lttng("clear", name)
            self.home.run(*WORK, env=bridge.ENVIRONMENT)
        self.assertIn("lttng clear", shortfall(self.trace))

    def test_lttng_clear_of_a_ring(self):
        process = self.start(HOST, *"kernel a 1000 flushes 2 say ready read".split(), *WORK[1:],
                             options=["--snapshot"])
        self.home.lttng("clear", self.session_name())
        process.communicate("\n")
        self.assertEqual(kernels(self.trace), {"work": 1})
        self.check_incomplete("lttng clear")

    def test_a_ring_that_has_gone_round_or_been_written_was_not_cleared(self):
        for count in 1, 20000:
            with self.subTest(count):
                self.trace = self.folder / str(count)
                process = self.start(HOST, "graph", count, 1, "flushes", 2, "say", "ready", "read",
                                     *WORK[1:], options=["--snapshot", "--buffer-size=256K"])
                self.home.lttng("snapshot", "record", "--session", self.session_name())
                process.communicate("\n")
                self.assertNotIn("lttng clear", (self.trace / "report.txt").read_text())

    def test_lttng_clear_after_all_work(self):
        process = self.start("sh", "-c", FIRST + "echo ready; read -r line", HOST)
        self.home.lttng("clear", self.session_name())
        self.assertRegex(process.communicate("\n")[1], "used CUDA, but .* `lttng clear`")

    def test_a_rotation_loses_nothing(self):
        process = self.start(HOST, "kernel", "a", 1000, "say", "ready", "read", *WORK[1:])
        self.home.lttng("rotate", self.session_name())
        process.communicate("\n")
        self.assertEqual(kernels(self.trace), {"a": 1, "work": 1})
        self.check_complete()


class Children(Case):
    def test_many_short_ones_and_some_without_cuda(self):
        self.record("sh", "-c", 'for n in $(seq 20); do "$@" & env -i true; done; wait', "sh",
                    *WORK)
        self.assertEqual(kernels(self.trace), {"work": 20})
        self.assertEqual(notes(self.trace), "")
        self.check_complete()

    def test_one_with_another_home_or_none(self):
        self.home.run("env", "-u", "LTTNG_HOME", f"HOME={self.home.path}", *self.words(
            "sh", "-c", 'HOME=/ "$@"; env -u HOME "$@"', "sh", *WORK))
        self.assertEqual(kernels(self.trace), {"work": 2})
        self.check_complete()

    def test_one_that_cannot_reach_the_session(self):
        for name, under in (("socket", f"LTTNG_HOME={self.folder}"), ("run", "env -u CUTIDE_RUN"),
                            ("limit", "prlimit --nofile=12")):
            with self.subTest(name):
                self.trace = self.folder / name
                done = self.record("sh", "-c", FIRST + under + ' "$0" "$@"', *WORK)
                self.assertEqual(kernels(self.trace), {"first": 1})
                self.assertIn("used CUDA untraced", done.stderr)
                self.check_incomplete(r"cuda-double-host \(pid \d+\) used CUDA untraced")

    def test_one_under_env_i(self):
        self.record("sh", "-c", FIRST + 'sleep 3 | env -i "$1" thread pause', HOST, CLOSER)
        self.check_incomplete("used CUDA untraced, without cutide's variables")

    def test_one_with_the_bridge_that_cannot_announce_itself(self):
        for name, under, said in (("run", "-u CUTIDE_RUN", "used CUDA untraced"),
                                  ("socket", f"LTTNG_HOME={self.folder}", "the trace lacks"),
                                  ("traced", "", None)):
            with self.subTest(name):
                self.trace = self.folder / name
                self.record("sh", "-c", f'{FIRST} env -u CUTIDE_RECORDER {under} "$0" "$@"', *WORK,
                            "sleep", 2000)
                if said:
                    self.check_incomplete(rf"cuda-double-hos\w* \(pid \d+\) .*{said}")
                else:
                    self.assertEqual(kernels(self.trace), {"first": 1, "work": 1})
                    self.check_complete()

    def outlived(self, command):
        """The command runs on until the test ends."""
        script = FIRST + f'exec 3<&0; mkfifo up; {command} <&3 >up & read -r line <up'
        process = self.spawn(*self.words("sh", "-c", script, HOST), cwd=self.folder)
        self.assertEqual(process.wait(60), 0)

    def test_one_that_outlives_the_program(self):
        self.outlived('"$0" say up read')
        self.check_incomplete("used CUDA and outlived the program")

    def test_one_that_outlives_it_and_has_yet_to_use_cuda(self):
        self.outlived("(echo up; read -r line)")
        self.assertIn("Any later GPU work is not traced", notes(self.trace))
        self.check_complete()

    def test_anothers_process_is_none_of_ours(self):
        process = self.start(*WORK, "say", "ready", "read")
        other = self.spawn(CLOSER, "thread", "pause")
        other.stdout.readline()
        process.communicate("\n")
        self.check_complete()


class Ranks(Case):
    def job(self, *programs):
        for rank, program in enumerate(programs):
            if program:
                self.record(*program, env=slurm(rank, len(programs)), status=None)

    def test_one_that_never_ran(self):
        for missing in range(3):
            with self.subTest(missing):
                self.trace = self.folder / str(missing)
                self.job(*(None if rank == missing else WORK for rank in range(3)))
                self.assertIn(f"rank {missing} missing", shortfall(self.trace))

    def test_one_of_two_that_never_ran(self):
        self.job(WORK, None)
        self.assertIn("rank 1 missing", shortfall(self.trace))

    def test_one_that_failed_or_was_not_traced(self):
        for name, program in ("failed", ["false"]), ("untraced", ["env", "-uCUTIDE_RUN", *WORK]):
            with self.subTest(name):
                self.trace = self.folder / name
                self.job(WORK, program)
                self.assertIn("Rank 1 failed before using CUDA, or", shortfall(self.trace))

    def test_one_that_needs_no_gpu(self):
        self.job(WORK, ["true"], WORK)
        self.assertIn("Rank 1 ended without having used CUDA", notes(self.trace))
        self.check_complete()

    def test_one_without_a_gpu_does_not_excuse_another(self):
        self.job(WORK, ["true"], None, WORK)
        self.assertIn("2 missing", shortfall(self.trace))

    def test_a_host_that_was_not_copied(self):
        self.job(WORK, None)
        (registry,) = self.trace.glob(".job-*")
        (registry / "1" / "elsewhere").mkdir(parents=True)
        self.assertIn("Rank 1 recorded on a host whose trace is not", shortfall(self.trace))

    def test_a_hosts_folder_given_alone_is_what_was_asked_for(self):
        self.job(WORK, None)
        self.assertTrue(harness.report(self.trace / socket.gethostname())["quality"]["complete"])

    def test_hosts_with_disks_of_their_own(self):
        folders = [self.folder / "a", self.folder / "b"]
        for rank, folder in enumerate(folders):
            self.home.run(*self.words(*(WORK if rank else [HOST]), trace=folder),
                          env=slurm(rank, 2))
        self.assertTrue(harness.report(*folders)["quality"]["complete"])
        for folder in folders:
            harness.cutide("report", folder, "--format=summary", "-o", f"{folder}.summary")
        merged = harness.cutide("merge", "--format=json", *self.folder.glob("*.summary")).stdout
        self.assertNotIn("missing", harness.parse_json(merged)["quality"]["verdict"])


if __name__ == "__main__":
    bridge.require_bridge()
    harness.main()
