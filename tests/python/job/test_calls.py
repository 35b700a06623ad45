"""The calls that take addresses."""

import ctypes
import threading

import pytest

import rocshmem4py as shmem

WORLD = shmem.ROCSHMEM_TEAM_WORLD
BYTES = 256
BITWISE = ["uint", "ulong", "ulonglong", "int32", "int64", "uint32", "uint64"]
INTEGERS = [*BITWISE, "int", "long", "longlong", "size", "ptrdiff"]


@pytest.fixture
def block(request):
    address = shmem.rocshmem_calloc(BYTES, 1)
    yield address
    if not request.session.testsfailed:
        shmem.rocshmem_free(address)


def local(*values):
    return (ctypes.c_uint8 * len(values))(*values)


def read(address, count):
    shmem.hip_device_synchronize()
    into = local(*[0] * count)
    shmem.rocshmem_getmem(ctypes.addressof(into), address, count, shmem.rocshmem_my_pe())
    return list(into)


def atomic(type_name, operation):
    return getattr(shmem, f"rocshmem_{type_name}_atomic_{operation}")


def test_constants_and_queries():
    assert (WORLD, shmem.ROCSHMEM_TEAM_INVALID, shmem.ROCSHMEM_SUCCESS) == (0, -1, 0)
    assert (shmem.ROCSHMEM_SIGNAL_ADD, shmem.ROCSHMEM_CMP_LE) == (1, 5)
    assert shmem.rocshmem_query_thread() == shmem.ROCSHMEM_THREAD_MULTIPLE
    assert shmem.rocshmem_get_device_ctx() != 0
    assert len(shmem.rocshmem_get_uniqueid()) == 128
    assert shmem.rocshmem_hipmodule_init(0) == shmem.ROCSHMEM_ERROR
    shmem.rocshmem_reset_stats()
    shmem.rocshmem_dump_stats()


@pytest.mark.parametrize("suffix", ["", "_nbi", "_on_stream"])
def test_put_and_get(block, me, left, right, suffix):
    sent, fetched = local(me, 7), local(9, 9)
    getattr(shmem, f"rocshmem_putmem{suffix}")(block, ctypes.addressof(sent), 2, right)
    shmem.hip_device_synchronize()
    shmem.rocshmem_barrier_all()
    assert read(block, 3) == [left, 7, 0]
    getattr(shmem, f"rocshmem_getmem{suffix}")(ctypes.addressof(fetched), block, 2, right)
    shmem.hip_device_synchronize()
    shmem.rocshmem_quiet()
    assert list(fetched) == [me, 7]


@pytest.mark.parametrize("name", INTEGERS)
def test_arithmetic_atomics(block, right, name):
    atomic(name, "set")(block, 5, right)
    atomic(name, "add")(block, 10, right)
    atomic(name, "inc")(block, right)
    shmem.rocshmem_fence()
    assert atomic(name, "fetch_add")(block, 4, right) == 16
    assert atomic(name, "fetch_inc")(block, right) == 20
    assert atomic(name, "compare_swap")(block, 0, 1, right) == 21
    assert atomic(name, "compare_swap")(block, 21, 30, right) == 21
    assert atomic(name, "swap")(block, 2, right) == 30
    assert atomic(name, "fetch")(block, right) == 2


@pytest.mark.parametrize("name", BITWISE)
def test_bitwise_atomics(block, right, name):
    for operation, value in (("or", 0b1110), ("and", 0b0111), ("xor", 0b0011)):
        atomic(name, operation)(block, value, right)
        shmem.rocshmem_fence()
    assert atomic(name, "fetch_or")(block, 0b1001, right) == 0b0101
    assert atomic(name, "fetch_and")(block, 0b0110, right) == 0b1101
    assert atomic(name, "fetch_xor")(block, 0b0110, right) == 0b0100
    assert atomic(name, "fetch")(block, right) == 0b0010


@pytest.mark.parametrize(
    ("name", "value"), [("float", 1.5), ("double", 0.1), ("uint64", 2**64 - 1), ("long", -(2**63))]
)
def test_values_keep_their_bits(block, right, name, value):
    assert atomic(name, "swap")(block, value, right) == 0
    assert getattr(shmem, f"rocshmem_{name}_g")(block, right) == value


def test_signals_on_a_stream(block, me, left, right):
    sent, signal = local(me + 1), block + 8
    shmem.rocshmem_putmem_signal_on_stream(
        block, ctypes.addressof(sent), 1, signal, 2, shmem.ROCSHMEM_SIGNAL_SET, right, 0
    )
    shmem.rocshmem_signal_add_on_stream(signal, 3, right)
    shmem.rocshmem_signal_wait_until_on_stream(signal, shmem.ROCSHMEM_CMP_EQ, 5, stream=0)
    assert read(block, 1) == [left + 1]
    assert shmem.rocshmem_signal_wait_until(signal, shmem.ROCSHMEM_CMP_GT, 4) == 5


def test_collectives_on_a_stream(block, me, pes):
    sent = local(*(10 * me + pe for pe in range(pes)))
    shmem.rocshmem_putmem(block, ctypes.addressof(sent), pes, me)
    shmem.rocshmem_barrier_all()
    shmem.rocshmem_alltoallmem_on_stream(WORLD, block + 64, block, 1, 0)
    shmem.rocshmem_sync_all_on_stream(0)
    shmem.rocshmem_broadcastmem_on_stream(WORLD, block + 128, block, pes, pes - 1, 0)
    shmem.rocshmem_barrier_on_stream(WORLD, 0)
    assert read(block + 64, pes) == [10 * pe + me for pe in range(pes)]
    assert read(block + 128, pes) == [10 * (pes - 1) + pe for pe in range(pes)]


