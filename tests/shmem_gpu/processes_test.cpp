// PEs that are processes: on one GPU, in an interpreter, and joined by a unique id.
#include "shmem_gpu/jobs.hpp"

namespace ferry::test {
namespace {

WITH_KERNELS(Processes, "auto");

// On the emulator, a kernel that waited would never give the GPU up.
TEST_P(Processes, WaitOnStreamsWithoutHoldingTheGpu) {
  expect_passed(
      run_cases(3, "-r 6 on_streams", "--gpus 3 -x FERRY_EMULATED_TURNS=turns -x FERRY_SHMEM_TIMEOUT=10"),
      "on_streams");
}

TEST_P(Processes, MatchABarrierOnAStreamWithOneInAKernel) {
  expect_passed(run_cases(3, "-r 5 on_streams teams cleared", "--gpus 3"), "cleared");
}

TEST_P(Processes, ExplainAStreamThatHangs) {
  // Processes open a real GPU one after the other, and the first waits for the second.
  expect_ended(
      run_cases(2, "lost_on_stream", fmt::format("--gpus 2 -x FERRY_SHMEM_TIMEOUT={}", on_gpu() ? 3 : 0.5)),
      {"PE 0: waiting in nvshmemx_barrier_all_on_stream at ", " for PE 1, which never arrived\n",
       "PE 1: waiting in nvshmemx_signal_wait_until_on_stream at ", " for heap+0 >= 4; it is 0\n"});
}

TEST_P(Processes, StandInForThreadsInAnInterpreter) {
  sandbox.write("load.py", R"(import ctypes, os, sys
words = [word.encode() for word in sys.argv[1:]]
# The emulator lacks the calls that are never made, and CDLL would look for all.
dlopen = ctypes.CFUNCTYPE(ctypes.c_void_p, ctypes.c_char_p, ctypes.c_int)(("dlopen", ctypes.CDLL(None)))
library = ctypes.CDLL("cases", handle=dlopen(words[0], os.RTLD_LAZY))
main = ctypes.c_void_p.in_dll(library, "ferry_shmem_gpu_program").value
sys.exit(ctypes.CFUNCTYPE(ctypes.c_int)(main)(len(words), (ctypes.c_char_p * 9)(*words)))
)");
  const auto run = [&](std::string_view name) {
    return run_job(
        sandbox,
        fmt::format("SHMEM_SYMMETRIC_SIZE=16M timeout 60 oshrun -n 3 --gpus 1 python3 load.py '{}' -v {}",
                    (build_root() / "libexec/tests" / program("shmem_gpu_cases")).string(), name));
  };
  const Outcome outcome = run("waits");
  expect_passed(outcome, "waits");
  EXPECT_THAT(outcome.out, HasSubstr("PE 2 ends"));
  EXPECT_THAT(outcome.err, HasSubstr("PEs 0-2 share a GPU as processes"));
  expect_ended(run("early_exit"), {"oshrun: PE 1 exited with status 3 without calling shmem_finalize"}, 3);
}

TEST_P(Processes, FindEachOtherByAUniqueIdAndEndTogether) {
  const auto run = [&](std::string_view name) {
    return run_job(sandbox,
                   fmt::format("rm -f id; for rank in 2 0 1; do "
                               "(SHMEM_SYMMETRIC_SIZE=16M timeout 60 {} -u $rank {}; echo $?) & done; wait",
                               program("shmem_gpu_cases"), name));
  };
  const std::string output = run("waits").out;
  EXPECT_THAT(split(output, '\n'), testing::IsSupersetOf({"waits passed", "0", "0", "0"}));
  EXPECT_EQ(run("leaving").out, "7\n7\n7\n");
  EXPECT_THAT(run("early_exit").err, HasSubstr("PE 1 ended without finalizing"));
  // The file still has the id of the last job.
  expect_ended(run_job(sandbox, program("shmem_gpu_cases") + " -u 1"),
               {"the process that made the unique id has ended"});
  expect_ended(run_cases(2, "-u 1"), {"it asks to be PE 1 of 3, and its launcher has made it PE "});
}

}  // namespace
}  // namespace ferry::test
