// The graph and its replay, on generated programs with several threads, streams and GPUs.
#include "trace/graph/replay.hpp"

#include <gmock/gmock.h>

#include <random>

#include "formats/format.hpp"
#include "simulated_run.hpp"

namespace ferry::test {
namespace {

/// The same calls for the same seed, whatever the tracer's overhead and whether or not line 9 waits.
void run_random_program(SimulatedRun& run, unsigned seed, bool waits_at_nine = true) {
  std::mt19937 random(seed);
  const auto below = [&](unsigned end) { return static_cast<unsigned>(random() % end); };
  run.launch(1, 1);
  for (int i = 0; i < 400; ++i) {
    const std::uint32_t stream = below(3);
    run.compute(below(4) == 0 ? below(900) : below(9));
    switch (below(9)) {
      case 0: run.copy_async(2, {pinned, gpu}, kibibytes(1 + below(9000)), stream); break;
      case 1: run.copy(3, {gpu, pinned}, kibibytes(1 + below(9000)), stream); break;
      case 2: run.record(4, 1 + below(3), stream); break;
      case 3: run.wait_for_event(5, 1 + below(3), stream); break;
      case 4: run.synchronise_stream(6, stream); break;
      case 5: run.launch(7, 1 + below(300), stream, 1); break;
      case 6:
        if (waits_at_nine) run.synchronise_stream(9, stream);
        break;
      default: run.launch(8, 1 + below(600), stream);
    }
  }
  run.launch(1, 1);
}

ReplayTimes times_of(const Results& results) { return read_all<ReplayTimes>(results.records).at(0); }

TEST(Replay, GivesTheTracedTimeWithoutEditsAndTheUntracedOneWithoutTheTracer) {
  for (unsigned seed = 0; seed < 20; ++seed) {
    SimulatedRun traced;
    SimulatedRun bare;
    traced.set_overhead(40);
    run_random_program(traced, seed);
    run_random_program(bare, seed);
    const ReplayTimes times = times_of(traced.summary(false));
    EXPECT_NEAR(microseconds(times.replayed) / (traced.elapsed_us() - 40), 1, 0.001) << seed;
    EXPECT_NEAR(microseconds(times.untraced) / bare.elapsed_us(), 1, 0.02) << seed;
    EXPECT_NEAR(microseconds(times_of(bare.summary(false, true, true)).replayed) / bare.elapsed_us(), 1,
                0.001)
        << seed;
  }
}

TEST(Replay, GivesTheTimeOfTheEditedProgramFromMemoryAndFromItsFile) {
  for (unsigned seed = 0; seed < 20; ++seed) {
    SimulatedRun traced;
    SimulatedRun edited;
    // Enough for several blocks of nodes, once.
    for (int part = 0; part < (seed == 0 ? 100 : 1); ++part) {
      run_random_program(traced, seed);
      run_random_program(edited, seed, false);
    }
    trace::Prices prices(nullptr);
    trace::GraphBuilder builder(prices, trace::SpoolRoom(0));
    traced.read(builder);
    const trace::Graph& graph = builder.finish({});
    trace::Edits edits(graph);
    for (const trace::Place& place : graph.places) {
      if (place.site()->place == "app.cu:9") edits.of(place).waiting = trace::Waiting::never;
    }
    EXPECT_NEAR(microseconds(trace::replay(graph, edits)) / edited.elapsed_us(), 1, 0.02) << seed;
  }
}

TEST(Replay, CutsOutTheBreaksInTracing) {
  SimulatedRun run;
  run.launch(1, 1000);
  run.synchronise(2);
  const TracedProcess* process = run.launch(1, 1000).process;
  trace::Prices prices(nullptr);
  trace::GraphBuilder builder(prices);
  run.read(builder);
  builder.add_switch({process, 1, Nanoseconds(2'100'000), false});
  builder.add_switch({process, 1, Nanoseconds(50'000'000), true});
  builder.add_switch({process, 1, Nanoseconds(50'900'000), false});
  const trace::Graph& graph = builder.finish({});
  EXPECT_NEAR(microseconds(trace::replay(graph, trace::Edits(graph))), 3000, 1);
}

/// Each step loads for 3 ms, uploads for 1.35 ms and computes for 2 ms, one after the other.
void train(SimulatedRun& run) {
  for (int step = 0; step < 21; ++step) {
    run.copy(2, {pinned, gpu}, mebibytes(64));
    for (int layer = 0; layer < 4; ++layer) run.launch(3, 500);
    run.synchronise(4);
    if (step < 20) run.compute(3000, 1, "/env/site-packages/torch/utils/data/fetch.py");
  }
}

TEST(TimeUse, SplitsEachGpusTimeAndGivesIdleTimeItsLineAndCause) {
  SimulatedRun run({}, {"/env/site-packages/torch/_tensor.py"});
  train(run);
  const Results results = run.summary();
  const GpuTime gpu_time = read_all<GpuTime>(results.records).at(0);
  EXPECT_NEAR(microseconds(gpu_time.computing), 21 * 2000, 1);
  EXPECT_NEAR(microseconds(gpu_time.copying), 21 * 1352, 10);
  EXPECT_NEAR(microseconds(gpu_time.computing + gpu_time.copying + gpu_time.idle), run.elapsed_us(), 1);

  const auto idle = read_all<IdleTime>(results.records);
  EXPECT_EQ(idle.at(0).site, "app.py:1");
  EXPECT_EQ(idle.at(0).cause, IdleCause::loader);
  EXPECT_NEAR(microseconds(idle.at(0).time), 20 * 3000, 1);
  Microseconds sum{};
  for (const IdleTime& each : idle) sum += each.time;
  EXPECT_NEAR(microseconds(sum), microseconds(gpu_time.idle), 1);
}

TEST(TimeUse, NamesALibrarysLineOnlyIfItHasMostOfTheTime) {
  for (const auto& [in_library_us, named] :
       {std::pair(1000, ""), {9000, "/env/site-packages/numpy/a.py:9 in inner"}}) {
    SimulatedRun run;
    for (int i = 0; i < 10; ++i) {
      run.launch(1, 10);
      run.compute(in_library_us, 2, "/env/site-packages/numpy/a.py");
      run.compute(5000, 2);
    }
    EXPECT_EQ(read_all<IdleTime>(run.summary().records).at(0).library_line, named);
  }
}

TEST(TimeUse, GivesEachGpuItsOwnTimeline) {
  SimulatedRun run;
  for (int i = 0; i < 10; ++i) {
    run.launch(1, 1000, 0, 0);
    run.launch(2, 250, 0, 1);
  }
  const auto gpus = read_all<GpuTime>(run.summary().records);
  EXPECT_NEAR(microseconds(gpus.at(0).idle), 0, 10);
  EXPECT_NEAR(microseconds(gpus.at(1).idle), 7500, 10);
}

TEST(ActiveTime, LeavesOutWhatComesBeforeCudasStart) {
  SimulatedRun run;
  run.compute(10e6);
  for (int i = 0; i < 10; ++i) run.launch(1, 1000);
  run.synchronise(2);
  const TraceTotals totals = read_all<TraceTotals>(run.summary().records).at(0);
  EXPECT_GT(totals.run_time, Seconds(10));
  EXPECT_NEAR(totals.active_time.value_or(Microseconds()).count(), 10'000, 10);
}

TEST(TypicalStep, IsFoundAroundAnInnerLoopAndDrawnAsItIsAndAsItWouldBe) {
  SimulatedRun run({}, {"/env/site-packages/torch/<b>.py"});
  train(run);
  const Results results = run.summary();
  const StepTimes step = read_all<StepTimes>(results.records).at(0);
  EXPECT_EQ(step.steps, 21U);
  EXPECT_NEAR(microseconds(step.median), 6360, 20);
  EXPECT_LT(step.mended, Microseconds(3400));

  std::ostringstream text;
  std::ostringstream page;
  formats::write(text, results, formats::Format::table);
  formats::write(page, results, formats::Format::html);
  EXPECT_THAT(
      text.str(),
      testing::ContainsRegex(
          "Where the time went.*as it is: host +h+.*mended: computing +#+.*Advice 1.*Top kernels.*Calls"));
  EXPECT_THAT(page.str(), testing::HasSubstr("<title>app.py:1: host work, 3.00 ms in all</title>"));
  EXPECT_THAT(page.str(), testing::Not(testing::HasSubstr("<b>")));
}

}  // namespace
}  // namespace ferry::test
