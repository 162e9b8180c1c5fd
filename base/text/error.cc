#include "cltape/error.h"

#include <cstdio>

#include "base/os/process.h"
#include "base/os/terminal.h"
#include "base/text/text.h"

namespace cltape {
namespace {

bool ShowsColour() {
  return IsTerminal(StandardStream::kError) && GetVariable("NO_COLOR").empty() && GetVariable("TERM", "dumb") != "dumb";
}

std::string Line(std::string_view message) {
  constexpr std::string_view kRed = "\033[1;31m";
  constexpr std::string_view kYellow = "\033[1;33m";
  for (const std::string_view kind : {"mismatch:", "hazard:", "leak:", "warning:"}) {
    if (!message.starts_with(kind) || !ShowsColour()) continue;
    return Format("{}cltape: {}\033[0m{}\n", kind == "warning:" ? kYellow : kRed, kind, message.substr(kind.size()));
  }
  return Format("cltape: {}\n", message);
}

}  // namespace

void Warn(std::string_view message) { std::fputs(Line(message).c_str(), stderr); }

}  // namespace cltape
