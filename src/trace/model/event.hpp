// One call of a traced program, joined with the device work that it caused. Events are streamed, never all
// in memory; what they point to lives as long as the reader that made them.
#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "machine/endpoint.hpp"
#include "results/results.hpp"
#include "trace/model/records.hpp"
#include "trace/model/stack.hpp"
#include "trace/model/tracer_cost.hpp"

namespace ferry {

/// A duration, or a moment counted from the start of the traced command.
using Nanoseconds = std::chrono::nanoseconds;

struct Interval {
  Nanoseconds start{};
  Nanoseconds end{};

  Nanoseconds length() const { return end - start; }
};

/// What calls have in common when they differ only in site, time and data.
struct CallType {
  std::string name;
  CallKind kind = CallKind::other;
  Origin origin = Origin::measured;
  /// What the agent states about the call, such as `n_dpus`.
  Fields<Value> params;
  /// For each key, an amount that gives that metric when it is divided by the call's seconds.
  Fields<double> rates;
};

struct TracedProcess {
  /// Counts from 0.
  std::size_t index = 0;
  int id = 0;
  /// Its number in a job of mpirun, torchrun or the like; -1 outside one.
  int rank = -1;
  std::string host;
  std::string program;
  /// Whether it ended without running its exit handlers, or still runs.
  bool cut_short = false;
};

struct Route {
  Memory source;
  Memory destination;

  bool to_gpu() const { return is_host(source) && destination.kind == MemoryKind::device; }
  bool to_host() const { return is_host(destination) && source.kind == MemoryKind::device; }
  static bool is_host(Memory memory) {
    return memory.kind == MemoryKind::pageable || memory.kind == MemoryKind::pinned;
  }

  auto operator<=>(const Route&) const = default;
};

/// A kernel, copy, memset or whole graph, as the device timed it.
struct Work {
  CallKind kind = CallKind::other;
  Interval time;
  Bytes bytes;
  Route route;
  int device = 0;
  std::uint32_t stream = 0;
  /// A kernel's name.
  std::string_view name;
  /// Whether a kernel leaves at least half of the GPU free.
  bool is_narrow = false;
  /// For a collective: the group of ranks that take part, where that is known and is not all of them.
  std::string_view group;
};

/// The stream that a call waits for, records an event on, or makes wait.
struct StreamName {
  int device = 0;
  /// As `Work::stream`. Without one, it is all of the device's.
  std::optional<std::uint32_t> number;
};

/// What a thread was doing at one moment between two calls.
struct HostSample {
  Nanoseconds time{};
  /// Either may be null. The native one has only the instruction that ran.
  const Stack* python = nullptr;
  const Stack* native = nullptr;
  bool is_asleep = false;
};

/// What is known of a thread's time between its last call and this one.
struct Gap {
  /// The tracer's own part.
  Nanoseconds overhead{};
  std::optional<Nanoseconds> asleep;
  std::span<const HostSample> samples;
};

/// The thread whose Python code a library's thread works for.
struct Employer {
  int thread = 0;
  /// Since its last call: the samples so far, and all its sleep until its next.
  Gap gap;
};

/// Equal types, sites and ranges are one object each, so their addresses identify them.
struct Event {
  const TracedProcess* process = nullptr;
  /// Zero for what no call caused, such as a migration: `time` is then the device's.
  int thread = 0;
  const CallType* type = nullptr;
  const Site* site = nullptr;
  /// The enclosing ranges, as `epoch/step`; empty outside any. For a range, its own path.
  const std::string* range = nullptr;
  /// The host's time in the call.
  Interval time;
  Bytes bytes;
  /// What is allocated, pinned or set is the destination.
  Route route;
  /// Of the memory that is allocated, freed or migrated, or of a copy's host side; or an event's handle.
  std::uint64_t address = 0;
  /// A hash of the copied bytes; zero if none was taken.
  std::uint64_t digest = 0;
  bool failed = false;
  /// The process ended inside this call, whose end is therefore unknown.
  bool unfinished = false;
  std::span<const Work> work;
  /// Its site is `site`.
  const Stack* stack = nullptr;
  /// Below a Python stack, where it was taken.
  const Stack* native_stack = nullptr;
  std::optional<StreamName> stream;
  Gap gap;
  std::optional<Employer> employer;

  CallKind kind() const { return type->kind; }

  Seconds device_time() const {
    Seconds sum{};
    for (const Work& piece : work) sum += piece.time.length();
    return sum;
  }
};

/// What is known of a traced run besides its events.
struct TracedRun {
  Seconds duration{};
  /// Whether only a part of the run was to be traced.
  bool is_limited = false;
  bool has_device_times = true;
  bool has_digests = false;
  /// Whether another profiler recorded it.
  bool is_imported = false;
  std::uint64_t lost_calls = 0;
  std::uint64_t lost_work = 0;
  /// What the agents have to tell.
  std::vector<Finding> notes;
  /// Nothing if it was not measured on that machine.
  std::optional<TracerCost> tracer_cost;
};

/// A moment at which the traced part of a process begins or ends.
struct TracingSwitch {
  const TracedProcess* process = nullptr;
  int thread = 0;
  Nanoseconds time{};
  bool is_on = false;
};

class EventSink {
 public:
  virtual ~EventSink() = default;
  /// Events come process by process, and within one in the order of their start. A range comes at its end.
  virtual void add(const Event& event) = 0;
  virtual void add_switch(const TracingSwitch& /*change*/) {}
};

/// An event log, or the files of another profiler.
class EventSource {
 public:
  virtual ~EventSource() = default;
  virtual const TracedRun& run() const = 0;
  /// Whether any of the processes ran on this host.
  virtual bool ran_on(std::string_view host) const = 0;
  /// Streams all events, by rank and then by process id. It may be called again.
  virtual void read(EventSink& sink) = 0;
};

}  // namespace ferry
