// How a kernel waits, counts, and tells the host that it is stuck or has failed.
#pragma once

#include "ferry_shmem/groups.h"

namespace ferry::shmem::gpu {

/// Copies what follows the last slash.
FERRY_GPU_INLINE void write_name(char (&field)[64], const char* text) {
  unsigned length = 0;
  FERRY_GPU_PRAGMA(unroll 1)
  for (; *text != '\0'; ++text) {
    if (*text == '/') {
      length = 0;
    } else if (length < sizeof field - 1) {
      field[length++] = *text;
    }
  }
  field[length] = '\0';
}

FERRY_GPU_INLINE void write_report(Report& report, const Call& call, const Finding& finding, Word version) {
  platform::store(&report.version, version * 2 - 1);
  platform::fence(false);
  // Only these, or each function on the way here would hold the rest in registers, and kernels would spill.
  report.call = {call.routine, call.file, call.line, {}, {}, {}, call.by_host};
  report.finding = finding;
  report.block = block_in_grid();
  report.thread = rank_in_block();
  if (!call.by_host) {
    write_name(report.routine, call.routine);
    write_name(report.file, call.file);
  }
  platform::fence(false);
  platform::store(&report.version, version * 2);
}

/// Has the host end the job. The thread stays until then, so that the program cannot go on with wrong data.
FERRY_GPU_APART void fail(const State& state, Call call, Finding finding) {
  if (state.mailbox != nullptr) {
    if (platform::add(&state.workspace->failures, 1) == 0)
      write_report(state.mailbox->failure, call, finding, 1);
    const Word start = platform::nanoseconds();
    for (Word looks = 1; looks < 500 && platform::load(&state.mailbox->ended) == 0; ++looks) {
      while (platform::nanoseconds() - start < looks * look_interval) platform::relax();
    }
  } else {
    // The library has not seen this module, so there is nobody to tell. The fault ends the job.
    platform::store(&state.workspace->failures, Word{1});
  }
  platform::end_thread();
}

/// Says what the thread waits for, unless another has just used its slot.
FERRY_GPU_APART void report_wait(const State& state, Call call, Finding finding) {
  const unsigned slot = (block_in_grid() % 4 + static_cast<unsigned>(call.line) * 5) % Mailbox::wait_slots;
  unsigned long long* const reported = &state.workspace->reported[slot];
  const unsigned long long before = platform::load(reported);
  const unsigned long long now = platform::nanoseconds();
  if (now < before + look_interval / 2 || platform::compare_swap(reported, before, now) != before) return;
  if (platform::load(&state.mailbox->ended) != 0) platform::end_thread();
  if (platform::load(&state.workspace->test_has_held) != 0) {
    platform::store(&state.workspace->test_has_held, Word{0});
    platform::store(&state.mailbox->progress, Word{now});
  }
  write_report(state.mailbox->waits[slot], call, finding, now);
}

/// Returns when `done()`. `finding()` says what for, and is asked only in a long wait.
template <typename Done, typename Describe>
FERRY_GPU_INLINE void wait(const State& state, const Call& call, const Done& done, const Describe& finding) {
  Word next_look = 0;
  FERRY_GPU_PRAGMA(unroll 1)
  for (unsigned spins = 1; !done(); ++spins) {
    platform::relax();
    if (spins % 64 != 0) continue;
    const Word now = platform::nanoseconds();
    if (now < next_look) continue;
    if (next_look != 0) {
      if (platform::load(&state.mailbox->ended) != 0) platform::end_thread();
      // A wait that is new shows that the thread has moved on.
      if (next_look % 2 == 1 && !state.watches) platform::store(&state.mailbox->progress, now);
      report_wait(state, call, finding());
    }
    // The first is odd, which saves a register.
    next_look = (now + look_interval) / 2 * 2 + Word{next_look == 0};
  }
}

FERRY_GPU_INLINE void add_to(Count& count, Word bytes) {
  platform::add(&count.calls, 1);
  if (bytes != 0) platform::add(&count.bytes, bytes);
}

FERRY_GPU_INLINE void count(const State& state, BackendCounter counter, Word bytes) {
  if (state.counts) add_to(state.workspace->counts.backend[static_cast<std::size_t>(counter)], bytes);
}

FERRY_GPU_APART void attend(const State& state, Call call, Word bytes, bool is_progress) {
  Workspace& workspace = *state.workspace;
  if (state.counts && !call.by_host) {
    add_to(workspace.counts
               .routines[static_cast<std::size_t>(call.counter)][static_cast<std::size_t>(call.scope)],
           bytes);
  }
  if (state.watches && is_progress) {
    const Word now = platform::nanoseconds();
    if (now >= platform::load(&workspace.last_progress) + look_interval / 4) {
      platform::store(&workspace.last_progress, now);
      platform::store(&state.mailbox->progress, now);
    }
  }
  if (state.checks && call.counter == Counter::ptr) platform::store(&workspace.has_pointers, Word{1});
  const int slot = call.context.slot;
  if (state.checks && slot != 0 &&
      (slot < 0 || slot > state.context_count || platform::load(&state.contexts[slot - 1]) == 0)) {
    fail(state, call, {Cause::bad_context});
  }
}

/// Begins every routine. With counters, checks and the timeout off, it tests one constant. Returns
/// whether the order of calls is checked.
template <typename Group>
FERRY_GPU_INLINE bool enter(const State& state, const Call& call, Word bytes, bool is_progress = true) {
  if (!state.attends) return false;
  platform::rarely();
  if (Group::rank() == 0) attend(state, call, bytes, is_progress);
  return unit_checking != Checking::none && state.checks;
}

}  // namespace ferry::shmem::gpu
