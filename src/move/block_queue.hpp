// Queueing many copies between pinned memory and a GPU: short ones by one kernel, and long ones by the copy
// engine.
#pragma once

#include <array>
#include <mutex>
#include <span>

#include "move/driver.hpp"
#include "move/pinned_pages.hpp"

namespace ferry::mover {

/// The driver's plain call for each. That works on any memory, and during a capture.
void copy_each(std::span<const Block> blocks, Stream stream);

/// Of one context, for any number of threads.
class BlockQueue {
 public:
  explicit BlockQueue(std::optional<std::size_t> node)
      : pages_(list_count * list_length * sizeof(Block), node) {}

  /// Not during a capture. It waits for the stream only if all lists are still in use.
  void queue(std::span<const Block> blocks, Stream stream);
  /// For a list that the GPU reads where it is. Returns false if there is no kernel.
  bool queue_from_gpu(const Block* blocks, std::size_t count, Stream stream);

  bool is_lost() const { return pages_.is_lost(); }

 private:
  static constexpr std::size_t list_count = 32;
  static constexpr std::size_t list_length = 4096;

  /// Pinned memory from which a kernel reads its blocks. It is free again when its event has passed.
  struct List {
    Block* blocks = nullptr;
    driver::Event event = nullptr;
    bool is_taken = false;
  };
  class ListWriter;

  bool prepare();
  /// Null if none is free.
  List* take_list();
  void give_back(List& list);
  void launch(const Block* blocks, std::size_t count, Stream stream) const;

  std::mutex mutex_;
  PinnedPages pages_;
  std::optional<void*> kernel_;
  std::array<List, list_count> lists_;
  std::size_t next_list_ = 0;
};

}  // namespace ferry::mover
