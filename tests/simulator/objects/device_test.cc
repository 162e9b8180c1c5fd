#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "cltape/basic_simulator.h"

namespace cltape {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Not;

class SimulatedDevices : public BasicSimulator {
 public:
  explicit SimulatedDevices(std::vector<DeviceProfile> profiles, bool all_extensions = false)
      : BasicSimulator(std::move(profiles), {.all_extensions = all_extensions}) {
    GetPlatformIDs(1, &platform, nullptr);
    first = OfType(CL_DEVICE_TYPE_ALL).at(0);
  }
  explicit SimulatedDevices(const char* name, bool all_extensions = false)
      : SimulatedDevices(std::vector{DeviceProfile::Named(name)}, all_extensions) {}

  std::vector<cl_device_id> OfType(cl_device_type type) {
    std::vector<cl_device_id> devices(8);
    cl_uint count = 8;
    GetDeviceIDs(platform, type, devices.size(), devices.data(), &count);
    devices.resize(count);
    return devices;
  }

  DeviceDescription Answers() { return DescribeDevice(*this, first); }

  cl_int Ask(cl_uint query) { return GetDeviceInfo(first, query, 0, nullptr, nullptr); }

  template <typename T>
  T Info(cl_device_id device, cl_uint query) {
    T value{};
    EXPECT_EQ(GetDeviceInfo(device, query, sizeof value, &value, nullptr), CL_SUCCESS);
    return value;
  }

  cl_int Split(const std::vector<cl_device_partition_property>& properties) {
    cl_uint count = 0;
    parts.resize(8);
    const cl_int status = CreateSubDevices(first, properties.data(), parts.size(), parts.data(), &count);
    parts.resize(count);
    return status;
  }

