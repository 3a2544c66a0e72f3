"""`cutide report` as the tasks of a launcher: real Open MPI, and tasks started as srun does."""

import os
import shutil
import signal
import subprocess
import unittest

from clusters import MPIRUN, merged, one_pass, slow_import, write_cluster
from support.harness import CUTIDE, TestCase, cutide, main, run
from support.lttng import wait_until


class TaskCase(TestCase):
    def setUp(self):
        super().setUp()
        self.traces = self.folder / "my traces"
        self.hosts = write_cluster(self.traces, 11, hosts=5)

    def assertClean(self):
        self.assertEqual(list(self.folder.rglob(".cutide*")), [])


class Folder(TaskCase):
    def test_the_folder_of_other_tasks_is_not_read(self):
        expected = one_pass(self.traces)
        write_cluster(self.traces / ".cutide-tasks-0123", 12, hosts=7)
        self.assertEqual(one_pass(self.traces), expected)


@unittest.skipUnless(shutil.which("mpirun.openmpi"), "Open MPI is not installed")
class OpenMpi(TaskCase):
    def mpirun(self, tasks, *command, **options):
        return run(*MPIRUN, "-n", tasks, *command, cwd=self.folder, stdin=subprocess.DEVNULL, **options)

    def test_one_report_with_the_same_figures(self):
        cases = [(2, "--format=json"), (3, "--range=forward"), (7, "--format=csv"),
                 (2, "--format=html"), (2, "--to=9ms")]
        for tasks, option in cases:
            with self.subTest(tasks=tasks, option=option):
                self.mpirun(tasks, CUTIDE, "report", self.traces, option, "-o", "out")
                self.assertEqual((self.folder / "out").read_text(), one_pass(self.traces, option))
                self.assertClean()
        self.assertEqual(self.mpirun(3, CUTIDE, "report", self.traces, "--format=json").stdout,
                         one_pass(self.traces, "--format=json"))

    def test_text_that_is_piped_has_no_colours(self):
        done = self.mpirun(2, CUTIDE, "report", self.traces, env={"TERM": "xterm", "NO_COLOR": ""})
        self.assertEqual(done.stdout, one_pass(self.traces, "--format=text"))

    def test_the_same_command_twice_in_one_job(self):
        done = self.mpirun(3, "sh", "-c", '"$@" && "$@"', "sh", CUTIDE, "report", self.traces,
                           "--format=csv")
        self.assertEqual(done.stdout, 2 * one_pass(self.traces, "--format=csv"))
        self.assertClean()

    def test_each_task_with_a_trace_of_its_own(self):
        self.mpirun(5, "sh", "-c", '"$0" report --alone "$1/node$OMPI_COMM_WORLD_RANK" '
                    "--format summary -o $OMPI_COMM_WORLD_RANK.summary", CUTIDE, self.traces)
        self.assertEqual(merged(*self.folder.glob("*.summary")), one_pass(self.traces))

    def test_a_damaged_trace_fails_the_job(self):
        (self.hosts[3] / "stream").write_bytes(b"not a stream")
        done = self.mpirun(3, CUTIDE, "report", self.traces, status=1)
        self.assertEqual(done.stdout, "")
        self.assertIn("node3/stream is damaged", done.stderr)
        self.assertClean()


class Srun(TaskCase):
    """srun tells a task its place by these variables, and leaves the others alive if one dies."""

    def task(self, number, size, *arguments):
        process = subprocess.Popen(
            [CUTIDE, "report", *arguments], encoding="utf-8", stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            env={**os.environ, "SLURM_PROCID": str(number), "SLURM_STEP_NUM_TASKS": str(size),
                 "SLURM_JOB_ID": "4711", "SLURM_STEP_ID": "0"})
        self.addCleanup(process.communicate)
        self.addCleanup(process.kill)
        return process

    def test_only_the_first_prints(self):
        tasks = [self.task(number, 3, self.traces, "--jobs=2") for number in (2, 1, 0)]
        self.assertEqual([(*task.communicate(timeout=60), task.returncode) for task in tasks],
                         [("", "", 0), ("", "", 0), (one_pass(self.traces), "", 0)])
        self.assertClean()

    def test_tasks_that_do_not_meet_say_why(self):
        tasks = [self.task(number, 2, self.hosts[number], "--task-timeout=200ms")
                 for number in (0, 1)]
        for other, task in zip((1, 0), tasks):
            out, said = task.communicate(timeout=60)
            self.assertEqual((task.returncode, out), (1, ""))
            self.assertRegex(said, f"task {other} of 2 did not come.*same command.*--alone")
        self.assertClean()

    def working(self, *options):
        """Two tasks that have begun on traces that take long."""
        for number in range(2):
            slow_import(self.traces / f"{number}.json.gz", number)
        tasks = [self.task(number, 2, self.traces, *options) for number in (0, 1)]
        wait_until(lambda: list(self.traces.glob(".cutide-tasks-*/start-0")), "the tasks to meet")
        return tasks

    def test_a_cancelled_task_stops_the_others(self):
        first, second = self.working()
        second.send_signal(signal.SIGTERM)
        out, said = first.communicate(timeout=60)
        self.assertEqual((first.returncode, out), (1, ""))
        self.assertRegex(said, "another task has failed|cannot write")
        second.wait(60)
        self.assertClean()

    def test_nobody_waits_for_ever_for_a_killed_task(self):
        first, second = self.working("--task-timeout=5s")
        second.kill()
        out, said = first.communicate(timeout=100)
        self.assertEqual((first.returncode, out), (1, ""))
        self.assertIn("task 1 has given no sign of life", said)
        self.assertClean()

    def test_a_batch_script_a_shell_or_a_pod_is_not_a_task(self):
        for env in ({"SLURM_PROCID": "0", "SLURM_NTASKS": "4"}, {"RANK": "1", "WORLD_SIZE": "4"},
                    {"SLURM_PROCID": "0", "SLURM_STEP_NUM_TASKS": "4", "SLURM_PTY_PORT": "1"}):
            self.assertEqual(cutide("report", self.traces, "--task-timeout=1ms", env=env).stdout,
                             one_pass(self.traces))


if __name__ == "__main__":
    main()
