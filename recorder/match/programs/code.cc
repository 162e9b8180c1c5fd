#include "recorder/match/programs/code.h"

#include "language/build_files.h"
#include "recorder/match/recorded_process.h"

namespace cltape {
namespace {

bool SameCode(const Input& was, const Input& is, Purpose purpose) {
  if (was.content.hashed() || is.content.hashed()) return was.content.data == is.content.data;
  // A __has_include tells apart two headers with the same contents.
  if (WithoutAbsoluteFolder(was.transfer.name) != WithoutAbsoluteFolder(is.transfer.name)) return false;
  return was.content.data == is.content.data ||
         (purpose != Purpose::kBinary &&
          WithoutIncludeFolders(was.content.Read()) == WithoutIncludeFolders(is.content.Read()));
}

}  // namespace

void CompareCode(const RecordedCall& recorded, Purpose purpose, InputSource& inputs, InputComparison& result) {
  const size_t count = std::ranges::count(recorded.call.transfers, purpose, &Transfer::purpose);
  const bool ignored = recorded.process->rules().source();
  for (uint32_t slot = 0; slot < std::max(count, inputs.Count(purpose)); ++slot) {
    const std::optional<Input> was = RecordedInput(recorded, purpose, slot);
    const Input* is = inputs.Get(purpose, slot);
    if (was && ignored) result.unchecked += was->content.data.size;
    if (was && is != nullptr && SameCode(*was, *is, purpose)) continue;
    result.exact = false;
    if (!ignored) return result.differences.push_back({.purpose = purpose, .slot = slot});
  }
}

void AddCode(Hasher& hasher, const Transfer& code, const std::shared_ptr<const Chunks>& chunks) {
  if (code.purpose == Purpose::kBinary || chunks->hashes_only()) {
    hasher.Add(code.data);
  } else {
    hasher.Add(WithoutIncludeFolders(Content{code.data, chunks}.Read()));
  }
}

}  // namespace cltape
