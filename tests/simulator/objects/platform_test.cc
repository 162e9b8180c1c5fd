// What the platform makes of its profiles.
#include <array>

#include "simulator/simulated_host.h"

namespace cltape::test {
namespace {

TEST(DriverVersion, HasTheSimulatorsSuffixOnceAndNoOther) {
  for (const char* version : {"3.1", "3.1-cltape-sim", "3.1-cltape-0af3", "3.1-cltape-sim-cltape-0af3"}) {
    DeviceProfile profile = Portable();
    profile.driver_version = version;
    SimulatedHost host({profile});
    std::array<char, 64> text{};
    host.api.GetDeviceInfo(host.device, CL_DRIVER_VERSION, text.size(), text.data(), nullptr);
    EXPECT_STREQ(text.data(), "3.1-cltape-sim");
  }
}

}  // namespace
}  // namespace cltape::test
