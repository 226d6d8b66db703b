// The arithmetic by which members meet on one GPU.
#include <algorithm>
#include <random>
#include <vector>

#include "ferry_shmem/state.h"
#include "support/property.hpp"

namespace ferry::shmem::gpu {
namespace {

TEST(Gate, LetsAMemberPassExactlyWhenAllHaveArrived) {
  test::expect_property([](std::uint8_t size, std::uint16_t seed, std::uint16_t earlier_meetings) {
    const int members = size % Gate::most_members + 1;
    std::vector<int> arrivals(static_cast<std::size_t>(members));
    Word sum = Word{Gate::whole} * earlier_meetings;
    for (std::minstd_rand chance(seed); arrivals.front() < 6;) {
      const std::size_t member = chance() % arrivals.size();
      const std::uint32_t share = Gate::share_of(static_cast<int>(member), members);
      const bool may_pass = arrivals[member] == std::ranges::min(arrivals);
      RC_ASSERT(Gate::lets_pass(sum, share) == may_pass);
      if (!may_pass) continue;
      if (sum >= Gate::surplus && member == 0) sum -= Gate::surplus;
      sum += share;
      ++arrivals[member];
    }
  });
}

}  // namespace
}  // namespace ferry::shmem::gpu
