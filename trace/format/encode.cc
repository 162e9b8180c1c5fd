#include "trace/format/encode.h"

#include <cstring>
#include <protozero/types.hpp>
#include <protozero/varint.hpp>
#include <utility>

#include "trace/format/fields.h"

namespace cltape::trace {
namespace {

// Adds fields to the message that is open in a buffer. As in proto3, zeros and empty strings are left out.
// It stands on protozero's varints and not on its pbf_writer, which drops empty messages (a null Value is
// one), moves every other to fit its length, and checks for room at each byte.
class Fields {
 public:
  explicit Fields(WireBuffer& buffer) : buffer_(buffer) {}

  [[gnu::always_inline]] void Present(uint32_t tag, uint64_t number) {
    buffer_.SetEnd(Varint(Key(buffer_.Room(kHeadRoom), tag, Type::varint), number));
  }
  [[gnu::always_inline]] void Present(uint32_t tag, std::string_view bytes) {
    char* start = Varint(Key(buffer_.Room(kHeadRoom + bytes.size()), tag, Type::length_delimited), bytes.size());
    buffer_.SetEnd(std::ranges::copy(bytes, start).out);
  }

  template <typename T>
  [[gnu::always_inline]] void Number(uint32_t tag, T number) {
    if (number != T{}) Present(tag, static_cast<uint64_t>(number));
  }
  void Signed(uint32_t tag, int32_t number) { Number(tag, protozero::encode_zigzag32(number)); }
  void Bytes(uint32_t tag, std::string_view bytes) {
    if (!bytes.empty()) Present(tag, bytes);
  }

  // The length is taken to need one byte, so that only long messages are moved.
  template <typename Fill>
  [[gnu::always_inline]] void Message(uint32_t tag, Fill fill) {
    buffer_.SetEnd(Key(buffer_.Room(kHeadRoom), tag, Type::length_delimited) + 1);
    const size_t start = buffer_.size();
    fill();
    const size_t length = buffer_.size() - start;
    if (length < 0x80) [[likely]] {
      buffer_.data()[start - 1] = static_cast<char>(length);
    } else {
      Widen(buffer_, start, length);
    }
  }

 private:
  using Type = protozero::pbf_wire_type;
  static constexpr size_t kHeadRoom = size_t{2} * protozero::max_varint_length;

  static char* Varint(char* place, uint64_t number) { return place + protozero::add_varint_to_buffer(place, number); }
  static char* Key(char* place, uint32_t tag, Type type) {
    return Varint(place, tag << 3 | static_cast<uint32_t>(type));
  }

  [[gnu::noinline]] static void Widen(WireBuffer& buffer, size_t start, size_t length) {
    const auto extra = static_cast<size_t>(protozero::length_of_varint(length) - 1);
    buffer.SetEnd(buffer.Room(extra) + extra);
    std::memmove(buffer.data() + start + extra, buffer.data() + start, length);
    Varint(buffer.data() + start - 1, length);
  }

