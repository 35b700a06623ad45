// The library's kernel on the CPU target.
#include <dlfcn.h>
#include <link.h>

#include <cstring>

#include "launcher.hpp"
#include "stream_kernel.hpp"

namespace anyshmem::cpu {
namespace {

class CpuLauncher final : public Launcher {
 public:
  // Small, since lanes take turns; but with two waves and several blocks, as on a GPU.
  Shape shape() const override { return {2 * target::kWaveSize, 1, 4, 4 << 10}; }

  void launch(void* stream, const StreamWork& work, unsigned blocks, unsigned threads) override {
#define ANYSHMEM_BODY(name, body) body,
    static constexpr void (*kBodies[])(const StreamWork&) = {
        ANYSHMEM_STREAM_KERNELS(ANYSHMEM_BODY)};
    anyshmem_launch(kBodies[StreamKernel::of(work)], blocks, threads, 0,
                    static_cast<Stream*>(stream), work);
  }

  void copy(void* stream, void* to, const void* from, std::size_t bytes) override {
    enqueue(static_cast<Stream*>(stream), [=] { std::memcpy(to, from, bytes); });
  }

  void call_back(void* stream, void (*function)(void*), void* data) override {
    enqueue(static_cast<Stream*>(stream), [=] { function(data); });
  }

  bool reaches(const void* /*address*/) const override { return true; }

  // A stream's work ends before its address is free.
  std::optional<std::uint64_t> identify(void* stream) const override {
    if (is_capturing(static_cast<Stream*>(stream))) return std::nullopt;
    return address_of(stream) / alignof(std::max_align_t);
  }

  void* thread_stream() const override { return nullptr; }

  std::optional<Global> find_global(void* module, const char* name) const override {
    void* address = dlsym(module, name);
    Dl_info info{};
    void* symbol = nullptr;
    if (address == nullptr || dladdr1(address, &info, &symbol, RTLD_DL_SYMENT) == 0 ||
        symbol == nullptr)
      return std::nullopt;
    return Global{address, static_cast<const ElfW(Sym)*>(symbol)->st_size};
  }

  void wait_for_device() override { synchronize_all(); }
};

}  // namespace

// Never destroyed: the program's own destructors may finalize.
Launcher& launcher() {
  static auto* const instance = new CpuLauncher;
  return *instance;
}

}  // namespace anyshmem::cpu
