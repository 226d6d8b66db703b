#include "trace/graph/replay.hpp"

#include <array>
#include <bit>

namespace ferry::trace {
namespace {

constexpr Time long_ago(-1e15);
/// What a copy's call, the start of its work, and the wait for it take with pinned memory.
constexpr Lag pinned_call = std::chrono::microseconds(4);
/// A longer one loads or compiles code, which a graph has to do too.
constexpr Lag longest_plain_launch = std::chrono::microseconds(500);
/// The same for a library's work between two calls.
constexpr Lag longest_captured_work = std::chrono::milliseconds(1);

/// Replays one process, as far as the next collective at a time.
class ProcessReplay {
 public:
  ProcessReplay(const Graph& graph, std::size_t index, const Edits& edits, ReplayObserver* observer)
      : graph_(graph),
        process_(graph.processes[index]),
        index_(index),
        edits_(edits),
        observer_(observer),
        threads_(process_.threads),
        streams_(process_.streams, long_ago),
        devices_(process_.devices.size()),
        places_(graph.places.size()),
        endings_(std::bit_ceil(std::min<std::size_t>(process_.nodes.size() + 1, UINT16_MAX + 1))) {}

  /// Returns the collective that it has reached; null at the end.
  const CollectivePart* run() {
    for (;;) {
      if (nodes_.empty()) nodes_ = process_.nodes.block(next_block_++, buffer_);
      if (nodes_.empty()) return nullptr;
      const Node& node = nodes_.front();
      begin(node);
      if (node.has(Node::is_collective)) {
        const CollectivePart& part = process_.collectives[next_collective_++];
        if (part.meeting) return &part;
      }
      finish(node);
    }
  }

  /// By how much it reaches the collective later than the last rank did in the traced run.
  Time lateness(const CollectivePart& part) const {
    return times_.work_start - part.start - (part.length - graph_.meetings[*part.meeting].shortest);
  }

  void leave_collective(const CollectivePart& part, Time lateness) {
    times_.work_end = part.start + part.length + lateness;
    finish(nodes_.front());
  }

  Time end() const { return end_; }

 private:
  struct Device {
    std::array<Time, engine_count> engines{};
    Time end = long_ago;
  };

  /// Of a place's previous call.
  struct LastRound {
    Time start = long_ago;
    Time awaited = long_ago;
  };

  struct Ends {
    Time call;
    Time work;
  };

  const Ends& back(Back distance) const { return endings_[(count_ - distance) & (endings_.size() - 1)]; }

  void find_start(const Node& node, const Change& change) {
    const bool is_handed_over = node.handed_over_by != 0;
    Time gap = is_handed_over ? node.handover : node.gap;
    const Time to_workers = gap * change.gap_to_workers;
    gap *= change.gap_kept;
    if (is_dropped_) gap = std::max<Time>(gap - change.gap_dropped, {});
    if (is_dropped_) gap -= std::min<Time>(gap * change.gap_captured, longest_captured_work);
    if (edits_.keeps_overhead) gap += node.overhead;
    times_.ready = node.has(Node::resumes) ? end_ : threads_[node.thread];
    if (is_handed_over) times_.ready = std::max(times_.ready + node.gap, back(node.handed_over_by).call);
    times_.start = times_.ready + gap;
    if (to_workers <= Time()) return;
    // The workers start with the loop, and nothing speeds up the first batch.
    workers_end_ =
        workers_end_ == long_ago ? times_.ready + to_workers : workers_end_ + (to_workers / edits_.workers);
    times_.start = std::max(times_.start, workers_end_);
  }

  void queue_work(const Node& node, const Change& change) {
    const bool is_prefetched = change.is_overlapped && node.engine == Engine::upload;
    Lag launch_lag = node.launch_lag - change.host_saved;
    Lag stream_lag = node.stream_lag - std::clamp(node.stream_lag, Lag(), change.pause_saved);
    if (change.is_pinned) launch_lag = std::min(launch_lag, pinned_call) + change.staging;
    if (change.is_pinned) stream_lag = std::min(stream_lag, pinned_call);
    if (is_dropped_) launch_lag = std::min<Lag>(launch_lag, 2 * pinned_call);
    if (is_dropped_) stream_lag = change.is_in_graph ? edits_.pause_in_graph : Lag();

    const Time last_round = std::exchange(places_[node.place].start, times_.start);
    Time start = (is_prefetched && last_round != long_ago ? last_round : times_.start) + launch_lag;
    if (!is_prefetched) start = std::max(start, streams_[node.stream] + stream_lag);
    if (node.after != 0 && !change.is_overlapped)
      start = std::max(start, back(node.after).work + node.after_lag);
    if (node.has(Node::follows_engine))
      start = std::max(start, devices_[node.device].engines[static_cast<std::size_t>(node.engine)]);
    times_.work_start = start;
    times_.work_end =
        start + (is_dropped_ && !change.is_in_graph ? change.work_left
                                                    : node.work * change.work_scale * change.copy_scale());
  }

