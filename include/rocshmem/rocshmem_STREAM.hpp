// Calls that the host queues on a stream. They return at once, and can be captured in a graph. A
// collective on a stream counts as one in a kernel.
#pragma once

#include <anyshmem/launch.hpp>
#include <rocshmem/rocshmem_COLL.hpp>

#if ANYSHMEM_HAS_HOST

// The stream is the last parameter. `...` are the arguments of library::<function> that follow it.
#define ANYSHMEM_ON_STREAM(name, parameters, function, ...)                            \
  ANYSHMEM_DEFINE_ONE(                                                                 \
      NAMED, S, void, name##_on_stream,                                                \
      (ANYSHMEM_UNPARENTHESISE parameters anyshmem::target::Stream stream),            \
      library::function(call, anyshmem::queue_on(anyshmem::target::handle_of(stream)), \
                        __VA_ARGS__))

#define ANYSHMEM_REDUCE_ON_STREAM(form, stem, T, op)                                        \
  ANYSHMEM_DEFINE_ON_CTX(                                                                   \
      form, S, int, stem##reduce_on_stream,                                                 \
      (rocshmem_team_t team, T * dest, const T* source, int nelems,                         \
       anyshmem::target::Stream stream),                                                    \
      library::enqueue_collective(                                                          \
          call, anyshmem::queue_on(anyshmem::target::handle_of(stream)),                    \
          anyshmem::OnFault::return_error,                                                  \
          {anyshmem::Collective::reduce, team, dest, source, nelems, anyshmem::kSizeOf<T>}, \
          id_of(anyshmem::ReductionOf<T, op>{})))

