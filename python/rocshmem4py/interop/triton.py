"""Calls for Triton kernels. Decorate the kernel with this module's `jit`, in place of Triton's.

A program makes each call as a whole, with scalar arguments. Counts are in elements. A signal is a
pointer to a symmetric int64 or uint64.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from typing import Any, ParamSpec, TypeVar, cast

import _rocshmem4py as core
import triton.language as tl
from triton.runtime.jit import JITFunction

import triton

from .._tool import install_prefix

Parameters = ParamSpec("Parameters")
Result = TypeVar("Result")

SIGNAL_SET = tl.constexpr(core.ROCSHMEM_SIGNAL_SET)
SIGNAL_ADD = tl.constexpr(core.ROCSHMEM_SIGNAL_ADD)
CMP_EQ = tl.constexpr(core.ROCSHMEM_CMP_EQ)
CMP_NE = tl.constexpr(core.ROCSHMEM_CMP_NE)
CMP_GT = tl.constexpr(core.ROCSHMEM_CMP_GT)
CMP_GE = tl.constexpr(core.ROCSHMEM_CMP_GE)
CMP_LT = tl.constexpr(core.ROCSHMEM_CMP_LT)
CMP_LE = tl.constexpr(core.ROCSHMEM_CMP_LE)


def extern_libs(target: Any) -> dict[str, str]:
    """The option of that name, for compiling with `triton.compile` for a GPUTarget."""
    name = "triton_cuda.ll" if target.backend == "cuda" else f"triton_{target.arch}.bc"
    library = install_prefix() / "lib" / name
    if not library.exists():
        raise RuntimeError(
            f"AnySHMEM was built without {target.backend} code for {target.arch}; install it again "
            "with that GPU's compiler on the PATH"
        )
    return {"anyshmem": str(library)}


@cache
def _current_extern_libs() -> dict[str, str]:
    return extern_libs(triton.runtime.driver.active.get_current_target())


class _Kernel(JITFunction):  # type: ignore[misc]
    _job_number = 0

    def run(self, *args: Any, **options: Any) -> Any:
        job_number = core._job_number()
        if job_number == 0 and not options["warmup"]:
            raise RuntimeError("launched before rocshmem_init, or after rocshmem_finalize")
        if job_number != self._job_number:
            self.device_caches.clear()  # Its modules were readied for another job.
            self._job_number = job_number
        options["extern_libs"] = _current_extern_libs() | dict(options.get("extern_libs") or {})
        return super().run(*args, **options)


def jit(fn: Callable[..., Any] | None = None, **options: Any) -> Any:
    """`triton.jit`, with the same options, for a kernel that makes these calls or whose callees do."""
    return partial(jit, **options) if fn is None else _Kernel(fn, **options)


def _ready_module(
    module: int, _function: int, name: str, files: dict[str, str], _hash: str
) -> None:
    binaries = (Path(path) for path in files.values() if path.endswith((".cubin", ".hsaco")))
    if any(b"anyshmem_view" in binary.read_bytes() for binary in binaries):
        if core._init_module_now(module) != core.ROCSHMEM_SUCCESS:
            raise RuntimeError(f"cannot ready the kernel {name}; the line above says why")


triton.knobs.runtime.kernel_load_end_hook.add(_ready_module)


def _builtin(function: Callable[Parameters, Result]) -> Callable[Parameters, Result]:
    """Triton runs such a function as it compiles, and passes `_semantic`."""
    return cast(Callable[Parameters, Result], tl.core.extern(function))


def _scalar(value: Any, semantic: Any) -> Any:
    value = semantic.to_tensor(value)
    if value.type.is_block():
        raise TypeError("these calls take scalars, not blocks of pointers or numbers")
    return value


def _word(value: Any, semantic: Any) -> Any:
    value = _scalar(value, semantic)
    if not (value.dtype.is_int() or value.dtype.is_ptr()):
        raise TypeError(f"expected an integer or a pointer, not {value.dtype}")
    return semantic.cast(value, tl.int64)


def _call(name: str, semantic: Any, *arguments: Any) -> Any:
    words = [_word(argument, semantic) for argument in arguments]
    symbols = {(tl.int64,) * len(words): (f"anyshmem_triton_{name}", tl.int64)}
    return tl.core.extern_elementwise("", "", words, symbols, is_pure=False, _semantic=semantic)


def _element_type(pointer: Any, semantic: Any) -> Any:
    dtype = _scalar(pointer, semantic).dtype
    if not dtype.is_ptr():
        raise TypeError(f"expected a pointer, not {dtype}")
    return dtype.element_ty


def _nbytes(dst: Any, src: Any, count: Any, semantic: Any) -> Any:
    element, other = _element_type(dst, semantic), _element_type(src, semantic)
    if element != other:
        raise TypeError(f"dst points to {element}, but src to {other}")
    element_bytes = max(element.primitive_bitwidth // 8, 1)
    return semantic.mul(_word(count, semantic), element_bytes, False)


def _signal(pointer: Any, semantic: Any) -> Any:
    element = _element_type(pointer, semantic)
    if element not in (tl.int64, tl.uint64):
        raise TypeError(f"a signal is an int64 or a uint64, not {element}")
    return pointer


@_builtin
def my_pe(_semantic: Any = None) -> Any:
    return _semantic.cast(_call("my_pe", _semantic), tl.int32)


@_builtin
def n_pes(_semantic: Any = None) -> Any:
    return _semantic.cast(_call("n_pes", _semantic), tl.int32)


@_builtin
def peer_pointer(pointer: Any, peer: Any, _semantic: Any = None) -> Any:
    """`peer`'s copy, for tl.load and tl.store. It is null if that PE needs the network."""
    result = tl.pointer_type(_element_type(pointer, _semantic))
    return _semantic.cast(_call("peer_pointer", _semantic, pointer, peer), result)


