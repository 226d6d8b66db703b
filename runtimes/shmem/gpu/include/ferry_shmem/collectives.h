// Syncs, barriers and the collectives that move data, in a kernel.
#pragma once

#include "ferry_shmem/access.h"
#include "ferry_shmem/halves.h"

namespace ferry::shmem::gpu {

FERRY_GPU_INLINE TeamArea& area_of(const State& state, int handle) {
  return reinterpret_cast<TeamArea*>(state.base)[handle];
}

/// The first half of a sync, which waits for nothing. The last member to come rings the bells of all.
FERRY_GPU_INLINE void ring_if_last(const State& state, int handle, const Team& team) {
  const auto area_on = [&](int member) {
    return reinterpret_cast<TeamArea*>(state.base_of(team.pe(member))) + handle;
  };
  platform::store(&area_of(state, handle).bell, Word{0});
  platform::fence(false);
  if (platform::add(&area_on(0)->arrivals, 1) + 1 < to_word(team.size)) return;
  platform::store(&area_on(0)->arrivals, Word{0});
  platform::fence(false);
  FERRY_GPU_PRAGMA(unroll 1)
  for (int member = 0; member < team.size; ++member) platform::store(&area_on(member)->bell, Word{1});
}

/// Among several GPUs, or behind the ring, each member tells one other in each round how far it has come.
FERRY_GPU_APART void sync_without_gate(const State& state, Call call, int handle) {
  const Team team = state.team(handle);
  TeamArea& area = area_of(state, handle);
  if (state.rings_bells) {
    ring_if_last(state, handle, team);
    return wait(
        state, call, [&] { return platform::acquire(&area.bell) != 0; },
        [&] { return Finding{Cause::members, handle}; });
  }
  const Word syncs = platform::load(&area.syncs) + 1;
  platform::store(&area.syncs, syncs);
  platform::fence(state.one_gpu);
  FERRY_GPU_PRAGMA(unroll 1)
  for (int round = 0; 1 << round < team.size; ++round) {
    const Word* const flag = &area.rounds[round];
    if (round > 0) platform::fence(state.one_gpu);
    access_word(state, call,
                {Action::set, false, team.pe((team.me + (1 << round)) % team.size), sizeof syncs,
                 state.offset_of(flag), syncs, 0});
    wait(
        state, call, [&] { return platform::acquire(flag) >= syncs; },
        [&] { return Finding{Cause::members, handle}; });
  }
}

/// It takes one addition, whose result no thread waits for. All threads of the subgroup watch the gate.
template <typename Subgroup>
FERRY_GPU_INLINE void sync_at_gate(const State& state, const Call& call, int handle, const Team& team) {
  if (Subgroup::rank() == 0) platform::arrive(&team.gate->sum, team.share);
  Subgroup::sync();
  Word sum = 0;
  wait(
      state, call, [&] { return Gate::lets_pass(sum = platform::pass(&team.gate->sum), team.share); },
      [&] { return Finding{Cause::members, handle}; });
  platform::depart();
  if (sum >= Gate::surplus && team.me == 0 && Subgroup::rank() == 0)
    platform::add(&team.gate->sum, -Gate::surplus);
}

/// By one thread.
FERRY_GPU_INLINE void sync_team(const State& state, const Call& call, int handle, const Team& team) {
  if (!team.is_plain) {
    if (team.gate == nullptr) return sync_without_gate(state, call, handle);
    if (!state.one_gpu) platform::fence(false);
  }
  sync_at_gate<Thread>(state, call, handle, team);
}

/// Ends the job unless the next member is in a collective with the same signature.
FERRY_GPU_APART void check_signature(const State& state, Call call, int handle, Word signature) {
  const Team team = state.team(handle);
  Word* const notes = area_of(state, handle).signature;
  platform::store(&notes[0], signature);
  platform::store(&notes[1], to_word(call.line));
  sync_team(state, call, handle, team);
  const int next = team.pe((team.me + 1) % team.size);
  Request request{Action::get, true, next, sizeof(Word), state.offset_of(notes), 0, 0};
  if (access_word(state, call, request) != signature) {
    request.place += sizeof(Word);
    fail(state, call, {Cause::other_collective, next, access_word(state, call, request)});
  }
  sync_team(state, call, handle, team);
}

/// In checked mode. A barrier completes the PE's puts only when all members have come to it.
FERRY_GPU_INLINE void check_sync(const State& state, const Call& call, const TeamSync& team_sync) {
  if (!team_sync.completes) check_event(state, call, {Event::Kind::sync, team_sync.team});
  check_signature(state, call, team_sync.team, 0);
  if (team_sync.completes) check_event(state, call, {Event::Kind::barrier});
}

/// For the first thread of a collective with data, which compares its call with the next member's without a
/// step of its own: it shows the signature before the first sync, reads the other's while the data moves,
/// and compares before the second. Behind the ring that read would be slow, so there only checked mode
/// compares.
class SignatureCheck {
 public:
  FERRY_GPU_INLINE SignatureCheck(const State& state, const Call& call, int handle, const Team& team,
                                  bool is_first, Word signature)
      : signature_(signature | 1U), seen_(signature_) {
    if (!is_first) return;
    if (state.checks) {
      check_signature(state, call, handle, signature_);
    } else if (team.size > 1) {
      notes_ = area_of(state, handle).signature;
      platform::store(&notes_[0], signature_);
      platform::store(&notes_[1], to_word(call.line));
    }
  }

