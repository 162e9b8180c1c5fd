#include "engine/run/finding.h"

#include <algorithm>

#include "base/text/text.h"

namespace cltape::engine {

std::string Finding::Rows() const {
  const auto place_of = [](const Row& row) { return Format("{}:{}", row.line.file, row.line.number); };
  size_t roles = 0;
  size_t places = 0;
  for (const Row& row : rows) {
    roles = std::max(roles, row.role.size());
    places = std::max(places, place_of(row).size());
  }
  std::string text;
  for (const Row& row : rows)
    text += Format("\n  {:{}}  {:{}}  {}", row.role, roles, place_of(row), places, row.line.text);
  return text;
}

}  // namespace cltape::engine
