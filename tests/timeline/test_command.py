"""What `cutide timeline` says, and what it leaves on disk when it cannot do its job."""

import re
import resource
import signal
import subprocess
import time
from functools import partial
from pathlib import Path

from support import harness
from support.ctf import event, kernel, write_trace

FORMATS = ("ctf", "perfetto")


class Command(harness.TestCase):
    def setUp(self):
        super().setUp()
        self.raw = write_trace(self.folder / "my trace", [kernel(i, i + 1) for i in range(1, 5000)])
        self.output = self.folder / "my timeline"

    def fails(self, words, *arguments, status=1, **options):
        before = sorted(self.folder.rglob("*"))
        done = harness.cutide("timeline", *arguments, status=status, **options)
        self.assertIn(words, done.stderr)
        self.assertEqual(sorted(self.folder.rglob("*")), before)

    def test_it_ends_by_naming_the_files_to_import_and_open(self):
        done = harness.cutide("timeline", self.raw, "-o", f"{self.output}/")
        metadata, xml = map(Path, re.findall("choose (.*)", done.stderr))
        self.assertTrue(xml.samefile(harness.BUILD / "share" / "cutide" / "cutide.xml"))
        self.assertTrue(metadata.samefile(self.output / "metadata"))
        self.assertEqual(done.stdout, "")
        self.assertCountEqual(self.folder.iterdir(), [self.raw, self.output])

    def test_an_empty_folder_will_do(self):
        self.output.mkdir()
        harness.cutide("timeline", self.raw, "-o", self.output)
        self.assertTrue((self.output / "metadata").is_file())

    def test_nothing_is_overwritten(self):
        self.output.mkdir()
        kept = self.output / "kept"
        kept.write_text("mine")
        (self.folder / "link").symlink_to("nowhere")
        for name in FORMATS:
            for output in (self.output, kept, self.folder / "link"):
                self.fails("exists already", self.raw, "--format", name, "-o", output)
            self.fails("would spoil", self.raw, "--format", name, "-o", self.raw / "in", status=2)
        harness.babeltrace2(self.raw, "-c", "sink.cutide.perfetto", "-p", f'output="{kept}"', status=1)
        self.assertEqual(kept.read_text(), "mine")

    def test_wrong_usage(self):
        self.fails("with -o", self.raw, status=2)
        self.fails("ctf or perfetto", self.raw, "--format=svg", "-o", self.output, status=2)
        self.fails("--memory", self.raw, "--memory=lots", "-o", self.output, status=2)

    def test_a_failure_leaves_nothing_behind(self):
        foreign = write_trace(self.folder / "foreign", [event("my:note", value=1)])
        for name in FORMATS:
            with self.subTest(format=name):
                options = ("--format", name, "-o", self.output)
                self.fails("nothing was recorded", foreign, *options)
                self.fails("cannot write", self.raw, "--format", name, "-o", self.output / "a" / "b")
                self.fails("TMPDIR", self.raw, *options, "--memory=4K",
                           env={"TMPDIR": str(self.folder / "absent")})
                for room in (1000, 100_000):
                    # Babeltrace2's writer then crashes or frees twice, which must stay a signal.
                    self.fails("cannot write", self.raw, *options,
                               env={"ASAN_OPTIONS": "handle_segv=0:abort_on_error=1"},
                               preexec_fn=partial(resource.setrlimit, resource.RLIMIT_FSIZE,
                                                  (room, room)))

    def test_a_signal_leaves_nothing_behind(self):
        raw = write_trace(self.folder / "long", [kernel(i, i + 1) for i in range(1, 100_000)])
        for name in FORMATS:
            with subprocess.Popen([harness.CUTIDE, "timeline", raw, "--format", name, "-o",
                                   self.output]) as process:
                while not any(self.folder.glob("my timeline*")) and process.poll() is None:
                    time.sleep(0.001)
                process.terminate()
            self.assertEqual(process.returncode, -signal.SIGTERM)
            self.assertCountEqual(self.folder.iterdir(), [self.raw, raw])


if __name__ == "__main__":
    harness.main()
