// Host calls on host memory, with warm buffers.
#include <algorithm>
#include <array>
#include <cstring>
#include <vector>

#include "host_collectives.hpp"
#ifdef BENCH_ANYSHMEM  // Open MPI 4 has no teams.
#include "bare_host.hpp"
#include "crowds.hpp"
#include "footprint.hpp"
#include "teams.hpp"
#endif

namespace bench {
namespace {

constexpr int kWarmUp = 100;
constexpr std::size_t kLeastRemote = 128 << 10;  // For the rows that have sizes of their own.

class HostSuite {
 public:
  explicit HostSuite(const Harness& harness)
      : harness_(harness),
        sizes_(harness.sizes({1, 8, 100, 4096, 4097, 65536, kMiB, 16 * kMiB},
                             harness.is_on_network() ? 16 * kMiB : kGiB)),
        remote_(
            harness.allocate<char>(std::ranges::fold_left(sizes_, kLeastRemote, std::ranges::max))),
        word_(harness.allocate<long>(1)),
        in_a_burst_(harness.repeats(harness.is_on_network() ? 100000 : 1000000)) {}

  void run() {
    into_fresh_memory();
    for (const std::size_t bytes : sizes_) {
      transfer("put + quiet", bytes, 0, [&](char* local) {
        LIB(putmem)(remote_, local, size_, kPeer);
        LIB(quiet)();
      });
      transfer("get", bytes, kPeer,
               [&](char* local) { LIB(getmem)(local, remote_, size_, kPeer); });
    }
    const auto store = [&](long i) {
      if (acts()) LIB(long_p)(word_, i + 1, kPeer);
      return true;
    };
    const auto fetch_add = [&](long i) {
      return !acts() || LIB(long_atomic_fetch_add)(word_, 1, kPeer) == i;
    };
    on_word("p", in_a_burst_, store);
    on_word("add", in_a_burst_, [&](long) {
      if (acts()) LIB(long_atomic_add)(word_, 1, kPeer);
      return true;
    });
    on_word("fetch-add", harness_.slow_repeats(1000000), fetch_add);
#ifdef BENCH_ANYSHMEM  // Open MPI 4 has no such call.
    std::array<long, 1000> olds{};
    on_word("fetch-add-nbi, 1000 to a quiet", in_a_burst_, [&](long i) {
      long& old = olds[i % olds.size()];
      if (acts()) LIB(long_atomic_fetch_add_nbi)(&old, word_, 1, kPeer);
      if (!acts() || &old != &olds.back()) return true;
      LIB(quiet)();
      return old == i;
    });
#endif
    on_word("ping-pong", harness_.slow_repeats(100000), [&](long i) {
      if (acts()) LIB(long_p)(word_, i + 1, kPeer);
      if (harness_.me() <= kPeer) LIB(long_wait_until)(word_, LIB_CONSTANT(CMP_EQ), i + 1);
      if (harness_.me() == kPeer) LIB(long_p)(word_, i + 1, 0);
      return true;
    });
#ifdef BENCH_OPENSHMEM
    static long global;
    word_ = &global;
    on_word("p, global variable", in_a_burst_, store);
    on_word("fetch-add, global variable", harness_.slow_repeats(1000000), fetch_add);
#endif
#ifndef BENCH_UCX
    beyond_ucx();
    collective("barrier", [] { LIB(barrier_all)(); });
    collective("malloc + free", [&] { LIB(free)(harness_.allocate<char>(1024)); });
#endif
  }

#ifdef BENCH_ANYSHMEM
  void run_floors() {
    by_ = By::floor;
    char* const remote = copy_on(kPeer, remote_);
    for (const std::size_t bytes : sizes_) {
      transfer("put + quiet", bytes, 0, [&](char* local) {
        std::memcpy(remote, local, size_);
        std::atomic_thread_fence(std::memory_order_seq_cst);
      });
      transfer("get", bytes, kPeer, [&](char* local) { std::memcpy(local, remote, size_); });
    }
    const std::atomic_ref word(*copy_on(acts() ? kPeer : 0, word_));
    on_word("p", in_a_burst_, [&](long i) {
      if (acts()) word.store(i + 1, std::memory_order_relaxed);
      return true;
    });
    for (const char* name : {"add", "fetch-add"}) {
      on_word(name, in_a_burst_, [&](long i) { return !acts() || word.fetch_add(1) == i; });
    }
    on_word("ping-pong", harness_.repeats(100000), [&](long i) {
      if (acts()) word.store(i + 1, std::memory_order_release);
      if (harness_.me() <= kPeer) await_at_least(i + 1, word_);
      if (harness_.me() == kPeer) word.store(i + 1, std::memory_order_release);
      return true;
    });
    BareBarrier barrier(harness_);
    collective("barrier", [&] { barrier.pass(); });
  }
#endif

