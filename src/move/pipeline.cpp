#include "move/pipeline.hpp"

#include <sys/resource.h>

#include <algorithm>
#include <bit>
#include <system_error>

#include "move/host_copy.hpp"

namespace ferry::mover {
namespace {

/// The link is idle during the first piece of an upload and the last of a download, so each thread gets
/// several. A download's are larger, as threads that first touch the same huge page each clear one.
std::size_t piece_size(const Cargo& cargo, std::size_t ring, std::size_t threads) {
  const bool is_upload = cargo.direction == Direction::to_gpu && !cargo.is_file;
  const std::size_t largest = std::min(is_upload ? tuning().upload_piece : tuning().download_piece, ring / 8);
  const std::size_t share = cargo.size / (threads * (is_upload ? 8 : 4));
  return std::bit_floor(std::min(std::max(share, (cargo.is_file ? 256 : 64) * kibibyte), largest));
}

/// The GPU reads lines that lie in a core's own cache at less than half the link's speed, so uploads bypass
/// the caches. That triples the memory's traffic, though. Where many threads get far ahead of the link, their
/// lines have reached the shared cache by the time that they are read.
bool bypasses_caches(const Cargo& cargo, std::size_t threads) {
  if (cargo.direction == Direction::to_host) return cargo.size >= tuning().streaming_from;
  return cargo.size < tuning().cached_from || threads < 8;
}

long count_preemptions() {
  rusage usage{};
  getrusage(RUSAGE_THREAD, &usage);
  return usage.ru_nivcsw;
}

// Pieces are small, so that the link starts early and threads share evenly. Copies on the GPU's side are
// batches of adjacent pieces, since each costs the link some microseconds.
class Pipeline final : Helpers::Work {
 public:
  Pipeline(const Cargo& cargo, const Equipment& equipment, std::size_t threads, Stream stream)
      : cargo_(cargo),
        equipment_(equipment),
        helpers_(equipment.helpers),
        stream_(stream),
        is_upload_(cargo.direction == Direction::to_gpu),
        streams_(bypasses_caches(cargo, threads)),
        piece_(piece_size(cargo, equipment.ring.size(), threads)),
        pieces_(divide_up(cargo.size, piece_)),
        slots_(std::min(equipment.ring.size() / piece_, Helpers::most_open_pieces)),
        largest_batch_(std::clamp<std::size_t>(tuning().batch / piece_, 1, slots_ / 4)),
        helper_count_(helpers_.begin(*this, std::min(threads, pieces_) - 1)) {}
  Pipeline(const Pipeline&) = delete;
  Pipeline& operator=(const Pipeline&) = delete;
  ~Pipeline() { helpers_.end(); }

  Report run() {
    const long preemptions = count_preemptions();
    const Clock::time_point start = Clock::now();
    Clock::time_point active_at = start;
    Clock::time_point before = start;
    while ((is_upload_ ? arrived_ : done_on_host_) < pieces_) {
      const bool has_moved = advance() || take_piece(before - active_at);
      if (!has_moved) pause_after(before - active_at);
      const Clock::time_point now = Clock::now();
      if (has_moved) active_at = now;
      if (!has_moved && queued_ == arrived_) stalled_ += now - before;
      before = now;
    }
    const Duration host_time(host_time_.load());
    return {.threads = helper_count_ + 1,
            .time = before - start,
            .host_time = host_time,
            .time_alone = fastest_piece_ < Duration::max()
                              ? fastest_piece_ * static_cast<Duration::rep>(pieces_)
                              : host_time - stalled_,
            .stalled = stalled_,
            .was_alone = own_pieces_ >= pieces_ - (pieces_ / 8),
            .was_preempted = count_preemptions() > preemptions};
  }

 private:
  Stretch stretch_of(std::size_t first, std::size_t count) const {
    const std::size_t start = first * piece_;
    return {start, std::min(count * piece_, cargo_.size - start), &equipment_.ring[first % slots_ * piece_],
            streams_};
  }

