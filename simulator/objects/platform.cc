#include <algorithm>

#include "api/call/icd.h"
#include "base/os/memory/readable.h"
#include "cltape/error.h"
#include "simulator/calls/handlers.h"
#include "simulator/calls/state.h"
#include "simulator/profiles/profile_rules.h"

namespace cltape::sim {
namespace {

// The newest device's platform, with the extensions that all the devices' platforms have.
DeviceDescription SharedPlatform(const std::vector<DevicePtr>& devices) {
  const auto version = [](const DevicePtr& device) { return VersionIn(device->description.Text(CL_PLATFORM_VERSION)); };
  DeviceDescription platform = (*std::ranges::max_element(devices, {}, version))->description;
  std::erase_if(platform.answers, [](const auto& answer) {
    const DeviceQuery* query = FindDeviceQuery(answer.first);
    return query == nullptr || query->group != EnumGroup::kPlatformInfo;
  });
  std::vector<std::string> names = SplitWords(platform.Text(CL_PLATFORM_EXTENSIONS));
  auto versions = platform.Array<cl_name_version>(CL_PLATFORM_EXTENSIONS_WITH_VERSION);
  for (const DevicePtr& device : devices) {
    const std::vector<std::string> own = SplitWords(device->description.Text(CL_PLATFORM_EXTENSIONS));
    const auto lacks = [&](std::string_view name) { return std::ranges::count(own, name) == 0; };
    std::erase_if(names, lacks);
    std::erase_if(versions, [&](const cl_name_version& entry) { return lacks(entry.name); });
  }
  platform.SetText(CL_PLATFORM_EXTENSIONS, Join(names, " "));
  if (platform.Has(CL_PLATFORM_EXTENSIONS_WITH_VERSION))
    platform.SetArray(CL_PLATFORM_EXTENSIONS_WITH_VERSION, versions);
  return platform;
}

// Programs key their caches of binaries by the driver's version, and the real device can't load ours. A profile from a
// trace may have the suffix of a simulator or of a recorder already.
void MarkAsSimulated(std::string& driver_version) {
  driver_version = driver_version.substr(0, driver_version.find("-cltape-")) + "-cltape-sim";
}

// Null stands for the only platform, as it does with an ICD loader.
void CheckPlatformOrNull(const Request& request) {
  if (request.Get(Param::kPlatform) != 0) request.Object<Platform>(Param::kPlatform);
}

void CheckListOutputs(const Request& request) {
  const bool listed = request.Get(Role::kAnswer) != 0;
  Require(!listed || request.Get(Role::kCapacity) != 0, CL_INVALID_VALUE,
          "there is a list to fill, but num_entries is 0");
  Require(listed || request.Get(Role::kAnswerSize) != 0, CL_INVALID_VALUE,
          "neither the list nor its length is asked for");
}

void GetPlatformIDs(Request& request) {
  CheckListOutputs(request);
  WriteList(request.call, &request.state.platform->handle, 1);
}

void GetPlatformInfo(Request& request) {
  CheckPlatformOrNull(request);
  const Platform& platform = *request.state.platform;
  // These list what all devices have.
  for (const auto& [own, of_device] :
       {std::pair(CL_PLATFORM_SEMAPHORE_TYPES_KHR, CL_DEVICE_SEMAPHORE_TYPES_KHR),
        {CL_PLATFORM_EXTERNAL_MEMORY_IMPORT_HANDLE_TYPES_KHR, CL_DEVICE_EXTERNAL_MEMORY_IMPORT_HANDLE_TYPES_KHR}}) {
    if (request.query() != static_cast<cl_uint>(own)) continue;
    Answer answer;
    for (const DevicePtr& device : request.state.devices)
      answer = DescribedAnswer(device->description, EnumGroup::kDeviceInfo, of_device, platform.version);
    return request.Reply(answer);
  }
  request.Reply(DescribedAnswer(platform.description, EnumGroup::kPlatformInfo, request.query(), platform.version));
}

void GetDeviceIDs(Request& request) {
  CheckPlatformOrNull(request);
  CheckListOutputs(request);
  // Some programs use the count without checking for CL_DEVICE_NOT_FOUND. Drivers set it to 0, so do the same.
  WriteNumber(request.call, Param::kNumDevicesRet, 0);
  std::vector<void*> handles;
  for (const DevicePtr& device : DevicesOfType(request.state, request.Get(Param::kDeviceType)))
    handles.push_back(device->handle);
  WriteList(request.call, handles.data(), handles.size());
}

void UnloadPlatformCompiler(Request& request) { request.Object<Platform>(Param::kPlatform); }

void GetExtensionFunctionAddress(Request& request) {
  if (request.call.Has(Param::kPlatform)) request.Object<Platform>(Param::kPlatform);
  const char* name = request.Get<const char*>(Param::kFuncName);
  const FunctionInfo* info = ReadableText(name) ? FindExtensionFunction(name) : nullptr;
  request.call.Return(info != nullptr && (!info->fetched || HasExtensionOf(request.state, *info)) ? StrayEntry(info->id)
                                                                                                  : nullptr);
}

}  // namespace

void AddPlatform(State& state, std::vector<DeviceProfile> profiles) {
  if (profiles.empty()) throw Error("a simulator needs at least one device");
  state.platform = std::make_shared<Platform>();
  state.objects.Add(state.platform, ObjectKind::kPlatform, {});
  for (DeviceProfile& profile : profiles) {
    CheckProfile(profile);
    Reconcile(profile);
    MarkAsSimulated(profile.driver_version);
    if (!state.options.all_extensions) HideUnsimulated(profile, state.options.kernels == KernelRunner::kChecked);
    const DevicePtr& device = state.devices.emplace_back(std::make_shared<Device>());
    device->description = profile.Describe();
    device->profile = std::move(profile);
    state.objects.Add(device, ObjectKind::kDevice, {});
  }
  state.platform->description = SharedPlatform(state.devices);
  state.platform->version = VersionIn(state.platform->description.Text(CL_PLATFORM_VERSION));
  state.platform->is_nvidias = HasNvidiasDriver(state.platform->description);
}

bool HasExtensionOf(const State& state, const FunctionInfo& function) {
  return std::ranges::any_of(
      state.devices, [&](const DevicePtr& device) { return device->profile.HasExtension(function.extension_name); });
}

std::vector<DevicePtr> DevicesOfType(const State& state, cl_device_type type) {
  constexpr cl_device_type kTypes = CL_DEVICE_TYPE_DEFAULT | CL_DEVICE_TYPE_CPU | CL_DEVICE_TYPE_GPU |
                                    CL_DEVICE_TYPE_ACCELERATOR | CL_DEVICE_TYPE_CUSTOM;
  // OpenCV keeps CL_DEVICE_TYPE_ALL in an int, so it arrives with all 64 bits set. Drivers accept that.
  const bool all = (type & CL_DEVICE_TYPE_ALL) == CL_DEVICE_TYPE_ALL;
  Require(all || (type != 0 && (type & ~kTypes) == 0), CL_INVALID_DEVICE_TYPE, "{:#x} is no device type", type);
  // The default is the first device that is not a custom one.
  const DevicePtr& standard = *std::ranges::min_element(
      state.devices, {}, [](const DevicePtr& device) { return device->profile.type == CL_DEVICE_TYPE_CUSTOM; });
  std::vector<DevicePtr> devices;
  for (const DevicePtr& device : state.devices) {
    if ((type & (device->profile.type | (device == standard ? CL_DEVICE_TYPE_DEFAULT : 0))) != 0)
      devices.push_back(device);
  }
  Require(!devices.empty(), CL_DEVICE_NOT_FOUND, "no device is of type {}", EnumName(EnumGroup::kDeviceType, type));
  return devices;
}

Handlers PlatformHandlers() {
  return {
      {Function::kGetPlatformIDs, GetPlatformIDs},
      {Function::kGetPlatformInfo, GetPlatformInfo},
      {Function::kGetDeviceIDs, GetDeviceIDs},
      {Function::kUnloadCompiler, [](Request&) {}},
      {Function::kUnloadPlatformCompiler, UnloadPlatformCompiler},
      {Function::kGetExtensionFunctionAddress, GetExtensionFunctionAddress},
      {Function::kGetExtensionFunctionAddressForPlatform, GetExtensionFunctionAddress},
  };
}

}  // namespace cltape::sim
