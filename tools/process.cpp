#include "process.hpp"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include <algorithm>
#include <csignal>
#include <cstring>
#include <sstream>

#include "job.hpp"
#include "settings.hpp"

namespace anyshmem::tool {
namespace {

[[noreturn]] void become(const Command& command, pid_t parent) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (getppid() != parent) _exit(1);
  sigset_t none;
  sigemptyset(&none);
  sigprocmask(SIG_SETMASK, &none, nullptr);

  for (int stream = 0; stream < 3; ++stream) dup2(command.streams[stream], stream);
  for (const auto& [name, value] : command.environment) {
    value ? setenv(name.c_str(), value->c_str(), 1) : unsetenv(name.c_str());
  }
  if (command.prepare) command.prepare();

  std::vector<char*> words(command.words.size() + 1);
  std::ranges::transform(command.words, words.begin(),
                         [](const std::string& word) { return const_cast<char*>(word.c_str()); });
  execvp(words[0], words.data());
  const int error = errno;
  print_line(concat("cannot run ", quote(command.words[0]), ": ", std::strerror(error)));
  _exit(error == ENOENT ? 127 : 126);
}

}  // namespace

pid_t spawn(const Command& command) {
  const pid_t parent = getpid();
  const pid_t child = check(fork(), "fork");
  if (child == 0) become(command, parent);
  return child;
}

int shell_status(int wait_status) {
  return WIFSIGNALED(wait_status) ? 128 + WTERMSIG(wait_status) : WEXITSTATUS(wait_status);
}

int wait_for(pid_t child) {
  int status = 0;
  check(TEMP_FAILURE_RETRY(waitpid(child, &status, 0)), "waitpid");
  return shell_status(status);
}

Pipe::Pipe() {
  std::array<int, 2> ends{};
  check(pipe2(ends.data(), O_CLOEXEC), "pipe");
  reader = Descriptor(ends[0]);
  writer = Descriptor(ends[1]);
}

Descriptor open_null() {
  return Descriptor(check(open("/dev/null", O_RDWR | O_CLOEXEC), "/dev/null"));
}

bool is_on_path(const std::string& program) {
  const char* path = std::getenv("PATH");
  std::istringstream folders(path == nullptr ? "" : path);
  for (std::string folder; std::getline(folders, folder, ':');) {
    if (access((std::filesystem::path(folder) / program).c_str(), X_OK) == 0) return true;
  }
  return false;
}

}  // namespace anyshmem::tool
