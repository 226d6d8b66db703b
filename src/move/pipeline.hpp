// Moving data through a ring of staging memory: threads fill or empty pieces of it, while the GPU copies
// others.
#pragma once

#include <span>

#include "move/driver.hpp"
#include "move/helpers.hpp"

namespace ferry::mover {

class BlockQueue;

/// Bytes of the cargo, and where they lie in the ring.
struct Stretch {
  std::size_t start = 0;
  std::size_t size = 0;
  std::byte* staged = nullptr;
  /// Whether the host's stores should bypass the caches.
  bool streams = false;
};

/// What is moved, seen as one sequence of bytes.
class Cargo {
 public:
  Cargo(Direction way, std::size_t bytes) : direction(way), size(bytes) {}

  /// Fills or empties the ring, on any thread. Returns 0, or an `errno` value.
  virtual int move_on_host(Stretch stretch) const noexcept = 0;
  /// Queues the copies between the ring and the GPU. `blocks` is null if the ring is not pinned.
  virtual void queue_on_gpu(Stretch stretch, BlockQueue* blocks, Stream stream) const = 0;

  Direction direction;
  std::size_t size;
  /// Its pieces take a system call each, and may wait for a drive.
  bool is_file = false;

 protected:
  ~Cargo() = default;
};

/// How a staged transfer went.
struct Report {
  std::size_t threads = 1;
  Duration time{};
  /// Before that: pinning the ring and starting threads, which only the first transfers do.
  Duration setup_time{};
  /// In pieces, summed over the threads.
  Duration host_time{};
  /// What one thread would have taken for the pieces, by the fastest that the caller did itself if it did
  /// any.
  Duration time_alone{};
  /// The caller had nothing to do while the oldest piece was with a helper.
  Duration stalled{};
  /// The helpers did next to none of the pieces.
  bool was_alone = false;
  /// The caller had to give up its core.
  bool was_preempted = false;
};

struct Equipment {
  /// A multiple of `smallest_piece`, at such an address.
  std::span<std::byte> ring;
  /// As many batches can be under way.
  std::span<const driver::Event> events;
  Helpers& helpers;
  BlockQueue* blocks = nullptr;
};

inline constexpr std::size_t most_batches = 8;

/// Returns when all has arrived. Neither the GPU nor a helper uses the ring after that, or after a `Failure`.
///
/// Only the calling thread calls the driver, and only on `stream`. So order, default streams and errors are
/// those of any other call of that thread. `threads` includes it.
Report run_pipeline(const Cargo& cargo, const Equipment& equipment, std::size_t threads, Stream stream);

}  // namespace ferry::mover
