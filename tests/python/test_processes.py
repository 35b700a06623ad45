"""Starting, stopping and interrupting, which each take a process of their own."""

import json
import signal
import sys

import pytest

INTERRUPT_SOON = """
        import os, signal, threading
        def interrupt_soon():
            threading.Timer(0.3, os.kill, (os.getpid(), signal.SIGINT)).start()
        signal.signal(signal.SIGINT, signal.default_int_handler)
"""


def test_it_needs_no_other_package(run_script):
    run_script(
        2,
        """
        import sys
        rocshmem_init()
        SymmetricBuffer(8).free()
        rocshmem_finalize()
        assert not {"numpy", "torch", "mpi4py"} & set(sys.modules)
        """,
    )


def test_calls_outside_a_job_raise():
    import rocshmem4py as shmem

    assert (shmem.rocshmem_my_pe(), shmem.rocshmem_n_pes()) == (-1, -1)
    for call in (shmem.rocshmem_barrier_all, shmem.rocshmem_quiet, shmem.rocshmem_finalize):
        with pytest.raises(RuntimeError, match="before rocshmem_init"):
            call()
    with pytest.raises(RuntimeError, match="before rocshmem_init"):
        shmem.SymmetricBuffer(8)
    with pytest.raises(ValueError, match="128 bytes, not 3"):
        shmem.rocshmem_init_attr(0, 1, b"abc")
    with pytest.raises(ValueError, match="rank 2 is not one of 2"):
        shmem.rocshmem_init_attr(2, 2, bytes(128))


def test_views_outlive_finalize_and_miss_the_next_job(run_script):
    run_script(
        2,
        """
        import pytest
        from rocshmem4py.interop.numpy import *

        def heaps_mapped():
            with open("/proc/self/maps") as maps:
                return len({line.split()[4] for line in maps if "anyshmem-heap" in line})

        rocshmem_init()
        rocshmem_init()
        array, buffer = create_array(4), SymmetricBuffer(8)
        part = array[1:]
        rocshmem_finalize()
        assert array.size == 4, "inits nest"
        rocshmem_finalize()
        assert array.size == 0
        with pytest.raises(ValueError, match="freed"):
            buffer.ptr
        buffer.free()

        rocshmem_init()
        fresh = create_array(4)
        part[:] = 7
        assert not fresh.any()
        with pytest.raises(ValueError, match="not symmetric"):
            put(part, part, 0)
        assert heaps_mapped() == 2
        del array, part, fresh
        rocshmem_finalize()
        assert heaps_mapped() == 0
        """,
    )


def test_exit_with_live_buffers_runs_no_collective(run_script):
    result = run_script(
        2,
        """
        from rocshmem4py.interop.numpy import *
        rocshmem_init()
        kept = [SymmetricBuffer(8), create_array(8)]
        if rocshmem_my_pe() == 0:
            del kept
        """,
    )
    assert result.stdout == ""


def test_exhausted_heap_raises_and_garbage_is_reclaimed(run_script):
    run_script(
        2,
        """
        import pytest
        rocshmem_init()
        kept = SymmetricBuffer(700_000)
        for allocate in (SymmetricBuffer, rocshmem_malloc):
            with pytest.raises(RuntimeError, match="no room"):
                allocate(700_000)
        del kept
        for _ in range(3):
            SymmetricBuffer(700_000)
        rocshmem_finalize()
        """,
        ROCSHMEM_HEAP_SIZE="1M",
    )


def test_global_exit_flushes_and_ends_every_pe(run_script):
    result = run_script(
        2,
        """
        rocshmem_init()
        if rocshmem_my_pe() == 1:
            print("last words")
            rocshmem_global_exit(5)
        rocshmem_barrier_all()
        """,
        status=5,
        PYTHONUNBUFFERED="",
    )
    assert "last words" in result.stdout


