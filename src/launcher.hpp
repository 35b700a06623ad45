// Work on the program's own streams and modules, which are passed as the target has them. Any
// thread may call it, during a capture too; failures throw Error.
#pragma once

#include <optional>

#include "stream_work.hpp"

namespace anyshmem {

class Launcher {
 public:
  struct Shape {
    unsigned threads;     // In a full block of the library's kernel.
    unsigned processors;  // Each can run one such block, at least.
    unsigned lanes;       // So many blocks of every PE fit at once. It is the same on all.
    // A put of more bytes takes several blocks, and its signal a count of them or a second launch.
    std::size_t most_signalled_by_block = 16 << 10;
  };

  Launcher() = default;
  Launcher(const Launcher&) = delete;
  Launcher& operator=(const Launcher&) = delete;
  virtual ~Launcher() = default;

  virtual Shape shape() const = 0;

  virtual void launch(void* stream, const StreamWork& work, unsigned blocks, unsigned threads) = 0;
  virtual void copy(void* stream, void* to, const void* from, std::size_t bytes) = 0;
  // Runs `function` on a host thread once the stream gets there, and at each replay of a graph that
  // captured it. It must not call the GPU's driver.
  virtual void call_back(void* stream, void (*function)(void*), void* data) = 0;
  // Whether kernels can load and store there. Copies take other memory too.
  virtual bool reaches(const void* address) const = 0;

  // A number that no other stream has while this one has work. Nothing during a capture, since
  // replays of a graph may overlap, or if the runtime cannot tell.
  virtual std::optional<std::uint64_t> identify(void* stream) const = 0;
  // The calling thread's default stream.
  virtual void* thread_stream() const = 0;

  // A module's variable.
  struct Global {
    void* address;
    std::size_t bytes;
  };
  virtual std::optional<Global> find_global(void* module, const char* name) const = 0;

  // Waits for the program's kernels too.
  virtual void wait_for_device() = 0;
};

}  // namespace anyshmem
