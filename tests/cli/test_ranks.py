"""`cutide record` under launchers: real Open MPI, and the variables of srun and torchrun."""

import os
import shutil
import signal
import socket
import sys
import time
import unittest

from support import bridge, harness, lttng
from support.recorder import (RecordCase, kernels, node_home, notes, read_until, slurm, step,
                              unshared)

HOST = bridge.DOUBLE_HOST
WORK = [HOST, "kernel", "work", 1000]
MPIRUN = ["mpirun", "--oversubscribe", "--mca", "oob_tcp_if_include", "lo", "--mca", "plm",
          "isolated"]


def ranks(trace):
    return [(process["rank"], process["host"]) for process in harness.report(trace)["processes"]]


def here(count):
    return [(str(rank), socket.gethostname()) for rank in range(count)]


@unittest.skipUnless(shutil.which("mpirun.openmpi"), "Open MPI is not installed")
class OpenMpi(RecordCase):
    def mpirun(self, count, *words, **settings):
        return self.home.run(*MPIRUN, "-n", count, *words, cwd=self.folder,
                             env={"HOME": self.home.path, "TMPDIR": self.home.path}, **settings)

    def test_ranks_share_a_new_folder_and_print_no_report(self):
        done = self.mpirun(3, harness.CUTIDE, "record", "--", *WORK)
        [folder] = self.folder.iterdir()
        self.assertEqual(done.stderr.splitlines(), ["cutide: when all ranks have ended, run:",
                                                    f"  cutide report {folder.name}"])
        self.assertEqual((ranks(folder), kernels(folder)), (here(3), {"work": 3}))
        self.assertTrue(harness.report(folder)["quality"]["complete"])

        again = self.mpirun(4, *self.words("echo", "ran", trace=folder), status=1)
        self.assertIn("overwrites nothing", again.stderr)
        self.assertEqual((again.stdout, ranks(folder)), ("", here(3)))

    def test_a_rank_that_dies_takes_the_job_down_and_the_trace_says_which(self):
        script = ('if [ $OMPI_COMM_WORLD_RANK = 0 ]; then "$@" flushes 2 say up sleep 60000 >up; '
                  'else until [ -s up ]; do sleep .1; done; exec "$@" flushes 2 raise 9; fi')
        done = self.mpirun(2, *self.words("sh", "-c", script, "sh", *WORK), status=None)
        self.assertEqual(done.returncode, 128 + signal.SIGKILL)
        lttng.wait_until(lambda: list(self.trace.rglob("notices")), "the last rank to finish")
        self.assertEqual(kernels(self.trace), {"work": 2})
        self.assertIn("(rank 1): The recorded program of rank 1, sh, died of SIGKILL",
                      notes(self.trace))

    def test_ranks_stream_to_one_relay(self):
        relay = lttng.Relay(self.home, self.trace)
        self.addCleanup(relay.close)
        self.mpirun(2, harness.CUTIDE, "record", "--url", relay.url, "--", *WORK)
        self.assertEqual((ranks(self.trace), kernels(self.trace)), (here(2), {"work": 2}))


