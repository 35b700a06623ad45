#include "kernel_files.hpp"

#include <algorithm>
#include <atomic>
#include <map>
#include <mutex>

#include "gpu/advice.hpp"
#include "job.hpp"

namespace anyshmem {
namespace {

using library::Enrolment;

// A file's initialiser can run before its GPU symbols are registered, so a fill that fails is tried
// again at later host calls, unless its error says that the file has no code for this GPU.
constexpr int kFillAttempts = 8;

struct File {
  Enrolment::Target target;
  Enrolment::Fill fill;
  int attempts_left;
  bool cannot_run = false;
};

// The files that were given up on together.
struct Losses {
  std::size_t count = 0;
  const char* problem = nullptr;
};

struct Registry {
  std::mutex mutex;
  std::map<const Enrolment*, File> files;
  Gpu* gpu = nullptr;
  GpuView view{};
  std::atomic<bool> unfilled = false;
  std::atomic<Launcher*> cpu_launcher = nullptr;  // Its library is never unloaded.

  Losses fill_all() {
    for (auto& [owner, file] : files) file.attempts_left = file.cannot_run ? 0 : kFillAttempts;
    return fill_unfilled();
  }

  Losses fill_unfilled() {
    Losses losses;
    for (auto& [owner, file] : files) try_fill(file, losses);
    unfilled =
        std::ranges::any_of(files, [&](const auto& entry) { return awaits_fill(entry.second); });
    return losses;
  }

  bool awaits_fill(const File& file) const {
    return gpu != nullptr && file.fill != nullptr && file.attempts_left != 0;
  }

  void try_fill(File& file, Losses& losses) {
    if (!awaits_fill(file)) return;
    const char* problem = nullptr;
    gpu->run_with([&](void* stream) { problem = file.fill(&view, stream); });
    file.attempts_left = problem == nullptr || means_no_code(problem) ? 0 : file.attempts_left - 1;
    file.cannot_run = problem != nullptr && file.attempts_left == 0;
    if (file.cannot_run) losses = {losses.count + 1, problem};
  }

  std::string explain(const Losses& losses) const {
    return concat(" kernels cannot run on this GPU: ", losses.problem,
                  advise_on_program_code(*gpu));
  }

  void report(const Losses& losses) const {
    if (losses.count == 0) return;
    print_line(concat(reporting_name(), ": ",
                      losses.count == 1 ? "one file's" : concat(losses.count, " files'"),
                      explain(losses)));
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
    // This try is extra: the rest of its shared object may not have started.
    ++added.attempts_left;
    Losses losses;
    registry().try_fill(added, losses);
    registry().report(losses);
    if (registry().awaits_fill(added)) registry().unfilled = true;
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
    registry().report(registry().fill_unfilled());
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
  // An earlier init may have had another GPU.
  for (auto& [owner, file] : registry().files) file.cannot_run = false;
  const Losses losses = registry().fill_all();
  if (losses.count != 0 && losses.count == registry().files.size())
    throw Error("the program's", registry().explain(losses));
  registry().report(losses);
}

void withdraw() {
  const std::scoped_lock lock(registry().mutex);
  registry().view = {};
  registry().fill_all();
  registry().gpu = nullptr;
  registry().unfilled = false;
}

void wait_for_kernels(Gpu* gpu) {
  for (Launcher* launcher : {cpu_launcher(), gpu != nullptr ? gpu->launcher() : nullptr}) {
    if (launcher != nullptr) launcher->wait_for_device();
  }
}

Launcher* cpu_launcher() { return registry().cpu_launcher; }

}  // namespace kernel_files
}  // namespace anyshmem
