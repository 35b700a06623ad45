#include "runtime.hpp"

#include <rocshmem/rocshmem_config.h>
#include <sched.h>

#include <cstring>
#include <set>

#include "kernel_files.hpp"
#include "ledger.hpp"
#include "trace.hpp"

namespace anyshmem {
namespace {

using library::Enrolment;

// For what a PE that exits without finalize has yet to send.
constexpr std::chrono::seconds kTimeToLeave(5);

std::unique_ptr<Gpu> open_for_kernels(const Vendor* vendor, const char* name, int local_rank) {
  if (vendor == nullptr) {
    throw Error("the program has ", name, " kernels, but AnySHMEM was built without ", name);
  }
  try {
    return vendor->open(local_rank);
  } catch (const Error& error) {
    throw Error("the program has ", name, " kernels, but no GPU can be used: ", error.what());
  }
}

std::unique_ptr<Gpu> choose_gpu(const Settings& settings, int local_rank) {
  if (kernel_files::any_for(Enrolment::cuda))
    return open_for_kernels(cuda_vendor(), "CUDA", local_rank);
  if (kernel_files::any_for(Enrolment::hip))
    return open_for_kernels(hip_vendor(), "HIP", local_rank);
  if (!kernel_files::any_for(Enrolment::cpu)) {
    for (const Vendor* vendor : {cuda_vendor(), hip_vendor()}) {
      if (vendor != nullptr && vendor->is_in_use()) return vendor->open(local_rank);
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
  const std::vector<cpu_set_t> all = mesh.gather(mine);
  for (const int pe : mesh.neighbours()) {
    const cpu_set_t& theirs = all[pe];
    cpu_set_t common;
    CPU_AND(&common, &mine, &theirs);
    if (CPU_COUNT(&common) == 0) continue;
    ++rivals;
    CPU_OR(&shared_pool, &shared_pool, &theirs);
  }
  return rivals > CPU_COUNT(&shared_pool);
}

}  // namespace

Runtime::Runtime(Call call, const Member& member) : mesh_(member), job_(mesh_) {
  guarded(call, [&] { start(); });
}

void Runtime::start() {
  settings_ = Settings::from_environment();
  const std::vector<int>& neighbours = mesh_.neighbours();
  gpu_ = choose_gpu(settings_, static_cast<int>(std::ranges::find(neighbours, mesh_.my_pe()) -
                                                neighbours.begin()));
  require_same(mesh_, gpu_ != nullptr, "a GPU");
  check_layout();
  if (gpu_) {
    gpu_sharers_ = gpu_->meet_peers(mesh_);
    if (const auto warning = gpu_->warning()) warn(*warning);
  }
  make_mailbox();
  if (gpu_) make_gpu_paths();
  start_service();
  crowded_ = more_pes_than_cores(mesh_);
  statistics_ = std::make_unique<Statistics>(gpu_.get());
  make_memory();
  if (settings_.reorder_seed)
    postponer_ = std::make_unique<Postponer>(*settings_.reorder_seed, mesh_.my_pe());
  trace::start(mesh_, settings_.trace_file);
  publish_views();
  mesh_.barrier();  // No PE is asked for anything before it has its view.
  service_->start_watchdog();

  if (settings_.verbosity >= Verbosity::info) {
    print_line(concat(ROCSHMEM_VENDOR_STRING ": PE ", mesh_.my_pe(), " of ", mesh_.n_pes(), " has ",
                      gpu_ ? gpu_->name() : "no GPU", " and its heap in ",
                      memory_->default_heap() == kGpuHeap ? "GPU" : "host", " memory",
                      mesh_.has_network()
                          ? concat("; ", mesh_.n_pes() - mesh_.n_near(), " PEs need the network",
                                   service_->link_uses_gpu() ? ", and UCX reaches GPU memory" : "")
                          : ""));
  }
}

void Runtime::check_layout() const {
  if (gpu_ && mesh_.n_near() > kMaxNearGpuPes) {
    throw Error("a machine has at most ", kMaxNearGpuPes, " PEs with GPUs, not ", mesh_.n_near());
  }
  if (mesh_.has_network() && gpu_ && gpu_->launcher() != nullptr &&
      kernel_files::any_for(Enrolment::cpu)) {
    throw Error("a program with kernels for both a GPU and the CPU target cannot use the network");
  }
  if (settings_.reorder_seed && (gpu_ || mesh_.has_network())) {
    throw Error(
        "ROCSHMEM_REORDER is for the host and the CPU target on one machine, but this job has ",
        gpu_ ? "a GPU" : "a network");
  }
  const std::vector<Machine>& machines = mesh_.machines();
  if (settings_.forbids_network && mesh_.has_network()) {
    throw Error("ROCSHMEM_BACKEND is ipc, but ", mesh_.name_of(0), " needs the network to reach ",
                mesh_.name_of(machines[1].first));
  }
  std::set<std::uint64_t> left_behind;
  for (std::size_t i = 1; i < machines.size(); ++i) {
    if (machines[i].identity == machines[i - 1].identity) continue;
    left_behind.insert(machines[i - 1].identity);
    if (left_behind.contains(machines[i].identity)) {
      return warn(concat(mesh_.name_of(machines[i].first),
                         " needs the network to reach earlier PEs of its own machine; "
                         "give each machine consecutive ranks"));
    }
  }
}

void Runtime::start_service() {
  std::unique_ptr<Network> network;
  if (mesh_.has_network()) {
    const BlockedSignals blocked;  // UCX starts a thread.
    network = std::make_unique<Network>(mesh_, staging_.get(), settings_.network_timeout);
  }
  watchdog_ = std::make_unique<Watchdog>(mesh_, job_, settings_, *mailbox_, gpu_.get());
  service_ = std::make_unique<Service>(job_, *watchdog_, *mailbox_, gpu_.get(), std::move(network));
}

void Runtime::make_mailbox() {
  mailbox_ = std::static_pointer_cast<Mailbox>(gpu_ ? gpu_->allocate_pinned(sizeof(Mailbox))
                                                    : private_pages(sizeof(Mailbox)));
  queue_turns_ = std::static_pointer_cast<QueueTurns>(gpu_ ? gpu_->allocate(sizeof(QueueTurns))
                                                           : private_pages(sizeof(QueueTurns)));
  if (!gpu_) return;
  std::memset(static_cast<void*>(mailbox_.get()), 0, sizeof(Mailbox));
  gpu_->enqueue_clear(queue_turns_.get(), sizeof(QueueTurns));
  gpu_->wait_for_stream();
}

void Runtime::make_gpu_paths() {
  ring_ = std::make_unique<RingWriter>(mailbox_->ring, &queue_turns_->ring_lock);
  gpu_path_ = std::make_unique<GpuPath>(*gpu_, *ring_);
  if (!mesh_.has_network()) return;
  staging_ = std::make_unique<Staging>(
      *gpu_, *ring_, settings_.network_timeout, [this](const void* address) {
        return !needs_gpu(address) &&
               (gpu_->launcher() == nullptr || !gpu_->launcher()->reaches(address));
      });
}

void Runtime::make_memory() {
  // Kernels for the CPU cannot use the memory of a real GPU beside them.
  const bool gpu_heap = gpu_ && !settings_.host_heap &&
                        (gpu_->cpu_maps_heap() || !kernel_files::any_for(Enrolment::cpu));
  require_same(mesh_, gpu_heap, "its heap in GPU memory");
  const unsigned slots = std::ranges::max(mesh_.gather(std::max(settings_.teams, kDefaultTeams)));
  memory_ = std::make_unique<Memory>(mesh_, settings_, gpu_.get(), gpu_heap, slots);
  teams_ = std::make_unique<Teams>(memory_->team_board(), slots, settings_.teams,
                                   [this](unsigned slot) { memory_->clear_team_slot(slot); });
}

template <int MaxPes>
void Runtime::describe(BasicView<MaxPes>& view, Counter* kernel_counters) {
  view.my_pe = mesh_.my_pe();
  view.n_pes = mesh_.n_pes();
  view.first_near = mesh_.own_machine().first;
  view.n_near = mesh_.n_near();
  view.is_checked = settings_.is_checked;
  view.reorders = postponer_ != nullptr;
  view.traces = !settings_.trace_file.empty();
  view.n_usual = view.is_checked || view.reorders || view.traces ? 0 : view.n_near;
  view.nanoseconds_per_tick = gpu_ ? gpu_->nanoseconds_per_tick() : 1;
  view.has_network = mesh_.has_network();
  view.shared_team =
      Handle::make(kSharedSlot, {view.first_near, 1, view.n_near}, mesh_.near_rank()).bits;
  view.is_plain = view.n_usual != 0 && !view.has_network && !gpu_;
  view.has_gpu = gpu_ != nullptr;
  view.crowded = crowded_;
  view.gpu_sharers = gpu_sharers_;
  view.live_teams = teams_->live();
  view.host_counters = statistics_->of_host();
  view.kernel_counters = kernel_counters;
  view.mailbox = mailbox_.get();
  view.queue_turns = queue_turns_.get();
  memory_->describe(view);
}

void Runtime::publish_views() {
  describe(library::view, statistics_->of_cpu_kernels());
  library::view.kernels_on_gpu = gpu_ && gpu_->launcher() == nullptr;
  module_image_ =
      gpu_ ? gpu_->allocate_pinned(sizeof(ModuleImage)) : std::make_shared<ModuleImage>();
  GpuView& view = (new (module_image_.get()) ModuleImage{})->view;
  if (!gpu_) return;
  describe(view, statistics_->of_gpu_kernels());
  view.kernels_on_gpu = true;
  if (Launcher* launcher = gpu_->launcher()) {
    gpu_->run_with(
        [&](void* stream) { fill_own_module(*launcher, gpu_->own_module(), stream, view); });
  }
  kernel_files::publish(*gpu_, view);
}

void Runtime::finalize(Call call) {
  {
    const TraceSpan span(call);
    // No kernel may be left running on a heap that is about to go.
    kernel_files::wait_for_kernels(gpu_.get());
    teams_->close_ledgers(call);
    meet(call, world(), {Intent::finalize});
  }
  trace::stop();
  postponer_.reset();
  if (mesh_.has_network()) service_->drain();
  job_.mark_finalized();
  if (mesh_.has_network()) {
    mesh_.barrier();  // No PE is waiting for this one's replies.
    service_->with_network([](Network& network) { network.link().wind_down(); });
    service_->drain(Service::Clock::now() + kTimeToLeave);  // UCX may never say that a PE is gone.
    mesh_.barrier();
  }
  service_.reset();
  runners_.reset();
  watchdog_.reset();
  staging_.reset();
  if (gpu_ && gpu_->launcher() != nullptr)
    gpu_->launcher()->wait_for_device();  // The library's own.
  kernel_files::withdraw();
  library::view = {};
}

void Runtime::leave() {
  if (getpid() != process_) return;
  if (postponer_) postponer_->quiet(kEveryContext);
  trace::flush(trace::Patience::full);
  if (!mesh_.has_network()) return;
  guarded({"exit"}, [&] { service_->drain(Service::Clock::now() + kTimeToLeave); });
  job_.say_goodbye();
  service_->fall_silent();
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
  if (mesh_.my_pe() == 0) anyshmem::warn(message);
}

}  // namespace anyshmem
