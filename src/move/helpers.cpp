#include "move/helpers.hpp"

#include <algorithm>

#include "base/signals_held.hpp"

namespace ferry::mover {
namespace {

/// Waking a thread takes a system call, so each wakes only this many others.
constexpr std::size_t wakes_a_thread = 3;

}  // namespace

Helpers::~Helpers() {
  is_dismissed_ = true;
  for (std::size_t i = 0; i < started_; ++i) sem_post(&helpers_[i].alarm);
  for (std::size_t i = 0; i < started_; ++i) pthread_join(helpers_[i].thread, nullptr);
}

bool Helpers::start(Helper& helper) {
  helper.team = this;
  helper.index = started_;
  sem_init(&helper.alarm, 0, 0);
  // The program's signals are for its own threads. But it may handle the faults of its memory, wherever they
  // arise.
  sigset_t signals = SignalsHeld::all();
  sigdelset(&signals, SIGSEGV);
  sigdelset(&signals, SIGBUS);
  const SignalsHeld held(signals);
  const auto run = [](void* own) -> void* {
    static_cast<Helper*>(own)->team->serve(*static_cast<Helper*>(own));
    return nullptr;
  };
  if (pthread_create(&helper.thread, nullptr, run, &helper) != 0) return false;
  pthread_setname_np(helper.thread, "ferry-move");
  pthread_setaffinity_np(helper.thread, sizeof cpus_, &cpus_);
  return true;
}

void Helpers::serve(Helper& helper) {
  Clock::time_point worked_at = Clock::now();
  while (!is_dismissed_.load(std::memory_order_relaxed)) {
    if (helper.index < wanted_.load(std::memory_order_relaxed) && count_unclaimed() > 0) {
      wake_from((helper.index + 1) * wakes_a_thread);
      do_next();
      worked_at = Clock::now();
    } else if (const Duration idle = Clock::now() - worked_at; idle < spin_) {
      // It may have been woken on the caller's core.
      idle < microseconds(10) ? pause_briefly() : static_cast<void>(sched_yield());
    } else {
      // Pieces that are released just now find it awake; the caller does them, and wakes it at its next
      // `release`.
      helper.is_asleep = true;
      sem_wait(&helper.alarm);
      worked_at = Clock::now();
    }
  }
}

void Helpers::wake_from(std::size_t first) {
  const std::size_t end = std::min(first + wakes_a_thread, wanted_.load(std::memory_order_relaxed));
  for (std::size_t i = first; i < end; ++i) {
    std::atomic<bool>& is_asleep = helpers_[i].is_asleep;
    if (is_asleep.load(std::memory_order_relaxed) && is_asleep.exchange(false)) sem_post(&helpers_[i].alarm);
  }
}

std::size_t Helpers::begin(Work& work, std::size_t count) {
  while (started_ < std::min(count, helpers_.size()) && start(helpers_[started_])) ++started_;
  work_ = &work;
  first_ = done_;
  wanted_ = std::min(count, started_);
  return wanted_;
}

void Helpers::release(std::size_t end) {
  if (first_ + end > released_.load(std::memory_order_relaxed))
    released_.store(first_ + end, std::memory_order_release);
  if (count_unclaimed() > 0) wake_from(0);
}

std::size_t Helpers::count_unclaimed() const {
  const std::uint64_t claimed = claimed_.load(std::memory_order_acquire);
  return released_.load(std::memory_order_acquire) - claimed;
}

std::optional<std::size_t> Helpers::do_next() {
  std::uint64_t piece = claimed_.load();
  do {
    if (piece >= released_.load(std::memory_order_acquire)) return std::nullopt;
  } while (!claimed_.compare_exchange_weak(piece, piece + 1));
  const std::size_t index = piece - first_;
  work_->do_piece(index);
  marks_[piece % marks_.size()].store(piece + 1, std::memory_order_release);
  return index;
}

std::size_t Helpers::count_done() {
  while (marks_[done_ % marks_.size()].load(std::memory_order_acquire) == done_ + 1) ++done_;
  return done_ - first_;
}

void Helpers::end() {
  const std::uint64_t released = released_.load();
  const std::uint64_t claimed = claimed_.exchange(released);
  for (const auto since = Clock::now(); first_ + count_done() < claimed;) pause_after(Clock::now() - since);
  done_ = released;
}

}  // namespace ferry::mover
