"""The traced program's files and descriptors stay its own."""

import glob
import os
import resource
import shutil
import subprocess

from support import bridge, harness, lttng
from support.recorder import MARKER, UNDER_ENV, RecordCase, kernels, marks, read_until

CLOSER = bridge.PROGRAMS / "cli" / "closer"
OPENERS = bridge.PROGRAMS / "cli" / "openers"
PRELOAD = (harness.LIBDIR / "cutide" / "libcutide-preload.so").resolve()
WAYS = "loop", "listed", "dup2", "closefrom", "close_range"
# Enough to fill several sub-buffers, at each of which LTTng-UST writes to a descriptor.
KERNELS = 3000
SMALL = ["--buffer-size=4M"]
CPUS = os.sysconf("SC_NPROCESSORS_CONF")
# A program also registers with the system's daemon, if there is one.
LTTNG_NEEDS = 3 * CPUS + 6 + (CPUS + 3) * bool(glob.glob("/var/run/lttng/lttng-ust-sock-*"))
HARD = resource.getrlimit(resource.RLIMIT_NOFILE)[1]


def limited(limit):
    return ["prlimit", f"--nofile={limit}"]


def linked(preloaded=""):
    """What libcutide needs then comes after the C library, as when a program is linked with it."""
    libraries = f"{harness.SANITIZER_RUNTIME or ''} {preloaded} {harness.LIBDIR}/libcutide.so"
    return ["env", f"LD_PRELOAD={libraries}"]


class FilesCase(RecordCase):
    def setUp(self):
        super().setUp()
        self.files = self.folder / "files"

    def afresh(self):
        for folder in self.files, self.trace:
            shutil.rmtree(folder, ignore_errors=True)
        self.files.mkdir()

    def check_files(self, count):
        sizes = [path.stat().st_size for path in self.files.iterdir()]
        self.assertEqual(sizes, [0] * count)


