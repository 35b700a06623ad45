"""Symmetric tensors: a put round a ring, a peer's view, and an all-reduce. It needs no GPU.

torchrun --nproc-per-node 2 examples/torch_ring.py
"""

import torch

import rocshmem4py
from rocshmem4py.interop import torch as shmem

rocshmem4py.init_with_torch()
me, pes = rocshmem4py.rocshmem_my_pe(), rocshmem4py.rocshmem_n_pes()
left, right = (me - 1) % pes, (me + 1) % pes

inbox = shmem.create_tensor(1024, torch.float32)
total = shmem.create_tensor(1024, torch.float32)
ramp = torch.arange(1024.0, device=inbox.device)

# With a GPU, all of this is queued on the current stream.
shmem.put(inbox, ramp + me, right)
shmem.barrier_all()
assert torch.equal(inbox, ramp + left)
assert torch.equal(shmem.get_peer_tensor(inbox, right), ramp + me)

shmem.all_reduce(rocshmem4py.ROCSHMEM_TEAM_WORLD, total, inbox)
assert torch.equal(total, ramp * pes + sum(range(pes)))
print(f"PE {me} of {pes}: correct on {inbox.device}")

shmem.free_tensor(total)
shmem.free_tensor(inbox)
rocshmem4py.finalize_with_torch()
