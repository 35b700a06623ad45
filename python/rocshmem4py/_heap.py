"""The blocks behind buffers, arrays and tensors, and when they go back to the heap.

Every view holds its Block. Giving a block back is collective, so neither the garbage collector nor
one PE can do it: a Block that dies is only marked unused. Each allocation and each free then takes
a vote, and releases the blocks that no PE uses. So no view ever sees another block's data.
"""

import operator
import weakref
from bisect import bisect_right, insort
from collections.abc import Callable
from functools import cache
from typing import Any, Literal, TypeVar

import _rocshmem4py as core

View = TypeVar("View")
Device = Literal["cpu", "cuda"]

FREED = "the memory has been freed"

_BALLOT_BYTES = 128
_REQUEST_BITS = 64
_REQUEST_MASK = (1 << _REQUEST_BITS) - 1


class Block:
    def __init__(self, address: int, nbytes: int, on_gpu: bool, slot: int) -> None:
        self.address = address
        self.nbytes = nbytes
        self.on_gpu = on_gpu
        self.slot = slot  # The same on every PE.
        self.is_freed = False
        self._views: weakref.WeakValueDictionary[tuple[int, Callable[[Any], None]], Any]
        self._views = weakref.WeakValueDictionary()

    def export(self, address: int, nbytes: int) -> Any:
        """Bytes of this PE's copy or a peer's, by DLPack. They hold the block."""
        return core._export(address, nbytes, self.on_gpu, self)

    def track(self, view: View, close: Callable[[View], None]) -> View:
        """Has `close(view)` called when the block is freed."""
        self._views[id(view), close] = view
        return view

    def close(self) -> None:
        self.is_freed = True
        for (_, close), view in list(self._views.items()):
            close(view)
            _closed_views[id(view)] = view
        self._views.clear()


class _Heap:
    """The state of one job, from its first allocation to its finalize."""

    def __init__(self) -> None:
        self.blocks: weakref.WeakValueDictionary[int, Block] = weakref.WeakValueDictionary()
        self.addresses: list[int] = []  # Ascending.
        self.slots: list[int] = []  # Each one's address, or 0.
        self.unused_slots: list[int] = []  # The garbage collector appends to it.
        self.unused_bits = 0
        self.ballot: memoryview | None = None

    def add(self, address: int, nbytes: int, on_gpu: bool) -> Block:
        if all(self.slots):
            self.slots.append(0)
        slot = self.slots.index(0)
        self.slots[slot] = address
        insort(self.addresses, address)
        block = self.blocks[address] = Block(address, nbytes, on_gpu, slot)
        weakref.finalize(block, self.unused_slots.append, slot)
        return block

    def vote(self, request: int, description: str) -> None:
        """Collective. Raises on every PE if their requests differ."""
        while self.unused_slots:
            self.unused_bits |= 1 << self.unused_slots.pop()
        # If the PEs differ in a bit, it is lost from both the request and its complement.
        header = request | (request ^ _REQUEST_MASK) << _REQUEST_BITS
        width = 2 * _REQUEST_BITS
        common = self._and_over_pes(header | self.unused_bits << width, width + len(self.slots))
        if common % (1 << width) != header:
            raise ValueError(f"the PEs disagree: this one asks to {description}")
        self._release(common >> width)

    def _and_over_pes(self, bits: int, width: int) -> int:
        if self.ballot is None:
            start = core._allocate_zeros(_BALLOT_BYTES, False)
            self.ballot = memoryview(core._export(start, _BALLOT_BYTES, False, self.slots))
        address = core._address_of(self.ballot)
        data = bytearray(bits.to_bytes((width + 7) // 8, "little"))
        for start in range(0, len(data), _BALLOT_BYTES):
            count = min(_BALLOT_BYTES, len(data) - start)
            self.ballot[:count] = data[start : start + count]
            core._all_reduce(core.ROCSHMEM_TEAM_WORLD, address, address, count, "int8", "and", None)
            data[start : start + count] = self.ballot[:count]
        return int.from_bytes(data, "little")

    def _release(self, slot_bits: int) -> None:
        if slot_bits:
            core.hip_device_synchronize()  # Queued work outlives the views that it was given.
        while slot_bits:
            slot = slot_bits.bit_length() - 1
            slot_bits ^= 1 << slot
            self.unused_bits ^= 1 << slot
            address, self.slots[slot] = self.slots[slot], 0
            self.addresses.remove(address)
            core._release(address)


_heap = _Heap()
_closed_views: weakref.WeakValueDictionary[int, Any] = weakref.WeakValueDictionary()
# Earlier jobs whose views live on, and what keeps their memory mapped.
_ended: list[tuple[_Heap, object]] = []


@cache
def gpu() -> core._Device | None:
    return core._gpu()


def allocate(nbytes: int, device: Device | None) -> Block:
    """Collective. The block starts as zeros, by default where rocshmem_malloc would put it."""
    nbytes = operator.index(nbytes)
    if nbytes <= 0:
        raise ValueError(f"a symmetric allocation needs at least one byte, not {nbytes}")
    if nbytes >= 1 << _REQUEST_BITS - 2:
        raise RuntimeError(f"no heap has room for {nbytes} bytes")
    if device not in (None, "cpu", "cuda"):
        raise ValueError(f"the device is {device!r}, but must be 'cpu' or 'cuda'")
    found = gpu()
    on_gpu = device != "cpu" and found is not None and found.has_heap
    if device == "cuda" and not on_gpu:
        raise RuntimeError(
            "this PE has no GPU heap: it had no GPU at init, ROCSHMEM_HEAP_ALLOCATOR_TYPE is host, "
            "or AnySHMEM was built without that GPU's compiler; see `anyshmem info`"
        )
    place = "GPU" if on_gpu else "host"
    _heap.vote(nbytes << 2 | on_gpu << 1, f"allocate {nbytes} bytes of {place} memory")
    return _heap.add(core._allocate_zeros(nbytes, on_gpu), nbytes, on_gpu)


def free(address: int, nbytes: int) -> None:
    """Collective. It takes no Block, because its caller's would count as a use."""
    block = require_block(address)
    if (address, nbytes) != (block.address, block.nbytes):
        raise ValueError("only a whole allocation can be freed, not a part of one")
    block.close()
    slot = block.slot
    del block
    _heap.vote(slot << 1 | 1, f"free the {nbytes} bytes at {address:#x}")


def find_block(address: int) -> Block | None:
    """The block that holds the address, if any does. Raises if that has been freed."""
    index = bisect_right(_heap.addresses, address)
    block = _heap.blocks.get(_heap.addresses[index - 1]) if index else None
    if block is None or address >= block.address + block.nbytes:
        return None
    if block.is_freed:
        raise ValueError(FREED)
    return block


def require_block(address: int) -> Block:
    block = find_block(address)
    if block is None:
        raise ValueError(
            "the memory is not this PE's copy of a symmetric buffer, array or tensor of this job"
        )
    return block


def peer_address(address: int, pe: int) -> int:
    remote = core.rocshmem_ptr(address, pe)
    if remote == 0:
        raise RuntimeError(f"PE {pe} needs the network, so it has no view; use put and get")
    return remote


def is_closed(view: object) -> bool:
    return id(view) in _closed_views


def _end_job(hold_on_memory: object) -> None:
    global _heap
    for address in _heap.addresses:
        if block := _heap.blocks.get(address):
            block.close()
            del block
    _ended[:] = [(heap, hold) for heap, hold in [*_ended, (_heap, hold_on_memory)] if heap.blocks]
    _heap = _Heap()
    gpu.cache_clear()


core._after_finalize.append(_end_job)