def test_teams(me, pes):
    evens = (pes + 1) // 2
    status, team = shmem.rocshmem_team_split_strided(
        WORLD, 0, 2, evens, shmem.TeamConfig(num_contexts=2), shmem.ROCSHMEM_TEAM_NUM_CONTEXTS
    )
    assert status == 0
    shmem.rocshmem_barrier(team)
    shmem.rocshmem_team_sync(team)
    if me % 2:
        assert (team, shmem.rocshmem_team_my_pe(team)) == (shmem.ROCSHMEM_TEAM_INVALID, -1)
    else:
        assert (shmem.rocshmem_team_my_pe(team), shmem.rocshmem_team_n_pes(team)) == (
            me // 2,
            evens,
        )
        assert shmem.rocshmem_team_translate_pe(team, me // 2, WORLD) == me
        shmem.rocshmem_team_destroy(team)
        for call in (shmem.rocshmem_barrier, shmem.rocshmem_team_destroy):
            with pytest.raises(ValueError, match="was destroyed"):
                call(team)
    assert shmem.rocshmem_team_split_strided(WORLD, 0, 1, pes + 1) == (-1, -1)


def test_allocation():
    aligned = shmem.rocshmem_align(4096, 8)
    assert aligned % 4096 == 0
    shmem.rocshmem_free(aligned)
    with pytest.raises(ValueError, match="was freed"):
        shmem.rocshmem_free(aligned)
    with pytest.raises(RuntimeError, match="rocshmem_malloc failed"):
        shmem.rocshmem_malloc(1 << 60)


def test_local_buffers():
    buffer = local(1, 2)
    assert shmem.rocshmem_buffer_register(ctypes.addressof(buffer), 2) == shmem.ROCSHMEM_SUCCESS
    shmem.rocshmem_buffer_unregister_all()
    assert shmem.rocshmem_buffer_unregister(ctypes.addressof(buffer)) == shmem.ROCSHMEM_ERROR


def test_bad_arguments_raise_and_the_job_goes_on(block, pes):
    private = local(0)
    for problem, call, *arguments in [
        (f"PE {pes} is outside", shmem.rocshmem_putmem, block, block, 1, pes),
        ("PE -1 is outside", shmem.rocshmem_long_atomic_inc, block, -1),
        (f"PE {pes} is outside", shmem.rocshmem_getmem_on_stream, block, block, 1, pes),
        (f"PE {pes} is outside", shmem.rocshmem_ptr, block, pes),
        ("not symmetric", shmem.rocshmem_putmem, ctypes.addressof(private), block, 1, 0),
        ("past the end", shmem.rocshmem_getmem, block, block, 1 << 50, 0),
        ("is null", shmem.rocshmem_putmem, block, 0, 1, 0),
        ("not aligned", shmem.rocshmem_long_atomic_fetch, block + 4, 0),
        ("comparison 9", shmem.rocshmem_signal_wait_until_on_stream, block, 9, 0),
        ("operation 2", shmem.rocshmem_putmem_signal_on_stream, block, block, 0, block, 1, 2, 0),
        (f"root {pes}", shmem.rocshmem_broadcastmem_on_stream, WORLD, block, block, 1, pes),
        ("overlaps", shmem.rocshmem_alltoallmem_on_stream, WORLD, block, block, 1),
        ("not this PE's", shmem.rocshmem_barrier, 12345),
    ]:
        with pytest.raises(ValueError, match=problem):
            call(*arguments)
    for value in (2**31, 1.5, None):
        with pytest.raises(TypeError):
            shmem.rocshmem_int_atomic_add(block, value, 0)
    assert read(block, BYTES) == [0] * BYTES


def test_a_stream_needs_a_gpu(on_gpu):
    if on_gpu:
        pytest.skip("this PE has one")
    with pytest.raises(ValueError, match="no GPU"):
        shmem.rocshmem_barrier_all_on_stream(1)


@pytest.mark.parametrize("blocks_in", ["wait", "barrier", "malloc"])
def test_blocking_calls_release_the_gil(block, me, pes, blocks_in):
    """PE 0's call can return only once another of its threads has run."""
    call = {
        "wait": lambda: shmem.rocshmem_long_wait_until(block, shmem.ROCSHMEM_CMP_EQ, 1),
        "barrier": shmem.rocshmem_barrier_all,
        "malloc": lambda: shmem.rocshmem_free(shmem.rocshmem_malloc(8)),
    }[blocks_in]

    def release_all():
        for pe in range(pes):
            shmem.rocshmem_long_atomic_set(block, 1, pe)
        shmem.rocshmem_quiet()

    if me == 0:
        other = threading.Timer(0.05, release_all)
        other.start()
        call()
        other.join()
    else:
        shmem.rocshmem_long_wait_until(block, shmem.ROCSHMEM_CMP_EQ, 1)
        call()
    assert shmem.rocshmem_long_test(block, shmem.ROCSHMEM_CMP_EQ, 1) == 1
