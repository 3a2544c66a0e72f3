"""How a report over many hosts' traces gains from more cores."""

import contextlib
import os
import subprocess
import time
from pathlib import Path

from contest import measure, size, target
from support import lttng
from support.harness import BUILD, CUTIDE

HOSTS = 8
LEAST_SPEEDUPS = {2: 1.7, 8: 6}
MOST_MEGABYTES = 200


def make_traces(folder, events):
    """One for each host, recorded at the same time."""
    daemon = lttng.shared_daemon()
    with daemon.session(folder, channel=("--buffers-pid", "--subbuf-size=512K", "--num-subbuf=4",
                                         "--blocking-timeout=inf")):
        makers = [daemon.popen(BUILD / "tests" / "make-trace", events, 10, f"host-{host}",
                               env={"LTTNG_UST_ALLOW_BLOCKING": "1"}) for host in range(HOSTS)]
        if any([maker.wait() for maker in makers]):
            raise SystemExit("make-trace failed")
    return folder


def processors():
    """Those that we may use, with the first thread of every core before any second one."""
    def thread_of_its_core(number):
        with contextlib.suppress(OSError):
            path = Path(f"/sys/devices/system/cpu/cpu{number}/topology/thread_siblings_list")
            return int(path.read_text().replace("-", ",").split(",")[0]) != number
        return False
    return sorted(sorted(os.sched_getaffinity(0)), key=thread_of_its_core)


def family_megabytes(pid):
    """The memory of a process and its children, in which a page that they share counts once."""
    total = 0
    with contextlib.suppress(OSError):
        total += sum(int(line.split()[1]) * 1024 / 1e6 for line in
                     Path(f"/proc/{pid}/smaps_rollup").read_text().splitlines()
                     if line.startswith("Pss:"))
        total += sum(map(family_megabytes,
                         Path(f"/proc/{pid}/task/{pid}/children").read_text().split()))
    return total


def peak_megabytes(command):
    peak = 0
    with subprocess.Popen(list(map(str, command))) as process:
        while process.poll() is None:
            peak = max(peak, family_megabytes(process.pid))
            time.sleep(0.01)
    return peak


def hosts(bench):
    """a report over eight hosts' traces, in one job and on 2 and 8 cores"""
    traces = make_traces(bench.folder / "hosts", bench.events // HOSTS)
    counts = [count for count in LEAST_SPEEDUPS if count <= len(processors())]

    def report(cores, *options):
        return ("taskset", "--cpu-list", ",".join(map(str, processors()[:cores])), CUTIDE, "report",
                traces, "--format=json", "-o", bench.folder / f"{cores}.json", *options)

    standings = bench.compare(
        f"Report of {HOSTS} hosts, {bench.events:,} events in {size(traces) / 1e6:,.0f} MB",
        {"one job": report(1, "--jobs=1"), **{f"{count} cores": report(count) for count in counts}},
        wall=True)
    whole = (bench.folder / "1.json").read_bytes()
    for count, least in LEAST_SPEEDUPS.items():
        if count not in counts:
            print(f"  not measured: this machine does not have {count} cores")
            continue
        yield target(f"times faster on {count} cores", 1 / standings[f"{count} cores"].ratio,
                     at_least=least)
        yield target(f"reports on {count} cores that differ from that of one job",
                     (bench.folder / f"{count}.json").read_bytes() != whole, 0)
    most = max(counts, default=1)
    yield target("memory of all jobs together, MB", peak_megabytes(report(most)), MOST_MEGABYTES)
    summary = measure(report(most, "--format=summary"), bench.folder / f"{most}.json")
    yield target(f"summary of {summary.output_bytes / 1e6:.2f} MB, % of the traces",
                 100 * summary.output_bytes / size(traces), 1)
