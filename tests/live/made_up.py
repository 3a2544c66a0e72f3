"""Made-up deliveries of a traced process, and their figures worked out millisecond by millisecond.

Times here are whole milliseconds since ORIGIN_MS, which is a whole hour of the trace's clock.
"""

from collections import namedtuple

from support import ctf, harness

MS = 1_000_000
ORIGIN_MS = 3_600_000
NCCL = "_Z24ncclDevKernel_AllReduce1P11ncclDevComm"

# `kind` is compute, comm, memset or a direction.
Work = namedtuple("Work", "kind start end bytes device", defaults=(0, 0))


def ns(time):
    return (ORIGIN_MS + time) * MS


class Process:
    """Collects events, each with the time of its delivery."""

    def __init__(self, number=1, uuids=("GPU-a",), program="train", host="node"):
        self.number, self.uuids, self.program, self.host = number, uuids, program, host
        self.events = []
        self.marked = None  # the last watermark, or where the window opened
        self.batch, self.delivered = 1, 0

    def say(self, at, name, /, **fields):
        self.events.append(ctf.event(f"cutide:{name}", process=self.number, at=ns(at), **fields))
        return self

    def define(self, at):
        self.say(at, "process", pid=100 + self.number, program=self.program, host=self.host)
        for ordinal, uuid in enumerate(self.uuids):
            self.say(at, "device", device=ordinal, name="Some GPU", uuid=uuid)
        return self.say(at, "name", name_id=ctf.name_id(NCCL), name=NCCL)

    def start(self, at):
        self.marked = at
        return self.say(at, "process_start", time_ns=ns(at)).define(at)

    def end(self, at):
        return self.watermark(at).say(at, "process_end", time_ns=ns(at))

    def watermark(self, at, time=None):
        time = at if time is None else time
        self.say(at, "watermark", time_ns=ns(time), since_ns=ns(self.marked), batch=self.batch,
                 count=self.delivered)
        if time > self.marked:
            self.marked, self.batch, self.delivered = time, self.batch + 1, 0
        return self

    def window(self, first, last, works=()):
        """Tracing is on for this long."""
        self.marked = first
        return self.flush(first, last, works)

    def deliver(self, at, work):
        self.delivered += 1
        fields = {"start_ns": ns(work.start), "end_ns": ns(work.end), "device": work.device,
                  "batch": self.batch}
        if work.kind in ("compute", "comm"):
            name = NCCL if work.kind == "comm" else "add"
            return self.say(at, "kernel", name_id=ctf.name_id(name), **fields)
        if work.kind == "memset":
            return self.say(at, "memset", bytes=work.bytes, **fields)
        return self.say(at, "copy", bytes=work.bytes, direction=ctf.DIRECTIONS.index(work.kind),
                        **fields)

    def flush(self, first, last, works=()):
        """Flushes every 100 ms. Work that runs holds back all that started after it."""
        held = list(works)
        for at in range(first, last + 1, 100):
            mark = min([at] + [work.start for work in held if work.end > at])
            for work in [work for work in held if work.start <= mark and work.end <= at]:
                held.remove(work)
                self.deliver(at, work)
            self.watermark(at, mark)
        return self


def clock(first, last):
    """Events of another provider, by which time passes."""
    return [("other:tick", {"at": ns(at), "number": 0}) for at in range(first, last + 1, 100)]


def write(folder, *event_lists):
    events = sorted((event for events in event_lists for event in events),
                    key=lambda event: event[1]["at"])
    return ctf.write_trace(folder, events)


def sink(trace, parameters, **options):
    return harness.babeltrace2(trace, "-c", "sink.cutide.report", "-p", parameters, **options)


def lines(trace, parameters):
    return list(map(harness.parse_json,
                    sink(trace, f"format=json,{parameters}").stdout.splitlines()))


def instants(works, *kinds):
    return {time for work in works if not kinds or work.kind in kinds
            for time in range(work.start, work.end)}


def reference(works, traced, start, end):
    """The figures of one device from `start` to `end`. `traced` is a set of milliseconds."""
    def length(times):
        return sum(start <= time < end for time in times) * MS

    compute, comm = instants(works, "compute"), instants(works, "comm")
    copy, busy = instants(works, *ctf.DIRECTIONS), instants(works)
    begun = [work for work in works if start <= work.start < end]
    directions = []
    for direction in ctf.DIRECTIONS:
        copies = [work for work in begun if work.kind == direction]
        rated = [work for work in copies if work.end > work.start]
        time_ns = length(instants(works, direction))
        if copies or time_ns:
            rate = sum(work.bytes for work in rated) / len(instants(rated)) / MS if rated else None
            directions.append({"direction": direction, "count": len(copies), "time_ns": time_ns,
                               "bytes": sum(work.bytes for work in copies),
                               "gb_per_s": rate and float(f"{rate:.12g}")})
    return {
        "traced_ns": length(traced | busy), "busy_ns": length(busy),
        "idle_ns": length(traced - busy), "unknown_ns": 0, "compute_ns": length(compute),
        "comm_ns": length(comm), "copy_ns": length(copy), "copy_hidden_ns": length(copy & compute),
        "comm_hidden_ns": length(comm & compute),
        "kernels": sum(work.kind in ("compute", "comm") for work in begun),
        "copies": sum(work.kind in ctf.DIRECTIONS for work in begun),
        "memsets": sum(work.kind == "memset" for work in begun), "directions": directions}


def random_works(rng, count, first, last, devices=1):
    works = []
    for _ in range(count):
        start = rng.randrange(first, last)
        duration = rng.choice([0, 1, 2, 5, 20, 20, 50] * 6 + [300, 1500])
        kind = rng.choice(["compute", "compute", "comm", "memset", "h2d", "d2h", "d2d"])
        works.append(Work(kind, start, min(start + duration, last), 2**rng.randrange(10, 30),
                          rng.randrange(devices)))
    return works
