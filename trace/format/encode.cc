#include "trace/format/encode.h"

#include <cstring>
#include <protozero/types.hpp>
#include <protozero/varint.hpp>
#include <utility>

#include "base/bytes/raw.h"
#include "trace/format/decode.h"
#include "trace/format/schema.h"

namespace cltape::trace {
namespace {

// Adds fields to the message that is open in a buffer.
// It stands on protozero's varints and not on its pbf_writer, which drops empty messages (a null Value is
// one), moves every other to fit its length, and checks for room at each byte.
class Fields {
 public:
  explicit Fields(WireBuffer& buffer) : buffer_(buffer) {}

  // The fields with the numbers 1, 2 and so on. As in proto3, those that are zero or empty are left out.
  template <typename... Members>
  void Put(const Members&... members) {
    uint32_t tag = 0;
    (PutField(++tag, members), ...);
  }

  template <typename T>
  void PutAllOf(const T& message) {
    ListFields(message, [&](const auto&... members) { Put(members...); });
  }

  void PutAllOf(const Ending& ending) { Put(ending.status, static_cast<uint32_t>(ending.signal), ending.unchecked); }

  void PutEncoded(std::string_view fields) {
    buffer_.SetEnd(std::ranges::copy(fields, buffer_.Room(fields.size())).out);
  }

  // The length is taken to need one byte, so that only long messages are moved. Returns it.
  template <typename Fill>
  [[gnu::always_inline]] size_t Message(uint32_t tag, Fill fill) {
    buffer_.SetEnd(Key(buffer_.Room(kHeadRoom), tag, Type::length_delimited) + 1);
    const size_t start = buffer_.size();
    fill();
    const size_t length = buffer_.size() - start;
    if (length < 0x80) [[likely]] {
      buffer_.data()[start - 1] = static_cast<char>(length);
    } else {
      Widen(buffer_, start, length);
    }
    return length;
  }

 private:
  using Type = protozero::pbf_wire_type;
  static constexpr size_t kHeadRoom = size_t{2} * protozero::max_varint_length;

  template <typename T>
  [[gnu::always_inline]] void PutField(uint32_t tag, const T& member) {
    if constexpr (std::is_signed_v<T>) {
      PutField(tag, protozero::encode_zigzag32(member));
    } else if constexpr (std::is_scalar_v<T>) {
      if (member != T{}) Present(tag, static_cast<uint64_t>(member));
    } else if constexpr (std::convertible_to<T, std::string_view>) {
      if (!member.empty()) Present(tag, member);
    } else if constexpr (std::is_same_v<T, Value>) {
      if (!member.null()) Present(tag, member);
    } else {
      const size_t start = buffer_.size();
      if (Present(tag, member) == 0) buffer_.SetEnd(buffer_.data() + start);
    }
  }

  template <typename T>
  void PutField(uint32_t tag, const std::optional<T>& member) {
    if (member) Present(tag, *member);
  }

  template <typename T>
  [[gnu::always_inline]] void PutField(uint32_t tag, const std::vector<T>& items) {
    for (const T& item : items) Present(tag, item);
  }

  void PutField(uint32_t tag, const std::vector<Digest>& chunks) { PutField(tag, ElementBytes(chunks)); }

  void PutField(uint32_t tag, const std::map<cl_uint, std::string>& answers) {
    for (const auto& answer : answers) Message(tag, [&] { Put(answer.first, answer.second); });
  }

  // Each writes a field whatever its value. Those that have a length return it.
  [[gnu::always_inline]] void Present(uint32_t tag, uint64_t number) {
    buffer_.SetEnd(Varint(Key(buffer_.Room(kHeadRoom), tag, Type::varint), number));
  }

  [[gnu::always_inline]] size_t Present(uint32_t tag, std::string_view bytes) {
    char* start = Varint(Key(buffer_.Room(kHeadRoom + bytes.size()), tag, Type::length_delimited), bytes.size());
    buffer_.SetEnd(std::ranges::copy(bytes, start).out);
    return bytes.size();
  }

  template <typename T>
    requires(!std::convertible_to<T, std::string_view>)
  size_t Present(uint32_t tag, const T& message) {
    return Message(tag, [&] { PutAllOf(message); });
  }

  // Most values are a few bytes with no length inside, and are put together without a look at the buffer.
  [[gnu::always_inline]] void Present(uint32_t tag, const Value& value) {
    using enum Value::Type;
    if (value.type == kAddress || value.type > kPointer) return PresentLong(tag, value);
    char* start = Key(buffer_.Room(2 * kHeadRoom), tag, Type::length_delimited) + 1;
    char* end = start;
    if (value.type == kObject) {
      end += 2;
      if (value.object) end = Varint(Key(end, 1, Type::varint), static_cast<uint64_t>(value.object.kind));
      if (value.object.number != 0) end = Varint(Key(end, 2, Type::varint), value.object.number);
      *Key(start, static_cast<uint32_t>(kObject), Type::length_delimited) = static_cast<char>(end - start - 2);
    } else if (value.type != kNull) {
      end = Varint(Key(end, static_cast<uint32_t>(value.type), Type::varint), value.type == kNumber ? value.number : 1);
    }
    start[-1] = static_cast<char>(end - start);
    buffer_.SetEnd(end);
  }