  FERRY_GPU_INLINE void read(const State& state, const Team& team) {
    if (notes_ != nullptr && team.direct) seen_ = platform::load(notes_of_next(state, team));
  }

  /// In the place of the second sync.
  template <typename Group>
  FERRY_GPU_INLINE void conclude(const State& state, const Call& call, int handle, const Team& team) const {
    Group::sync();
    if (Group::rank() == 0) {
      if (seen_ != signature_) {
        // A sync or a barrier shows nothing.
        const Word line = seen_ == 0 ? 0 : platform::load(notes_of_next(state, team) + 1);
        fail(state, call, {Cause::other_collective, next(team), line});
      }
      sync_team(state, call, handle, team);
      if (notes_ != nullptr) platform::store(&notes_[0], Word{0});
    }
    Group::sync();
  }

 private:
  static FERRY_GPU_INLINE int next(const Team& team) {
    return team.pe(team.me + 1 < team.size ? team.me + 1 : 0);
  }
  FERRY_GPU_INLINE const Word* notes_of_next(const State& state, const Team& team) const {
    return reinterpret_cast<const Word*>(state.base_of(next(team)) + state.offset_of(notes_));
  }

  Word signature_;
  Word seen_;
  Word* notes_ = nullptr;
};

template <typename Group>
FERRY_GPU_INLINE void sync_team_as(const State& state, const Call& call, int handle, const Team& team) {
  Group::sync();
  if (Group::rank() == 0) sync_team(state, call, handle, team);
  Group::sync();
}

template <typename Group>
FERRY_GPU_INLINE Word perform(const State& state, const Call& call, const TeamSync& team_sync) {
  Group::sync();
  const Team team = state.team(team_sync.team);
  // If one lane waited alone, the others would run ahead, and a warp that has split is slow to rejoin.
  if (Group::scope != Scope::thread && team.is_plain) {
    if (Group::subgroup() == 0) sync_at_gate<Warp>(state, call, team_sync.team, team);
  } else if (Group::rank() == 0) {
    if (!team.is_plain) {
      enter<Group>(state, call, 0);
      team_of(state, call, team_sync.team);
      // Loads and stores are complete with the sync's own fence.
      if (team_sync.completes && state.ring != nullptr) drain_queue(state, call);
      if (state.checks) check_sync(state, call, team_sync);
    }
    sync_team(state, call, team_sync.team, team);
  }
  Group::sync();
  return 0;
}

// Members fetch what they need between two syncs, so a PE's arrays are touched only while it is in the
// call.

template <typename Group>
FERRY_GPU_APART_WITH(64)
Word perform(const State& state, Call call, Exchange exchange) {
  enter<Group>(state, call, exchange.size);
  const Team team = team_of(state, call, exchange.team);
  if (exchange.root < 0 || exchange.root >= team.size)
    fail(state, call, {Cause::bad_root, exchange.root, 0, to_word(team.size)});
  const bool broadcasts = exchange.pattern == Pattern::broadcast;
  const bool scatters = exchange.pattern == Pattern::alltoall;
  const int blocks = broadcasts ? 1 : team.size;
  const Word all = exchange.size > state.size ? exchange.size : exchange.size * to_word(blocks);
  const Word dest = offset_of(state, call, exchange.dest, all);
  const Word source = offset_of(state, call, exchange.source, scatters ? all : exchange.size);
  const Word signature = signature_of(exchange.pattern, exchange.size, exchange.root, dest, source);
  if (Group::scope != Scope::thread && state.checks)
    check_agreement<Group>(state, call, signature + to_word(exchange.team));
  SignatureCheck signature_check(state, call, exchange.team, team, Group::rank() == 0, signature);
  sync_team_as<Group>(state, call, exchange.team, team);
  signature_check.read(state, team);
  FERRY_GPU_PRAGMA(unroll 1)
  for (int i = 0; i < blocks; ++i) {
    // Each starts with another member, which spreads the load.
    const int member = broadcasts ? exchange.root : (team.me + i) % team.size;
    get_bytes<Group, 4>(state, call, state.base + dest + (broadcasts ? 0 : to_word(member) * exchange.size),
                        team.pe(member), source + (scatters ? to_word(team.me) * exchange.size : 0),
                        exchange.size);
  }
  signature_check.conclude<Group>(state, call, exchange.team, team);
  return 0;
}

template <typename Number>
FERRY_GPU_INLINE Number combine(Combiner combiner, Number left, Number right) {
  if (combiner == Combiner::min) return right < left ? right : left;
  if (combiner == Combiner::max) return left < right ? right : left;
  if constexpr (std::is_floating_point_v<Number>) {
    return combiner == Combiner::sum ? left + right : left * right;
  } else {
    switch (combiner) {
      case Combiner::sum: return from_word<Number>(to_word(left) + to_word(right));
      case Combiner::prod: return from_word<Number>(to_word(left) * to_word(right));
      case Combiner::bit_and: return from_word<Number>(to_word(left) & to_word(right));
      case Combiner::bit_or: return from_word<Number>(to_word(left) | to_word(right));
      default: return from_word<Number>(to_word(left) ^ to_word(right));
    }
  }
}

FERRY_GPU_INLINE Half combine(Combiner combiner, Half left, Half right) {
  return narrowed<Half>(combine(combiner, widened(left), widened(right)));
}

FERRY_GPU_INLINE BFloat16 combine(Combiner combiner, BFloat16 left, BFloat16 right) {
  return narrowed<BFloat16>(combine(combiner, widened(left), widened(right)));
}

/// Elements `first` to `end`, for a team with members behind the ring: a piece of each source at a time.
template <typename Group, typename Number>
FERRY_GPU_APART_WITH(64)
void combine_in_pieces(const State& state, Call call, Reduction<Number> reduction, Word first, Word end) {
  constexpr Word piece = TeamArea::scratch_size / sizeof(Number);
  const Team team = state.team(reduction.team);
  auto* const sum = reinterpret_cast<Number*>(area_of(state, reduction.team).scratch[0]);
  Number* const next = sum + piece;
  for (; first < end; first += piece) {
    const auto count = static_cast<unsigned>(least(piece, end - first));
    FERRY_GPU_PRAGMA(unroll 1)
    for (int member = 0; member < team.size; ++member) {
      get_bytes<Group, 1>(state, call, next, team.pe(member), state.offset_of(reduction.source + first),
                          count * sizeof(Number));
      Group::sync();
      Number* const result = member == team.size - 1 ? reduction.dest + first : sum;
      FERRY_GPU_PRAGMA(unroll 1)
      for (unsigned i = Group::rank(); i < count; i += Group::size())
        result[i] = member == 0 ? next[i] : combine(reduction.combiner, sum[i], next[i]);
      Group::sync();
    }
  }
}

/// Combines in the order of the members, so all get the same bits.
template <typename Group, typename Number>
FERRY_GPU_APART_WITH(64)
Word perform(const State& state, Call call, Reduction<Number> reduction) {
  const Word size = bytes_for(reduction.count, sizeof(Number));
  enter<Group>(state, call, size);
  const Team team = team_of(state, call, reduction.team);
  const Word dest = offset_of(state, call, reduction.dest, size, sizeof(Number));
  const Word whole = reduction.scatters && size <= state.size ? size * to_word(team.size) : size;
  Word source = offset_of(state, call, reduction.source, whole, sizeof(Number));
  const Word signature = signature_of(Counter::reduce, size, reduction.combiner, dest, source, sizeof(Number),
                                      encoding_of<Number>, whole);
  if (Group::scope != Scope::thread && state.checks)
    check_agreement<Group>(state, call, signature + to_word(reduction.team));
  SignatureCheck signature_check(state, call, reduction.team, team, Group::rank() == 0, signature);
  sync_team_as<Group>(state, call, reduction.team, team);
  signature_check.read(state, team);

  if (reduction.scatters) {
    const bool is_in_place = dest - source < whole;
    source += to_word(team.me) * size;
    reduction.source = reinterpret_cast<const Number*>(state.base + source);
    // Until the second sync, a member may write only the part of its source that no other reads.
    if (is_in_place) reduction.dest = reinterpret_cast<Number*>(state.base + source);
  }

  // For few elements each member computes them all. Otherwise, or in place, it computes a share.
  constexpr Word grain = sizeof(uint4) / sizeof(Number);
  const bool in_shares = !reduction.scatters && (dest == source || size > 8192);
  const Word share = (reduction.count / to_word(team.size) / grain + 1) * grain;
  const auto start_of = [&](int member) { return least(to_word(member) * share, reduction.count); };
  const Word first = in_shares ? start_of(team.me) : 0;
  const Word end = in_shares ? start_of(team.me + 1) : reduction.count;
  if (team.direct) {
    for (Word i = first + Group::rank(); i < end; i += Group::size()) {
      const auto element = [&](int member) {
        return platform::load(reinterpret_cast<const Number*>(state.base_of(team.pe(member)) + source) + i);
      };
      Number result = element(0);
      FERRY_GPU_PRAGMA(unroll 4)
      for (int member = 1; member < team.size; ++member)
        result = combine(reduction.combiner, result, element(member));
      reduction.dest[i] = result;
    }
  } else {
    combine_in_pieces<Group>(state, call, reduction, first, end);
  }
  signature_check.conclude<Group>(state, call, reduction.team, team);
  if (state.offset_of(reduction.dest) != dest) {
    copy_bytes<Group, false, 1>(state.base + dest, reduction.dest, size);
    Group::sync();
  }
  if (!in_shares) return 0;

  FERRY_GPU_PRAGMA(unroll 1)
  for (int i = 1; i < team.size; ++i) {
    const int member = (team.me + i) % team.size;
    const Word at = dest + start_of(member) * sizeof(Number);
    get_bytes<Group, 2>(state, call, state.base + at, team.pe(member), at,
                        (start_of(member + 1) - start_of(member)) * sizeof(Number));
  }
  sync_team_as<Group>(state, call, reduction.team, team);
  return 0;
}

}  // namespace ferry::shmem::gpu
