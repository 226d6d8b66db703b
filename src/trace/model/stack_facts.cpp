#include "trace/model/stack_facts.hpp"

#include <algorithm>
#include <array>
#include <ranges>

namespace ferry::trace {
namespace {

using namespace std::string_view_literals;

constexpr auto framework_packages = std::to_array<std::pair<std::string_view, Framework>>({
    {"torch", Framework::pytorch},
    {"jax", Framework::jax},
    {"jaxlib", Framework::jax},
    {"jax_plugins", Framework::jax},
    {"cupy", Framework::cupy},
    {"cupyx", Framework::cupy},
    {"cupy_backends", Framework::cupy},
    {"numba", Framework::numba},
    {"numba_cuda", Framework::numba},
});
constexpr auto framework_kernels = std::to_array<std::pair<std::string_view, Framework>>({
    {"at::native::", Framework::pytorch},
    {"cupy_", Framework::cupy},
    {"cudapy::", Framework::numba},
    {"_fusion", Framework::jax},
});
constexpr std::array loader_folders{"torch/utils/data"sv, "torchdata"sv, "tensorflow/python/data"sv,
                                    "grain"sv, "webdataset"sv};
constexpr std::size_t most_shown_frames = 64;

bool lies_in(std::string_view path, std::string_view folder) {
  for (std::size_t at = path.find(folder); at != std::string_view::npos; at = path.find(folder, at + 1)) {
    if ((at == 0 || path[at - 1] == '/') && path.substr(at + folder.size()).starts_with('/')) return true;
  }
  return false;
}

/// The environment's own folder may have a package's name too.
bool is_in_package(std::string_view path, std::string_view package) {
  const std::size_t packages = path.rfind("-packages/");
  if (packages == std::string_view::npos)
    return !lies_in(path, "lib") && !lies_in(path, "bin") && lies_in(path, package);
  const std::string_view inside = path.substr(path.find('/', packages) + 1);
  return inside.starts_with(package) && inside.substr(package.size()).starts_with('/');
}

bool is_python_itself(const StackFrame& frame) {
  const bool is_package = lies_in(frame.file, "site-packages") || lies_in(frame.file, "dist-packages");
  const bool is_installed = frame.file.starts_with('/');
  return frame.file.starts_with('<') ||
         (is_installed ? !is_package && frame.file.find("/python3") != std::string::npos
                       : frame.file.find('/') == std::string::npos);
}

}  // namespace

std::optional<Framework> framework_of_frame(const StackFrame& frame) {
  if (frame.is_own) return std::nullopt;
  for (const auto& [package, framework] : framework_packages) {
    if (is_in_package(frame.file, package)) return framework;
  }
  return std::nullopt;
}

std::optional<Framework> framework_of(const Stack* stack) {
  if (stack == nullptr) return std::nullopt;
  for (const StackFrame* frame : stack->frames) {
    if (const auto framework = framework_of_frame(*frame)) return framework;
  }
  return std::nullopt;
}

std::optional<Framework> framework_of_kernel(std::string_view name) {
  for (const auto& [part, framework] : framework_kernels) {
    if (name.find(part) != std::string_view::npos) return framework;
  }
  return std::nullopt;
}

const Site* library_line(const Stack& stack) {
  const auto own = std::ranges::find(stack.frames, stack.site, &StackFrame::site);
  if (own == stack.frames.begin() || own == stack.frames.end()) return nullptr;
  if (!stack.is_python) {
    // The user's code calls the runtime or a kernel's stub, unless a library stands between.
    const auto is_cuda = [](const StackFrame* frame) {
      const std::string& name = frame->site->function;
      return name.empty() || name.starts_with("cuda") || name.starts_with("__");
    };
    const bool is_stub = own - stack.frames.begin() > 1 && own[-2]->site->function.starts_with("__");
    return is_cuda(own[-1]) || is_stub ? nullptr : own[-1]->site;
  }
  const auto uses_framework = std::find_if(stack.frames.begin(), own, [](const StackFrame* frame) {
    return !framework_of_frame(*frame) && !is_python_itself(*frame);
  });
  const auto is_library = [](const StackFrame* frame) { return !is_python_itself(*frame); };
  const auto found =
      uses_framework != own ? uses_framework : std::find_if(stack.frames.begin(), own, is_library);
  return found != own ? (*found)->site : nullptr;
}

bool is_inside_library(const Stack& stack) {
  const Site* line = stack.is_python ? library_line(stack) : nullptr;
  return line != nullptr && !framework_of_frame(**std::ranges::find(stack.frames, line, &StackFrame::site));
}

std::vector<const StackFrame*> way_into_framework(const Stack& stack) {
  const auto caller = std::ranges::find_if(stack.frames, [&](const StackFrame* frame) {
    return !stack.is_python || frame->is_own ||
           (!framework_of_frame(*frame) && !is_python_itself(*frame) &&
            !is_in_package(frame->file, "triton"));
  });
  if (caller == stack.frames.begin() || caller == stack.frames.end()) return stack.frames;
  return {caller - 1, stack.frames.end()};
}

std::string operation_of(const Stack* native) {
  if (native == nullptr) return {};
  for (const StackFrame* frame : native->frames | std::views::reverse) {
    std::string_view name = frame->site->function;
    for (const std::string_view prefix : {"at::_ops::"sv, "aten::"sv}) {
      if (!name.starts_with(prefix)) continue;
      name.remove_prefix(prefix.size());
      return std::string(name.substr(0, name.find(':')));
    }
  }
  return {};
}

bool is_in_loader(const Stack* stack) {
  return stack != nullptr && std::ranges::any_of(stack->frames, [](const StackFrame* frame) {
           return std::ranges::any_of(loader_folders,
                                      [&](auto folder) { return is_in_package(frame->file, folder); });
         });
}

bool empties_cache(const Stack& stack) {
  const std::vector<const StackFrame*> way = way_into_framework(stack);
  return !way.empty() && way.front()->site->function == "empty_cache" &&
         framework_of_frame(*way.front()) == Framework::pytorch;
}

bool is_in_interpreter(const Stack* native) {
  if (native == nullptr || native->frames.empty()) return false;
  const std::string_view module = native->frames.back()->file;
  const std::string_view name = module.substr(module.rfind('/') + 1);
  return name.starts_with("python3") || name.starts_with("libpython3");
}

std::string stack_text(const Stack& stack) {
  std::string text;
  for (const StackFrame* frame : stack.frames | std::views::take(most_shown_frames)) {
    const Site& site = *frame->site;
    text += (text.empty() ? "" : " < ") + site.place;
    if (!site.function.empty() && !site.place.starts_with(site.function)) text += " in " + site.function;
  }
  return text;
}

}  // namespace ferry::trace
