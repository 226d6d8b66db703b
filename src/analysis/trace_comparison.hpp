// What is particular to comparing traces.
#pragma once

#include "core/results.hpp"

namespace ferry::analysis {

/// Edits move lines and checkouts move folders, so the calls in one function of one file count as one. A copy
/// also stays the same call when its host memory is pinned.
void fold_call_sites(Results& results);

/// Whether both the run and its calls together took longer. If not, a call that waits longer has only taken
/// over the time of another call, or of the host's own work.
bool lost_time(const Results& base, const Results& next);

/// Whether the greater part of what a call's time grew by is waiting for other work.
bool grew_by_waiting(const Record& base, const Record& next);

}  // namespace ferry::analysis
