#include <algorithm>

#include "base/os/memory/readable.h"
#include "model/device/version_text.h"
#include "simulator/calls/handlers.h"
#include "simulator/calls/state.h"
#include "simulator/profiles/profile_rules.h"

namespace cltape::sim {
namespace {

void GetDeviceInfo(Request& request) {
  const auto device = request.Object<Device>(Param::kDevice);
  const cl_uint query = request.query();
  const bool core = device->profile.version >= 12;
  const bool fission = device->profile.HasExtension("cl_ext_device_fission");
  if (query == CL_DEVICE_PLATFORM) return request.Reply(Answer::Pointer(request.state.platform->handle));
  if ((query == CL_DEVICE_PARENT_DEVICE && core) || (query == CL_DEVICE_PARENT_DEVICE_EXT && fission)) {
    return request.Reply(Answer::Pointer(device->parent ? device->parent->Reveal() : nullptr));
  }
  if ((query == CL_DEVICE_REFERENCE_COUNT && core) || (query == CL_DEVICE_REFERENCE_COUNT_EXT && fission)) {
    return request.Reply(Answer::Number(device->parent ? device->ReferenceCount() : 1));
  }
  const bool spirv = device->profile.version >= 31 || device->profile.HasExtension("cl_khr_spirv_queries");
  if (spirv && query == CL_DEVICE_SPIRV_EXTENDED_INSTRUCTION_SETS_KHR)
    return request.Reply(Answer::Array<const char*>({"OpenCL.std"}));
  if (spirv && query == CL_DEVICE_SPIRV_EXTENSIONS_KHR)
    return request.Reply(Answer::Array<const char*>({"SPV_KHR_no_integer_wrap_decoration"}));
  request.Reply(DescribedAnswer(device->description, EnumGroup::kDeviceInfo, query, device->profile.version));
}

// A list of clCreateSubDevices or of its EXT form, and the compute units of the sub-devices that it asks for.
class PartitionList {
 public:
  PartitionList(const Request& request, const DeviceProfile& profile)
      : next_(request.Get<const int64_t*>(Param::kProperties)),
        extension_(request.function() == Function::kCreateSubDevicesEXT),
        profile_(profile) {
    int64_t scheme = Next();
    if (extension_) {
      Require(scheme >= CL_DEVICE_PARTITION_EQUALLY_EXT && scheme <= CL_DEVICE_PARTITION_BY_AFFINITY_DOMAIN_EXT,
              CL_INVALID_VALUE, "{:#x} is no partition scheme of the extension", scheme);
      if (scheme == CL_DEVICE_PARTITION_EQUALLY_EXT) scheme = CL_DEVICE_PARTITION_EQUALLY;
      if (scheme == CL_DEVICE_PARTITION_BY_COUNTS_EXT) scheme = CL_DEVICE_PARTITION_BY_COUNTS;
    }
    const std::string name = EnumName(EnumGroup::kProperty, scheme);
    Require(std::ranges::count(profile.partition_properties, scheme) != 0, CL_INVALID_VALUE,
            "{} is not among the device's CL_DEVICE_PARTITION_PROPERTIES", name);
    Require(profile.max_compute_units > 1, extension_ ? CL_DEVICE_PARTITION_FAILED_EXT : CL_DEVICE_PARTITION_FAILED,
            "the device has only one compute unit");
    if (scheme == CL_DEVICE_PARTITION_EQUALLY) {
      ReadEqualShares();
    } else if (scheme == CL_DEVICE_PARTITION_BY_COUNTS) {
      ReadCounts();
    } else {
      NotSimulated("sub-devices by " + name, CL_INVALID_VALUE);
    }
    Require(Next() == 0, CL_INVALID_VALUE, "the list must end after its one partition scheme");
  }

  std::vector<int64_t> words;
  std::vector<uint32_t> units;

 private:
  int64_t Next() {
    Require(next_ != nullptr && IsReadable(next_, sizeof *next_), CL_INVALID_VALUE,
            "the list of properties can't be read");
    return words.emplace_back(*next_++);
  }

  cl_int CountError() const { return extension_ ? CL_INVALID_PARTITION_COUNT_EXT : CL_INVALID_DEVICE_PARTITION_COUNT; }

  void CheckUnits(int64_t count, int64_t left) const {
    Require(count > 0 && count <= left, CountError(), "a sub-device asks for {} compute units, and {} of {} are left",
            count, left, profile_.max_compute_units);
  }