namespace rocshmem {
inline namespace ANYSHMEM_TARGET {

ANYSHMEM_ON_STREAM(putmem, (void* dest, const void* source, std::size_t bytes, int pe, ),
                   enqueue_transfer, {true, dest, source, bytes, pe})
ANYSHMEM_ON_STREAM(getmem, (void* dest, const void* source, std::size_t bytes, int pe, ),
                   enqueue_transfer, {false, dest, source, bytes, pe})
ANYSHMEM_ON_STREAM(putmem_signal,
                   (void* dest, const void* source, std::size_t bytes, std::uint64_t* sig_addr,
                    std::uint64_t signal, int sig_op, int pe, ),
                   enqueue_transfer,
                   {true, dest, source, bytes, pe, true, {sig_addr, signal, sig_op}})
ANYSHMEM_ON_STREAM(signal_set, (std::uint64_t* sig_addr, std::uint64_t value, int pe, ),
                   enqueue_transfer,
                   {true, nullptr, nullptr, 0, pe, true, {sig_addr, value, ROCSHMEM_SIGNAL_SET}})
ANYSHMEM_ON_STREAM(signal_add, (std::uint64_t* sig_addr, std::uint64_t value, int pe, ),
                   enqueue_transfer,
                   {true, nullptr, nullptr, 0, pe, true, {sig_addr, value, ROCSHMEM_SIGNAL_ADD}})

// Holds the stream, and neither the host nor other streams.
ANYSHMEM_ON_STREAM(signal_wait_until, (std::uint64_t* sig_addr, int cmp, std::uint64_t value, ),
                   enqueue_wait, sig_addr, cmp, value)

// These complete what the stream's earlier kernels and calls issued.
ANYSHMEM_DEFINE_ONE(NAMED, S, void, quiet_on_stream, (anyshmem::target::Stream stream),
                    library::enqueue_quiet(call,
                                           anyshmem::queue_on(anyshmem::target::handle_of(stream))))
ANYSHMEM_ON_STREAM(barrier_all, (), enqueue_barrier, ROCSHMEM_TEAM_WORLD)
ANYSHMEM_ON_STREAM(sync_all, (), enqueue_barrier, ROCSHMEM_TEAM_WORLD)
ANYSHMEM_ON_STREAM(barrier, (rocshmem_team_t team, ), enqueue_barrier, team)
ANYSHMEM_ON_STREAM(team_sync, (rocshmem_team_t team, ), enqueue_barrier, team)

ANYSHMEM_ON_STREAM(alltoallmem,
                   (rocshmem_team_t team, void* dest, const void* source, std::size_t bytes, ),
                   enqueue_collective, anyshmem::OnFault::end_job,
                   anyshmem::on_bytes(anyshmem::Collective::alltoall, team, dest, source, bytes),
                   {})
ANYSHMEM_ON_STREAM(
    broadcastmem,
    (rocshmem_team_t team, void* dest, const void* source, std::size_t bytes, int pe_root, ),
    enqueue_collective, anyshmem::OnFault::end_job,
    anyshmem::on_bytes(anyshmem::Collective::broadcast, team, dest, source, bytes, pe_root), {})
ANYSHMEM_EACH_REDUCTION(ANYSHMEM_REDUCE_ON_STREAM)

// Readies a module that was loaded at run time, by copies on `stream`; null is the calling
// thread's.
inline int rocshmem_hipmodule_init(anyshmem::target::Module module,
                                   anyshmem::target::Stream stream = nullptr) {
  const anyshmem::StreamHandle handle{stream, anyshmem::kIsCpuTarget};
  return anyshmem::library::init_module({"rocshmem_hipmodule_init"}, module, handle);
}

#if ANYSHMEM_HAS_KERNELS
// The most blocks of this size that can run at once, in this PE's share of the GPU.
template <class... Parameters>
static int rocshmem_collective_launch_query_gridsize(void (*kernel)(Parameters...), dim3 block,
                                                     std::size_t shared_bytes, int* blocks) {
  return anyshmem::largest_grid({"rocshmem_collective_launch_query_gridsize"}, kernel, block,
                                shared_bytes, blocks);
}

// Launches a kernel whose blocks may wait for each other or for other PEs. A grid that cannot run
// all at once is refused, with a line that names the largest that can.
template <class... Parameters>
static int rocshmem_collective_launch(void (*kernel)(Parameters...), dim3 grid, dim3 block,
                                      std::size_t shared_bytes, anyshmem::target::Stream stream,
                                      anyshmem::Exactly<Parameters>... arguments) {
  return anyshmem::launch_collectively({"rocshmem_collective_launch"}, kernel, grid, block,
                                       shared_bytes, stream, arguments...);
}

// For programs that launch these themselves, with one work-group. They are templates so that only
// those programs compile them.
template <class = void>
__global__ void rocshmem_barrier_all_kernel() {
  rocshmem_barrier_all_wg();
}
template <class = void>
__global__ void rocshmem_sync_all_kernel() {
  rocshmem_sync_all_wg();
}
template <class = void>
__global__ void rocshmem_barrier_kernel(rocshmem_team_t team) {
  rocshmem_ctx_barrier_wg(ROCSHMEM_CTX_DEFAULT, team);
}
template <class = void>
__global__ void rocshmem_team_sync_kernel(rocshmem_team_t team) {
  rocshmem_ctx_sync_wg(ROCSHMEM_CTX_DEFAULT, team);
}
template <class = void>
__global__ void rocshmem_alltoallmem_kernel(rocshmem_team_t team, void* dest, const void* source,
                                            std::size_t bytes) {
  using namespace anyshmem;
  collective<Collective::alltoall, void>({"rocshmem_alltoallmem_kernel"}, WorkGroup{},
                                         on_bytes(Collective::alltoall, team, dest, source, bytes),
                                         NoCombiner{});
}
template <class = void>
__global__ void rocshmem_broadcastmem_kernel(rocshmem_team_t team, void* dest, const void* source,
                                             std::size_t bytes, int pe_root) {
  using namespace anyshmem;
  collective<Collective::broadcast, void>(
      {"rocshmem_broadcastmem_kernel"}, WorkGroup{},
      on_bytes(Collective::broadcast, team, dest, source, bytes, pe_root), NoCombiner{});
}
template <class T, ROCSHMEM_OP Op>
__global__ void rocshmem_reduce_on_stream_kernel(rocshmem_team_t team, T* dest, const T* source,
                                                 int nelems) {
  using namespace anyshmem;
  collective<Collective::reduce, void>({"rocshmem_reduce_on_stream_kernel"}, WorkGroup{},
                                       {Collective::reduce, team, dest, source, nelems, sizeof(T)},
                                       ReductionOf<T, Op>{});
}
#endif

}  // namespace ANYSHMEM_TARGET
}  // namespace rocshmem

#undef ANYSHMEM_REDUCE_ON_STREAM
#undef ANYSHMEM_ON_STREAM
#endif
