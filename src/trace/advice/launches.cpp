// Loops whose kernels are over sooner than the host can launch them.
#include <ranges>
#include <set>

#include "trace/advice/proposal.hpp"

namespace ferry::trace {
namespace {

/// The share of the launches that a line must lead to, to stand for them.
constexpr double covering_share = 0.7;
/// What the launch of a graph takes, and each of its nodes at least.
constexpr Microseconds graph_launch(10);

constexpr Remedies one_launch{
    .cuda = {"Capture a round in a CUDA graph and replay that, or fuse the small kernels.",
             "cudaStreamBeginCapture(stream, mode); round(); cudaStreamEndCapture(stream, &graph);"},
    .pytorch = {"If the step has fixed shapes and no waits, capture it in a CUDA graph and replay that, or "
                "compile it.",
                "with torch.cuda.graph(graph): step()   # or torch.compile(step, mode=\"reduce-overhead\")"},
    .jax = {"Compile the whole step, or the loop, into one program.",
            "step = jax.jit(step)   # or jax.lax.scan"},
    .cupy = {"Capture a step in a CUDA graph and replay that, or fuse its operations with cupy.fuse.",
             "stream.begin_capture(); step(); graph = stream.end_capture()   # then graph.launch()"},
    .numba = {"Move the loop into the kernel, or fuse the small kernels."}};

bool can_be_captured(const Place* place) {
  const bool stays_on_gpu = place->engine != Engine::upload && place->engine != Engine::download;
  return place->engine != Engine::none && stays_on_gpu && place->kind() != CallKind::graph;
}

/// The innermost line of the user's under which most launches lie; or else the one with most.
const Site* covering_line(const Line& launches) {
  std::map<const Site*, std::uint64_t> calls;
  for (const Place* place : launches.places) {
    std::vector<const Site*> seen;
    for (const StackFrame* frame : place->stack->frames) {
      if (!frame->is_own || std::ranges::find(seen, frame->site) != seen.end()) continue;
      seen.push_back(frame->site);
      calls[frame->site] += place->all.calls;
    }
  }
  const Place& busiest =
      *std::ranges::max(launches.places, {}, [&](const Place* place) { return calls[place->site()]; });
  const double enough = covering_share * static_cast<double>(launches.sum().calls);
  auto frames = busiest.stack->frames | std::views::filter(&StackFrame::is_own) | std::views::take(4);
  for (const StackFrame* frame : frames) {
    if (static_cast<double>(calls[frame->site]) >= enough) return frame->site;
  }
  return busiest.site();
}

/// The share of each place's gaps that a library spends within the Python calls that a graph captures.
std::map<const Place*, float> captured_gaps(const Loop& loop, const Line& launches) {
  std::set<const Stack*> captured;
  for (const Place* place : launches.places) captured.insert(place->stack);
  std::map<const Place*, float> shares;
  for (const Place* place : loop.places) {
    shares[place] = static_cast<float>(place->share_of_gaps([&](const HostActivity& activity) {
      return !activity.is_asleep && captured.contains(activity.python);
    }));
  }
  return shares;
}

}  // namespace

void propose_for_launches(const Facts& facts, Proposals& proposals) {
  for (const Loop& loop : facts.loops) {
    Line launches;
    std::ranges::copy_if(loop.places, std::back_inserter(launches.places), can_be_captured);
    if (launches.places.empty()) continue;
    const CallSums sums = launches.sum();
    const std::uint64_t steps = loop.first_of_step->all.calls;
    const Place& most =
        *std::ranges::max(launches.places, {}, [](const Place* place) { return place->all.calls; });
    // A graph of one launch saves nothing, unless it holds many rounds.
    const double in_a_step = static_cast<double>(sums.calls) / static_cast<double>(steps);
    const Lag host_left = graph_launch / std::max(in_a_step, 10.0);
    // Events go into a graph too. JAX uploads the scalars of each eager operation, and compiles them in.
    std::vector<const Place*> others;
    std::ranges::copy_if(loop.places, std::back_inserter(others), [&](const Place* place) {
      return place->orders_streams() || (place->engine == Engine::upload && place->is_small_copy() &&
                                         facts.framework_at(*place) == Framework::jax);
    });
    const CallSums with_others = CallSums(sums) += Line{others}.sum();
    Time in_calls = Line{others}.sum().host;
    for (const Place* place : launches.places) in_calls += place->usual_host;
    // A graph can end at a step's wait, but cannot hold those in the middle of it.
    const Place* most_waits = std::ranges::max(loop.places, {}, &Place::blocking_calls);
    proposals.push_back(
        {.kind = "launch_bound",
         .effort = Effort::whole_step,
         .stack = most.stack,
         .site = covering_line(launches),
         .evidence =
             fmt::format("launched {} of {} on average, while the host needed {} for each, with tracing",
                         counted(sums.calls, "kernel"), format_duration(sums.mean(sums.work)),
                         format_duration(sums.mean(with_others.short_gap + in_calls))),
         .remedy = one_launch.of(facts.framework_at(most)),
         .at_most = with_others.gap + with_others.host,
         .obstacle = most_waits->blocking_calls >= 2 * steps ? most_waits : nullptr,
         .edit = [launches, others, host_left, gaps = captured_gaps(loop, launches)](Edits& edits) {
           for (const Place* place : launches.places) {
             Change& change = edits.of(*place);
             change.is_in_graph = true;
             change.gap_dropped = longest_way_to_a_call;
             change.host_left = host_left;
           }
           for (const Place* place : others) remove_calls(*place, edits);
           for (const auto& [place, share] : gaps) edits.of(*place).gap_captured = share;
           return true;
         }});
  }
}

}  // namespace ferry::trace
