#include "move/tuning.hpp"

#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <utility>

#include "move/small_files.hpp"
#include "move/types.hpp"

namespace ferry::mover {
namespace {

/// A whole number, with K, M or G for powers of 1024.
std::optional<std::size_t> to_amount(std::string_view text) {
  const std::size_t place =
      text.empty() ? std::string_view::npos : std::string_view("KkMmGg").find(text.back());
  if (place == std::string_view::npos) return to_number(text);
  const auto count = to_number(text.substr(0, text.size() - 1));
  if (!count || *count > UINT32_MAX) return std::nullopt;
  return *count << (10 * ((place / 2) + 1));
}

void apply_setting(std::string_view word, Tuning& tuning) {
  const auto refuse = [&](const std::string& why) {
    throw Failure(FERRY_MOVE_INVALID, "FERRY_MOVE: '" + std::string(word) + "' " + why);
  };
  const std::string_view name = word.substr(0, word.find('='));
  const auto* const setting = std::ranges::find(settings, name, &Setting::name);
  if (setting == settings.end()) {
    std::string names;
    for (const Setting& each : settings) names += ' ' + std::string(each.name);
    refuse("is no setting; these are:" + names);
  }
  const auto amount = to_amount(word.substr(std::min(name.size() + 1, word.size())));
  if (!amount || *amount < setting->least || *amount > setting->most) {
    refuse("needs '=' and a whole number from " + std::to_string(setting->least) + " to " +
           std::to_string(setting->most));
  }
  tuning.*setting->value = *amount;
}

std::string_view variable(const char* name) {
  const char* const value = secure_getenv(name);
  return value != nullptr ? value : "";
}

std::string stored_settings() {
  const std::string_view state = variable("XDG_STATE_HOME");
  const std::string folder =
      state.starts_with('/') ? std::string(state) : std::string(variable("HOME")) + "/.local/state";
  return read_small_file(folder + "/ferry/" + tuning_file);
}

Tuning read_tuning() {
  constexpr std::string_view separators = " ,\t\r\n";
  Tuning tuning;
  // Without its kernel module, cuFile stages through the host as the mover does, and is slow to start.
  if (access("/proc/driver/nvidia-fs", F_OK) == 0) tuning.cufile = CuFileUse::where_faster;
  if (std::cmp_greater_equal(sysconf(_SC_LEVEL3_CACHE_SIZE), 2 * tuning.staging))
    tuning.cached_from = 256 * mebibyte;
  const std::string stored = stored_settings();
  for (const std::string_view word : words_of(stored, separators)) {
    try {
      apply_setting(word, tuning);
    } catch (const Failure&) {
      continue;  // Another release wrote it, which is no reason for a program to fail.
    }
  }
  for (const std::string_view word : words_of(variable("FERRY_MOVE"), separators))
    apply_setting(word, tuning);
  return tuning;
}

}  // namespace

const Tuning& tuning() {
  static const Tuning read = read_tuning();
  return read;
}

}  // namespace ferry::mover
