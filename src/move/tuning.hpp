// The mover's thresholds: defaults, then those of the machine's profile, then those in FERRY_MOVE.
#pragma once

#include <algorithm>
#include <array>
#include <string>
#include <string_view>

#include "move/sizes.hpp"

namespace ferry::mover {

/// As a threshold, this means never.
inline constexpr std::size_t endless_size = std::size_t{1} << 50U;

enum CuFileUse : std::size_t { never, where_faster, always };

/// docs/move.md says what each means. Sizes are in bytes, and rates in MB/s.
struct Tuning {
  std::size_t threads = 12;
  std::size_t staging = 48 * mebibyte;
  std::size_t upload_from = 2 * mebibyte;
  std::size_t download_from = 2 * mebibyte;
  std::size_t upload_piece = 512 * kibibyte;
  std::size_t download_piece = 2 * mebibyte;
  std::size_t batch = 8 * mebibyte;
  std::size_t streaming_from = 8 * mebibyte;
  std::size_t cached_from = endless_size;
  std::size_t spin_us = 200;
  std::size_t rest = 40;
  std::size_t engine_from = 512 * kibibyte;
  std::size_t kernel_blocks = 32;
  std::size_t cufile = CuFileUse::never;
  std::size_t boost_after = 64 * mebibyte;
  /// Of the driver's own copies of pageable memory; zero if unknown.
  std::size_t driver_upload_rate = 0;
  std::size_t driver_download_rate = 0;

  /// On a machine with enough cores.
  std::size_t threads_for(std::size_t size) const {
    constexpr std::size_t bytes_a_thread = 384 * kibibyte;
    return std::min(std::max<std::size_t>(size / bytes_a_thread, 2), threads);
  }
  std::size_t staging_from(Direction direction) const {
    return direction == Direction::to_gpu ? upload_from : download_from;
  }
  std::size_t driver_rate(Direction direction) const {
    return direction == Direction::to_gpu ? driver_upload_rate : driver_download_rate;
  }
};

struct Setting {
  std::string_view name;
  std::size_t Tuning::* value;
  std::size_t least;
  std::size_t most;
};

inline constexpr std::size_t most_threads = 64;
inline constexpr std::size_t smallest_piece = 4 * kibibyte;

inline constexpr auto settings = std::to_array<Setting>({
    {"threads", &Tuning::threads, 1, most_threads},
    {"staging", &Tuning::staging, 16 * smallest_piece, 1024 * mebibyte},
    {"upload_from", &Tuning::upload_from, 1, endless_size},
    {"download_from", &Tuning::download_from, 1, endless_size},
    {"upload_piece", &Tuning::upload_piece, smallest_piece, 64 * mebibyte},
    {"download_piece", &Tuning::download_piece, smallest_piece, 64 * mebibyte},
    {"batch", &Tuning::batch, smallest_piece, 1024 * mebibyte},
    {"streaming_from", &Tuning::streaming_from, 0, endless_size},
    {"cached_from", &Tuning::cached_from, 0, endless_size},
    {"spin_us", &Tuning::spin_us, 0, 1'000'000},
    {"rest", &Tuning::rest, 0, 1000},
    {"engine_from", &Tuning::engine_from, 1, endless_size},
    {"kernel_blocks", &Tuning::kernel_blocks, 1, 1024},
    {"cufile", &Tuning::cufile, CuFileUse::never, CuFileUse::always},
    {"boost_after", &Tuning::boost_after, 0, endless_size},
    {"driver_upload_rate", &Tuning::driver_upload_rate, 0, 10'000'000},
    {"driver_download_rate", &Tuning::driver_download_rate, 0, 10'000'000},
});

/// The settings that differ from the defaults, as they are read: `threads=8 upload_from=524288`.
inline std::string text_of(const Tuning& tuning) {
  std::string text;
  for (const Setting& setting : settings) {
    if (tuning.*setting.value == Tuning().*setting.value) continue;
    text +=
        (text.empty() ? "" : " ") + std::string(setting.name) + '=' + std::to_string(tuning.*setting.value);
  }
  return text;
}

/// The survey leaves this file beside the profile, which the mover has neither the time nor a parser for.
inline constexpr const char* tuning_file = "mover.txt";

/// Read at the first call. Throws `Failure` at each call if FERRY_MOVE has a mistake.
const Tuning& tuning();

}  // namespace ferry::mover
