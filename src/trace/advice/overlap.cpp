// Loops in which large copies and kernels take turns, although the GPU has an engine for each.
#include "trace/advice/proposal.hpp"

namespace ferry::trace {
namespace {

constexpr Remedies second_stream{
    .cuda = {"If a round's input does not depend on the round before, give the rounds streams and buffers of "
             "their own.",
             "cudaMemcpyAsync(device[round % 3], ..., streams[round % 3]);"},
    .pytorch =
        {"If a step's input does not depend on the step before, copy it a step ahead on a second stream.",
         "with torch.cuda.stream(side): upcoming = batch.to(\"cuda\", non_blocking=True)"},
    .jax = {"If a step's input does not depend on the step before, put it on the GPU a step ahead.",
            "upcoming = jax.device_put(next(batches))   # before this step is called"},
    .cupy = {"If a step's input does not depend on the step before, copy it a step ahead on a second stream.",
             "upcoming.set(pinned, stream=side)   # side = cupy.cuda.Stream(non_blocking=True)"},
    .numba = {"If a round's input does not depend on the round before, give the rounds streams of their own.",
              "cuda.to_device(pinned, stream=streams[round % 3])"}};
constexpr Remedy has_stream{
    "The copies have a stream of their own, but do not run beside the kernels. Queue each a round ahead, "
    "into a "
    "second buffer, and see that neither stream is the default stream or that the other is non-blocking."};

bool overlap(const Line& copies, const std::vector<const Place*>& waits, const Prices& prices, Edits& edits) {
  // Pageable memory does not overlap, and pinning it is other advice.
  std::vector<const Place*> movable = copies.places;
  std::erase_if(movable,
                [&](const Place* place) { return place->is_pageable() && !edits.of(*place).is_pinned; });
  std::array<Time, 2> one_way{};
  Time both_ways{};
  for (const Place* place : movable) {
    one_way.at(place->route.to_gpu() ? 0 : 1) += place->all.work * edits.of(*place).work_scale;
    both_ways += prices.both_ways(gpu_of(place->route), place->all.bytes);
  }
  const bool shares_link = std::ranges::min(one_way) > Time() && both_ways > std::ranges::max(one_way);
  for (const Place* place : movable) {
    Change& change = edits.of(*place);
    change.is_overlapped = true;
    change.waiting =
        place->route.to_gpu() ? Waiting::never : std::max(change.waiting, Waiting::one_round_later);
    if (shares_link) change.work_scale *= static_cast<float>(both_ways / std::ranges::max(one_way));
  }
  for (const Place* wait : waits) {
    if (edits.of(*wait->copy).is_overlapped) edits.of(*wait).waiting = edits.of(*wait->copy).waiting;
  }
  return !movable.empty();
}

}  // namespace

void propose_for_overlap(const Facts& facts, Proposals& proposals) {
  for (const Loop& loop : facts.loops) {
    Line copies;
    Time kernels{};
    for (const Place* place : loop.places) {
      const bool crosses = place->engine == Engine::upload || place->engine == Engine::download;
      if (crosses && !place->is_small_copy()) copies.places.push_back(place);
      if (!crosses) kernels += place->all.work;
    }
    if (copies.places.empty() || kernels == Time()) continue;
    std::vector<const Place*> waits;
    for (const Place* place : copies.places)
      std::ranges::copy(facts.waits_of(*place), std::back_inserter(waits));

    const Place& main =
        *std::ranges::max(copies.places, {}, [](const Place* place) { return place->all.work; });
    Proposal proposal = proposal_at({{&main}}, "copy_overlap", Effort::rewrite);
    proposal.evidence =
        fmt::format("copied {} in turn with {} of kernels, over {} rounds", format_volume(copies.sum().bytes),
                    format_duration(kernels), std::min(main.rounds(), loop.first_of_step->rounds()));
    proposal.remedy =
        2 * main.copies_on_own_stream > main.all.calls && facts.framework_at(main) != Framework::jax
            ? has_stream
            : second_stream.of(facts.framework_at(main));
    proposal.at_most = copies.sum().work;
    proposal.edit = [copies, waits, &prices = facts.prices](Edits& edits) {
      return overlap(copies, waits, prices, edits);
    };
    proposals.push_back(std::move(proposal));
  }
}

}  // namespace ferry::trace
