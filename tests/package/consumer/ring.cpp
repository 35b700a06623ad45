// Each PE sends the next one a message and then a flag, in memory that it also touches directly.
#include <cstring>
#include <rocshmem/rocshmem.hpp>

int main() {
  using namespace rocshmem;
  rocshmem_init();
  const int next = (rocshmem_my_pe() + 1) % rocshmem_n_pes();
  const char message[] = "from the previous PE";
  auto* inbox = static_cast<char*>(rocshmem_malloc(sizeof message));
  auto* flag = static_cast<int*>(rocshmem_malloc(sizeof(int)));
  *flag = 0;
  rocshmem_barrier_all();

  rocshmem_char_put_nbi(inbox, message, sizeof message, next);
  rocshmem_fence();
  rocshmem_int_atomic_inc(flag, next);
  rocshmem_int_wait_until(flag, ROCSHMEM_CMP_EQ, 1);

  const bool arrived = std::memcmp(inbox, message, sizeof message) == 0;
  rocshmem_finalize();
  return arrived ? 0 : 1;
}
