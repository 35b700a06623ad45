// Starting, stopping and asking about the job.
#include <nanobind/stl/optional.h>

#include <cstring>
#include <rocshmem/rocshmem_CTX.hpp>
#include <rocshmem/rocshmem_SETUP.hpp>

#include "binding.hpp"
#include "embedding.hpp"
#include "error.hpp"

namespace anyshmem::python {
namespace {

int jobs_ended = 0;

void init() {
  const FatalInterrupt interrupt;
  const nb::gil_scoped_release released;
  rocshmem_init();
}

nb::bytes get_uniqueid() {
  rocshmem_uniqueid_t uid{};
  rocshmem_get_uniqueid(&uid);
  return nb::bytes(uid.data(), uid.size());
}

int init_attr(int rank, int nranks, const nb::bytes& uid) {
  rocshmem_init_attr_t attr{rank, nranks, {}, nullptr};
  if (uid.size() != attr.uid.size()) {
    throw std::invalid_argument(
        concat("a unique id has ", attr.uid.size(), " bytes, not ", uid.size()));
  }
  if (rank < 0 || rank >= nranks) {
    throw std::invalid_argument(concat("rank ", rank, " is not one of ", nranks, " ranks"));
  }
  std::memcpy(attr.uid.data(), uid.c_str(), uid.size());
  const FatalInterrupt interrupt;
  const nb::gil_scoped_release released;
  return rocshmem_init_attr(ROCSHMEM_INIT_WITH_UNIQUEID, &attr);
}

void finalize(nb::handle hooks) {
  // The program is leaving by way of a `finally`, and the other PEs may never come.
  if (open_barrier != nullptr) return;
  if (Entry::blocked() != 0) {
    throw std::runtime_error("rocshmem_finalize: another call of the library is under way");
  }
  using Hold = std::shared_ptr<void>;
  auto heaps = std::make_unique<Hold>();
  {
    const FatalInterrupt interrupt;
    const Entry entry(Pace::collective);
    *heaps = embedding::hold_heaps();
    rocshmem_finalize();
  }
  if (library::view.n_pes != 0) return;  // Inits nest.
  ++jobs_ended;
  const nb::capsule hold(heaps.release(),
                         [](void* held) noexcept { delete static_cast<Hold*>(held); });
  for (const nb::handle hook : hooks) hook(hold);
}

void global_exit(int status) {
  flush_python_streams();
  rocshmem_global_exit(status);
}

int query_thread() {
  int provided = 0;
  rocshmem_query_thread(&provided);
  return provided;
}

}  // namespace

void define_setup(nb::module_& module) {
  const nb::list hooks;
  module.attr("_after_finalize") = hooks;

  module.def("rocshmem_init", init,
             "Collective. Joins the launcher's job, or makes one of a single PE. The PE takes the "
             "GPU that is current, if any is.");
  module.def("rocshmem_get_uniqueid", get_uniqueid,
             "Makes an id, for one process to pass to all that will call rocshmem_init_attr.");
  module.def("rocshmem_init_attr", init_attr, "rank"_a, "nranks"_a, "uid"_a,
             "Collective. Starts a job among the holders of a unique id.");
  module.def(
      "rocshmem_finalize", [hooks = nb::handle(hooks)] { finalize(hooks); },
      "Collective. Waits for the PE's kernels and frees every buffer. An init may follow.");
  module.def("rocshmem_global_exit", global_exit, "status"_a,
             "Ends every PE with `status`, and runs no exit handlers.");
  module.def("rocshmem_my_pe", rocshmem_my_pe, "This PE's number, or -1 before init.");
  module.def("rocshmem_n_pes", rocshmem_n_pes, "The number of PEs, or -1 before init.");
  module.def("rocshmem_query_thread", query_thread);
  define(module, ANYSHMEM_WITH_NAME(blocking, rocshmem_dump_stats));
  define(module, ANYSHMEM_WITH_NAME(blocking, rocshmem_reset_stats));
  define(
      module, "rocshmem_get_device_ctx", Pace::prompt,
      +[]() -> Address { return address_of(rocshmem_get_device_ctx()); });

  nb::class_<embedding::Device>(module, "_Device")
      .def_ro("ordinal", &embedding::Device::ordinal)
      .def_ro("has_heap", &embedding::Device::has_heap);
  define(module, "_gpu", Pace::prompt, embedding::device);
  module.def(
      "_job_number", [] { return library::view.n_pes == 0 ? 0 : jobs_ended + 1; },
      "Tells one init's job from the next. It is 0 between them.");
}

}  // namespace anyshmem::python
