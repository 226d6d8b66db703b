// Running Ferry's programs as a user would, in a folder of the test's own.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace ferry::test {

struct Outcome {
  /// The exit status, or 128 plus the number of the signal.
  int status = 0;
  std::string out;
  std::string err;
};

/// A program that Ferry's compilers build cannot then load its libraries: the sanitizer's runtime must come
/// first.
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
inline constexpr bool is_sanitized = true;
#else
inline constexpr bool is_sanitized = false;
#endif

/// The root of the build tree (with `bin`, `lib` and `libexec`) that this test program lies in.
std::filesystem::path build_root();

/// A temporary folder, removed at the end. Tests themselves start in the root of the source tree.
class Sandbox {
 public:
  Sandbox();
  Sandbox(const Sandbox&) = delete;
  Sandbox& operator=(const Sandbox&) = delete;
  ~Sandbox();

  std::filesystem::path path(std::string_view name = {}) const { return root_ / name; }
  void write(std::string_view name, std::string_view content) const;
  std::string read(std::string_view name) const;

  /// Runs a bash script in the folder, with `ferry` on the PATH, the folder as HOME, and the source tree's
  /// root in SOURCE.
  Outcome run(std::string_view script) const;

 private:
  std::filesystem::path root_;
};

}  // namespace ferry::test
