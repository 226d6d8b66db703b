#include "analysis/comparison.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <unordered_map>

#include "analysis/identity.hpp"
#include "analysis/machine_differences.hpp"
#include "analysis/noise.hpp"
#include "analysis/trace_comparison.hpp"
#include "core/metrics.hpp"
#include "core/statistics.hpp"
#include "core/trace_keys.hpp"

namespace ferry::analysis {
namespace {

/// One thing that was measured, in each run of a side.
struct Subject {
  std::string host;
  std::string series;
  /// The series and the size. Only the number of workers tells subjects of one `identity` apart.
  std::string identity;
  std::vector<const Record*> runs;
  const Subject* partner = nullptr;

  const Record& first() const { return *runs.front(); }
  const Record* with(Status status) const {
    const auto found = std::ranges::find(runs, status, &Record::status);
    return found == runs.end() ? nullptr : *found;
  }
};

struct Side {
  Side(const Results& results, bool by_host) : identities(results.records) {
    std::unordered_map<std::string, std::size_t> places;
    std::unordered_map<std::string, int> repeats;
    for (const Record& record : results.records) {
      if (record.ok() && telling_metrics(record).empty()) continue;
      Subject subject{.host = by_host ? std::string(host_of(results.machines.at(record.machine))) : ""};
      subject.series = subject.host + '\n' + identities.series(record);
      subject.identity = fmt::format("{}\n{}", subject.series, extent_of(record));
      const std::string exact = subject.identity + '\n' + record.text(key::workers);
      const int repeat = repeats[fmt::format("{}\n{}", exact, record.machine)]++;
      const auto [place, is_new] = places.try_emplace(fmt::format("{}\n{}", exact, repeat), subjects.size());
      (is_new ? subjects.emplace_back(std::move(subject)) : subjects[place->second]).runs.push_back(&record);
    }
  }

  Identities identities;
  std::vector<Subject> subjects;
};

/// First those with the same number of workers; then, where only one is left on either side, that one.
void match_subjects(Side& base, Side& next) {
  std::unordered_map<std::string_view, std::array<std::vector<Subject*>, 2>> candidates;
  for (Subject& subject : base.subjects) candidates[subject.identity][0].push_back(&subject);
  for (Subject& subject : next.subjects) candidates[subject.identity][1].push_back(&subject);
  const auto pair = [](Subject* one, Subject* other) {
    one->partner = other;
    other->partner = one;
  };
  for (auto& [identity, sides] : candidates) {
    auto& [olds, news] = sides;
    for (Subject* old : olds) {
      const auto same = std::ranges::find_if(news, [&](const Subject* subject) {
        return subject->partner == nullptr &&
               subject->first().text(key::workers) == old->first().text(key::workers);
      });
      if (same != news.end()) pair(old, *same);
    }
    for (auto& side : sides)
      std::erase_if(side, [](const Subject* subject) { return subject->partner != nullptr; });
    if (olds.size() == 1 && news.size() == 1) pair(olds.front(), news.front());
  }
}

/// A survey adds sizes between the powers of two wherever it sees a leap, and so other ones in each run.
bool is_closer_look(const Record& record) {
  return record.text(key::preset) == survey_preset && record.text(key::part) == survey_part::sweep &&
         !std::has_single_bit(record.size(key::payload).count());
}

class Comparer {
 public:
  Comparer(const Results& base, const Results& next, double threshold)
      : by_host_(count_hosts(base) > 1 && count_hosts(next) > 1),
        base_(base, by_host_),
        next_(next, by_host_),
        threshold_(threshold),
        lost_time_(lost_time(base, next)) {
    for (const Record& record : base.records) {
      if (record.name == record_name::trace)
        run_time_ = Microseconds(record.number(trace_key::run_time).value_or(0));
    }
  }

  std::vector<Record> records() && {
    match_subjects(base_, next_);
    if (std::ranges::none_of(base_.subjects, &Subject::partner))
      throw UsageError("the two have no measurement in common: no name with the same parameters is in both");
    for (const Subject& old : base_.subjects) add(old);
    for (const Subject& subject : next_.subjects) {
      if (subject.partner != nullptr || is_closer_look(subject.first())) continue;
      if (const Record* failed = subject.with(Status::failed)) {
        start(next_, subject, Change::failed).notes.set(report_key::cause, failed->reason);
      } else if (subject.with(Status::ok) != nullptr) {
        note_time(start(next_, subject, Change::added), subject, report_key::after);
      }
    }
    judge();
    return std::move(records_);
  }

