// The out-of-line halves of inline host code.
#include <anyshmem/library.hpp>
#include <anyshmem/rma.hpp>
#include <atomic>
#include <chrono>
#include <thread>
#include <vector>

#include "runtime.hpp"

namespace anyshmem::library {
namespace {

using namespace std::chrono_literals;

// A wait gives its core away at first, and then sleeps, which adds about 1% to its length.
constexpr auto kYieldTime = 10ms;
constexpr auto kSleep = 50us;
constexpr auto kLongWait = 500ms;

std::string explain(const Misuse& misuse) {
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
    case Misuse::split_barrier:
      return "a work-group's threads are stuck in different barriers; every thread of a wave or "
             "work-group must reach its __syncthreads, shuffles, and _wave or _wg calls";
    case Misuse::unreachable:
      break;
  }
  if (view.n_pes == 0) return "called before rocshmem_init, or after rocshmem_finalize";
  if (!is_pe(misuse.pe)) {
    return concat("target PE ", misuse.pe, " is outside 0 to ", view.n_pes - 1);
  }
  if (!locate(address, 1, misuse.pe).is_mapped) {
    return concat("address ", address, " is not symmetric; allocate it with rocshmem_malloc");
  }
  return concat(misuse.bytes, " bytes at ", address, " run past the end of the symmetric heap");
}

}  // namespace

HostView view;

void refuse(Call call, Misuse misuse) { fail(call, explain(misuse)); }

void idle(Call /*call*/, std::int64_t& since) {
  const std::chrono::nanoseconds now = std::chrono::steady_clock::now().time_since_epoch();
  if (since == 0) since = now.count();
  const auto waited = now - std::chrono::nanoseconds(since);
  if (waited < kYieldTime) return std::this_thread::yield();
  if (waited > kLongWait && view.mailbox != nullptr) {
    std::atomic_ref(view.mailbox->long_wait).store(1, std::memory_order_relaxed);
  }
  std::this_thread::sleep_for(kSleep);
}

void copy_through_gpu(Call call, void* to, const void* from, std::size_t bytes, Done done) {
  guarded(call, [&] {
    Runtime& running = runtime(call);
    if (running.needs_gpu(to) || running.needs_gpu(from)) {
      return running.gpu_path().copy(to, from, bytes, done);
    }
    copy_on_host(static_cast<char*>(to), static_cast<const char*>(from), bytes);
  });
}

std::uint64_t atomic_through_gpu(Call call, AtomicRequest request, Done done) {
  return guarded(call, [&] { return runtime(call).gpu_path().atomic(request, done); });
}

void quiet_gpu(Call call) {
  guarded(call, [&] { runtime(call).gpu_path().quiet(); });
}

const void* snapshot(Call call, const void* from, std::size_t bytes) {
  return guarded(call, [&] {
    thread_local std::vector<std::uint64_t> words;
    words.resize(bytes / sizeof(std::uint64_t) + 1);
    runtime(call).gpu_path().copy(words.data(), from, bytes, Done::on_return);
    return words.data();
  });
}

}  // namespace anyshmem::library
