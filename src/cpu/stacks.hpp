// Fiber stacks. They are kept for reuse, since mapping one costs more than
// most lanes take to run.
#pragma once

#include <boost/context/fixedsize_stack.hpp>
#include <boost/context/protected_fixedsize_stack.hpp>
#include <mutex>
#include <vector>

namespace anyshmem::cpu {

// One OS thread's stacks. It draws on a pool of the process, and returns them there.
class Stacks {
 public:
  using Stack = boost::context::stack_context;

  // A fiber hands its stack back through this.
  struct Owner {
    Stacks* stacks;
    void deallocate(Stack& stack) const noexcept { stacks->spare_.push_back(stack); }
  };

  Stacks() = default;
  Stacks(const Stacks&) = delete;
  Stacks& operator=(const Stacks&) = delete;
  ~Stacks() {
    const std::scoped_lock lock(pool().mutex);
    pool().stacks.insert(pool().stacks.end(), spare_.begin(), spare_.end());
  }

  Stack take() {
    if (!spare_.empty()) return pop(spare_);
    const std::scoped_lock lock(pool().mutex);
    if (!pool().stacks.empty()) return pop(pool().stacks);
    if (++pool().made > kMostGuarded) {
      return boost::context::fixedsize_stack(kStackBytes).allocate();
    }
    return boost::context::protected_fixedsize_stack(kStackBytes).allocate();
  }

 private:
  static constexpr std::size_t kStackBytes = std::size_t{256} << 10;
  // A guard page takes two of the 65,530 mappings that Linux allows a process by default.
  static constexpr std::size_t kMostGuarded = 20000;

  struct Pool {
    std::mutex mutex;
    std::vector<Stack> stacks;
    std::size_t made = 0;
  };

  // Never destroyed: a kernel may still be running at exit.
  static Pool& pool() {
    static auto* const instance = new Pool;
    return *instance;
  }

  static Stack pop(std::vector<Stack>& stacks) {
    const Stack stack = stacks.back();
    stacks.pop_back();
    return stack;
  }

  std::vector<Stack> spare_;
};

}  // namespace anyshmem::cpu
