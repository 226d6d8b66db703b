#include "trace/report/time_use.hpp"

#include "trace/model/stack_facts.hpp"

namespace ferry::trace {
namespace {

constexpr std::size_t most_idle_lines = 40;
constexpr std::size_t most_kernels = 20;
constexpr std::size_t longest_kernel_name = 200;
const Site other_sites{.place = "(other lines)"};
const Site no_site{.place = "(the GPU)"};

Interval rounded(Time start, Time end) {
  return {std::chrono::duration_cast<Nanoseconds>(start), std::chrono::duration_cast<Nanoseconds>(end)};
}

IdleCause cause_in_call(const Place& place) {
  switch (place.kind()) {
    case CallKind::sync: return IdleCause::waking;
    case CallKind::alloc:
    case CallKind::free:
    case CallKind::pin:
    case CallKind::unpin: return IdleCause::allocation;
    case CallKind::load: return IdleCause::loading_code;
    case CallKind::other: return IdleCause::other_call;
    default: break;
  }
  if (place.is_pageable() && !place.is_small_copy()) return IdleCause::staging;
  // A kernel's first launch loads it.
  return place.all.host > 3 * place.usual_host && place.engine != Engine::none ? IdleCause::loading_code
                                                                               : IdleCause::launching;
}

/// Idle time by line and cause, and where most of it was spent.
class IdleSums {
 public:
  explicit IdleSums(const Graph& graph) {
    for (const Place& place : graph.places) {
      if (place.engine == Engine::upload && !place.is_small_copy()) uploads_.push_back(place.stack);
    }
  }

  void add(const Stack& stack, IdleCause cause, Time time, const Stack* native = nullptr) {
    if (time <= Time()) return;
    Sums& sums = lines_[{stack.site, cause}];
    sums.time += time;
    const Site* library = library_line(stack);
    sums.libraries[library != nullptr ? library->place + " in " + library->function : ""] += time;
    if (native == nullptr || native->frames.empty() || is_in_interpreter(native)) return;
    const StackFrame& frame = *native->frames.back();
    const std::string module = frame.file.substr(frame.file.rfind('/') + 1);
    sums.native_code[module.empty() || frame.site->function.empty()
                         ? frame.site->function + module
                         : frame.site->function + " in " + module] += time;
  }

  void add_gaps(const Place& place, Time time) {
    // Where no sample found the GPU idle, all of them stand for the gap.
    const bool has_idle =
        std::ranges::any_of(place.activities, [](const auto& entry) { return entry.second.idle > Time(); });
    Time sampled{};
    for (const auto& [activity, spent] : place.activities) sampled += has_idle ? spent.idle : spent.all;
    if (sampled == Time()) return add(*place.stack, IdleCause::host_work, time);
    for (const auto& [activity, spent] : place.activities) {
      const bool is_own_native = activity.native != nullptr && !place.stack->is_python &&
                                 std::ranges::any_of(activity.native->frames, &StackFrame::is_own);
      const Stack* stack = is_own_native ? activity.native : activity.python;
      add(stack != nullptr ? *stack : *place.stack, cause_of(place, activity),
          time * ((has_idle ? spent.idle : spent.all) / sampled), activity.native);
    }
  }

  std::vector<IdleTime> results(double gpus) const {
    const auto longest = [](const std::map<std::string, Time>& times) {
      return times.empty() ? "" : greatest_entry(times).first;
    };
    std::vector<IdleTime> all;
    all.reserve(lines_.size());
    for (const auto& [key, sums] : lines_) {
      all.push_back({key.first->place, key.first->function, key.second, sums.time / gpus,
                     longest(sums.libraries), longest(sums.native_code)});
    }
    std::ranges::sort(all, {}, [](const IdleTime& each) {
      return std::tuple(-each.time, std::string_view(each.site), each.cause);
    });
    std::map<IdleCause, Microseconds> rest;
    for (; all.size() > most_idle_lines; all.pop_back()) rest[all.back().cause] += all.back().time;
    for (const auto& [cause, time] : rest)
      all.push_back({.site = other_sites.place, .cause = cause, .time = time});
    return all;
  }

 private:
  struct Sums {
    Time time{};
    std::map<std::string, Time> libraries;
    std::map<std::string, Time> native_code;
  };

  IdleCause cause_of(const Place& place, const HostActivity& activity) const {
    if (is_in_loader(activity.python)) return IdleCause::loader;
    if (activity.is_asleep) return IdleCause::sleeping;
    if (std::ranges::find(uploads_, place.python_of(activity)) != uploads_.end())
      return IdleCause::conversion;
    return is_in_interpreter(activity.native) ? IdleCause::interpreter : IdleCause::host_work;
  }

