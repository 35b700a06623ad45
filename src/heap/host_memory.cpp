#include "heap/host_memory.hpp"

#include <fcntl.h>
#include <sys/resource.h>

#include <anyshmem/words.hpp>

#include "gpu/gpu.hpp"
#include "heap/machine_memory.hpp"

namespace anyshmem {
namespace {

constexpr std::size_t kHugePage = 2 * kMiB;
constexpr int kCollapse = 25;  // MADV_COLLAPSE, which glibc names only from 2.37.

constexpr const char* kForMoreMemory =
    "; allocate less, run fewer PEs on the machine, or raise the job's memory limit";

// Calls `take`, and adds the size and the remedy if the system has no room.
template <class Take>
void take_or_advise(std::size_t bytes, const char* remedy, Take take) {
  try {
    take();
  } catch (const std::system_error& error) {
    if (error.code() != std::errc::not_enough_memory &&
        error.code() != std::errc::no_space_on_device)
      throw;
    throw Error(error.what(), "; asked for ", in_mebibytes(bytes), remedy);
  }
}

}  // namespace

HostMemory::HostMemory(const Mesh& mesh, Gpu* gpu, std::size_t library_bytes)
    : mesh_(mesh), gpu_(gpu) {
  // Heaps are equal, so none can outgrow its share of the machine.
  stride_ =
      reserve_windows(installed_memory() / mesh.n_near() + library_bytes,
                      [&](std::size_t window, std::size_t alignment) {
                        const std::size_t bytes = window * mesh.n_near() + alignment;
                        void* start = mmap(nullptr, bytes, PROT_NONE,
                                           MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
                        if (start == MAP_FAILED) return false;
                        reservation_ = {start, Unmap{bytes}};
                        first_window_ = static_cast<char*>(start) + -address_of(start) % alignment;
                        return true;
                      });
  rlimit file_size{};
  check(getrlimit(RLIMIT_FSIZE, &file_size), "getrlimit");
  capacity_ =
      mesh.minimum(std::min(stride_, file_size.rlim_cur / mesh.n_near() / kGranule * kGranule));
  if (capacity_ < library_bytes + kGranule) {
    throw Error(
        "ulimit -v or ulimit -f leaves no room for the heap, which is a file in memory: each PE "
        "needs ",
        in_mebibytes(library_bytes + kGranule), " and has ", capacity_ / kMiB, "; raise the limit");
  }
  file_ = mesh.share_file("anyshmem-heap", capacity_ * mesh.n_near());
}

// The pages stay, for any PE that is still reading them, and go with the file's last holder.
HostMemory::~HostMemory() {
  for (const Chunk& chunk : chunks_) unpin(chunk);
}

// A GPU's copy engine refuses a range that spans two pinned ones.
Backing::Shape HostMemory::shape() const { return {capacity_, kGranule, gpu_ != nullptr}; }

std::optional<std::string> HostMemory::push_chunk(std::size_t offset, std::size_t bytes) {
  const std::size_t taken = offset == 0 ? 0 : bytes;
  // Asking the kernel for too much would wake the out-of-memory killer rather than fail.
  auto failure = mesh_.first_failure([&] {
    const std::size_t sharers = mesh_.neighbours().size();
    if (const std::size_t free = available_memory(); taken > free / sharers) {
      throw Error("the machine has ", free / kMiB, " MiB of memory left for ", sharers,
                  " PEs, and each asked for ", in_mebibytes(taken), kForMoreMemory);
    }
  });
  if (failure) return failure;

  Chunk& chunk = chunks_.emplace_back(Chunk{offset, bytes, 0});
  failure = mesh_.first_failure([&] {
    take_or_advise(bytes * mesh_.n_near(), " of address space; raise ulimit -v or vm.max_map_count",
                   [&] { map(chunk); });
    take_or_advise(taken, kForMoreMemory, [&] { take_pages(offset, taken); });
  });
  if (!failure && gpu_ != nullptr && offset != 0)
    failure = mesh_.first_failure([&] { pin(chunk); });
  if (failure) pop_chunk();
  return failure;
}

// Each PE takes its own pages, so that they lie near its cores and a later store cannot fault.
void HostMemory::take_pages(std::size_t offset, std::size_t bytes) {
  const std::size_t end = offset + bytes;
  // Huge pages spare each PE that touches them all but one fault in 512. Unlike the other ways to
  // get them, this needs no system setting, only a small page to start from.
  for (std::size_t at = round_up(offset, kHugePage); at + kHugePage <= end; at += kHugePage) {
    take_small_pages(at, 1);
    if (madvise(window(mesh_.near_rank()) + at, kHugePage, kCollapse) != 0 && errno != EAGAIN)
      break;
  }
  // In steps, since a signal undoes the whole of a call.
  for (std::size_t at = offset; at < end; at += kHugePage)
    take_small_pages(at, std::min(end - at, kHugePage));
}

// Where there are none yet.
void HostMemory::take_small_pages(std::size_t offset, std::size_t bytes) {
  check(TEMP_FAILURE_RETRY(fallocate(file_.get(), 0, in_file(mesh_.near_rank(), offset),
                                     static_cast<off_t>(bytes))),
        "allocating shared memory");
}

off_t HostMemory::in_file(int rank, std::size_t offset) const {
  return static_cast<off_t>(rank * capacity_ + offset);
}

void HostMemory::map(const Chunk& chunk) {
  for (int rank = 0; rank < mesh_.n_near(); ++rank) {
    checked_mmap(window(rank) + chunk.offset, chunk.bytes, kReadWrite, MAP_SHARED | MAP_FIXED,
                 file_.get(), in_file(rank, chunk.offset));
  }
}

void HostMemory::pin(Chunk& chunk) {
  for (int& rank = chunk.pinned_windows; rank < mesh_.n_near(); ++rank)
    gpu_->pin(window(rank) + chunk.offset, chunk.bytes);
}

void HostMemory::unpin(const Chunk& chunk) {
  for (int rank = 0; rank < chunk.pinned_windows; ++rank) gpu_->unpin(window(rank) + chunk.offset);
}

void HostMemory::pop_chunk() {
  const Chunk chunk = chunks_.back();
  chunks_.pop_back();
  unpin(chunk);
  for (int rank = 0; rank < mesh_.n_near(); ++rank) {
    check(mprotect(window(rank) + chunk.offset, chunk.bytes, PROT_NONE), "mprotect");
  }
  check(fallocate(file_.get(), FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE,
                  in_file(mesh_.near_rank(), chunk.offset), static_cast<off_t>(chunk.bytes)),
        "releasing shared memory");
}

}  // namespace anyshmem
