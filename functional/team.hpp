// Teams that last as long as a scope.
#pragma once

#include <deque>

#include "run.hpp"

namespace functional {

class Team {
 public:
  // A split of `parent`. The handle is invalid on PEs that are left out.
  Team(rocshmem_team_t parent, int start, int stride, int size) {
    if (rocshmem_team_split_strided(parent, start, stride, size, nullptr, 0, &handle_) != 0) {
      throw Refusal("a team cannot be made; raise ROCSHMEM_MAX_NUM_TEAMS, or lower -w or -z");
    }
  }
  explicit Team(rocshmem_team_t handle) : handle_(handle) {}
  // A copy of the world.
  Team() : Team(ROCSHMEM_TEAM_WORLD, 0, 1, rocshmem_n_pes()) {}
  Team(const Team&) = delete;
  Team& operator=(const Team&) = delete;
  ~Team() { rocshmem_team_destroy(handle_); }

  rocshmem_team_t get() const { return handle_; }

 private:
  rocshmem_team_t handle_ = nullptr;
};

// Copies of the world, for collectives that are under way together.
class WorldCopies {
 public:
  explicit WorldCopies(std::size_t count)
      : teams_(count),
        handles_(generate<rocshmem_team_t>(count, [&](std::size_t i) { return (*this)[i]; })) {}

  rocshmem_team_t operator[](std::size_t i) const { return teams_[i].get(); }
  const rocshmem_team_t* on_device() const { return handles_.get(); }

 private:
  std::deque<Team> teams_;
  Buffer<rocshmem_team_t> handles_;
};

}  // namespace functional
