"""A PyTorch training loop that knows nothing of cutide.

--nvtx marks each step and its phases. --profile FILE runs the steps under PyTorch's own profiler
and saves its trace. The steps come after a warm-up and between two waits, so they are the same
work either way.
"""

import argparse
import contextlib

import torch
from torch import nn

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--steps", type=int, default=10)
parser.add_argument("--nvtx", action="store_true")
parser.add_argument("--profile", metavar="FILE")
options = parser.parse_args()

torch.manual_seed(0)
model = nn.Sequential(
    nn.Conv2d(3, 32, 3, padding=1), nn.BatchNorm2d(32), nn.ReLU(), nn.MaxPool2d(2),
    nn.Conv2d(32, 64, 3, padding=1), nn.BatchNorm2d(64), nn.ReLU(), nn.MaxPool2d(2),
    nn.Flatten(), nn.Linear(64 * 16 * 16, 512), nn.ReLU(), nn.Linear(512, 10)).cuda()
optimizer = torch.optim.AdamW(model.parameters(), lr=1e-4)
images, labels = torch.randn(256, 3, 64, 64), torch.randint(10, (256,))


def phase(name):
    return torch.cuda.nvtx.range(name) if options.nvtx else contextlib.nullcontext()


def step():
    with phase("step"):
        with phase("load"):
            batch, truth = images.cuda(), labels.cuda()
        with phase("forward"):
            loss = nn.functional.cross_entropy(model(batch), truth)
        with phase("backward"):
            optimizer.zero_grad()
            loss.backward()
        with phase("update"):
            optimizer.step()
        return loss.item()


for _ in range(2):
    step()
torch.cuda.synchronize()

with torch.profiler.profile() if options.profile else contextlib.nullcontext() as profiler:
    with phase("train"):
        losses = [step() for _ in range(options.steps)]
        torch.cuda.synchronize()
if options.profile:
    profiler.export_chrome_trace(options.profile)
print(f"loss {losses[0]:.2f} to {losses[-1]:.2f}")
