// What shows only in the order of one process's calls: rows of small copies, memory and bytes that come
// again, and pages that faults move. It goes into the nodes' flags and the places' sums, for the advisers.
#pragma once

#include "trace/graph/graph.hpp"
#include "trace/graph/prices.hpp"

namespace ferry::trace {

class Patterns {
 public:
  Patterns(Graph& graph, Prices& prices) : graph_(graph), prices_(prices) {}

  void add_call(const Event& event, Place& place, Node& node);
  void add_migration(const Event& event);
  void finish();

 private:
  /// Pages that are going one way now.
  struct Trip {
    Route route;
    Bytes bytes;
    std::uint32_t place = 0;
  };

  void add_copy(const Event& event, Place& place, Node& node);
  void add_synchronisation(const Event& event, Place& place, Node& node) const;
  void add_emptying(const Event& event, Node& node);
  void add_memory(const Event& event, Place& place, Node& node);
  void end_trip(const Site* site, Trip& trip);

  Graph& graph_;
  Prices& prices_;
  /// The number of kernels so far, and what it was at each place's last small copy.
  std::uint64_t kernels_ = 1;
  std::unordered_map<const Place*, std::uint64_t> row_of_;
  /// The same for PyTorch's `empty_cache`, and how many of the blocks that it freed were not replaced yet.
  std::uint64_t row_of_emptying_ = 0;
  std::uint64_t emptied_blocks_ = 0;
  /// The latest call, if it is a copy.
  const Place* copy_ = nullptr;
  bool is_copy_in_row_ = false;
  /// The latest large copy to the host since the last kernel.
  const Place* download_ = nullptr;
  std::unordered_map<std::uint64_t, const Place*> allocations_;
  /// How many of each place's buffers were freed and not allocated again.
  std::unordered_map<const Place*, std::uint64_t> freed_;
  std::unordered_map<std::uint64_t, const Place*> digests_;
  std::map<const Site*, Trip> trips_;
  std::uint32_t latest_kernel_ = 0;
  bool has_trip_to_host_ = false;
};

}  // namespace ferry::trace
