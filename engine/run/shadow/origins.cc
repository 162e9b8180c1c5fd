#include "engine/run/shadow/origins.h"

#include "base/text/text.h"

namespace cltape::engine {

Finding Origin::Explain() const {
  Finding finding{
      .kind = from_copy ? FindingKind::kUnawaitedCopy : FindingKind::kUndefined, .kernel = kernel, .bug = bug};
  finding.fact = Format("{} {}, {}", computed ? "is computed from" : "comes from", what,
                        from_copy          ? "which an async copy had yet to fill"
                        : from_absent_item ? "whose source is beyond the sub-group or does not take part"
                        : from_global      ? "where nothing was ever written"
                                           : "which was not set");
  if (declared) finding.rows.push_back({"declared", *declared, !read});
  if (read) finding.rows.push_back({from_copy ? "copied" : "first read", *read});
  if (stored && stored != read) finding.rows.push_back({"stored", *stored});
  finding.cure = from_copy ? "Call wait_group_events before the target is used."
                 : from_absent_item
                     ? "Ask for get_sub_group_size(): it differs between GPUs, and in the last sub-group."
                 : from_global ? "Write or fill the memory first, or don't read that part. New memory is not zero."
                               : "Set it first. Local and private memory is not zero.";
  return finding;
}

Origins::Origins() : list_(kReported + 1, {.from_global = true, .excused = true}) {}

OriginNumber Origins::Add(const Origin& origin) {
  constexpr size_t kMostWithNames = UINT16_MAX - 16;
  const std::lock_guard lock(mutex_);
  if (const auto known = numbers_.find(origin); known != numbers_.end()) return known->second;
  const auto [entry, is_new] =
      numbers_.try_emplace(list_.size() < kMostWithNames ? origin
                                                         : Origin{.what = "memory",
                                                                  .from_global = origin.from_global,
                                                                  .computed = origin.computed,
                                                                  .excused = origin.excused},
                           list_.size());
  if (is_new) list_.push_back(entry->first);
  return entry->second;
}

const Origin& Origins::operator[](OriginNumber number) const {
  const std::lock_guard lock(mutex_);
  return list_[number];
}

}  // namespace cltape::engine