@_builtin
def put(dst: Any, src: Any, count: Any, peer: Any, _semantic: Any = None) -> None:
    """Copies to `peer`'s copy of `dst`. It has arrived after a quiet or a barrier."""
    _call("put", _semantic, dst, src, _nbytes(dst, src, count, _semantic), peer)


@_builtin
def get(dst: Any, src: Any, count: Any, peer: Any, _semantic: Any = None) -> None:
    """Copies from `peer`'s copy of `src`."""
    _call("get", _semantic, dst, src, _nbytes(dst, src, count, _semantic), peer)


@_builtin
def put_signal(
    dst: Any,
    src: Any,
    count: Any,
    signal: Any,
    value: Any,
    op: Any,
    peer: Any,
    _semantic: Any = None,
) -> None:
    """A put, after which `peer`'s signal is set or added to, once."""
    nbytes = _nbytes(dst, src, count, _semantic)
    _call("put_signal", _semantic, dst, src, nbytes, _signal(signal, _semantic), value, op, peer)


@_builtin
def signal(signal: Any, value: Any, op: Any, peer: Any, _semantic: Any = None) -> None:
    """Sets or adds to `peer`'s signal, once, after the program's earlier puts and stores there."""
    _call("signal", _semantic, _signal(signal, _semantic), value, op, peer)


@_builtin
def wait_until(signal: Any, cmp: Any, value: Any, _semantic: Any = None) -> None:
    """Waits for this PE's signal. Later loads see what was sent before it."""
    _call("wait_until", _semantic, _signal(signal, _semantic), cmp, value)


@_builtin
def fence(_semantic: Any = None) -> None:
    """The program's earlier puts reach each PE before its later ones."""
    _call("fence", _semantic)


@_builtin
def quiet(_semantic: Any = None) -> None:
    """Completes the program's earlier puts."""
    _call("quiet", _semantic)


@_builtin
def barrier(team: Any, _semantic: Any = None) -> None:
    """Completes earlier puts, and waits for the team. Exactly one program of each member calls it."""
    _call("barrier", _semantic, team)


@_builtin
def barrier_all(_semantic: Any = None) -> None:
    """The barrier of all PEs."""
    barrier(core.ROCSHMEM_TEAM_WORLD, _semantic=_semantic)
