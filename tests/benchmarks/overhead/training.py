"""Timed training steps of a transformer so small that the GPU waits for each launch."""

import argparse
import socket
import time

import torch
from torch import nn

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--profile", metavar="FILE", help="run under PyTorch's profiler")
parser.add_argument("--cuda-only", action="store_true", help="and leave out its operators")
parser.add_argument("socket")
options = parser.parse_args()

torch.manual_seed(0)
torch.set_num_threads(1)
with torch.device("cuda"):
    model = nn.Sequential(*(nn.TransformerEncoderLayer(128, 4, 512, batch_first=True)
                            for _ in range(3)))
    batch, truth = torch.randn(8, 32, 128), torch.randn(8, 32, 128)
optimizer = torch.optim.AdamW(model.parameters(), lr=1e-4)


def train(steps):
    for _ in range(steps):
        optimizer.zero_grad()
        nn.functional.mse_loss(model(batch), truth).backward()
        optimizer.step()
    torch.cuda.synchronize()


def take_turns():
    with socket.socket(socket.AF_UNIX) as driver:
        driver.connect(options.socket)
        for line in driver.makefile():
            start_ns = time.perf_counter_ns()
            train(int(line))
            driver.sendall(b"%d\n" % (time.perf_counter_ns() - start_ns))


train(2)
if options.profile:
    activities = [torch.profiler.ProfilerActivity.CUDA] if options.cuda_only else None
    with torch.profiler.profile(activities=activities) as profiler:
        take_turns()
    profiler.export_chrome_trace(options.profile)
else:
    take_turns()
