// Child processes.
#pragma once

#include <sys/types.h>

#include <array>
#include <filesystem>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "descriptor.hpp"

namespace anyshmem::tool {

// Changes to a child's environment. No value removes the variable.
using Environment = std::map<std::string, std::optional<std::string>>;

struct Command {
  std::vector<std::string> words;
  Environment environment{};
  std::array<int, 3> streams{0, 1, 2};  // Its standard input, output and error.
  std::function<void()> prepare{};      // Runs in the child.
};

// The child is killed if the caller dies. A command that cannot start says so and exits with 127,
// or with 126 if it exists, as in a shell.
pid_t spawn(const Command& command);

// The status as a shell gives it: 128 plus the signal, for a process that one killed.
int shell_status(int wait_status);

int wait_for(pid_t child);

struct Pipe {
  Pipe();
  Descriptor reader;
  Descriptor writer;
};

Descriptor open_null();

bool is_on_path(const std::string& program);

}  // namespace anyshmem::tool
