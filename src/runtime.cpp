#include "runtime.hpp"

#include <rocshmem/rocshmem_config.h>
#include <sched.h>

#include <anyshmem/barrier.hpp>
#include <cstring>

#include "kernel_files.hpp"

namespace anyshmem {
namespace {

using library::Enrolment;

// A bad setting is reported once the PEs have met, so that the job prints one line.
Timeout bootstrap_timeout(const Member& member) {
  const Timeout by_default = member.has_launcher ? Timeout() : std::chrono::minutes(2);
  try {
    const Timeout chosen = Settings::from_environment().bootstrap_timeout;
    return chosen ? chosen : by_default;
  } catch (const Error&) {
    return by_default;
  }
}

std::unique_ptr<Gpu> open_for_kernels(const Vendor* vendor, const char* name, int pe) {
  if (vendor == nullptr) {
    throw Error("the program has ", name, " kernels, but AnySHMEM was built without ", name);
  }
  try {
    return vendor->open(pe);
  } catch (const Error& error) {
    throw Error("the program has ", name, " kernels, but no GPU can be used: ", error.what());
  }
}

std::unique_ptr<Gpu> choose_gpu(const Settings& settings, int pe) {
  if (kernel_files::any_for(Enrolment::cuda)) return open_for_kernels(cuda_vendor(), "CUDA", pe);
  if (kernel_files::any_for(Enrolment::hip)) return open_for_kernels(hip_vendor(), "HIP", pe);
  if (!kernel_files::any_for(Enrolment::cpu)) {
    for (const Vendor* vendor : {cuda_vendor(), hip_vendor()}) {
      if (vendor != nullptr && vendor->is_in_use()) return vendor->open(pe);
    }
  }
  return settings.emulate_gpu ? open_emulated_gpu() : nullptr;
}

void require_same(const Mesh& mesh, bool mine, const char* what) {
  const std::vector<char> all = mesh.gather<char>(mine ? 1 : 0);
  const auto with = std::ranges::find(all, 1);
  const auto without = std::ranges::find(all, 0);
  if (with != all.end() && without != all.end()) {
    throw Error("PE ", with - all.begin(), " has ", what, ", but PE ", without - all.begin(),
                " does not");
  }
}

bool more_pes_than_cores(const Mesh& mesh) {
  cpu_set_t mine{};
  sched_getaffinity(0, sizeof mine,
                    &mine);  // Leaves it empty if there are more cores than it holds.
  int rivals = 0;
  cpu_set_t shared_pool = mine;
  for (const cpu_set_t& theirs : mesh.gather(mine)) {
    cpu_set_t common;
    CPU_AND(&common, &mine, &theirs);
    if (CPU_COUNT(&common) == 0) continue;
    ++rivals;
    CPU_OR(&shared_pool, &shared_pool, &theirs);
  }
  return rivals > CPU_COUNT(&shared_pool);
}

}  // namespace

Runtime::Runtime(Call call, const Member& member)
    : mesh_(member, bootstrap_timeout(member)), job_(mesh_) {
  guarded(call, [&] { start(call); });
}

void Runtime::start(Call call) {
  settings_ = Settings::from_environment();
  gpu_ = choose_gpu(settings_, mesh_.my_pe());
  require_same(mesh_, gpu_ != nullptr, "a GPU");
  if (gpu_) {
    if (mesh_.n_pes() > kMaxGpuPes) {
      throw Error("a job with GPUs has at most ", kMaxGpuPes, " PEs, not ", mesh_.n_pes());
    }
    gpu_sharers_ = gpu_->meet_peers(mesh_);
    if (const auto warning = gpu_->warning()) warn(*warning);
    gpu_path_ = std::make_unique<GpuPath>(*gpu_);
  }
  make_mailbox();
  service_ = std::make_unique<Service>(mesh_, job_, *static_cast<Mailbox*>(mailbox_.get()),
                                       gpu_ != nullptr);
  crowded_ = more_pes_than_cores(mesh_);
  statistics_ = std::make_unique<Statistics>(gpu_.get());
  make_memory();
  publish_views();
  sync(call, Thread{}, Team(world()));

  if (settings_.verbosity >= Verbosity::info) {
    print_line(concat(ROCSHMEM_VENDOR_STRING ": PE ", mesh_.my_pe(), " of ", mesh_.n_pes(), " has ",
                      gpu_ ? gpu_->name() : "no GPU", " and its heap in ",
                      memory_->default_heap() == kGpuHeap ? "GPU" : "host", " memory"));
  }
}

void Runtime::make_mailbox() {
  if (!gpu_) {
    mailbox_ = std::make_shared<Mailbox>();
    return;
  }
  mailbox_ = gpu_->allocate_pinned(sizeof(Mailbox));
  std::memset(mailbox_.get(), 0, sizeof(Mailbox));
  queue_turns_ = gpu_->allocate(sizeof(QueueTurns));
  gpu_->enqueue_clear(queue_turns_.get(), sizeof(QueueTurns));
  gpu_->wait_for_stream();
}

void Runtime::make_memory() {
  // Kernels for the CPU cannot use the memory of a real GPU beside them.
  const bool gpu_heap = gpu_ && !settings_.host_heap &&
                        (gpu_->cpu_maps_heap() || !kernel_files::any_for(Enrolment::cpu));
  require_same(mesh_, gpu_heap, "its heap in GPU memory");
  const unsigned slots = std::ranges::max(mesh_.gather(std::max(settings_.teams, kDefaultTeams)));
  memory_ = std::make_unique<Memory>(mesh_, settings_, gpu_.get(), gpu_heap, slots);
  teams_ = std::make_unique<Teams>(memory_->team_board(), slots, settings_.teams,
                                   [this](unsigned slot) { memory_->clear_kernel_slot(slot); });
}

template <int MaxPes>
void Runtime::describe(BasicView<MaxPes>& view, Counter* kernel_counters) {
  view.my_pe = mesh_.my_pe();
  view.n_pes = mesh_.n_pes();
  view.has_gpu = gpu_ != nullptr;
  view.crowded = crowded_;
  view.gpu_sharers = gpu_sharers_;
  view.live_teams = teams_->live();
  view.host_counters = statistics_->of_host();
  view.kernel_counters = kernel_counters;
  view.mailbox = static_cast<Mailbox*>(mailbox_.get());
  view.queue_turns = static_cast<QueueTurns*>(queue_turns_.get());
  memory_->describe(view);
}

void Runtime::publish_views() {
  describe(library::view, statistics_->of_cpu_kernels());
  module_image_ =
      gpu_ ? gpu_->allocate_pinned(sizeof(ModuleImage)) : std::make_shared<ModuleImage>();
  GpuView& view = (new (module_image_.get()) ModuleImage{})->view;
  if (!gpu_) return;
  describe(view, statistics_->of_gpu_kernels());
  if (Launcher* launcher = gpu_->launcher()) {
    gpu_->enqueue_with([&](void* stream) {
      fill_module(*launcher, gpu_->own_module(), stream, module_image(), false);
    });
    gpu_->wait_for_stream();
  }
  kernel_files::publish(*gpu_, view);
}

void Runtime::finalize(Call call) {
  // No kernel may be left running on a heap that is about to go.
  for (Launcher* launcher : {kernel_files::cpu_launcher(), gpu_ ? gpu_->launcher() : nullptr}) {
    if (launcher != nullptr) launcher->wait_for_device();
  }
  memory_->meet(call, {.kind = Intent::finalize});
  job_.mark_finalized();
  service_.reset();
  kernel_files::withdraw();
  library::view = {};
}

Launcher* Runtime::launcher_for(StreamHandle stream) {
  if (!stream.is_cpu_target && gpu_ && gpu_->launcher() != nullptr) return gpu_->launcher();
  Launcher* launcher = kernel_files::cpu_launcher();
  if (launcher == nullptr && stream.stream != nullptr) {
    throw Error(
        "the stream is not null, but this PE had no GPU at rocshmem_init; choose the device first");
  }
  return launcher;
}

void Runtime::warn(std::string_view message) const {
  if (mesh_.my_pe() == 0 && settings_.verbosity >= Verbosity::warnings) print_line(message);
}

}  // namespace anyshmem
