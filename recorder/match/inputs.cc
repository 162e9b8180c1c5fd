#include "recorder/match/inputs.h"

#include "language/build_files.h"
#include "recorder/data/capture.h"
#include "recorder/match/overwrites.h"
#include "recorder/match/programs/code.h"
#include "recorder/match/recorded_process.h"

namespace cltape {
namespace {

using Kind = InputDifference::Kind;

uint64_t Within(const Ranges& ranges, uint64_t size) {
  uint64_t total = 0;
  for (const Range range : ranges) total += Intersection(range, {0, size}).size;
  return total;
}

void AddDifferences(std::string_view a, std::string_view b, uint64_t start, Ranges& ranges) {
  for (size_t i = 0; i < a.size(); ++i) {
    if (a[i] != b[i]) Append(ranges, {start + i, 1});
  }
}

const RecordedCall* FeederOf(const Input& input, const Feed& feed) {
  const auto found =
      std::ranges::find(input.feeders, feed.call, [](const RecordedPtr& one) { return one->call.number; });
  return found != input.feeders.end() ? found->get() : nullptr;
}

// Fed from the same bytes of the same reads: then what those brought is the device's doing.
bool SameFeeds(const Input& a, const Input& b) {
  return std::ranges::equal(a.transfer.feeds, b.transfer.feeds, [&](const Feed& x, const Feed& y) {
    const RecordedCall* from_x = FeederOf(a, x);
    const RecordedCall* from_y = FeederOf(b, y);
    return x.range == y.range && x.slot == y.slot && x.source_offset == y.source_offset && from_x != nullptr &&
           from_y != nullptr &&
           (from_x->process != from_y->process ? from_x->keys.shape == from_y->keys.shape : from_x->id == from_y->id);
  });
}

void CompareRelocations(const Transfer& recorded, const Transfer& now, InputSource& inputs, Ranges& differing) {
  if (recorded.relocations.empty() && now.relocations.empty()) return;
  std::map<uint64_t, std::pair<ObjectName, ObjectName>> targets;
  for (const Relocation& one : recorded.relocations) targets[one.offset].first = one.target;
  for (const Relocation& one : now.relocations) targets[one.offset].second = one.target;
  for (const auto& [offset, both] : targets) {
    if (!both.first || !both.second || !inputs.SameTarget(both.first, both.second))
      differing.push_back({offset, sizeof(void*)});
  }
  differing = Normalized(std::move(differing));
}

void CompareValue(const RecordedCall& recorded, const CallRecord& now, const Keys& keys, InputComparison& result) {
  const Value& was = recorded.call[Param::kArgValue];
  const Value& is = now[Param::kArgValue];
  const std::string bytes = ValueBytes(was);
  result.unchecked += Within(recorded.unchecked_value, bytes.size());
  if (keys.value == recorded.keys.value && (was.object || bytes == ValueBytes(is))) return;
  // Only the driver can say that a number is a foreign cl_mem.
  const bool adopts = was.type == Value::Type::kObject && is.bytes.size() == sizeof(void*) && is.bytes != bytes &&
                      std::ranges::count(recorded.call.descriptions, was.object, &Description::object) != 0;
  // With these errors the driver doesn't look at the value, which may reach past the program's variable.
  const cl_int status = recorded.call.status;
  const bool unread = now[Param::kArgSize] == recorded.call[Param::kArgSize] && was.null() == is.null() &&
                      (status == CL_INVALID_ARG_SIZE || status == CL_INVALID_ARG_INDEX || status == CL_INVALID_KERNEL);
  if (adopts || unread) return;
  result.exact = false;
  if (IsEverything(recorded.unchecked_value)) return;
  Ranges differing;
  if (keys.value == recorded.keys.value) {
    AddDifferences(bytes, ValueBytes(is), 0, differing);
    differing = Subtract(differing, recorded.unchecked_value);
    result.unused = !differing.empty() && IsNeverLaunched(recorded);
    if (differing.empty() || result.unused) return;
  }
  result.differences.push_back({.kind = Kind::kValue, .bytes = differing});
}

}  // namespace

std::optional<Input> RecordedInput(const RecordedCall& call, Purpose purpose, uint32_t slot) {
  const Transfer* transfer = call.process->Await(call, purpose, slot);
  if (transfer == nullptr) return std::nullopt;
  Input input{*transfer,
              {transfer->data, call.process->chunks()},
              std::nullopt,
              call.feeders,
              call.races && purpose != Purpose::kDownload && !transfer->feeds.empty()};
  // A download's data is what the program saw, whichever read brought it.
  if (purpose == Purpose::kDownload) input.transfer.feeds.clear();
  if (transfer->baseline) input.baseline = Content{*transfer->baseline, call.process->chunks()};
  return input;
}

std::string Resolved(const Input& input, Range range) {
  std::string bytes = input.content.Read(range);
  for (const Feed& feed : input.transfer.feeds) {
    const Range part = Intersection(feed.range, range);
    const RecordedCall* feeder = part.empty() ? nullptr : FeederOf(input, feed);
    const std::optional<Input> source =
        feeder != nullptr ? RecordedInput(*feeder, Purpose::kDownload, feed.slot) : std::nullopt;
    if (!source) continue;
    const std::string fed = source->content.Read({feed.source_offset + part.offset - feed.range.offset, part.size});
    bytes.replace(part.offset - range.offset, fed.size(), fed);
  }
  return bytes;
}

Ranges DifferingBytes(const Input& a, const Input& b) {
  const bool same_feeds = SameFeeds(a, b);
  Ranges differing;
  for (size_t index = 0; index < a.content.pieces(); ++index) {
    if (same_feeds && a.content.SamePiece(b.content, index)) continue;
    const Range range = a.content.PieceRange(index);
    if (a.content.hashed()) {
      const auto unchanged = [&](const Input& one) {
        return one.baseline && one.content.SamePiece(*one.baseline, index);
      };
      if (!unchanged(a) || !unchanged(b)) Append(differing, range);
      continue;
    }
    const std::string x = Resolved(a, range);
    const std::string y = Resolved(b, range);
    const bool baselines = a.baseline && b.baseline;
    const std::string x_before = baselines ? a.baseline->Piece(index) : "";
    const std::string y_before = baselines ? b.baseline->Piece(index) : "";
    for (size_t i = 0; i < x.size(); ++i) {
      if (x[i] != y[i] && !(baselines && x[i] == x_before[i] && y[i] == y_before[i]))
        Append(differing, {range.offset + i, 1});
    }
  }
  return same_feeds ? Subtract(differing, FedRanges(a.transfer.feeds)) : differing;
}

void CompareUpload(const RecordedCall& recorded, uint32_t slot, InputSource& inputs, InputComparison& result) {
  const Transfer* transfer = recorded.Find(Purpose::kUpload, slot);
  if (transfer == nullptr || transfer->state == Transfer::State::kWithheld) return;
  const Input* is = inputs.Get(Purpose::kUpload, slot);
  const std::optional<Input> was = is != nullptr ? RecordedInput(recorded, Purpose::kUpload, slot) : std::nullopt;
  if (!was) return;
  const InputTerms& terms = recorded.terms[transfer - recorded.call.transfers.data()];
  const uint64_t size = was->content.data.size;
  result.unchecked += Within(terms.unchecked, size);
  if (IsEverything(terms.unchecked)) {
    result.exact &= was->content.data == is->content.data;
    return;
  }
  if (is->content.data.size != size) return result.differences.push_back({.purpose = Purpose::kUpload, .slot = slot});
  Ranges differing = DifferingBytes(*was, *is);
  const bool lacks_wait = is->races && was->transfer.feeds.empty();
  if (lacks_wait) differing = FedRanges(is->transfer.feeds);
  CompareRelocations(was->transfer, is->transfer, inputs, differing);
  result.exact &= differing.empty();
  differing = Subtract(differing, terms.unchecked);
  if (differing.empty()) return;
  if (!lacks_wait) differing = recorded.process->overwrites().MayBeRead(recorded, *transfer, differing);
  if (!differing.empty()) result.differences.push_back({.purpose = Purpose::kUpload, .slot = slot, .bytes = differing});
}

InputComparison CompareInputs(const RecordedCall& recorded, const CallRecord& now, const Keys& keys,
                              InputSource& inputs) {
  InputComparison result;
  const TracedCall& call = recorded.call;
  const FunctionInfo& info = call.info();
  inputs.Describe(call.descriptions);
  if (info.Has(Param::kArgValue)) CompareValue(recorded, now, keys, result);
  if (info.Has(Role::kOptions)) {
    const bool same = WithoutIncludePaths(call[Role::kOptions].bytes) == WithoutIncludePaths(now[Role::kOptions].bytes);
    const bool ignored = recorded.process->rules().options();
    if (ignored && !recorded.process->rules().reruns_code()) result.unchecked += call[Role::kOptions].bytes.size();
    if (!same && !ignored) result.differences.push_back({.kind = Kind::kOptions});
    result.exact &= same;
    if (call.returned) CompareCode(recorded, Purpose::kHeader, inputs, result);
  }
  if (!call.succeeded()) return result;
  if (info.Has(Role::kCode))
    CompareCode(recorded, info.Has(Param::kStrings) ? Purpose::kSource : Purpose::kBinary, inputs, result);
  for (size_t i = 0; i < call.transfers.size(); ++i) {
    if (call.transfers[i].purpose == Purpose::kUpload) CompareUpload(recorded, call.transfers[i].slot, inputs, result);
  }
  return result;
}

std::string ValueBytes(const Value& value) {
  if (value.object) return std::string(sizeof(void*), '\0');
  std::string bytes = value.bytes;
  for (const Value& item : value.items) bytes += ValueBytes(item);
  return bytes;
}

Digest IdOf(const RecordedCall& recorded) {
  const TracedCall& call = recorded.call;
  Hasher hasher;
  hasher.Add(recorded.keys.key).Add(static_cast<uint64_t>(call.status));
  if (call.info().Has(Param::kArgValue) && !IsEverything(recorded.unchecked_value)) {
    std::string bytes = ValueBytes(call[Param::kArgValue]);
    for (const Range range : recorded.unchecked_value) {
      const Range part = Intersection(range, {0, bytes.size()});
      if (!part.empty()) bytes.replace(part.offset, part.size, part.size, '\0');
    }
    hasher.Add(recorded.keys.value).Add(bytes);
  }
  if (call.info().Has(Role::kOptions) && !recorded.process->rules().options())
    hasher.Add(WithoutIncludePaths(call[Role::kOptions].bytes));
  for (size_t i = 0; i < call.transfers.size(); ++i) {
    const Transfer& transfer = call.transfers[i];
    if (!IsInput(transfer.purpose) || IsEverything(recorded.terms[i].unchecked)) continue;
    transfer.purpose == Purpose::kUpload ? void(hasher.Add(transfer.data))
                                         : AddCode(hasher, transfer, recorded.process->chunks());
    for (const Feed& feed : transfer.feeds) hasher.Add(feed.range.offset).Add(feed.range.size).Add(feed.source_offset);
  }
  for (const RecordedPtr& feeder : recorded.feeders) hasher.Add(feeder->id);
  return hasher.Finish();
}

void AddFeeders(const Transfer& transfer, const std::unordered_map<uint64_t, RecordedPtr>& downloads,
                RecordedCall& to) {
  if (transfer.purpose == Purpose::kDownload) return;
  for (const Feed& feed : transfer.feeds) {
    const auto found = downloads.find(feed.call);
    if (found == downloads.end() || feed.call >= to.call.number) continue;
    if (to.feeders.empty() || to.feeders.back() != found->second) to.feeders.push_back(found->second);
  }
}

void ApplyDescriptions(const CallRecord& call, const Step& step, const CallRecord& recorded) {
  if (recorded.descriptions.empty()) return;
  const std::function<void(const Value&, const Value&)> apply = [&](const Value& value, const Value& counterpart) {
    for (size_t i = 0; i < value.items.size(); ++i) apply(value[i], counterpart[i]);
    const auto description = std::ranges::find(recorded.descriptions, counterpart.object, &Description::object);
    if (value.object && description != recorded.descriptions.end()) Describe(*step.Find(value.object), *description);
  };
  for (size_t i = 0; i < call.arguments.size(); ++i) apply(call.arguments[i], recorded.arguments[i]);
}

}  // namespace cltape
