// A simulated GPU that reports the bugs which a CPU driver hides. Its methods are those of BasicSimulator.
//
//   cltape::Simulator device(cltape::DeviceProfile::Named("mali-g610"));
//   Saxpy(device);    // void Saxpy(cltape::ICL12& api)
//   device.Verify();  // throws if there was a hazard
//
// A kernel that DefineKernel() did not define runs from its OpenCL C, with each access checked.
#pragma once

#include <utility>
#include <vector>

#include "cltape/basic_simulator.h"  // IWYU pragma: export

namespace cltape {

// The constructors throw Error for a profile that no device could have.
class Simulator : public BasicSimulator {
 public:
  // These two have one device, with the profile "portable".
  Simulator();
  explicit Simulator(SimulatorOptions options);

  explicit Simulator(DeviceProfile device, SimulatorOptions options = {});

  // A template only so that GCC 12 doesn't find Simulator({.seed = 1}) ambiguous.
  template <typename = void>
  explicit Simulator(std::vector<DeviceProfile> devices, SimulatorOptions options = {})
      : BasicSimulator(std::move(devices), WithDefaults(std::move(options))) {}

 private:
  static SimulatorOptions WithDefaults(SimulatorOptions options);
};

}  // namespace cltape
