// Calls each generic name with each of its types, as C11 or C++. The compiler checks that the right
// function was chosen: with -Werror, another's pointer types would not do.
#include <shmem.h>
#include <stdio.h>

#define WITH_AND_WITHOUT_CTX(call, ...) \
  call(__VA_ARGS__);                    \
  call(SHMEM_CTX_DEFAULT, __VA_ARGS__);

#define ON(T, ...)         \
  {                        \
    static T dest[8];      \
    static T source[8];    \
    T* const own = source; \
    __VA_ARGS__(void) own; \
    shmem_barrier_all();   \
  }

#define LOGICAL(T)                                                                           \
  ON(T, WITH_AND_WITHOUT_CTX(shmem_atomic_and, dest, 1, 0) WITH_AND_WITHOUT_CTX(             \
            shmem_atomic_or, dest, 1, 0) WITH_AND_WITHOUT_CTX(shmem_atomic_xor, dest, 1, 0)  \
            WITH_AND_WITHOUT_CTX(shmem_atomic_fetch_and, dest, 1, 0)                         \
                WITH_AND_WITHOUT_CTX(shmem_atomic_fetch_or, dest, 1, 0)                      \
                    WITH_AND_WITHOUT_CTX(shmem_atomic_fetch_xor, dest, 1, 0)                 \
                        WITH_AND_WITHOUT_CTX(shmem_atomic_fetch_and_nbi, own, dest, 1, 0)    \
                            WITH_AND_WITHOUT_CTX(shmem_atomic_fetch_or_nbi, own, dest, 1, 0) \
                                WITH_AND_WITHOUT_CTX(shmem_atomic_fetch_xor_nbi, own, dest, 1, 0))

#define EXTENDED(T)                                                                                \
  ON(T, WITH_AND_WITHOUT_CTX(shmem_atomic_fetch, (const T*)dest, 0)                                \
            WITH_AND_WITHOUT_CTX(shmem_atomic_fetch_nbi, own, dest, 0) WITH_AND_WITHOUT_CTX(       \
                shmem_atomic_set, dest, 1, 0) WITH_AND_WITHOUT_CTX(shmem_atomic_swap, dest, 1, 0)  \
                WITH_AND_WITHOUT_CTX(shmem_atomic_swap_nbi, own, dest, 1, 0) shmem_fetch(dest, 0); \
     shmem_set(dest, 1, 0); shmem_swap(dest, 1, 0);)

#define STANDARD(T)                                                                               \
  EXTENDED(T)                                                                                     \
  ON(T, WITH_AND_WITHOUT_CTX(shmem_atomic_compare_swap, dest, 0, 1, 0)                            \
            WITH_AND_WITHOUT_CTX(shmem_atomic_compare_swap_nbi, own, dest, 0, 1, 0)               \
                WITH_AND_WITHOUT_CTX(shmem_atomic_inc, dest, 0)                                   \
                    WITH_AND_WITHOUT_CTX(shmem_atomic_fetch_inc, dest, 0) WITH_AND_WITHOUT_CTX(   \
                        shmem_atomic_fetch_inc_nbi, own, dest, 0)                                 \
                        WITH_AND_WITHOUT_CTX(shmem_atomic_add, dest, 1, 0)                        \
                            WITH_AND_WITHOUT_CTX(shmem_atomic_fetch_add, dest, 1, 0)              \
                                WITH_AND_WITHOUT_CTX(shmem_atomic_fetch_add_nbi, own, dest, 1, 0) \
                                    shmem_cswap(dest, 0, 1, 0);                                   \
     shmem_inc(dest, 0); shmem_finc(dest, 0); shmem_add(dest, 1, 0); shmem_fadd(dest, 1, 0);)

#define WATCH(verb)                                     \
  verb((volatile T*)dest, SHMEM_CMP_EQ, 0);             \
  verb##_all(dest, 2, NULL, SHMEM_CMP_EQ, 0);           \
  verb##_any(dest, 2, NULL, SHMEM_CMP_EQ, 0);           \
  verb##_some(dest, 2, indices, NULL, SHMEM_CMP_EQ, 0); \
  verb##_all_vector(dest, 2, NULL, SHMEM_CMP_EQ, own);  \
  verb##_any_vector(dest, 2, NULL, SHMEM_CMP_EQ, own);  \
  verb##_some_vector(dest, 2, indices, NULL, SHMEM_CMP_EQ, own);

