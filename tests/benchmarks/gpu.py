#!/usr/bin/env python3
"""What tracing costs the traced program, beside no tracer, bare CUPTI, nsys and PyTorch's profiler.

All contests but `annotations` need a GPU, and `training` and `sizes` PyTorch in this Python.
"""

import argparse
import contextlib
import importlib.util
import itertools
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from overhead import turns
from overhead.contests import CONTESTS, CUDA_LOOPS, TRAINING


def parse_options():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("contests", nargs="*", metavar="CONTEST",
                        help=f"{', '.join(CONTESTS)} (default: all that can run here)")
    parser.add_argument("--nsys", default=shutil.which("nsys"), help="default: the one on the PATH")
    parser.add_argument("--processes", type=int, default=3, help="for each contender (default: 3)")
    parser.add_argument("--rounds", type=int, default=10, help="turns of a process (default: 10)")
    parser.add_argument("--keep", type=Path, metavar="DIR", help="copy the traces and logs here")
    options = parser.parse_args()
    if set(options.contests) - set(CONTESTS) or options.processes < 1 or options.rounds < 2:
        parser.error(f"it takes {', '.join(CONTESTS)}, a process or more, and two rounds or more")
    return options


def describe_gpu():
    """None if there is none."""
    query = ["nvidia-smi", "--query-gpu=name,driver_version", "--format=csv,noheader"]
    with contextlib.suppress(OSError, subprocess.CalledProcessError):
        return subprocess.check_output(query, text=True).partition("\n")[0]
    return None


def can_run(name, gpu):
    lack = (None if name == "annotations" else
            "a GPU" if not gpu else
            "a build with CUDA 12.6 or later" if not CUDA_LOOPS.exists() else
            "PyTorch" if CONTESTS[name].program is TRAINING and not importlib.util.find_spec("torch")
            else None)
    if lack:
        print(f"not measured: {name}, which needs {lack}")
    return not lack


def run(contests, options, folder, cleanup):
    contenders = [contender for contest in contests for contender in contest.contenders]
    efforts = {contest: contest.effort(options.processes, options.rounds) for contest in contests}
    began = time.monotonic()

    def progress(what):
        print(f"{time.monotonic() - began:3.0f} s: {what}", file=sys.stderr)

    for contest, (processes, _) in efforts.items():
        for contender, copy in itertools.product(contest.contenders, range(processes)):
            place = folder / f"{contenders.index(contender)}-{copy}"
            place.mkdir()
            runner = turns.Runner(place, contender.tool.command(place, contender.program, cleanup))
            cleanup.callback(runner.stop)
            contender.runners.append(runner)
    for contender in contenders:
        contender.attempt(turns.Runner.wait_until_ready)
    for contest, (_, rounds) in efforts.items():
        progress(f"racing {type(contest).__name__.lower()}")
        turns.race(contest.contenders, rounds)
        progress("unchecked medians, ns: " + "; ".join(
            f"{contender.name} {contender.median_ns():.0f}"
            for contender in contest.contenders if not contender.failure))

    progress("waiting for the tools to write their traces, and checking them")
    for contender in contenders:
        for runner in contender.runners:
            runner.release()
    for contest, (_, rounds) in efforts.items():
        for contender in contest.contenders:
            contender.attempt(contender.tool.check, rounds * contender.count * contest.launches)
        contest.print()
    if options.keep:
        shutil.copytree(folder, options.keep, ignore=shutil.ignore_patterns("socket"))
    return not any(contender.failure for contender in contenders)


def main():
    signal.signal(signal.SIGTERM, lambda *_: sys.exit("terminated"))
    options, gpu = parse_options(), describe_gpu()
    print(f"GPU and driver: {gpu or 'none'}; nsys: {options.nsys or 'none (see --nsys)'};"
          f" {options.processes} processes a contender")
    contests = [CONTESTS[name](options.nsys) for name in options.contests or CONTESTS
                if can_run(name, gpu)]
    with tempfile.TemporaryDirectory(prefix="cutide-benchmark-") as folder, \
            contextlib.ExitStack() as cleanup:
        return 0 if contests and run(contests, options, Path(folder), cleanup) else 1


if __name__ == "__main__":
    sys.exit(main())
