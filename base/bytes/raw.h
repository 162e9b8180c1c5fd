// Values as the bytes that they are in memory, and back. The bytes need not be aligned.
#pragma once

#include <algorithm>
#include <string_view>
#include <vector>

namespace cltape {

template <typename T>
std::string_view BytesOf(const T& value, size_t size = sizeof(T)) {
  return {reinterpret_cast<const char*>(&value), size};
}

template <typename T>
std::string_view ElementBytes(const std::vector<T>& values) {
  return {reinterpret_cast<const char*>(values.data()), values.size() * sizeof(T)};  // NOLINT(*-sizeof-*)
}

// Bytes that are missing count as zeros.
template <typename T = uint64_t>
T ValueIn(std::string_view bytes, size_t offset = 0) {
  T value{};
  bytes.copy(reinterpret_cast<char*>(&value), sizeof value, std::min(offset, bytes.size()));  // NOLINT(*-sizeof-*)
  return value;
}

// The whole elements.
template <typename T>
std::vector<T> ElementsIn(std::string_view bytes) {
  std::vector<T> values(bytes.size() / sizeof(T));  // NOLINT(*-sizeof-*)
  bytes.copy(reinterpret_cast<char*>(values.data()), ElementBytes(values).size());
  return values;
}

}  // namespace cltape
