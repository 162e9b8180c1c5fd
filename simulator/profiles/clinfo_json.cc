// clinfo's --json form. The file as a whole is often not JSON: drivers print into the middle of it, and prompts stand
// around it. So the members are found by their names, and only each value is parsed.
#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>
#include <utility>

#include "base/text/text.h"
#include "cltape/error.h"
#include "simulator/profiles/clinfo_forms.h"

namespace cltape::sim {
namespace {

// Writes a value as --raw would. It takes events, since a tree would lose the repeated names of "OpenCL C".
class RawValueWriter final : public nlohmann::json::json_sax_t {
 public:
  bool null() override { return Put("<null>"); }
  bool boolean(bool value) override { return Put(value ? "CL_TRUE" : "CL_FALSE"); }
  bool number_integer(number_integer_t value) override { return Put(std::to_string(value)); }
  bool number_unsigned(number_unsigned_t value) override { return Put(std::to_string(value)); }
  bool number_float(number_float_t value, const string_t& written) override {
    return value >= 0 && value < 0x1p53 && value == std::floor(value) ? number_unsigned(value) : Put(written);
  }
  bool string(string_t& value) override { return Put(value); }
  bool binary(binary_t& /*value*/) override { return false; }
  bool start_object(size_t /*size*/) override { return ++depth_ <= kMaxDepth; }
  bool end_object() override { return --depth_ >= 0; }
  bool start_array(size_t /*size*/) override { return true; }
  bool end_array() override { return true; }
  bool key(string_t& name) override {
    raw_ = Squeezed(name) == "raw";
    if (depth_ == 1) name_ = name;
    return true;
  }
  bool parse_error(size_t /*at*/, const std::string& /*token*/, const nlohmann::json::exception& /*error*/) override {
    return false;
  }

  std::string text;

 private:
  static constexpr int kMaxDepth = 8;

  // An object is {"raw": 3, ...}, or has one such for each name.
  bool Put(const std::string& value) {
    if (depth_ == 2 && raw_) text += Format("{}:{} ", std::exchange(name_, {}), value);
    if (depth_ == 0 || (depth_ == 1 && raw_)) text += (text.empty() ? "" : ", ") + value;
    return true;
  }

  int depth_ = 0;
  bool raw_ = false;
  std::string name_;
};

struct JsonMember {
  std::string_view name;
  size_t start = std::string_view::npos;
  size_t value = 0;
};

// The next member that is a query or a list of devices.
JsonMember NextJsonMember(std::string_view text, size_t from) {
  for (size_t open = text.find('"', from), close = 0; open < text.size(); open = close) {
    close = text.find('"', open + 1);
    const std::string_view name = text.substr(open + 1, close - open - 1);
    if (close >= text.size() || !(name.starts_with("CL_") || name == "online" || name == "offline")) continue;
    const size_t colon = text.find_first_not_of(" \n", close + 1);
    if (colon < text.size() && text[colon] == ':') return {name, open, colon + 1};
  }
  return {};
}

// Whether the text after a member's name closes the object that has the member.
bool ClosesJsonObject(std::string_view text) {
  int depth = 0;
  return std::ranges::any_of(text, [&](char c) { return (depth += c == '{' ? 1 : c == '}' ? -1 : 0) < 0; });
}

}  // namespace

std::vector<AnswerTexts> ReadClinfoJson(std::string_view text) {
  std::vector<AnswerTexts> platforms;
  std::vector<AnswerTexts> devices;
  std::vector<size_t> platform_of;  // Each platform has one "online" list, in their order.
  size_t lists = 0;
  bool offline = false;
  AnswerTexts* object = nullptr;
  size_t line = 1;
  size_t counted = 0;
  for (JsonMember next = NextJsonMember(text, 0); !next.name.empty();) {
    const JsonMember member = std::exchange(next, NextJsonMember(text, next.value));
    const std::string_view value = text.substr(member.value, next.start - member.value);
    line += std::count(text.begin() + std::exchange(counted, member.start), text.begin() + member.start, '\n');
    const bool of_platform = member.name.starts_with("CL_PLATFORM_");
    if (!member.name.starts_with("CL_")) {
      offline = member.name == "offline";
      lists += offline ? 0 : 1;
      object = nullptr;
    } else if (const cl_uint query = RawQuery(member.name); query != 0 && (of_platform || !offline)) {
      if (std::max(devices.size(), platforms.size()) > kMaxClinfoDevices) break;
      if (object == nullptr && !of_platform) platform_of.push_back(lists - 1);
      if (object == nullptr) object = &(of_platform ? platforms : devices).emplace_back();
      RawValueWriter writer;
      if (nlohmann::json::sax_parse(value, &writer, nlohmann::json::input_format_t::json, /*strict=*/false)) {
        AddAnswerText(*object, query, {std::move(writer.text), line});
      } else if (const DeviceQuery* known = FindDeviceQuery(query); known != nullptr && known->version != 0) {
        throw Error(Format("line {}: the value of {} is cut short, or is not JSON", line, member.name));
      }
    }
    if (ClosesJsonObject(value)) object = nullptr;
  }
  for (size_t i = 0; i < devices.size(); ++i) {
    if (platform_of[i] < platforms.size())
      devices[i].insert(platforms[platform_of[i]].begin(), platforms[platform_of[i]].end());
  }
  return devices;
}

}  // namespace cltape::sim
