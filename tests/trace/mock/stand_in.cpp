// A library with an agent of its own, as small as those of SHMEM and UPMEM: tests call it from C and Python.
#include <unistd.h>

#include <atomic>
#include <thread>

#include "trace/agents/common/agent.hpp"

using namespace ferry;

namespace {

std::atomic<int> looks_made;

void put_awaited() {
  if (auto* call =
          agent::enter(agent::define_type("put", CallKind::communication), 0, agent::CallDetail::awaited)) {
    call->bytes = 2;
    agent::leave(*call);
  }
}

/// A thread that stays works for the caller, which blocks.
void hand_to_worker(void (*work)()) {
  static std::atomic<void (*)()> handed;
  [[maybe_unused]] static const bool is_started = [] {
    std::thread([] {
      for (;; handed = nullptr, handed.notify_all()) {
        handed.wait(nullptr);
        handed.load()();
      }
    }).detach();
    return true;
  }();
  usleep(200);  // No two real passes follow each other sooner.
  handed = work;
  handed.notify_all();
  handed.wait(work);
}

}  // namespace

extern "C" {

void put(unsigned bytes) {
  static const agent::Id type = agent::define_type("put", CallKind::communication);
  const agent::Scope call(type);
  call->bytes = bytes;
}

void put_twice(unsigned bytes) {
  const agent::Scope call(agent::define_type("put_twice", CallKind::communication));
  put(bytes);
  put(bytes);
}

void run_dpus(int count) {
  const agent::Scope call(agent::define_type(
      "run_dpus", CallKind::launch,
      {{"n_dpus", count}, {"e_kernel", "a b"}, {"throughput_Mps", agent::Rate{2.0}}}, Origin::emulated));
}

void hang() {
  const agent::Scope call(agent::define_type("hang", CallKind::sync));
  std::ignore = write(STDOUT_FILENO, "hangs\n", 6);
  sleep(60);
}

/// As PyTorch's backward pass does.
void put_from_worker() {
  hand_to_worker([] { put(1); });
}

/// As JAX's copies to the host do: the caller has made no call of its own.
void put_while_waiting() { hand_to_worker(put_awaited); }

void keep_looking() {
  std::thread([] {
    for (;; ++looks_made) put_awaited();
  }).detach();
}
int looks() { return looks_made; }

/// As a launch: the thread is sampled from then on.
void put_and_sample() {
  agent::sample_this_thread();
  if (auto* call =
          agent::enter(agent::define_type("put", CallKind::communication), 0, agent::CallDetail::full))
    agent::leave(*call);
}

void push(const char* name) { agent::push_range(name); }
void pop() { agent::pop_range(); }
}
