// Finding the line of the user's script. FERRY_TEST_PYTHONS lists further interpreters, with colons between.
#include "base/text.hpp"
#include "trace/log/log_reader.hpp"
#include "trace/model/greatest.hpp"
#include "trace/model/stack_facts.hpp"
#include "traced.hpp"

namespace ferry::test {
namespace {

std::vector<std::string> interpreters() {
  std::vector<std::string> all{"python3"};
  const std::string more = environment_variable("FERRY_TEST_PYTHONS").value_or("");
  for (const std::string_view path : split(more, ':')) {
    if (!path.empty()) all.emplace_back(path);
  }
  return all;
}

class AnyPython : public TraceTest, public testing::WithParamInterface<std::string> {
 protected:
  void SetUp() override {
    // A shim, such as pyenv's, may not work under the sandbox's HOME.
    const Outcome asked = sandbox.run(GetParam() +
                                      " -c 'import sys; print(sys.executable, end=\"\"); exit(not 11 <= "
                                      "sys.version_info[1] <= 14 or \"t\" in sys.abiflags)'");
    python = asked.out;
    is_known = asked.status == 0;
    sandbox.write("site-packages/gpu.py", "import ctypes\nlib = ctypes.CDLL('" + helpers() +
                                              "/libferry_stand_in.so')\ndef send(n):\n    lib.put(n)\n");
  }

  Traced run(const std::string& script, const std::string& flags = "") const {
    sandbox.write("train.py", script);
    return trace(flags + " -- " + python + " train.py", "PYTHONPATH=site-packages");
  }

  std::string python;
  bool is_known = false;
};

TEST_P(AnyPython, GivesLinesOrSaysThatItCannot) {
  const Traced traced = run("import gpu\ngpu.send(1)\n");
  EXPECT_EQ(traced.calls("put"), 1);
  EXPECT_EQ(traced.calls("put", "/train.py:2"), is_known ? 1 : 0);
  EXPECT_EQ(traced.findings("python_version").empty(), is_known);
}

class Python : public AnyPython {
  void SetUp() override {
    AnyPython::SetUp();
    if (!is_known) GTEST_SKIP() << "this version's frames are not read";
  }
};

TEST_P(Python, AgreesWithTheInterpreterOnEveryLine) {
  const Traced traced = run(R"(import asyncio, sys, gpu
def line(): return sys._getframe(1).f_lineno
class Model:
    def __init__(self):
        gpu.send(line())
    def rows(self):
        for _ in range(2):
            try:
                yield gpu.send(line())
            finally:
                [gpu.send(line()) for _ in range(2)]
async def later():
    await asyncio.sleep(0)
    gpu.send(line())
for _ in range(200):
    list(Model().rows())
asyncio.run(later())
)" + std::string(5000, '\n') +
                            std::string("x = 1;").append(300, ' ') + "gpu.send(line())\n");
  EXPECT_EQ(traced.calls("put"), 1402);
  for (const Record& record : traced.results.records) {
    if (record.name != "put") continue;
    EXPECT_THAT(record.site,
                testing::EndsWith(fmt::format(
                    "/train.py:{}", *record.number(trace_key::bytes) / *record.number(trace_key::calls))));
  }
  EXPECT_EQ(traced.record("put", ":5").function, "Model.__init__");
}

TEST_P(Python, TellsApartFilesWhoseCodeWasFreed) {
  const Traced traced =
      run("import gpu\nfor i in range(50):\n    exec(compile('gpu.send(1)', f'/home/user/part{i:02}.py', "
          "'exec'))\n");
  for (int i = 0; i < 50; ++i) EXPECT_EQ(traced.calls("put", fmt::format("/part{:02}.py:1", i)), 1);
}

TEST_P(Python, ReadsPathsInAnyScript) {
  const Traced traced =
      run("import gpu\nfor name in 'é', '模型', '🚢':\n    exec(compile('gpu.send(1)', f'/{name}.py', "
          "'exec'))\n");
  for (const char* site : {"/é.py:1", "/模型.py:1", "/🚢.py:1"})
    EXPECT_EQ(traced.calls("put", site), 1) << site;
}

TEST_P(Python, LooksPastGeneratedCode) {
  const Traced traced =
      run("import gpu\nfor file in '', '<string>', '<eval_with_key>.3', '/cache/ab/c' + 'a2' * 25 + 'b.py':\n"
          "    exec(compile('gpu.send(1)', file, 'exec'))\n");
  EXPECT_EQ(traced.calls("put", "train.py:3"), 4);
  EXPECT_EQ(trace("-- " + python + " -c 'import gpu\ngpu.send(1)'", "PYTHONPATH=site-packages")
                .calls("put", "<string>:2"),
            1);
}

TEST_P(Python, LooksIntoAPackageThatTheUserOwns) {
  EXPECT_EQ(run("import gpu\ngpu.send(1)", "--own gpu.py").calls("put", "gpu.py:4"), 1);
}

TEST_P(Python, KeepsWholeStacksSoThatOwnersCanChangeLater) {
  EXPECT_EQ(run("import gpu\ndef step():\n    gpu.send(1)\nstep()", "--keep log").calls("put", "train.py:3"),
            1);
  EXPECT_EQ(trace("--from log --own gpu.py").calls("put", "gpu.py:4"), 1);
}

TEST_P(Python, SamplesWhatAThreadDoesBetweenItsCalls) {
  run(R"(import gpu, time
def decode():
    end = time.thread_time() + 0.08
    while time.thread_time() < end: pass
gpu.lib.put_and_sample()
decode()
gpu.lib.put_and_sample()
time.sleep(0.08)
gpu.lib.put_and_sample()
time.sleep(0.1)
)",
      "--keep log");
  struct Gaps final : EventSink {
    void add(const Event& event) override {
      std::map<std::string, int> lines{{"", 0}};
      for (const HostSample& sample : event.gap.samples) {
        if (sample.python != nullptr) ++lines[trace::stack_text(*sample.python)];
      }
      commonest.push_back(trace::greatest_entry(lines).first);
      asleep = event.gap.asleep.value();
      native = trace::stack_text(*event.native_stack);
    }
    std::vector<std::string> commonest;
    Nanoseconds asleep{};
    std::string native;
  } gaps;
  trace::LogReader(sandbox.path("log")).read(gaps);
  using testing::ContainsRegex;
  EXPECT_THAT(gaps.commonest,
              testing::ElementsAre("", ContainsRegex("train.py:4 in decode < .*train.py:6 in <module>$"),
                                   ContainsRegex("train.py:8 in <module>$")));
  EXPECT_GE(gaps.asleep, std::chrono::milliseconds(75));
  EXPECT_THAT(gaps.native, testing::HasSubstr("PyEval_Eval"));
}

