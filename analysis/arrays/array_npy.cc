#include "analysis/arrays/array_npy.h"

#include <bit>

#include "base/text/text.h"

namespace cltape {
namespace {

std::string NpyDescriptor(ElementType type) {
  using enum ElementType::Kind;
  const bool is_signed = type.kind == kSigned || type.kind == kSignedNormalized;
  const char order = type.size == 1 ? '|' : std::endian::native == std::endian::little ? '<' : '>';
  return Format("{}{}{}", order, type.kind == kFloat ? 'f' : is_signed ? 'i' : 'u', type.size);
}

std::string NpyHeader(const TracedArray& array) {
  constexpr size_t kAlignment = 64;
  ArrayShape shape = array.shape();
  if (array.type().width > 1) shape.push_back(array.type().width);
  std::string axes;
  for (const uint64_t axis : shape) axes += Format("{}, ", axis);
  std::string text =
      Format("{{'descr': '{}', 'fortran_order': False, 'shape': ({})}}", NpyDescriptor(array.type().scalar), axes);
  const size_t before = kNpyOpening.size() + 4;  // The version and the length.
  text.append(kAlignment - 1 - (before + text.size()) % kAlignment, ' ').push_back('\n');
  const std::string version_and_length = {1, 0, static_cast<char>(text.size() & 0xff),
                                          static_cast<char>(text.size() >> 8)};
  return std::string(kNpyOpening) + version_and_length + text;
}

}  // namespace

void WriteNpy(const TracedArray& array, std::ostream& out) {
  out << NpyHeader(array);
  const uint64_t unpadded = uint64_t{array.type().width} * array.type().scalar.size;
  if (unpadded == array.stride()) return array.contents().Write(out);
  array.ForEachBlock([&](uint64_t, std::string_view bytes) {
    for (; !bytes.empty(); bytes.remove_prefix(array.stride())) out << bytes.substr(0, unpadded);
  });
}

}  // namespace cltape
