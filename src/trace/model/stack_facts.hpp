// What a stack tells beyond its site: the framework, the library's line, and whether it loads data.
#pragma once

#include <optional>
#include <string_view>

#include "trace/model/stack.hpp"

namespace ferry::trace {

enum class Framework { cuda, pytorch, jax, cupy, numba };

/// Nothing where the stack, which may be null, or a kernel's name does not tell.
std::optional<Framework> framework_of(const Stack* stack);
std::optional<Framework> framework_of_frame(const StackFrame& frame);
std::optional<Framework> framework_of_kernel(std::string_view name);

/// The line in a library that the user's line leads to, or null. A library that uses the framework, and so
/// has the setting to change, counts before the framework itself.
const Site* library_line(const Stack& stack);

/// Whether that line of a Python stack is not the framework's own.
bool is_inside_library(const Stack& stack);

/// A Python stack without what goes on inside the framework, or Triton, but with the function that was
/// called.
std::vector<const StackFrame*> way_into_framework(const Stack& stack);

/// The framework's own name for what a native stack does, such as `nonzero`; empty if it has none.
std::string operation_of(const Stack* native);

/// Whether a Python stack is inside the iteration of a data loader.
bool is_in_loader(const Stack* stack);

/// Whether the program, and not PyTorch itself, calls PyTorch's `empty_cache`.
bool empties_cache(const Stack& stack);

/// Whether the instruction of a sample belongs to the Python interpreter.
bool is_in_interpreter(const Stack* native);

/// `a.py:3 in f` for each frame, innermost first, with ` < ` between them.
std::string stack_text(const Stack& stack);

}  // namespace ferry::trace
