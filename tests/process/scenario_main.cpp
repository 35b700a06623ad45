#include <unistd.h>

#include "scenario.hpp"

void require(bool condition, const char* what) {
  if (condition) return;
  std::fprintf(stderr, "FAILED: %s\n", what);
  rocshmem_global_exit(99);
}

void greet() {
  const int me = rocshmem_my_pe();
  const int pes = rocshmem_n_pes();
  auto* cell = static_cast<int*>(rocshmem_calloc(1, sizeof(int)));
  require(cell != nullptr, "calloc");
  rocshmem_int_p(cell, 1 + me, (me + 1) % pes);
  rocshmem_int_wait_until(cell, ROCSHMEM_CMP_EQ, 1 + (me + pes - 1) % pes);
  rocshmem_free(cell);
  std::printf("PE %d of %d\n", me, pes);
}

int main(int argc, char** argv) {
  alarm(60);  // Bounds every wait.
  if (argc < 2 || scenarios().count(argv[1]) == 0) {
    std::fputs("unknown scenario\n", stderr);
    return 98;
  }
  scenarios()[argv[1]]({argv + 2, argv + argc});
}
