#include "api/stored_results.hpp"

#include <algorithm>
#include <cstring>
#include <deque>
#include <future>
#include <map>

#include "analysis/fleet.hpp"
#include "analysis/identity.hpp"
#include "formats/format.hpp"

namespace ferry::api {
namespace {

/// How many of a fleet's files are read at once.
constexpr std::size_t readers = 4;

std::vector<std::filesystem::path> files_in(const std::filesystem::path& folder) {
  std::vector<std::filesystem::path> files;
  std::error_code error;
  for (const auto& entry : std::filesystem::directory_iterator(folder, error)) {
    const std::string extension = to_lower(entry.path().extension().string());
    const bool is_ours =
        extension == ".json" || extension == ".log" || extension == ".dfatool" || extension == ".xz";
    if (is_ours && !entry.path().filename().string().starts_with('.')) files.push_back(entry.path());
  }
  if (error) throw UsageError("{}: {}", folder.string(), error.message());
  if (files.empty())
    throw UsageError("{}: this folder has no .json, .log, .dfatool or .xz file", folder.string());
  std::ranges::sort(files, [](const auto& a, const auto& b) { return strverscmp(a.c_str(), b.c_str()) < 0; });
  return files;
}

/// `origins` has each machine's file.
void name_machines(std::vector<Machine>& machines, const std::vector<std::filesystem::path>& origins) {
  std::map<std::string, std::size_t> hosts;
  std::map<std::string, std::size_t> file_names;
  for (std::size_t i = 0; i < machines.size(); ++i) {
    ++hosts[machines[i].host];
    ++file_names[machines[i].host + '/' + origins[i].filename().string()];
  }
  for (std::size_t i = 0; i < machines.size(); ++i) {
    std::string& host = machines[i].host;
    if (!host.empty() && hosts[host] == 1) continue;
    const bool is_clear = file_names[host + '/' + origins[i].filename().string()] == 1;
    const std::string file = (is_clear ? origins[i].filename() : origins[i]).string();
    host = fmt::format("{} ({})", host.empty() ? "log" : host, file);
  }
}

}  // namespace

std::vector<std::filesystem::path> files_at(const std::vector<std::string>& paths) {
  std::vector<std::filesystem::path> files;
  for (const std::string& path : paths) {
    std::error_code ignored;
    std::ranges::move(std::filesystem::is_directory(path, ignored) ? files_in(path)
                                                                   : std::vector<std::filesystem::path>{path},
                      std::back_inserter(files));
  }
  return files;
}

Results read_stored(const std::vector<std::filesystem::path>& files, analysis::Filter& filter,
                    Thinning thinning, Observer& observer) {
  Results all;
  std::vector<std::filesystem::path> origins;
  const bool are_many = files.size() > views::most_machines_in_detail;
  const auto drop_samples = [&](Record& record) {
    if (thinning != Thinning::nothing && (are_many || record.machine >= views::most_machines_in_detail))
      record.samples = {};
  };
  const auto policy = are_many ? std::launch::async | std::launch::deferred : std::launch::deferred;
  std::deque<std::future<Results>> ahead;
  for (std::size_t done = 0; done < files.size(); ++done) {
    observer.progress(done, files.size(), files[done].string());
    while (ahead.size() < std::min(readers, files.size() - done))
      ahead.push_back(std::async(policy, formats::read_file, files[done + ahead.size()], drop_samples));
    Results results = ahead.front().get();
    ahead.pop_front();
    if (files.size() > 1 && results.machines.empty()) results.machines.resize(1);
    const bool had_machines = !results.machines.empty();
    filter.apply(results);
    if (had_machines && results.machines.empty()) continue;
    if (thinning == Thinning::all_but_key_figures && are_many && results.is_survey())
      analysis::keep_key_figures(results);
    if (files.size() == 1) {
      all = std::move(results);
      break;
    }
    origins.insert(origins.end(), results.machines.size(), files[done]);
    analysis::append_results(all, std::move(results));
  }
  filter.check();
  if (files.size() > 1) name_machines(all.machines, origins);
  return all;
}

}  // namespace ferry::api
