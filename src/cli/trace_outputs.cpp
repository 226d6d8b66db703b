#include "cli/trace_outputs.hpp"

#include <unistd.h>

#include <csignal>
#include <iostream>

#include "core/files.hpp"
#include "formats/chrome_trace.hpp"
#include "formats/dfatool_trace.hpp"

namespace ferry::cli {
namespace {

void write_events(trace::LogReader& log, auto writer) {
  log.read(writer);
  writer.finish();
}

}  // namespace

bool try_to_write(Session& session, const std::function<void()>& write) {
  try {
    write();
    return true;
  } catch (const Error& error) {
    session.tell(error.what());
    return false;
  }
}

bool write_trace(const TraceOutputs& outputs, trace::LogReader& log, Session& session) {
  const Results& results = session.results();
  const auto write = [&](std::ostream& out, formats::Format format, const formats::TableStyle& style = {}) {
    if (format != formats::Format::dfatool) return formats::write(out, results, format, style);
    write_events(log, formats::DfatoolTraceWriter(out, log.run(), results));
  };
  bool all_written = true;
  const auto write_file = [&](const std::filesystem::path& path,
                              const std::function<void(std::ostream&)>& content) {
    all_written &= try_to_write(session, [&] { replace_file(path, content); });
  };

  std::signal(SIGPIPE,
              SIG_IGN);  // A closed pipe must not cost the program's status, or leave the log behind.
  for (const auto& path : session.files())
    write_file(path, [&](std::ostream& out) { write(out, formats::format_of(path)); });
  if (outputs.chrome)
    write_file(*outputs.chrome,
               [&](std::ostream& out) { write_events(log, formats::ChromeTraceWriter(out)); });
  if (outputs.log) {
    write_file(*outputs.log, [&](std::ostream& out) { write(out, session.format()); });
  } else {
    write(std::clog, session.format(), Session::style_for(STDERR_FILENO));
    std::clog.flush();
  }
  return all_written;
}

}  // namespace ferry::cli
