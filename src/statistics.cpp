#include "statistics.hpp"

#include <atomic>
#include <cstdio>

#include "job.hpp"

namespace anyshmem {
namespace {

constexpr std::array kNames{"put",   "get",     "atomic",     "wait",  "fence",
                            "quiet", "barrier", "collective", "stream"};
static_assert(kNames.size() == Counter::kKinds);

// Other threads may be counting.
Counter read(Counter& counter) {
  return {std::atomic_ref(counter.calls), std::atomic_ref(counter.bytes)};
}

std::string line(const char* where, int kind, Counter counter) {
  if (counter.calls == 0) return "";
  return concat(reporting_name(), " ", where, " ", kNames[kind], ": ", counter.calls, " calls, ",
                counter.bytes, " bytes\n");
}

}  // namespace

Statistics::Statistics(Gpu* gpu) : gpu_(gpu) {
  if (gpu_ != nullptr) gpu_kernels_ = gpu_->allocate(sizeof(Counters));
  reset();
}

void Statistics::print() {
  Counters on_gpu{};
  if (gpu_ != nullptr) {
    gpu_->enqueue_copy(on_gpu.data(), gpu_kernels_.get(), sizeof on_gpu);
    gpu_->wait_for_stream();
  }
  std::string text;
  for (int kind = 0; kind < Counter::kKinds; ++kind) {
    const Counter on_cpu = read(cpu_kernels_[kind]);
    text += line("host", kind, read(host_[kind]));
    text += line("kernel", kind,
                 {on_cpu.calls + on_gpu[kind].calls, on_cpu.bytes + on_gpu[kind].bytes});
  }
  if (text.empty()) {
    text = concat(reporting_name(),
                  " has counted no calls; only files compiled with ROCSHMEM_PROFILE count\n");
  }
  std::fputs(text.c_str(), stdout);
  std::fflush(stdout);
}

void Statistics::reset() {
  for (Counters* counters : {&host_, &cpu_kernels_}) {
    for (Counter& counter : *counters) {
      std::atomic_ref(counter.calls) = 0;
      std::atomic_ref(counter.bytes) = 0;
    }
  }
  if (gpu_ == nullptr) return;
  gpu_->enqueue_clear(gpu_kernels_.get(), sizeof(Counters));
  gpu_->wait_for_stream();
}

}  // namespace anyshmem
