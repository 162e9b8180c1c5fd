#include "engine/run/program/program_memory.h"

#include "base/text/text.h"
#include "cltape/error.h"

namespace cltape::engine {

ProgramMemory::ProgramMemory(const std::vector<ProgramVariable>& variables, uint32_t address_bits) {
  if (variables.empty()) return;
  uint64_t size = 0;
  for (const ProgramVariable& variable : variables) {
    const Variable& declaration = variable.declaration;
    // With a gap before it, so that a pointer which has lost its object and strays finds no other.
    const uint64_t alignment = std::max<uint64_t>(declaration.alignment, kLargestValue);
    const Range range = {(size / alignment + 2) * alignment, declaration.size};
    variables_.push_back({.range = range,
                          .label = Format("the program's {}", Quote(declaration.name)),
                          .writable = declaration.space != Space::kConstant});
    size = range.end();
  }
  char* const data = pages_.emplace(size, 0).data();
  if (data == nullptr)
    throw Error(Format("there is no room for the {} of its program-scope variables", ByteSize(size)));
  storage_.emplace(data, size).Define({0, size});
  for (size_t i = 0; i < variables.size(); ++i) {
    variables_[i].storage = &*storage_;
    char* const own = data + variables_[i].range.offset;
    std::ranges::copy(variables[i].initial, own);
    for (const ProgramVariable::Pointer& pointer : variables[i].pointers) {
      const uintptr_t address =
          reinterpret_cast<uintptr_t>(data) + variables_[pointer.target].range.offset + pointer.offset;
      std::memcpy(own + pointer.at, &address, address_bits / 8);
    }
  }
}

}  // namespace cltape::engine
