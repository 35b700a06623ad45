// Which target this file is compiled for, and the attributes that follow from it.
//
// ANYSHMEM_TARGET names the inline namespace of all inline code. Without it the linker could give
// a CPU-target kernel the host's body of a function, or that of the other wave size.
#pragma once

#include <rocshmem/rocshmem_config.h>

#if defined(ROCSHMEM_PROFILE) && defined(ROCSHMEM_CHECKED)
#define ANYSHMEM_FOR(target) for_##target##_profiled_checked
#elif defined(ROCSHMEM_PROFILE)
#define ANYSHMEM_FOR(target) for_##target##_profiled
#elif defined(ROCSHMEM_CHECKED)
#define ANYSHMEM_FOR(target) for_##target##_checked
#else
#define ANYSHMEM_FOR(target) for_##target
#endif

#if defined(__HIP__)
#define ANYSHMEM_TARGET ANYSHMEM_FOR(hip)
#elif defined(__CUDACC__)
#define ANYSHMEM_TARGET ANYSHMEM_FOR(cuda)
#elif !defined(ANYSHMEM_CPU_KERNELS)
#define ANYSHMEM_TARGET ANYSHMEM_FOR(host)
#elif !defined(ANYSHMEM_CPU_WAVE_SIZE) || ANYSHMEM_CPU_WAVE_SIZE == 64
#define ANYSHMEM_TARGET ANYSHMEM_FOR(cpu64)
#define ANYSHMEM_CPU_LANES 64
#elif ANYSHMEM_CPU_WAVE_SIZE == 32
#define ANYSHMEM_TARGET ANYSHMEM_FOR(cpu32)
#define ANYSHMEM_CPU_LANES 32
#else
#error "ANYSHMEM_CPU_WAVE_SIZE must be 32 or 64"
#endif

#if defined(__HIP__) || defined(__CUDACC__)
#define ANYSHMEM_HAS_KERNELS 1
#ifdef __CUDACC_RTC__
#define ANYSHMEM_ON_BOTH __device__
#define ANYSHMEM_ON_DEVICE __device__
#else
#define ANYSHMEM_ON_BOTH __attribute__((host)) __attribute__((device))
#define ANYSHMEM_ON_DEVICE __attribute__((device))
#endif
#else
#ifdef ANYSHMEM_CPU_KERNELS
#define ANYSHMEM_HAS_KERNELS 1
#else
#define ANYSHMEM_HAS_KERNELS 0
#endif
#define ANYSHMEM_ON_BOTH
#define ANYSHMEM_ON_DEVICE
#endif

// A module is GPU code alone, which the program loads at run time.
#if defined(__CUDACC_RTC__) || defined(__HIPCC_RTC__) || \
    (defined(ROCSHMEM_MODULE) && !defined(ANYSHMEM_CPU_KERNELS))
#define ANYSHMEM_HAS_HOST 0
#else
#define ANYSHMEM_HAS_HOST 1
#endif

// CUDA by nvcc or NVRTC, not by clang. __NVCC__ would not do: plain C++ gets that from nvcc too.
#if defined(__CUDACC__) && !defined(__CUDA__) && !defined(__HIP__)
#define ANYSHMEM_NVCC 1
#else
#define ANYSHMEM_NVCC 0
#endif

// GPU compilers read a file twice: once for the host, and once, the GPU pass, for each GPU.
#if defined(__CUDA_ARCH__) || defined(__HIP_DEVICE_COMPILE__)
#define ANYSHMEM_GPU_PASS 1
#define ANYSHMEM_INLINE inline __attribute__((always_inline))
#define ANYSHMEM_CONSTANT [[maybe_unused]] static ANYSHMEM_ON_DEVICE const
#define ANYSHMEM_UNROLL _Pragma("unroll")
#define ANYSHMEM_NO_UNROLL _Pragma("unroll 1")
#else
#define ANYSHMEM_GPU_PASS 0
#define ANYSHMEM_INLINE inline
#define ANYSHMEM_CONSTANT [[maybe_unused]] static const
#define ANYSHMEM_UNROLL
#define ANYSHMEM_NO_UNROLL
#endif

// clang would warn that it cannot.
#if ANYSHMEM_GPU_PASS && defined(__NVCC__)
#define ANYSHMEM_UNROLL_TWICE _Pragma("unroll 2")
#else
#define ANYSHMEM_UNROLL_TWICE ANYSHMEM_NO_UNROLL
#endif

#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 900
#define ANYSHMEM_HAS_BULK_ENGINE 1
#else
#define ANYSHMEM_HAS_BULK_ENGINE 0
#endif

// Callable from the host and kernels, or from kernels alone.
#define ANYSHMEM_HD ANYSHMEM_ON_BOTH ANYSHMEM_INLINE
#define ANYSHMEM_D ANYSHMEM_ON_DEVICE ANYSHMEM_INLINE

// For a lambda that is long and used twice. Left to itself, clang makes a real call of it, which
// takes stack and registers.
#define ANYSHMEM_IN_PLACE __attribute__((always_inline))

// A path that is seldom taken. On the host it stays out of line, so that its caller can be inlined;
// on a GPU a call would slow the code around it.
#if ANYSHMEM_GPU_PASS
#define ANYSHMEM_HD_RARE ANYSHMEM_HD
#else
#define ANYSHMEM_HD_RARE ANYSHMEM_HD __attribute__((noinline))
#endif

// A call from the host is one function. Handing its arguments on would cost more than its work.
#if ANYSHMEM_GPU_PASS || defined(ANYSHMEM_CPU_LANES)
#define ANYSHMEM_HD_FLAT ANYSHMEM_HD
#else
#define ANYSHMEM_HD_FLAT ANYSHMEM_HD __attribute__((flatten))
#endif

// The same as ANYSHMEM_HD and ANYSHMEM_D, for public names, which have C linkage in the bitcode
// library.
#ifdef ANYSHMEM_C_LINKAGE
#if ANYSHMEM_GPU_PASS
#define ANYSHMEM_PUBLIC_D extern "C" ANYSHMEM_ON_DEVICE __attribute__((always_inline))
#else
#define ANYSHMEM_PUBLIC_D extern "C" ANYSHMEM_ON_DEVICE inline __attribute__((used))
#endif
#define ANYSHMEM_PUBLIC_HD ANYSHMEM_PUBLIC_D
#else
#define ANYSHMEM_PUBLIC_D ANYSHMEM_D
#define ANYSHMEM_PUBLIC_HD ANYSHMEM_HD_FLAT
#endif

#define ANYSHMEM_API __attribute__((visibility("default")))
#define ANYSHMEM_LIKELY(condition) __builtin_expect(static_cast<bool>(condition), 1)
#define ANYSHMEM_UNLIKELY(condition) __builtin_expect(static_cast<bool>(condition), 0)
