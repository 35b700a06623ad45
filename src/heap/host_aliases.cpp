// Private pages cannot be mapped twice, so a shared copy takes their place for as long as needed.
#include <sys/stat.h>

#include <anyshmem/words.hpp>
#include <cstring>
#include <fstream>

#include "heap/aliases.hpp"
#include "heap/machine_memory.hpp"

namespace anyshmem {
namespace {

constexpr int kUnused = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE;

// Whether the process's mappings cover the range, with that access, and of that file unless it is
// 0.
bool is_mapped_as(const char* buffer, std::size_t bytes, std::string_view wanted, ino_t file = 0) {
  std::uintptr_t start = address_of(buffer);
  std::ifstream maps("/proc/self/maps");
  for (std::string line; std::getline(maps, line);) {
    std::uintptr_t first = 0;
    std::uintptr_t last = 0;
    char dash = 0;
    std::string access;
    std::string skipped;
    ino_t inode = 0;
    std::istringstream(line) >> std::hex >> first >> dash >> last >> access >> skipped >> skipped >>
        std::dec >> inode;
    if (first <= start && start < last && access == wanted && (file == 0 || inode == file))
      start = last;
  }
  return start - address_of(buffer) >= bytes;
}

class HostAliases final : public Aliases {
 public:
  std::size_t capacity() const override { return installed_memory(); }
  std::size_t granule() const override { return sysconf(_SC_PAGESIZE); }

  char* reserve(std::size_t bytes, std::size_t /*alignment*/) override {
    void* start = mmap(nullptr, bytes, PROT_NONE, kUnused, -1, 0);
    if (start == MAP_FAILED) return nullptr;
    reservation_ = {start, Unmap{bytes}};
    return static_cast<char*>(start);
  }

  Piece share(char* buffer, std::size_t bytes) override {
    if ((address_of(buffer) | bytes) % granule() != 0) {
      throw Error("host memory is registered in whole pages of ", granule(), " bytes");
    }
    // Replacing a shared mapping would cut the program off from whatever it shares it with.
    if (!is_mapped_as(buffer, bytes, "rw-p")) {
      throw Error("the buffer is not private, writable memory");
    }
    Descriptor file = anonymous_file("anyshmem-registered", bytes);
    std::memcpy(map_file(file, bytes).get(), buffer, bytes);
    map(buffer, bytes, file);
    return {std::move(file), buffer, bytes};
  }

  // The program may have freed the buffer, and its addresses may be in other use.
  void unshare(const Piece& piece) noexcept override {
    try {
      struct stat file{};
      check(fstat(piece.memory.get(), &file), "fstat");
      if (!is_mapped_as(piece.start, piece.bytes, "rw-s", file.st_ino)) return;
      // mremap could swap them in one step, but UCX's hook on it refuses a fixed address.
      const Mapping<void> contents = map_file(piece.memory, piece.bytes);
      checked_mmap(piece.start, piece.bytes, kReadWrite, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED);
      std::memcpy(piece.start, contents.get(), piece.bytes);
    } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): the shared pages serve too.
    }
  }

  void map(char* at, std::size_t bytes, const Descriptor& memory) override {
    checked_mmap(at, bytes, kReadWrite, MAP_SHARED | MAP_FIXED, memory.get());
  }
  void unmap(char* at, std::size_t bytes) noexcept override {
    // If this fails, the window keeps the memory until finalize.
    std::ignore = mmap(at, bytes, PROT_NONE, kUnused | MAP_FIXED, -1, 0);
  }

 private:
  Mapping<void> reservation_;
};

}  // namespace

std::unique_ptr<Aliases> make_host_aliases() { return std::make_unique<HostAliases>(); }

}  // namespace anyshmem
