#include "trace/format/decode.h"

#include <cstring>

#include "base/text/text.h"
#include "trace/format/fields.h"
#include "trace/format/wire_field.h"

namespace cltape::trace {
namespace {

constexpr uint64_t kPointerSize = 8;

// Two bytes on the wire can become a hundred in memory.
class Budget {
 public:
  template <typename T>
  T& Add(std::vector<T>& elements) {
    if (++used_ > kMaxElements) throw Malformed(Format("a record has more than {} elements", kMaxElements));
    return elements.emplace_back();
  }

 private:
  size_t used_ = 0;
};

// To skip what a later version means by it would be to give a wrong answer.
[[noreturn]] void RefuseUnknown(std::string_view what, uint64_t number) {
  throw Malformed(Format("{} {} is unknown to this cltape; a newer one may read it", what, number));
}

template <typename Enum>
Enum ToEnum(const WireField& f, Enum last, std::string_view what) {
  if (f.Number() > static_cast<uint64_t>(last)) RefuseUnknown(what, f.Number());
  return static_cast<Enum>(f.Number());
}

ObjectName ToObject(std::string_view bytes) {
  ObjectName name;
  ForEachField(bytes, [&](const WireField& f) {
    if (f.tag() == field::Object::kKind) name.kind = ToEnum(f, ObjectKind{kObjectKindCount - 1}, "object kind");
    if (f.tag() == field::Object::kNumber) name.number = f.Number();
  });
  return name;
}

Value ToAddress(std::string_view bytes) {
  Value address = Value::Address({}, 0);
  ForEachField(bytes, [&](const WireField& f) {
    if (f.tag() == field::Address::kObject) address.object = ToObject(f.Bytes());
    if (f.tag() == field::Address::kOffset) address.number = f.Number();
  });
  return address;
}

void Fill(Value& value, std::string_view bytes, Budget& budget, int depth = 1) {
  using F = field::Value;
  if (depth > kMaxValueDepth) throw Malformed(Format("lists are nested more than {} deep", kMaxValueDepth));
  ForEachField(bytes, [&](const WireField& f) {
    if (f.tag() > F::kList) return;
    if (!value.null()) value = {};  // The last member of a oneof holds.
    switch (f.tag()) {
      case F::kNumber:
        value.type = Value::Type::kNumber;
        value.number = f.Number();
        break;
      case F::kObject:
        value.type = Value::Type::kObject;
        value.object = ToObject(f.Bytes());
        break;
      case F::kAddress:
        value = ToAddress(f.Bytes());
        break;
      case F::kPointer:
        value.type = Value::Type::kPointer;
        break;
      case F::kBytes:
        value.type = Value::Type::kBytes;
        value.bytes = f.Bytes();
        break;
      default:
        value.type = Value::Type::kList;
        ForEachField(f.Bytes(), [&](const WireField& item) {
          if (item.tag() == field::List::kItems) Fill(budget.Add(value.items), item.Bytes(), budget, depth + 1);
        });
    }
  });
}

void Fill(Description::Fact& fact, std::string_view bytes, Budget& budget) {
  ForEachField(bytes, [&](const WireField& f) {
    if (f.tag() == field::Fact::kQuery) fact.query = f.Number32();
    if (f.tag() == field::Fact::kAnswer) Fill(fact.answer, f.Bytes(), budget);
  });
}

void Fill(Description& description, std::string_view bytes, Budget& budget) {
  ForEachField(bytes, [&](const WireField& f) {
    if (f.tag() == field::Description::kObject) description.object = ToObject(f.Bytes());
    if (f.tag() == field::Description::kFacts) Fill(budget.Add(description.facts), f.Bytes(), budget);
  });
}

Range ToRange(std::string_view bytes) {
  Range range;
  ForEachField(bytes, [&](const WireField& f) {
    if (f.tag() == field::Range::kOffset) range.offset = f.Number();
    if (f.tag() == field::Range::kSize) range.size = f.Number();
  });
  if (range.end() < range.offset) throw Malformed("a range ends beyond 2^64");
  return range;
}

Data ToData(std::string_view bytes) {
  Data data;
  std::string_view digests;
  ForEachField(bytes, [&](const WireField& f) {
    if (f.tag() == field::Data::kSize) data.size = f.Number();
    if (f.tag() == field::Data::kBytes) data.bytes = f.Bytes();
    if (f.tag() == field::Data::kChunks) digests = f.Bytes();
  });
  if (digests.size() % sizeof(Digest) != 0) throw Malformed("a list of chunks ends inside a hash");
  data.chunks.resize(digests.size() / sizeof(Digest));
  digests.copy(reinterpret_cast<char*>(data.chunks.data()), digests.size());
  return data;
}

void AddRelocation(std::vector<Relocation>& relocations, std::string_view bytes) {
  Relocation relocation;
  ForEachField(bytes, [&](const WireField& f) {
    if (f.tag() == field::Relocation::kOffset) relocation.offset = f.Number();
    if (f.tag() == field::Relocation::kTarget) relocation.target = ToObject(f.Bytes());
  });
  if (!relocations.empty() && relocation.offset <= relocations.back().offset) {
    throw Malformed("relocations are out of order");
  }
  relocations.push_back(relocation);
}

Feed ToFeed(std::string_view bytes) {
  Feed feed;
  ForEachField(bytes, [&](const WireField& f) {
    if (f.tag() == field::Feed::kRange) feed.range = ToRange(f.Bytes());
    if (f.tag() == field::Feed::kCall) feed.call = f.Number();
    if (f.tag() == field::Feed::kSlot) feed.slot = f.Number32();
    if (f.tag() == field::Feed::kSourceOffset) feed.source_offset = f.Number();
  });
  return feed;
}

Inclusion ToInclusion(std::string_view bytes) {
  Inclusion inclusion;
  ForEachField(bytes, [&](const WireField& f) {
    if (f.tag() == field::Inclusion::kFile) inclusion.file = f.Number32();
    if (f.tag() == field::Inclusion::kName) inclusion.name = f.Bytes();
    if (f.tag() == field::Inclusion::kAngled) inclusion.angled = f.Number() != 0;
  });
  return inclusion;
}

void Validate(const Transfer& transfer) {
  const Data& data = transfer.data;
  const bool size_only = transfer.state != Transfer::State::kStored && data.bytes.empty() && data.chunks.empty();
  if ((!size_only && !HasContents(data)) || (transfer.baseline && !HasContents(*transfer.baseline))) {
    throw Malformed("data does not have the size that it states");
  }
  if (transfer.baseline && transfer.baseline->size != data.size && !(size_only && data.size == 0)) {
    throw Malformed("data and its baseline differ in size");
  }
  const Range whole{0, data.size};
  for (const std::vector<Relocation>* relocations : {&transfer.relocations, &transfer.baseline_relocations}) {
    if (!relocations->empty() && !whole.Contains({relocations->back().offset, kPointerSize})) {
      throw Malformed("a relocation lies outside its data");
    }
  }
  if (!transfer.baseline && !transfer.baseline_relocations.empty()) throw Malformed("a relocation has no baseline");
  for (const Feed& feed : transfer.feeds) {
    if (!whole.Contains(feed.range) || feed.source_offset + feed.range.size < feed.source_offset) {
      throw Malformed("a feed lies outside its data");
    }
  }
}

void Fill(Transfer& transfer, std::string_view bytes, Budget& budget) {
  using F = field::Transfer;
  ForEachField(bytes, [&](const WireField& f) {
    if (f.tag() == F::kPurpose) transfer.purpose = ToEnum(f, Purpose::kSnapshot, "purpose");
    if (f.tag() == F::kSlot) transfer.slot = f.Number32();
    if (f.tag() == F::kState) transfer.state = ToEnum(f, Transfer::State::kWithheld, "transfer state");
    if (f.tag() == F::kObject) transfer.object = ToObject(f.Bytes());
    if (f.tag() == F::kName) transfer.name = f.Bytes();
    if (f.tag() == F::kData) transfer.data = ToData(f.Bytes());
    if (f.tag() == F::kBaseline) transfer.baseline = ToData(f.Bytes());
    if (f.tag() == F::kRelocations) AddRelocation(transfer.relocations, f.Bytes());
    if (f.tag() == F::kBaselineRelocations) AddRelocation(transfer.baseline_relocations, f.Bytes());
    if (f.tag() == F::kFeeds) budget.Add(transfer.feeds) = ToFeed(f.Bytes());
    if (f.tag() == F::kIncludedBy) budget.Add(transfer.included_by) = ToInclusion(f.Bytes());
  });
  Validate(transfer);
}

void Read(const WireField& f, LateData& data) {
  Budget budget;
  if (f.tag() == field::LateData::kCall) data.call = f.Number();
  if (f.tag() == field::LateData::kTransfer) Fill(data.transfer = {}, f.Bytes(), budget);
}

void Read(const WireField& f, CallbackBegin& callback) {
  using F = field::CallbackBegin;
  if (f.tag() == F::kCall) callback.call = f.Number();
  if (f.tag() == F::kStatus) callback.status = f.Signed();
  if (f.tag() == F::kErrorText) callback.error_text = f.Bytes();
  if (f.tag() == F::kPrivateInfo) callback.private_info = f.Bytes();
  if (f.tag() == F::kInsideCall) callback.inside_call = f.Number();
}

void Read(const WireField& f, CallbackEnd& callback) {
  if (f.tag() == field::CallbackEnd::kCall) callback.call = f.Number();
}

void Read(const WireField& f, DeviceTimes& times) {
  using F = field::DeviceTimes;
  if (f.tag() == F::kCall) times.call = f.Number();
  if (f.tag() == F::kQueued) times.queued = f.Number();
  if (f.tag() == F::kSubmitted) times.submitted = f.Number();
  if (f.tag() == F::kStarted) times.started = f.Number();
  if (f.tag() == F::kEnded) times.ended = f.Number();
}

void Read(const WireField& f, Note& note) {
  if (f.tag() == field::Note::kKind) {
    // A kind of a later version is shown as a warning, but stops nothing.
    const bool known = f.Number() <= static_cast<uint64_t>(Note::Kind::kNotReplayable);
    note.kind = known ? static_cast<Note::Kind>(f.Number()) : Note::Kind::kLimit;
  }
  if (f.tag() == field::Note::kCall) note.call = f.Number();
  if (f.tag() == field::Note::kText) note.text = f.Bytes();
}

void Read(const WireField& f, Exit& exit) {
  if (f.tag() == field::Exit::kStatus) exit.status = f.Signed();
  if (f.tag() == field::Exit::kInsideCall) exit.inside_call = f.Number();
}

void Read(const WireField& f, Checkpoint& checkpoint) {
  if (f.tag() == field::Checkpoint::kCalls) checkpoint.calls = f.Number();
  if (f.tag() == field::Checkpoint::kSkippedCalls) checkpoint.skipped_calls = f.Number();
  if (f.tag() == field::Checkpoint::kSkippedLaunches) checkpoint.skipped_launches = f.Number();
}

template <typename Body>
void ReadInto(Record& record, std::string_view bytes) {
  Body& body = record.body.emplace<Body>();
  ForEachField(bytes, [&](const WireField& f) { Read(f, body); });
}

void Fill(Outline& outline, std::string_view bytes) {
  using F = field::Record;
  outline = {};
  ForEachField(bytes, [&](const WireField& f) {
    if (f.tag() == F::kRecordsBetween) outline.records_between = f.Number();
    if (f.tag() == F::kThread) outline.thread = f.Number32();
    if (f.tag() >= F::kEntry && f.tag() <= F::kCheckpoint) {
      outline.body_field = f.tag();
      outline.body = f.Bytes();
    }
  });
  const bool is_entry = outline.body_field == F::kEntry;
  if (!is_entry && outline.body_field != F::kResult) return;
  const uint32_t time_field = is_entry ? uint32_t{field::Entry::kTime} : uint32_t{field::Result::kTime};
  ForEachField(outline.body, [&](const WireField& f) {
    if (f.tag() == time_field) outline.time = f.Number();
    if (is_entry && f.tag() == field::Entry::kCallsBetween) outline.calls_between = f.Number();
  });
}

void RequireOneForEachParameter(const TracedCall& call, size_t count, std::string_view noun) {
  if (count == call.info().parameters.size()) return;
  throw Malformed(Format("{} has {}, not {}", call.info().name, Plural(count, noun), call.info().parameters.size()));
}

}  // namespace

bool HasContents(const Data& data) {
  if (data.size <= kInlineLimit && data.chunks.empty()) return data.bytes.size() == data.size;
  return data.size != 0 && data.bytes.empty() && data.chunks.size() == (data.size - 1) / kChunkSize + 1;
}

bool TakeRecord(std::string_view& records, Outline& outline) {
  while (!records.empty()) {
    const WireField f(records);
    if (f.tag() != field::Records::kRecords) continue;
    Fill(outline, f.Bytes());
    return true;
  }
  return false;
}

void DecodeEntry(std::string_view bytes, TracedCall& call) {
  Budget budget;
  uint64_t function = 0;
  ForEachField(bytes, [&](const WireField& f) {
    if (f.tag() == field::Entry::kFunction) {
      function = f.Number();
      if (function - 1 < kFunctionCount) call.arguments.reserve(kFunctions[function - 1].parameters.size());
    }
    if (f.tag() == field::Entry::kArguments) Fill(budget.Add(call.arguments), f.Bytes(), budget);
  });
  if (function - 1 >= kFunctionCount) RefuseUnknown("function", function);
  call.function = static_cast<Function>(function);
  RequireOneForEachParameter(call, call.arguments.size(), "argument");
}

void DecodeResult(std::string_view bytes, TracedCall& call) {
  using F = field::Result;
  Budget budget;
  ForEachField(bytes, [&](const WireField& f) {
    if (f.tag() == F::kStatus) call.status = f.Signed();
    if (f.tag() == F::kResult) Fill(call.result, f.Bytes(), budget);
    if (f.tag() == F::kOutputs) Fill(budget.Add(call.outputs), f.Bytes(), budget);
    if (f.tag() == F::kTransfers) Fill(budget.Add(call.transfers), f.Bytes(), budget);
    if (f.tag() == F::kDescriptions) Fill(budget.Add(call.descriptions), f.Bytes(), budget);
  });
  if (!call.outputs.empty()) RequireOneForEachParameter(call, call.outputs.size(), "output");
  call.returned = true;
}

void DecodeBody(const Outline& outline, Record& record) {
  using F = field::Record;
  if (outline.body_field == F::kLateData) ReadInto<LateData>(record, outline.body);
  if (outline.body_field == F::kCallbackBegin) ReadInto<CallbackBegin>(record, outline.body);
  if (outline.body_field == F::kCallbackEnd) ReadInto<CallbackEnd>(record, outline.body);
  if (outline.body_field == F::kDeviceTimes) ReadInto<DeviceTimes>(record, outline.body);
  if (outline.body_field == F::kNote) ReadInto<Note>(record, outline.body);
  if (outline.body_field == F::kExit) ReadInto<Exit>(record, outline.body);
  if (outline.body_field == F::kCheckpoint) ReadInto<Checkpoint>(record, outline.body);
}

Ending DecodeEnding(std::string_view bytes, size_t processes) {
  using F = field::Unchecked;
  Ending ending;
  Budget budget;
  ForEachField(bytes, [&](const WireField& outer) {
    if (outer.tag() == field::Ending::kStatus) ending.status = outer.Signed();
    if (outer.tag() == field::Ending::kSignal) ending.signal = static_cast<int>(outer.Number32());
    if (outer.tag() != field::Ending::kUnchecked) return;
    Unchecked& unchecked = budget.Add(ending.unchecked);
    ForEachField(outer.Bytes(), [&](const WireField& f) {
      if (f.tag() == F::kProcess) unchecked.process = f.Number32();
      if (f.tag() == F::kCall) unchecked.call = f.Number();
      if (f.tag() == F::kPurpose) unchecked.purpose = ToEnum(f, Purpose::kSnapshot, "purpose");
      if (f.tag() == F::kSlot) unchecked.slot = f.Number32();
      if (f.tag() == F::kRanges) unchecked.ranges.push_back(ToRange(f.Bytes()));
    });
    if (unchecked.process >= processes) throw Malformed("the ending names a process that the trace lacks");
  });
  return ending;
}

}  // namespace cltape::trace
