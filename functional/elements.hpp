// Transfers of one element, in the shape of bench/operations.hpp's.
#pragma once

#include "kernel.hpp"

namespace functional {

// Defines Put<Name> and Get<Name>.
#define FUNCTIONAL_ELEMENT(Name, TN, T)                                        \
  struct Put##Name : bench::Outward {                                          \
    static constexpr Scope kScope = Scope::thread;                             \
    __device__ static void run(const Step& step) {                             \
      rocshmem_##TN##_p(dest<T>(step), *source<T>(step), step.peer);           \
    }                                                                          \
    __device__ static void run(const Step& step, rocshmem_ctx_t ctx) {         \
      rocshmem_ctx_##TN##_p(ctx, dest<T>(step), *source<T>(step), step.peer);  \
    }                                                                          \
  };                                                                           \
  struct Get##Name : bench::Inward {                                           \
    static constexpr Scope kScope = Scope::thread;                             \
    __device__ static void run(const Step& step) {                             \
      *dest<T>(step) = rocshmem_##TN##_g(source<T>(step), step.peer);          \
    }                                                                          \
    __device__ static void run(const Step& step, rocshmem_ctx_t ctx) {         \
      *dest<T>(step) = rocshmem_ctx_##TN##_g(ctx, source<T>(step), step.peer); \
    }                                                                          \
  }

template <class T>
__device__ T* dest(const Step& step) {
  return reinterpret_cast<T*>(step.dest);
}
template <class T>
__device__ const T* source(const Step& step) {
  return reinterpret_cast<const T*>(step.source);
}

FUNCTIONAL_ELEMENT(Char, char, char);
FUNCTIONAL_ELEMENT(Word, uint64, std::uint64_t);

#undef FUNCTIONAL_ELEMENT

}  // namespace functional
