// The CPU target, as the host sees it: streams that run kernels and other work in order.
#pragma once

#include <anyshmem/cpu/lanes.hpp>
#include <cstddef>
#include <functional>
#include <future>

namespace anyshmem::cpu {

inline constexpr unsigned kMaxGroupSize = 1024;
// A launch keeps this many work-groups running at once, or as many as make this many threads.
inline constexpr unsigned kMaxResidentGroups = 64;
inline constexpr unsigned kMaxResidentThreads = 16384;

struct Launch {
  dim3 grid;
  dim3 block;
  std::size_t shared_bytes;
  unsigned wave_size;
  std::function<void()> kernel;
};

// Returns when the whole grid has run.
ANYSHMEM_API void run(const Launch& launch);

// Null is the default stream. It and the blocking streams wait for each other, as on a GPU.
class Stream;

ANYSHMEM_API Stream* create_stream(bool blocking);
// Waits for its work first.
ANYSHMEM_API void destroy_stream(Stream* stream);

using Completion = std::shared_future<void>;

ANYSHMEM_API Completion enqueue(Stream* stream, std::function<void()> work);
// The end of its work so far.
ANYSHMEM_API Completion last_work(Stream* stream);
ANYSHMEM_API void synchronize_all();

}  // namespace anyshmem::cpu
