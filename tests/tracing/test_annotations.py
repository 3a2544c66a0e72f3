"""libcutide and the NVTX injection, through LTTng and Babeltrace2."""

import collections
import shutil
import subprocess
import unittest

from support import bridge, harness, lttng
from support.bridge import select

ANNOTATE = bridge.PROGRAMS / "annotate"
USE_NVTX = bridge.PROGRAMS / "use-nvtx"
USE_PAYLOADS = bridge.PROGRAMS / "use-nvtx-payloads"
BEGIN, END, MARK = "cutide_app:range_begin", "cutide_app:range_end", "cutide_app:mark"
# A forked child cannot account for the memory of its parent's other threads.
NO_LEAK_CHECK = {"ASAN_OPTIONS": "detect_leaks=0"}


def edges(events):
    """Ranges as "+name" and "-name", in order; an end without a begin is "-"."""
    names = {e["id"]: e["name"] for e in select(events, BEGIN)}
    return [("+" if e["event"] == BEGIN else "-") + names.get(e["id"], "")
            for e in select(events, BEGIN, END)]


class Annotations(harness.TestCase):
    def setUp(self):
        super().setUp()
        self.daemon = lttng.shared_daemon()
        self.trace = self.folder / "trace"

    def record(self, *command, env=None, **session):
        with self.daemon.session(self.trace, **session):
            self.output = self.daemon.run(*command, env=env).stdout
        return lttng.events(self.trace)

    def reported_ranges(self):
        return harness.report(self.trace)["processes"][0]["ranges"]

    def test_every_function(self):
        events = self.record(ANNOTATE, "everything", contexts=("vtid", "vpid"))
        self.assertEqual(edges(events), ["+outer", "+work", "-work", "+flag", "-flag", "+across",
                                         "-outer", "-", "-across"])
        self.assertEqual([e["kind"] for e in select(events, BEGIN)],
                         ["range", "cpu_work", "wait", "range"])
        self.assertEqual([(e["kind"], e["name"]) for e in select(events, MARK)],
                         [("mark", "here"), ("signal", "flag")])
        self.assertHas(*select(events, "cutide_app:label"), memory="mapped", name="input")
        self.assertEqual([(e["memory"], e["bytes"]) for e in select(events, "cutide_app:traffic")],
                         [("shared", 1 << 40), ("unknown", 1)])
        self.assertHas(*select(events, "cutide_app:spin"), duration_ns=1500, name="flag")
        self.assertEqual({(e["name"], e["program"], e["pid"] == e["vpid"])
                          for e in select(events, "cutide_app:thread")},
                         {("main", "annotate", True), ("?", "annotate", True)})
        self.assertEqual([e["thread"] for e in events], [e["vtid"] for e in events])

    def test_a_program_starts_with_an_errno_of_0(self):
        self.assertEqual(self.daemon.run(ANNOTATE).stdout, "0\n")
        for env in {}, bridge.ENVIRONMENT:
            self.trace = self.folder / str(len(env))
            with self.daemon.session(self.trace):
                self.assertEqual(self.daemon.run(ANNOTATE, env=env).stdout, "0\n")

    def test_beside_the_programs_own_tracepoints(self):
        events = self.record(ANNOTATE, "everything", events="*")
        self.assertEqual(len(select(events, "lttng_ust_tracef:event")), 1)
        self.assertEqual(sorted(row["name"] for row in self.reported_ranges()),
                         ["across", "flag", "outer", "work"])

    def test_empty_names_are_not_read_as_earlier_ones(self):
        self.record(ANNOTATE, "empty-names")
        self.assertEqual({r["name"]: r["count"] for r in self.reported_ranges()},
                         {"stale": 100, "(unnamed)": 100})

    def test_odd_names_stay_text(self):
        names = ['a"b\\c', "k<int, 2>", "</script>", "=1+1", "two\nlines", "\x1b[31m", "\udcff",
                 "(unnamed)", "é" * 4092 + "...[cut]"]
        self.assertEqual([e["name"] for e in select(self.record(ANNOTATE, "odd-names"), BEGIN)],
                         names)
        reported = {row["name"] for row in self.reported_ranges()}
        self.assertEqual(len(reported), len(names))
        self.assertLessEqual({*names[:4], *names[-2:]}, reported)

    def test_ranges_past_the_depth_limit_are_left_unmatched(self):
        self.assertEqual(edges(self.record(ANNOTATE, "deep")),
                         ["+deep"] * 300 + ["-"] * 44 + ["-deep"] * 256)

    def test_a_session_that_starts_late(self):
        with self.daemon.popen(ANNOTATE, "late", stdin=subprocess.PIPE,
                               stdout=subprocess.PIPE) as program:
            self.assertEqual(program.stdout.readline(), "0\n")
            with self.daemon.session(self.trace):
                self.assertEqual(program.communicate("\n", timeout=60)[0], "1\n")
        events = lttng.events(self.trace)
        self.assertEqual(edges(events), ["+during", "-during", "-"])
        self.assertHas(events[0], event="cutide_app:thread", name="early")

    def test_a_filter_on_the_run_picks_one_program(self):
        with self.daemon.session(self.trace, where=f"run == {2**63 - 1}"):
            self.daemon.run(ANNOTATE, "empty-names", env={"CUTIDE_RUN": 2**63 - 1})
            for other in ("", "12", "-1", 2**64):
                self.daemon.run(ANNOTATE, "deep", env={"CUTIDE_RUN": other})
        self.assertEqual({e["name"] for e in lttng.events(self.trace, BEGIN)},
                         {"stale", "(unnamed)"})

    def test_children_forked_beside_a_busy_thread_end_and_have_their_own_ids(self):
        with self.daemon.session(self.trace) as session:
            # Too many marks to read back, but a filter runs inside the tracepoint all the same.
            self.daemon.lttng("disable-event", "-u", "-s", session, "-c", "gpu", "cutide*")
            self.daemon.lttng("enable-event", "-u", "-s", session, "-c", "gpu", "cutide*",
                              '--filter=name != "busy"')
            self.daemon.run(ANNOTATE, "forks", env=NO_LEAK_CHECK)
        begins = lttng.events(self.trace, BEGIN)
        for field in ("process", "thread"):
            self.assertEqual(list(collections.Counter(e[field] for e in begins).values()), [1] * 20)

    @unittest.skipUnless(USE_NVTX.exists(), "needs NVTX's headers")
    def test_nvtx(self):
        events = self.record(USE_NVTX, env=bridge.ENVIRONMENT)
        self.assertEqual(self.output, "0 0 1 1 0 0 -1\n")
        self.assertEqual(edges(events), [
            "+outer", "+net:known", "+é€😀", "-é€😀", "-outer", "-net:known", "-",
            "+first", "+net:second", "-first", "-net:second"])
        self.assertEqual([e["name"] for e in select(events, MARK)],
                         ["mark", "(unnamed)", "net:mark"])
        self.assertEqual({e["name"] for e in select(events, "cutide_app:thread")}, {"loader"})

    @unittest.skipUnless(USE_PAYLOADS.exists(), "these NVTX headers lack the payload extension")
    def test_nvtx_payloads(self):
        events = self.record(USE_PAYLOADS, env=bridge.ENVIRONMENT)
        nccl = "CommInitRankConfig CommSplit AllReduce Send AllGather AllReduce Reduce".split()
        self.assertEqual(edges(events), [
            *(f"{edge}NCCL:nccl{name}" for name in nccl for edge in "+-"),
            "+app:full", "+app:(unnamed)", "-app:(unnamed)", "-app:full",
            "+app:pointed", "-app:pointed", "+plain", "-plain"])
        self.assertEqual(self.output, "0 1 1 0\n")
        self.assertEqual([e["name"] for e in select(events, MARK)], ["app:schema"])
        fields = "kind", "bytes", "communicator", "sequence", "group_size"
        self.assertEqual(
            [tuple(map(e.get, fields)) for e in select(events, "cutide_app:collective")],
            [("all_reduce", 1000, 0xabc, 1, 8), ("send", 10, 0xabc, 0, 8),
             ("all_gather", 800, 0xabc, 2, 8), ("all_reduce", 50, 0xdef, 1, 0)])

    @unittest.skipIf(harness.SANITIZER_RUNTIME, "a plain program cannot link a sanitized library")
    def test_a_moved_installation_serves_pkg_config_and_cmake(self):
        prefix = self.folder / "moved"
        harness.run("cmake", "--install", harness.BUILD / "tracepoints", "--prefix",
                    self.folder / "installed")
        shutil.move(self.folder / "installed", prefix)
        libdir = prefix / harness.LIBDIR.relative_to(harness.BUILD)
        (self.folder / "main.c").write_text(
            '#include <cutide/cutide.h>\nint main(void) { cutide_mark("built"); }\n')
        (self.folder / "CMakeLists.txt").write_text(
            "cmake_minimum_required(VERSION 3.22)\nproject(user C)\n"
            "find_package(cutide 0.1 REQUIRED)\nadd_executable(by-cmake main.c)\n"
            "target_link_libraries(by-cmake cutide::cutide)\n")
        flags = harness.run("pkg-config", "--cflags", "--libs", "cutide",
                            env={"PKG_CONFIG_PATH": str(libdir / "pkgconfig")}).stdout.split()
        harness.run("cc", "main.c", *flags, "-o", "by-pkg-config", cwd=self.folder)
        harness.run("cmake", "-GNinja", f"-DCMAKE_PREFIX_PATH={prefix}", ".", cwd=self.folder)
        harness.run("cmake", "--build", self.folder)
        events = self.record("sh", "-c", '"$0/by-pkg-config" && "$0/by-cmake"', self.folder,
                             env={"LD_LIBRARY_PATH": libdir})
        self.assertEqual([e["name"] for e in select(events, MARK)], ["built", "built"])


if __name__ == "__main__":
    harness.main()