  cl_platform_id platform = nullptr;
  cl_device_id first = nullptr;
  std::vector<cl_device_id> parts;
};

DeviceProfile DivisibleProfile() {
  DeviceProfile profile = DeviceProfile::Named("portable");
  profile.max_compute_units = 8;
  profile.partition_max_sub_devices = 4;
  profile.partition_properties = {CL_DEVICE_PARTITION_EQUALLY, CL_DEVICE_PARTITION_BY_COUNTS};
  profile.extensions.emplace_back("cl_ext_device_fission");
  return profile;
}

TEST(Device, AnswersAsItsProfileDoes) {
  for (const std::string& name : DeviceProfile::Names()) {
    SimulatedDevices simulator(name.c_str(), /*all_extensions=*/true);
    DeviceProfile profile = DeviceProfile::Named(name);
    profile.driver_version += "-cltape-sim";
    EXPECT_EQ(simulator.Answers().answers, profile.Describe().answers) << name;
  }
}

TEST(Device, OfOpenCl30HasEveryCoreQuery) {
  SimulatedDevices simulator("portable");
  for (const QueryInfo& query : AllQueries()) {
    const std::string name = EnumName(query.group, query.name);
    if (query.group != EnumGroup::kDeviceInfo) continue;
    const bool core = !name.ends_with("_EXT") && !name.ends_with("_KHR") && query.name != CL_DEVICE_HALF_FP_CONFIG &&
                      query.name != CL_DEVICE_SPIR_VERSIONS;
    size_t size = 0;
    EXPECT_EQ(simulator.GetDeviceInfo(simulator.first, query.name, 0, nullptr, &size),
              core ? CL_SUCCESS : CL_INVALID_VALUE)
        << name;
    if (core && !query.array && query.type != AnswerType::kText) {
      EXPECT_EQ(size, ElementSize(query.type)) << name;
    }
  }
}

TEST(Device, RefusesQueriesOfNewerVersionsAndOtherVendors) {
  SimulatedDevices clover("amd-rx5500xt-clover");
  EXPECT_EQ(clover.Ask(CL_DEVICE_OPENCL_C_VERSION), CL_SUCCESS);
  EXPECT_EQ(clover.Ask(CL_DEVICE_NUMERIC_VERSION), CL_SUCCESS) << "it has cl_khr_extended_versioning";
  for (const cl_uint query : {CL_DEVICE_LINKER_AVAILABLE, CL_DEVICE_PARENT_DEVICE, CL_DEVICE_SVM_CAPABILITIES,
                              CL_DEVICE_WARP_SIZE_NV, CL_PLATFORM_NAME, 0}) {
    EXPECT_EQ(clover.Ask(query), CL_INVALID_VALUE) << query;
  }
  EXPECT_EQ(clover.GetPlatformInfo(clover.platform, CL_DEVICE_NAME, 0, nullptr, nullptr), CL_INVALID_VALUE);
  EXPECT_EQ(clover.GetPlatformInfo(clover.platform, CL_PLATFORM_HOST_TIMER_RESOLUTION, 0, nullptr, nullptr),
            CL_INVALID_VALUE);
  char small = 0;
  EXPECT_EQ(clover.GetDeviceInfo(clover.first, CL_DEVICE_NAME, 1, &small, nullptr), CL_INVALID_VALUE);
  EXPECT_EQ(clover.GetDeviceInfo(nullptr, CL_DEVICE_NAME, 0, nullptr, nullptr), CL_INVALID_DEVICE);
}

TEST(Device, HidesWhatCannotBeSimulated) {
  const DeviceDescription shown = SimulatedDevices("intel-uhd").Answers();
  const DeviceDescription all = SimulatedDevices("intel-uhd", /*all_extensions=*/true).Answers();
  for (const char* name : {"cl_khr_mipmap_image", "cl_intel_accelerator"}) {
    for (const cl_uint query : {CL_DEVICE_EXTENSIONS, CL_PLATFORM_EXTENSIONS}) {
      EXPECT_THAT(shown.Text(query), Not(HasSubstr(name)));
      EXPECT_THAT(all.Text(query), HasSubstr(name));
    }
  }
  for (const cl_uint query : {CL_DEVICE_PIPE_SUPPORT, CL_DEVICE_MAX_PIPE_ARGS, CL_DEVICE_BUILT_IN_KERNELS}) {
    EXPECT_EQ(shown.Number(query), 0U) << query;
    EXPECT_NE(all.Number(query), 0U) << query;
  }
  EXPECT_THAT(shown.Text(CL_DEVICE_EXTENSIONS), HasSubstr("cl_khr_fp64"));
}

TEST(Device, ShowsWhatOnlyTheEngineRunsOnlyWithIt) {
  for (const KernelRunner runner : {KernelRunner::kChecked, KernelRunner::kPocl}) {
    BasicSimulator simulator({DeviceProfile::Named("intel-uhd")}, {.kernels = runner});
    const DeviceDescription shown = DescribeAllDevices(simulator).at(0);
    for (const cl_uint query : {CL_DEVICE_MAX_NUM_SUB_GROUPS, CL_DEVICE_ILS_WITH_VERSION,
                                CL_DEVICE_NATIVE_VECTOR_WIDTH_HALF, CL_DEVICE_GENERIC_ADDRESS_SPACE_SUPPORT})
      EXPECT_EQ(shown.Number(query) != 0, runner == KernelRunner::kChecked) << query;
  }
}

TEST(Device, KeepsItsVendorsQueries) {
  EXPECT_EQ(SimulatedDevices("nvidia-rtx3050").Answers().Number(CL_DEVICE_COMPUTE_CAPABILITY_MINOR_NV), 6U);
  EXPECT_EQ(SimulatedDevices("amd-radeon-vii").Answers().Text(CL_DEVICE_BOARD_NAME_AMD), "AMD Radeon VII");
}

TEST(Device, IsSplitEqually) {
  SimulatedDevices simulator({DivisibleProfile()});
  ASSERT_EQ(simulator.Split({CL_DEVICE_PARTITION_EQUALLY, 3, 0}), CL_SUCCESS);
  ASSERT_EQ(simulator.parts.size(), 2U);
  cl_device_id part = simulator.parts[1];
  EXPECT_EQ(simulator.Info<cl_uint>(part, CL_DEVICE_MAX_COMPUTE_UNITS), 3U);
  EXPECT_EQ(simulator.Info<cl_device_id>(part, CL_DEVICE_PARENT_DEVICE), simulator.first);
  EXPECT_THAT(DescribeDevice(simulator, part).Array<intptr_t>(CL_DEVICE_PARTITION_TYPE),
              ElementsAre(CL_DEVICE_PARTITION_EQUALLY, 3, 0));
  simulator.RetainDevice(part);
  simulator.RetainDevice(simulator.first);
  EXPECT_EQ(simulator.Info<cl_uint>(part, CL_DEVICE_REFERENCE_COUNT), 2U);
  EXPECT_EQ(simulator.Info<cl_uint>(simulator.first, CL_DEVICE_REFERENCE_COUNT), 1U);
}

TEST(Device, IsSplitByCountsThroughTheExtension) {
  SimulatedDevices simulator({DivisibleProfile()});
  const cl_device_partition_property_ext properties[] = {CL_DEVICE_PARTITION_BY_COUNTS_EXT, 1, 5, 0, 0};
  cl_device_id parts[2] = {};
  EXPECT_EQ(simulator.CreateSubDevicesEXT(simulator.first, properties, 1, parts, nullptr), CL_INVALID_VALUE);
  ASSERT_EQ(simulator.CreateSubDevicesEXT(simulator.first, properties, 2, parts, nullptr), CL_SUCCESS);
  EXPECT_EQ(simulator.Info<cl_uint>(parts[1], CL_DEVICE_MAX_COMPUTE_UNITS), 5U);
  simulator.first = parts[0];
  EXPECT_EQ(simulator.Split({CL_DEVICE_PARTITION_EQUALLY, 1, 0}), CL_DEVICE_PARTITION_FAILED);
}

TEST(Device, RefusesWrongPartitions) {
  SimulatedDevices simulator({DivisibleProfile()});
  EXPECT_EQ(simulator.Split({}), CL_INVALID_VALUE);
  EXPECT_EQ(simulator.Split({CL_DEVICE_PARTITION_EQUALLY, 0, 0}), CL_INVALID_VALUE);
  EXPECT_EQ(simulator.Split({CL_DEVICE_PARTITION_EQUALLY, 2, CL_DEVICE_PARTITION_EQUALLY, 2, 0}), CL_INVALID_VALUE);
  EXPECT_EQ(simulator.Split({CL_DEVICE_PARTITION_BY_AFFINITY_DOMAIN, 1, 0}), CL_INVALID_VALUE);
  EXPECT_EQ(simulator.Split({CL_DEVICE_PARTITION_BY_COUNTS, 5, 4, 0, 0}), CL_INVALID_DEVICE_PARTITION_COUNT);
  EXPECT_EQ(simulator.Split({CL_DEVICE_PARTITION_BY_COUNTS, -1, 0, 0}), CL_INVALID_DEVICE_PARTITION_COUNT);
  EXPECT_EQ(simulator.Split({CL_DEVICE_PARTITION_BY_COUNTS, 1, 1, 1, 1, 1, 0, 0}), CL_INVALID_DEVICE_PARTITION_COUNT);
  EXPECT_EQ(SimulatedDevices("portable").Split({CL_DEVICE_PARTITION_EQUALLY, 2, 0}), CL_INVALID_VALUE);
}

TEST(Device, HasTimersIfItsPlatformDoes) {
  SimulatedDevices simulator("portable");
  cl_ulong earlier = 0;
  cl_ulong host = 0;
  cl_ulong device = 0;
  EXPECT_EQ(simulator.GetHostTimer(simulator.first, &earlier), CL_SUCCESS);
  EXPECT_EQ(simulator.GetDeviceAndHostTimer(simulator.first, &device, &host), CL_SUCCESS);
  EXPECT_GT(host, earlier);
  EXPECT_EQ(device, host);
  EXPECT_EQ(simulator.GetHostTimer(simulator.first, nullptr), CL_INVALID_VALUE);
  EXPECT_EQ(simulator.GetDeviceAndHostTimer(simulator.first, nullptr, &host), CL_INVALID_VALUE);
  SimulatedDevices h200("nvidia-h200");
  EXPECT_EQ(h200.GetHostTimer(h200.first, &host), CL_INVALID_OPERATION);
}

TEST(Platform, ListsItsDevicesByType) {
  DeviceProfile custom = DeviceProfile::Named("portable");
  custom.type = CL_DEVICE_TYPE_CUSTOM;
  SimulatedDevices simulator({custom, DeviceProfile::Named("mali-g610"), DeviceProfile::Named("intel-uhd")});
  const std::vector<cl_device_id> all = simulator.OfType(CL_DEVICE_TYPE_ALL);
  ASSERT_EQ(all.size(), 3U);
  EXPECT_THAT(simulator.OfType(CL_DEVICE_TYPE_GPU), ElementsAre(all[1], all[2]));
  EXPECT_THAT(simulator.OfType(CL_DEVICE_TYPE_DEFAULT | CL_DEVICE_TYPE_CPU), ElementsAre(all[1]));
  EXPECT_THAT(simulator.OfType(CL_DEVICE_TYPE_CPU), IsEmpty());
}

TEST(Platform, HasTheNewestVersionAndTheSharedExtensions) {
  SimulatedDevices simulator({DeviceProfile::Named("apple-m4-pro"), DeviceProfile::Named("nvidia-h200")});
  const DeviceDescription answers = simulator.Answers();
  EXPECT_EQ(VersionIn(answers.Text(CL_PLATFORM_VERSION)), 30);
  EXPECT_THAT(answers.Text(CL_PLATFORM_EXTENSIONS), HasSubstr("cl_khr_3d_image_writes"));
  EXPECT_THAT(answers.Text(CL_PLATFORM_EXTENSIONS), Not(HasSubstr("cl_khr_fp64")));
}

TEST(Platform, RefusesWrongLists) {
  SimulatedDevices simulator("portable");
  cl_uint count = 0;
  cl_device_id device = nullptr;
  auto* wrong = reinterpret_cast<cl_platform_id>(simulator.first);
  EXPECT_EQ(simulator.GetPlatformIDs(0, &simulator.platform, &count), CL_INVALID_VALUE);
  EXPECT_EQ(simulator.GetPlatformIDs(1, nullptr, nullptr), CL_INVALID_VALUE);
  EXPECT_EQ(simulator.GetDeviceIDs(nullptr, CL_DEVICE_TYPE_GPU, 1, &device, nullptr), CL_SUCCESS);
  EXPECT_EQ(simulator.GetDeviceIDs(nullptr, CL_DEVICE_TYPE_GPU, 0, &device, nullptr), CL_INVALID_VALUE);
  EXPECT_EQ(simulator.GetDeviceIDs(nullptr, CL_DEVICE_TYPE_CPU, 0, nullptr, &count), CL_DEVICE_NOT_FOUND);
  EXPECT_EQ(simulator.GetDeviceIDs(nullptr, 0, 0, nullptr, &count), CL_INVALID_DEVICE_TYPE);
  EXPECT_EQ(simulator.GetDeviceIDs(nullptr, 1 << 9, 0, nullptr, &count), CL_INVALID_DEVICE_TYPE);
  EXPECT_EQ(simulator.GetDeviceIDs(wrong, CL_DEVICE_TYPE_GPU, 0, nullptr, &count), CL_INVALID_PLATFORM);
  EXPECT_EQ(simulator.UnloadPlatformCompiler(wrong), CL_INVALID_PLATFORM);
  EXPECT_THROW(BasicSimulator(std::vector<DeviceProfile>{}), Error);
}

TEST(Platform, GivesTheAddressesOfKnownExtensionFunctionsOnly) {
  SimulatedDevices simulator("portable");
  EXPECT_NE(simulator.GetExtensionFunctionAddressForPlatform(simulator.platform, "clCreateSubDevicesEXT"), nullptr);
  EXPECT_EQ(simulator.GetExtensionFunctionAddressForPlatform(nullptr, "clCreateSubDevicesEXT"), nullptr);
  EXPECT_NE(simulator.GetExtensionFunctionAddress("clIcdGetPlatformIDsKHR"), nullptr);
  for (const char* name : {"clFinish", "clCreateBufferNV", static_cast<const char*>(nullptr)}) {
    EXPECT_EQ(simulator.GetExtensionFunctionAddress(name), nullptr);
  }
}

}  // namespace
}  // namespace cltape
