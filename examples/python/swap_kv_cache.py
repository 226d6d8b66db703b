"""Swaps scattered blocks of a KV cache between the GPU and pinned memory with the mover, and times that beside PyTorch's two ways."""

import random
import statistics
import time
from collections.abc import Callable

import ferry
import torch

TURNS = 5
LAYERS, BLOCKS, SWAPPED = 8, 2048, 512
# Keys and values, of 16 tokens and 8 heads: 64 KiB.
BLOCK = (2, 16, 8, 128)

# to[to_blocks] = source[from_blocks]
Swap = Callable[[torch.Tensor, torch.Tensor, list[int], list[int]], None]


def by_ferry(to: torch.Tensor, source: torch.Tensor, to_blocks: list[int], from_blocks: list[int]) -> None:
    move = ferry.move.gather if to.is_cuda else ferry.move.scatter
    move(to, source, to_blocks, from_blocks, non_blocking=True)


def block_by_block(to: torch.Tensor, source: torch.Tensor, to_blocks: list[int], from_blocks: list[int]) -> None:
    for to_block, from_block in zip(to_blocks, from_blocks, strict=True):
        to[to_block].copy_(source[from_block], non_blocking=True)


def by_indexing(to: torch.Tensor, source: torch.Tensor, to_blocks: list[int], from_blocks: list[int]) -> None:
    """One copy, through pinned memory."""
    staged = torch.empty(len(to_blocks), *BLOCK, dtype=to.dtype, pin_memory=True)
    if to.is_cuda:
        torch.index_select(source, 0, torch.tensor(from_blocks), out=staged)
        to[to_blocks] = staged.to(to.device, non_blocking=True)
    else:
        to[to_blocks] = staged.copy_(source[from_blocks])


def seconds_of(swap: Swap, to: torch.Tensor, source: torch.Tensor) -> float:
    to_blocks, from_blocks = (random.sample(range(BLOCKS), SWAPPED) for _ in range(2))
    torch.cuda.synchronize()
    start = time.perf_counter()
    for layer in range(LAYERS):
        swap(to[layer], source[layer], to_blocks, from_blocks)
    torch.cuda.synchronize()
    seconds = time.perf_counter() - start
    assert torch.equal(to[:, to_blocks].cuda(), source[:, from_blocks].cuda())
    return seconds


def main() -> None:
    gpu = torch.randn(LAYERS, BLOCKS, *BLOCK, dtype=torch.bfloat16, device="cuda")
    host = torch.empty_like(gpu, device="cpu", pin_memory=True).copy_(gpu)
    swaps = (block_by_block, by_indexing, by_ferry)
    for direction, to, source in (("in", gpu, host), ("out", host, gpu)):
        turns = [[seconds_of(swap, to, source) for swap in swaps] for _ in range(TURNS)]
        for swap, times in zip(swaps, zip(*turns, strict=True), strict=True):
            rate = LAYERS * SWAPPED * gpu[0, 0].nbytes / statistics.median(times) / 1e9
            print(f"swap {direction:<3} {swap.__name__:<15} {rate:6.1f} GB/s")


if __name__ == "__main__":
    main()
