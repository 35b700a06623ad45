"""Triton kernels. They need a GPU."""

import pytest
import torch
import triton.language as tl

import rocshmem4py
import triton
from rocshmem4py.interop import triton as shmem
from rocshmem4py.interop.torch import create_tensor


@triton.jit
def next_pe():
    return (shmem.my_pe() + 1) % shmem.n_pes()


@shmem.jit
def put_then_get(inbox, sent, fetched, count, team):
    shmem.put(inbox, sent, count, next_pe())
    shmem.quiet()
    shmem.barrier_all()
    shmem.get(fetched, inbox, count, next_pe())
    shmem.barrier(team)


@shmem.jit(do_not_specialize=["step"])
def store_then_signal(inbox, arrived, total, step, BLOCK: tl.constexpr):
    offsets = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    tl.store(shmem.peer_pointer(inbox, next_pe()) + offsets, offsets + shmem.my_pe())
    shmem.fence()
    shmem.signal(arrived, step, shmem.SIGNAL_ADD, next_pe())
    shmem.wait_until(arrived, shmem.CMP_GE, step * tl.num_programs(0))
    tl.atomic_add(total, tl.sum(tl.load(inbox + offsets)))


@shmem.jit
def bounce(inbox, outbox, arrived, stale, rounds, BLOCK: tl.constexpr):
    offsets = tl.arange(0, BLOCK)
    for step in range(1, rounds + 1):
        tl.store(outbox + offsets, offsets + step)
        shmem.put_signal(inbox, outbox, BLOCK, arrived, step, shmem.SIGNAL_SET, next_pe())
        shmem.wait_until(arrived, shmem.CMP_EQ, step)
        tl.atomic_add(stale, tl.sum((tl.load(inbox + offsets) != offsets + step).to(tl.int32)))
        shmem.barrier_all()


@shmem.jit
def count_pes(result):
    tl.store(result, shmem.n_pes())


@pytest.mark.parametrize(("dtype", "warps"), [(torch.int8, 1), (torch.float32, 32)])
def test_put_get_and_barrier(me, left, dtype, warps):
    def data(pe):
        return ((torch.arange(10_001, device="cuda") + pe) % 100).to(dtype)

    inbox = create_tensor(10_001, dtype)
    fetched = torch.zeros_like(inbox)
    team = rocshmem4py.ROCSHMEM_TEAM_SHARED
    put_then_get[(1,)](inbox, data(me), fetched, 10_001, team, num_warps=warps)
    assert torch.equal(inbox, data(left))
    assert torch.equal(fetched, data(me))


def test_each_program_signals_once(left):
    inbox, arrived = create_tensor(1024, torch.int32), create_tensor(1, torch.int64)
    total = torch.zeros(1, dtype=torch.int32, device="cuda")
    store_then_signal[(4,)](inbox, arrived, total, 3, 256)
    assert total.item() == sum(range(left, 1024 + left))
    assert arrived.item() == 12


def test_loads_after_a_wait_see_the_data():
    inbox, arrived = create_tensor(2048, torch.int32), create_tensor(1, torch.int64)
    stale = torch.zeros(1, dtype=torch.int32, device="cuda")
    bounce[(1,)](inbox, torch.empty_like(inbox), arrived, stale, 100, 2048)
    assert (stale.item(), arrived.item()) == (0, 100)


def test_autotuning(pes):
    tuned = triton.autotune([triton.Config({}, num_warps=2)], key=[])(count_pes)
    result = torch.zeros(1, dtype=torch.int32, device="cuda")
    tuned[(1,)](result)
    assert result.item() == pes


def test_kernels_follow_a_new_init(me, left):
    result = torch.zeros(1, dtype=torch.int32, device="cuda")
    earlier = create_tensor(4)[1:]  # It keeps the old heap's addresses from being used again.
    test_put_get_and_barrier(me, left, torch.int8, 1)
    rocshmem4py.rocshmem_finalize()
    with pytest.raises(RuntimeError, match="after rocshmem_finalize"):
        count_pes[(1,)](result)
    rocshmem4py.rocshmem_init()
    test_put_get_and_barrier(me, left, torch.int8, 1)
    assert earlier.tolist() == [0, 0, 0]
