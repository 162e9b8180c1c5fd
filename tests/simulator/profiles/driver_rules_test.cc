// What only one vendor's driver gets wrong. tests/device holds the exact conditions against a real one.
#include <functional>

#include "simulator/simulated_host.h"

namespace cltape::test {
namespace {

using testing::AllOf;
using testing::ContainsRegex;
using testing::ElementsAre;
using testing::HasSubstr;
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

// The call fails on the profiles of these vendors, with a hazard that says why, and succeeds on the others.
void ExpectRefusedBy(const std::string& vendors, const std::string& what,
                     const std::function<cl_int(SimulatedHost&)>& call, cl_int status = CL_INVALID_VALUE) {
  for (const auto& [profile, vendor] : std::initializer_list<std::pair<const char*, std::string>>{
           {"portable", "none"}, {"amd-radeon-vii", "AMD"}, {"intel-uhd", "Intel"}, {"nvidia-h200", "NVIDIA"}}) {
    SCOPED_TRACE(what + " on " + profile);
    DeviceProfile device = DeviceProfile::Named(profile);
    device.version = std::max(device.version, 21);  // Whose rules allow all these calls.
    SimulatedHost host({device});
    const bool refuses = vendors.find(vendor) != std::string::npos;
    EXPECT_EQ(call(host), refuses ? status : CL_SUCCESS);
    if (!refuses) continue;
    EXPECT_THAT(host.TakeHazards(),
                ElementsAre(AllOf(ContainsRegex("device-limit: .*" + vendor + "'s driver"), HasSubstr(what))));
  }
}

TEST(DriverRules, AmdRefusesATransferOfNoBytes) {
  int word = 0;
  const std::string what = "a size of 0. Leave the call out";
  ExpectRefusedBy("AMD", what, [&](SimulatedHost& host) {
    return host.api.EnqueueReadBuffer(host.queue, host.Buffer(), CL_TRUE, 0, 0, &word, 0, nullptr, nullptr);
  });
  ExpectRefusedBy("AMD", what, [&](SimulatedHost& host) {
    return host.api.EnqueueWriteBuffer(host.queue, host.Buffer(), CL_TRUE, 0, 0, &word, 0, nullptr, nullptr);
  });
  ExpectRefusedBy("AMD", what, [&](SimulatedHost& host) {
    return host.api.EnqueueCopyBuffer(host.queue, host.Buffer(), host.Buffer(), 0, 0, 0, 0, nullptr, nullptr);
  });
  ExpectRefusedBy("AMD", what, [&](SimulatedHost& host) {
    return host.api.EnqueueFillBuffer(host.queue, host.Buffer(), &word, sizeof word, 0, 0, 0, nullptr, nullptr);
  });
  ExpectRefusedBy("AMD", what, [&](SimulatedHost& host) {
    return host.api.EnqueueSVMMemFill(host.queue, host.Svm(), &word, sizeof word, 0, 0, nullptr, nullptr);
  });
  ExpectRefusedBy("AMD NVIDIA", what, [&](SimulatedHost& host) {
    return host.api.EnqueueSVMMemcpy(host.queue, CL_TRUE, host.Svm(), &word, 0, 0, nullptr, nullptr);
  });
}

TEST(DriverRules, AmdRefusesSomeGlobalSizes) {
  const auto launch_of = [](std::vector<size_t> global) {
    return [global = std::move(global)](SimulatedHost& host) {
      const std::array<size_t, 2> local = {1, 1};
      cl_kernel kernel = host.Kernel("kernel void idle() {}", "idle");
      host.gpu.DefineKernel("idle", [](NDRange) {});
      return host.api.EnqueueNDRangeKernel(host.queue, kernel, 2, nullptr, global.empty() ? nullptr : global.data(),
                                           local.data(), 0, nullptr, nullptr);
    };
  };
  ExpectRefusedBy("AMD", "a null global size", launch_of({}));
  ExpectRefusedBy("AMD", "a global size of 0", launch_of({1, 0}), CL_INVALID_GLOBAL_WORK_SIZE);
  ExpectRefusedBy("AMD", "more than 32 bits", launch_of({size_t{1} << 32, 0}), CL_INVALID_GLOBAL_WORK_SIZE);
}

TEST(DriverRules, AmdRefusesAnEmptySource) {
  ExpectRefusedBy("AMD", "an empty source", [](SimulatedHost& host) {
    const char* text = "";
    cl_int status = CL_SUCCESS;
    host.api.CreateProgramWithSource(host.context, 1, &text, nullptr, &status);
    return status;
  });
}

TEST(DriverRules, SomeRefuseEmptyListsOfSvmAndNullPointersInThem) {
  void* none = nullptr;
  const auto free = [](cl_uint count, void** list) {
    return [=](SimulatedHost& host) {
      return host.api.EnqueueSVMFree(host.queue, count, list, nullptr, nullptr, 0, nullptr, nullptr);
    };
  };
  const auto name = [](size_t count, void** list) {
    return [=](SimulatedHost& host) {
      return host.api.SetKernelExecInfo(host.Kernel(), CL_KERNEL_EXEC_INFO_SVM_PTRS, count * sizeof(void*), list);
    };
  };
  ExpectRefusedBy("AMD NVIDIA", "an empty list", free(0, nullptr));
  ExpectRefusedBy("AMD", "a null pointer", free(1, &none));
  ExpectRefusedBy("AMD", "an empty list", name(0, nullptr));
  ExpectRefusedBy("AMD Intel", "an empty list", name(0, &none));
  ExpectRefusedBy("AMD Intel", "a null pointer", name(1, &none));
}

TEST(DriverRules, IntelRefusesToSwitchSystemSvmOff) {
  const auto call = [](SimulatedHost& host) {
    const cl_bool off = CL_FALSE;
    return host.api.SetKernelExecInfo(host.Kernel(), CL_KERNEL_EXEC_INFO_SVM_FINE_GRAIN_SYSTEM, sizeof off, &off);
  };
  ExpectRefusedBy("Intel", "with either value", call, CL_INVALID_OPERATION);
}

}  // namespace
}  // namespace cltape::test
