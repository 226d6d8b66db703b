#include "move/mover.hpp"

#include <algorithm>
#include <cstdlib>

namespace ferry::mover {
namespace {

/// At the profile's rate, or at 10 GB/s.
Duration time_by_driver(Direction direction, std::size_t size) {
  const std::size_t rate = tuning().driver_rate(direction);
  return microseconds(size / (rate > 0 ? rate : 10'000));
}

class OwnedEvent {
 public:
  OwnedEvent() = default;
  OwnedEvent(const OwnedEvent&) = delete;
  OwnedEvent& operator=(const OwnedEvent&) = delete;
  // NOLINTNEXTLINE(bugprone-exception-escape): a driver that makes events can destroy them.
  ~OwnedEvent() { driver::destroy(event_); }

  driver::Event get() const { return event_; }

 private:
  driver::Event event_ = driver::make_event();
};

/// Some of the threads that all GPUs' transfers together may keep busy. The caller always gets itself.
class ThreadShare {
 public:
  ThreadShare(std::size_t wanted, std::size_t limit) {
    std::size_t before = busy;
    do {
      count_ = std::clamp<std::size_t>(limit - std::min(before, limit), 1, wanted);
    } while (!busy.compare_exchange_weak(before, before + count_));
  }
  ThreadShare(const ThreadShare&) = delete;
  ThreadShare& operator=(const ThreadShare&) = delete;
  ~ThreadShare() { busy -= count_; }

  std::size_t count() const { return count_; }

 private:
  static inline std::atomic<std::size_t> busy = 0;
  std::size_t count_ = 1;
};

struct Registry {
  /// A forked child has neither the helpers nor the pinned pages, and may have inherited locks that are held.
  Registry() {
    pthread_atfork(nullptr, nullptr, [] { is_forked = true; });
  }

  static inline std::atomic<bool> is_forked = false;
  std::mutex mutex;
  std::vector<std::shared_ptr<Mover>> movers;
};

}  // namespace

// Waiting for an empty stream is not said to wait for the legacy stream's work, or the reverse. An event is.
void await_earlier_work(Stream stream) {
  const OwnedEvent event;
  driver::record(event.get(), stream);
  driver::synchronize(stream);
}

/// The use of the ring. A transfer waits for it only while that can be quicker than doing without. So none
/// hangs behind another whose stream is held up.
class Mover::Turn {
 public:
  Turn(Mover& mover, const Cargo& cargo, Stream stream, Duration patience)
      : mover_(mover), size_(cargo.size) {
    constexpr std::size_t speedup = 4;
    std::unique_lock lock(mover.mutex_);
    if (mover.stream_of_ring_ == stream && !driver::is_per_thread(stream)) {
      // The driver's copy would take turns with the others on that stream, and hold them up.
      patience += time_by_driver(cargo.direction, speedup * (mover.bytes_in_line_ + size_));
    } else if (mover.bytes_in_line_ / speedup <= size_) {
      patience += time_by_driver(cargo.direction, size_);
    }
    mover.bytes_in_line_ += size_;
    has_ring_ = mover.ring_freed_.wait_for(lock, patience, [&] { return !mover.is_ring_taken_; });
    if (!has_ring_) return;
    mover.is_ring_taken_ = true;
    mover.stream_of_ring_ = stream;
  }
  Turn(const Turn&) = delete;
  Turn& operator=(const Turn&) = delete;

  ~Turn() {
    const std::scoped_lock lock(mover_.mutex_);
    mover_.bytes_in_line_ -= size_;
    if (!has_ring_) return;
    mover_.is_ring_taken_ = false;
    mover_.ring_freed_.notify_all();
  }

  bool has_ring() const { return has_ring_; }

 private:
  Mover& mover_;
  std::size_t size_;
  bool has_ring_ = false;
};

std::shared_ptr<Mover> Mover::of_current_context() {
  if (Registry::is_forked)
    throw Failure(FERRY_MOVE_GPU_ERROR, "a forked process cannot use its parent's GPU");
  static Registry& registry = *new Registry;
  const driver::Context context = driver::current_context();
  const std::scoped_lock lock(registry.mutex);
  for (const auto& mover : registry.movers) {
    if (mover->context_.id == context.id && !mover->is_lost()) return mover;
  }
  std::erase_if(registry.movers, [](const auto& mover) { return mover->is_lost(); });
  return registry.movers.emplace_back(std::make_shared<Mover>(context));
}

Mover::Mover(driver::Context context)
    : context_(context),
      shares_host_memory_(driver::shares_host_memory(context.device)),
      placement_(find_placement(driver::pci_address(context.device), allowed_cpus())),
      blocks_(placement_.node),
      ring_(round_up(tuning().staging, smallest_piece), placement_.node),
      helpers_(placement_.cpus, microseconds(tuning().spin_us)) {}

std::size_t Mover::threads_for(std::size_t size) const {
  if (Clock::now() < rest_ends_.load()) return 1;
  return std::min(tuning().threads_for(size), placement_.threads);
}

// Downloads are no faster with all threads, and slower into new pages, for which they contend.
std::size_t Mover::threads_for(const Cargo& cargo) const {
  const std::size_t threads = threads_for(cargo.size);
  if (cargo.is_file || cargo.direction == Direction::to_gpu) return threads;
  return std::min(threads, divide_up(2 * tuning().threads, 3));
}

// The driver stages too, on one thread.
bool Mover::beats_driver(Direction direction, std::size_t size) const {
  return !shares_host_memory_ && size >= tuning().staging_from(direction) && threads_for(size) > 1;
}

std::optional<Report> Mover::try_to_stage(const Cargo& cargo, std::size_t threads, Stream stream,
                                          Duration patience) {
  const Turn turn(*this, cargo, stream, patience);
  const Clock::time_point start = Clock::now();
  std::byte* const ring = turn.has_ring() ? ring_.get() : nullptr;
  if (ring == nullptr) return std::nullopt;
  while (events_.size() < most_batches) events_.push_back(driver::make_event());
  const ThreadShare share(threads, placement_.threads_of_process);
  Report report =
      run_pipeline(cargo, {{ring, ring_.size()}, events_, helpers_, &blocks_}, share.count(), stream);
  report.setup_time = Clock::now() - start - report.time;
  if (!cargo.is_file) judge_helpers(cargo, report);
  return report;
}

// Where all cores are busy, a helper may lose its core in the middle of a piece, or take the caller's, and
// hold everything up for a time slice. Or none gets a core, and alone the caller takes up to twice the
// driver's time. The helpers then rest until the loss is a small share.
void Mover::judge_helpers(const Cargo& cargo, const Report& report) {
  const Duration by_driver = time_by_driver(cargo.direction, cargo.size);
  Duration loss = report.time - std::max(report.time_alone, by_driver);
  if (!report.was_preempted) loss = std::min(loss, report.stalled);
  if (loss < microseconds(200)) loss = report.was_alone ? std::min(report.time, by_driver) / 2 : Duration();
  if (report.threads == 1 || loss == Duration()) return;
  rest_ends_ = Clock::now() + std::min<Duration>(static_cast<int>(tuning().rest) * loss, milliseconds(500));
}

void Mover::stage(const Cargo& cargo, Stream stream) {
  if (try_to_stage(cargo, threads_for(cargo), stream)) return;
  const std::size_t size = std::min(ring_.size(), 8 * mebibyte);
  const std::unique_ptr<void, void (*)(void*)> ring(std::aligned_alloc(smallest_piece, size), std::free);
  if (ring == nullptr) throw std::bad_alloc();
  const OwnedEvent event;
  const std::array events{event.get()};
  const auto nobody = std::make_unique<Helpers>(placement_.cpus, Duration());
  run_pipeline(cargo, {{static_cast<std::byte*>(ring.get()), size}, events, *nobody}, 1, stream);
}

}  // namespace ferry::mover
