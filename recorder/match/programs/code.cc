#include "recorder/match/programs/code.h"

#include "language/build_files.h"
#include "recorder/data/build_inputs.h"
#include "recorder/match/recorded_process.h"

namespace cltape {
namespace {

// A __has_include tells apart two headers with the same contents, and which file has one in its folder.
Digest PlaceOf(const Transfer& code, bool with_askers) {
  Hasher hasher;
  hasher.Add(WithoutAbsoluteFolder(code.name));
  if (!with_askers) return hasher.Finish();
  for (const auto& [file, name, angled] : code.included_by) hasher.Add(uint64_t{file}).Add(WithoutAbsoluteFolder(name));
  return hasher.Finish();
}

bool SameCode(const Input& was, const Input& is, Purpose purpose, bool& respaced) {
  if (was.content.hashed() || is.content.hashed()) return was.content.data == is.content.data;
  // Format 1.0 doesn't say who asked.
  const bool with_askers = !was.transfer.included_by.empty() && !is.transfer.included_by.empty();
  if (PlaceOf(was.transfer, with_askers) != PlaceOf(is.transfer, with_askers)) return false;
  if (was.content.data == is.content.data || purpose == Purpose::kBinary) return was.content.data == is.content.data;
  const std::string before = WithoutIncludeFolders(was.content.Read());
  const std::string now = WithoutIncludeFolders(is.content.Read());
  if (before == now) return true;
  respaced = true;
  return CanonicalSource(before) == CanonicalSource(now);
}

}  // namespace

DriverAnswers AnswersAmong(const std::vector<Transfer>& transfers, const std::shared_ptr<const Chunks>& chunks) {
  const auto found = std::ranges::find_if(transfers, HoldsAnswers);
  if (found == transfers.end() || found->state != Transfer::State::kStored || chunks->hashes_only()) return {};
  return ParseAnswers(Content{found->data, chunks}.Read());
}

void CompareCode(const RecordedCall& recorded, Purpose purpose, InputSource& inputs, InputComparison& result) {
  if (purpose == Purpose::kHeader)
    inputs.TakeAnswers(AnswersAmong(recorded.call.transfers, recorded.process->chunks()));
  const size_t count = std::ranges::count(recorded.call.transfers, purpose, &Transfer::purpose);
  const bool ignored = recorded.process->rules().source();
  for (uint32_t slot = 0; slot < std::max(count, inputs.Count(purpose)); ++slot) {
    const std::optional<Input> was = RecordedInput(recorded, purpose, slot);
    const Input* is = inputs.Get(purpose, slot);
    // Two drivers may give other answers, and read the same files.
    const bool was_over = slot >= count || (was && HoldsAnswers(was->transfer));
    if (was_over && (is == nullptr || HoldsAnswers(is->transfer))) continue;
    if (was && ignored && !was_over && !recorded.process->rules().reruns_code())
      result.unchecked += was->content.data.size;
    if (bool respaced = false; was && is != nullptr && SameCode(*was, *is, purpose, respaced)) {
      result.respaced |= respaced;
      continue;
    }
    result.exact = false;
    if (!ignored) return result.differences.push_back({.purpose = purpose, .slot = slot});
  }
}

void AddCode(Hasher& hasher, const Transfer& code, const std::shared_ptr<const Chunks>& chunks) {
  if (HoldsAnswers(code)) return;
  if (code.purpose == Purpose::kBinary || chunks->hashes_only()) {
    hasher.Add(code.data);
  } else {
    if (code.purpose == Purpose::kHeader) hasher.Add(PlaceOf(code, true));
    hasher.Add(CanonicalSource(WithoutIncludeFolders(Content{code.data, chunks}.Read())));
  }
}

}  // namespace cltape
