#include "trace/graph/step_finder.hpp"

#include "trace/model/stack_facts.hpp"

namespace ferry::trace {
namespace {

constexpr std::size_t most_rhythms = 16;

/// The places of a loop that have the same number of rounds.
struct Rhythm {
  const Place* first = nullptr;
  /// Their times summed, so that the many places of a library's start, which are over at once, count little.
  Time weight{};
  /// From the first of their calls to the last.
  Interval time;
  /// Of the first place: the number of its latest call among all calls, and for each of the loop's rhythms,
  /// how often that came between two of its calls.
  std::uint64_t latest_call = 0;
  std::array<std::uint64_t, most_rhythms> turns{};
};

using Rhythms = std::vector<Rhythm>;

/// How often one process was seen to wait for a loader's batch at one place.
std::uint64_t count_batches(const Loop& loop) {
  const auto is_loading = [](const HostActivity& activity) { return is_in_loader(activity.python); };
  std::uint64_t batches = 0;
  for (const Place* place : loop.places) {
    if (place->engine == Engine::upload && place->share_of_gaps(is_loading) > 0.5)
      batches = std::max(batches, place->long_gaps * place->rounds() / place->all.calls);
  }
  return batches;
}

/// The weightiest that are not rarer than the loader's batches.
Rhythms rhythms_of(const Loop& loop) {
  std::map<std::uint64_t, Rhythm> by_rounds;
  const bool has_calls = std::ranges::any_of(loop.places, &Place::is_call);
  for (const Place* place : loop.places) {
    if (has_calls && !place->is_call) continue;
    Rhythm& rhythm =
        by_rounds.try_emplace(place->rounds(), Rhythm{.first = place, .time = place->time}).first->second;
    rhythm.weight += place->time.length();
    rhythm.time.end = std::max(rhythm.time.end, place->time.end);
  }
  Rhythms rhythms;
  for (auto entry = by_rounds.lower_bound(count_batches(loop)); entry != by_rounds.end(); ++entry)
    rhythms.push_back(entry->second);
  std::ranges::stable_sort(rhythms, std::greater(), &Rhythm::weight);
  rhythms.resize(std::min(rhythms.size(), most_rhythms));
  return rhythms;
}

void count_turns(const Graph& graph, std::vector<Rhythms>& loops) {
  std::vector<std::pair<Rhythm*, const Rhythms*>> by_place(graph.places.size());
  for (Rhythms& rhythms : loops) {
    for (Rhythm& rhythm : rhythms) by_place[rhythm.first->index] = {&rhythm, &rhythms};
  }
  std::uint64_t calls = 0;
  for (const ProcessGraph& process : graph.processes) {
    process.nodes.for_each([&](const Node& node) {
      const auto [rhythm, all] = by_place[node.place];
      if (rhythm == nullptr) return;
      for (std::size_t i = 0; i < all->size(); ++i) {
        if ((*all)[i].latest_call > rhythm->latest_call) ++rhythm->turns[i];
      }
      rhythm->latest_call = ++calls;
    });
  }
}

bool outlasts(Interval outer, Interval inner) {
  const Nanoseconds shared = std::min(outer.end, inner.end) - std::max(outer.start, inner.start);
  return outer.length() > inner.length() && 2 * shared > inner.length();
}

/// Most of its rounds lack a more frequent repetition that goes on around it, so it lies within a few rounds
/// of that. Such are a tuner's trials, and the layers of a language model's prefill.
bool is_burst(const Rhythm& rhythm, const Rhythms& all) {
  for (std::size_t i = 0; i < all.size(); ++i) {
    if (all[i].first->rounds() > rhythm.first->rounds() && outlasts(all[i].time, rhythm.time) &&
        2 * rhythm.turns[i] < rhythm.first->all.calls)
      return true;
  }
  return false;
}

const Place* first_of_step(const Rhythms& all) {
  Rhythms steady;
  std::ranges::copy_if(all, std::back_inserter(steady),
                       [&](const Rhythm& each) { return !is_burst(each, all); });
  const Time most = steady.front().weight;
  std::erase_if(steady, [&](const Rhythm& rhythm) { return 4 * rhythm.weight < most; });
  return std::ranges::min(steady, {}, [](const Rhythm& rhythm) { return rhythm.first->rounds(); }).first;
}

}  // namespace

void find_steps(const Graph& graph, std::vector<Loop>& loops) {
  std::vector<Rhythms> rhythms;
  std::ranges::transform(loops, std::back_inserter(rhythms), rhythms_of);
  count_turns(graph, rhythms);
  for (std::size_t i = 0; i < loops.size(); ++i) loops[i].first_of_step = first_of_step(rhythms[i]);
}

}  // namespace ferry::trace
