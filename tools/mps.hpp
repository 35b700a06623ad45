// A private MPS daemon. Without MPS, the kernels of processes that share an NVIDIA GPU take turns.
#pragma once

#include <filesystem>
#include <memory>

#include "process.hpp"

namespace anyshmem::tool {

inline constexpr const char* kMpsControl = "nvidia-cuda-mps-control";

class MpsDaemon {
 public:
  // Null if the PEs have a GPU each, if the user has named a daemon, or if none can serve them. The
  // PEs then say for themselves whether they will be slow.
  static std::unique_ptr<MpsDaemon> start_if_needed(int n_pes, int nvidia_gpus);

  MpsDaemon();
  MpsDaemon(const MpsDaemon&) = delete;
  MpsDaemon& operator=(const MpsDaemon&) = delete;
  // Its clients should have gone.
  ~MpsDaemon();

  Environment client_environment() const;
  pid_t process_group() const { return daemon_; }

 private:
  bool wait_until_ready();
  bool has_exited();

  std::filesystem::path folder_;
  pid_t daemon_ = -1;
};

}  // namespace anyshmem::tool
