#include "language/spirv.h"

#include <array>
#include <cstring>

#include "base/bytes/raw.h"
#include "base/text/text.h"
#include "cltape/error.h"

namespace cltape {
namespace {

constexpr size_t kWord = sizeof(uint32_t);
constexpr size_t kHeaderSize = 5 * kWord;

enum Opcode : uint8_t {
  kCapability = 17,
  kTypeInt = 21,
  kTypeFloat = 22,
  kConstant = 43,
  kConstantNull = 46,
  kSpecConstantTrue = 48,
  kSpecConstantFalse = 49,
  kSpecConstant = 50,
  kDecorate = 71,
};
constexpr uint32_t kSpecId = 1;

}  // namespace

// A module has its decorations before its types, and those before its constants.
SpirvModule::SpirvModule(std::string_view given) : bytes_(given.substr(0, kHeaderSize)) {
  if (!IsSpirv(given)) throw Error("it does not begin with SPIR-V's magic number");
  if (given.size() <= kHeaderSize || given.size() % kWord != 0)
    throw Error(Format("no module of SPIR-V has {}", Plural(given.size(), "byte")));
  std::map<uint32_t, uint32_t> ids;
  std::map<uint32_t, Constant> types;
  for (size_t at = kHeaderSize, size = 0; at < given.size(); at += size) {
    const auto word = [&](size_t index) {
      return index == 0 || index * kWord < size ? ValueIn<uint32_t>(given.substr(at + index * kWord, kWord)) : 0;
    };
    size = (word(0) >> 16) * kWord;
    if (size == 0 || size > given.size() - at) throw Error(Format("its instruction at byte {} is cut short", at));
    const uint32_t opcode = word(0) & 0xffff;
    if (opcode == kConstantNull && types.contains(word(1))) {
      const uint32_t words = types[word(1)].size > kWord ? 5 : 4;
      bytes_ += BytesOf(std::array<uint32_t, 5>{words << 16 | kConstant, word(1), word(2)}).substr(0, words * kWord);
      continue;
    }
    if (opcode == kCapability) capabilities_.insert(word(1));
    if (opcode == kDecorate && word(2) == kSpecId) ids[word(1)] = word(3);
    if (opcode == kTypeInt || opcode == kTypeFloat)
      types[word(1)] = {0, word(2) / 8, opcode == kTypeInt && word(3) != 0};
    if (opcode >= kSpecConstantTrue && opcode <= kSpecConstant && ids.contains(word(2))) {
      Constant constant = opcode == kSpecConstant ? types[word(1)] : Constant{0, 1, false};
      constant.at = bytes_.size();
      if (opcode == kSpecConstant && (constant.size == 0 || 3 * kWord + constant.size > size))
        throw Error(Format("its constant at byte {} does not suit its type", at));
      constants_.emplace(ids[word(2)], constant);
    }
    bytes_ += given.substr(at, size);
  }
}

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
