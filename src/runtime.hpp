// Everything that exists between init and finalize.
#pragma once

#include <anyshmem/view.hpp>
#include <memory>

#include "bootstrap/mesh.hpp"
#include "gpu/gpu_path.hpp"
#include "heap/local_buffers.hpp"
#include "job.hpp"
#include "memory.hpp"
#include "modules.hpp"
#include "net/runners.hpp"
#include "postponer.hpp"
#include "service.hpp"
#include "settings.hpp"
#include "statistics.hpp"
#include "teams.hpp"

namespace anyshmem {

class Runtime {
 public:
  // Collective. Once the PEs have met, a failure ends the job rather than throwing.
  Runtime(Call call, const Member& member);

  // Collective. Only the destructor may follow.
  void finalize(Call call);

  // For a process that is exiting without finalize.
  void leave();

  const Mesh& mesh() const { return mesh_; }
  Service& service() { return *service_; }
  Runners& runners() { return *runners_; }
  // Only under ROCSHMEM_REORDER.
  Postponer& postponer() { return *postponer_; }
  Memory& memory() { return *memory_; }
  Teams& teams() { return *teams_; }
  LocalBuffers& local_buffers() { return local_buffers_; }
  Statistics& statistics() { return *statistics_; }
  const ModuleImage& module_image() const {
    return *static_cast<ModuleImage*>(module_image_.get());
  }

  // These are null for a PE without a GPU, and the last without a network too.
  Gpu* gpu() { return gpu_.get(); }
  const std::shared_ptr<Gpu>& shared_gpu() const { return gpu_; }
  GpuPath* gpu_path() { return gpu_path_.get(); }
  Staging* staging() { return staging_.get(); }
  bool needs_gpu(const void* address) const { return memory_->needs_gpu(address); }

  // Whose stream that is. Null for a PE that has no kernels, which takes only the null stream.
  Launcher* launcher_for(StreamHandle stream);

  // For what every PE has just learnt, so one of them says it.
  void warn(std::string_view message) const;

 private:
  void start();
  void check_layout() const;
  void start_service();
  void make_mailbox();
  void make_gpu_paths();
  void make_memory();
  void publish_views();
  template <int MaxPes>
  void describe(BasicView<MaxPes>& view, Counter* kernel_counters);

  // Later members use earlier ones.
  Mesh mesh_;
  Job job_;
  Settings settings_;
  std::shared_ptr<Gpu> gpu_;
  std::shared_ptr<Mailbox> mailbox_;
  std::shared_ptr<QueueTurns> queue_turns_;
  std::unique_ptr<RingWriter> ring_;
  std::unique_ptr<GpuPath> gpu_path_;
  std::unique_ptr<Staging> staging_;
  Gpu::Buffer module_image_;
  std::unique_ptr<Statistics> statistics_;
  std::unique_ptr<Watchdog> watchdog_;
  std::unique_ptr<Runners> runners_ = std::make_unique<Runners>();
  std::unique_ptr<Service> service_;
  std::unique_ptr<Memory> memory_;
  std::unique_ptr<Teams> teams_;
  std::unique_ptr<Postponer> postponer_;
  LocalBuffers local_buffers_;

  pid_t process_ = getpid();
  bool crowded_ = false;
  int gpu_sharers_ = 1;
};

// For a public call. Ends the job if init has not run, and sees to files loaded since.
Runtime& runtime(const Call& call);
// For what only follows init. The library's own threads and its waits must not load anything.
Runtime& running();

}  // namespace anyshmem
