#include "analysis/comparison.hpp"

#include <gmock/gmock.h>

#include <random>

#include "analysis/identity.hpp"
#include "support/errors.hpp"
#include "support/surveys.hpp"

namespace ferry::analysis {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::Field;
using testing::HasSubstr;
using testing::IsEmpty;

std::vector<std::string> subjects_that(const Results& comparison, Change change) {
  std::vector<std::string> subjects;
  for (const Record& record : comparison.records) {
    const std::string subject = record.text(report_key::subject);
    if (record.text(report_key::verdict) == change_names.of(change) &&
        std::ranges::count(subjects, subject) == 0)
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

TEST(Compare, NoiseBetweenRunsThatNoSampleShowsIsNoRegression) {
  std::mt19937 chance(1);  // NOLINT(bugprone-random-generator-seed): a failure must repeat.
  const auto disturbed = [&] {
    Results survey = test::stored_survey();
    for (Record& record : survey.records) {
      const bool on_host =
          record.text("e_exe") == "C0" || record.text("e_device") == "cpu" || record.name == "overhead";
      test::slow_down(record, std::lognormal_distribution(0.0, on_host ? 0.1 : 0.004)(chance));
    }
    return survey;
  };
  for (int pair = 0; pair < 5; ++pair) {
    const Results comparison = compare(disturbed(), disturbed(), 0.05);
    EXPECT_THAT(subjects_that(comparison, Change::regressed), IsEmpty());
    EXPECT_THAT(subjects_that(comparison, Change::unsure), testing::Not(IsEmpty()));
  }
}

TEST(Compare, OneSizeOfASweepAloneIsUnsure) {
  Results next = test::stored_survey();
  for (Record& record : next.records) {
    if (record.text("e_exe") == "G0" && record.size("payload_B") == mebibytes(16)) test::slow_down(record, 5);
  }
  const Results comparison = compare(test::stored_survey(), next, 0.05);
  EXPECT_FALSE(is_worse(comparison));
  EXPECT_THAT(subjects_that(comparison, Change::unsure), ElementsAre("G0 -> G0 -> G0"));
}

TEST(Compare, ABusyHostExcusesALinkALittleAndAGpuNotAtAll) {
  std::mt19937 chance(1);  // NOLINT(bugprone-random-generator-seed): a failure must repeat.
  const auto regressed = [&](double host_noise, double slowdown) {
    Results next = test::stored_survey();
    for (Record& record : next.records) {
      if (record.text("e_exe") == "C0" || record.text("e_device") == "cpu") {
        test::slow_down(record, std::lognormal_distribution(0.0, host_noise)(chance));
      } else if (record.text("e_dst") == "G0" && record.text("e_part") == "sweep" &&
                 record.text("e_src") != "H0") {
        test::slow_down(record, slowdown);
      }
    }
    return subjects_that(compare(test::stored_survey(), next, 0.05), Change::regressed);
  };
  EXPECT_THAT(regressed(0.01, 1.12), Contains("C0 -> D0 -> G0"));
  EXPECT_THAT(regressed(0.25, 1.12), testing::UnorderedElementsAre("G0 -> D0 -> G0", "G0 -> G0 -> G0"));
  EXPECT_THAT(regressed(0.25, 2), Contains("C0 -> D0 -> G0"));
}

TEST(Compare, AGpuThatHasBecomeErraticDoesNotHideBehindItsOwnScatter) {
  std::mt19937 chance(1);  // NOLINT(bugprone-random-generator-seed): a failure must repeat.
  Results throttled = test::stored_survey();
  for (Record& record : throttled.records) {
    if (record.text("e_src") == "G0" && record.text("e_dst") == "G0")
      test::slow_down(record, std::uniform_real_distribution(1.0, 2.0)(chance));
  }
  EXPECT_THAT(subjects_that(compare(test::stored_survey(), throttled, 0.05), Change::regressed),
              Contains("G0 -> G0 -> G0"));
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
  EXPECT_FALSE(is_worse(compare(runs({100, 130, 80}), runs({125, 150, 95}), 0.02)));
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

TEST(Compare, ListsWhatIsMissingAndWhatNewlyFailed) {
  Results next = test::stored_survey();
  std::erase_if(next.records, [](const Record& record) { return record.text("e_benchmark") == "dot"; });
  const Results lacking = compare(test::stored_survey(), next, 0.05);
  EXPECT_THAT(subjects_that(lacking, Change::missing), ElementsAre("dot on cpu", "dot on gpu0"));
  EXPECT_FALSE(is_worse(lacking));
  next.records.front().withdraw(Status::failed, "wrong data");
  EXPECT_TRUE(is_worse(compare(test::stored_survey(), next, 0.05)));
  EXPECT_FALSE(is_worse(compare(next, next, 0.05)));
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

TEST(Compare, ResultsWithNothingInCommonAreRefused) {
  EXPECT_THAT(test::error_of([] { compare(one_record("t_us", {1}), test::stored_survey(), 0.05); }),
              HasSubstr("no measurement in common"));
}

}  // namespace
}  // namespace ferry::analysis
