// protozero's reader, without its trust in the wire types.
#pragma once

#include <protozero/pbf_reader.hpp>
#include <string_view>

#include "trace/format/decode.h"

namespace cltape::trace {

class WireField {
 public:
  // Takes the next field off the front of a message, which must not be empty.
  [[gnu::always_inline]] explicit WireField(std::string_view& message) {
    if (!TakeShort(message)) message.remove_prefix(TakeAny(message));
  }

  uint32_t tag() const { return tag_; }

  uint64_t Number() const {
    Expect(protozero::pbf_wire_type::varint);
    return number_;
  }
  uint32_t Number32() const { return static_cast<uint32_t>(Number()); }
  int32_t Signed() const { return protozero::decode_zigzag32(Number32()); }
  std::string_view Bytes() const {
    Expect(protozero::pbf_wire_type::length_delimited);
    return bytes_;
  }

 private:
  // Nearly every field has one byte for its key and one for its number or length.
  [[gnu::always_inline]] bool TakeShort(std::string_view& message) {
    if (message.size() < 2) return false;
    const auto key = static_cast<uint8_t>(message[0]);
    const auto value = static_cast<uint8_t>(message[1]);
    tag_ = key >> 3;
    type_ = static_cast<protozero::pbf_wire_type>(key & 7);
    const size_t length = type_ == protozero::pbf_wire_type::length_delimited ? value : 0;
    if (((key & 0x85) | (value & 0x80)) != 0 || tag_ == 0 || length > message.size() - 2) return false;
    number_ = value;
    bytes_ = {message.data() + 2, length};
    message.remove_prefix(2 + length);
    return true;
  }

  // Returns the size of the field.
  [[gnu::noinline]] size_t TakeAny(std::string_view message) {
    try {
      protozero::pbf_reader reader(message.data(), message.size());
      reader.next();
      tag_ = reader.tag();
      type_ = reader.wire_type();
      if (type_ == protozero::pbf_wire_type::varint) {
        number_ = reader.get_uint64();
      } else if (type_ == protozero::pbf_wire_type::length_delimited) {
        const protozero::data_view view = reader.get_view();
        bytes_ = {view.data(), view.size()};
      } else {
        reader.skip();
      }
      return message.size() - reader.length();
    } catch (const protozero::exception&) {
      throw Malformed("a record is not a protobuf message");
    }
  }

  void Expect(protozero::pbf_wire_type type) const {
    if (type_ != type) throw Malformed("a field has the wrong type");
  }

  uint32_t tag_ = 0;
  protozero::pbf_wire_type type_ = protozero::pbf_wire_type::unknown;
  uint64_t number_ = 0;
  std::string_view bytes_;
};

template <typename Visit>
void ForEachField(std::string_view message, Visit visit) {
  while (!message.empty()) visit(WireField(message));
}

}  // namespace cltape::trace
