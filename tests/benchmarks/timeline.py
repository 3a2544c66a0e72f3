#!/usr/bin/env python3
"""Time, memory and size of `cutide timeline`, beside a plain copy: timeline.py [EVENTS...]"""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from big_trace import make_trace
from support.harness import CUTIDE


def size(path):
    return sum(file.stat().st_size for file in (path, *path.rglob("*")) if file.is_file())


def measure(*command):
    """Processor seconds and peak MiB of the command and its children."""
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        sys.exit(f"{command} failed")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def main(counts):
    for events in counts:
        with tempfile.TemporaryDirectory(prefix="cutide-benchmark-") as name:
            raw, results = make_trace(Path(name) / "raw", events), Path(name) / "results"
            out, baseline = results / "out", None
            for label, command in (
                    ("babeltrace2 -o ctf", ("babeltrace2", raw, "-o", "ctf", "-w", out)),
                    ("ctf", (CUTIDE, "timeline", raw, "-o", out)),
                    ("perfetto", (CUTIDE, "timeline", raw, "--format=perfetto", "-o", out))):
                results.mkdir()
                seconds, mib = measure(*command)
                baseline = baseline or seconds
                print(f"{events:>10} events  {label:<18} {seconds:6.1f} s ({seconds / baseline:.1f}x)"
                      f"  {mib:4.0f} MiB  {size(out) / size(raw):.1f}x the trace's size")
                shutil.rmtree(results)


if __name__ == "__main__":
    main([int(count) for count in sys.argv[1:]] or [1_000_000, 10_000_000])
