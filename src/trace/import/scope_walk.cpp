#include "trace/import/scope_walk.hpp"

#include "trace/import/torch_names.hpp"
#include "trace/model/range_names.hpp"

namespace ferry::trace {
namespace {

/// Scopes further in are taken as a part of their caller.
constexpr std::size_t deepest_scope = 1000;
/// A scope may seem to begin this much before the one before it ends, as starts and lengths are rounded.
constexpr Nanoseconds rounding = std::chrono::microseconds(1);

bool sleeps(std::string_view function) {
  for (const std::string_view name : {"<built-in method acquire", "<built-in function sleep",
                                      "<built-in method poll", "<built-in method run_backward"}) {
    if (function.starts_with(name)) return true;
  }
  return false;
}

}  // namespace

ScopeTree::ScopeTree(Catalogue& catalogue, CodeOwners owners)
    : catalogue_(catalogue),
      owners_(std::move(owners)),
      root_{.stack = catalogue.stack_of({.place = "(unknown)"}), .range = catalogue.text("")} {}

void ScopeTree::add_frame(Position& position, const StackFrame* frame) {
  position.frames.insert(position.frames.begin(), frame);
  auto site = std::ranges::find(position.frames, true, &StackFrame::is_own);
  position.stack = catalogue_.stack({.site = (site != position.frames.end() ? *site : frame)->site,
                                     .frames = position.frames,
                                     .is_python = true});
}

const ScopeTree::Position* ScopeTree::inside(const Position* outer, const TorchFile::Scope& scope) {
  if (outer->depth == deepest_scope) return outer;
  const auto [entry, is_new] = known_.try_emplace({outer, scope.name});
  Position& position = entry->second;
  if (!is_new) return &position;
  position = *outer;
  ++position.depth;
  const std::string& name = *scope.name;
  const auto frame_in = [&](std::string file) {
    // The digits of an operator, such as `aten::conv2d`, count nothing.
    const std::string plain = name.find("::") != std::string::npos ? name : without_numbers(name);
    return catalogue_.frame({.site = catalogue_.site({plain, plain}), .file = std::move(file)});
  };
  position.is_asleep = sleeps(name);
  if (name.starts_with("enumerate(DataLoader)")) {
    // In a trace without Python's stack, only this shows the loader.
    add_frame(position, frame_in("torch/utils/data/"));
    position.is_asleep = name.find("MultiProcessing") != std::string::npos;
  } else if (scope.kind == TorchFile::Scope::Kind::python) {
    if (const StackFrame* frame = frame_of_function(name, owners_, catalogue_)) add_frame(position, frame);
  } else if (scope.kind == TorchFile::Scope::Kind::annotation || name.starts_with("ProfilerStep")) {
    if (!name.starts_with("ProfilerStep") && !name.starts_with("Optimizer.") && !name.starts_with("nccl:"))
      position.range = catalogue_.text(outer->range->empty() ? name : *outer->range + '/' + name);
  } else {
    const StackFrame* frame = frame_in("torch/");
    // The outermost operator stands for the call in Python's function, whose line the profiler does not give.
    if (position.operations.empty()) add_frame(position, frame);
    position.operations.insert(position.operations.begin(), frame);
    position.native_stack = catalogue_.stack({.site = frame->site, .frames = position.operations});
  }
  return &position;
}

ScopeWalk::ScopeWalk(ScopeTree& tree, std::vector<TorchFile::Scope> scopes)
    : tree_(tree), scopes_(std::move(scopes)) {
  std::ranges::stable_sort(scopes_, {}, [](const TorchFile::Scope& scope) {
    return std::pair(scope.time.start, -scope.time.end);
  });
}

const ScopeTree::Position& ScopeWalk::at(Nanoseconds time) {
  const auto close_until = [&](Nanoseconds moment) {
    while (!open_.empty() && open_.back().scope->time.end <= moment) open_.pop_back();
  };
  for (; next_ < scopes_.size() && scopes_[next_].time.start <= time; ++next_) {
    const TorchFile::Scope& scope = scopes_[next_];
    ++(scope.kind == TorchFile::Scope::Kind::python ? functions_ : operations_);
    close_until(scope.time.start);
    if (scope.time.length() > 2 * rounding) close_until(scope.time.start + rounding);
    if (scope.time.end > time) open_.push_back({&scope});
  }
  close_until(time);
  auto known = open_.end();
  while (known != open_.begin() && known[-1].position == nullptr) --known;
  const ScopeTree::Position* position = known != open_.begin() ? known[-1].position : tree_.root();
  for (; known != open_.end(); ++known) position = known->position = tree_.inside(position, *known->scope);
  return *position;
}

}  // namespace ferry::trace
