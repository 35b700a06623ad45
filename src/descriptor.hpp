// Owners of file descriptors and memory mappings.
#pragma once

#include <sys/mman.h>
#include <unistd.h>

#include <cstddef>
#include <memory>
#include <utility>

#include "error.hpp"

namespace anyshmem {

inline constexpr int kReadWrite = PROT_READ | PROT_WRITE;

class Descriptor {
 public:
  Descriptor() = default;
  explicit Descriptor(int fd) : fd_(fd) {}
  Descriptor(Descriptor&& other) noexcept : fd_(std::exchange(other.fd_, -1)) {}
  Descriptor& operator=(Descriptor other) noexcept {
    std::swap(fd_, other.fd_);
    return *this;
  }
  ~Descriptor() {
    if (fd_ >= 0) close(fd_);
  }

  int get() const { return fd_; }

 private:
  int fd_ = -1;
};

struct Unmap {
  std::size_t bytes = 0;
  void operator()(void* address) const { munmap(address, bytes); }
};

template <class T>
using Mapping = std::unique_ptr<T, Unmap>;

// Memory with no name in any file system, so a killed job leaves nothing behind.
inline Descriptor anonymous_file(const char* label, std::size_t bytes) {
  Descriptor file(check(memfd_create(label, MFD_CLOEXEC), "memfd_create"));
  check(ftruncate(file.get(), static_cast<off_t>(bytes)), "sizing shared memory");
  return file;
}

inline void* checked_mmap(void* at, std::size_t bytes, int access, int flags, int fd = -1,
                          std::size_t offset = 0) {
  void* address = mmap(at, bytes, access, flags, fd, static_cast<off_t>(offset));
  check(address == MAP_FAILED ? -1 : 0, "mmap");
  return address;
}

inline Mapping<void> map_file(const Descriptor& file, std::size_t bytes) {
  return {checked_mmap(nullptr, bytes, kReadWrite, MAP_SHARED, file.get()), Unmap{bytes}};
}

// Zeros, which take memory only as they are touched.
inline Mapping<void> private_pages(std::size_t bytes) {
  return {checked_mmap(nullptr, bytes, kReadWrite, MAP_PRIVATE | MAP_ANONYMOUS), Unmap{bytes}};
}

}  // namespace anyshmem
