"""Starting a job from mpi4py or torch.distributed. Both pass a unique id round."""

import os
from typing import Any

import _rocshmem4py as core

_owns_process_group = False


def init_with_mpi(mpi_comm: Any = None) -> None:
    """Collective. Starts a job on an mpi4py communicator, by default the world."""
    from mpi4py import MPI

    comm = MPI.COMM_WORLD if mpi_comm is None else mpi_comm
    uid = comm.bcast(core.rocshmem_get_uniqueid() if comm.rank == 0 else None)
    core.rocshmem_init_attr(comm.rank, comm.size, uid)


def init_rocshmem_by_uniqueid(group: Any = None) -> None:
    """Collective. Starts a job on a process group of PyTorch's, with its current GPU if any."""
    import torch
    import torch.distributed as dist

    rank = dist.get_rank(group)
    if rank < 0:
        raise ValueError("this process is not a member of the group")
    if torch.cuda.is_available():
        torch.cuda.synchronize()  # Makes the GPU's context current, which is how init finds it.
    uid = [core.rocshmem_get_uniqueid() if rank == 0 else None]
    first = 0 if group in (None, dist.group.WORLD) else dist.get_global_rank(group, 0)
    dist.broadcast_object_list(uid, src=first, group=group)
    assert uid[0] is not None
    core.rocshmem_init_attr(rank, dist.get_world_size(group), uid[0])


def init_with_torch(
    group: Any = None, backend: str | None = None, init_method: str | None = None
) -> None:
    """Collective. Starts a job on a process group of PyTorch's, by default the world.

    A process that has not used a GPU yet takes one by LOCAL_RANK. If torch.distributed has not been
    started, this starts it with `backend` and `init_method`. The default backend has NCCL for GPU
    tensors, but needs only Gloo until the program passes it one.
    """
    global _owns_process_group
    import torch
    import torch.distributed as dist

    has_gpu = torch.cuda.is_available()
    if has_gpu and not torch.cuda.is_initialized() and "LOCAL_RANK" in os.environ:
        torch.cuda.set_device(int(os.environ["LOCAL_RANK"]) % torch.cuda.device_count())
    if not dist.is_initialized():
        usual = "cpu:gloo,cuda:nccl" if has_gpu and dist.is_nccl_available() else "gloo"
        dist.init_process_group(backend or usual, init_method=init_method)
        _owns_process_group = True
    init_rocshmem_by_uniqueid(group)


def finalize_with_torch() -> None:
    """Collective. Finalizes, and stops torch.distributed if init_with_torch started it."""
    global _owns_process_group
    import torch.distributed as dist

    core.rocshmem_finalize()
    if _owns_process_group and dist.is_initialized():
        dist.destroy_process_group()
    _owns_process_group = False
