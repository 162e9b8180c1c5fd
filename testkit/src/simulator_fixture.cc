#include "cltape/simulator_fixture.h"

#include <algorithm>
#include <cctype>
#include <filesystem>

#include "running_test.h"
#include "test_route.h"

namespace cltape {

class SimulatorTest::Impl {
 public:
  Impl(const DeviceProfile& device, const SimulatorOptions& options)
      : simulator_(std::make_unique<Simulator>(device, options)), route_(*simulator_) {}

  // The simulator's thread may be in a callback that has come through the route, and ends with the simulator.
  ~Impl() {
    route_.Close();
    simulator_.reset();
  }

  Simulator& simulator() { return *simulator_; }
  testkit::TestRoute& route() { return route_; }

  void Judge() {
    // A test that left early had no chance to wait or to release, and its pending commands may use memory that is gone.
    if (testkit::TestWasCutShort()) {
      for (const Hazard& hazard : simulator_->hazards()) testkit::FailTest(hazard.message);
      return;
    }
    try {
      simulator_->Verify();
    } catch (const HazardError&) {
      for (const Hazard& hazard : simulator_->hazards()) testkit::FailTest(hazard.message);
    } catch (const std::exception& error) {
      testkit::FailTest(error.what());
    }
    if (route_.ExpectCalls()) route_.ExpectNoLeaks();
  }

 private:
  std::unique_ptr<Simulator> simulator_;
  testkit::TestRoute route_;
};

SimulatorTest::SimulatorTest() : SimulatorTest(DeviceProfile::Named("portable")) {}

SimulatorTest::SimulatorTest(const DeviceProfile& device, const SimulatorOptions& options)
    : impl_(std::make_unique<Impl>(device, options)) {}

SimulatorTest::~SimulatorTest() { impl_->Judge(); }

Backend& SimulatorTest::api() { return testkit::TestRoute::Api(); }
Simulator& SimulatorTest::simulator() { return impl_->simulator(); }
LeakChecker& SimulatorTest::leak_checker() { return impl_->route().leak_checker(); }

SimulatorTestWithProfile::SimulatorTestWithProfile(const SimulatorOptions& options)
    : SimulatorTest(DeviceProfile::FromNameOrFile(GetParam()), options) {}

decltype(testing::ValuesIn(DeviceProfile::Names())) AllProfiles() { return testing::ValuesIn(DeviceProfile::Names()); }

std::string ProfileName(const testing::TestParamInfo<std::string>& profile) {
  std::string name = std::filesystem::path(profile.param).filename();
  std::ranges::replace_if(
      name, [](unsigned char c) { return c > 127 || std::isalnum(c) == 0; }, '_');
  return name.empty() ? std::to_string(profile.index) : name;
}

}  // namespace cltape
