// Running a kernel's blocks.
#include <boost/context/fiber.hpp>

#include <chrono>
#include <map>
#include <mutex>
#include <thread>
#include <vector>

#include "shmem_gpu/emulator/emulator.hpp"
#include "shmem_gpu/emulator/kernel.hpp"
// After that file, which makes it declare what kernels need.
#include "ferry_shmem/platform.h"

namespace ferry::emulator {
namespace {

using boost::context::fiber;
constexpr unsigned warp_size = shmem::gpu::platform::warp_size;

struct Exit {};

struct Barrier {
  void open_if_full() {
    if (arrived < members) return;
    arrived = 0;
    ++round;
    held = std::exchange(holds, false);
  }

  unsigned members = 0;
  unsigned arrived = 0;
  unsigned round = 0;
  std::uint64_t shared = 0;
  /// The votes of this round, and of the last.
  bool holds = false;
  bool held = false;
};

struct Lane {
  Place place;
  Barrier* warp = nullptr;
  Barrier* block = nullptr;
  fiber context;
  fiber scheduler;
};

thread_local Lane* lane = nullptr;
/// Whether a thread of the block waits for something outside it.
thread_local bool is_polling = false;

/// A kernel tells of its wait only once in 64 polls, or in a few microseconds of every 4 ms. On a busy
/// machine, with the core given up after each poll, the host would hear nothing. So now and then polls come
/// in a row.
void pause_after_poll() {
  using namespace std::chrono_literals;
  const auto now = std::chrono::steady_clock::now();
  thread_local auto end_of_row = now;
  thread_local unsigned pauses = 0;
  if (now > end_of_row + 60ms) end_of_row = now + (std::exchange(pauses, 0) < 64 ? 5ms : 0ms);
  if (now < end_of_row) return;
  ++pauses;
  std::this_thread::yield();
}

void give_way() {
  Lane& own = *lane;
  own.scheduler = std::move(own.scheduler).resume();
  if (fault != cudaSuccess) throw Exit{};
}

bool pass(Barrier& barrier, bool holds = false) {
  barrier.holds |= holds;
  const unsigned round = barrier.round;
  ++barrier.arrived;
  for (barrier.open_if_full(); barrier.round == round;) give_way();
  return barrier.held;
}

void run_block(const std::function<void()>& kernel, Place place) {
  const dim3 size = place.block_size;
  const unsigned count = size.x * size.y * size.z;
  std::vector<Lane> lanes(count);
  std::vector<Barrier> warps(count / warp_size + 1);
  Barrier block{count};
  for (unsigned rank = 0; Lane& own : lanes) {
    place.thread = {rank % size.x, rank / size.x % size.y, rank / size.x / size.y};
    own = {place, &warps[rank++ / warp_size], &block};
    ++own.warp->members;
    own.context =
        fiber(std::allocator_arg, boost::context::fixedsize_stack(64U << 10U), [&](fiber&& scheduler) {
          own.scheduler = std::move(scheduler);
          try {
            kernel();
          } catch (const Exit&) {  // NOLINT(bugprone-empty-catch)
          }
          for (Barrier* const barrier : {own.warp, own.block}) {
            --barrier->members;
            barrier->open_if_full();
          }
          return std::move(own.scheduler);
        });
  }
  while (block.members > 0) {
    for (Lane& own : lanes) {
      lane = &own;
      if (own.context) own.context = std::move(own.context).resume();
    }
    if (std::exchange(is_polling, false)) pause_after_poll();
  }
  lane = nullptr;
}

std::mutex kernels_mutex;
std::map<const void*, Binder>& kernels = *new std::map<const void*, Binder>;

}  // namespace

const Place* place() { return lane != nullptr ? &lane->place : nullptr; }

bool sync_block(bool holds) { return pass(*lane->block, holds); }

void trap() {
  fault = cudaErrorLaunchFailure;
  throw Exit{};
}

const void* enrol(const void* kernel, const Binder& binder) {
  const std::scoped_lock lock(kernels_mutex);
  return kernels.try_emplace(kernel, binder).first->first;
}

std::function<void()> bind_kernel(const void* kernel, dim3 grid, dim3 block, void** arguments) {
  const std::scoped_lock lock(kernels_mutex);
  return [call = kernels.at(kernel)(arguments), grid, block] {
    std::vector<std::jthread> others;
    for (unsigned index = 1; index < grid.x * grid.y; ++index)
      others.emplace_back(run_block, call, Place{{}, {index % grid.x, index / grid.x, 0}, block, grid});
    run_block(call, {{}, {}, block, grid});
  };
}

}  // namespace ferry::emulator

namespace ferry::shmem::gpu {

Word platform::nanoseconds() {
  return static_cast<Word>(std::chrono::steady_clock::now().time_since_epoch().count());
}

void platform::relax() {
  emulator::is_polling = true;
  emulator::give_way();
}

void platform::end_thread() { throw emulator::Exit{}; }

void platform::sync_warp() { emulator::pass(*emulator::lane->warp); }

bool platform::in_any_lane(bool holds) { return emulator::pass(*emulator::lane->warp, holds); }

Word platform::of_first_lane(Word value) {
  const unsigned rank = threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z);
  sync_warp();
  if (rank % warp_size == 0) emulator::lane->warp->shared = value;
  sync_warp();
  return emulator::lane->warp->shared;
}

}  // namespace ferry::shmem::gpu
