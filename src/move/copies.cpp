#include "move/copies.hpp"

#include <algorithm>

#include "move/host_copy.hpp"
#include "move/measuring.hpp"
#include "move/mover.hpp"

namespace ferry::mover {
namespace {

/// The driver refuses more.
constexpr std::size_t largest_pitch = INT32_MAX;

/// From the first byte to behind the last.
std::size_t extent_of(const Rows& rows, std::size_t pitch) {
  return ((rows.height - 1) * pitch) + rows.width;
}

/// The rows lie in the ring without gaps.
class RowCargo final : public Cargo {
 public:
  RowCargo(const Rows& rows, Direction way)
      : Cargo(way, rows.size()),
        rows_(rows.is_contiguous() ? Rows::single(rows.to, rows.from, size) : rows) {}

  int move_on_host(Stretch stretch) const noexcept override {
    const auto copy_row = direction == Direction::to_gpu ? copy_on_host : copy_to_pageable;
    for_each_part(stretch, direction == Direction::to_gpu, [&](const Rows& part) {
      for (std::size_t row = 0; row < part.height; ++row)
        copy_row(part.to + (row * part.to_pitch), part.from + (row * part.from_pitch), part.width,
                 stretch.streams);
    });
    return 0;
  }

  void queue_on_gpu(Stretch stretch, BlockQueue* /*blocks*/, Stream stream) const override {
    for_each_part(stretch, direction == Direction::to_host, [&](const Rows& part) {
      part.is_contiguous() ? driver::copy(part.to, part.from, part.size(), stream)
                           : driver::copy(part, stream);
    });
  }

 private:
  /// The copies between a stretch of the ring and the source or the destination: the end of a row, whole
  /// rows, and the start of one. Rows without gaps are one copy.
  void for_each_part(Stretch stretch, bool fills_ring, const auto& visit) const {
    const std::size_t pitch = fills_ring ? rows_.from_pitch : rows_.to_pitch;
    const std::size_t row_size = pitch == rows_.width ? size : rows_.width;
    while (stretch.size > 0) {
      const std::size_t column = stretch.start % row_size;
      const std::size_t offset = (stretch.start / row_size * pitch) + column;
      const std::size_t width = std::min(row_size - column, stretch.size);
      const std::size_t height = width == row_size ? stretch.size / width : 1;
      visit(fills_ring ? Rows{stretch.staged, width, rows_.from + offset, pitch, width, height}
                       : Rows{rows_.to + offset, pitch, stretch.staged, width, width, height});
      const std::size_t moved = width * height;
      stretch = {stretch.start + moved, stretch.size - moved, stretch.staged + moved};
    }
  }

  Rows rows_;
};

}  // namespace

bool is_well_formed(const Rows& rows) {
  const auto fits = [&](const void* start, std::size_t pitch) {
    constexpr std::uintptr_t first_page = 4096;
    const std::size_t room = UINTPTR_MAX - address_of(start);
    return address_of(start) >= first_page && rows.width <= std::min(pitch, room) &&
           (rows.height <= 1 || pitch <= (room - rows.width) / (rows.height - 1));
  };
  return fits(rows.to, rows.to_pitch) && fits(rows.from, rows.from_pitch);
}

std::optional<Direction> direction_to_stage(const Rows& rows, Stream stream) {
  using driver::MemoryType;
  const driver::Allocation source = driver::allocation_at(rows.from);
  if (source.type != MemoryType::pageable && source.type != MemoryType::gpu) return std::nullopt;
  const driver::Allocation destination = driver::allocation_at(rows.to);
  const bool is_upload = source.type == MemoryType::pageable;
  if (destination.type != (is_upload ? MemoryType::gpu : MemoryType::pageable)) return std::nullopt;
  if (rows.height > 1 && std::max(rows.to_pitch, rows.from_pitch) > largest_pitch) return std::nullopt;

  // Either side may be registered, or mapped, only in part.
  const std::size_t from_extent = extent_of(rows, rows.from_pitch);
  const std::size_t to_extent = extent_of(rows, rows.to_pitch);
  if (driver::allocation_at(rows.from + from_extent - 1).type != source.type ||
      driver::allocation_at(rows.to + to_extent - 1).type != destination.type ||
      !(is_upload ? destination.holds(rows.to, to_extent) : source.holds(rows.from, from_extent))) {
    return std::nullopt;
  }
  if (!driver::is_of_current_context(stream) || driver::is_capturing(stream) ||
      (is_upload ? destination : source).device != driver::current_context().device) {
    return std::nullopt;
  }
  return is_upload ? Direction::to_gpu : Direction::to_host;
}

std::optional<Report> stage_if_faster(const Rows& rows, Direction direction, Stream stream) {
  const driver::Undisturbed undisturbed;
  const auto mover = Mover::of_current_context();
  if (!mover->beats_driver(direction, rows.size())) return std::nullopt;
  await_earlier_work(stream);
  const RowCargo cargo(rows, direction);
  return mover->try_to_stage(cargo, mover->threads_for(cargo), stream);
}

void copy(const Rows& rows, Stream stream) {
  if (rows.width == 0 || rows.height == 0) return;
  if (!is_well_formed(rows))
    throw Failure(FERRY_MOVE_INVALID,
                  "an address is null, a size is too large, or a pitch is less than the width");
  const auto by_driver = [&] {
    rows.is_contiguous() ? driver::copy(rows.to, rows.from, rows.size(), stream) : driver::copy(rows, stream);
  };
  const bool is_small = rows.size() < std::min(tuning().upload_from, tuning().download_from);
  if (is_small && driver::has_context()) return by_driver();
  const driver::ContextScope scope(stream, rows.to, rows.from);
  const auto direction = direction_to_stage(rows, stream);
  if (!direction || !stage_if_faster(rows, *direction, stream)) by_driver();
}

void copy_with_threads(void* to, const void* from, std::size_t size, std::size_t threads, void* stream) {
  const Rows rows = Rows::single(to, from, size);
  const auto direction = direction_to_stage(rows, stream);
  if (!direction) throw Failure(FERRY_MOVE_INVALID, "the mover does not stage between these memories");
  const driver::Undisturbed undisturbed;
  await_earlier_work(stream);
  constexpr std::chrono::minutes patience(1);
  if (!Mover::of_current_context()->try_to_stage(RowCargo(rows, *direction), threads, stream, patience))
    throw Failure(FERRY_MOVE_NO_MEMORY, "the mover got no pinned memory");
}

}  // namespace ferry::mover
