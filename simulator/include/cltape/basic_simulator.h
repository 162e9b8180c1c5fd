// A simulated GPU: the least forgiving device that the specification allows. Most code uses it as
// cltape::Simulator, which can also open PoCL or Oclgrind, and obeys CLTAPE_COVERAGE and CLTAPE_SUPPRESS.
//
//   cltape::Simulator device(cltape::DeviceProfile::Named("mali-g610"));
//   device.DefineKernel("saxpy", [](cltape::WorkItem item, float a, std::span<const float> x, std::span<float> y) {
//     y[item.GlobalId(0)] += a * x[item.GlobalId(0)];
//   });
//   Saxpy(device);
//   device.Verify();  // throws if there was a hazard
#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "cltape/device_profile.h"
#include "cltape/generic_backend.h"
#include "cltape/hazard.h"
#include "cltape/internal/kernel_binding.h"

namespace cltape {

namespace sim {
struct State;
}

// What runs the kernels that are not defined in C++: a driver, or cltape's own engine, which checks each access.
enum class KernelRunner : uint8_t { kPocl, kOclgrind, kChecked };

struct SimulatorOptions {
  // With 0, commands run as late as allowed. Each other seed picks another legal order.
  uint64_t seed = 0;

  // These kinds are not reported.
  std::vector<HazardKind> ignore = {};

  // Also show the profile's extensions and features that can't be simulated.
  bool all_extensions = false;

  // A wait for a user event counts as endless once no thread has called OpenCL for so long.
  std::chrono::milliseconds stall_time = std::chrono::seconds(5);

  KernelRunner kernels = KernelRunner::kChecked;

  // Opens PoCL or Oclgrind, when it is first needed. It throws Error if there is none.
  std::function<std::unique_ptr<Backend>()> open_kernel_driver = {};

  // Gets each hazard as it is found, on any thread, and must neither throw nor call the simulator. Without it,
  // hazards go to standard error.
  std::function<void(const Hazard&)> on_hazard = {};

  // Called for the first kernel that could not run, under the same rules as on_hazard. Verify() then throws too.
  std::function<void()> on_skipped_launch = {};

  // For a launcher, which must know them also of a process that runs no exit handler: gets all the suspicions whenever
  // they change, under the same rules.
  std::function<void(const Suspicions&)> on_suspicions = {};

  // A work-group that takes more processor time counts as endless.
  std::chrono::milliseconds kernel_timeout = std::chrono::seconds(10);

  // The path of cltape-compiler, if it is not to be looked for.
  std::string compiler = {};

  // An lcov tracefile, to which the kernels' lines and branches are added.
  std::string coverage = {};

  // A file of findings that are not to be reported.
  std::string suppress = {};

  // For a launcher: gets, once for each finding, the entry that would suppress it and the one that has, if any.
  std::function<void(const std::string& entry, const std::string& used)> on_suppressible = {};

  // For a launcher: asked at a hazard in a kernel, whether to raise SIGTRAP on its line.
  std::function<bool()> break_in_kernel = {};
};

// Safe to use from many threads. All its devices are on one platform.
class BasicSimulator : public GenericBackend {
 public:
  // Throws Error for a profile that no device could have, and FileError for a file of the options.
  explicit BasicSimulator(std::vector<DeviceProfile> devices, SimulatorOptions options = {});
  ~BasicSimulator() override;

  void Handle(Call& call) override;

  // Has `kernel` run in place of the OpenCL C kernel of that name. It is a lambda, a function or a std::function, and
  // must not call the simulator. It runs for each work-item if its first parameter is a WorkItem; with an NDRange
  // there, or neither, it runs once. Its other parameters are the kernel's:
  //
  //   a scalar, a vector, a struct      the same type, such as cl_float4
  //   a buffer or SVM                   std::span<T>, or std::span<const T> if it is only read
  //   local memory                      Local<T>
  //   an image                          KernelImage<Pixel>, or KernelImage<const Pixel> if it is only read
  //   a sampler                         KernelSampler
  //
  // What it throws becomes a hazard, and fails the command. See docs/kernels.md.
  template <typename Callable>
  void DefineKernel(const std::string& name, Callable kernel) {
    Define(name, sim::BindKernel(std::move(kernel)));
  }

  // The hazards so far, oldest first. One that repeats, as in a loop, is listed once.
  std::vector<Hazard> hazards() const;
  void ClearHazards();  // And the suspicions.

  // What may explain a wrong result, such as a host_ptr that a kernel changed and nobody mapped.
  Suspicions suspicions();

  // Looks for the hazards that only the end of a program shows, such as a read that nobody waited for. It calls no
  // driver, so an exit handler can call it.
  void CheckUnfinished();

  // Runs the commands that nobody waited for, and checks them too. Throws HazardError if there is any hazard, and
  // otherwise Error if a kernel could not run.
  void Verify();

 private:
  void Define(const std::string& name, sim::KernelDefinition definition);

  std::shared_ptr<sim::State> state_;
};

}  // namespace cltape
