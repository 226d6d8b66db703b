#include "trace/graph/loops.hpp"

#include "trace/graph/step_finder.hpp"
#include "trace/graph/warm_up.hpp"

namespace ferry::trace {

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
  // Warm-up can hide the step, and some shows only once the step is known.
  set_warm_up_aside(graph, loops);
  find_steps(graph, loops);
  set_warm_up_aside(graph, loops);
  std::ranges::stable_sort(loops, std::greater(), [](const Loop& loop) {
    return std::pair(std::ranges::any_of(loop.places, &Place::runs_kernels), loop.time.length());
  });
  return loops;
}

}  // namespace ferry::trace
