// From a description to a profile, and back.
#include "cltape/device_profile.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "base/text/text.h"
#include "cltape/error.h"
#include "model/device/version_text.h"
#include "simulator/profiles/profile_rules.h"

namespace cltape {
namespace {

// What a description must give. A limit must also be above 0.
enum class Need : uint8_t { kOptional, kAnswer, kLimit };

// Calls `visit(query, field, need, highest)` for each field that is one number. The highest values are far beyond
// any device, and low enough that sums and products of a few can't overflow.
template <typename Profile, typename Visit>
void ForEachNumberField(Profile& p, Visit visit) {
  using enum Need;
  constexpr uint64_t kMemory = uint64_t{1} << 50;
  constexpr uint64_t kCount = UINT32_MAX;
  constexpr uint64_t kMebi = uint64_t{1} << 20;
  visit(CL_DEVICE_TYPE, p.type, kLimit, kCount);
  visit(CL_DEVICE_VENDOR_ID, p.vendor_id, kOptional, kCount);
  visit(CL_DEVICE_COMPILER_AVAILABLE, p.compiler_available, kOptional, 1);
  visit(CL_DEVICE_LINKER_AVAILABLE, p.linker_available, kOptional, 1);
  visit(CL_DEVICE_MAX_COMPUTE_UNITS, p.max_compute_units, kLimit, kMebi);
  visit(CL_DEVICE_MAX_CLOCK_FREQUENCY, p.max_clock_frequency, kOptional, kCount);
  visit(CL_DEVICE_MAX_WORK_GROUP_SIZE, p.max_work_group_size, kLimit, INT32_MAX);
  visit(CL_DEVICE_PREFERRED_WORK_GROUP_SIZE_MULTIPLE, p.preferred_work_group_size_multiple, kOptional, kCount);
  visit(CL_DEVICE_ADDRESS_BITS, p.address_bits, kLimit, 64);
  visit(CL_DEVICE_NON_UNIFORM_WORK_GROUP_SUPPORT, p.non_uniform_work_group_support, kOptional, 1);
  visit(CL_DEVICE_GLOBAL_MEM_SIZE, p.global_mem_size, kLimit, kMemory);
  visit(CL_DEVICE_MAX_MEM_ALLOC_SIZE, p.max_mem_alloc_size, kLimit, kMemory);
  visit(CL_DEVICE_LOCAL_MEM_SIZE, p.local_mem_size, kLimit, kMebi * kMebi);
  visit(CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE, p.max_constant_buffer_size, kLimit, kMemory);
  visit(CL_DEVICE_MAX_CONSTANT_ARGS, p.max_constant_args, kLimit, kCount);
  visit(CL_DEVICE_MAX_PARAMETER_SIZE, p.max_parameter_size, kLimit, kCount);
  visit(CL_DEVICE_MEM_BASE_ADDR_ALIGN, p.mem_base_addr_align, kLimit, 16 * kMebi);
  visit(CL_DEVICE_PRINTF_BUFFER_SIZE, p.printf_buffer_size, kOptional, kMemory);
  visit(CL_DEVICE_HOST_UNIFIED_MEMORY, p.host_unified_memory, kOptional, 1);

  visit(CL_DEVICE_IMAGE_SUPPORT, p.image_support, kAnswer, 1);
  const Need image = p.image_support ? kLimit : kOptional;
  visit(CL_DEVICE_IMAGE2D_MAX_WIDTH, p.image2d_max_width, image, kCount);
  visit(CL_DEVICE_IMAGE2D_MAX_HEIGHT, p.image2d_max_height, image, kCount);
  // The embedded profile makes 3D images optional.
  const Need image3d = p.embedded_profile ? std::min(image, kAnswer) : image;
  visit(CL_DEVICE_IMAGE3D_MAX_WIDTH, p.image3d_max_width, image3d, kCount);
  visit(CL_DEVICE_IMAGE3D_MAX_HEIGHT, p.image3d_max_height, image3d, kCount);
  visit(CL_DEVICE_IMAGE3D_MAX_DEPTH, p.image3d_max_depth, image3d, kCount);
  visit(CL_DEVICE_IMAGE_MAX_BUFFER_SIZE, p.image_max_buffer_size, p.version >= 12 ? image : kOptional, kMemory);
  visit(CL_DEVICE_IMAGE_MAX_ARRAY_SIZE, p.image_max_array_size, p.version >= 12 ? image : kOptional, kCount);
  visit(CL_DEVICE_IMAGE_PITCH_ALIGNMENT, p.image_pitch_alignment, kOptional, kMebi);
  visit(CL_DEVICE_IMAGE_BASE_ADDRESS_ALIGNMENT, p.image_base_address_alignment, kOptional, kMebi);
  visit(CL_DEVICE_MAX_READ_IMAGE_ARGS, p.max_read_image_args, image, kCount);
  visit(CL_DEVICE_MAX_WRITE_IMAGE_ARGS, p.max_write_image_args, image, kCount);
  visit(CL_DEVICE_MAX_READ_WRITE_IMAGE_ARGS, p.max_read_write_image_args, kOptional, kCount);
  visit(CL_DEVICE_MAX_SAMPLERS, p.max_samplers, image, kCount);

  visit(CL_DEVICE_SVM_CAPABILITIES, p.svm_capabilities, p.version >= 20 ? kAnswer : kOptional, UINT64_MAX);
  visit(CL_DEVICE_EXECUTION_CAPABILITIES, p.execution_capabilities, kLimit, UINT64_MAX);
  visit(CL_DEVICE_QUEUE_ON_HOST_PROPERTIES, p.queue_on_host_properties, kAnswer, UINT64_MAX);
  visit(CL_DEVICE_PROFILING_TIMER_RESOLUTION, p.profiling_timer_resolution, kOptional, kCount);
  visit(CL_DEVICE_PARTITION_MAX_SUB_DEVICES, p.partition_max_sub_devices, kOptional, kCount);
}

[[noreturn]] void RefuseProfile(const DeviceProfile& profile, cl_uint query, std::string_view fault) {
  throw Error(Format("{} of {} {}", FindDeviceQuery(query)->label,
                     profile.name.empty() ? "the device" : Quote(profile.name, 80), fault));
}

void CheckProfileRange(const DeviceProfile& profile, cl_uint query, uint64_t value, uint64_t lowest, uint64_t highest) {
  if (value >= lowest && value <= highest) return;
  RefuseProfile(profile, query, Format("is {}, but must be from {} to {}", value, lowest, highest));
}

std::vector<cl_name_version> ExtensionVersions(const std::vector<std::string>& names, const DeviceProfile& profile) {
  const auto known = profile.other.Array<cl_name_version>(CL_DEVICE_EXTENSIONS_WITH_VERSION);
  std::vector<cl_name_version> list;
  for (const std::string& name : names) {
    cl_name_version& extension = list.emplace_back(sim::NameVersion(name, sim::NumericVersion(10)));
    if (name == "cl_ext_buffer_device_address") extension.version = CL_MAKE_VERSION(1, 0, 2);  // Its present signature.
    for (const cl_name_version& entry : known) {
      if (std::strncmp(entry.name, extension.name, sizeof entry.name) == 0) extension.version = entry.version;
    }
  }
  return list;
}

void DescribeLanguage(const DeviceProfile& p, DeviceDescription& d) {
  // From 3.0 on, the text has the newest version that is backwards compatible, and only the list has them all.
  const std::string text = p.other.Text(CL_DEVICE_OPENCL_C_VERSION);
  const int compatible =
      p.opencl_c_version < 30 ? p.opencl_c_version : std::clamp(VersionIn(text), 12, p.opencl_c_version);
  d.SetText(CL_DEVICE_OPENCL_C_VERSION, sim::WithVersion("OpenCL C ", compatible, text));
  d.SetNumber(CL_DEVICE_OPENCL_C_NUMERIC_VERSION_KHR, sim::NumericVersion(compatible));

  const auto listed = p.other.Array<cl_name_version>(CL_DEVICE_OPENCL_C_ALL_VERSIONS);
  const bool has_20 =
      compatible == 20 || std::ranges::count(listed, sim::NumericVersion(20), &cl_name_version::version);
  std::vector<cl_name_version> list;
  for (const int version : {10, 11, 12, 20, 30, 31}) {
    if (version > p.opencl_c_version || (version == 20 && !has_20)) continue;
    list.push_back(sim::NameVersion("OpenCL C", sim::NumericVersion(version)));
  }
  d.SetArray(CL_DEVICE_OPENCL_C_ALL_VERSIONS, list);
  list.clear();
  for (const std::string& name : p.opencl_c_features) list.push_back(sim::NameVersion(name, sim::NumericVersion(30)));
  d.SetArray(CL_DEVICE_OPENCL_C_FEATURES, list);
}

void DescribePlatform(const DeviceProfile& p, DeviceDescription& d) {
  // A platform can be newer than its device. Once the device's version is changed, the platform's follows it.
  const std::string text = p.other.Text(CL_PLATFORM_VERSION);
  const bool unchanged = VersionIn(p.other.Text(CL_DEVICE_VERSION)) == p.version;
  const int version = unchanged ? std::clamp(VersionIn(text), p.version, 31) : p.version;
  d.SetText(CL_PLATFORM_VERSION, sim::WithVersion("OpenCL ", version, text));
  d.SetNumber(CL_PLATFORM_NUMERIC_VERSION, sim::NumericVersion(version));
  d.SetText(CL_PLATFORM_PROFILE, d.Text(CL_DEVICE_PROFILE));
  if (!d.Has(CL_PLATFORM_NAME)) d.SetText(CL_PLATFORM_NAME, "cltape simulator");
  if (!d.Has(CL_PLATFORM_VENDOR)) d.SetText(CL_PLATFORM_VENDOR, p.vendor);
  // Only from 3.0 on can a platform do without the timer.
  if (version < 30 && !d.Has(CL_PLATFORM_HOST_TIMER_RESOLUTION)) d.SetNumber(CL_PLATFORM_HOST_TIMER_RESOLUTION, 1);

  std::vector<std::string> extensions = p.extensions;
  for (std::string& name : SplitWords(p.other.Text(CL_PLATFORM_EXTENSIONS))) {
    if (!p.HasExtension(name)) extensions.push_back(std::move(name));
  }
  d.SetText(CL_PLATFORM_EXTENSIONS, Join(extensions, " "));
  d.SetArray(CL_PLATFORM_EXTENSIONS_WITH_VERSION, ExtensionVersions(extensions, p));
}

void DescribePartitions(const DeviceProfile& p, DeviceDescription& d) {
  std::vector<cl_device_partition_property> core;
  std::vector<cl_device_partition_property_ext> extension;
  if (p.max_compute_units > 1) core = p.partition_properties;
  for (const cl_device_partition_property scheme : core) {
    if (scheme == CL_DEVICE_PARTITION_EQUALLY) extension.push_back(CL_DEVICE_PARTITION_EQUALLY_EXT);
    if (scheme == CL_DEVICE_PARTITION_BY_COUNTS) extension.push_back(CL_DEVICE_PARTITION_BY_COUNTS_EXT);
  }
  if (core.empty()) core = {0};
  d.SetArray(CL_DEVICE_PARTITION_PROPERTIES, core);
  d.SetArray(CL_DEVICE_PARTITION_TYPES_EXT, extension);
}

// 0 in the query's type.
std::string EmptyAnswer(const DeviceQuery& query) {
  constexpr size_t kAmdTopologySize = 24;
  size_t size = query.array ? 0 : ElementSize(query.type);
  if (query.name == CL_DEVICE_UUID_KHR || query.name == CL_DRIVER_UUID_KHR) size = CL_UUID_SIZE_KHR;
  if (query.name == CL_DEVICE_LUID_KHR) size = CL_LUID_SIZE_KHR;
  if (query.name == CL_DEVICE_PCI_BUS_INFO_KHR) size = sizeof(cl_device_pci_bus_info_khr);
  if (query.label.find("ACCELERATION_PROPERTIES") != std::string_view::npos) size = 6 * sizeof(cl_bool);
  if (query.name == CL_DEVICE_TOPOLOGY_AMD) size = kAmdTopologySize;
  if (query.name == CL_DEVICE_GLOBAL_FREE_MEMORY_AMD) size = sizeof(size_t);
  std::string zeros(size, '\0');
  return zeros;
}

// Leaves in `other` only what Describe() can't derive, so that all descriptions of a device give one profile.
void DropDerivedAnswers(DeviceProfile& p) {
  DeviceDescription& other = p.other;
  std::vector<std::string> of_platform = SplitWords(other.Text(CL_PLATFORM_EXTENSIONS));
  std::erase_if(of_platform, [&](const std::string& name) { return p.HasExtension(name); });
  other.SetText(CL_PLATFORM_EXTENSIONS, Join(of_platform, " "));
  const auto keep = [&](cl_uint query, auto wanted) {
    auto list = other.Array<cl_name_version>(query);
    std::erase_if(list, [&](const cl_name_version& entry) { return !wanted(entry.version); });
    other.SetArray(query, list);
  };
  keep(CL_DEVICE_EXTENSIONS_WITH_VERSION, [](cl_version version) { return version != sim::NumericVersion(10); });
  keep(CL_DEVICE_OPENCL_C_ALL_VERSIONS, [](cl_version version) { return version == sim::NumericVersion(20); });
  for (const cl_uint query : {CL_DEVICE_NAME,
                              CL_DEVICE_VENDOR,
                              CL_DRIVER_VERSION,
                              CL_DEVICE_PROFILE,
                              CL_DEVICE_EXTENSIONS,
                              CL_DEVICE_OPENCL_C_FEATURES,
                              CL_DEVICE_MAX_WORK_ITEM_SIZES,
                              CL_DEVICE_MAX_WORK_ITEM_DIMENSIONS,
                              CL_DEVICE_AVAILABLE,
                              CL_DEVICE_ENDIAN_LITTLE,
                              CL_DEVICE_NUMERIC_VERSION,
                              CL_DEVICE_OPENCL_C_NUMERIC_VERSION_KHR,
                              CL_DEVICE_PARTITION_PROPERTIES,
                              CL_DEVICE_PARTITION_TYPES_EXT,
                              CL_DEVICE_PARTITION_TYPE,
                              CL_DEVICE_PARTITION_STYLE_EXT,
                              CL_DEVICE_AFFINITY_DOMAINS_EXT,
                              CL_PLATFORM_PROFILE,
                              CL_PLATFORM_NUMERIC_VERSION,
                              CL_PLATFORM_EXTENSIONS_WITH_VERSION}) {
    other.answers.erase(query);
  }
  std::erase_if(other.answers,
                [](const auto& answer) { return answer.second.find_first_not_of('\0') == std::string::npos; });
}

}  // namespace

void sim::CheckProfile(const DeviceProfile& p) {
  constexpr int kVersions[] = {10, 11, 12, 20, 21, 22, 30, 31};
  for (const auto& [query, version] :
       {std::pair{CL_DEVICE_VERSION, p.version}, {CL_DEVICE_OPENCL_C_VERSION, p.opencl_c_version}}) {
    if (std::ranges::count(kVersions, version) != 0) continue;
    RefuseProfile(p, query, Format("is {}, which is no version from 1.0 to 3.1", VersionText(version)));
  }
  ForEachNumberField(p, [&](cl_uint query, uint64_t value, Need need, uint64_t highest) {
    CheckProfileRange(p, query, value, need == Need::kLimit ? 1 : 0, highest);
    if (p.other.Has(query)) RefuseProfile(p, query, "is in `other`, but has a field of its own; set that");
  });
  if (p.kernel_work_group_size == uint64_t{0}) throw Error("kernel_work_group_size must be above 0");
  for (const uint64_t size : p.max_work_item_sizes)
    CheckProfileRange(p, CL_DEVICE_MAX_WORK_ITEM_SIZES, size, 1, UINT32_MAX);
  if ((p.type & (CL_DEVICE_TYPE_CPU | CL_DEVICE_TYPE_GPU | CL_DEVICE_TYPE_ACCELERATOR | CL_DEVICE_TYPE_CUSTOM)) !=
      p.type) {
    RefuseProfile(p, CL_DEVICE_TYPE, Format("is {:#x}, which is no type of device", p.type));
  }
  if (p.address_bits != 32 && p.address_bits != 64) {
    RefuseProfile(p, CL_DEVICE_ADDRESS_BITS, Format("is {}, but must be 32 or 64", p.address_bits));
  }
  if (p.mem_base_addr_align < 8 || !std::has_single_bit(p.mem_base_addr_align)) {
    RefuseProfile(p, CL_DEVICE_MEM_BASE_ADDR_ALIGN,
                  Format("is {} bits, but must be a power of two from 8", p.mem_base_addr_align));
  }
  for (const auto& [query, names] :
       {std::pair{CL_DEVICE_EXTENSIONS, &p.extensions}, {CL_DEVICE_OPENCL_C_FEATURES, &p.opencl_c_features}}) {
    for (const std::string& name : *names) {
      if (!name.empty() && name.size() < CL_NAME_VERSION_MAX_NAME_SIZE && name.find(' ') == std::string::npos) continue;
      RefuseProfile(p, query, Format("has {}, but a name is one word of up to 63 characters", Quote(name, 80)));
    }
  }
}

bool DeviceProfile::HasExtension(std::string_view extension) const {
  return std::ranges::find(extensions, extension) != extensions.end();
}

bool DeviceProfile::HasFeature(std::string_view opencl_c_feature) const {
  return std::ranges::find(opencl_c_features, opencl_c_feature) != opencl_c_features.end();
}

DeviceProfile DeviceProfile::FromDescription(const DeviceDescription& d) {
  DeviceProfile p;
  p.other = d;
  p.name = d.Text(CL_DEVICE_NAME);
  const auto need = [&](cl_uint query) {
    if (!d.Has(query)) RefuseProfile(p, query, "is missing");
  };
  need(CL_DEVICE_NAME);
  need(CL_DEVICE_VERSION);
  p.vendor = d.Text(CL_DEVICE_VENDOR);
  p.driver_version = d.Text(CL_DRIVER_VERSION);
  p.embedded_profile = d.Text(CL_DEVICE_PROFILE) == "EMBEDDED_PROFILE";
  p.version = VersionIn(d.Text(CL_DEVICE_VERSION));
  if (p.version == 0) {
    RefuseProfile(p, CL_DEVICE_VERSION,
                  Format("is {}, but must start as \"OpenCL 1.2\" does", Quote(d.Text(CL_DEVICE_VERSION), 80)));
  }
  if (p.version / 10 == 3) p.version = std::min(p.version, 31);  // The newest that there are functions for.
  const int language = VersionIn(d.Text(CL_DEVICE_OPENCL_C_VERSION));
  p.opencl_c_version = p.version >= 30 || language == 0 ? p.version : language;
  p.non_uniform_work_group_support = p.version / 10 == 2;

  ForEachNumberField(p, [&]<typename T>(cl_uint query, T& field, Need needed, uint64_t /*highest*/) {
    if (needed != Need::kOptional) need(query);
    if (d.Has(query)) field = static_cast<T>(d.Number(query));
    p.other.answers.erase(query);
  });
  p.type &= ~cl_device_type{CL_DEVICE_TYPE_DEFAULT};
  if (const uint64_t of_kernel = d.Number(CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE); of_kernel != 0) {
    const uint64_t of_device = std::exchange(p.preferred_work_group_size_multiple, of_kernel);
    if (d.Has(CL_DEVICE_PREFERRED_WORK_GROUP_SIZE_MULTIPLE) && of_device != of_kernel) {
      p.device_preferred_work_group_size_multiple = of_device;
    }
  }
  p.other.answers.erase(CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE);
  p.preferred_work_group_size_multiple = std::max<uint64_t>(p.preferred_work_group_size_multiple, 1);
  need(CL_DEVICE_MAX_WORK_ITEM_SIZES);
  const auto sizes = d.Array<size_t>(CL_DEVICE_MAX_WORK_ITEM_SIZES);
  if (sizes.size() < 3) RefuseProfile(p, CL_DEVICE_MAX_WORK_ITEM_SIZES, "has fewer than 3 dimensions");
  p.max_work_item_sizes = {sizes[0], sizes[1], sizes[2]};
  need(CL_DEVICE_EXTENSIONS);
  p.extensions = SplitWords(d.Text(CL_DEVICE_EXTENSIONS));
  for (const cl_name_version& feature : d.Array<cl_name_version>(CL_DEVICE_OPENCL_C_FEATURES)) {
    p.opencl_c_features.emplace_back(feature.name, strnlen(feature.name, sizeof feature.name));
  }
  p.partition_properties = d.Array<cl_device_partition_property>(CL_DEVICE_PARTITION_PROPERTIES);
  std::erase(p.partition_properties, 0);

  sim::CheckProfile(p);
  DropDerivedAnswers(p);
  sim::Reconcile(p);
  return p;
}

DeviceDescription DeviceProfile::Describe() const {
  sim::CheckProfile(*this);
  DeviceProfile p = *this;
  sim::Reconcile(p);
  DeviceDescription d = p.other;
  ForEachNumberField(
      p, [&](cl_uint query, uint64_t value, Need /*need*/, uint64_t /*highest*/) { d.SetNumber(query, value); });
  if (const auto multiple = device_preferred_work_group_size_multiple) {
    d.SetNumber(CL_DEVICE_PREFERRED_WORK_GROUP_SIZE_MULTIPLE, *multiple);
  }
  d.SetText(CL_DEVICE_NAME, name);
  d.SetText(CL_DEVICE_VENDOR, vendor);
  d.SetText(CL_DRIVER_VERSION, driver_version);
  d.SetText(CL_DEVICE_PROFILE, embedded_profile ? "EMBEDDED_PROFILE" : "FULL_PROFILE");
  d.SetText(CL_DEVICE_VERSION, sim::WithVersion("OpenCL ", version, other.Text(CL_DEVICE_VERSION)));
  d.SetNumber(CL_DEVICE_NUMERIC_VERSION, sim::NumericVersion(version));
  d.SetText(CL_DEVICE_EXTENSIONS, Join(p.extensions, " "));
  d.SetArray(CL_DEVICE_EXTENSIONS_WITH_VERSION, ExtensionVersions(p.extensions, p));
  d.SetNumber(CL_DEVICE_AVAILABLE, CL_TRUE);
  d.SetNumber(CL_DEVICE_ENDIAN_LITTLE, std::endian::native == std::endian::little ? CL_TRUE : CL_FALSE);
  d.SetNumber(CL_DEVICE_MAX_WORK_ITEM_DIMENSIONS, max_work_item_sizes.size());
  d.SetArray<size_t>(CL_DEVICE_MAX_WORK_ITEM_SIZES, {max_work_item_sizes.begin(), max_work_item_sizes.end()});
  // Older versions of clinfo don't ask for these.
  for (const cl_uint query : {CL_DEVICE_PREFERRED_WORK_GROUP_SIZE_AMD, CL_DEVICE_MAX_WORK_GROUP_SIZE_AMD}) {
    if (!d.Has(query)) d.SetNumber(query, max_work_group_size);
  }
  DescribeLanguage(p, d);
  DescribePartitions(p, d);
  DescribePlatform(p, d);

  const int platform_version = VersionIn(d.Text(CL_PLATFORM_VERSION));
  const std::vector<std::string> of_platform = SplitWords(d.Text(CL_PLATFORM_EXTENSIONS));
  for (const DeviceQuery& query : DeviceQueries()) {
    if (query.group == EnumGroup::kPlatformInfo ? query.ExistsIn(platform_version, of_platform)
                                                : query.ExistsIn(version, p.extensions)) {
      d.answers.try_emplace(query.name, EmptyAnswer(query));
    } else {
      d.answers.erase(query.name);
    }
  }
  return d;
}

}  // namespace cltape
