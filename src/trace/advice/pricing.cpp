#include "trace/advice/pricing.hpp"

#include "base/text.hpp"
#include "trace/graph/replay.hpp"

namespace ferry::trace {
namespace {

constexpr std::array gpu_advisers{
    propose_for_boost,         propose_for_pageable_copies, propose_for_small_copies, propose_for_allocations,
    propose_for_emptied_cache, propose_for_repeated_data,   propose_for_migrations,   propose_for_waits,
    propose_for_stream_waits,  propose_for_late_ranks,      propose_for_loaders,      propose_for_overlap,
    propose_for_launches};

/// These bound the number of replays.
constexpr std::size_t most_proposals = 16;
constexpr std::size_t most_tried_lines = 8;
/// By `Effort`: how many times as much as a local edit a proposal must save to come first, and what share of
/// the remaining time to be given at all.
constexpr std::array handicap_by_effort{1.0, 1.0, 1.5, 2.0};
constexpr std::array least_share_by_effort{0.0, 0.0, 0.1, 0.33};
/// Of two that save about the same, the earlier adviser's is the more specific.
constexpr double clear_lead = 1.05;
/// A line stays in a piece of advice if this share of the saving needs it.
constexpr double least_share_of_line = 0.03;

const Site* site_of(const Proposal& proposal) {
  return proposal.site != nullptr ? proposal.site : proposal.stack->site;
}

/// A function that is called from two lines has its loops twice, and needs one edit.
Proposals merged(Proposals all) {
  std::ranges::stable_sort(all, std::greater(), [&](const Proposal& each) { return each.at_most; });
  Proposals distinct;
  for (Proposal& proposal : all) {
    const auto same = std::ranges::find_if(distinct, [&](const Proposal& other) {
      return other.kind == proposal.kind && site_of(other) == site_of(proposal);
    });
    if (same == distinct.end()) {
      distinct.push_back(std::move(proposal));
      continue;
    }
    same->at_most += proposal.at_most;
    same->for_lines = nullptr;
    same->edit = [first = same->edit, second = proposal.edit](Edits& edits) {
      const bool applies = first(edits);
      return second(edits) || applies;
    };
  }
  return distinct;
}

class Pricing {
 public:
  Pricing(const Facts& facts, const Edits& untraced, Time time)
      : graph_(facts.graph), whole_(time), priced_{.edits = untraced, .remaining = time} {
    Proposals all;
    std::map<std::string_view, std::size_t> order;
    for (const auto propose : gpu_advisers) propose(facts, all);
    for (const Proposal& proposal : all) order.try_emplace(proposal.kind, order.size());
    open_ = merged(std::move(all));
    std::erase_if(open_, [&](const Proposal& each) {
      return !is_worth_an_edit(each.at_most * graph_.overlap, whole_);
    });
    if (open_.size() > most_proposals) open_.resize(most_proposals);
    std::ranges::stable_sort(open_, {}, [&](const Proposal& each) { return order[each.kind]; });
  }

  PricedAdvice run() && {
    while (take_best()) {
    }
    return std::move(priced_);
  }

 private:
  Time saving_of(const Proposal& proposal) const {
    Edits edits = priced_.edits;
    return proposal.edit(edits) ? priced_.remaining - replay(graph_, edits) : Time();
  }

  bool take_best() {
    auto best = open_.end();
    Time best_saving{};
    Time best_merit{};
    for (auto proposal = open_.begin(); proposal != open_.end(); ++proposal) {
      const double weight = 1 / handicap_by_effort.at(static_cast<std::size_t>(proposal->effort));
      const double least_share = least_share_by_effort.at(static_cast<std::size_t>(proposal->effort));
      const Time saving = saving_of(*proposal);
      if (!is_worth_an_edit(saving, whole_) || saving < least_share * priced_.remaining ||
          weight * saving <= clear_lead * best_merit)
        continue;
      best = proposal;
      best_saving = saving;
      best_merit = weight * saving;
      if (proposal->effort == Effort::none) break;  // It comes first, whatever others save.
    }
    if (best == open_.end()) return false;
    const auto first = std::ranges::find_if(open_, [&](const Proposal& other) {
      return std::ranges::count(joined(other.lines).places, best->obstacle) > 0;
    });
    const Time first_saving = first != open_.end() ? saving_of(*first) : Time();
    if (first_saving > Time())
      take(first, first_saving);
    else
      take(best, best_saving);
    return true;
  }

  void take(Proposals::iterator proposal, Time saving) {
    Proposal chosen = std::move(*proposal);
    open_.erase(proposal);
    leave_out_lines(chosen, saving);
    chosen.edit(priced_.edits);
    priced_.remaining -= saving;
    priced_.advice.push_back(result_of(chosen, saving));
  }

  /// Those that the saving does not need, the least likely first.
  void leave_out_lines(Proposal& proposal, Time& saving) const {
    if (!proposal.for_lines) return;
    const Time enough = (1 - least_share_of_line) * saving;
    for (std::size_t i = std::min(proposal.lines.size(), most_tried_lines);
         i-- > 0 && proposal.lines.size() > 1;) {
      std::vector<Line> lines = proposal.lines;
      lines.erase(lines.begin() + static_cast<std::ptrdiff_t>(i));
      Proposal fewer = proposal.for_lines(std::move(lines));
      const Time left = saving_of(fewer);
      if (left < enough) continue;
      proposal = std::move(fewer);
      saving = left;
    }
  }

  AdviceResult result_of(const Proposal& proposal, Time saving) const {
    const Site& site = *site_of(proposal);
    AdviceResult result{.site = site.place,
                        .function = site.function,
                        .kind = std::string(proposal.kind),
                        .saving = saving,
                        .remaining = priced_.remaining,
                        .evidence = proposal.evidence,
                        .remedy = std::string(proposal.remedy.text),
                        .code = std::string(proposal.remedy.code)};
    if (proposal.stack == nullptr) return result;
    const auto library_of = [](const Stack& stack) {
      const Site* line = library_line(stack);
      return line != nullptr
                 ? line->place + (line->place.starts_with(line->function) ? "" : " in " + line->function)
                 : "";
    };
    if (&site == proposal.stack->site) result.library_line = library_of(*proposal.stack);
    result.stack = stack_text(*proposal.stack);
    if (proposal.native_stack != nullptr) result.native_stack = stack_text(*proposal.native_stack);
    std::vector<std::string> others;
    for (std::size_t i = 1; i < proposal.lines.size(); ++i) {
      const Stack& stack = *proposal.lines[i].main().stack;
      const std::string library = library_of(stack);
      others.push_back(stack.site->place + (library.empty() ? "" : std::string(by_way_of) + library));
    }
    result.other_lines = join(others, between_lines);
    return result;
  }

  const Graph& graph_;
  Time whole_;
  Proposals open_;
  PricedAdvice priced_;
};

}  // namespace

PricedAdvice price_advice(const Facts& facts, const Edits& untraced, Time time) {
  return Pricing(facts, untraced, time).run();
}

}  // namespace ferry::trace
