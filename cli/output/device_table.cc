#include "cli/output/device_table.h"

#include <algorithm>

#include "base/text/text.h"
#include "cli/output/finding_facts.h"

namespace cltape::cli {
namespace {

std::string WhatFails(const DeviceRow& row) {
  constexpr size_t kShown = 4;
  std::vector<std::string> parts;
  for (const std::string& message : row.findings) {
    const FindingFacts facts(message);
    const std::string part = facts.kind == "failure" ? message.substr(0, message.find('\n'))
                             : facts.subject.empty() ? facts.kind
                                                     : Format("{} in {}", facts.kind, facts.subject);
    if (std::ranges::count(parts, part) == 0) parts.push_back(part);
  }
  if (const size_t count = parts.size(); count > kShown + 1) {
    parts.resize(kShown);
    parts.push_back(Format("{} more", count - kShown));
  }
  if (!row.otherwise.empty()) parts.push_back(row.otherwise);
  return parts.empty() ? "-" : Join(parts, "; ");
}

}  // namespace

std::string DeviceTable(const std::vector<DeviceRow>& rows) {
  size_t width = std::string_view("device").size();
  for (const DeviceRow& row : rows) width = std::max(width, row.device.size());
  const size_t passed =
      std::ranges::count_if(rows, [](const DeviceRow& row) { return row.status == 0 && row.otherwise.empty(); });
  std::string text =
      Format("passed on {} of {}\n  {:{}}  status  what fails", passed, Plural(rows.size(), "device"), "device", width);
  for (const DeviceRow& row : rows)
    text += Format("\n  {:{}}  {:<6}  {}", row.device, width, row.status, WhatFails(row));
  return text;
}

}  // namespace cltape::cli
