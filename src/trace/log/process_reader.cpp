#include "trace/log/process_reader.hpp"

#include <queue>
#include <unordered_map>

#include "base/text.hpp"
#include "trace/log/migration_reader.hpp"
#include "trace/log/work_index.hpp"

namespace ferry::trace {
namespace {

Memory memory_of(layout::Place place) {
  return memory_letters.find(place.kind) == std::string_view::npos
             ? Memory()
             : Memory{static_cast<MemoryKind>(place.kind), place.index};
}

Route route_of(const auto& entry) { return {memory_of(entry.source), memory_of(entry.destination)}; }

struct ThreadCalls {
  int thread = 0;
  EntryFile<layout::Call> file;
  const layout::Call* call = nullptr;
  /// What is known so far of the time before its next call.
  Gap gap;
  std::vector<HostSample> samples;
  /// Whether a sample has shown that.
  bool runs_python = false;

  bool advance() {
    call = file.next();
    return call != nullptr && call->type != 0;
  }
};

std::deque<ThreadCalls> threads_in(const std::filesystem::path& folder) {
  std::deque<ThreadCalls> threads;
  std::error_code gone;
  for (const auto& file : std::filesystem::directory_iterator(folder, gone)) {
    const std::string name = file.path().filename();
    if (!name.starts_with(layout::calls_prefix)) continue;
    threads.push_back(
        {static_cast<int>(to_integer(split(name, '-').back()).value_or(-1)), EntryFile<layout::Call>(file)});
  }
  return threads;
}

class ProcessReader {
 public:
  ProcessReader(const ProcessFiles& files, const layout::Control& control, Catalogue& catalogue,
                EventSink& sink)
      : files_(files),
        control_(control),
        sink_(sink),
        is_limited_(control.is_limited()),
        is_first_version_(control.version == layout::Control::first_version),
        untraced_(catalogue.type({"(other work)", "other", ""})),
        faulted_(catalogue.type({"migration", "migration", ""})),
        prefetched_(catalogue.type({"migration", "prefetch", ""})),
        work_index_(files.folder / layout::work_file, [this](const layout::Work& work) { add_orphan(work); }),
        migrations_(files.folder / layout::migrations_file),
        samples_(files.folder / layout::samples_file),
        sample_(samples_.next()) {}

  void read() {
    const auto is_later = [](const ThreadCalls* a, const ThreadCalls* b) {
      return a->call->start > b->call->start;
    };
    std::priority_queue<ThreadCalls*, std::vector<ThreadCalls*>, decltype(is_later)> queue;
    std::deque<ThreadCalls> threads = threads_in(files_.folder);
    for (ThreadCalls& thread : threads) {
      if (thread.advance()) queue.push(&thread);
      threads_[thread.thread] = &thread;
    }
    while (!queue.empty()) {
      ThreadCalls* thread = queue.top();
      queue.pop();
      add_migrations_until(thread->call->start);
      add_samples_until(thread->call->start);
      add_entry(*thread);
      if (thread->advance()) queue.push(thread);
    }
    add_migrations_until(is_limited_ ? latest_ : INT64_MAX);
    work_index_.finish();
  }

 private:
  /// Whatever the file says, sums and differences of these times stay in range.
  Interval interval(std::int64_t start, std::int64_t end) const {
    const auto since_start = [this](std::int64_t time) {
      constexpr std::int64_t years = std::int64_t{1} << 57;
      const auto difference = static_cast<std::uint64_t>(time) - static_cast<std::uint64_t>(control_.start);
      return Nanoseconds(std::clamp(static_cast<std::int64_t>(difference), -years, years));
    };
    return {since_start(start), std::max(since_start(start), since_start(end))};
  }

  Work work_of(const layout::Work& entry) const {
    return {entry.kind <= CallKind::migration ? entry.kind : CallKind::other,
            interval(entry.start, entry.end),
            Bytes(entry.bytes),
            route_of(entry),
            entry.device,
            entry.stream,
            *files_.definitions.symbol(entry.name),
            !is_first_version_ && entry.is_narrow != 0};
  }

  void join_work(const layout::Call& call, Event& event) {
    struct {
      layout::Work digest;
      std::int64_t arrival = 0;
    } data;
    work_.clear();
    work_index_.take(call.correlation, [this, &data](const layout::Work& entry) {
      if (entry.kind == CallKind::other) {
        data.digest = entry;
      } else {
        work_.push_back(work_of(entry));
        data.arrival = entry.end;
      }
    });
    event.work = work_;
    if (data.digest.value != 0 && data.digest.start >= data.arrival) event.digest = data.digest.value;
    if (event.kind() != CallKind::graph || event.bytes != Bytes()) return;
    for (const Work& work : work_) event.bytes += work.bytes;
  }

  static Nanoseconds duration_of(std::uint64_t nanoseconds) {
    return Nanoseconds(std::min<std::uint64_t>(nanoseconds, std::uint64_t{1} << 50U));
  }

  void add_samples_until(std::int64_t time) {
    constexpr std::size_t most_in_a_gap = 1 << 16;
    for (; sample_ != nullptr && sample_->time <= time; sample_ = samples_.next()) {
      const auto thread = threads_.find(sample_->thread);
      if (thread == threads_.end() || thread->second->samples.size() == most_in_a_gap) continue;
      thread->second->samples.push_back(
          {interval(sample_->time, 0).start, files_.definitions.stack(sample_->python_stack),
           files_.definitions.stack(sample_->native_stack), sample_->is_asleep != 0});
      if (sample_->python_stack == 0) continue;
      thread->second->runs_python = true;
      if (python_thread_ == nullptr) python_thread_ = thread->second;
    }
  }

