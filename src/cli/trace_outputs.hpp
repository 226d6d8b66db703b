// Writing a trace. Standard output is the program's, and two of the formats hold each call, not the records.
#pragma once

#include "cli/session.hpp"
#include "trace/log_reader.hpp"

namespace ferry::cli {

struct TraceOutputs {
  /// In place of standard error.
  std::optional<std::filesystem::path> log;
  std::optional<std::filesystem::path> chrome;
};

/// Tells the user if `write` fails, and returns whether it worked.
bool try_to_write(Session& session, const std::function<void()>& write);

/// Writes these and the session's files. Tells the user of each that fails, and returns whether none did.
bool write_trace(const TraceOutputs& outputs, trace::LogReader& log, Session& session);

}  // namespace ferry::cli
