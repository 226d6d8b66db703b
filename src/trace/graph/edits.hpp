// Changes to a traced program, as a replay understands them. Each is about all calls of a place.
#pragma once

#include "trace/graph/graph.hpp"

namespace ferry::trace {

enum class Waiting : std::uint8_t {
  as_traced,
  /// For what the place's previous call waited for, as in a pipeline.
  one_round_later,
  never,
};

struct Change {
  /// Of the gap before each call, this share stays, and this one moves to a loader's workers.
  float gap_kept = 1;
  float gap_to_workers = 0;
  /// Taken from each call, and from the pause before its work.
  Lag host_saved{};
  Lag pause_saved{};
  float work_scale = 1;
  /// For the host, or for a stream that waits for an event.
  Waiting waiting = Waiting::as_traced;

  /// A copy's host memory is pinned, and it takes the host this long to put the data there.
  bool is_pinned = false;
  Lag staging{};
  /// The share of a pageable copy's time that is left under `ferry boost`.
  float boost_scale = 1;
  /// A copy has a stream of its own, and an upload is queued a round ahead.
  bool is_overlapped = false;

  /// The calls with one of these flags of a node go. Or all go, or all become part of a graph.
  std::uint16_t dropped = 0;
  bool is_gone = false;
  bool is_in_graph = false;
  /// What each of those saves of its gap at most, and what it still takes of the host and of the GPU.
  Lag gap_dropped{};
  Lag host_left{};
  Lag work_left{};
  /// The share of the gap's rest that goes too, as a library's work for the calls in a graph.
  float gap_captured = 0;

  /// Boost does nothing for a copy that is pinned.
  float copy_scale() const { return is_pinned ? 1 : boost_scale; }
};

struct Edits {
  explicit Edits(const Graph& graph) : changes(graph.places.size()) {}

  Change& of(const Place& place) { return changes[place.index]; }

  /// By place.
  std::vector<Change> changes;
  /// Whether the agent's own time stays in the gaps.
  bool keeps_overhead = true;
  /// What is done once, such as pinning a buffer, summed over the processes.
  Time setup{};
  /// How many times as fast as the program's thread a loader's workers are together.
  double workers = 1;
  /// Between two kernels of a graph.
  Lag pause_in_graph{};
  /// By index into `Graph::processes`: a rank that no longer holds the others up.
  std::optional<std::size_t> punctual_process;
};

/// The edits that give the program as it runs without a tracer.
Edits without_tracer(const Graph& graph, const TracerCost& cost);

}  // namespace ferry::trace
