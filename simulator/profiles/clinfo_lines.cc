// clinfo's plain and --raw forms. Indentation means nothing, and a line with no known label is passed over: it may be
// a driver's message, a prompt, or a query of a newer clinfo.
#include <algorithm>
#include <cctype>
#include <utility>

#include "base/text/text.h"
#include "simulator/profiles/clinfo_forms.h"

namespace cltape::sim {
namespace {

class ClinfoLineReader {
 public:
  // clinfo puts two spaces or more after a label, but a web page makes one of them.
  explicit ClinfoLineReader(std::string_view text) : aligned_(text.find("Device Name  ") != std::string_view::npos) {}

  void Read(std::string_view line, size_t number) {
    line_ = number;
    const std::string_view whole = std::exchange(line, WithoutMargin(line));
    const std::string words = Squeezed(line);
    if (words.starts_with("Number of platforms") || words.starts_with("#PLATFORMS")) {
      platforms_.clear();
      Enter(Part::kPlatform);
    } else if ((words.starts_with("Number of devices") && !words.starts_with("Number of devices:")) ||
               words.starts_with("#DEVICES")) {
      JoinPlatformList(platforms_, platform_);
      Enter(Part::kDevices);
    } else if (words.starts_with("Number of off") || words.starts_with("#OFFDEVICES")) {
      Enter(Part::kOfflineDevices);
    } else if (words.starts_with("NULL platform behavior")) {
      Enter(Part::kEnd);
    } else if (part_ != Part::kEnd && !ReadRaw(words) && !ReadPlain(line, words)) {
      Continue(whole, words);
    }
    if (last_ != nullptr) RequireShort(*last_);
  }

  std::vector<AnswerTexts> devices;

 private:
  enum class Part : uint8_t { kPlatform, kDevices, kOfflineDevices, kEnd };

  void Enter(Part part) {
    part_ = part;
    in_device_ = false;
    last_ = nullptr;
  }

  bool ReadRaw(std::string_view words) {
    if (!words.starts_with("CL_")) return false;
    const std::string_view label = words.substr(0, words.find(' '));
    last_ = nullptr;
    if (const cl_uint query = RawQuery(label)) Add(query, words.substr(std::min(label.size() + 1, words.size())));
    return true;
  }

  bool ReadPlain(std::string_view line, std::string_view words) {
    // A flag of the answer above: "Denormals  Yes".
    const size_t last_space = words.rfind(' ');
    if (last_ != nullptr && last_query_ != nullptr && last_query_->type == AnswerType::kFlags) {
      if (const auto flag = ConstantNamed(last_query_->value_group, words.substr(0, last_space))) {
        if (words.substr(last_space + 1) == "Yes") last_->text += Format("|{}", *flag);
        return true;
      }
    }
    // ARM's SVM has the same flags as the core's, just above it.
    if (words.ends_with("(cl_arm_shared_virtual_memory)")) last_ = nullptr;

    const ClinfoLabel* label = nullptr;
    for (const ClinfoLabel& known : ClinfoLabels()) {
      if (HasLabel(line, words, known) && (label == nullptr || known.text.size() > label->text.size())) label = &known;
    }
    if (label == nullptr) return false;
    std::string_view value = words.substr(std::min(label->text.size() + 1, words.size()));
    if (label->queries[0] == CL_DEVICE_ADDRESS_BITS) value = value.substr(0, value.find(','));
    for (size_t i = 0; i < label->queries.size() && label->queries[i] != 0; ++i) {
      const bool more = i + 1 < label->queries.size() && label->queries[i + 1] != 0 && !value.starts_with('<');
      const size_t end = more ? std::min(value.find_first_of("x/."), value.size()) : value.size();
      Add(label->queries[i], value.substr(0, end));
      value.remove_prefix(std::min(end + 1, value.size()));
    }
    return true;
  }

  bool HasLabel(std::string_view line, std::string_view words, const ClinfoLabel& label) const {
    if (!words.starts_with(label.text)) return false;
    const std::string_view rest = words.substr(label.text.size());
    if (rest.empty() || line.substr(label.text.size()).starts_with("  ")) return true;
    if (aligned_ || rest[0] != ' ') return false;
    // The rest may belong to a longer label: "Local" of "Local thread execution", or one that ends in "(ext)".
    if (rest[1] == '(') return rest == " (n/a)" || rest == " (core)" || rest.starts_with(" (cl_");
    const DeviceQuery* query = FindDeviceQuery(label.queries[0]);
    const bool number = query != nullptr && query->type == AnswerType::kUint && query->version != 0;
    return !number || std::isalpha(static_cast<unsigned char>(rest[1])) == 0;
  }

  // A further line of a list, or of a line of extensions that an editor has wrapped.
  void Continue(std::string_view line, std::string_view words) {
    if (last_ == nullptr || last_query_ == nullptr) return;
    if (last_query_->type == AnswerType::kNameVersion) {
      if (words.ends_with(')') && words.find(" 0x") != std::string_view::npos) last_->text += Format(" {}", words);
    } else if (last_query_->name == CL_DEVICE_EXTENSIONS || last_query_->name == CL_PLATFORM_EXTENSIONS) {
      if (ContinueExtensions(*last_, line, line_ != last_line_ + 1)) last_line_ = line_;
    }
  }

  void Add(cl_uint name, std::string_view value) {
    last_query_ = FindDeviceQuery(name);
    last_line_ = line_;
    last_ = nullptr;
    if (name == CL_PLATFORM_NAME) {
      if (part_ == Part::kPlatform && platform_.size() > 1 && platforms_.size() < kMaxClinfoDevices)
        platforms_.push_back(std::move(platform_));
      platform_.clear();
      Enter(Part::kPlatform);
    }
    const bool of_platform = last_query_ != nullptr && last_query_->group == EnumGroup::kPlatformInfo;
    if (!of_platform && part_ == Part::kOfflineDevices) return;
    // Text around the output can start as a label does: "int", "Local".
    if (!of_platform && !in_device_ && part_ != Part::kDevices && name != CL_DEVICE_NAME) return;
    if (!of_platform && (!in_device_ || (name == CL_DEVICE_NAME && devices.back().contains(name)))) {
      devices.push_back(platform_);
      in_device_ = true;
    }
    last_ = AddAnswerText(of_platform ? platform_ : devices.back(), name, {std::string(value), line_});
  }

  const bool aligned_;
  size_t line_ = 0;
  size_t last_line_ = 0;  // The last that gave something to `last_`.
  Part part_ = Part::kPlatform;
  bool in_device_ = false;
  std::vector<AnswerTexts> platforms_;  // Those whose devices are still to come.
  AnswerTexts platform_;
  AnswerText* last_ = nullptr;
  const DeviceQuery* last_query_ = nullptr;
};

}  // namespace

void JoinPlatformList(std::vector<AnswerTexts>& described, AnswerTexts& named) {
  const auto listed = std::ranges::find_if(described, [&](const AnswerTexts& platform) {
    return platform.contains(CL_PLATFORM_NAME) && named.contains(CL_PLATFORM_NAME) &&
           platform.at(CL_PLATFORM_NAME).text == named.at(CL_PLATFORM_NAME).text;
  });
  if (listed == described.end()) return;
  named = std::move(*listed);
  described.erase(listed);
}

std::vector<AnswerTexts> ReadClinfoLines(std::string_view text) {
  ClinfoLineReader reader(text);
  ForEachClinfoLine(text, [&](std::string_view line, size_t number) {
    reader.Read(line, number);
    return reader.devices.size() <= kMaxClinfoDevices;
  });
  return std::move(reader.devices);
}

}  // namespace cltape::sim
