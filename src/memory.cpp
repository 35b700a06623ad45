#include "memory.hpp"

#include <sys/uio.h>

#include <anyshmem/barrier.hpp>
#include <atomic>
#include <cstring>

#include "heap/host_memory.hpp"
#include "pools.hpp"

namespace anyshmem {
namespace {

using rocshmem::rocshmem_ctx_t;

JobSize size_of_job(const Mesh& mesh) {
  return {static_cast<unsigned>(mesh.n_pes()),
          static_cast<unsigned>(std::ranges::max(mesh.machines(), {}, &Machine::size).size),
          mesh.has_network()};
}

void barrier_all(Call call) { barrier(call, Thread{}, Team(world())); }

bool cpu_can_read(const void* address) {
  char byte = 0;
  const iovec to{&byte, 1};
  const iovec from{const_cast<void*>(address), 1};
  return process_vm_readv(getpid(), &to, 1, &from, 1, 0) == 1 || errno != EFAULT;
}

}  // namespace

Memory::Memory(const Mesh& mesh, const Settings& settings, Gpu* gpu, bool gpu_heap, unsigned teams)
    : mesh_(mesh),
      gpu_(gpu),
      default_heap_(gpu_heap ? kGpuHeap : kHostHeap),
      slots_(kFirstSplitSlot + teams),
      host_teams_(shape_host_pool(size_of_job(mesh))),
      kernel_teams_(shape_kernel_pool(size_of_job(mesh))) {
  const std::size_t cap = mesh.minimum(settings.heap_size.value_or(SIZE_MAX));
  const auto limit = cap == SIZE_MAX ? std::nullopt : std::optional(whole_blocks(cap));
  const std::size_t contexts = std::ranges::max(mesh.gather(settings.contexts));

  // The first chunk of host memory takes pages only as they are touched, and no GPU can reach it.
  const std::size_t host_share =
      whole_blocks(sizeof(Teams::Board)) +
      offset_of_slot(host_teams_, mesh.has_network() ? 2 * slots_ : slots_);
  const std::size_t kernel_share =
      offset_of_slot(kernel_teams_, slots_) + whole_blocks(contexts * sizeof(rocshmem_ctx_t));
  const std::size_t first_chunk =
      round_up(host_share + (gpu == nullptr ? kernel_share : 0), HostMemory::kGranule);
  heaps_[kHostHeap] = std::make_unique<Heap>(
      mesh, std::make_unique<HostMemory>(mesh, gpu, first_chunk), first_chunk);
  char* share = heaps_[kHostHeap]->base();
  team_board_ = reinterpret_cast<Teams::Board*>(share);
  host_teams_.slots = share + whole_blocks(sizeof(Teams::Board));

  kernel_teams_.segment = default_heap_;
  if (gpu_heap) {
    heaps_[kGpuHeap] =
        std::make_unique<Heap>(mesh, gpu->make_heap(mesh, kernel_share, limit), kernel_share);
    if (!gpu->cpu_maps_heap()) fault_guard_ = std::make_unique<FaultGuard>(*heaps_[kGpuHeap]);
    kernel_teams_.slots = heaps_[kGpuHeap]->base();
    clear(kGpuHeap, kernel_teams_.slots, kernel_share);
  } else if (gpu != nullptr) {
    kernel_teams_.slots =
        static_cast<char*>(heaps_[kHostHeap]->allocate(kernel_share, kBlockAlignment));
  } else {
    kernel_teams_.slots = share + host_share;
  }
  contexts_ = kernel_teams_.slots + offset_of_slot(kernel_teams_, slots_);
  make_contexts(contexts);

  for (const auto& heap : heaps_) {
    if (heap && limit) heap->cap(*limit);
  }
  // A GPU's view never changes, so its windows are reserved now.
  try {
    if (gpu != nullptr) make_regions();
  } catch (const Refused& error) {
    no_regions_ = error.what();
  }
}

void Memory::make_contexts(std::size_t count) {
  std::vector<rocshmem_ctx_t> contexts(count, rocshmem::ROCSHMEM_CTX_DEFAULT);
  for (std::uintptr_t name = address_of(contexts[0].ctx_opaque);
       rocshmem_ctx_t& context : contexts) {
    context.ctx_opaque = reinterpret_cast<void*>(++name);
  }
  copy(default_heap_, contexts_, contexts.data(), count * sizeof(rocshmem_ctx_t));
}

void Memory::make_regions() {
  regions_ = std::make_unique<Regions>(
      mesh_, [&] { return gpu_ != nullptr ? gpu_->make_aliases() : make_host_aliases(); });
}

template <int MaxPes>
void Memory::describe(BasicView<MaxPes>& view, std::size_t (Heap::*size)() const) const {
  view.host_teams = host_teams_;
  view.kernel_teams = kernel_teams_;
  view.contexts = contexts_;
  for (const SegmentId id : {kGpuHeap, kHostHeap}) {
    if (heaps_[id]) heaps_[id]->describe(view.segments[id], (*heaps_[id].*size)());
  }
  if (regions_) regions_->describe(view.segments[kRegistered]);
}

void Memory::describe(HostView& view) const { describe(view, &Heap::size); }
void Memory::describe(GpuView& view) const { describe(view, &Heap::capacity); }

void* Memory::allocate(Call call, Allocation allocation) {
  const SegmentId segment = allocation.on_host ? kHostHeap : default_heap_;
  const std::size_t bytes = whole_blocks(allocation.bytes);
  const std::size_t alignment = std::max(allocation.alignment, kBlockAlignment);
  // This is the call's barrier too, unless there is growing or clearing to wait for.
  meet(call, world(),
       {.kind = Intent::allocate,
        .variant = static_cast<std::uint8_t>(segment),
        .type = allocation.zeroed,
        .bytes = allocation.bytes,
        .detail = alignment});
  if (bytes == 0) return nullptr;

  void* block = take(segment, bytes, alignment);
  if (allocation.zeroed) {
    clear(segment, block, bytes);
    barrier_all(call);
  }
  return block;
}

void* Memory::reallocate(Call call, void* block, std::size_t bytes) {
  if (block == nullptr) return allocate(call, {.bytes = bytes});
  if (bytes == 0) {
    release(call, block);
    return nullptr;
  }
  const SegmentId segment = heap_of(block);
  Heap& heap = *heaps_[segment];
  meet(call, world(),
       {.kind = Intent::reallocate,
        .variant = static_cast<std::uint8_t>(segment),
        .bytes = bytes,
        .detail = heap.offset_of(block)});
  bytes = whole_blocks(bytes);
  if (heap.resize(block, bytes)) return block;

  void* moved = take(segment, bytes, kBlockAlignment);
  copy(segment, moved, block, heap.size_of(block));
  heap.release(block);
  barrier_all(call);  // No peer writes to the new block before it has its contents.
  return moved;
}

void Memory::release(Call call, void* block) {
  if (block == nullptr) return meet(call, world(), {.kind = Intent::release_null});
  const SegmentId segment = heap_of(block);
  meet(call, world(),
       {.kind = Intent::release,
        .variant = static_cast<std::uint8_t>(segment),
        .detail = heaps_[segment]->offset_of(block)});
  heaps_[segment]->release(block);
}

void* Memory::register_buffer(Call call, void* buffer, std::size_t bytes) {
  meet(call, world(), {.kind = Intent::register_buffer, .bytes = bytes});
  if (no_regions_) throw Refused(*no_regions_);
  if (!regions_) {
    make_regions();
    regions_->describe(library::view.segments[kRegistered]);
  }
  const char* objection = nullptr;
  if (is_symmetric(buffer, 1)) objection = "the buffer is already symmetric";
  if (buffer == nullptr || bytes == 0) objection = "the buffer is null or empty";
  return regions_->add(buffer, bytes, objection);
}

void Memory::share_globals() {
  if (globals_) return;
  globals_ = std::make_unique<Globals>(mesh_);
  globals_->describe(library::view.segments[kGlobals]);
  mesh_.barrier();  // A far PE's requests are checked against it.
}

bool Memory::unregister_buffer(Call call, const void* address) {
  const std::optional<std::size_t> offset = regions_ ? regions_->offset_of(address) : std::nullopt;
  meet(call, world(), {.kind = Intent::unregister_buffer, .detail = offset.value_or(SIZE_MAX)});
  if (offset) regions_->remove(address);
  return offset.has_value();
}

// The heap may have changed its size even if it then had no room.
void* Memory::take(SegmentId segment, std::size_t bytes, std::size_t alignment) {
  Heap& heap = *heaps_[segment];
  const auto publish = [&] {
    const std::size_t before =
        std::atomic_ref(library::view.segments[segment].size).exchange(heap.size());
    // A far PE's requests are checked against it.
    if (mesh_.has_network() && heap.size() != before) mesh_.barrier();
  };
  try {
    void* block = heap.allocate(bytes, alignment);
    publish();
    return block;
  } catch (const Refused&) {
    publish();
    throw;
  }
}

SegmentId Memory::heap_of(const void* block) const {
  const auto [is_mapped, segment, address] = locate(block, 1, mesh_.my_pe());
  if (!is_mapped || segment >= kRegistered) {
    throw Error(block,
                " is not a block of the symmetric heap: it did not come from rocshmem_malloc");
  }
  const std::span<const char> holder = heaps_[segment]->block_at(block);
  if (holder.empty()) throw Error(block, " was already freed, or was never a block");
  if (holder.data() != block) {
    throw Error(block, " is not a block of the symmetric heap: it is ",
                address_of(block) - address_of(holder.data()), " bytes into the one at ",
                static_cast<const void*>(holder.data()));
  }
  return segment;
}

void Memory::check_block(const void* start, std::size_t bytes) const {
  const SegmentId segment = locate(start, 1, mesh_.my_pe()).segment;
  if (segment == kGlobals) return;
  const std::span<const char> block = segment != kRegistered   ? heaps_[segment]->block_at(start)
                                      : is_symmetric(start, 1) ? regions_->block_at(start)
                                                               : std::span<const char>{};
  if (block.empty())
    throw Error("address ", start, " is in no live block: it was freed, or never allocated");
  if (const std::size_t room = address_of(block.data()) + block.size() - address_of(start);
      bytes > room) {
    throw Error(bytes, " bytes at ", start, " run ", bytes - room,
                " past the end of their block, which has ", block.size(), " bytes at ",
                static_cast<const void*>(block.data()));
  }
}

void Memory::clear_team_slot(unsigned slot) {
  clear_slot(host_teams_, slot);
  if (mesh_.has_network()) clear_slot(host_teams_, errand_slot(slot));
  if (kernel_teams_.segment == kHostHeap) return clear_slot(kernel_teams_, slot);
  clear(kGpuHeap, kernel_teams_.slots + offset_of_slot(kernel_teams_, slot),
        layout_of(kernel_teams_, slot).notes());
}

void Memory::clear(SegmentId segment, void* start, std::size_t bytes) {
  if (segment == kHostHeap) {
    std::memset(start, 0, bytes);
  } else {
    gpu_->enqueue_clear(start, bytes);
    gpu_->wait_for_stream();
  }
}

void Memory::copy(SegmentId segment, void* to, const void* from, std::size_t bytes) {
  if (segment == kHostHeap) {
    std::memcpy(to, from, bytes);
  } else {
    gpu_->enqueue_copy(to, from, bytes);
    gpu_->wait_for_stream();
  }
}

bool Memory::needs_gpu(const void* address) const {
  if (gpu_ == nullptr) return false;
  if (heaps_[kGpuHeap] && heaps_[kGpuHeap]->spans(address)) return true;
  return !heaps_[kHostHeap]->spans(address) &&
         (gpu_->is_gpu_memory(address) || kernels_own_.holds(address));
}

void Memory::note_kernel_buffer(const void* start, std::size_t bytes) {
  if (gpu_ == nullptr || gpu_->launcher() == nullptr || is_symmetric(start, 1)) return;
  // A stream call passes the host's pageable memory too.
  if (!gpu_->launcher()->reaches(start) && !cpu_can_read(start)) kernels_own_.add(start, bytes);
}

}  // namespace anyshmem
