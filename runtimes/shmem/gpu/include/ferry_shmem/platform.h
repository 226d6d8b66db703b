// What the device code needs and CUDA and HIP spell differently. Programs include nvshmem.h or
// rocshmem/rocshmem.hpp, and nothing of this folder.
#pragma once

#if defined(__HIP__) || defined(__HIP_PLATFORM_AMD__)
#include "gpu_shim/amd_device.h"
#define FERRY_GPU_ON_AMD
#define FERRY_GPU_API(name) hip##name
#else
#include <cuda_runtime.h>
#define FERRY_GPU_API(name) cuda##name
#endif

// oshnvcc names the CUDA that its stand-ins are for. Another major version launches kernels by other calls,
// and gives some calls other arguments.
#if defined(FERRY_GPU_BUILT_WITH) && FERRY_GPU_BUILT_WITH != CUDART_VERSION / 1000
#if FERRY_GPU_BUILT_WITH > CUDART_VERSION / 1000
#error "Ferry was built with a newer major version of CUDA: name its nvcc in FERRY_NVCC, or rebuild Ferry"
#else
#error "Ferry was built with an older major version of CUDA: name its nvcc in FERRY_NVCC, or rebuild Ferry"
#endif
#endif

#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ < 700
#error "SHMEM in kernels needs -arch=sm_70 or later"
#endif

#if __cplusplus < 201703L
#error "Ferry's SHMEM headers need -std=c++17 or later"
#endif

#include <cstddef>
#include <cstdint>

#if defined(__CUDACC__) || defined(__HIP__)
#define FERRY_GPU_KERNELS
#endif

#ifdef FERRY_GPU_KERNELS
#define FERRY_GPU_INLINE __device__ inline __attribute__((always_inline))
// In relocatable code, a kernel gets the registers of any function that it may call, and its own bounds do
// not reach those. 64 fit the largest blocks, and 32 fit all bounds.
#if defined(__CUDACC_RDC__) && defined(__local_maxnreg__)
#define FERRY_GPU_APART_WITH(registers) \
  __device__ __local_maxnreg__(registers) inline __attribute__((noinline))
#else
#define FERRY_GPU_APART_WITH(registers) __device__ inline __attribute__((noinline))
#endif
/// For what is rare or slow anyway, so that it does not swell each call.
#define FERRY_GPU_APART FERRY_GPU_APART_WITH(32)
#define FERRY_GPU_ANYWHERE __host__ __device__ inline __attribute__((always_inline))
#else
#define FERRY_GPU_ANYWHERE inline
#endif

#if defined(__CUDA_ARCH__) || defined(__HIP_DEVICE_COMPILE__)
#define FERRY_GPU_EITHER(in_kernel, on_host) (in_kernel)
#define FERRY_GPU_PRAGMA(text) _Pragma(#text)
#else
#ifndef FERRY_GPU_EITHER
#define FERRY_GPU_EITHER(in_kernel, on_host) (on_host)
#endif
#define FERRY_GPU_PRAGMA(text)
#endif

