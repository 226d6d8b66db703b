// Timing several ways to do the same work, in turn.
#pragma once

#include <sys/mman.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <ctime>
#include <functional>
#include <numeric>
#include <string>
#include <vector>

namespace speed {

inline constexpr std::size_t kibibyte = 1024;
inline constexpr std::size_t mebibyte = 1024 * kibibyte;
inline constexpr std::size_t gibibyte = 1024 * mebibyte;

inline void require(bool holds, const char* what) {
  if (holds) return;
  std::fprintf(stderr, "move_speed: %s failed\n", what);
  std::_Exit(1);
}

inline double seconds_on(clockid_t clock = CLOCK_MONOTONIC) {
  timespec now{};
  clock_gettime(clock, &now);
  return static_cast<double>(now.tv_sec) + (1e-9 * static_cast<double>(now.tv_nsec));
}

inline std::string size_text(std::size_t size) {
  if (size >= mebibyte) return std::to_string(size / mebibyte) + "M";
  return size >= kibibyte ? std::to_string(size / kibibyte) + "K" : std::to_string(size);
}

/// Untouched, as a large `malloc` gives them.
inline char* map_pages(std::size_t size) {
  void* const pages = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  require(pages != MAP_FAILED, "mmap");
  return static_cast<char*>(pages);
}

/// No two words are alike.
inline char* fill(char* bytes, std::size_t size, std::size_t seed = 1) {
  for (std::size_t at = 0; at < size; at += sizeof at) {
    const std::size_t word = (at + seed) * 0x9e3779b97f4a7c15;
    std::memcpy(bytes + at, &word, sizeof word);
  }
  return bytes;
}

struct Way {
  std::string name;
  std::function<void()> run;
  /// A yardstick, such as one pinned copy, is no peer.
  bool is_peer = true;
  std::vector<double> times;
  double cpu_time = 0;

  double median() const { return times[times.size() / 2]; }
  double total() const { return std::accumulate(times.begin(), times.end(), 0.0); }
};

/// The first way is Ferry's. Prints each one's median GB/s and Ferry's ratio to it, then Ferry's ratio to the
/// best peer by the means, which show rare stalls, and the cores that Ferry kept busy. Returns the lower
/// ratio to the best peer.
inline double compare(
    const std::string& work, std::size_t size, std::vector<Way> ways,
    const std::function<void()>& before_each = [] {}) {
  const double start = seconds_on();
  for (std::size_t round = 0; round < 6 || (round < 2000 && seconds_on() - start < 0.08); ++round) {
    for (std::size_t turn = 0; turn < ways.size(); ++turn) {
      Way& way = ways[(round + turn) % ways.size()];
      before_each();
      const double cpu_before = seconds_on(CLOCK_PROCESS_CPUTIME_ID);
      const double before = seconds_on();
      way.run();
      if (round == 0) continue;
      way.times.push_back(seconds_on() - before);
      way.cpu_time += seconds_on(CLOCK_PROCESS_CPUTIME_ID) - cpu_before;
    }
  }
  std::printf("%-32s", work.c_str());
  double by_median = 1e9;
  double by_mean = 1e9;
  const Way& own = ways.front();
  for (Way& way : ways) {
    std::ranges::sort(way.times);
    std::printf(" %s %.3g", way.name.c_str(), static_cast<double>(size) / way.median() / 1e9);
    if (&way == &own) continue;
    std::printf(" (%.2fx)", way.median() / own.median());
    if (!way.is_peer) continue;
    by_median = std::min(by_median, way.median() / own.median());
    by_mean = std::min(by_mean, way.total() / own.total());
  }
  std::printf("; means %.2fx; %.1f cores\n", by_mean, own.cpu_time / own.total());
  std::fflush(stdout);
  return std::min(by_median, by_mean);
}

/// The mover's work on the host alone, which needs no GPU.
void compare_on_host(const std::string& folder);

}  // namespace speed
