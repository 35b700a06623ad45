"""The host calls of host.cpp, made from Python. Usage: full|quick FILTER [SIZE...], as one PE.

The times include Python's loop and its call of the extension.
"""

import ctypes
import sys
import timeit

import rocshmem4py as shmem

PEER = 1
SIZES = (1, 8, 100, 4096, 4097, 65536, 1 << 20, 1 << 24)
WARM_UP = 100


class Suite:
    def __init__(self, is_quick: bool, wanted: str, sizes: list[int]) -> None:
        self.sizes = sizes
        self.is_quick = is_quick
        self.wanted = wanted
        self.acts = shmem.rocshmem_my_pe() == 0
        self.remote = shmem.rocshmem_calloc(max(sizes), 1)
        self.word = shmem.rocshmem_calloc(1, 8)

    def time(self, name: str, nbytes: int, repeats: int, statement: str, **names: int) -> int:
        """Reports one step's time, and returns how many steps there were."""
        repeats = 4 if self.is_quick else repeats
        timer = timeit.Timer(statement, globals=vars(shmem) | names)
        shmem.rocshmem_barrier_all()
        warm_up = min(WARM_UP, repeats)
        timer.timeit(warm_up)
        seconds = timer.timeit(repeats)
        shmem.rocshmem_barrier_all()
        if self.acts:
            print(f"{name}\t{nbytes}\t{seconds / repeats * 1e6:.6g}", flush=True)
        return warm_up + repeats

    def transfer(self, name: str, nbytes: int, origin: int, statement: str) -> None:
        """The data starts on PE `origin`, and must end on the other of the two."""
        if self.wanted not in name:
            return
        expected = (bytes(range(1, 252)) * (nbytes // 251 + 1))[:nbytes]
        buffer = ctypes.create_string_buffer(nbytes)
        local = ctypes.addressof(buffer)
        mine = local if self.acts else self.remote
        ctypes.memmove(
            mine, expected if shmem.rocshmem_my_pe() == origin else bytes(nbytes), nbytes
        )
        repeats = min(1_000_000, (2 << 30) // nbytes)
        step = statement if self.acts else "pass"
        self.time(name, nbytes, repeats, step, remote=self.remote, local=local, n=nbytes, pe=PEER)
        if shmem.rocshmem_my_pe() <= PEER and ctypes.string_at(mine, nbytes) != expected:
            sys.exit(f"FAILED: {name}")

    def count_up(self, name: str, statement: str) -> None:
        if self.wanted not in name:
            return
        shmem.rocshmem_long_p(self.word, 0, shmem.rocshmem_my_pe())
        step = statement if self.acts else "pass"
        steps = self.time(name, 8, 1_000_000, step, word=self.word, pe=PEER)
        if shmem.rocshmem_long_g(self.word, PEER) != steps:
            sys.exit(f"FAILED: {name}")
        shmem.rocshmem_barrier_all()

    def run(self) -> None:
        for nbytes in self.sizes:
            put = "rocshmem_putmem(remote, local, n, pe); rocshmem_quiet()"
            self.transfer("put + quiet", nbytes, 0, put)
            self.transfer("get", nbytes, PEER, "rocshmem_getmem(local, remote, n, pe)")
        self.count_up("add", "rocshmem_long_atomic_add(word, 1, pe)")
        self.count_up("fetch-add", "rocshmem_long_atomic_fetch_add(word, 1, pe)")
        for name, statement in (
            ("barrier", "rocshmem_barrier_all()"),
            ("malloc + free", "rocshmem_free(rocshmem_malloc(1024))"),
        ):
            if self.wanted in name:
                self.time(name, 0, 20_000, statement)


if __name__ == "__main__":
    shmem.rocshmem_init()
    Suite(sys.argv[1] == "quick", sys.argv[2], [*map(int, sys.argv[3:] or SIZES)]).run()
    shmem.rocshmem_finalize()