TEST_P(Python, ALibrarysThreadTakesTheLineThatStartedIt) {
  const Traced traced =
      run("import gpu, threading, time\ngpu.send(1)\n"
          "loader = threading.Thread(target=lambda: (time.sleep(.05), gpu.send(2)))\nloader.start()\n"
          "pinner = threading.Timer(.05, gpu.send, [4])\npinner.start()\ngpu.send(8)\n");
  EXPECT_EQ(traced.bytes("put", "train.py:3"), 2);
  EXPECT_EQ(traced.bytes("put", "train.py:6"), 4);
}

TEST_P(Python, TheBackwardThreadTakesTheLineAndRangeOfEachPass) {
  sandbox.write("site-packages/torch/__init__.py", "");
  sandbox.write("site-packages/torch/autograd/graph.py",
                "import gpu\ndef backward():\n    gpu.lib.put_from_worker()\n");
  const Traced traced =
      run("import gpu\nfrom torch.autograd.graph import backward\nfor _ in range(3):\n    backward()\n"
          "    gpu.send(100)\n    gpu.lib.push(b'critic')\n    backward()\n    gpu.lib.pop()\n");
  EXPECT_EQ(traced.bytes("put", "train.py:4"), 3);
  EXPECT_EQ(traced.bytes("put", "train.py:7"), 3);
  EXPECT_EQ(traced.record("put", "train.py:7").text(trace_key::range), "critic");
}

TEST_P(Python, ANativeThreadTakesTheLineThatWaitsForIt) {
  EXPECT_EQ(run("import gpu\ngpu.send(1)\ngpu.lib.put_while_waiting()\n").bytes("put", "train.py:3"), 2);
}

TEST_P(Python, SurvivesLookingAtAThreadThatRuns) {
  const Traced traced = run(R"(import gpu
def dive(depth): return dive(depth - 1) if depth else exec(compile("1", "x" * 50, "eval"))
gpu.send(1)
gpu.lib.keep_looking()
for _ in range(500): dive(400)
while gpu.lib.looks() < 3000: dive(400)
)");
  EXPECT_EQ(traced.status, 0) << traced.err;
  EXPECT_GT(traced.calls("put"), 3000);
}

TEST_P(Python, ReadsEachFrameOfAnotherThreadOnlyAFewTimes) {
  sandbox.write("count.c", R"(#include <sys/syscall.h>
#include <unistd.h>
int reads;
long process_vm_readv(long id, void* ours, long our_count, void* theirs, long their_count, long flags) {
  return ++reads, syscall(SYS_process_vm_readv, id, ours, our_count, theirs, their_count, flags);
})");
  sandbox.write("train.py", R"py(import ctypes, gpu
calls = [lambda: gpu.lib.put_while_waiting()]
for depth in range(500):
    calls.append(eval(compile(f"lambda: calls[{depth}]()", f"/layer{depth}.py", "eval")))
gpu.send(1)
gpu.lib.put_while_waiting()
calls[-1]()
print(ctypes.c_int.in_dll(ctypes.CDLL(None), "reads").value)
)py");
  const Traced traced = trace("-- sh -c 'LD_PRELOAD=\"$LD_PRELOAD ./count.so\" exec " + python + " train.py'",
                              "cc -shared -fPIC -o count.so count.c && PYTHONPATH=site-packages");
  EXPECT_EQ(traced.bytes("put", "train.py:2"), 2) << traced.err;
  EXPECT_THAT(std::stoi(traced.out), testing::AllOf(testing::Gt(0), testing::Lt(500 * 20)));
}

INSTANTIATE_TEST_SUITE_P(, AnyPython, testing::ValuesIn(interpreters()));
INSTANTIATE_TEST_SUITE_P(, Python, testing::ValuesIn(interpreters()));

}  // namespace
}  // namespace ferry::test
