"""One Triton kernel that computes, sends to the next PE, and uses what the last one sent.

torchrun --nproc-per-node 2 examples/triton_ring.py
"""

import sys

import torch
import triton.language as tl

import rocshmem4py
from rocshmem4py.interop import triton as shmem
from rocshmem4py.interop.torch import create_tensor

BLOCKS, BLOCK = 4, 1024


@shmem.jit
def add_neighbours_square(
    x: tl.tensor, outbox: tl.tensor, inbox: tl.tensor, arrived: tl.tensor, BLOCK: tl.constexpr
) -> None:
    block = tl.program_id(0)
    start = block * BLOCK
    offsets = start + tl.arange(0, BLOCK)
    own = tl.load(x + offsets)
    tl.store(outbox + offsets, own * own)

    right = (shmem.my_pe() + 1) % shmem.n_pes()
    signal = arrived + block
    shmem.put_signal(inbox + start, outbox + start, BLOCK, signal, 1, shmem.SIGNAL_SET, right)
    shmem.wait_until(signal, shmem.CMP_EQ, 1)
    tl.store(x + offsets, own + tl.load(inbox + offsets))


if not torch.cuda.is_available():
    sys.exit("Triton needs a GPU")
rocshmem4py.init_with_torch()
me, pes = rocshmem4py.rocshmem_my_pe(), rocshmem4py.rocshmem_n_pes()

inbox = create_tensor(BLOCKS * BLOCK, torch.int32)
arrived = create_tensor(BLOCKS, torch.int64)
ramp = torch.arange(BLOCKS * BLOCK, dtype=torch.int32, device="cuda")
x = ramp + me
add_neighbours_square[(BLOCKS,)](x, torch.empty_like(x), inbox, arrived, BLOCK)

assert torch.equal(x, ramp + me + (ramp + (me - 1) % pes) ** 2)
print(f"PE {me} of {pes}: correct")
rocshmem4py.finalize_with_torch()
