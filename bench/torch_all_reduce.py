"""PyTorch's symmetric-memory all-reduce, timed as stream_calls.cpp times ours.

Usage: PES full|quick FILTER [SIZE...]. Each result is the better of its one-shot and two-shot.
"""

import signal
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial

import torch
import torch.distributed as dist
import torch.distributed._symmetric_memory as symmetric

SIZES = (1 << 10, 1 << 13, 1 << 16, 1 << 18, 1 << 20, 1 << 22, 1 << 25)
QUICK_SIZES = (1 << 10, 1 << 18)
CALLS_PER_BATCH = 20
SECONDS_PER_SIZE = 20
MOST_BLOCKS = 24
BYTES_PER_BLOCK = 1024 * 16


def inputs(pe: int, count: int) -> torch.Tensor:
    """Small whole numbers, whose sums are exact."""
    return ((torch.arange(count, device="cuda") + 7 * pe) % 127 + 1).float()


def microseconds(call: Callable[[], object], replays: bool, batches: int) -> float:
    def queue() -> None:
        for _ in range(CALLS_PER_BATCH):
            call()

    batch: Callable[[], None] = queue
    if replays:
        graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph):
            queue()
        batch = graph.replay
    batch()
    torch.cuda.synchronize()
    start = time.perf_counter()
    for _ in range(batches):
        batch()
    torch.cuda.synchronize()
    return (time.perf_counter() - start) * 1e6 / (batches * CALLS_PER_BATCH)


def fits(size: int, pes: int) -> bool:
    """Whether a kernel in which each PE sums `size` bytes is safe to run.

    A block fills a processor, and the blocks of PEs that share a GPU must all run at once. With
    next to no processor left over, they stall.
    """
    blocks = min(-(-size // BYTES_PER_BLOCK), MOST_BLOCKS)
    sharers = -(-pes // torch.cuda.device_count())
    processors = torch.cuda.get_device_properties().multi_processor_count
    return bool((blocks + 1) * sharers <= processors)


def run_pe(
    pe: int, pes: int, store: str, quick: bool, wanted: dict[str, bool], sizes: list[int]
) -> None:
    torch.cuda.set_device(pe % torch.cuda.device_count())
    dist.init_process_group("gloo", init_method=f"file://{store}", rank=pe, world_size=pes)
    group = dist.distributed_c10d._get_default_group().group_name
    for size in sizes:
        signal.alarm(SECONDS_PER_SIZE)  # Its kernels wait for each other without a limit.
        kernels = [torch.ops.symm_mem.one_shot_all_reduce] if fits(size, pes) else []
        if fits(size // pes, pes):
            kernels.append(torch.ops.symm_mem.two_shot_all_reduce_)
        if not kernels:
            continue
        count = size // 4
        data = symmetric.empty(
            count, dtype=torch.float32, device=f"cuda:{torch.cuda.current_device()}"
        )
        symmetric.rendezvous(data, group)
        calls = [partial(kernel, data, "sum", group) for kernel in kernels]
        expected = torch.stack([inputs(other, count) for other in range(pes)]).sum(0)
        # Checked apart from the timing, because two-shot sums in place.
        for call in calls:
            data.copy_(inputs(pe, count))
            if not torch.equal(call(), expected):
                sys.exit(f"PE {pe}: FAILED: all-reduce of {size} bytes")
        data.zero_()
        for name, replays in wanted.items():
            best = min(microseconds(call, replays, 1 if quick else 10) for call in calls)
            if pe == 0:
                print(f"{name}\t{size}\t{best:.6g}", flush=True)
        dist.barrier()
    dist.destroy_process_group()


def main() -> None:
    pes, mode, only = int(sys.argv[1]), sys.argv[2], sys.argv[3]
    sizes = [*map(int, sys.argv[4:] or (QUICK_SIZES if mode == "quick" else SIZES))]
    # Its kernels take whole 16-byte words for each PE.
    sizes = [size for size in sizes if size % (16 * pes) == 0 and size <= SIZES[-1]]
    rows = {"stream all-reduce": False, "stream all-reduce, graph": True}
    wanted = {name: replays for name, replays in rows.items() if only in name}
    if not wanted:
        return
    with tempfile.TemporaryDirectory() as folder:
        arguments = (pes, f"{folder}/store", mode == "quick", wanted, sizes)
        torch.multiprocessing.spawn(run_pe, arguments, nprocs=pes)


if __name__ == "__main__":
    main()
