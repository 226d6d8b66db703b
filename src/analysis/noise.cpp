#include "analysis/noise.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <numeric>

#include "core/statistics.hpp"

namespace ferry::analysis {
namespace {

/// For each `Steadiness`, the least that is assumed between two runs.
constexpr std::array least_noise{0.03, 0.08, 0.06, 0.20};
/// A survey has hundreds of figures, and their noise has long tails.
constexpr double deviations = 4;
/// At this deviation they are twice as long again: such a machine has other work, which comes in bursts.
constexpr double busy_deviation = 0.07;
constexpr double most_noise_within_gpu = 0.10;
/// How much of the host's noise reaches a GPU's copies from and to its memory.
constexpr double share_of_host = 0.25;
/// From so many values on, their scatter is believed.
constexpr std::size_t enough_values = 6;

using SeriesMembers = std::map<std::string_view, std::vector<std::size_t>>;

/// The noise that the comparison itself shows among figures of one kind. A real change is smooth over the
/// sizes of a sweep, and leaves most other series alone or moves them alike; noise does neither.
double observed_deviation(const std::vector<Pairing>& pairings, const SeriesMembers& all, Steadiness kind) {
  std::vector<double> steps;
  std::vector<double> levels;
  for (const auto& [series, members] : all) {
    if (pairings[members.front()].steadiness != kind) continue;
    std::vector<double> changes;
    for (const std::size_t member : members) {
      // The shortest times have an allowance of their own, and would hide the steadiness of the rest.
      if (pairings[member].granularity > 0.05) continue;
      if (!changes.empty()) steps.push_back(std::abs(pairings[member].change - changes.back()));
      changes.push_back(pairings[member].change);
    }
    if (!changes.empty()) levels.push_back(median(changes));
  }
  std::ranges::sort(steps);
  // Three quarters of the differences of two normal values lie within 1.63 deviations.
  const double roughness = steps.size() >= enough_values ? quantile(steps, 0.75) / 1.63 : 0;
  const bool drifts = kind == Steadiness::host || kind == Steadiness::calls;
  return std::max(roughness, drifts && levels.size() >= enough_values ? robust_deviation(levels) : 0);
}

/// With several runs on a side, the noise between runs is measured. Zero if there are too few.
double margin_from_runs(const Pairing& pairing) {
  double squares = 0;
  double weight = 0;
  double freedom = 0;
  for (const auto* runs : {&pairing.base_runs, &pairing.new_runs}) {
    const auto count = static_cast<double>(runs->size());
    const double mean = std::accumulate(runs->begin(), runs->end(), 0.0) / count;
    for (const double run : *runs) squares += (run - mean) * (run - mean);
    weight += 1 / count;
    freedom += count - 1;
  }
  if (freedom < 3) return 0;
  // The second term follows Student's t, for a deviation that few runs tell poorly.
  return std::max((deviations + (12 / freedom)) * std::sqrt(squares / freedom * weight), 0.01);
}

}  // namespace

double robust_deviation(std::vector<double> values) {
  const double middle = median(values);
  for (double& value : values) value = std::abs(value - middle);
  return 1.4826 * median(values);
}

std::vector<double> noise_margins(const std::vector<Pairing>& pairings) {
  SeriesMembers all;
  for (std::size_t i = 0; i < pairings.size(); ++i) all[pairings[i].series].push_back(i);
  for (auto& [series, members] : all)
    std::ranges::stable_sort(members, {}, [&](std::size_t member) { return pairings[member].extent; });
  std::array<double, least_noise.size()> observed{};
  for (std::size_t kind = 0; kind < observed.size(); ++kind)
    observed.at(kind) = observed_deviation(pairings, all, static_cast<Steadiness>(kind));

  std::vector<double> margins(pairings.size());
  for (const auto& [series, members] : all) {
    for (std::size_t place = 0; place < members.size(); ++place) {
      const Pairing& pairing = pairings[members[place]];
      const auto kind = static_cast<std::size_t>(pairing.steadiness);
      const auto is_seconded_by = [&](std::size_t other) {
        return other < members.size() &&
               pairings[members[other]].change * pairing.change > pairing.change * pairing.change / 3;
      };
      const double from_host = pairing.uses_host_memory
                                   ? share_of_host * observed.at(static_cast<std::size_t>(Steadiness::host))
                                   : 0;
      const double deviation = std::max(observed.at(kind), from_host);
      // One size alone can be hit by anything. It has to stand out twice as far, and in a sweep it never
      // counts.
      const bool is_alone = !is_seconded_by(place - 1) && !is_seconded_by(place + 1);
      // The host's other work does not reach into a GPU. If figures there scatter, the GPU has changed.
      const bool is_sheltered = pairing.steadiness == Steadiness::device && !pairing.uses_host_memory;
      const double seen =
          (is_alone ? 2 : 1) * (is_sheltered
                                    ? std::min(deviations * deviation, most_noise_within_gpu)
                                    : deviations * deviation * (1 + std::pow(deviation / busy_deviation, 2)));
      const double least = is_alone && members.size() >= enough_values ? std::abs(pairing.change) : 0;
      const double measured = margin_from_runs(pairing);
      margins[members[place]] =
          pairing.granularity +
          (measured > 0 ? std::max(measured, seen / 2)
                        : std::hypot(std::max({least_noise.at(kind), seen, least}), pairing.spread));
    }
  }
  return margins;
}

}  // namespace ferry::analysis
