// cltape devices: the simulator's profiles and the machine's real devices, or the devices in a file.
#include <algorithm>
#include <iostream>

#include "base/text/text.h"
#include "cli/commands/subcommands.h"
#include "cli/options/setting_options.h"
#include "cli/output/trace_json.h"
#include "cltape/device_profile.h"
#include "cltape/error.h"
#include "cltape/real_backend.h"
#include "model/device/version_text.h"
#include "simulator/profiles/clinfo.h"
#include "simulator/profiles/profile_rules.h"

namespace cltape::cli {
namespace {

struct ListedDevice {
  std::string key;  // A profile's name, or a number.
  DeviceDescription description;
  std::string problem = {};  // Why no profile can be made of it.
};

std::vector<ListedDevice> NumberedList(std::vector<DeviceDescription> descriptions) {
  std::vector<ListedDevice> devices;
  for (DeviceDescription& description : descriptions) {
    ListedDevice& device =
        devices.emplace_back(ListedDevice{std::to_string(devices.size() + 1), std::move(description)});
    try {
      DeviceProfile::FromDescription(device.description);
    } catch (const Error& error) {
      device.problem = error.what();
    }
  }
  return devices;
}

std::string DeviceTypeWord(const DeviceDescription& device) {
  const uint64_t type = device.Number(CL_DEVICE_TYPE);
  if ((type & CL_DEVICE_TYPE_GPU) != 0) return "GPU";
  if ((type & CL_DEVICE_TYPE_CPU) != 0) return "CPU";
  return (type & CL_DEVICE_TYPE_ACCELERATOR) != 0 ? "accelerator" : "other";
}

std::string DeviceVersionWord(const DeviceDescription& device) {
  return VersionText(VersionIn(device.Text(CL_DEVICE_VERSION)));
}

std::string SvmWord(const DeviceDescription& device) {
  const uint64_t svm = device.Number(CL_DEVICE_SVM_CAPABILITIES);
  if ((svm & CL_DEVICE_SVM_FINE_GRAIN_SYSTEM) != 0) return "system";
  return (svm & CL_DEVICE_SVM_FINE_GRAIN_BUFFER) != 0 ? "fine" : svm != 0 ? "coarse" : "no";
}

bool HasFp64(const DeviceDescription& device) {
  return std::ranges::count(SplitWords(device.Text(CL_DEVICE_EXTENSIONS)), "cl_khr_fp64") != 0;
}

std::string RoundedSize(uint64_t bytes) {
  for (const auto& [shift, unit] : {std::pair{30, "GiB"}, {20, "MiB"}, {10, "KiB"}}) {
    if (bytes >> shift != 0) return Format("{:.4g} {}", static_cast<double>(bytes >> (shift - 10)) / 1024, unit);
  }
  return Format("{} B", bytes);
}

std::vector<std::string> HiddenNames(const DeviceDescription& device) {
  const DeviceProfile real = DeviceProfile::FromDescription(device);
  DeviceProfile shown = real;
  sim::HideUnsimulated(shown, true);
  std::vector<std::string> names = real.extensions;
  names.insert(names.end(), real.opencl_c_features.begin(), real.opencl_c_features.end());
  std::erase_if(names, [&](const std::string& name) { return shown.HasExtension(name) || shown.HasFeature(name); });
  return names;
}

void PrintHiddenNames(const std::vector<ListedDevice>& devices) {
  std::cout << "\nHidden, since the simulator lacks their functions or built-ins:\n";
  for (const auto& [key, device, problem] : devices) {
    const std::vector<std::string> names = HiddenNames(device);
    if (!names.empty()) std::cout << Format("  {}: {}\n", key, Join(names, " "));
  }
}

void PrintDeviceTable(const std::string& first_column, const std::vector<ListedDevice>& devices) {
  std::vector<std::vector<std::string>> rows = {{first_column, "type", "OpenCL", "group", "local", "constant", "buffer",
                                                 "memory", "align", "images", "fp64", "SVM", "device"}};
  for (const auto& [key, device, problem] : devices) {
    const auto size = [&, &d = device](cl_uint query) { return d.Has(query) ? RoundedSize(d.Number(query)) : "?"; };
    const auto known = [&d = device](cl_uint query, const std::string& word) { return d.Has(query) ? word : "?"; };
    rows.push_back({key, DeviceTypeWord(device), DeviceVersionWord(device),
                    known(CL_DEVICE_MAX_WORK_GROUP_SIZE, std::to_string(device.Number(CL_DEVICE_MAX_WORK_GROUP_SIZE))),
                    size(CL_DEVICE_LOCAL_MEM_SIZE), size(CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE),
                    size(CL_DEVICE_MAX_MEM_ALLOC_SIZE), size(CL_DEVICE_GLOBAL_MEM_SIZE),
                    known(CL_DEVICE_MEM_BASE_ADDR_ALIGN, RoundedSize(device.Number(CL_DEVICE_MEM_BASE_ADDR_ALIGN) / 8)),
                    known(CL_DEVICE_IMAGE_SUPPORT, device.Number(CL_DEVICE_IMAGE_SUPPORT) != 0 ? "yes" : "no"),
                    known(CL_DEVICE_EXTENSIONS, HasFp64(device) ? "yes" : "no"), SvmWord(device),
                    device.Text(CL_DEVICE_NAME)});
  }
  std::vector<size_t> widths(rows[0].size() - 1);
  for (const auto& row : rows) {
    for (size_t i = 0; i < widths.size(); ++i) widths[i] = std::max(widths[i], row[i].size());
  }
  for (const auto& row : rows) {
    for (size_t i = 0; i < widths.size(); ++i) std::cout << Format("{:{}}  ", row[i], widths[i]);
    std::cout << row.back() << '\n';
  }
}

Json DeviceListJson(const std::vector<ListedDevice>& devices, bool numbered) {
  auto list = Json::array();
  for (const auto& [key, device, problem] : devices) {
    Json json = {{"profile", key}};
    if (numbered) json = {{"number", list.size() + 1}};
    json["name"] = device.Text(CL_DEVICE_NAME);
    json["platform"] = device.Text(CL_PLATFORM_NAME);
    json["type"] = DeviceTypeWord(device);
    json["version"] = DeviceVersionWord(device);
    for (const auto& [name, query] : {std::pair{"max_compute_units", CL_DEVICE_MAX_COMPUTE_UNITS},
                                      {"max_work_group_size", CL_DEVICE_MAX_WORK_GROUP_SIZE},
                                      {"local_mem_size", CL_DEVICE_LOCAL_MEM_SIZE},
                                      {"max_constant_buffer_size", CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE},
                                      {"max_mem_alloc_size", CL_DEVICE_MAX_MEM_ALLOC_SIZE},
                                      {"global_mem_size", CL_DEVICE_GLOBAL_MEM_SIZE},
                                      {"mem_base_addr_align", CL_DEVICE_MEM_BASE_ADDR_ALIGN}}) {
      if (device.Has(query)) json[name] = device.Number(query);
    }
    json["max_work_item_sizes"] = device.Array<size_t>(CL_DEVICE_MAX_WORK_ITEM_SIZES);
    json["image_support"] = device.Number(CL_DEVICE_IMAGE_SUPPORT) != 0;
    json["fp64"] = HasFp64(device);
    json["svm"] = SvmWord(device);
    json["extensions"] = SplitWords(device.Text(CL_DEVICE_EXTENSIONS));
    json[problem.empty() ? "hidden" : "problem"] = problem.empty() ? Json(HiddenNames(device)) : Json(problem);
    list.push_back(std::move(json));
  }
  return list;
}

int ListFile(const std::string& path, bool json) {
  const std::vector<ListedDevice> devices = NumberedList(ReadClinfo(path));
  if (json) {
    std::cout << JsonText({{"devices", DeviceListJson(devices, true)}}, 2) << '\n';
  } else {
    PrintDeviceTable("pick", devices);
  }
  std::cout.flush();
  for (const ListedDevice& device : devices) {
    if (!device.problem.empty())
      Warn(Format("device {} of {} can't be simulated: {}", device.key, path, device.problem));
  }
  const auto usable = [](const ListedDevice& device) { return device.problem.empty(); };
  return std::ranges::any_of(devices, usable) ? kExitOk : kExitFailure;
}

int ListProfilesAndMachine(const std::string& driver, bool json) {
  std::vector<ListedDevice> profiles;
  for (const std::string& name : DeviceProfile::Names())
    profiles.push_back({name, DeviceProfile::Named(name).Describe()});
  std::vector<ListedDevice> real;
  try {
    RealBackend backend(driver);
    if (backend.HasPlatform()) real = NumberedList(DescribeAllDevices(backend));
  } catch (const Error&) {
    if (!driver.empty()) throw;  // A machine with no loader just has no devices.
  }
  if (json) {
    std::cout << JsonText({{"profiles", DeviceListJson(profiles, false)}, {"devices", DeviceListJson(real, true)}}, 2)
              << '\n';
    return kExitOk;
  }
  std::cout << "Profiles, for cltape sim --device:\n";
  PrintDeviceTable("profile", profiles);
  PrintHiddenNames(profiles);
  std::cout << (real.empty() ? "\nThis machine has no OpenCL device.\n" : "\nThis machine:\n");
  if (!real.empty()) PrintDeviceTable("number", real);
  return kExitOk;
}

}  // namespace

int DevicesCommand(CommandLine& command) {
  std::string path;
  SettingOptions options{setting::kDevices};
  bool json = false;
  command.Parse(options.AddTo(
      {.details = "The limits are those of a work-group, of local and constant memory, of one buffer and of all "
                  "memory, and a sub-buffer's alignment.",
       .options = {{"FILE", "", &path, "List the devices in this output of clinfo instead"},
                   {"--json", "", &json, "Print JSON"}}}));
  return path.empty() ? ListProfilesAndMachine(options.Read().driver, json) : ListFile(path, json);
}

}  // namespace cltape::cli
