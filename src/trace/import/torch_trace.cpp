#include "trace/import/torch_trace.hpp"

#include "base/text.hpp"
#include "formats/input.hpp"
#include "trace/import/torch_names.hpp"
#include "trace/import/unlaunched_work.hpp"

namespace ferry::trace {
namespace {

using namespace std::chrono_literals;

/// A longer gap gets samples, at least this far apart.
constexpr Nanoseconds sample_distance = 100us;
constexpr std::int64_t most_samples_in_a_gap = 32;
/// What the profiler takes to record one of Python's calls and one operator, as a share of a traced launch.
constexpr double launches_per_function = 0.05;
constexpr double launches_per_operation = 0.1;

/// Makes one file's events.
class RankReader {
 public:
  RankReader(TorchFile& file, Catalogue& catalogue, ScopeTree& tree, TorchTrace::Rank& rank)
      : file_(file), catalogue_(catalogue), tree_(tree), rank_(rank) {}

  void read() {
    std::ranges::stable_sort(file_.calls, {}, [](const TorchFile::Call& call) {
      return std::pair(call.time.start, -call.time.end);
    });
    std::ranges::stable_sort(file_.work, {}, &TorchFile::DeviceWork::correlation);
    for (const TorchFile::DeviceWork& piece : file_.work) rank_.work.push_back(work_of(piece));
    for (const auto& [correlation, wait] : file_.waits) {
      if (wait.event_record > 0 && wait.event_stream)
        recorded_on_[wait.event_record] = {wait.device, wait.event_stream};
    }
    usual_launch_ = usual_launch();
    const std::vector<UnlaunchedWork> unlaunched = find_unlaunched_work(file_);
    auto next = unlaunched.begin();
    for (const TorchFile::Call& call : file_.calls) {
      for (; next != unlaunched.end() && next->queued <= call.time.start; ++next) add(*next, call.time.start);
      add(call);
    }
    for (; next != unlaunched.end(); ++next) add(*next, Nanoseconds::max());
  }

 private:
  struct Thread {
    ScopeWalk walk;
    Nanoseconds last_end = Nanoseconds::min();
    std::size_t last_event = 0;
  };

  Work work_of(const TorchFile::DeviceWork& piece) {
    Work work{piece.kind, piece.time,      piece.bytes,      {}, piece.device, piece.stream,
              {},         piece.is_narrow, kept(piece.group)};
    const bool is_rocms_copy = piece.name->starts_with("Copy") &&
                               piece.name->find("To") != std::string::npos && piece.name->size() < 20;
    if (piece.kind == CallKind::copy || is_rocms_copy) {
      work.kind = CallKind::copy;
      work.route = route_of_copy(*piece.name, piece.device);
    } else if (piece.kind == CallKind::memset) {
      work.route.destination = {MemoryKind::device, piece.device};
    } else {
      work.name = kept(piece.name);
      if (work.name.starts_with("nccl") || work.name.starts_with("rccl")) work.kind = CallKind::communication;
    }
    return work;
  }

  std::string_view kept(TorchFile::Name name) {
    const std::string*& text = kept_[name];
    if (text == nullptr) text = catalogue_.text(kernel_name(*name));
    return *text;
  }

  Nanoseconds usual_launch() const {
    std::vector<Nanoseconds> times;
    for (const TorchFile::Call& call : file_.calls) {
      if (call.name->ends_with("LaunchKernel")) times.push_back(call.time.length());
    }
    if (times.empty()) return {};
    const auto middle = times.begin() + (std::ssize(times) / 2);
    std::ranges::nth_element(times, middle);
    return std::min<Nanoseconds>(*middle, 20us);
  }

  Thread& thread_of(int id) {
    auto found = threads_.find(id);
    if (found == threads_.end())
      found = threads_.emplace(id, Thread{ScopeWalk(tree_, std::move(file_.scopes[id]))}).first;
    return found->second;
  }

  const CallType* type_of(TorchFile::Name name, CallKind kind) {
    const CallType*& type = types_[{name, kind}];
    if (type == nullptr) type = catalogue_.type({*name, std::string(call_kind_names.of(kind)), ""});
    return type;
  }

  std::span<const Work> work_of(std::int64_t correlation) const {
    const auto found =
        std::ranges::equal_range(file_.work, correlation, {}, &TorchFile::DeviceWork::correlation);
    return correlation > 0
               ? std::span(rank_.work)
                     .subspan(static_cast<std::size_t>(found.begin() - file_.work.begin()), found.size())
               : std::span<const Work>();
  }

