// What inline host code needs from the library.
#pragma once

#include <anyshmem/compiler.hpp>
#include <anyshmem/mailbox.hpp>
#include <anyshmem/view.hpp>
#include <anyshmem/work.hpp>

#if ANYSHMEM_HAS_HOST
namespace anyshmem {
class Launcher;
}

namespace anyshmem::library {

// Written by init and finalize, and by heap growth, which changes only a segment's `size`.
ANYSHMEM_API extern HostView view;

// Prints one line and ends the job.
[[noreturn]] ANYSHMEM_API void refuse(Call call, Misuse misuse);

// The slow path of the wait loop. `since` starts at zero and belongs to one wait.
ANYSHMEM_API void idle(Call call, std::int64_t& since);
ANYSHMEM_API std::uint64_t nanoseconds();
ANYSHMEM_API void post_stall(Stall stall);

// The host's ledger of a team's collectives. The second ends the job if a near member's differs.
ANYSHMEM_API void enter_barrier(const char* name, std::uint64_t team);
ANYSHMEM_API void compare_ledgers(Call call, std::uint64_t team);

// Ends the job unless the symmetric range lies in one live block.
ANYSHMEM_API void check_block(Call call, const void* start, std::size_t bytes);

// For ROCSHMEM_TRACE. A call that `begin_span` has taken is annotated at will, and then ended.
ANYSHMEM_API bool begin_span(const char* name) noexcept;
ANYSHMEM_API void annotate_span(int pe, std::size_t bytes) noexcept;
ANYSHMEM_API void end_span() noexcept;

// For ROCSHMEM_REORDER. A fence is for the context's puts to `dest`, or with null for all it has.
ANYSHMEM_API void fence_postponed(Call call, const void* dest);
// The program has an address with which it can store to a peer by itself.
ANYSHMEM_API void expect_plain_stores();
// The calling thread's local buffers are about to go.
ANYSHMEM_API void release_buffers();

// The path through the GPU. Operands may be in any memory.
ANYSHMEM_API void copy_through_gpu(Call call, void* to, const void* from, std::size_t bytes,
                                   Done done);
ANYSHMEM_API void copy_elements_through_gpu(Call call, char* to, const char* from, Axis elements,
                                            unsigned size);
ANYSHMEM_API std::uint64_t atomic_through_gpu(Call call, AtomicRequest request, Done done);
ANYSHMEM_API void quiet_gpu(Call call);
// A copy of GPU memory that the CPU can read, valid until this thread's next one.
ANYSHMEM_API const void* snapshot(Call call, const void* from, std::size_t bytes);

// The network, for the host; or under ROCSHMEM_REORDER its stand-in, for kernels too. Local
// operands may be in any memory.
ANYSHMEM_API void put_far(Call call, const FarTransfer& transfer, Done done);
ANYSHMEM_API void get_far(Call call, const FarTransfer& transfer, Done done);
ANYSHMEM_API std::uint64_t atomic_far(Call call, AtomicRequest request, Done done);
// `old` has the size of the atomic's word, and is written by the next quiet.
ANYSHMEM_API void start_fetch_far(Call call, AtomicRequest request, void* old);
// While it is on, what the thread starts and does not wait for is kept back.
ANYSHMEM_API void gather_far(Call call, bool is_on);
ANYSHMEM_API void quiet_far(Call call);
ANYSHMEM_API void barrier_far(Call call, std::uint64_t team);
// The same on another thread, which sets the team's OpenBarrier to `passed`.
ANYSHMEM_API void start_barrier_far(Call call, std::uint64_t team);
// Does some of the service thread's work, for a caller that has none of its own.
ANYSHMEM_API void lend_a_hand();

// The host's collectives. The first returns ROCSHMEM_SUCCESS or ROCSHMEM_ERROR.
ANYSHMEM_API int run_collective(const char* name, OnFault on_fault, const Collective& request,
                                ReductionId reduction);
ANYSHMEM_API void run_on_active_set(const char* name, const ActiveSet& members,
                                    const Collective& request, ReductionId reduction);

// Stream calls. They check their arguments now, and allocate nothing and wait for nothing.
ANYSHMEM_API void enqueue_transfer(Call call, StreamHandle stream, const StreamTransfer& transfer);
ANYSHMEM_API void enqueue_wait(Call call, StreamHandle stream, std::uint64_t* address, int cmp,
                               std::uint64_t value);
ANYSHMEM_API void enqueue_quiet(Call call, StreamHandle stream);
ANYSHMEM_API void enqueue_barrier(Call call, StreamHandle stream, const void* team);
ANYSHMEM_API int enqueue_collective(Call call, StreamHandle stream, OnFault on_fault,
                                    const Collective& request, ReductionId reduction);

// These return ROCSHMEM_SUCCESS, or print a line and return ROCSHMEM_ERROR.
ANYSHMEM_API int init_module(Call call, void* module, StreamHandle stream);
ANYSHMEM_API int reject_launch(Call call, const char* problem);
ANYSHMEM_API int check_grid(Call call, double blocks, int most);

// A file with kernels holds one of these for as long as it is loaded.
class ANYSHMEM_API Enrolment {
 public:
  enum Target { cpu, cuda, hip };
  // Queues a copy of `view` to the file's constant block. Returns null, or why it could not.
  using Fill = const char* (*)(const GpuView* view, void* stream);

  Enrolment(Target gpu, Fill fill) noexcept;
  explicit Enrolment(Launcher& cpu_target) noexcept;
  Enrolment(const Enrolment&) = delete;
  Enrolment& operator=(const Enrolment&) = delete;
  ~Enrolment();
};

// Fills the blocks of files that were loaded after init and were not yet ready for it then.
ANYSHMEM_API void fill_late_files();

}  // namespace anyshmem::library
#endif
