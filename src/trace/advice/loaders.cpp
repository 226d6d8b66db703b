// Loops in which the GPU waits while the host prepares the next batch.
#include <cmath>

#include "trace/advice/proposal.hpp"

namespace ferry::trace {
namespace {

/// What the remedies are priced with, and the most by which more workers multiply those that there are.
constexpr double new_workers = 8;

constexpr Remedy first_workers{"Let worker processes load the batches, ahead of the loop.",
                               "DataLoader(..., num_workers=8, persistent_workers=True)"};
constexpr Remedy more_workers{
    "The loader's workers do not keep up. Give it that many if the machine has the cores, or make a "
    "sample cheaper "
    "to load."};
constexpr Remedy kept_workers{
    "The loader starts its workers anew for each epoch, which takes longer the more there are. Keep them, "
    "and then give it that many if the machine has the cores.",
    "DataLoader(..., persistent_workers=True)"};
constexpr Remedy other_loader{"Let the loader prefetch batches in several workers."};
constexpr Remedies own_loading{
    .cuda =
        {"If this work does not depend on the GPU's results, do it ahead of the loop, in several threads.",
         "auto upcoming = std::async(prepare, round + 1);"},
    .pytorch = {"If this work does not depend on the GPU's results, do it ahead of the loop, in several "
                "threads or processes.",
                "for batch in ThreadPoolExecutor(8).map(prepare, range(steps)): ..."}};

/// The work of one line in the gaps of one loop.
struct Loading {
  std::map<const Place*, Time> by_place;
  std::map<const Stack*, Time> by_stack;
  Time time{};
  Time asleep{};
  bool is_loader = false;
};

/// The innermost line of the user's that runs the loop too: a sample may lie deep in a dataset's own code.
const Site* line_in_loop(const Stack& sample, const Place& next) {
  for (const StackFrame* frame : sample.frames) {
    const bool is_shared = std::ranges::any_of(next.stack->frames, [&](const StackFrame* other) {
      return other->file == frame->file && other->site->function == frame->site->function;
    });
    if (frame->is_own && is_shared) return frame->site;
  }
  return sample.site;
}

/// Itself, or by handing it to a library's thread.
bool starts_upload(const Place& place, const Loop& loop) {
  if (place.is_call) return place.engine == Engine::upload;
  return place.kind() != CallKind::sync && std::ranges::any_of(loop.places, [&](const Place* other) {
           return other->engine == Engine::upload && other->stack == place.stack;
         });
}

void add_gaps(const Place& place, bool precedes_upload, std::map<const Site*, Loading>& lines) {
  Time sampled{};
  for (const auto& [activity, spent] : place.activities) sampled += spent.all;
  for (const auto& [activity, spent] : place.activities) {
    const bool is_loader = is_in_loader(activity.python);
    // Work on the upload's own line converts the batch or frees the last.
    const bool is_uploads = activity.python != nullptr && activity.python->site == place.site();
    if (sampled == Time() || (!is_loader && (!precedes_upload || is_uploads))) continue;
    const Stack* stack = activity.python != nullptr ? activity.python : place.stack;
    Loading& loading = lines[is_loader ? line_in_loop(*stack, place) : place.site()];
    const Time time = place.all.gap * (spent.all / sampled);
    loading.by_place[&place] += time;
    loading.by_stack[stack] += time;
    loading.time += time;
    if (activity.is_asleep) loading.asleep += time;
    loading.is_loader = loading.is_loader || is_loader;
  }
}

bool ends_workers(const Loading& loading) {
  return std::ranges::any_of(loading.by_stack, [](const auto& entry) {
    return std::ranges::any_of(entry.first->frames, [](const StackFrame* frame) {
      return frame->site->function.ends_with("_shutdown_workers");
    });
  });
}

Proposal for_loading(const Loop& loop, const Site* site, const Loading& loading) {
  const Place& next = *greatest_entry(loading.by_place).first;
  const Stack& stack = *greatest_entry(loading.by_stack).first;
  const bool has_workers = loading.is_loader && 2 * loading.asleep > loading.time;
  const bool is_pytorchs = stack_text(stack).find("torch/utils/data/") != std::string::npos;
  const Site* busy = loading.is_loader ? stack.frames.front()->site : stack.site;
  Remedy remedy = stack.is_python ? own_loading.pytorch : own_loading.cuda;
  if (loading.is_loader) remedy = is_pytorchs ? first_workers : other_loader;
  if (has_workers) remedy = ends_workers(loading) ? kept_workers : more_workers;
  // Workers that are waited for have been busy for all of each step, and not only for the wait.
  const Time steps = next.time.length() * next.processes;
  const double waiting_share = std::min(loading.time / steps, 1.0);
  const Time without_waiting =
      std::max({steps - loading.time, Line{loop.places}.sum().work, steps / new_workers});
  const double factor = std::clamp(std::round(steps / without_waiting), 2.0, new_workers);
  const std::string time = format_duration(loading.time);
  // A line may upload several parts of one batch.
  const std::uint64_t batches = next.long_gaps > 0 ? next.long_gaps : next.all.calls;
  const std::string each = format_duration(loading.time / static_cast<double>(batches));
  return {
      .kind = "starved_loader",
      .effort = loading.is_loader ? Effort::rewrite : Effort::whole_step,
      .stack = &stack,
      .site = loading.is_loader ? site : line_in_loop(stack, next),
      .evidence =
          has_workers
              ? fmt::format(
                    "waited {} for the loader's workers, {} a batch; the loop could use {} times as many",
                    time, each, factor)
              : fmt::format("prepared batches in the loop's own thread for {}, {} each, most of all at {}",
                            time, each, short_place(*busy)),
      .remedy = remedy,
      .at_most = loading.time,
      .edit = [times = loading.by_place,
               workers = has_workers ? factor * waiting_share : new_workers](Edits& edits) {
        for (const auto& [place, spent] : times) {
          Change& change = edits.of(*place);
          const float share = std::min(static_cast<float>(spent / place->all.gap), change.gap_kept);
          change.gap_kept -= share;
          change.gap_to_workers += share;
        }
        edits.workers = workers;
        return true;
      }};
}

}  // namespace

void propose_for_loaders(const Facts& facts, Proposals& proposals) {
  for (const Loop& loop : facts.loops) {
    std::map<const Site*, Loading> lines;
    for (const Place* place : loop.places) add_gaps(*place, starts_upload(*place, loop), lines);
    if (std::ranges::any_of(lines, [](const auto& line) { return line.second.is_loader; }))
      std::erase_if(lines, [](const auto& line) { return !line.second.is_loader; });
    for (const auto& [site, loading] : lines) {
      if (loading.by_place.begin()->first->all.mean(loading.time) >= shortest_loading)
        proposals.push_back(for_loading(loop, site, loading));
    }
  }
}

}  // namespace ferry::trace
