// The names and keys of a trace's records. They are part of the result format (docs/tracing.md).
#pragma once

#include <vector>

#include "results/keys.hpp"
#include "results/typed_record.hpp"

namespace ferry {

namespace record_name {

/// The run as a whole. A traced call's record has the call's own name.
inline constexpr std::string_view trace = "trace";
inline constexpr std::string_view advice = "advice";

}  // namespace record_name

/// Event logs hold these numbers, so a new kind goes at the end.
enum class CallKind : std::uint8_t {
  other,
  alloc,
  free,
  pin,
  unpin,
  load,
  copy,
  memset,
  launch,
  graph,
  communication,
  sync,
  prefetch,
  /// A call that only added a node to a graph.
  captured,
  /// No call: pages of managed memory that moved.
  migration,
  /// No call: a stretch that the program named.
  range,
  /// A call that records an event on a stream, and one that makes a stream wait for an event.
  event_record,
  event_wait,
};
inline constexpr Names<CallKind, 18> call_kind_names{
    "other",    "alloc",    "free",      "pin",   "unpin",         "load",
    "copy",     "memset",   "launch",    "graph", "communication", "sync",
    "prefetch", "captured", "migration", "range", "event_record",  "event_wait"};
constexpr const auto& names_of(CallKind) { return call_kind_names; }

namespace trace_key {

// Parameters.
inline constexpr Parameter<std::string> kind{"e_kind"};
inline constexpr auto call_kind = kind.as<CallKind>();
inline constexpr Parameter<std::string> range{"e_range"};
inline constexpr Parameter<int> rank{"n_rank"};

// Metrics of calls.
inline constexpr Metric<std::size_t> calls{"calls"};
inline constexpr Metric<std::size_t> failed{"n_failed"};
inline constexpr Metric<Bytes> bytes{"total_B"};
inline constexpr Metric<Microseconds> host_time{"host_us"};
inline constexpr Metric<Microseconds> waiting{"waiting_us"};
inline constexpr Metric<Microseconds> device_time{"device_us"};
inline constexpr Metric<Microseconds> latency_p99{"latency_p99_us"};

// Metrics of the run.
inline constexpr Metric<Microseconds> run_time{"run_us"};
inline constexpr Metric<Microseconds> traced_time{"traced_us"};
inline constexpr Metric<Microseconds> active_time{"active_us"};
inline constexpr Metric<std::size_t> processes{"n_processes"};
inline constexpr Metric<std::size_t> all_calls{"n_calls"};
inline constexpr Metric<std::size_t> lost_calls{"n_lost_calls"};
inline constexpr Metric<std::size_t> lost_work{"n_lost_device_times"};
inline constexpr Metric<bool> cut_short{"b_cut_short"};
/// As a shell gives it: 128 plus the signal for a program that was killed. Absent if the log does not know.
inline constexpr Metric<int> exit_status{"exit_status"};

// Advice.
inline constexpr Metric<Microseconds> saving{"saving_us"};
inline constexpr Note<std::string> evidence{"evidence"};
inline constexpr Note<std::string> remedy{"remedy"};

}  // namespace trace_key

/// The traced run as a whole.
struct TraceTotals {
  Microseconds run_time{};
  std::size_t processes = 0;
  std::size_t calls = 0;
  std::size_t lost_calls = 0;
  /// The pieces of device work whose time is missing.
  std::size_t lost_work = 0;
  bool is_cut_short = false;
  /// If only a part of the run was traced.
  std::optional<Microseconds> traced_time;
  /// Otherwise, for a program that uses a GPU: from CUDA's start on, so that imports do not hide a change.
  std::optional<Microseconds> active_time;
  std::optional<int> exit_status;

  static void fields(auto& self, auto& list) {
    list.name(record_name::trace);
    list(trace_key::run_time, self.run_time);
    list(trace_key::processes, self.processes);
    list(trace_key::all_calls, self.calls);
    list(trace_key::lost_calls, self.lost_calls);
    list(trace_key::lost_work, self.lost_work);
    list(trace_key::cut_short, self.is_cut_short);
    list(trace_key::traced_time, self.traced_time);
    list(trace_key::active_time, self.active_time);
    list(trace_key::exit_status, self.exit_status);
  }
};

/// The sums over the calls of one name at one site.
struct CallTotals {
  std::optional<CallKind> kind;
  std::size_t calls = 0;
  std::size_t failed = 0;
  Bytes bytes;
  Microseconds host_time{};
  /// The part of the host's time in which it waited for earlier work.
  Microseconds waiting{};
  Microseconds device_time{};

  static void fields(auto& self, auto& list) {
    list.required(trace_key::calls, self.calls);
    list(trace_key::call_kind, self.kind);
    list(trace_key::failed, self.failed);
    list(trace_key::bytes, self.bytes);
    list(trace_key::host_time, self.host_time);
    list(trace_key::waiting, self.waiting);
    list(trace_key::device_time, self.device_time);
  }
};

struct RecordKind;

namespace trace {

std::vector<RecordKind> record_kinds();

}  // namespace trace
}  // namespace ferry
