// Random sequences of collectives, and a serial model of what they leave in memory.
//
// All of a script's buffers lie in one arena of random bytes, at odd places, so a stray store
// anywhere shows. Steps run back to back, and often take each other's buffers.
#pragma once

#include "support.hpp"

// X(type's name, operation, C type).
// clang-format off
#define ARITHMETIC(X, TN, T) X(TN, sum, T) X(TN, prod, T) X(TN, min, T) X(TN, max, T)
#define EVERY_OPERATION(X, TN, T) ARITHMETIC(X, TN, T) X(TN, and, T) X(TN, or, T) X(TN, xor, T)
#define EVERY_REDUCTION(X)                                                                       \
  EVERY_OPERATION(X, short, short) EVERY_OPERATION(X, int, int) EVERY_OPERATION(X, long, long)   \
  EVERY_OPERATION(X, longlong, long long) ARITHMETIC(X, float, float) ARITHMETIC(X, double, double) \
  ARITHMETIC(X, half, __half) ARITHMETIC(X, bfloat16, __hip_bfloat16)
// clang-format on

enum class Reducing {
#define NAME(TN, op, T) TN##_##op,
  EVERY_REDUCTION(NAME)
#undef NAME
};

// The first four take bytes, and the next two shorts.
enum class Kind {
  broadcast,
  fcollect,
  collect,
  alltoall,
  alltoalls,
  alltoallv,
  reduce,
  reduce_scatter,
  barrier
};

// One PE's call. Places are offsets in the arena.
struct Step {
  Kind kind;
  Reducing reducing;
  int count;
  int root;
  int dest_stride;
  int source_stride;
  std::size_t dest;
  std::size_t source;
  std::size_t arrays;    // alltoallv's four, in the order of its parameters.
  bool source_is_local;  // It is then in a copy of the arena as it began, which is not symmetric.
  bool is_late;          // This PE dawdles first.
};

struct Script {
  std::vector<Step> steps;
  std::vector<unsigned char> before;
  std::vector<unsigned char> after;
};

struct Repertoire {
  std::vector<Kind> kinds;
  std::vector<Reducing> reductions;
  std::size_t most_bytes;       // In one member's block.
  bool is_whole_words = false;  // Sizes and places are multiples of 16 bytes.
};

std::vector<Reducing> every_reduction();

// The teams that the tests use. A PE may be in no team, or in another than its neighbour.
class TestTeam {
 public:
  static constexpr int kShapes = 5;

  // Collective.
  explicit TestTeam(int shape);
  TestTeam(const TestTeam&) = delete;
  TestTeam& operator=(const TestTeam&) = delete;
  ~TestTeam() { rocshmem_team_destroy(team_); }

  rocshmem_team_t get() const { return team_; }

  // A script with no steps for a PE outside the team.
  Script script(unsigned seed, const Repertoire& repertoire) const;

 private:
  rocshmem_team_t team_ = ROCSHMEM_TEAM_WORLD;
};

// Collective. Symmetric memory for a script, of a size that suits every PE's team.
class Arena {
 public:
  Arena(const Script& script, long heap);

  char* get() const { return reinterpret_cast<char*>(memory_.get()); }
  void reset() const;
  testing::AssertionResult is_as_modelled() const;

 private:
  const Script& script_;
  std::size_t bytes_;
  Symmetric<unsigned char> memory_;
};
