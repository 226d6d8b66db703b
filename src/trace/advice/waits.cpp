// Loops in which the host waits for the GPU, and the GPU then waits for the host. With one of two waits gone,
// the other waits just as long, so all of a loop's are one proposal.
#include "trace/advice/proposal.hpp"

namespace ferry::trace {
namespace {

constexpr Remedies read_later{
    .cuda =
        {"Let the stream order the work, keep results on the device, and synchronise once after the loop.",
         "kernel<<<grid, block>>>(results + round);   // and one cudaMemcpy after the loop"},
    .pytorch = {"Keep values on the GPU, and read them after the loop or every hundredth step.",
                "total += loss.detach()   # .item(), .cpu(), print and `if tensor` all wait"},
    .jax = {"Keep values on the GPU, and read them after the loop or every hundredth step.",
            "losses.append(loss)   # float(), numpy.asarray, print and block_until_ready all wait"},
    .cupy = {"Keep values on the GPU, and read them after the loop or every hundredth step.",
             "total += value   # float(), .get(), print and `if array` all wait"},
    .numba = {"Keep results in a device array, and read it once after the loop.",
              "kernel[grid, block](device, results, step)   # host arrays as arguments wait too"}};
constexpr Remedy read_later_and_upload{
    "Keep values on the GPU until after the loop, and upload from pinned memory without waiting.",
    "total += loss.detach(); x = x.pin_memory().to(\"cuda\", non_blocking=True)"};
constexpr Remedies upload_without_waiting{
    .cuda = {"Upload from pinned memory without waiting.",
             "cudaMemcpyAsync(device, pinned, bytes, cudaMemcpyHostToDevice, stream);"},
    .pytorch = {"Upload without waiting.", "x.to(\"cuda\", non_blocking=True)"},
    .numba = {"Upload on a stream, which does not wait.", "cuda.to_device(host, stream=stream)"}};
constexpr Remedy pin_and_upload{
    "Upload from pinned memory without waiting; from pageable memory, a copy waits anyway.",
    "x.pin_memory().to(\"cuda\", non_blocking=True)"};
constexpr Remedy no_shape_on_host{
    "This operation waits because its result's shape depends on the data. Use a form with a fixed shape.",
    "torch.where(mask, x, 0)   # for x[mask] or nonzero()"};
constexpr Remedy no_tuning{
    "cuDNN times its algorithms for each new shape. Pad the inputs to a few shapes, or turn that off.",
    "torch.backends.cudnn.benchmark = False"};
constexpr Remedy setting_of_library{
    "The wait is inside a library. Look at its line for the setting that turns it off, such as a check of "
    "each "
    "step's loss, frequent logging, or blocking uploads."};
constexpr Remedies fetch_ahead{
    .cuda =
        {"If the next round does not depend on this result, queue it before you work on the result: copy to "
         "pinned memory, and wait for an event a round later.",
         "cudaMemcpyAsync(pinned[round % 2], ...); cudaEventRecord(done[round % 2], stream);"},
    .pytorch = {"If the next step does not depend on this result, queue it before you work on the result.",
                "out = y.to(\"cpu\", non_blocking=True); done = torch.cuda.current_stream().record_event()   "
                "# a step "
                "later: done.synchronize()"},
    .jax = {"If the next step does not depend on this result, dispatch it before you work on the result.",
            "y.copy_to_host_async()   # a step later: numpy.asarray(y)"},
    .cupy = {"If the next step does not depend on this result, queue it before you work on the result.",
             "y.get(out=pinned, blocking=False); done = cupy.cuda.get_current_stream().record()   # a step "
             "later: "
             "done.synchronize()"},
    .numba = {"If the next step does not depend on this result, queue it before you work on the result.",
              "y.copy_to_host(pinned, stream=stream)   # a step later: stream.synchronize()"}};

const Place* copy_of(const Place& wait) { return wait.kind() == CallKind::copy ? &wait : wait.copy; }

/// A host that fetches more than a few values waits because it works on them.
bool fetches(const Place* wait) {
  const Place* copy = copy_of(*wait);
  return copy != nullptr && copy->route.to_host() && !copy->is_small_copy();
}

bool uploads(const Place* wait) { return copy_of(*wait) != nullptr && copy_of(*wait)->route.to_gpu(); }

bool is_convolution(std::string_view operation) {
  constexpr std::array names{"convolution", "conv1d", "conv2d", "conv3d", "conv_transpose"};
  return std::ranges::any_of(
      names, [&](const char* name) { return operation.find(name) != std::string_view::npos; });
}

Remedy remedy_for_waits(const Facts& facts, const Line& all, const Place& main) {
  const Framework framework = facts.framework_at(main);
  const std::string operation = operation_of(main.native_stack);
  if (copy_of(main) == nullptr && is_convolution(operation)) return no_tuning;
  if (is_inside_library(*main.stack)) return setting_of_library;
  if (std::ranges::any_of(all.places, fetches)) return fetch_ahead.of(framework);
  for (const std::string_view shaped : {"nonzero", "masked_select", "unique", "index_Tensor"}) {
    if (operation.find(shaped) != std::string::npos && !uploads(&main)) return no_shape_on_host;
  }
  const bool has_upload = std::ranges::any_of(
      all.places, [](const Place* wait) { return uploads(wait) && copy_of(*wait)->is_pageable(); });
  const bool must_pin = framework == Framework::pytorch && has_upload;
  if (std::ranges::all_of(all.places, uploads))
    return must_pin ? pin_and_upload : upload_without_waiting.of(framework);
  return must_pin ? read_later_and_upload : read_later.of(framework);
}

/// The calls by which a library's threads fetch single values for a caller that sleeps. With the waits, they
/// go.
std::vector<const Place*> reads_in(const Facts& facts, const Loop& loop) {
  std::vector<const Place*> reads;
  for (const Place* copy : loop.places) {
    const bool is_read =
        copy->engine == Engine::download && copy->is_small_copy() && copy->blocking_calls == 0;
    if (!is_read || facts.framework_at(*copy) != Framework::jax) continue;
    std::ranges::copy_if(loop.places, std::back_inserter(reads), [&](const Place* place) {
      return place == copy || (place->orders_streams() && place->stack == copy->stack);
    });
  }
  return reads;
}

Proposal for_waits(const Facts& facts, const Loop& loop, std::vector<Line> lines) {
  std::ranges::stable_sort(lines, std::greater(), [](const Line& line) { return line.sum().waited; });
  const Line all = joined(lines);
  const bool takes_turns = std::ranges::any_of(all.places, fetches);
  Proposal proposal = proposal_at(lines.front(), takes_turns ? "taking_turns" : "synchronise_in_loop",
                                  takes_turns ? Effort::rewrite : Effort::local);
  std::uint64_t times = 0;
  for (const Line& line : lines) times += line.rounds();
  const CallSums sums = all.sum();
  proposal.evidence =
      fmt::format("waited for the GPU {} times{}, for {} in all{}", times, with_other_lines(lines),
                  format_duration((sums.waited + sums.host) / lines.front().main().processes),
                  takes_turns ? ", and the GPU then waited while the host worked on the results" : "");
  proposal.remedy = remedy_for_waits(facts, all, lines.front().main());
  proposal.at_most = sums.waited + sums.host + sums.work;
  proposal.edit = [all, reads = reads_in(facts, loop)](Edits& edits) {
    for (const Place* read : reads) remove_calls(*read, edits);
    for (const Place* wait : all.places) {
      if (fetches(wait)) pin(*copy_of(*wait), edits);
      // A value that stays on the GPU is not copied.
      if (wait->engine == Engine::download && !fetches(wait)) edits.of(*wait).is_gone = true;
      // Of a fetch's copy and its synchronisation, only the last waits.
      const bool is_last = std::ranges::find(all.places, wait, &Place::copy) == all.places.end();
      edits.of(*wait).waiting = fetches(wait) && is_last ? Waiting::one_round_later : Waiting::never;
    }
    return true;
  };
  proposal.lines = std::move(lines);
  proposal.for_lines = [&facts, &loop](std::vector<Line> fewer) {
    return for_waits(facts, loop, std::move(fewer));
  };
  return proposal;
}

}  // namespace

void propose_for_waits(const Facts& facts, Proposals& proposals) {
  for (const Loop& loop : facts.loops) {
    std::map<std::pair<const Site*, const Site*>, std::size_t> numbers;
    std::vector<Line> lines;
    for (const Place* place : loop.places) {
      const bool can_go = place->kind() == CallKind::sync || place->kind() == CallKind::copy;
      if (!can_go || place->empties_cache || place->blocking_calls < facts.graph.least_rounds) continue;
      const auto [number, is_new] =
          numbers.try_emplace({place->site(), library_line(*place->stack)}, lines.size());
      if (is_new) lines.emplace_back();
      lines[number->second].places.push_back(place);
    }
    const bool runs_kernels = std::ranges::any_of(loop.places, &Place::runs_kernels);
    if (runs_kernels && !lines.empty()) proposals.push_back(for_waits(facts, loop, std::move(lines)));
  }
}

}  // namespace ferry::trace
