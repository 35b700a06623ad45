// A program from before OpenSHMEM 1.2: no finalize, and its data in global variables.
#include <mpp/shmem.h>
#include <stdio.h>

long sync_words[_SHMEM_REDUCE_SYNC_SIZE];
long work[_SHMEM_REDUCE_MIN_WRKDATA_SIZE];
long mine = 10;
static long total;
static long flag;

int main(void) {
  start_pes(0);
  mine += _my_pe();
  shmem_long_sum_to_all(&total, &mine, 1, 0, 0, _num_pes(), work, sync_words);
  long* block = shmalloc(sizeof *block);
  *block = total;
  shmem_barrier_all();
  shmem_swap(&flag, shmem_long_g(block, 0), (_my_pe() + 1) % _num_pes());
  shmem_wait(&flag, 0);
  if (_my_pe() == 0) printf("%ld\n", flag);
  return 0;
}
