// From a run's events to its graph.
#pragma once

#include "trace/graph/patterns.hpp"
#include "trace/graph/thread_order.hpp"
#include "trace/graph/timeline.hpp"

namespace ferry::trace {

class GraphBuilder final : public EventSink {
 public:
  explicit GraphBuilder(Prices& prices, SpoolRoom room = SpoolRoom())
      : prices_(prices), room_(std::make_shared<SpoolRoom>(std::move(room))) {}

  void add(const Event& event) override;
  void add_switch(const TracingSwitch& change) override;
  /// To be called once, after the last event.
  const Graph& finish(const TracedRun& run);

 private:
  struct PlaceKey {
    const Stack* stack = nullptr;
    const CallType* type = nullptr;
    Route route;

    bool operator==(const PlaceKey&) const = default;
  };

  struct PlaceHash {
    std::size_t operator()(const PlaceKey& key) const {
      return (31 * std::hash<const void*>()(key.stack)) + std::hash<const void*>()(key.type);
    }
  };

  struct OpenProcess {
    OpenProcess(Graph& whole, ProcessGraph& part, Prices& prices)
        : graph(part), devices(part), threads(part, devices), patterns(whole, prices) {}

    ProcessGraph& graph;
    DeviceOrder devices;
    ThreadOrder threads;
    Patterns patterns;
    /// The breaks in tracing so far.
    Nanoseconds breaks{};
  };

  OpenProcess& process_of(const TracedProcess* process, Nanoseconds start);
  void end_process();
  Place& place_of(const PlaceKey& key, Interval time);
  /// Each adds what no call shows before `next`, if there was that.
  bool add_silent_wait(const Event& next, OpenProcess& process);
  void add_hand_over(const Event& next, OpenProcess& process);
  void add_call(const Event& event, OpenProcess& process);
  Nanoseconds add_work(const Event& event, OpenProcess& process, Place& place, Node& node);
  static void add_samples(std::span<const HostSample> samples, Interval gap, OpenProcess& process,
                          Place& place);
  static void push(Node node, Place& place, Bytes bytes, Nanoseconds waited, ProcessGraph& process);

  Prices& prices_;
  std::shared_ptr<SpoolRoom> room_;
  Graph graph_;
  std::unordered_map<PlaceKey, Place*, PlaceHash> places_;
  std::vector<std::size_t> last_process_of_place_;
  std::optional<OpenProcess> process_;
  Timeline active_;
  Time any_active_{};
  Time sum_active_{};
};

}  // namespace ferry::trace
