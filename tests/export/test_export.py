"""`cutide export`: its rows on traces worked out by hand, and its unions against the report's."""

import contextlib
import lzma
import os
import re
import resource
import signal
import sqlite3
import unittest

from support import ctf, harness
from support.ctf import call, copy, kernel, memset, whole_range
from support.reports import ReportCase

PUBLIC = harness.SOURCE.parent / "shared" / "traces"
QUERIES = re.findall(r"```sql\n(.*?)```",
                     (harness.SOURCE / "docs" / "export.md").read_text(encoding="utf-8"), re.S)
GEMM = "void blas::gemm<float>(float*, int)"


def step(number, start):
    """A copy of 100 ns a step more, two kernels that overlap, and a wait."""
    first = 10 * number
    return [
        whole_range(f"ProfilerStep#{number}", start, start + 1000, "step"),
        call("cudaMemcpyAsync", start + 10, start + 20, first),
        copy(start + 100, start + 100 + 100 * number, correlation=first, bytes=4000 * number),
        whole_range("aten::mm", start + 30, start + 60, "operator"),
        call("cudaLaunchKernel", start + 40, start + 50, first + 1),
        kernel(start + 500, start + 700, GEMM, correlation=first + 1, grid_x=7),
        call("cudaLaunchKernel", start + 70, start + 80, first + 2, thread=2),
        kernel(start + 600, start + 750, "relu", stream=2, correlation=first + 2),
        call("cudaDeviceSynchronize", start + 90, start + 790, first + 3)]


STEPS = step(1, 1000) + step(2, 2000) + step(3, 3000)


class Case(ReportCase):
    def export(self, *arguments):
        path = self.folder / f"{len(os.listdir(self.folder))}.sqlite"
        harness.cutide("export", *arguments, "-o", path)
        database = sqlite3.connect(path)
        self.addCleanup(database.close)
        return lambda sql: database.execute(sql).fetchall()


