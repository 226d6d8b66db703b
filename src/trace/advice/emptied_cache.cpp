// PyTorch's cache, emptied again and again. Many lines then allocate anew, but those that empty it are the
// ones to change. With one of two gone, the other frees as much, so all are one proposal.
#include "trace/advice/proposal.hpp"

namespace ferry::trace {
namespace {

constexpr Remedy keep_cache{
    "Do not call empty_cache() in the loop. PyTorch reuses its cached memory, and empties the cache itself "
    "when memory runs out."};
constexpr Remedy setting_that_empties{
    "A library calls empty_cache(). Look at its line for the setting that turns that off, such as "
    "torch_empty_cache_steps in Hugging Face's Trainer."};

/// Each is a row of calls. One that has nothing to free makes no call, and does not count.
std::uint64_t count_emptyings(const Line& line) { return line.sum().calls - line.sum(&Place::in_row).calls; }

}  // namespace

void propose_for_emptied_cache(const Facts& facts, Proposals& proposals) {
  std::vector<Line> lines = facts.lines(&Place::empties_cache);
  std::erase_if(lines, [&](const Line& line) {
    return count_emptyings(line) < facts.graph.least_rounds * line.main().processes;
  });
  if (lines.empty()) return;
  std::ranges::stable_sort(lines, std::greater(), [](const Line& line) { return line.sum().calls; });
  const Line emptying = joined(lines);
  // What was allocated before follows an emptying that stays, as when the model is loaded.
  const Nanoseconds first =
      std::ranges::min(emptying.places, {}, [](const Place* place) { return place->time.start; })->time.start;
  Line refilling;
  for (const Place& place : facts.graph.places) {
    if (place.refills.calls > 0 && place.time.end > first) refilling.places.push_back(&place);
  }

  const CallSums again = refilling.sum(&Place::refills);
  const CallSums frees = emptying.sum();
  Proposal proposal = proposal_at(lines.front(), "allocation_in_loop");
  proposal.evidence =
      fmt::format("gave PyTorch's cached memory back {} times{}, and {} had to be allocated again",
                  count_emptyings(emptying), with_other_lines(lines), counted(again.calls, "block"));
  proposal.remedy = is_inside_library(*proposal.stack) ? setting_that_empties : keep_cache;
  proposal.at_most = frees.gap + frees.host + frees.waited + again.host;
  proposal.edit = [emptying, refilling](Edits& edits) {
    for (const Place* place : emptying.places) edits.of(*place).is_gone = true;
    for (const Place* place : refilling.places) edits.of(*place).dropped |= Node::refills;
    return true;
  };
  proposal.lines = std::move(lines);
  proposals.push_back(std::move(proposal));
}

}  // namespace ferry::trace
