// From the text that clinfo prints for an answer to its bytes.
#include <algorithm>
#include <utility>

#include "base/text/parse.h"
#include "base/text/text.h"
#include "cltape/error.h"
#include "simulator/profiles/clinfo_forms.h"
#include "simulator/profiles/profile_rules.h"

namespace cltape::sim {
namespace {

struct Phrase {
  EnumGroup group;
  std::string_view text;
  uint64_t value;
};

constexpr Phrase kPhrases[] = {
    {EnumGroup::kBool, "No", CL_FALSE},
    {EnumGroup::kBool, "Yes", CL_TRUE},
    {EnumGroup::kDeviceType, "Default", CL_DEVICE_TYPE_DEFAULT},
    {EnumGroup::kDeviceType, "CPU", CL_DEVICE_TYPE_CPU},
    {EnumGroup::kDeviceType, "GPU", CL_DEVICE_TYPE_GPU},
    {EnumGroup::kDeviceType, "Accelerator", CL_DEVICE_TYPE_ACCELERATOR},
    {EnumGroup::kDeviceType, "Custom", CL_DEVICE_TYPE_CUSTOM},
    {EnumGroup::kDeviceFpConfig, "Denormals", CL_FP_DENORM},
    {EnumGroup::kDeviceFpConfig, "Infinity and NANs", CL_FP_INF_NAN},
    {EnumGroup::kDeviceFpConfig, "Round to nearest", CL_FP_ROUND_TO_NEAREST},
    {EnumGroup::kDeviceFpConfig, "Round to zero", CL_FP_ROUND_TO_ZERO},
    {EnumGroup::kDeviceFpConfig, "Round to infinity", CL_FP_ROUND_TO_INF},
    {EnumGroup::kDeviceFpConfig, "IEEE754-2008 fused multiply-add", CL_FP_FMA},
    {EnumGroup::kDeviceFpConfig, "Support is emulated in software", CL_FP_SOFT_FLOAT},
    {EnumGroup::kDeviceFpConfig, "Correctly-rounded divide and sqrt operations", CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT},
    {EnumGroup::kDeviceMemCacheType, "None", CL_NONE},
    {EnumGroup::kDeviceMemCacheType, "Read-Only", CL_READ_ONLY_CACHE},
    {EnumGroup::kDeviceMemCacheType, "Read/Write", CL_READ_WRITE_CACHE},
    {EnumGroup::kDeviceLocalMemType, "None", CL_NONE},
    {EnumGroup::kDeviceLocalMemType, "Local", CL_LOCAL},
    {EnumGroup::kDeviceLocalMemType, "Global", CL_GLOBAL},
    {EnumGroup::kDeviceExecCapabilities, "Run OpenCL kernels", CL_EXEC_KERNEL},
    {EnumGroup::kDeviceExecCapabilities, "Run native kernels", CL_EXEC_NATIVE_KERNEL},
    {EnumGroup::kCommandQueueProperties, "Out-of-order execution", CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE},
    {EnumGroup::kCommandQueueProperties, "Profiling", CL_QUEUE_PROFILING_ENABLE},
    {EnumGroup::kDeviceSvmCapabilities, "Coarse-grained buffer sharing", CL_DEVICE_SVM_COARSE_GRAIN_BUFFER},
    {EnumGroup::kDeviceSvmCapabilities, "Fine-grained buffer sharing", CL_DEVICE_SVM_FINE_GRAIN_BUFFER},
    {EnumGroup::kDeviceSvmCapabilities, "Fine-grained system sharing", CL_DEVICE_SVM_FINE_GRAIN_SYSTEM},
    {EnumGroup::kDeviceSvmCapabilities, "Atomics", CL_DEVICE_SVM_ATOMICS},
    {EnumGroup::kDeviceAtomicCapabilities, "relaxed", CL_DEVICE_ATOMIC_ORDER_RELAXED},
    {EnumGroup::kDeviceAtomicCapabilities, "acquire/release", CL_DEVICE_ATOMIC_ORDER_ACQ_REL},
    {EnumGroup::kDeviceAtomicCapabilities, "sequentially-consistent", CL_DEVICE_ATOMIC_ORDER_SEQ_CST},
    {EnumGroup::kDeviceAtomicCapabilities, "work-item scope", CL_DEVICE_ATOMIC_SCOPE_WORK_ITEM},
    {EnumGroup::kDeviceAtomicCapabilities, "work-group scope", CL_DEVICE_ATOMIC_SCOPE_WORK_GROUP},
    {EnumGroup::kDeviceAtomicCapabilities, "device scope", CL_DEVICE_ATOMIC_SCOPE_DEVICE},
    {EnumGroup::kDeviceAtomicCapabilities, "all-devices scope", CL_DEVICE_ATOMIC_SCOPE_ALL_DEVICES},
    {EnumGroup::kDeviceDeviceEnqueueCapabilities, "supported", CL_DEVICE_QUEUE_SUPPORTED},
    {EnumGroup::kDeviceDeviceEnqueueCapabilities, "replaceable default queue", CL_DEVICE_QUEUE_REPLACEABLE_DEFAULT},
    {EnumGroup::kDeviceAffinityDomain, "NUMA", CL_DEVICE_AFFINITY_DOMAIN_NUMA},
    {EnumGroup::kDeviceAffinityDomain, "L4 cache", CL_DEVICE_AFFINITY_DOMAIN_L4_CACHE},
    {EnumGroup::kDeviceAffinityDomain, "L3 cache", CL_DEVICE_AFFINITY_DOMAIN_L3_CACHE},
    {EnumGroup::kDeviceAffinityDomain, "L2 cache", CL_DEVICE_AFFINITY_DOMAIN_L2_CACHE},
    {EnumGroup::kDeviceAffinityDomain, "L1 cache", CL_DEVICE_AFFINITY_DOMAIN_L1_CACHE},
    {EnumGroup::kDeviceAffinityDomain, "next partitionable", CL_DEVICE_AFFINITY_DOMAIN_NEXT_PARTITIONABLE},
    {EnumGroup::kProperty, "equally", CL_DEVICE_PARTITION_EQUALLY},
    {EnumGroup::kProperty, "by counts", CL_DEVICE_PARTITION_BY_COUNTS},
    {EnumGroup::kProperty, "by affinity domain", CL_DEVICE_PARTITION_BY_AFFINITY_DOMAIN},
};

// "4096", "0x10de" or "1980MHz". Only the units that clinfo prints: "48 KiB" must not pass for 48.
std::optional<uint64_t> NumberIn(std::string_view text) {
  for (const std::string_view unit : {"MHz", "ns", " bytes", " bits", " pixels", " images"}) {
    if (text.ends_with(unit)) text.remove_suffix(unit.size());
  }
  return text.starts_with("0x") ? WholeNumber(text.substr(2), 16) : WholeNumber(text, 10);
}

// The items between separators, without remarks such as "(48KiB)" and "(n/a)".
std::vector<std::string> ItemsOf(std::string_view text, std::string_view separators) {
  std::vector<std::string> items(1);
  bool remark = false;
  for (const char c : text) {
    if (remark || c == '(') {
      remark = c != ')';
    } else if (separators.find(c) != std::string_view::npos) {
      items.emplace_back();
    } else {
      items.back() += c;
    }
  }
  for (std::string& item : items) item = Squeezed(item);
  std::erase(items, "");
  return items;
}

// "name 0x400000 (1.0.0) ..." or "name:0x400000 ...". A name can have spaces.
std::vector<cl_name_version> NamesAndVersions(std::string_view text) {
  std::vector<cl_name_version> list;
  std::vector<std::string> words;
  for (const std::string& item : ItemsOf(text, " :")) {
    if (const auto version = NumberIn(item)) {
      if (!words.empty()) list.push_back(NameVersion(Join(std::exchange(words, {}), " "), *version));
    } else {
      words.push_back(item);
    }
  }
  return list;
}

// The vendors' structs: a UUID, or a place such as "PCI-E, 0000:01:00.0", which older versions give without a domain.
void SetStruct(DeviceDescription& description, cl_uint query, std::string text) {
  if (query != CL_DEVICE_PCI_BUS_INFO_KHR && query != CL_DEVICE_TOPOLOGY_AMD && query != kPciBusIdNv) {
    std::erase(text, '-');
    std::vector<uint8_t> bytes(query == CL_DEVICE_LUID_KHR ? CL_LUID_SIZE_KHR : CL_UUID_SIZE_KHR);
    if (text.size() != 2 * bytes.size()) return;
    for (size_t i = 0; i < bytes.size(); ++i) bytes[i] = WholeNumber(text.substr(2 * i, 2), 16).value_or(0);
    return description.SetArray(query, bytes);
  }
  std::vector<cl_uint> place;
  for (const std::string& item : ItemsOf(text, ",:.")) {
    if (const auto number = WholeNumber(item, 16)) place.push_back(*number);
  }
  if (place.size() == 3) place.insert(place.begin(), 0);
  if (place.size() != 4) return;
  if (query == CL_DEVICE_PCI_BUS_INFO_KHR) {
    description.SetArray(query, place);
  } else if (query == CL_DEVICE_TOPOLOGY_AMD) {
    constexpr cl_uint kPcie = 1;  // CL_DEVICE_TOPOLOGY_TYPE_PCIE_AMD, which Khronos's own headers lack.
    description.SetArray<cl_uint>(query, {kPcie, 0, 0, 0, 0, 0});
    std::copy(place.begin() + 1, place.end(), description.answers[query].end() - 3);
  } else {
    description.SetNumber(kPciDomainIdNv, place[0]);
    description.SetNumber(kPciBusIdNv, place[1]);
    description.SetNumber(kPciSlotIdNv, place[2] << 3 | place[3]);
  }
}

// People leave out a part of a long line, and pagers and editors mark where they have cut it.
bool IsElided(std::string_view text) {
  return text.find_first_of("<>$") != std::string_view::npos || text.find("..") != std::string_view::npos ||
         text.find("\u2026") != std::string_view::npos;
}

// False if the text is not of the query's type.
bool SetAnswer(DeviceDescription& description, const DeviceQuery& query, const std::string& text) {
  if (query.type == AnswerType::kText) {
    description.SetText(query.name, text == "(n/a)" ? "" : text);
  } else if (query.type == AnswerType::kNameVersion) {
    description.SetArray(query.name, NamesAndVersions(text));
  } else if (query.type == AnswerType::kUnknown || (query.name == kPciBusIdNv && text.starts_with("PCI"))) {
    SetStruct(description, query.name, text);
  } else if (query.type == AnswerType::kFlags || query.name == CL_DEVICE_PARTITION_PROPERTIES) {
    // Vendors add their own flags and schemes, which are passed over.
    std::vector<uint64_t> values;
    uint64_t bits = 0;
    for (const std::string& item : ItemsOf(text, ",|")) {
      const auto value = ConstantNamed(query.array ? EnumGroup::kProperty : query.value_group, item);
      if (value) bits |= values.emplace_back(*value);
    }
    description.SetArray(query.name, query.array ? values : std::vector{bits});
  } else {
    std::vector<uint64_t> values;
    for (const std::string& item : ItemsOf(text, query.array ? "x, " : "")) {
      const auto value = ConstantNamed(query.value_group, item);
      const uint64_t highest = query.value_group == EnumGroup::kBool ? 1
                               : ElementSize(query.type) == 4        ? UINT32_MAX
                                                                     : UINT64_MAX;
      if (!value || *value > highest) return false;
      values.push_back(*value);
    }
    if (query.array) description.SetArray(query.name, values);
    if (!query.array && !values.empty()) description.SetNumber(query.name, values[0]);
  }
  return true;
}

}  // namespace

std::optional<uint64_t> ConstantNamed(EnumGroup group, std::string_view name) {
  if (const auto number = NumberIn(name)) return number;
  for (const Phrase& phrase : kPhrases) {
    if (phrase.group == group && phrase.text == name) return phrase.value;
  }
  if (!name.starts_with("CL_")) return std::nullopt;
  for (const Constant& constant : AllConstants()) {
    if (constant.group == group && constant.name == name) return constant.value;
  }
  return std::nullopt;
}

std::string Squeezed(std::string_view text) { return Join(SplitWords(text), " "); }

cl_uint RawQuery(std::string_view name) {
  if (name == "CL_DEVICE_QUEUE_PROPERTIES") return CL_DEVICE_QUEUE_ON_HOST_PROPERTIES;
  if (name == "CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE") return CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE;
  const DeviceQuery* query = FindDeviceQuery(name);
  return query != nullptr ? query->name : 0;
}

void RequireShort(const AnswerText& answer) {
  if (answer.text.size() <= kMaxAnswerText) return;
  throw Error(Format("line {}: a value is longer than {}", answer.line, ByteSize(kMaxAnswerText)));
}

AnswerText* AddAnswerText(AnswerTexts& texts, cl_uint query, AnswerText answer) {
  RequireShort(answer);
  if (!texts.contains(query)) return &(texts[query] = std::move(answer));
  // Flags do stand twice: clinfo can ask for the queue's properties under both their names.
  const DeviceQuery* known = FindDeviceQuery(query);
  if (known == nullptr || known->type == AnswerType::kFlags || texts[query].text == answer.text) return nullptr;
  throw Error(Format("line {}: {} has another value on line {}", answer.line, known->label, texts[query].line));
}

DeviceDescription ParseAnswers(const AnswerTexts& texts) {
  DeviceDescription description;
  for (const auto& [name, answer] : texts) {
    const std::string text = Squeezed(answer.text);
    if (text.starts_with('<')) continue;
    if (name == CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE) {
      // clinfo's own kernel tells it, if that can be built.
      if (const auto multiple = NumberIn(text)) description.SetNumber(name, *multiple);
      continue;
    }
    const DeviceQuery& query = *FindDeviceQuery(name);
    if (name == CL_DEVICE_EXTENSIONS && IsElided(text)) {
      throw Error(Format("line {}: the list of extensions is cut short; save all of that line", answer.line));
    }
    if (SetAnswer(description, query, text) || query.version == 0) continue;
    throw Error(Format("line {}: {} is {}, which is not {}", answer.line, query.label, Quote(text, 80),
                       query.type == AnswerType::kEnum
                           ? "one of its values"
                           : Format("a whole number from 0 to 2^{} - 1", 8 * ElementSize(query.type))));
  }
  return description;
}

}  // namespace cltape::sim
