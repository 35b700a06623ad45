// Calls on a stream, and modules.
#include <rocshmem/rocshmem_STREAM.hpp>

#include "binding.hpp"
#include "embedding.hpp"

namespace anyshmem::python {
namespace {

// Turns `function`, whose last parameter is a stream, into one that checks it first.
template <auto Function, class... Parameters>
void with_checked_stream(Parameters... arguments) {
  checked_stream(address_of(std::get<sizeof...(Parameters) - 1>(std::tuple(arguments...))));
  Function(arguments...);
}

template <auto Function, class... Parameters>
constexpr auto checking_stream(void (* /*signature*/)(Parameters...)) {
  return with_checked_stream<Function, Parameters...>;
}

void device_synchronize() {
  const FatalInterrupt interrupt;
  const Entry entry(Pace::blocking);
  embedding::wait_for_device({"hip_device_synchronize"});
}

int init_module_now(void* gpu_module) {
  return embedding::init_module_now({"rocshmem_hipmodule_init"}, gpu_module);
}

}  // namespace

void* checked_stream(Address stream) {
  if (stream != 0 && !embedding::device()) {
    throw std::invalid_argument(
        "the stream is not 0, but this PE had no GPU at init; choose the device first");
  }
  return pointer_to(stream);
}

#define ANYSHMEM_QUEUED(pace, name)           \
  "rocshmem_" #name "_on_stream", Pace::pace, \
      checking_stream<rocshmem_##name##_on_stream>(rocshmem_##name##_on_stream)

void define_streams(nb::module_& module) {
  const auto stream = "stream"_a = 0;
  define(module, ANYSHMEM_QUEUED(blocking, putmem), "dest"_a, "source"_a, "nelems"_a, "pe"_a,
         stream);
  define(module, ANYSHMEM_QUEUED(blocking, getmem), "dest"_a, "source"_a, "nelems"_a, "pe"_a,
         stream);
  define(module, ANYSHMEM_QUEUED(blocking, putmem_signal), "dest"_a, "source"_a, "nelems"_a,
         "sig_addr"_a, "signal"_a, "sig_op"_a, "pe"_a, stream);
  define(module, ANYSHMEM_QUEUED(blocking, signal_set), "sig_addr"_a, "value"_a, "pe"_a, stream);
  define(module, ANYSHMEM_QUEUED(blocking, signal_add), "sig_addr"_a, "value"_a, "pe"_a, stream);
  define(module, ANYSHMEM_QUEUED(blocking, signal_wait_until), "sig_addr"_a, "cmp"_a, "value"_a,
         stream);
  define(module, ANYSHMEM_QUEUED(blocking, quiet), stream);
  define(module, ANYSHMEM_QUEUED(collective, barrier_all), stream);
  define(module, ANYSHMEM_QUEUED(collective, sync_all), stream);
  define_on_team(module, ANYSHMEM_QUEUED(collective, barrier), stream);
  define_on_team(module, ANYSHMEM_QUEUED(collective, team_sync), stream);
  define_on_team(module, ANYSHMEM_QUEUED(collective, alltoallmem), "dest"_a, "source"_a, "size"_a,
                 stream);
  define_on_team(module, ANYSHMEM_QUEUED(collective, broadcastmem), "dest"_a, "source"_a,
                 "nelems"_a, "pe_root"_a, stream);

  define(module, ANYSHMEM_WITH_NAME(blocking, rocshmem_hipmodule_init), "module"_a, stream,
         "Readies a module that was loaded at run time, and gives a status.");
  define(module, "_init_module_now", Pace::blocking, init_module_now, "module"_a);
  module.def("hip_device_synchronize", device_synchronize,
             "Waits for every stream of this PE's GPU, if it has one.");
}

}  // namespace anyshmem::python
