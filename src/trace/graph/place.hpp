// The calls of one type and route from one stack. Advice is found in their sums, and edits them together.
#pragma once

#include <map>
#include <unordered_map>

#include "trace/graph/node.hpp"
#include "trace/model/event.hpp"
#include "trace/model/greatest.hpp"

namespace ferry::trace {

/// A gap up to this is the way from one call to the next. A longer one is other work.
inline constexpr Microseconds longest_way_to_a_call(150);

/// A gap from this on may be the loading of a batch. Less would not pay for handing one between processes.
inline constexpr Microseconds shortest_loading(1000);

/// What samples show a thread to have done between two calls.
struct HostActivity {
  const Stack* python = nullptr;
  const Stack* native = nullptr;
  bool is_asleep = false;

  auto operator<=>(const HostActivity&) const = default;
};

struct ActivityTime {
  Time all{};
  /// The part in which no GPU had work.
  Time idle{};
};

/// Of all calls, or of those with one of a node's flags.
struct CallSums {
  std::uint64_t calls = 0;
  Bytes bytes;
  /// Before the calls, and the same with each gap cut to `longest_way_to_a_call`.
  Time gap{};
  Time short_gap{};
  /// In the calls: on their own account, and waiting for earlier work.
  Time host{};
  Time waited{};
  Time work{};

  CallSums& operator+=(const CallSums& other) {
    *this = {calls + other.calls, bytes + other.bytes,   gap + other.gap,  short_gap + other.short_gap,
             host + other.host,   waited + other.waited, work + other.work};
    return *this;
  }
  Lag mean(Time sum) const { return calls > 0 ? Lag(sum / static_cast<double>(calls)) : Lag(); }
};

struct Place {
  /// In `Graph::places`.
  std::uint32_t index = 0;
  const Stack* stack = nullptr;
  const CallType* type = nullptr;
  Route route;
  /// That of one of the calls; may be null.
  const Stack* native_stack = nullptr;
  /// From the first call to the last.
  Interval time;
  std::size_t processes = 0;
  /// Otherwise it is a sleep or a hand-over between threads, and found only in the rounds that show it.
  bool is_call = true;

  CallSums all;
  CallSums repeats;
  CallSums in_row;
  CallSums refills;
  /// Whether the calls are those of the program's `empty_cache` in PyTorch.
  bool empties_cache = false;
  /// How many of the calls wait for the GPU, or would if it were busy.
  std::uint64_t blocking_calls = 0;
  /// The calls' own time, without the few that took far longer.
  Time usual_host{};
  /// How many of the gaps before them reach `shortest_loading`.
  std::uint64_t long_gaps = 0;
  /// Within the work of graphs and batches, the time in which none of their pieces ran.
  Time pauses{};
  /// Whether a graph's nodes were timed one by one, which slows its launch.
  bool has_timed_nodes = false;
  Engine engine = Engine::none;

  /// For a synchronisation, the copy that it follows in one call of the program, or after which the host goes
  /// on.
  const Place* copy = nullptr;
  /// For a call that makes a stream wait, what it waits for.
  Engine awaited_engine = Engine::none;
  /// For a `free`, a place whose memory it gave back. For bytes that are sent again, where they were sent
  /// first.
  const Place* earlier = nullptr;

  /// For copies: how many were small, and had another stream than the latest kernel.
  std::uint64_t small_copies = 0;
  std::uint64_t copies_on_own_stream = 0;
  /// The profile's times for them, as they are, from pinned memory, and under `ferry boost`.
  Time price{};
  Time pinned_price{};
  Time boosted_price{};
  /// The sizes of pageable buffers by address; not more than some thousand.
  std::unordered_map<std::uint64_t, Bytes> buffers;

  /// Of the gaps before the calls.
  std::map<HostActivity, ActivityTime> activities;

  const Site* site() const { return stack->site; }
  CallKind kind() const { return type->kind; }
  /// In one process.
  std::uint64_t rounds() const { return all.calls / std::max<std::size_t>(processes, 1); }
  bool is_pageable() const {
    return route.source.kind == MemoryKind::pageable || route.destination.kind == MemoryKind::pageable;
  }
  bool runs_kernels() const { return computes(engine); }
  bool orders_streams() const { return kind() == CallKind::event_record || kind() == CallKind::event_wait; }
  bool is_small_copy() const { return 2 * small_copies > all.calls; }

  /// The Python call in which that happened. A library's own thread has none, but works on its copies for
  /// theirs.
  const Stack* python_of(const HostActivity& activity) const {
    const bool serves_copy = stack->is_python && (kind() == CallKind::copy || orders_streams());
    return activity.python == nullptr && serves_copy ? stack : activity.python;
  }

  /// The share of the sampled time in its gaps that `matches` a `HostActivity`.
  double share_of_gaps(auto matches) const {
    Time sampled{};
    Time matching{};
    for (const auto& [activity, spent] : activities) {
      sampled += spent.all;
      if (matches(activity)) matching += spent.all;
    }
    return sampled > Time() ? matching / sampled : 0;
  }
};

}  // namespace ferry::trace
