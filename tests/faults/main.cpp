#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <sstream>

#include "deeds.hpp"

void say(const std::string& line) {
  std::puts(line.c_str());
  std::fflush(stdout);
}

int main(int argc, char** argv) {
  alarm(30);  // Bounds every wait.
  rocshmem_init();
  const auto block = [] {
    return static_cast<long*>(rocshmem_calloc(Props::kWords, sizeof(long)));
  };
  Props props{block(), block(), block(), nullptr, nullptr};
  rocshmem_free(props.freed);
  const int pes = rocshmem_n_pes();
  rocshmem_team_split_strided(ROCSHMEM_TEAM_WORLD, 1, 2, pes / 2, nullptr, 0, &props.odd);
  rocshmem_team_split_strided(ROCSHMEM_TEAM_WORLD, 0, 1, pes, nullptr, 0, &props.copy);

  Deeds deeds = host_deeds();
  deeds.merge(kernel_deeds());
  deeds.merge(checked_deeds());
  std::string script = argv[std::min(1 + rocshmem_my_pe(), argc - 1)];
  std::ranges::replace(script, ':', ' ');
  std::istringstream steps(script);
  for (std::string step; std::getline(steps, step, ',');) {
    std::string name;
    int first = 0;
    int second = 0;
    std::istringstream(step) >> name >> first >> second;
    deeds.at(name)(props, first, second);
  }
  rocshmem_finalize();
}
