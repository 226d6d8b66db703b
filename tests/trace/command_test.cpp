// `ferry trace` as a command: what passes through it, what it writes, and what it does when things go wrong.
#include <csignal>

#include "traced.hpp"

namespace ferry::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

using Command = TraceTest;

TEST_F(Command, PassesOnStreamsArgumentsAndStatus) {
  const Traced traced =
      trace(R"(--log report -- sh -c 'cat; echo "$1" >&2; exit 3' sh '[a,b] --light' <<<typed)");
  EXPECT_EQ(traced.status, 3);
  EXPECT_EQ(traced.out, "typed\n");
  EXPECT_EQ(traced.err, "[a,b] --light\n");
  EXPECT_THAT(sandbox.read("report"),
              AllOf(HasSubstr("exited with status 3"), HasSubstr("made no traced call")));
}

TEST_F(Command, WritesItsReportToAStream) {
  const Traced silent = trace("--log /dev/null -- echo ran");
  EXPECT_EQ(silent.out + silent.err, "ran\n");
  for (const char* ending : {"/dev/stdout -- echo ran | cat", "/dev/stdout -- echo ran >both; cat both",
                             "pipe -- echo ran & cat pipe; wait $!"}) {
    EXPECT_THAT(trace(std::string("--log ") + ending, "rm -f pipe; mkfifo pipe;").out,
                AllOf(testing::StartsWith("ran\n"), HasSubstr("made no traced call")))
        << ending;
  }
}

TEST_F(Command, ExitsAsAShellDoesWhenTheProgramCannotStart) {
  const Traced missing = trace("-- no-such-program", "TMPDIR=$PWD");
  EXPECT_EQ(missing.status, 127);
  EXPECT_THAT(missing.err, HasSubstr("no-such-program"));
  EXPECT_TRUE(std::filesystem::is_empty(sandbox.path()));
  EXPECT_EQ(trace("-- /etc/passwd").status, 126);
}

TEST_F(Command, RefusesBadUsageBeforeTheProgramRuns) {
  for (const std::string flags : {"--delay soon", "--range ''", "--chrome no/folder.json", "--log no/folder",
                                  "--profile none.json", "--keep ..", "--from ."}) {
    const Traced traced = trace(flags + " -- echo ran");
    EXPECT_EQ(traced.status, 2) << flags;
    EXPECT_EQ(traced.out, "") << flags;
  }
  EXPECT_THAT(trace("").err, HasSubstr("name a program"));
  EXPECT_THAT(trace("--from .").err, HasSubstr("holds no event log"));
}

TEST_F(Command, KeepsTheTraceOfAProgramThatEndsAbruptly) {
  build(
      "int main(int count, char** words) { for (int i = 0; i < 5000; ++i) put(1);\n"
      "  put(2); if (count == 1) _exit(4); raise(atoi(words[1])); }");
  for (const auto& [signal, status] : {std::pair("", 4), {"11", 128 + SIGSEGV}, {"9", 128 + SIGKILL}}) {
    const Traced traced = trace(std::string("-- ./app ") + signal + "; exit $?");
    EXPECT_EQ(traced.status, status);
    EXPECT_EQ(traced.calls("put"), 5001);
    EXPECT_EQ(traced.record("trace").number(trace_key::cut_short), 1);
    EXPECT_THAT(traced.findings("cut_short"), testing::ContainsRegex("last call was put at .*app.c:2"));
  }
}

TEST_F(Command, PassesASignalOnAndNamesTheCallThatItInterrupted) {
  build("int main(void) { put(1);\n hang(); }");
  const Traced traced = trace("-- ./app >pipe & read -r <pipe; kill -TERM $!; wait $!", "mkfifo pipe;");
  EXPECT_EQ(traced.status, 128 + SIGTERM);
  EXPECT_THAT(traced.findings("cut_short"), testing::ContainsRegex("inside hang at .*app.c:2"));
}

