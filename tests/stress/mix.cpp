// Usage: mix SEED SECONDS. A random mix of every kind of operation, checked against a serial model.
//
// Each round makes several steps with no barrier between them, from the host and on a stream at
// once. Each step has a block of its own. Between rounds, blocks and teams come and go.
#include <unistd.h>

#include <array>
#include <chrono>
#include <csignal>
#include <cstdio>
#include <random>
#include <string>

#include "mix_calls.hpp"
#include "mix_model.hpp"

namespace mix {
namespace {

constexpr int kStepsInRound = 12;
constexpr unsigned kLeastRounds = 10;
constexpr unsigned kSecondsForRound = 100;

// Which round this is, for a failure to print, from a signal handler too.
char where[80];

void fail_if(bool has_failed, const std::string& what) {
  if (!has_failed) return;
  std::fprintf(stderr, "%s%s\n", where, what.c_str());
  rocshmem_global_exit(99);
}

void check(hipError_t result) { fail_if(result != hipSuccess, hipGetErrorString(result)); }

void report_hang(int /*signal*/) {
  for (const char* text : {static_cast<const char*>(where), "it never ended\n"}) {
    if (write(STDERR_FILENO, text, std::strlen(text)) < 0) break;
  }
  _exit(99);
}

__global__ void __launch_bounds__(256) run_in_kernel(Step step) {
  __shared__ rocshmem_ctx_t own;
  if (step.has_own_context) rocshmem_wg_team_create_ctx(step.team, 0, &own);
  InKernel{step, step.has_own_context ? own : ROCSHMEM_CTX_DEFAULT}.run();
  __syncthreads();
  if (step.has_own_context) rocshmem_wg_ctx_destroy(&own);
}

// The one that this PE is in, of those that a split made. It has no PEs if there is none.
struct Team {
  rocshmem_team_t handle = ROCSHMEM_TEAM_INVALID;
  int first = 0;
  int stride = 1;
  int size = 0;

  int rank() const { return (rocshmem_my_pe() - first) / stride; }
  Team part(rocshmem_team_t made, int start, int apart, int count) const {
    const int offset = rank() - start;
    const bool is_member = offset >= 0 && offset % apart == 0 && offset / apart < count;
    const Team team{made, first + start * stride, apart * stride, is_member ? count : 0};
    fail_if(rocshmem_team_my_pe(made) != (is_member ? team.rank() : -1) ||
                rocshmem_team_n_pes(made) != (is_member ? count : -1),
            "a split gave the wrong team");
    return team;
  }
};

struct Slot {
  long* block = nullptr;
  Block contents;  // This PE's, as the model has them.
  Step step{};
};

// Every PE draws the same numbers in the same order, whatever teams it is in.
class Mix {
 public:
  explicit Mix(std::uint64_t seed) : random_(seed) {
    teams_[0] = {ROCSHMEM_TEAM_WORLD, 0, 1, pes_};
    check(hipStreamCreate(&stream_));
  }
  Mix(const Mix&) = delete;
  Mix& operator=(const Mix&) = delete;
  ~Mix() {
    check(hipStreamDestroy(stream_));
    for (const Slot& slot : slots_) rocshmem_free(slot.block);
    rocshmem_free(lock_);
  }

  void play_round() {
    if (one_in(2)) replace_team();
    for (Slot& slot : slots_) prepare(slot);
    rocshmem_barrier_all();
    for (const Slot& slot : slots_) {
      if (slot.step.size != 0) make(slot.step);
    }
    rocshmem_quiet_on_stream(stream_);
    check(hipStreamSynchronize(stream_));
    rocshmem_barrier_all();
    for (const Slot& slot : slots_) compare(slot, slot.contents.size(), "");
  }

 private:
  int below(int bound) { return static_cast<int>(random_() % bound); }
  bool one_in(int cases) { return below(cases) == 0; }

