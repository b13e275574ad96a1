#!/usr/bin/env python3
"""Times PyTorch on those of the named rows that it has a call for, and prints what `main.cu` prints for a peer."""

import json
import statistics
import sys

import torch

EVERYDAY_COUNT = 150_000_000
TIMED_RUNS = 15
K = 10
WIDTHS = {"top-of-rows-64": 64, "top-of-rows-100000": 100_000}


def scramble(indices: torch.Tensor) -> torch.Tensor:
    """The same as in `inputs.cuh`, in the low halves of 64-bit integers."""
    spread = indices * 2654435761 & 0xFFFF_FFFF
    return (spread ^ spread >> 15) * 2246822519 & 0xFFFF_FFFF


def checksum(floats: torch.Tensor) -> int:
    """The same as in `checksum.cuh`, of the bits of positive floats."""
    bits = floats.flatten().view(torch.int32).long()
    return int(((bits + 1) * (2 * torch.arange(len(bits), device=bits.device) + 1)).sum()) % 2**64


def time_top_of_rows(row: str) -> None:
    scores = scramble(torch.arange(EVERYDAY_COUNT, device="cuda")).float().view(-1, WIDTHS[row])
    # This warms up the kernels, and leaves their memory in PyTorch's pool.
    answer = checksum(scores.topk(K).values)
    start, stop = (torch.cuda.Event(enable_timing=True) for _ in range(2))
    times = []
    for _ in range(TIMED_RUNS):
        start.record()
        scores.topk(K)
        stop.record()
        stop.synchronize()
        times.append(start.elapsed_time(stop))
    print(json.dumps({"row": row, "peer": "PyTorch", "ms": statistics.median(times), "checksum": answer}))


if __name__ == "__main__":
    for name in sys.argv[1:]:
        if name in WIDTHS:
            time_top_of_rows(name)
