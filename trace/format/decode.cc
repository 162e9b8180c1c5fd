#include "trace/format/decode.h"

#include "base/bytes/raw.h"
#include "base/text/text.h"
#include "trace/format/schema.h"
#include "trace/format/wire_field.h"

namespace cltape::trace {
namespace {

constexpr uint64_t kPointerSize = 8;

// To skip what a later version means by it would be to give a wrong answer.
[[noreturn]] void RefuseUnknown(std::string_view what, uint64_t number) {
  throw Malformed(Format("{} {} is unknown to this cltape; a newer one may read it", what, number));
}

template <typename Enum>
Enum ToEnum(const WireField& f, Enum last, std::string_view what) {
  if (f.Number() > static_cast<uint64_t>(last)) RefuseUnknown(what, f.Number());
  return static_cast<Enum>(f.Number());
}

// Whether the bytes or the chunks are as many as the size says.
bool HasContents(const Data& data) {
  if (data.size <= kInlineLimit && data.chunks.empty()) return data.bytes.size() == data.size;
  return data.size != 0 && data.bytes.empty() && data.chunks.size() == (data.size - 1) / kChunkSize + 1;
}

void Validate(Range range) {
  if (range.end() < range.offset) throw Malformed("a range ends beyond 2^64");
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
    if (std::ranges::adjacent_find(*relocations, std::greater_equal(), &Relocation::offset) != relocations->end()) {
      throw Malformed("relocations are out of order");
    }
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

// Reads one message, and those inside it.
class MessageReader {
 public:
  // The members take the fields with the numbers 1, 2 and so on. Other fields are skipped.
  template <typename... Members>
  void Take(const WireField& f, Members&... members) {
    uint32_t tag = 0;
    ((f.tag() == ++tag ? Read(f, members) : void()), ...);
  }

  template <typename... Members>
  void TakeAll(std::string_view bytes, Members&... members) {
    ForEachField(bytes, [&](const WireField& f) { Take(f, members...); });
  }

  template <typename Message>
  Message Decode(std::string_view bytes) {
    Message message;
    ListFields(message, [&](auto&... members) { TakeAll(bytes, members...); });
    if constexpr (requires { Validate(message); }) Validate(message);
    return message;
  }

 private:
  template <typename T>
  void Read(const WireField& f, T& member) {
    if constexpr (std::is_signed_v<T>) {
      member = f.Signed();
    } else if constexpr (std::is_unsigned_v<T>) {
      member = static_cast<T>(f.Number());
    } else {
      member = Decode<T>(f.Bytes());
    }
  }

  template <typename T>
  void Read(const WireField& f, std::optional<T>& member) {
    Read(f, member.emplace());
  }

  // Two bytes on the wire can become a hundred in memory. Relocations and ranges are small, and may be very many.
  template <typename T>
  void Read(const WireField& f, std::vector<T>& items) {
    if (sizeof(T) > sizeof(Relocation) && ++elements_ > kMaxElements) {
      throw Malformed(Format("a record has more than {} elements", kMaxElements));
    }
    Read(f, items.emplace_back());
  }

  static void Read(const WireField& f, std::string& bytes) { bytes = f.Bytes(); }
  static void Read(const WireField& f, ObjectKind& kind) {
    kind = ToEnum(f, ObjectKind{kObjectKindCount - 1}, "object kind");
  }
  static void Read(const WireField& f, Purpose& purpose) { purpose = ToEnum(f, kLastPurpose, "purpose"); }
  static void Read(const WireField& f, Transfer::State& state) {
    state = ToEnum(f, Transfer::State::kWithheld, "transfer state");
  }

  // A kind of a later version is shown as a warning, but stops nothing.
  static void Read(const WireField& f, Note::Kind& kind) {
    const bool known = f.Number() <= static_cast<uint64_t>(Note::Kind::kNotReplayable);
    kind = known ? static_cast<Note::Kind>(f.Number()) : Note::Kind::kLimit;
  }

  static void Read(const WireField& f, std::vector<Digest>& chunks) {
    if (f.Bytes().size() % sizeof(Digest) != 0) throw Malformed("a list of chunks ends inside a hash");
    chunks = ElementsIn<Digest>(f.Bytes());
  }

  void Read(const WireField& f, std::map<cl_uint, std::string>& answers) {
    cl_uint query = 0;
    std::string answer;
    TakeAll(f.Bytes(), query, answer);
    if (answers.size() == kMaxElements) throw Malformed("a device has too many answers");
    answers[query] = std::move(answer);
  }

  void Read(const WireField& outer, Value& value) {
    using enum Value::Type;
    if (++depth_ > kMaxValueDepth) throw Malformed(Format("lists are nested more than {} deep", kMaxValueDepth));
    ForEachField(outer.Bytes(), [&](const WireField& f) {
      if (f.tag() > static_cast<uint32_t>(kList)) return;
      if (!value.null()) value = {};  // The last member of a oneof holds.
      value.type = static_cast<Value::Type>(f.tag());
      if (value.type == kNumber) Read(f, value.number);
      if (value.type == kObject) TakeAll(f.Bytes(), value.object.kind, value.object.number);
      if (value.type == kAddress) TakeAll(f.Bytes(), value.object, value.number);
      if (value.type == kBytes) Read(f, value.bytes);
      if (value.type == kList) TakeAll(f.Bytes(), value.items);
    });
    --depth_;
  }

  size_t elements_ = 0;
  int depth_ = 0;
};

void FillOutline(Outline& outline, std::string_view bytes) {
  outline = {};
  ForEachField(bytes, [&](const WireField& f) {
    if (f.tag() == kRecordsBetweenField) outline.records_between = f.Number();
    if (f.tag() == kThreadField) outline.thread = f.Number32();
    if (f.tag() >= kEntryField && f.tag() <= kLastBodyField) {
      outline.body_field = f.tag();
      outline.body = f.Bytes();
    }
  });
  const bool is_entry = outline.body_field == kEntryField;
  if (!is_entry && outline.body_field != kResultField) return;
  ForEachField(outline.body, [&](const WireField& f) {
    if (f.tag() == (is_entry ? uint32_t{kEntryTimeField} : uint32_t{kResultTimeField})) outline.time = f.Number();
    if (is_entry && f.tag() == kCallsBetweenField) outline.calls_between = f.Number();
  });
}

void RequireOneForEachParameter(const TracedCall& call, size_t count, std::string_view noun) {
  if (count == call.info().parameters.size()) return;
  throw Malformed(Format("{} has {}, not {}", call.info().name, Plural(count, noun), call.info().parameters.size()));
}

}  // namespace

TraceHeader DecodeHeader(std::string_view bytes) { return MessageReader().Decode<TraceHeader>(bytes); }
ProcessInfo DecodeProcess(std::string_view bytes) { return MessageReader().Decode<ProcessInfo>(bytes); }
DeviceInfo DecodeDevice(std::string_view bytes) { return MessageReader().Decode<DeviceInfo>(bytes); }

std::vector<std::string> DecodeChunks(std::string_view bytes) {
  std::vector<std::string> chunks;
  MessageReader().TakeAll(bytes, chunks);
  if (std::ranges::any_of(chunks, [](const std::string& chunk) { return chunk.size() > kChunkSize; }))
    throw Malformed("a chunk is too large");
  return chunks;
}

bool TakeRecord(std::string_view& records, Outline& outline) {
  while (!records.empty()) {
    const WireField f(records);
    if (f.tag() != kRecordsField) continue;
    FillOutline(outline, f.Bytes());
    return true;
  }
  return false;
}

void DecodeEntry(std::string_view bytes, TracedCall& call) {
  MessageReader reader;
  uint64_t function = 0;
  std::string_view name;
  ForEachField(bytes, [&](const WireField& f) {
    reader.Take(f, function, call.arguments);
    if (f.tag() == kFunctionNameField) name = f.Bytes();
    if (f.tag() == kPlaceField) call.place = f.Bytes();
    if (f.tag() == kFunctionField && function - 1 < kFunctionCount) {
      call.arguments.reserve(kFunctions[function - 1].parameters.size());
    }
  });
  if (function != 0 || name.empty()) {
    if (function - 1 >= kFunctionCount || kFunctions[function - 1].fetched) RefuseUnknown("function", function);
    call.function = static_cast<Function>(function);
  } else if (const FunctionInfo* known = FindFunction(name)) {
    call.function = known->id;
  } else {
    call.function = Function::kUnknownFunction;
    call.arguments = {Value::Bytes(std::string(name)), Value::List(std::move(call.arguments))};
  }
  RequireOneForEachParameter(call, call.arguments.size(), "argument");
}

void DecodeResult(std::string_view bytes, TracedCall& call) {
  MessageReader reader;
  ForEachField(bytes, [&](const WireField& f) {
    if (f.tag() == kOutputsField) call.outputs.reserve(call.arguments.size());
    reader.Take(f, call.status, call.result, call.outputs, call.transfers, call.descriptions);
  });
  if (call.function == Function::kUnknownFunction) call.outputs.clear();
  if (!call.outputs.empty()) RequireOneForEachParameter(call, call.outputs.size(), "output");
  call.returned = true;
}

void DecodeBody(const Outline& outline, Record& record) {
  [&]<typename... Bodies>(std::variant<TracedCall, Bodies...>& body) {
    uint32_t field = kResultField;
    ((outline.body_field == ++field ? void(body = MessageReader().Decode<Bodies>(outline.body)) : void()), ...);
  }(record.body);
}

Ending DecodeEnding(std::string_view bytes, size_t processes) {
  Ending ending;
  uint32_t signal = 0;
  MessageReader().TakeAll(bytes, ending.status, signal, ending.unchecked);
  ending.signal = static_cast<int>(signal);
  for (const Unchecked& unchecked : ending.unchecked) {
    if (unchecked.process >= processes) throw Malformed("the ending names a process that the trace lacks");
  }
  return ending;
}

}  // namespace cltape::trace
