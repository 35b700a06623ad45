#include "runtime.hpp"

#include <rocshmem/rocshmem_config.h>
#include <sched.h>

#include <anyshmem/barrier.hpp>
#include <cstring>

#include "heap/host_memory.hpp"
#include "kernel_files.hpp"

namespace anyshmem {
namespace {

using library::Enrolment;

// A bad setting is reported once the PEs have met, so that the job prints one line.
Timeout bootstrap_timeout(const Member& member) {
  const Timeout by_default = member.has_launcher ? Timeout() : std::chrono::minutes(2);
  try {
    const Timeout chosen = Settings::from_environment().bootstrap_timeout;
    return chosen ? chosen : by_default;
  } catch (const Error&) {
    return by_default;
  }
}

std::unique_ptr<Gpu> open_for_kernels(const Vendor* vendor, const char* name, int pe) {
  if (vendor == nullptr) {
    throw Error("the program has ", name, " kernels, but AnySHMEM was built without ", name);
  }
  try {
    return vendor->open(pe);
  } catch (const Error& error) {
    throw Error("the program has ", name, " kernels, but no GPU can be used: ", error.what());
  }
}

std::unique_ptr<Gpu> choose_gpu(const Settings& settings, int pe) {
  if (kernel_files::any_for(Enrolment::cuda)) return open_for_kernels(cuda_vendor(), "CUDA", pe);
  if (kernel_files::any_for(Enrolment::hip)) return open_for_kernels(hip_vendor(), "HIP", pe);
  if (!kernel_files::any_for(Enrolment::cpu)) {
    for (const Vendor* vendor : {cuda_vendor(), hip_vendor()}) {
      if (vendor != nullptr && vendor->is_in_use()) return vendor->open(pe);
    }
  }
  return settings.emulate_gpu ? open_emulated_gpu() : nullptr;
}

void require_same(const Mesh& mesh, bool mine, const char* what) {
  const std::vector<char> all = mesh.gather<char>(mine ? 1 : 0);
  const auto with = std::ranges::find(all, 1);
  const auto without = std::ranges::find(all, 0);
  if (with != all.end() && without != all.end()) {
    throw Error("PE ", with - all.begin(), " has ", what, ", but PE ", without - all.begin(),
                " does not");
  }
}

bool more_pes_than_cores(const Mesh& mesh) {
  cpu_set_t mine{};
  sched_getaffinity(0, sizeof mine,
                    &mine);  // Leaves it empty if there are more cores than it holds.
  int rivals = 0;
  cpu_set_t shared_pool = mine;
  for (const cpu_set_t& theirs : mesh.gather(mine)) {
    cpu_set_t common;
    CPU_AND(&common, &mine, &theirs);
    if (CPU_COUNT(&common) == 0) continue;
    ++rivals;
    CPU_OR(&shared_pool, &shared_pool, &theirs);
  }
  return rivals > CPU_COUNT(&shared_pool);
}

}  // namespace

Runtime::Runtime(Call call, const Member& member)
    : mesh_(member, bootstrap_timeout(member)), job_(mesh_) {
  guarded(call, [&] { start(call); });
}

void Runtime::start(Call call) {
  settings_ = Settings::from_environment();
  gpu_ = choose_gpu(settings_, mesh_.my_pe());
  require_same(mesh_, gpu_ != nullptr, "a GPU");
  if (gpu_) {
    if (mesh_.n_pes() > kMaxGpuPes) {
      throw Error("a job with GPUs has at most ", kMaxGpuPes, " PEs, not ", mesh_.n_pes());
    }
    if (const auto warning = gpu_->warning(mesh_)) warn(*warning);
    gpu_path_ = std::make_unique<GpuPath>(*gpu_);
  }
  make_mailbox();
  service_ = std::make_unique<Service>(mesh_, job_, *static_cast<Mailbox*>(mailbox_.get()),
                                       gpu_ != nullptr);
  crowded_ = more_pes_than_cores(mesh_);
  make_heaps();
  publish_views();
  sync(call, Thread{});

  if (settings_.verbosity >= Verbosity::info) {
    print_line(concat(ROCSHMEM_VENDOR_STRING ": PE ", mesh_.my_pe(), " of ", mesh_.n_pes(), " has ",
                      gpu_ ? gpu_->name() : "no GPU", " and its heap in ",
                      default_heap_ == kGpuHeap ? "GPU" : "host", " memory"));
  }
}

void Runtime::make_mailbox() {
  if (!gpu_) {
    mailbox_ = std::make_shared<Mailbox>();
    return;
  }
  mailbox_ = gpu_->allocate_pinned(sizeof(Mailbox));
  std::memset(mailbox_.get(), 0, sizeof(Mailbox));
  queue_turns_ = gpu_->allocate(sizeof(QueueTurns));
  clear(kGpuHeap, queue_turns_.get(), sizeof(QueueTurns));
}

void Runtime::make_heaps() {
  // Kernels for the CPU cannot use the memory of a real GPU beside them.
  const bool gpu_heap = gpu_ && !settings_.host_heap &&
                        (gpu_->cpu_maps_heap() || !kernel_files::any_for(Enrolment::cpu));
  require_same(mesh_, gpu_heap, "its heap in GPU memory");
  const std::size_t cap = mesh_.minimum(settings_.heap_size.value_or(SIZE_MAX));
  const auto limit =
      cap == SIZE_MAX ? std::nullopt : std::optional(round_up(cap, Heap::kBlockAlignment));

  heaps_[kHostHeap] =
      std::make_unique<Heap>(mesh_, std::make_unique<HostMemory>(mesh_, gpu_.get()));
  if (gpu_heap) {
    default_heap_ = kGpuHeap;
    heaps_[kGpuHeap] = std::make_unique<Heap>(mesh_, gpu_->make_heap(mesh_, limit));
    if (!gpu_->cpu_maps_heap()) fault_guard_ = std::make_unique<FaultGuard>(*heaps_[kGpuHeap]);
  }

  // The host's state takes the whole first chunk, which kernels cannot reach. It is new, and so
  // zero.
  struct HostState {
    SyncState sync;
    Agreement agreement;
  };
  static_assert(sizeof(HostState) <= HostMemory::kGranule);
  auto* host = static_cast<HostState*>(
      heaps_[kHostHeap]->allocate(HostMemory::kGranule, Heap::kBlockAlignment));
  host_sync_ = &host->sync;
  agreement_ = &host->agreement;
  kernel_sync_ = static_cast<SyncState*>(
      heaps_[default_heap_]->allocate(sizeof(SyncState), Heap::kBlockAlignment));
  clear(default_heap_, kernel_sync_, sizeof(SyncState));

  for (const auto& heap : heaps_) {
    if (heap && limit) heap->cap(*limit);
  }
}

template <int MaxPes>
void Runtime::describe(BasicView<MaxPes>& view, std::size_t (Heap::*size)() const) const {
  view.my_pe = mesh_.my_pe();
  view.n_pes = mesh_.n_pes();
  view.has_gpu = gpu_ != nullptr;
  view.crowded = crowded_;
  view.host_sync = host_sync_;
  view.kernel_sync = kernel_sync_;
  view.mailbox = static_cast<Mailbox*>(mailbox_.get());
  view.queue_turns = static_cast<QueueTurns*>(queue_turns_.get());
  for (int id = 0; id < kSegmentCount; ++id) {
    if (heaps_[id]) heaps_[id]->describe(view.segments[id], (*heaps_[id].*size)());
  }
}

void Runtime::publish_views() {
  describe(library::view, &Heap::size);
  if (!gpu_) return;
  GpuView view{};
  describe(view, &Heap::capacity);
  kernel_files::publish(*gpu_, view);
}

void Runtime::finalize(Call call) {
  // No kernel may be left running on a heap that is about to go.
  kernel_files::drain_cpu_kernels();
  if (gpu_) gpu_->wait_for_device();
  agreement_->meet(call, {.kind = Intent::finalize});
  job_.mark_finalized();
  service_.reset();
  kernel_files::withdraw();
  library::view = {};
}

void* Runtime::allocate(Call call, Allocation allocation) {
  const SegmentId segment = allocation.on_host ? kHostHeap : default_heap_;
  const std::size_t bytes =
      round_up(std::min(allocation.bytes, SIZE_MAX / 2), Heap::kBlockAlignment);
  const std::size_t alignment = std::max(allocation.alignment, Heap::kBlockAlignment);
  // This is the call's barrier too, unless there is growing or clearing to wait for.
  agreement_->meet(call, {Intent::allocate, static_cast<std::uint32_t>(segment), bytes, alignment,
                          allocation.zeroed ? 1U : 0U});
  if (bytes == 0) return nullptr;

  Heap& heap = *heaps_[segment];
  void* block = nullptr;
  try {
    block = heap.allocate(bytes, alignment);
  } catch (const OutOfMemory& error) {
    warn(concat(call.name, ": cannot allocate ", allocation.bytes, " bytes: ", error.what()));
  }
  std::atomic_ref(library::view.segments[segment].size)
      .store(heap.size(), std::memory_order_relaxed);
  if (block != nullptr && allocation.zeroed) {
    clear(segment, block, bytes);
    barrier(call, Thread{});
  }
  return block;
}

void Runtime::release(Call call, void* block) {
  if (block == nullptr) return agreement_->meet(call, {.kind = Intent::release_null});
  const auto [is_mapped, segment, address] = locate(block, 1, mesh_.my_pe());
  if (!is_mapped || !heaps_[segment]->is_block(block)) {
    throw Error(block, " is not a block of the symmetric heap, or was already freed");
  }
  agreement_->meet(call, {.kind = Intent::release,
                          .segment = static_cast<std::uint32_t>(segment),
                          .amount = heaps_[segment]->offset_of(block)});
  heaps_[segment]->release(block);
}

void Runtime::clear(SegmentId segment, void* block, std::size_t bytes) {
  if (segment == kHostHeap) {
    std::memset(block, 0, bytes);
  } else {
    gpu_->enqueue_clear(block, bytes);
    gpu_->wait_for_stream();
  }
}

bool Runtime::needs_gpu(const void* address) const {
  if (heaps_[kGpuHeap] && heaps_[kGpuHeap]->spans(address)) return true;
  return !heaps_[kHostHeap]->spans(address) && gpu_->is_gpu_memory(address);
}

// For what every PE has just learnt, so one of them says it.
void Runtime::warn(std::string_view message) const {
  if (mesh_.my_pe() == 0 && settings_.verbosity >= Verbosity::warnings) print_line(message);
}

}  // namespace anyshmem
