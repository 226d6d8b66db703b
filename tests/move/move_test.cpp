// The library and boost, by the programs in `programs`: on the stand-in driver, and on a GPU if there is one.
#include <gmock/gmock.h>

#include "move/placement.hpp"
#include "support/shell.hpp"

namespace ferry::test {
namespace {

using testing::HasSubstr;
using testing::MatchesRegex;
using testing::StartsWith;

/// With these, a buffer of 300 KB goes round the ring several times.
const std::string small_sizes =
    "staging=64K upload_from=4K download_from=4K batch=16K streaming_from=100K "
    "engine_from=32K "
    "kernel_blocks=1 "
    "boost_after=0 rest=0 ";

struct Driver {
  const char* name;
  bool is_real;
  std::string settings;
  const char* buffer_size;
};
const Driver stand_in{"stand_in", false, small_sizes, "300000"};

class MoveTest : public testing::Test {
 protected:
  void SetUp() override {
    if (mover::find_placement("", mover::allowed_cpus()).threads < 2)
      GTEST_SKIP() << "with one core, nothing is staged";
    if (driver.is_real && run("driver", "none").status == 77) GTEST_SKIP() << "no GPU";
  }

  /// `$cases` is the program.
  Outcome shell(const std::string& script) const {
    const std::string tests = build_root() / "libexec/tests";
    return box.run(
        "cases='" + tests + "/move_cases' LIB='" + (build_root() / "lib").string() +
        "'; export FERRY_MOVE='" + driver.settings + "'\n" +
        (driver.is_real ? "" : "export DRIVER_ERROR=0 LD_LIBRARY_PATH='" + tests + "/fake_cuda'\n") + script);
  }

  Outcome run(const std::string& way, const std::string& name) const {
    const std::string program = way == "boost" ? "ferry boost -- \"$cases\" driver" : "\"$cases\" " + way;
    return shell("timeout 60 " + program + " " + driver.buffer_size + " " + name);
  }

  std::string output_of(const std::string& way, const std::string& name) const {
    const Outcome outcome = run(way, name);
    EXPECT_EQ(outcome.status, 0) << way << ' ' << name << ": " << outcome.err;
    return outcome.out;
  }

  /// Returns boost's line.
  std::string expect_same_with_boost(const std::string& name) const {
    const Outcome boosted = run("boost", name);
    EXPECT_EQ(boosted.status, 0) << name << ": " << boosted.err;
    EXPECT_EQ(boosted.out, output_of("driver", name)) << name;
    return boosted.err;
  }

