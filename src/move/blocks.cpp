#include "move/blocks.hpp"

#include "move/copies.hpp"
#include "move/host_copy.hpp"
#include "move/mover.hpp"
#include "move/segments.hpp"

namespace ferry::mover {
namespace {

/// A kernel, or staging, takes as long to set up as the driver takes for about so many short blocks.
constexpr std::size_t few_blocks = 12;
/// Of a long list, the GPU gets so many blocks at once, and moves them while the others are looked at.
constexpr std::size_t first_blocks = 512;

void* gpu_side(const Block& block, Direction direction) {
  return direction == Direction::to_gpu ? block.to : const_cast<void*>(block.from);
}

const void* host_side(const Block& block, Direction direction) {
  return direction == Direction::to_gpu ? block.from : block.to;
}

/// Each block is aligned in the ring as on the GPU, so that the kernel moves it in vectors.
class BlockCargo final : public SegmentCargo {
 public:
  BlockCargo(std::span<const Block> blocks, Direction way) : SegmentCargo(way) {
    for (const Block& block : blocks) {
      void* const gpu = gpu_side(block, way);
      add(gpu, address_of(host_side(block, way)), block.size, address_of(gpu), 16);
    }
  }

  int move_on_host(Stretch stretch) const noexcept override {
    for_each_part(stretch, [&](const Segment& part, std::byte* staged) {
      auto* const host = reinterpret_cast<std::byte*>(part.host);
      direction == Direction::to_gpu ? copy_on_host(staged, host, part.size, stretch.streams)
                                     : copy_to_pageable(host, staged, part.size, stretch.streams);
    });
    return 0;
  }
};

enum class HostMemory { pinned, pageable, unsuitable };

/// One pageable block makes all count as such. Those that are unsuitable are left to the driver, to copy or
/// to refuse: blocks in managed memory, on another GPU, past an allocation's end, or the wrong way round.
HostMemory classify(std::span<const Block> blocks, Direction direction, int device) {
  MemoryCheck gpu(driver::MemoryType::gpu, device);
  MemoryCheck pinned(driver::MemoryType::pinned, device);
  HostMemory found = HostMemory::pinned;
  std::uintptr_t pageable_page = 0;
  for (const Block& block : blocks) {
    if (!gpu.holds(gpu_side(block, direction), block.size)) return HostMemory::unsuitable;
    const void* const host = host_side(block, direction);
    // A GPU's memory comes in larger units, so the neighbours of a pageable block are the host's too.
    const std::uintptr_t page = address_of(host) / (2 * mebibyte);
    if ((page == pageable_page && page != 0) || pinned.holds(host, block.size)) continue;
    const driver::MemoryType type = driver::allocation_at(host).type;
    if (host == nullptr || type == driver::MemoryType::gpu || type == driver::MemoryType::other)
      return HostMemory::unsuitable;
    found = HostMemory::pageable;
    pageable_page = page;
  }
  return found;
}

/// With few blocks, even a look at all their memory would show in the time. Returns false if the mover has a
/// better way than the driver's calls.
bool leave_to_driver(Direction direction, std::span<const Block> blocks, Stream stream) {
  // The driver passes the shortest uploads to the GPU along with its commands.
  const bool are_words =
      direction == Direction::to_gpu && blocks.front().size <= 16 && blocks.back().size <= 16;
  if (blocks.size() >= (are_words ? 2 : 1) * few_blocks) return false;
  MemoryCheck pinned(driver::MemoryType::pinned, 0);
  bool is_pinned = true;
  std::size_t size = 0;
  for (const Block& block : blocks) {
    is_pinned = is_pinned && pinned.holds(host_side(block, direction), block.size);
    if (block.size == 0 || block.size > endless_size) return false;
    size += block.size;
  }
  const bool has_batches = driver::has_batches(stream);
  if (is_pinned ? !has_batches : size >= tuning().staging_from(direction)) return false;
  // For any other pageable blocks, a batch is slower than single calls.
  const bool suits_batch =
      is_pinned || (direction == Direction::to_gpu && size < blocks.size() * 16 * kibibyte);
  if (has_batches && suits_batch) {
    driver::copy_batch(blocks, stream);
  } else {
    copy_each(blocks, stream);
  }
  return true;
}

void move_listed_on_host(Direction direction, std::span<const Block> blocks, Mover& mover, Stream stream) {
  if (blocks.size() >= 4 * first_blocks &&
      classify(blocks.first(first_blocks), direction, mover.device()) == HostMemory::pinned) {
    mover.blocks().queue(blocks.first(first_blocks), stream);
    blocks = blocks.subspan(first_blocks);
  }
  const HostMemory memory = classify(blocks, direction, mover.device());
  if (memory == HostMemory::unsuitable) return copy_each(blocks, stream);
  if (memory == HostMemory::pinned) return mover.blocks().queue(blocks, stream);
  const BlockCargo cargo(blocks, direction);
  // With longer ones, one thread does not beat the driver.
  const std::size_t short_block = (direction == Direction::to_gpu ? 16 : 256) * kibibyte;
  const bool has_short_blocks = blocks.size() >= few_blocks && cargo.size / blocks.size() < short_block;
  const bool has_help = mover.beats_driver(direction, cargo.size);
  if (has_short_blocks || has_help) {
    await_earlier_work(stream);
    if (mover.try_to_stage(cargo, has_help ? mover.threads_for(cargo) : 1, stream)) return;
  }
  copy_each(blocks, stream);
}

}  // namespace

void move_blocks(Direction direction, const Block* list, std::size_t count, bool is_pinned, Stream stream) {
  if (count == 0) return;
  if (list == nullptr || count > endless_size)
    throw Failure(FERRY_MOVE_INVALID, "the list of blocks is null, or its count is too large");
  const driver::Allocation place = driver::allocation_at(list);
  const bool is_on_gpu = place.type == driver::MemoryType::gpu;
  if (is_on_gpu && (!place.holds(list, count * sizeof(Block)) || address_of(list) % alignof(Block) != 0))
    throw Failure(FERRY_MOVE_INVALID,
                  "the list of blocks is not aligned, or goes past the end of its allocation");
  const std::span blocks(list, is_on_gpu ? 0 : count);
  const auto first = std::ranges::find_if(blocks, [](const Block& block) { return block.size > 0; });
  if (!is_on_gpu && first == blocks.end()) return;
  if (!is_on_gpu && count == 1) return copy(Rows::single(list->to, list->from, list->size), stream);

  const driver::ContextScope scope(stream, is_on_gpu ? list : gpu_side(*first, direction), nullptr);
  const bool is_capturing = driver::is_capturing(stream);
  if (!is_on_gpu && is_capturing) return copy_each(blocks, stream);
  if (!is_on_gpu && leave_to_driver(direction, blocks, stream)) return;
  const driver::Undisturbed undisturbed;
  const auto mover = Mover::of_current_context();
  if (!is_on_gpu) return move_listed_on_host(direction, blocks, *mover, stream);
  if (is_pinned && place.device == mover->device() && mover->blocks().queue_from_gpu(list, count, stream))
    return;
  if (is_capturing)
    throw Failure(FERRY_MOVE_INVALID, "a capture takes a list in GPU memory only with FERRY_MOVE_PINNED");
  std::vector<Block> fetched(count);
  driver::copy(fetched.data(), list, count * sizeof(Block), stream);
  driver::synchronize(stream);
  move_listed_on_host(direction, fetched, *mover, stream);
}

}  // namespace ferry::mover