 private:
  Record& start(const Side& side, const Subject& subject, Change change) {
    const Record& model = subject.first();
    Record& record = records_.emplace_back(Record{.name = std::string(record_name::comparison),
                                                  .origin = model.origin,
                                                  .site = model.site,
                                                  .function = model.function,
                                                  .params = {{report_key::record, model.name}}});
    record.params.set_all(model.params);
    if (by_host_) record.params.set("e_host", subject.host);
    record.notes = {
        {report_key::verdict, std::string(change_names.of(change))},
        {report_key::subject, (by_host_ ? subject.host + ": " : "") + side.identities.label(model)}};
    return record;
  }

  /// Of a traced call that only one side makes.
  static void note_time(Record& record, const Subject& subject, std::string_view side) {
    if (const auto time = subject.first().number(trace_key::host_time)) {
      record.params.set(report_key::metric, trace_key::host_time);
      record.metrics.set(side, *time);
    }
  }

  void add(const Subject& old) {
    const Subject* now = old.partner;
    const Record* failed = now != nullptr ? now->with(Status::failed) : nullptr;
    const Record* measured = now != nullptr ? now->with(Status::ok) : nullptr;
    const bool had_failed = old.with(Status::failed) != nullptr;
    if (failed != nullptr) {
      start(next_, *now, had_failed ? Change::unchanged : Change::failed)
          .notes.set(report_key::cause, failed->reason);
    } else if (old.with(Status::ok) == nullptr) {
      if (measured != nullptr) start(next_, *now, had_failed ? Change::mended : Change::added);
    } else if (measured != nullptr) {
      for (const std::string& metric : telling_metrics(*old.with(Status::ok))) add_metric(old, *now, metric);
    } else if (!is_closer_look(old.first())) {
      Record& record = start(base_, old, Change::missing);
      note_time(record, old, report_key::before);
      if (now != nullptr) record.notes.set(report_key::cause, "skipped: " + now->first().reason);
    }
  }

  /// The logarithm of each run's figure; `spread` grows to the widest.
  static std::vector<double> figures(const Subject& subject, const std::string& metric, double& spread) {
    std::vector<double> logarithms;
    for (const Record* run : subject.runs) {
      const auto* samples = run->samples.find(metric);
      const Summary summary = samples != nullptr
                                  ? summarize(*samples)
                                  : Summary{.median = run->number(metric).value_or(0),
                                            .spread = run->number(key::spread).value_or(0) / 100};
      if (summary.median <= 0) continue;
      logarithms.push_back(std::log(summary.median));
      spread = std::max(spread, summary.spread);
    }
    return logarithms;
  }

  Steadiness steadiness_of(const Record& record, std::string_view metric) const {
    if (base_.identities.is_device_timed(record, metric))
      return base_.identities.company(record).empty() ? Steadiness::device : Steadiness::contended;
    const bool is_phase_of_calls =
        metric == "latency_alloc_us" || metric == "latency_load_us" || metric == "latency_free_us";
    return record.name == record_name::overhead || record.name == record_name::trace || is_phase_of_calls ||
                   metric == trace_key::host_time
               ? Steadiness::calls
               : Steadiness::host;
  }

  /// A GPU's events and a gate are good to a microsecond or two, and a traced call matters only by its share
  /// of the run.
  double granularity_of(const Record& record, std::string_view metric, double figure) const {
    Seconds time = Microseconds(record.number(key::latency).value_or(0));
    Seconds error{};
    if (record.metrics.contains(trace_key::host_time) || record.name == record_name::trace) {
      time = Microseconds(figure);
      error = std::max(Seconds(1e-3), run_time_ / 100);
    } else if (record.name == record_name::transfer || record.name == record_name::transfer_sum ||
               record.name == record_name::stream || record.name == record_name::overhead) {
      if (unit_of(metric).length > Seconds()) time = figure * unit_of(metric).length;
      error = Microseconds(2);
    }
    return time > Seconds() ? std::log1p(error / time) : 0;
  }

