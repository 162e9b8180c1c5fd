// What only one vendor's driver gets wrong. tests/device holds the exact conditions against a real one.
#include "simulator/simulated_host.h"

namespace cltape::test {
namespace {

using testing::ContainsRegex;
using testing::ElementsAre;
using testing::IsEmpty;

std::vector<std::string> HazardsOfAWriteBehindARead(const char* profile, uint64_t seed) {
  SimulatedHost host({DeviceProfile::Named(profile)}, {.seed = seed});
  Ints staging(kCount);
  cl_mem from = host.Filled(5);
  cl_mem to = host.Buffer();
  host.api.EnqueueReadBuffer(host.queue, from, CL_FALSE, 0, kBytes, staging.data(), 0, nullptr, nullptr);
  host.api.EnqueueWriteBuffer(host.queue, to, CL_FALSE, 0, kBytes, staging.data(), 0, nullptr, nullptr);
  EXPECT_EQ(host.Read(to), Ints(kCount, 5));
  return host.TakeHazards();
}

TEST(DriverRules, ASmallWriteBehindAReadIsReportedOnNvidiaAloneInAnyOrder) {
  for (uint64_t seed = 0; seed < 12; ++seed) {
    EXPECT_THAT(HazardsOfAWriteBehindARead("nvidia-h200", seed),
                ElementsAre(ContainsRegex("stale-source: .*WriteBuffer. writes buffer#2 from .*ReadBuffer. has yet")));
    EXPECT_THAT(HazardsOfAWriteBehindARead("mali-g610", seed), IsEmpty());
  }
}

}  // namespace
}  // namespace cltape::test
