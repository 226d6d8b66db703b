#include "boost/agent/serving.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>

#include "move/copies.hpp"

namespace ferry::boost {
namespace {

using mover::Clock;
using mover::Direction;
using mover::Duration;

/// Null without `ferry boost`. A process that has outlived it may find another's file under the path.
Tally* map_tally() {
  const char* const path = secure_getenv(tally_variable);
  std::array<char, 64> target{};
  if (path == nullptr || readlink(path, target.data(), target.size() - 1) < 0 ||
      !std::string_view(target.data()).starts_with(std::string("/memfd:") + tally_name)) {
    return nullptr;
  }
  const int file = open(path, O_RDWR | O_CLOEXEC);
  if (file < 0) return nullptr;
  void* const mapped = mmap(nullptr, sizeof(Tally), PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
  close(file);
  return mapped != MAP_FAILED ? static_cast<Tally*>(mapped) : nullptr;
}

/// No size is enough if the settings have a mistake.
std::size_t find_least_size() {
  try {
    return std::min(mover::tuning().upload_from, mover::tuning().download_from);
  } catch (const std::exception& mistake) {
    if (!tally().has_problem.exchange(true))
      std::string_view(mistake.what()).copy(tally().problem.data(), tally().problem.size() - 1);
    return SIZE_MAX;
  }
}

/// While one lives, the runtime is not yet taking the context down under the mover. Its handler for the exit
/// was registered before this one, and so runs after it.
class ExitGuard {
 public:
  ExitGuard() {
    [[maybe_unused]] static const int registered = (process = getpid(), std::atexit(await_copies));
    ++copies;
  }
  ExitGuard(const ExitGuard&) = delete;
  ExitGuard& operator=(const ExitGuard&) = delete;
  ~ExitGuard() { --copies; }

  static inline std::atomic<bool> is_exiting = false;

 private:
  static void await_copies() {
    is_exiting = true;
    const Clock::time_point start = Clock::now();
    // A stream may be held up for good.
    while (copies > 0 && getpid() == process && Clock::now() - start < std::chrono::seconds(1))
      mover::pause_after(Clock::now() - start);
  }

  static inline std::atomic<int> copies = 0;
  static inline pid_t process = 0;
};

/// The driver does the same work on one thread, page faults included. That is quicker than the sum of several
/// threads' times, as those slow each other. It gains more on a small copy, whose data a cache may hold.
Duration estimate_driver(const mover::Report& report, Direction direction, std::size_t size) {
  const Duration::rep threads_that_halve = size < 16 * mover::mebibyte ? 6 : 20;
  const Duration on_one_thread = report.host_time * threads_that_halve /
                                 (threads_that_halve + static_cast<Duration::rep>(report.threads) - 1);
  const std::size_t rate = mover::tuning().driver_rate(direction);
  return std::max<Duration>(on_one_thread, mover::microseconds(rate > 0 ? size / rate : 0));
}

void count(const mover::Report& report, Direction direction, std::size_t size) {
  ++tally().copies;
  (direction == Direction::to_gpu ? tally().bytes_to_gpu : tally().bytes_to_host) += size;
  tally().time += (report.time + report.setup_time).count();
  tally().time_by_driver += estimate_driver(report, direction, size).count();
}

bool serve_large(const mover::Rows& rows, std::optional<Direction> stated, mover::Stream stream) {
  static std::atomic<std::size_t> bytes_seen = 0;
  const auto direction = mover::is_well_formed(rows) ? mover::direction_to_stage(rows, stream) : std::nullopt;
  if (!direction || *direction != stated.value_or(*direction) ||
      rows.size() < mover::tuning().staging_from(*direction)) {
    return false;
  }
  // Starting the mover takes milliseconds, which a program with a few such copies would not get back.
  if (bytes_seen.fetch_add(rows.size()) + rows.size() >= mover::tuning().boost_after) {
    const ExitGuard guard;
    if (const auto report =
            ExitGuard::is_exiting ? std::nullopt : stage_if_faster(rows, *direction, stream)) {
      count(*report, *direction, rows.size());
      return true;
    }
  }
  ++tally().copies_left;
  return false;
}

/// The mover's own calls of the driver come by here too.
constinit thread_local bool is_serving = false;

}  // namespace

Tally& tally() {
  static Tally own{};
  static Tally* const shared = map_tally();
  return shared != nullptr ? *shared : own;
}

bool serve(const mover::Rows& rows, std::optional<Direction> stated, mover::Stream stream) noexcept {
  const int error_before = errno;
  static const std::size_t least_size = find_least_size();
  bool is_served = false;
  if (rows.size() >= least_size && !is_serving) {
    is_serving = true;
    try {
      is_served = serve_large(rows, stated, stream);
    } catch (const std::exception&) {
      ++tally().copies_left;
    }
    is_serving = false;
  }
  errno = error_before;
  return is_served;
}

}  // namespace ferry::boost
