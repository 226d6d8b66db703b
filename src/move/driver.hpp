// The GPU driver's calls that the mover makes. This is all that differs between CUDA and HIP. A call that
// fails throws `Failure`, unless it says otherwise.
#pragma once

#include <span>
#include <string>

#include "move/types.hpp"

namespace ferry::mover::driver {

enum class MemoryType {
  /// The driver does not know it.
  pageable,
  /// Kernels reach it at the host's address.
  pinned,
  gpu,
  /// Managed memory, and whatever else is best left to the driver.
  other,
};

struct Allocation {
  MemoryType type = MemoryType::other;
  int device = -1;
  /// Empty for pageable memory.
  std::uintptr_t start = 0;
  std::size_t size = 0;

  bool holds(const void* address, std::size_t bytes) const {
    const std::uintptr_t offset = address_of(address) - start;
    return offset < size && bytes <= size - offset;
  }
};

/// `other` if the driver does not answer.
Allocation allocation_at(const void* address);

struct Context {
  /// No two contexts of a process have the same, also if one was destroyed.
  std::uint64_t id = 0;
  int device = 0;
};

bool has_context();
Context current_context();
bool is_of_current_context(Stream stream);

/// Which GPU a default stream stands for, on a thread that has a context.
enum class DefaultGpu { current, of_memory };

/// While it lives, the stream's context is the thread's. For a default stream on a thread without a context,
/// that is the primary one of the GPU that holds one of the addresses.
class ContextScope {
 public:
  ContextScope(Stream stream, const void* address, const void* other_address,
               DefaultGpu choice = DefaultGpu::current);
  ContextScope(const ContextScope&) = delete;
  ContextScope& operator=(const ContextScope&) = delete;
  ~ContextScope();

 private:
  bool has_switched_ = false;
  /// CUDA's device whose primary context was retained, or HIP's device that was current before.
  int device_ = -1;
};

/// While it lives, this thread's waits and allocations cannot break the capture of a graph on another stream,
/// and the thread cannot be cancelled.
class Undisturbed {
 public:
  Undisturbed();
  Undisturbed(const Undisturbed&) = delete;
  Undisturbed& operator=(const Undisturbed&) = delete;
  ~Undisturbed();

 private:
  int capture_mode_ = 0;
  int cancel_state_ = 0;
};

/// Whether that handle means another stream in each thread.
bool is_per_thread(Stream stream);

/// Also true if the driver does not tell, as for the legacy stream while a blocking one captures.
bool is_capturing(Stream stream);

/// Such as `0000:3b:00.0`.
std::string pci_address(int device);
/// Whether the GPU reads pageable memory as fast as pinned, as on Grace Hopper and on integrated GPUs.
bool shares_host_memory(int device);

/// Returns false if the driver refuses.
bool pin(void* memory, std::size_t size);

void copy(void* to, const void* from, std::size_t size, Stream stream);
void copy(const Rows& rows, Stream stream);
/// Whether the driver takes many copies on this stream in one call.
bool has_batches(Stream stream);
/// Between pinned memory and GPUs, and not during a capture.
void copy_batch(std::span<const Block> blocks, Stream stream);
void synchronize(Stream stream);

/// It has no owner, since it ends with its context, after which it must not be touched.
using Event = void*;
Event make_event();
void destroy(Event event);
void record(Event event, Stream stream);
bool has_passed(Event event);

/// It lasts as long as the current context. Null if the GPU cannot run it.
void* load_kernel(const void* image, const char* name);
void launch(void* kernel, unsigned blocks, unsigned threads, void* argument, Stream stream);

}  // namespace ferry::mover::driver