 private:
  bool acts() const { return harness_.me() == 0; }

#ifndef BENCH_UCX
  void beyond_ucx() {
    // OpenSHMEM sends each element by itself, so over the network it gets few.
    const std::size_t most = harness_.is_on_network() ? 4096 : kMiB;
    // The even elements and then the odd ones, so that the same check serves.
    for (const std::size_t bytes : harness_.sizes({128, 4096}, most, 2 * sizeof(int))) {
      auto* const remote = reinterpret_cast<int*>(remote_);
      const std::size_t count = bytes / 2 / sizeof(int);
      const auto put = [&](char* local) {
        for (const int i : {0, 1})
          LIB(int_iput)(remote + i, reinterpret_cast<int*>(local) + i, 2, 2, count, kPeer);
        LIB(quiet)();
      };
      const auto get = [&](char* local) {
        for (const int i : {0, 1})
          LIB(int_iget)(reinterpret_cast<int*>(local) + i, remote + i, 2, 2, count, kPeer);
      };
      transfer("strided put + quiet", bytes, 0, put, 16 * most);
      transfer("strided get", bytes, kPeer, get, 16 * most);
    }
    for (const std::size_t bytes : harness_.sizes({64, 4096, kLeastRemote}, kMiB, sizeof(long)))
      signal_round_trip(bytes);
    on_word("compare-swap", harness_.slow_repeats(1000000), [&](long i) {
      return !acts() || LIB(long_atomic_compare_swap)(word_, i, i + 1, kPeer) == i;
    });
    long* const lock = harness_.allocate<long>(1);
    *lock = 0;
    on_word("lock in turns", harness_.slow_repeats(20000), [&](long i) {
      if (harness_.me() > kPeer) return true;
      LIB(set_lock)(lock);
      if (acts()) LIB(long_p)(word_, i + 1, kPeer);
      LIB(clear_lock)(lock);
      return true;
    });
  }

  // The peer sends back what it got, so the last word is right only if each flag follows its data.
  void signal_round_trip(std::size_t bytes) {
    const std::string name = "signal round trip";
    if (!harness_.wants(name)) return;
    std::vector<long> local(bytes / sizeof(long));
    auto* const remote = reinterpret_cast<long*>(remote_);
    const auto send = [&](const long* from, long number, int pe) {
      LIB(putmem)(remote, from, bytes, pe);
      LIB(fence)();
      LIB(long_p)(word_, number, pe);
    };
    *word_ = 0;
    LIB(barrier_all)();
    bool right = true;
    const int repeats = static_cast<int>(std::min<std::size_t>(20000, kGiB / bytes));
    const double time = time_on_host(kWarmUp, harness_.slow_repeats(repeats), [&](long i) {
      if (harness_.me() > kPeer) return;
      local.back() = i + 1;
      if (acts()) send(local.data(), i + 1, kPeer);
      LIB(long_wait_until)(word_, LIB_CONSTANT(CMP_EQ), i + 1);
      right &= remote[local.size() - 1] == i + 1;
      if (!acts()) send(remote, i + 1, 0);
    });
    LIB(barrier_all)();
    harness_.require(right, name);
    harness_.report(name, bytes, time);
  }
#endif

