"""Compares cutide's report of a workload with what the workload knows by itself.

The facts are a line of `cutide-workloads NAME --json`. None of them comes from a tracer: counts and
bytes are arithmetic, and times are those of CUDA events.
"""

import collections

from . import harness

PROGRAM = harness.BUILD / "bin" / "cutide-workloads"

# CUDA events also time the 10 to 20 µs that work takes to start, so only long work is compared.
LONG_NS = 1_500_000
TOLERANCE = 0.02
PLAIN_LOOP_SHARE = 0.95


def parse_facts(text):
    return [harness.parse_json(line) for line in text.splitlines()]


def report_of(trace, facts):
    return harness.report(trace, "--range", facts["variant"])


def rows(report, table):
    return [row for owner in report["devices"] + report["processes"] for row in owner.get(table, [])]


def total(some_rows, key, **where):
    return sum(row[key] for row in some_rows if where.items() <= row.items())


def exact_figures(facts, report):
    """Yields (what, the report's figure, the workload's)."""
    known, devices = collections.Counter(facts["known"]), report["devices"]
    for key, wanted in (("complete", True), ("without_call", 0), ("before_call", 0)):
        yield key, report["quality"][key], wanted
    yield "kernels", total(devices, "kernels"), known["kernels"]
    yield "memsets", total(devices, "memsets"), known["memsets"]

    def copies(transfers):
        return sorted([row[key] for key in ("direction", "src", "dst", "count", "bytes")]
                      for row in transfers if row["src"] != "managed")

    def buffers(some_rows):
        return sorted((row["name"], row["memory"], row["bytes"]) for row in some_rows)

    yield "copies", copies(rows(report, "transfers")), copies(facts["transfers"])
    yield "buffers", buffers(rows(report, "buffers")), buffers(facts["buffers"])
    types = rows(report, "memory_types")
    yield "memset bytes", total(types, "bytes", use="memset"), known["memset_bytes"]
    yield ("declared bytes", {row["memory"]: row["bytes"] for row in types
                              if row["declared"] == "bytes"}, facts["declared_bytes"])

    for key in ("waits", "signals"):
        yield key, total(rows(report, "handshakes"), key), known[key]
    yield ("spin", total(rows(report, "handshakes"), "spin_ns"),
           facts["observed"].get("spin_ns", 0))
    if known["allocations"]:
        allocations = rows(report, "allocations")
        yield "allocations", total(allocations, "allocations"), known["allocations"]
        yield "allocated bytes", total(allocations, "bytes"), known["allocated_bytes"]
        yield "peak", total(allocations, "peak_bytes"), facts["size_bytes"]
        yield "never freed", total(allocations, "unfreed"), 0
    if "registers" in facts["observed"]:
        yield ("registers", [row["registers"] for row in rows(report, "kernel_names")],
               [facts["observed"]["registers"]])


def paging_figures(facts, report):
    known, migrations = collections.Counter(facts["known"]), rows(report, "migrations")
    prefetched, faulted = known["prefetched_bytes_each_way"], known["faulted_bytes_each_way"]
    [process] = report["processes"]
    if not prefetched + faulted or process["unified_memory"]["gpu_faults"] is None:
        return
    for direction in ("h2d", "d2h"):
        yield (f"prefetched {direction}",
               total(migrations, "bytes", direction=direction, cause="prefetch"), prefetched)
        yield (f"migrated {direction}", total(migrations, "bytes", direction=direction),
               prefetched + faulted)
    stalls = rows(report, "kernel_stalls")
    yield "mostly stalled", any(row["stalled_percent"] > 50 for row in stalls), faulted > 0


def timed_figures(facts, report):
    """Yields (what, the report's time, that of CUDA events) for long copies and kernels."""
    for name in ("h2d", "d2h", "d2d", "p2p", "kernel"):
        laps = [lap for lap in facts["laps"] if lap["name"] == name]
        event_ns = total(laps, "time_ns")
        if laps and event_ns >= LONG_NS * total(laps, "count"):
            yield name, (total(report["devices"], "compute_ns") if name == "kernel" else
                         total(rows(report, "transfers"), "time_ns", direction=name)), event_ns


def plain_loop_figures(facts, report):
    """Yields (what, the report's GB/s for the largest copies, that of a plain loop)."""
    for lap in facts["laps"]:
        if lap["name"].startswith("plain "):
            direction = lap["name"].split()[1]
            [row] = [row for row in rows(report, "transfer_sizes") if
                     row["direction"] == direction and row["max_bytes"] == facts["size_bytes"]]
            yield direction, row["gb_per_s"], lap["bytes"] / lap["time_ns"]


def overlaps(report):
    """For each pair, the time that both ran and the time that this is a share of."""
    devices, directions = report["devices"], rows(report, "directions")
    host = report["processes"][0]["host_and_gpu"] or {}
    return {
        "copy_and_kernel": (total(devices, "copy_hidden_ns"), total(devices, "copy_ns")),
        "both_directions": (total(devices, "bidirectional_ns"),
                            min(total(directions, "time_ns", direction=way)
                                for way in ("h2d", "d2h"))),
        "two_kernels": (total(devices, "concurrent_kernels_ns"), total(devices, "compute_ns")),
        "cpu_and_gpu": (host.get("cpu_work_hidden_ns"),
                        min(host.get("cpu_work_ns") or 0, host.get("gpu_busy_ns") or 0)),
    }


def disagreements(facts, report):
    """Everything that the report gets wrong, in words."""
    found = [f"{what}: {got}, not {wanted}"
             for figures in (exact_figures, paging_figures)
             for what, got, wanted in figures(facts, report) if got != wanted]
    found += [f"{what}: {got} ns, but CUDA events say {wanted}"
              for what, got, wanted in timed_figures(facts, report)
              if abs(got - wanted) > TOLERANCE * wanted]
    found += [f"{what}: {got:.1f} GB/s, but a plain loop reaches {wanted:.1f}"
              for what, got, wanted in plain_loop_figures(facts, report)
              if got < PLAIN_LOOP_SHARE * wanted]
    for pair, wanted in facts["overlap"].items():
        both_ns, whole_ns = overlaps(report)[pair]
        if not {"never": both_ns == 0, "partly": both_ns > 0, "mostly": 2 * both_ns > whole_ns}[wanted]:
            found.append(f"{pair} should overlap {wanted}: {both_ns} of {whole_ns} ns")
    return found


def score_ns(facts):
    """The time that a faster variant must shorten."""
    if facts["judged_by"]:
        return total(facts["laps"], "time_ns", name=facts["judged_by"])
    return facts["wall_ns"]
