"""Writes a large PyTorch profiler trace.

It has the layout and the mix of a data-parallel training job: for each launch, four operators, two
calls and three or four flow events.
"""

import gzip
import random

LAUNCHES_PER_STEP = 1250
LAUNCH_NS = 170_000


def entry(category, name, tid, start_ns, duration_ns, args, pid=2910249):
    return (f'  {{\n    "ph": "X", "cat": "{category}", "name": "{name}", '
            f'"pid": {pid}, "tid": {tid},\n'
            f'    "ts": {start_ns // 1000}.{start_ns % 1000:03}, "dur": {duration_ns / 1000},\n'
            f'    "args": {{\n      {args}\n    }}\n  }},\n')


def flow(phase, number, time_ns):
    return (f'  {{\n    "ph": "{phase}", "id": {number}, "pid": 2910249, "tid": 2910249, '
            f'"ts": {time_ns // 1000}.{time_ns % 1000:03},\n'
            '    "cat": "ac2g", "name": "ac2g", "bp": "e"\n  },\n')


def launch(number, start_ns, jitter):
    """The entries of one launch, whose work is a copy, a collective or another kernel."""
    layer = number % LAUNCHES_PER_STEP % 97
    for depth, name in enumerate([f"autograd::engine::evaluate_function: Op{layer}Backward0",
                                  f"aten::op{layer}", f"aten::_op{layer}", "aten::empty"]):
        yield entry("cpu_op", name, 2910249, start_ns + depth * 2000 + jitter(999),
                    (90_000 - depth * 9000 if depth < 3 else 900) + jitter(999),
                    f'"External id": {4 * number + depth},"Record function id": {number}, '
                    f'"Ev Idx": {4 * number + depth}')
    copy = number % 4 == 0
    for i, name in enumerate(["cudaStreamIsCapturing", "cudaMemcpyAsync"
                              if copy else "cudaLaunchKernel"]):
        time_ns = start_ns + 10_000 * (i + 1) + jitter(999)
        yield entry("cuda_runtime", name, 2910249, time_ns, 4000 + jitter(4000),
                    f'"External id": {number},\n      "cbid": 211, '
                    f'"correlation": {2 * number + i + 1}')
        yield flow("fs"[i], 2 * number + i + 1, time_ns)

    time_ns, collective = start_ns + 900_000 + jitter(9999), number % 200 == 1
    stream = 40 if collective else 7
    args = (f'"External id": {number},\n      "device": 0, "context": 1,\n'
            f'      "stream": {stream}, "correlation": {2 * number + 2},\n      ')
    if copy:
        yield entry("gpu_memcpy", "Memcpy DtoD (Device -> Device)", stream, time_ns,
                    2000 + jitter(999),
                    args + '"bytes": 4000, "memory bandwidth (GB/s)": 0.7861635220125787', 0)
    else:
        name = ("ncclDevKernel_AllReduce_Sum_f32_RING_LL(ncclDevKernelArgsStorage<4096ul>)"
                if collective
                else f"void at::native::vectorized_elementwise_kernel<4, "
                     f"at::native::Functor{layer}<float>, at::detail::Array<char*, 3> >"
                     f"(int, at::native::Functor{layer}<float>)")
        yield entry("kernel", name, stream, time_ns,
                    (2_000_000 if collective else 40_000) + jitter(9999),
                    args + '"registers per thread": 40,\n      "shared memory": 400,\n'
                    '      "blocks per SM": 4.740741,\n      "warps per SM": 75.851852,\n'
                    '      "grid": [512, 1, 1],\n      "block": [512, 1, 1],\n'
                    '      "est. achieved occupancy %": 75', 0)
    yield flow("f", 2 * number + 2, time_ns)


def write_trace(path, size_bytes):
    """Returns the number of launches."""
    jitter = random.Random(1).getrandbits
    number = 0
    with gzip.open(path, "wb", compresslevel=6) as file:
        file.write(b'{\n  "schemaVersion": 1,\n  "traceEvents": [\n')
        while file.tell() < size_bytes:
            start_ns = 4_458_676_000_000_000 + number * LAUNCH_NS
            parts = [entry("user_annotation", f"ProfilerStep#{number // LAUNCHES_PER_STEP}",
                           2910249,
                           start_ns, LAUNCHES_PER_STEP * LAUNCH_NS - 1, '"External id": 1')]
            for i in range(LAUNCHES_PER_STEP):
                parts.extend(launch(number + i, start_ns + i * LAUNCH_NS,
                                    lambda most: jitter(16) % most))
            number += LAUNCHES_PER_STEP
            file.write("".join(parts).encode())
        file.write(b'  {"ph": "i"}],\n  "baseTimeNanoseconds": 1711964646000000000\n}\n')
    return number
