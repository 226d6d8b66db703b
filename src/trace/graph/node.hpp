// One call in the graph: the host's work before it, the call, its device work, and what each of them waited
// for. A node has no clock times, only durations, so that a replay can move it.
#pragma once

#include <chrono>
#include <cstdint>

namespace ferry::trace {

/// A moment of a replay, or a sum of durations.
using Time = std::chrono::duration<double, std::nano>;
using Lag = std::chrono::duration<float, std::nano>;

/// How many nodes back an edge leads. Zero is no edge, and what is further back is taken to be over.
using Back = std::uint16_t;

/// What a piece of work occupies.
enum class Engine : std::uint8_t {
  none,
  kernel,
  narrow_kernel,
  upload,
  download,
  device_copy,
  communication
};
inline constexpr std::size_t engine_count = 7;

constexpr bool computes(Engine engine) { return engine == Engine::kernel || engine == Engine::narrow_kernel; }

struct Node {
  enum Flag : std::uint16_t {
    /// The call returns after its own work, after `awaited`, or after all work of its device.
    awaits_own_work = 1U << 0U,
    awaits_node = 1U << 1U,
    awaits_device = 1U << 2U,
    /// Its stream goes on after `awaited`.
    holds_stream = 1U << 3U,
    /// Its work did not overlap with the last that the engine was given, and so cannot.
    follows_engine = 1U << 4U,
    /// It allocates what was just freed, frees, or sends bytes that were sent before.
    repeats = 1U << 5U,
    /// A small copy that follows another from the same place with no kernel between them, or its wait.
    /// Or a further call of one `empty_cache`.
    in_row = 1U << 6U,
    /// Tracing goes on here after a break, which takes no time.
    resumes = 1U << 7U,
    /// Its work is the next of `ProcessGraph::collectives`.
    is_collective = 1U << 8U,
    /// It allocates in place of a block that went when PyTorch's cache was emptied.
    refills = 1U << 9U,
  };

  /// The thread's own work since its last call, and the tracer's on top of that.
  Lag gap{};
  Lag overhead{};
  /// From the end of the call `handed_over_by`, for which the thread slept.
  Lag handover{};
  /// The call's time when it waits for nothing.
  Lag host{};
  /// From the end of what it waits for until it returns.
  Lag wake{};
  /// The work starts no sooner than so long after the call's start, the stream's last work, and `after`.
  Lag launch_lag{};
  Lag stream_lag{};
  Lag after_lag{};
  Lag work{};
  /// Index into `Graph::places`.
  std::uint32_t place = 0;
  Back handed_over_by = 0;
  /// Work on another stream, which the times show it to have waited for.
  Back after = 0;
  Back awaited = 0;
  /// These count from 0 in each process.
  std::uint16_t thread = 0;
  std::uint16_t stream = 0;
  std::uint16_t flags = 0;
  std::uint8_t device = 0;
  Engine engine = Engine::none;

  bool has(unsigned any_of) const { return (flags & any_of) != 0; }
  void set(Flag flag) { flags |= flag; }
  bool has_work() const { return engine != Engine::none; }
  bool blocks() const { return has(awaits_own_work | awaits_node | awaits_device); }
};

}  // namespace ferry::trace
