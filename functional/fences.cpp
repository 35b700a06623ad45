// A fence between data and a flag. Each wave of PE 0 sends, and its twin on every other PE copies
// the data the moment that it sees the flag. The copy is what the host checks.
#include "kernel.hpp"
#include "operands.hpp"

namespace functional {
namespace {

enum class Flag { add, put };

struct Messages {
  Flag flag;
  std::size_t chunks;
  std::size_t bytes;
  char* dest;  // A new place in each loop, so that old data cannot stand in for late data.
  const char* source;
  char* seen;
  long* flags;  // On PE 0 they count the receivers' answers.

  __device__ void operator()(rocshmem_ctx_t ctx, int loop) const {
    const Issuer wave(Scope::wave);
    const std::size_t at = (loop * wave.count + wave.index) * bytes;
    long* word = flags + wave.index;
    if (rocshmem_my_pe() == 0) {
      for (int pe = 1; pe < rocshmem_n_pes(); ++pe) send(ctx, wave, at, loop + 1, pe);
      // Keeps the receivers waiting at the flag, where a race would show.
      rocshmem_long_wait_until(word, ROCSHMEM_CMP_GE, (loop + 1L) * (rocshmem_n_pes() - 1));
      return;
    }
    rocshmem_long_wait_until(word, ROCSHMEM_CMP_GT, loop);
    // From the end, which is the last to be written.
    for (std::size_t i = wave.member + 1; i <= bytes; i += wave.members) {
      seen[at + bytes - i] = dest[at + bytes - i];
    }
    if (wave.member == 0) rocshmem_ctx_long_atomic_inc(ctx, word, 0);
  }

  __device__ void send(rocshmem_ctx_t ctx, const Issuer& wave, std::size_t at, long number,
                       int pe) const {
    ANYSHMEM_NO_UNROLL
    for (std::size_t chunk = 0; chunk < chunks; ++chunk) {
      const std::size_t start = bytes * chunk / chunks;
      rocshmem_ctx_putmem_nbi_wave(ctx, dest + at + start, source + wave.index * bytes + start,
                                   bytes * (chunk + 1) / chunks - start, pe);
    }
    rocshmem_ctx_fence(ctx);  // The data before the flag: this is what is tested.
    if (wave.member != 0) return;
    if (flag == Flag::add) {
      rocshmem_ctx_long_atomic_add(ctx, flags + wave.index, 1, pe);
    } else {
      rocshmem_ctx_long_p(ctx, flags + wave.index, number, pe);
    }
  }
};

void order(Run& run, Flag flag, std::size_t chunks) {
  const std::size_t waves = count_issuers(run, Scope::wave);
  for (const std::size_t bytes : run.sizes(chunks, waves)) {
    const std::size_t per_loop = waves * bytes;
    const Operands<char> data(run, true, per_loop, run.all_loops(bytes) * per_loop);
    const Buffer<char> seen(data.dest.size());
    const Buffer<long> flags(waves);
    time_kernel(
        run, {bytes, waves * (run.pes - 1)},
        Messages{flag, chunks, bytes, data.dest.get(), data.source.get(), seen.get(), flags.get()});
    run.expect("data behind the flag", seen,
               generate<char>(run.me == 0 ? 0 : seen.size(),
                              [&](std::size_t i) { return input(0, i % per_loop); }));
  }
}

template <Flag F, std::size_t Chunks>
void order(Run& run) {
  order(run, F, Chunks);
}

}  // namespace

Family fences() {
  // clang-format off
  return {{
      {99, "FenceOrderPutWaveSignal", "Fence PutWaveSignal Ordering", order<Flag::add, 1>},
      {100, "FenceOrderPutLargeSmall", "Fence PutLargeSmall Ordering", order<Flag::put, 1>},
      {102, "FenceOrderPutWaveNbiChunks", "Fence PutWaveNbiChunks Ordering", order<Flag::add, 8>}}, {
      {101, "FenceOrderFanout", "Fence Fanout Ordering", order<Flag::add, 1>}}};
  // clang-format on
}

}  // namespace functional
