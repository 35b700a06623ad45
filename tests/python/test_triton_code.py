"""Compiles Triton kernels for a GPU and reads their code. It needs Triton and nvcc, but no GPU."""

import re

import pytest

triton = pytest.importorskip("triton")

import triton.language as tl  # noqa: E402
from triton.backends.compiler import GPUTarget  # noqa: E402

from rocshmem4py.interop import triton as shmem  # noqa: E402

TARGET = GPUTarget("cuda", 90, 32)


def compile_kernel(kernel, **signature):
    try:
        options = {"extern_libs": shmem.extern_libs(TARGET)}
    except RuntimeError as error:
        pytest.skip(str(error))
    return triton.compile(triton.compiler.ASTSource(kernel, signature), TARGET, options)


@shmem.jit
def relay(dst, src, signal, count):
    tl.store(src + tl.arange(0, 128), 1.0)
    shmem.put_signal(dst, src, count, signal, 1, shmem.SIGNAL_ADD, shmem.my_pe() ^ 1)
    shmem.wait_until(signal, shmem.CMP_GE, 1)
    tl.store(src + tl.arange(0, 128), tl.load(dst + tl.arange(0, 128)))


def test_calls_keep_their_place_and_have_system_scope():
    compiled = compile_kernel(relay, dst="*fp32", src="*fp32", signal="*i64", count="i32")
    ptx = compiled.asm["ptx"]
    steps = re.findall(r"st\.global|ld\.global|anyshmem_ptx_\w+", ptx.partition(".entry relay")[2])
    calls = [f"anyshmem_ptx_{name}" for name in ("my_pe", "put_signal", "wait_until")]
    assert steps == ["st.global", *calls, "ld.global", "st.global"]

    bodies = dict(re.findall(r"\) anyshmem_ptx_(\w+)\((.*?)(?=\n\.func|\.entry)", ptx, re.S))
    assert re.search(
        r"bar\.sync.*fence\.acq_rel\.sys.*red\.relaxed\.sys", bodies["put_signal"], re.S
    )
    assert re.search(r"bar\.sync.*ld\.acquire\.sys.*bar\.sync", bodies["wait_until"], re.S)
    assert not any(re.search(r"(ld|st)\.shared", body) for body in bodies.values())
    assert b"anyshmem_view" in compiled.asm["cubin"]


@pytest.mark.parametrize(
    ("signature", "problem"),
    [
        ({"dst": "*fp16"}, "dst points to fp16, but src to fp32"),
        ({"signal": "*i32"}, "a signal is an int64 or a uint64"),
        ({"count": "fp32"}, "expected an integer"),
    ],
)
def test_wrong_types_do_not_compile(signature, problem):
    right = {"dst": "*fp32", "src": "*fp32", "signal": "*i64", "count": "i32"}
    with pytest.raises(triton.CompilationError) as caught:
        compile_kernel(relay, **right | signature)
    assert problem in str(caught.value) + str(caught.value.__cause__)
