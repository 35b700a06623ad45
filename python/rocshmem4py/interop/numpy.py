"""Symmetric NumPy arrays. They are in host memory on any PE, and every call is made on the host.

Operands are C-contiguous, and may be slices. `dst` and `src` have the same dtype and shape.
"""

import math
from typing import Any

import _rocshmem4py as core
import numpy as np
from numpy.typing import DTypeLike, NDArray

from .. import _heap
from . import _operands
from ._operands import Op, Operand, Shape

Array = NDArray[Any]


def _operand(array: Array) -> Operand:
    if not isinstance(array, np.ndarray):
        raise TypeError(f"expected a NumPy array, not {type(array).__name__}")
    _require_plain(array.dtype)
    return Operand(array, core._address_of(array), array.nbytes, array.flags.c_contiguous)


def _written(array: Array) -> Operand:
    operand = _operand(array)
    if not array.flags.writeable:
        raise ValueError("dst is read-only")
    return operand


def _require_plain(dtype: np.dtype[Any]) -> None:
    if dtype.hasobject:
        raise TypeError(f"the dtype {dtype} holds references, which mean nothing on another PE")


def _make_empty(array: Array) -> None:
    array.flags.writeable = False
    core._clear_extents(array)


def _view(block: _heap.Block, address: int, shape: tuple[int, ...], dtype: np.dtype[Any]) -> Array:
    memory = block.export(address, math.prod(shape) * dtype.itemsize)
    return block.track(np.ndarray(shape, dtype, memory), _make_empty)


def create_array(shape: Shape, dtype: DTypeLike = float) -> Array:
    """Collective. Gives an array of zeros."""
    extents, element = _operands.extents(shape), np.dtype(dtype)
    _require_plain(element)
    block = _heap.allocate(math.prod(extents) * element.itemsize, "cpu")
    return _view(block, block.address, extents, element)


def free_array(array: Array) -> None:
    """Collective. Empties the array and its peer arrays."""
    whole = _operand(array)
    _heap.free(whole.address, whole.nbytes)


def get_peer_array(array: Array, peer: int) -> Array:
    """A view of `peer`'s copy. Raises RuntimeError if that PE needs the network."""
    own = _operand(array).address
    return _view(_heap.require_block(own), _heap.peer_address(own, peer), array.shape, array.dtype)


def put(dst: Array, src: Array, peer: int) -> None:
    """Copies `src` to `peer`'s copy of `dst`. It has arrived after a quiet or a barrier."""
    _operands.put(_written(dst), _operand(src), peer, None)


def get(dst: Array, src: Array, peer: int) -> None:
    """Copies `peer`'s copy of `src` to `dst`."""
    _operands.get(_written(dst), _operand(src), peer, None)


def put_signal(dst: Array, src: Array, signal: Array, value: int, op: int, peer: int) -> None:
    """A put, after which `peer`'s signal is set or added to, as ROCSHMEM_SIGNAL_* in `op` says."""
    _operands.put_signal(_written(dst), _operand(src), _operand(signal), value, op, peer, None)


def wait_until(signal: Array, cmp: int, value: int) -> None:
    """Waits for this PE's signal, which is one 64-bit integer. `cmp` is a ROCSHMEM_CMP_*."""
    _operands.wait_until(_operand(signal), cmp, value, None)


def barrier_all() -> None:
    """Completes earlier puts, and waits for every PE."""
    core.rocshmem_barrier_all()


def broadcast(team: int, dst: Array, src: Array, pe_root: int) -> None:
    """Copies the root's `src` to every member's `dst`, its own included."""
    _operands.broadcast(team, _written(dst), _operand(src), pe_root, None)


def alltoall(team: int, dst: Array, src: Array) -> None:
    """Block j of rank i's `src` becomes block i of rank j's `dst`. Their shapes may differ."""
    _operands.alltoall(team, _written(dst), _operand(src), None)


def all_reduce(team: int, dst: Array, src: Array, op: Op = "sum") -> None:
    """Combines the members' `src` into each one's `dst`, which may be `src`."""
    _operands.all_reduce(team, _written(dst), _operand(src), op, None)