  std::vector<const Stack*> uploads_;
  std::map<std::pair<const Site*, IdleCause>, Sums> lines_;
};

}  // namespace

TimeUse::TimeUse(const Graph& graph) : graph_(graph), places_(graph.places.size()) {
  for (const ProcessGraph& process : graph.processes)
    processes_.push_back({std::vector<Device>(process.devices.size()), std::vector<bool>(process.threads)});
}

void TimeUse::add_work(Device& device, const Node& node, const NodeTimes& times) const {
  // A node does not keep where in a graph the pauses were.
  const Place& place = graph_.places[node.place];
  const double paused = place.pauses > Time() ? place.pauses / place.all.work : 0;
  const Interval work =
      rounded(times.work_start, times.work_end - paused * (times.work_end - times.work_start));
  for (std::size_t level = computes(node.engine)                  ? 0
                           : node.engine == Engine::communication ? 1
                                                                  : 2;
       level < 3; ++level) {
    device.busy.at(level).forget_before(rounded(times.start, {}).start - std::chrono::milliseconds(1));
    device.busy_time.at(level) += device.busy.at(level).add(work);
  }
}

void TimeUse::add(std::size_t index, const Node& node, const NodeTimes& times) {
  Process& process = processes_[index];
  if (node.has_work() || node.thread == 0) process.feeds_gpu[node.thread] = true;
  if (!process.feeds_gpu[node.thread]) return;
  PlaceIdle& idle = places_[node.place];
  for (std::size_t number = 0; number < process.devices.size(); ++number) {
    Device& device = process.devices[number];
    const auto explain = [&](Time& sum, Time until) {
      if (until <= device.explained_until) return;
      sum += until - device.explained_until;
      device.explained += until - device.explained_until;
      device.explained_until = until;
    };
    explain(times.start - times.ready > longest_way_to_a_call ? idle.in_long_gaps : idle.in_short_gaps,
            times.start);
    if (node.has_work() && node.device == number) {
      // Work that starts long after its call has returned was not held up by the host.
      if (device.explained_until <= times.busy_until)
        explain(idle.in_call, std::min<Time>(times.work_start, times.end + longest_way_to_a_call));
      device.explained_until = std::max(device.explained_until, times.work_end);
      add_work(device, node, times);
    }
    explain(idle.in_call, times.end);
  }
}

void TimeUse::end_process(std::size_t index, Time end) {
  const ProcessGraph& process = graph_.processes[index];
  for (std::size_t number = 0; number < process.devices.size(); ++number) {
    const Device& device = processes_[index].devices[number];
    const auto [computing, or_communicating, busy] = device.busy_time;
    const Time idle = std::max(end - busy, Time());
    const int rank = process.process->rank;
    gpus_.push_back({process.devices[number], rank >= 0 ? std::optional(rank) : std::nullopt, computing,
                     or_communicating - computing, busy - or_communicating, idle});
    unexplained_ += idle - device.explained;
  }
}

std::vector<IdleTime> TimeUse::idle_times() const {
  IdleSums sums(graph_);
  for (const Place& place : graph_.places) {
    const PlaceIdle& idle = places_[place.index];
    sums.add(*place.stack, IdleCause::launching, idle.in_short_gaps);
    sums.add(*place.stack, cause_in_call(place), idle.in_call);
    sums.add_gaps(place, idle.in_long_gaps);
  }
  sums.add({.site = &no_site}, IdleCause::between_kernels, unexplained_);
  return sums.results(static_cast<double>(gpus_.size()));
}

std::vector<KernelTime> top_kernels(const Graph& graph) {
  std::map<std::string_view, KernelSums> by_name;
  for (const auto& [address, kernel] : graph.kernels) {
    const auto& [name, sums] = kernel;
    KernelSums& all = by_name[name.substr(0, longest_kernel_name)];
    all = {all.calls + sums.calls, all.time + sums.time,
           all.site == nullptr || sums.longest > all.longest ? sums.site : all.site,
           std::max(all.longest, sums.longest)};
  }
  std::vector<KernelTime> kernels;
  kernels.reserve(by_name.size());
  for (const auto& [name, sums] : by_name)
    kernels.push_back({sums.site->place, std::string(name), sums.calls, sums.time});
  std::ranges::stable_sort(kernels, std::greater(), &KernelTime::time);
  kernels.resize(std::min(kernels.size(), most_kernels));
  return kernels;
}

}  // namespace ferry::trace
