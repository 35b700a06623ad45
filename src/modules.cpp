#include "modules.hpp"

#include <vector>

#include "runtime.hpp"

namespace anyshmem {
namespace {

constexpr const char* view_name = "anyshmem_view";

struct Variable {
  const char* name;
  const void* value;
  std::size_t bytes;
};

// Queues copies to the module's variables, or throws Error and queues none. With `has_view` the
// module need not have any.
void fill_module(Launcher& launcher, void* module, void* stream, const ModuleImage& image,
                 bool has_view) {
  std::vector<std::pair<void*, Variable>> found;
  for (const Variable& variable :
       {Variable{view_name, &image.view, sizeof image.view},
        Variable{"ROCSHMEM_CTX_DEFAULT", &image.default_context, sizeof image.default_context},
        Variable{"ROCSHMEM_TEAM_WORLD", static_cast<const void*>(&image.world), sizeof(void*)},
        Variable{"ROCSHMEM_TEAM_SHARED", static_cast<const void*>(&image.shared), sizeof(void*)}}) {
    const std::optional<Launcher::Global> global = launcher.find_global(module, variable.name);
    if (!global) continue;
    if (global->bytes != variable.bytes) {
      throw Error("the module's ", variable.name, " has ", global->bytes, " bytes, not ",
                  variable.bytes, "; build it with this version's headers");
    }
    found.emplace_back(global->address, variable);
  }
  if (found.empty() && !has_view) {
    throw Error(
        "the module has none of the library's variables; build it from rocshmem.hpp with NVRTC or "
        "-DROCSHMEM_MODULE, or link it with the bitcode library");
  }
  for (const auto& [address, variable] : found)
    launcher.copy(stream, address, variable.value, variable.bytes);
}

}  // namespace

void fill_own_module(Launcher& launcher, void* module, void* stream, const GpuView& view) {
  const std::optional<Launcher::Global> global = launcher.find_global(module, view_name);
  if (!global) throw Error("the library's own kernels have no ", view_name);
  launcher.copy(stream, global->address, &view, sizeof view);
}

int library::init_module(Call call, void* module, StreamHandle stream) {
  return guarded(call, [&]() -> int {
    Runtime& running = runtime(call);
    try {
      if (module == nullptr) throw Error("the module is null");
      Launcher* launcher = running.launcher_for(stream);
      if (launcher == nullptr) throw Error("this PE had no GPU at rocshmem_init");
      // A module for the CPU target reads the library's own view.
      const bool has_view = running.gpu() == nullptr || launcher != running.gpu()->launcher();
      fill_module(*launcher, module,
                  stream.stream != nullptr ? stream.stream : launcher->thread_stream(),
                  running.module_image(), has_view);
    } catch (const Error& error) {
      return reject(call, error.what());
    }
    return rocshmem::ROCSHMEM_SUCCESS;
  });
}

}  // namespace anyshmem
