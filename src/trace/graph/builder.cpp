#include "trace/graph/builder.hpp"

#include "boost/records.hpp"
#include "stream/dpu_records.hpp"
#include "trace/graph/meetings.hpp"
#include "trace/model/stack_facts.hpp"

namespace ferry::trace {
namespace {

/// A call that takes longer does more than hand something to the driver.
constexpr Microseconds longest_usual_call(40);

/// What is counted of a process's first call.
constexpr Nanoseconds first_call = std::chrono::microseconds(100);

/// What stands for the nodes that are no calls.
const CallType silent_wait{.name = "(sleep)", .kind = CallKind::sync};
const CallType hand_over{.name = "(hand-over)"};
const CallType tracing_switch{.name = "(tracing)"};
const Site end_of_trace{.place = "(end of the traced part)"};
const Stack no_stack{.site = &end_of_trace};

/// A graph or a batch becomes one piece of work.
Work joined(std::span<const Work> pieces) {
  Work whole = pieces.front();
  for (const Work& piece : pieces.subspan(1))
    whole.time = {std::min(whole.time.start, piece.time.start), std::max(whole.time.end, piece.time.end)};
  return whole;
}

Nanoseconds busy_time(std::span<const Work> pieces) {
  Timeline busy;
  Nanoseconds sum{};
  for (const Work& piece : pieces) sum += busy.add(piece.time);
  return sum;
}

bool may_wait_for_gpu(const Event& event) {
  const bool frees = event.kind() == CallKind::free || event.kind() == CallKind::unpin;
  return event.kind() == CallKind::sync || (frees && !event.type->name.ends_with("Async"));
}

}  // namespace

GraphBuilder::OpenProcess& GraphBuilder::process_of(const TracedProcess* process, Nanoseconds start) {
  if (!process_ || process_->graph.process != process) {
    end_process();
    graph_.processes.push_back({.process = process, .nodes = NodeSpool(room_), .active = {start, start}});
    process_.emplace(graph_, graph_.processes.back(), prices_);
  }
  return *process_;
}

void GraphBuilder::end_process() {
  if (!process_) return;
  process_->patterns.finish();
  ProcessGraph& process = process_->graph;
  process.traced = process.active.length() - process_->breaks;
  any_active_ += active_.add(process.active);
  sum_active_ += process.active.length();
  process_.reset();
}

Place& GraphBuilder::place_of(const PlaceKey& key, Interval time) {
  Place*& place = places_[key];
  if (place == nullptr) {
    place = &graph_.places.emplace_back(Place{static_cast<std::uint32_t>(graph_.places.size()), key.stack,
                                              key.type, key.route, nullptr, time});
    place->is_call = key.type != &silent_wait && key.type != &hand_over;
    place->empties_cache = empties_cache(*key.stack);
    last_process_of_place_.push_back(0);
  }
  place->time = {std::min(place->time.start, time.start), std::max(place->time.end, time.end)};
  if (std::exchange(last_process_of_place_[place->index], graph_.processes.size()) != graph_.processes.size())
    ++place->processes;
  return *place;
}

void GraphBuilder::add(const Event& event) {
  if (event.kind() == CallKind::range || event.unfinished || event.type->origin != Origin::measured ||
      is_dpu_call(event.type->name))
    return;
  if (event.thread == 0) {
    if (process_ && process_->graph.process == event.process && event.kind() == CallKind::migration)
      process_->patterns.add_migration(event);
    return;
  }
  const bool is_first = !process_ || process_->graph.process != event.process;
  // The first call starts CUDA or another runtime, which no advice can change.
  if (is_first) {
    Event started = event;
    const Nanoseconds ready =
        event.work.empty() ? event.time.end : std::min(event.time.end, event.work.front().time.start);
    started.time.start = std::max(event.time.start, ready - first_call);
    return add_call(started, process_of(event.process, started.time.start));
  }
  OpenProcess& process = process_of(event.process, event.time.start);
  if (!add_silent_wait(event, process)) add_hand_over(event, process);
  add_call(event, process);
}

bool GraphBuilder::add_silent_wait(const Event& next, OpenProcess& process) {
  auto wait = process.threads.silent_wait_before(next);
  if (!wait) return false;
  Place& place = place_of({wait->stack != nullptr ? wait->stack : next.stack, &silent_wait}, wait->time);
  const Interval gap = process.threads.begin_call(next.thread, wait->time.start, {}, wait->node);
  add_samples(next.gap.samples, gap, process, place);
  process.patterns.add_call({.type = &silent_wait, .site = place.site()}, place, wait->node);
  process.threads.end_call(next.thread, wait->time.end);
  push(wait->node, place, {}, wait->time.length(), process.graph);
  return true;
}

void GraphBuilder::add_hand_over(const Event& next, OpenProcess& process) {
  const auto found = process.threads.hand_over_before(next);
  if (!found || !next.employer) return;
  const Event event{.process = next.process,
                    .thread = next.employer->thread,
                    .type = &hand_over,
                    .site = next.site,
                    .time = {found->time, found->time},
                    .stack = next.stack,
                    .gap = found->gap};
  add_silent_wait(event, process);
  add_call(event, process);
  process.threads.end_hand_over(event.thread, *found);
}

void GraphBuilder::add_switch(const TracingSwitch& change) {
  OpenProcess& process = process_of(change.process, change.time);
  Interval& active = process.graph.active;
  Node node;
  process.threads.begin_call(change.thread, change.time, {}, node);
  // What is still running then keeps the break from being cut out.
  if (change.is_on && change.time >= active.end) {
    node = {.thread = node.thread, .flags = Node::resumes};
    process.breaks += change.time - active.end;
  }
  active.end = std::max(active.end, change.time);
  process.threads.end_call(change.thread, change.time);
  push(node, place_of({&no_stack, &tracing_switch}, {change.time, change.time}), {}, {}, process.graph);
}

void GraphBuilder::add_call(const Event& event, OpenProcess& process) {
  Place& place = place_of({event.stack, event.type, event.route}, event.time);
  if (place.native_stack == nullptr) place.native_stack = event.native_stack;
  Node node{.host = event.time.length()};
  const Interval gap = process.threads.begin_call(event.thread, event.time.start, event.gap, node);
  add_samples(event.gap.samples, gap, process, place);

  Nanoseconds waited{};
  if (!event.work.empty()) {
    waited = add_work(event, process, place, node);
  } else if (may_wait_for_gpu(event)) {
    waited = process.devices.add_wait(event, node);
  } else if (event.kind() == CallKind::event_record) {
    process.devices.record_event(event);
  } else if (event.kind() == CallKind::event_wait) {
    const Engine awaited = process.devices.add_event_wait(event, node);
    if (awaited != Engine::none) place.awaited_engine = awaited;
  }
  process.patterns.add_call(event, place, node);
  process.threads.end_call(event.thread, event.time.end);
  process.graph.active.end =
      std::max({process.graph.active.end, event.time.end, process.devices.busy_until()});
  push(node, place, event.bytes, waited, process.graph);
}

Nanoseconds GraphBuilder::add_work(const Event& event, OpenProcess& process, Place& place, Node& node) {
  const Work work = joined(event.work);
  const Nanoseconds waited = process.devices.add_work(event, work, node);
  place.engine = node.engine;
  if (event.work.size() > 1) place.pauses += work.time.length() - busy_time(event.work);
  place.time.end = std::max(place.time.end, work.time.end);
  place.has_timed_nodes = place.has_timed_nodes || (event.kind() == CallKind::graph && event.work.size() > 1);
  if (event.kind() == CallKind::copy && !process.devices.is_latest_kernels_stream(node))
    ++place.copies_on_own_stream;
  // In a send or a receive, the ranks do not all meet.
  if (node.engine == Engine::communication && work.name.find("SendRecv") == std::string_view::npos) {
    node.set(Node::is_collective);
    process.graph.collectives.push_back({{work.name, work.group},
                                         place.index,
                                         work.time.start - process.graph.active.start - process.breaks,
                                         work.time.length()});
  }
  for (const Work& piece : event.work) {
    const std::string_view name = piece.kind == CallKind::graph ? "(graph)" : piece.name;
    if (name.empty()) continue;
    auto& [kept_name, sums] = graph_.kernels[name.data()];
    kept_name = name;
    ++sums.calls;
    sums.time += piece.time.length();
    const Nanoseconds weight = event.stack->frames.empty() ? Nanoseconds() : piece.time.length();
    if (weight < sums.longest) continue;
    sums.longest = weight;
    sums.site = event.site;
  }
  return waited;
}

void GraphBuilder::add_samples(std::span<const HostSample> samples, Interval gap, OpenProcess& process,
                               Place& place) {
  // A stack that was read while it changed may lack its outer frames.
  const auto is_whole = [&](const Stack* stack) {
    return stack == nullptr || std::ranges::any_of(stack->frames, &StackFrame::is_own) ||
           std::ranges::none_of(place.stack->frames, &StackFrame::is_own);
  };
  std::vector<HostSample> inside;
  std::ranges::copy_if(samples, std::back_inserter(inside), [&](const HostSample& sample) {
    return sample.time > gap.start && sample.time <= gap.end && is_whole(sample.python);
  });
  const auto end = inside.end();
  // Each sample stands for the time that is nearer to it than to its neighbours.
  Nanoseconds from = gap.start;
  for (auto sample = inside.begin(); sample != end; ++sample) {
    const Nanoseconds until =
        sample + 1 != end ? sample->time + ((sample[1].time - sample->time) / 2) : gap.end;
    ActivityTime& spent = place.activities[{sample->python, sample->native, sample->is_asleep}];
    spent.all += until - from;
    spent.idle += until - std::clamp(process.devices.busy_until(), from, std::max(from, until));
    process.graph.host_work[sample->python != nullptr ? sample->python->site : place.site()] += until - from;
    from = until;
  }
}

void GraphBuilder::push(Node node, Place& place, Bytes bytes, Nanoseconds waited, ProcessGraph& process) {
  const Time gap = node.handed_over_by != 0 ? node.handover : node.gap;
  const CallSums call{1,         bytes,  gap,      std::min<Time>(gap, longest_way_to_a_call),
                      node.host, waited, node.work};
  place.all += call;
  if (node.has(Node::repeats)) place.repeats += call;
  if (node.has(Node::in_row)) place.in_row += call;
  if (node.has(Node::refills)) place.refills += call;
  if (node.has(Node::awaits_own_work) || (node.blocks() && !node.has_work())) ++place.blocking_calls;
  if (gap >= shortest_loading) ++place.long_gaps;
  place.usual_host += std::min<Time>(node.host, longest_usual_call);
  node.place = place.index;
  process.nodes.push_back(node);
}

const Graph& GraphBuilder::finish(const TracedRun& run) {
  graph_.is_imported = run.is_imported;
  if (run.is_imported) graph_.least_rounds = 2;
  graph_.is_boosted = std::ranges::count(run.notes, boost::boosted_finding, &Finding::kind) > 0;
  end_process();
  if (sum_active_ > Time()) graph_.overlap = any_active_ / sum_active_;
  find_meetings(graph_);
  return graph_;
}

}  // namespace ferry::trace
