"""A job for torchrun whose ranks share one GPU. Rank 1 is late for each all-reduce."""

import os
import time

STEPS, FLOATS, LATE_S = 10, 1 << 18, 0.02

# NCCL refuses two ranks on one GPU of one host, so each claims a host of its own.
os.environ.update(NCCL_HOSTID=f"host-{os.environ['RANK']}", NCCL_SOCKET_IFNAME="lo",
                  NCCL_IB_DISABLE="1")


def main() -> None:
    import torch
    import torch.distributed as dist

    dist.init_process_group("nccl")
    data, weights = torch.ones(FLOATS, device="cuda"), torch.ones(1024, 1024, device="cuda")
    gathered = torch.empty(dist.get_world_size() * FLOATS, device="cuda")
    dist.all_gather_into_tensor(gathered, data)
    for _ in range(STEPS):
        with torch.cuda.nvtx.range("step"):
            weights @ weights
            time.sleep(LATE_S * dist.get_rank())
            dist.all_reduce(data)
            torch.cuda.synchronize()
    assert data[0].item() == dist.get_world_size() ** STEPS
    dist.destroy_process_group()


main()
