// HIP's graphs and modules on the CPU target. A graph is what one stream captured, and a module is
// a shared object, whose kernels are plain functions to be given to hipLaunchKernelGGL.
#pragma once

#include <dlfcn.h>

#include <anyshmem/shim/cpu_host.hpp>

namespace anyshmem::cpu {
struct Module;
}

using hipGraph_t = anyshmem::cpu::Graph*;
using hipGraphExec_t = std::shared_ptr<const anyshmem::cpu::Graph>*;
using hipModule_t = anyshmem::cpu::Module*;
using hipFunction_t = void*;

enum hipStreamCaptureMode {
  hipStreamCaptureModeGlobal,
  hipStreamCaptureModeThreadLocal,
  hipStreamCaptureModeRelaxed
};

inline namespace ANYSHMEM_TARGET {

inline hipError_t hipStreamBeginCapture(hipStream_t stream, hipStreamCaptureMode /*mode*/) {
  return anyshmem::cpu::begin_capture(stream) ? hipSuccess
                                              : anyshmem::cpu::remember(hipErrorIllegalState);
}
inline hipError_t hipStreamEndCapture(hipStream_t stream, hipGraph_t* graph) {
  *graph = anyshmem::cpu::end_capture(stream);
  return *graph != nullptr ? hipSuccess : anyshmem::cpu::remember(hipErrorIllegalState);
}
inline hipError_t hipGraphDestroy(hipGraph_t graph) {
  delete graph;
  return hipSuccess;
}

inline hipError_t hipGraphInstantiate(hipGraphExec_t* executable, hipGraph_t graph,
                                      void* /*error_node*/, char* /*log*/, size_t /*log_bytes*/) {
  *executable = new auto(std::make_shared<const anyshmem::cpu::Graph>(*graph));
  return hipSuccess;
}
inline hipError_t hipGraphLaunch(hipGraphExec_t executable, hipStream_t stream) {
  anyshmem::cpu::enqueue(stream, [graph = *executable] {
    for (const auto& work : *graph) work();
  });
  return hipSuccess;
}
inline hipError_t hipGraphExecDestroy(hipGraphExec_t executable) {
  delete executable;
  return hipSuccess;
}

inline hipError_t hipModuleLoad(hipModule_t* module, const char* path) {
  *module = static_cast<hipModule_t>(dlopen(path, RTLD_NOW));
  return *module != nullptr ? hipSuccess : anyshmem::cpu::remember(hipErrorFileNotFound);
}
inline hipError_t hipModuleGetFunction(hipFunction_t* function, hipModule_t module,
                                       const char* name) {
  *function = dlsym(module, name);
  return *function != nullptr ? hipSuccess : anyshmem::cpu::remember(hipErrorNotFound);
}
inline hipError_t hipModuleUnload(hipModule_t module) {
  hipDeviceSynchronize();
  return dlclose(module) == 0 ? hipSuccess : anyshmem::cpu::remember(hipErrorInvalidValue);
}

}  // namespace ANYSHMEM_TARGET
