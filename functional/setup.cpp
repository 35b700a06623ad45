// Starting, and asking the library about itself.
#include <string_view>

#include "catalogue.hpp"
#include "run.hpp"

namespace functional {
namespace {

// Each PE has a number of its own, and can reach the others.
void init(Run& run) {
  const Buffer<int> present(run.pes);
  finish_everywhere();
  for (int pe = 0; pe < run.pes; ++pe) rocshmem_int_p(present.get() + run.me, run.pes, pe);
  finish_everywhere();
  run.expect("each PE's count of PEs", present, std::vector(run.pes, run.pes));
}

void library_info(Run& run) {
  std::vector<int> versions(5);
  rocshmem_info_get_version(&versions[0], &versions[1]);
  rocshmem_vendor_get_version_info(&versions[2], &versions[3], &versions[4]);
  run.expect("versions", versions,
             {ROCSHMEM_MAJOR_VERSION, ROCSHMEM_MINOR_VERSION, ROCSHMEM_VENDOR_MAJOR_VERSION,
              ROCSHMEM_VENDOR_MINOR_VERSION, ROCSHMEM_VENDOR_PATCH_VERSION});

  std::vector<char> name(ROCSHMEM_MAX_NAME_LEN);
  rocshmem_info_get_name(name.data());
  const std::string_view expected = ROCSHMEM_VENDOR_STRING;
  run.expect("name", name, {expected.begin(), expected.end()});
}

}  // namespace

Family setup() {
  return {{11, "Init", "Init", kAnyPes, init},
          {94, "LibraryInfo", "Library Info Test", kAnyPes, library_info}};
}

}  // namespace functional
