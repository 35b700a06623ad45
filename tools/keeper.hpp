// Leaves no process behind, however the command ends.
#pragma once

#include <functional>

#include "descriptor.hpp"

namespace anyshmem::tool {

// The signals that the user sent to the command, and SIGCHLD.
class Signals {
 public:
  struct Signal {
    int number;
    bool from_terminal;  // The whole process group has it already.
  };

  Signals();

  int fd() const { return source_.get(); }
  Signal next() const;

 private:
  Descriptor source_;
};

// Runs `body` in a child process, the keeper, and returns its status. The keeper adopts whatever
// its children leave behind and kills it at the end. It is sent this process's signals, and SIGTERM
// if this process is killed, so it can clean up even then.
int run_kept(const std::function<int(const Signals&)>& body);

// Kills and reaps this process's children and their orphans, but for those in process group
// `spare`.
void kill_children(pid_t spare = -1);

}  // namespace anyshmem::tool