  Driver driver = stand_in;
  Sandbox box;
};

class Mover : public MoveTest, public testing::WithParamInterface<Driver> {
 protected:
  Mover() { driver = GetParam(); }
};

const std::string served = "ferry: boost served [0-9]+ large cop.*";

/// FERRY_TEST_SEEDS asks for more.
int count_seeds() {
  const char* const seeds = std::getenv("FERRY_TEST_SEEDS");
  return seeds != nullptr ? std::stoi(seeds) : 2;
}

TEST_P(Mover, RandomProgramsGiveTheSameBytesWithAndWithoutBoost) {
  for (int seed = 0; seed < count_seeds(); ++seed)
    EXPECT_THAT(expect_same_with_boost("random:" + std::to_string(seed) + ":80"), MatchesRegex(served));
}

TEST_P(Mover, RandomProgramsOfCopiesListsAndFilesGiveTheBytesOfTheirModel) {
  for (int seed = 0; seed < count_seeds(); ++seed)
    output_of("library", "random:" + std::to_string(seed) + ":60");
}

TEST_P(Mover, KeepsTheDriversOrderErrorsAndCaptures) {
  for (const char* const name :
       {"source_written_by_earlier_work", "stream_that_is_held_up", "per_thread_stream", "mistakes",
        "kernel_that_faults", "capture", "several_gpus"}) {
    EXPECT_THAT(expect_same_with_boost(name), MatchesRegex(served)) << name;
    output_of("library", name);
  }
}

TEST_P(Mover, SurvivesForksResetsExitsAndColdFiles) {
  for (const char* const name : {"forks", "resets", "exit_during_copies", "mapped_file"}) {
    EXPECT_THAT(expect_same_with_boost(name), MatchesRegex(served)) << name;
    output_of("library", name);
  }
}

TEST_P(Mover, LeavesManagedAndPinnedMemoryToTheDriver) {
  EXPECT_EQ(expect_same_with_boost("other_memories"),
            "ferry: boost saw no large copy of pageable memory to serve\n");
  output_of("library", "other_memories");
}

TEST_P(Mover, BoostStandsInOnlyForTheVersionsThatItKnows) {
  EXPECT_EQ(output_of("boost", "versions"), "driver boost boost driver driver driver boost ");
}

TEST_P(Mover, GathersInOrderBehindAHeldStreamInGraphsAndAfterAReset) {
  for (const char* const name : {"lists_of_a_stream_that_is_held_up", "sources_written_by_earlier_work",
                                 "captured_lists", "lists_after_a_reset"})
    output_of("library", name);
}

TEST_P(Mover, ReadsAndWritesWholeFilesWithAndWithoutCuFile) {
  for (const auto& [use, said] : {std::pair("0", "did not run"), {"1", "ran"}, {"2", "ran"}}) {
    driver.settings = GetParam().settings + " cufile=" + use;
    const std::string output = output_of("library", "whole_file");
    if (driver.is_real || box.run("dd if=/dev/zero of=direct bs=4096 count=1 oflag=direct").status != 0)
      continue;
    EXPECT_EQ(output, std::string("cuFile ") + said + '\n');
  }
}

TEST_P(Mover, NamesWhatIsWrongWithAnArgumentAndGoesOn) {
  EXPECT_EQ(output_of("library", "bad_arguments"),
            R"(1 an address is null, a size is too large, or a pitch is less than the width
1 an address is null, a size is too large, or a pitch is less than the width
1 the list of blocks is null, or its count is too large
0 ok
1 a flag is unknown
1 the list of blocks is not aligned, or goes past the end of its allocation
4 1000 bytes at 1 go past the file's end at 1000
4 2 bytes at 18446744073709551615 go past the file's end at 1000
1 range 0 does not lie in one allocation on the stream's GPU
4 looking at the file: Bad file descriptor
4 reading the file: Is a directory
4 reading the file: it ends too early
1 the file is not open for writing
1 the file is open for appending, which would put the ranges at its end
4 writing the file: No space left on device
0 ok
)");
}

INSTANTIATE_TEST_SUITE_P(On, Mover,
                         testing::Values(stand_in,
                                         Driver{"gpu_with_small_pieces", true,
                                                small_sizes + "staging=1M batch=128K", "6000000"},
                                         Driver{"gpu", true, "boost_after=0 rest=0", "80000000"}),
                         [](const auto& chosen) { return chosen.param.name; });

using StandIn = MoveTest;

TEST_F(StandIn, WithoutPinnedMemoryTheDriverCopies) {
  EXPECT_EQ(expect_same_with_boost("no_pinned_memory"),
            "ferry: boost served no large copy of pageable memory; it left 4 to the driver\n");
  output_of("library", "no_pinned_memory");
}

TEST_F(StandIn, ACallThatFailsMidwayLosesNothing) {
  expect_same_with_boost("call_that_fails_midway");
  output_of("library", "call_that_fails_midway");
}

TEST_F(StandIn, ListsAndFilesNeedNeitherPinnedMemoryNorTheKernelNorCuFile) {
  EXPECT_THAT(output_of("library", "without_pinned_memory"), HasSubstr("\ntried"));
  EXPECT_THAT(output_of("library", "without_the_kernel"), HasSubstr("\ntried"));
  driver.settings += "cufile=1";
  output_of("library", "without_cufile");
}

TEST_F(StandIn, ShortBlocksGoByKernelAndLongOnesByCopyEngine) {
  EXPECT_THAT(output_of("library", "methods"), StartsWith("short: 2 0\nlong: 0 1\ntwo: 0 1\npageable: "));
}

TEST_F(StandIn, ItsThreadsTakeNoneOfTheProgramsSignals) { output_of("library", "signal_mask"); }

TEST_F(StandIn, AfterAThreadHasStalledBoostLeavesCopiesToTheDriver) {
  driver.settings += "rest=40";
  EXPECT_THAT(run("boost", "thread_that_stalls").err,
              MatchesRegex("ferry: boost served 1 .*; it left 1 to the driver\n"));
}

TEST_F(StandIn, ThreadsThatShareAStreamTakeTurnsAtTheRing) {
  driver.settings += "driver_upload_rate=1";  // So that none tires of waiting.
  EXPECT_THAT(expect_same_with_boost("threads_on_one_stream"), StartsWith("ferry: boost served 40 large"));
}

TEST_F(StandIn, OnOneCoreBoostLeavesAllToTheDriver) {
  EXPECT_THAT(shell("taskset -c $(grep Cpus_allowed_list /proc/self/status | grep -o '[0-9]*$') ferry boost "
                    "\"$cases\" driver 300000 round_trip")
                  .err,
              HasSubstr("it left 2 to the driver"));
}

TEST_F(StandIn, SettingsComeFromTheProfileAndThenFromTheVariable) {
  const Outcome outcome = shell(R"sh(
    run() { ferry boost -- "$cases" driver 3000000 round_trip; }
    FERRY_MOVE= run
    mkdir -p .local/state/ferry && echo 'later_setting=1 boost_after=0 rest=0 upload_from=4M' > .local/state/ferry/mover.txt
    FERRY_MOVE= run
    FERRY_MOVE=upload_from=2m,download_from=1G run
    FERRY_MOVE=threads=0 run
    FERRY_MOVE=thread=2 run
    FERRY_MOVE=staging=1.5G "$cases" library 3000000 round_trip)sh");
  EXPECT_THAT(
      outcome.err,
      MatchesRegex(
          "ferry: boost served no large copy of pageable memory; it left 2 to the driver\n"
          "ferry: boost served 1 large copy \\(0 MB to GPUs, 3.00 MB back\\) in [^\n]* about [^\n]*\n"
          "ferry: boost served 1 large copy \\(3.00 MB to GPUs, 0 MB back\\)[^\n]*\n"
          "ferry: boost served no copy: FERRY_MOVE: 'threads=0' needs '=' and a whole number from 1 to 64\n"
          "ferry: boost served no copy: FERRY_MOVE: 'thread=2' is no setting; these are: threads staging "
          "[^\n]*\n"
          ".*FERRY_MOVE: 'staging=1.5G' needs.*"));
}

TEST_F(StandIn, BoostServesProgramsThatLinkTheDriverAndTheirChildrenAndLeavesDlsymAlone) {
  box.write("next.c", R"(#define _GNU_SOURCE
    #include <dlfcn.h>
    int marker(void) { return 1; }
    int finds_itself_by_default_only(void) { return dlsym(RTLD_DEFAULT, "marker") != 0 && dlsym(RTLD_NEXT, "marker") == 0; })");
  box.write("linked.c", R"(#include <dlfcn.h>
    typedef unsigned long Word;
    int cuDevicePrimaryCtxRetain(void**, int), cuCtxSetCurrent(void*), cuMemAlloc_v2(Word*, Word), cuMemcpyHtoD_v2(Word, void*, Word);
    static char host[1000000];
    int main(void) {
      void *context, *next = dlopen("./next.so", RTLD_NOW | RTLD_LOCAL);
      Word gpu;
      cuDevicePrimaryCtxRetain(&context, 0), cuCtxSetCurrent(context), cuMemAlloc_v2(&gpu, sizeof host);
      if (dlsym(next, "cuMemcpy") || !dlerror() || !((int (*)(void))dlsym(next, "finds_itself_by_default_only"))()) return 9;
      return cuMemcpyHtoD_v2(gpu, host, sizeof host);
    })");
  const Outcome outcome = shell(
      R"(cc -shared -fPIC next.c -o next.so -ldl && cc linked.c -o linked -ldl "$LD_LIBRARY_PATH/libcuda.so.1" &&
    ferry boost -- sh -c './linked && ./linked')");
  EXPECT_EQ(outcome.status, 0);
  EXPECT_THAT(outcome.err, StartsWith("ferry: boost served 2 large copies (2.00 MB to GPUs, 0 MB back)"));
}

TEST_F(StandIn, StatusSignalsAndStreamsAreTheProgramsOwn) {
  const Outcome outcome = shell(R"sh(
    echo in | ferry boost -q -- sh -c 'cat; echo err >&2; ls /proc/$$/fd; exit 7'; echo $?
    ferry boost -q sh -c 'kill -TERM $$' & wait $! 2>/dev/null; echo $?
    ferry boost -q sh -c 'trap "exit 5" USR1; kill -USR1 $PPID; while sleep 0.01; do :; done'; echo $?
    ferry boost -- ./missing; echo $?
    ferry boost; echo $?)sh");
  EXPECT_EQ(outcome.out, "in\n" + shell("sh -c 'ls /proc/$$/fd; exit'").out + "7\n143\n5\n127\n2\n");
  EXPECT_THAT(outcome.err,
              MatchesRegex("err\nferry: [^\n]*missing[^\n]*\nferry: [^\n]*name a program[^\n]*\n"));
}

TEST_F(StandIn, TheLibrariesShowOnlyTheirInterfaceAndNeedOnlyTheCLibrary) {
  const Outcome outcome = shell(R"sh(
    nm -D --defined-only "$LIB/libferry_move.so" | grep -v ' ferry_move_'
    nm -D --defined-only "$LIB/libferry_boost.so" | grep -vE ' (dlsym$|cuMemcpy|cuGetProcAddress|ferry_boost_)'
    readelf -d "$LIB"/libferry_{move,boost}.so | grep NEEDED | grep -vE '\[(lib(c|m|dl|pthread|gcc_s)\.so|ld-linux)'
    echo '#include <ferry/move.h>' | cc -std=c99 -pedantic -Werror -I"$SOURCE/include" -fsyntax-only -xc -)sh");
  EXPECT_EQ(outcome.out + outcome.err, "");
}

}  // namespace
}  // namespace ferry::test