class Rows(Case):
    def test_detected_steps_with_calls_and_without(self):
        starts = range(1000, 1_201_000, 1000)
        calls = [each for n, start in enumerate(starts) for each in (
            call("cudaLaunchKernel", start, start + 5, 2 * n + 1),
            call("cudaDeviceSynchronize", start + 20, start + 500, 2 * n + 2))]
        kernels = [kernel(start + 10, start + 490, correlation=2 * n + 1)
                   for n, start in enumerate(starts)]
        for events in kernels, calls + kernels:
            query = self.export(self.trace(events))
            self.assertEqual(query("SELECT step FROM work ORDER BY start_ns"),
                             [(n,) for n in range(1, 1201)])

    def test_names_are_only_data(self):
        name = """x'); DROP TABLE kernels; -- "%s" \\ é"""
        query = self.export(self.trace([
            ctf.event("cutide:process", program=name), whole_range(name, 10, 90),
            call(name, 20, 30, 1), kernel(40, 50, name, correlation=1)]))
        self.assertEqual(
            query("SELECT k.name, call, range, program FROM work, kernels k, processes"),
            [(name,) * 4])

    def test_the_queries_of_the_manual(self):
        query = self.export(self.trace(STEPS[::-1]))
        copied = "h2d, pinned to device"
        self.assertEqual([query(sql) for sql in QUERIES[:3]], [
            [(copied, 4000 * n, 100 * n, 40, "cudaMemcpyAsync", n, f"ProfilerStep#{n}")
             for n in (3, 2, 1)],
            [("gemm<float>", "aten::mm", 3, 600)] +
            [("relu", f"ProfilerStep#{n}", 1, 150) for n in (1, 2, 3)],
            [(0, n, 2, 4000 * n) for n in (1, 2, 3)]])
        self.assertCountEqual(query(QUERIES[3]), [
            ("cudaDeviceSynchronize", f"ProfilerStep#{n}", 1, 700) for n in (1, 2, 3)])
        self.assertEqual([query(sql) for sql in QUERIES[4:]], [[(0, 750)]])

    def test_times_names_and_calls(self):
        query = self.export(self.trace(STEPS, clock_offset_ns=10**18))
        self.assertEqual(query("SELECT origin_ns FROM info"), [(10**18 + 1100,)])
        self.assertEqual(
            query("SELECT k.name, k.start_ns, k.end_ns, grid_x, c.start_ns, path FROM kernels k "
                  "JOIN calls c ON c.id = call_id JOIN scopes s ON s.id = k.scope LIMIT 1"),
            [(GEMM, 400, 600, 7, -60, "ProfilerStep#1 > aten::mm")])
        self.assertEqual(query("SELECT start_ns, end_ns FROM gaps LIMIT 2"),
                         [(100, 400), (650, 1000)])

    def test_an_id_that_is_used_again_leads_to_the_right_call(self):
        query = self.export(self.trace([
            call("cudaGraphLaunch", 10, 20, 5), kernel(30, 40, "a", correlation=5),
            kernel(40, 50, "b", correlation=5), call("cudaMemsetAsync", 900, 910, 5),
            memset(905, 930, correlation=5), call("cuLaunchKernel", 10, 20, 5, process=2),
            kernel(5, 60, "c", correlation=5, process=2), kernel(70, 80, "d", correlation=6)]))
        self.assertEqual(query("SELECT name, call FROM work ORDER BY name"), [
            ("a", "cudaGraphLaunch"), ("b", "cudaGraphLaunch"), ("c", "cuLaunchKernel"),
            ("d", None), ("memset", "cudaMemsetAsync")])

    def test_each_loop_that_polls_is_a_call_of_its_own(self):
        events = []
        for first, start in (1, 10**6), (101, 10**7):
            events += [call("cudaLaunchKernel", start, start + 10, first),
                       kernel(start + 20, start + 1_995_000, correlation=first)]
            events += [call("cudaEventQuery", start + n * 100_000, start + n * 100_000 + 10,
                            first + n) for n in range(1, 21)]
        self.assertEqual(self.export(self.trace(events))(
            "SELECT name, count(DISTINCT id) FROM host_calls WHERE blocking"),
            [("cudaEventQuery loop", 2)])

    def test_what_is_missing_is_null_and_noted(self):
        trace = self.trace([kernel(0, 0, "untimed"), ctf.discarded(7), copy(10, 20, bytes=0)])
        query = self.export(trace)
        self.assertEqual(query("SELECT start_ns, end_ns FROM kernels"), [(None, None)])
        self.assertEqual(query("SELECT bytes, call_id, direction FROM copies"),
                         [(None, None, "h2d")])
        self.assertEqual(query("SELECT complete, lost_events FROM quality"), [(0, 7)])
        notes = harness.report(trace)["quality"]["notes"]
        self.assertTrue(notes)
        self.assertEqual([text for text, in query("SELECT text FROM notes")], notes)

    def test_more_steps_than_a_report_lists(self):
        query = self.export(self.trace([event for n in range(1, 1301) for event in (
            whole_range(f"batch {n}", 100 * n, 100 * n + 90),
            call("cudaLaunchKernel", 100 * n + 10, 100 * n + 20, n),
            kernel(100 * n + 150, 100 * n + 160, correlation=n))]))
        self.assertEqual(query("SELECT step FROM work"), [(n,) for n in range(1, 1301)])

    def test_stock_babeltrace2_with_a_parameter(self):
        path = self.folder / "file:a?b.sqlite"
        harness.babeltrace2(self.trace(STEPS), "-c", "sink.cutide.sqlite", "-p",
                            f'output="{path.name}",communication="relu"', cwd=self.folder)
        with contextlib.closing(sqlite3.connect(path)) as database:
            self.assertEqual(database.execute(
                "SELECT name FROM work WHERE type = 'communication'").fetchall(), [("relu",)] * 3)