  // The data starts on PE `origin`, and must end on the other of the two.
  template <class Move>
  void transfer(const char* name, std::size_t bytes, int origin, Move move,
                std::size_t bytes_in_all = 2 * kGiB) {
    if (!harness_.wants(name)) return;
    std::vector<char> expected(bytes);
    for (std::size_t i = 0; i < bytes; ++i) expected[i] = static_cast<char>(1 + (i + bytes) % 251);
    std::vector<char> local(bytes);
    char* mine = acts() ? local.data() : remote_;
    std::memset(mine, 0, bytes);
    if (harness_.me() == origin) std::memcpy(mine, expected.data(), bytes);
    size_ = bytes;
    LIB(barrier_all)();

    double time = 0;
    if (acts()) {
      const auto step = [&](int) { move(local.data()); };
      const int most = harness_.slow_repeats(
          static_cast<int>(std::min<std::size_t>(1000000, bytes_in_all / bytes)));
      const int warm_up = std::clamp(most / 4, 1, kWarmUp);
      time = time_on_host(0, affordable(most, time_on_host(1, warm_up, step)), step);
    }
    LIB(barrier_all)();
    harness_.require(harness_.me() > kPeer || std::memcmp(mine, expected.data(), bytes) == 0, name);
    harness_.report(name, bytes, time, by_);
  }

  // Once, since only the first such block is new to both PEs. It stays, or later rows would use it.
  void into_fresh_memory() const {
    const std::string name = "malloc + first put";
    if (!harness_.wants(name) || harness_.is_on_network()) return;
    const std::vector<char> local(harness_.is_quick() ? kMiB : 32 * kMiB, 1);
    char* block = nullptr;
    LIB(barrier_all)();
    const double time = time_on_host(0, 1, [&](int) {
      block = harness_.allocate<char>(local.size());
      if (acts()) LIB(putmem)(block, local.data(), local.size(), kPeer);
    });
    LIB(barrier_all)();
    harness_.require(harness_.me() != kPeer || std::equal(local.begin(), local.end(), block), name);
    harness_.report(name, local.size(), time);
  }

  // Each step leaves the peer's word one higher, and says whether it saw what it should.
  template <class Step>
  void on_word(const char* name, int repeats, Step step) {
    if (!harness_.wants(name)) return;
    *word_ = 0;
    LIB(barrier_all)();
    bool right = true;
    const double time = time_on_host(kWarmUp, repeats, [&](int i) { right &= step(i); });
    LIB(barrier_all)();
    harness_.require(right && (harness_.me() != kPeer || *word_ == kWarmUp + repeats), name);
    harness_.report(name, sizeof *word_, time, by_);
  }

  template <class Step>
  void collective(const char* name, Step step) {
    if (!harness_.wants(name)) return;
    harness_.report(name, 0,
                    time_on_host(kWarmUp, harness_.collective_repeats(20000), [&](int) { step(); }),
                    by_);
  }

  const Harness& harness_;
  std::vector<std::size_t> sizes_;
  char* remote_;
  long* word_;
  int in_a_burst_;
  By by_ = By::library;
  volatile std::size_t size_ = 0;  // Hidden from the compiler, as it is from a library's code.
};

}  // namespace
}  // namespace bench

int main(int argc, char** argv) {
#ifdef BENCH_ANYSHMEM
  const bench::Footprint footprint;
#endif
  const bench::Harness harness(argc, argv);
#ifdef BENCH_ANYSHMEM
  footprint.report(harness);
  bench::run_teams(harness, harness.is_on_network() ? 200 : 2000);
#endif
  bench::HostSuite suite(harness);
  suite.run();
#ifdef BENCH_ANYSHMEM
  if (bench::has_floors()) suite.run_floors();
#endif
#ifndef BENCH_UCX
  bench::run_host_collectives(harness);
#endif
#ifdef BENCH_ANYSHMEM
  bench::run_crowds(harness);
#endif
}