  void begin(const Node& node) {
    const Change& change = edits_.changes[node.place];
    is_dropped_ = change.is_gone || (change.is_in_graph && node.host < longest_plain_launch) ||
                  node.has(change.dropped);
    times_ = {};
    find_start(node, change);
    Lag host = std::max(node.host - change.host_saved, Lag());
    if (node.has_work()) host *= change.copy_scale();
    if (change.is_pinned) host = std::min(host, pinned_call) + change.staging;
    times_.busy_until = times_.start + (is_dropped_ ? change.host_left : host);
    if (node.has_work()) queue_work(node, change);
  }

  /// When the wait is over, for something that ends at `awaited`.
  Time end_of_wait(const Node& node, const Change& change, Time awaited) {
    if ((is_dropped_ && !node.has(Node::holds_stream)) || change.waiting == Waiting::never) return long_ago;
    return change.waiting == Waiting::as_traced ? awaited
                                                : std::exchange(places_[node.place].awaited, awaited);
  }

  void finish(const Node& node) {
    const Change& change = edits_.changes[node.place];
    Ends ends{times_.busy_until, times_.work_end};
    if (node.has_work()) {
      Device& device = devices_[node.device];
      Time& engine = device.engines[static_cast<std::size_t>(node.engine)];
      engine = std::max(engine, ends.work);
      device.end = std::max(device.end, ends.work);
      Time& stream = streams_[node.stream];
      if (!change.is_overlapped) stream = ends.work;
      if (change.is_overlapped && node.engine == Engine::upload) stream = std::max(stream, ends.work);
    } else if (node.has(Node::holds_stream)) {
      Time& stream = streams_[node.stream];
      ends.work = stream = std::max(stream, end_of_wait(node, change, back(node.awaited).work));
    }
    if (node.blocks()) {
      Time awaited = node.has(Node::awaits_node) ? back(node.awaited).work : times_.work_end;
      if (node.has(Node::awaits_device)) awaited = devices_[node.device].end;
      ends.call = std::max(ends.call, end_of_wait(node, change, awaited) +
                                          (change.is_pinned ? pinned_call : node.wake * change.boost_scale));
    }
    times_.end = threads_[node.thread] = ends.call;
    end_ = std::max({end_, ends.call, ends.work});
    endings_[count_++ & (endings_.size() - 1)] = ends;
    if (observer_ != nullptr) observer_->add(index_, node, times_);
    nodes_ = nodes_.subspan(1);
  }

  const Graph& graph_;
  const ProcessGraph& process_;
  std::size_t index_;
  const Edits& edits_;
  ReplayObserver* observer_;

  std::span<const Node> nodes_;
  std::vector<Node> buffer_;
  std::size_t next_block_ = 0;
  std::size_t next_collective_ = 0;
  std::size_t count_ = 0;
  /// Of the node at the front.
  NodeTimes times_;
  bool is_dropped_ = false;

  std::vector<Time> threads_;
  std::vector<Time> streams_;
  std::vector<Device> devices_;
  std::vector<LastRound> places_;
  /// Of the latest nodes, in a ring.
  std::vector<Ends> endings_;
  Time workers_end_ = long_ago;
  Time end_{};
};

/// Runs the ranks from one collective to the next. Returns when each ends.
std::vector<Time> replay_together(const Graph& graph, const Edits& edits, ReplayObserver* observer) {
  std::vector<std::optional<ProcessReplay>> ranks(graph.processes.size());
  std::vector<Time> ends(ranks.size());
  std::map<std::size_t, std::vector<std::pair<std::size_t, const CollectivePart*>>> waiting;
  const auto run = [&](std::size_t process) {
    if (const CollectivePart* part = ranks[process]->run()) {
      waiting[*part->meeting].emplace_back(process, part);
    } else {
      ends[process] = ranks[process]->end();
      ranks[process].reset();
    }
  };
  for (std::size_t process = 0; process < ranks.size(); ++process) {
    ranks[process].emplace(graph, process, edits, observer);
    run(process);
  }
  while (!waiting.empty()) {
    auto next = std::ranges::find_if(
        waiting, [&](const auto& entry) { return entry.second.size() == graph.meetings[entry.first].parts; });
    // Ranks that queue their collectives in different orders would wait for each other for ever.
    const bool is_whole = next != waiting.end();
    const auto parts = waiting.extract(is_whole ? next : waiting.begin()).mapped();
    Time lateness = long_ago;
    for (const auto& [process, part] : parts) {
      if (process != edits.punctual_process) lateness = std::max(lateness, ranks[process]->lateness(*part));
    }
    for (const auto& [process, part] : parts) {
      const Time own_delay =
          ranks[process]->lateness(*part) + part->length - graph.meetings[*part->meeting].shortest;
      ranks[process]->leave_collective(*part, is_whole ? lateness : own_delay);
      run(process);
    }
  }
  return ends;
}

}  // namespace

Time replay(const Graph& graph, const Edits& edits, ReplayObserver* observer) {
  const std::vector<Time> ends = replay_together(graph, edits, observer);
  Time sum{};
  for (std::size_t process = 0; process < ends.size(); ++process) {
    if (observer != nullptr) observer->end_process(process, ends[process]);
    if (process != edits.punctual_process) sum += ends[process];
  }
  // The punctual rank takes as long as the others.
  if (edits.punctual_process && ends.size() > 1) sum += sum / static_cast<double>(ends.size() - 1);
  return (sum + edits.setup) * graph.overlap;
}

}  // namespace ferry::trace
