#include "shmem/collective/sync.hpp"

#include <algorithm>
#include <map>

#include "shmem/report/places.hpp"
#include "shmem/report/wording.hpp"

namespace ferry::shmem {
namespace {

/// Arrivals at one gate take turns on its cache line, so beyond this many a second level is faster.
constexpr int largest_cluster = 16;
static_assert(largest_cluster <= Gate::turn);
/// Fewer PEs are faster if all write the same line.
constexpr int fewest_for_rounds = 4;
/// On a Xeon, no other was faster for 4 to 16 PEs. A slot's flags then serve 65,536 PEs.
constexpr int radix = 4;

TeamSlot& slot_of(const Pe& pe, const Group& group, int member) {
  return *reinterpret_cast<TeamSlot*>(pe.space.base(group.pe(member)) + group.area(member));
}

auto arrival_of(const Group& group) {
  return [&group] { return Awaited{.group = &group}; };
}

/// In round r, each leader signals the one 2^r places on, and takes one signal.
void disseminate(Caller& caller, const Group& group) {
  const std::size_t count = group.leaders.size();
  for (std::size_t round = 0; (1UL << round) < count; ++round) {
    const int next = group.leaders[(static_cast<std::size_t>(group.leader) + (1UL << round)) % count];
    const Offset word = offsetof(SyncArea, rounds) + round * sizeof(std::uint64_t);
    caller.signal(group.pe(next), group.area(next) + word, {.kind = Atomic::Kind::add, .operand = 1});
    const std::atomic_ref signals(caller.pe.space.own<std::uint64_t>(group.area(group.me) + word));
    caller.wait([&] { return signals.load(std::memory_order_acquire) != 0; }, arrival_of(group));
    --signals;
  }
}

/// A leader that has other leaders to meet holds its cluster at the gate meanwhile.
[[gnu::noinline]] void lead(Caller& caller, const Group& group) {
  if (group.gate != nullptr) {
    caller.wait(
        [&] {
          return group.gate->count.load(std::memory_order_acquire) % Gate::turn == group.cluster_size - 1;
        },
        arrival_of(group), group.gate);
  }
  disseminate(caller, group);
}

/// In each round a PE tells those at 1 to radix - 1 times a distance, which then grows by the radix.
std::vector<FlagRound> plan_rounds(const Pe& pe, const Group& group) {
  std::vector<FlagRound> rounds;
  std::size_t used = 0;
  for (int distance = 1; distance < group.size(); distance *= radix) {
    FlagRound& round = rounds.emplace_back();
    const std::size_t first = used;
    for (int step = distance; step < std::min(distance * radix, group.size()); step += distance) {
      round.theirs.push_back(&slot_of(pe, group, (group.me + step) % group.size()).flags.at(used++));
    }
    round.own = std::span(slot_of(pe, group, group.me).flags).subspan(first, used - first);
  }
  return rounds;
}

/// Each cache line has one writer and one reader, and a round's lines travel at the same time.
void pass_flags(Caller& caller, Group& group) {
  const std::uint64_t syncs = ++group.syncs;
  for (const FlagRound& round : group.rounds) {
    for (Flag* const flag : round.theirs) flag->syncs.store(syncs, std::memory_order_release);
    const auto all_told = [own = round.own, syncs] {
      std::uint64_t fewest = syncs;
      for (const Flag& flag : own) fewest = std::min(fewest, flag.syncs.load(std::memory_order_acquire));
      return fewest == syncs;
    };
    caller.wait<0>(all_told, arrival_of(group));
  }
}

/// Looking less often lets the line stay with the partner for both its arrival and its next.
void pass_pair(Caller& caller, Group& group) {
  const std::uint64_t syncs = ++group.syncs;
  const auto me = static_cast<std::size_t>(group.me);
  group.pair->syncs[me].store(syncs, std::memory_order_release);
  caller.wait<2>([theirs = &group.pair->syncs[1 - me],
                  syncs] { return theirs->load(std::memory_order_acquire) >= syncs; },
                 arrival_of(group));
}

// One locked addition and a spin on the same cache line. A waiter needs its core just once, which keeps this
// fast when there are more PEs than cores.
void pass_gate(Caller& caller, const Group& group) {
  const bool leads = group.leader >= 0;
  const bool alone = group.leaders.size() == 1;
  if (leads && !alone) lead(caller, group);
  Gate* const gate = group.gate;
  if (gate == nullptr) return;
  const std::uint32_t share = leads ? Gate::turn - (group.cluster_size - 1) : 1;
  const std::uint32_t before = gate->count.fetch_add(share);
  const std::uint32_t arrived = (before + share) % Gate::turn;
  if (arrived == 0 || (!alone && arrived == group.cluster_size - 1)) wake_sleepers(*gate);
  if (arrived == 0) return;
  // Looking less often leaves the line with those who still have to add to it.
  caller.wait<3>(
      [gate, before] { return (gate->count.load(std::memory_order_acquire) ^ before) >= Gate::turn; },
      arrival_of(group), gate);
}

using Text = std::array<char, note_size>;

Text text_of(std::string_view text) {
  Text field{};
  // The end is kept: it holds the line.
  text.substr(text.size() - std::min(text.size(), field.size() - 1)).copy(field.data(), field.size());
  return field;
}

}  // namespace

Group make_group(const Pe& pe, std::vector<int> members, std::vector<Offset> areas, bool borrowed) {
  Group group{.members = std::move(members), .areas = std::move(areas), .borrowed = borrowed};
  group.me = static_cast<int>(std::ranges::find(group.members, pe.me) - group.members.begin());
  group.direct = std::ranges::all_of(group.members, [&](int other) { return pe.share_memory(pe.me, other); });
  const bool uses_flags = group.direct && !borrowed && !pe.crowded;
  if (uses_flags && group.size() == 2) {
    group.pair = &slot_of(pe, group, 0).pair;
    group.syncs = group.pair->syncs.at(static_cast<std::size_t>(group.me));
    return group;
  }
  if (uses_flags && group.size() >= fewest_for_rounds) {
    group.rounds = plan_rounds(pe, group);
    return group;
  }
  for (int first = 0, end = 1; first < group.size(); first = end++) {
    while (!borrowed && end < std::min(group.size(), first + largest_cluster) &&
           pe.share_memory(group.pe(first), group.pe(end))) {
      ++end;
    }
    if (first == group.me) group.leader = static_cast<int>(group.leaders.size());
    group.leaders.push_back(first);
    if (group.me < first || group.me >= end || end - first == 1) continue;
    group.cluster_size = static_cast<std::uint32_t>(end - first);
    group.gate = &slot_of(pe, group, first).gate;
  }
  return group;
}

void sync(Caller& caller, Group& group) {
  caller.progressed();
  if (group.pair != nullptr) {
    pass_pair(caller, group);
  } else if (!group.rounds.empty()) {
    pass_flags(caller, group);
  } else {
    pass_gate(caller, group);
  }
  caller.progressed();
}

std::span<std::byte> exchange(Caller& caller, Group& group, const void* note, std::size_t size, int only) {
  // With two notes in turn, one sync is enough: nobody gets to the step after next before all have read. A PE
  // on another node may stop answering once it returns, though, and a pSync array must be left clean.
  const bool lingers = group.borrowed || !group.direct;
  const Offset place = offsetof(SyncArea, notes) + (lingers ? 0 : group.parity ^= 1U) * note_size;
  std::byte* const mine = &caller.pe.space.own<std::byte>(group.area(group.me) + place);
  if (size > 0 && (only < 0 || only == group.me)) copy_bytes(mine, note, size);
  sync(caller, group);

  const int first = std::max(only, 0);
  const int end = only < 0 ? group.size() : only + 1;
  const std::span<std::byte> notes = caller.scratch(static_cast<std::size_t>(end - first) * size);
  for (int member = first; member < end; ++member) {
    caller.get(caller.own_work, {group.pe(member), group.area(member) + place},
               notes.subspan(static_cast<std::size_t>(member - first) * size, size));
  }
  caller.complete(caller.own_work);
  if (lingers) {
    sync(caller, group);
    std::fill_n(mine, size, std::byte{});
  }
  return notes;
}

void require_agreement(Caller& caller, Group& group, const std::string& arguments) {
  const std::string call = fmt::format("{}({})", caller.routine(), arguments);
  const std::vector<Text> calls = gather(caller, group, text_of(call));
  if (std::ranges::count(calls, calls.front()) == group.size()) return;

  const std::vector<Text> sites = gather(caller, group, text_of(call_site()));
  if (group.me == 0) {
    std::map<std::string, std::vector<int>> alike;
    for (std::size_t i = 0; i < calls.size(); ++i) {
      alike[fmt::format("{} at {}", calls[i].data(), sites[i].data())].push_back(group.members[i]);
    }
    caller.pe.abort("shmem: a collective call differs between PEs\n" + list_by_pes(alike));
  }
  sync(caller, group);  // Until the job ends: member 0 never comes.
}

}  // namespace ferry::shmem
