// Types and constants. They are the same on every target, so kernels can take them as parameters.
#pragma once

#include <rocshmem/rocshmem_config.h>

#include <anyshmem/compiler.hpp>
#include <anyshmem/standard.hpp>

namespace rocshmem {

inline constexpr char VERSION[] = ROCSHMEM_VERSION;

enum ROCSHMEM_STATUS { ROCSHMEM_SUCCESS, ROCSHMEM_ERROR };

// The third status, which only timed waits and barriers give.
inline constexpr int ROCSHMEM_TIMED_OUT = 2;

enum ROCSHMEM_OP {
  ROCSHMEM_SUM,
  ROCSHMEM_MAX,
  ROCSHMEM_MIN,
  ROCSHMEM_PROD,
  ROCSHMEM_AND,
  ROCSHMEM_OR,
  ROCSHMEM_XOR,
  ROCSHMEM_REPLACE
};

enum ROCSHMEM_SIGNAL_OPS { ROCSHMEM_SIGNAL_SET, ROCSHMEM_SIGNAL_ADD };

enum rocshmem_cmps {
  ROCSHMEM_CMP_EQ,
  ROCSHMEM_CMP_NE,
  ROCSHMEM_CMP_GT,
  ROCSHMEM_CMP_GE,
  ROCSHMEM_CMP_LT,
  ROCSHMEM_CMP_LE
};

enum rocshmem_thread_ops {
  ROCSHMEM_THREAD_SINGLE,
  ROCSHMEM_THREAD_FUNNELED,
  ROCSHMEM_THREAD_WG_FUNNELED,
  ROCSHMEM_THREAD_SERIALIZED,
  ROCSHMEM_THREAD_MULTIPLE
};

enum rocshmem_team_configs { ROCSHMEM_TEAM_DEFAULT_CONFIGS, ROCSHMEM_TEAM_NUM_CONTEXTS };

enum class BackendType { GDA_BACKEND, RO_BACKEND, IPC_BACKEND };

// Context options: accepted and ignored.
inline constexpr int ROCSHMEM_CTX_ZERO = 0;
inline constexpr int ROCSHMEM_CTX_NOSTORE = 1;
inline constexpr int ROCSHMEM_CTX_SERIALIZED = 2;
inline constexpr int ROCSHMEM_CTX_WG_PRIVATE = 4;
inline constexpr int ROCSHMEM_CTX_SHARED = 8;

inline constexpr unsigned ROCSHMEM_INIT_WITH_MPI_COMM = 0;
inline constexpr unsigned ROCSHMEM_INIT_WITH_UNIQUEID = 1;

// Allocation hint: memory that the CPU can load and store. Its low bits are left to OpenSHMEM's.
inline constexpr long ROCSHMEM_MALLOC_HOST = 1L << 16;

inline constexpr std::size_t ROCSHMEM_BARRIER_SYNC_SIZE = 256;
inline constexpr std::size_t ROCSHMEM_REDUCE_SYNC_SIZE = 256;
inline constexpr std::size_t ROCSHMEM_BCAST_SYNC_SIZE = 256;
inline constexpr std::size_t ROCSHMEM_ALLTOALL_SYNC_SIZE = 257;
inline constexpr std::size_t ROCSHMEM_FCOLLECT_SYNC_SIZE = 257;
inline constexpr std::size_t ROCSHMEM_REDUCE_MIN_WRKDATA_SIZE = 1024;
inline constexpr std::size_t ROCSHMEM_SYNC_VALUE = 0;

// Handles are pointer-typed numbers, never dereferenced, so one value serves host and kernels.
using rocshmem_team_t = std::uint64_t*;

struct rocshmem_ctx_t {
  void* ctx_opaque;
  void* team_opaque;
};

ANYSHMEM_HD bool operator==(const rocshmem_ctx_t& a, const rocshmem_ctx_t& b) {
  return a.ctx_opaque == b.ctx_opaque && a.team_opaque == b.team_opaque;
}
ANYSHMEM_HD bool operator!=(const rocshmem_ctx_t& a, const rocshmem_ctx_t& b) { return !(a == b); }

#ifdef __CUDACC_RTC__
// The only spelling that NVRTC takes for a constant.
#define ANYSHMEM_HANDLE(Type, number) (Type)((char*)0 + number)
#else
#define ANYSHMEM_HANDLE(Type, number) reinterpret_cast<Type>(number)
#endif

// NOLINTBEGIN(misc-misplaced-const): the handles are constant, not what they seem to point to.
ANYSHMEM_CONSTANT rocshmem_team_t ROCSHMEM_TEAM_INVALID = nullptr;
ANYSHMEM_CONSTANT rocshmem_team_t ROCSHMEM_TEAM_WORLD = ANYSHMEM_HANDLE(rocshmem_team_t, 8);
ANYSHMEM_CONSTANT rocshmem_team_t ROCSHMEM_TEAM_SHARED = ANYSHMEM_HANDLE(rocshmem_team_t, 16);
// NOLINTEND(misc-misplaced-const)

ANYSHMEM_CONSTANT rocshmem_ctx_t ROCSHMEM_CTX_INVALID = {nullptr, nullptr};
ANYSHMEM_CONSTANT rocshmem_ctx_t ROCSHMEM_CTX_DEFAULT = {ANYSHMEM_HANDLE(void*, 1),
                                                         ANYSHMEM_HANDLE(void*, 8)};

#undef ANYSHMEM_HANDLE

// rocSHMEM's names for the copies that kernels read. The bitcode library has variables there.
#ifndef ANYSHMEM_C_LINKAGE
namespace device {
using rocshmem::ROCSHMEM_TEAM_SHARED;
using rocshmem::ROCSHMEM_TEAM_WORLD;
}  // namespace device
#endif

struct rocshmem_team_config_t {
  int num_contexts;
};

using rocshmem_uniqueid_t = std::array<std::uint8_t, ROCSHMEM_UNIQUE_ID_BYTES>;

struct rocshmem_init_attr_t {
  std::int32_t rank;
  std::int32_t nranks;
  rocshmem_uniqueid_t uid;
  void* mpi_comm;  // Points to an MPI_Comm.
};

}  // namespace rocshmem
