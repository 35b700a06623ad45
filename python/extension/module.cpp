// The extension _rocshmem4py. Names that start with an underscore serve the package rocshmem4py.
#include "binding.hpp"

NB_MODULE(_rocshmem4py, module) {
  using namespace anyshmem::python;

  module.doc() = "AnySHMEM's host calls. Pointers, streams, modules and teams are ints.";
  module.attr("_version") = ANYSHMEM_VERSION;
  module.attr("ROCSHMEM_VERSION") = ROCSHMEM_VERSION;
  module.attr("ROCSHMEM_TEAM_WORLD") = number_of_team(ROCSHMEM_TEAM_WORLD);
  module.attr("ROCSHMEM_TEAM_SHARED") = number_of_team(ROCSHMEM_TEAM_SHARED);
  module.attr("ROCSHMEM_TEAM_INVALID") = number_of_team(ROCSHMEM_TEAM_INVALID);

#define ANYSHMEM_EXPORT(name) module.attr("ROCSHMEM_" #name) = static_cast<long>(ROCSHMEM_##name)
  ANYSHMEM_EXPORT(SUCCESS);
  ANYSHMEM_EXPORT(ERROR);
  ANYSHMEM_EXPORT(SIGNAL_SET);
  ANYSHMEM_EXPORT(SIGNAL_ADD);
  ANYSHMEM_EXPORT(CMP_EQ);
  ANYSHMEM_EXPORT(CMP_NE);
  ANYSHMEM_EXPORT(CMP_GT);
  ANYSHMEM_EXPORT(CMP_GE);
  ANYSHMEM_EXPORT(CMP_LT);
  ANYSHMEM_EXPORT(CMP_LE);
  ANYSHMEM_EXPORT(THREAD_MULTIPLE);
  ANYSHMEM_EXPORT(TEAM_NUM_CONTEXTS);
  ANYSHMEM_EXPORT(MALLOC_HOST);
#undef ANYSHMEM_EXPORT

  Entry::install_hooks();
  define_setup(module);
  define_memory(module);
  define_one_sided(module);
  define_collectives(module);
  define_streams(module);
}
