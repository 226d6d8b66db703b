// Memory that is allocated or pinned again where the same line's earlier memory had been given back.
#include <set>

#include "trace/advice/proposal.hpp"

namespace ferry::trace {
namespace {

constexpr Remedies allocate_once{
    .cuda = {"Allocate once before the loop, or take the memory from a pool.",
             "cudaMallocAsync(&memory, bytes, stream);"},
    .pytorch = {"Leave the caching allocator on, and do not call torch.cuda.empty_cache() in the loop."},
    .jax = {"Leave JAX's own allocator on: unset XLA_PYTHON_CLIENT_ALLOCATOR=platform."},
    .cupy = {"Leave the memory pool on, and do not call free_all_blocks() in the loop."},
    .numba = {"Allocate the device array once before the loop, and copy into it.",
              "device.copy_to_device(host)"}};
constexpr Remedy keep_cache{
    "Do not call torch.cuda.empty_cache() in the loop. PyTorch reuses its cached memory, and empties the "
    "cache itself when memory runs out."};
constexpr Remedies pin_once{.cuda = {"Pin one buffer before the loop, and reuse it."}};

std::pair<Operation, Operation> operations_of(const CallType& type) {
  using enum Operation;
  if (type.kind == CallKind::alloc) return {allocate_device, free_device};
  return type.name.ends_with("Register") ? std::pair(pin, unpin) : std::pair(allocate_pinned, free_pinned);
}

/// Takes out the repeated calls of `allocations`, and the frees of their memory.
void drop_repeats(const Facts& facts, const Line& allocations, Proposal& proposal) {
  Line both = allocations;
  for (const Place& place : facts.graph.places) {
    const auto is_freed = [&](const Place* each) {
      return place.earlier == each || each->freed_by == &place;
    };
    if (std::ranges::any_of(allocations.places, is_freed)) both.places.push_back(&place);
  }
  const CallSums cost = both.sum(&Place::repeats);
  proposal.evidence +=
      fmt::format(", at {} each time", format_duration(allocations.sum(&Place::repeats).mean(cost.host)));
  proposal.at_most = cost.host + cost.waited;
  proposal.edit = [both](Edits& edits) {
    for (const Place* place : both.places) edits.of(*place).dropped |= Node::repeats;
    return true;
  };
}

Proposal at_allocations(const Facts& facts, const Line& line) {
  const CallSums again = line.sum(&Place::repeats);
  const bool pins = line.main().kind() == CallKind::pin;
  const Bytes size = again.bytes / again.calls;
  Proposal proposal = proposal_at(line, pins ? "pinning_in_loop" : "allocation_in_loop");
  proposal.evidence = fmt::format("{} {} again {} times after giving it back", pins ? "pinned" : "allocated",
                                  format_size(size), again.calls);
  drop_repeats(facts, line, proposal);
  const auto [take, give_back] = operations_of(*line.main().type);
  const Seconds surveyed = facts.prices.operation(take, 0, size) + facts.prices.operation(give_back, 0, size);
  if (surveyed > Seconds())
    proposal.evidence += fmt::format(" (the survey measured {})", format_duration(surveyed));
  proposal.remedy = (pins ? pin_once : allocate_once).of(facts.framework_at(line.main()));
  return proposal;
}

/// Each frees a row of blocks.
std::uint64_t count_emptyings(const Line& line) { return line.sum().calls - line.sum(&Place::in_row).calls; }

Proposal at_emptying(const Facts& facts, const Line& emptying, const Line& allocations) {
  Proposal proposal = proposal_at(emptying, "allocation_in_loop");
  proposal.evidence = fmt::format("emptied PyTorch's cache {} times, so that {} blocks were allocated again",
                                  count_emptyings(emptying), allocations.sum(&Place::repeats).calls);
  drop_repeats(facts, allocations, proposal);
  proposal.remedy = keep_cache;
  return proposal;
}

/// The line that frees this place's memory by emptying PyTorch's cache, or null.
const Site* emptied_at(const Place& place) {
  const Place* free = place.freed_by;
  return free != nullptr && empties_cache(*free->stack) ? free->site() : nullptr;
}

}  // namespace

void propose_for_allocations(const Facts& facts, Proposals& proposals) {
  std::set<const Place*> warm_up;
  for (const Loop& loop : facts.loops) warm_up.insert(loop.warm_up.begin(), loop.warm_up.end());
  const auto allocating_again = [&](const Site* emptying) {
    return [&warm_up, emptying](const Place& place) {
      return (place.kind() == CallKind::alloc || place.kind() == CallKind::pin) && place.repeats.calls > 0 &&
             !warm_up.contains(&place) && emptied_at(place) == emptying;
    };
  };
  const auto is_often = [&](std::uint64_t times, const Line& line) {
    return times >= facts.graph.least_rounds * line.main().processes;
  };
  for (const Line& line : facts.lines(allocating_again(nullptr))) {
    if (is_often(line.sum(&Place::repeats).calls, line)) proposals.push_back(at_allocations(facts, line));
  }
  // Many lines then allocate again, and only one is to be changed.
  const auto empties = [](const Place& place) {
    return place.kind() == CallKind::free && empties_cache(*place.stack);
  };
  for (const Line& emptying : facts.lines(empties)) {
    Line allocations;
    for (const Line& line : facts.lines(allocating_again(emptying.main().site())))
      allocations.places.insert(allocations.places.end(), line.places.begin(), line.places.end());
    if (!allocations.places.empty() && is_often(count_emptyings(emptying), emptying))
      proposals.push_back(at_emptying(facts, emptying, allocations));
  }
}

}  // namespace ferry::trace
