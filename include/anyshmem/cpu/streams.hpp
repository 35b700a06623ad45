// The CPU target, as the host sees it: streams that run kernels and other work in order.
#pragma once

#include <anyshmem/cpu/lanes.hpp>
#include <cstddef>
#include <functional>
#include <future>
#include <vector>

namespace anyshmem {
class Launcher;
}

namespace anyshmem::cpu {

inline constexpr unsigned kMaxGroupSize = 1024;
// A launch keeps this many work-groups running at once, or as many as make this many threads.
inline constexpr unsigned kMaxResidentGroups = 64;
inline constexpr unsigned kMaxResidentThreads = 16384;

constexpr unsigned resident_groups(unsigned group_size) {
  const unsigned by_threads = kMaxResidentThreads / group_size;
  return by_threads < kMaxResidentGroups ? by_threads : kMaxResidentGroups;
}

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

// Work that one stream was given during a capture, and did not run.
using Graph = std::vector<std::function<void()>>;

// Returns false for the default stream, and for one that is capturing.
ANYSHMEM_API bool begin_capture(Stream* stream);
// The caller owns the result, which is null if the stream was not capturing.
ANYSHMEM_API Graph* end_capture(Stream* stream);
ANYSHMEM_API bool is_capturing(Stream* stream);

// Runs the library's own kernel, for the stream calls.
ANYSHMEM_API Launcher& launcher();

}  // namespace anyshmem::cpu
