// Threads that share the host's part of a transfer with its caller. They never call the GPU's driver.
#pragma once

#include <pthread.h>
#include <sched.h>
#include <semaphore.h>

#include <array>
#include <atomic>
#include <optional>

#include "move/tuning.hpp"
#include "move/waiting.hpp"

namespace ferry::mover {

/// The caller releases numbered pieces, and whoever is awake claims the next. Nobody waits for a helper that
/// has claimed nothing, so one that wakes late, or never, costs nothing. There is one caller at a time.
class Helpers {
 public:
  class Work {
   public:
    /// On any thread.
    virtual void do_piece(std::size_t piece) noexcept = 0;

   protected:
    ~Work() = default;
  };

  /// So many pieces may be released beyond `count_done`.
  static constexpr std::size_t most_open_pieces = 512;

  /// After `spin` without work, a helper sleeps.
  Helpers(const cpu_set_t& cpus, Duration spin) : cpus_(cpus), spin_(spin) {}
  Helpers(const Helpers&) = delete;
  Helpers& operator=(const Helpers&) = delete;
  ~Helpers();

  /// Starts threads as needed, and returns how many will help: fewer if the system gives no more.
  std::size_t begin(Work& work, std::size_t count);
  /// The pieces below `end` may now be done.
  void release(std::size_t end);
  std::size_t count_unclaimed() const;
  /// Does the next piece on this thread, if there is one, and returns its number.
  std::optional<std::size_t> do_next();
  /// The pieces that are done from the first on, without a gap.
  std::size_t count_done();
  /// Drops the unclaimed pieces, and waits for the others. Then no thread uses the work any more.
  void end();

 private:
  struct alignas(64) Helper {
    Helpers* team = nullptr;
    std::size_t index = 0;
    pthread_t thread{};
    sem_t alarm{};
    std::atomic<bool> is_asleep = false;
  };

  bool start(Helper& helper);
  void serve(Helper& helper);
  void wake_from(std::size_t first);

  cpu_set_t cpus_;
  Duration spin_;
  std::array<Helper, most_threads - 1> helpers_;
  std::size_t started_ = 0;
  std::atomic<std::size_t> wanted_ = 0;
  std::atomic<bool> is_dismissed_ = false;

  // Pieces are counted over all works, so a helper that is late cannot mistake one work's for another's. It
  // reads `work_` and `first_` only once it has claimed a piece, which keeps the work from ending.
  Work* work_ = nullptr;
  std::uint64_t first_ = 0;
  alignas(64) std::atomic<std::uint64_t> released_ = 0;
  alignas(64) std::atomic<std::uint64_t> claimed_ = 0;
  alignas(64) std::uint64_t done_ = 0;
  /// Each piece that is done leaves its number plus one.
  std::array<std::atomic<std::uint64_t>, most_open_pieces> marks_{};
};

}  // namespace ferry::mover
