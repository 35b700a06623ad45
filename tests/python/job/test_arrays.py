"""NumPy arrays."""

import functools

import numpy as np
import pytest

import rocshmem4py
from rocshmem4py.interop import numpy as shmem

WORLD = rocshmem4py.ROCSHMEM_TEAM_WORLD
OPS = {"sum": np.add, "prod": np.multiply, "min": np.minimum, "max": np.maximum}
BITWISE_OPS = {"and": np.bitwise_and, "or": np.bitwise_or, "xor": np.bitwise_xor}


@pytest.mark.parametrize("dtype", ["?", "i2", "f8", "c8", "i1,f4", "datetime64[s]"])
def test_put_and_get_of_slices(me, left, right, dtype):
    def data(pe):
        return np.array([pe, 1, 0]).astype(dtype)

    array = shmem.create_array((2, 3), dtype)
    shmem.put(array[1], data(me), right)
    shmem.barrier_all()
    np.testing.assert_array_equal(array, [np.zeros(3, dtype), data(left)])
    fetched = np.zeros(3, dtype)
    shmem.get(fetched, array[1], right)
    np.testing.assert_array_equal(fetched, data(me))
    shmem.free_array(array)


def test_peer_arrays_are_no_copies(near, me, left, right):
    array = shmem.create_array(4, np.int32)
    shmem.get_peer_array(array[2:], right)[:] = me + 1
    shmem.barrier_all()
    assert array.tolist() == [0, 0, left + 1, left + 1]


def test_put_with_a_signal(me, left, right):
    array, signals = shmem.create_array(1000), shmem.create_array(2, np.uint64)
    shmem.put_signal(array, np.full(1000, me + 1.0), signals[1:], 3, 1, right)
    shmem.wait_until(signals[1:], rocshmem4py.ROCSHMEM_CMP_EQ, 3)
    assert (array == left + 1).all()


@pytest.mark.parametrize("dtype", "f2 f4 f8 i1 i2 i4 i8 u1 u2 u4 u8".split())
def test_all_reduce(me, pes, dtype):
    terms = [((np.arange(50) + pe) % 5 - 2).astype(dtype) for pe in range(pes)]
    result = shmem.create_array(50, dtype)
    for op, combine in (OPS if dtype[0] == "f" else OPS | BITWISE_OPS).items():
        shmem.all_reduce(WORLD, result, terms[me], op)
        np.testing.assert_array_equal(result, functools.reduce(combine, terms))


def test_broadcast_and_alltoall(me, pes):
    result = shmem.create_array((pes, 2), int)
    shmem.alltoall(WORLD, result, np.repeat(10 * me + np.arange(pes), 2))
    assert result.tolist() == [[10 * pe + me] * 2 for pe in range(pes)]
    shmem.broadcast(WORLD, result, np.full((pes, 2), me), pes - 1)
    assert (result == pes - 1).all()


def test_free_empties_arrays_and_isolates_slices(near, right):
    array = shmem.create_array(4)
    peer, part, exported = shmem.get_peer_array(array, right), array[1:], memoryview(array)
    shmem.free_array(array)
    assert array.size == peer.size == 0
    for call in (
        lambda: shmem.put(part, np.ones(3), right),
        lambda: shmem.put(array, array, right),
        lambda: shmem.get_peer_array(part, right),
        lambda: shmem.free_array(array),
    ):
        with pytest.raises(ValueError, match="freed"):
            call()
    later = [shmem.create_array(4) for _ in range(3)]
    part[:] = exported[0] = 1.0
    assert not np.any(later)


def test_a_freed_scalar_is_closed(right):
    scalar = shmem.create_array(())
    shmem.free_array(scalar)
    with pytest.raises(ValueError, match="read-only"):
        scalar[()] = 1
    with pytest.raises(ValueError, match="freed"):
        shmem.get(np.zeros(()), scalar, right)


def test_bad_operands_raise(pes):
    array, signal = shmem.create_array(6, np.float32), shmem.create_array(2, np.int64)
    ones = np.ones(6, np.float32)
    frozen = np.frombuffer(bytes(24), np.float32)
    for error, problem, call, *arguments in [
        (TypeError, "dtype float32, but src has int32", shmem.put, array, ones.astype("i4"), 0),
        (ValueError, r"shape \(6,\), but src has \(5,\)", shmem.put, array, ones[1:], 0),
        (ValueError, "not contiguous", shmem.put, array[::2], ones[:3], 0),
        (ValueError, "not symmetric", shmem.put, ones, array, 0),
        (ValueError, "is outside", shmem.put, array, ones, pes),
        (ValueError, "is outside", shmem.get_peer_array, array, -1),
        (TypeError, "expected a NumPy array", shmem.put, array, [1] * 6, 0),
        (ValueError, "read-only", shmem.get, frozen, array, 0),
        (ValueError, "whole allocation", shmem.free_array, array[:3]),
        (ValueError, "not this PE's copy", shmem.free_array, ones),
        (TypeError, "holds references", shmem.create_array, 1, object),
        (ValueError, "at least 1", shmem.create_array, (-2, -2)),
        (ValueError, "op is 'xor'", shmem.all_reduce, WORLD, array, ones, "xor"),
        (TypeError, "complex64", shmem.all_reduce, WORLD, array.view("c8"), ones.view("c8")),
        (ValueError, "TEAM_INVALID", shmem.all_reduce, -1, array, ones),
        (ValueError, "root", shmem.broadcast, WORLD, array, ones, pes),
        (ValueError, "6 elements, but src has 5", shmem.alltoall, WORLD, array, ones[1:]),
        (TypeError, "int64 or uint64", shmem.wait_until, array[:1], 0, 0),
        (ValueError, "one element", shmem.wait_until, signal, 0, 0),
        (ValueError, "operation 7", shmem.put_signal, array, ones, signal[:1], 1, 7, 0),
    ]:
        with pytest.raises(error, match=problem):
            call(*arguments)
    if pes > 1:
        with pytest.raises(ValueError, match="shared equally"):
            shmem.alltoall(WORLD, array[:5], ones[:5])
    shmem.barrier_all()
    assert not array.any()
