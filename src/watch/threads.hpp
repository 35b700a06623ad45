// Tells the program's threads from the library's.
#pragma once

#include <sys/types.h>

#include <set>

namespace anyshmem {

// Threads that start in its scope are the library's, or those of what it loads.
class OwnThreadsStart {
 public:
  OwnThreadsStart();
  OwnThreadsStart(const OwnThreadsStart&) = delete;
  OwnThreadsStart& operator=(const OwnThreadsStart&) = delete;
  ~OwnThreadsStart();

 private:
  std::set<pid_t> earlier_;
};

// All but those, and the ones that the library or CUDA has named as its own.
std::set<pid_t> program_threads();

}  // namespace anyshmem
