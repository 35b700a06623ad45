#include "watch/threads.hpp"

#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <mutex>

#include "error.hpp"

namespace anyshmem {
namespace {

struct OwnThreads {
  std::mutex mutex;
  std::set<pid_t> ids;
};

// Never destroyed: the service thread may outlast the exit handlers.
OwnThreads& own_threads() {
  static auto* const instance = new OwnThreads;
  return *instance;
}

std::set<pid_t> all_threads() {
  std::set<pid_t> threads;
  std::error_code unknown;
  for (const auto& entry : std::filesystem::directory_iterator("/proc/self/task", unknown)) {
    threads.insert(std::stoi(entry.path().filename()));
  }
  return threads;
}

std::string name_of(pid_t thread) {
  std::string name;
  std::ifstream(concat("/proc/self/task/", thread, "/comm")) >> name;
  return name;
}

}  // namespace

OwnThreadsStart::OwnThreadsStart() : earlier_(all_threads()) {}

OwnThreadsStart::~OwnThreadsStart() {
  const std::set<pid_t> threads = all_threads();
  const std::scoped_lock lock(own_threads().mutex);
  std::erase_if(own_threads().ids, [&](pid_t thread) { return !threads.contains(thread); });
  for (const pid_t thread : threads) {
    if (!earlier_.contains(thread)) own_threads().ids.insert(thread);
  }
}

std::set<pid_t> program_threads() {
  std::set<pid_t> threads = all_threads();
  // A thread that has not been named has the program's name, whatever that is.
  const std::string program = name_of(getpid());
  const std::scoped_lock lock(own_threads().mutex);
  std::erase_if(threads, [&](pid_t thread) {
    const std::string name = name_of(thread);
    return own_threads().ids.contains(thread) ||
           (name != program && (name.starts_with("anyshmem") || name.starts_with("cuda")));
  });
  return threads;
}

}  // namespace anyshmem
