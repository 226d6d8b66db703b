#include <set>

#include "mpi/pairing.hpp"
#include "support/cli.hpp"
#include "support/property.hpp"

namespace ferry::test {
namespace {

using testing::AllOf;
using testing::Contains;
using testing::ElementsAre;
using testing::Field;
using testing::HasSubstr;

class Cluster : public Cli {
 protected:
  void SetUp() override {
    if (!std::filesystem::exists(build_root() / "libexec/ferry/mpi-worker"))
      GTEST_SKIP() << "built without MPI";
    if (run("$SOURCE/tests/cluster/nodes.sh 1 true").status == 77) GTEST_SKIP() << "no network namespaces";
  }

  Outcome on_three_nodes(const std::string& script) const {
    box.write("script", "set -e\n" + script);
    return run("timeout 120 $SOURCE/tests/cluster/nodes.sh 3 '. ./script'");
  }
};

TEST(Pairing, PartnersAgreeAndAllPairsMeetOnce) {
  expect_property([] {
    const int count = *rc::gen::inRange(1, 24);
    const int most_rounds = *rc::gen::inRange(1, 30);
    std::set<std::pair<int, int>> met;
    for (int node = 0; node < count; ++node) {
      const auto partners = worker::partners_of(node, count, most_rounds);
      RC_ASSERT(std::ssize(partners) <= most_rounds);
      for (std::size_t round = 0; round < partners.size(); ++round) {
        if (!partners[round]) continue;
        RC_ASSERT(worker::partners_of(*partners[round], count, most_rounds).at(round).value_or(-1) == node);
        RC_ASSERT(met.emplace(node, *partners[round]).second);
      }
    }
    if (most_rounds >= count) RC_ASSERT(std::ssize(met) == count * (count - 1));
  });
}

TEST_F(Cluster, EachNodeIsSurveyedOnceIntoOneFileAndTheSlowOneIsNamed) {
  const Outcome outcome = on_three_nodes(R"sh(
    ./on 3 tc qdisc add dev cable root tbf rate 100mbit burst 16k latency 1s
    mpirun --host n1:2,n2,n3 --bind-to core:overload-allowed "$(which ferry)" survey --max-size 256K -o all.json
    ferry topology -o here.json >/dev/null)sh");
  ASSERT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_THAT(outcome.out,
              AllOf(HasSubstr("Bandwidth between nodes"), HasSubstr("warning: n3: Its network is slow")));
  const Results results = formats::read_results(box.path("all.json"));
  ASSERT_THAT(results.machines, ElementsAre(Field(&Machine::host, "n1"), Field(&Machine::host, "n2"),
                                            Field(&Machine::host, "n3")));
  // Not the memory, which a virtual machine's host may take away in between.
  EXPECT_EQ(results.machines[2].topology.nodes.at(0).cpus,
            formats::read_results(box.path("here.json")).machines[0].topology.nodes.at(0).cpus);
  EXPECT_EQ(std::ranges::count(results.records, "network", &Record::name), 12);
  for (const Record& record : results.records) {
    if (record.text("e_from") == "n3") {
      EXPECT_LT(record.number("bandwidth_GBps").value_or(0), 0.0140);
    }
  }
  EXPECT_EQ(run("ls -d ferry-cluster* .local").out, "");
}

TEST_F(Cluster, FinishedResultsSurviveTheDeathOfTheFirstNode) {
  // With n3's cable choked, the job cannot end before its first rank is killed.
  const Outcome outcome = on_three_nodes(R"sh(
    ./on 3 tc qdisc add dev cable root tbf rate 1mbit burst 16k latency 1s
    mpirun --host n1,n2,n3 sh -c "echo \$\$ >rank\$OMPI_COMM_WORLD_RANK; exec $(which ferry) survey --max-size 256K" &
    until [ "$(grep -Ls incomplete ferry-cluster-*/*.json | wc -l)" = 3 ]; do sleep 0.1; done
    kill -KILL "$(cat rank0)"
    wait $! || echo "the job failed")sh");
  ASSERT_THAT(outcome.out, HasSubstr("the job failed")) << outcome.err;
  EXPECT_THAT(outcome.err, HasSubstr("'ferry report ferry-cluster-"));
  const Results results = results_of("ferry report ferry-cluster-*/");
  ASSERT_EQ(results.machines.size(), 3U);
  for (const std::size_t node : {0U, 1U, 2U})
    EXPECT_THAT(results.records,
                Contains(AllOf(Field(&Record::machine, node), Field(&Record::name, "stream"))));
}

TEST_F(Cli, TasksThatCannotFindEachOtherAreRefused) {
  expect_refusal("SLURM_STEP_NUM_TASKS=4 ferry survey", "under srun add --mpi=pmix");
  expect_refusal("RANK=0 WORLD_SIZE=2 TORCHELASTIC_RUN_ID=none ferry survey", "tasks of torchrun");
}

}  // namespace
}  // namespace ferry::test
