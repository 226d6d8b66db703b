#include <gmock/gmock.h>

#include "simulated_run.hpp"

namespace ferry::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

constexpr Bytes large = mebibytes(64);
const std::string in_torch = "/env/site-packages/torch/_tensor.py";

double first_saving(const Results& results) {
  return advice_in(results).at(0).number(trace_key::saving).value();
}

/// Runs `round(run, number, is_mended)` both ways. The advice must name the waste alone, and come within 12%
/// of it.
AdviceResult expect_advice(const std::string& headline, int rounds,
                           const std::function<void(SimulatedRun&, unsigned, bool)>& round,
                           const std::vector<std::string>& frames = {}) {
  SimulatedRun wasteful({}, frames);
  SimulatedRun mended({}, frames);
  for (unsigned number = 0; std::cmp_less(number, rounds); ++number) {
    round(wasteful, number, false);
    round(mended, number, true);
  }
  EXPECT_THAT(headlines(mended.summary()), IsEmpty());
  const Results results = wasteful.summary();
  EXPECT_THAT(headlines(results), ElementsAre(headline));
  EXPECT_NEAR(first_saving(results) / (wasteful.elapsed_us() - mended.elapsed_us()), 1, 0.12) << headline;
  return read_all<AdviceResult>(results.records).at(0);
}

TEST(Advice, PricesPageableCopies) {
  expect_advice("pageable_copy at app.cu:1", 20, [](SimulatedRun& run, unsigned, bool mended) {
    run.copy(1, {mended ? pinned : pageable, gpu}, large);
  });
}

TEST(Advice, PricesBoostFirstForTheWholeProgram) {
  const auto program = [](double pageable_rate, double mover_rate, Bytes size) {
    auto run = std::make_unique<SimulatedRun>(
        PaperMachine{.pageable_rate = pageable_rate, .mover_rate = mover_rate});
    for (int round = 0; round < 40; ++round) {
      run->copy(1, {pageable, gpu}, size);
      run->launch(2, 100);
      run->copy(3, {gpu, pageable}, size / 2);
    }
    return run;
  };
  const auto plain = program(7e9, 20e9, large);
  const Results results = plain->summary();
  EXPECT_THAT(headlines(results), ElementsAre("boost at app.cu:1", "pageable_copy at app.cu:1",
                                              "pageable_copy at app.cu:3", "copy_overlap at app.cu:1"));
  EXPECT_NEAR(first_saving(results) / (plain->elapsed_us() - program(20e9, 0, large)->elapsed_us()), 1, 0.05);
  EXPECT_NEAR(first_saving(plain->summary(true, false)) / first_saving(results), 1, 0.05);
  // Pinning after it saves only the rest.
  const auto remaining = [](const Results& advised) {
    return read_all<AdviceResult>(advised.records).back().remaining.value();
  };
  EXPECT_NEAR(remaining(results) / remaining(program(7e9, 0, large)->summary()), 1.1, 0.1);

  const auto has_no_boost = Not(testing::Contains(testing::StartsWith("boost")));
  EXPECT_THAT(headlines(plain->summary(true, true, false, {{Severity::note, "boosted"}})), has_no_boost);
  EXPECT_THAT(headlines(program(7e9, 7e9, large)->summary()), has_no_boost);
  EXPECT_THAT(headlines(program(7e9, 20e9, kibibytes(512))->summary()), has_no_boost);
}

TEST(Advice, PricesSmallCopies) {
  expect_advice("small_copies at app.cu:1", 10, [](SimulatedRun& run, unsigned, bool mended) {
    for (int i = 0; i < (mended ? 1 : 200); ++i) run.copy(1, {pinned, gpu}, kibibytes(mended ? 200 : 1));
    run.launch(2, 30);
  });
}