  void do_piece(std::size_t piece) noexcept override {
    const Clock::time_point start = Clock::now();
    if (const int error = cargo_.move_on_host(stretch_of(piece, 1))) error_ = error;
    finish_streaming();
    host_time_.fetch_add((Clock::now() - start).count(), std::memory_order_relaxed);
  }

  /// Hands on what the GPU and the threads have finished. Returns whether there was any.
  bool advance() {
    const std::size_t progress = arrived_ + done_on_host_ + queued_;
    for (; oldest_batch_ < next_batch_ && driver::has_passed(event_of(oldest_batch_)); ++oldest_batch_)
      arrived_ = batch_ends_[oldest_batch_ % most_batches];
    done_on_host_ = helpers_.count_done();
    if (error_ != 0) {
      throw Failure(FERRY_MOVE_FILE_ERROR,
                    (is_upload_ ? "reading the file: " : "writing the file: ") +
                        (error_ == ENODATA ? "it ends too early" : std::generic_category().message(error_)));
    }
    helpers_.release(is_upload_ ? std::min(arrived_ + slots_, pieces_) : arrived_);
    while (queue_batch(is_upload_ ? done_on_host_ : std::min(done_on_host_ + slots_, pieces_))) {
    }
    return arrived_ + done_on_host_ + queued_ > progress;
  }

  /// The GPU may copy the pieces below `ready`. A batch waits to be full unless the link is about to run dry.
  bool queue_batch(std::size_t ready) {
    const std::size_t under_way = next_batch_ - oldest_batch_;
    if (ready == queued_ || under_way == equipment_.events.size()) return false;
    // A download's batches start small, so that the threads can start early.
    const std::size_t wanted = is_upload_
                                   ? largest_batch_
                                   : std::min(std::max(queued_, 256 * kibibyte / piece_ + 1), largest_batch_);
    const std::size_t full = std::min({wanted, slots_ - (queued_ % slots_), pieces_ - queued_});
    const std::size_t count = std::min(ready - queued_, full);
    if (count < full && under_way >= 2) return false;
    cargo_.queue_on_gpu(stretch_of(queued_, count), equipment_.blocks, stream_);
    driver::record(event_of(next_batch_), stream_);
    batch_ends_[next_batch_++ % most_batches] = queued_ += count;
    return true;
  }

  /// Nobody feeds the link while the caller does a piece, so it leaves to the helpers what they take at once.
  bool take_piece(Duration idle) {
    if (helpers_.count_unclaimed() <= helper_count_ && idle < microseconds(3)) return false;
    const Clock::time_point start = Clock::now();
    const auto piece = helpers_.do_next();
    if (!piece) return false;
    // The last one may be short.
    if (*piece + 1 < pieces_) fastest_piece_ = std::min(fastest_piece_, Clock::now() - start);
    ++own_pieces_;
    return true;
  }

  driver::Event event_of(std::size_t batch) const {
    return equipment_.events[batch % equipment_.events.size()];
  }

  const Cargo& cargo_;
  const Equipment& equipment_;
  Helpers& helpers_;
  Stream stream_;
  bool is_upload_;
  bool streams_;
  std::size_t piece_;
  std::size_t pieces_;
  std::size_t slots_;
  std::size_t largest_batch_;
  std::size_t helper_count_;

  // Pieces from the first on.
  std::size_t done_on_host_ = 0;
  std::size_t queued_ = 0;
  std::size_t arrived_ = 0;
  std::size_t oldest_batch_ = 0;
  std::size_t next_batch_ = 0;
  std::array<std::size_t, most_batches> batch_ends_{};

  Duration stalled_{};
  Duration fastest_piece_ = Duration::max();
  std::size_t own_pieces_ = 0;
  alignas(64) std::atomic<Duration::rep> host_time_ = 0;
  alignas(64) std::atomic<int> error_ = 0;
};

}  // namespace

Report run_pipeline(const Cargo& cargo, const Equipment& equipment, std::size_t threads, Stream stream) {
  try {
    return Pipeline(cargo, equipment, threads, stream).run();
  } catch (...) {
    driver::synchronize(stream);  // If this fails too, the GPU does no more work at all.
    throw;
  }
}

}  // namespace ferry::mover