  void replace_team() {
    const Team parent = teams_[one_in(2) ? 0 : below(teams_.size())];
    Team& replaced = teams_[1 + below(teams_.size() - 1)];
    const int form = below(4);
    const std::array draws{below(1 << 20), below(1 << 20), below(1 << 20)};
    Team made;
    if (parent.size != 0 && form < 2) {
      const int start = draws[0] % (parent.size / 2 + 1) % parent.size;
      const int stride = 1 + draws[1] % 3;
      const int most = (parent.size - start - 1) / stride + 1;
      const int count = most - draws[2] % (most / 2 + 1);
      rocshmem_team_split_strided(parent.handle, start, stride, count, nullptr, 0, &made.handle);
      made = parent.part(made.handle, start, stride, count);
    } else if (parent.size != 0) {
      const int width = 1 + draws[0] % parent.size;
      const int x = parent.rank() % width;
      const int row_start = parent.rank() - x;
      rocshmem_team_t row = ROCSHMEM_TEAM_INVALID;
      rocshmem_team_t column = ROCSHMEM_TEAM_INVALID;
      rocshmem_team_split_2d(parent.handle, width, nullptr, 0, &row, nullptr, 0, &column);
      made = form == 2 ? parent.part(row, row_start, 1, std::min(width, parent.size - row_start))
                       : parent.part(column, x, width, (parent.size - x - 1) / width + 1);
      rocshmem_team_destroy(form == 2 ? column : row);
    }
    rocshmem_team_destroy(replaced.handle);
    replaced = made;
  }

  Step draw_step() {
    Step step{};
    step.kind = static_cast<Kind>(below(static_cast<int>(Kind::count)));
    const std::string_view agents = kKinds[static_cast<int>(step.kind)].agents;
    step.agent = static_cast<Agent>(kAgentLetters.find(agents[below(agents.size())]));
    step.is_nbi = one_in(2);
    step.adds_to_signal = one_in(2);
    step.skip = one_in(2) ? 0 : below(17);
    step.trim = one_in(2) ? 0 : below(17);
    step.stride = step.kind == Kind::strided || step.kind == Kind::alltoalls ? 1 + below(3) : 1;
    step.shift = below(1 << 16);
    draw_shape(step);

    const Team& team =
        teams_[one_in(3) || step.kind == Kind::active_set ? 0 : below(teams_.size())];
    step.has_own_context = one_in(2) || team.handle != ROCSHMEM_TEAM_WORLD;
    step.team = team.handle;
    step.size = team.size;
    step.rank = team.rank();
    step.first_pe = team.first;
    step.pe_stride = team.stride;
    step.lock = lock_;
    return step;
  }

  // Most steps are small, and a few pass the sizes at which the library changes its method.
  void draw_shape(Step& step) {
    const int most_words = 1 << (one_in(8) ? 8 + below(8) : 1 + below(8));
    const bool is_grid = !step.is_collective() && step.kind != Kind::lock;
    step.blocks = step.is_collective() ? 1 : 1 + below(3);
    step.threads = 1 + below(step.agent == Agent::group || is_grid ? 130 : 32);
    if (step.agent == Agent::thread && !is_grid) step.threads = 1;
    const bool has_many = is_grid && step.agent == Agent::thread && one_in(4);
    step.pieces = step.is_collective() ? 1 : 1 + below(has_many ? 100 : 5);

    const bool is_plain = step.is_collective() && !step.is_transfer() && !step.is_tile();
    const bool is_for_each_rank = step.is_collective() && !step.is_transfer() &&
                                  step.kind != Kind::broadcast && step.kind != Kind::reduce &&
                                  step.kind != Kind::reduce_in_place;
    const int parts = is_for_each_rank ? pes_ * step.stride : step.pieces;
    step.n = (is_plain ? 0 : kLeastPiece) + below(most_words / parts + 3);
    step.length = parts * step.n;
  }

  // The values leave room for a sum over all PEs. Signals start as zero.
  static Block first_contents(const Step& step, std::uint64_t salt, int pe) {
    Block block(step.words());
    std::uint64_t state = salt + pe * 0x9e3779b97f4a7c15;
    for (int i = 0; i < 3 * step.length; ++i) {
      state = state * 6364136223846793005 + 1442695040888963407;
      block[i] = static_cast<long>(state >> 8);
    }
    return block;
  }

  void prepare(Slot& slot) {
    Step step = draw_step();
    if (one_in(8) || static_cast<std::size_t>(step.words()) > slot.contents.size())
      reallocate(slot, step.words());
    step.block = slot.block;
    slot.step = step;

    const std::uint64_t salt = random_();
    Block mine = first_contents(step, salt, rocshmem_my_pe());
    check(hipMemcpy(slot.block, mine.data(), mine.size() * sizeof(long), hipMemcpyDefault));
    if (step.size != 0) {
      std::vector<Block> blocks(step.size);
      for (int rank = 0; rank < step.size; ++rank)
        blocks[rank] = first_contents(step, salt, step.pe(rank));
      Model(step, blocks).run();
      mine = std::move(blocks[step.rank]);
    }
    std::copy(mine.begin(), mine.end(), slot.contents.begin());
  }

