// Large copies from or to pageable memory, and uploads whose call first makes a copy of the data on the host.
#include "trace/advice/proposal.hpp"

namespace ferry::trace {
namespace {

/// Less than this is within the error of a profile.
constexpr double least_speedup = 1.15;
/// No host converts or packs data faster, in bytes a nanosecond. So less time inside the call is something
/// else.
constexpr double fastest_conversion = 100;
constexpr Microseconds shortest_conversion(100);

constexpr Remedies reused_buffer{
    .cuda = {"Allocate the host buffer once as pinned memory, or pin it once.",
             "cudaMallocHost(&host, bytes);"},
    .pytorch = {"Pin the host tensor once, before the loop.",
                "pinned = tensor.pin_memory()   # then pinned.to(\"cuda\", non_blocking=True)"},
    .jax = {"Put the array on the GPU once, or keep it in pinned host memory.",
            "pinned = jax.device_put(x, sharding.with_memory_kind(\"pinned_host\"))"},
    .cupy = {"Keep the host data in a pinned array that is reused.",
             "pinned = cupyx.empty_like_pinned(host)   # fill that, then device.set(pinned)"},
    .numba = {"Keep the host data in a pinned array that is reused.",
              "pinned = cuda.pinned_array_like(host)   # fill that, then cuda.to_device(pinned)"}};
constexpr Remedies reused_destination{
    .cuda = reused_buffer.cuda,
    .pytorch =
        {"Copy into a pinned tensor that is reused.",
         "pinned = torch.empty_like(tensor, device=\"cpu\", pin_memory=True)   # then pinned.copy_(tensor)"},
    .cupy = {"Copy into a pinned array that is reused.",
             "pinned = cupyx.empty_like_pinned(device)   # then device.get(out=pinned)"},
    .numba = {"Copy into a pinned array that is reused.",
              "pinned = cuda.pinned_array_like(host)   # then device.copy_to_host(pinned)"}};
constexpr Remedy staged_by_pytorch{
    "Pass each tensor through PyTorch's pool of pinned memory, which several threads fill.",
    "tensor.pin_memory().to(\"cuda\", non_blocking=True)"};
constexpr Remedy pinned_by_loader{
    "If the data comes from the DataLoader, let that pin it.",
    "DataLoader(..., pin_memory=True)   # then batch.to(\"cuda\", non_blocking=True)"};
constexpr Remedies no_temporary{
    .cuda = {"Upload the data as it lies in memory, and convert or slice it on the GPU."},
    .pytorch = {"Upload the tensor as it lies in memory, and convert or slice it on the GPU.",
                R"(x.to("cuda").float()   # or x.to("cuda")[:, :3])"},
    .cupy = {"Upload the array as it lies in memory, and convert or slice it on the GPU.",
             "cupy.asarray(x).astype(cupy.float32)"}};

/// The time between calls in which the thread stood in the very call of Python that makes this line's copies.
struct InsideCall {
  Time time{};
  std::vector<std::pair<const Place*, float>> shares_of_gaps;

  InsideCall(const Facts& facts, const Line& line) {
    for (const Place& place : facts.graph.places) {
      const double share = place.share_of_gaps([&](const HostActivity& activity) {
        return !activity.is_asleep &&
               std::ranges::find(line.places, place.python_of(activity), &Place::stack) != line.places.end();
      });
      if (share == 0) continue;
      time += share * (place.all.gap - (place.all.short_gap / 2));
      shares_of_gaps.emplace_back(&place, share);
    }
  }

  bool is_copy_of(const CallSums& copies) const {
    return copies.mean(time) > shortest_conversion &&
           time.count() * fastest_conversion > copies.bytes.as_double();
  }

