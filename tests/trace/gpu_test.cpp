// Real CUDA programs under the real CUPTI. Without a GPU, all of these are skipped.
#include <csignal>
#include <fstream>

#include "traced.hpp"

namespace ferry::test {
namespace {

using testing::HasSubstr;

class Gpu : public TraceTest {
 protected:
  void SetUp() override {
    if (!std::filesystem::exists("/dev/nvidiactl") || !std::filesystem::exists(helpers() + "/cuda_calls"))
      GTEST_SKIP() << "no NVIDIA GPU";
  }

  /// `file:line` of the line that ends with this word.
  static std::string at(const std::string& word) {
    for (const std::string file : {"cuda_calls.cu", "frameworks.py"}) {
      std::ifstream in("tests/trace/programs/" + file);
      int number = 1;
      for (std::string line; std::getline(in, line); ++number) {
        if (line.ends_with("// " + word) || line.ends_with("# " + word))
          return fmt::format("{}:{}", file, number);
      }
    }
    throw Error("no line ends with {}", word);
  }

  Traced native(const std::string& scenes, const std::string& flags = "") const {
    return trace(flags + " -- '" + helpers() + "/cuda_calls' " + scenes + "; exit $?");
  }
};

TEST_F(Gpu, CopiesHaveTheirLinesRoutesAndBytes) {
  for (const char* flags : {"", "--light"}) {
    const Traced traced = native("copies driver", flags);
    EXPECT_EQ(traced.status, 0);
    const auto expect = [&](const char* name, const char* word, const char* route, double bytes) {
      EXPECT_EQ(traced.route(name, at(word)), route) << word;
      EXPECT_EQ(traced.bytes(name, at(word)), bytes) << word;
    };
    expect("cudaMalloc", "malloc", ">G0", 1 << 20);
    expect("cudaHostAlloc", "pin", ">C0", 1 << 20);
    expect("cudaMemcpy", "upload", "H0>G0", 3 << 20);
    expect("cudaMemcpyAsync", "download", "G0>C0", 1000);
    expect("cudaMemcpy2D", "rectangle", "G0>G0", 480);
    expect("cudaMemcpyToSymbol", "symbol", "C0>G0", 4096);
    expect("cudaMemset", "memset", ">G0", 777);
    expect("cudaMemcpyAsync", "thrust", "H0>G0", 1 << 20);
    expect("cudaMalloc3DArray", "array", ">G0", 512);
    expect("cudaMemcpy3D", "box", "C0>G0", 512);
    expect("cudaMemcpy", "registered", "C0>G0", 1 << 20);
    expect("cuMemcpyHtoD", "driver_copy", "C0>G0", 512);
    expect("cuMemsetD32", "driver_memset", ">G0", 400);
    EXPECT_EQ(traced.calls("cuModuleLoadData", at("module")), 1);
    EXPECT_EQ(traced.calls("cudaLaunchKernel", at("thread")), 1);
  }
}

TEST_F(Gpu, ACopyBehindAKernelIsMostlyWaiting) {
  const Traced traced = native("copies");
  const double kernel = traced.sum("cudaLaunchKernel", at("spin"), trace_key::device_time);
  EXPECT_GT(traced.sum("cudaMemcpy", at("behind"), trace_key::waiting), 0.8 * kernel);
  EXPECT_LT(traced.sum("cudaMemcpy", at("behind"), trace_key::device_time), 0.2 * kernel);
}

TEST_F(Gpu, ABatchCountsAllItsCopies) {
  if (FERRY_CUDA_VERSION < 12080) GTEST_SKIP() << "this CUDA has no batches";
  const Traced traced = native("batch");
  EXPECT_EQ(traced.status, 0);
  EXPECT_EQ(traced.route("cudaMemcpyBatchAsync", ""), "C0>G0");
  EXPECT_EQ(traced.bytes("cudaMemcpyBatchAsync"), 3000);
}

TEST_F(Gpu, AGraphsBytesCountAtEachReplay) {
  for (const char* flags : {"", "--graph-nodes"}) {
    const Traced traced = native("graph", flags);
    EXPECT_EQ(traced.bytes("cudaMemcpyAsync", at("captured")), 0);
    EXPECT_EQ(traced.bytes("cudaGraphLaunch", at("replay")), 5 << 20);
    EXPECT_GT(traced.sum("cudaGraphLaunch", at("replay"), trace_key::device_time), 0);
    EXPECT_EQ(traced.findings("no_tracer_cost"), "");
  }
}

TEST_F(Gpu, MigrationsHaveTheLineOfTheirAllocation) {
  EXPECT_EQ(native("managed").bytes("migration", at("managed")), 20 << 20);
}

TEST_F(Gpu, TracesOnlyThePartThatIsAskedFor) {
  for (const auto& [flags, word] :
       {std::pair("--range part", "in_range"), {"--profiler-start", "profiled"}}) {
    const Traced traced = native("parts", flags);
    EXPECT_EQ(traced.calls("cudaLaunchKernel"), 1);
    EXPECT_GT(traced.sum("cudaLaunchKernel", at(word), trace_key::device_time), 0);
  }
}

TEST_F(Gpu, AKilledProgramKeepsItsDeviceTimes) {
  const Traced traced = native("killed");
  EXPECT_EQ(traced.status, 128 + SIGKILL);
  EXPECT_GT(traced.sum("cudaLaunchKernel", at("before_kill"), trace_key::device_time), 0);
  EXPECT_THAT(traced.findings("cut_short"),
              testing::ContainsRegex("inside cudaDeviceSynchronize at .*" + at("at_kill")));
}

TEST_F(Gpu, GoesOnAfterAReset) {
  const Traced traced = native("reset");
  EXPECT_EQ(traced.status, 0);
  EXPECT_GT(traced.sum("cudaLaunchKernel", at("before_reset"), trace_key::device_time), 0);
  EXPECT_GT(traced.sum("cudaLaunchKernel", at("after_reset"), trace_key::device_time), 0);
}

class GpuFramework : public Gpu {
 protected:
  bool has(const std::string& package) const {
    return sandbox.run("python3 -c 'import importlib.util as u; exit(not u.find_spec(\"" + package + "\"))'")
               .status == 0;
  }

