#include "heap/globals.hpp"

#include <link.h>
#include <pthread.h>
#include <sys/syscall.h>

#include <algorithm>
#include <anyshmem/words.hpp>
#include <span>

#include "job.hpp"
#include "sizes.hpp"

namespace anyshmem {
namespace {

// In a program that links the library statically, this is among the variables. It has no
// destructor, since peers may use them until the process is gone.
struct Image {
  // Whole pages, in order. The large code model has a second run, for its large arrays.
  std::array<std::span<char>, 4> runs;
  std::size_t count = 0;
  const Descriptor* file = nullptr;  // Once they are sharable.

  std::span<const std::span<char>> pages() const { return {runs.data(), count}; }
  char* start() const { return runs.front().data(); }
  std::size_t bytes() const { return offset_of(pages().back()) + pages().back().size(); }
  std::size_t offset_of(std::span<char> run) const { return run.data() - start(); }
} image;

// What stays writable after relocation, in the first object, which is the executable.
int find_pages(dl_phdr_info* program, std::size_t /*size*/, void* /*unused*/) {
  const std::size_t page = sysconf(_SC_PAGESIZE);
  const std::span headers(program->dlpi_phdr, program->dlpi_phnum);
  const auto relro = std::ranges::find(headers, PT_GNU_RELRO, &ElfW(Phdr)::p_type);
  std::size_t done = relro == headers.end() ? 0 : relro->p_vaddr + relro->p_memsz;
  image = {};
  for (const ElfW(Phdr) & header : headers) {
    if (header.p_type != PT_LOAD || (header.p_flags & PF_W) == 0) continue;
    const std::size_t first = std::max(header.p_vaddr, done);
    const std::size_t end = header.p_vaddr + header.p_memsz;
    if (first >= end || image.count == image.runs.size()) continue;
    done = round_up(end, page);
    image.runs[image.count++] = {reinterpret_cast<char*>(program->dlpi_addr + first / page * page),
                                 reinterpret_cast<char*>(program->dlpi_addr + done)};
  }
  return 1;
}

// Leaves out zeros, so that a large array takes no memory until it is used. It reads the gaps
// between variables too, which a sanitizer's memcpy would report.
[[gnu::no_sanitize_address]] void copy_to_zeros(char* to, const char* from, std::size_t bytes) {
  using Page [[gnu::may_alias]] = std::uint64_t[4 * kKiB / sizeof(std::uint64_t)];
  for (std::size_t at = 0; at < bytes; at += sizeof(Page)) {
    const Page& words = *reinterpret_cast<const Page*>(from + at);
    std::uint64_t any = 0;
    for (const std::uint64_t word : words) any |= word;
    auto* copy = reinterpret_cast<volatile std::uint64_t*>(to + at);
    for (std::size_t i = 0; any != 0 && i < std::size(words); ++i) copy[i] = words[i];
  }
}

// A child must not share its parent's variables, so it gets a copy from just before the fork.
thread_local char* childs_copy = nullptr;

void copy_for_child() {
  if (image.file == nullptr) return;
  guarded({"fork"}, [] {
    childs_copy = static_cast<char*>(private_pages(image.bytes()).release());
    const int file = image.file->get();
    // Reading a hole through the mapping would fill it.
    for (off_t at = 0; (at = lseek(file, at, SEEK_DATA)) >= 0;) {
      const off_t hole = check(lseek(file, at, SEEK_HOLE), "lseek");
      while (at < hole) at += check(pread(file, childs_copy + at, hole - at, at), "pread");
    }
  });
}

void drop_childs_copy() {
  if (childs_copy != nullptr) munmap(std::exchange(childs_copy, nullptr), image.bytes());
}

void take_childs_copy() {
  if (childs_copy == nullptr) return;
  // In one step for each run. UCX's hook on the C library's mremap refuses a fixed address.
  for (const std::span<char> run : image.pages()) {
    if (syscall(SYS_mremap, childs_copy + image.offset_of(run), run.size(), run.size(),
                MREMAP_MAYMOVE | MREMAP_FIXED, run.data()) == -1) {
      std::abort();  // The variables are still the parent's, so nothing may write to them.
    }
  }
  drop_childs_copy();
  delete std::exchange(image.file, nullptr);
}

}  // namespace

void make_globals_sharable() {
  if (image.file != nullptr) return;
  // Before main, these come before the program's handlers in a child, and after them in a parent.
  [[maybe_unused]] static const int once =
      pthread_atfork(copy_for_child, drop_childs_copy, take_childs_copy);
  dl_iterate_phdr(find_pages, nullptr);
  Descriptor file = anonymous_file("anyshmem-globals", image.bytes());
  const Mapping<void> copy = map_file(file, image.bytes());
  for (const std::span<char> run : image.pages()) {
    const std::size_t offset = image.offset_of(run);
    copy_to_zeros(static_cast<char*>(copy.get()) + offset, run.data(), run.size());
    checked_mmap(run.data(), run.size(), kReadWrite, MAP_SHARED | MAP_FIXED, file.get(), offset);
  }
  image.file = new Descriptor(std::move(file));
}

Globals::Globals(const Mesh& mesh) : mesh_(mesh) {
  make_globals_sharable();
  const std::vector<std::size_t> sizes = mesh.gather(image.bytes());
  if (const auto other = std::ranges::adjacent_find(sizes, std::not_equal_to());
      other != sizes.end()) {
    const auto pe = other - sizes.begin();
    throw Refused("PEs ", pe, " and ", pe + 1, " run different programs");
  }
  for (const Descriptor& file : mesh.gather_descriptors(*image.file))
    windows_.push_back(map_file(file, image.bytes()));
}

void Globals::describe(Segment<kMaxNearPes>& segment) const {
  segment.base = address_of(image.start());
  for (int rank = 0; rank < mesh_.n_near(); ++rank) {
    segment.offsets[(mesh_.own_machine().first + rank) % kMaxNearPes] =
        rank == mesh_.near_rank() ? 0 : address_of(windows_[rank].get()) - segment.base;
  }
  // Releases the above to threads that are making calls meanwhile.
  __atomic_store_n(&segment.size, image.bytes(), __ATOMIC_RELEASE);
}

}  // namespace anyshmem
