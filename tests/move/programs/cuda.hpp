// The CUDA driver as these programs use it, and their checks.
#pragma once

#include <cuda.h>
#include <dlfcn.h>
#include <ferry/move.hpp>
#include <unistd.h>

#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <source_location>
#include <vector>

#define FERRY_SYMBOL(versioned) #versioned
/// The driver's function. `CU` also checks its result.
#define DRIVER(name) reinterpret_cast<decltype(&(name))>(cases::find(FERRY_SYMBOL(name)))
#define CU(name, ...) cases::expect(DRIVER(name)(__VA_ARGS__) == CUDA_SUCCESS)

namespace cases {

using Bytes = std::vector<unsigned char>;

inline void expect(bool holds, std::source_location place = std::source_location::current()) {
  if (holds) return;
  std::fprintf(stderr, "%s:%u does not hold. The mover's last error: %s\n", place.file_name(), place.line(),
               ferry_move_last_error());
  std::_Exit(1);
}

inline void* find(const char* symbol) {
  static void* const library = dlopen("libcuda.so.1", RTLD_NOW);
  return library != nullptr ? dlsym(library, symbol) : nullptr;
}

/// As a CUDA runtime finds it.
inline void* find_by_version(const char* name, bool is_per_thread = false, int version = 12000) {
  void* finder = nullptr;
  void* function = nullptr;
  CU(cuGetProcAddress, "cuGetProcAddress", &finder, 12000, 0, nullptr);
  reinterpret_cast<decltype(&cuGetProcAddress)>(finder)(
      name, &function, version, is_per_thread ? CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM : 0, nullptr);
  return function;
}

inline bool is_stand_in() { return find("fake_fail") != nullptr; }

/// With the stand-in only.
inline void fail_calls(const char* name, int passing, int failing) {
  reinterpret_cast<void (*)(const char*, int, int)>(find("fake_fail"))(name, passing, failing);
}
inline int count_calls(const char* name) {
  return reinterpret_cast<int (*)(const char*)>(find("fake_calls"))(name);
}

/// Of a buffer. It is several times the staging ring.
inline std::size_t buffer_size = 0;
/// Whether copies are made by `ferry/move.h`, or by the driver.
inline bool uses_library = false;

inline CUdeviceptr address(const void* pointer) { return reinterpret_cast<CUdeviceptr>(pointer); }

inline void enter_gpu(CUdevice device = 0) {
  CUcontext context = nullptr;
  CU(cuDevicePrimaryCtxRetain, &context, device);
  CU(cuCtxSetCurrent, context);
}

inline unsigned char* allocate_on_gpu(std::size_t size = buffer_size) {
  CUdeviceptr memory = 0;
  CU(cuMemAlloc, &memory, size);
  return reinterpret_cast<unsigned char*>(memory);
}

inline unsigned char* allocate_pinned(std::size_t size = buffer_size) {
  void* memory = nullptr;
  CU(cuMemAllocHost, &memory, size);
  return static_cast<unsigned char*>(memory);
}

inline CUstream make_stream(unsigned flags = CU_STREAM_NON_BLOCKING) {
  CUstream stream = nullptr;
  CU(cuStreamCreate, &stream, flags);
  return stream;
}

/// Returns 0 or an error's number.
inline int copy(void* to, const void* from, std::size_t size, CUstream stream = nullptr) {
  if (uses_library) return ferry_move_copy(to, from, size, stream);
  // Once, as the driver finds nothing while the process exits.
  static const auto call = reinterpret_cast<decltype(&cuMemcpyAsync)>(find_by_version("cuMemcpyAsync"));
  return call(address(to), address(from), size, stream);
}

struct Dice {
  std::uint64_t state;

  std::uint64_t next() {
    state += 0x9e3779b97f4a7c15;
    const std::uint64_t mixed = (state ^ (state >> 30U)) * 0xbf58476d1ce4e5b9;
    return (mixed ^ (mixed >> 27U)) * 0x94d049bb133111eb >> 8U;
  }
  std::size_t below(std::size_t limit) { return next() % limit; }
  bool toss() { return below(2) == 0; }

  void fill(unsigned char* bytes, std::size_t size) {
    for (std::size_t done = 0; done < size; done += 7) {
      const std::uint64_t word = next();
      size - done >= 7 ? std::memcpy(bytes + done, &word, 7) : std::memcpy(bytes + done, &word, size - done);
    }
  }
};

inline Bytes random_bytes(std::uint64_t seed, std::size_t size = buffer_size) {
  Bytes bytes(size);
  Dice{seed}.fill(bytes.data(), size);
  return bytes;
}

/// By a copy into pinned memory, which nothing stands in for.
inline bool gpu_holds(const unsigned char* gpu, const Bytes& expected) {
  unsigned char* const pinned = allocate_pinned(expected.size());
  CU(cuCtxSynchronize);
  CU(cuMemcpyDtoH, pinned, address(gpu), expected.size());
  return std::memcmp(pinned, expected.data(), expected.size()) == 0;
}

/// Holds a stream up. It gives up after five seconds, so that a deadlock shows as a failure.
class Hold {
 public:
  explicit Hold(CUstream stream) {
    const auto wait = [](void* own) {
      auto& hold = *static_cast<Hold*>(own);
      for (int naps = 0; !hold.is_released_ && !hold.has_given_up_; usleep(1000))
        hold.has_given_up_ = ++naps > 5000;
    };
    CU(cuLaunchHostFunc, stream, wait, this);
  }

  /// Returns false if that is too late.
  bool release() {
    is_released_ = true;
    return !has_given_up_;
  }

 private:
  std::atomic<bool> is_released_ = false;
  std::atomic<bool> has_given_up_ = false;
};

/// Turns byte `i` into 5 times itself, plus `key` and `i`.
CUfunction load_mix();
void launch_mix(CUfunction kernel, unsigned char* gpu, std::size_t size, unsigned key, CUstream stream);

/// Returns a digest of all that it left in memory.
std::uint64_t run_random_program(std::uint64_t seed, int steps);

struct Case {
  const char* name;
  void (*run)();
};
/// Those that any copy must pass, and those of the library alone.
std::vector<Case> copy_cases();
std::vector<Case> library_cases();

}  // namespace cases
