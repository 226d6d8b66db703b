// Keeping the ledgers of checked mode, in a kernel.
//
// A kernel gets the registers of the deepest chain of calls that it might make, with checks or without. So
// these functions are small and not inlined, and keep what they need across a call in an `Inquiry`, in
// memory.
#pragma once

#include "ferry_shmem/direct.h"
#include "ferry_shmem/reports.h"

namespace ferry::shmem::gpu {

/// A call that is being checked.
struct Inquiry {
  FERRY_GPU_INLINE explicit Inquiry(const Call& checked) : call(checked) {}

  Call call;
  Event event{};
  Mistake mistake = Mistake::none;

  // The transfer that is being looked at, and the slots of its ledger that are left.
  Ledger* ledger;
  Transfer* transfer;
  Word left;
  int owner;
  unsigned tries;
  Verdict verdict;
  Circumstances circumstances;
};

/// Null for a PE behind the ring.
FERRY_GPU_INLINE char* memory_of(const State& state, int pe) {
  return pe == state.me ? state.base : state.peers[pe];
}

FERRY_GPU_INLINE Word bit_of(const Inquiry& inquiry) { return inquiry.left & -inquiry.left; }

FERRY_GPU_APART void describe_caller(const State& state, const Call& call, Party& party) {
  party.pe = state.me;
  party.line = call.line;
  party.block = block_in_grid();
  party.thread = rank_in_block();
  write_name(party.routine, call.by_host ? "" : call.routine);
  write_name(party.file, call.by_host ? "" : call.file);
}

/// Whether these are the bytes that are held.
FERRY_GPU_APART bool holds_bytes_of(const Transfer& transfer, const char* data) {
  FERRY_GPU_PRAGMA(unroll 1)
  for (unsigned i = 0; i < transfer.held; ++i) {
    if (transfer.bytes[i] != data[transfer.place_of(i)]) return false;
  }
  return true;
}

FERRY_GPU_INLINE bool has_source_changed(const State& state, const Transfer& transfer) {
  // A registered source lies where only its own PE reaches.
  return transfer.source != 0 && (transfer.author.pe == state.me || transfer.source < state.size) &&
         !holds_bytes_of(transfer, memory_of(state, transfer.author.pe) + transfer.source);
}

/// Sends the held bytes on their way, and then the signal.
FERRY_GPU_APART void deliver(const State& state, Transfer& transfer) {
  if (transfer.held == 0) return;
  char* const dest = memory_of(state, transfer.target) + transfer.dest;
  FERRY_GPU_PRAGMA(unroll 1)
  for (unsigned i = 0; i < transfer.held; ++i) dest[transfer.place_of(i)] = transfer.bytes[i];
  platform::fence(state.one_gpu);
  if (transfer.signal != 0) {
    auto* const signal = reinterpret_cast<Word*>(dest - transfer.dest + transfer.signal);
    transfer.signal_adds ? void(platform::add(signal, transfer.signal_value))
                         : platform::store(signal, transfer.signal_value);
    platform::fence(state.one_gpu);
  }
  transfer.held = 0;
}

/// The first thread of the PE to come here shows the transfer to the host. Returns whether it was that one.
FERRY_GPU_APART bool show_once(Word& showings, Transfer& shown, const Transfer& transfer) {
  if (platform::add(&showings, 1) != 0) return false;
  FERRY_GPU_PRAGMA(unroll 1)
  for (unsigned i = 0; i < sizeof transfer; ++i)
    reinterpret_cast<char*>(&shown)[i] = reinterpret_cast<const char*>(&transfer)[i];
  platform::fence(false);
  return true;
}

FERRY_GPU_INLINE Mistake mistake_in(const State& state, const Inquiry& inquiry) {
  const Event& event = inquiry.event;
  if (inquiry.verdict == Verdict::accuse && event.kind >= Event::Kind::read) return Mistake::early_read;
  if (inquiry.verdict == Verdict::accuse && inquiry.transfer->suspicion != Mistake::none)
    return inquiry.transfer->suspicion;
  if (has_source_changed(state, *inquiry.transfer)) return Mistake::reused_source;
  // To put the same again is harmless in any order.
  return inquiry.verdict == Verdict::accuse &&
                 (event.data == nullptr || event.place != inquiry.transfer->dest ||
                  event.size != inquiry.transfer->size || !holds_bytes_of(*inquiry.transfer, event.data))
             ? Mistake::unordered_write
             : Mistake::none;
}

/// For the verdicts by which the data arrives.
FERRY_GPU_INLINE void complete(const State& state, Inquiry& inquiry) {
  inquiry.mistake = mistake_in(state, inquiry);
  if (inquiry.mistake != Mistake::none) return;
  if (inquiry.event.kind == Event::Kind::timer && inquiry.transfer->signal != 0)
    platform::store(&state.workspace->spins_on_signals, Word{1});
  deliver(state, *inquiry.transfer);
  if (inquiry.event.kind == Event::Kind::barrier && !inquiry.transfer->is_put && !state.sees_reads) {
    describe_caller(state, inquiry.call, inquiry.transfer->witness);
    if (show_once(state.workspace->late_gets, state.mailbox->late_get, *inquiry.transfer))
      platform::store(&state.mailbox->has_late_get, Word{1});
  }
  if (inquiry.verdict != Verdict::deliver) platform::add(&inquiry.ledger->used, -bit_of(inquiry));
}

/// For a transfer that the thread has locked.
FERRY_GPU_INLINE void enforce(const State& state, Inquiry& inquiry) {
  if (inquiry.verdict == Verdict::fence) {
    inquiry.transfer->is_fenced = true;
    inquiry.transfer->suspicion = Mistake::none;
    inquiry.transfer->flag = 0;
  } else if (inquiry.verdict == Verdict::overtake) {
    inquiry.transfer->flag = inquiry.event.place;
    inquiry.transfer->flag_line = inquiry.call.line;
  } else if (inquiry.verdict == Verdict::suspect) {
    inquiry.transfer->suspicion =
        inquiry.event.kind == Event::Kind::sync ? Mistake::no_quiet : Mistake::no_fence;
    describe_caller(state, inquiry.call, inquiry.transfer->witness);
  } else if (inquiry.verdict > Verdict::linger) {
    complete(state, inquiry);
  }
}

FERRY_GPU_APART void find_circumstances(const State& state, Inquiry& inquiry) {
  Circumstances& now = inquiry.circumstances;
  const Transfer& transfer = *inquiry.transfer;
  const Call& call = inquiry.call;
  now.is_own = inquiry.owner == state.me;
  // Work on a stream follows all threads of the kernel before it.
  now.is_of_block = call.by_host || transfer.author.block == block_in_grid();
  const Scope scope = call.scope > transfer.scope ? call.scope : transfer.scope;
  const unsigned distance = transfer.author.thread ^ rank_in_block();
  now.is_of_caller = call.by_host ||
                     (now.is_of_block &&
                      (scope == Scope::block || distance < (scope == Scope::warp ? platform::warp_size : 1)));
  now.has_pointer = transfer.target == state.me || platform::load(&state.workspace->has_pointers) != 0;
  now.sees_reads = state.sees_reads;
  now.age = platform::nanoseconds() - transfer.since;
  now.is_for_target = inquiry.event.kind == Event::Kind::sync
                          ? state.teams[inquiry.event.pe].member(transfer.target) >= 0
                          : inquiry.event.pe == transfer.target;
}

FERRY_GPU_APART void find_verdict(Inquiry& inquiry) {
  inquiry.verdict = judge(*inquiry.transfer, inquiry.event, inquiry.circumstances);
}

FERRY_GPU_INLINE void look_at_transfer(const State& state, Inquiry& inquiry) {
  inquiry.verdict = Verdict::ignore;
  if ((platform::acquire(&inquiry.ledger->used) & bit_of(inquiry)) == 0) return;
  find_circumstances(state, inquiry);
  find_verdict(inquiry);
}

/// One try at the transfer. The lock is taken and given back within it, as the lanes of AMD's GPUs need. Its
/// holder waits for nothing.
FERRY_GPU_INLINE void try_to_settle(const State& state, Inquiry& inquiry) {
  inquiry.transfer = &inquiry.ledger->transfers[platform::lowest_bit(inquiry.left)];
  look_at_transfer(state, inquiry);
  if (inquiry.verdict == Verdict::ignore) {
    inquiry.left &= inquiry.left - 1;
  } else if (inquiry.verdict != Verdict::linger &&
             platform::compare_swap(&inquiry.transfer->lock, 0U, 1U) == 0) {
    platform::fence(state.one_gpu);
    look_at_transfer(state, inquiry);
    enforce(state, inquiry);
    // After a mistake it stays locked, so that no other PE goes on.
    if (inquiry.mistake == Mistake::none) {
      platform::fence(state.one_gpu);
      platform::store(&inquiry.transfer->lock, 0U);
    } else if (!show_once(state.workspace->mistakes, state.mailbox->evidence, *inquiry.transfer)) {
      platform::end_thread();
    }
    if (inquiry.verdict != Verdict::linger) inquiry.left &= inquiry.left - 1;
  } else {
    if (++inquiry.tries % 1024 == 0 && platform::load(&state.mailbox->ended) != 0) platform::end_thread();
    platform::relax();
  }
}

FERRY_GPU_INLINE void open_next_ledger(const State& state, Inquiry& inquiry) {
  ++inquiry.owner;
  if (inquiry.owner == state.pes || (inquiry.event.kind < Event::Kind::read && inquiry.owner != state.me))
    return;
  char* const memory = memory_of(state, inquiry.owner);
  if (memory == nullptr) return;
  inquiry.ledger = reinterpret_cast<Ledger*>(memory + ledger_offset);
  inquiry.left = platform::acquire(&inquiry.ledger->used);
}

/// Applies the rules to all transfers that the inquiry's event concerns, unless there has been a mistake.
///
/// One loop goes over ledgers, transfers and tries. NVIDIA's assembler takes a nest of three for a kernel's
/// hot spot, and spills the rest of the kernel to fit into the few registers that it needs.
FERRY_GPU_APART void apply_rules(const State& state, Inquiry& inquiry) {
  inquiry.left = 0;
  inquiry.tries = 0;
  FERRY_GPU_PRAGMA(unroll 1)
  for (inquiry.owner = -1; inquiry.owner < state.pes && inquiry.mistake == Mistake::none;)
    inquiry.left == 0 ? open_next_ledger(state, inquiry) : try_to_settle(state, inquiry);
}

/// It is inlined into the routine, as `fail` needs many registers itself.
FERRY_GPU_INLINE void fail_on_mistake(const State& state, const Call& call, const Inquiry& inquiry) {
  if (inquiry.mistake != Mistake::none)
    fail(state, call, {Cause::incomplete, static_cast<int>(inquiry.mistake)});
}

template <typename... Parts>
FERRY_GPU_INLINE Word signature_of(Parts... parts) {
  Word hash = 0;
  ((hash = (hash ^ static_cast<Word>(parts) ^ hash >> 29U) * 0x9e3779b97f4a7c15), ...);
  return hash;
}

/// Locks a free one of these slots, if there is one. Slots are settled in their order, so to pick one at
/// random puts transfers out of order.
FERRY_GPU_APART bool take_slot(const State& state, Inquiry& inquiry, Word slots) {
  Ledger& ledger = *reinterpret_cast<Ledger*>(state.base + ledger_offset);
  inquiry.ledger = &ledger;
  Word free = slots & ~platform::load(&ledger.used);
  if (free == 0 || !state.holds_transfers) return false;
  const Word drawn = signature_of(state.seed, platform::add(&state.workspace->draws, 1), state.me);
  const Word later = free & ~Word{0} << (drawn >> 58U);
  FERRY_GPU_PRAGMA(unroll 1)
  for (free = later != 0 ? later : free; free != 0; free &= free - 1) {
    Transfer& transfer = ledger.transfers[platform::lowest_bit(free)];
    if (platform::compare_swap(&transfer.lock, 0U, 1U) != 0) continue;
    platform::fence(state.one_gpu);
    inquiry.left = free;
    inquiry.transfer = &transfer;
    if ((platform::load(&ledger.used) & bit_of(inquiry)) == 0) return true;
    platform::store(&transfer.lock, 0U);
  }
  return false;
}

/// Makes the inquiry's event, a write, a transfer of the caller's, which is locked and holds nothing yet.
FERRY_GPU_INLINE bool open_transfer(const State& state, Inquiry& inquiry, Word slots) {
  if (!take_slot(state, inquiry, slots)) return false;
  describe_caller(state, inquiry.call, inquiry.transfer->author);
  Transfer& transfer = *inquiry.transfer;
  transfer.is_put = true;
  transfer.is_word = slots == Ledger::word_slots;
  transfer.is_fenced = false;
  transfer.scope = inquiry.call.scope;
  transfer.suspicion = Mistake::none;
  transfer.target = inquiry.event.pe;
  transfer.dest = inquiry.event.place;
  transfer.size = inquiry.event.size;
  transfer.held = 0;
  transfer.source = transfer.signal = transfer.flag = 0;
  transfer.since = platform::nanoseconds();
  return true;
}

/// Enters it into the ledger before its poison shows, so that whoever finds the poison finds the transfer.
FERRY_GPU_APART void publish(const State& state, const Inquiry& inquiry) {
  platform::fence(state.one_gpu);
  platform::add(&inquiry.ledger->used, bit_of(inquiry));
  platform::fence(state.one_gpu);
  Transfer& transfer = *inquiry.transfer;
  char* const dest = memory_of(state, transfer.target) + transfer.dest;
  FERRY_GPU_PRAGMA(unroll 1)
  for (unsigned i = 0; i < transfer.held; ++i) dest[transfer.place_of(i)] = static_cast<char>(poison);
  platform::fence(state.one_gpu);
  platform::store(&transfer.lock, 0U);
}

}  // namespace ferry::shmem::gpu