  std::span<const HostSample> sample(Thread& thread, Interval gap) {
    const std::int64_t count = std::min(gap.length() / sample_distance, most_samples_in_a_gap);
    if (count <= 0) return {};
    std::vector<HostSample>& samples = rank_.samples.emplace_back();
    for (std::int64_t i = 0; i < count; ++i) {
      const Nanoseconds time = gap.start + (gap.length() / (2 * count) * ((2 * i) + 1));
      const ScopeTree::Position& position = thread.walk.at(time);
      samples.push_back({time, position.frames.empty() ? nullptr : position.stack, position.native_stack,
                         position.is_asleep});
    }
    return samples;
  }

  /// The backward pass's thread has no Python of its own, and works for the line that waits for it.
  void borrow_site(Event& event, const Thread& own) {
    for (auto& [id, other] : threads_) {
      if (&other == &own || other.last_end > event.time.start) continue;
      const Stack* stack = rank_.events[other.last_event].stack;
      if (!std::ranges::any_of(stack->frames, &StackFrame::is_own) || stack == tree_.root()->stack) continue;
      const Stack*& joined = joined_[{event.stack, stack->site}];
      if (joined == nullptr) joined = catalogue_.stack({stack->site, event.stack->frames, true});
      event.stack = joined;
      return;
    }
  }

  void name_streams(const TorchFile::Call& call, Event& event) const {
    if (const auto record = recorded_on_.find(call.correlation); record != recorded_on_.end()) {
      event.stream = record->second;
      event.address = static_cast<std::uint64_t>(call.correlation);
    } else if (const auto wait = file_.waits.find(call.correlation); wait != file_.waits.end()) {
      event.address = static_cast<std::uint64_t>(std::max<std::int64_t>(wait->second.event_record, 0));
      if (event.kind() == CallKind::event_wait || call.name->find("Event") == std::string::npos)
        event.stream = {wait->second.device, wait->second.stream};
    }
  }

  /// It gets a call that takes no time, after the latest one and on its thread, so that edits move both.
  void add(const UnlaunchedWork& unlaunched, Nanoseconds next_call) {
    const Work& work = rank_.work[unlaunched.index];
    const Event* latest = rank_.events.empty() ? nullptr : &rank_.events.back();
    const Nanoseconds time = std::min(
        latest != nullptr ? std::max(unlaunched.queued, latest->time.end) : unlaunched.queued, next_call);
    const int first_thread = file_.calls.front().thread != 0 ? file_.calls.front().thread : -1;
    // Without frames, it is part of no loop.
    const Stack* stack = catalogue_.stack({.site = catalogue_.site({.place = "(launch not traced)"})});
    // As a launch, a copy gets no advice that only its call could justify.
    const CallKind kind = work.kind == CallKind::communication ? work.kind : CallKind::launch;
    rank_.events.push_back({.process = &rank_.process,
                            .thread = latest != nullptr ? latest->thread : first_thread,
                            .type = type_of(catalogue_.text("(unknown)"), kind),
                            .site = stack->site,
                            .range = tree_.root()->range,
                            .time = {time, time},
                            .bytes = work.bytes,
                            .route = work.route,
                            .work = {&work, 1},
                            .stack = stack});
  }

  void add(const TorchFile::Call& call) {
    const auto [known, is_new] = kinds_.try_emplace(call.name);
    if (is_new) known->second = kind_of_call(*call.name);
    const std::span<const Work> work = work_of(call.correlation);
    if (!known->second && work.empty()) return;
    Thread& thread = thread_of(call.thread);
    // The runtime calls the driver, and only the outer call is the program's.
    if (call.time.start < thread.last_end && call.time.end <= thread.last_end) {
      if (rank_.events[thread.last_event].work.empty()) rank_.events[thread.last_event].work = work;
      return;
    }
    const bool communicates = !work.empty() && work.front().kind == CallKind::communication;
    Event event{.process = &rank_.process,
                .thread = call.thread != 0 ? call.thread : -1,
                .type = type_of(call.name, communicates ? CallKind::communication
                                                        : known->second.value_or(CallKind::launch)),
                .time = call.time,
                .work = work};
    const bool is_first = thread.last_end == Nanoseconds::min();
    if (!is_first) event.gap.samples = sample(thread, {thread.last_end, call.time.start});
    const ScopeTree::Position& position = thread.walk.at(call.time.start);
    const auto [functions, operations] = thread.walk.take_counts();
    event.gap.overhead = std::chrono::duration_cast<Nanoseconds>(
        usual_launch_ * ((launches_per_function * static_cast<double>(functions)) +
                         (launches_per_operation * static_cast<double>(operations))));
    event.stack = position.stack;
    if (!std::ranges::any_of(position.frames, &StackFrame::is_own)) borrow_site(event, thread);
    event.site = event.stack->site;
    event.native_stack = position.native_stack;
    event.range = position.range;
    for (const Work& piece : work) event.bytes += piece.bytes;
    if (!work.empty() && event.kind() != CallKind::graph) event.route = work.front().route;
    name_streams(call, event);
    // The file has no addresses. Each copy is taken to have a buffer of its own, which promises least.
    if (event.kind() == CallKind::copy) event.address = rank_.events.size();
    thread.last_end = call.time.end;
    thread.last_event = rank_.events.size();
    rank_.events.push_back(event);
  }

