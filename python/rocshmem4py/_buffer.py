"""Symmetric memory as plain bytes, with no need for NumPy or PyTorch."""

from __future__ import annotations

from typing import Any

import _rocshmem4py as core

from . import _heap


class SymmetricBuffer:
    """Zeroed bytes of the symmetric heap. Making one is collective.

    It is in GPU memory if the PE's heap is, unless `device` is "cpu". Other libraries can view it
    through DLPack or `__cuda_array_interface__`.
    """

    def __init__(self, size: int, *, device: _heap.Device | None = None) -> None:
        block = _heap.allocate(size, device)
        self._open(block, block.address, is_peer=False)

    def _open(self, block: _heap.Block, address: int, is_peer: bool) -> None:
        self._block: _heap.Block | None = block
        self._address = address
        self._nbytes = block.nbytes
        self._is_peer = is_peer
        self._lent: _heap.Block | None = None
        block.track(self, SymmetricBuffer._close)

    def _close(self) -> None:
        self._block = None

    def _live_block(self) -> _heap.Block:
        if self._block is None:
            raise ValueError(_heap.FREED)
        return self._block

    @property
    def ptr(self) -> int:
        """The address of the first byte. Raises ValueError once the buffer has been freed."""
        self._live_block()
        return self._address

    @property
    def nbytes(self) -> int:
        return self._nbytes

    def free(self) -> None:
        """Collective, and closes the peer buffers too. A second call does nothing.

        On a peer buffer it is not collective, and closes only that one.
        """
        if self._is_peer:
            self._close()
        elif self._block is not None:
            _heap.free(self._address, self._nbytes)

    def get_remote_ptr(self, pe: int) -> int:
        """Where this PE can load and store `pe`'s copy, or 0 if that needs the network."""
        return core.rocshmem_ptr(self._live_block().address, pe)

    def put(self, source_ptr: int, nelems: int, pe: int) -> None:
        """Copies `nelems` bytes from a local address to the start of `pe`'s copy."""
        core.rocshmem_putmem(self._start_of(nelems), source_ptr, nelems, pe)

    def get(self, source_ptr: int, nelems: int, pe: int) -> None:
        """Copies `nelems` bytes from a symmetric address on `pe` to the start of this buffer."""
        core.rocshmem_getmem(self._start_of(nelems), source_ptr, nelems, pe)

    def _start_of(self, nbytes: int) -> int:
        if not 0 <= nbytes <= self._nbytes:
            raise ValueError(f"a buffer of {self._nbytes} bytes has no room for {nbytes}")
        return self.ptr

    @property
    def __cuda_array_interface__(self) -> dict[str, Any]:
        # Its consumer holds only this object, and never says when it is done.
        self._lent = self._live_block()
        return {
            "version": 3,
            "shape": (self._nbytes,),
            "typestr": "|u1",
            "strides": None,
            "data": (self._address, False),
        }

    def _export(self) -> Any:
        return self._live_block().export(self._address, self._nbytes)

    def __dlpack__(self, **options: Any) -> Any:
        return self._export().__dlpack__(**options)

    def __dlpack_device__(self) -> Any:
        return self._export().__dlpack_device__()

    def __reduce__(self) -> Any:
        raise TypeError("a SymmetricBuffer cannot be copied or pickled")

    def __repr__(self) -> str:
        where = "freed" if self._block is None else f"at {self._address:#x}"
        return f"<SymmetricBuffer of {self._nbytes} bytes, {where}>"


def rocshmem_create_buffer(nbytes: int) -> SymmetricBuffer:
    """Collective. The same as SymmetricBuffer(nbytes)."""
    return SymmetricBuffer(nbytes)


def rocshmem_get_peer_buffer(buf: SymmetricBuffer, peer: int) -> SymmetricBuffer:
    """A view of `peer`'s copy. Raises RuntimeError if that PE needs the network."""
    block = buf._live_block()
    view = SymmetricBuffer.__new__(SymmetricBuffer)
    view._open(block, _heap.peer_address(block.address, peer), is_peer=True)
    return view
