// The loops of a traced program: places that repeat in the same stretch of the run.
#pragma once

#include "trace/graph/graph.hpp"

namespace ferry::trace {

struct Loop {
  /// In the order of their first calls.
  std::vector<const Place*> places;
  /// Not among those: what a library repeats only when a line first runs, or first meets a shape, as while it
  /// times its algorithms. No change to the loop takes that away.
  std::vector<const Place*> warm_up;
  Interval time;
  /// The first of the places that are passed once in each step.
  const Place* first_of_step = nullptr;
};

/// Those with kernels first, and of those the longest.
std::vector<Loop> find_loops(const Graph& graph);

}  // namespace ferry::trace
