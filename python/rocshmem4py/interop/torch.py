"""Symmetric PyTorch tensors.

On a PE with a GPU each call is queued on `stream`, by default PyTorch's current one; it is waited
for only if an operand is a CPU tensor. Without a GPU each call is made on the host. Operands are
contiguous, and may be slices. `dst` and `src` have the same dtype and shape. Autograd sees none of
these calls.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import TypeAlias

import _rocshmem4py as core
import torch

from .. import _heap
from . import _operands
from ._operands import Op, Operand, Shape

Stream: TypeAlias = "torch.cuda.Stream | int | None"


def _operand(tensor: torch.Tensor) -> Operand:
    if not isinstance(tensor, torch.Tensor):
        raise TypeError(f"expected a tensor, not {type(tensor).__name__}")
    if not (tensor.is_cpu or (tensor.is_cuda and _heap.gpu())):
        raise ValueError(f"a tensor is on {tensor.device}, which this PE did not have at init")
    if tensor.layout != torch.strided or tensor.is_conj() or tensor.is_neg():
        raise ValueError("a tensor is sparse, or lazily conjugated or negated")
    nbytes = tensor.numel() * tensor.element_size()
    return Operand(tensor, tensor.data_ptr(), nbytes, tensor.is_contiguous())


def _on_stream(stream: Stream, call: Callable[..., None], *tensors: torch.Tensor) -> None:
    """Calls `call(*operands, stream)`, with the stream as an int, or None for the host."""
    operands = [_operand(tensor) for tensor in tensors]
    gpu = _heap.gpu()
    if gpu is None:
        if stream not in (None, 0):
            raise ValueError("a stream was given, but this PE had no GPU at init")
        return call(*operands, None)

    if stream is None:
        queue = torch.cuda.current_stream(gpu.ordinal)
    elif stream == 0:
        queue = torch.cuda.default_stream(gpu.ordinal)
    elif isinstance(stream, int):
        queue = torch.cuda.ExternalStream(stream, gpu.ordinal)
    else:
        queue = stream
    call(*operands, queue.cuda_stream)
    if any(tensor.is_cpu for tensor in tensors):
        queue.synchronize()  # The CPU may use them as soon as this returns.
    elif stream is not None:
        for tensor in tensors:
            tensor.record_stream(queue)  # Or PyTorch could reuse a temporary too soon.


def _make_empty(tensor: torch.Tensor) -> None:
    with torch.inference_mode(tensor.is_inference()), torch.no_grad():
        tensor.set_()


def _view(block: _heap.Block, address: int, like: torch.Tensor) -> torch.Tensor:
    memory = torch.from_dlpack(block.export(address, like.numel() * like.element_size()))
    # `data` is no view to autograd, so once it is emptied nothing holds `memory`.
    return block.track(memory.view(like.dtype).view(like.shape).data, _make_empty)


def create_tensor(
    shape: Shape, dtype: torch.dtype | None = None, *, device: _heap.Device | None = None
) -> torch.Tensor:
    """Collective. Gives a tensor of zeros, on the PE's GPU if its heap is there."""
    like = torch.empty(_operands.extents(shape), dtype=dtype, device="meta")
    block = _heap.allocate(math.prod(like.shape) * like.element_size(), device)
    return _view(block, block.address, like)


def free_tensor(t: torch.Tensor) -> None:
    """Collective. Empties the tensor and its peer tensors."""
    whole = _operand(t)
    _heap.free(whole.address, whole.nbytes)


def get_peer_tensor(t: torch.Tensor, peer: int) -> torch.Tensor:
    """A view of `peer`'s copy, on the device of `t`. Raises RuntimeError if it needs the network."""
    own = _operand(t).address
    return _view(_heap.require_block(own), _heap.peer_address(own, peer), t)


def put(dst: torch.Tensor, src: torch.Tensor, peer: int, stream: Stream = None) -> None:
    """Copies `src` to `peer`'s copy of `dst`. It has arrived after a barrier on that stream."""
    _on_stream(stream, lambda d, s, on: _operands.put(d, s, peer, on), dst, src)


def get(dst: torch.Tensor, src: torch.Tensor, peer: int, stream: Stream = None) -> None:
    """Copies `peer`'s copy of `src` to `dst`."""
    _on_stream(stream, lambda d, s, on: _operands.get(d, s, peer, on), dst, src)


def put_signal(
    dst: torch.Tensor,
    src: torch.Tensor,
    signal: torch.Tensor,
    value: int,
    op: int,
    peer: int,
    stream: Stream = None,
) -> None:
    """A put, after which `peer`'s signal is set or added to, as ROCSHMEM_SIGNAL_* in `op` says."""

    def call(d: Operand, s: Operand, word: Operand, on: int | None) -> None:
        _operands.put_signal(d, s, word, value, op, peer, on)

    _on_stream(stream, call, dst, src, signal)


def wait_until(signal: torch.Tensor, cmp: int, value: int, stream: Stream = None) -> None:
    """Waits for this PE's signal, which is one 64-bit integer. `cmp` is a ROCSHMEM_CMP_*."""
    _on_stream(stream, lambda word, on: _operands.wait_until(word, cmp, value, on), signal)


def barrier_all(stream: Stream = None) -> None:
    """Completes the stream's earlier work, and holds the stream until every PE has arrived."""

    def call(on: int | None) -> None:
        core.rocshmem_barrier_all() if on is None else core.rocshmem_barrier_all_on_stream(on)

    _on_stream(stream, call)


def broadcast(
    team: int, dst: torch.Tensor, src: torch.Tensor, pe_root: int, stream: Stream = None
) -> None:
    """Copies the root's `src` to every member's `dst`, its own included."""
    _on_stream(stream, lambda d, s, on: _operands.broadcast(team, d, s, pe_root, on), dst, src)


def alltoall(team: int, dst: torch.Tensor, src: torch.Tensor, stream: Stream = None) -> None:
    """Block j of rank i's `src` becomes block i of rank j's `dst`. Their shapes may differ."""

    def call(d: Operand, s: Operand, on: int | None) -> None:
        if on is not None and src.is_cpu and not src.is_pinned():
            raise ValueError("on a PE with a GPU, src must be on the GPU or in pinned memory")
        _operands.alltoall(team, d, s, on)

    _on_stream(stream, call, dst, src)


def all_reduce(
    team: int, dst: torch.Tensor, src: torch.Tensor, op: Op = "sum", stream: Stream = None
) -> None:
    """Combines the members' `src` into each one's `dst`, which may be `src`."""
    _on_stream(stream, lambda d, s, on: _operands.all_reduce(team, d, s, op, on), dst, src)
