// Random valid programs, on the simulator and on the machine's driver. RC_PARAMS="seed=N max_success=M" tries others.
#include <gtest/gtest.h>

#include "cltape/real_backend.h"
#include "cltape/simulator.h"
#include "recorder/operation_generators.h"

namespace cltape::test {
namespace {

std::vector<int64_t> SeenOn(Backend& backend, const Program& program) {
  Host host(backend);
  program(host);
  return host.seen;
}

TEST(RandomProgramsOnTheDriver, GiveTheSameBytesInAnyOrderWithNoHazard) {
  UseDefaultRapidCheckParameters();
  RealBackend real;
  EXPECT_TRUE(rc::check([&] {
    const Program program = RandomProgram(SomeOperations());
    const std::vector<int64_t> expected = SeenOn(real, program);
    for (const uint64_t seed : {uint64_t{0}, *rc::gen::arbitrary<uint64_t>()}) {
      Simulator device(DeviceProfile::Named(seed == 0 ? "nvidia-h200" : "portable"), {.seed = seed});
      RC_ASSERT(SeenOn(device, program) == expected);
      device.Verify();
    }
  }));
}

}  // namespace
}  // namespace cltape::test
