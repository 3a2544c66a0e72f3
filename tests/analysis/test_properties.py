"""Random traces against a naive reference, which holds time as a set of single nanoseconds."""

import collections
import math
import random
from types import SimpleNamespace

from support import ctf
from support.harness import main
from support.reports import ReportCase, named

SPILL = "--memory=1"  # two records a run
CALLS = {"kernel": "cudaLaunchKernel", "copy": "cudaMemcpyAsync", "memset": "cudaMemsetAsync"}


def make_program(rng):
    """Threads that run nested ranges and calls, and GPU work that overlaps at random."""
    program = SimpleNamespace(work=[], calls=[], ranges=[])
    horizon = rng.choice((20, 150, 600))

    def issue(thread, now, around):
        kind = rng.choice(("kernel", "kernel", "copy", "copy", "memset", "wait", "malloc"))
        name = CALLS.get(kind) or {"wait": "cudaStreamSynchronize", "malloc": "cudaMalloc"}[kind]
        made = SimpleNamespace(name=name, thread=thread, start=now, end=now + rng.randint(1, 9),
                               id=len(program.calls) + 1, around=around, blocks=kind not in CALLS)
        program.calls.append(made)
        for _ in range(rng.choice((1, 1, 1, 3)) if kind in CALLS else 0):
            start = now + rng.randrange(horizon)
            work = SimpleNamespace(
                kind=kind, call=made, around=around, device=rng.randrange(2), start=start,
                end=start + rng.choice((0, 1, rng.randrange(40))), stream=rng.randrange(3),
                timed=rng.random() > 0.05, name=rng.choice(("a", "b", "ncclKernel_x")),
                direction=rng.choice(("h2d", "d2h", "d2d")), src=rng.choice(("pinned", "pageable")),
                bytes=rng.choice((0, 1, 64, rng.randrange(10**6))))
            made.blocks |= kind == "copy" and work.src == "pageable"
            program.work.append(work)
        return made.end

    def block(thread, now, around):
        for _ in range(rng.randint(1, 7)):
            now += rng.choice((0, 0, 3, 30))
            if len(around) < 3 and rng.random() < 0.3:
                inner = (*around, rng.choice("xyz"))
                end = block(thread, now + 1, inner) + 1
                program.ranges.append(SimpleNamespace(name=inner[-1], thread=thread, start=now,
                                                      end=end, around=inner))
                now = end
            else:
                now = issue(thread, now, around)
        return now

    for thread in (1, 2):
        block(thread, 100, ())
    return program


def events_of(program, rng):
    for made in program.calls:
        yield ctf.call(made.name, made.start, made.end, made.id, made.thread)
    for work in program.work:
        times = (work.start, work.end) if work.timed else (0, 0)
        common = {"device": work.device, "stream": work.stream, "correlation": work.call.id}
        if work.kind == "kernel":
            yield ctf.kernel(*times, work.name, grid_x=work.stream + 1, **common)
        elif work.kind == "copy":
            yield ctf.copy(*times, work.direction, work.src, bytes=work.bytes, **common)
        else:
            yield ctf.memset(*times, **common)
    for number, span in enumerate(program.ranges, 1):
        if rng.random() < 0.5:
            yield ctf.whole_range(span.name, span.start, span.end, thread=span.thread)
        else:
            yield ctf.range_begin(span.name, span.start, number, thread=span.thread)
            yield ctf.range_end(span.end, number, thread=span.thread)


def where(items, **wanted):
    return [item for item in items
            if all(getattr(item, key) == value for key, value in wanted.items())]


class Reference:
    """What the manual says that a report of a selection holds."""

    def __init__(self, program, scope, window):
        self.low, self.high = window or (0, math.inf)
        self.work, self.calls, self.ranges = (
            [item for item in items if scope is None or scope in item.around]
            for items in (program.work, program.calls, program.ranges))

    def instants(self, items, clip=True):
        return [t for item in items if getattr(item, "timed", True)
                for t in range(item.start, item.end) if not clip or self.low <= t < self.high]

    def union(self, items):
        return set(self.instants(items))

    def counted(self, items):
        return [item for item in items if self.low <= (
            item.start if getattr(item, "timed", True) else item.call.start) < self.high]

    def span(self, work):
        seen = [w for w in work if w.timed and (self.counted([w]) or self.union([w]))]
        if not seen:
            return set()
        return set(range(max(self.low, min(w.start for w in seen)),
                         min(self.high, max(w.end for w in seen))))


