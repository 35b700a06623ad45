// One operation of the mix, which all members of a team make on one symmetric block.
#pragma once

#include <hip/hip_runtime.h>

#include <rocshmem/rocshmem.hpp>
#include <string_view>

namespace mix {

using namespace rocshmem;

inline constexpr int kMostPes = 64;

// Those before `barrier` are one-sided, and are made once for each piece of the block.
enum class Kind {
  put,
  get,
  overwrite,
  read_back,
  signal,
  values,
  strided,
  atomics,
  lock,
  tile_put,
  tile_get,
  barrier,
  sync,
  broadcast,
  fcollect,
  collect,
  alltoall,
  alltoalls,
  alltoallv,
  reduce,
  reduce_in_place,
  reduce_scatter,
  active_set,
  tile_broadcast,
  tile_allgather,
  tile_reduce,
  count
};

enum class Agent { host, stream, thread, wave, group, count };

struct KindOfStep {
  const char* name;
  const char* agents;  // A letter for each Agent that can make it.
};

inline constexpr KindOfStep kKinds[] = {
    {"put", "hstwg"},          {"get", "hstwg"},      {"overwrite", "hstwg"},
    {"read back", "hstwg"},    {"signal", "hstwg"},   {"p and g", "ht"},
    {"strided", "ht"},         {"atomics", "ht"},     {"lock", "ht"},
    {"tile put", "twg"},       {"tile get", "twg"},   {"barrier", "hstwg"},
    {"sync", "hstwg"},         {"broadcast", "hswg"}, {"fcollect", "hwg"},
    {"collect", "hwg"},        {"alltoall", "hswg"},  {"alltoalls", "hwg"},
    {"alltoallv", "g"},        {"reduce", "hswg"},    {"reduce in place", "hswg"},
    {"reduce-scatter", "hwg"}, {"active set", "h"},   {"tile broadcast", "g"},
    {"tile allgather", "g"},   {"tile reduce", "g"}};
static_assert(std::size(kKinds) == static_cast<std::size_t>(Kind::count));

inline constexpr std::string_view kAgentLetters = "hstwg";
inline constexpr const char* kAgentNames[] = {"host", "stream", "thread", "wave", "work-group"};

// The parts of a block. Calls copy to `seen` what they find at the moment that it is promised,
// since the barrier before the check would hide a late arrival.
struct Areas {
  long* source;
  long* dest;
  long* seen;
  long* signals;  // One for each piece.
};

struct Step {
  Kind kind;
  Agent agent;
  bool is_nbi;           // For a barrier or a sync, that of its put.
  bool has_own_context;  // Always, unless the team is the world.
  bool adds_to_signal;
  int n;  // Words in a piece, or a collective's count.
  int pieces;
  int length;  // Words in each of source, dest and seen.
  int skip;    // Bytes left out at the start of a piece, and at its end.
  int trim;
  int stride;
  int shift;
  unsigned blocks;
  unsigned threads;

  rocshmem_team_t team;
  int size;
  int rank;
  int first_pe;
  int pe_stride;
  long* block;
  long* lock;

  __host__ __device__ bool is_collective() const { return kind >= Kind::barrier; }
  // A barrier and a sync start with a put.
  __host__ __device__ bool is_transfer() const {
    return kind <= Kind::signal || kind == Kind::barrier || kind == Kind::sync;
  }
  __host__ __device__ bool is_for_one_thread() const {
    return kind >= Kind::values && kind <= Kind::lock;
  }
  __host__ __device__ bool is_tile() const {
    return kind == Kind::tile_put || kind == Kind::tile_get || kind >= Kind::tile_broadcast;
  }
  __host__ __device__ int words() const { return 3 * length + pieces; }
  __host__ __device__ Areas areas(int piece = 0) const {
    long* source = block + piece * n;
    return {source, source + length, source + 2 * length, block + 3 * length + piece};
  }
  __host__ __device__ const long* terms() const {
    return kind == Kind::reduce_in_place ? areas().dest : areas().source;
  }
  __host__ __device__ std::size_t bytes() const { return n * sizeof(long) - skip - trim; }
  __host__ __device__ char* bytes_of(long* piece) const {
    return reinterpret_cast<char*>(piece) + skip;
  }
  __host__ __device__ int pe(int of_rank) const { return first_pe + of_rank * pe_stride; }
  __host__ __device__ int root() const { return shift % size; }
  // No two ranks have the same peer for a piece.
  __host__ __device__ int peer(int piece) const { return (rank + shift + piece) % size; }
  // How many words one rank gives another in an alltoallv; in a collect, `to` is 0.
  __host__ __device__ int share(int from, int to) const {
    return (shift + 5 * from + 3 * to) % (n + 1);
  }
  // Tiles are two rows of this width, less their first column.
  __host__ __device__ int width() const { return n / 2; }
};

// The atomics' words in a piece. Every rank and piece changes the root's first two.
enum AtomicWord { kSum, kToggled, kPrivate };
inline constexpr int kLeastPiece = 8;

}  // namespace mix
