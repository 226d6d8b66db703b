// The edges on the host's side. A call follows its thread's last one, unless the thread slept in between:
// then it follows what woke the thread, which is another thread's call or the end of some device work.
#pragma once

#include "trace/graph/device_order.hpp"

namespace ferry::trace {

class ThreadOrder {
 public:
  ThreadOrder(ProcessGraph& process, const DeviceOrder& devices) : process_(process), devices_(devices) {}

  /// A wait that no traced call shows, as when JAX's caller sleeps until a result has arrived.
  struct SilentWait {
    Node node;
    Interval time;
    /// Null if no sample fell into it.
    const Stack* stack = nullptr;
  };
  /// The wait before this call, if there was one. It must be ended like a call before this one is begun.
  std::optional<SilentWait> silent_wait_before(const Event& event);

  /// A library's thread may sleep until Python hands it work, which no traced call shows. JAX uploads so.
  struct HandOver {
    Nanoseconds time{};
    /// Of the employer, until then.
    Gap gap;
  };
  /// The hand-over before this call, if the employer worked on the way to it. It must be added like a call of
  /// the employer's, and then ended.
  std::optional<HandOver> hand_over_before(const Event& event);
  void end_hand_over(int employer, const HandOver& hand_over);

  /// Fills in the start of the process's next node. Returns the time since what it follows.
  Interval begin_call(int id, Nanoseconds start, const Gap& gap, Node& node);
  void end_call(int id, Nanoseconds end);

 private:
  struct Thread {
    std::uint16_t index = 0;
    /// Its latest call, and the one before, for as long as the latest has not ended.
    Ending latest;
    Ending earlier;
    /// Whether the sleep before its next call has been explained by a silent wait.
    bool has_woken = false;
    /// How much of that sleep lay before a hand-over.
    Nanoseconds slept{};

    Nanoseconds rest_of(Nanoseconds asleep) const { return std::max(asleep - slept, Nanoseconds()); }
  };

  Thread& thread_of(int id);
  /// The call of another thread that ended last by `time`.
  Ending latest_other(const Thread& own, Nanoseconds time) const;

  ProcessGraph& process_;
  const DeviceOrder& devices_;
  std::unordered_map<int, Thread> threads_;
  /// The threads that made calls last, which are the only ones that are searched.
  std::vector<const Thread*> recent_;
};

}  // namespace ferry::trace