class Properties(ReportCase):
    def check_overlap(self, ref, gpu, work):
        kernels, copies = where(work, kind="kernel"), where(work, kind="copy")
        comm = ref.union(where(kernels, name="ncclKernel_x"))
        compute = ref.union(k for k in kernels if k.name != "ncclKernel_x")
        copy, busy, span = ref.union(copies), ref.union(work), ref.span(work)
        depth = collections.Counter(ref.instants(kernels))
        ways = {way: ref.union(where(copies, direction=way)) for way in ("h2d", "d2h", "d2d")}
        self.assertHas(
            gpu, kernels=len(ref.counted(kernels)), copies=len(ref.counted(copies)),
            memsets=len(ref.counted(where(work, kind="memset"))), span_ns=len(span),
            busy_ns=len(busy), idle_ns=len(span - busy), compute_ns=len(compute), comm_ns=len(comm),
            copy_ns=len(copy), copy_hidden_ns=len(copy & compute),
            comm_hidden_ns=len(comm & compute), compute_only_ns=len(compute - copy),
            copy_only_ns=len(copy - compute), other_ns=len(busy - copy - compute),
            bidirectional_ns=len(ways["h2d"] & ways["d2h"]), kernel_sum_ns=sum(depth.values()),
            concurrent_kernels_ns=sum(n > 1 for n in depth.values()),
            peak_concurrent_kernels=max(depth.values(), default=0))
        self.assertEqual({row["direction"]: (row["time_ns"], row["hidden_ns"])
                          for row in gpu["directions"] if row["time_ns"]},
                         {way: (len(ns), len(ns & compute)) for way, ns in ways.items() if ns})
        self.assertEqual({row["stream"]: row["busy_ns"] for row in gpu["streams"] if row["busy_ns"]},
                         {s: len(ns) for s in range(3) if (ns := ref.union(where(work, stream=s)))})
        self.check_idle(ref, gpu, span - busy)

    def check_idle(self, ref, gpu, idle):
        causes = {}
        for cause, names in (("allocating", ["cudaMalloc"]), ("in a copy call", [CALLS["copy"]]),
                             ("launching", [CALLS["kernel"], CALLS["memset"]]),
                             ("waiting", ["cudaStreamSynchronize"])):
            during = ref.union(made for made in ref.calls if made.name in names)
            causes[cause], idle = len(idle & during), idle - during
        causes["outside CUDA"] = len(idle)
        self.assertEqual({row["host"]: row["time_ns"] for row in gpu["idle_causes"]},
                         {cause: ns for cause, ns in causes.items() if ns})

    def check_transfers(self, ref, gpu, copies):
        self.assertEqual(sum(row["count"] for row in gpu["transfers"]), len(ref.counted(copies)))
        for row in gpu["transfers"]:
            group = where(copies, direction=row["direction"], src=row["src"])
            whole = ref.counted(group)
            rated = [c for c in whole if c.timed and c.bytes and c.end > c.start]
            self.assertHas(row, count=len(whole), time_ns=len(ref.union(group)))
            self.assertEqual(row["bytes"] or 0, sum(c.bytes for c in whole))
            if rated:
                time = len(set(ref.instants(rated, clip=False)))
                self.assertAlmostEqual(row["gb_per_s"] * time / sum(c.bytes for c in rated), 1)
            else:
                self.assertIsNone(row["gb_per_s"])

    def check_host(self, ref, process):
        gpu, blocked = ref.union(ref.work), ref.union(where(ref.calls, blocks=True))
        self.assertHas(process["host_and_gpu"], gpu_busy_ns=len(gpu), waiting_ns=len(gpu & blocked),
                       both_ns=len(gpu - blocked))
        for row in process["threads"]:
            mine = where(ref.calls, thread=row["thread"])
            self.assertHas(row, calls=len(ref.counted(mine)), cuda_ns=len(ref.union(mine)),
                           blocked_ns=len(ref.union(where(mine, blocks=True))))
        kernels = ref.union(where(ref.work, kind="kernel"))
        copying = (gpu | ref.union(where(ref.calls, name=CALLS["copy"]))) - kernels
        allocating = ref.union(where(ref.calls, name="cudaMalloc")) - kernels - copying
        self.assertHas(process["wall"], kernel_ns=len(kernels), copy_ns=len(copying),
                       allocation_ns=len(allocating))
        rows = named(process["ranges"])
        for name in "xyz":
            inside = [work for work in ref.work if name in work.around]
            expected = (len(ref.counted(where(ref.ranges, name=name))),
                        len(ref.union(where(ref.ranges, name=name))), len(ref.union(inside)),
                        len(ref.counted(where(inside, kind="kernel"))))
            self.assertEqual(tuple(rows.get(name, {}).get(key) or 0 for key in (
                "count", "time_ns", "gpu_ns", "kernels")), expected, name)

    def check(self, seed):
        rng = random.Random(seed)
        program = make_program(rng)
        while not where(program.work, timed=True):
            program = make_program(rng)
        first = min(work.start for work in where(program.work, timed=True))
        options, scope, window = [], None, None
        if seed % 3 == 1 and program.ranges:
            scope = rng.choice(program.ranges).name
            options.append(f"--range={scope}")
        if seed % 4 == 2:
            start, end = sorted(rng.sample(range(300), 2))
            window = (first + start, first + end)
            options += [f"--from={start}ns", f"--to={end}ns"]

        events = list(events_of(program, rng))
        found = self.report(rng.sample(events, len(events)), SPILL, *options)
        self.assertEqual(found, self.report(rng.sample(events, len(events)), *options))

        ref = Reference(program, scope, window)
        self.assertEqual([gpu["id"] for gpu in found["devices"]],
                         sorted({work.device for work in program.work}))
        for gpu in found["devices"]:
            work = where(ref.work, device=gpu["id"])
            self.check_overlap(ref, gpu, work)
            self.check_transfers(ref, gpu, where(work, kind="copy"))
        self.check_host(ref, found["processes"][0])
        self.assertHas(found["quality"], without_call=0, before_call=0, unmatched_edges=0,
                       untimed=len(ref.counted(where(ref.work, timed=False))))

    def test_against_the_reference(self):
        for seed in range(120):
            with self.subTest(seed=seed):
                self.check(seed)

    def test_blocks_in_memory_and_on_disk_are_used_again(self):
        rng = random.Random(2)
        events, busy = [], set()
        for number in range(1, 30_001):
            start, ns = 100 * number + rng.randrange(10, 10_000), rng.randrange(1, 99)
            events += [ctf.call("cudaLaunchKernel", 100 * number, 100 * number + 5, number),
                       ctf.kernel(start, start + ns, correlation=number)]
            busy.update(range(start, start + ns))
        whole = self.report(events)
        self.assertHas(whole["devices"][0], kernels=30_000, busy_ns=len(busy))
        self.assertHas(whole["quality"], without_call=0)
        for order in events, rng.sample(events, len(events)):
            self.assertEqual(self.report(order, "--memory=1M"), whole)

    def test_percentiles_with_many_runs_open_at_once(self):
        rng = random.Random(1)
        durations = [int(rng.lognormvariate(10, 3)) for _ in range(3001)]
        events = [ctf.kernel(start := rng.randrange(1, 10**9), start + ns) for ns in durations]
        gpu = self.gpu(events, SPILL)
        self.assertEqual(gpu, self.gpu(events))
        [row] = gpu["kernel_names"]
        durations.sort()
        self.assertHas(row, total_ns=sum(durations), mean_ns=sum(durations) // 3001,
                       min_ns=durations[0], max_ns=durations[-1])
        for key, exact in (("median_ns", durations[1500]), ("p99_ns", durations[2970])):
            self.assertAlmostEqual(row[key], exact, delta=exact * 0.004)


if __name__ == "__main__":
    main()
