"""Made-up traces for the tests of the page and of the text report."""

from support.ctf import call, copy, event, kernel, whole_range

US, MS = 1000, 1000_000
# The GPU's first work, after a start-up that is a hundred times as long as all of it.
ORIGIN = 1000 * MS
MAX_RECORDS = 100_000

HOSTILE = ["</script><script>window.attacked = 1</script>", "<!--<script>", "</style></title>",
           '<img src="missing.png" onerror="window.attacked = 1">', 'a"b\\c', "k<int, 2> &amp;",
           "${window.attacked = 1}", "__proto__", "@DATA@"]


def small():
    """Four milliseconds: copy only, both, compute only, idle, and a copy back, in fifths."""
    def at(*times_us):
        return [ORIGIN + time * US for time in times_us]
    return [
        event("cutide:process", program="demo"),
        event("cutide:device", device=0, uuid="GPU-0", name="H100", link_bytes_per_s=64 * 10**9),
        call("cuInit", *at(-400_000, -1000)),
        whole_range("step", *at(-100, 4000)),
        call("cudaMemcpyAsync", *at(-20, -10), correlation=1),
        copy(*at(0, 1600), bytes=64 * 2**20, stream=1, correlation=1),
        call("cudaLaunchKernel", *at(10, 20), correlation=2),
        kernel(*at(800, 2000), name="_ZN4demo5scaleEPf", stream=2, correlation=2),
        kernel(*at(2000, 2200), name="add", stream=2),
        kernel(*at(2200, 2400), name="add", stream=2),
        copy(*at(3200, 4000), direction="d2h", src="device", dst="pageable", bytes=2**20, stream=1),
    ]


def crowded(count):
    """Kernels of 100 ns: half of them 400 ns apart, then one of 5 ms, then the rest back to back."""
    sparse = [kernel(ORIGIN + i * 400, ORIGIN + i * 400 + 100) for i in range(count // 2)]
    middle = ORIGIN + len(sparse) * 400
    end = middle + 5 * MS
    dense = [kernel(end + i * 100, end + i * 100 + 100) for i in range(count - len(sparse) - 1)]
    return [*sparse, kernel(middle, end, name="long one"), *dense]


def ranks(count, streams=2):
    """Each rank is busier than the one before."""
    for rank in range(count):
        process = rank + 1
        yield event("cutide:process", process, program="train", rank=str(rank), pid=process)
        for i in range(12):
            start = ORIGIN + i * MS
            yield kernel(start, start + process * MS // count, name=f"k{i}", stream=i % streams,
                         process=process)
