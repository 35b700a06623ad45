// Kernels in modules that are loaded at run time, from beside this program.
#include <filesystem>

#include "stream.hpp"

namespace functional {
namespace {

class Ring {
 public:
  Ring(const Run& run, const std::string& name)
      : rounds_(run.pes + 1),
        words_(generate<int>(rounds_ + 1, [&](int i) { return i == 0 ? input(run.me, 0) : 0; })) {
    const auto path = std::filesystem::read_symlink("/proc/self/exe")
                          .replace_filename(name + "_" FUNCTIONAL_FLAVOUR ".module");
    if (!std::filesystem::exists(path))
      throw Refusal(path.string() + " is missing", Refusal::kSkipped);
    check(hipModuleLoad(&module_, path.c_str()));
    check(hipModuleGetFunction(&kernel_, module_, "pass_round_ring"));
    finish_everywhere();
  }
  Ring(const Ring&) = delete;
  Ring& operator=(const Ring&) = delete;
  ~Ring() { check(hipModuleUnload(module_)); }

  void init_and_launch(hipStream_t stream) const {
    REQUIRE_SUCCESS(rocshmem_hipmodule_init(module_, stream));
    int* words = words_.get();
    int rounds = rounds_;
    int* sum = sum_.get();
#ifdef ANYSHMEM_CPU_KERNELS
    const auto kernel = reinterpret_cast<void (*)(int*, int, int*)>(kernel_);
    hipLaunchKernelGGL(kernel, 1, 1, 0, stream, words, rounds, sum);
#else
    void* arguments[] = {&words, &rounds, &sum};
    check(hipModuleLaunchKernel(kernel_, 1, 1, 1, 1, 1, 1, 0, stream, arguments, nullptr));
#endif
  }

  void expect_launches(Run& run, int launches) const {
    finish_everywhere();
    // The value that started `places` PEs before this one.
    const auto from = [&](int places) {
      return input((run.me + places * (run.pes - 1)) % run.pes, 0);
    };
    int sum = 0;
    for (int round = 1; round <= rounds_; ++round) sum += launches * from(round + 1);
    run.expect("values", words_, generate<int>(launches == 0 ? 1 : words_.size(), from));
    run.expect("sum", sum_, {sum});
    finish_everywhere();
  }

 private:
  int rounds_;
  Buffer<int> words_;
  Buffer<int> sum_{1};
  hipModule_t module_{};
  hipFunction_t kernel_{};
};

// Capturing runs nothing, and each replay runs everything.
void init_in_graph(Run& run) {
  const Ring ring(run, "functional_ring");
  const Stream stream;
  hipGraph_t graph{};
  hipGraphExec_t replay{};
  check(hipStreamBeginCapture(stream.get(), hipStreamCaptureModeGlobal));
  ring.init_and_launch(stream.get());
  check(hipStreamEndCapture(stream.get(), &graph));
  check(hipGraphInstantiate(&replay, graph, nullptr, nullptr, 0));
  ring.expect_launches(run, 0);
  for (int launches = 1; launches <= 2; ++launches) {
    check(hipGraphLaunch(replay, stream.get()));
    ring.expect_launches(run, launches);
  }
  check(hipGraphExecDestroy(replay));
  check(hipGraphDestroy(graph));
}

void bitcode(Run& run) {
  const Ring ring(run, "functional_c_ring");
  const Stream stream;
  ring.init_and_launch(stream.get());
  ring.expect_launches(run, 1);
}

}  // namespace

Family modules() {
  return {{89, "HipModuleInit", "HIP Module Init Test", kAnyPes, init_in_graph},
          {93, "DeviceBitcode", "Device Bitcode Test", kAnyPes, bitcode}};
}

}  // namespace functional
