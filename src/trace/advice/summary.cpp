#include "trace/advice/summary.hpp"

#include "results/finding_kinds.hpp"
#include "trace/model/records.hpp"
#include "trace/report/replay_report.hpp"

namespace ferry::trace {
namespace {

constexpr std::size_t most_named_processes = 8;

Finding cut_short_finding(const Event& last) {
  const TracedProcess& process = *last.process;
  return {Severity::warning, std::string(finding_kind::cut_short),
          fmt::format("The trace of {} ({}) is cut short: it crashed, was killed, called _exit or exec, or "
                      "still runs. {} {} at {}, {} into the run.",
                      process.program,
                      process.rank >= 0 ? fmt::format("rank {}", process.rank)
                                        : fmt::format("process {}", process.id),
                      last.unfinished ? "It was inside" : "Its last call was", last.type->name,
                      last.site->place, format_duration(last.time.start))};
}

}  // namespace

TraceSummary::TraceSummary(const predict::CostModel* model, bool by_rank)
    : has_profile_(model != nullptr), prices_(model), table_(by_rank), graph_(prices_) {}

void TraceSummary::add(const Event& event) {
  if (event.kind() == CallKind::range) return;
  if (event.process != process_) {
    end_process();
    process_ = event.process;
    last_ = event;
    steps_.emplace(prices_, [this](const Step& step) {
      table_.add(step);
      advice_.add(step);
    });
  }
  if (event.thread != 0) {
    ++calls_;
    if (!last_.unfinished) last_ = event;
  }
  count_as_traced(event.time);
  uses_gpu_ = uses_gpu_ || event.route != Route();
  steps_->add(event);
  graph_.add(event);
}

void TraceSummary::add_switch(const TracingSwitch& change) {
  count_as_traced({change.time, change.time});
  graph_.add_switch(change);
}

void TraceSummary::count_as_traced(Interval time) {
  traced_ = traced_ ? Interval{std::min(traced_->start, time.start), std::max(traced_->end, time.end)} : time;
}

void TraceSummary::end_process() {
  if (process_ == nullptr) return;
  steps_->finish();
  advice_.end_process();
  ++processes_;
  if (process_->cut_short) cut_short_.push_back(cut_short_finding(last_));
}

void TraceSummary::add_findings(const TracedRun& run, bool has_device_work,
                                std::vector<Finding>& findings) const {
  findings.insert(findings.end(), run.notes.begin(), run.notes.end());
  const std::size_t named = std::min(cut_short_.size(), most_named_processes);
  findings.insert(findings.end(), cut_short_.begin(),
                  cut_short_.begin() + static_cast<std::ptrdiff_t>(named));
  const auto add_if = [&](bool applies, Severity severity, std::string kind, std::string text) {
    if (applies) findings.push_back({severity, std::move(kind), std::move(text)});
  };
  add_if(cut_short_.size() > named, Severity::warning, std::string(finding_kind::cut_short),
         fmt::format("So are those of {} more processes.", cut_short_.size() - named));
  add_if(run.lost_calls > 0, Severity::warning, "lost",
         fmt::format("{} could not be logged: the disk is nearly full, or a limit on file sizes was reached. "
                     "Set TMPDIR to a folder with more room, or trace a part of the run.",
                     counted(run.lost_calls, "call")));
  add_if(run.lost_work > 0, Severity::warning, "lost",
         fmt::format("The device's time is missing for {} of work: it had not finished when tracing ended, "
                     "or there was no room for it.",
                     counted(run.lost_work, "piece")));
  add_if(calls_ == 0 && run.lost_calls == 0, Severity::warning, "no_calls",
         run.is_limited ? "The program made no traced call in the part of the run that was asked for."
                        : "The program made no traced call.");
  add_if(uses_gpu_ && !has_profile_, Severity::note, "no_profile",
         std::string(run.is_imported ? "There is no profile of the machine that this ran on; --profile takes "
                                       "a survey of it. With one"
                                     : "This machine has no profile. After 'ferry survey'") +
             ", a trace also gives each copy's share of the machine's limit, what pinned memory would gain, "
             "and advice "
             "on managed memory.");
  add_if(uses_gpu_ && !run.has_device_times, Severity::note, "light",
         "Without device times, a call's time includes its waiting for kernels, and the only advice is on "
         "copies and "
         "allocations.");
  add_if(has_device_work && !run.tracer_cost && !run.is_imported, Severity::note, "no_tracer_cost",
         "CUPTI's share of the tracer's cost was not measured on that machine, so a usual one is taken out.");
  add_if(uses_gpu_ && run.has_digests, Severity::note, "hashed",
         "Hashing the copied bytes made the run longer, but not the calls.");
}

void TraceSummary::finish(const TracedRun& run, Results& results) {
  end_process();
  const Interval traced = traced_.value_or(Interval());
  const Graph& graph = graph_.finish(run);
  const bool has_active_time = (uses_gpu_ || graph.has_device_work()) && !run.is_limited && !run.is_imported;
  results.records.push_back(to_record(TraceTotals{
      .run_time = std::max<Seconds>(run.duration, traced.end),
      .processes = processes_,
      .calls = calls_,
      .lost_calls = run.lost_calls,
      .lost_work = run.lost_work,
      .is_cut_short = !cut_short_.empty(),
      .traced_time = run.is_limited ? std::optional<Microseconds>(Seconds(traced.length())) : std::nullopt,
      .active_time =
          has_active_time ? std::optional<Microseconds>(graph.traced() * graph.overlap) : std::nullopt}));
  std::ranges::move(table_.records(), std::back_inserter(results.records));
  std::ranges::move(replay_report(graph, prices_, run.tracer_cost.value_or(TracerCost())),
                    std::back_inserter(results.records));
  std::ranges::move(advice_.records(), std::back_inserter(results.records));
  add_findings(run, graph.has_device_work(), results.findings);
}

}  // namespace ferry::trace
