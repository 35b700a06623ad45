// Commits the fault that its argument names.
#include <shmem.h>
#include <string.h>

int main(int argc, char** argv) {
  static int word;
  int local = 0;
  shmem_team_t team = SHMEM_TEAM_INVALID;
  shmem_ctx_t ctx = SHMEM_CTX_INVALID;
  const char* fault = argv[argc - 1];
  if (strcmp(fault, "early") == 0) shmem_int_p(&word, 1, 0);
  shmem_init();
  if (strcmp(fault, "stack") == 0) shmem_int_p(&local, 1, 0);
  if (strcmp(fault, "overrun") == 0) shmem_putmem(&word, &local, (size_t)1 << 30, 0);
  if (strcmp(fault, "free") == 0) shmem_free(&word);
  if (strcmp(fault, "root") == 0) shmem_int_broadcast(SHMEM_TEAM_WORLD, &word, &word, 1, 9);
  if (strcmp(fault, "set") == 0) shmem_barrier(0, 1, 2, NULL);
  if (strcmp(fault, "sizes") == 0) shmem_malloc((size_t)1000 << shmem_my_pe());
  if (strcmp(fault, "context") == 0) {
    shmem_team_split_strided(SHMEM_TEAM_WORLD, 0, 1, 2, NULL, 0, &team);
    shmem_team_create_ctx(team, 0, &ctx);
    shmem_team_destroy(team);
    shmem_ctx_int_p(ctx, &word, 1, 0);
  }
  if (strcmp(fault, "exit") == 0 && shmem_my_pe() == 1) shmem_global_exit(7);
  shmem_finalize();
  return 0;
}
