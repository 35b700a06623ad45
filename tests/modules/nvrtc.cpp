// Compiles a kernel with NVRTC, which needs no GPU, and may then run it.
// Usage: nvrtc compile|run FLAG...
#include <hip/hip_runtime.h>
#include <nvrtc.h>

#include <cstdio>
#include <cstdlib>
#include <rocshmem/rocshmem.hpp>
#include <string>
#include <vector>

using namespace rocshmem;

namespace {

constexpr const char* kSource = R"(
#include <rocshmem/index_strategy.hpp>
#include <rocshmem/rocshmem.hpp>
using namespace rocshmem;

extern "C" __global__ void sum_of_neighbours(int* cells) {
  const int me = rocshmem_my_pe();
  if (Identity().local_thread_id() == 0) rocshmem_int_p(cells, me + 1, (me + 1) % rocshmem_n_pes());
  rocshmem_int_wait_until_any(cells, 1, nullptr, ROCSHMEM_CMP_NE, 0);
  rocshmem_ctx_int_sum_reduce_wg(ROCSHMEM_CTX_DEFAULT, ROCSHMEM_TEAM_WORLD, cells + 1, cells, 1);
})";

void require(bool condition, const char* what) {
  if (condition) return;
  std::fprintf(stderr, "failed: %s\n", what);
  std::exit(1);
}

std::string compile(std::vector<const char*> flags) {
  flags.insert(flags.end(), {"-std=c++17", "-default-device", "-arch=compute_75"});
  nvrtcProgram program{};
  require(nvrtcCreateProgram(&program, kSource, "module.cu", 0, nullptr, nullptr) == NVRTC_SUCCESS,
          "nvrtcCreateProgram");
  const nvrtcResult result =
      nvrtcCompileProgram(program, static_cast<int>(flags.size()), flags.data());
  std::size_t bytes = 0;
  nvrtcGetProgramLogSize(program, &bytes);
  std::string text(bytes, '\0');
  nvrtcGetProgramLog(program, text.data());
  require(result == NVRTC_SUCCESS && bytes <= 1, text.c_str());
  nvrtcGetPTXSize(program, &bytes);
  text.resize(bytes);
  nvrtcGetPTX(program, text.data());
  nvrtcDestroyProgram(&program);
  return text;
}

void run(const std::string& ptx) {
  rocshmem_init();
  hipModule_t module{};
  hipFunction_t kernel{};
  require(hipModuleLoadData(&module, ptx.c_str()) == hipSuccess &&
              hipModuleGetFunction(&kernel, module, "sum_of_neighbours") == hipSuccess,
          "loading");
  require(rocshmem_hipmodule_init(module) == ROCSHMEM_SUCCESS, "rocshmem_hipmodule_init");
  auto* cells = static_cast<int*>(rocshmem_calloc(2, sizeof(int)));
  void* argument = static_cast<void*>(&cells);
  require(hipModuleLaunchKernel(kernel, 1, 1, 1, 64, 1, 1, 0, nullptr, &argument, nullptr) ==
                  hipSuccess &&
              hipDeviceSynchronize() == hipSuccess,
          "running");
  const int pes = rocshmem_n_pes();
  require(rocshmem_int_g(cells + 1, rocshmem_my_pe()) == pes * (pes + 1) / 2, "the sum");
  rocshmem_finalize();
}

}  // namespace

int main(int argc, char** argv) {
  require(argc >= 2, "usage");
  const std::string ptx = compile({argv + 2, argv + argc});
  require(ptx.find(" anyshmem_view[") != std::string::npos, "the module has the view");
  if (std::string(argv[1]) == "run") run(ptx);
}
