// Traffic from every PE at once: each thread to every PE, or scattered over the next PE's buffer.
#include <numeric>
#include <random>

#include "elements.hpp"
#include "operands.hpp"

namespace functional {
namespace {

using Word = std::uint64_t;

// The result is that of an alltoall, whichever side moves the words.
template <class Operation>
struct Flood {
  Step first;

  __device__ void operator()(rocshmem_ctx_t ctx, int /*loop*/) const {
    constexpr bool is_put = Operation::kFrom == 0;
    const Issuer thread(Scope::thread);
    for (int pe = 0; pe < rocshmem_n_pes(); ++pe) {
      Step step = first;
      step.dest += ((is_put ? step.me : pe) * thread.count + thread.index) * sizeof(Word);
      step.source += ((is_put ? pe : step.me) * thread.count + thread.index) * sizeof(Word);
      step.peer = pe;
      Operation::run(step, ctx);
    }
  }
};

template <class Operation>
void flood(Run& run) {
  const std::size_t threads = count_issuers(run, Scope::thread);
  const bench::Layout layout{bench::Collective::alltoall, run.pes, threads * sizeof(Word)};
  const Operands<char> data(run, Operation::kFrom == 0, layout.source_count(), layout.dest_count());
  time_kernel(
      run, {sizeof(Word), threads * run.pes},
      Flood<Operation>{{data.dest.get(), data.source.get(), sizeof(Word), 0, nullptr, 0, run.me}});
  run.expect("data", data.dest, layout.results<char>(run.me));
}

enum class Count { add, fetch_add, add_and_wait };

// Every thread raises its work-group's counter on every PE.
struct Counting {
  Count how;
  Word* counters;
  Word* replies;  // By target, work-group, loop and thread.
  Word* loops_seen;
  std::size_t loops;

  __device__ void operator()(rocshmem_ctx_t ctx, int loop) const {
    const int pes = rocshmem_n_pes();
    Word* counter = counters + blockIdx.x;
    for (int pe = 0; pe < pes; ++pe) {
      if (how == Count::fetch_add) {
        const std::size_t at = ((pe * gridDim.x + blockIdx.x) * loops + loop) * blockDim.x;
        replies[at + threadIdx.x] = rocshmem_ctx_uint64_atomic_fetch_add(ctx, counter, 1, pe);
      } else {
        rocshmem_ctx_uint64_atomic_add(ctx, counter, 1, pe);
      }
    }
    if (how != Count::add_and_wait) return;
    __syncthreads();  // The waiting thread holds up no lane that has yet to add.
    if (threadIdx.x == 0) {
      const Word total = (loop + Word{1}) * blockDim.x * pes;
      rocshmem_uint64_wait_until(counter, ROCSHMEM_CMP_GE, total);
      if (rocshmem_uint64_atomic_fetch(counter, rocshmem_my_pe()) >= total)
        ++loops_seen[blockIdx.x];
    }
    __syncthreads();
  }
};

// Each of this PE's counters must have given out each number once.
void expect_distinct_replies(Run& run, const Buffer<Word>& replies, std::size_t per_pe) {
  const std::size_t groups = run.options.groups;
  for (std::size_t group = 0; group < groups; ++group) {
    std::vector<Word> given(run.pes * per_pe);
    for (int pe = 0; pe < run.pes; ++pe) {
      rocshmem_uint64_get(&given[pe * per_pe], replies.get() + (run.me * groups + group) * per_pe,
                          per_pe, pe);
    }
    std::sort(given.begin(), given.end());
    run.expect("sorted replies", given, generate<Word>(given.size(), [](Word i) { return i; }));
  }
}

void count(Run& run, Count how) {
  const std::size_t groups = run.options.groups;
  const std::size_t loops = run.all_loops(sizeof(Word));
  const std::size_t per_pe = loops * run.options.threads;
  const Buffer<Word> counters(groups);
  const Buffer<Word> replies(how == Count::fetch_add ? run.pes * groups * per_pe : 0);
  const Buffer<Word> loops_seen(groups);
  time_kernel(run, {sizeof(Word), count_issuers(run, Scope::thread) * run.pes},
              Counting{how, counters.get(), replies.get(), loops_seen.get(), loops});
  run.expect("totals", counters, std::vector<Word>(groups, run.pes * per_pe));
  if (how == Count::fetch_add) expect_distinct_replies(run, replies, per_pe);
  if (how == Count::add_and_wait) run.expect("waits", loops_seen, std::vector<Word>(groups, loops));
}

template <Count How>
void count(Run& run) {
  count(run, How);
}

struct Scatter {
  Step first;
  bool is_put;
  unsigned active;
  const std::size_t* places;

