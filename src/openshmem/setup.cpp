// OpenSHMEM's calls that start and stop the job, and its heap.
#include <rocshmem/rocshmem_SETUP.hpp>

#include "api.hpp"
#include "openshmem/define.hpp"
#include "runtime.hpp"

namespace anyshmem::openshmem {
namespace {

void describe_library(const Settings& settings) {
  if (settings.prints_version || settings.prints_settings) {
    print_line(
        concat(SHMEM_VENDOR_STRING ", OpenSHMEM ", SHMEM_MAJOR_VERSION, ".", SHMEM_MINOR_VERSION));
  }
  if (!settings.prints_settings) return;
  for (const Setting& setting : all_settings()) print_line(describe(setting));
}

int start(Call call, int* provided) {
  if (provided != nullptr) *provided = SHMEM_THREAD_MULTIPLE;
  init(call);
  guarded(call, [&] {
    try {
      running().memory().share_globals();
    } catch (const Refused& error) {
      running().warn(concat("global and static variables are not symmetric: ", error.what()));
    }
    if (my_pe() == 0) describe_library(Settings::from_environment());
  });
  return 0;
}

void get_version(int* major, int* minor) {
  *major = SHMEM_MAJOR_VERSION;
  *minor = SHMEM_MINOR_VERSION;
}

// The program loads and stores what it allocates, even if its PE has a GPU. Asking for nothing
// meets no other PE.
void* take(Call call, Allocation allocation) {
  require_init(call);
  allocation.on_host = true;
  return allocation.bytes == 0 ? nullptr : allocate(call, allocation);
}

void* resize(Call call, void* block, std::size_t bytes) {
  return block == nullptr ? take(call, {bytes}) : reallocate(call, block, bytes);
}

}  // namespace

ANYSHMEM_C_SETUP_CALLS

#pragma GCC visibility push(default)
extern "C" {

void pshmem_global_exit(int status) { global_exit({"shmem_global_exit"}, status); }
[[gnu::weak, gnu::alias("pshmem_global_exit")]] void shmem_global_exit(int status);

void anyshmem_prepare_globals() { guarded({"<shmem.h>"}, make_globals_sharable); }

void start_pes(int /*npes*/) {
  static pid_t started_in = 0;  // A forked child is no PE.
  if (is_running()) return;
  start({__func__}, nullptr);
  started_in = getpid();
  on_exit(
      [](int status, void* /*unused*/) {
        if (status == 0 && getpid() == started_in && is_running()) finalize({"exit"});
      },
      nullptr);
}

int _my_pe() { return my_pe(); }
int _num_pes() { return n_pes(); }

void* shmalloc(std::size_t size) { return take({__func__}, {size}); }
void* shmemalign(std::size_t alignment, std::size_t size) {
  return take({__func__}, aligned(alignment, size));
}
void* shrealloc(void* ptr, std::size_t size) { return resize({__func__}, ptr, size); }
void shfree(void* ptr) { resize({__func__}, ptr, 0); }

}  // extern "C"
#pragma GCC visibility pop

}  // namespace anyshmem::openshmem