TEST(Advice, PricesAllocationAndPinningWithoutTheKernelsThatFreeWaitsFor) {
  for (const auto& [take, give, headline] :
       {std::tuple(CallKind::alloc, CallKind::free, "allocation_in_loop at app.cu:1"),
        {CallKind::pin, CallKind::unpin, "pinning_in_loop at app.cu:1"}}) {
    expect_advice(headline, 50, [&](SimulatedRun& run, unsigned number, bool mended) {
      if (!mended || number == 0) run.allocate(1, take, 4096);
      run.launch(2, 1000);
      if (!mended) run.free(3, give, 4096);
    });
  }
}

TEST(Advice, PricesTheLinesThatEmptyTheCacheAsOne) {
  const auto round = [](SimulatedRun& run, unsigned number, bool mended) {
    if (number == 0) {
      run.library_function = "empty_cache";
      for (int block = 0; block < 100; ++block) run.free(1, CallKind::free, 1);
      run.library_function = "inner";
      for (int block = 0; block < 100; ++block) run.allocate(2, CallKind::alloc, 1);
      run.launch(3, 10);
    }
    for (const int line : {10, 20}) {
      if (!mended) run.allocate(line, CallKind::alloc, 4096);
      run.launch(line + 1, 1000);
      if (mended) continue;
      run.library_function = "empty_cache";
      // As with expandable segments.
      if (line == 10) run.synchronise(line + 2);
      run.free(line + 2, CallKind::free, 4096);
      run.library_function = "inner";
    }
  };
  const AdviceResult advice = expect_advice("allocation_in_loop at app.py:12", 50, round,
                                            {"/env/site-packages/torch/cuda/memory.py"});
  EXPECT_THAT(advice.other_lines, testing::StartsWith("app.py:22 "));
  EXPECT_THAT(advice.evidence, HasSubstr("back 100 times together with 1 other line, and 99 blocks"));
}

TEST(Advice, PricesAWaitInEachRoundWhicheverSideIsSlower) {
  for (const double kernel_us : {120, 300}) {
    expect_advice("synchronise_in_loop at app.cu:2", 500, [&](SimulatedRun& run, unsigned, bool mended) {
      run.compute(100);
      run.launch(1, kernel_us);
      if (mended) return;
      run.copy(2, {gpu, pageable}, Bytes(4));
      run.synchronise(2);
    });
  }
}

TEST(Advice, PricesCopiesThatCouldOverlapKernels) {
  for (const double kernel_us : {500, 3000}) {
    expect_advice("copy_overlap at app.cu:1", 30, [&](SimulatedRun& run, unsigned number, bool mended) {
      const std::uint32_t stream = mended ? number % 3 : 0;
      run.copy_async(1, {pinned, gpu}, large, stream);
      run.launch(2, kernel_us, stream);
      run.copy_async(3, {gpu, pinned}, large / 2, stream);
    });
  }
}

void visit_both_sides(SimulatedRun& run, CallKind cause) {
  run.launch(2, 0);
  double faults_us = 0;
  for (int i = 0; i < 8; ++i) faults_us += run.migrate(1, {pageable, gpu}, mebibytes(2), cause);
  run.lengthen(100 + faults_us);
  run.synchronise(3);
  for (int i = 0; i < 8; ++i) run.compute(run.migrate(1, {gpu, pageable}, mebibytes(2), cause));
}

TEST(Advice, PricesManagedPingPong) {
  expect_advice("managed_ping_pong at app.cu:1", 10, [](SimulatedRun& run, unsigned, bool mended) {
    if (!mended) return visit_both_sides(run, CallKind::migration);
    run.launch(2, 100);
  });
}

TEST(Advice, HasNoneOnManagedMemoryThatIsPrefetched) {
  SimulatedRun run;
  for (int i = 0; i < 20; ++i) visit_both_sides(run, CallKind::prefetch);
  EXPECT_THAT(headlines(run.summary()), Not(testing::Contains(HasSubstr("managed"))));
}

