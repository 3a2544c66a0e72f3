"""Memory types, buffers, handshakes, unified memory and allocations, on traces worked out by hand."""

import random

from support import ctf
from support.ctf import MEMORIES, call, copy, event, instant, kernel, range_begin, range_end
from support.harness import main
from support.reports import ReportCase, named

CAUSES = ["unknown", "prefetch", "fault", "speculative"]
BRIDGE = event("cutide:process", pid=1, program="p", source="cupti 13.0")


def label(name, memory, time):
    return instant("label", time, name=name, memory=MEMORIES.index(memory))


def traffic(memory, size, time):
    return instant("traffic", time, memory=MEMORIES.index(memory), bytes=size)


def migration(start, end, size, direction="h2d", cause="fault"):
    return event("cutide:migration", start_ns=start, end_ns=end, device=0, bytes=size,
                 direction=ctf.DIRECTIONS.index(direction), cause=CAUSES.index(cause))


def fault(start, end, count=1, on_cpu=False):
    return event("cutide:fault", start_ns=start, end_ns=end, device=0, side=int(on_cpu),
                 count=count)


def allocation(number, start, end, address, size, memory="device", free=False):
    return [call("cudaFree" if free else "cudaMalloc", start, end, number),
            event("cutide:allocation", correlation=number, time_ns=end, device=0, kind=int(free),
                  memory=MEMORIES.index(memory), address=address, bytes=size)]


def pick(rows, *keys):
    return [tuple(row[key] for key in keys) for row in rows]


class Declarations(ReportCase):
    EVENTS = [
        label("input", "registered", 90), call("cudaMemcpyAsync", 100, 110, 1),
        copy(200, 300, correlation=1, bytes=4000),
        call("cudaMemcpyAsync", 120, 130, 2), copy(300, 500, correlation=2, bytes=1000),
        label("table", "shared", 135), traffic("shared", 600, 136), traffic("shared", 200, 137),
        traffic("mapped", 100, 138), call("cudaLaunchKernel", 140, 150, 3),
        kernel(500, 600, correlation=3),
        call("cudaLaunchKernel", 160, 170, 4), kernel(600, 900, correlation=4),
    ]

    def test_declared_kinds_and_rates_are_marked(self):
        self.assertEqual(
            pick(self.gpu(self.EVENTS)["memory_types"], "memory", "use", "bytes", "gb_per_s",
                 "declared"),
            [("pinned", "h2d", 1000, 5, None), ("registered", "h2d", 4000, 40, "kind"),
             ("mapped", "kernel", 100, 1, "bytes"), ("shared", "kernel", 800, 8, "bytes")])

    def test_a_declaration_leaves_the_measured_transfers_alone(self):
        self.assertEqual(pick(self.gpu(self.EVENTS)["transfers"], "src", "count", "bytes"),
                         [("pinned", 2, 5000)])

    def test_a_label_holds_for_one_call(self):
        buffers = named(self.report(self.EVENTS)["processes"][0]["buffers"])
        self.assertEqual(set(buffers), {"input", "table"})
        self.assertHas(buffers["input"], copies=1, bytes=4000, h2d_bytes=4000, time_ns=100)
        self.assertHas(buffers["table"], kernels=1, declared_bytes=800, time_ns=100)

    def test_a_label_is_for_its_own_thread(self):
        events = [label("mine", "pinned", 90), call("cudaMemcpy", 100, 110, 1, thread=2),
                  copy(105, 110, correlation=1)]
        self.assertEqual(self.report(events)["processes"][0]["buffers"], [])

    def test_handshake_keeps_spinning_apart(self):
        found = self.report([
            call("cudaLaunchKernel", 50, 60, 1), kernel(100, 1100, correlation=1),
            range_begin("flag", 70, 1, "wait"), range_end(400, 1),
            instant("mark", 650, kind=1, name="flag"),
            instant("spin", 1200, duration_ns=300, name="flag")])
        [row] = found["processes"][0]["handshakes"]
        self.assertHas(row, waits=1, wait_ns=330, signals=1, max_answer_ns=250, spin_ns=300,
                       max_round_trip_ns=300)
        self.assertHas(found["devices"][0], compute_ns=1000)
        self.assertHas(found["devices"][0]["spin"], spin_ns=300, work_ns=700, spin_percent=30)

    def test_a_spin_is_no_longer_than_its_kernel(self):
        gpu = self.gpu([call("cudaLaunchKernel", 50, 60, 1), kernel(100, 200, correlation=1),
                        instant("spin", 300, duration_ns=10**9, name="flag")])
        self.assertHas(gpu["spin"], spin_ns=100, work_ns=0)

    def test_marks_count_from_the_first_activity(self):
        events = [kernel(100, 200), *(instant("mark", time, kind=0, name="m") for time in (40, 170))]
        [row] = self.report(events)["processes"][0]["marks"]
        self.assertHas(row, name="m", count=2, first_ns=-60, last_ns=70)


