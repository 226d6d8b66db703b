#include "shmem/report/watchdog.hpp"

#include <algorithm>

#include "shmem/caller.hpp"
#include "shmem/report/places.hpp"
#include "shmem/report/wording.hpp"

namespace ferry::shmem {
namespace {

constexpr std::string_view outside = "outside SHMEM";

template <std::size_t Size>
void write(std::array<char, Size>& field, std::string_view text) {
  field[text.copy(field.data(), Size - 1)] = '\0';
}

/// The same on all of a group's PEs, and not zero.
std::uint64_t key_of(const Group& group) {
  std::uint64_t key = group.areas.front();
  for (const int member : group.members) key = key * 0x100000001b3 + static_cast<std::uint64_t>(member);
  return key << 1U | 1U;
}

}  // namespace

Watchdog::Watchdog(Pe& pe)
    : pe_(pe),
      interval_(std::chrono::ceil<Clock::duration>(std::min(pe.settings.timeout / 10, Seconds(0.25)))) {}

Status& Watchdog::status() const { return pe_.space.own<Status>(pe_.status_offset()); }

void Watchdog::entered(const Caller& caller) {
  if (const std::unique_lock lock(mutex_, std::try_to_lock); lock)
    write(status().last_call, caller.routine());
}

void Watchdog::progressed(Caller& caller) {
  std::atomic_ref(status().progress).fetch_add(1, std::memory_order_relaxed);
  if (!std::exchange(caller.stall, {}).published) return;
  const std::scoped_lock lock(mutex_);
  entries_.erase(&caller);
  publish();
}

Watchdog::Entry Watchdog::entry_for(const Caller& caller, const Awaited& awaited) const {
  const std::string start = fmt::format(
      "waiting in {} for ",
      awaited.where.empty() ? fmt::format("{} at {}", caller.routine(), call_site()) : awaited.where);
  if (awaited.group == nullptr) return {start + awaited.text};
  const std::uint64_t key = key_of(*awaited.group);
  std::vector<int> absent;
  for (const int member : awaited.group->members) {
    const Status& theirs = neighbours_[static_cast<std::size_t>(member)].seen;
    if (member != pe_.me && std::ranges::count(theirs.groups, key) == 0) absent.push_back(member);
  }
  return {start + (absent.empty() ? "a PE that is in another collective"
                                  : name_pes(absent) + ", which never arrived"),
          key};
}

void Watchdog::publish() {
  std::string text;
  decltype(Status::groups) groups{};
  for (std::size_t known = 0; const auto& [caller, entry] : entries_) {
    text += (text.empty() ? "" : "\n    and in another thread, ") + entry.text;
    if (entry.group != 0 && known < groups.size()) groups[known++] = entry.group;
  }
  status().groups = groups;
  write(status().text, text);
}

/// Never waits, since a PE without a progress thread may never answer.
void Watchdog::survey() {
  const auto now = Clock::now();
  neighbours_.resize(static_cast<std::size_t>(pe_.pes), {.answered = now});
  std::uint64_t total = 0;
  for (int other = 0; Neighbour& neighbour : neighbours_) {
    Backend& backend = pe_.backend(other);
    if (neighbour.ticket && backend.reached(other, *neighbour.ticket)) {
      neighbour.seen = neighbour.incoming;
      neighbour.answered = now;
      neighbour.ticket.reset();
    }
    if (!neighbour.ticket) {
      neighbour.ticket =
          backend.get(other, pe_.status_offset(), std::as_writable_bytes(std::span(&neighbour.incoming, 1)));
    }
    total += neighbour.seen.progress;
    ++other;
  }
  // Our own count is taken afresh, as what was seen of it may stem from an earlier stall.
  total += std::atomic_ref(status().progress).load(std::memory_order_relaxed);
  if (std::exchange(total_progress_, total) != total) last_change_ = now;
}

/// How long past the timeout this PE holds its report back.
Seconds Watchdog::delay() const {
  const auto is_silent = [](const Neighbour& other) { return other.seen.text.front() == '\0'; };
  const bool text_is_due = std::ranges::any_of(
      neighbours_, [&](const Neighbour& other) { return other.seen.waits != 0 && is_silent(other); });
  // The lowest waiting PE reports. The others step in only if it does not.
  const bool is_first =
      std::ranges::all_of(std::span(neighbours_).first(static_cast<std::size_t>(pe_.me)), is_silent);
  return Seconds((text_is_due ? 10 : 0) + (is_first ? 0 : 3));
}

std::string Watchdog::state_of(const Neighbour& neighbour, Clock::time_point now) const {
  if (now - neighbour.answered > pe_.settings.timeout / 2) {
    return "not answering: outside SHMEM without a progress thread, or stopped";
  }
  if (neighbour.seen.text.front() != '\0') return neighbour.seen.text.data();
  if (neighbour.seen.waits != 0)
    return fmt::format("waiting in {}, and stopped or too slow to say more", neighbour.seen.last_call.data());
  return fmt::format("{}, after {}", outside, neighbour.seen.last_call.data());
}

std::string Watchdog::report(Clock::time_point now) const {
  std::map<std::string, std::vector<int>> alike;
  for (int pe = 0; const Neighbour& neighbour : neighbours_) alike[state_of(neighbour, now)].push_back(pe++);
  const bool any_outside =
      std::ranges::any_of(alike, [](const auto& state) { return state.first.starts_with(outside); });
  return fmt::format("shmem: no progress for {:g} s (FERRY_SHMEM_TIMEOUT)\n{}{}",
                     pe_.settings.timeout.count(), list_by_pes(alike), any_outside ? advice : "");
}

void Watchdog::stalled(Caller& caller, const Describe& describe) {
  Stall& stall = caller.stall;
  const auto now = Clock::now();
  if (!stall.next_look) stall.next_look = now + interval_;
  if (now < *stall.next_look) return;

  const Waiting waiting(*this);
  const std::scoped_lock lock(mutex_);
  survey();
  const Entry entry = entry_for(caller, describe());
  // A first description restarts the clock, which gives the other PEs the time to find their lines too.
  if (!std::exchange(stall.published, true)) {
    std::atomic_ref(status().progress).fetch_add(1, std::memory_order_relaxed);
    last_change_ = Clock::now();
  }
  entries_[&caller] = entry;
  publish();
  stall.next_look = Clock::now() + interval_;
  if (now - last_change_ > pe_.settings.timeout + delay()) pe_.abort(report(now));
}

}  // namespace ferry::shmem
