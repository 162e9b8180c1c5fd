// Values as the bytes that they are in memory, and back. The bytes need not be aligned.
#pragma once

#include <algorithm>
#include <cstring>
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

// As memcpy, but with no call for the size of most scalars.
inline void CopyFewBytes(void* to, const void* from, size_t size) {
  if (size == 4) return void(std::memcpy(to, from, 4));
  if (size == 8) return void(std::memcpy(to, from, 8));
  if (size == 1) return void(std::memcpy(to, from, 1));
  std::memcpy(to, from, size);
}

inline bool AreZeros(const char* bytes, size_t size) {
  uint32_t word = 0;
  for (; size >= sizeof word && word == 0; size -= sizeof word, bytes += sizeof word)
    std::memcpy(&word, bytes, sizeof word);
  return word == 0 && std::all_of(bytes, bytes + size, [](char byte) { return byte == 0; });
}

}  // namespace cltape