class Unified(ReportCase):
    def test_migrations_and_faults(self):
        found = self.report([
            BRIDGE, kernel(100, 1100), fault(200, 500, 7), fault(400, 600, 3),
            migration(250, 350, 4000), migration(700, 800, 1000, cause="speculative"),
            fault(1200, 1200, on_cpu=True), migration(1200, 1400, 2000, "d2h"),
            migration(1500, 1600, 500, cause="prefetch")])
        self.assertHas(found["processes"][0]["unified_memory"], gpu_faults=10, gpu_fault_ns=400,
                       cpu_faults=1, on_demand_bytes=7000, prefetched_bytes=500)
        [gpu] = found["devices"]
        self.assertEqual(pick(gpu["migrations"], "direction", "cause", "bytes", "gb_per_s"),
                         [("h2d", "prefetch", 500, 5), ("h2d", "fault", 4000, 40),
                          ("h2d", "speculative", 1000, 10), ("d2h", "fault", 2000, 10)])
        self.assertHas(gpu["kernel_stalls"][0], total_ns=1000, stalled_ns=500, stalled_percent=50)
        self.assertHas(gpu, copy_ns=100, copy_hidden_ns=0)

    def test_refused_counters_are_not_zero(self):
        for notices, faults in (([], 0), ([event("cutide:notice", kind=3, text="refused")], None)):
            [process] = self.report([BRIDGE, kernel(1, 2), *notices])["processes"]
            self.assertHas(process["unified_memory"], gpu_faults=faults)

    def test_stalls_equal_a_count_of_instants(self):
        for seed in range(20):
            chance = random.Random(seed)

            def spans(count, chance=chance):
                starts = [chance.randrange(1, 300) for _ in range(count)]
                return [(start, start + chance.randrange(1, 40)) for start in starts]

            kernels, paging = [(*span, chance.choice("abc")) for span in spans(12)], spans(10)
            events = [kernel(*k) for k in kernels]
            events += [fault(*p) if chance.random() < 0.5 else migration(*p, 1) for p in paging]
            chance.shuffle(events)
            paged = {time for span in paging for time in range(*span)}
            wanted = {}
            for start, end, name in kernels:
                wanted[name] = wanted.get(name, 0) + len(paged.intersection(range(start, end)))
            with self.subTest(seed=seed):
                self.assertEqual(dict(pick(self.gpu(events)["kernel_stalls"], "name", "stalled_ns")),
                                 {name: time for name, time in wanted.items() if time})


class Allocations(ReportCase):
    def test_time_peak_and_leak_by_kind(self):
        events = [*allocation(1, 100, 130, 0xA, 1000), *allocation(2, 200, 210, 0xB, 500),
                  *allocation(3, 300, 350, 0xA, 1000, free=True), *allocation(4, 400, 420, 0xA, 700),
                  *allocation(5, 500, 505, 0xB, 500, free=True),
                  *allocation(6, 600, 800, 0xA, 64, "pinned")]
        rows = self.report(events)["processes"][0]["allocations"]
        self.assertEqual(
            pick(rows, "memory", "allocations", "bytes", "allocate_ns", "free_ns", "peak_bytes",
                 "unfreed", "unfreed_bytes"),
            [("pinned", 1, 64, 200, 0, 64, 1, 64), ("device", 3, 2200, 60, 55, 1500, 1, 700)])

    def test_a_free_of_what_came_before_the_trace(self):
        events = [*allocation(1, 100, 110, 0xA, 1000, free=True), *allocation(2, 200, 210, 0xB, 5)]
        [row] = self.report(events)["processes"][0]["allocations"]
        self.assertHas(row, frees=1, peak_bytes=5, unfreed_bytes=5)


if __name__ == "__main__":
    main()