  TorchFile& file_;
  Catalogue& catalogue_;
  ScopeTree& tree_;
  TorchTrace::Rank& rank_;
  Nanoseconds usual_launch_{};
  std::map<int, Thread> threads_;
  std::map<std::int64_t, StreamName> recorded_on_;
  std::unordered_map<TorchFile::Name, std::optional<CallKind>> kinds_;
  std::unordered_map<TorchFile::Name, const std::string*> kept_;
  std::map<std::pair<TorchFile::Name, CallKind>, const CallType*> types_;
  std::map<std::pair<const Stack*, const Site*>, const Stack*> joined_;
};

}  // namespace

std::vector<std::filesystem::path> TorchTrace::files_in(const std::filesystem::path& path) {
  std::error_code told_by_reader;
  if (!std::filesystem::is_directory(path, told_by_reader)) return {path};
  std::vector<std::filesystem::path> files;
  for (const std::filesystem::path& file : std::filesystem::directory_iterator(path, told_by_reader)) {
    const std::string name = to_lower(file.filename().string());
    if (!name.starts_with('.') && !std::filesystem::is_directory(file, told_by_reader) &&
        (name.ends_with(".json") || name.ends_with(".json.gz") || name.ends_with(".json.xz")))
      files.push_back(file);
  }
  std::ranges::sort(files);
  return files;
}

TorchTrace::TorchTrace(const std::filesystem::path& path, CodeOwners owners) {
  ScopeTree tree(catalogue_, std::move(owners));
  const std::vector<std::filesystem::path> files = files_in(path);
  bool has_stacks = false;
  std::map<int, std::string> files_of_ranks;
  for (const std::filesystem::path& name : files) {
    TorchFile file;
    try {
      file = read_torch_file(name);
    } catch (const formats::ForeignFile&) {
      if (name == path) throw;
      continue;
    }
    if (const auto [other, is_new] = files_of_ranks.try_emplace(file.rank, name.filename()); !is_new) {
      throw UsageError(
          "{} and {} are not of different ranks of one run; name one file, or a folder with one for each "
          "rank",
          quoted(other->second), quoted(name.filename().string()));
    }
    has_stacks = has_stacks || std::ranges::any_of(file.names, [](const std::string& each) {
                   return each.find(".py(") != std::string::npos;
                 });
    Rank& rank = *ranks_.emplace_back(std::make_unique<Rank>(
        Rank{.process = {.id = file.process, .rank = file.rank, .host = file.host, .program = "python"}}));
    RankReader(file, catalogue_, tree, rank).read();
    tree.forget_names();
  }
  if (ranks_.empty())
    throw UsageError("{} holds no event log, and no trace of torch.profiler", printable(path.string()));
  std::ranges::sort(ranks_, {}, [](const auto& rank) { return rank->process.rank; });
  for (std::size_t i = 0; i < ranks_.size(); ++i) ranks_[i]->process.index = i;
  run_.is_imported = true;
  const auto is_rocms = [](const Event& event) { return event.type->name.starts_with("hipMemcpy"); };
  if (std::ranges::any_of(ranks_.front()->events, is_rocms))
    run_.notes.push_back({Severity::note, "imported",
                          "ROCm does not say whether host memory is pinned, so all is shown as that."});
  run_.notes.push_back({Severity::note, "imported",
                        std::string("torch.profiler's own cost is estimated, not measured. ") +
                            (has_stacks ? "A site is a function's first line, as the profiler gives no other."
                                        : "Sites are operators; record with with_stack=True to get your "
                                          "functions, and advice on empty_cache().")});
}

bool TorchTrace::ran_on(std::string_view host) const {
  return std::ranges::any_of(ranks_, [&](const auto& rank) { return rank->process.host == host; });
}

void TorchTrace::read(EventSink& sink) {
  for (const auto& rank : ranks_) {
    for (const Event& event : rank->events) sink.add(event);
  }
}

}  // namespace ferry::trace
