// A process's nodes, to be read many times. Those of a long trace lie in a temporary file.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "process/descriptor.hpp"
#include "trace/graph/node.hpp"

namespace ferry::trace {

/// The room that the spools of one graph share.
class SpoolRoom {
 public:
  /// In nodes; about 256 MiB.
  explicit SpoolRoom(std::size_t in_memory = 4'800'000) : left_in_memory_(in_memory) {}

 private:
  friend class NodeSpool;

  std::size_t left_in_memory_;
  process::Descriptor file_;
  std::size_t nodes_in_file_ = 0;
};

class NodeSpool {
 public:
  explicit NodeSpool(std::shared_ptr<SpoolRoom> room) : room_(std::move(room)) {}

  /// Throws `Error` if the disk is full.
  void push_back(const Node& node) {
    if (blocks_.empty() || blocks_.back().count == block_nodes) begin_block();
    blocks_.back().nodes.push_back(node);
    ++blocks_.back().count;
    ++size_;
  }

  std::size_t size() const { return size_; }
  /// The nodes of one block, which may lie in `buffer`; none after the last.
  std::span<const Node> block(std::size_t index, std::vector<Node>& buffer) const;

  void for_each(const auto& visit) const {
    std::vector<Node> buffer;
    for (std::size_t index = 0; index < blocks_.size(); ++index) {
      for (const Node& node : block(index, buffer)) visit(node);
    }
  }

 private:
  static constexpr std::size_t block_nodes = 16'384;

  struct Block {
    /// Empty once they are in the file.
    std::vector<Node> nodes;
    std::size_t count = 0;
    std::size_t first_in_file = 0;
  };

  void begin_block();

  std::shared_ptr<SpoolRoom> room_;
  std::vector<Block> blocks_;
  std::size_t size_ = 0;
};

}  // namespace ferry::trace
