"""A PyTorch program that does as each line of its input says, and answers each with a line.

`run` does some work. `profile` does the same under PyTorch's profiler, and answers with how many
kernels and launches that saw.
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
    print(*(profile() if line.strip() == "profile" else run() or ["done"]), flush=True)
