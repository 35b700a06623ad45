// Collectives and stream calls as plain values, which inline code hands to the library and the
// library to its kernel.
#pragma once

#include <anyshmem/request.hpp>
#include <rocshmem/rocshmem_common.hpp>

namespace anyshmem {

struct ReductionId {
  enum Type : std::uint32_t {
    int8,
    int16,
    int32,
    int64,
    uint8,
    uint16,
    uint32,
    uint64,
    half,
    bfloat16,
    float32,
    float64,
    long_double,  // These three are the host's alone.
    complex64,
    complex128
  };

  Type type;
  rocshmem::ROCSHMEM_OP op;
};

// The arguments as the program gave them.
struct Collective {
  enum Kind : std::uint32_t {
    broadcast,
    fcollect,
    collect,
    alltoall,
    alltoalls,
    reduce,
    reduce_scatter
  };

  Kind kind;
  const void* team;
  void* dest;
  const void* source;
  std::int64_t count;
  unsigned element_bytes;
  int root = 0;
  std::ptrdiff_t dest_stride = 1;
  std::ptrdiff_t source_stride = 1;
};

// A whole GPU cannot wait for a peer without crowding it out, so its steps are separate kernels.
enum Steps : unsigned { kEnter = 1, kMove = 2, kLeave = 4, kAllSteps = 7, kNotesAgree = 8 };

// What a call does about a bad team, root, count or buffer.
enum class OnFault { end_job, return_error };

// The PEs start, start + 2^log_stride, and so on.
struct ActiveSet {
  int start;
  int log_stride;
  int size;
};

// A put, with or without a signal after it, or a get.
struct StreamTransfer {
  bool is_put;
  void* dest;
  const void* source;
  std::size_t bytes;
  int pe;
  bool has_signal = false;
  Signal signal{};
};

struct StreamHandle {
  void* stream;
  bool is_cpu_target;  // Otherwise it is a GPU's, or comes from a file that cannot tell.
};

}  // namespace anyshmem
