// Which of a loop's repetitions is its step.
#pragma once

#include "trace/graph/loops.hpp"

namespace ferry::trace {

/// Sets each loop's `first_of_step`. A step is the outermost repetition that a good part of the places share.
/// What is rarer, such as logging, happens in some steps, and what is more frequent, such as a model's
/// layers, in an inner loop. An epoch is no step, however much happens once in each, and neither is a burst.
void find_steps(const Graph& graph, std::vector<Loop>& loops);

}  // namespace ferry::trace
