#include <cstring>
#include <ostream>

#include "base/bytes/raw.h"
#include "base/text/text.h"
#include "cltape/error.h"
#include "cltape/format.h"
#include "cltape/stub_backend.h"

namespace cltape {
namespace {

// The bytes that the program passed. Pointers to SVM split a kernel argument into a list.
std::string RawBytes(const Value& value, bool splits) {
  if (value.type == Value::Type::kBytes) return value.bytes;
  if (value.type == Value::Type::kNumber) return std::string(BytesOf(value.number));
  if (value.type != Value::Type::kList) return std::string(BytesOf(value.pointer));
  std::string bytes;
  for (const Value& item : value.items) bytes += splits ? RawBytes(item, false) : "";
  return bytes;
}

}  // namespace

void StubCall::CopyArgument(Param param, void* to, size_t size, bool integral) const {
  const int position = info().Position(param);
  if (position < 0) throw Error(Format("{} has no such parameter", info().name));
  const Value& value = (*this)[param];
  const ParameterInfo& parameter = info().parameters[position];
  std::string bytes = RawBytes(value, parameter.role != Role::kImageFormat && parameter.role != Role::kImageDesc);
  const bool is_number = value.type == Value::Type::kNumber;
  if (is_number && size < bytes.size()) bytes.resize(size);
  if (bytes.size() != size || (is_number && !integral)) {
    throw Error(Format("{} of {} is {}, which cannot be read as this type of {}", parameter.name, info().name,
                       FormatArgument(*this, position), ByteSize(size)));
  }
  std::memcpy(to, bytes.data(), size);
}

std::ostream& operator<<(std::ostream& out, const StubCall& call) { return out << call.text; }

}  // namespace cltape
