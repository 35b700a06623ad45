// What a language binding needs beyond the public calls.
#pragma once

#include <anyshmem/compiler.hpp>
#include <anyshmem/request.hpp>
#include <memory>
#include <optional>
#include <string>

namespace anyshmem::embedding {

// Any thread may call these, on slow paths only. A std::exception from one reaches the caller of
// the public function, unless the library has begun what it cannot undo; then the job ends.
struct Hooks {
  // Before the job ends for a bad argument. The call has had no effect.
  void (*on_misuse)(Call call, const std::string& problem) = [](Call, const std::string&) {};
  // Again and again while the host waits.
  void (*on_idle)() = [] {};
};

// Set before init.
ANYSHMEM_API extern Hooks hooks;

// The rest need init.

struct Device {
  bool is_amd;
  int ordinal;
  bool has_heap;  // rocshmem_malloc gives its memory.
};

// An emulated GPU is none.
ANYSHMEM_API std::optional<Device> device();

// Returns once every stream of the PE is idle.
ANYSHMEM_API void wait_for_device(Call call);

// rocshmem_hipmodule_init, complete on return and independent of the program's streams.
ANYSHMEM_API int init_module_now(Call call, void* module);

// Keeps the heaps mapped past finalize. Letting go is not collective, but may wait for the GPU.
ANYSHMEM_API std::shared_ptr<void> hold_heaps();

}  // namespace anyshmem::embedding
