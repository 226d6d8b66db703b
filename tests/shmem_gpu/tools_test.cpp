// oshnvcc, the examples that it builds, and `ferry shmem --device gpu`.
#include <sstream>

#include "formats/json.hpp"
#include "shmem_bench/nvshmem_rows.hpp"
#include "shmem_bench/plan.hpp"
#include "shmem_gpu/jobs.hpp"

namespace ferry::test {
namespace {

class Compiler : public testing::Test {
 protected:
  void SetUp() override {
    if (run_job("command -v oshnvcc && command -v nvcc").status != 0) GTEST_SKIP() << "no nvcc";
  }

  Sandbox sandbox;
};

TEST_F(Compiler, LinksRelocatableUnitsWithTheFlagsOfAnNvshmemMakefile) {
  sandbox.write(
      "one.cu",
      "#include <ferry_shmem/nvshmem_names.h>\n__device__ int next() { return nvshmem_my_pe() + 1; }\n");
  sandbox.write("two.cu", R"(#include <nvshmem.h>
    __device__ int next();
    // That one header brings these too.
    __global__ void send(half* one, __nv_bfloat16* other, uint64_t* flag) {
      cooperative_groups::this_thread_block().sync();
      *flag = nvshmemx_mc_ptr(NVSHMEM_TEAM_WORLD, one) == other;
    }
    __global__ void show() { printf("%d then %d\n", nvshmem_my_pe(), next()); }
    int main(int count, char**) {
      if (count > 1) return puts("runs") < 0;
      nvshmem_init();
      show<<<1, 1>>>();
      nvshmem_finalize();
    })");
  const Outcome built = run_job(sandbox,
                                "oshnvcc -dc -std=c++11 one.cu two.cu && oshnvcc one.o two.o -o both "
                                "-lnvshmem_host -lnvshmem_device -lnvidia-ml && ./both alone");
  ASSERT_EQ(built.out, "runs\n") << built.err;
  const Outcome job = run_job(sandbox, "oshrun -n 3 ./both | sort");
  EXPECT_EQ(job.out, has_gpu() ? "0 then 1\n1 then 2\n2 then 3\n" : "");
  EXPECT_EQ(job.err, has_gpu() ? "" : "oshrun: the program has kernels, and no GPU was found\n");
}

TEST_F(Compiler, PicksAnArchitectureOnlyIfTheUserDoesNot) {
  EXPECT_THAT(run_job("oshnvcc --showme a.cu").out, HasSubstr(" -arch=sm_75 "));
  for (const char* command :
       {"oshnvcc -arch native", "oshnvcc --gpu-architecture=sm_90",
        "oshnvcc -gencode arch=compute_90,code=sm_90", "oshnvcc --generate-code=arch=compute_90,code=sm_90",
        "NVCC_PREPEND_FLAGS='-O2 -arch=sm_90' oshnvcc", "FERRY_NVCC='nvcc -arch=sm_90' oshnvcc"}) {
    EXPECT_THAT(run_job(fmt::format("{} --showme a.cu", command)).out,
                testing::AllOf(HasSubstr("a.cu"), Not(HasSubstr("sm_75"))));
  }
}

TEST_F(Compiler, GivesAKernelTheRegistersThatNvccWould) {
  sandbox.write("tile.cu", R"(__global__ void tile(float* data, int steps) {
      float sums[100] = {};
      for (int step = 0; step < steps; ++step) {
        _Pragma("unroll") for (int i = 0; i < 100; ++i) sums[i] += data[step + i / 10] * data[threadIdx.x + step + i % 10];
      }
      _Pragma("unroll") for (int i = 0; i < 100; ++i) data[i + 100 * threadIdx.x] = sums[i];
    })");
  const auto usage = [&](std::string_view compiler) {
    return run_job(sandbox,
                   fmt::format("{} -arch=sm_90 -Xptxas -v -cubin tile.cu 2>&1 | grep -E 'spill|registers'",
                               compiler))
        .out;
  };
  EXPECT_THAT(usage("oshnvcc"), testing::AllOf(HasSubstr(" 0 bytes spill stores"), usage("nvcc")));
}

TEST_F(Compiler, LeavesRelocatableKernelsRoomForTheLargestBlocks) {
  sandbox.write("halo.cu", R"(#include <nvshmem.h>
    __global__ void plain(float* to, int pe) { nvshmem_float_p(to, 1, pe); }
    __global__ void __launch_bounds__(1024, 2) crowded(int* to) { nvshmemx_int_put_block(to, to, 9, 1); }
    __global__ void __launch_bounds__(1024) bounded(int* sums) {
      nvshmemx_int_sum_reduce_block(NVSHMEM_TEAM_WORLD, sums, sums, 1);
    })");
  const Outcome outcome =
      run_job(sandbox,
              "nvcc -arch=sm_90 -std=c++17 -I$NVSHMEM_HOME/include -dc halo.cu && "
              "nvcc -arch=sm_90 -dlink halo.o -Xnvlink -v 2>&1 | grep -o 'used [0-9]* reg'");
  EXPECT_THAT(outcome.out, testing::MatchesRegex("(used ([2-5][0-9]|6[0-4]) reg\n){3}")) << outcome.err;
}

TEST_F(Compiler, SpillsNothingForTheSakeOfTheChecks) {
  sandbox.write("put.cu", R"(#include <nvshmem.h>
    __global__ void __launch_bounds__(1024) put(char* to, char* from, size_t size, int rounds) {
      while (rounds-- > 0) nvshmemx_putmem_nbi_block(to, from, size, 1);
    })");
  EXPECT_THAT(
      run_job(sandbox, "oshnvcc -arch=sm_90 -cubin put.cu -Xptxas -v 2>&1 | grep -A2 'entry function'").out,
      HasSubstr(" 0 bytes spill stores"));
}

TEST_F(Compiler, ExplainsAKernelWhoseBlocksNeedTooManyRegisters) {
  if (!has_gpu()) GTEST_SKIP() << "no GPU";
  sandbox.write("wide.cu", R"(#include <nvshmemx.h>
    __global__ void unbounded(int* sums) { nvshmemx_int_sum_reduce_block(NVSHMEM_TEAM_WORLD, sums, sums, 1); }
    __global__ void __launch_bounds__(1024) bounded(int* sums) {
      nvshmemx_int_sum_reduce_block(NVSHMEM_TEAM_WORLD, sums, sums, 1);
    }
    int main() {
      nvshmem_init();
      for (auto kernel : {bounded, unbounded}) {
        kernel<<<1, 1024>>>(static_cast<int*>(nvshmem_malloc(sizeof(int))));
        puts(cudaGetErrorName(cudaGetLastError()));
      }
      nvshmem_finalize();
    })");
  const Outcome outcome = run_job(sandbox, "oshnvcc -arch=native wide.cu -o wide && ./wide");
  EXPECT_EQ(outcome.out, "cudaSuccess\ncudaErrorLaunchOutOfResources\n") << outcome.err;
  EXPECT_THAT(outcome.err, HasSubstr("give it __launch_bounds__"));
}

TEST_F(Compiler, RefusesAnotherMajorVersionOfCuda) {
  sandbox.write("other.cpp",
                "#include <cuda_runtime.h>\n#undef CUDART_VERSION\n#define CUDART_VERSION OTHER\n"
                "#include <nvshmem.h>\n");
  for (const auto& [version, age] : {std::pair(11080, "a newer"), {99000, "an older"}}) {
    const Outcome outcome = run_job(sandbox, fmt::format("oshnvcc -DOTHER={} -c other.cpp", version));
    EXPECT_NE(outcome.status, 0);
    EXPECT_THAT(outcome.err, HasSubstr(fmt::format("Ferry was built with {} major version of CUDA", age)));
  }
}

TEST_F(Compiler, ChecksAKernelsOwnLoadsOnRequest) {
  sandbox.write("early.cu", R"(#include <ferry_shmem/nvshmem_names.h>
    __global__ void early(int* data) {
      nvshmem_int_get_nbi(data, data + 8, 8, 0);
      data[16] = data[1];
    }
    int main() {
      nvshmem_init();
      early<<<1, 1>>>(static_cast<int*>(nvshmem_calloc(17, sizeof(int))));
      nvshmem_finalize();
    })");
  // The one check, and the line that it names.
  const Outcome built =
      run_job(sandbox, "oshnvcc --check -keep early.cu -o early && grep -h 'ferry_line],' *.ptx");
  ASSERT_EQ(built.out, "st.param.b32 [ferry_line], 4;\n") << built.err;
  if (has_gpu()) {
    expect_ended(run_job(sandbox, "FERRY_SHMEM_CHECK=1 ./early"),
                 {"a load at early.cu:4 (block 0, thread 0): the data has not arrived",
                  "nvshmem_int_get_nbi at early.cu:3"});
  }
}

TEST_F(Compiler, IsNotNeededByAProjectThatFindsThePackages) {
  sandbox.write("start.cpp", R"(#include <ferry_shmem/routines.h>
    int main() { return FERRY_GPU::library::pe_count({FERRY_GPU_MODULE, "main", {"", 0}}) + 40; })");
  sandbox.write("CMakeLists.txt", R"(cmake_minimum_required(VERSION 3.19)
    project(start CXX)
    set(CMAKE_DISABLE_FIND_PACKAGE_MPI ON)
    find_package(NVSHMEM 3.2 REQUIRED)
    find_package(rocshmem REQUIRED)
    add_executable(start start.cpp)
    target_link_libraries(start nvshmem::nvshmem_host nvshmem::nvshmem_device roc::rocshmem))");
  const Outcome outcome = run_job(sandbox, R"sh(
    cmake -G Ninja -B . >&2 && ninja >&2 && nm -D start | grep -c ferry_shmem_gpu_program; ./start; echo $?
    c++ CMakeFiles/start.dir/start.cpp.o -o plain -L"$NVSHMEM_HOME/lib" -lnvshmem_host -lnvshmem_device
    oshrun -n 2 --gpus 1 ./plain; echo $?)sh");
  EXPECT_EQ(outcome.out, "1\n41\n42\n") << outcome.err;
}

TEST_F(Compiler, BuildsExamplesThatShiftSolveAndHang) {
  if (!has_gpu()) GTEST_SKIP() << "no GPU";
  const Outcome built = run_job(
      sandbox, fmt::format("for name in ring jacobi hang; do "
                           "oshnvcc -arch=native --Werror=all-warnings '{}'/$name.cu -o $name & done; wait",
                           std::filesystem::absolute("examples/shmem_gpu").string()));
  ASSERT_EQ(built.err, "");
  EXPECT_THAT(run_job(sandbox, "oshrun -n 8 ./ring").out, HasSubstr("PE 0 of 8 got 7\n"));
  const Outcome jacobi = run_job(sandbox, "oshrun -n 8 ./jacobi");
  EXPECT_EQ(jacobi.status, 0) << jacobi.out << jacobi.err;
  EXPECT_EQ(run_job(sandbox, "oshrun --check -n 4 ./jacobi").status, 0);
  EXPECT_THAT(run_job(sandbox, "FERRY_SHMEM_TIMEOUT=1 oshrun -n 4 ./hang").err,
              HasSubstr("PE 0: waiting in nvshmem_int_wait_until at hang.cu:11 (block 0, thread 0) for "
                        "heap+0 == 4; it is 0"));
}

WITH_KERNELS(Worker, "auto", "offload");

TEST_P(Worker, VerifiesEveryBenchmark) {
  Results plan{.settings = {{shmem_key::iterations, "2"}, {shmem_key::warmups, "0"}}};
  const auto add = [&](std::vector<std::string> tests, const shmem_bench::KernelRequest& kernel) {
    std::ranges::copy(shmem_bench::plan_shmem({.tests = std::move(tests),
                                               .first = Bytes(1000),
                                               .last = Bytes(1000),
                                               .on_gpu = true,
                                               .kernel = kernel}),
                      std::back_inserter(plan.records));
  };
  add({"all"}, {.blocks = 2, .threads = 40});
  add({"put", "get", "reduce"}, {.scopes = {ShmemScope::thread, ShmemScope::warp},
                                 .threads = 33,
                                 .type = ElementType::float64,
                                 .combiner = ShmemCombiner::prod,
                                 .both_ways = true});
  add({"put"}, {.blocks = 60'000});
  std::ostringstream text;
  formats::write_json(text, plan);
  sandbox.write("plan.json", text.str());
  const auto worker = on_gpu() ? build_root() / "libexec/ferry/shmem-gpu-worker"
                               : build_root() / "libexec/tests/shmem-gpu-worker_emulated";
  const Outcome outcome =
      run_job(sandbox, fmt::format("FERRY_SHMEM_BACKEND={} oshrun -n 3 --gpus 1 '{}' \"$(cat plan.json)\"",
                                   backend(), worker.string()));
  const auto answers = split(outcome.out, end_of_record);
  ASSERT_EQ(answers.size(), plan.records.size() + 1) << outcome.err;
  for (std::size_t i = 0; i + 1 < plan.records.size(); ++i) {
    const Record record = formats::parse_results(answers[i]).records.at(0);
    EXPECT_TRUE(record.ok()) << record.reason;
    EXPECT_EQ(record.number(shmem_key::pes_per_gpu), 3);
  }
  EXPECT_THAT(answers[plan.records.size() - 1], HasSubstr("cannot hold 60000 such blocks for each of 3 PEs"));
}

TEST(Command, GivesSixSyncRowsFromACubinAndSaysThatPesShared) {
  if (!has_gpu()) GTEST_SKIP() << "no GPU";
  const Outcome outcome = run_job(
      "CUDA_VISIBLE_DEVICES=0 NVSHMEM_MACHINE_READABLE_OUTPUT=1 ferry shmem sync --device gpu --pes 4 "
      "--cubin -n 10");
  EXPECT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_EQ(std::ranges::count(outcome.out, '&'), 6 * 4);
  EXPECT_THAT(outcome.out, HasSubstr("&&&& PERF sync_all_device___block___size__256___latency "));
  EXPECT_THAT(outcome.out, HasSubstr("4 PEs shared a GPU"));
}

TEST(Command, WritesNvshmemsRows) {
  std::vector<Record> records =
      shmem_bench::plan_shmem({.tests = {"sync", "put", "reduce"}, .last = Bytes(8), .on_gpu = true});
  for (Record& record : records)
    record.metrics = {{key::latency, 0.62}, {key::bandwidth, 2}, {shmem_key::rate, 3}};
  EXPECT_EQ(shmem_bench::nvshmem_row(records.at(3), false),
            "&&&& PERF sync_device___warp___size__256___latency 0.620000 -us\n");
  EXPECT_EQ(shmem_bench::nvshmem_row(records.at(6), false),
            "&&&& PERF shmem_put_bw___block___size__8___BW 2.000000 +GB/sec\n");
  EXPECT_EQ(shmem_bench::nvshmem_row(records.at(6), true),
            "&&&& PERF shmem_put_bw___block___size__8___msgrate 3.000000 +MMPS\n");
  EXPECT_EQ(shmem_bench::nvshmem_row(records.at(7), true),
            "&&&& PERF device_reduction___int32-sum-b___size__8___latency 0.620000 -us\n");
}

TEST(Command, RefusesFlagsThatDoNotFit) {
  for (const auto& [flags, message] : {std::pair{"put -c 4", "--blocks needs --device gpu"},
                                       {"put --cubin", "--cubin needs --device gpu"},
                                       {"put --backend offload", "offload needs --device gpu"},
                                       {"rate --device gpu", "rate is for PEs on processors"},
                                       {"reduce --device gpu -d fp16", "'fp16' is not one of int32"},
                                       {"reduce --device gpu -d float --op xor", "need a whole-number type"},
                                       {"sync --device gpu -t 2000", "from 1 to 1024"}}) {
    const Outcome outcome = run_job(fmt::format("ferry shmem {}", flags));
    EXPECT_EQ(outcome.status, 2) << flags;
    EXPECT_THAT(outcome.err, HasSubstr(message));
  }
}

}  // namespace
}  // namespace ferry::test