  __device__ void operator()(rocshmem_ctx_t ctx, int /*loop*/) const {
    if (threadIdx.x >= active) return;
    const std::size_t at = places[blockIdx.x * active + threadIdx.x] * first.bytes;
    Step step = first;
    step.dest += at;
    step.source += at;
    if (is_put) {
      bench::Put<Scope::thread>::run(step, ctx);
    } else {
      bench::Get<Scope::thread>::run(step, ctx);
    }
  }
};

// Runs of -c threads take adjacent places. Half of the runs' places stay empty.
void random_access(Run& run) {
  const Options& options = run.options;
  const unsigned active = std::min(options.random_threads, options.threads);
  const std::size_t threads = std::size_t{active} * options.groups;
  const std::size_t length = std::min<std::size_t>(options.random_run, threads);
  std::vector<std::size_t> runs(2 * ((threads + length - 1) / length));
  std::iota(runs.begin(), runs.end(), 0);
  std::shuffle(runs.begin(), runs.end(), std::minstd_rand(threads));  // The same on every PE.
  const auto places = generate<std::size_t>(
      threads, [&](std::size_t i) { return runs[i / length] * length + i % length; });
  const Buffer<std::size_t> device_places(places);

  const bool is_put = !options.random_gets;
  for (const std::size_t bytes : run.sizes(4, threads)) {
    const std::size_t span = runs.size() * length * bytes;
    const Operands<char> data(run, is_put, span, span);
    const Step first{data.dest.get(), data.source.get(), bytes, 0, nullptr, 0, run.me, run.next};
    time_kernel(run, {bytes, threads}, Scatter{first, is_put, active, device_places.get()});

    std::vector<char> expected(span);
    for (const std::size_t place : places) {
      for (std::size_t i = place * bytes; i < (place + 1) * bytes; ++i) {
        expected[i] = static_cast<char>(input(is_put ? run.previous : run.next, i));
      }
    }
    run.expect("data", data.dest, expected);
  }
}

}  // namespace

Family floods() {
  using bench::Get, bench::GetNbi, bench::Put, bench::PutNbi;
  constexpr Scope thread = Scope::thread;
  // clang-format off
  return {
      {13, "RandomAccess", "Random_Access", kAnyPes, random_access},
      {83, "FloodPut", "Flood Put (multidirectional)", kAnyPes, flood<Put<thread>>},
      {84, "FloodPutNBI", "Flood Non-Blocking Put (multidirectional)", kAnyPes, flood<PutNbi<thread>>},
      {85, "FloodP", "Flood P (multidirectional)", kAnyPes, flood<PutWord>},
      {86, "FloodGet", "Flood Get (multidirectional)", kAnyPes, flood<Get<thread>>},
      {87, "FloodGetNBI", "Flood Non-Blocking Get (multidirectional)", kAnyPes, flood<GetNbi<thread>>},
      {88, "FloodG", "Flood G (multidirectional)", kAnyPes, flood<GetWord>},
      {90, "FloodAdd", "Flood Add (multidirectional)", kAnyPes, count<Count::add>},
      {91, "FloodFAdd", "Flood FAdd (multidirectional)", kAnyPes, count<Count::fetch_add>},
      {92, "FloodWaitAmo", "Flood WaitAdd (multidirectional)", kAnyPes, count<Count::add_and_wait>}};
  // clang-format on
}

}  // namespace functional
