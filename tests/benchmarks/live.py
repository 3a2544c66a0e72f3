"""How far `cutide top` runs behind, and whether its memory and disk grow.

    PYTHONPATH=tests python3 tests/benchmarks/live.py [SECONDS [KERNELS_A_BURST]]

The CUPTI double makes a burst of kernel records every 100 ms, so this measures the way from the
bridge to the printed line, and no GPU.
"""

import contextlib
import re
import statistics
import sys
import tempfile
import time
from pathlib import Path

from support import bridge, harness, lttng, views


def sample(view, folder):
    """The viewer's resident MiB, and the MiB that the relay daemon keeps."""
    pid = view.process.pid
    viewer = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()[0]
    resident = re.search(r"VmRSS:\s+(\d+)", Path(f"/proc/{viewer}/status").read_text())
    stored = sum(path.stat().st_size for path in Path(folder).rglob("*"))
    return int(resident[1]) / 1024, stored / 2**20


def main(seconds=60, burst=20_000):
    samples = []
    with tempfile.TemporaryDirectory() as folder:
        words = f"graph 100 {burst // 100} sleep 100".split() * (10 * seconds)
        view = views.View(lttng.shared_daemon(), harness.CUTIDE, "top", "--format=json", "-o", "-",
                          "--", bridge.DOUBLE_HOST, *words, env={"TMPDIR": folder})
        view.wait_for(state="measured")
        while not view.select("total") and view.process.poll() is None:
            # Files go round, and the run ends.
            with contextlib.suppress(OSError, IndexError, TypeError):
                samples.append(sample(view, folder))
            time.sleep(1)
        total, = view.finish()
        view.close()
    lags = view.lags_s()
    print(f"{total['kernels']:,} kernels in {total['traced_ns'] / 1e9:.0f} s, "
          f"{total['lost_events']} events lost")
    print(f"behind: median {statistics.median(lags):.2f} s, most {lags[-1]:.2f} s")
    for name, values in zip(("memory", "disk"), zip(*samples)):
        half = len(values) // 2
        print(f"{name}: at most {max(values[:half]):.1f} MiB in the first half, "
              f"{max(values[half:]):.1f} in the second")


if __name__ == "__main__":
    bridge.require_bridge()
    main(*map(int, sys.argv[1:]))