TEST(Advice, PricesBytesThatCrossAgain) {
  expect_advice("sent_twice at app.cu:1", 20, [](SimulatedRun& run, unsigned number, bool mended) {
    if (!mended || number == 0) run.copy(1, {pinned, gpu}, large).digest = 7;
  });
  expect_advice("sent_back_unchanged at app.cu:2", 20, [](SimulatedRun& run, unsigned number, bool mended) {
    run.copy(1, {pinned, gpu}, large).digest = number + 1;
    if (!mended) run.copy(2, {gpu, pinned}, large).digest = number + 1;
  });
}

TEST(Advice, FindsWaitsThatHideEachOtherTogether) {
  const AdviceResult advice = expect_advice("synchronise_in_loop at app.py:3", 50,
                                            [](SimulatedRun& run, unsigned, bool mended) {
                                              run.compute(800);
                                              run.launch(2, 1000);
                                              for (const int line : {3, 4}) {
                                                run.launch(line, 5);
                                                if (mended) continue;
                                                run.copy_async(line, {gpu, pinned}, Bytes(4));
                                                run.synchronise_stream(line, 0);
                                              }
                                            },
                                            {in_torch});
  EXPECT_THAT(advice.other_lines, testing::StartsWith("app.py:4"));
  EXPECT_THAT(advice.code, HasSubstr("detach"));
}

TEST(Advice, LeadsToTheLibrarysLineBehindTheUsers) {
  const std::string trainer = "/env/site-packages/fitting/trainer.py";
  const AdviceResult advice = expect_advice("synchronise_in_loop at app.py:1", 50,
                                            [](SimulatedRun& run, unsigned, bool mended) {
                                              run.compute(800);
                                              run.launch(1, 1000);
                                              if (!mended) run.synchronise(1);
                                            },
                                            {trainer, in_torch});
  EXPECT_EQ(advice.library_line, trainer + ":9 in inner");
  EXPECT_THAT(advice.remedy, HasSubstr("setting"));
}

TEST(Advice, FollowsWorkThatIsHandedToAnotherThread) {
  expect_advice("synchronise_in_loop at app.cu:3", 50, [](SimulatedRun& run, unsigned, bool mended) {
    run.compute(1500);
    run.launch(1, 1000);
    run.hand_over_to(2);
    run.compute(200);
    run.launch(2, 1000);
    run.hand_over_to(1);
    run.launch(3, 10);
    if (!mended) run.synchronise(3);
  });
}

TEST(Advice, FindsAWaitThatIsNoCall) {
  const AdviceResult advice = expect_advice("synchronise_in_loop at app.py:3", 50,
                                            [](SimulatedRun& run, unsigned, bool mended) {
                                              run.compute(1500);
                                              run.launch(2, 2000);
                                              if (!mended) run.sleep_for_stream(3, 0);
                                            },
                                            {"/envs/torch/lib/python3.12/site-packages/jax/_src/array.py"});
  EXPECT_THAT(advice.code, HasSubstr("block_until_ready"));
}

TEST(Advice, FindsTheWaitOfAThreadThatFetchesForTheCaller) {
  expect_advice("synchronise_in_loop at app.cu:3", 50, [](SimulatedRun& run, unsigned, bool mended) {
    run.compute(1500);
    run.launch(1, 2000);
    run.record(2, 1, 0);
    if (mended) return;
    run.hand_over_to(2);
    run.sleep_for_stream(0, 0);
    run.wait_for_event(3, 1, 1);
    run.copy_async(3, {gpu, pinned}, Bytes(4), 1);
    run.hand_over_to(1);
  });
}

TEST(Advice, PricesHostAndGpuTakingTurns) {
  expect_advice("taking_turns at app.cu:2", 100, [](SimulatedRun& run, unsigned number, bool mended) {
    run.launch(1, 3000, mended ? number % 2 : 0);
    run.copy_async(2, {gpu, mended ? pinned : pageable}, mebibytes(4), mended ? number % 2 : 0);
    if (mended) run.synchronise_stream(2, (number + 1) % 2);
    run.compute(2500);
  });
}

