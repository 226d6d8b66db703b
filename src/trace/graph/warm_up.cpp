#include "trace/graph/warm_up.hpp"

#include "trace/model/stack_facts.hpp"

namespace ferry::trace {
namespace {

/// The rounds that have certain calls. Their number and the last of them are summed over the processes.
struct Presence {
  std::uint64_t rounds = 0;
  std::uint64_t last_round = 0;
  const ProcessGraph* latest_process = nullptr;
  std::uint64_t latest_round = 0;

  void add(const ProcessGraph& process, std::uint64_t round) {
    const bool is_new = std::exchange(latest_process, &process) != &process;
    if (!is_new && round == latest_round) return;
    ++rounds;
    last_round += is_new ? round : round - latest_round;
    latest_round = round;
  }
};

struct Member {
  std::size_t loop = 0;
  Presence own;
  /// Null for a place outside all loops.
  Presence* of_line = nullptr;
};

void count_rounds(const ProcessGraph& process, const std::vector<Loop>& loops, std::span<Member> places) {
  std::vector<std::uint64_t> rounds(loops.size());
  const Presence* latest_line = nullptr;
  process.nodes.for_each([&](const Node& node) {
    Member& place = places[node.place];
    if (place.of_line == nullptr) return;
    const Place* first = loops[place.loop].first_of_step;
    if (first != nullptr ? node.place == first->index : place.of_line != latest_line) ++rounds[place.loop];
    latest_line = place.of_line;
    place.own.add(process, rounds[place.loop]);
    place.of_line->add(process, rounds[place.loop]);
  });
}

}  // namespace

void set_warm_up_aside(const Graph& graph, std::vector<Loop>& loops) {
  std::map<std::pair<std::size_t, std::vector<const StackFrame*>>, Presence> lines;
  std::vector<Member> places(graph.places.size());
  for (std::size_t loop = 0; loop < loops.size(); ++loop) {
    for (const Place* place : loops[loop].places)
      places[place->index] = {.loop = loop, .of_line = &lines[{loop, way_into_framework(*place->stack)}]};
  }
  for (const ProcessGraph& process : graph.processes) count_rounds(process, loops, places);
  // A late round may warm up too: the last batch of an epoch is often smaller.
  const auto warms_up = [&](const Place* place) {
    const Presence& own = places[place->index].own;
    const Presence& all = *places[place->index].of_line;
    return 4 * own.rounds <= all.rounds &&
           (own.rounds < fewest_rounds * place->processes || 2 * own.last_round <= all.last_round);
  };
  for (Loop& loop : loops) {
    if (std::ranges::all_of(loop.places, warms_up)) continue;
    std::ranges::copy_if(loop.places, std::back_inserter(loop.warm_up), warms_up);
    std::erase_if(loop.places, warms_up);
  }
}

}  // namespace ferry::trace
