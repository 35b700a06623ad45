// The out-of-line halves of inline host code.
#include <anyshmem/library.hpp>
#include <anyshmem/strided.hpp>
#include <array>
#include <chrono>
#include <thread>
#include <vector>

#include "embedding.hpp"
#include "kernel_files.hpp"
#include "pe_names.hpp"
#include "runtime.hpp"
#include "streams.hpp"

namespace anyshmem::library {
namespace {

using namespace std::chrono_literals;

// A wait gives its core away at first, and then sleeps, which adds about 1% to its length.
constexpr auto kYieldTime = 10ms;
// A wait on the network keeps its core for this long after the last message.
constexpr auto kRoundTrip = 30us;
constexpr auto kSleep = 50us;

std::string explain_disagreement(const Misuse& misuse) {
  constexpr std::array kNames{"dest",        "source",   "the size in bytes", "the PE",
                              "the context", "the team", "the root",          "the signal"};
  const auto show = [](std::uint64_t value) {
    const auto number = static_cast<std::int64_t>(value);
    return number > UINT32_MAX ? concat(reinterpret_cast<const void*>(value)) : concat(number);
  };
  return concat("the threads of the call disagree in ", kNames.at(misuse.pe), ": one passes ",
                show(misuse.value), ", and the first ", show(misuse.bytes));
}

std::string explain(Call call, const Misuse& misuse) {
  const auto* address = reinterpret_cast<const void*>(misuse.value);
  const auto number = static_cast<int>(misuse.value);
  switch (misuse.kind) {
    case Misuse::misaligned:
      return concat("address ", address, " is not aligned to ", misuse.bytes, " bytes");
    case Misuse::null_buffer:
      return concat("the local buffer of ", misuse.bytes, " bytes is null");
    case Misuse::bad_comparison:
      return concat("comparison ", number, " is none of ROCSHMEM_CMP_*");
    case Misuse::bad_signal_op:
      return concat("signal operation ", number,
                    " is neither ROCSHMEM_SIGNAL_SET nor ROCSHMEM_SIGNAL_ADD");
    case Misuse::bad_context:
      return "the context is ROCSHMEM_CTX_INVALID";
    case Misuse::bad_team:
      return misuse.value == 0 ? "the team is ROCSHMEM_TEAM_INVALID"
                               : concat("team ", address, " was destroyed, or is not this PE's");
    case Misuse::bad_root:
      return concat("root ", misuse.pe, " is outside the team's ranks, 0 to ", number - 1);
    case Misuse::bad_count:
      return concat("count ", static_cast<std::int64_t>(misuse.value), " is negative");
    case Misuse::bad_stride:
      return concat("stride ", static_cast<std::int64_t>(misuse.value), " is less than 1");
    case Misuse::null_dest:
      return "dest is null";
    case Misuse::null_source:
      return "source is null";
    case Misuse::overlap:
      return concat("dest ", address, " overlaps source, and the call is not one in place");
    case Misuse::too_much_sent:
      return concat(misuse.bytes, " bytes are for rank ", misuse.pe,
                    ", whose dest_nelems has room for ", misuse.value);
    case Misuse::open_barrier:
      return concat(
          "a barrier on ", name_of(Handle{misuse.value}),
          " has timed out and is still open; call rocshmem_barrier_timed until it succeeds");
    case Misuse::not_shared:
      return concat("the ", misuse.bytes, " bytes lent at ", address, " are not shared memory");
    case Misuse::team_in_use:
      return concat(
          "another collective on ", name_of(Handle{misuse.value}),
          " is under way on this PE; give each thread, stream or work-group a team of its own");
    case Misuse::disagreement:
      return explain_disagreement(misuse);
    case Misuse::split_barrier:
      return "a work-group's threads are stuck in different barriers; every thread of a wave or "
             "work-group must reach its __syncthreads, shuffles, and _wave or _wg calls";
    case Misuse::none:
    case Misuse::outside_block:
    case Misuse::unreachable:
      break;
  }
  if (view.n_pes == 0) return "called before rocshmem_init, or after rocshmem_finalize";
  if (const Members team = Handle{call.team}.members(view.n_pes); !team.has_rank(misuse.pe)) {
    return concat("target PE ", misuse.pe, " is outside 0 to ", team.size - 1,
                  Handle{call.team}.is_everyone() ? "" : ", the ranks of the context's team");
  }
  if (!is_symmetric(address, 1)) {
    return concat("address ", address, " is not symmetric; allocate it with rocshmem_malloc");
  }
  return concat(misuse.bytes, " bytes at ", address, " run past the end of the ",
                is_in_globals(address, 1) ? "program's variables" : "symmetric heap");
}

}  // namespace

HostView view;

void refuse(Call call, Misuse misuse) {
  const std::string problem = spelt_for(call, explain(call, misuse));
  embedding::hooks.on_misuse(call, problem);
  fail(call, problem);
}

void check_block(Call call, const void* start, std::size_t bytes) {
  guarded(call, [&] { running().memory().check_block(start, bytes); });
}

std::uint64_t nanoseconds() {
  return std::chrono::nanoseconds(Service::Clock::now().time_since_epoch()).count();
}

void idle(Call call, std::int64_t& since) {
  const Service::Clock::time_point now = Service::Clock::now();
  if (since == 0) since = now.time_since_epoch().count();
  const auto waited = now.time_since_epoch() - Service::Clock::duration(since);
  if (waited >= kYieldTime) embedding::hooks.on_idle();
  if (view.has_network) {
    Service& service = running().service();
    const auto silence = std::min(waited, now - service.last_work());
    if (silence < kYieldTime) {
      const bool has_worked = guarded(call, [&] { return service.help(now); });
      const bool has_core = !view.crowded && kernel_files::cpu_launcher() == nullptr;
      if (!has_worked && (!has_core || silence > kRoundTrip)) std::this_thread::yield();
      return;
    }
  }
  // On a busy machine a thread that yields is gone for longer than ROCSHMEM_REORDER's gaps.
  waited < kYieldTime && !view.reorders ? std::this_thread::yield()
                                        : std::this_thread::sleep_for(kSleep);
}

void copy_through_gpu(Call call, void* to, const void* from, std::size_t bytes, Done done) {
  guarded(call, [&] {
    Runtime& pe = running();
    if (pe.needs_gpu(to) || pe.needs_gpu(from)) {
      return pe.gpu_path()->copy(to, from, bytes, done);
    }
    copy_on_host(static_cast<char*>(to), static_cast<const char*>(from), bytes);
  });
}

void copy_elements_through_gpu(Call call, char* to, const char* from, Axis elements,
                               unsigned size) {
  guarded(call, [&] {
    Runtime& pe = running();
    const int ends_on_gpu = (pe.needs_gpu(to) ? 1 : 0) + (pe.needs_gpu(from) ? 1 : 0);
    // A copy engine may refuse such strides within the GPU.
    if (Gpu* gpu = pe.gpu(); ends_on_gpu == 2 && gpu->launcher() != nullptr) {
      pe.gpu_path()->quiet();
      return gpu->run_with([&](void* stream) {
        enqueue_strided(*gpu->launcher(), stream, to, from, elements, size);
      });
    }
    if (ends_on_gpu != 0) return pe.gpu_path()->copy_rows(to, from, elements, size);
    copy_elements<Direction::put>(Thread{}, to, from, elements, size);
  });
}

std::uint64_t atomic_through_gpu(Call call, AtomicRequest request, Done done) {
  return guarded(call, [&] { return runtime(call).gpu_path()->atomic(request, done); });
}

void quiet_gpu(Call call) {
  guarded(call, [&] { running().gpu_path()->quiet(); });
}

const void* snapshot(Call call, const void* from, std::size_t bytes) {
  return guarded(call, [&] {
    thread_local std::vector<std::uint64_t> words;
    words.resize(bytes / sizeof(std::uint64_t) + 1);
    runtime(call).gpu_path()->copy(words.data(), from, bytes, Done::on_return);
    return words.data();
  });
}

}  // namespace anyshmem::library
