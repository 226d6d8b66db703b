// What the mover keeps for each context of a GPU: a staging ring, helpers, and lists for its kernel.
#pragma once

#include <condition_variable>
#include <memory>
#include <vector>

#include "move/block_queue.hpp"
#include "move/pipeline.hpp"
#include "move/placement.hpp"

namespace ferry::mover {

/// Returns when the stream's earlier work is done, and the work of other streams that comes before it.
void await_earlier_work(Stream stream);

class Mover {
 public:
  /// It lasts until its context is found destroyed; none is torn down at exit.
  static std::shared_ptr<Mover> of_current_context();

  explicit Mover(driver::Context context);

  int device() const { return context_.device; }
  BlockQueue& blocks() { return blocks_; }

  /// How many threads are worth having for so many bytes just now, the caller included.
  std::size_t threads_for(std::size_t size) const;
  std::size_t threads_for(const Cargo& cargo) const;
  /// Whether staging is expected to beat the driver's own copy of pageable memory.
  bool beats_driver(Direction direction, std::size_t size) const;

  /// Moves the cargo through the ring, after `await_earlier_work`. Returns nothing, having moved nothing, if
  /// there is no pinned memory, or if other threads would keep the ring for longer than it is worth waiting,
  /// plus `patience`.
  std::optional<Report> try_to_stage(const Cargo& cargo, std::size_t threads, Stream stream,
                                     Duration patience = {});
  /// The same. Where that returns nothing, the caller alone stages through pageable memory.
  void stage(const Cargo& cargo, Stream stream);

 private:
  class Turn;

  bool is_lost() const { return ring_.is_lost() || blocks_.is_lost(); }
  void judge_helpers(const Cargo& cargo, const Report& report);

  driver::Context context_;
  bool shares_host_memory_;
  Placement placement_;
  BlockQueue blocks_;
  /// Until then, the helpers are not used.
  std::atomic<Clock::time_point> rest_ends_{};

  std::mutex mutex_;
  std::condition_variable ring_freed_;
  bool is_ring_taken_ = false;
  Stream stream_of_ring_ = nullptr;
  /// Of the transfer that has the ring, and of those that wait for it.
  std::size_t bytes_in_line_ = 0;

  // These belong to the thread that has the ring.
  PinnedPages ring_;
  std::vector<driver::Event> events_;
  Helpers helpers_;
};

}  // namespace ferry::mover
