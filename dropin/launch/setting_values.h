// The values of settings as text, for options and variables alike. The functions that read one throw Error.
#pragma once

#include <chrono>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "cltape/error.h"
#include "dropin/launch/settings.h"

namespace cltape::setting {

using Texts = std::vector<std::string>;

// what() is for an option: `"soon" is not a time in seconds`. For a variable, `wanted` follows "it must be".
struct BadValue : Error {
  BadValue(const std::string& message, std::string wanted_value) : Error(message), wanted(std::move(wanted_value)) {}
  std::string wanted;
};

// Puts the name of a variable or an option before any Error that `parse` throws.
void WithName(std::string_view name, const std::function<void()>& parse);

// A type with a few values has their names, in its own order.
inline Texts NamesOf(bool /*type*/) { return {"0", "1"}; }
inline Texts NamesOf(BackendKind /*type*/) { return {"real", "stub", "sim"}; }
inline Texts NamesOf(ChangedKernels /*type*/) { return {"fail", "rerun"}; }
inline Texts NamesOf(KernelRunner /*type*/) { return {"pocl", "oclgrind", "checked"}; }
inline Texts NamesOf(TapeMode /*type*/) { return {"record", "replay"}; }
size_t ReadChoice(std::string_view text, Texts names);

template <typename Value>
concept Choice = std::is_enum_v<Value> || std::is_same_v<Value, bool>;

// For a list, these add one item.
template <Choice Value>
void ReadValue(std::string_view text, Value& to) {
  to = static_cast<Value>(ReadChoice(text, NamesOf(to)));
}
void ReadValue(std::string_view text, uint64_t& to);
void ReadValue(std::string_view text, double& to);                     // At least 0.
void ReadValue(std::string_view text, std::chrono::milliseconds& to);  // Seconds, above 0 and up to a year.
inline void ReadValue(std::string_view text, std::string& to) { to = text; }
inline void ReadValue(std::string_view text, std::optional<uint64_t>& to) { ReadValue(text, to.emplace()); }
inline void ReadValue(std::string_view text, Texts& to) { to.emplace_back(text); }
inline void ReadValue(std::string_view text, std::vector<Fault>& to) { to.push_back(ParseFault(text)); }

void ReadCount(std::string_view text, uint64_t& to);                     // Above 0.
void ReadNames(std::string_view text, Texts& to);                        // With commas between them.
void ReadVersion(std::string_view text, std::string& to);                // Of OpenCL.
void ReadTraceSize(std::string_view text, std::optional<uint64_t>& to);  // Bytes, or as in "500M" and "2GiB".
void ReadStartAt(std::string_view text, RecordOptions& to);              // A launch, from 1, or SIGUSR1 or SIGUSR2.

template <Choice Value>
Texts WriteValue(Value value) {
  return {NamesOf(value).at(static_cast<size_t>(value))};
}
Texts WriteValue(double number);
Texts WriteValue(std::chrono::milliseconds time);
Texts WriteValue(const std::vector<Fault>& faults);
inline Texts WriteValue(uint64_t number) { return {std::to_string(number)}; }
inline Texts WriteValue(std::optional<uint64_t> number) { return number ? WriteValue(*number) : Texts(); }
inline Texts WriteValue(const std::string& text) { return {text}; }
inline Texts WriteValue(const Texts& list) { return list; }

}  // namespace cltape::setting
