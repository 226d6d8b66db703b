#include "compare/comparison.hpp"

#include <gmock/gmock.h>

#include <cmath>
#include <numeric>
#include <random>

#include "compare/records.hpp"
#include "results/identity.hpp"
#include "support/errors.hpp"
#include "support/surveys.hpp"

namespace ferry::compare {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::Field;
using testing::HasSubstr;

std::vector<std::string> subjects_that(const Results& comparison, Change change) {
  std::vector<std::string> subjects;
  for (const Record& record : comparison.records) {
    const std::string subject = record.text(key::subject);
    if (record.text(key::verdict) == change_names.of(change) && std::ranges::count(subjects, subject) == 0)
      subjects.push_back(subject);
  }
  return subjects;
}

Results one_record(std::string_view metric, std::vector<double> samples) {
  Record record{.name = "work", .params = {{"n_items", 5}}, .samples = {{metric, std::move(samples)}}};
  summarize_samples(record);
  return {.machines = {{.host = "a"}}, .records = {record}};
}

Record traced_call(std::string site, std::string function, double time) {
  return {.name = "cudaMemcpy",
          .site = std::move(site),
          .function = std::move(function),
          .metrics = {{"calls", 10}, {"host_us", time}}};
}

TEST(Compare, ASlowerKernelIsNamedAndNothingElse) {
  Results slower = test::stored_survey();
  for (Record& record : slower.records) {
    if (record.name == "transfer" && record.text("e_exe") == "G0") test::slow_down(record, 1.1);
  }
  const Results comparison = compare(test::stored_survey(), slower, 0.05);
  EXPECT_THAT(subjects_that(comparison, Change::regressed), ElementsAre("G0 -> G0 -> G0"));
  EXPECT_TRUE(is_worse(comparison));
  EXPECT_FALSE(is_worse(compare(test::stored_survey(), slower, 0.15)));
  EXPECT_THAT(subjects_that(compare(slower, test::stored_survey(), 0.05), Change::improved),
              ElementsAre("G0 -> G0 -> G0"));
}

/// A copy as a survey measures it, with each pass's time in microseconds.
Results in_passes(const std::vector<double>& times) {
  Record record{.name = "transfer",
                .params = {{"e_src", "C0"}, {"e_exe", "C0"}, {"e_dst", "C0"}, {"payload_B", 1 << 20}},
                .samples = {{"latency_us", times}}};
  std::vector<double> numbers(times.size());
  std::iota(numbers.begin(), numbers.end(), 1);
  record.samples.set("n_pass", numbers);
  summarize_samples(record);
  return {.machines = {{.host = "a"}}, .records = {record}};
}

std::string verdict_on(Results base, Results next) {
  return compare(std::move(base), std::move(next), 0.05).records.at(0).text("e_verdict");
}

TEST(Compare, RegressionsOfDifferentSizesDoNotHideEachOther) {
  std::mt19937 chance(1);  // NOLINT(bugprone-random-generator-seed): a failure must repeat.
  for (const int runs : {1, 5}) {
    const auto side = [&](bool is_slow) {
      Results all;
      for (int run = 0; run < runs; ++run) {
        Results one{.machines = {{.host = "a"}}};
        for (int row = 1; row <= 6; ++row) {
          const double time = 1000 * (is_slow ? row + 1 : 1) * std::lognormal_distribution(0.0, 0.05)(chance);
          one.records.push_back({.name = fmt::format("k{}", row), .metrics = {{"latency_us", time}}});
        }
        append_results(all, one);
      }
      return all;
    };
    EXPECT_EQ(subjects_that(compare(side(false), side(true), 0.05), Change::regressed).size(), 6U);
  }
}

TEST(Compare, OneSizeOfASweepRegressesAlone) {
  Results next = test::stored_survey();
  for (Record& record : next.records) {
    if (record.text("e_exe") == "G0" && record.size("payload_B") == mebibytes(16))
      test::slow_down(record, 1.5);
  }
  EXPECT_THAT(subjects_that(compare(test::stored_survey(), next, 0.05), Change::regressed),
              ElementsAre("G0 -> G0 -> G0"));
}

TEST(Compare, ASlowdownOfOneAndAHalfCountsInEveryFigureThatTheClockCanTell) {
  Results next = test::stored_survey();
  for (Record& record : next.records) test::slow_down(record, 1.5);
  std::size_t judged = 0;
  for (const Record& row : compare(test::stored_survey(), next, 0.05).records) {
    const bool is_on_cpu = row.text("e_exe") == "C0" || row.text("e_device") == "cpu";
    if (row.number("b_repeatable") == 0 || (is_on_cpu && extent_of(row) <= 65536)) continue;
    EXPECT_EQ(row.text("e_verdict"), "regressed") << row.text("subject") << ' ' << extent_of(row);
    ++judged;
  }
  EXPECT_GT(judged, 200U);
}

TEST(Compare, PassesTellTheNoiseOfTheirOwnFigure) {
  EXPECT_EQ(verdict_on(in_passes({99, 100, 101}), in_passes({129, 130, 131})), "regressed");
  EXPECT_EQ(verdict_on(in_passes({90, 100, 110}), in_passes({120, 130, 140})), "unsure");
  EXPECT_EQ(verdict_on(in_passes({85, 100, 125}), in_passes({128, 150, 188})), "regressed");
}

TEST(Compare, AFigureThatDoesNotRepeatCountsOnlyIfAllItsRepeatsAreFarWorse) {
  const Results twice = compare(in_passes({60, 100, 150}), in_passes({120, 200, 300}), 0.05);
  EXPECT_FALSE(is_worse(twice));
  EXPECT_EQ(twice.records.at(0).text("e_verdict"), "unsure");
  EXPECT_THAT(twice.findings, Contains(Field(&Finding::kind, "not_repeatable")));
  EXPECT_EQ(verdict_on(in_passes({60, 100, 150}), in_passes({600, 1000, 1500})), "regressed");
  EXPECT_EQ(verdict_on(in_passes({99, 100, 101}), in_passes({160, 300, 900})), "regressed")
      << "it became erratic";
}

TEST(Compare, ARateOfZeroFailsAndATimeOfZeroIsMissing) {
  EXPECT_EQ(verdict_on(one_record("r_MBps", {100}), one_record("r_MBps", {0})), "failed");
  EXPECT_EQ(verdict_on(one_record("r_MBps", {100}), one_record("r_MBps", {100, 0, 100})), "failed");
  EXPECT_EQ(verdict_on(one_record("r_MBps", {100}), one_record("r_MBps", {NAN})), "missing");
  EXPECT_EQ(verdict_on(one_record("t_us", {100}), one_record("t_us", {0})), "missing");
  EXPECT_EQ(verdict_on(one_record("t_us", {100}), one_record("t_ms", {100})), "missing");
  EXPECT_EQ(verdict_on(one_record("retry_calls", {100}), one_record("retry_calls", {0})), "improved");
  EXPECT_EQ(verdict_on(one_record("r_MBps", {0}), one_record("r_MBps", {100})), "mended");
}

TEST(Compare, EachMetricOfALogCountsOrIsNamed) {
  const auto line = [](double energy) {
    return Results{
        .records = {
            {.name = "work",
             .metrics = {{"latency_us", 5}, {"bandwidth_GBps", 7}, {"energy_J", energy}, {"score", 1}}}}};
  };
  const Results comparison = compare(line(1), line(2), 0.05);
  EXPECT_TRUE(is_worse(comparison));
  EXPECT_THAT(comparison.findings, Contains(Field(&Finding::text, testing::EndsWith("is better: score."))));
  EXPECT_THAT(test::error_of([] { compare(one_record("score", {1}), one_record("score", {9}), 0.05); }),
              HasSubstr("no figure to compare: no unit says which direction is better for score"));
}

TEST(Compare, LinesWithOtherMetricsMatchInAnyOrder) {
  Results base{.records = {{.name = "a", .metrics = {{"x_us", 1}}}, {.name = "a", .metrics = {{"y_us", 9}}}}};
  Results next = base;
  std::ranges::reverse(next.records);
  EXPECT_FALSE(is_worse(compare(base, next, 0.05)));
}

TEST(Compare, TheUnitTellsWhichDirectionIsWorse) {
  const auto is_worse_at_twice = [](std::string_view metric) {
    return is_worse(compare(one_record(metric, {10, 10}), one_record(metric, {20, 20}), 0.05));
  };
  EXPECT_TRUE(is_worse_at_twice("latency_ns"));
  EXPECT_FALSE(is_worse_at_twice("throughput_MBps"));
}

TEST(Compare, ScatteredSamplesNeedALargerChange) {
  EXPECT_TRUE(
      is_worse(compare(one_record("t_us", {99, 100, 101}), one_record("t_us", {129, 130, 131}), 0.05)));
  EXPECT_FALSE(
      is_worse(compare(one_record("t_us", {50, 100, 150}), one_record("t_us", {80, 130, 180}), 0.05)));
}

TEST(Compare, RepeatedRunsMeasureTheNoiseBetweenRuns) {
  const auto runs = [](const std::vector<double>& figures) {
    Results all;
    for (const double figure : figures) append_results(all, one_record("t_us", {figure, figure}));
    return all;
  };
  EXPECT_TRUE(is_worse(compare(runs({100, 100.1, 99.9}), runs({103, 103.1, 102.9}), 0.02)));
  EXPECT_TRUE(is_worse(compare(runs({100, 300, 100, 100, 100}), runs({250, 250, 250, 250, 250}), 0.05)))
      << "one run was disturbed";
  EXPECT_FALSE(is_worse(compare(runs({100, 130, 80}), runs({125, 150, 95}), 0.02)));
}

TEST(Compare, AColdFirstLineHidesNoRegression) {
  EXPECT_TRUE(
      is_worse(compare(one_record("t_us", {1000, 100, 100}), one_record("t_us", {2000, 200, 200}), 0.05)));
}

TEST(Compare, RunsThatBrokeOffInTheNewFolderDoNotPass) {
  Results three;
  for (int run = 0; run < 3; ++run) append_results(three, one_record("t_us", {100}));
  Results lacking = three;
  lacking.records.pop_back();
  EXPECT_TRUE(is_worse(compare(three, lacking, 0.05)));
  EXPECT_FALSE(is_worse(compare(lacking, lacking, 0.05)));

  const auto with_file = [](Results results, const char* kind) {
    results.findings.push_back({Severity::warning, kind});
    return results;
  };
  const Results one = one_record("t_us", {100});
  EXPECT_FALSE(is_worse(compare(three, one, 0.05)));
  EXPECT_TRUE(is_worse(compare(three, with_file(one, "foreign_file"), 0.05)));
  EXPECT_FALSE(is_worse(compare(three, with_file(three, "foreign_file"), 0.05)));
  EXPECT_TRUE(is_worse(compare(three, with_file(three, "unreadable_file"), 0.05)));
  EXPECT_FALSE(
      is_worse(compare(with_file(three, "unreadable_file"), with_file(three, "unreadable_file"), 0.05)));
}

TEST(Compare, FewerBlocksAreStillTheSameTransferWhateverItsPlaceInThePlan) {
  const auto copy = [](int number, int blocks) {
    return Results{
        .records = {{.name = "transfer",
                     .params = {{"n_test", number},
                                {"e_src", "G0"},
                                {"e_exe", "G0"},
                                {"e_dst", "G0"},
                                {"n_workers", blocks},
                                {"payload_B", 1 << 30}},
                     .metrics = {{"latency_us", 21000.0 / blocks}, {"bandwidth_GBps", 50.0 * blocks}}}}};
  };
  const Record change = compare(copy(1, 30), copy(7, 27), 0.05).records.at(0);
  EXPECT_EQ(change.text("e_verdict"), "regressed");
  EXPECT_EQ(change.number("change_pct"), -10);
  EXPECT_EQ(change.text("cause"), "n_workers 30 -> 27");
}

TEST(Compare, WhatIsMissingSkippedOrFailedNeverPasses) {
  Results next = test::stored_survey();
  std::erase_if(next.records, [](const Record& record) { return record.text("e_benchmark") == "dot"; });
  const Results lacking = compare(test::stored_survey(), next, 0.05);
  EXPECT_THAT(subjects_that(lacking, Change::missing), ElementsAre("dot on cpu", "dot on gpu0"));
  EXPECT_TRUE(is_worse(lacking));
  EXPECT_FALSE(is_worse(compare(next, test::stored_survey(), 0.05)));
  for (const Status status : {Status::skipped, Status::failed}) {
    next = test::stored_survey();
    next.records.front().withdraw(status, "a reason");
    EXPECT_TRUE(is_worse(compare(test::stored_survey(), next, 0.05)));
    EXPECT_EQ(is_worse(compare(next, next, 0.05)), status == Status::failed);
  }
}

TEST(Compare, ALostGpuOrARunThatEndedEarlyFailsUnlessAPartIsCompared) {
  const auto part = [](std::string_view condition) {
    Filter filter;
    filter.add(condition);
    return filter;
  };
  Results next = test::stored_survey();
  next.machines[0].topology.gpus.clear();
  EXPECT_THAT(subjects_that(compare(test::stored_survey(), next, 0.05), Change::missing),
              ElementsAre("GPUs"));
  std::erase_if(next.records, [](const Record& record) { return record.text("e_exe") != "C0"; });
  EXPECT_FALSE(is_worse(compare(test::stored_survey(), next, 0.05, part("e_exe=C0"))));
  EXPECT_TRUE(is_worse(compare(test::stored_survey(), next, 0.05, part("e_exe=G0"))));

  next = test::stored_survey();
  next.findings.push_back({Severity::warning, "incomplete", "The run ended early."});
  EXPECT_TRUE(is_worse(compare(test::stored_survey(), next, 0.05)));
  EXPECT_FALSE(is_worse(compare(test::stored_survey(), next, 0.05, part("e_exe=C0"))));
}

TEST(Compare, AHealthCheckThatFailsNeverPasses) {
  const auto checked = [](const char* verdict) {
    Results results = one_record("t_us", {1});
    results.records.push_back({.name = "health", .notes = {{"e_verdict", verdict}}});
    return results;
  };
  EXPECT_FALSE(is_worse(compare(checked("pass"), checked("warn"), 0.05)));
  EXPECT_TRUE(is_worse(compare(checked("pass"), checked("fail"), 0.05)));
}

TEST(Compare, ShowsWhatDiffersBetweenTheMachines) {
  Results next = test::stored_survey();
  next.machines[0].gpu_driver = "590.1";
  EXPECT_THAT(compare(test::stored_survey(), next, 0.05).findings,
              Contains(Field(&Finding::text, "GPU driver: 580.178.04 -> 590.1")));
}

TEST(Compare, TracedCallsMatchByFileAndFunctionAndNotByLine) {
  const Results base{.records = {traced_call("/a/x.cu:10", "step", 5e4),
                                 traced_call("/a/x.cu:11", "step", 5e4),
                                 traced_call("/a/x.cu:30", "load", 5e4)}};
  const Results next{
      .records = {traced_call("/b/x.cu:17", "step", 1e5), traced_call("/b/x.cu:11", "load", 9e4)}};
  const Results comparison = compare(base, next, 0.05);
  EXPECT_THAT(subjects_that(comparison, Change::unchanged), ElementsAre("cudaMemcpy at x.cu in step"));
  EXPECT_THAT(subjects_that(comparison, Change::regressed), ElementsAre("cudaMemcpy at x.cu in load"));
}

TEST(Compare, ACopyThatIsPinnedImprovesAndACallThatIsGoneIsNoLoss) {
  Results before{.machines = {{}},
                 .records = {traced_call("a.py:1", "step", 9e5), traced_call("a.py:2", "log", 5e4)}};
  Results after{.machines = {{}}, .records = {traced_call("a.py:1", "step", 1e5)}};
  before.records[0].params = {{"e_src", "H0"}, {"e_dst", "G0"}};
  after.records[0].params = {{"e_src", "C0"}, {"e_dst", "G0"}};
  const Results comparison = compare(before, after, 0.05);
  EXPECT_THAT(subjects_that(comparison, Change::improved), ElementsAre(HasSubstr("in step")));
  EXPECT_EQ(comparison.records.at(1).text("e_verdict"), "removed");
  EXPECT_EQ(comparison.records.at(1).number("base"), 5e4);
  EXPECT_THAT(comparison.findings, ElementsAre(Field(&Finding::kind, "no_regression")));
}

/// A copy and then a wait for it, as PyTorch's `to` makes them. Times are in milliseconds.
Results copy_and_wait(double run, double copy, double wait, bool has_device_times) {
  Record waiting = traced_call("a.py:1", "step", 1e3 * wait);
  waiting.name = has_device_times ? "cudaFree" : "cudaStreamSynchronize";
  waiting.params = {{"e_kind", has_device_times ? "free" : "sync"}};
  if (has_device_times) waiting.metrics.set("waiting_us", 990 * wait);
  return {.machines = {{}},
          .records = {{.name = "trace", .metrics = {{"run_us", 1e3 * run}}},
                      traced_call("a.py:1", "step", 1e3 * copy),
                      waiting}};
}

TEST(Compare, ALongerWaitIsALossOnlyIfTheRunAndItsCallsGrew) {
  for (const bool has_device_times : {true, false}) {
    const auto is_worse_with = [&](double run, double copy, double wait) {
      return is_worse(compare(copy_and_wait(4000, 530, 2, has_device_times),
                              copy_and_wait(run, copy, wait, has_device_times), 0.05));
    };
    EXPECT_FALSE(is_worse_with(4100, 1, 84)) << "the copy is pinned, and the program starts slowly";
    EXPECT_FALSE(is_worse_with(3000, 530, 300)) << "the host's own work is quicker";
    EXPECT_TRUE(is_worse_with(4300, 530, 300));
    EXPECT_TRUE(is_worse_with(3000, 900, 2)) << "a call's own time always counts";
  }
}

TEST(Compare, AQuickerTraceOfABrokenProgramFails) {
  const Results whole = copy_and_wait(4000, 530, 2, true);
  const auto verdict_after = [&](const std::function<void(Results&)>& damage) {
    Results next = copy_and_wait(40, 5, 2, true);
    damage(next);
    return is_worse(compare(whole, next, 0.05));
  };
  EXPECT_FALSE(verdict_after([](Results&) {}));
  EXPECT_TRUE(verdict_after([](Results& next) { next.records[0].metrics.set("exit_status", 134); }));
  EXPECT_TRUE(verdict_after([](Results& next) { next.records[0].metrics.set("n_lost_calls", 7); }));
  EXPECT_TRUE(verdict_after([](Results& next) { next.findings = {{Severity::warning, "cut_short"}}; }));
  EXPECT_TRUE(verdict_after([](Results& next) { next.findings = {{Severity::warning, "exit"}}; }));
  EXPECT_TRUE(verdict_after([](Results& next) { next.records[1].metrics.set("n_failed", 10); }));
  EXPECT_TRUE(verdict_after([](Results& next) { next.records.resize(1); }));
}

TEST(Compare, ATracedWindowCountsHoweverLongTheRunIs) {
  const auto window = [](double milliseconds, const char* metric = "traced_us") {
    Results trace = copy_and_wait(60'000, 5, 2, true);
    trace.records[0].metrics.set(metric, 1e3 * milliseconds);
    return trace;
  };
  EXPECT_TRUE(is_worse(compare(window(100), window(174), 0.05)));
  EXPECT_FALSE(is_worse(compare(window(100), window(110), 0.05)));
  EXPECT_TRUE(is_worse(compare(window(3000, "active_us"), window(5000, "active_us"), 0.05)));
  EXPECT_FALSE(is_worse(compare(copy_and_wait(60'000, 5, 2, true), window(5000, "active_us"), 0.05)));
}

TEST(Compare, ResultsWithNothingInCommonDoNotPass) {
  const Results comparison = compare(one_record("t_us", {1}), test::stored_survey(), 0.05);
  EXPECT_TRUE(is_worse(comparison));
  EXPECT_THAT(comparison.findings, Contains(Field(&Finding::text, HasSubstr("no figure in common"))));
}

}  // namespace
}  // namespace ferry::compare