  void ReadEqualShares() {
    const int64_t share = Next();
    Require(share != 0, CL_INVALID_VALUE, "a sub-device needs at least one compute unit");
    CheckUnits(share, profile_.max_compute_units);
    units.assign(std::min<size_t>(profile_.max_compute_units / share, profile_.partition_max_sub_devices), share);
  }

  void ReadCounts() {
    int64_t left = profile_.max_compute_units;
    while (const int64_t count = Next()) {
      CheckUnits(count, left);
      Require(units.size() < profile_.partition_max_sub_devices, CountError(), "the device has at most {} sub-devices",
              profile_.partition_max_sub_devices);
      units.push_back(count);
      left -= count;
    }
    Require(!units.empty(), CL_INVALID_VALUE, "the list has no counts");
  }

  const int64_t* next_;
  bool extension_;
  const DeviceProfile& profile_;
};

void CreateSubDevices(Request& request) {
  const auto parent = request.Object<Device>(Param::kDevice);
  const PartitionList list(request, parent->profile);
  std::vector<void*> handles;
  if (request.Get(Role::kAnswer) != 0) {
    Require(request.Get(Role::kCapacity) >= list.units.size(), CL_INVALID_VALUE,
            "the scheme makes {} sub-devices, and there is room for {}", list.units.size(),
            request.Get(Role::kCapacity));
    for (const uint32_t units : list.units) {
      const auto device = std::make_shared<Device>();
      device->parent = parent;
      device->profile = parent->profile;
      device->profile.max_compute_units = units;
      for (const cl_uint query : {CL_DEVICE_PARTITION_TYPE, CL_DEVICE_PARTITION_STYLE_EXT})
        device->profile.other.SetArray(query, list.words);
      Reconcile(device->profile);
      device->description = device->profile.Describe();
      handles.push_back(request.Publish(device, ObjectKind::kDevice));
    }
  }
  WriteList(request.call, handles.data(), list.units.size());
}

// The host's timer and the device's are both the virtual clock.
void GetTimers(Request& request) {
  request.Object<Device>(Param::kDevice);
  const uint64_t resolution = request.state.platform->description.Number(CL_PLATFORM_HOST_TIMER_RESOLUTION);
  Require(resolution != 0, CL_INVALID_OPERATION,
          "the platform has no host timer: CL_PLATFORM_HOST_TIMER_RESOLUTION is 0");
  const bool both = request.call.Has(Param::kDeviceTimestamp);
  Require(request.Get(Param::kHostTimestamp) != 0, CL_INVALID_VALUE, "host_timestamp is null");
  Require(!both || request.Get(Param::kDeviceTimestamp) != 0, CL_INVALID_VALUE, "device_timestamp is null");
  // Reading it takes time, so that a loop that waits for a later time ends.
  constexpr uint64_t kReadTime = 1000;
  request.state.clock += kReadTime;
  WriteNumber(request.call, Param::kHostTimestamp, request.state.clock);
  if (both) WriteNumber(request.call, Param::kDeviceTimestamp, request.state.clock);
}

}  // namespace

Answer DescribedAnswer(const DeviceDescription& description, EnumGroup group, cl_uint query, int version) {
  const std::string_view owner = group == EnumGroup::kPlatformInfo ? "platform" : "device";
  const DeviceQuery* known = FindDeviceQuery(query);
  const auto found = description.answers.find(query);
  if (found != description.answers.end() && (known == nullptr || known->group == group))
    return Answer::Bytes(found->second);
  // To ask is how a program finds out.
  const auto lacking = [](std::string rule) {
    return Refusal{CL_INVALID_VALUE, std::move(rule), Refusal::Kind::kHarmless};
  };
  if (known == nullptr || known->group != group)
    throw lacking(Format("the {} has no query {}", owner, EnumName(group, query)));
  if (known->version == 0)
    throw lacking(Format("{} needs {}, which the {} doesn't list", known->label, known->extension, owner));
  throw lacking(Format("{} came with OpenCL {}, and the {} has {}", known->label, VersionText(known->version), owner,
                       VersionText(version)));
}

Handlers DeviceHandlers() {
  return {
      {Function::kGetDeviceInfo, GetDeviceInfo},
      {Function::kCreateSubDevices, CreateSubDevices},
      {Function::kCreateSubDevicesEXT, CreateSubDevices},
      {Function::kGetDeviceAndHostTimer, GetTimers},
      {Function::kGetHostTimer, GetTimers},
  };
}

}  // namespace cltape::sim