  /// The agent gives a library's thread the line of the Python thread that made a call last.
  std::optional<Employer> employer_of(const ThreadCalls& thread) {
    if (thread.runs_python) python_thread_ = &thread;
    if (thread.runs_python || python_thread_ == nullptr) return std::nullopt;
    const layout::Call* next = python_thread_->call;
    const bool has_slept = next != nullptr && next->role == layout::Role::pause;
    return Employer{python_thread_->thread,
                    {.asleep = duration_of(has_slept ? next->bytes : 0), .samples = python_thread_->samples}};
  }

  void add_entry(ThreadCalls& thread) {
    const layout::Call& entry = *thread.call;
    if (is_first_version_) return add_call(entry, thread.thread, {});
    if (entry.role == layout::Role::pause) {
      thread.gap = {.overhead = duration_of(entry.address), .asleep = duration_of(entry.bytes)};
    } else if (entry.role != layout::Role::call) {
      sink_.add_switch({&files_.process, thread.thread, interval(entry.start, 0).start,
                        entry.role == layout::Role::resume});
    } else if (files_.definitions.type(entry.type)->kind == CallKind::range) {
      add_call(entry, thread.thread, {});
    } else {
      add_call(entry, thread.thread,
               {thread.gap.overhead + Nanoseconds(entry.overhead), thread.gap.asleep.value_or(Nanoseconds()),
                thread.samples},
               employer_of(thread));
      thread.gap = {};
      thread.samples.clear();
    }
  }

  static void name_stream(const layout::Call& call, Event& event) {
    const CallKind kind = event.kind();
    const bool orders_work =
        kind == CallKind::sync || kind == CallKind::event_record || kind == CallKind::event_wait;
    if (!orders_work || !event.type->name.starts_with("cu")) return;
    event.digest = 0;
    if (call.stream.device == 0) return;
    event.stream = {.device = static_cast<int>((call.stream.device - 1) & 0xffU)};
    if (call.stream.number != 0) event.stream->number = call.stream.number;
  }

  void add_call(const layout::Call& call, int thread, const Gap& gap,
                const std::optional<Employer>& employer = {}) {
    const Definitions& definitions = files_.definitions;
    const CallType* type = definitions.type(call.type);
    const Stack* stack = definitions.stack(call.site, *type);
    Event event{.process = &files_.process,
                .thread = thread,
                .type = type,
                .site = stack->site,
                .range = definitions.range(call.range),
                .time = interval(call.start, call.end != 0 ? call.end : call.start),
                .bytes = Bytes(call.bytes),
                .route = route_of(call),
                .address = call.address,
                .digest = call.digest,
                .failed = call.failed != 0,
                .unfinished = call.end == 0,
                .stack = stack,
                .native_stack = definitions.native_stack(call.site),
                .gap = gap,
                .employer = employer};
    name_stream(call, event);
    join_work(call, event);
    if (event.kind() == CallKind::alloc && event.route.destination.kind == MemoryKind::managed) {
      migrations_.note_allocation(call.address, call.bytes, stack);
    }
    latest_ = std::max(latest_, call.end);
    sink_.add(event);
  }

  void add_without_call(const layout::Work& entry, const CallType* type, const Stack* stack) {
    const Work work = work_of(entry);
    sink_.add({.process = &files_.process,
               .type = type,
               .site = stack->site,
               .range = files_.definitions.range(0),
               .time = work.time,
               .bytes = work.bytes,
               .route = work.route,
               .address = entry.value,
               .work = {&work, 1},
               .stack = stack});
  }

  /// In a limited trace, this is the work of the calls that were left out.
  void add_orphan(const layout::Work& entry) {
    if (!is_limited_ && entry.kind != CallKind::other)
      add_without_call(entry, untraced_, files_.definitions.unknown_stack());
  }

  void add_migrations_until(std::int64_t time) {
    while (const auto migration = migrations_.take_until(time)) {
      if (is_limited_ && latest_ == 0) continue;
      const Stack* stack = migrations_.stack_of(*migration);
      add_without_call(*migration, migration->kind == CallKind::prefetch ? prefetched_ : faulted_,
                       stack != nullptr ? stack : files_.definitions.unknown_stack());
    }
  }

  const ProcessFiles& files_;
  const layout::Control& control_;
  EventSink& sink_;
  bool is_limited_;
  bool is_first_version_;
  const CallType* untraced_;
  const CallType* faulted_;
  const CallType* prefetched_;
  WorkIndex work_index_;
  MigrationReader migrations_;
  EntryFile<layout::Sample> samples_;
  const layout::Sample* sample_;
  std::unordered_map<int, ThreadCalls*> threads_;
  const ThreadCalls* python_thread_ = nullptr;
  std::vector<Work> work_;
  /// The end of the latest call.
  std::int64_t latest_ = 0;
};

}  // namespace

void read_process(const ProcessFiles& files, const layout::Control& control, Catalogue& catalogue,
                  EventSink& sink) {
  ProcessReader(files, control, catalogue, sink).read();
}

}  // namespace ferry::trace
