// The GPU, or the CPU target, for files that are compiled once for all of them.
#pragma once

#include <cstddef>

#include "options.hpp"

namespace functional {

// Before init: makes current the device that the launcher's local rank names.
void choose_device();
int wave_size();
double ticks_per_microsecond();

// Waits for this PE's kernels and streams, and then for the other PEs.
void finish_everywhere();

// Between any two kinds of memory.
void copy_bytes(void* to, const void* from, std::size_t bytes);

// Zeroed memory that calls may use as a local operand. On the heap it is symmetric, so PEs make
// and destroy their blocks together.
class Block {
 public:
  Block(std::size_t bytes, Memory memory);
  Block(const Block&) = delete;
  Block& operator=(const Block&) = delete;
  ~Block();

  void* get() const { return start_; }

 private:
  Memory memory_;
  void* start_ = nullptr;
};

}  // namespace functional
