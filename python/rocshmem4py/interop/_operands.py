"""The checks and calls that arrays and tensors share. A stream of None means a call on the host."""

import math
import operator
from collections.abc import Iterable
from typing import Any, Literal, SupportsIndex

import _rocshmem4py as core

from .. import _heap

Shape = SupportsIndex | Iterable[SupportsIndex]
Op = Literal["sum", "prod", "min", "max", "and", "or", "xor"]


class Operand:
    """Contiguous memory that has not been freed."""

    __slots__ = ("address", "dtype", "nbytes", "shape")

    def __init__(self, view: Any, address: int, nbytes: int, is_contiguous: bool) -> None:
        if not is_contiguous:
            raise ValueError(f"an operand of shape {tuple(view.shape)} is not contiguous")
        if nbytes != 0:
            _heap.find_block(address)
        elif _heap.is_closed(view):
            raise ValueError(_heap.FREED)
        self.address = address
        self.nbytes = nbytes
        self.dtype = view.dtype
        self.shape = view.shape

    @property
    def count(self) -> int:
        return int(math.prod(self.shape))

    @property
    def dtype_name(self) -> str:
        return str(self.dtype).removeprefix("torch.")


def extents(shape: Shape) -> tuple[int, ...]:
    sizes = tuple(map(operator.index, shape if isinstance(shape, Iterable) else [shape]))
    if any(size < 1 for size in sizes):
        raise ValueError(f"every extent must be at least 1, but the shape is {sizes}")
    return sizes


def _require_same_dtype(dst: Operand, src: Operand) -> None:
    if dst.dtype != src.dtype:
        raise TypeError(f"dst has the dtype {dst.dtype}, but src has {src.dtype}")


def _require_alike(dst: Operand, src: Operand) -> None:
    _require_same_dtype(dst, src)
    if dst.shape != src.shape:
        raise ValueError(f"dst has the shape {tuple(dst.shape)}, but src has {tuple(src.shape)}")


def _signal_address(signal: Operand) -> int:
    if signal.dtype_name not in ("int64", "uint64"):
        raise TypeError(f"a signal has the dtype int64 or uint64, not {signal.dtype}")
    if signal.count != 1:
        raise ValueError(f"a signal has one element, not {signal.count}")
    return signal.address


def put(dst: Operand, src: Operand, peer: int, stream: int | None) -> None:
    _require_alike(dst, src)
    if stream is None:
        core.rocshmem_putmem(dst.address, src.address, dst.nbytes, peer)
    else:
        core.rocshmem_putmem_on_stream(dst.address, src.address, dst.nbytes, peer, stream)


def get(dst: Operand, src: Operand, peer: int, stream: int | None) -> None:
    _require_alike(dst, src)
    if stream is None:
        core.rocshmem_getmem(dst.address, src.address, dst.nbytes, peer)
    else:
        core.rocshmem_getmem_on_stream(dst.address, src.address, dst.nbytes, peer, stream)


def put_signal(
    dst: Operand, src: Operand, signal: Operand, value: int, op: int, peer: int, stream: int | None
) -> None:
    _require_alike(dst, src)
    arguments = dst.address, src.address, dst.nbytes, _signal_address(signal), value, op, peer
    if stream is None:
        core._putmem_signal(*arguments)
    else:
        core.rocshmem_putmem_signal_on_stream(*arguments, stream)


def wait_until(signal: Operand, cmp: int, value: int, stream: int | None) -> None:
    if stream is None:
        core.rocshmem_signal_wait_until(_signal_address(signal), cmp, value)
    else:
        core.rocshmem_signal_wait_until_on_stream(_signal_address(signal), cmp, value, stream)


def broadcast(team: int, dst: Operand, src: Operand, pe_root: int, stream: int | None) -> None:
    _require_alike(dst, src)
    core._broadcast(team, dst.address, src.address, dst.nbytes, pe_root, stream)


def alltoall(team: int, dst: Operand, src: Operand, stream: int | None) -> None:
    _require_same_dtype(dst, src)
    members = core.rocshmem_team_n_pes(team)
    if members < 0:
        raise ValueError(f"team {team} is invalid, was destroyed, or is not this PE's")
    if dst.count != src.count:
        raise ValueError(f"dst has {dst.count} elements, but src has {src.count}")
    if dst.count % members != 0:
        raise ValueError(f"{dst.count} elements cannot be shared equally among {members} PEs")
    core._alltoall(team, dst.address, src.address, dst.nbytes // members, stream)


def all_reduce(team: int, dst: Operand, src: Operand, op: Op, stream: int | None) -> None:
    _require_alike(dst, src)
    core._all_reduce(team, dst.address, src.address, dst.count, dst.dtype_name, op, stream)
