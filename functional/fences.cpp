// A fence between data and a flag. Each wave of PE 0 sends, and its twin on every other PE compares
// the data with its own copy the moment that it sees the flag.
#include <numeric>

#include "kernel.hpp"

namespace functional {
namespace {

enum class Flag { add, put };

// Each loop's data starts this much further on, so that old data cannot stand in for late data.
constexpr std::size_t kShift = 16;

struct Messages {
  Flag flag;
  std::size_t chunks;
  std::size_t bytes;
  char* dest;
  const char* source;  // The same on every PE.
  long* flags;         // On PE 0 they count the receiving threads that have finished.
  std::size_t* matches;

  __device__ void operator()(rocshmem_ctx_t ctx, int loop) const {
    const Issuer wave(Scope::wave);
    char* to = dest + wave.index * bytes;
    const char* from = source + wave.index * bytes + loop * kShift;
    long* word = flags + wave.index;
    if (rocshmem_my_pe() == 0) {
      for (int pe = 1; pe < rocshmem_n_pes(); ++pe) {
        send(ctx, to, from, pe);
        rocshmem_ctx_fence(ctx);  // The data before the flag: this is what is tested.
        if (wave.member == 0 && flag == Flag::add) rocshmem_ctx_long_atomic_add(ctx, word, 1, pe);
        if (wave.member == 0 && flag == Flag::put) rocshmem_ctx_long_p(ctx, word, loop + 1, pe);
      }
      rocshmem_long_wait_until(word, ROCSHMEM_CMP_GE,
                               (loop + 1L) * wave.members * (rocshmem_n_pes() - 1));
      return;
    }
    rocshmem_long_wait_until(word, ROCSHMEM_CMP_GT, loop);
    std::size_t count = 0;
    // From the end, which is the last to be written.
    for (std::size_t i = wave.member + 1; i <= bytes; i += wave.members) {
      count += to[bytes - i] == from[bytes - i] ? 1 : 0;
    }
    matches[Issuer(Scope::thread).index] += count;
    __threadfence_system();  // Those loads before the next message.
    rocshmem_ctx_long_atomic_inc(ctx, word, 0);
  }

  __device__ void send(rocshmem_ctx_t ctx, char* to, const char* from, int pe) const {
    ANYSHMEM_NO_UNROLL
    for (std::size_t chunk = 0; chunk < chunks; ++chunk) {
      const std::size_t start = bytes * chunk / chunks;
      const std::size_t end = bytes * (chunk + 1) / chunks;
      rocshmem_ctx_putmem_nbi_wave(ctx, to + start, from + start, end - start, pe);
    }
  }
};

void order(Run& run, Flag flag, std::size_t chunks) {
  const std::size_t waves = count_issuers(run, Scope::wave);
  for (const std::size_t bytes : run.sizes(chunks, waves)) {
    const std::size_t loops = run.all_loops(bytes);
    const Buffer<char> dest(waves * bytes);
    const Buffer<char> source(inputs<char>(0, dest.size() + loops * kShift),
                              run.options.local_memory);
    const Buffer<long> flags(waves);
    const Buffer<std::size_t> matches(count_issuers(run, Scope::thread));
    time_kernel(
        run, {bytes, waves * (run.pes - 1)},
        Messages{flag, chunks, bytes, dest.get(), source.get(), flags.get(), matches.get()});
    const std::vector<std::size_t> counts = matches.read();
    const std::size_t right = std::accumulate(counts.begin(), counts.end(), std::size_t{0});
    run.expect("right bytes behind the flag", std::vector{right},
               {run.me == 0 ? 0 : loops * dest.size()});
  }
}

template <Flag F, std::size_t Chunks>
void order(Run& run) {
  order(run, F, Chunks);
}

}  // namespace

Family fences() {
  // clang-format off
  return {
      {99, "FenceOrderPutWaveSignal", "Fence PutWaveSignal Ordering", kTwoPes, order<Flag::add, 1>},
      {100, "FenceOrderPutLargeSmall", "Fence PutLargeSmall Ordering", kTwoPes, order<Flag::put, 1>},
      {102, "FenceOrderPutWaveNbiChunks", "Fence PutWaveNbiChunks Ordering", kTwoPes, order<Flag::add, 8>},
      {101, "FenceOrderFanout", "Fence Fanout Ordering", kAnyPes, order<Flag::add, 1>}};
  // clang-format on
}

}  // namespace functional