class Srun(RecordCase):
    def test_the_session_lasts_until_the_last_rank_however_the_others_go(self):
        tasks = [self.start(HOST, "say", "ready", "read", *WORK[1:], "say", "done",
                            env=slurm(rank, 3)) for rank in range(3)]
        self.assertEqual(self.sessions(), 1)
        step(tasks[0])
        tasks[0].wait()
        tasks[1].kill()
        self.assertEqual((step(tasks[1]), tasks[1].stdout.read(), self.sessions()),
                         ("done\n", "", 1))
        step(tasks[2])
        self.assertEqual((tasks[2].wait(), tasks[2].stderr.read()), (0, ""))
        self.assertEqual((ranks(self.trace), kernels(self.trace)), (here(3), {"work": 3}))

    def test_the_last_rank_is_killed_while_it_ends_the_session(self):
        for delay_ms in range(0, 60, 15):
            self.trace = self.folder / str(delay_ms)
            last = self.start(HOST, "say", "ready", "read", "say", "done", options=["--snapshot"],
                              env=slurm(0, 2))
            self.record(*WORK, "exit", 3, options=["--snapshot"], env=slurm(1, 2), status=3)
            step(last)
            time.sleep(delay_ms / 1000)
            last.kill()
            lttng.wait_until(lambda: list(self.trace.rglob("notices")), "the guard to finish")
            self.assertEqual(self.sessions(), 0)
            self.assertIn("of rank 1, cuda-double-host, exited with status 3", notes(self.trace))

    def test_ranks_that_never_meet_and_the_default_folder(self):
        for rank in range(2):
            self.home.run(harness.CUTIDE, "record", *WORK, env=slurm(rank, 2), cwd=self.folder)
        self.assertEqual(ranks(self.folder / "cutide-cuda-double-host-job-77.0"), here(2))

    def test_another_job_or_the_same_rank_again_is_refused(self):
        self.record(*WORK, env=slurm(0, 2))
        for env in slurm(0, 2), slurm(1, 2, job=78), {}:
            self.assertIn("overwrites nothing", self.record(*WORK, env=env, status=1).stderr)

    def test_a_batch_script_or_a_single_task_is_no_rank(self):
        for name, env in [("batch", {"SLURM_PROCID": 0, "SLURM_NTASKS": 8}), ("one", slurm(0, 1)),
                          ("shell", {**slurm(0, 2), "SLURM_PTY_PORT": 1}),
                          ("by-hand", {"RANK": 0, "WORLD_SIZE": 2})]:
            self.trace = self.folder / name
            self.assertIn("nothing lost", self.record(*WORK, env=env).stderr.lower())

    def test_a_snapshot_is_taken_when_a_rank_fails(self):
        other = self.start(HOST, "say", "ready", "read", options=["--snapshot"], env=slurm(0, 2))
        read_until(other.stderr, "lttng snapshot record")
        self.record(*WORK, "exit", 3, options=["--snapshot"], env=slurm(1, 2), status=3)
        self.assertEqual(kernels(self.trace), {"work": 1})
        other.communicate("\n")
        self.assertEqual(kernels(self.trace), {"work": 1})
        self.assertIn("rank 1, cuda-double-host, exited with status 3", notes(self.trace))

    def test_hosts_that_share_a_home_have_a_daemon_each(self):
        homes = {host: lttng.Home() for host in ("node-a", "node-b")}
        shared = homes["node-a"].path
        for host, home in homes.items():
            self.addCleanup(home.close)
            home.path = node_home(shared, host)
        tasks = []
        for rank, host in enumerate(sorted([*homes] * 2)):
            enter = unshared("--uts", [sys.executable, "-c",
                                       f"import socket; socket.sethostname('{host}')"])
            if not enter:
                self.skipTest("cannot name a host")
            tasks.append(self.spawn(
                "env", "-u", "LTTNG_HOME", "taskset", "-c", min(os.sched_getaffinity(0)),
                *self.words(*WORK), under=enter,
                env={"HOME": shared, "TMPDIR": shared, **slurm(rank, 4)}))
        self.assertEqual([task.wait() for task in tasks], [0] * 4)
        self.assertEqual(ranks(self.trace),
                         [("0", "node-a"), ("1", "node-a"), ("2", "node-b"), ("3", "node-b")])
        self.assertEqual(ranks(self.trace / "node-b"), [("2", "node-b"), ("3", "node-b")])
        self.assertFalse((shared / ".lttng").exists())
        for home in homes.values():
            self.assertGreaterEqual(os.sched_getaffinity(home.daemon_pid()),
                                    os.sched_getaffinity(0))


class OtherLaunchers(RecordCase):
    def test_the_workers_of_torchrun_under_one_recording(self):
        done = self.record("sh", "-c", 'for n in 0 1; do RANK=$n WORLD_SIZE=2 "$@" & done; wait',
                           "sh", *WORK)
        self.assertIn("nothing lost", done.stderr.lower())
        self.assertEqual(ranks(self.trace), here(2))

    def test_a_recording_in_each_worker_of_torchrun_or_mpich(self):
        for names, job in [(("RANK", "WORLD_SIZE"), {"TORCHELASTIC_RUN_ID": "a"}),
                           (("PMI_RANK", "PMI_SIZE"), {})]:
            self.trace = self.folder / names[0]
            for rank in range(2):
                self.record(*WORK, env={**dict(zip(names, (rank, 2))), **job})
            self.assertEqual(ranks(self.trace), here(2))


if __name__ == "__main__":
    bridge.require_bridge()
    harness.main()
