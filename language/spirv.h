// The little of SPIR-V that the host's calls need.
#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <string_view>

namespace cltape {

// Whether it begins as a module in this machine's byte order does.
inline bool IsSpirv(std::string_view bytes) { return bytes.starts_with("\x03\x02\x23\x07"); }

class SpirvModule {
 public:
  // Throws Error, which says what is wrong with it.
  explicit SpirvModule(std::string_view given);

  // With each scalar OpConstantNull as an OpConstant, since the translator takes no other.
  const std::string& bytes() const { return bytes_; }

  bool HasCapability(uint32_t capability) const { return capabilities_.contains(capability); }

  // Of the specialization constant with this SpecId; 0 if there is none.
  size_t SizeOfConstant(uint32_t id) const;

  // Makes the value, which has that size, its default.
  void Specialize(uint32_t id, std::string_view value);

 private:
  struct Constant {
    size_t at;  // Of its instruction.
    size_t size;
    bool is_signed;
  };

  std::string bytes_;
  std::set<uint32_t> capabilities_;
  std::multimap<uint32_t, Constant> constants_;
};

}  // namespace cltape
