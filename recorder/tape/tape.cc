#include "recorder/tape/tape.h"

#include <cerrno>

#include "base/os/file.h"
#include "base/text/text.h"
#include "cltape/data.h"
#include "cltape/error.h"
#include "recorder/match/ignore_rules.h"

namespace cltape {

std::string TapeFileName(std::string_view test_name) {
  constexpr size_t kLongest = 160;  // File systems take 255 bytes.
  constexpr std::string_view kKept = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-.";
  std::string name;
  for (const char c : test_name) {
    const bool hides_or_is_option = name.empty() && (c == '.' || c == '-');
    if (kKept.find(c) != std::string_view::npos && !hides_or_is_option) {
      name += c;
    } else if (c == '/' || c == ' ') {
      name += c == '/' ? '@' : '+';
    } else {
      name += Format("%{:02X}", static_cast<unsigned char>(c));
    }
  }
  if (name.size() > kLongest) name = name.substr(0, kLongest) + '=' + ToString(Hash(test_name));
  return name + ".cltape";
}

std::string GoogleTestFilter(std::string test_name) {
  // A filter can't escape its separators, and the name of a type may have them.
  for (char& c : test_name) c = c == ':' || c == '-' ? '?' : c;
  return "--gtest_filter=" + test_name;
}

void CheckIgnoreRules(const std::vector<std::string>& rules) { const IgnoreRules parsed(rules); }

void RequireTape(const std::string& path, const std::string& record_command) {
  if (AccessError(path, FileAccess::kRead) != ENOENT) return;
  throw FileError(Format("there is no trace {}\n  Record it on a machine with a device: {}", path, record_command));
}

}  // namespace cltape
