// The value of a query, before it is copied out.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "cltape/call.h"
#include "cltape/enums.h"

namespace cltape {

class Answer {
 public:
  // Zero, or empty: whatever the query's type has for nothing.
  Answer() = default;

  // A number takes the width that the table gives its query.
  static Answer Number(uint64_t number) { return {number, std::nullopt}; }
  static Answer Pointer(const void* pointer) { return Number(reinterpret_cast<uintptr_t>(pointer)); }
  static Answer Text(std::string_view text) { return Bytes(std::string(text) + '\0'); }
  static Answer Bytes(std::string bytes) { return {0, std::move(bytes)}; }

  template <typename T>
  static Answer Array(const std::vector<T>& values) {
    return Bytes({reinterpret_cast<const char*>(values.data()), values.size() * sizeof(T)});  // NOLINT(*-sizeof-*)
  }

  // Answers a clGet*Info call.
  void WriteTo(Call& call, const QueryInfo& query) const;

 private:
  Answer(uint64_t number, std::optional<std::string> bytes) : number_(number), bytes_(std::move(bytes)) {}

  uint64_t number_ = 0;
  std::optional<std::string> bytes_;
};

// Answers a call that fills as much of an array as there is room for, and gives the whole count.
void WriteList(Call& call, const void* elements, size_t count);

// Sets an output parameter, if the caller asked for it.
void WriteNumber(Call& call, Param param, uint64_t number);

// Whether a query asks for the reference count of an object other than a device.
bool AsksForReferences(cl_uint query);

// For an answer that points to a string: a copy that lasts as long as the process.
const char* LastingText(const std::string& text);

}  // namespace cltape
