#include "move/block_queue.hpp"

#include <algorithm>
#include <utility>
#include <vector>

#include "move/kernel/copy_blocks.hpp"
#include "move/tuning.hpp"

extern "C" const char ferry_move_module[];

namespace ferry::mover {
namespace {

/// A launch and its event cost about as much as four copies.
constexpr std::size_t least_for_kernel = 5;
/// Longer blocks are cut, so that one of them does not keep a single team busy long after the others.
constexpr std::size_t longest_entry = 32 * kibibyte;

bool continues(const Block& block, const Block& next) {
  return address_of(next.to) == address_of(block.to) + block.size &&
         address_of(next.from) == address_of(block.from) + block.size;
}

Block part_of(const Block& block, std::size_t offset, std::size_t most) {
  return {static_cast<std::byte*>(block.to) + offset, static_cast<const std::byte*>(block.from) + offset,
          std::min(block.size - offset, most)};
}

}  // namespace

void copy_each(std::span<const Block> blocks, Stream stream) {
  for (const Block& block : blocks) {
    if (block.size > 0) driver::copy(block.to, block.from, block.size, stream);
  }
}

/// Fills lists, and launches the kernel for each that is full.
class BlockQueue::ListWriter {
 public:
  ListWriter(BlockQueue& queue, Stream stream) : queue_(queue), stream_(stream) {}
  ListWriter(const ListWriter&) = delete;
  ListWriter& operator=(const ListWriter&) = delete;
  ~ListWriter() {
    if (list_ != nullptr) queue_.give_back(*list_);
  }

  /// Returns false if there is no list to be had.
  bool add(const Block& block) {
    if (list_ == nullptr && !take_list()) return false;
    list_->blocks[count_++] = block;
    if (count_ == list_length) flush();
    return true;
  }

  void flush() {
    if (list_ == nullptr) return;
    queue_.launch(list_->blocks, std::exchange(count_, 0), stream_);
    // If its event cannot be recorded, nothing will ever tell that the list is free.
    List& launched = *std::exchange(list_, nullptr);
    driver::record(launched.event, stream_);
    queue_.give_back(launched);
  }

 private:
  /// It never waits for another stream, whose work might in turn wait for this thread.
  bool take_list() {
    has_given_up_ = has_given_up_ || !queue_.prepare();
    if (has_given_up_) return false;
    list_ = queue_.take_list();
    if (list_ == nullptr) {
      driver::synchronize(stream_);
      list_ = queue_.take_list();
    }
    has_given_up_ = list_ == nullptr;
    return !has_given_up_;
  }

  BlockQueue& queue_;
  Stream stream_;
  List* list_ = nullptr;
  std::size_t count_ = 0;
  bool has_given_up_ = false;
};

void BlockQueue::queue(std::span<const Block> blocks, Stream stream) {
  const bool has_batches = driver::has_batches(stream);
  // Outside a batch, each of the engine's copies leaves the link idle for some microseconds.
  const std::size_t engine_from =
      blocks.size() < least_for_kernel ? 0 : tuning().engine_from * (has_batches ? 1 : 4);
  std::vector<Block> for_engine;
  ListWriter writer(*this, stream);
  for (std::size_t next = 0; next < blocks.size();) {
    Block block = blocks[next++];
    while (next < blocks.size() && continues(block, blocks[next])) block.size += blocks[next++].size;
    // The kernel moves these a byte at a time.
    const bool is_skewed = (address_of(block.to) - address_of(block.from)) % 4 != 0;
    std::size_t listed = 0;
    if (block.size < (is_skewed ? engine_from / 32 : engine_from)) {
      while (listed < block.size && writer.add(part_of(block, listed, longest_entry)))
        listed += longest_entry;
    }
    if (listed < block.size) for_engine.push_back(part_of(block, listed, block.size));
  }
  writer.flush();
  has_batches&& for_engine.size() > 1 ? driver::copy_batch(for_engine, stream)
                                      : copy_each(for_engine, stream);
}

bool BlockQueue::queue_from_gpu(const Block* blocks, std::size_t count, Stream stream) {
  if (!prepare()) return false;
  launch(blocks, count, stream);
  return true;
}

bool BlockQueue::prepare() {
  const std::scoped_lock lock(mutex_);
  if (kernel_) return *kernel_ != nullptr;
  auto* const blocks = reinterpret_cast<Block*>(pages_.get());
  if (blocks == nullptr) return false;
  for (std::size_t i = 0; i < list_count; ++i) lists_[i].blocks = blocks + (i * list_length);
  const bool is_reachable = driver::allocation_at(blocks).type == driver::MemoryType::pinned;
  kernel_ = is_reachable ? driver::load_kernel(ferry_move_module, kernel::name) : nullptr;
  return *kernel_ != nullptr;
}

BlockQueue::List* BlockQueue::take_list() {
  const std::scoped_lock lock(mutex_);
  for (std::size_t tried = 0; tried < list_count; ++tried) {
    List& list = lists_[next_list_++ % list_count];
    if (list.is_taken || (list.event != nullptr && !driver::has_passed(list.event))) continue;
    if (list.event == nullptr) list.event = driver::make_event();
    list.is_taken = true;
    return &list;
  }
  return nullptr;
}

void BlockQueue::give_back(List& list) {
  const std::scoped_lock lock(mutex_);
  list.is_taken = false;
}

void BlockQueue::launch(const Block* blocks, std::size_t count, Stream stream) const {
  static_assert(sizeof(kernel::Entry) == sizeof(Block));
  kernel::List list{reinterpret_cast<const kernel::Entry*>(blocks), count};
  driver::launch(*kernel_, static_cast<unsigned>(tuning().kernel_blocks), kernel::block_threads, &list,
                 stream);
}

}  // namespace ferry::mover
