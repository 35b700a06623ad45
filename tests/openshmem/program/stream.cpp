// Uses both interfaces on one heap, and then gives a stream a global variable.
#include <shmem.h>

#include <rocshmem/rocshmem_STREAM.hpp>

int main() {
  static int global = 1;
  shmem_init();
  auto* block = static_cast<int*>(shmem_calloc(1, sizeof global));
  rocshmem::rocshmem_putmem_on_stream(block, &global, sizeof global, 0, nullptr);
  rocshmem::rocshmem_barrier_all_on_stream(nullptr);
  if (shmem_g(block, 0) != 1) return 2;
  rocshmem::rocshmem_putmem_on_stream(&global, block, sizeof global, 0, nullptr);
  shmem_finalize();
}
