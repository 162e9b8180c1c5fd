// Each function gets random arguments through the logger and the recorder. RC_PARAMS="seed=N" tries others.
#include <gtest/gtest.h>

#include <random>
#include <sstream>

#include "cltape/logger.h"
#include "cltape/trace_reader.h"
#include "recorder/operation_generators.h"
#include "simulator/simulated_host.h"

namespace cltape::test {
namespace {

// A pointer is null or leads to enough memory, as C demands. All else may be wrong.
class RandomArguments {
 public:
  RandomArguments(Host& host, uint64_t seed) : random_(seed) {
    cl_mem buffer = host.Filled(0);
    cl_kernel kernel = host.Kernel();
    cl_event* event = host.NewEvent();
    host.Add(kernel, buffer, 1, host.queue, event);
    const cl_ulong binary[] = {CL_SEMAPHORE_TYPE_KHR, CL_SEMAPHORE_TYPE_BINARY_KHR, 0};
    const auto make = [&](Call call) {
      Invoke(host.api, call);
      return call.result();
    };
    using enum ObjectKind;
    objects_ = {{kPlatform, host.platform},
                {kDevice, host.device},
                {kContext, host.context},
                {kQueue, host.queue},
                {kBuffer, buffer},
                {kKernel, kernel},
                {kEvent, *event},
                {kProgram, host.Source(kAdd)},
                {kSvm, make(Call(Function::kHostMemAllocINTEL, host.context, 0, kRoom))},
                {kCommandBuffer, make(Call(Function::kCreateCommandBufferKHR, 1, &host.queue))},
                {kSemaphore, make(Call(Function::kCreateSemaphoreWithPropertiesKHR, host.context, &binary[0]))}};
    for (const auto& [kind, object] : objects_) EXPECT_NE(object, nullptr) << static_cast<int>(kind);
  }

  Call For(const FunctionInfo& info) {
    Call call(info.id);
    for (const ParameterInfo& parameter : info.parameters) call.Set(parameter.id, Argument(info, parameter));
    return call;
  }

 private:
  static constexpr size_t kRoom = size_t{16} << 10;

  uint64_t Among(std::initializer_list<uint64_t> choices) { return choices.begin()[random_() % choices.size()]; }

  uint64_t Handle(ObjectKind kind) {
    const auto right = objects_.find(kind);
    const auto any = reinterpret_cast<uint64_t>(std::next(objects_.begin(), random_() % objects_.size())->second);
    return right != objects_.end() && random_() % 6 != 0 ? reinterpret_cast<uint64_t>(right->second)
                                                         : Among({0, 0x1234, any});
  }

  template <typename Make>
  uint64_t Pointer(size_t filled, Make make) {
    std::vector<uint64_t>& words = memory_.emplace_back(kRoom / sizeof(uint64_t));
    std::generate_n(words.begin(), filled, make);
    return random_() % 4 == 0 ? 0 : reinterpret_cast<uint64_t>(words.data());
  }

  uint64_t Argument(const FunctionInfo& info, const ParameterInfo& parameter) {
    const auto small = [&] { return Among({0, 0, 1, 1, 2, 3, 4}); };
    switch (parameter.role) {
      case Role::kHandle:
        return Handle(parameter.kind);
      case Role::kHandles:
        return Pointer(4, [&] { return Handle(parameter.kind); });
      case Role::kNumber:
      case Role::kCapacity:
      case Role::kBlocking:
        return parameter.group != EnumGroup::kNone ? Among({0, 1, 2, 4, CL_UINT_MAX}) : small();
      case Role::kQuery:
        return 0x1000 + random_() % 0x300;
      case Role::kDeviceAddress:
        return Among({0, 0x1234});
      case Role::kNumbers:
      case Role::kProperties:
      case Role::kImageFormat:
      case Role::kBytes:
      case Role::kArgument:
        return Pointer(4, small);
      case Role::kMemory:
        return random_() % 2 == 0 ? reinterpret_cast<uint64_t>(objects_.at(ObjectKind::kSvm)) : Pointer(0, small);
      case Role::kCode:
        return parameter.id == Param::kCount || parameter.id == Param::kLength || parameter.id == Param::kNumDevices
                   ? small()
                   : Pointer(0, small);
      case Role::kCallback:
        return 0;
      default:
        return info.id == Function::kUnknownFunction ? 0 : Pointer(0, small);
    }
  }

  std::mt19937_64 random_;
  std::map<ObjectKind, void*> objects_;
  std::vector<std::vector<uint64_t>> memory_;
};

TEST(InvalidArguments, CrashNoFunctionAndLeaveAWholeTrace) {
  UseDefaultRapidCheckParameters();
  DeviceProfile profile = Portable();
  profile.extensions.insert(profile.extensions.end(),
                            {"cl_intel_unified_shared_memory", "cl_khr_command_buffer", "cl_khr_semaphore",
                             "cl_khr_command_buffer_mutable_dispatch", "cl_ext_buffer_device_address",
                             "cl_arm_import_memory", "cl_arm_import_memory_host", "cl_khr_external_memory"});
  const ScratchFolder folder;
  size_t refused = 0;
  size_t accepted = 0;
  testing::internal::CaptureStderr();
  EXPECT_TRUE(rc::check([&] {
    std::optional<RandomArguments> arguments;  // Its memory outlasts the commands that use it.
    {
      BasicSimulator gpu({profile}, {.on_hazard = [](const Hazard&) {}});
      gpu.DefineKernel("add", [](std::span<int> /*a*/, int /*n*/) {});
      Recorder recorder(gpu, folder / "t.cltape");
      std::ostringstream log;
      Logger logger(recorder, log);
      Host host(logger);
      arguments.emplace(host, *rc::gen::noShrink(rc::gen::resize(100, rc::gen::arbitrary<uint64_t>())));
      for (const bool releases : {false, true}) {
        for (const FunctionInfo& info : kFunctions) {
          if ((info.category == Category::kRelease) != releases) continue;
          Call call = arguments->For(info);
          Invoke(logger, call);
          ++(call.status() == CL_SUCCESS ? accepted : refused);
        }
      }
    }
    RC_ASSERT(TraceReader(folder / "t.cltape").Check().reason.empty());
  }));
  testing::internal::GetCapturedStderr();
  EXPECT_GT(refused, accepted);
  EXPECT_GT(accepted, refused / 20);  // Not all stop at the first check.
}

}  // namespace
}  // namespace cltape::test
