#include "kernel_files.hpp"

#include <algorithm>
#include <atomic>
#include <map>
#include <mutex>

#include "job.hpp"

namespace anyshmem {
namespace {

using library::Enrolment;

// A file's initialiser can run before its GPU symbols are registered, so a fill that fails is tried
// again at later host calls. One that keeps failing has no code for this GPU.
constexpr int kFillAttempts = 8;

struct File {
  Enrolment::Target target;
  Enrolment::Fill fill;
  int attempts_left;
};

struct Registry {
  std::mutex mutex;
  std::map<const Enrolment*, File> files;
  Gpu* gpu = nullptr;
  GpuView view{};
  std::atomic<bool> unfilled = false;
  std::atomic<Launcher*> cpu_launcher = nullptr;  // Its library is never unloaded.

  void fill_all() {
    for (auto& [owner, file] : files) file.attempts_left = kFillAttempts;
    fill_unfilled();
  }

  // Returns null, or why it could not.
  const char* try_fill(File& file) {
    const char* problem = nullptr;
    gpu->run_with([&](void* stream) { problem = file.fill(&view, stream); });
    if (problem == nullptr) file.attempts_left = 0;
    return problem;
  }

  void fill_unfilled() {
    if (gpu == nullptr) return;
    bool again = false;
    for (auto& [owner, file] : files) {
      if (file.fill == nullptr || file.attempts_left == 0) continue;
      if (const char* problem = try_fill(file); problem != nullptr && --file.attempts_left == 0) {
        print_line(
            concat(reporting_name(), ": one file's kernels cannot run on this GPU: ", problem));
      }
      again |= file.attempts_left != 0;
    }
    unfilled = again;
  }
};

// Never destroyed: files enrol and withdraw in any order with this file's own objects.
Registry& registry() {
  static auto* const instance = new Registry;
  return *instance;
}

void enrol(const Enrolment* owner, File file) noexcept {
  guarded({"loading kernels"}, [&] {
    const std::scoped_lock lock(registry().mutex);
    File& added = registry().files.emplace(owner, file).first->second;
    // This try does not count: the rest of its shared object may not have started yet.
    if (registry().gpu != nullptr && added.fill != nullptr &&
        registry().try_fill(added) != nullptr) {
      registry().unfilled = true;
    }
  });
}

}  // namespace

Enrolment::Enrolment(Target gpu, Fill fill) noexcept { enrol(this, {gpu, fill, kFillAttempts}); }

Enrolment::Enrolment(Launcher& cpu_target) noexcept {
  enrol(this, {cpu, nullptr, 0});
  registry().cpu_launcher = &cpu_target;
}

Enrolment::~Enrolment() {
  const std::scoped_lock lock(registry().mutex);
  registry().files.erase(this);
}

void library::fill_late_files() {
  if (!registry().unfilled) return;
  guarded({"loading kernels"}, [] {
    const std::scoped_lock lock(registry().mutex);
    registry().fill_unfilled();
  });
}

namespace kernel_files {

bool any_for(Enrolment::Target target) {
  const std::scoped_lock lock(registry().mutex);
  return std::ranges::any_of(registry().files,
                             [&](const auto& entry) { return entry.second.target == target; });
}

void publish(Gpu& gpu, const GpuView& view) {
  const std::scoped_lock lock(registry().mutex);
  registry().gpu = &gpu;
  registry().view = view;
  registry().fill_all();
}

void withdraw() {
  const std::scoped_lock lock(registry().mutex);
  registry().view = {};
  registry().fill_all();
  registry().gpu = nullptr;
  registry().unfilled = false;
}

Launcher* cpu_launcher() { return registry().cpu_launcher; }

}  // namespace kernel_files
}  // namespace anyshmem
