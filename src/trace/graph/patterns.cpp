#include "trace/graph/patterns.hpp"

namespace ferry::trace {
namespace {

constexpr std::size_t most_buffers = 4096;
constexpr std::size_t most_digests = 1'000'000;
/// Without a profile, a copy up to this size is taken to spend more on starting than on moving its bytes.
constexpr Bytes largest_small_copy = kibibytes(64);
/// The place of a trip to the host whose gap has not ended yet.
constexpr std::uint32_t next_place = UINT32_MAX;

}  // namespace

void Patterns::add_call(const Event& event, Place& place, Node& node) {
  if (std::exchange(has_trip_to_host_, false)) {
    for (auto& [site, trip] : trips_) {
      if (trip.place == next_place) trip.place = place.index;
    }
  }
  if (event.failed) return;
  if (place.empties_cache) return add_emptying(event, node);
  switch (event.kind()) {
    case CallKind::copy: return add_copy(event, place, node);
    case CallKind::sync: return add_synchronisation(event, place, node);
    case CallKind::event_record: return;
    case CallKind::alloc:
    case CallKind::pin:
    case CallKind::free:
    case CallKind::unpin: add_memory(event, place, node); break;
    case CallKind::launch:
    case CallKind::graph:
    case CallKind::communication:
      ++kernels_;
      download_ = nullptr;
      latest_kernel_ = place.index;
      break;
    default: break;
  }
  copy_ = nullptr;
}

void Patterns::add_copy(const Event& event, Place& place, Node& node) {
  const CopyPrices& prices = prices_.copy(event.route, event.bytes);
  const bool has_price = prices.pinned > Seconds();
  const bool is_small =
      event.route != Route() && (has_price ? prices.is_small : event.bytes <= largest_small_copy);
  place.price += prices.as_it_is;
  place.pinned_price += prices.pinned;
  place.boosted_price += prices.boosted;
  if (is_small) {
    ++place.small_copies;
    if (std::exchange(row_of_[&place], kernels_) == kernels_) node.set(Node::in_row);
  } else if (place.is_pageable() && place.buffers.size() < most_buffers) {
    // Ranks may have their buffers at the same addresses.
    Bytes& size = place.buffers[event.address + (event.process->index << 52U)];
    size = std::max(size, event.bytes);
  }
  if (!is_small && event.route.to_host()) download_ = &place;
  copy_ = &place;
  is_copy_in_row_ = node.has(Node::in_row);

  if (event.digest == 0) return;
  if (digests_.size() == most_digests) digests_.clear();
  // Each GPU needs its own copy.
  const auto [first, is_new] =
      digests_.try_emplace(event.digest + static_cast<std::uint64_t>(gpu_of(event.route)), &place);
  if (is_new) return;
  node.set(Node::repeats);
  place.earlier = first->second;
}

void Patterns::add_synchronisation(const Event& event, Place& place, Node& node) const {
  // PyTorch synchronises after each blocking copy.
  const bool belongs_to_copy = copy_ != nullptr && copy_->site() == event.site;
  if (belongs_to_copy && is_copy_in_row_) node.set(Node::in_row);
  if (belongs_to_copy || download_ != nullptr) place.copy = belongs_to_copy ? copy_ : download_;
}

/// It needs no addresses, which a profiler's file lacks, and not the allocations of the blocks that go.
void Patterns::add_emptying(const Event& event, Node& node) {
  if (std::exchange(row_of_emptying_, kernels_) == kernels_) node.set(Node::in_row);
  if (event.kind() == CallKind::free) ++emptied_blocks_;
  copy_ = nullptr;
}

void Patterns::add_memory(const Event& event, Place& place, Node& node) {
  if (event.kind() == CallKind::alloc && emptied_blocks_ > 0) {
    --emptied_blocks_;
    node.set(Node::refills);
  }
  if (event.address == 0) return;
  if (event.kind() == CallKind::alloc || event.kind() == CallKind::pin) {
    allocations_[event.address] = &place;
    if (std::uint64_t& freed = freed_[&place]; freed > 0) {
      --freed;
      node.set(Node::repeats);
    }
  } else if (const auto allocation = allocations_.extract(event.address)) {
    ++freed_[allocation.mapped()];
    place.earlier = allocation.mapped();
    node.set(Node::repeats);
  }
}

void Patterns::add_migration(const Event& event) {
  Trip& trip = trips_[event.site];
  if (event.route != trip.route) {
    end_trip(event.site, trip);
    // A kernel touches the pages that go to the GPU, and the host's code those that come back.
    trip = {.route = event.route, .place = event.route.to_host() ? next_place : latest_kernel_};
    has_trip_to_host_ = has_trip_to_host_ || event.route.to_host();
  }
  trip.bytes += event.bytes;
}

void Patterns::end_trip(const Site* site, Trip& trip) {
  if (trip.bytes == Bytes()) return;
  const bool to_host = trip.route.to_host();
  const int gpu = gpu_of(trip.route);
  const Seconds time =
      prices_.operation(to_host ? Operation::fault_to_host : Operation::fault_to_gpu, gpu, trip.bytes);
  FaultedMemory& memory = graph_.faults[site];
  ++memory.trips;
  memory.bytes += trip.bytes;
  memory.by_faults += time;
  memory.by_prefetch +=
      prices_.operation(to_host ? Operation::prefetch_to_host : Operation::prefetch_to_gpu, gpu, trip.bytes);
  if (trip.place < graph_.places.size()) (to_host ? memory.in_gap : memory.in_work)[trip.place] += time;
}

void Patterns::finish() {
  for (auto& [site, trip] : trips_) end_trip(site, trip);
}

}  // namespace ferry::trace
