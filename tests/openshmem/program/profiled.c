// Counts barriers through the profiling interface.
#include <pshmem.h>
#include <stdio.h>

static int barriers;

void shmem_barrier_all(void) {
  ++barriers;
  pshmem_barrier_all();
}

int main(void) {
  shmem_init();
  shmem_barrier_all();
  shmem_free(shmem_malloc(8));
  shmem_barrier_all();
  if (shmem_my_pe() == 0) printf("%d\n", barriers);
  shmem_finalize();
  return 0;
}