  WireBuffer& buffer_;
};

void Put(Fields out, uint32_t tag, ObjectName name) {
  out.Message(tag, [&] {
    out.Number(field::Object::kKind, name.kind);
    out.Number(field::Object::kNumber, name.number);
  });
}

void Put(Fields out, uint32_t tag, const Value& value) {
  using F = field::Value;
  out.Message(tag, [&] {
    switch (value.type) {
      case Value::Type::kNull:
        return;
      case Value::Type::kNumber:
        return out.Present(F::kNumber, value.number);
      case Value::Type::kObject:
        return Put(out, F::kObject, value.object);
      case Value::Type::kAddress:
        return out.Message(F::kAddress, [&] {
          Put(out, field::Address::kObject, value.object);
          out.Number(field::Address::kOffset, value.number);
        });
      case Value::Type::kPointer:
        return out.Number(F::kPointer, true);
      case Value::Type::kBytes:
        return out.Present(F::kBytes, value.bytes);
      case Value::Type::kList:
        return out.Message(F::kList, [&] {
          for (const Value& item : value.items) Put(out, field::List::kItems, item);
        });
    }
  });
}

void Put(Fields out, uint32_t tag, const Description& description) {
  out.Message(tag, [&] {
    Put(out, field::Description::kObject, description.object);
    for (const Description::Fact& fact : description.facts) {
      out.Message(field::Description::kFacts, [&] {
        out.Number(field::Fact::kQuery, fact.query);
        Put(out, field::Fact::kAnswer, fact.answer);
      });
    }
  });
}

void Put(Fields out, uint32_t tag, Range range) {
  out.Message(tag, [&] {
    out.Number(field::Range::kOffset, range.offset);
    out.Number(field::Range::kSize, range.size);
  });
}

void Put(Fields out, uint32_t tag, const Data& data) {
  out.Message(tag, [&] {
    out.Number(field::Data::kSize, data.size);
    out.Bytes(field::Data::kBytes, data.bytes);
    out.Bytes(field::Data::kChunks,
              {reinterpret_cast<const char*>(data.chunks.data()), data.chunks.size() * sizeof(Digest)});
  });
}

void Put(Fields out, uint32_t tag, const Relocation& relocation) {
  out.Message(tag, [&] {
    out.Number(field::Relocation::kOffset, relocation.offset);
    Put(out, field::Relocation::kTarget, relocation.target);
  });
}

void Put(Fields out, uint32_t tag, const Transfer& transfer) {
  using F = field::Transfer;
  out.Message(tag, [&] {
    out.Number(F::kPurpose, transfer.purpose);
    out.Number(F::kSlot, transfer.slot);
    out.Number(F::kState, transfer.state);
    if (transfer.object) Put(out, F::kObject, transfer.object);
    out.Bytes(F::kName, transfer.name);
    if (transfer.data.size != 0) Put(out, F::kData, transfer.data);
    if (transfer.baseline) Put(out, F::kBaseline, *transfer.baseline);
    for (const Relocation& relocation : transfer.relocations) Put(out, F::kRelocations, relocation);
    for (const Feed& feed : transfer.feeds) {
      out.Message(F::kFeeds, [&] {
        Put(out, field::Feed::kRange, feed.range);
        out.Number(field::Feed::kCall, feed.call);
        out.Number(field::Feed::kSlot, feed.slot);
        out.Number(field::Feed::kSourceOffset, feed.source_offset);
      });
    }
    for (const Relocation& relocation : transfer.baseline_relocations) Put(out, F::kBaselineRelocations, relocation);
    for (const Inclusion& inclusion : transfer.included_by) {
      out.Message(F::kIncludedBy, [&] {
        out.Number(field::Inclusion::kFile, inclusion.file);
        out.Bytes(field::Inclusion::kName, inclusion.name);
        out.Number(field::Inclusion::kAngled, inclusion.angled);
      });
    }
  });
}

using Latest = StreamEncoder::Latest;

void PutTime(Fields out, uint32_t tag, const std::optional<uint64_t>& time, Latest& latest) {
  if (time) out.Present(tag, *time - std::exchange(latest.time, *time));
}

void PutBody(Fields out, EntryOf entry, Latest& latest) {
  using F = field::Entry;
  const TracedCall& call = entry.call;
  out.Message(field::Record::kEntry, [&] {
    out.Number(F::kFunction, call.function);
    for (const Value& argument : call.arguments) Put(out, F::kArguments, argument);
    out.Number(F::kCallsBetween, call.number - std::exchange(latest.call, call.number) - 1);
    PutTime(out, F::kTime, call.entry_time, latest);
  });
}

void PutBody(Fields out, ResultOf result, Latest& latest) {
  using F = field::Result;
  const TracedCall& call = result.call;
  out.Message(field::Record::kResult, [&] {
    out.Signed(F::kStatus, call.status);
    if (!call.result.null()) Put(out, F::kResult, call.result);
    for (const Value& output : call.outputs) Put(out, F::kOutputs, output);
    for (const Transfer& transfer : call.transfers) Put(out, F::kTransfers, transfer);
    for (const Description& description : call.descriptions) Put(out, F::kDescriptions, description);
    PutTime(out, F::kTime, call.result_time, latest);
  });
}

void PutBody(Fields out, const LateData& data, Latest&) {
  out.Message(field::Record::kLateData, [&] {
    out.Number(field::LateData::kCall, data.call);
    Put(out, field::LateData::kTransfer, data.transfer);
  });
}

void PutBody(Fields out, const CallbackBegin& callback, Latest&) {
  using F = field::CallbackBegin;
  out.Message(field::Record::kCallbackBegin, [&] {
    out.Number(F::kCall, callback.call);
    out.Signed(F::kStatus, callback.status);
    out.Bytes(F::kErrorText, callback.error_text);
    out.Bytes(F::kPrivateInfo, callback.private_info);
    out.Number(F::kInsideCall, callback.inside_call);
  });
}

void PutBody(Fields out, const CallbackEnd& callback, Latest&) {
  out.Message(field::Record::kCallbackEnd, [&] { out.Number(field::CallbackEnd::kCall, callback.call); });
}

void PutBody(Fields out, const DeviceTimes& times, Latest&) {
  using F = field::DeviceTimes;
  out.Message(field::Record::kDeviceTimes, [&] {
    out.Number(F::kCall, times.call);
    out.Number(F::kQueued, times.queued);
    out.Number(F::kSubmitted, times.submitted);
    out.Number(F::kStarted, times.started);
    out.Number(F::kEnded, times.ended);
  });
}

void PutBody(Fields out, const Note& note, Latest&) {
  out.Message(field::Record::kNote, [&] {
    out.Number(field::Note::kKind, note.kind);
    out.Number(field::Note::kCall, note.call);
    out.Bytes(field::Note::kText, note.text);
  });
}

void PutBody(Fields out, const Exit& exit, Latest&) {
  out.Message(field::Record::kExit, [&] {
    out.Signed(field::Exit::kStatus, exit.status);
    out.Number(field::Exit::kInsideCall, exit.inside_call);
  });
}

void PutBody(Fields out, const Checkpoint& checkpoint, Latest&) {
  using F = field::Checkpoint;
  out.Message(field::Record::kCheckpoint, [&] {
    out.Number(F::kCalls, checkpoint.calls);
    out.Number(F::kSkippedCalls, checkpoint.skipped_calls);
    out.Number(F::kSkippedLaunches, checkpoint.skipped_launches);
  });
}

template <typename Fill>
std::string Payload(Fill fill) {
  WireBuffer buffer;
  fill(Fields(buffer));
  return std::string(buffer.view());
}

}  // namespace

template <typename Body>
std::string_view StreamEncoder::Encode(uint64_t tick, const Body& body) {
  buffer_.SetEnd(buffer_.data());
  Fields out(buffer_);
  out.Message(field::Records::kRecords, [&] {
    out.Number(field::Record::kRecordsBetween, tick - std::exchange(latest_.tick, tick) - 1);
    out.Number(field::Record::kThread, std::exchange(new_thread_, 0));
    PutBody(out, body, latest_);
  });
  return buffer_.view();
}

template std::string_view StreamEncoder::Encode(uint64_t, const EntryOf&);
template std::string_view StreamEncoder::Encode(uint64_t, const ResultOf&);
template std::string_view StreamEncoder::Encode(uint64_t, const LateData&);
template std::string_view StreamEncoder::Encode(uint64_t, const CallbackBegin&);
template std::string_view StreamEncoder::Encode(uint64_t, const CallbackEnd&);
template std::string_view StreamEncoder::Encode(uint64_t, const DeviceTimes&);
template std::string_view StreamEncoder::Encode(uint64_t, const Note&);
template std::string_view StreamEncoder::Encode(uint64_t, const Exit&);
template std::string_view StreamEncoder::Encode(uint64_t, const Checkpoint&);

std::string Encode(const TraceHeader& header) {
  using F = field::Header;
  return Payload([&](Fields out) {
    out.Bytes(F::kWriter, CLTAPE_WRITER);
    out.Bytes(F::kProgram, header.program);
    out.Number(F::kFromSource, header.from_source);
    out.Number(F::kPassthrough, header.passthrough);
    out.Number(F::kTiming, header.timing);
    out.Number(F::kNoData, header.no_data);
    out.Number(F::kUnevaluatedIncludes, header.unevaluated_includes);
  });
}

std::string Encode(const ProcessInfo& process) {
  return Payload([&](Fields out) {
    out.Bytes(field::Process::kProgram, process.program);
    out.Number(field::Process::kPid, process.pid);
    out.Number(field::Process::kParentPid, process.parent_pid);
  });
}

std::string Encode(const DeviceInfo& device) {
  return Payload([&](Fields out) {
    out.Bytes(field::Device::kName, device.name);
    out.Bytes(field::Device::kPlatform, device.platform);
    out.Bytes(field::Device::kDriverVersion, device.driver_version);
    for (const auto& answer : device.answers) {
      out.Message(field::Device::kAnswers, [&] {
        out.Number(field::Answer::kQuery, answer.first);
        out.Bytes(field::Answer::kValue, answer.second);
      });
    }
  });
}

std::string Encode(const Ending& ending) {
  using F = field::Unchecked;
  return Payload([&](Fields out) {
    out.Signed(field::Ending::kStatus, ending.status);
    out.Number(field::Ending::kSignal, static_cast<uint32_t>(ending.signal));
    for (const Unchecked& unchecked : ending.unchecked) {
      out.Message(field::Ending::kUnchecked, [&] {
        out.Number(F::kProcess, unchecked.process);
        out.Number(F::kCall, unchecked.call);
        out.Number(F::kPurpose, unchecked.purpose);
        out.Number(F::kSlot, unchecked.slot);
        for (const Range range : unchecked.ranges) Put(out, F::kRanges, range);
      });
    }
  });
}

}  // namespace cltape::trace
