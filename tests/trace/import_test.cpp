// Reading the traces of torch.profiler.
#include <csignal>

#include "support/property.hpp"
#include "trace/advice/summary.hpp"
#include "trace/import/torch_trace.hpp"
#include "trace/model/timeline_records.hpp"
#include "traced.hpp"

namespace ferry::test {
namespace {

using testing::HasSubstr;

/// The events of a file. Times are in microseconds, and `number` joins a call and its work.
struct Events {
  void operator()(std::string_view category, const std::string& name, std::int64_t start, int length,
                  int number = 0) {
    text += fmt::format(
        R"({}{{"ph":"X","cat":"{}","name":"{}","pid":9,"tid":9,"ts":{}.125,"dur":{},"args":{{"correlation":{},"device":0,"stream":7,"bytes":4}}}})",
        text.empty() ? "" : ",\n", category, name, 1'700'000'000'000'000 + start, length, number);
  }
  std::string file(int rank = 0) const {
    return fmt::format(R"({{"distributedInfo":{{"backend":"nccl","rank":{}}},"traceEvents":[{}]}})", rank,
                       text);
  }

  std::string text;
};

/// Ten steps in which the host works for `host_us`, launches 1 ms of work and a collective that ends 5 ms
/// into the step, and reads a value.
std::string trace_of(int rank, int host_us, const std::string& vendor = "cuda") {
  Events add;
  add("python_function", "train.py(1): <module>", 0, 60'000);
  for (int step = 0; step < 10; ++step) {
    const int start = (step * 5020) + host_us;
    add("python_function", "train.py(20): prepare", start - host_us, host_us);
    add("python_function", "torch/nn/modules/module.py(9): forward", start, 20);
    add("cuda_runtime", vendor + "LaunchKernel", start, 4, (4 * step) + 1);
    add("kernel", "void at::native::add<4>(int, float (*)(int))", start + 5, 1000, (4 * step) + 1);
    add("cuda_runtime", vendor + "LaunchKernel", start + 10, 4, (4 * step) + 2);
    add("kernel", "ncclDevKernel_AllReduce(ncclDevComm*)", start + 1005, 3995 - host_us, (4 * step) + 2);
    add("cpu_op", "aten::item", start + 20, 4995 - host_us);
    add("cuda_runtime", vendor + "MemcpyAsync", start + 21, 4, (4 * step) + 3);
    add("gpu_memcpy", "Memcpy DtoH (Device -> Pinned)", (step * 5020) + 5001, 2, (4 * step) + 3);
    add("cuda_runtime", vendor + "StreamSynchronize", start + 26, 4984 - host_us, (4 * step) + 4);
  }
  return add.file(rank);
}

using Import = TraceTest;

/// Forty steps of a convolution and a sum, whose scopes overlap by `overlap`. In the steps that `tunes`, the
/// convolution times six algorithms, inside the Python function `tuner` if that is given.
std::string tuning_trace(int overlap, const std::function<bool(int)>& tunes, const std::string& tuner = "") {
  Events add;
  int now = 0;
  int number = 0;
  int busy_until = 0;
  const auto launch = [&] {
    add("cuda_runtime", "cudaLaunchKernel", now + 2, 4, ++number);
    busy_until = std::max(busy_until, now + 7);
    add("kernel", "kernel", busy_until, 300, number);
    busy_until += 300;
    now += 20;
  };
  add("python_function", "train.py(1): <module>", 0, 1'000'000);
  for (int step = 0; step < 40; ++step) {
    const int start = now++;
    for (int trial = 0; trial < 6 && tunes(step); ++trial) {
      const int begin = now;
      now += 900;
      launch();
      add("cuda_runtime", "cudaDeviceSynchronize", now, busy_until + 2 - now, ++number);
      now = busy_until + 5;
      if (!tuner.empty()) add("python_function", tuner, begin, now - begin);
    }
    launch();
    add("python_function", "torch/nn/modules/conv.py(9): forward", start, now - start + overlap);
    if (tuner.empty()) add("cpu_op", "aten::conv2d", start + 1, now - start - 2);
    add("python_function", "train.py(30): total", now, 20 + overlap);
    launch();
  }
  return add.file();
}

TEST_F(Import, TakesScopesThatOverlapByARoundingAsSiblings) {
  sandbox.write("a.json", tuning_trace(1, [](int) { return false; }));
  const Traced traced = trace("--from a.json");
  EXPECT_EQ(traced.calls("cudaLaunchKernel", "train.py:1"), 40);
  EXPECT_EQ(traced.calls("cudaLaunchKernel", "train.py:30"), 40);
}

TEST_F(Import, AdvisesAgainstTuningOnlyWhereItGoesOn) {
  sandbox.write("a.json",
                tuning_trace(0, [](int step) { return step == 0; }, "triton/testing.py(9): do_bench"));
  const Traced once = trace("--from a.json");
  EXPECT_THAT(once.err, testing::AllOf(HasSubstr("has 40 steps"), testing::Not(HasSubstr("Advice 1"))));
  sandbox.write("a.json", tuning_trace(0, [](int) { return true; }));
  EXPECT_THAT(trace("--from a.json").err, HasSubstr("torch.backends.cudnn.benchmark = False"));
}

/// Twenty steps that begin with a full cache, and allocate what it lacks. In those that `frees`, these Python
/// functions, outermost first, give it back.
std::string freeing_trace(const std::function<bool(int)>& frees, const std::vector<std::string>& functions) {
  Events add;
  int now = 0;
  int number = 0;
  const auto call_thrice = [&](const char* name) {
    for (int block = 0; block < 3; ++block, now += 1000) add("cuda_runtime", name, now + 5, 990, ++number);
  };
  add("python_function", "train.py(1): <module>", 0, 1'000'000);
  for (int step = 0; step < 20; ++step) {
    if (step > 0 && frees(step - 1)) call_thrice("cudaMalloc");
    add("cuda_runtime", "cudaLaunchKernel", now + 2, 4, ++number);
    add("kernel", "kernel", now + 7, 300, number);
    now += 320;
    if (!frees(step)) continue;
    for (int depth = 0; const std::string& function : functions) {
      add("python_function", function, now + depth, 3000 - (2 * depth));
      ++depth;
    }
    call_thrice("cudaFree");
  }
  return add.file();
}

TEST_F(Import, AdvisesAgainstEmptyingTheCacheOnlyWhereTheProgramRepeatsThat) {
  const auto report = [&](const std::function<bool(int)>& frees, const std::vector<std::string>& functions) {
    sandbox.write("a.json", freeing_trace(frees, functions));
    return trace("--from a.json").err;
  };
  const std::string own = "train.py(50): clean_up";
  const std::string empty = "torch/cuda/memory.py(212): empty_cache";
  const auto often = [](int step) { return step % 2 == 1; };
  EXPECT_THAT(report(often, {own, empty}),
              testing::AllOf(HasSubstr("Advice 1: train.py:50 "), HasSubstr("back 10 times, and 27 blocks"),
                             testing::Not(HasSubstr("Advice 2"))));
  EXPECT_THAT(report(often, {own, "transformers/trainer.py(9): training_step", empty}),
              HasSubstr("A library calls empty_cache()"));
  const auto has_none = testing::AllOf(HasSubstr("cudaFree"), testing::Not(HasSubstr("cached memory")));
  EXPECT_THAT(report([](int step) { return step == 9; }, {own, empty}), has_none);
  EXPECT_THAT(report(often, {own, "torch/cuda/graphs.py(170): __enter__", empty}), has_none);
  EXPECT_THAT(report(often, {own, "torch/nn/modules/conv.py(9): forward"}), has_none);
}

TEST_F(Import, GivesTheSameForCudaAndRocmPlainOrPackedOrSavedOnWindows) {
  for (const std::string vendor : {"cuda", "hip"}) {
    sandbox.write("a.json", trace_of(0, 2000, vendor));
    const Traced plain = trace("--from a.json");
    ASSERT_EQ(plain.status, 0) << plain.err;
    EXPECT_EQ(plain.calls(vendor + "LaunchKernel", "train.py:1"), 20);
    EXPECT_EQ(plain.record("kernel_time").text(trace_key::kernel), "ncclDevKernel_AllReduce");
    EXPECT_EQ(plain.record("idle").site, "train.py:20");
    EXPECT_EQ(plain.record("advice").text(trace_key::kind), "synchronise_in_loop");
    EXPECT_NEAR(plain.sum("advice", "", trace_key::saving), 9 * 2020, 200);
    EXPECT_THAT(plain.findings("no_profile"), HasSubstr("--profile"));
    EXPECT_EQ(trace("--from a.json.gz", "gzip -kf a.json;").results.records, plain.results.records);
    EXPECT_EQ(
        trace("--from b.json", R"((printf '\357\273\277'; sed 's/$/\r/' a.json) >b.json;)").results.records,
        plain.results.records);
  }
}

TEST_F(Import, CountsWorkThatWasQueuedBeforeTheProfilerStarted) {
  Events add;
  for (int kernel = 0; kernel < 200; ++kernel) {
    const std::int64_t launch = std::int64_t{20} * (kernel - 100);
    add("kernel", "gemm", std::int64_t{1000} * kernel, 1000, kernel + 1);
    if (kernel < 100) continue;
    add("cpu_op", "aten::conv2d", launch, 10);
    add("cuda_runtime", "cudaLaunchKernel", launch + 1, 4, kernel + 1);
  }
  sandbox.write("a.json", add.file());
  const Traced traced = trace("--from a.json");
  EXPECT_THAT(sandbox.run("ferry trace --from a.json 2>&1").out, testing::ContainsRegex("G0 +200 ms +100%"));
  EXPECT_EQ(traced.record("kernel_time").site, "aten::conv2d");
  EXPECT_EQ(traced.sum("advice", "", trace_key::saving), 0);
}

TEST_F(Import, TakesNeitherOneSlowLaunchNorMemoryWithoutAnAddressForALoopsFault) {
  Events add;
  std::int64_t now = 0;
  for (int step = 0; step < 50; ++step) {
    const int launch = step == 2 ? 300'000 : 4;
    add("cpu_op", "aten::mm", now, launch + 900);
    add("cuda_runtime", "cudaLaunchKernel", now + 1, launch, (3 * step) + 1);
    add("kernel", "gemm", now + launch + 5, 995, (3 * step) + 1);
    add("cuda_runtime", "cudaMalloc", now + launch + 10, step == 9 ? 90'000 : 5, (3 * step) + 2);
    if (step == 9) now += 90'000;
    add("cuda_runtime", "cudaFreeAsync", now + launch + 20, 5, (3 * step) + 3);
    now += launch + 996;
  }
  sandbox.write("a.json", add.file());
  const Traced traced = trace("--from a.json");
  EXPECT_EQ(traced.calls("cudaLaunchKernel", "aten::mm"), 50);
  EXPECT_EQ(traced.sum("advice", "", trace_key::saving), 0);
}

TEST_F(Import, BooksAGraphsPausesAndWorkThatStartsLateAsTheGpusOwnIdleTime) {
  Events add;
  add("cuda_runtime", "cudaLaunchKernel", 0, 4, 1);
  add("kernel", "late", 50'000, 10'000, 1);
  add("cuda_runtime", "cudaGraphLaunch", 10, 20, 2);
  add("kernel", "first", 60'000, 5000, 2);
  add("kernel", "last", 95'000, 5000, 2);
  sandbox.write("a.json", add.file());
  EXPECT_THAT(sandbox.run("ferry trace --from a.json 2>&1").out,
              testing::AllOf(testing::ContainsRegex("G0 +20.0 ms +20%"),
                             testing::ContainsRegex("between queued kernels +79.[89] ms")));
}

TEST_F(Import, EndsAtOnceOnASignal) {
  sandbox.write("a.json", trace_of(0, 2000));
  const Outcome outcome = sandbox.run(R"(mkfifo pipe.json; ferry trace --from pipe.json &
    exec 3>pipe.json; cat a.json >&3; kill -TERM $!; exec 3>&-; wait $!)");
  EXPECT_EQ(outcome.status, 128 + SIGTERM);
  EXPECT_EQ(outcome.err.find("calls"), std::string::npos);
}

TEST_F(Import, JoinsAFolderOfRanksAndFindsTheLateOne) {
  for (int rank = 0; rank < 3; ++rank)
    sandbox.write(fmt::format("run/r{}.json", rank), trace_of(rank, rank == 2 ? 3500 : 100));
  sandbox.write("run/old.json/notes.txt", "");
  sandbox.write("run/config.json", R"({"epochs": 3})");
  const Traced traced = trace("--from run");
  EXPECT_EQ(traced.record("trace").number(trace_key::processes), 3);
  EXPECT_THAT(traced.record("advice").text(trace_key::evidence),
              testing::AllOf(HasSubstr("rank 2"), HasSubstr("train.py:20")));
  EXPECT_THAT(trace("--from run", "cp run/r0.json run/again.json;").err, HasSubstr("not of different ranks"));
}

TEST_F(Import, SaysWhatIsWrongWithAFileAndNeverWritesOverIt) {
  const std::string whole = trace_of(0, 2000);
  sandbox.write("whole.json", whole);
  sandbox.write("cut.json", whole.substr(0, whole.find("}},", 5000) + 2));
  sandbox.write("other.json", "{}");
  for (const auto& [arguments, message] : {std::pair("cut.json", "cut.json: it is cut short"),
                                           {"cut.gz", "cut.gz"},
                                           {"other.json", "no trace of torch.profiler"},
                                           {"missing.json", "No such file"},
                                           {"whole.json -o whole.json", "whole.json"}}) {
    const Traced traced =
        trace(std::string("--from ") + arguments, "gzip <whole.json | head -c 400 >cut.gz;");
    EXPECT_EQ(traced.status, 2) << arguments;
    EXPECT_THAT(traced.err, HasSubstr(message));
  }
  EXPECT_EQ(sandbox.read("whole.json"), whole);
}

TEST_F(Import, ReadsADamagedFileOrRefusesIt) {
  const std::string whole = trace_of(0, 2000);
  expect_property([&] {
    std::string damaged = whole;
    for (int harms = 0; harms < 3; ++harms) {
      const auto at = *rc::gen::resize(100, rc::gen::inRange<std::size_t>(0, damaged.size()));
      damaged.replace(at, 1,
                      *rc::gen::element<std::string>("", "9", "-", "99999999999999999999", "\"", "e99", "{"));
    }
    sandbox.write("a.json", damaged);
    try {
      trace::TorchTrace file(sandbox.path("a.json"), {});
      trace::TraceSummary summary(nullptr, false);
      file.read(summary);
      Results results;
      summary.finish(file.run(), results);
      RC_ASSERT(summary.calls() <= 43U);  // Each harm may part some work from its launch.
    } catch (const UsageError& error) {
      RC_ASSERT(std::string(error.what()).find("a.json") != std::string::npos);
    }
  });
}

}  // namespace
}  // namespace ferry::test