void expect_counted_loss(const Traced& traced) {
  EXPECT_EQ(traced.status, 0) << traced.err;
  EXPECT_EQ(traced.out, "done");
  EXPECT_GT(traced.calls("put"), 0);
  EXPECT_EQ(traced.calls("put") + traced.sum("trace", "", trace_key::lost_calls), 100'000);
  EXPECT_THAT(traced.findings("lost"), HasSubstr("could not be logged"));
}

constexpr const char* many_calls =
    "int main(void) { for (int i = 0; i < 100000; ++i) put(1); printf(\"done\"); }";

TEST_F(Command, CountsWhatALimitOnFileSizesLoses) {
  build(many_calls);
  expect_counted_loss(trace("-- ./app", "ulimit -f 500;"));
}

TEST_F(Command, CountsWhatAFullDiskLosesAndLeavesTheProgramRoom) {
  sandbox.write("small", "mount -t tmpfs -o size=2m none disk && TMPDIR=$PWD/disk exec \"$@\"");
  if (sandbox.run("mkdir disk && unshare -rm sh small true").status != 0)
    GTEST_SKIP() << "cannot mount a small disk";
  build(many_calls);
  expect_counted_loss(trace("-- sh -c './app && head -c 50000 /dev/zero >disk/own'", "unshare -rm sh small"));
}

TEST_F(Command, KeepsItsLogPrivateAndRemovesIt) {
  build("int main(void) { put(1); }");
  const Traced traced =
      trace("-- sh -c './app; find \"$FERRY_TRACE_LOG\" -perm /077'", "umask 0; mkdir tmp; TMPDIR=tmp");
  EXPECT_EQ(traced.calls("put"), 1);
  EXPECT_EQ(traced.out, "");
  EXPECT_TRUE(std::filesystem::is_empty(sandbox.path("tmp")));
}

TEST_F(Command, ReportsAgainFromAKeptLog) {
  build("int main(void) { put(1); }");
  const Traced first = trace("--keep kept -- ./app");
  EXPECT_EQ(first.calls("put"), 1);
  EXPECT_EQ(trace("--from kept").results.records, first.results.records);
  EXPECT_EQ(sandbox.run("ferry report result.json").out, first.err);
}

TEST_F(Command, KeepsItsLinesInALogWhenTheProgramIsRebuiltOrGone) {
  build("int main(void) { put(1);\n put(2); }");
  const Traced first = trace("--keep kept -- ./app");
  EXPECT_EQ(first.bytes("put", "app.c:2"), 2);
  build("\n\n\nint main(void) { put(1); put(2); }");
  EXPECT_EQ(trace("--from kept").results.records, first.results.records);
  EXPECT_EQ(trace("--from kept", "rm app;").results.records, first.results.records);
}

// One run of programs with CUDA, CuPy, SHMEM and DPUs wrote both files.
TEST_F(Command, ReadsAllOfAnEventLogOfVersionOne) {
  // It does not know how the program ended, and does not guess.
  const Traced traced = trace("--from trace-v1", "tar xf $SOURCE/tests/data/event-log-v1.tar.xz;");
  // All else is worked out anew.
  const auto table_in = [](std::vector<Record> records) {
    std::erase_if(records, [](const Record& record) {
      return record.name != record_name::trace && !record.metrics.contains(trace_key::calls);
    });
    records.at(0).metrics.set(trace_key::active_time.name, 0);
    return records;
  };
  EXPECT_EQ(table_in(traced.results.records),
            table_in(formats::read_results("tests/data/trace-v1.json").records));
  EXPECT_EQ(traced.bytes("cudaMemcpy", "cuda_calls.cu:42"), 3 << 20);
}

TEST_F(Command, TracesDespiteADamagedProfile) {
  build("int main(void) { put(1); }");
  sandbox.write(".local/state/ferry/profile.json", "{");
  const Traced traced = trace("-- ./app");
  EXPECT_EQ(traced.calls("put"), 1);
  EXPECT_THAT(traced.findings("bad_profile"), HasSubstr("profile.json"));
}

TEST_F(Command, SaysThatItsProfileWasPoor) {
  build("int main(void) { put(1); }");
  const auto noisy_survey = std::filesystem::absolute("tests/data/h200-survey-v1.json");
  EXPECT_THAT(trace(fmt::format("--profile '{}' -- ./app", noisy_survey.string())).findings("poor_profile"),
              HasSubstr("the machine was noisy"));
}

TEST_F(Command, RunsFromAFolderWithASpace) {
  const Outcome outcome = sandbox.run(
      fmt::format("mkdir -p 'a b/bin' && cp '{0}/bin/ferry' 'a b/bin' && cp -a '{0}/lib' 'a b' && 'a "
                  "b/bin/ferry' trace -- grep -c 'a b/lib/libferry_agent.so' /proc/self/maps",
                  build_root().string()));
  EXPECT_EQ(outcome.status, 0) << outcome.err;
}

TEST_F(Command, OddPathsAndNamesSurviveEveryFormat) {
  const std::string file = "a b|c=d@e\"f,g.c";
  build(R"(int main(void) { push("x|y=\033[1m\xff\""); put(8); put(8); pop(); })", "-g", file);
  const Traced traced = trace("-o calls.log -o table.csv --chrome chrome.json -- ./app");
  EXPECT_EQ(traced.calls("put", file + ":1"), 2);
  EXPECT_THAT(traced.err, AllOf(HasSubstr(file + ":1"), Not(HasSubstr("\033"))));
  sandbox.write("check.py", R"(
import csv, json, os, sys, urllib.parse
site = os.path.realpath(sys.argv[1]) + ":1"
assert [row["site"] for row in csv.DictReader(open("table.csv", errors="replace")) if row["name"] == "put"] == [site]
slices = [event for event in json.load(open("chrome.json"))["traceEvents"] if event["ph"] == "X"]
assert [event["args"]["site"] for event in slices[:2]] == [site, site]
assert slices[2]["name"] == 'x|y=\033[1m\ufffd"' and slices[2]["ts"] < slices[0]["ts"]
run, first, *calls, last = open("calls.log").read().splitlines()
assert run.startswith("# ferry record: trace | | run_us=")
assert (first, last, len(calls)) == ("[>>] app | n_rank=0", "[<<] app | n_rank=0", 2)
for line in calls:
    head, params, metrics = line.split("|")
    assert urllib.parse.unquote(head.split("@")[1].strip()) == site and line.count("@") == 1
    assert dict(pair.split("=") for pair in (params + metrics).split())["payload_B"] == "8"
)");
  const Outcome checked = sandbox.run("python3 check.py '" + file + "'");
  EXPECT_EQ(checked.status, 0) << checked.err;
}

}  // namespace
}  // namespace ferry::test
