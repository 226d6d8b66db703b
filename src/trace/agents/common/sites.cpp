#include "trace/agents/common/sites.hpp"

#include <atomic>

#include "symbols/own_code.hpp"
#include "trace/agents/common/native_stack.hpp"
#include "trace/agents/common/python_version.hpp"
#include "trace/agents/common/ranges.hpp"

namespace ferry::agent {
namespace {

/// A library's thread that gets new work has paused for at least this many nanoseconds.
constexpr std::int64_t shortest_break = 100'000;
/// Walks of native stacks that are not needed take at most this share of the time.
constexpr std::int64_t time_per_optional_walk = 300;

/// Where the user's Python code last made a call, in which thread, and how many it has made.
struct alignas(64) LatestCall {
  std::atomic<CallOrigin> origin;
  std::atomic<const char*> thread;
  std::atomic<std::uint32_t> count;
};
LatestCall latest_call;

/// A stack is defined as its innermost frame on the stack of its callers, the outermost of which is `root`.
Id define_frames(Thread& thread, const PythonStack& stack, std::span<const PythonStack::Frame> frames,
                 Id root) {
  std::vector<Hash> keys(frames.size() + 1, Hash(layout::Tag::python_stack).add(root));
  for (std::size_t i = frames.size(); i-- > 0;) keys[i] = Hash(keys[i + 1]).add(stack.key_of(frames[i]));
  const auto describe = [&](PythonStack::Frame frame, Id callers) {
    return Definition(layout::Tag::python_stack)
        .add(callers)
        .add(define_text(stack.file(frame)))
        .add(stack.line(frame))
        .add(stack.function(frame))
        .add(PythonStack::instruction(frame));
  };
  return thread.intern(keys.front(), [&] {
    Id callers = root;
    for (std::size_t i = frames.size(); --i > 0;)
      callers = thread.intern(keys[i], [&] { return describe(frames[i], callers); });
    return describe(frames.front(), callers);
  });
}

KnownPythonStack describe_python_stack(Thread& thread, const PythonStack& stack, Id caller) {
  const std::vector<PythonStack::Frame> frames = stack.frames();
  if (frames.empty()) return {};
  const layout::Control& control = thread.log.control();
  static const CodeOwners& owners =
      *new CodeOwners{layout::items_of(control.own_code), layout::items_of(control.library_code)};
  const auto is_own = [&](PythonStack::Frame frame) {
    return thread.own_files.get(Hash(layout::Tag::text).add(stack.file_key(frame)),
                                [&] { return owners.python_file(stack.file(frame)) == PythonFile::own; });
  };
  const std::string file = stack.file(frames.front());
  return {.id = define_frames(thread, stack, frames, caller),
          .has_own_code = std::ranges::any_of(frames, is_own),
          .starts_backward =
              file.ends_with("/torch/autograd/graph.py") || file.ends_with("/torch/autograd/__init__.py"),
          .starts_thread = file.ends_with("/threading.py")};
}

/// PyTorch runs a backward pass in a thread of its own, while the thread that asked for it stands still.
void look_for_backward_pass(Thread& thread, std::int64_t gap) {
  const std::uint32_t calls = latest_call.count.load(std::memory_order_relaxed);
  if (std::exchange(thread.employer_calls, calls) == calls && gap < shortest_break) return;
  bool is_found = false;
  Thread::for_each([&](Thread& other) {
    const char* state = other.python_state.load(std::memory_order_relaxed);
    if (is_found || state == nullptr || other.fallback == SiteFallback::backward) return;
    const KnownPythonStack stack = define_python_stack(thread, PythonStack(state, true));
    is_found = stack.starts_backward;
    if (is_found) thread.employer = {stack.id, current_range(other)};
  });
}

void look_for_waiting_line(Thread& thread) {
  const char* caller = latest_call.thread.load(std::memory_order_relaxed);
  if (caller == nullptr) return;
  const KnownPythonStack stack = define_python_stack(thread, PythonStack(caller, true));
  if (stack.has_own_code) latest_call.origin = {stack.id, latest_call.origin.load().range};
}

/// Where the thread stands that this one works for; nothing if it works for none.
CallOrigin employer_of(Thread& thread, const KnownPythonStack& own, ComingCall call) {
  if (thread.fallback == SiteFallback::backward) {
    look_for_backward_pass(thread, call.gap);
    return thread.employer;
  }
  if (own.has_own_code) return {};
  if (thread.fallback == SiteFallback::creator) return thread.employer;
  if (own.id != 0) return {};
  if (call.detail == CallDetail::awaited || (call.detail != CallDetail::plain && call.gap >= shortest_break))
    look_for_waiting_line(thread);
  return latest_call.origin.load(std::memory_order_relaxed);
}

/// Walking the native stack would cost more than all the rest of a call. So it is walked once for each Python
/// stack, type of call and depth.
[[gnu::noinline]] Id with_native_stack(Thread& thread, Id python_stack, ComingCall call) {
  const Hash key =
      Hash(layout::Tag::both_stacks).add(python_stack).add(call.type).add(__builtin_frame_address(0));
  Id& both = thread.both_stacks.get(key, [&] { return thread.log.find(key.value()); });
  if (both != 0) return both;
  const bool is_optional = call.detail == CallDetail::launch;
  const std::int64_t start = thread.last_end.load(std::memory_order_relaxed) + call.gap;
  if (is_optional && start < thread.next_walk) return python_stack;
  both = thread.intern(
      key, [&] { return Definition(layout::Tag::both_stacks).add(python_stack).add(native_stack(thread)); });
  if (is_optional) thread.next_walk = start + (time_per_optional_walk * (layout::now() - start));
  return both != 0 ? both : python_stack;
}

}  // namespace

KnownPythonStack define_python_stack(Thread& thread, const PythonStack& stack, Id caller) {
  const std::uint64_t key = stack.key();
  if (key == 0) return {};
  return thread.python_stacks.get(Hash(layout::Tag::python_stack).add(key).add(caller),
                                  [&] { return describe_python_stack(thread, stack, caller); });
}

CallOrigin call_origin(Thread& thread, ComingCall call) {
  CallOrigin found{.range = current_range(thread)};
  if (python().offsets == nullptr) return {native_stack(thread), found.range};

  const char* state = PythonStack::this_thread();
  thread.python_state.store(state, std::memory_order_relaxed);
  const PythonStack stack(state);
  const KnownPythonStack own = define_python_stack(thread, stack);
  if (const CallOrigin employer = employer_of(thread, own, call); employer.site != 0) {
    found.site = own.id != 0 ? define_python_stack(thread, stack, employer.site).id : employer.site;
    if (thread.ranges.empty()) found.range = employer.range;
  } else if (own.id == 0) {
    return {native_stack(thread), found.range};
  } else {
    found.site = own.id;
    latest_call.origin.store(found, std::memory_order_relaxed);
    latest_call.thread.store(state, std::memory_order_relaxed);
    latest_call.count.store(latest_call.count.load(std::memory_order_relaxed) + 1, std::memory_order_relaxed);
  }
  if (call.detail != CallDetail::plain) found.site = with_native_stack(thread, found.site, call);
  return found;
}

InheritedOrigin inherited_from(Thread& creator) {
  const KnownPythonStack stack = define_python_stack(creator, PythonStack(PythonStack::this_thread()));
  if (stack.id == 0) return {creator.fallback, creator.employer};
  if (!stack.starts_backward && !stack.starts_thread) return {};
  return {stack.starts_backward ? SiteFallback::backward : SiteFallback::creator, call_origin(creator)};
}

}  // namespace ferry::agent
