"""Long work shows progress on a terminal alone, stops when told to, and then leaves no file."""

import contextlib
import json
import os
import pty
import re
import resource
import select
import shutil
import signal
import subprocess
import tempfile
import time
import tty
from pathlib import Path

from support import ctf, harness
from support.harness import CUTIDE

ENDINGS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGQUIT, signal.SIGALRM,
           signal.SIGXCPU, signal.SIGUSR1, signal.SIGUSR2)
KERNELS = 200_000


def as_from_a_shell():
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    for number in ENDINGS:
        signal.signal(number, signal.SIG_DFL)


def has_open(pid, folder):
    """Whether the process or a child of it has a nameless file in that folder open."""
    with contextlib.suppress(OSError):
        proc = Path(f"/proc/{pid}")
        return (any(has_open(child, folder)
                    for child in (proc / f"task/{pid}/children").read_text().split())
                or any(target.startswith(str(folder)) and target.endswith(" (deleted)")
                       for target in map(os.readlink, proc.glob("fd/*"))))
    return False


def left_on_screen(text):
    lines = []
    for line in text.split("\n"):
        shown = ""
        for part in line.split("\r"):
            shown = part + shown[len(part):]
        lines.append(shown.rstrip())
    return "\n".join(lines)


class LongWork(harness.TestCase):
    @classmethod
    def setUpClass(cls):
        folder = Path(tempfile.mkdtemp(prefix="cutide-test-"))
        cls.addClassCleanup(shutil.rmtree, folder)
        cls.trace, cls.other_host = (
            ctf.write_trace(folder / host, [
                ctf.event("cutide:process", process=number, host=host),
                *(ctf.kernel(n, n + 1, process=number) for n in range(1, KERNELS + 1))])
            for number, host in enumerate(("one", "two"), 1))
        metadata = cls.other_host / "metadata"
        metadata.write_text(metadata.read_text().replace('"test"', '"two"'))
        cls.kineto = folder / "kineto.json"
        cls.kineto.write_text(json.dumps({"traceEvents": [
            {"ph": "X", "cat": "kernel", "name": "k", "pid": 0, "tid": 7, "ts": n, "dur": 1,
             "args": {"device": 0, "stream": 7}} for n in range(1, KERNELS)]}))

    def start(self, *arguments, env=None, **options):
        """Returns once it has begun to spill, which is early in its reading."""
        scratch = self.folder / "scratch"
        scratch.mkdir(exist_ok=True)
        process = subprocess.Popen([CUTIDE, *arguments, "--memory=64K"], start_new_session=True,
                                   env={**os.environ, "TMPDIR": str(scratch), **(env or {})},
                                   preexec_fn=as_from_a_shell, **options)
        self.addCleanup(process.wait)
        self.addCleanup(process.kill)
        deadline = time.monotonic() + 60
        while not has_open(process.pid, scratch):
            self.assertIsNone(process.poll())
            self.assertLess(time.monotonic(), deadline)
            time.sleep(0.001)
        return process

    def slowly(self, *arguments, terminal=True, status=0, **options):
        """All that it prints when it is made to take over a second."""
        ours, theirs = pty.openpty() if terminal else os.pipe()
        if terminal:
            tty.setraw(theirs)
        process = self.start(*arguments, stdout=theirs, stderr=theirs, **options)
        os.close(theirs)
        os.killpg(process.pid, signal.SIGSTOP)
        time.sleep(1.1)
        os.killpg(process.pid, signal.SIGCONT)
        text = b""
        with open(ours, "rb", buffering=0) as stream, contextlib.suppress(OSError):
            while part := stream.read(65536):
                text += part
        self.assertEqual(process.wait(), status)
        return text.decode()

    def assertStages(self, text, *stages):
        self.assertEqual(tuple(dict.fromkeys(re.findall(r"\rcutide: (\w+), ", text))), stages)
        self.assertNotRegex(left_on_screen(text), r"\(\d+ s\)")

    def test_a_report_shows_each_stage_and_then_only_itself(self):
        text = self.slowly("report", self.trace, "--format=json")
        self.assertStages(text, "reading", "ordering", "analysing")
        self.assertRegex(text, r"reading, [\d,]+ events \([1-9]\d* s\)")
        self.assertHas(json.loads(left_on_screen(text))["devices"][0], kernels=KERNELS)

    def test_an_import(self):
        self.assertStages(self.slowly("report", self.kineto), "reading", "ordering", "analysing")

    def test_timelines(self):
        self.assertStages(self.slowly("timeline", self.trace, "-o", self.folder / "ctf"),
                          "reading", "ordering", "analysing", "drawing")
        self.assertStages(self.slowly("timeline", self.trace, "-f", "perfetto", "-o",
                                      self.folder / "perfetto"),
                          "reading", "ordering", "analysing", "writing")

    def test_jobs_share_one_line(self):
        text = self.slowly("report", self.trace, self.other_host, "--jobs=2")
        self.assertStages(text, "summarising")
        self.assertRegex(text, r"summarising, \d of 2 parts")

    def test_an_error_has_its_line_to_itself(self):
        text = self.slowly("report", self.trace, "--range=absent", status=1)
        self.assertStages(text, "reading", "ordering", "analysing")
        self.assertRegex(left_on_screen(text), r"\Acutide: the trace has no range")

    def test_nothing_in_a_pipe_or_when_it_is_off(self):
        output = self.folder / "report"
        self.assertEqual(self.slowly("report", self.trace, "-o", output, terminal=False), "")
        self.assertEqual(self.slowly("report", self.trace, "-o", output,
                                     env={"CUTIDE_PROGRESS": "off"}), "")

    def test_no_signal_leaves_a_file(self):
        output = self.folder / "output"
        for number in ENDINGS:
            for words in (("report", "--jobs=1"), ("report", "--jobs=2"), ("timeline",),
                          ("timeline", "--format=perfetto")):
                with self.subTest(signal=number.name, command=words):
                    process = self.start(*words, self.trace, self.other_host, "-o", output)
                    process.send_signal(number)
                    self.assertEqual(process.wait(), -number)
                    self.assertEqual([path.name for path in self.folder.rglob("*")], ["scratch"])

    def test_it_stops_in_the_stages_after_reading(self):
        output = self.folder / "output"
        for stage in "ordering", "analysing", "writing":
            with self.subTest(stage):
                ours, theirs = pty.openpty()
                self.addCleanup(os.close, ours)
                process = self.start("timeline", self.trace, self.other_host, "-f", "perfetto",
                                     "-o", output, stderr=theirs)
                os.close(theirs)
                process.send_signal(signal.SIGSTOP)
                time.sleep(1.1)
                text = b""
                # It runs in short turns, so that it cannot get far past the line that it drew.
                while stage.encode() not in text:
                    self.assertIsNone(process.poll())
                    process.send_signal(signal.SIGCONT)
                    time.sleep(0.002)
                    process.send_signal(signal.SIGSTOP)
                    while select.select([ours], [], [], 0)[0]:
                        text += os.read(ours, 4096)
                process.terminate()
                process.send_signal(signal.SIGCONT)
                self.assertEqual(process.wait(), -signal.SIGTERM)
                self.assertFalse(output.exists())


if __name__ == "__main__":
    harness.main()
