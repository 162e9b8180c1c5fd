#include "analysis/reports/file_name.h"

namespace cltape {

std::string SafeFileName(std::string_view text) {
  constexpr size_t kMaxLength = 100;
  constexpr std::string_view kKept = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_-.";
  std::string name(text.empty() ? "_" : text.substr(0, kMaxLength));
  for (char& c : name) {
    if (kKept.find(c) == std::string_view::npos) c = '_';
  }
  if (name.front() == '.') name.front() = '_';
  return name;
}

}  // namespace cltape
