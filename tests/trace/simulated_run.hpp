// A host and a GPU on paper. Tests run a wasteful program and its mended twin on them, and hold the advice
// against the difference.
#pragma once

#include <deque>
#include <map>

#include "survey/records.hpp"
#include "trace/advice/summary.hpp"
#include "trace/model/catalogue.hpp"
#include "trace/model/timeline_records.hpp"
#include "transfer/records.hpp"

namespace ferry::test {

inline constexpr Memory pageable{MemoryKind::pageable};
inline constexpr Memory pinned{MemoryKind::pinned};
inline constexpr Memory gpu{MemoryKind::device};

struct PaperMachine {
  double pinned_rate = 50e9;
  double pageable_rate = 7e9;
  double fault_rate = 5e9;
  /// Zero if the profile lacks the mover.
  double mover_rate = 0;

  Microseconds copy_time(Route route, Bytes size) const {
    const bool is_pageable = route.source == pageable || route.destination == pageable;
    return Microseconds(10) + Seconds(size.as_double() / (is_pageable ? pageable_rate : pinned_rate));
  }

  Results profile() const {
    Results results{.machines = {{.topology = {.nodes = {{}}, .gpus = {{}}}}}};
    results.machines[0].topology.vendor = GpuVendor::nvidia;
    for (Bytes size(4); size <= gibibytes(1); size = size * 4) {
      for (const Route route : {Route{pageable, gpu}, {pinned, gpu}, {gpu, pageable}, {gpu, pinned}}) {
        results.records.push_back({.name = std::string(record_name::transfer),
                                   .params = {{key::source, route.source.text()},
                                              {key::executor, "D0"},
                                              {key::destination, route.destination.text()},
                                              {key::payload, size}},
                                   .metrics = {{key::latency, copy_time(route, size).count()}}});
        if (mover_rate == 0 || (route.source != pageable && route.destination != pageable)) continue;
        Record by_mover = results.records.back();
        by_mover.params.set(key::executor, "X0");
        by_mover.metrics.set(key::latency, 60 + (size.as_double() / mover_rate * 1e6));
        results.records.push_back(by_mover);
      }
      using enum Operation;
      for (const auto& [operation, rate] : {std::pair(pin, 10e9),
                                            {fault_to_gpu, fault_rate},
                                            {fault_to_host, fault_rate},
                                            {prefetch_to_gpu, pinned_rate},
                                            {prefetch_to_host, pinned_rate}}) {
        results.records.push_back({.name = std::string(record_name::overhead),
                                   .params = {{key::operation, operation_names.of(operation)},
                                              {key::device, "gpu0"},
                                              {key::payload, size}},
                                   .metrics = {{key::latency, size.as_double() / rate * 1e6}}});
      }
    }
    return results;
  }
};

/// Each call takes the line that it stands at. Streams run side by side, but kernels, copies in and copies
/// out each have one engine. As CUDA's does, the queue holds a thousand pieces of work.
class SimulatedRun {
 public:
  /// With `frames`, the program is in Python, and each call passes through these files, outermost first.
  explicit SimulatedRun(PaperMachine machine = {}, std::vector<std::string> frames = {})
      : machine_(machine), frames_(std::move(frames)) {}

  /// Samples find the thread at `line`, inside `library` if that is given.
  void compute(double time_us, int line = 0, const std::string& library = "", bool is_asleep = false) {
    for (int sample = 250; line != 0 && sample < time_us; sample += 500)
      thread().samples.push_back(
          {thread().now + from_us(sample), stack_at(line, library), nullptr, is_asleep});
    thread().now += from_us(time_us);
    if (is_asleep) thread().asleep += from_us(time_us);
  }

  /// That of the library's frame, in stacks that are new from now on.
  std::string library_function = "inner";

  /// What the tracer adds before each call.
  void set_overhead(double time_us) { overhead_ = from_us(time_us); }

  Event& launch(int line, double time_us, std::uint32_t stream = 0, int device = 0) {
    Event& event = call(line, "cudaLaunchKernel", CallKind::launch, 4);
    if (work_.size() >= 1000)
      thread().now = event.time.end = std::max(event.time.end, work_[work_.size() - 1000].time.end);
    queue(event, {.kind = CallKind::launch, .device = device, .stream = stream, .name = "kernel"},
          from_us(time_us), kernels_free_[device]);
    return event;
  }

