// A host program that poses as one with CUDA kernels. It leaves the contents of GPU memory alone,
// since the mock driver keeps none.

#include <anyshmem/library.hpp>
#include <list>

#include "../process/scenario.hpp"

namespace {

using anyshmem::GpuView;
using anyshmem::library::Enrolment;

// A file of each kind, with the words of CUDA's runtime.
const std::map<std::string, Enrolment::Fill> kFiles{
    {"good", [](const GpuView*, void*) -> const char* { return nullptr; }},
    {"foreign", [](const GpuView*,
                   void*) { return "no kernel image is available for execution on the device"; }},
    {"new_ptx",
     [](const GpuView*, void*) {
       return "the provided PTX was compiled with an unsupported toolchain.";
     }},
    {"never_ready", [](const GpuView*, void*) { return "invalid device symbol"; }},
    {"slow", [](const GpuView* view, void*) -> const char* {
       static int tries = 0;
       if (++tries < 3) return "invalid device symbol";
       if (view->n_pes != 0) std::puts("filled");
       return nullptr;
     }}};

void say_hello() { std::printf("PE %d of %d\n", rocshmem_my_pe(), rocshmem_n_pes()); }

// Each argument is a kind of file to load, "init", or "calls" for many host calls.
void files(const Arguments& arguments) {
  std::list<Enrolment> loaded;
  for (const std::string& step : arguments) {
    if (step == "init") {
      rocshmem_init();
    } else if (step == "calls") {
      for (int i = 0; i < 20; ++i) anyshmem::library::fill_late_files();
    } else {
      loaded.emplace_back(Enrolment::cuda, kFiles.at(step));
    }
  }
  say_hello();
  rocshmem_finalize();
}

void expect_refusal(std::size_t bytes, long hints) {
  require(rocshmem_malloc_with_hints(bytes, hints) == nullptr, "null");
}

void go_on_and_finalize() {
  require(rocshmem_malloc(1024) != nullptr, "a small block afterwards");
  say_hello();
  rocshmem_finalize();
}

// Takes "gpu", "pinned" or "host", and a number of bytes.
void too_much(const Arguments& arguments) {
  std::list<Enrolment> loaded;
  if (arguments[0] != "host") loaded.emplace_back(Enrolment::cuda, kFiles.at("good"));
  rocshmem_init();
  expect_refusal(std::stoull(arguments[1]), arguments[0] == "gpu" ? 0 : ROCSHMEM_MALLOC_HOST);
  go_on_and_finalize();
}

void no_address_space(const Arguments& /*arguments*/) {
  rocshmem_init();
  without_address_space([] { expect_refusal(std::size_t{64} << 20, 0); });
  go_on_and_finalize();
}

}  // namespace

Scenarios scenarios() {
  return {{"files", files}, {"too_much", too_much}, {"no_address_space", no_address_space}};
}
