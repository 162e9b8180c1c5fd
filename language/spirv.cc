#include "language/spirv.h"

#include <cstring>

#include "base/bytes/raw.h"
#include "base/text/text.h"
#include "cltape/error.h"

namespace cltape {
namespace {

constexpr size_t kWord = sizeof(uint32_t);
constexpr size_t kHeaderSize = 5 * kWord;

enum Opcode : uint8_t {
  kTypeInt = 21,
  kTypeFloat = 22,
  kSpecConstantTrue = 48,
  kSpecConstantFalse = 49,
  kSpecConstant = 50,
  kDecorate = 71,
};
constexpr uint32_t kSpecId = 1;

}  // namespace

// A module has its decorations before its types, and those before its constants.
SpirvModule::SpirvModule(std::string bytes) : bytes_(std::move(bytes)) {
  if (!IsSpirv(bytes_)) throw Error("it does not begin with SPIR-V's magic number");
  if (bytes_.size() <= kHeaderSize || bytes_.size() % kWord != 0)
    throw Error(Format("no module of SPIR-V has {}", Plural(bytes_.size(), "byte")));
  std::map<uint32_t, uint32_t> ids;
  std::map<uint32_t, Constant> types;
  for (size_t at = kHeaderSize, size = 0; at < bytes_.size(); at += size) {
    size = (WordAt(at) >> 16) * kWord;
    if (size == 0 || size > bytes_.size() - at) throw Error(Format("its instruction at byte {} is cut short", at));
    const auto operand = [&](size_t index) {
      return (index + 1) * kWord < size ? WordAt(at + (index + 1) * kWord) : 0;
    };
    const uint32_t opcode = WordAt(at) & 0xffff;
    if (opcode == kDecorate && operand(1) == kSpecId) ids[operand(0)] = operand(2);
    if (opcode == kTypeInt || opcode == kTypeFloat)
      types[operand(0)] = {0, operand(1) / 8, opcode == kTypeInt && operand(2) != 0};
    if (opcode < kSpecConstantTrue || opcode > kSpecConstant || !ids.contains(operand(1))) continue;
    Constant constant = opcode == kSpecConstant ? types[operand(0)] : Constant{0, 1, false};
    constant.at = at;
    if (opcode == kSpecConstant && (constant.size == 0 || 3 * kWord + constant.size > size))
      throw Error(Format("its constant at byte {} does not suit its type", at));
    constants_.emplace(ids[operand(1)], constant);
  }
}

uint32_t SpirvModule::WordAt(size_t at) const { return ValueIn<uint32_t>({&bytes_[at], kWord}); }

size_t SpirvModule::SizeOfConstant(uint32_t id) const {
  const auto constant = constants_.find(id);
  return constant != constants_.end() ? constant->second.size : 0;
}

void SpirvModule::Specialize(uint32_t id, std::string_view value) {
  for (auto [entry, end] = constants_.equal_range(id); entry != end; ++entry) {
    const Constant& constant = entry->second;
    if (constant.size != value.size()) continue;
    if (bytes_[constant.at] != kSpecConstant) {
      bytes_[constant.at] = static_cast<char>(value.front() != 0 ? kSpecConstantTrue : kSpecConstantFalse);
      continue;
    }
    // A narrow number fills its word.
    char* const literal = &bytes_[constant.at + 3 * kWord];
    std::memset(literal, constant.is_signed && (value.back() & 0x80) != 0 ? 0xff : 0, kWord);
    value.copy(literal, value.size());
  }
}

}  // namespace cltape
