#include "model/state/mappings.h"

#include <algorithm>

namespace cltape {

std::vector<const Mapping*> Mappings::All() const {
  std::vector<const Mapping*> all;
  all.reserve(size());
  for (const auto& [turn, mapping] : by_turn_) all.push_back(&mapping);
  return all;
}

std::vector<const Mapping*> Mappings::Meeting(Range range) {
  std::vector<uint64_t> turns;
  by_place_.Scan(range, [&](Range, uint64_t turn) {
    turns.push_back(turn);
    return false;
  });
  std::ranges::sort(turns);
  std::vector<const Mapping*> found;
  found.reserve(turns.size());
  for (const uint64_t turn : turns) found.push_back(&by_turn_.at(turn));
  return found;
}

const Mappings::Key* Mappings::Latest(const void* pointer, std::optional<uint64_t> offset) const {
  const auto address = reinterpret_cast<uintptr_t>(pointer);
  const auto after = by_pointer_.upper_bound({address, offset.value_or(UINT64_MAX), UINT64_MAX});
  if (after == by_pointer_.begin()) return nullptr;
  const Key& key = *std::prev(after);
  return std::get<0>(key) == address && (!offset || std::get<1>(key) == *offset) ? &key : nullptr;
}

const Mapping* Mappings::At(const Value& pointer) const {
  const Key* key = Latest(pointer.pointer, pointer.number);
  return key != nullptr ? &by_turn_.at(std::get<2>(*key)) : nullptr;
}

const Mapping* Mappings::At(const void* pointer) const {
  const Key* key = Latest(pointer, std::nullopt);
  return key != nullptr ? &by_turn_.at(std::get<2>(*key)) : nullptr;
}

void Mappings::Open(Mapping mapping) {
  by_pointer_.emplace(reinterpret_cast<uintptr_t>(mapping.pointer), mapping.offset, ++turns_);
  by_place_.Add(mapping.place.span(), turns_);
  by_turn_.emplace_hint(by_turn_.end(), turns_, std::move(mapping));
}

void Mappings::Close(const Value& pointer) {
  const Key* found = Latest(pointer.pointer, pointer.number);
  if (found == nullptr) return;
  const Key key = *found;
  const auto entry = by_turn_.extract(std::get<2>(key));
  by_place_.Remove(entry.mapped().place.span(), entry.key());
  by_pointer_.erase(key);
}

}  // namespace cltape
