// Puts, gets and signals from PE 0's kernel.
#include <optional>

#include "elements.hpp"
#include "operands.hpp"
#include "team.hpp"

namespace functional {
namespace {

enum class Context { group, team, none };

constexpr std::uint64_t kSignal = 0x100000003;

struct StoreThroughPointer : bench::Outward {
  static constexpr Scope kScope = Scope::thread;
  __device__ static void run(const Step& step) {
    auto* remote = static_cast<char*>(rocshmem_ptr(step.dest, step.peer));
    if (remote != nullptr) {
      *remote = *step.source;
    } else if (rocshmem_team_translate_pe(ROCSHMEM_TEAM_WORLD, step.peer, ROCSHMEM_TEAM_SHARED) <
               0) {
      rocshmem_char_p(step.dest, *step.source, step.peer);
    }
  }
};

// Each issuer sends its own part of the source, to each of its slots in turn.
template <class Operation, bool NamesContext>
struct Transfers {
  Step first;
  int slots;

  __device__ void operator()(rocshmem_ctx_t ctx, int loop) const {
    const Issuer issuer(Operation::kScope);
    const int slot = loop % slots;
    if (slot == 0 && loop != 0) rocshmem_ctx_quiet(ctx);
    Step step = first;
    step.source += issuer.index * step.bytes;
    step.dest += (slot * issuer.count + issuer.index) * step.bytes;
    if constexpr (NamesContext) {
      Operation::run(step, ctx);
    } else {
      Operation::run(step);
    }
  }
};

// What tells one test from another, so that the host's part is compiled once.
struct Variant {
  Scope scope;
  bool is_put;
  Context context;
  void (*time)(Run&, Row, const Step& first, int slots, Launch);
};

template <class Operation, bool NamesContext>
void time_transfers(Run& run, Row row, const Step& first, int slots, Launch launch) {
  time_kernel(run, row, Transfers<Operation, NamesContext>{first, slots}, launch);
}

template <class Operation, Context C>
constexpr Variant kVariant{Operation::kScope, Operation::kFrom == 0, C,
                           time_transfers<Operation, C != Context::none>};

void transfer(Run& run, const Variant& variant, std::size_t bytes, std::optional<int> signal_op) {
  const std::size_t issuers = count_issuers(run, variant.scope);
  const int batch = run.options.batch != 0 ? run.options.batch : run.timed_loops(bytes);
  const int slots = std::min(batch, run.all_loops(bytes));
  const Operands<char> data(run, variant.is_put, issuers * bytes, slots * issuers * bytes);
  const Buffer<std::uint64_t> signal(1);
  std::optional<Team> team;
  if (variant.context == Context::team) team.emplace();

  const Step first{data.dest.get(), data.source.get(),    bytes, 0, signal.get(), kSignal, run.me,
                   kPeer,           signal_op.value_or(0)};
  variant.time(run, {bytes, issuers}, first, slots,
               {false, variant.context == Context::none, team ? team->get() : nullptr});

  run.expect_only_on(variant.is_put ? kPeer : 0, "data", data.dest,
                     inputs<char>(variant.is_put ? 0 : kPeer, issuers * bytes), slots);
  if (signal_op) {
    const std::size_t count = signal_op == ROCSHMEM_SIGNAL_ADD ? issuers * run.all_loops(bytes) : 1;
    run.expect_only_on(kPeer, "signal", signal, {count * kSignal});
  }
}

void sweep(Run& run, const Variant& variant, std::optional<int> signal_op = {}) {
  for (const std::size_t bytes : run.sizes(1, count_issuers(run, variant.scope))) {
    transfer(run, variant, bytes, signal_op);
  }
}

template <template <Scope> class Operation, Scope S, Context C = Context::group>
void blocks(Run& run) {
  sweep(run, kVariant<Operation<S>, C>);
}

template <template <Scope> class Operation, Scope S>
void signals(Run& run) {
  for (const int op : {ROCSHMEM_SIGNAL_SET, ROCSHMEM_SIGNAL_ADD}) {
    sweep(run, kVariant<Operation<S>, Context::group>, op);
  }
}

template <class Operation, Context C>
void chars(Run& run) {
  transfer(run, kVariant<Operation, C>, 1, {});
}

// Every thread sums what its issuer fetches.
struct SignalFetches {
  Scope scope;
  const std::uint64_t* signal;
  std::uint64_t* sums;

