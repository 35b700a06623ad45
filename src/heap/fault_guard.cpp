#include "heap/fault_guard.hpp"

#include <atomic>
#include <csignal>
#include <mutex>

#include "job.hpp"

namespace anyshmem {
namespace {

std::atomic<const Heap*> guarded_heap = nullptr;
struct sigaction earlier;

void on_fault(int signal, siginfo_t* info, void* context) {
  const bool from_hardware = info->si_code > 0;
  if (const Heap* heap = guarded_heap;
      from_hardware && heap != nullptr && heap->spans(info->si_addr)) {
    // This allocates, which is safe here: the allocator does not fault on the heap's addresses.
    fail({"CPU load or store"},
         concat(info->si_addr,
                " is in the GPU heap, which the CPU cannot map; allocate it with "
                "rocshmem_malloc_with_hints(size, ROCSHMEM_MALLOC_HOST), or set "
                "ROCSHMEM_HEAP_ALLOCATOR_TYPE=host"));
  }
  if (earlier.sa_handler == SIG_DFL || earlier.sa_handler == SIG_IGN) {
    // A faulting instruction runs again on return, and then meets the earlier action.
    sigaction(signal, &earlier, nullptr);
    if (!from_hardware) raise(signal);
  } else if ((earlier.sa_flags & SA_SIGINFO) != 0) {
    earlier.sa_sigaction(signal, info, context);
  } else {
    earlier.sa_handler(signal);
  }
}

}  // namespace

FaultGuard::FaultGuard(const Heap& heap) {
  // It stays installed, since a later handler may be passing faults on to it.
  static std::once_flag once;
  std::call_once(once, [] {
    struct sigaction action{};
    action.sa_sigaction = on_fault;
    action.sa_flags = SA_SIGINFO | SA_ONSTACK;
    check(sigaction(SIGSEGV, &action, &earlier), "sigaction");
  });
  guarded_heap = &heap;
}

FaultGuard::~FaultGuard() { guarded_heap = nullptr; }

}  // namespace anyshmem
