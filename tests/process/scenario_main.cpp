#include <malloc.h>
#include <sys/resource.h>
#include <unistd.h>

#include <thread>

#include "scenario.hpp"

void require(bool condition, const char* what) {
  if (condition) return;
  std::fprintf(stderr, "FAILED: %s\n", what);
  rocshmem_global_exit(99);
}

void without_address_space(const std::function<void()>& work) {
  constexpr int kSpare = 1 << 20;
  mallopt(M_MMAP_THRESHOLD, 2 * kSpare);
  mallopt(M_TRIM_THRESHOLD, 4 * kSpare);
  void* volatile spare = std::malloc(kSpare);
  std::free(spare);
  rlimit usual{};
  getrlimit(RLIMIT_AS, &usual);
  const rlimit none{0, usual.rlim_max};
  setrlimit(RLIMIT_AS, &none);
  work();
  std::this_thread::sleep_for(std::chrono::milliseconds(250));  // The service thread has a turn.
  setrlimit(RLIMIT_AS, &usual);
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