namespace ferry::shmem::gpu {

using Word = std::uint64_t;
using Stream = FERRY_GPU_API(Stream_t);

#ifdef FERRY_GPU_KERNELS
namespace platform {

/// From memory, past any cache that another writer cannot reach.
template <typename Value>
FERRY_GPU_INLINE Value load(const Value* from) {
  return *static_cast<const volatile Value*>(from);
}

template <typename Value>
FERRY_GPU_INLINE void store(Value* to, Value value) {
  *static_cast<volatile Value*>(to) = value;
}

#ifdef __NVCC__

inline constexpr unsigned warp_size = 32;

FERRY_GPU_INLINE uint4 load(const uint4* from) {
  uint4 bits;
  asm volatile("ld.volatile.v4.u32 {%0, %1, %2, %3}, [%4];"
               : "=r"(bits.x), "=r"(bits.y), "=r"(bits.z), "=r"(bits.w)
               : "l"(from)
               : "memory");
  return bits;
}

template <typename Value>
FERRY_GPU_INLINE Value acquire(const Value* from) {
  Value value;
  if constexpr (sizeof value == 2) {
    asm volatile("ld.acquire.sys.u16 %0, [%1];" : "=h"(value) : "l"(from) : "memory");
  } else if constexpr (sizeof value == 4) {
    asm volatile("ld.acquire.sys.u32 %0, [%1];" : "=r"(value) : "l"(from) : "memory");
  } else {
    asm volatile("ld.acquire.sys.u64 %0, [%1];" : "=l"(value) : "l"(from) : "memory");
  }
  return value;
}

/// Orders this thread's accesses, and those that it has seen. For one GPU that is a third faster.
FERRY_GPU_INLINE void fence(bool one_gpu) {
  if (one_gpu) {
    asm volatile("fence.acq_rel.gpu;" ::: "memory");
  } else {
    asm volatile("fence.acq_rel.sys;" ::: "memory");
  }
}

// A sync at a counter of this GPU is `arrive`, then `pass` until all have come, then `depart`. Together
// they release and acquire.

FERRY_GPU_INLINE void arrive(Word* counter, Word amount) {
  asm volatile("red.release.gpu.global.add.u64 [%0], %1;" ::"l"(__cvta_generic_to_global(counter)),
               "l"(amount)
               : "memory");
}

// Where a fence that only acquires exists, it is cheaper than acquiring with each load.
#if __CUDA_ARCH__ >= 900 && CUDART_VERSION >= 12080
#define FERRY_GPU_PASSAGE "relaxed"
FERRY_GPU_INLINE void depart() { asm volatile("fence.acquire.gpu;" ::: "memory"); }
#else
#define FERRY_GPU_PASSAGE "acquire"
FERRY_GPU_INLINE void depart() {}
#endif

FERRY_GPU_INLINE Word pass(const Word* counter) {
  Word value = 0;
  asm volatile("ld." FERRY_GPU_PASSAGE ".gpu.global.u64 %0, [%1];"
               : "=l"(value)
               : "l"(__cvta_generic_to_global(counter))
               : "memory");
  return value;
}

#define FERRY_GPU_ATOMIC(cuda, builtin, address, operand) atomic##cuda##_system(address, operand)

template <typename Value>
FERRY_GPU_INLINE Value compare_swap(Value* address, Value expected, Value value) {
  return atomicCAS_system(address, expected, value);
}

FERRY_GPU_INLINE Word nanoseconds() {
  Word time = 0;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(time));
  return time;
}

FERRY_GPU_INLINE void relax() {}
FERRY_GPU_INLINE void end_thread() { asm volatile("exit;"); }
FERRY_GPU_INLINE void sync_warp() { __syncwarp(); }
FERRY_GPU_INLINE Word of_first_lane(Word value) { return __shfl_sync(~0U, value, 0); }
FERRY_GPU_INLINE bool in_any_lane(bool holds) { return __any_sync(~0U, holds) != 0; }
FERRY_GPU_INLINE unsigned lowest_bit(Word bits) {
  return static_cast<unsigned>(__ffsll(static_cast<long long>(bits)) - 1);
}

#else

FERRY_GPU_INLINE uint4 load(const uint4* from) {
  const auto* const halves = reinterpret_cast<const Word*>(from);
  const Word both[] = {load(halves), load(halves + 1)};
  uint4 bits;
  __builtin_memcpy(static_cast<void*>(&bits), both, sizeof bits);
  return bits;
}

template <typename Value>
FERRY_GPU_INLINE Value acquire(const Value* from) {
  return __atomic_load_n(from, __ATOMIC_ACQUIRE);
}

FERRY_GPU_INLINE void fence(bool one_gpu) { one_gpu ? __threadfence() : __threadfence_system(); }

FERRY_GPU_INLINE void arrive(Word* counter, Word amount) {
  __atomic_fetch_add(counter, amount, __ATOMIC_RELEASE);
}
FERRY_GPU_INLINE Word pass(const Word* counter) { return acquire(counter); }
FERRY_GPU_INLINE void depart() {}
FERRY_GPU_INLINE unsigned lowest_bit(Word bits) { return static_cast<unsigned>(__builtin_ctzll(bits)); }

#define FERRY_GPU_ATOMIC(cuda, builtin, address, operand) \
  __atomic_##builtin(address, operand, __ATOMIC_RELAXED)

template <typename Value>
FERRY_GPU_INLINE Value compare_swap(Value* address, Value expected, Value value) {
  __atomic_compare_exchange_n(address, &expected, value, false, __ATOMIC_RELAXED, __ATOMIC_RELAXED);
  return expected;
}

#ifdef __HIP__
inline constexpr unsigned warp_size = gpu_shim::amd::wavefront_size;
FERRY_GPU_INLINE Word nanoseconds() { return gpu_shim::amd::nanoseconds(); }
FERRY_GPU_INLINE void relax() { __builtin_amdgcn_s_sleep(1); }
FERRY_GPU_INLINE void end_thread() { __builtin_amdgcn_endpgm(); }
FERRY_GPU_INLINE void sync_warp() {
  __threadfence_block();
  __builtin_amdgcn_wave_barrier();
}
FERRY_GPU_INLINE Word of_first_lane(Word value) { return __shfl(value, 0); }
FERRY_GPU_INLINE bool in_any_lane(bool holds) { return __any(int{holds}) != 0; }
#else
// For a compiler that only checks this code, or builds it for a processor.
inline constexpr unsigned warp_size = 32;
__device__ Word nanoseconds();
__device__ void relax();
__device__ void end_thread();
__device__ void sync_warp();
__device__ Word of_first_lane(Word value);
__device__ bool in_any_lane(bool holds);
#endif

#endif

/// Tells the assembler not to spill a kernel's registers for the sake of what follows.
FERRY_GPU_INLINE void rarely() {
#if defined(__NVCC__) && CUDART_VERSION >= 13000
  asm volatile(".pragma \"frequency 1\";");
#endif
}

/// Returns the value before.
FERRY_GPU_INLINE Word add(Word* address, Word amount) {
  return FERRY_GPU_ATOMIC(Add, fetch_add, reinterpret_cast<unsigned long long*>(address),
                          static_cast<unsigned long long>(amount));
}

}  // namespace platform
#endif

}  // namespace ferry::shmem::gpu
