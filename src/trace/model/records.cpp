#include "trace/model/records.hpp"

#include "results/record_kind.hpp"
#include "trace/model/launch_records.hpp"
#include "trace/model/timeline_records.hpp"

namespace ferry::trace {
namespace {

using Metrics = std::optional<std::vector<std::string>>;

bool is_traced_call(const Record& record) {
  return record.metrics.contains(trace_key::host_time) && record.metrics.contains(trace_key::calls);
}

Metrics times_of_call(const Record& record) {
  std::vector keys{std::string(trace_key::host_time.name)};
  if (record.metrics.contains(trace_key::device_time)) keys.emplace_back(trace_key::device_time.name);
  return keys;
}

/// A saving is an estimate, and where the time went only explains the figures of the run.
Metrics no_figures(const Record& /*record*/) { return std::vector<std::string>(); }

}  // namespace

std::vector<RecordKind> record_kinds() {
  using namespace trace_key;
  return {{.name = record_name::trace,
           .rates_machine = never,
           .totals = {run_time, traced_time, active_time, processes, all_calls, lost_calls, lost_work},
           // One run that crashed must show in a pool.
           .maxima = {cut_short, exit_status}},
          {.name = record_name::advice, .headline_metrics = no_figures},
          {.name = record_name::replay, .headline_metrics = no_figures},
          {.name = record_name::gpu_time, .headline_metrics = no_figures},
          {.name = record_name::idle, .headline_metrics = no_figures},
          {.name = record_name::kernel_time, .headline_metrics = no_figures},
          {.name = record_name::step, .headline_metrics = no_figures},
          {.name = record_name::step_part, .headline_metrics = no_figures},
          {.name = record_name::launch_bound, .headline_metrics = no_figures},
          {.name = record_name::launch_line, .headline_metrics = no_figures},
          {.matches = is_traced_call,
           .headline_metrics = times_of_call,
           .totals = {calls, failed, bytes, host_time, waiting, device_time}}};
}

}  // namespace ferry::trace
