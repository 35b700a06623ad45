"""Runs the tests in job/ on every PE of a job, and the examples."""

import socket
import sys
from pathlib import Path

import pytest

JOB = Path(__file__).parent / "job"
EXAMPLES = Path(__file__).parents[2] / "examples"
WITHOUT_TORCH = [JOB / f"test_{name}.py" for name in ("calls", "buffers", "arrays")]


@pytest.fixture
def run_tests(run):
    def run_tests(pes, *arguments, **settings):
        pytest_words = [sys.executable, "-m", "pytest", "-xq", "-rs", "-p", "no:cacheprovider"]
        print(run("anyshmem", "run", "-n", pes, *pytest_words, *arguments, **settings).stdout)

    return run_tests


@pytest.fixture
def torchrun(run, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port = listener.getsockname()[1]
    launcher = [sys.executable, "-m", "torch.distributed.run", "--nproc_per_node=2"]
    launcher += ["--master_addr=127.0.0.1", f"--master_port={port}"]
    # On Python 3.11, PyTorch 1.13 cannot parse its own defaults for these.
    launcher += ["--redirects=1", "--tee=1", f"--log_dir={tmp_path}"]
    return lambda script: run(*launcher, script)


@pytest.fixture
def gpu():
    if not pytest.importorskip("torch").cuda.is_available():
        pytest.skip("needs a GPU")


@pytest.mark.parametrize("pes", [1, 2])
def test_on_the_host(run_tests, pes):
    run_tests(pes, *WITHOUT_TORCH)


def test_checked_with_an_emulated_gpu(run_tests):
    run_tests(3, *WITHOUT_TORCH, ROCSHMEM_CHECK="1", ROCSHMEM_EMULATE_GPU="1")


def test_over_the_network(run, run_tests):
    if "needs libucx-dev" in run("anyshmem", "info").stdout:
        pytest.skip("built without UCX")
    run_tests(2, *WITHOUT_TORCH, ROCSHMEM_BACKEND="ro", UCX_TLS="tcp,self")


def test_tensors_on_the_cpu(run_tests):
    pytest.importorskip("torch")
    run_tests(2, JOB / "test_tensors.py")


def test_everything_on_the_gpu(gpu, run_tests):
    run_tests(2, JOB, TEST_ON_GPU="1")


def test_torch_example(torchrun):
    pytest.importorskip("torch")
    assert torchrun(EXAMPLES / "torch_ring.py").stdout.count("correct") == 2


def test_triton_example(gpu, torchrun):
    assert torchrun(EXAMPLES / "triton_ring.py").stdout.count("correct") == 2
