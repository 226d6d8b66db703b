#include "trace/advice/proposal.hpp"

namespace ferry::trace {

Remedy Remedies::of(Framework framework) const {
  const Remedy own = std::array{cuda, pytorch, jax, cupy, numba}.at(static_cast<std::size_t>(framework));
  if (!own.text.empty()) return own;
  // CUDA's code would not help in Python.
  return {cuda.text, ""};
}

const Place& Line::main() const {
  return *std::ranges::max(
      places, {}, [](const Place* place) { return place->all.host + place->all.waited + place->all.work; });
}

CallSums Line::sum(CallSums Place::* calls) const {
  CallSums sums;
  for (const Place* place : places) sums += place->*calls;
  return sums;
}

std::uint64_t Line::rounds() const { return std::ranges::max(places, {}, &Place::rounds)->rounds(); }

Facts::Facts(const Graph& traced, Prices& machine)
    : graph(traced), prices(machine), loops(find_loops(traced)) {
  std::map<Framework, std::uint64_t> votes;
  for (const Place& place : graph.places) {
    if (const auto found =
            framework_of(place.native_stack) ? framework_of(place.native_stack) : framework_of(place.stack))
      votes[*found] += place.all.calls;
  }
  for (const auto& [address, kernel] : graph.kernels) {
    if (const auto found = framework_of_kernel(kernel.first)) votes[*found] += kernel.second.calls;
  }
  if (!votes.empty()) framework = greatest_entry(votes).first;
}

Framework Facts::framework_at(const Place& place) const {
  if (!place.stack->is_python) return graph.is_imported ? Framework::pytorch : Framework::cuda;
  return framework_of(place.native_stack).value_or(framework_of(place.stack).value_or(framework));
}

std::vector<Line> Facts::lines(const std::function<bool(const Place&)>& match) const {
  std::map<std::pair<const Site*, Route>, std::size_t> numbers;
  std::vector<Line> found;
  for (const Place& place : graph.places) {
    if (!match(place)) continue;
    const auto [number, is_new] = numbers.try_emplace({place.site(), place.route}, found.size());
    if (is_new) found.emplace_back();
    found[number->second].places.push_back(&place);
  }
  return found;
}

std::vector<const Place*> Facts::waits_of(const Place& copy) const {
  std::vector<const Place*> waits;
  for (const Place& place : graph.places) {
    if (place.copy == &copy && place.site() == copy.site()) waits.push_back(&place);
  }
  return waits;
}

Line joined(const std::vector<Line>& lines) {
  Line all;
  for (const Line& line : lines) std::ranges::copy(line.places, std::back_inserter(all.places));
  return all;
}

std::string with_other_lines(const std::vector<Line>& lines) {
  return lines.size() > 1 ? fmt::format(" together with {}", counted(lines.size() - 1, "other line")) : "";
}

Proposal proposal_at(const Line& line, std::string_view kind, Effort effort) {
  const CallSums sums = line.sum();
  return {.kind = kind,
          .effort = effort,
          .stack = line.main().stack,
          .native_stack = line.main().native_stack,
          .at_most = sums.gap + sums.host + sums.waited + sums.work};
}

void pin(const Place& copy, Edits& edits) {
  Change& change = edits.of(copy);
  if (!copy.is_pageable() || std::exchange(change.is_pinned, true)) return;
  if (copy.pinned_price > Time() && copy.pinned_price < copy.all.work)
    change.work_scale *= static_cast<float>(copy.pinned_price / copy.all.work);
  if (copy.route.to_gpu() && copy.type->name.ends_with("Async")) change.waiting = Waiting::never;
}

void remove_calls(const Place& place, Edits& edits) {
  edits.of(place).is_gone = true;
  edits.of(place).gap_dropped = longest_way_to_a_call;
}

std::string_view short_place(const Site& site) {
  return std::string_view(site.place).substr(site.place.rfind('/') + 1);
}

}  // namespace ferry::trace
