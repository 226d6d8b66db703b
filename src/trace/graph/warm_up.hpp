// Tells a library's warm-up from the work of a loop's steps.
#pragma once

#include "trace/graph/loops.hpp"

namespace ferry::trace {

/// Moves to `Loop::warm_up` the places that soon fall silent, while others go on that the same line leads to.
/// It counts in steps, or where a loop has none yet, in rows of calls from one line.
void set_warm_up_aside(const Graph& graph, std::vector<Loop>& loops);

}  // namespace ferry::trace
