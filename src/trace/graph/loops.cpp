#include "trace/graph/loops.hpp"

#include "trace/graph/warm_up.hpp"
#include "trace/model/stack_facts.hpp"

namespace ferry::trace {
namespace {

/// How often one process was seen to wait for a loader's batch at one place.
std::uint64_t count_batches(const std::vector<const Place*>& places) {
  const auto is_loading = [](const HostActivity& activity) { return is_in_loader(activity.python); };
  std::uint64_t batches = 0;
  for (const Place* place : places) {
    if (place->engine == Engine::upload && place->share_of_gaps(is_loading) > 0.5)
      batches = std::max(batches, place->long_gaps * place->rounds() / place->all.calls);
  }
  return batches;
}

/// A step is the outermost repetition that a good part of the places share. What is rarer, such as logging,
/// happens in some steps, and what is more frequent, such as a model's layers, in an inner loop. An epoch
/// is no step, however much happens once in each. Places count by how long they go on, as a library's start
/// has many that are over at once.
const Place* first_of_step(const std::vector<const Place*>& places) {
  std::map<std::uint64_t, Time> by_rounds;
  for (const Place* place : places) by_rounds[place->rounds()] += place->time.length();
  by_rounds.erase(by_rounds.begin(), by_rounds.lower_bound(count_batches(places)));
  const Time most = greatest_entry(by_rounds).second;
  const auto step =
      std::ranges::find_if(by_rounds, [&](const auto& entry) { return 4 * entry.second >= most; });
  return *std::ranges::find(places, step->first, &Place::rounds);
}

}  // namespace

std::vector<Loop> find_loops(const Graph& graph) {
  std::vector<const Place*> repeated;
  for (const Place& place : graph.places) {
    if (place.rounds() >= graph.least_rounds && !place.stack->frames.empty()) repeated.push_back(&place);
  }
  std::ranges::stable_sort(repeated, {}, [](const Place* place) { return place->time.start; });
  std::vector<Loop> loops;
  for (const Place* place : repeated) {
    if (loops.empty() || place->time.start > loops.back().time.end) loops.push_back({.time = place->time});
    loops.back().places.push_back(place);
    loops.back().time.end = std::max(loops.back().time.end, place->time.end);
  }
  for (Loop& loop : loops) loop.first_of_step = first_of_step(loop.places);
  set_warm_up_aside(graph, loops);
  std::ranges::stable_sort(loops, std::greater(), [](const Loop& loop) {
    return std::pair(std::ranges::any_of(loop.places, &Place::runs_kernels), loop.time.length());
  });
  return loops;
}

}  // namespace ferry::trace
