// The messages of the host's small collectives, between buffers that the CPU reaches.
#pragma once

#include <array>

#include "bulletins.hpp"
#include "host_reduction.hpp"
#include "letters.hpp"

namespace anyshmem {

// The group that has these overloads.
struct Cpu : Thread {};

inline void copy_unless_same(char* to, const char* from, std::size_t bytes) {
  if (to != from) copy_on_host(to, from, bytes);
}

inline void exchange(Call call, Cpu /*cpu*/, const Team& team, Round round,
                     NoCombiner /*combiner*/) {
  Letters letters(call, team, round);
  copy_unless_same(round.dest + team.rank * round.dest_stride,
                   round.source + team.rank * round.source_stride, round.bytes);
  for (int steps = 1; steps < team.size; ++steps) {
    const int member = team.after_me(steps);
    copy_on_host(round.dest + member * round.dest_stride, letters.receive(member), round.bytes);
  }
}

// Too large for a bulletin, it takes a round in which only the root's letters have bytes.
inline void announce(Call call, Cpu /*cpu*/, const Team& team, Round round, int root) {
  if (round.bytes <= Bulletin::kMostBytes) return post_bulletin(call, team, round, root);
  const bool is_root = team.rank == root;
  Letters letters(call, team, round, root);
  if (is_root && round.dest != nullptr) copy_unless_same(round.dest, round.source, round.bytes);
  const char* text = nullptr;
  for (int steps = 1; steps < team.size; ++steps) {
    const int member = team.after_me(steps);
    const char* const received = letters.receive(member);
    if (member == root) text = received;
  }
  if (!is_root) copy_on_host(round.dest, text, round.bytes);
}

struct HostCombiner {
  ReductionId id;

  template <class Terms, class Results>
  void combine(Cpu /*cpu*/, Terms terms, Results results, std::size_t bytes,
               std::size_t /*aligned*/) const {
    std::array<const char*, kMaxNearPes> from;
    std::array<char*, kMaxNearPes> to;
    for (int k = 0; k < terms.count; ++k) from[k] = terms.at(k);
    for (int k = 0; k < results.count; ++k) to[k] = results.at(k);
    reduce_on_host(id, std::span(from).first(terms.count), std::span(to).first(results.count),
                   bytes);
  }
};

inline void exchange(Call call, Cpu /*cpu*/, const Team& team, Round round, HostCombiner combiner) {
  Letters letters(call, team, round);
  const HostReducer reduce = host_reducer(combiner.id, round.bytes);  // While the letters travel.
  std::array<const char*, kMaxNearPes> terms;
  terms[team.rank] = round.source + team.rank * round.source_stride;
  for (int steps = 1; steps < team.size; ++steps) {
    const int member = team.after_me(steps);
    terms[member] = letters.receive(member);
  }
  char* const dest = round.dest;
  reduce(std::span(terms).first(team.size), {&dest, 1}, round.bytes);
}

}  // namespace anyshmem
