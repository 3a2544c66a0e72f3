"""The tools under which a timed program runs.

command() gives the words that run it. check() fails unless the tool really traced it, and notes
`runner.trace_bytes`, and `runner.launches` where the tool's output tells.
"""

import re
from pathlib import Path

from support import harness, lttng

WORK = ("kernels", "copies", "memsets")


def _size(paths):
    return sum(path.stat().st_size for path in paths if path.is_file())


class Untraced:
    def command(self, _folder, program, _cleanup):
        return program

    def check(self, runner, _least_launches):
        if runner.wait():
            runner.fail("it failed")


class BareCupti(Untraced):
    LIBRARY = harness.BUILD / "tests" / "libbare-cupti.so"
    SMALLEST_RECORD_BYTES = 64

    def __init__(self, level):
        self.level = level

    def command(self, _folder, program, _cleanup):
        return ["env", f"CUDA_INJECTION64_PATH={self.LIBRARY}", f"BARE_CUPTI_LEVEL={self.level}",
                *program]

    def check(self, runner, least_launches):
        super().check(runner, least_launches)
        dropped = re.search(r"bare CUPTI dropped (\d+) bytes", runner.log())
        if not dropped or int(dropped[1]) < least_launches * self.SMALLEST_RECORD_BYTES:
            runner.fail("CUPTI gave it too few records")


class Cutide(Untraced):
    def __init__(self, *options):
        self.options = options

    def command(self, folder, program, cleanup):
        # A daemon each: a process runs the filter of every session of its daemon.
        home = cleanup.enter_context(lttng.Home())
        return home.command(harness.CUTIDE, "record", "-o", folder / "trace", *self.options, "--",
                            *program)

    def check(self, runner, least_launches):
        super().check(runner, least_launches)
        saved = runner.folder / "trace" / "report.json"
        if not saved.exists():
            runner.fail("it made no report")
        runner.report = harness.parse_json(saved.read_text())
        runner.launches = sum(device[key] for device in runner.report["devices"] for key in WORK)
        if runner.report["quality"]["lost_events"] or runner.launches < least_launches:
            runner.fail(f"it traced {runner.launches} launches: {runner.report['quality']}")
        runner.trace_bytes = _size((saved.parent / "ust").rglob("*"))


class Nsys:
    """At its lightest: CUDA alone, with no sampling."""

    def __init__(self, path):
        self.path = path

    def command(self, folder, program, _cleanup):
        return [self.path, "profile", "-t", "cuda", "--sample=none", "--cpuctxsw=none",
                "-o", folder / "trace", *program]

    def check(self, runner, least_launches):
        # The copy that comes with Nsight Compute fails after it has written its raw stream.
        runner.wait()
        named = map(Path, re.findall(r"/\S+\.(?:nsys-rep|qdstrm)\b", runner.log()))
        files = {file for file in (*named, *runner.folder.glob("trace.*")) if file.exists()}
        runner.trace_bytes, runner.format = _size(files), "".join(file.suffix for file in files)
        if runner.trace_bytes < least_launches:
            runner.fail("it wrote no trace")


class Profiler(Untraced):
    """PyTorch's own, which only training.py can run under."""

    def __init__(self, *options):
        self.options = options

    def command(self, folder, program, _cleanup):
        return [*program, *self.options, "--profile", folder / "trace.json"]

    def check(self, runner, least_launches):
        super().check(runner, least_launches)
        text = (runner.folder / "trace.json").read_bytes()
        runner.trace_bytes = len(text)
        runner.launches = len(re.findall(rb'"cat": ?"(?:kernel|gpu_memcpy|gpu_memset)"', text))
        if runner.launches < least_launches:
            runner.fail(f"it traced {runner.launches} launches")


class Session(Untraced):
    """A snapshot session: it overwrites, so no event is cheap for having been discarded."""

    def __init__(self, events, run=None):
        self.events, self.run, self._daemon = events, run, None

    def command(self, folder, program, cleanup):
        if not self._daemon:
            self._daemon = cleanup.enter_context(lttng.Daemon())
            if self.events:
                cleanup.enter_context(self._daemon.session(
                    folder / "trace", self.events, where=self.run and f"run == {self.run}",
                    channel=("--subbuf-size=256K", "--num-subbuf=4"), create=("--snapshot",)))
        return self._daemon.command(*program, env={"CUTIDE_RUN": self.run or 0})