class Closing(FilesCase):
    def check_closes(self, *words, under=(), then=()):
        self.afresh()
        self.record(*under, CLOSER, "kernels=1", *words, "open=100", f"kernels={KERNELS}", *then,
                    options=SMALL, cwd=self.files)
        self.check_files(100)

    def test_every_way_to_close_all(self):
        for way in WAYS:
            with self.subTest(way):
                self.check_closes(way)
                self.assertEqual(kernels(self.trace), {"k": KERNELS + 1})
                self.assertTrue(harness.report(self.trace)["quality"]["complete"])

    def test_dev_null_in_the_place_of_all_up_to_the_hard_limit(self):
        self.check_closes("dup2", under=limited(1024))
        self.assertEqual(kernels(self.trace), {"k": KERNELS + 1})

    def test_by_the_system_call_itself(self):
        self.check_closes("syscall")

    def test_in_a_forked_child(self):
        for way in "loop", "closefrom":
            with self.subTest(way):
                self.check_closes("marks=0", "fork", way, then=[f"marks={4 * KERNELS}"])
                self.assertEqual(len(marks(self.trace)), 4 * KERNELS)
                # The child has no bridge, whose locks it may have inherited taken.
                self.assertEqual(kernels(self.trace), {"k": 1})

    def test_after_a_script_has_replaced_the_preload(self):
        for way in "loop", "closefrom":
            with self.subTest(way):
                self.check_closes(way, under=["env", "LD_PRELOAD="])

    def test_in_a_program_that_is_linked_with_libcutide_and_runs_without_cutide(self):
        for way in WAYS:
            with self.subTest(way):
                self.afresh()
                with self.home.session(self.trace, channel=["--subbuf-size=64k"]):
                    self.home.run(*linked(), CLOSER, way, "open=100", f"marks={4 * KERNELS}",
                                  cwd=self.files)
                self.check_files(100)

    def test_lttngs_own_library_still_keeps_them_open_in_such_a_program(self):
        with self.home.session(self.trace):
            service = self.spawn(*linked("liblttng-ust-fd.so.1"), CLOSER, "pause", "loop", "pause")
            counts = []
            for _ in range(2):
                read_until(service.stdout, "ready")
                counts.append(len(os.listdir(f"/proc/{service.pid}/fd")))
                print(file=service.stdin, flush=True)
            self.assertEqual(service.wait(), 0)
        self.assertGreater(counts[0], 3 + CPUS)
        self.assertEqual(counts[1], counts[0])

    def test_then_opening_up_to_a_hard_limit(self):
        limit = 4 * LTTNG_NEEDS
        for way in "loop", "listed", "closefrom", "close_range":
            with self.subTest(way):
                self.afresh()
                done = self.record(*limited(limit), CLOSER, way, f"open={limit}",
                                   f"kernels={KERNELS}", options=SMALL, cwd=self.files)
                self.assertGreaterEqual(int(done.stdout), limit // 2)
                self.check_files(int(done.stdout))
                self.assertEqual(kernels(self.trace), {"k": KERNELS})

    def test_under_env(self):
        for way in "loop", "closefrom":
            with self.subTest(way):
                self.afresh()
                with self.home.session(self.trace):
                    self.home.run(*UNDER_ENV, CLOSER, "kernels=1", way, "open=100",
                                  f"kernels={KERNELS}", cwd=self.files)
                self.check_files(100)
                self.assertEqual(kernels(self.trace), {"k": KERNELS + 1})

    def test_under_env_with_a_session_that_comes_later(self):
        self.afresh()
        service = self.spawn(*UNDER_ENV, CLOSER, "closefrom", "open=100", "pause",
                             f"kernels={KERNELS}", cwd=self.files)
        read_until(service.stdout, "ready")
        recorder = self.spawn(harness.CUTIDE, "record", "-o", self.trace, *SMALL,
                              f"--pid={service.pid}")
        read_until(recorder.stderr, "recording process")
        lttng.wait_until(lambda: "cutide:watermark" in harness.run(
            "babeltrace2", self.trace, status=None).stdout, "tracing to begin")
        self.assertEqual((service.communicate("\n")[1], service.returncode), ("", 0))
        recorder.communicate()
        self.check_files(100)
        self.assertEqual(kernels(self.trace), {"k": KERNELS})

    def run_openers(self, *words):
        loaded = {"LD_PRELOAD": f"{PRELOAD} liblttng-ust.so.1"}
        return map(int, self.home.run(OPENERS, *words, env=loaded).stdout.split())

    def test_only_the_program_waits_for_our_threads_and_they_not_for_each_other(self):
        ours, programs, *_ = self.run_openers()
        self.assertEqual(ours, 0)
        self.assertGreater(programs, 0)

    def test_the_bridge_has_a_file_open_on_one_thread_at_a_time(self):
        _, _, second, _ = self.run_openers()
        self.assertGreater(second, 0)

    def test_a_forked_child_does_not_wait_for_its_parents_bridge(self):
        *_, childs = self.run_openers()
        self.assertEqual(childs, 0)

    def test_a_standard_descriptor_is_left_free_to_be_opened_again_but_not_for_ever(self):
        number, first_sleeps, second_sleeps = self.run_openers("closed")
        self.assertGreater(number, 2)
        self.assertGreater(first_sleeps, 0)
        self.assertEqual(second_sleeps, 0)

    def test_no_warning_goes_into_a_file_that_took_the_place_of_standard_error(self):
        self.afresh()
        service = self.spawn(*UNDER_ENV, CLOSER, "reuse", "pause", cwd=self.files,
                             env={"DOUBLE_CUPTI_VERSION": 140000})
        read_until(service.stdout, "ready")
        done = self.home.run(harness.CUTIDE, "record", "-o", self.trace, "--duration=1500ms",
                             f"--pid={service.pid}")
        service.communicate("\n")
        self.assertIn("GPU work not traced", done.stderr)
        self.check_files(1)


class Limits(FilesCase):
    def test_the_program_has_all_of_its_soft_limit(self):
        self.afresh()
        words = [*limited(f"12:{HARD}"), CLOSER, "open=12", f"kernels={KERNELS}", "limit"]
        self.assertEqual(self.record(*words, options=SMALL, cwd=self.files).stdout, "9\n12\n")
        self.check_files(9)
        self.assertEqual(kernels(self.trace), {"k": KERNELS})

    def test_no_hard_limit_stops_or_delays_the_program(self):
        for limit in *range(4, 16), 2 * LTTNG_NEEDS - 6, 2 * LTTNG_NEEDS - 1, 2 * LTTNG_NEEDS:
            with self.subTest(limit):
                self.afresh()
                done = self.record(*limited(limit), CLOSER, "kernels=5", "open=1", cwd=self.files,
                                   timeout=25)
                self.assertEqual(done.stdout, "1\n")
                self.check_files(1)
        self.assertEqual(kernels(self.trace), {"k": 5})

    def test_cutide_under_the_same_limit(self):
        for limit in 8, 12, 20, 2 * LTTNG_NEEDS, f"12:{HARD}":
            with self.subTest(limit):
                self.afresh()
                done = self.home.run(*limited(limit), *self.words(CLOSER, "kernels=5", "open=1"),
                                     cwd=self.files, timeout=25)
                self.assertEqual(done.stdout, "1\n")
        self.assertEqual(kernels(self.trace), {"k": 5})

    def test_sessions_never_take_over_half_of_a_hard_limit(self):
        limit = 2 * LTTNG_NEEDS
        self.afresh()
        with self.home.session(self.folder / "a"), self.home.session(self.folder / "b"), \
                self.home.session(self.folder / "c"):
            done = self.record(*limited(limit), CLOSER, "kernels=5", f"open={limit}",
                               cwd=self.files, timeout=25)
        self.assertGreaterEqual(int(done.stdout), limit // 2 - 3)
        self.check_files(int(done.stdout))


class Lifetime(RecordCase):
    def test_each_session_gives_its_descriptors_back(self):
        service = self.spawn(*UNDER_ENV, CLOSER, "pause")
        read_until(service.stdout, "ready")

        def count():
            return len(os.listdir(f"/proc/{service.pid}/fd"))
        before = count()
        for number in range(3):
            with self.home.session(self.folder / str(number)):
                lttng.wait_until(lambda: count() > before, "the session's descriptors")
            lttng.wait_until(lambda: count() == before, "them to be closed")


class Preloading(RecordCase):
    def test_the_users_own_library_stays_first(self):
        show = ["sh", "-c", 'echo "$LD_PRELOAD"']
        own = harness.SANITIZER_RUNTIME or "libm.so.6"
        for words in self.words(*show), [*UNDER_ENV, *show], [*UNDER_ENV, *UNDER_ENV, *show]:
            self.assertEqual(self.home.run(*words, env={"LD_PRELOAD": own}).stdout,
                             f"{own}:{PRELOAD}:{bridge.GATE.resolve()}\n")

    def test_beside_lttngs_own_libraries(self):
        libraries = f"{harness.SANITIZER_RUNTIME or ''} liblttng-ust-fd.so.1 liblttng-ust-fork.so.1"
        for order in f"{libraries} $LD_PRELOAD", f"$LD_PRELOAD {libraries}":
            for words in "loop", "closefrom", "close_range", "fork loop", "fork closefrom":
                with self.subTest(order=order, words=words):
                    shutil.rmtree(self.trace, ignore_errors=True)
                    self.record("sh", "-c", f'LD_PRELOAD="{order}" "$0" {words} kernels=3', CLOSER)
                    self.assertTrue(harness.report(self.trace)["quality"]["complete"])

    def test_a_program_with_address_sanitizer(self):
        own_options = 'const char *__asan_default_options(void) { return "verbosity=0"; }'
        for name, source, under in ("a", "", ["env", "ASAN_OPTIONS="]), ("b", own_options, []):
            program, self.trace = self.folder / name, self.folder / f"{name}-trace"
            if harness.run("cc", "-fsanitize=address", "-xc", "-", "-o", program, status=None,
                           input=source + "int main(void) { return 7; }").returncode:
                self.skipTest("the compiler has no AddressSanitizer")
            self.record(*under, program, status=7)

    def test_it_needs_no_library_and_no_version_of_one(self):
        said = harness.run("readelf", "--dynamic", "--version-info", PRELOAD).stdout
        self.assertNotRegex(said, "NEEDED|GLIBC")

    def test_closing_works_as_ever_in_other_programs(self):
        script = """if True:
            import errno, os
            first = os.open("/dev/null", os.O_RDONLY)
            print([os.dup2(first, n, inheritable=n % 2) for n in (20, 21, 22, 23)])
            os.closerange(21, 23)
            for n in 20, 21, 22, 23, -1:
                try:
                    os.close(n)
                except OSError as error:
                    print(n, errno.errorcode[error.errno])"""
        self.assertEqual(self.record("python3", "-c", script, stdin=subprocess.DEVNULL).stdout,
                         "[20, 21, 22, 23]\n21 EBADF\n22 EBADF\n-1 EBADF\n")


class Homes(RecordCase):
    def test_a_child_with_another_home_or_none(self):
        script = 'HOME=/ "$0" other; env -u HOME "$0" none'
        for name, words in ("record", self.words()), ("env", UNDER_ENV):
            own = self.folder / name
            with self.home.session(own):
                self.home.run("env", "-u", "LTTNG_HOME", f"HOME={self.home.path}", *words,
                              "sh", "-c", script, MARKER)
            self.assertEqual(marks(own), ["none", "other"])
        self.assertEqual(marks(self.trace), ["none", "other"])


if __name__ == "__main__":
    bridge.require_bridge()
    harness.main()
