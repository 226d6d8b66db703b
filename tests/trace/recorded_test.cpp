// Traces of real programs on an H100 and an H200. Each was also timed, untraced, beside a mended variant of
// itself.
#include "trace/model/timeline_records.hpp"
#include "traced.hpp"

namespace ferry::test {
namespace {

using testing::HasSubstr;

class Recorded : public TraceTest {
 protected:
  std::vector<Record> records_of(const std::string& name) const {
    const Traced traced = trace("--from trace-v2/" + name,
                                "tar xf $SOURCE/tests/data/event-log-v2.tar.xz trace-v2/" + name + ';');
    const ReplayTimes times = read_all<ReplayTimes>(traced.results.records).at(0);
    EXPECT_NEAR(times.replayed / times.measured, 1, 0.001);
    return traced.results.records;
  }

  /// The first piece of advice, whose saving must be within 25% of the real one.
  AdviceResult expect_advice(const std::string& name, std::string_view kind, double real_saving_ms) const {
    const AdviceResult advice = read_all<AdviceResult>(records_of(name)).at(0);
    EXPECT_EQ(advice.kind, kind);
    EXPECT_NEAR(microseconds(advice.saving) / 1e3 / real_saving_ms, 1, 0.25);
    return advice;
  }
};

TEST_F(Recorded, PyTorchWaitsForEachBatchsScores) {
  const AdviceResult advice = expect_advice("waits", "synchronise_in_loop", 204);
  EXPECT_THAT(advice.site, testing::EndsWith("score_reviews.py:37"));
  EXPECT_THAT(advice.native_stack, HasSubstr("at::native::"));
}

TEST_F(Recorded, PyTorchsLoadingStreamWaitsForAllKernels) {
  const AdviceResult advice = expect_advice("streams", "stream_wait", 230);
  EXPECT_THAT(advice.site, testing::EndsWith("offload_layers.py:23"));
  EXPECT_THAT(advice.library_line, HasSubstr("torch/cuda/streams.py"));
}

TEST_F(Recorded, JaxSleepsUntilEachLossHasArrived) {
  EXPECT_THAT(expect_advice("jax", "synchronise_in_loop", 168).code, HasSubstr("block_until_ready"));
}

TEST_F(Recorded, JaxsThreadsStageTheWeightsForEachCall) {
  const std::vector<Record> records = records_of("jax_weights");
  EXPECT_EQ(read_all<IdleTime>(records).at(0).cause, IdleCause::conversion);
  const auto advice = read_all<AdviceResult>(records);
  EXPECT_THAT(advice.at(0).site, testing::EndsWith("jax_checkpoint_eval.py:40"));
  EXPECT_THAT(advice.at(0).code, HasSubstr("device_put"));
  Microseconds saving{};
  for (const AdviceResult& each : advice) saving += each.saving;
  EXPECT_NEAR(saving.count() / 245e3, 1, 0.25);
}

TEST_F(Recorded, JaxsThreadsSleepWhilePythonDrawsABatch) {
  const std::vector<Record> records = records_of("jax_batches");
  const IdleTime idle = read_all<IdleTime>(records).at(0);
  EXPECT_EQ(idle.cause, IdleCause::host_work);
  EXPECT_THAT(idle.site, testing::EndsWith("jax_denoiser.py:41"));
  EXPECT_THAT(idle.native_code, HasSubstr("standard_normal"));
  EXPECT_EQ(read_all<AdviceResult>(records).at(0).kind, "starved_loader");
  EXPECT_EQ(read_all<StepTimes>(records).at(0).steps, 40);
}

TEST_F(Recorded, OneOfTwoRanksIsLateForBothTracers) {
  for (const char* name : {"ranks", "torch"})
    EXPECT_THAT(expect_advice(name, "late_rank", 465).evidence, HasSubstr("rank 1, which came last"));
}

}  // namespace
}  // namespace ferry::test
