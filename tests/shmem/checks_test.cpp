// oshrun --check on CPUs: what it finds, and what it leaves alone.
#include <sys/prctl.h>

#include "base/text.hpp"
#include "shmem/jobs.hpp"

namespace ferry::test {
namespace {

class Races : public testing::Test {
 protected:
  void SetUp() override {
    if (is_sanitized) GTEST_SKIP() << "built with a sanitizer";
  }

  void build(std::string_view program, std::string_view flags) const {
    const Outcome built = run_job(
        sandbox,
        fmt::format("oshcc -fopenmp {} \"$SOURCE/tests/shmem/programs/{}\" -o program", flags, program));
    ASSERT_EQ(built.status, 0) << built.err;
  }

  Outcome run(std::string_view scenario) const {
    return run_job(sandbox, fmt::format("oshrun --check -n 2 ./program {}", scenario));
  }

  /// `lines` are texts of the lines that the report must name.
  void expect_race(std::string_view scenario, std::string_view cause,
                   std::initializer_list<std::string_view> lines) const {
    const Outcome outcome = run(scenario);
    EXPECT_EQ(outcome.status, 1) << scenario;
    EXPECT_THAT(outcome.err, HasSubstr(fmt::format("shmem: race: {}\n", cause))) << scenario;
    for (const std::string_view line : lines)
      EXPECT_THAT(outcome.err, testing::ContainsRegex(line_with(line, "races.c") + "[ ,]")) << scenario;
  }

  void expect_missing_calls() const {
    expect_race("no_fence", "a fence is missing",
                {"shmem_put_nbi(data, own", "sink = data[7]", "shmem_atomic_set(&flag"});
    expect_race("no_quiet", "a quiet is missing",
                {"shmem_put(data, own", "sink = data[7]", "shmem_sync_all"});
    expect_race("early_read", "a quiet is missing", {"shmem_get_nbi(fetched", "sink = fetched"});
    expect_race("not_lost", "nothing orders two accesses", {"shmem_p(&data[7]", "sink = data[7]"});
  }

  void expect_sound(std::initializer_list<std::string_view> scenarios) const {
    for (const std::string_view scenario : scenarios) {
      const Outcome outcome = run(scenario);
      EXPECT_EQ(outcome.status, 0) << scenario;
      EXPECT_THAT(outcome.err, Not(HasSubstr("race"))) << scenario;
    }
  }

  Sandbox sandbox;
};

TEST_F(Races, AreNamedWithTheirLinesAndTheirCause) {
  build("races.c", "--check -O1");
  expect_missing_calls();
  expect_race("reuse", "a quiet is missing", {"shmem_put_nbi(data, source", "source[1] = 5"});
  expect_race("other_types", "the atomics differ", {"shmem_atomic_add", "shmem_float_atomic_set"});
  expect_race("not_ready", "the destination is not ready", {"data[0] = me", "shmem_broadcast"});
  expect_race("pointer", "nothing orders two accesses", {"theirs[7] = 1", "sink = data[7]"});
  expect_race("threads", "nothing orders two threads", {"shmem_get(data, own, cells, 1", "sink = data[7]"});
  expect_race("texts", "nothing orders two accesses", {"shmem_putmem", "sink = strcmp"});
  expect_race("freed", "a quiet is missing", {"shmem_p(context", "shmem_free"});
  expect_race("quits", "a quiet is missing", {});
  expect_sound({"ordered_threads", "through_pointers", "many_flags", "waits_for_a_block", "system_calls"});
  EXPECT_EQ(run("polls").err, "");
  const Outcome fetched = run("old_value");
  EXPECT_EQ(fetched.status, 0);
  EXPECT_EQ(fetched.err.find("a fetch has got an old value") != std::string::npos, fetched.out == "0\n")
      << fetched.err;
  EXPECT_EQ(run_job(sandbox, "oshrun -n 2 ./program no_fence").out, "0\n0\n");
}

TEST_F(Races, ASeedRepeatsWhatIsHeldBack) {
  build("races.c", "--check -O1");
  const auto held = [&](int seed) {
    return run_job(sandbox, fmt::format("FERRY_SHMEM_SEED={} oshrun --check -n 2 ./program chance", seed))
        .out;
  };
  const std::string first = held(1);
  EXPECT_NE(first, "");
  EXPECT_EQ(held(1), first);
  EXPECT_NE(held(2), first);
}

TEST_F(Races, AreFoundWithoutARebuild) {
  build("races.c", "");
  expect_race("reuse", "a quiet is missing", {"shmem_put_nbi(data, source"});
  expect_sound({"many_flags", "waits_for_a_block", "system_calls"});
  EXPECT_THAT(run("many_flags").err, HasSubstr("build with oshcc --check"));
  EXPECT_THAT(run("crashes").err, HasSubstr("signal 11"));
#ifdef __x86_64__
  constexpr int dispatch_option = 59;
  if (prctl(dispatch_option, 0, 0, 0, 0) == 0) return expect_missing_calls();
#endif
  GTEST_SKIP() << "pages cannot be watched here";
}

TEST_F(Races, AreThoseOfTheSpecificationForEachPairOfAccesses) {
  build("matrix.c", "--check");
  const auto expect_right = [&](std::string_view job, int fewest) {
    const std::string errors = run_job(sandbox, job).err;
    int cases = 0;
    for (std::size_t at = errors.find("case: "); at != std::string::npos; ++cases) {
      const std::size_t start = std::exchange(at, errors.find("case: ", at + 1));
      const std::string text = errors.substr(start, at - start);
      EXPECT_EQ(text.find(": racy\n") != std::string::npos, text.find("shmem: race:") != std::string::npos)
          << text;
    }
    EXPECT_GE(cases, fewest) << errors;
  };
  expect_right("oshrun --check -n 3 ./program 41", 280);
  if (has_mpi()) expect_right("FERRY_SHMEM_BACKEND=mpi oshrun --check -n 3 ./program 401", 29);
}

}  // namespace
}  // namespace ferry::test
