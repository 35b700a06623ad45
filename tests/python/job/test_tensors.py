"""PyTorch tensors, on the GPU if the job has one."""

import gc

import pytest
import torch

import rocshmem4py
from rocshmem4py.interop import torch as shmem

WORLD = rocshmem4py.ROCSHMEM_TEAM_WORLD


@pytest.fixture
def device(on_gpu):
    return "cuda" if on_gpu else "cpu"


@pytest.fixture
def gpu(on_gpu):
    if not on_gpu:
        pytest.skip("needs a GPU")


@pytest.mark.parametrize("dtype", [torch.bool, torch.bfloat16, torch.int64, torch.complex64])
def test_put_and_get_of_slices(device, me, left, right, dtype):
    def data(pe):
        return torch.tensor([pe, 1, 0], device=device).to(dtype)

    tensor = shmem.create_tensor((2, 3), dtype)
    assert (tensor.device.type, tensor.dtype, tensor.shape) == (device, dtype, (2, 3))
    shmem.put(tensor[1], data(me), right)
    shmem.barrier_all()
    assert tensor.tolist() == [[0, 0, 0], data(left).tolist()]
    fetched = torch.zeros(3, dtype=dtype)
    shmem.get(fetched, tensor[1], right)
    assert fetched.tolist() == data(me).tolist()
    shmem.free_tensor(tensor)


@pytest.mark.parametrize("place", [None, "cpu"])
def test_peer_tensors_are_no_copies(me, left, right, place):
    tensor = shmem.create_tensor(4, device=place)
    peer = shmem.get_peer_tensor(tensor[2:], right)
    assert peer.device == tensor.device
    peer.fill_(me + 1)
    shmem.barrier_all()
    rocshmem4py.hip_device_synchronize()
    assert tensor.tolist() == [0, 0, left + 1, left + 1]


def test_a_scalar_as_a_signal(device, me, left, right):
    tensor, signal = shmem.create_tensor(100_000), shmem.create_tensor((), torch.int64)
    sent = torch.full((100_000,), me + 1.0, device=device)
    shmem.put_signal(tensor, sent, signal, 3, rocshmem4py.ROCSHMEM_SIGNAL_ADD, right)
    shmem.wait_until(signal, rocshmem4py.ROCSHMEM_CMP_EQ, 3)
    assert (tensor == left + 1).all()


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16, torch.float32, torch.int8])
@pytest.mark.parametrize("count", [5, 300_000])
def test_all_reduce(device, me, pes, dtype, count):
    terms = torch.stack([(torch.arange(count, device=device) + pe) % 7 - 3 for pe in range(pes)])
    tensor = shmem.create_tensor(count, dtype)
    shmem.all_reduce(WORLD, tensor, terms[me].to(dtype), "max")
    assert torch.equal(tensor.long(), terms.amax(0))
    shmem.all_reduce(WORLD, tensor, tensor)
    assert torch.equal(tensor.long(), terms.amax(0) * pes)


def test_broadcast_and_alltoall(device, me, pes):
    result = shmem.create_tensor(pes, torch.int64)
    shmem.alltoall(WORLD, result, 10 * me + torch.arange(pes, device=device))
    assert result.tolist() == [10 * pe + me for pe in range(pes)]
    shmem.broadcast(WORLD, result, torch.full((pes,), me, device=device), pes - 1)
    assert result.tolist() == [pes - 1] * pes


def test_free_empties_tensors_and_returns_the_memory(right):
    gc.collect()
    tensor = shmem.create_tensor(4).requires_grad_()
    address, peer = tensor.data_ptr(), shmem.get_peer_tensor(tensor, right)
    shmem.free_tensor(tensor)
    assert tensor.numel() == peer.numel() == 0
    with pytest.raises(ValueError, match="freed"):
        shmem.free_tensor(tensor)
    with torch.inference_mode():
        again = shmem.create_tensor(4)
    assert again.data_ptr() == address
    shmem.free_tensor(again)
    assert again.numel() == 0


def test_a_slice_of_a_freed_tensor_is_isolated(right):
    gc.collect()
    tensor = shmem.create_tensor(4)
    part = tensor[1:]
    shmem.free_tensor(tensor)
    with pytest.raises(ValueError, match="freed"):
        shmem.put(part, torch.ones(3), right)
    later = shmem.create_tensor(4)
    part.fill_(1)
    assert not later.any()


def test_a_buffer_as_a_tensor(device):
    buffer = rocshmem4py.SymmetricBuffer(8)
    tensor = torch.from_dlpack(buffer)
    assert (tensor.device.type, tensor.data_ptr()) == (device, buffer.ptr)


def test_bad_operands_raise(device, pes):
    tensor, ones = shmem.create_tensor((2, 2)), torch.ones(2, 2, device=device)
    for error, problem, call, *arguments in [
        (TypeError, "dtype", shmem.put, tensor, ones.double(), 0),
        (ValueError, "shape", shmem.get, ones[0], tensor, 0),
        (ValueError, "not contiguous", shmem.put, tensor, ones.t(), 0),
        (ValueError, "sparse", shmem.put, tensor, ones.cpu().to_sparse(), 0),
        (ValueError, "on meta", shmem.put, tensor, ones.to("meta"), 0),
        (ValueError, "not symmetric", shmem.put, ones, tensor, 0),
        (ValueError, "is outside", shmem.put, tensor, ones, pes),
        (ValueError, "is outside", shmem.get_peer_tensor, tensor, pes),
        (ValueError, "root", shmem.broadcast, WORLD, tensor, ones, -1),
        (TypeError, "expected a tensor", shmem.put, tensor, [1], 0),
        (TypeError, "dtype", shmem.create_tensor, 1, "float32"),
    ]:
        with pytest.raises(error, match=problem):
            call(*arguments)


def test_gpu_memory_needs_a_gpu(on_gpu):
    if on_gpu:
        pytest.skip("this PE has one")
    with pytest.raises(RuntimeError, match="no GPU heap"):
        shmem.create_tensor(1, device="cuda")
    with pytest.raises(ValueError, match="no GPU"):
        shmem.barrier_all(stream=1)


@pytest.mark.parametrize("given_as", ["current", "object", "int"])
def test_calls_follow_their_streams_earlier_work(gpu, pes, given_as):
    tensor, side = shmem.create_tensor(8), torch.cuda.Stream()
    with torch.cuda.stream(side):
        torch.cuda._sleep(20_000_000)
        tensor.fill_(1)
        if given_as == "current":
            shmem.all_reduce(WORLD, tensor, tensor)
    if given_as != "current":
        stream = side if given_as == "object" else side.cuda_stream
        shmem.all_reduce(WORLD, tensor, tensor, stream=stream)
    side.synchronize()
    assert tensor.tolist() == [pes] * 8


def test_a_graph_replays(gpu, pes):
    tensor, graph = shmem.create_tensor(8), torch.cuda.CUDAGraph()
    tensor.fill_(1)
    with torch.cuda.graph(graph):
        shmem.all_reduce(WORLD, tensor, tensor)
    for _ in range(3):
        graph.replay()
    assert tensor.tolist() == [pes**3] * 8


def test_the_cuda_array_interface(gpu):
    buffer = rocshmem4py.SymmetricBuffer(8)
    assert torch.as_tensor(buffer, device="cuda").data_ptr() == buffer.ptr
