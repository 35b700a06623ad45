"""Every PE runs these tests, in step. One that fails exits, which ends the job."""

import os

import pytest

import rocshmem4py as shmem


@pytest.fixture(scope="session")
def on_gpu():
    return "TEST_ON_GPU" in os.environ


@pytest.fixture(scope="session", autouse=True)
def job(request, on_gpu):
    if on_gpu:
        import torch

        torch.cuda.set_device(int(os.environ["ROCSHMEM_RUN_PE"]) % torch.cuda.device_count())
        torch.cuda.synchronize()
    shmem.rocshmem_init()
    yield
    if not request.session.testsfailed:
        shmem.rocshmem_finalize()


@pytest.fixture
def me():
    return shmem.rocshmem_my_pe()


@pytest.fixture
def pes():
    return shmem.rocshmem_n_pes()


@pytest.fixture
def left(me, pes):
    return (me - 1) % pes


@pytest.fixture
def right(me, pes):
    return (me + 1) % pes


@pytest.fixture
def is_far():
    return os.environ.get("ROCSHMEM_BACKEND") == "ro"


@pytest.fixture
def near(is_far):
    if is_far:
        pytest.skip("far PEs have no views")
