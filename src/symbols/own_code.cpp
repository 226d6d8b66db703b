#include "symbols/own_code.hpp"

#include <algorithm>
#include <array>
#include <ranges>

namespace ferry {
namespace {

using namespace std::string_view_literals;

constexpr std::array library_roots{
    "/usr/include/"sv,   "/usr/lib"sv,           "/lib/"sv,       "/lib64/"sv, "/usr/local/include/"sv,
    "/usr/local/cuda"sv, "/usr/local/nvidia/"sv, "/opt/nvidia/"sv};
constexpr std::array library_parts{
    // Python's packages, and the code that torch.compile and Triton write.
    "/site-packages/"sv, "/dist-packages/"sv, "/lib/python3"sv, "/lib64/python3"sv, "/torchinductor_"sv,
    "/.triton/"sv,
    // Headers, wherever their toolkit lies, and the code that nvcc writes.
    "/include/c++/"sv, "/include/cccl/"sv, "/include/crt/"sv, "/include/cuda/"sv, "/include/cuda_"sv,
    "/include/thrust/"sv, "/include/cub/"sv, "/thrust/thrust/"sv, "/cub/cub/"sv, "/tmpxft_"sv, ".cudafe1."sv,
    // UPMEM's headers, and Ferry's.
    "/include/dpu/dpu"sv, "/ferry/dpu/host/"sv, "/include/ferry/shmem/"sv, "/include/ferry_shmem/"sv,
    // Shared libraries.
    "/libcudart."sv, "/libcublas"sv, "/libcudnn"sv, "/libcufft"sv, "/libcurand"sv, "/libcusolver"sv,
    "/libcusparse"sv, "/libnccl"sv, "/libnvshmem"sv, "/libmpi."sv, "/libstdc++."sv, "/libtorch"sv,
    "/libc10"sv, "/libpython3"sv};

/// Library code in the user's module. It may have no lines, or wrong ones: nvcc gives some the user's file.
constexpr std::array library_namespaces{"std::"sv, "__gnu_cxx::"sv, "thrust::"sv,
                                        "cub::"sv, "cuda::"sv,      "__wrapper__device_stub_"sv};
constexpr std::array static_libraries{"cublas"sv, "cufft"sv, "nccl"sv};
/// What stands between a traced call and the agent.
constexpr std::array tracing_modules{"/libferry_"sv, "/libcupti."sv, "/libcuda."sv};
constexpr std::string_view launch_stub = "__device_stub_";

bool contains(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

bool starts_with_any(std::string_view text, const auto& starts) {
  return std::ranges::any_of(starts, [&](std::string_view start) { return text.starts_with(start); });
}

bool contains_any(std::string_view text, const auto& parts) {
  return std::ranges::any_of(parts, [&](std::string_view part) { return contains(text, part); });
}

/// nvcc links CUDA's runtime into the program, without lines.
bool is_cuda_runtime(const Frame& frame) {
  const std::string_view name = frame.function;
  const bool is_api = name.size() > 4 && name.starts_with("cuda") && name[4] >= 'A' && name[4] <= 'Z';
  return frame.file.empty() && (is_api || starts_with_any(name, std::array{"__cuda"sv, "libcudart_"sv}));
}

/// For each kernel, nvcc writes a host function of the same name and line, which calls a stub. The stub's
/// name holds the kernel's mangled one.
bool is_kernel_of(const Frame& frame, std::string_view stub) {
  std::string_view name = frame.function;
  name = name.substr(0, name.find('<'));
  name.remove_prefix(name.rfind(':') + 1);
  return !name.empty() && contains(stub, std::to_string(name.size()).append(name));
}

/// torch.compile names each file that it writes `c` and 51 characters of a hash, wherever its cache lies.
bool is_compiled_by_torch(std::string_view path) {
  const std::string_view name = path.substr(path.rfind('/') + 1);
  return name.starts_with('c') && name.find_first_not_of("abcdefghijklmnopqrstuvwxyz234567") == 52;
}

}  // namespace

bool CodeOwners::is_library(std::string_view path) const {
  if (contains_any(path, own)) return false;
  return contains_any(path, library) || starts_with_any(path, library_roots) ||
         contains_any(path, library_parts);
}

bool CodeOwners::is_library(const Frame& frame) const {
  if (contains_any(frame.file, own)) return false;
  const std::string& module = frame.address.module;
  if (module.empty() || is_tracing(frame) || is_library(module)) return true;
  if (starts_with_any(frame.function, library_namespaces)) return true;
  return frame.file.empty() ? starts_with_any(frame.function, static_libraries) : is_library(frame.file);
}

PythonFile CodeOwners::python_file(std::string_view path) const {
  if (path == "<string>" || path.starts_with("<stdin") || path.starts_with("<python-input"))
    return PythonFile::unnamed;
  // Other code without a file is made by a library, and `__init__` is a frame of the interpreter's.
  // A sample has no path for code that was freed as it was read.
  const bool is_generated =
      path.empty() || path.starts_with('<') || path == "__init__" || is_compiled_by_torch(path);
  return is_generated || is_library(path) ? PythonFile::library : PythonFile::own;
}

bool is_tracing(const Frame& frame) { return contains_any(frame.address.module, tracing_modules); }

const Frame& own_frame(std::span<const Frame> frames, const CodeOwners& owners, bool is_runtime_call) {
  // The runtime's inner functions have no names, so all up to its outermost named one is skipped.
  auto first = std::ranges::find_if(frames | std::views::reverse, is_cuda_runtime).base();
  if (first == frames.begin()) {
    first = std::ranges::find_if_not(frames, is_tracing);
    // In a stripped program even that one has none.
    if (is_runtime_call && first != frames.end() && first->function.empty()) ++first;
  }
  std::string_view stub;
  for (const Frame& frame : std::span(first, frames.end())) {
    if (frame.function.starts_with(launch_stub)) {
      stub = frame.function;
    } else if (!owners.is_library(frame) && !is_kernel_of(frame, stub)) {
      return frame;
    }
  }
  return first != frames.end() ? *first : frames.back();
}

}  // namespace ferry