  Traced scene(const std::string& name, const std::string& launcher = "python3") const {
    Traced traced = trace("-- " + launcher + " \"$SOURCE/tests/trace/programs/frameworks.py\" " + name,
                          "XLA_PYTHON_CLIENT_PREALLOCATE=false");
    EXPECT_EQ(traced.status, 0) << traced.err;
    return traced;
  }

  /// The sites of all records, as `file:line`.
  static std::string sites(const Traced& traced) {
    std::string all;
    for (const Record& record : traced.results.records)
      all += record.site.substr(record.site.rfind('/') + 1) + ' ';
    return all;
  }
};

TEST_F(GpuFramework, TorchsThreadsGetTheUsersLines) {
  if (!has("torch")) GTEST_SKIP() << "no PyTorch";
  const Traced traced = scene("training");
  EXPECT_EQ(traced.bytes("cudaMemcpyAsync", at("batch")), 64 << 10);
  EXPECT_GT(traced.calls("cudaHostAlloc", at("loader")), 0);
  EXPECT_EQ(traced.record("cudaLaunchKernel", at("backward")).text(trace_key::range), "step");
  EXPECT_EQ(traced.calls("cudaGraphLaunch", at("torch_replay")), 3);
}

TEST_F(GpuFramework, CompiledCodeGetsTheUsersLines) {
  if (!has("torch")) GTEST_SKIP() << "no PyTorch";
  const Traced traced = scene("compiled");
  EXPECT_GE(traced.calls("cuLaunchKernel", at("compiled")), 50);
  EXPECT_GE(traced.calls("cuLaunchKernel", at("compiled_backward")), 50);
  EXPECT_THAT(sites(traced), testing::MatchesRegex("( |frameworks.py:[0-9]+|\\(the GPU\\))*"));
}

TEST_F(GpuFramework, TorchsProfilerKeepsWorking) {
  if (!has("torch")) GTEST_SKIP() << "no PyTorch";
  const Traced traced = scene("profiler");
  EXPECT_EQ(traced.out, "kernels 2\n");
  EXPECT_THAT(traced.findings("other_profiler"), HasSubstr(at("profiler")));
}

TEST_F(GpuFramework, NcclsKernelsAreCommunicationUnderTorchrun) {
  if (!has("torch")) GTEST_SKIP() << "no PyTorch";
  if (FERRY_CUDA_VERSION < 12040) GTEST_SKIP() << "an old CUPTI may not name them";
  const Traced traced = scene("nccl", "python3 -m torch.distributed.run --master-addr 127.0.0.1");
  const auto communicates = [](const Record& record) {
    return record.site.ends_with(at("collective")) && record.text(trace_key::kind) == "communication";
  };
  EXPECT_TRUE(std::ranges::any_of(traced.results.records, communicates)) << traced.err;
}

TEST_F(GpuFramework, CupyGetsTheUsersLines) {
  if (!has("cupy")) GTEST_SKIP() << "no CuPy";
  const Traced traced = scene("cupy");
  EXPECT_EQ(traced.calls("cuLaunchKernel", at("cupy_kernel")), 1);
  EXPECT_EQ(traced.bytes("cudaMemcpyAsync", at("cupy_download")), 4 << 20);
}

TEST_F(GpuFramework, JaxGetsTheUsersLines) {
  if (!has("jax")) GTEST_SKIP() << "no JAX";
  const Traced traced = scene("jax");
  EXPECT_EQ(traced.bytes("cuMemcpyHtoDAsync", at("jax_upload")), 4 << 20);
  EXPECT_EQ(traced.bytes("cuMemcpyDtoHAsync", at("jax_download")), 4 << 20) << traced.err;
}

}  // namespace
}  // namespace ferry::test
