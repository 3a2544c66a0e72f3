"""Folders of files: the cycles of one process, copies, and files that cannot be read."""

import gzip
import json
import shutil

from fixtures import annotation, call, kernel, kineto, nsys, work
from jobs import Job, findings, stragglers
from support.harness import TestCase, cutide, main, report

US = 1000
LFS_POINTER = b"version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 12\n"


def notes(found):
    return " ".join(found["quality"]["notes"])


class Cycles(TestCase):
    def cycle(self, name, start, step=0, correlation=1, pid=7, **header):
        return kineto(self.folder / name,
                      [annotation(f"ProfilerStep#{step}", start, 100, pid=pid, tid=pid),
                       call(start, 1, correlation, pid=pid, tid=pid),
                       kernel(start + 10, 50, correlation=correlation)], **header)

    def test_two_ranks_of_two_cycles(self):
        for cycle in 0, 1:
            job = Job(2, 1000 + 100_000 * cycle)
            job.steps(range(5 * cycle, 5 * cycle + 3), lambda _: [300, 800])
            job.write(self.folder / "job", f".{cycle}")
        found = report(self.folder / "job", "--jobs=1")
        self.assertTrue(found == report(self.folder / "job", "--jobs=4"))
        self.assertEqual([(p["step_summary"]["count"], p["ending"]["windows"])
                          for p in found["processes"]], [(6, 2)] * 2)
        for device in found["devices"]:
            self.assertHas(device, span_ns=5400 * US, idle_ns=0, untraced_ns=97_300 * US)
        self.assertEqual((len(found["devices"]), stragglers(found)), (2, [1]))
        self.assertIn("by 500 µs a step in all 6 steps", findings(found)["straggler"])
        self.assertTrue(found["quality"]["complete"])

    def test_each_has_its_own_base_and_ids_whatever_its_name(self):
        self.cycle("c", 1000, baseTimeNanoseconds=10**9)
        self.cycle("b", 1000, step=5, baseTimeNanoseconds=2 * 10**9)
        self.cycle("a", 1000, step=9, baseTimeNanoseconds=3 * 10**9)
        process, = report(self.folder)["processes"]
        self.assertEqual([(step["name"], step["start_ns"], step["gpu_ns"])
                          for step in process["steps"]],
                         [(f"ProfilerStep#{step}", n * 10**9 - 10 * US, 50 * US)
                          for n, step in enumerate([0, 5, 9])])
        self.assertHas(process["wall"], wall_ns=300 * US)

    def test_what_is_another_process(self):
        later = {"start": 5000, "step": 5}
        cases = [("a new profiler", {"start": 5000, "correlation": 9}, 1),
                 ("a new run with the same pid", {"start": 5000}, 2),
                 ("at the same time", {"start": 1050, "step": 5}, 2),
                 ("another pid", {**later, "pid": 8}, 2),
                 ("another host", {**later, "host_name": "other"}, 2),
                 ("another rank", {**later, "distributedInfo": {"rank": 1}}, 2)]
        self.cycle("a", 1000)
        for name, second, processes in cases:
            with self.subTest(name):
                self.cycle("b", **second)
                self.assertEqual(len(report(self.folder)["processes"]), processes)

    def test_a_timeline_keeps_them_one(self):
        files = self.cycle("a", 1000), self.cycle("b", 5000, step=5)
        cutide("timeline", *files, "-o", self.folder / "timeline")
        self.assertTrue(report(self.folder / "timeline") == report(*files))

    def test_summaries_of_single_cycles_are_refused(self):
        for path in self.cycle("a", 1000), self.cycle("b", 5000, step=5):
            cutide("report", path, "--format=summary", "-o", f"{path}.summary")
        self.assertIn("make one summary of the traces of both",
                      cutide("merge", *self.folder.glob("*.summary"), status=1).stderr)


class Copies(TestCase):
    def test_a_copy_counts_once_however_it_is_packed(self):
        folder = Job(2).steps(range(40), lambda _: [300, 800]).write(self.folder / "job")
        alone = report(folder)
        text = (folder / "rank1.json").read_text()
        (folder / "rank1.json.gz").write_bytes(gzip.compress(text.encode()))
        (folder / "flat.json").write_text(json.dumps(json.loads(text), sort_keys=True))
        shutil.copytree(folder, folder / "backup")
        for jobs in "--jobs=1", "--jobs=3":
            with self.subTest(jobs):
                found = report(folder, jobs)
                self.assertTrue(found["devices"] == alone["devices"])
                self.assertEqual(found["ranks"], alone["ranks"])
                self.assertIn("rank1.json.gz holds the same trace", notes(found))
                self.assertTrue(found["quality"]["complete"])

    def test_files_that_only_start_alike_both_count(self):
        entries = [kernel(10 * n + 1, 5) for n in range(200)]
        kineto(self.folder / "a", entries)
        kineto(self.folder / "b", entries[:-1] + [kernel(1991, 6)])
        self.assertEqual(sorted(device["compute_ns"] for device in report(self.folder)["devices"]),
                         [1000 * US, 1001 * US])

    def test_an_export_and_its_copy(self):
        shutil.copy(nsys(self.folder / "a", KERNEL=[work(1, 9), work(1, 9, pid=5, deviceId=1)]),
                    self.folder / "b")
        self.assertEqual([device["kernels"] for device in report(self.folder)["devices"]], [1, 1])


class Unread(TestCase):
    def setUp(self):
        super().setUp()
        self.job = Job(2).steps(range(3), lambda _: [300, 800]).write(self.folder / "job")
        self.rank1 = self.job / "rank1.json"

    def check(self, words):
        found = report(self.job)
        self.assertEqual(found["quality"]["verdict"], "INCOMPLETE: rank 1 missing")
        self.assertIn(f"rank1.json {words}", notes(found))
        self.assertEqual(findings(found).keys() & {"straggler", "no-straggler"}, set())

    def test_each_way_to_lose_a_rank(self):
        cases = [(b"", "is empty"), (bytes(4096), "starts with zeroes"),
                 (LFS_POINTER, "is only a Git LFS pointer"), (b'{"schemaVersion": 1, "dev',
                                                              "is cut off"),
                 (b"<html>Not Found</html>", "is neither JSON nor SQLite"), (b"\n", "is neither")]
        for content, words in cases:
            with self.subTest(words):
                self.rank1.write_bytes(content)
                self.check(words)
        self.rank1.unlink()
        self.rank1.symlink_to("nowhere")
        self.check("is a link to nothing")

    def test_every_such_file_is_named(self):
        for name in "more.json.gz", "more.sqlite":
            (self.job / name).write_bytes(LFS_POINTER)
        found = report(self.job)
        self.assertFalse(found["quality"]["complete"])
        self.assertRegex(notes(found), "more.json.gz .* more.sqlite ")
        self.assertIn("git lfs pull", cutide("report", self.job / "more.sqlite", status=1).stderr)

    def test_other_files_lose_nothing(self):
        (self.job / "config.json").write_text('{"layers": 12}\n')
        (self.job / "log.json").write_text('{"loss": 1}\n{"loss": 2}\n' * 100)
        (self.job / "latest").symlink_to("nowhere")
        self.assertEqual(report(self.job)["quality"]["verdict"], "nothing lost")


if __name__ == "__main__":
    main()
