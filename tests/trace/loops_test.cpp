// Which repetition is a loop's step, and what is only its warm-up.
#include <gmock/gmock.h>

#include "simulated_run.hpp"

namespace ferry::test {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

TEST(TypicalStep, IsALoadersBatchAndNotAnEpoch) {
  SimulatedRun run({}, {"/env/site-packages/torch/_tensor.py"});
  for (int epoch = 0; epoch < 10; ++epoch) {
    for (int batch = 0; batch < 8; ++batch) {
      run.compute(2000, 1, "/env/site-packages/torch/utils/data/dataloader.py");
      run.copy_async(2, {pinned, gpu}, mebibytes(1));
      run.launch(3, 1000);
    }
    for (const int line : {4, 5, 6}) run.launch(line, 100);
  }
  EXPECT_EQ(read_all<StepTimes>(run.summary().records).at(0).steps, 80U);
}

TEST(TypicalStep, IsNotWhatALibraryRepeatsAsItStarts) {
  SimulatedRun run;
  for (int step = 0; step < 300; ++step) {
    run.launch(1, 10);
    for (int stream = 0; stream < 4 && step == 0; ++stream) {
      for (const int line : {10, 11, 12}) run.launch(line, 10);
    }
    run.launch(2, 10);
  }
  EXPECT_EQ(read_all<StepTimes>(run.summary().records).at(0).steps, 300U);
}

TEST(TypicalStep, IsNotABurstOfFewerRoundsHoweverLongThatTakes) {
  SimulatedRun run;
  for (int step = 0; step < 30; ++step) {
    run.launch(1, 10);
    for (int trial = 0; trial < 6 && (step == 0 || step == 29); ++trial) {
      for (const int line : {10, 11, 12}) run.launch(line, 5000);
      run.synchronise(13);
    }
    run.launch(2, 10);
    run.synchronise(3);
  }
  EXPECT_EQ(read_all<StepTimes>(run.summary().records).at(0).steps, 30U);
}

/// In the steps that `tunes`, the library behind line 1 tries its algorithms, each with a workspace and a
/// wait.
Results tune_and_run(const std::function<bool(int)>& tunes) {
  SimulatedRun run({}, {"/env/site-packages/torch/nn/modules/conv.py"});
  for (int step = 0; step < 48; ++step) {
    for (int trial = 0; trial < 50 && tunes(step); ++trial) {
      run.allocate(1, CallKind::alloc, 1);
      run.compute(400);
      run.launch(1, 500);
      run.synchronise(1);
      run.free(1, CallKind::free, 1);
    }
    for (const int line : {1, 2, 3}) run.launch(line, 300);
  }
  return run.summary();
}

TEST(Advice, HasNoneOnALibrarysWarmUpUnlessThatGoesOn) {
  EXPECT_THAT(headlines(tune_and_run([](int step) { return step == 0; })), IsEmpty());
  EXPECT_THAT(headlines(tune_and_run([](int step) { return step == 0 || step == 47; })), IsEmpty());
  EXPECT_THAT(headlines(tune_and_run([](int step) { return step < 8; })), IsEmpty());
  EXPECT_THAT(headlines(tune_and_run([](int step) { return step % 6 == 0; })),
              testing::Contains("allocation_in_loop at app.py:1"));
}

TEST(Advice, NamesTheWaitsOfAnInnerLoopThatRunsOnce) {
  SimulatedRun run;
  for (int step = 0; step < 48; ++step) {
    for (const int line : {1, 2, 3}) run.launch(line, 300);
    for (int sample = 0; sample < 100 && step == 10; ++sample) {
      run.compute(400);
      run.launch(4, 500);
      run.synchronise(5);
    }
  }
  EXPECT_THAT(headlines(run.summary()), ElementsAre("synchronise_in_loop at app.cu:5"));
}

}  // namespace
}  // namespace ferry::test