  __device__ void operator()(rocshmem_ctx_t /*ctx*/, int /*loop*/) const {
    sums[Issuer(Scope::thread).index] += scope == Scope::thread ? rocshmem_signal_fetch(signal)
                                         : scope == Scope::wave ? rocshmem_signal_fetch_wave(signal)
                                                                : rocshmem_signal_fetch_wg(signal);
  }
};

template <Scope S>
void signal_fetch(Run& run) {
  const Buffer<std::uint64_t> signal(std::vector{kSignal + run.me});
  const Buffer<std::uint64_t> sums(count_issuers(run, Scope::thread));
  time_kernel(run, {sizeof kSignal, count_issuers(run, S)},
              SignalFetches{S, signal.get(), sums.get()}, kOnPeZero);
  run.expect_only_on(0, "sums", sums,
                     std::vector(sums.size(), kSignal * run.all_loops(sizeof kSignal)));
}

}  // namespace

Family transfers() {
  using bench::Get, bench::GetNbi, bench::Put, bench::PutNbi, bench::PutSignal, bench::PutSignalNbi;
  constexpr Scope thread = Scope::thread, wave = Scope::wave, group = Scope::group;
  constexpr Context team = Context::team, none = Context::none;
  // clang-format off
  return {
      {0, "Get", "Blocking Gets", kTwoPes, blocks<Get, thread>},
      {1, "GetNBI", "Non-Blocking Gets", kTwoPes, blocks<GetNbi, thread>},
      {2, "Put", "Blocking Puts", kTwoPes, blocks<Put, thread>},
      {3, "PutNBI", "Non-Blocking Puts", kTwoPes, blocks<PutNbi, thread>},
      {21, "ShmemPtr", "Shmem_Ptr", kTwoPes, chars<StoreThroughPointer, none>},
      {22, "P", "P Test", kTwoPes, chars<PutChar, Context::group>},
      {23, "G", "G Test", kTwoPes, chars<GetChar, Context::group>},
      {24, "WGGet", "Blocking WG level Gets", kTwoPes, blocks<Get, group>},
      {25, "WGGetNBI", "Non-Blocking WG level Gets", kTwoPes, blocks<GetNbi, group>},
      {26, "WGPut", "Blocking WG level Puts", kTwoPes, blocks<Put, group>},
      {27, "WGPutNBI", "Non-Blocking WG level Puts", kTwoPes, blocks<PutNbi, group>},
      {28, "WAVEGet", "Blocking WAVE level Gets", kTwoPes, blocks<Get, wave>},
      {29, "WAVEGetNBI", "Non-Blocking WAVE level Gets", kTwoPes, blocks<GetNbi, wave>},
      {30, "WAVEPut", "Blocking WAVE level Puts", kTwoPes, blocks<Put, wave>},
      {31, "WAVEPutNBI", "Non-Blocking WAVE level Puts", kTwoPes, blocks<PutNbi, wave>},
      {34, "TeamCtxGet", "Blocking Team Ctx Gets", kTwoPes, blocks<Get, thread, team>},
      {35, "TeamCtxGetNBI", "Non-Blocking Team Ctx Gets", kTwoPes, blocks<GetNbi, thread, team>},
      {36, "TeamCtxPut", "Blocking Team Ctx Puts", kTwoPes, blocks<Put, thread, team>},
      {37, "TeamCtxPutNBI", "Non-Blocking Team Ctx Puts", kTwoPes, blocks<PutNbi, thread, team>},
      {49, "PutSignal", "Putmem Signal", kTwoPes, signals<PutSignal, thread>},
      {50, "WGPutSignal", "WG Putmem Signal", kTwoPes, signals<PutSignal, group>},
      {51, "WAVEPutSignal", "Wave Putmem Signal", kTwoPes, signals<PutSignal, wave>},
      {52, "PutSignalNBI", "Non-Blocking Putmem Signal", kTwoPes, signals<PutSignalNbi, thread>},
      {53, "WGPutSignalNBI", "Non-Blocking WG Putmem Signal", kTwoPes, signals<PutSignalNbi, group>},
      {54, "WAVEPutSignalNBI", "Non-Blocking Wave Putmem Signal", kTwoPes, signals<PutSignalNbi, wave>},
      {55, "SignalFetch", "Signal Fetch", kTwoPes, signal_fetch<thread>},
      {56, "WGSignalFetch", "WG Signal Fetch", kTwoPes, signal_fetch<group>},
      {57, "WAVESignalFetch", "Wave Signal Fetch", kTwoPes, signal_fetch<wave>},
      {59, "DefaultCTXGet", "Default context Blocking Gets", kTwoPes, blocks<Get, thread, none>},
      {60, "DefaultCTXGetNBI", "Default context Non-Blocking Gets", kTwoPes, blocks<GetNbi, thread, none>},
      {61, "DefaultCTXPut", "Default context Blocking Puts", kTwoPes, blocks<Put, thread, none>},
      {62, "DefaultCTXPutNBI", "Default context Non-Blocking Puts", kTwoPes, blocks<PutNbi, thread, none>},
      {63, "DefaultCTXP", "Default context P Test", kTwoPes, chars<PutChar, none>},
      {64, "DefaultCTXG", "Default context G Test", kTwoPes, chars<GetChar, none>}};
  // clang-format on
}

}  // namespace functional
