// Finding that a job makes no progress, and saying what each PE waits for.
#pragma once

#include <array>
#include <atomic>
#include <functional>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "core/units.hpp"
#include "shmem/backend/backend.hpp"

namespace ferry::shmem {

class Caller;
class Pe;
struct Group;

struct Awaited {
  /// `flag == 1, but it is 0`.
  std::string text;
  /// Instead, for a collective: the PEs that must all arrive.
  const Group* group = nullptr;
  /// The routine and its place, if a thread stands in for the one that waits.
  std::string where;
};
/// Called only for a report, so it may be slow.
using Describe = std::function<Awaited()>;

/// How a PE stands. It lies in symmetric memory, where the others read it.
struct Status {
  std::uint64_t progress = 0;
  /// Not zero while a thread waits. Its text comes later, as finding a line can take seconds.
  std::uint64_t waits = 0;
  /// The groups that its threads wait in.
  std::array<std::uint64_t, 7> groups{};
  std::array<char, 64> last_call{};
  /// What its threads wait for; empty if none does.
  std::array<char, 1912> text{};
};

/// A thread's time without progress.
struct Stall {
  std::optional<Clock::time_point> next_look;
  bool published = false;
};

/// It has no thread: those that wait anyway publish why, and read the others' status through the backends.
class Watchdog {
 public:
  /// Counts in the PE's status as a wait for as long as it lives.
  class Waiting {
   public:
    explicit Waiting(const Watchdog& watchdog) : waits_(watchdog.status().waits) { ++waits_; }
    ~Waiting() { --waits_; }
    Waiting(const Waiting&) = delete;
    Waiting& operator=(const Waiting&) = delete;

   private:
    std::atomic_ref<std::uint64_t> waits_;
  };

  explicit Watchdog(Pe& pe);

  void entered(const Caller& caller);
  void progressed(Caller& caller);
  /// Ends the job if no PE has made progress for the timeout. Call it often.
  void stalled(Caller& caller, const Describe& describe);

  /// Ends a report.
  std::string advice;

 private:
  struct Entry {
    std::string text;
    std::uint64_t group = 0;
  };

  struct Neighbour {
    Status seen;
    Status incoming;
    std::optional<Ticket> ticket;
    Clock::time_point answered;
  };

  Status& status() const;
  Entry entry_for(const Caller& caller, const Awaited& awaited) const;
  void publish();
  void survey();
  Seconds delay() const;
  std::string state_of(const Neighbour& neighbour, Clock::time_point now) const;
  std::string report(Clock::time_point now) const;

  Pe& pe_;
  Clock::duration interval_;
  std::mutex mutex_;
  std::map<const Caller*, Entry> entries_;
  std::vector<Neighbour> neighbours_;
  std::uint64_t total_progress_ = 0;
  Clock::time_point last_change_;
};

}  // namespace ferry::shmem