#define NUMBER(T)                                                                \
  ON(T, source[0] = 2; shmem_prod_reduce(SHMEM_TEAM_WORLD, dest + 1, source, 1); \
     shmem_sum_inscan(SHMEM_TEAM_WORLD, dest + 2, source, 1);                    \
     shmem_sum_exscan(SHMEM_TEAM_WORLD, dest + 3, source, 1);                    \
     shmem_sum_reduce(SHMEM_TEAM_WORLD, dest, source, 1);                        \
     right += dest[0] == (T)(2 * shmem_n_pes());)

#define REAL(T)                                                                                  \
  NUMBER(T)                                                                                      \
  ON(T, WITH_AND_WITHOUT_CTX(shmem_put, dest, source, 1, 0) WITH_AND_WITHOUT_CTX(                \
            shmem_put_nbi, dest, source, 1, 0) WITH_AND_WITHOUT_CTX(shmem_get, own, dest, 1, 0)  \
            WITH_AND_WITHOUT_CTX(shmem_get_nbi, own, dest, 1, 0)                                 \
                WITH_AND_WITHOUT_CTX(shmem_iput, dest, source, 1, 1, 1, 0) WITH_AND_WITHOUT_CTX( \
                    shmem_iget, own, dest, 1, 1, 1, 0) WITH_AND_WITHOUT_CTX(shmem_p, dest, 0, 0) \
                    WITH_AND_WITHOUT_CTX(shmem_g, (const T*)dest, 0) WITH_AND_WITHOUT_CTX(       \
                        shmem_put_signal, dest, source, 1, &arrived, 1, SHMEM_SIGNAL_SET, 0)     \
                        WITH_AND_WITHOUT_CTX(shmem_put_signal_nbi, dest, source, 1, &arrived, 1, \
                                             SHMEM_SIGNAL_ADD, 0) shmem_barrier_all();           \
     shmem_broadcast(SHMEM_TEAM_WORLD, dest, source, 1, 0);                                      \
     shmem_collect(SHMEM_TEAM_WORLD, dest, source, 1);                                           \
     shmem_fcollect(SHMEM_TEAM_WORLD, dest, source, 1);                                          \
     shmem_alltoall(SHMEM_TEAM_WORLD, dest, source, 1);                                          \
     shmem_alltoalls(SHMEM_TEAM_WORLD, dest, source, 1, 1, 1);                                   \
     shmem_max_reduce(SHMEM_TEAM_WORLD, dest, source, 1);                                        \
     shmem_min_reduce(SHMEM_TEAM_WORLD, dest, source, 1);)

#define INTEGER(Type)                                                                     \
  REAL(Type)                                                                              \
  ON(Type, typedef Type T; WATCH(shmem_wait_until) WATCH(shmem_test) shmem_wait(dest, 1); \
     shmem_and_reduce(SHMEM_TEAM_WORLD, dest, source, 1);                                 \
     shmem_or_reduce(SHMEM_TEAM_WORLD, dest, source, 1);                                  \
     shmem_xor_reduce(SHMEM_TEAM_WORLD, dest, source, 1);)

__extension__ typedef float _Complex ComplexFloat;
__extension__ typedef double _Complex ComplexDouble;

// For up to 8 PEs. Prints how many types summed to what they should.
int main(void) {
  static uint64_t arrived;
  static long sync_words[SHMEM_BARRIER_SYNC_SIZE];
  size_t indices[2];
  int right = 0;
  shmem_init();
  // clang-format off
  INTEGER(char) INTEGER(signed char) INTEGER(short) INTEGER(int) INTEGER(long) INTEGER(long long)
  INTEGER(unsigned char) INTEGER(unsigned short) INTEGER(unsigned) INTEGER(unsigned long)
  INTEGER(unsigned long long)
  REAL(float) REAL(double) REAL(long double) NUMBER(ComplexFloat) NUMBER(ComplexDouble)
  STANDARD(int) STANDARD(long) STANDARD(long long) STANDARD(unsigned) STANDARD(unsigned long)
  STANDARD(unsigned long long) EXTENDED(float) EXTENDED(double)
  LOGICAL(int32_t) LOGICAL(int64_t) LOGICAL(unsigned) LOGICAL(unsigned long) LOGICAL(unsigned long long)
      // clang-format on
      shmem_sync(SHMEM_TEAM_WORLD);
  shmem_sync(0, 0, shmem_n_pes(), sync_words);
  if (shmem_my_pe() == 0) printf("%d\n", right);
  shmem_finalize();
  return 0;
}
