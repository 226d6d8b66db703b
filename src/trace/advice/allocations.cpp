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
constexpr Remedies pin_once{.cuda = {"Pin one buffer before the loop, and reuse it."}};

std::pair<Operation, Operation> operations_of(const CallType& type) {
  using enum Operation;
  if (type.kind == CallKind::alloc) return {allocate_device, free_device};
  return type.name.ends_with("Register") ? std::pair(pin, unpin) : std::pair(allocate_pinned, free_pinned);
}

}  // namespace

void propose_for_allocations(const Facts& facts, Proposals& proposals) {
  std::set<const Place*> warm_up;
  for (const Loop& loop : facts.loops) warm_up.insert(loop.warm_up.begin(), loop.warm_up.end());
  const auto allocates_again = [&](const Place& place) {
    return (place.kind() == CallKind::alloc || place.kind() == CallKind::pin) && place.repeats.calls > 0 &&
           !warm_up.contains(&place);
  };
  for (const Line& line : facts.lines(allocates_again)) {
    const CallSums again = line.sum(&Place::repeats);
    if (again.calls < facts.graph.least_rounds * line.main().processes) continue;
    Line both = line;
    for (const Place& place : facts.graph.places) {
      if (std::ranges::find(line.places, place.earlier) != line.places.end()) both.places.push_back(&place);
    }
    const CallSums cost = both.sum(&Place::repeats);
    const bool pins = line.main().kind() == CallKind::pin;
    const Bytes size = again.bytes / again.calls;
    Proposal proposal = proposal_at(line, pins ? "pinning_in_loop" : "allocation_in_loop");
    proposal.evidence = fmt::format("{} {} again {} times after giving it back, at {} each time",
                                    pins ? "pinned" : "allocated", format_size(size), again.calls,
                                    format_duration(again.mean(cost.host)));
    const auto [take, give_back] = operations_of(*line.main().type);
    const Seconds surveyed =
        facts.prices.operation(take, 0, size) + facts.prices.operation(give_back, 0, size);
    if (surveyed > Seconds())
      proposal.evidence += fmt::format(" (the survey measured {})", format_duration(surveyed));
    proposal.remedy = (pins ? pin_once : allocate_once).of(facts.framework_at(line.main()));
    proposal.at_most = cost.host + cost.waited;
    proposal.edit = [both](Edits& edits) {
      for (const Place* place : both.places) edits.of(*place).dropped |= Node::repeats;
      return true;
    };
    proposals.push_back(std::move(proposal));
  }
}

}  // namespace ferry::trace
