"""SymmetricBuffer, and the lifetime of blocks."""

import copy
import ctypes
import gc

import numpy as np
import pytest

import rocshmem4py as shmem


@pytest.fixture(autouse=True)
def without_earlier_garbage():
    gc.collect()
    shmem.SymmetricBuffer(1).free()


def contents(buffer):
    into = ctypes.create_string_buffer(buffer.nbytes)
    shmem.rocshmem_getmem(ctypes.addressof(into), buffer.ptr, buffer.nbytes, shmem.rocshmem_my_pe())
    return into.raw


def test_put_and_get(me, left, right):
    first, second = shmem.SymmetricBuffer(2), shmem.rocshmem_create_buffer(2)
    sent = ctypes.create_string_buffer(bytes([me + 1]))
    first.put(ctypes.addressof(sent), 1, right)
    shmem.rocshmem_barrier_all()
    second.get(first.ptr, 2, right)
    assert (contents(first), contents(second)) == (bytes([left + 1, 0]), bytes([me + 1, 0]))
    with pytest.raises(ValueError, match="no room for 3"):
        first.put(second.ptr, 3, right)


def test_peer_buffers(right, pes, is_far):
    buffer = shmem.SymmetricBuffer(8)
    with pytest.raises(ValueError, match="is outside"):
        shmem.rocshmem_get_peer_buffer(buffer, pes)
    if is_far:
        assert buffer.get_remote_ptr(right) == 0
        with pytest.raises(RuntimeError, match="needs the network"):
            shmem.rocshmem_get_peer_buffer(buffer, right)
        return
    closed, peer = (shmem.rocshmem_get_peer_buffer(buffer, right) for _ in range(2))
    closed.free()
    assert (peer.ptr, peer.nbytes) == (buffer.get_remote_ptr(right), 8)
    buffer.free()
    for freed in (buffer, closed, peer):
        with pytest.raises(ValueError, match="freed"):
            freed.get_remote_ptr(0)
        freed.free()


def test_other_libraries_view_it_without_a_copy():
    buffer = shmem.SymmetricBuffer(16, device="cpu")
    assert np.from_dlpack(buffer).ctypes.data == buffer.ptr
    interface = buffer.__cuda_array_interface__
    assert (interface["version"], interface["shape"]) == (3, (16,))
    assert interface["data"] == (buffer.ptr, False)
    with pytest.raises(TypeError):
        copy.copy(buffer)


def test_freed_memory_is_reused_and_cleared(me):
    buffer = shmem.SymmetricBuffer(8)
    address = buffer.ptr
    shmem.rocshmem_long_p(address, -1, me)
    buffer.free()
    again = shmem.SymmetricBuffer(8)
    assert (again.ptr, contents(again)) == (address, bytes(8))


def test_a_view_on_one_pe_keeps_freed_memory_from_reuse(me):
    buffer = shmem.SymmetricBuffer(8, device="cpu")
    address = buffer.ptr
    view = np.from_dlpack(buffer) if me == 0 else None
    buffer.free()
    other = shmem.SymmetricBuffer(8, device="cpu")
    assert other.ptr != address
    del view
    assert shmem.SymmetricBuffer(8, device="cpu").ptr == address


def test_garbage_is_reclaimed_only_when_every_pe_has_dropped_it(me):
    buffer = shmem.SymmetricBuffer(8)
    address = buffer.ptr
    if me != 0:
        del buffer
        gc.collect()
    shmem.rocshmem_barrier_all()
    other = shmem.SymmetricBuffer(8)
    assert other.ptr != address
    if me == 0:
        del buffer
    assert shmem.SymmetricBuffer(8).ptr == address


def test_more_blocks_than_one_ballot_holds(pes):
    if pes > 2:
        pytest.skip("slow with more PEs than cores")
    buffers = [shmem.SymmetricBuffer(8, device="cpu") for _ in range(1100)]
    address = buffers.pop().ptr
    assert shmem.SymmetricBuffer(8, device="cpu").ptr == address


def test_bad_requests_raise_on_every_pe(me, pes):
    for size, error in ((0, ValueError), (-1, ValueError), (1.5, TypeError), (2**70, RuntimeError)):
        with pytest.raises(error):
            shmem.SymmetricBuffer(size)
    if pes == 1:
        return
    with pytest.raises(ValueError, match=f"disagree.*allocate {8 + me} bytes"):
        shmem.SymmetricBuffer(8 + me)
    buffers = [shmem.SymmetricBuffer(8) for _ in range(pes)]
    with pytest.raises(ValueError, match="disagree.*free"):
        buffers[me].free()
