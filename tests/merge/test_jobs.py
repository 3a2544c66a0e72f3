"""`cutide report --jobs N` against one pass, and what it leaves behind."""

import contextlib
import os
import random
import shutil
import signal
import subprocess
from pathlib import Path

from clusters import Rank, one_pass, slow_import, write_cluster, write_host
from support import ctf
from support.harness import CUTIDE, SOURCE, TestCase, babeltrace2, cutide, main
from support.lttng import wait_until


def children(pid):
    with contextlib.suppress(OSError):
        return list(map(int, Path(f"/proc/{pid}/task/{pid}/children").read_text().split()))
    return []


class Jobs(TestCase):
    def setUp(self):
        super().setUp()
        self.traces, self.scratch = self.folder / "traces", self.folder / "tmp"
        self.scratch.mkdir()
        self.env = {"TMPDIR": str(self.scratch)}

    def check(self, *options, jobs=3):
        done = cutide("report", self.traces, f"--jobs={jobs}", *options, env=self.env)
        self.assertEqual(done.stdout, one_pass(self.traces, *options))
        self.assertEqual(list(self.scratch.iterdir()), [])
        return done.stdout

    def test_the_same_in_every_format_and_selection(self):
        write_cluster(self.traces, 11, hosts=5)
        for options in (["--format=text"], ["--format=csv", "--table=ranks"], ["--format=html"],
                        ["--range=forward"], ["--from=2ms", "--to=9ms"], ["--memory=1K"],
                        ["--to=9ms", f"--origin={10**18 + 10**9}"]):
            with self.subTest(options):
                self.check(*options)
        self.assertEqual(self.check("--format=json", jobs=64), babeltrace2(
            self.traces, "-c", "sink.cutide.report", "-p", 'format="json"').stdout)

    def test_traces_that_share_a_device_or_a_process_stay_together(self):
        rng = random.Random(4)
        # The first three share GPUs in a chain, and long traces are in two pieces.
        for number, gpus in enumerate([[0], [1], [0, 1], [2], [3], [4]], 1):
            rank = Rank(rng, number, "node", number, gpus)
            rank.loop(4, True)
            write_host(self.traces / str(number), rank.events[:200], f"container-{number}")
            if rank.events[200:]:
                write_host(self.traces / f"{number}-more", rank.events[200:], "elsewhere" * number)
        self.assertTrue(list(self.traces.glob("*-more")))
        for jobs in 2, 16:
            self.check("--format=json", jobs=jobs)

    def test_copies_of_an_import(self):
        self.traces.mkdir()
        for name in "abc":
            shutil.copy(SOURCE / "tests" / "import" / "pytorch-loop.json.gz", self.traces / name)
        self.assertEqual(self.check().count("holds the same trace"), 2)

    def test_a_name_that_only_another_host_defines(self):
        write_host(self.traces / "a", [ctf.kernel(1, 2, "gemm")], "a")
        write_host(self.traces / "b", [ctf.event("cutide:kernel", process=2, start_ns=1, end_ns=5,
                                                 name_id=ctf.name_id("gemm"))], "b")
        self.assertNotIn("not traced)", self.check("--format=json"))

    def test_without_a_temporary_folder(self):
        write_cluster(self.traces, 1)
        self.env = {"TMPDIR": str(self.folder / "missing")}
        self.check()

    def test_a_damaged_trace_is_named_once(self):
        traces = write_cluster(self.traces, 1, hosts=3)
        (traces[1] / "stream").write_bytes(b"not a stream")
        done = cutide("report", self.traces, "--jobs=2", "-o", self.folder / "out", env=self.env,
                      status=1)
        self.assertEqual(done.stderr, cutide("report", self.traces, "--jobs=1", status=1).stderr)
        self.assertCountEqual(self.folder.rglob("*.summary"), [])
        self.assertFalse((self.folder / "out").exists())

    def test_usage(self):
        write_cluster(self.traces, 1)
        for jobs in "0", "-1", "many", "9999":
            self.assertIn("--jobs takes a number",
                          cutide("report", self.traces, f"--jobs={jobs}", status=2).stderr)

    @contextlib.contextmanager
    def running(self):
        """Yields a report that has long to go, and its two jobs."""
        for number in range(3):
            slow_import(self.traces / f"{number}.json.gz", number)
        with subprocess.Popen([CUTIDE, "report", self.traces, "--jobs=2"], encoding="utf-8",
                              env={**os.environ, **self.env}, stdout=subprocess.PIPE,
                              stderr=subprocess.PIPE) as process:
            try:
                wait_until(lambda: len(children(process.pid)) == 2, "two jobs at once")
                yield process, children(process.pid)
            finally:
                process.kill()

    def test_a_signal_ends_the_jobs_and_leaves_nothing(self):
        for number in signal.SIGINT, signal.SIGTERM:
            with self.running() as (process, jobs):
                process.send_signal(number)
                self.assertEqual(process.communicate(timeout=60), ("", ""))
                self.assertEqual(process.returncode, -number)
                self.assertEqual([job for job in jobs if Path(f"/proc/{job}").exists()], [])
                self.assertEqual(list(self.scratch.iterdir()), [])

    def test_a_killed_job_gives_no_report(self):
        with self.running() as (process, jobs):
            os.kill(jobs[0], signal.SIGKILL)
            out, said = process.communicate(timeout=60)
            self.assertEqual((process.returncode, out), (1, ""))
            self.assertRegex(said, "ended by a signal.*--jobs")
            self.assertEqual(list(self.scratch.iterdir()), [])


if __name__ == "__main__":
    main()