  void add_metric(const Subject& old, const Subject& now, const std::string& metric) {
    const Record& model = *old.with(Status::ok);
    Pairing pairing{.series = old.series + '\n' + metric,
                    .extent = extent_of(model),
                    .steadiness = steadiness_of(model, metric),
                    .uses_host_memory = base_.identities.uses_host_memory(model)};
    pairing.base_runs = figures(old, metric, pairing.spread);
    pairing.new_runs = figures(now, metric, pairing.spread);
    if (pairing.base_runs.empty()) return;
    Record& record = start(next_, now, pairing.new_runs.empty() ? Change::missing : Change::unchanged);
    record.params.set(report_key::metric, metric);
    if (pairing.new_runs.empty()) return record.notes.set(report_key::cause, "it has no " + metric);
    const double before = std::exp(median(pairing.base_runs));
    const double after = std::exp(median(pairing.new_runs));
    pairing.change = worsening(metric, before, after);
    pairing.granularity = granularity_of(model, metric, before);
    record.metrics = {{report_key::before, tidy(before)},
                      {report_key::after, tidy(after)},
                      {report_key::change, tidy(100 * ((after / before) - 1))}};
    for (const auto count : {key::workers, key::best_workers, trace_key::calls}) {
      const auto was = model.number(count);
      const auto is = now.with(Status::ok)->number(count);
      if (was && is && was != is)
        record.notes.set(report_key::cause, fmt::format("{} {} -> {}", count, *was, *is));
    }
    if (metric == trace_key::host_time && after > before && !lost_time_ &&
        grew_by_waiting(model, *now.with(Status::ok)))
      return record.notes.set(report_key::cause, "waits longer, at no loss in all");
    judged_.push_back(records_.size() - 1);
    pairings_.push_back(std::move(pairing));
  }

  static double tidy(double value) { return to_number(fmt::format("{:.7g}", value)).value_or(0); }

  void judge() {
    const auto margins = noise_margins(pairings_);
    for (std::size_t i = 0; i < pairings_.size(); ++i) {
      Record& record = records_[judged_[i]];
      const double change = pairings_[i].change;
      const double percent = *record.number(report_key::change);
      // The margin as a change in the same direction, so that the two can be held against each other.
      record.metrics.set(report_key::noise,
                         tidy(100 * std::abs(std::expm1(percent < 0 ? -margins[i] : margins[i]))));
      if (std::abs(percent) <= 100 * threshold_) continue;
      const Change clear = change > 0 ? Change::regressed : Change::improved;
      const Change unclear = change > pairings_[i].granularity ? Change::unsure : Change::unchanged;
      record.notes.set(report_key::verdict,
                       std::string(change_names.of(std::abs(change) > margins[i] ? clear : unclear)));
    }
  }

  bool by_host_;
  Side base_;
  Side next_;
  double threshold_;
  bool lost_time_;
  Seconds run_time_{};
  std::vector<Record> records_;
  std::vector<Pairing> pairings_;
  /// For each pairing, the place of its record.
  std::vector<std::size_t> judged_;
};

std::size_t count_changes(const Results& comparison, Change change) {
  return static_cast<std::size_t>(
      std::ranges::count(comparison.records, change_names.of(change),
                         [](const Record& record) { return record.text(report_key::verdict); }));
}

Finding outcome_of(const Results& comparison, double threshold) {
  std::vector<std::string> counts;
  for (const Change change : change_names.values()) {
    if (const std::size_t count = count_changes(comparison, change); count > 0)
      counts.push_back(fmt::format("{} {}", count, change_names.of(change)));
  }
  const bool worse = is_worse(comparison);
  return {worse ? Severity::warning : Severity::note, worse ? "regression" : "no_regression",
          fmt::format("{} beyond {:g}% and the noise: {}.", worse ? "Worse" : "Nothing is worse",
                      100 * threshold, join(counts, ", "))};
}

}  // namespace

Results compare(Results base, Results next, double threshold) {
  fold_call_sites(base);
  fold_call_sites(next);
  Results comparison{.records = Comparer(base, next, threshold).records()};
  if (!next.machines.empty()) comparison.machines = {next.machines.front()};
  comparison.findings = {outcome_of(comparison, threshold)};
  // A call that a program no longer makes is no loss.
  const auto missing =
      static_cast<std::size_t>(std::ranges::count_if(comparison.records, [](const Record& record) {
        return record.text(report_key::verdict) == change_names.of(Change::missing) &&
               !record.number(report_key::before);
      }));
  if (missing > 0) {
    comparison.findings.push_back(
        {Severity::warning, "missing",
         fmt::format("The new results lack {} of the base.", counted(missing, "figure"))});
  }
  for (std::string& difference : differences_between(base, next))
    comparison.findings.push_back({Severity::note, "difference", std::move(difference)});
  for (const Results* side : {&base, &next}) {
    for (const Finding& finding : side->findings) {
      if (finding.kind == "malformed_line" || finding.kind == "incomplete")
        comparison.findings.push_back(
            {finding.severity, finding.kind, (side == &base ? "Base: " : "New: ") + finding.text});
    }
  }
  return comparison;
}

bool is_worse(const Results& comparison) {
  return count_changes(comparison, Change::regressed) + count_changes(comparison, Change::failed) > 0;
}

}  // namespace ferry::analysis