class Failures(Case):
    def test_no_file_is_replaced(self):
        (self.folder / "mine").write_text("mine")
        (self.folder / "link").symlink_to("absent")
        trace = harness.TRACES / "pipeline"
        for name in "mine", "link":
            done = harness.cutide("export", trace, "-o", name, cwd=self.folder, status=1)
            self.assertIn("exists already", done.stderr)
            harness.babeltrace2(trace, "-c", "sink.cutide.sqlite", "-p", f'output="{name}"',
                                cwd=self.folder, status=1)
        self.assertEqual(sorted(os.listdir(self.folder)), ["link", "mine"])
        self.assertEqual((self.folder / "mine").read_text(), "mine")
        self.assertIn("with -o", harness.cutide("export", trace, status=2).stderr)

    def test_a_full_disk_leaves_nothing(self):
        for limit in 1000, 500_000:
            def confine():
                signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
                resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit))
            done = harness.cutide("export", harness.TRACES / "pytorch-loop", "-o", "out",
                                  cwd=self.folder, status=1, preexec_fn=confine)
            self.assertIn("cannot write to out", done.stderr)
            self.assertEqual(os.listdir(self.folder), [])


class Unions(Case):
    def check(self, *paths):
        report, query = harness.report(*paths), self.export(*paths)
        compute, comm = "kernels WHERE NOT communication", "kernels WHERE communication"

        def union(*sources):
            rows = " UNION ALL ".join(f"SELECT device, start_ns, end_ns FROM {source}"
                                      for source in sources)
            found = dict(query(QUERIES[4].replace(compute, f"({rows})")))
            return [found.get(index) or 0 for index in range(len(report["devices"]))]

        def shared(source):
            return [a + b - either for a, b, either in
                    zip(union(source), union(compute), union(source, compute))]

        def gaps(value, condition):
            found = dict(query(f"SELECT device, sum({value}) FROM gaps WHERE {condition} "
                               "GROUP BY 1"))
            return [found.get(index, 0) for index in range(len(report["devices"]))]

        for key, values in dict(
                busy_ns=union("kernels", "copies", "memsets", "pulls"), compute_ns=union(compute),
                comm_ns=union(comm), copy_ns=union("copies"), copy_hidden_ns=shared("copies"),
                comm_hidden_ns=shared(comm), idle_ns=gaps("duration_ns", "traced"),
                untraced_ns=gaps("duration_ns", "NOT traced"),
                unaccounted_ns=gaps("unaccounted_ns", "traced")).items():
            self.assertEqual(values, [device[key] or 0 for device in report["devices"]], key)

        counted = {row[:2]: row[2] for row in query(
            "SELECT process, step, count(*) FROM work WHERE type IN ('kernel', 'communication') "
            "GROUP BY 1, 2")}
        for index, process in enumerate(report["processes"]):
            for row in process["steps"]:
                self.assertEqual(counted.get((index, row["number"]), 0), row["kernels"] or 0)
        self.assertEqual(query("SELECT count(*) FROM work WHERE call IS NULL"),
                         query("SELECT count(*) FROM work WHERE delay_ns IS NULL AND "
                               "(start_ns IS NOT NULL OR call_id IS NULL)"))
        for sql in QUERIES:
            query(sql)

    def test_stored_traces(self):
        paths = [*harness.TRACES.iterdir(), harness.SOURCE / "tests/import/pytorch-loop.json.gz"]
        for path in paths:
            with self.subTest(path.name):
                self.check(path)

    @unittest.skipUnless(PUBLIC.is_dir(), "the public traces are absent")
    def test_public_traces(self):
        for path in [*PUBLIC.glob("kineto/*"), *PUBLIC.glob("nsys/*")]:
            with self.subTest(path.name):
                if path.suffix == ".xz":
                    path, packed = self.folder / path.stem, path
                    path.write_bytes(lzma.decompress(packed.read_bytes()))
                self.check(path)
        self.check(*PUBLIC.glob("kineto/nccl-2023-rank*"))


if __name__ == "__main__":
    harness.main()
