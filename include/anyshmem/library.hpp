// What inline host code needs from the library.
#pragma once

#include <anyshmem/compiler.hpp>
#include <anyshmem/request.hpp>
#include <anyshmem/view.hpp>

namespace anyshmem::library {

// Written by init and finalize, and by heap growth, which changes only a segment's `size`.
ANYSHMEM_API extern HostView view;

// Prints one line and ends the job.
[[noreturn]] ANYSHMEM_API void refuse(Call call, Misuse misuse);

// The slow path of the wait loop. `since` starts at zero and belongs to one wait.
ANYSHMEM_API void idle(Call call, std::int64_t& since);

// The path through the GPU. Operands may be in any memory.
ANYSHMEM_API void copy_through_gpu(Call call, void* to, const void* from, std::size_t bytes,
                                   Done done);
ANYSHMEM_API std::uint64_t atomic_through_gpu(Call call, AtomicRequest request, Done done);
ANYSHMEM_API void quiet_gpu(Call call);
// A copy of GPU memory that the CPU can read, valid until this thread's next one.
ANYSHMEM_API const void* snapshot(Call call, const void* from, std::size_t bytes);

// A file with kernels holds one of these for as long as it is loaded.
class ANYSHMEM_API Enrolment {
 public:
  enum Target { cpu, cuda, hip };
  // Queues a copy of `view` to the file's constant block. Returns null, or why it could not.
  using Fill = const char* (*)(const GpuView* view, void* stream);
  // Waits for the kernels that have been launched.
  using Drain = void (*)();

  Enrolment(Target gpu, Fill fill) noexcept;
  explicit Enrolment(Drain drain_cpu_kernels) noexcept;
  Enrolment(const Enrolment&) = delete;
  Enrolment& operator=(const Enrolment&) = delete;
  ~Enrolment();
};

// Fills the blocks of files that were loaded after init and were not yet ready for it then.
ANYSHMEM_API void fill_late_files();

}  // namespace anyshmem::library