def test_interrupted_wait_and_barrier_raise_and_can_be_resumed(run_script):
    run_script(
        2,
        INTERRUPT_SOON
        + """
        import pytest
        rocshmem_init()
        flag = rocshmem_calloc(1, 8)
        if rocshmem_my_pe() == 0:
            with pytest.raises(KeyboardInterrupt):
                interrupt_soon()
                rocshmem_long_wait_until(flag, ROCSHMEM_CMP_EQ, 1)
            for _ in range(2):
                with pytest.raises(KeyboardInterrupt):
                    interrupt_soon()
                    rocshmem_barrier_all()
            with pytest.raises(RuntimeError, match="still open"):
                rocshmem_malloc(8)
            rocshmem_long_atomic_set(flag, 1, 1)
        else:
            rocshmem_long_wait_until(flag, ROCSHMEM_CMP_EQ, 1)
        rocshmem_barrier_all()
        rocshmem_free(flag)
        rocshmem_finalize()
        assert rocshmem_n_pes() == -1
        """,
    )


@pytest.mark.parametrize(
    ("call", "status", "report"),
    [
        ("try: rocshmem_barrier_all()\nfinally: rocshmem_finalize()", 130, "KeyboardInterrupt"),
        ("rocshmem_malloc(8)", 1, "rocshmem_malloc: interrupted by KeyboardInterrupt"),
    ],
)
def test_interrupted_collective_ends_the_job(run_script, call, status, report):
    result = run_script(
        2,
        INTERRUPT_SOON
        + f"""
        rocshmem_init()
        flag = rocshmem_calloc(1, 8)
        if rocshmem_my_pe() == 1:
            rocshmem_long_wait_until(flag, ROCSHMEM_CMP_EQ, 1)
        interrupt_soon()
        exec({call!r})
        """,
        status=status,
    )
    assert report in result.stdout


def test_interrupted_init_ends_the_process(run_script):
    source = """
        uid = rocshmem_get_uniqueid()
        interrupt_soon()
        rocshmem_init_attr(0, 2, uid)
        """
    run_script(1, INTERRUPT_SOON + source, status=128 + signal.SIGINT)


def test_start_from_part_of_an_mpi_job(run):
    pytest.importorskip("mpi4py")
    script = """if True:
        from mpi4py import MPI
        from rocshmem4py import *
        world = MPI.COMM_WORLD
        for comm in (None, world.Split(world.rank // 2, -world.rank)):
            init_with_mpi(comm)
            assert (rocshmem_my_pe(), rocshmem_n_pes()) == ((comm or world).rank, (comm or world).size)
            rocshmem_finalize()
    """
    run("mpirun", "--allow-run-as-root", "--oversubscribe", "-n", 3, sys.executable, "-c", script)


def test_start_from_part_of_a_process_group(run_script, tmp_path):
    pytest.importorskip("torch")
    run_script(
        2,
        f"""
        import os, pytest, torch.distributed as dist
        rank = int(os.environ["ROCSHMEM_RUN_PE"])
        dist.init_process_group("gloo", "file://{tmp_path}/store", rank=rank, world_size=2)
        group = dist.new_group([1])
        if rank == 1:
            init_with_torch(group)
            assert (rocshmem_my_pe(), rocshmem_n_pes()) == (0, 1)
            finalize_with_torch()
        else:
            with pytest.raises(ValueError, match="not a member"):
                init_rocshmem_by_uniqueid(group)
        dist.barrier()
        dist.destroy_process_group()
        """,
    )


def test_the_tool_has_the_packages_version(run):
    from importlib.metadata import version

    import rocshmem4py

    assert run("anyshmem", "--version").stdout.strip() == version("anyshmem")
    assert rocshmem4py.__version__ == version("anyshmem")
    assert (rocshmem4py.install_prefix() / "include/rocshmem/rocshmem.hpp").exists()


def test_the_benchmark_times_both_languages(run, tmp_path):
    results = tmp_path / "results.json"
    run("anyshmem", "bench", "--suite=python", "--quick", "--rounds=1", "--json", results)
    rows = {row["operation"]: row for row in json.loads(results.read_text())["python"]}
    assert set(rows["fetch-add"]["microseconds"]) == {"AnySHMEM", "Python", "floor"}