  /// For the latest kernel.
  void lengthen(double time_us) {
    kernels_free_[0] = streams_[{0, 0}] = work_.back().time.end += from_us(time_us);
  }

  /// A collective that ends at this time in all ranks.
  void all_reduce(int line, double end_us) {
    Event& event = call(line, "cudaLaunchKernel", CallKind::communication, 4);
    Nanoseconds free{};
    const Nanoseconds start = std::max(thread().now, streams_[{0, 0}]);
    queue(event, {.kind = CallKind::communication, .name = "ncclAllReduce"}, from_us(end_us) - start, free);
  }

  Event& copy_async(int line, Route route, Bytes size, std::uint32_t stream = 0,
                    const char* name = "cudaMemcpyAsync") {
    Event& event = call(line, name, CallKind::copy, 2);
    event.route = route;
    event.bytes = size;
    queue(event, {.kind = CallKind::copy, .stream = stream}, from_us(machine_.copy_time(route, size).count()),
          route.to_gpu() ? in_free_ : out_free_);
    if (route.destination == pageable || (route.source == pageable && size > kibibytes(64)))
      thread().now = event.time.end = event.work.front().time.end;
    return event;
  }

  Event& copy(int line, Route route, Bytes size, std::uint32_t stream = 0) {
    Event& event = copy_async(line, route, size, stream, "cudaMemcpy");
    thread().now = event.time.end = event.work.front().time.end;
    return event;
  }

  void synchronise(int line) { wait_for_gpu(call(line, "cudaDeviceSynchronize", CallKind::sync, 1)); }

  void synchronise_stream(int line, std::uint32_t stream, int device = 0) {
    Event& event = call(line, "cudaStreamSynchronize", CallKind::sync, 1);
    event.stream = {device, stream};
    thread().now = event.time.end = std::max(thread().now, streams_[{device, stream}]);
  }

  /// As JAX's caller does: it makes no call, and sleeps until the stream is done.
  void sleep_for_stream(int line, std::uint32_t stream) {
    compute(microseconds(std::max(streams_[{0, stream}] - thread().now, Nanoseconds())), line, "", true);
  }

  void record(int line, std::uint64_t handle, std::uint32_t stream) {
    Event& event = call(line, "cudaEventRecord", CallKind::event_record, 1);
    event.address = handle;
    event.stream = {0, stream};
    events_recorded_[handle] = streams_[{0, stream}];
  }

  void wait_for_event(int line, std::uint64_t handle, std::uint32_t stream) {
    Event& event = call(line, "cudaStreamWaitEvent", CallKind::event_wait, 1);
    event.address = handle;
    event.stream = {0, stream};
    streams_[{0, stream}] = std::max(streams_[{0, stream}], events_recorded_[handle]);
  }

  void allocate(int line, CallKind kind, std::uint64_t address) {
    call(line, "cudaMalloc", kind, 100).address = address;
  }

  void free(int line, CallKind kind, std::uint64_t address) {
    Event& event = call(line, "cudaFree", kind, 0);
    event.address = address;
    wait_for_gpu(event);
    thread().now = event.time.end += from_us(100);
  }

  /// Returns the microseconds that it takes.
  double migrate(int line, Route route, Bytes size, CallKind cause) {
    Event& event = call(line, "migration", cause, 0);
    event.thread = 0;
    event.route = route;
    event.bytes = size;
    return size.as_double() / (cause == CallKind::prefetch ? machine_.pinned_rate : machine_.fault_rate) *
           1e6;
  }

  /// Later calls come from another thread or process, which starts at time zero.
  void next_thread() { ++thread_; }
  /// The other thread sleeps until now, and goes on.
  void hand_over_to(int other) {
    const Nanoseconds now = thread().now;
    thread_ = other;
    thread().asleep += now - thread().now;
    thread().now = now;
  }
  void next_process() {
    threads_.clear();
    kernels_free_.clear();
    streams_.clear();
    in_free_ = out_free_ = {};
    processes_.push_back({.index = processes_.size(), .rank = static_cast<int>(processes_.size())});
  }

  double elapsed_us() const {
    Nanoseconds end{};
    for (const auto& [id, each] : threads_) end = std::max(end, each.now);
    for (const auto& [id, free] : streams_) end = std::max(end, free);
    return microseconds(end);
  }

