#include "trace/graph/warm_up.hpp"

namespace ferry::trace {
namespace {

/// The steps that have certain calls. Their number and the last of them are summed over the processes.
struct Presence {
  std::uint64_t steps = 0;
  std::uint64_t last_step = 0;
  const ProcessGraph* latest_process = nullptr;
  std::uint64_t latest_step = 0;

  void add(const ProcessGraph& process, std::uint64_t step) {
    const bool is_new = std::exchange(latest_process, &process) != &process;
    if (!is_new && step == latest_step) return;
    ++steps;
    last_step += is_new ? step : step - latest_step;
    latest_step = step;
  }
};

struct Attendance {
  std::size_t loop = 0;
  Presence of_place;
  /// Null for a place outside all loops.
  Presence* of_stack = nullptr;
};

void count_steps(const ProcessGraph& process, const std::vector<Loop>& loops, std::span<Attendance> places) {
  std::vector<std::uint64_t> steps(loops.size());
  std::vector<Node> buffer;
  for (std::size_t block = 0;; ++block) {
    const std::span<const Node> nodes = process.nodes.block(block, buffer);
    if (nodes.empty()) return;
    for (const Node& node : nodes) {
      Attendance& place = places[node.place];
      if (place.of_stack == nullptr) continue;
      if (node.place == loops[place.loop].first_of_step->index) ++steps[place.loop];
      place.of_place.add(process, steps[place.loop]);
      place.of_stack->add(process, steps[place.loop]);
    }
  }
}

}  // namespace

void set_warm_up_aside(const Graph& graph, std::vector<Loop>& loops) {
  std::map<std::pair<std::size_t, const Stack*>, Presence> stacks;
  std::vector<Attendance> places(graph.places.size());
  for (std::size_t loop = 0; loop < loops.size(); ++loop) {
    for (const Place* place : loops[loop].places)
      places[place->index] = {.loop = loop, .of_stack = &stacks[{loop, place->stack}]};
  }
  for (const ProcessGraph& process : graph.processes) count_steps(process, loops, places);
  // A late step may warm up too: the last batch of an epoch is often smaller.
  const auto warms_up = [&](const Place* place) {
    const Presence& own = places[place->index].of_place;
    const Presence& all = *places[place->index].of_stack;
    return 4 * own.steps <= all.steps &&
           (own.steps < graph.least_rounds * place->processes || 2 * own.last_step <= all.last_step);
  };
  for (Loop& loop : loops) {
    std::ranges::copy_if(loop.places, std::back_inserter(loop.warm_up), warms_up);
    std::erase_if(loop.places, warms_up);
  }
}

}  // namespace ferry::trace
