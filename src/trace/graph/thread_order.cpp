#include "trace/graph/thread_order.hpp"

#include <numeric>

namespace ferry::trace {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t most_recent_threads = 32;
/// A thread cannot fall asleep and wake up in less.
constexpr Nanoseconds shortest_sleep = 30us;
/// From the end of device work until a thread that sleeps for it runs, by way of a library's callbacks.
constexpr Nanoseconds usual_waking = 60us;
constexpr Nanoseconds longest_waking = 600us;

}  // namespace

ThreadOrder::Thread& ThreadOrder::thread_of(int id) {
  const auto [entry, is_new] = threads_.try_emplace(id);
  if (is_new) {
    entry->second.index = static_cast<std::uint16_t>(threads_.size() - 1);
    process_.threads = std::min<std::size_t>(threads_.size(), UINT16_MAX + 1);
  }
  return entry->second;
}

Ending ThreadOrder::latest_other(const Thread& own, Nanoseconds time) const {
  Ending latest;
  for (const Thread* other : recent_) {
    const Ending& call = other->latest.time <= time ? other->latest : other->earlier;
    if (other != &own && call.time <= time && call.time > latest.time) latest = call;
  }
  return latest;
}

std::optional<ThreadOrder::SilentWait> ThreadOrder::silent_wait_before(const Event& event) {
  if (event.gap.asleep < shortest_sleep) return std::nullopt;
  Thread& thread = thread_of(event.thread);
  const Nanoseconds asleep = thread.rest_of(event.gap.asleep.value_or(Nanoseconds()));
  if (asleep < shortest_sleep) return std::nullopt;
  const Interval gap{thread.latest.time, event.time.start};
  const Ending work = thread.latest.exists() ? devices_.drained_in(gap) : Ending();
  if (!work.exists()) return std::nullopt;
  // Where other threads made calls meanwhile, they are the likelier reason to wake, unless a result has
  // arrived or the thread goes on to use that very work.
  const Nanoseconds others = latest_other(thread, gap.end).time;
  const bool is_result = work.engine == Engine::download || devices_.is_awaited_by(event, work);
  if (others > (is_result ? work.time - shortest_sleep : gap.start) ||
      gap.start + asleep > work.time + longest_waking)
    return std::nullopt;
  const auto after = std::ranges::upper_bound(event.gap.samples, work.time, {}, &HostSample::time);
  const HostSample* sample = after != event.gap.samples.begin() && after[-1].is_asleep ? &after[-1] : nullptr;
  const Nanoseconds woken = std::min(gap.end, std::max(work.time + usual_waking, gap.start + asleep));
  const Back awaited = work.seen_from(process_.nodes.size());
  if ((sample == nullptr && !is_result) || awaited == 0) return std::nullopt;
  thread.has_woken = true;
  const Nanoseconds start = std::clamp(woken - asleep, std::max(gap.start, others), work.time);
  return SilentWait{{.wake = woken - work.time, .awaited = awaited, .flags = Node::awaits_node},
                    {start, woken},
                    sample != nullptr ? sample->python : nullptr};
}

std::optional<ThreadOrder::HandOver> ThreadOrder::hand_over_before(const Event& event) {
  if (!event.employer) return std::nullopt;
  const Thread& own = thread_of(event.thread);
  const Nanoseconds woken =
      own.latest.exists() ? own.latest.time + event.gap.asleep.value_or(Nanoseconds()) : event.time.start;
  if (woken == own.latest.time) return std::nullopt;
  const Nanoseconds quiet_since = std::max(latest_other(own, event.time.start).time, own.latest.time);
  if (woken <= quiet_since || woken > event.time.start) return std::nullopt;
  const std::span<const HostSample> samples = event.employer->gap.samples;
  // The employer's last stretch of work before then, newest first.
  const auto newest =
      std::make_reverse_iterator(std::ranges::upper_bound(samples, woken, {}, &HostSample::time));
  const auto last = std::ranges::find(newest, samples.rend(), false, &HostSample::is_asleep);
  if (last == samples.rend() || last->time <= quiet_since) return std::nullopt;
  const Thread& employer = thread_of(event.employer->thread);
  const Nanoseconds start = std::max(employer.latest.time, process_.active.start);
  if (last->time <= start) return std::nullopt;
  const auto before = std::ranges::find_if(last, samples.rend(), [&](const HostSample& sample) {
    return sample.is_asleep || sample.time <= start;
  });
  const Nanoseconds still_asleep = before != samples.rend() ? std::max(before->time, start) : start;
  const Nanoseconds asleep = std::midpoint(still_asleep.count(), before[-1].time.count()) * 1ns - start;
  return HandOver{woken,
                  {.asleep = std::min(employer.slept + asleep, event.employer->gap.asleep.value_or(asleep)),
                   .samples = samples}};
}

void ThreadOrder::end_hand_over(int employer, const HandOver& hand_over) {
  thread_of(employer).slept = hand_over.gap.asleep.value_or(Nanoseconds());
}

Interval ThreadOrder::begin_call(int id, Nanoseconds start, const Gap& gap, Node& node) {
  Thread& thread = thread_of(id);
  node.thread = thread.index;
  const Nanoseconds last_end = thread.latest.exists() ? thread.latest.time : process_.active.start;
  const Nanoseconds length = std::max(start - last_end, Nanoseconds());
  // A silent wait comes without a sleep, and the call after it has the sleep that the wait explains.
  const bool has_woken = gap.asleep && std::exchange(thread.has_woken, false);
  const Ending other = length >= shortest_sleep && !has_woken ? latest_other(thread, start) : Ending();
  // Where the trace does not tell, a thread is taken to have slept for as long as others made calls.
  const Nanoseconds meanwhile = other.time - last_end;
  const Nanoseconds asleep = thread.latest.exists() && gap.asleep ? thread.rest_of(*gap.asleep) : meanwhile;
  if (gap.asleep) thread.slept = {};
  if (meanwhile > Nanoseconds() && 2 * asleep >= meanwhile)
    node.handed_over_by = other.seen_from(process_.nodes.size());

  const Interval since{node.handed_over_by != 0 ? other.time : start - length, start};
  const Nanoseconds overhead = std::clamp(gap.overhead, Nanoseconds(), since.length());
  node.overhead = overhead;
  if (node.handed_over_by == 0) {
    node.gap = length - overhead;
  } else {
    node.handover = since.length() - overhead;
    node.gap = std::max(meanwhile - asleep, Nanoseconds());
  }
  return since;
}

void ThreadOrder::end_call(int id, Nanoseconds end) {
  Thread& thread = thread_of(id);
  thread.earlier = std::exchange(thread.latest, {process_.nodes.size(), end});
  if (!recent_.empty() && recent_.back() == &thread) return;
  std::erase(recent_, &thread);
  if (recent_.size() == most_recent_threads) recent_.erase(recent_.begin());
  recent_.push_back(&thread);
}

}  // namespace ferry::trace
