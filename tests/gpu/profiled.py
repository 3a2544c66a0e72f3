"""A PyTorch program that does as each line of its input says, and answers each with a line.

`run` does some work, and `multiply` some through cuBLAS. `profile` does as `run`, under PyTorch's
profiler, and answers with how many kernels and launches that saw.
"""

import json
import sys
import tempfile
import time

import torch

numbers = torch.ones(1000, device="cuda")


def run():
    for _ in range(100):
        numbers.add_(1)
    torch.cuda.synchronize()


def multiply():
    square = torch.ones(256, 256, device="cuda")
    (square @ square).sum().item()


def profile():
    with torch.profiler.profile() as profiler:
        run()
        time.sleep(0.4)
        run()
    with tempfile.NamedTemporaryFile("r") as file:
        profiler.export_chrome_trace(file.name)
        with open(file.name, encoding="utf-8") as exported:
            events = json.load(exported)["traceEvents"]
    return (sum(event.get("cat") == "kernel" for event in events),
            sum(event.get("name") == "cudaLaunchKernel" for event in events))


run()
print("ready", flush=True)
for line in sys.stdin:
    print(*(globals()[line.strip()]() or ["done"]), flush=True)