  void reallocate(Slot& slot, std::size_t words) {
    const std::size_t bytes = words * sizeof(long);
    const int form = below(5);
    const std::size_t alignment = std::size_t{8} << below(12);
    if (form != 0) rocshmem_free(slot.block);
    slot.block =
        static_cast<long*>(form == 0   ? rocshmem_realloc(slot.block, bytes)
                           : form == 1 ? rocshmem_calloc(words, sizeof(long))
                           : form == 2 ? rocshmem_align(alignment, bytes)
                           : form == 3 ? rocshmem_malloc_with_hints(bytes, ROCSHMEM_MALLOC_HOST)
                                       : rocshmem_malloc(bytes));
    fail_if(slot.block == nullptr, "an allocation failed");
    fail_if(form == 2 && reinterpret_cast<std::uintptr_t>(slot.block) % alignment != 0,
            "a block is misaligned");
    if (form == 0) compare(slot, std::min(words, slot.contents.size()), ", after realloc");
    slot.contents.assign(words, 0);
    if (form == 1) compare(slot, words, ", after calloc");
  }

  void make(const Step& step) {
    if (step.agent == Agent::host) {
      rocshmem_ctx_t ctx = ROCSHMEM_CTX_DEFAULT;
      if (step.has_own_context) rocshmem_team_create_ctx(step.team, 0, &ctx);
      OnHost{step, ctx}.run();
      if (step.has_own_context) rocshmem_ctx_destroy(ctx);
    } else if (step.agent == Agent::stream) {
      OnStream{step, stream_}.run();
    } else {
      hipLaunchKernelGGL(run_in_kernel, step.blocks, step.threads, 0, stream_, step);
      check(hipGetLastError());
    }
  }

  void compare(const Slot& slot, std::size_t words, const char* when) const {
    if (words == 0) return;
    Block found(words);
    check(hipMemcpy(found.data(), slot.block, words * sizeof(long), hipMemcpyDefault));
    const auto [is, should] = std::mismatch(found.begin(), found.end(), slot.contents.begin());
    if (is == found.end()) return;
    const Step& step = slot.step;
    std::array<char, 300> line{};
    std::snprintf(line.data(), line.size(),
                  "step %td (%s by %s, rank %d of %d, %d pieces of %d words, areas of %d)%s: word "
                  "%td is %#lx, not %#lx",
                  &slot - slots_.data(), kKinds[static_cast<int>(step.kind)].name,
                  kAgentNames[static_cast<int>(step.agent)], step.rank, step.size, step.pieces,
                  step.n, step.length, when, is - found.begin(), *is, *should);
    fail_if(true, line.data());
  }

  std::mt19937_64 random_;
  int pes_ = rocshmem_n_pes();
  std::array<Team, 12> teams_;  // More than have room for larger messages.
  std::array<Slot, kStepsInRound> slots_;
  long* lock_ = static_cast<long*>(rocshmem_calloc(1, sizeof(long)));
  hipStream_t stream_ = nullptr;
};

void play(unsigned long seed, double seconds) {
  fail_if(rocshmem_n_pes() > kMostPes, "too many PEs");
  Mix mix(seed);
  auto* goes_on = static_cast<int*>(rocshmem_malloc_with_hints(sizeof(int), ROCSHMEM_MALLOC_HOST));
  const auto end = std::chrono::steady_clock::now() + std::chrono::duration<double>(seconds);
  unsigned round = 0;
  do {
    std::snprintf(where, sizeof where, "FAILED: PE %d, seed %lu, round %u: ", rocshmem_my_pe(),
                  seed, round);
    alarm(kSecondsForRound);
    mix.play_round();
    *goes_on = ++round < kLeastRounds || std::chrono::steady_clock::now() < end ? 1 : 0;
    rocshmem_ctx_int_broadcast(ROCSHMEM_CTX_DEFAULT, ROCSHMEM_TEAM_WORLD, goes_on, goes_on, 1, 0);
  } while (*goes_on != 0);
  rocshmem_free(goes_on);
  if (rocshmem_my_pe() == 0)
    std::printf("seed %lu: %u steps agree with the model\n", seed, round * kStepsInRound);
}

}  // namespace
}  // namespace mix

int main(int argc, char** argv) {
  if (argc != 3) {
    std::fputs("Usage: mix SEED SECONDS\n", stderr);
    return 2;
  }
  std::signal(SIGALRM, mix::report_hang);
  rocshmem::rocshmem_init();
  mix::play(std::strtoul(argv[1], nullptr, 0), std::strtod(argv[2], nullptr));
  rocshmem::rocshmem_finalize();
}