  /// `is_bare` leaves out what a log of version 1 lacks.
  void read(EventSink& sink, bool has_device_times = true, bool is_bare = false) const {
    std::vector<Event> events(events_.begin(), events_.end());
    std::ranges::stable_sort(
        events, {}, [](const Event& event) { return std::pair(event.process->index, event.time.start); });
    for (Event& event : events) {
      if (!has_device_times) event.work = {};
      if (is_bare && (event.kind() == CallKind::event_record || event.kind() == CallKind::event_wait))
        continue;
      if (is_bare) event.stream.reset();
      if (is_bare) event.gap = {};
      sink.add(event);
    }
  }

  Results summary(bool has_profile = true, bool has_device_times = true, bool is_bare = false,
                  const std::vector<Finding>& notes = {}) const {
    const predict::CostModel model(machine_.profile());
    trace::TraceSummary summary(has_profile ? &model : nullptr, false);
    read(summary, has_device_times, is_bare);
    Results results;
    summary.finish(
        {.has_device_times = has_device_times, .notes = notes, .tracer_cost = TracerCost{0, 0, 0, 0, 0, 0}},
        results);
    return results;
  }

 private:
  struct Thread {
    Nanoseconds now{};
    Nanoseconds asleep{};
    std::vector<HostSample> samples;
  };

  static Nanoseconds from_us(double time) { return std::chrono::round<Nanoseconds>(Microseconds(time)); }
  Thread& thread() { return threads_[thread_]; }

  const Stack* stack_at(int line, const std::string& library = "") {
    const Stack*& known = stacks_[{line, library}];
    if (known != nullptr) return known;
    Stack stack = *catalogue_.stack_of({(frames_.empty() ? "app.cu:" : "app.py:") + std::to_string(line)});
    for (const std::string& file : library.empty() ? frames_ : std::vector{library}) {
      stack.frames.insert(
          stack.frames.begin(),
          catalogue_.frame({.site = catalogue_.site({file + ":9", library_function}), .file = file}));
    }
    return known = catalogue_.stack(stack);
  }

  Event& call(int line, const char* name, CallKind kind, double time_us) {
    Thread& caller = thread();
    const Nanoseconds start = caller.now + overhead_;
    caller.now = start + from_us(time_us);
    const Stack* stack = stack_at(line);
    return events_.emplace_back(
        Event{.process = &processes_.back(),
              .thread = thread_,
              .type = &types_.try_emplace({name, kind}, CallType{name, kind}).first->second,
              .site = stack->site,
              .range = &no_range_,
              .time = {start, caller.now},
              .stack = stack,
              .gap = {overhead_, std::exchange(caller.asleep, {}),
                      samples_.emplace_back(std::exchange(caller.samples, {}))}});
  }

  void queue(Event& event, Work work, Nanoseconds time, Nanoseconds& engine_free) {
    Nanoseconds& stream_free = streams_[{work.device, work.stream}];
    work.time.start = std::max({thread().now, engine_free, stream_free});
    engine_free = stream_free = work.time.end = work.time.start + time;
    event.work = {&work_.emplace_back(work), 1};
  }

  void wait_for_gpu(Event& event) {
    for (const auto& [stream, free] : streams_) thread().now = event.time.end = std::max(thread().now, free);
  }

  PaperMachine machine_;
  std::vector<std::string> frames_;
  Nanoseconds overhead_{}, in_free_{}, out_free_{};
  std::map<int, Nanoseconds> kernels_free_;
  std::map<std::pair<int, std::uint32_t>, Nanoseconds> streams_;
  std::map<std::uint64_t, Nanoseconds> events_recorded_;
  std::map<int, Thread> threads_;
  int thread_ = 1;
  std::deque<TracedProcess> processes_{TracedProcess{.rank = 0}};
  std::map<std::pair<std::string, CallKind>, CallType> types_;
  trace::Catalogue catalogue_;
  std::map<std::pair<int, std::string>, const Stack*> stacks_;
  std::string no_range_;
  std::deque<Work> work_;
  std::deque<std::vector<HostSample>> samples_;
  std::deque<Event> events_;
};

inline std::vector<Record> advice_in(Results results) {
  std::erase_if(results.records, [](const Record& record) { return record.name != record_name::advice; });
  return results.records;
}

/// `kind at site`, for each advice in order.
inline std::vector<std::string> headlines(const Results& results) {
  std::vector<std::string> lines;
  for (const Record& advice : advice_in(results))
    lines.push_back(advice.text(trace_key::kind) + " at " + advice.site);
  return lines;
}

}  // namespace ferry::test