TEST(Advice, PricesAnUploadThatWaitsForKernels) {
  const AdviceResult advice =
      expect_advice("pageable_copy at app.cu:2", 40, [](SimulatedRun& run, unsigned, bool mended) {
        run.launch(1, 3000);
        run.copy_async(2, {mended ? pinned : pageable, gpu}, mebibytes(4));
        run.compute(2000);
        run.launch(3, 500);
      });
  EXPECT_THAT(advice.evidence, HasSubstr("for earlier work"));
}

TEST(Advice, NamesATemporaryAndDoesNotAdviseToPinIt) {
  const AdviceResult advice =
      expect_advice("pageable_temporary at app.py:1", 30,
                    [](SimulatedRun& run, unsigned number, bool mended) {
                      if (!mended) run.compute(3000, 1);
                      run.copy_async(1, {mended ? pinned : pageable, gpu}, mebibytes(16)).address = number;
                      run.launch(2, 4000);
                      if (!mended) run.compute(4000, 1);
                    },
                    {in_torch});
  EXPECT_THAT(advice.remedy + advice.code, Not(HasSubstr("pin")));
}

TEST(Advice, PricesAStarvedLoaderAndNamesADataLoaderOnlyWhereThereIsOne) {
  for (const std::string loader :
       {"/env/site-packages/torch/utils/data/dataloader.py", "/env/site-packages/PIL/Image.py"}) {
    const AdviceResult advice = expect_advice("starved_loader at app.py:1", 60,
                                              [&](SimulatedRun& run, unsigned, bool mended) {
                                                if (!mended) run.compute(20'000, 1, loader);
                                                run.copy_async(2, {pinned, gpu}, mebibytes(1));
                                                run.launch(3, 3000);
                                              },
                                              {in_torch});
    EXPECT_EQ(advice.code.find("DataLoader") != std::string::npos, loader.find("torch") != std::string::npos);
  }
}

TEST(Advice, AsksForMoreWorkersWhereTheLoaderHasSome) {
  const AdviceResult advice =
      expect_advice("starved_loader at app.py:1", 60,
                    [&](SimulatedRun& run, unsigned, bool mended) {
                      if (!mended)
                        run.compute(10'000, 1, "/env/site-packages/torch/utils/data/dataloader.py", true);
                      run.copy_async(2, {pinned, gpu}, mebibytes(1));
                      run.launch(3, 5000);
                    },
                    {in_torch});
  EXPECT_THAT(advice.evidence, HasSubstr("2 times as many"));
  EXPECT_THAT(advice.code, IsEmpty());
}

TEST(Advice, AsksToKeepWorkersThatEndWithEachEpoch) {
  SimulatedRun run({}, {in_torch});
  run.library_function = "_MultiProcessingDataLoaderIter._shutdown_workers";
  for (int batch = 0; batch < 60; ++batch) {
    if (batch % 10 == 9) run.compute(100'000, 1, "/env/site-packages/torch/utils/data/dataloader.py", true);
    run.copy_async(2, {pinned, gpu}, mebibytes(1));
    run.launch(3, 1000);
  }
  EXPECT_THAT(read_all<AdviceResult>(run.summary().records).at(0).code, HasSubstr("persistent_workers"));
}

TEST(Advice, PricesALoopThatLaunchesBound) {
  expect_advice("launch_bound at app.cu:1", 50, [](SimulatedRun& run, unsigned, bool mended) {
    for (int i = 0; i < (mended ? 1 : 100); ++i) {
      run.compute(12);
      run.launch(1, mended ? 300 : 3);
    }
  });
}

TEST(Advice, PricesALibrarysWorkBetweenItsLaunchesAsPartOfAGraph) {
  const auto step = [](SimulatedRun& run, unsigned, bool mended) {
    run.compute(800, 2);
    for (int i = 0; i < (mended ? 1 : 20); ++i) {
      if (i % 10 == 1) run.compute(700, 1);
      run.compute(12);
      run.launch(1, mended ? 60 : 3);
    }
    run.launch(3, 3);
    run.launch(4, 3);
  };
  expect_advice("launch_bound at app.py:1", 50, step, {in_torch});
}

TEST(Advice, TakesWaitsOutOfAStepBeforeItAdvisesAGraph) {
  const auto advice_with = [](int waits_in_step) {
    SimulatedRun run;
    for (int step = 0; step < 20; ++step) {
      for (int i = 0; i < 100; ++i) {
        run.compute(20);
        run.launch(1, 6);
        if (i >= 100 - waits_in_step) run.synchronise(2);
      }
      run.launch(3, 3);
      run.launch(4, 3);
    }
    return headlines(run.summary());
  };
  EXPECT_THAT(advice_with(1), ElementsAre("launch_bound at app.cu:1"));
  EXPECT_THAT(advice_with(50), ElementsAre("synchronise_in_loop at app.cu:2", "launch_bound at app.cu:1"));
}

TEST(Advice, PricesANeedlessWaitBetweenStreams) {
  const AdviceResult advice =
      expect_advice("stream_wait at app.cu:2", 100, [](SimulatedRun& run, unsigned, bool mended) {
        run.record(1, 1, 0);
        if (!mended) run.wait_for_event(2, 1, 1);
        run.copy_async(3, {pinned, gpu}, large, 1);
        run.record(4, 2, 1);
        run.wait_for_event(5, 2, 0);
        run.launch(6, 2000);
      });
  EXPECT_THAT(advice.evidence, HasSubstr("100 times for the kernels"));
}

TEST(Advice, NamesALateRankAndItsLine) {
  SimulatedRun run({}, {in_torch});
  for (int rank = 0; rank < 3; ++rank) {
    if (rank > 0) run.next_process();
    run.launch(1, 1);
    for (int step = 1; step <= 20; ++step) {
      if (rank == 1) run.compute(3000, 7);
      run.launch(2, 5000);
      run.all_reduce(3, step * 9000);
      run.synchronise(3);
    }
  }
  const auto advice = read_all<AdviceResult>(run.summary().records);
  const auto late = std::ranges::find(advice, "late_rank", &AdviceResult::kind);
  ASSERT_NE(late, advice.end());
  EXPECT_THAT(late->evidence, testing::AllOf(HasSubstr("rank 1"), HasSubstr("app.py:7")));
  // Each step could be as short as the other ranks' 6 ms.
  EXPECT_NEAR(microseconds(*advice.back().remaining), 20 * 6000, 5000);
}

TEST(Advice, AddsUpToWhatAllEditsSaveTogether) {
  std::array<SimulatedRun, 2> runs;
  for (const bool mended : {false, true}) {
    SimulatedRun& run = runs.at(mended ? 1 : 0);
    for (int i = 0; i < 100; ++i) {
      if (!mended) run.allocate(1, CallKind::alloc, 1);
      run.copy_async(2, {mended ? pinned : pageable, gpu}, mebibytes(4));
      run.compute(1500);
      run.launch(3, 2000);
      if (mended) continue;
      run.synchronise(4);
      run.free(5, CallKind::free, 1);
    }
  }
  const auto advice = read_all<AdviceResult>(runs[0].summary().records);
  ASSERT_GE(advice.size(), 2U);
  double sum = 0;
  for (const AdviceResult& each : advice) sum += microseconds(each.saving);
  EXPECT_NEAR(sum / (runs[0].elapsed_us() - runs[1].elapsed_us()), 1, 0.05);
  EXPECT_NEAR(microseconds(*advice.back().remaining), runs[0].elapsed_us() - sum, 1);
}

TEST(Advice, PromisesNothingThatIsTheTracersOwnCost) {
  SimulatedRun run;
  run.set_overhead(300);
  for (int i = 0; i < 100; ++i) {
    run.launch(1, 1000);
    run.synchronise(2);
  }
  EXPECT_THAT(headlines(run.summary()), IsEmpty());
}

TEST(Advice, HasNoneOnPageableMemoryWhereThatIsAsFast) {
  SimulatedRun run({.pageable_rate = 49e9});
  for (int i = 0; i < 20; ++i) run.copy(1, {pageable, gpu}, large);
  EXPECT_THAT(headlines(run.summary()), IsEmpty());
}

TEST(Advice, ChargesForPinningBuffersThatAreCopiedOnce) {
  SimulatedRun run;
  for (unsigned i = 0; i < 20; ++i) run.copy(1, {pageable, gpu}, large).address = i;
  EXPECT_LT(first_saving(run.summary()), 0.2 * run.elapsed_us());
}

TEST(Advice, DoesNotChargeACopyForTheKernelThatItWaitsFor) {
  SimulatedRun run;
  run.launch(1, 100'000);
  for (int i = 0; i < 3; ++i) run.copy(2, {gpu, pageable}, large);
  const Results results = run.summary();
  const Record& copies = results.records.at(1);
  EXPECT_NEAR(*copies.number(trace_key::waiting), 100'000, 1);
  EXPECT_NEAR(*copies.number(key::bandwidth), 7, 0.01);
  EXPECT_NEAR(*copies.number(key::share_of_limit), 14, 0.1);
  EXPECT_NEAR(first_saving(results), 18'000, 100);
  EXPECT_NEAR(first_saving(run.summary(true, false)), 18'000, 100);
}

TEST(Advice, HasNoneOnCopiesThatAnotherThreadsKernelsHide) {
  SimulatedRun run;
  for (int i = 0; i < 20; ++i) run.copy(1, {pageable, gpu}, large, 1);
  run.next_thread();
  for (int i = 0; i < 300; ++i) {
    run.launch(2, 1000);
    run.compute(990);
  }
  EXPECT_THAT(headlines(run.summary()), IsEmpty());
}

TEST(Advice, HasNoneOnWaitsThatKeepTheGpuBusyOrOnMemoryThatIsKept) {
  SimulatedRun run;
  for (unsigned i = 0; i < 100; ++i) {
    run.allocate(1, CallKind::alloc, i);
    run.compute(i == 1 ? 2e6 : 0);  // Compiling a kernel, once.
    run.launch(2, 20'000);
    run.synchronise(3);
  }
  EXPECT_THAT(headlines(run.summary()), IsEmpty());
}

TEST(Advice, IsRankedAndWithoutAProfileKeepsWhatNeedsNone) {
  SimulatedRun run;
  for (int i = 0; i < 20; ++i) {
    run.allocate(1, CallKind::alloc, 1);
    run.copy(2, {pageable, gpu}, mebibytes(8));
    run.free(3, CallKind::free, 1);
  }
  EXPECT_THAT(headlines(run.summary()),
              ElementsAre("pageable_copy at app.cu:2", "allocation_in_loop at app.cu:1"));
  EXPECT_THAT(advice_in(run.summary()).at(0).text(trace_key::evidence),
              HasSubstr("copied 168 MB from pageable memory at 6.9"));
  EXPECT_THAT(headlines(run.summary(false)), ElementsAre("allocation_in_loop at app.cu:1"));
  EXPECT_EQ(run.summary(false).findings.at(0).kind, "no_profile");
}

TEST(Advice, CountsTheSavingOfRanksThatRunSideBySideOnce) {
  SimulatedRun run;
  const auto work = [&] {
    for (int i = 0; i < 20; ++i) run.copy(1, {pageable, gpu}, large);
  };
  work();
  const double alone = first_saving(run.summary());
  run.next_process();
  work();
  EXPECT_NEAR(first_saving(run.summary()), alone, 1);
}

}  // namespace
}  // namespace ferry::test
