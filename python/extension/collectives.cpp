// Teams, the host's barriers, and the collectives on arrays.
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string_view.h>

#include <rocshmem/rocshmem_COLL.hpp>
#include <rocshmem/rocshmem_TEAM.hpp>

#include "binding.hpp"
#include "error.hpp"

namespace anyshmem::python {
namespace {

// A PE that is interrupted has still arrived, so its next barrier goes on waiting for the same one.
template <Meeting Kind>
void meet_resumably(const char* name, rocshmem_team_t team) {
  const bool resumes = team != nullptr && team == open_barrier;
  try {
    const Entry entry(resumes ? Pace::blocking : Pace::collective);
    if (!resumes) return meet<Kind>({name}, Thread{}, Handle::of(team));
    const Team members(Handle::of(team));
    await_peers({name}, Thread{}, members, barriers_passed(Thread{}, members) - 1);
  } catch (const Interrupted&) {
    open_barrier = team;
    throw;
  }
  open_barrier = nullptr;
}

template <Meeting Kind>
void define_meetings(nb::module_& module, const char* of_world, const char* of_team,
                     const char* doc) {
  module.def(of_world, [=] { meet_resumably<Kind>(of_world, ROCSHMEM_TEAM_WORLD); }, doc);
  module.def(
      of_team, [=](TeamNumber team) { meet_resumably<Kind>(of_team, team_of_number(team)); },
      "team"_a, doc);
}

std::pair<int, TeamNumber> split_strided(TeamNumber parent, int start, int stride, int size,
                                         std::optional<rocshmem_team_config_t> config, long mask) {
  rocshmem_team_t team = ROCSHMEM_TEAM_INVALID;
  const int status = rocshmem_team_split_strided(team_of_number(parent), start, stride, size,
                                                 config ? &*config : nullptr, mask, &team);
  return {status, number_of_team(team)};
}

int translate_pe(TeamNumber src_team, int src_pe, TeamNumber dest_team) {
  return rocshmem_team_translate_pe(team_of_number(src_team), src_pe, team_of_number(dest_team));
}

// With no stream it runs on the host.
void run(Call call, const Collective& request, ReductionId reduction,
         std::optional<Address> stream) {
  if (stream) {
    library::enqueue_collective(call, {checked_stream(*stream), false}, OnFault::end_job, request,
                                reduction);
  } else {
    library::run_collective(call.name, OnFault::end_job, request, reduction);
  }
}

void broadcast(rocshmem_team_t team, void* dest, const void* source, std::size_t bytes, int root,
               std::optional<Address> stream) {
  run({"broadcast"}, on_bytes(Collective::broadcast, team, dest, source, bytes, root), {}, stream);
}

void alltoall(rocshmem_team_t team, void* dest, const void* source, std::size_t bytes,
              std::optional<Address> stream) {
  run({"alltoall"}, on_bytes(Collective::alltoall, team, dest, source, bytes), {}, stream);
}

struct NamedReduction {
  ReductionId id;
  unsigned element_bytes;
};

template <class T>
NamedReduction reduction_of(std::string_view op) {
  const auto with = [](auto reduction) { return NamedReduction{id_of(reduction), sizeof(T)}; };
  if (op == "sum") return with(Reduction<T, ROCSHMEM_SUM>{});
  if (op == "prod") return with(Reduction<T, ROCSHMEM_PROD>{});
  if (op == "min") return with(Reduction<T, ROCSHMEM_MIN>{});
  if (op == "max") return with(Reduction<T, ROCSHMEM_MAX>{});
  if constexpr (std::is_integral_v<T>) {
    if (op == "and") return with(Reduction<T, ROCSHMEM_AND>{});
    if (op == "or") return with(Reduction<T, ROCSHMEM_OR>{});
    if (op == "xor") return with(Reduction<T, ROCSHMEM_XOR>{});
  }
  throw std::invalid_argument(concat(
      "op is '", op, "', but must be sum, prod, min or max; or for integers and, or or xor"));
}

// `dtype` is NumPy's name, and PyTorch's.
NamedReduction find_reduction(std::string_view dtype, std::string_view op) {
  if (dtype == "float16") return reduction_of<Half>(op);
  if (dtype == "bfloat16") return reduction_of<BFloat16>(op);
  if (dtype == "float32") return reduction_of<float>(op);
  if (dtype == "float64") return reduction_of<double>(op);
  if (dtype == "int8") return reduction_of<std::int8_t>(op);
  if (dtype == "int16") return reduction_of<std::int16_t>(op);
  if (dtype == "int32") return reduction_of<std::int32_t>(op);
  if (dtype == "int64") return reduction_of<std::int64_t>(op);
  if (dtype == "uint8") return reduction_of<std::uint8_t>(op);
  if (dtype == "uint16") return reduction_of<std::uint16_t>(op);
  if (dtype == "uint32") return reduction_of<std::uint32_t>(op);
  if (dtype == "uint64") return reduction_of<std::uint64_t>(op);
  throw nb::type_error(concat("all_reduce does not take the dtype ", dtype).c_str());
}

void all_reduce(rocshmem_team_t team, void* dest, const void* source, std::int64_t count,
                std::string_view dtype, std::string_view op, std::optional<Address> stream) {
  const auto [id, element_bytes] = find_reduction(dtype, op);
  run({"all_reduce"}, {Collective::reduce, team, dest, source, count, element_bytes}, id, stream);
}

}  // namespace

void define_collectives(nb::module_& module) {
  nb::class_<rocshmem_team_config_t>(module, "TeamConfig")
      .def(nb::init<int>(), "num_contexts"_a = 0)
      .def_rw("num_contexts", &rocshmem_team_config_t::num_contexts);

  define(module, "rocshmem_team_split_strided", Pace::collective, split_strided, "parent"_a,
         "start"_a, "stride"_a, "size"_a, "config"_a = nb::none(), "mask"_a = 0,
         "Collective over `parent`. Gives the status, and the team or ROCSHMEM_TEAM_INVALID.");
  define_on_team(module, ANYSHMEM_WITH_NAME(collective, rocshmem_team_destroy));
  define_on_team(module, ANYSHMEM_WITH_NAME(prompt, rocshmem_team_my_pe));
  define_on_team(module, ANYSHMEM_WITH_NAME(prompt, rocshmem_team_n_pes));
  define(module, "rocshmem_team_translate_pe", Pace::prompt, translate_pe, "src_team"_a, "src_pe"_a,
         "dest_team"_a);

  define_meetings<Meeting::barrier>(module, "rocshmem_barrier_all", "rocshmem_barrier",
                                    "Completes earlier operations, and waits for every member.");
  define_meetings<Meeting::sync>(module, "rocshmem_sync_all", "rocshmem_team_sync",
                                 "Waits for every member, and makes earlier stores visible.");

  define_on_team(module, "_broadcast", Pace::collective, broadcast, "dest"_a, "source"_a, "bytes"_a,
                 "root"_a, "stream"_a.none());
  define_on_team(module, "_alltoall", Pace::collective, alltoall, "dest"_a, "source"_a, "bytes"_a,
                 "stream"_a.none());
  define_on_team(module, "_all_reduce", Pace::collective, all_reduce, "dest"_a, "source"_a,
                 "count"_a, "dtype"_a, "op"_a, "stream"_a.none());
}

}  // namespace anyshmem::python
