#include "api/survey.hpp"

#include <algorithm>
#include <bit>

#include "api/gpu_watch.hpp"
#include "api/streams.hpp"
#include "api/survey_plan.hpp"
#include "bench/overheads.hpp"
#include "bench/transfer/run.hpp"
#include "core/keys.hpp"

namespace ferry::api {
namespace {

/// Hundreds of measurements follow one another, so each gets little time to settle; the fit evens them out.
/// Long rounds differ far more between surveys than within one, so more of them would add nothing.
constexpr bench::SamplingRule brisk{.warmups = 1, .budget = Seconds(0.01), .long_enough = Seconds(0.06)};

/// Marks each record as the survey's, and lets a GPU be watched between rounds.
class Relay final : public Observer {
 public:
  explicit Relay(Observer& next) : next_(next) {}

  void watch(GpuWatch* watch) { watch_ = watch; }

  const std::vector<Record>& transfers() const { return transfers_; }

  void add(Record record) override {
    record.params.set(key::preset, survey_preset);
    if (record.name == record_name::transfer) transfers_.push_back(record);
    next_.add(std::move(record));
  }

  bool wants_stop() override {
    if (watch_ != nullptr) watch_->look();
    return next_.wants_stop();
  }

 private:
  Observer& next_;
  GpuWatch* watch_ = nullptr;
  std::vector<Record> transfers_;
};

class Survey {
 public:
  Survey(device::ThisMachine& machine, Observer& observer, Bytes largest)
      : machine_(machine), observer_(observer), relay_(observer), largest_(largest) {
    settings_.sampling = brisk;
    settings_.skip_unavailable = true;
    for (int gpu = 0; gpu < machine.topology().gpu_count(); ++gpu) watches_.emplace_back(machine.gpus(), gpu);
  }

  void run() {
    add_transfers();
    add_streams(std::nullopt);
    for (int gpu = 0; gpu < machine_.topology().gpu_count(); ++gpu) {
      add_streams(gpu);
      add_probes(gpu);
      steps_.push_back({"", {}, [this, gpu] { relay_.add(watch_of(gpu).record()); }});
    }
    for (std::size_t done = 0; done < steps_.size(); ++done) {
      const Step& step = steps_[done];
      observer_.progress(done, steps_.size(), step.label);
      relay_.watch(step.loaded_gpu ? &watch_of(*step.loaded_gpu) : nullptr);
      step.run();
    }
  }

 private:
  struct Step {
    std::string label;
    /// The GPU whose link or memory this keeps busy.
    std::optional<int> loaded_gpu;
    std::function<void()> run;
  };

  GpuWatch& watch_of(int gpu) { return watches_.at(static_cast<std::size_t>(gpu)); }

  /// A test has two buffers in a memory, or one on the host for each GPU, and leaves as much again to others.
  Bytes largest_buffer() {
    const Topology& topology = machine_.topology();
    const auto sharers = static_cast<std::uint64_t>(2 * std::max(topology.gpu_count(), 2));
    Bytes room = machine_.free_host_memory() / sharers;
    for (const NumaNode& node : topology.nodes) {
      if (node.memory > Bytes()) room = std::min(room, node.memory / sharers);
    }
    for (int gpu = 0; gpu < topology.gpu_count(); ++gpu)
      room = std::min(room, machine_.free_gpu_memory(gpu) / 4);
    return std::max(Bytes(std::bit_floor(std::min(room, largest_).count())), kibibytes(4));
  }

  void add_transfers() {
    plan_ = plan_survey(machine_.topology(), largest_buffer());
    bench::check_on(machine_, plan_, settings_);
    for (const bench::Test& test : plan_.tests) {
      const bool both_ways = *test.params.find(key::part) == Value(survey_part::both_ways);
      steps_.push_back(
          {test.text(),
           both_ways ? std::optional(test.entries.front().transfer.executor.index) : std::nullopt,
           [this, test] { bench::run_test(test, machine_, settings_, relay_); }});
    }
    const auto look_closer = [this] {
      for (const bench::Test& test : plan_closer_look(plan_, relay_.transfers()))
        bench::run_test(test, machine_, settings_, relay_);
    };
    steps_.insert(steps_.end(), 2, {"sizes at which the time leaps", {}, look_closer});
  }

  void add_streams(std::optional<int> gpu) {
    const Bytes full = std::min(stream_size_for(machine_, gpu), largest_);
    const auto add_step = [&](StreamKernel kernel, Bytes size) {
      const device::StreamTask task{
          .kernel = kernel, .elements = size.count() / sizeof(double), .kernel_only = true};
      steps_.push_back({fmt::format("{} of {} on {}", kernel_names.of(kernel), format_size(size),
                                    gpu ? gpu_name(*gpu) : cpu_name),
                        size == full ? gpu : std::nullopt, [this, gpu, task] {
                          relay_.add(run_stream_on(machine_, gpu, task, {.sampling = brisk}, relay_));
                        }});
    };
    using enum StreamKernel;
    for (const StreamKernel kernel : {copy, scale, add, triad, dot}) add_step(kernel, full);
    // The triad through the caches stands for any memory-bound kernel in predictions.
    for (Bytes size = kibibytes(4); size * 4 <= full; size = size * (size < mebibytes(1) ? 4 : 2))
      add_step(triad, size);
  }

  void add_probes(int gpu) {
    for (const Bytes size :
         {Bytes(), kibibytes(4), kibibytes(64), mebibytes(1), mebibytes(4), mebibytes(16), mebibytes(64)}) {
      if (size > std::min(largest_, machine_.free_gpu_memory(gpu) / 4)) break;
      steps_.push_back({"calls on " + gpu_name(gpu), {}, [this, gpu, size] {
                          for (const device::Probe& probe : machine_.gpus().probes(gpu, size)) {
                            for (Record& record : bench::run_probe(probe, gpu, size, brisk, relay_))
                              relay_.add(std::move(record));
                          }
                        }});
    }
  }

  device::ThisMachine& machine_;
  Observer& observer_;
  Relay relay_;
  Bytes largest_;
  bench::Settings settings_;
  bench::Plan plan_;
  std::vector<GpuWatch> watches_;
  std::vector<Step> steps_;
};

}  // namespace

void run_survey(device::ThisMachine& machine, Observer& observer, Bytes largest) {
  Survey(machine, observer, largest).run();
}

}  // namespace ferry::api
