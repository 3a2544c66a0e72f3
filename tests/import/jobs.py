"""Writes the traces of a job whose ranks compute and then join a collective. Times are in us."""

from fixtures import annotation, call, kernel, kineto

ALL_REDUCE = "ncclDevKernel_AllReduce_Sum_f32_RING_LL(ncclDevKernelArgsStorage<4096ul>)"
MOVING = 100


class Job:
    """Each rank has its own time, and a collective ends MOVING after its last rank has joined."""

    def __init__(self, size, start=1000):
        self.now = [start] * size
        self.entries = [[] for _ in range(size)]

    def launch(self, rank, duration, name, **args):
        entries, start = self.entries[rank], self.now[rank]
        number = len(entries) + 1
        entries += [call(start, 0, number, pid=100 + rank, tid=100 + rank),
                    kernel(start, duration, name, correlation=number, **args)]
        self.now[rank] += duration

    def compute(self, durations, name="gemm"):
        for rank, duration in enumerate(durations):
            self.launch(rank, duration, name)

    def mark(self, rank, name, start):
        self.entries[rank].append(annotation(name, start, self.now[rank] - start, pid=100 + rank,
                                             tid=100 + rank))

    def idle(self, rank, duration, name):
        self.now[rank] += duration
        self.mark(rank, name, self.now[rank] - duration)

    def collective(self, ranks=None, name=ALL_REDUCE, moving=MOVING, **args):
        ranks = ranks or range(len(self.now))
        end = max(self.now[rank] for rank in ranks) + moving
        for rank in ranks:
            self.launch(rank, end - self.now[rank], name, **args)

    def steps(self, numbers, body, named=True):
        """`body` takes the step's number, and returns each rank's compute, or does all itself."""
        for number in numbers:
            starts = list(self.now)
            durations = body(number)
            if durations:
                self.compute(durations)
                self.collective()
            for rank, start in enumerate(starts if named else ()):
                self.mark(rank, f"ProfilerStep#{number}", start)
        return self

    def write(self, folder, suffix="", skews=None, keep=lambda rank, entry: True):
        """With `skews`, each rank is on a host whose clock is so many ns ahead."""
        folder.mkdir(exist_ok=True)
        for rank, entries in enumerate(self.entries):
            kineto(folder / f"rank{rank}{suffix}.json", [e for e in entries if keep(rank, e)],
                   distributedInfo={"rank": rank, "world_size": len(self.now)},
                   host_name=f"node{rank}" if skews else "node",
                   baseTimeNanoseconds=10**18 + (skews[rank] if skews else 0))
        return folder


def described(collective, elements, outputs=None, dtype="Float", size=2, group="0"):
    """The arguments that PyTorch gives a collective."""
    return {"Collective name": collective, "In msg nelems": elements,
            "Out msg nelems": outputs or elements, "Group size": size, "dtype": dtype,
            "Process Group Name": group}


def findings(found):
    return {row["finding"]: row["text"] for row in found["findings"]}


def stragglers(found):
    return [int(row["rank"]) for row in found["ranks"] if row["straggler"]]
