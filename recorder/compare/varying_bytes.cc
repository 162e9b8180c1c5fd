#include "recorder/compare/varying_bytes.h"

#include "recorder/compare/chance_bytes.h"
#include "recorder/match/recorded_process.h"

namespace cltape {
namespace {

// Calls visit(number, part) for each block of `size` bytes that has some of the ranges, counted from its start.
template <typename Visit>
void ForEachBlock(const Ranges& ranges, uint64_t size, const Visit& visit) {
  uint64_t block = 0;
  Ranges part;
  for (const Range range : ranges) {
    for (uint64_t next = range.offset / size; next * size < range.end(); ++next) {
      if (next != block && !part.empty()) visit(block, std::exchange(part, {}));
      block = next;
      const Range inside = Intersection(range, {block * size, size});
      part.push_back({inside.offset - block * size, inside.size});
    }
  }
  if (!part.empty()) visit(block, part);
}

// In blocks, so that a large upload needs little memory.
Ranges VaryingInUpload(const Input& first, const Input& second, const Ranges& differing) {
  constexpr uint64_t kBlock = 16 * kChunkSize;
  Ranges varying;
  ForEachBlock(differing, kBlock, [&](uint64_t block, const Ranges& part) {
    const Range whole = Intersection({block * kBlock, kBlock}, {0, first.content.data.size});
    for (const Range range : WithChanceBytes(Resolved(first, whole), Resolved(second, whole), part))
      Append(varying, {whole.offset + range.offset, range.size});
  });
  return varying;
}

}  // namespace

void VaryingBytes::Add(const RecordedCall& first, const RecordedCall& second, InputSource& inputs,
                       const std::vector<InputDifference>& differences) {
  const TracedCall& call = first.call;
  const bool hashed = first.process->chunks()->hashes_only();
  for (const InputDifference& difference : differences) {
    const bool is_value = difference.kind == InputDifference::Kind::kValue;
    if (difference.bytes.empty() || (hashed && !is_value)) continue;
    ++result_.byte_differences;
    Unchecked& unchecked = result_.varying.emplace_back(
        Unchecked{first.process->index(), call.number, difference.purpose, difference.slot});
    if (is_value) {
      unchecked.ranges = WithChanceBytes(ValueBytes(call[Param::kArgValue]), ValueBytes(second.call[Param::kArgValue]),
                                         difference.bytes);
    } else if (const std::optional<Input> was = RecordedInput(first, difference.purpose, difference.slot)) {
      unchecked.ranges = VaryingInUpload(*was, *inputs.Get(difference.purpose, difference.slot), difference.bytes);
    }
  }

  if (call.info().Has(Param::kArgValue)) {
    Note(Hasher().Add(first.kernel_name).Add(call[Param::kArgIndex].number).Finish(), first, Purpose::kNone,
         call[Param::kArgValue].bytes, second.call[Param::kArgValue].bytes, differences);
  }
  const Transfer* was = first.Find(Purpose::kUpload, 0);
  const Transfer* is = second.Find(Purpose::kUpload, 0);
  if (was == nullptr || is == nullptr || hashed) return;
  // A loop may as well make a new buffer for each value.
  const uint64_t object = call.info().category == Category::kCreate ? 0 : was->object.number;
  const uint64_t offset = first.terms[was - call.transfers.data()].place.offset;
  Note(Hasher().Add(static_cast<uint64_t>(call.function)).Add(object).Add(offset).Finish(), first, Purpose::kUpload,
       was->data.bytes, is->data.bytes, differences);
}

void VaryingBytes::Note(const Digest& key, const RecordedCall& call, Purpose purpose, const std::string& first,
                        const std::string& second, const std::vector<InputDifference>& differences) {
  if (first.empty() || first.size() != second.size()) return;
  History& history = histories_[Hasher().Add(key).Add(first.size()).Finish()];
  const size_t start = history.first.size();
  const size_t padding = -first.size() % kWordSize;
  history.purpose = purpose;
  history.size = first.size();
  history.calls.push_back(call.call.number);
  history.first.append(first).append(padding, '\0');
  history.second.append(second).append(padding, '\0');
  for (const InputDifference& difference : differences) {
    if (difference.purpose != purpose || difference.slot != 0) continue;
    for (const Range range : difference.bytes) Append(history.differing, {start + range.offset, range.size});
  }
}

void VaryingBytes::Finish(uint32_t process) {
  for (const auto& entry : histories_) {
    const History& history = entry.second;
    if (history.differing.empty() || history.calls.size() == 1) continue;
    const size_t element = history.first.size() / history.calls.size();
    const Ranges varying = WithChanceBytes(history.first, history.second, history.differing, element);
    ForEachBlock(varying, element, [&](uint64_t index, const Ranges& part) {
      result_.varying.push_back(
          {process, history.calls[index], history.purpose, 0, Subtract(part, {{history.size, kWordSize}})});
    });
  }
}

}  // namespace cltape
