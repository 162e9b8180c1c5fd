#include "trace/format/encode.h"

#include <cstring>
#include <protozero/types.hpp>
#include <protozero/varint.hpp>
#include <utility>

#include "base/bytes/raw.h"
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
  void PutField(uint32_t tag, const std::vector<T>& items) {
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

  // An answer is written even if it is null.
  void PutAllOf(const Description::Fact& fact) { Put(fact.query, std::optional(fact.answer)); }

  void PutAllOf(const Value& value) {
    using enum Value::Type;
    const auto tag = static_cast<uint32_t>(value.type);
    if (value.type == kNumber) Present(tag, value.number);
    if (value.type == kObject) Present(tag, value.object);
    if (value.type == kAddress) Message(tag, [&] { Put(value.object, value.number); });
    if (value.type == kPointer) PutField(tag, true);
    if (value.type == kBytes) Present(tag, value.bytes);
    if (value.type == kList) Message(tag, [&] { Put(value.items); });
  }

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
std::string_view StreamEncoder::EncodeRecord(uint64_t tick, uint32_t body_field, Fill fill) {
  buffer_.SetEnd(buffer_.data());
  Fields out(buffer_);
  out.Message(kRecordsField, [&] {
    out.Put(tick - std::exchange(tick_, tick) - 1, std::exchange(new_thread_, 0));
    out.Message(body_field, [&] { fill(out); });
  });
  return buffer_.view();
}

std::optional<uint64_t> StreamEncoder::SinceLastTime(std::optional<uint64_t> time) {
  return time ? std::optional(*time - std::exchange(time_, *time)) : std::nullopt;
}

std::string_view StreamEncoder::Encode(uint64_t tick, EntryOf entry) {
  const TracedCall& call = entry.call;
  const uint64_t calls_between = call.number - std::exchange(call_, call.number) - 1;
  return EncodeRecord(tick, kEntryField, [&](Fields out) {
    const bool by_name = call.info().fetched;
    out.Put(by_name ? 0 : static_cast<uint32_t>(call.function), call.arguments, calls_between,
            SinceLastTime(call.entry_time), std::string(by_name ? call.info().name : ""), call.place);
  });
}

std::string_view StreamEncoder::Encode(uint64_t tick, ResultOf result) {
  const TracedCall& call = result.call;
  return EncodeRecord(tick, kResultField, [&](Fields out) {
    out.Put(call.status, call.result, call.outputs, call.transfers, call.descriptions, SinceLastTime(call.result_time));
  });
}

std::string_view StreamEncoder::Encode(uint64_t tick, const Record::Body& body) {
  const auto encode = [&]<typename Body>(const Body& one) -> std::string_view {
    if constexpr (std::is_same_v<Body, TracedCall>) {
      throw std::logic_error("a call is written in two halves");
    } else {
      return EncodeRecord(tick, kResultField + body.index(), [&](Fields out) { out.PutAllOf(one); });
    }
  };
  return std::visit(encode, body);
}

std::string Encode(TraceHeader header) {
  header.writer = CLTAPE_WRITER;
  return Payload(header);
}

std::string Encode(const ProcessInfo& process) { return Payload(process); }
std::string Encode(const DeviceInfo& device) { return Payload(device); }
std::string Encode(const Ending& ending) { return Payload(ending); }

}  // namespace cltape::trace
