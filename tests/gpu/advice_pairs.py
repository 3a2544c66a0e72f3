"""PyTorch programs, each with a fault and with its fix: advice_pairs.py PROGRAM slow|fast.

After a warm-up, the steps run inside an NVTX range named after the variant. Prints their time.
"""

import hashlib
import json
import sys
import time

import torch
from torch import nn


class Documents(torch.utils.data.Dataset):
    """Tokenising takes the CPU about a millisecond a document."""

    def __len__(self):
        return 1 << 16

    def __getitem__(self, index):
        words = (f"{index} {place}".encode() for place in range(512))
        return torch.tensor([sum(hashlib.sha1(word).digest()) % 1024 for word in words])


def loader(fast):
    model = nn.Sequential(nn.Embedding(1024, 2048), nn.Linear(2048, 2048), nn.ReLU(),
                          nn.Linear(2048, 2048)).cuda()
    batches = iter(torch.utils.data.DataLoader(Documents(), batch_size=32, pin_memory=True,
                                               num_workers=4 if fast else 0))

    def step():
        with torch.cuda.nvtx.range("next batch"):
            batch = next(batches)
        model.zero_grad()
        loss = model(batch.cuda(non_blocking=True)).square().mean()
        loss.backward()
        loss.item()

    return step, 40


def pinned_batches(fast):
    batch, weights = torch.randn(8192, 2048), torch.randn(2048, 2048, device="cuda")
    batch = batch.pin_memory() if fast else batch
    return lambda: (batch.cuda() @ weights).relu().sum().item(), 30


def main(program, variant):
    # A range owns only the work of its own thread.
    torch.autograd.set_multithreading_enabled(False)
    step, steps = globals()[program](variant == "fast")
    for _ in range(5):
        step()
    torch.cuda.synchronize()
    with torch.cuda.nvtx.range(variant):
        start_ns = time.monotonic_ns()
        for _ in range(steps):
            step()
        torch.cuda.synchronize()
        wall_ns = time.monotonic_ns() - start_ns
    print(json.dumps({"wall_ns": wall_ns}))


if __name__ == "__main__":
    main(*sys.argv[1:])