  void PresentLong(uint32_t tag, const Value& value) {
    using enum Value::Type;
    Message(tag, [&] {
      const auto inner = static_cast<uint32_t>(value.type);
      if (value.type == kAddress) Message(inner, [&] { Put(value.object, value.number); });
      if (value.type == kBytes) Present(inner, value.bytes);
      if (value.type == kList) Message(inner, [&] { Put(value.items); });
    });
  }

  // An answer is written even if it is null.
  void PutAllOf(const Description::Fact& fact) { Put(fact.query, std::optional(fact.answer)); }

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

template <typename Message>
std::string Payload(const Message& message) {
  WireBuffer buffer;
  Fields(buffer).PutAllOf(message);
  return std::string(buffer.view());
}

}  // namespace

template <typename Fill>
std::string_view StreamEncoder::EncodeRecord(uint64_t records_between, uint32_t body_field, Fill fill) {
  buffer_.SetEnd(buffer_.data());
  Fields out(buffer_);
  out.Message(kRecordsField, [&] {
    out.Put(records_between, std::exchange(new_thread_, 0));
    out.Message(body_field, [&] { fill(out); });
  });
  return buffer_.view();
}

std::optional<uint64_t> StreamEncoder::SinceLastTime(std::optional<uint64_t> time) {
  return time ? std::optional(*time - std::exchange(time_, *time)) : std::nullopt;
}

std::string_view StreamEncoder::EncodeEntry(uint64_t records_between, uint64_t calls_between, const TracedCall& call) {
  return EncodeRecord(records_between, kEntryField, [&](Fields out) {
    const bool by_name = call.info().fetched;
    out.Put(by_name ? 0 : static_cast<uint32_t>(call.function), call.arguments, calls_between,
            SinceLastTime(call.entry_time), by_name ? call.info().name : std::string_view(), call.place);
  });
}

std::string_view StreamEncoder::EncodeResult(uint64_t records_between, const TracedCall& call) {
  return EncodeRecord(records_between, kResultField, [&](Fields out) {
    out.Put(call.status, call.result, call.outputs, call.transfers, call.descriptions, SinceLastTime(call.result_time));
  });
}

std::string_view StreamEncoder::Encode(uint64_t tick, EntryOf entry) {
  return EncodeEntry(SinceLastTick(tick), entry.call.number - std::exchange(call_, entry.call.number) - 1, entry.call);
}

std::string_view StreamEncoder::Encode(uint64_t tick, ResultOf result) {
  return EncodeResult(SinceLastTick(tick), result.call);
}

std::string_view StreamEncoder::EncodeAhead(EntryOf entry) { return EncodeEntry(0, 0, entry.call); }
std::string_view StreamEncoder::EncodeAhead(ResultOf result) { return EncodeResult(0, result.call); }

std::string_view StreamEncoder::Encode(uint64_t tick, const Record::Body& body) {
  const auto encode = [&]<typename Body>(const Body& one) -> std::string_view {
    if constexpr (std::is_same_v<Body, TracedCall>) {
      throw std::logic_error("a call is written in two halves");
    } else {
      return EncodeRecord(SinceLastTick(tick), kResultField + body.index(), [&](Fields out) { out.PutAllOf(one); });
    }
  };
  return std::visit(encode, body);
}

std::string ChunkHead(size_t size) {
  std::array<char, 1 + protozero::max_varint_length> head = {
      kChunksField << 3 | static_cast<uint32_t>(protozero::pbf_wire_type::length_delimited)};
  return {head.data(), 1 + static_cast<size_t>(protozero::add_varint_to_buffer(&head[1], size))};
}

std::string Postponed(std::string_view records, uint64_t records_between, uint64_t calls_between) {
  Outline first;
  if (!TakeRecord(records, first) || first.body_field != kEntryField) throw Malformed("a backlog begins with no call");
  WireBuffer buffer;
  Fields out(buffer);
  out.Message(kRecordsField, [&] {
    out.Put(records_between);
    out.Message(kEntryField, [&] {
      out.PutEncoded(first.body);
      out.Put(0U, 0U, calls_between);
    });
  });
  out.PutEncoded(records);
  return std::string(buffer.view());
}

std::string Encode(TraceHeader header) {
  header.writer = CLTAPE_WRITER;
  return Payload(header);
}

std::string Encode(const ProcessInfo& process) { return Payload(process); }
std::string Encode(const DeviceInfo& device) { return Payload(device); }
std::string Encode(const Ending& ending) { return Payload(ending); }

}  // namespace cltape::trace