  void remove(Edits& edits) const {
    for (const auto& [place, share] : shares_of_gaps)
      edits.of(*place).gap_kept = std::max(edits.of(*place).gap_kept - share, 0.0F);
  }
};

Time sum_of(const Line& line, Time Place::* price) {
  Time sum{};
  for (const Place* place : line.places) sum += place->*price;
  return sum;
}

std::string rate_text(Bytes bytes, Time time) {
  return format_number(gigabytes_per_second(bytes, time)) + " GB/s";
}

/// Without device times, the call may also have waited for a kernel: the profile caps its cost.
Time time_of_copies(const Line& line) {
  const CallSums sums = line.sum();
  return sums.work > Time() ? std::max(sums.host, sums.work)
                            : std::min(sums.host, sum_of(line, &Place::price));
}

Proposal for_temporary(const Facts& facts, const Line& line, const InsideCall& inside) {
  const CallSums sums = line.sum();
  const bool is_pageable = line.main().is_pageable();
  Proposal proposal = proposal_at(line, is_pageable ? "pageable_temporary" : "pageable_copy");
  proposal.evidence = fmt::format(
      is_pageable
          ? fmt::runtime(
                "spent {} inside the call before uploading {} in {}: it converts or packs the data into a "
                "pageable temporary, which then moves at {}")
          : fmt::runtime(
                "spent {} inside the call before uploading {} in {}: it copies the data into a pinned "
                "buffer first, which then moves at {}"),
      format_duration(inside.time), format_volume(sums.bytes), counted(sums.calls, "call"),
      rate_text(sums.bytes, time_of_copies(line)));
  proposal.remedy = (is_pageable ? no_temporary : reused_buffer).of(facts.framework_at(line.main()));
  proposal.at_most += inside.time;
  proposal.edit = [line, inside](Edits& edits) {
    inside.remove(edits);
    for (const Place* place : line.places) pin(*place, edits);
    return true;
  };
  return proposal;
}

Proposal for_pinning(const Facts& facts, const Line& line) {
  const CallSums sums = line.sum();
  const Place& main = line.main();
  const Framework framework = facts.framework_at(main);
  Time pinning{};
  std::size_t buffers = 0;
  for (const Place* place : line.places) {
    buffers += place->buffers.size();
    for (const auto& [address, size] : place->buffers)
      pinning += facts.prices.operation(Operation::pin, gpu_of(main.route), size);
  }
  // Pinning a buffer for a single copy costs what it saves.
  const Time staging = facts.prices.host_copy(sums.bytes);
  const bool is_torch_upload = framework == Framework::pytorch && main.route.to_gpu();
  const bool is_staged = is_torch_upload && staging > Time() && staging < pinning && 2 * buffers > sums.calls;
  const bool follows_loader =
      main.share_of_gaps([](const HostActivity& each) { return is_in_loader(each.python); }) > 0;

  Proposal proposal = proposal_at(line, "pageable_copy");
  const std::string_view way = main.route.to_gpu() ? "from" : "to";
  const Time pinned = sum_of(line, &Place::pinned_price);
  proposal.evidence = fmt::format("copied {} {} pageable memory at {}, in {}", format_volume(sums.bytes), way,
                                  rate_text(sums.bytes, time_of_copies(line)), counted(sums.calls, "call"));
  if (main.route.to_gpu() && sums.waited > sums.host / 4)
    proposal.evidence += fmt::format(", which waited {} for earlier work", format_duration(sums.waited));
  if (pinned > Time())
    proposal.evidence +=
        fmt::format("; this machine does {} {} pinned memory", rate_text(sums.bytes, pinned), way);
  proposal.remedy = (main.route.to_gpu() ? reused_buffer : reused_destination).of(framework);
  if (is_torch_upload && (is_staged || follows_loader))
    proposal.remedy = follows_loader ? pinned_by_loader : staged_by_pytorch;

  std::vector<const Place*> waits;
  for (const Place* place : line.places) {
    if (is_torch_upload) std::ranges::copy(facts.waits_of(*place), std::back_inserter(waits));
  }
  const Lag each_staging = is_staged ? sums.mean(staging) : Lag();
  proposal.edit = [line, waits, each_staging, setup = is_staged ? Time() : pinning](Edits& edits) {
    if (edits.of(line.main()).is_pinned) return false;
    for (const Place* place : line.places) {
      if (place->engine == Engine::none) {
        const Time left = std::min(place->all.host, place->price) * edits.of(*place).boost_scale;
        edits.of(*place).host_saved += place->all.mean(left - place->pinned_price);
        continue;
      }
      pin(*place, edits);
      edits.of(*place).staging = each_staging;
    }
    for (const Place* wait : waits) edits.of(*wait).waiting = Waiting::never;
    edits.setup += setup;
    return true;
  };
  return proposal;
}

}  // namespace

void propose_for_pageable_copies(const Facts& facts, Proposals& proposals) {
  const auto is_large_copy = [](const Place& place) {
    return place.kind() == CallKind::copy && !place.is_small_copy() &&
           (place.route.to_gpu() || place.route.to_host());
  };
  for (const Line& line : facts.lines(is_large_copy)) {
    const Place& main = line.main();
    const Time pinned = sum_of(line, &Place::pinned_price);
    if (main.route.to_gpu() && main.stack->is_python) {
      if (const InsideCall inside(facts, line); inside.is_copy_of(line.sum())) {
        proposals.push_back(for_temporary(facts, line, inside));
        continue;
      }
    }
    const bool is_slower = pinned > Time() && sum_of(line, &Place::price) >= least_speedup * pinned;
    // Even where it is as fast, an upload from pageable memory waits for the stream's earlier work.
    const bool stalls =
        main.route.to_gpu() && main.type->name.ends_with("Async") && line.sum().waited > line.sum().host;
    if (main.is_pageable() && (is_slower || stalls)) proposals.push_back(for_pinning(facts, line));
  }
}

}  // namespace ferry::trace
